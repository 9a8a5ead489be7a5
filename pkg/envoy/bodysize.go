package envoy

import (
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	sizev3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/body_size_limit/v3"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

func (b *builder) sizeFilters(rule *model.Rule) []*corev3.TypedExtensionConfig {
	switch {
	case rule.MaxRequestBytes > 0:
		return []*corev3.TypedExtensionConfig{b.extension("size", &sizev3.BodySizeLimit{MaxRequestBytes: wrapperspb.UInt64(rule.MaxRequestBytes)})}
	case rule.MaxMessageBytes > 0:
		context := luaContext{"limit": structpb.NewNumberValue(float64(rule.MaxMessageBytes))}
		return []*corev3.TypedExtensionConfig{b.luaFilter("message_size", grpcSizeSource, context)}
	}
	return nil
}
