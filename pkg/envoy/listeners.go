package envoy

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routerv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/router/v3"
	proxyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/listener/proxy_protocol/v3"
	inspectorv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/listener/tls_inspector/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	rbacv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/rbac/v3"
	tcpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/tcp_proxy/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/model"
)

var bufferLimit = wrapperspb.UInt32(32 << 10)

// listenerName is the same for all protocols over TCP, so that Envoy keeps the socket when the protocol changes.
func listenerName(port model.Port) string {
	if port.Protocol == model.UDP {
		return fmt.Sprint("udp-", port.Number)
	}
	return fmt.Sprint("port-", port.Number)
}

func (b *builder) addListener(port model.Port, families model.Families) {
	name := listenerName(port)
	// A client can send any Host header to any server of the port.
	checkHost := sync.OnceValue(port.HasProtectedHost)
	for _, server := range port.Servers {
		// The servers of Ingresses share their routes.
		if routes := routeConfigurationName(name, server); len(server.Hosts) > 0 && (server.Nginx == nil || b.markAdded(routes)) {
			b.put(routes, b.routeConfiguration(routes, httpServer{port: port, Server: &server}, server.Nginx != nil || checkHost()))
		}
	}
	b.put(name, b.packedListener(name, port, families))
}

func routeConfigurationName(listener string, server model.Server) string {
	if server.Nginx != nil {
		return server.Nginx.Routes
	}
	if server.Name == "" {
		return listener
	}
	return listener + "/" + statName(server.Name)
}

func (b *builder) listener(name string, port model.Port, families model.Families) *listenerv3.Listener {
	listener := &listenerv3.Listener{
		Name:                          name,
		StatPrefix:                    proxypod.TrafficStatPrefix + name,
		PerConnectionBufferLimitBytes: bufferLimit,
	}
	addFilter := func(name string, config validatable) {
		listener.ListenerFilters = append(listener.ListenerFilters,
			&listenerv3.ListenerFilter{Name: name, ConfigType: &listenerv3.ListenerFilter_TypedConfig{TypedConfig: b.pack(config)}})
	}
	if port.ProxyProtocol {
		addFilter("envoy.filters.listener.proxy_protocol", &proxyv3.ProxyProtocol{})
	}
	if port.Protocol == model.TLS {
		addFilter("envoy.filters.listener.tls_inspector", &inspectorv3.TlsInspector{})
	}
	for _, server := range port.Servers {
		listener.FilterChains = append(listener.FilterChains, b.filterChains(name, port, server)...)
	}
	if sources := cidrRanges(port.Sources); len(sources) > 0 {
		for _, chain := range listener.FilterChains {
			chain.FilterChainMatch = cmp.Or(chain.FilterChainMatch, &listenerv3.FilterChainMatch{})
			chain.FilterChainMatch.DirectSourcePrefixRanges = sources
		}
	}

	bind(listener, port.Number, hostsOf(families)...)
	return listener
}

// hostsOf returns the unspecified address of each family.
func hostsOf(families model.Families) (hosts []string) {
	if families.IPv4 {
		hosts = append(hosts, "0.0.0.0")
	}
	if families.IPv6 {
		hosts = append(hosts, "::")
	}
	return hosts
}

// filterChain contains no HTTP routes and no certificates, because Envoy drains the connections of a filter chain that changes.
func (b *builder) filterChain(listener string, port model.Port, server model.Server) *listenerv3.FilterChain {
	chain := &listenerv3.FilterChain{}
	switch {
	case server.Nginx != nil:
		chain.Filters = b.nginxNetworkFilters(listener, httpServer{port: port, Server: &server})
	case len(server.Hosts) > 0:
		chain = b.httpFilterChain(b.edgeConnectionManager(listener, routeConfigurationName(listener, server), httpServer{port: port, Server: &server}))
	case len(server.Forward) > 0:
		if len(server.Addresses) > 0 {
			chain.Filters = append(chain.Filters, b.networkFilter("envoy.filters.network.rbac",
				&rbacv3.RBAC{StatPrefix: listener, Rules: allowOnly(addressPrincipal(server.Addresses...))}))
		}
		chain.Filters = append(chain.Filters, b.networkFilter("envoy.filters.network.tcp_proxy", b.tcpProxy(listener, server)))
	}
	if server.Name != "" && server.Name != model.AnyHost {
		chain.FilterChainMatch = &listenerv3.FilterChainMatch{ServerNames: []string{server.Name}}
	}
	if server.TLS != nil {
		chain.TransportSocket = b.downstreamTLS(listener, server.TLS, len(server.Hosts) > 0)
		chain.TransportSocketConnectTimeout = durationpb.New(10 * time.Second)
	}
	chain.Metadata = grantsMetadata(server.Grants)
	if server.TLS != nil && server.TLS.ClientCA != nil && len(server.Hosts) > 0 {
		chain.Metadata = withMetadata(chain.GetMetadata(), clientCAKey, clientCAChecksum(server.TLS.ClientCA))
	}
	return chain
}

func (b *builder) tcpProxy(listener string, server model.Server) *tcpv3.TcpProxy {
	weighted := &tcpv3.TcpProxy_WeightedCluster{}
	for _, destination := range server.Forward {
		weighted.Clusters = append(weighted.Clusters,
			&tcpv3.TcpProxy_WeightedCluster_ClusterWeight{Name: b.cluster(destination.Backend), Weight: destination.Weight})
	}
	return &tcpv3.TcpProxy{
		StatPrefix:       proxypod.TrafficStatPrefix + listener,
		ClusterSpecifier: &tcpv3.TcpProxy_WeightedClusters{WeightedClusters: weighted},
		// This only affects backends that use consistent hashing.
		HashPolicy:         []*typev3.HashPolicy{{PolicySpecifier: &typev3.HashPolicy_SourceIp_{SourceIp: &typev3.HashPolicy_SourceIp{}}}},
		IdleTimeout:        optionalDuration(server.IdleTimeout),
		MaxConnectAttempts: wrapperspb.UInt32(1 + connectRetries),
		AccessLog:          b.accessLog(server.AccessLog, connections),
	}
}

func (b *builder) httpFilterChain(manager *hcmv3.HttpConnectionManager) *listenerv3.FilterChain {
	return &listenerv3.FilterChain{Filters: []*listenerv3.Filter{b.networkFilter("envoy.filters.network.http_connection_manager", manager)}}
}

func (b *builder) networkFilter(name string, config validatable) *listenerv3.Filter {
	return &listenerv3.Filter{Name: name, ConfigType: &listenerv3.Filter_TypedConfig{TypedConfig: b.pack(config)}}
}

func (b *builder) httpFilter(name string, config validatable) *hcmv3.HttpFilter {
	return &hcmv3.HttpFilter{Name: name, ConfigType: &hcmv3.HttpFilter_TypedConfig{TypedConfig: b.pack(config)}}
}

func (b *builder) router() *hcmv3.HttpFilter {
	return b.httpFilter("envoy.filters.http.router", &routerv3.Router{SuppressEnvoyHeaders: true})
}

func bind(listener *listenerv3.Listener, port uint32, hosts ...string) {
	listener.Address = socketAddress(hosts[0], port)
	for _, host := range hosts[1:] {
		listener.AdditionalAddresses = append(listener.AdditionalAddresses, &listenerv3.AdditionalAddress{Address: socketAddress(host, port)})
	}
}

func socketAddress(host string, port uint32) *corev3.Address {
	return &corev3.Address{Address: &corev3.Address_SocketAddress{SocketAddress: &corev3.SocketAddress{
		Address:       host,
		PortSpecifier: &corev3.SocketAddress_PortValue{PortValue: port},
	}}}
}

func fromADS() *corev3.ConfigSource {
	return &corev3.ConfigSource{
		ConfigSourceSpecifier: &corev3.ConfigSource_Ads{Ads: &corev3.AggregatedConfigSource{}},
		ResourceApiVersion:    corev3.ApiVersion_V3,
		// Zero disables the timeout, after which Envoy would continue with an empty configuration.
		InitialFetchTimeout: durationpb.New(0),
	}
}
