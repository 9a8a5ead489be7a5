package envoy

import (
	"slices"

	mutationrulesv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/mutation_rules/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	mutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
	earlyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/http/early_header_mutation/header_mutation/v3"

	"gatehouse.dev/gatehouse/pkg/internal/spelling"
	"gatehouse.dev/gatehouse/pkg/model"
)

// earlyMutations returns the changes that Envoy makes to a client's headers before it finds the client's address and the route.
func (b *builder) earlyMutations(on httpServer) []*corev3.TypedExtensionConfig {
	// One expression is cheaper than a list, for each entry of which Envoy would scan the headers.
	mutations := []*mutationrulesv3.HeaderMutation{removeMatching(spelling.RemovedFromTrustedHop)}
	switch {
	case skipsTrustedEntries(on.port):
		// In this mode Envoy trusts the headers that it would otherwise overwrite, but a load balancer passes on a client's own.
		mutations = append(mutations, removeMatching("x-envoy-.*|x-request-id"))
		mutations = slices.Concat(mutations, unwrapForwardedFor(1), unwrapForwardedFor(2))
	case on.port.TrustedHops > 0:
		mutations = append(mutations, unwrapForwardedFor(on.port.TrustedHops)...)
	default:
		mutations[0] = removeMatching(spelling.RemovedFromClient)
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

func removeMatching(pattern string) *mutationrulesv3.HeaderMutation {
	return &mutationrulesv3.HeaderMutation{Action: &mutationrulesv3.HeaderMutation_RemoveOnMatch_{
		RemoveOnMatch: &mutationrulesv3.HeaderMutation_RemoveOnMatch{KeyMatcher: stringMatcher(model.Text{Kind: model.Regex, Value: pattern})},
	}}
}

// removeLookalikes returns a filter that removes the other spellings of the headers, if they have any. It does not depend on
// whether the listener allows underscores, because a draining connection keeps the old setting and gets the new routes.
func (b *builder) removeLookalikes(filterName string, headers []string) []*corev3.TypedExtensionConfig {
	pattern := spelling.Lookalikes(headers)
	if pattern == "" {
		return nil
	}
	mutations := &mutationv3.Mutations{RequestMutations: []*mutationrulesv3.HeaderMutation{removeMatching(pattern)}}
	return []*corev3.TypedExtensionConfig{b.extension(filterName, &mutationv3.HeaderMutation{Mutations: mutations})}
}
