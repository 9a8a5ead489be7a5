package envoy

import routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"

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
