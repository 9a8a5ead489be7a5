package envoy

import (
	xdscorev3 "github.com/cncf/xds/go/xds/core/v3"
	xdsmatcherv3 "github.com/cncf/xds/go/xds/type/matcher/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
)

// A predicate is a condition of the generic matching API.
type predicate = xdsmatcherv3.Matcher_MatcherList_Predicate

// A fieldMatcher is a predicate with an action.
type fieldMatcher = xdsmatcherv3.Matcher_MatcherList_FieldMatcher

func (b *builder) when(p *predicate, action validatable) *fieldMatcher {
	return &fieldMatcher{Predicate: p, OnMatch: &xdsmatcherv3.Matcher_OnMatch{OnMatch: &xdsmatcherv3.Matcher_OnMatch_Action{
		Action: &xdscorev3.TypedExtensionConfig{Name: "action", TypedConfig: b.pack(action)},
	}}}
}

// firstMatch takes the action of the first matcher whose predicate is true.
func firstMatch(matchers ...*fieldMatcher) *xdsmatcherv3.Matcher {
	return &xdsmatcherv3.Matcher{MatcherType: &xdsmatcherv3.Matcher_MatcherList_{MatcherList: &xdsmatcherv3.Matcher_MatcherList{Matchers: matchers}}}
}

func not(p *predicate) *predicate {
	return &predicate{MatchType: &xdsmatcherv3.Matcher_MatcherList_Predicate_NotMatcher{NotMatcher: p}}
}

// requestHeaderMatches is true if the header is present and its whole value matches the pattern.
func (b *builder) requestHeaderMatches(header, pattern string) *predicate {
	regex := &xdsmatcherv3.RegexMatcher{
		EngineType: &xdsmatcherv3.RegexMatcher_GoogleRe2{GoogleRe2: &xdsmatcherv3.RegexMatcher_GoogleRE2{}},
		Regex:      pattern,
	}
	return &predicate{MatchType: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate_{
		SinglePredicate: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate{
			Input: &xdscorev3.TypedExtensionConfig{Name: header, TypedConfig: b.pack(&matcherv3.HttpRequestHeaderMatchInput{HeaderName: header})},
			Matcher: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate_ValueMatch{
				ValueMatch: &xdsmatcherv3.StringMatcher{MatchPattern: &xdsmatcherv3.StringMatcher_SafeRegex{SafeRegex: regex}},
			},
		},
	}}
}
