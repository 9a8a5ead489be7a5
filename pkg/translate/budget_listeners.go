package translate

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/model"
)

// estimatedListener is a listener in an estimate.
type estimatedListener struct {
	item *budget.Item
	// parts are what the listener costs before it has routes.
	parts []*budget.Shared
	// table is set for an HTTP or HTTPS listener that is served, and for a TLS listener that reserves host names.
	table *budget.Table
	// exemptCopy is what the copy of a route for exempt paths costs beyond the route.
	exemptCopy budget.Cost
}

// estimateListeners computes the parts of each listener, as buildPorts would build them.
func (e *estimator) estimateListeners(listeners []*listener, gateway hostPolicies, routes []*route) {
	reserving := e.findReservingListeners(listeners, routes)
	e.traits = map[gatewayv1.PortNumber]budget.PortTraits{}
	for _, l := range listeners {
		e.notePortPolicies(l.Port, &gateway.policies)
		e.notePortPolicies(l.Port, &l.policies)
	}
	// The listeners of an HTTP port share one route table. If their settings for hosts differ, each virtual host has a copy.
	rulesPerHost := map[gatewayv1.PortNumber]bool{}
	for _, l := range listeners {
		differs := l.accessRules != gateway.accessRules || l.headers != gateway.headers || l.errorPages != gateway.errorPages ||
			l.httpsRedirect != gateway.httpsRedirect
		if l.ownsHost && l.protocol == model.HTTP && differs {
			rulesPerHost[l.Port] = true
		}
	}

	ports := map[portKey]*budget.Shared{}
	e.policyCosts = map[policiesOnPort]policyCosts{}
	e.gatewayListeners = map[portKey]portListeners{}
	e.listeners = make(map[*listener]*estimatedListener, len(listeners))
	for _, l := range listeners {
		estimated := &estimatedListener{}
		e.listeners[l] = estimated
		if !l.ownsHost {
			continue
		}
		if ports[l.portKey()] == nil {
			ports[l.portKey()] = budget.NewShared(e.portCost(l, gateway))
			e.gatewayListeners[l.portKey()] = portListeners{}
		}
		if l.parent.ref.Kind == KindGateway {
			e.gatewayListeners[l.portKey()][l.host] = l
		}
		estimated.parts = append(estimated.parts, ports[l.portKey()], budget.NewShared(e.serverCost(l)))
		if !l.isServed() {
			continue
		}
		if l.tls != nil {
			for _, pair := range l.tls.KeyPairs {
				estimated.parts = append(estimated.parts, e.KeyPair(pair))
			}
		}
		if l.Protocol == gatewayv1.TLSProtocolType && reserving[l] {
			estimated.table = budget.NewTable(budget.ClosingServer(), e.claims)
		}
		if !l.isHTTP() {
			continue
		}
		costs := e.costsOfPolicies(l)
		estimated.exemptCopy = costs.exemptCopy
		hostCost := costs.host
		if rulesPerHost[l.Port] {
			hostCost = hostCost.Plus(costs.shared)
		}
		var claims *budget.Claims
		if reserving[l] {
			claims = e.claims
		}
		estimated.table = budget.NewTable(hostCost, claims)
		estimated.parts = append(estimated.parts, estimated.table.Host(l.host))
	}
}

// policiesOnPort is what policyCosts depend on.
type policiesOnPort struct {
	hostPolicies
	traits budget.PortTraits
}

// policyCosts are those of a virtual host without routes, of the settings that hosts can share, and of a copy for exempt paths.
type policyCosts struct {
	host, shared, exemptCopy budget.Cost
}

// costsOfPolicies measures regular expressions, so the listeners that have the same policies share its result.
func (e *estimator) costsOfPolicies(l *listener) policyCosts {
	key := policiesOnPort{hostPolicies: l.hostPolicies, traits: e.traits[l.Port]}
	return cached(e.policyCosts, nil, key, func() policyCosts {
		host := l.newHost(l.host)
		return policyCosts{
			host:       budget.Host(host.Limits).Plus(budget.Response(l.defaultResponse)).Plus(budget.ExemptDefaultRoute(&host)),
			shared:     l.sharedCost(key.traits),
			exemptCopy: budget.ExemptCopy(&host),
		}
	})
}

// isTakenByGateway reports whether a more specific listener of the Gateway gets the host name, so that l has no virtual host
// for it. A listener of a ListenerSet does not count, because it may yet be refused.
func (e *estimator) isTakenByGateway(l *listener, host string) bool {
	port := e.gatewayListeners[l.portKey()]
	if len(port) == 1 && port[l.host] == l {
		return false
	}
	owner := port.owner(host)
	return owner != nil && owner != l && hostMatches(l.host, owner.host)
}

// notePortPolicies assumes that the policies apply to the port, because applyPortPolicies chooses among them only later.
func (e *estimator) notePortPolicies(number gatewayv1.PortNumber, policies *effectivePolicies) {
	var port model.Port
	for _, attachment := range policies {
		if attachment != nil && attachment.compiled.applyToPort != nil {
			attachment.compiled.applyToPort(&port)
		}
	}
	e.traits[number] = e.traits[number].With(&port)
	if port.Tracing != nil {
		e.Required().UseDestinations([]model.Destination{{Backend: port.Tracing.Collector}})
	}
}

func (e *estimator) portCost(l *listener, gateway hostPolicies) budget.Cost {
	if l.protocol != model.HTTP {
		return budget.Port()
	}
	traits := e.traits[l.Port]
	return budget.Port().Plus(budget.HTTPServer(nil)).Plus(traits.TrustedChain(nil)).Plus(gateway.sharedCost(traits))
}

// sharedCost is that of one copy of the settings that virtual hosts can share.
func (h *hostPolicies) sharedCost(traits budget.PortTraits) budget.Cost {
	cost := budget.AccessPolicy(h.accessRules, traits).Plus(budget.HTTPSRedirect(h.httpsRedirect))
	return cost.Plus(budget.HostHeaders(h.headers)).Plus(budget.ErrorPages(h.errorPages))
}

// serverCost is the cost of the server that a listener on a TLS or TCP port has even without routes.
func (e *estimator) serverCost(l *listener) budget.Cost {
	switch {
	case l.protocol == model.HTTP:
		return budget.Cost{}
	case !l.isServed() || !l.isHTTP():
		return budget.StreamServer(model.Server{})
	}
	misdirected := budget.Host(l.policies.rateLimits())
	traits := e.traits[l.Port]
	return budget.HTTPServer(l.tls).Plus(traits.TrustedChain(l.tls)).Plus(e.costsOfPolicies(l).shared).Plus(misdirected)
}

// findReservingListeners returns the listeners that can have reservedHosts. If there are any, it sets e.claims.
func (e *estimator) findReservingListeners(listeners []*listener, routes []*route) map[*listener]bool {
	if !slices.ContainsFunc(listeners, func(l *listener) bool { return l.exclusiveHostnames }) {
		return nil
	}
	reserving := map[*listener]bool{}
	for _, r := range routes {
		if !slices.ContainsFunc(r.hosts, isWildcard) {
			continue
		}
		for _, p := range e.placementsOf(r) {
			if p.listener.restrictedTo(r) != "" && slices.ContainsFunc(p.hosts, isWildcard) {
				reserving[p.listener] = true
			}
		}
	}
	if len(reserving) > 0 {
		owners := listeners[0].hostOwners
		e.claims = budget.NewClaims(func(name string) string {
			claim, _ := owners.ownerOf(name)
			return claim.namespace
		})
	}
	return reserving
}

func (e *estimator) addListener(item *budget.Item, l *listener) {
	e.listeners[l].item = item
	item.Use(e.listeners[l].parts...)
	e.addClaims(item, l.host)
	// A ListenerSet has the access rules of the whole Gateway, whose servers are the Gateway's cost.
	e.Required().UseServersOf(l.accessRules)
	e.Required().UseBackendsOfPages(l.errorPages)
}
