package re2

import "testing"

func TestOnlyWhatEnvoyCompilesIsAccepted(t *testing.T) {
	for pattern, accepted := range map[string]bool{
		`/api/v[0-9]+`: true, `a\\p`: true, "": false, "é": false, `\pL`: false, `(?!a)`: false, `(abcdefghijklmnop){1000}`: false,
		`(?:(?:a{40}){0}){25}`: true, `(?:(?:a{40}){0}){40}`: false,
	} {
		if err := Check(pattern); (err == nil) != accepted {
			t.Errorf("%q gives %v", pattern, err)
		}
	}
}
