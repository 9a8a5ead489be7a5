package translate

import (
	"cmp"
	"maps"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

// maxListedNeighbors is the number of HTTPS listeners on a port up to which each one lists the others' host names.
// Beyond it, the configuration would grow with the square of their number.
const maxListedNeighbors = 64

// buildPorts builds the model from listeners whose routes are attached. gateway holds the policies of the whole Gateway.
func buildPorts(listeners []*listener, gateway hostPolicies) []model.Port {
	byKey := map[portKey][]*listener{}
	for _, l := range listeners {
		l.checkTLSPolicy(&gateway.policies)
		if l.ownsHost {
			byKey[l.portKey()] = append(byKey[l.portKey()], l)
		}
	}
	var ports []model.Port
	for _, key := range slices.SortedFunc(maps.Keys(byKey), comparePortKeys) {
		byHost := portListeners{}
		for _, l := range byKey[key] {
			byHost[l.host] = l
		}
		port := model.Port{Number: uint32(key.number), Protocol: byKey[key][0].protocol}
		applyPortPolicies(&port, byKey[key], &gateway.policies)
		if port.Protocol == model.HTTP {
			// A request for a host name that no listener has is still subject to the Gateway's policies.
			port.Servers = []model.Server{byHost.httpServer(gateway.newHost(model.AnyHost))}
			applyServerPolicies(port.Servers, &byKey[key][0].policies)
		} else {
			beneath := indexByPattern(maps.Keys(byHost))
			for _, name := range slices.Sorted(maps.Keys(byHost)) {
				servers := byHost.servers(byHost[name], beneath[name])
				applyServerPolicies(servers, &byHost[name].policies)
				port.Servers = append(port.Servers, servers...)
			}
		}
		ports = append(ports, port)
	}
	return ports
}

// newHost returns a virtual host without routes. If the access policy cannot be applied, one route fails every request.
func (h *hostPolicies) newHost(name string) model.Host {
	host := model.Host{
		Names:           []string{name},
		Guards:          h.accessRules,
		HTTPSRedirect:   h.httpsRedirect,
		Limits:          h.policies.rateLimits(),
		Headers:         h.headers,
		ErrorPages:      h.errorPages,
		DefaultResponse: h.defaultResponse,
	}
	if h.closed != nil {
		host.Routes = []model.Route{{Match: &model.Match{Path: model.Text{Kind: model.Prefix}}, Rule: &model.Rule{Name: "closed"}}}
	}
	return host
}

// httpServer returns one server for all the HTTP listeners of a port, since only the Host header tells them apart.
func (p portListeners) httpServer(fallback model.Host) model.Server {
	var server model.Server
	for _, name := range slices.Sorted(maps.Keys(p)) {
		server.Hosts = append(server.Hosts, p.hosts(p[name])...)
	}
	if p[model.AnyHost] == nil {
		server.Hosts = append(server.Hosts, fallback)
	}
	return server
}

// servers returns the servers of an HTTPS, TLS, TCP or UDP listener. There is always one for the listener's own host name,
// even if it only closes connections, so that they do not fall through to a listener with a wildcard.
// beneath has the host names of the listeners that l's own matches.
func (p portListeners) servers(l *listener, beneath []string) []model.Server {
	switch {
	case !l.isServed():
		return []model.Server{{Name: l.host}}
	case l.Protocol == gatewayv1.HTTPSProtocolType:
		return []model.Server{{Name: l.host, TLS: l.tls, Grants: l.grants, Hosts: append(p.hosts(l), p.misdirectedHosts(l, beneath)...)}}
	}
	return p.streamServers(l)
}

// streamServers gives each server name to the oldest TLSRoute, TCPRoute or UDPRoute that has it.
func (p portListeners) streamServers(l *listener) []model.Server {
	oldest := map[string]*attachedStream{l.host: nil}
	for _, attached := range l.routes {
		for _, name := range attached.hosts {
			if oldest[name] == nil && p.owner(name) == l {
				oldest[name] = attached.stream
			}
		}
	}
	for _, name := range p.foreignServerNames(l) {
		oldest[name] = nil
	}
	var servers []model.Server
	for _, name := range slices.Sorted(maps.Keys(oldest)) {
		stream := oldest[name]
		server := model.Server{Name: name, Unrouted: stream == nil}
		if stream != nil && slices.ContainsFunc(stream.destinations, func(d model.Destination) bool { return d.Backend != nil }) {
			server.TLS = l.tls
			server.Forward = stream.destinations
			server.Route = stream.udpRoute
			server.IdleTimeout = stream.idleTimeout
			server.Addresses = stream.addressRules
			server.Grants = slices.Concat(l.grants, stream.grants)
		}
		servers = append(servers, server)
		// TLS forbids a trailing dot in a server name, but some backends ignore it. It must not lead to a wider, open route.
		restricted := len(server.Addresses) > 0 || stream != nil && len(server.Forward) == 0
		if restricted && name != model.AnyHost && p[model.AnyHost] != nil {
			servers = append(servers, model.Server{Name: name + "."})
		}
	}
	return servers
}

// foreignServerNames returns the claimed names whose connections would go to another namespace's TLSRoute with a wildcard.
func (p portListeners) foreignServerNames(l *listener) (foreign []string) {
	if l.protocol != model.TLS {
		return nil
	}
	oldest := map[string]*route{}
	for _, attached := range l.routes {
		for _, name := range attached.hosts {
			oldest[name] = cmp.Or(oldest[name], attached.route)
		}
	}
	for _, name := range l.reservedHosts() {
		var receiver *route
		for pattern := range matchingPatterns(name) {
			receiver = cmp.Or(receiver, oldest[pattern])
		}
		if p.owner(name) == l && !l.mayServe(name, receiver.ref.Namespace) {
			foreign = append(foreign, name)
		}
	}
	return foreign
}

// hosts returns a virtual host for each host name of the listener and its routes.
// Each has the routes for exactly that name first, followed by those for ever wider wildcards.
func (p portListeners) hosts(l *listener) []model.Host {
	if l.closed != nil {
		return []model.Host{l.newHost(l.host)}
	}
	byName := map[string][]*routeMatch{l.host: nil}
	for _, name := range l.reservedHosts() {
		byName[name] = nil
	}
	for _, attached := range l.routes {
		for _, name := range attached.hosts {
			matches := byName[name]
			for i := range attached.matches {
				matches = append(matches, &attached.matches[i])
			}
			byName[name] = matches
		}
	}
	for _, matches := range byName {
		// The sort is stable, so a tie goes to the older route, and then to the earlier rule.
		slices.SortStableFunc(matches, func(a, b *routeMatch) int { return slices.Compare(b.rank[:], a.rank[:]) })
	}
	hosts := make([]model.Host, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if p.owner(name) != l {
			continue
		}
		host := l.newHost(name)
		for pattern := range matchingPatterns(name) {
			for _, match := range byName[pattern] {
				if pattern == name || l.mayServe(name, match.namespace) {
					host.Routes = append(host.Routes, match.Route)
				}
			}
		}
		hosts = append(hosts, host)
	}
	return hosts
}

// misdirectedHosts handles requests that arrive on an HTTPS listener's connections with another host name.
// Browsers send those when they reuse a connection, and retry on a new one after a 421.
func (p portListeners) misdirectedHosts(l *listener, beneath []string) []model.Host {
	others := slices.Clone(beneath)
	if len(p) <= maxListedNeighbors {
		others = slices.Collect(maps.Keys(p))
	}
	others = slices.DeleteFunc(others, func(name string) bool { return name == l.host })
	slices.Sort(others)
	var hosts []model.Host
	if len(others) > 0 {
		misdirected := l.newHost(model.AnyHost)
		misdirected.Names = others
		misdirected.Routes = nil
		misdirected.Misdirected = true
		hosts = append(hosts, misdirected)
	}
	if l.host != model.AnyHost && !slices.Contains(others, model.AnyHost) {
		fallback := l.newHost(model.AnyHost)
		fallback.Misdirected = len(p) > maxListedNeighbors
		hosts = append(hosts, fallback)
	}
	return hosts
}
