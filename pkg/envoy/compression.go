package envoy

import (
	mutationrulesv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/mutation_rules/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	brotliv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/compression/brotli/compressor/v3"
	gzipv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/compression/gzip/compressor/v3"
	zstdv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/compression/zstd/compressor/v3"
	compressorv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/compressor/v3"
	mutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
)

var compressors = map[string]validatable{"gzip": &gzipv3.Gzip{}, "br": &brotliv3.Brotli{}, "zstd": &zstdv3.Zstd{}}

// identityForRanges keeps a range from being compressed, because Content-Range counts the bytes of the uncompressed body.
// Browsers ask for the same. The compressor's own setting for that would rename its statistics.
var identityForRanges = &mutationv3.HeaderMutation{Mutations: &mutationv3.Mutations{
	RequestMutations: []*mutationrulesv3.HeaderMutation{{Action: &mutationrulesv3.HeaderMutation_Append{Append: &corev3.HeaderValueOption{
		// An empty value leaves the header as it is.
		Header:       &corev3.HeaderValue{Key: "accept-encoding", Value: `%CEL('range' in request.headers ? 'identity' : '')%`},
		AppendAction: corev3.HeaderValueOption_OVERWRITE_IF_EXISTS,
	}}}},
}}

func (b *builder) compressionFilters(encodings []string) []*corev3.TypedExtensionConfig {
	if len(encodings) == 0 {
		return nil
	}
	filters := []*corev3.TypedExtensionConfig{b.extension("ranges", identityForRanges)}
	for _, encoding := range encodings {
		library := b.extension(encoding, compressors[encoding])
		filters = append(filters, b.extension(encoding, &compressorv3.Compressor{CompressorLibrary: library}))
	}
	return filters
}
