package translate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// servedHosts tells a first translation who had a host name in the proxies. A status cannot show that for a route that has
// been edited since, or that has lost another of its names.
type servedHosts struct {
	users            func(port uint32, host string) []string
	gatewayNamespace string
	exclusivePorts   sets.Set[gatewayv1.PortNumber]
	listeners        sets.Set[listenerHost]
}

type listenerHost struct {
	port gatewayv1.PortNumber
	host string
}

// newServedHosts returns nil if the previous translation knows the owners.
func newServedHosts(input *Input, parents []*parent, previous hostOwners) *servedHosts {
	if previous != nil || input.ServedHostUsers == nil {
		return nil
	}
	s := &servedHosts{
		users:            input.ServedHostUsers,
		gatewayNamespace: input.gateway.Namespace,
		exclusivePorts:   sets.New[gatewayv1.PortNumber](),
		listeners:        sets.New[listenerHost](),
	}
	for _, l := range listenersOf(parents) {
		s.listeners.Insert(listenerHost{port: l.Port, host: l.host})
		if l.exclusiveHostnames {
			s.exclusivePorts.Insert(l.Port)
		}
	}
	return s
}

// hadOnlyFor reports whether the listener served the host name with routes of the namespace, and no port served it for another tenant.
func (s *servedHosts) hadOnlyFor(namespace string, l *listener, host string) bool {
	if s == nil || !l.exclusiveHostnames || !slices.Contains(s.users(uint32(l.Port), host), namespace) {
		return false
	}
	for pattern := range matchingPatterns(host) {
		if pattern == l.host {
			break
		}
		if s.listeners.Has(listenerHost{port: l.Port, host: pattern}) {
			return false // A more specific listener may have served it.
		}
	}
	allowed := sets.New(namespace, s.gatewayNamespace)
	for port := range s.exclusivePorts {
		if !allowed.HasAll(s.users(uint32(port), host)...) {
			return false
		}
	}
	return true
}
