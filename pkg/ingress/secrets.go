package ingress

import (
	"cmp"
	"crypto/sha1"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/internal/keypairs"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/internal/password"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// A secretCache avoids parsing an unchanged Secret or ConfigMap again. Its keys are the objects' addresses.
type secretCache struct {
	// previous is only read. It is nil after the translation, so that replaced Secrets do not stay in memory.
	previous *secretCache
	keyPairs map[*corev1.Secret]keypairs.Parsed
	bundles  map[*corev1.Secret]keypairs.Bundle
	users    map[usersKey]parsedUsers
	names    map[*x509.Certificate]sets.Set[string]
	headers  map[*corev1.ConfigMap]outcome[[]model.TemplateHeader]
	// lastGood has the key pair that each Secret last gave.
	lastGood map[types.NamespacedName]keypairs.Parsed
}

type usersKey struct {
	secret *corev1.Secret
	isMap  bool
}

type parsedUsers struct {
	users model.Secret
	// skipped says why the first entry that cannot be used is left out.
	skipped error
}

// next returns the cache for the next translation. The receiver may be nil.
func (c *secretCache) next() *secretCache {
	return &secretCache{
		previous: cmp.Or(c, &secretCache{}),
		keyPairs: map[*corev1.Secret]keypairs.Parsed{},
		bundles:  map[*corev1.Secret]keypairs.Bundle{},
		users:    map[usersKey]parsedUsers{},
		names:    map[*x509.Certificate]sets.Set[string]{},
		headers:  map[*corev1.ConfigMap]outcome[[]model.TemplateHeader]{},
		lastGood: map[types.NamespacedName]keypairs.Parsed{},
	}
}

func carryOver[K comparable, V any](current, previous map[K]V, key K, compute func() V) V {
	for _, cache := range []map[K]V{current, previous} {
		if value, found := cache[key]; found {
			current[key] = value
			return value
		}
	}
	current[key] = compute()
	return current[key]
}

func (t *translator) secret(m *member, reference string) (*corev1.Secret, error) {
	name, err := t.resolve(m.Namespace, reference)
	if err != nil {
		return nil, fmt.Errorf("the Secret %w", err)
	}
	secret := t.Objects.Secret(name)
	if err := translate.CheckRead(translate.Ref{Kind: translate.KindSecret, NamespacedName: name}, secret); err != nil {
		return nil, fmt.Errorf("the %w", err)
	}
	return secret, nil
}

// keyPair returns the last good key pair together with the error, if a renewal has gone wrong.
func (t *translator) keyPair(m *member, reference string) (keypairs.Parsed, error) {
	secret, err := t.secret(m, reference)
	if err != nil {
		return keypairs.Parsed{}, err
	}
	name := types.NamespacedName{Namespace: secret.Namespace, Name: secret.Name}
	cache := t.secrets
	parsed := carryOver(cache.keyPairs, cache.previous.keyPairs, secret, func() keypairs.Parsed {
		return keypairs.Parse(name.String(), secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	})
	if parsed.Err == nil {
		cache.lastGood[name] = parsed
		return parsed, nil
	}
	last := carryOver(cache.lastGood, cache.previous.lastGood, name, func() keypairs.Parsed {
		served := ptr.Deref(t.Objects.ServedKeyPair(name), model.KeyPair{})
		return keypairs.Parse(name.String(), []byte(served.Chain), []byte(served.Key))
	})
	return last, fmt.Errorf("the Secret %s: %w", name, parsed.Err)
}

func (t *translator) caBundle(m *member, reference string) (*corev1.Secret, string, error) {
	secret, err := t.secret(m, reference)
	if err != nil {
		return nil, "", err
	}
	bundle := carryOver(t.secrets.bundles, t.secrets.previous.bundles, secret, func() keypairs.Bundle {
		return keypairs.ParseBundle(secret.Data[translate.CABundleKey])
	})
	if bundle.Err != nil {
		return nil, "", fmt.Errorf("%s of Secret %s %w", translate.CABundleKey, reference, bundle.Err)
	}
	return secret, bundle.PEM, nil
}

func (t *translator) users(m *member) (model.Secret, error) {
	secret, err := t.secret(m, m.Basic.Secret)
	if err != nil {
		return "", err
	}
	key := usersKey{secret: secret, isMap: m.Basic.SecretIsMap}
	parsed := carryOver(t.secrets.users, t.secrets.previous.users, key, func() parsedUsers { return parseUsers(key) })
	if parsed.users == "" {
		return "", fmt.Errorf("the Secret %s has no user that can sign in: %w", m.Basic.Secret, cmp.Or(parsed.skipped, errors.New("its key auth is missing or empty")))
	}
	if parsed.skipped != nil {
		m.note("auth-secret", nginx.Unsupported, "Some users cannot sign in: %v", parsed.skipped)
	}
	return parsed.users, nil
}

// parseUsers reads users as nginx does: a bad entry affects only its own user, and a user's first entry counts.
// Its errors never quote an entry, which could be a misplaced password.
func parseUsers(key usersKey) (parsed parsedUsers) {
	var lines []string
	if key.isMap {
		for _, user := range slices.Sorted(maps.Keys(key.secret.Data)) {
			lines = append(lines, user+":"+string(keypairs.StripBOM(key.secret.Data[user])))
		}
	} else {
		lines = strings.Split(string(keypairs.StripBOM(key.secret.Data["auth"])), "\n")
	}
	var users strings.Builder
	seen := sets.New[string]()
	for i, line := range lines {
		user, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		if user == "" || user[0] == '#' || seen.Has(user) {
			continue
		}
		seen.Insert(user)
		hash, _, _ := strings.Cut(rest, ":")
		if plain, isPlain := strings.CutPrefix(hash, "{PLAIN}"); isPlain {
			sum := sha1.Sum([]byte(plain))
			hash = "{SHA}" + base64.StdEncoding.EncodeToString(sum[:])
		}
		if err := password.CheckHash(hash); err != nil {
			parsed.skipped = cmp.Or(parsed.skipped, fmt.Errorf("entry %d: %w", i+1, err))
			continue
		}
		users.WriteString(user + ":" + hash + "\n")
	}
	parsed.users = model.Secret(users.String())
	return parsed
}

// headers reads a ConfigMap of headers. It returns none for an empty reference, and the valid ones beside an error.
func (t *translator) headers(m *member, reference string) ([]model.TemplateHeader, error) {
	if reference == "" {
		return nil, nil
	}
	name, err := t.resolve(m.Namespace, reference)
	if err != nil {
		return nil, fmt.Errorf("ConfigMap %w", err)
	}
	configMap := t.Objects.ConfigMap(name)
	if err := translate.CheckRead(translate.Ref{Kind: translate.KindConfigMap, NamespacedName: name}, configMap); err != nil {
		return nil, err
	}
	parsed := carryOver(t.secrets.headers, t.secrets.previous.headers, configMap, func() outcome[[]model.TemplateHeader] {
		headers, err := nginx.ParseHeaders(configMap.Data)
		return outcome[[]model.TemplateHeader]{value: headers, err: err}
	})
	if parsed.err != nil {
		return parsed.value, fmt.Errorf("in ConfigMap %s, %w", name, parsed.err)
	}
	return parsed.value, nil
}

// optionalHeaders reports a problem, and goes on with the valid headers.
func (t *translator) optionalHeaders(m *member, key, reference string) []model.TemplateHeader {
	headers, err := t.headers(m, reference)
	if err != nil && len(headers) > 0 {
		m.note(key, nginx.Unsupported, "A header is left out, because %v", err)
	} else if err != nil {
		m.note(key, nginx.Unsupported, "It is ignored, because %v", err)
	}
	return headers
}
