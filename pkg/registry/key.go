package registry

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

type tsigKey struct {
	algorithm, name, secret string
}

var algorithms = []string{dns.HmacSHA1, dns.HmacSHA224, dns.HmacSHA256, dns.HmacSHA384, dns.HmacSHA512}

var (
	// A line comment must follow white space, because base64 can contain two slashes.
	comment = regexp.MustCompile(`(?m)(^|\s)(#|//).*$|(?s:/\*.*?\*/)`)

	lineForm      = regexp.MustCompile(`^([\w-]+):([\w.-]+):(\S+)$`)
	bindForm      = regexp.MustCompile(`(?i)^key\s+"?([\w.-]+)"?\s*\{([^{}]*)\}\s*;?$`)
	bindAlgorithm = regexp.MustCompile(`(?i)\balgorithm\s+"?([\w.-]+)"?\s*;`)
	bindSecret    = regexp.MustCompile(`(?i)\bsecret\s+"?([^";]+)"?\s*;`)
)

func readKey(path string) (tsigKey, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return tsigKey{}, fmt.Errorf("reading the TSIG key: %w", err)
	}
	key, err := parseKey(string(content))
	if err != nil {
		return tsigKey{}, fmt.Errorf("parsing the TSIG key in %s: %w", path, err)
	}
	return key, nil
}

// parseKey parses the output of tsig-keygen, or the ALGORITHM:NAME:SECRET form of nsupdate -y.
// Its errors never quote the text, because the text is secret.
func parseKey(text string) (tsigKey, error) {
	text = strings.TrimSpace(comment.ReplaceAllString(strings.TrimPrefix(text, "\ufeff"), ""))
	var key tsigKey
	if line := lineForm.FindStringSubmatch(text); line != nil {
		key = tsigKey{algorithm: line[1], name: line[2], secret: line[3]}
	} else if clause := bindForm.FindStringSubmatch(text); clause != nil {
		algorithm := bindAlgorithm.FindStringSubmatch(clause[2])
		secret := bindSecret.FindStringSubmatch(clause[2])
		if algorithm == nil || secret == nil {
			return tsigKey{}, errors.New("the key clause needs an algorithm and a secret, each ending in ';'")
		}
		key = tsigKey{algorithm: algorithm[1], name: clause[1], secret: strings.Join(strings.Fields(secret[1]), "")}
	} else {
		return tsigKey{}, errors.New("the file must be UTF-8 text with one key, as tsig-keygen prints it or as ALGORITHM:NAME:SECRET")
	}

	key.algorithm = dns.CanonicalName(key.algorithm)
	key.name = dns.CanonicalName(key.name)
	if !slices.Contains(algorithms, key.algorithm) {
		return tsigKey{}, errors.New("the algorithm must be hmac-sha1, hmac-sha224, hmac-sha256, hmac-sha384 or hmac-sha512")
	}
	if secret, err := base64.StdEncoding.DecodeString(key.secret); err != nil || len(secret) == 0 {
		return tsigKey{}, errors.New("the secret is not base64")
	}
	return key, nil
}
