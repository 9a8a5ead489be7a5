package translate

import (
	"crypto/ed25519"
	"encoding/json"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"
)

const (
	sha  = "{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="
	apr1 = "$apr1$saltsalt$yAAkm4libquA.ZWLHbSBq/"
)

func TestHtpasswd(t *testing.T) {
	const both = "ann:" + sha + "\nbob:" + sha + "\n"
	for file, want := range map[string]string{
		both: both,
		"\uFEFF# staff\r\n\r\nann:" + sha + ":Ann A.\r\n  bob:" + sha: both,
		"ann:" + sha + "\nbob:$2y$05$hunter2":                         "line 2: the bcrypt hash is incomplete or damaged",
		"bob:$apr1$hunter2":                                           "line 1: the MD5 hash is incomplete or damaged",
		"bob:hunter2":                                                 "line 1: the password is not hashed",
		"bob:" + apr1 + " \r\n":                                       "bob:" + apr1 + "\n",
		"hunter2":                                                     "line 1 is not user:hash",
		"bob:{SHA}hunter2":                                            "line 1: the SHA-1 hash is incomplete or damaged",
		both + "ann:" + sha:                                           "lines 1 and 3 have the same user",
		"# nobody\n":                                                  "the Secret has no user",
	} {
		users, err := parseHtpasswd(file)
		if err == nil && string(users) != want ||
			err != nil && (!strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%q gives %q, %v", file, string(users), err)
		}
	}
}

func TestAPIKeys(t *testing.T) {
	for want, keys := range map[string][]string{
		"":                               {"k1\n", "k2\r\n"},
		"a and b have the same key":      {"k1", "k1\n"},
		"the key of b":                   {"k1", "two\nlines"},
		"the key of a":                   {"\n"},
		"the Secret contains no API key": {},
	} {
		data := map[string][]byte{}
		for i, key := range keys {
			data[string(rune('a'+i))] = []byte(key)
		}
		clients, err := parseAPIKeys(data)
		if want == "" && (err != nil || clients[1].Key != "k2") || want != "" && (err == nil || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%q: %v", keys, err)
		}
	}
}

func TestKeySets(t *testing.T) {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	set := func(keys ...jose.JSONWebKey) string {
		text, _ := json.Marshal(jose.JSONWebKeySet{Keys: keys})
		return string(text)
	}
	good := jose.JSONWebKey{Key: private.Public(), KeyID: "a"}
	if kept, err := parseKeySet(set(jose.JSONWebKey{Key: private.Public(), Use: "enc", Algorithm: "ECDH-ES"}, good)); kept != set(good) {
		t.Errorf("kept %s, %v", kept, err)
	}
	for text, want := range map[string]string{
		"{":                                "cannot be parsed",
		`{"keys": []}`:                     "no key for signatures",
		set(jose.JSONWebKey{Key: private}): "key 1 is not a public key",
		set(good, jose.JSONWebKey{Key: []byte("shared")}):               "key 2 is not a public key",
		set(jose.JSONWebKey{Key: private.Public(), Algorithm: "RS256"}): `key 1 has the alg "RS256"`,
	} {
		if _, err := parseKeySet(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
