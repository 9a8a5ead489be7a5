package translate

import (
	"regexp/syntax"
	"testing"
)

func TestCanStartWithSlash(t *testing.T) {
	for expression, want := range map[string]bool{
		`/a`: true, `^/a`: true, `(?i)/A`: true, `.*`: true, `[^a]b`: true, `a|/b`: true, `a?/b`: true, `(a{0,9})/`: true, `(a|)/`: true, `(/a)+`: true,
		`a/`: false, `^$`: false, `[a-z]{1,1000}/`: false, `(a|b)/`: false, `a+/`: false, `[^/]+`: false, `a*b/`: false,
	} {
		parsed, err := syntax.Parse(expression, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		if got := canStartWithSlash(parsed); got != want {
			t.Errorf("%s: got %t", expression, got)
		}
	}
}
