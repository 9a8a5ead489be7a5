package envoy

import (
	mutationrulesv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/mutation_rules/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	earlyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/http/early_header_mutation/header_mutation/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"

	"gatehouse.dev/gatehouse/pkg/internal/spelling"
	"gatehouse.dev/gatehouse/pkg/model"
)

// earlyMutations returns the changes that Envoy makes to a client's headers before it finds the client's address and the route.
func (b *builder) earlyMutations(port model.Port) []*corev3.TypedExtensionConfig {
	mutations := removals(spelling.PathOverrideHeaders)
	if port.TrustedHops > 0 {
		mutations = append(mutations, unwrapForwardedFor(port.TrustedHops)...)
	} else {
		prefix := &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_Prefix{Prefix: spelling.ForwardedPrefix}}
		mutations = append(mutations, removals(spelling.ClientAddressHeaders)...)
		mutations = append(mutations, removeMatching(prefix))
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

func removeMatching(name *matcherv3.StringMatcher) *mutationrulesv3.HeaderMutation {
	return &mutationrulesv3.HeaderMutation{Action: &mutationrulesv3.HeaderMutation_RemoveOnMatch_{
		RemoveOnMatch: &mutationrulesv3.HeaderMutation_RemoveOnMatch{KeyMatcher: name},
	}}
}
