// Package password verifies the passwords of basic authentication in the agent, because Envoy knows only SHA-1 hashes.
package password

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tg123/go-htpasswd"
)

// These limit one verification to about a second.
const (
	maxBcryptCost = 14
	maxRounds     = 1_000_000
	// maxPasswordBytes is the limit of htpasswd and openssl. The cost of SHA-crypt grows with the length.
	maxPasswordBytes = 256
	maxUserBytes     = 256
)

// saltByte is any visible ASCII character but the separators.
const saltByte = `[!-#%-9;-~]`

// A format is a kind of hash. If its pattern has a capture, that is the cost.
type format struct {
	name     string
	prefixes []string
	pattern  *regexp.Regexp
	minCost  int
	maxCost  int
	parse    htpasswd.PasswdParser
}

var formats = []format{
	{
		name: "bcrypt", prefixes: []string{"$2a$", "$2b$", "$2y$"}, pattern: regexp.MustCompile(`^(\d\d)\$[./A-Za-z0-9]{53}$`),
		minCost: 4, maxCost: maxBcryptCost, parse: htpasswd.AcceptBcrypt,
	},
	{
		name: "MD5", prefixes: []string{"$apr1$", "$1$"}, pattern: regexp.MustCompile(`^` + saltByte + `{0,8}\$[./A-Za-z0-9]{22}$`),
		parse: htpasswd.AcceptMd5,
	},
	{
		name: "SHA-256", prefixes: []string{"$5$"}, pattern: shaCryptPattern(43),
		minCost: 1000, maxCost: maxRounds, parse: htpasswd.AcceptCryptSha,
	},
	{
		name: "SHA-512", prefixes: []string{"$6$"}, pattern: shaCryptPattern(86),
		minCost: 1000, maxCost: maxRounds, parse: htpasswd.AcceptCryptSha,
	},
	{name: "SHA-1", prefixes: []string{"{SHA}"}, pattern: regexp.MustCompile(`^[+/A-Za-z0-9]{26}[AEIMQUYcgkosw048]=$`), parse: htpasswd.AcceptSha},
}

// shaCryptPattern allows no equals sign in a salt, which could then be read as a number of rounds.
func shaCryptPattern(length int) *regexp.Regexp {
	return regexp.MustCompile(fmt.Sprintf(`^(?:rounds=([1-9]\d{0,8})\$)?[!-#%%-9;<>-~]{1,16}\$[./A-Za-z0-9]{%d}$`, length))
}

// CheckHash returns an error if the agent cannot verify passwords with the hash. The error never quotes the hash.
func CheckHash(hash string) error {
	_, err := parseHash(hash)
	return err
}

func parseHash(hash string) (htpasswd.EncodedPasswd, error) {
	for _, f := range formats {
		for _, prefix := range f.prefixes {
			if rest, found := strings.CutPrefix(hash, prefix); found {
				if err := f.check(rest); err != nil {
					return nil, err
				}
				return f.parse(hash)
			}
		}
	}
	return nil, errors.New("the password is not hashed with bcrypt, apr1, MD5-crypt, SHA-crypt or SHA-1: use htpasswd -B")
}

func (f format) check(text string) error {
	match := f.pattern.FindStringSubmatch(text)
	if match == nil {
		return fmt.Errorf("the %s hash is incomplete or damaged", f.name)
	}
	if len(match) == 1 || match[1] == "" {
		return nil
	}
	if cost, _ := strconv.Atoi(match[1]); cost < f.minCost || cost > f.maxCost {
		return fmt.Errorf("the %s hash has the cost %d, which must be between %d and %d", f.name, cost, f.minCost, f.maxCost)
	}
	return nil
}
