package envoy

import (
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	tcpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/tcp_proxy/v3"
)

// RouteNamesByHost returns the names of the routes that each host name has, on any port.
func RouteNamesByHost(resources Resources) map[string][]string {
	names := map[string][]string{}
	edit(newEditor(resources), func(_ string, configuration *routev3.RouteConfiguration) bool {
		for _, host := range configuration.GetVirtualHosts() {
			for _, route := range host.GetRoutes() {
				for _, domain := range host.GetDomains() {
					names[domain] = append(names[domain], route.GetName())
				}
			}
		}
		return false
	})
	return names
}

// ForwardedServerNames returns the TLS server names whose connections are forwarded to a backend, on any port.
func ForwardedServerNames(resources Resources) (names []string) {
	edit(newEditor(resources), func(_ string, listener *listenerv3.Listener) bool {
		for _, chain := range listener.GetFilterChains() {
			for _, filter := range chain.GetFilters() {
				if filter.GetTypedConfig().MessageIs(&tcpv3.TcpProxy{}) {
					names = append(names, chain.GetFilterChainMatch().GetServerNames()...)
				}
			}
		}
		return false
	})
	return names
}
