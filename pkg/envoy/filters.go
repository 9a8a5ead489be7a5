package envoy

import (
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	compositev3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/composite/v3"
	corsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/cors/v3"
	chainv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/filter_chain/v3"
	limitv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/local_ratelimit/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/model"
)

const chainFilter = "envoy.filters.http.filter_chain"

// perFilter is Envoy's typed_per_filter_config: the configuration of HTTP filters, by filter name.
type perFilter = map[string]*anypb.Any

// httpFilters returns the filters of every listener, which are disabled until a route configuration enables them. A route and its
// policy are therefore one resource, which Envoy accepts or rejects as a whole, and a policy change drains no connection.
func (b *builder) httpFilters(routes string) []*hcmv3.HttpFilter {
	filters := []*hcmv3.HttpFilter{
		b.httpFilter(spellingFilter, &compositev3.Composite{}),
		b.httpFilter(corsFilter, &corsv3.Cors{}), // It precedes the policies, because a preflight request has no credentials.
		b.agentLimitFilter(beforeAccessFilters, routes),
		b.httpFilter(limitFilters[beforeAccessFilters], &limitv3.LocalRateLimit{StatPrefix: limitStatPrefix}),
		b.httpFilter(chainFilter, &chainv3.FilterChainConfig{}),
		b.agentLimitFilter(afterAccessFilters, routes),
		b.httpFilter(limitFilters[afterAccessFilters], &limitv3.LocalRateLimit{StatPrefix: limitStatPrefix}),
	}
	for _, filter := range filters {
		filter.Disabled = true
	}
	return append(filters, b.router())
}

// filtersOfRule returns a rule's filter configuration, and the headers that the filters use and no backend may receive.
func (b *builder) filtersOfRule(rule *model.Rule, on httpServer) (configs perFilter, internalHeaders []string) {
	filters := append(b.ruleErrorPageFilters(rule.ErrorPages), b.accessFilters(routeScope, rule.Guards, on)...)
	internalHeaders, copyFilter := countedHeaders(rule.Limits)
	if copyFilter != nil {
		filters = append(filters, b.extension("count", copyFilter))
	}
	filters = append(filters, b.rewriteCheckFilters(rule)...)
	// The server of Ingresses keeps every request's path.
	if rewritesPath(rule) && on.Nginx == nil {
		filters = append(filters, b.extension(sentPathFilter, keepSentPath()))
	}
	filters = append(filters, b.sizeFilters(rule)...)
	filters = append(filters, b.redirectFilters(rule.Redirect, on.port)...)
	filters = append(filters, b.compressionFilters(rule.Encodings)...)
	configs = b.chain(b.withoutHostFilters(filters, on.exemption))
	b.addLimitQueries(configs, rule.Limits)
	if rule.CORS != nil {
		configs[corsFilter] = b.corsPolicy(rule.CORS)
	}
	return configs, append(internalHeaders, credentialHeaders(rule.Guards)...)
}

func (b *builder) chain(filters []*corev3.TypedExtensionConfig) perFilter {
	if len(filters) == 0 {
		return perFilter{}
	}
	return perFilter{chainFilter: b.pack(&chainv3.FilterChainConfigPerRoute{FilterChain: &chainv3.FilterChain{Filters: filters}})}
}

func (b *builder) extension(name string, config validatable) *corev3.TypedExtensionConfig {
	return &corev3.TypedExtensionConfig{Name: name, TypedConfig: b.pack(config)}
}
