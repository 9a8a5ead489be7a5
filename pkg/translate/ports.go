package translate

import (
	"maps"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

// Up to this many listeners on a port, each knows the others' host names. Beyond, that would grow with their square.
const maxListedNeighbors = 64

func (t *translation) assemble() {
	byPort := map[int32][]*listener{}
	for _, l := range t.listeners() {
		if l.ownsHost {
			byPort[l.Port] = append(byPort[l.Port], l)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(byPort)) {
		s := portListeners{}
		for _, l := range byPort[number] {
			s[l.host] = l
		}
		port := model.Port{Number: uint32(number), Protocol: byPort[number][0].protocol}
		t.applyPortPolicies(&port, byPort[number])
		if port.Protocol == model.HTTP {
			port.Servers = []model.Server{s.plainServer(t.unlisted())}
		} else {
			for _, name := range slices.Sorted(maps.Keys(s)) {
				port.Servers = append(port.Servers, s.servers(s[name])...)
			}
		}
		t.Ports = append(t.Ports, port)
	}
}

// plainServer serves all of a port's HTTP listeners, which only a request's host tells apart.
func (s portListeners) plainServer(unlisted model.Host) (server model.Server) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		server.Hosts = append(server.Hosts, s.hosts(s[name])...)
	}
	if s[model.AnyHost] == nil {
		server.Hosts = append(server.Hosts, unlisted)
	}
	return server
}

// servers always takes the listener's name, if only to close connections: they must not fall to a wider listener.
func (s portListeners) servers(l *listener) (servers []model.Server) {
	switch {
	case !l.served():
		return []model.Server{{Name: l.host}}
	case l.Protocol == gatewayv1.HTTPSProtocolType:
		return []model.Server{{Name: l.host, TLS: l.tls, Grants: l.grants, Hosts: append(s.hosts(l), s.misdirectedHosts(l)...)}}
	}
	oldest := map[string]attachment{l.host: {}}
	for _, a := range l.routes {
		for _, name := range a.names {
			if oldest[name].route == nil && s.owner(name) == l {
				oldest[name] = a
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(oldest)) {
		server, a := model.Server{Name: name}, oldest[name]
		if slices.ContainsFunc(a.forward, func(d model.Destination) bool { return d.Backend != nil }) {
			server.TLS, server.Forward, server.Addresses, server.Grants = l.tls, a.forward, a.addresses, slices.Concat(l.grants, a.grants)
		}
		servers = append(servers, server)
	}
	return servers
}

// hosts gives each of the listener's names its routes: those for that name, then those for ever wider ones.
func (s portListeners) hosts(l *listener) (hosts []model.Host) {
	if l.closed != nil {
		return []model.Host{newHost(l.host, l.policies, nil, l.closed)}
	}
	byName := map[string][]routeMatch{l.host: nil}
	for _, a := range l.routes {
		for _, name := range a.names {
			byName[name] = append(byName[name], a.served...)
		}
	}
	for _, entries := range byName {
		// Stable, so that a tie goes to the older route, and then to the earlier rule.
		slices.SortStableFunc(entries, func(a, b routeMatch) int { return slices.Compare(b.rank[:], a.rank[:]) })
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if s.owner(name) != l {
			continue
		}
		host := newHost(name, l.policies, l.guards, nil)
		for pattern := range matchingPatterns(name) {
			for _, e := range byName[pattern] {
				host.Routes = append(host.Routes, e.Route)
			}
		}
		hosts = append(hosts, host)
	}
	return hosts
}

// foreignHosts answers requests that come on the listener's connections and are not its own, as a browser's may.
func (s portListeners) misdirectedHosts(l *listener) (hosts []model.Host) {
	var others []string
	for name := range s {
		if name != l.host && (len(s) <= maxListedNeighbors || hostMatches(l.host, name)) {
			others = append(others, name)
		}
	}
	slices.Sort(others)
	if len(others) > 0 {
		hosts = append(hosts, model.Host{Names: others, Guards: l.guards, Limits: l.policies[rateLimits].rateLimits(), Misdirected: true})
	}
	if l.host != model.AnyHost && !slices.Contains(others, model.AnyHost) {
		rest := newHost(model.AnyHost, l.policies, l.guards, l.closed)
		rest.Misdirected = len(s) > maxListedNeighbors
		hosts = append(hosts, rest)
	}
	return hosts
}
