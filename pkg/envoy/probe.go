package envoy

import (
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	healthv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/health_check/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

// These paths are served on the probe port.
const (
	ReadyPath   = "/ready"
	MetricsPath = "/stats/prometheus"
)

// probeListener serves the readiness probe, and forwards requests for metrics to the admin socket. The probe requires
// proxypod.ConfiguredCluster, because Envoy also considers itself ready after it has rejected its first update.
func (b *builder) probeListener(ip string, port uint32) *listenerv3.Listener {
	readiness := b.httpFilter("envoy.filters.http.health_check", &healthv3.HealthCheck{
		PassThroughMode:              wrapperspb.Bool(false),
		Headers:                      []*routev3.HeaderMatcher{headerEquals(":path", ReadyPath)},
		ClusterMinHealthyPercentages: map[string]*typev3.Percent{proxypod.ConfiguredCluster: {}},
	})
	metrics := &routev3.Route{
		Match: &routev3.RouteMatch{
			PathSpecifier: &routev3.RouteMatch_Path{Path: MetricsPath},
			Headers:       []*routev3.HeaderMatcher{headerEquals(":method", "GET")},
		},
		Action: &routev3.Route_Route{Route: &routev3.RouteAction{ClusterSpecifier: &routev3.RouteAction_Cluster{Cluster: adminCluster}}},
	}
	listener := &listenerv3.Listener{
		Name:       "probe",
		StatPrefix: "probe",
		// An overloaded proxy must still report metrics. It must also stay ready, or its load would move to the other proxies.
		BypassOverloadManager: true,
		IgnoreGlobalConnLimit: true,
		FilterChains: []*listenerv3.FilterChain{b.httpFilterChain(&hcmv3.HttpConnectionManager{
			StatPrefix:                "probe",
			CodecType:                 hcmv3.HttpConnectionManager_HTTP1,
			RequestHeadersTimeout:     durationpb.New(5 * time.Second),
			CommonHttpProtocolOptions: &corev3.HttpProtocolOptions{IdleTimeout: durationpb.New(time.Minute)},
			HttpFilters:               []*hcmv3.HttpFilter{readiness, b.router()},
			RouteSpecifier: &hcmv3.HttpConnectionManager_RouteConfig{RouteConfig: &routev3.RouteConfiguration{
				VirtualHosts: []*routev3.VirtualHost{{Name: "probe", Domains: []string{"*"}, Routes: []*routev3.Route{metrics}}},
			}},
		})},
	}
	// kubectl port-forward connects to the loopback address.
	bind(listener, port, ip, "127.0.0.1")
	return listener
}
