package translate

import (
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/test/certs"
)

// A normalized key pair must parse again unchanged, because the last good pair is read back from Envoy's configuration.
func FuzzKeyPair(f *testing.F) {
	pair := certs.New("seed", certs.Options{})
	f.Add(pair.Certificate, pair.Key)
	f.Add(append(pair.Key, pair.Certificate...), []byte("\uFEFF"+strings.ReplaceAll(string(pair.Key), "\n", "\r\n")))
	f.Fuzz(func(t *testing.T, chain, key []byte) {
		first := parseKeyPair("name", chain, key)
		if first.err != nil {
			return
		}
		again := parseKeyPair("name", []byte(first.pair.Chain), []byte(first.pair.Key))
		if again.err != nil || *again.pair != *first.pair || strings.Contains(first.pair.Chain, "PRIVATE KEY-") {
			t.Errorf("%q passes once, and then gives %v", chain, again.err)
		}
	})
}

func FuzzHtpasswd(f *testing.F) {
	f.Add("\uFEFF# staff\r\nann:" + sha + ":Ann\r\n\nbob:" + sha)
	f.Fuzz(func(t *testing.T, file string) {
		users, err := parseHtpasswd(file)
		if err != nil {
			return
		}
		if again, err := parseHtpasswd(string(users)); err != nil || again != users {
			t.Errorf("%q gives %q, and that %q (%v)", file, string(users), string(again), err)
		}
	})
}
