package re2

import "testing"

func TestOnlyWhatEnvoyCompilesIsAccepted(t *testing.T) {
	for pattern, accepted := range map[string]bool{
		`/api/v[0-9]+`: true, `a\\p`: true, "": false, "é": false, `\pL`: false, `(?!a)`: false, `(abcdefghijklmnop){1000}`: false,
	} {
		if err := Check(pattern); (err == nil) != accepted {
			t.Errorf("%q gives %v", pattern, err)
		}
	}
}
