package translate

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/net/http/httpguts"

	"gatehouse.dev/gatehouse/pkg/internal/keypairs"
	"gatehouse.dev/gatehouse/pkg/internal/password"
	"gatehouse.dev/gatehouse/pkg/model"
)

// The errors in this file appear in status, so they never quote a key, a hash or a line. A line could be a misplaced password.

// secretText removes what echo and editors add to a value.
func secretText(value []byte) string { return strings.TrimSpace(string(keypairs.StripBOM(value))) }

func parseAPIKeys(data map[string][]byte) (clients []model.Client, err error) {
	owners := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(data)) {
		key := secretText(data[name])
		switch {
		case key == "" || !httpguts.ValidHeaderFieldValue(key) || !utf8.ValidString(key):
			return nil, fmt.Errorf("the key of %s is empty, or is not one line of text", name)
		case owners[key] != "":
			return nil, fmt.Errorf("%s and %s have the same key", owners[key], name)
		}
		owners[key] = name
		clients = append(clients, model.Client{Name: name, Key: model.Secret(key)})
	}
	if len(clients) == 0 {
		return nil, errors.New("the Secret contains no API key")
	}
	return clients, nil
}

// parseHtpasswd accepts a file as Apache reads it, and returns it with one user:hash on each line.
func parseHtpasswd(file string) (model.Secret, error) {
	var users strings.Builder
	seen := map[string]int{}
	for i, line := range strings.Split(string(keypairs.StripBOM([]byte(file))), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		user, rest, found := strings.Cut(line, ":")
		hash, _, _ := strings.Cut(rest, ":") // A comment may follow the hash.
		hash = strings.TrimSpace(hash)
		err := password.CheckHash(hash)
		switch {
		case !found || user == "" || user != strings.TrimSpace(user) || !httpguts.ValidHeaderFieldValue(user):
			return "", fmt.Errorf("line %d is not user:hash", i+1)
		case err != nil:
			return "", fmt.Errorf("line %d: %w", i+1, err)
		case seen[user] > 0:
			return "", fmt.Errorf("lines %d and %d have the same user", seen[user], i+1)
		}
		seen[user] = i + 1
		users.WriteString(user + ":" + hash + "\n")
	}
	if len(seen) == 0 {
		return "", errors.New("the Secret has no user under the key .htpasswd or auth")
	}
	return model.Secret(users.String()), nil
}

// parseKeySet returns only the signature keys of a JWKS, without the optional members that Envoy could reject.
func parseKeySet(text string) (string, error) {
	var given, kept jose.JSONWebKeySet
	if err := json.Unmarshal(keypairs.StripBOM([]byte(text)), &given); err != nil {
		return "", fmt.Errorf("the key set cannot be parsed: %w", err)
	}
	for i, key := range given.Keys {
		if key.Use == "enc" {
			continue
		}
		algorithms := signatureAlgorithms(key)
		if len(algorithms) == 0 {
			return "", fmt.Errorf("key %d is not a public key of a supported type: RSA with 2,048 to 8,192 bits, ECDSA or Ed25519", i+1)
		}
		if key.Algorithm != "" && !slices.Contains(algorithms, key.Algorithm) {
			return "", fmt.Errorf("key %d has the alg %q, but can only be used with %s", i+1, key.Algorithm, joinWords(algorithms, "or"))
		}
		kept.Keys = append(kept.Keys, jose.JSONWebKey{Key: key.Key, KeyID: key.KeyID, Algorithm: key.Algorithm})
	}
	if len(kept.Keys) == 0 {
		return "", errors.New("the key set has no key for signatures")
	}
	plain, err := json.Marshal(kept)
	return string(plain), err
}

func signatureAlgorithms(key jose.JSONWebKey) []string {
	switch k := key.Key.(type) {
	case *rsa.PublicKey:
		if k.N.BitLen() >= 2048 && k.N.BitLen() <= 8192 && k.N.Bit(0) == 1 && (k.E == 3 || k.E == 65537) {
			return []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512"}
		}
	case *ecdsa.PublicKey:
		return []string{map[int]string{256: "ES256", 384: "ES384", 521: "ES512"}[k.Params().BitSize]}
	case ed25519.PublicKey:
		return []string{"EdDSA"}
	}
	return nil
}
