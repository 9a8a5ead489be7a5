package translate

import (
	"iter"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/model"
)

// covers reports whether the pattern matches every host that the name does. Either may be a wildcard.
func hostMatches(pattern, name string) bool {
	suffix, wild := strings.CutPrefix(pattern, "*")
	return pattern == name || wild && strings.HasSuffix(name, suffix)
}

// covering yields every pattern that covers the name, the most specific first.
func matchingPatterns(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := yield(name); more && name != model.AnyHost; more = yield(name) {
			_, rest, found := strings.Cut(strings.TrimPrefix(name, "*."), ".")
			if name = model.AnyHost; found {
				name = "*." + rest
			}
		}
	}
}

// intersect returns what the names and the pattern have in common.
func intersectHostnames(pattern string, names []string) (common []string) {
	for _, name := range names {
		if hostMatches(name, pattern) {
			name = pattern
		}
		if hostMatches(pattern, name) && !slices.Contains(common, name) {
			common = append(common, name)
		}
	}
	return common
}
