package envoy

import (
	mutationrulesv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/mutation_rules/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	earlyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/http/early_header_mutation/header_mutation/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"slices"

	"gatehouse.dev/gatehouse/pkg/internal/spelling"
	"gatehouse.dev/gatehouse/pkg/model"
)

// earlyMutations returns the changes that Envoy makes to a client's headers before it finds the client's address and the route.
func (b *builder) earlyMutations(on httpServer) []*corev3.TypedExtensionConfig {
	mutations := removals(spelling.PathOverrideHeaders)
	switch {
	case skipsTrustedEntries(on.port):
		// In this mode Envoy trusts the headers that it would otherwise overwrite, but a load balancer passes on a client's own.
		mutations = append(mutations, removeWithPrefix("x-envoy-"))
		mutations = slices.Concat(mutations, removals([]string{"x-request-id"}), unwrapForwardedFor(1), unwrapForwardedFor(2))
	case on.port.TrustedHops > 0:
		mutations = append(mutations, unwrapForwardedFor(on.port.TrustedHops)...)
	default:
		mutations = append(mutations, removals(spelling.ClientHeaders)...)
		for _, prefix := range spelling.ClientHeaderPrefixes {
			mutations = append(mutations, removeWithPrefix(prefix))
		}
		suffix := &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_Suffix{Suffix: spelling.ClientHeaderSuffix}}
		mutations = append(mutations, removeOnMatch(suffix))
	}
	if on.HTTP.Underscores == model.AllowUnderscores {
		mutations = append(mutations, removeMatching(spelling.ProxyHeaderLookalikes))
	}
	return []*corev3.TypedExtensionConfig{
		b.extension("envoy.http.early_header_mutation.header_mutation", &earlyv3.HeaderMutation{Mutations: mutations}),
	}
}

func removals(headers []string) (mutations []*mutationrulesv3.HeaderMutation) {
	for _, name := range headers {
		mutations = append(mutations, &mutationrulesv3.HeaderMutation{Action: &mutationrulesv3.HeaderMutation_Remove{Remove: name}})
	}
	return mutations
}

func removeWithPrefix(prefix string) *mutationrulesv3.HeaderMutation {
	return removeOnMatch(&matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_Prefix{Prefix: prefix}})
}

func removeMatching(pattern string) *mutationrulesv3.HeaderMutation {
	return removeOnMatch(stringMatcher(model.Text{Kind: model.Regex, Value: pattern}))
}

func removeOnMatch(name *matcherv3.StringMatcher) *mutationrulesv3.HeaderMutation {
	return &mutationrulesv3.HeaderMutation{Action: &mutationrulesv3.HeaderMutation_RemoveOnMatch_{
		RemoveOnMatch: &mutationrulesv3.HeaderMutation_RemoveOnMatch{KeyMatcher: name},
	}}
}
