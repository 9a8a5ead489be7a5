package envoy

import (
	tracev3 "github.com/envoyproxy/go-control-plane/envoy/config/trace/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"

	"gatehouse.dev/gatehouse/pkg/model"
)

func (b *builder) tracing(tracing *model.Tracing) *hcmv3.HttpConnectionManager_Tracing {
	if tracing == nil {
		return nil
	}
	return &hcmv3.HttpConnectionManager_Tracing{
		RandomSampling: &typev3.Percent{Value: float64(tracing.Percent)},
		ClientSampling: &typev3.Percent{}, // A client must not be able to force tracing with a header.
		Operation:      "%ROUTE_NAME%",
		Provider: &tracev3.Tracing_Http{
			Name: "envoy.tracers.opentelemetry",
			ConfigType: &tracev3.Tracing_Http_TypedConfig{
				TypedConfig: b.pack(&tracev3.OpenTelemetryConfig{GrpcService: b.grpcService(tracing.Collector), ServiceName: tracing.Service}),
			},
		},
	}
}
