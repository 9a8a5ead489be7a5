package envoy

import (
	"maps"
	"slices"
	"strings"

	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	tcpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/tcp_proxy/v3"
	"google.golang.org/protobuf/proto"

	"gatehouse.dev/gatehouse/pkg/model"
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

// A HostOnPort is the exact name or the wildcard of a virtual host or a filter chain.
type HostOnPort struct {
	Port uint32
	Name string
}

// NamespacesByHost returns the namespaces of the Gateway's routes that each host has. A filter chain that forwards its connections does not
// name its route, so it has the namespaces of its backends.
func NamespacesByHost(resources Resources) map[HostOnPort][]string {
	namespaces := map[HostOnPort][]string{}
	add := func(host HostOnPort, namespace string) {
		if !slices.Contains(namespaces[host], namespace) {
			namespaces[host] = append(namespaces[host], namespace)
		}
	}
	e := newEditor(resources)
	edit(e, func(_ string, listener *listenerv3.Listener) bool {
		port := listener.GetAddress().GetSocketAddress().GetPortValue()
		seen := map[*parsedRoutes]bool{nil: true}
		for name, chain := range e.parseChains(listener, resources) {
			proxy := &tcpv3.TcpProxy{}
			_ = proto.Unmarshal([]byte(chain.tcpProxy), proxy) // damaged data counts as none
			for _, cluster := range proxy.GetWeightedClusters().GetClusters() {
				if backend, ok := model.ParseBackendName(cluster.GetName()); ok {
					add(HostOnPort{Port: port, Name: name}, backend.Namespace)
				}
			}
			if seen[chain.routes] {
				continue
			}
			seen[chain.routes] = true
			for domain, host := range chain.routes.hostsByDomain() {
				for _, route := range host.routes {
					if parts := strings.Split(route.object, "/"); len(parts) == 3 && parts[0] != "Ingress" {
						add(HostOnPort{Port: port, Name: domain}, parts[1])
					}
				}
			}
		}
		return false
	})
	return namespaces
}

// OutdatedRules returns the sorted names of the rules that the desired resources have, and that the old ones lack in that form.
// One host is enough, because a rule without host names is copied into each new one.
func OutdatedRules(old, desired Resources) []string {
	type encodedOnHost struct{ configuration, host, route string }
	visit := func(resources Resources, found func(rule string, key encodedOnHost)) {
		e := newEditor(resources)
		edit(e, func(name string, configuration *routev3.RouteConfiguration) bool {
			for _, host := range configuration.GetVirtualHosts() {
				for _, route := range host.GetRoutes() {
					found(route.GetName(), encodedOnHost{configuration: name, host: host.GetName(), route: e.marshal(route)})
				}
			}
			return false
		})
	}
	served := map[encodedOnHost]bool{}
	visit(old, func(_ string, key encodedOnHost) { served[key] = true })
	isServed := map[string]bool{}
	visit(desired, func(rule string, key encodedOnHost) { isServed[rule] = isServed[rule] || served[key] })
	maps.DeleteFunc(isServed, func(rule string, served bool) bool { return served || rule == "" })
	return slices.Sorted(maps.Keys(isServed))
}
