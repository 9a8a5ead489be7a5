package envoy

import (
	"regexp"

	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"

	"gatehouse.dev/gatehouse/pkg/model"
)

// rewritePath returns a prefix rewrite, a regular expression rewrite, or neither.
func rewritePath(rewrite model.Rewrite, match *model.Match) (prefix string, regex *matcherv3.RegexMatchAndSubstitute) {
	switch {
	case rewrite.Path != "":
		return "", substitute(`(?s)^.*`, rewrite.Path)
	case rewrite.Prefix == nil && rewrite.Regex != nil:
		return "", substitute(rewrite.Regex.Pattern, rewrite.Regex.Substitution)
	case rewrite.Prefix == nil:
		return "", nil
	case match.Path.Value == "": // The root prefix includes its slash.
		return *rewrite.Prefix + "/", nil
	case *rewrite.Prefix == "": // The rest of the path may be empty, or start with a slash.
		return "", substitute("^"+regexp.QuoteMeta(match.Path.Value)+"/?", "/")
	}
	return *rewrite.Prefix, nil
}

func substitute(pattern, by string) *matcherv3.RegexMatchAndSubstitute {
	return &matcherv3.RegexMatchAndSubstitute{Pattern: &matcherv3.RegexMatcher{Regex: pattern}, Substitution: by}
}
