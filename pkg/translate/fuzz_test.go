package translate

import "testing"

// A normalized key pair must parse again unchanged, because the last good pair is read back from Envoy's configuration.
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
