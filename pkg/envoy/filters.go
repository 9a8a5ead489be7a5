package envoy

import (
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	brotliv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/compression/brotli/compressor/v3"
	gzipv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/compression/gzip/compressor/v3"
	zstdv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/compression/zstd/compressor/v3"
	sizev3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/body_size_limit/v3"
	compositev3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/composite/v3"
	compressorv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/compressor/v3"
	corsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/cors/v3"
	chainv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/filter_chain/v3"
	limitv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/local_ratelimit/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

const chainFilter = "envoy.filters.http.filter_chain"

var compressors = map[string]validatable{"gzip": &gzipv3.Gzip{}, "br": &brotliv3.Brotli{}, "zstd": &zstdv3.Zstd{}}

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
func (b *builder) filtersOfRule(rule *model.Rule, trustedHops uint32) (configs perFilter, internalHeaders []string) {
	filters := b.accessFilters(routeScope, rule.Guards, trustedHops)
	internalHeaders, copyFilter := countedHeaders(rule.Limits)
	if copyFilter != nil {
		filters = append(filters, b.extension("count", copyFilter))
	}
	if rule.MaxRequestBytes > 0 {
		filters = append(filters, b.extension("size", &sizev3.BodySizeLimit{MaxRequestBytes: wrapperspb.UInt64(rule.MaxRequestBytes)}))
	}
	for _, encoding := range rule.Encodings {
		library := b.extension(encoding, compressors[encoding])
		filters = append(filters, b.extension(encoding, &compressorv3.Compressor{CompressorLibrary: library}))
	}
	configs = b.chain(filters)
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
