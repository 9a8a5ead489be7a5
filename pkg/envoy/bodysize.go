package envoy

import (
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	sizev3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/body_size_limit/v3"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// sizeFilters returns the filters that enforce MaxRequestBytes. Envoy's own filter counts every byte of a stream, so for a
// backend that can speak gRPC, two more make the limit apply to each message.
func (b *builder) sizeFilters(rule *model.Rule) []*corev3.TypedExtensionConfig {
	if rule.MaxRequestBytes == 0 {
		return nil
	}
	size := b.extension("size", &sizev3.BodySizeLimit{MaxRequestBytes: wrapperspb.UInt64(rule.MaxRequestBytes)})
	if !rule.MayCarryGRPC() {
		return []*corev3.TypedExtensionConfig{size}
	}
	return []*corev3.TypedExtensionConfig{
		b.luaFilter("hide_messages", grpcSizeSource, luaContext{"limit": structpb.NewNumberValue(float64(rule.MaxRequestBytes))}),
		size,
		b.luaFilter("restore_messages", grpcSizeSource, nil),
	}
}
