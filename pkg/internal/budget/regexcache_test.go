package budget

import (
	"strings"
	"testing"
)

func TestOnlyExpressionsWithVeryManyStatesPayForAFullCache(t *testing.T) {
	for pattern, fills := range map[string]bool{
		`/api/v[0-9]+/users/[^/]+`:                          false,
		`/a/[a-z]{1,1000}[0-9]{1,1000}`:                     false,
		`(?i)^/(a|b|)/?$`:                                   false,
		`/static/.*\.(css|js|png|jpe?g|gif|svg|woff2?|ico)`: false,
		`.*/admin/.*/(edit|delete)/.*`:                      false,
		`/(.*)/[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{12}`:        false,
		`/[ab]*a[ab]{20}`:                                   true,
		`(?i)/[aB]*A[ab]{20}`:                               true,
		`/(a|b)*(|c)a(a|b){20}`:                             true,
		`/.*a.{900}`:                                        true,
	} {
		if got := regex(pattern).Proxy; (got > maxCacheBytes) != fills {
			t.Errorf("%s costs %d KiB", pattern, got>>10)
		}
	}
}

func BenchmarkRegex(b *testing.B) {
	for name, pattern := range map[string]string{
		"deterministic": `/a/[a-z]{1,1000}[0-9]{1,1000}`,
		"usual":         `/static/.*\.(css|js|png)`,
		"exploding":     `/[ab]*a[ab]{200}`,
		"nested":        strings.Repeat("(a", 300) + strings.Repeat(")?", 300),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				regex(pattern)
			}
		})
	}
}
