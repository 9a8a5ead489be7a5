package translate

import (
	"cmp"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file describes listeners and routes to package budget, and refuses those that do not fit. That happens before routes
// are attached, because attaching them and building virtual hosts is what takes the memory.

// MemoryEstimate is what a translation is expected to cost.
type MemoryEstimate struct {
	// Cost is that of the model.
	budget.Cost
	// OperatorDemand is what the operator would need if only the proxies had a limit.
	OperatorDemand int64
}

// estimator holds the state of one estimate.
type estimator struct {
	*budget.Estimate
	parents    map[Ref]*parent
	namespaces namespaceLabels
	backends   backendSet
	costs      *budget.RouteCosts
	listeners  map[*listener]*estimatedListener
	// gatewayListeners leaves out the listeners of ListenerSets.
	gatewayListeners map[portKey]portListeners
	// traits has, for each port, all the traits that any policy could give it.
	traits      map[gatewayv1.PortNumber]budget.PortTraits
	policyCosts map[policiesOnPort]policyCosts
	// claims is nil unless a listener reserves host names.
	claims *budget.Claims
}

// placement is a listener that a route would attach to, with the host names that it would have there.
type placement struct {
	listener *listener
	hosts    []string
}

// ruleInputs is what the cost of a route's rules depends on, besides the route.
type ruleInputs struct {
	policies  effectivePolicies
	hostCount int
	traits    budget.PortTraits
}

// applyBudget rejects the listeners of ListenerSets that do not fit. It returns the routes, with a refused copy in place of
// each that does not fit.
func applyBudget(
	input *Input, parents []*parent, gateway hostPolicies, routes []*route, backends backendSet, costs *budget.RouteCosts,
) ([]*route, MemoryEstimate) {
	e := &estimator{
		Estimate:   budget.NewEstimate(input.Limits, len(routes)),
		parents:    indexParents(parents),
		namespaces: input.namespaces,
		backends:   backends,
		costs:      costs,
	}
	listeners := listenersOf(parents)
	e.estimateListeners(listeners, gateway, routes)
	items := e.addItems(parents, input.listenerSets, routes)
	demand := e.Select()

	for _, l := range listeners {
		if refusal := e.listeners[l].item.Refusal; refusal != nil {
			l.rejected = cmp.Or(l.rejected, problemf(v1alpha1.ReasonMemoryLimitExceeded, "%s", refusal.Message("listener")))
			delete(l.onPort, l.host)
			l.ownsHost = false
		}
	}
	routes = slices.Clone(routes)
	unguarded := unguardedRequests{}
	for _, i := range refusedInTurns(routes, items) {
		routes[i] = e.refuse(routes[i], items[i], unguarded)
	}
	for _, l := range listeners {
		l.unguarded = unguarded
		l.claims = e.claims
	}
	return routes, MemoryEstimate{Cost: e.Total(), OperatorDemand: demand}
}

// addItems adds the listeners and the routes, oldest first. It returns the item of each route.
func (e *estimator) addItems(parents []*parent, sets []*gatewayv1.ListenerSet, routes []*route) []*budget.Item {
	for _, l := range parents[0].listeners {
		e.addListener(e.Required(), l)
	}
	nextSet := 0
	addNextSet := func() {
		set := parents[1+nextSet]
		for _, l := range set.listeners {
			e.addListener(e.NewItem(set.ref.Namespace, 0), l)
		}
		nextSet++
	}
	items := make([]*budget.Item, len(routes))
	for i, r := range routes {
		for nextSet < len(sets) && sets[nextSet].CreationTimestamp.Unix() <= r.object.GetCreationTimestamp().Unix() {
			addNextSet()
		}
		placements := e.placementsOf(r)
		hostNames := 0
		for _, p := range placements {
			hostNames += len(p.hosts)
		}
		items[i] = e.NewItem(r.ref.Namespace, hostNames)
		// Age is no measure here, because a tenant can edit an old route, or give it a policy.
		items[i].PaysForCopies = r.ref.Namespace != parents[0].gatewayNamespace && slices.ContainsFunc(r.hosts, isWildcard)
		if items[i].Refusal == nil {
			e.addRoute(items[i], r, placements)
		}
	}
	for nextSet < len(sets) {
		addNextSet()
	}
	return items
}

// placementsOf makes the checks of attachToParent, except for conflicts between kinds of route, which depend on what is refused.
func (e *estimator) placementsOf(r *route) (placements []placement) {
	var seen map[*listener]bool
	if len(r.parentRefs) > 1 {
		seen = map[*listener]bool{}
	}
	for _, ref := range r.parentRefs {
		p := e.parents[Parent(r.ref.Namespace, ref)]
		if p == nil {
			continue
		}
		for _, l := range p.listeners {
			if seen[l] || !l.isSelectedBy(ref) || !l.allowsRoute(r.ref, e.namespaces) {
				continue
			}
			if seen != nil {
				seen[l] = true
			}
			if hosts, _ := l.withoutForeignHosts(intersectHostnames(l.host, r.hosts), r.ref.Namespace); len(hosts) > 0 {
				placements = append(placements, placement{listener: l, hosts: hosts})
			}
		}
	}
	return placements
}

func (e *estimator) addRoute(item *budget.Item, r *route, placements []placement) {
	if len(placements) == 0 {
		return
	}
	e.addClaims(item, r.hosts...)
	// Most listeners have the same policies, under which the route costs the same.
	var last ruleInputs
	var cost budget.Cost
	var protected bool
	for _, p := range placements {
		l := p.listener
		estimated := e.listeners[l]
		if l.parent.ref.Kind == KindListenerSet {
			// A route that is admitted thereby pays for its listener, so it is never left without one.
			item.Use(estimated.parts...)
		}
		e.addClaims(item, p.hosts...)
		item.Add(budget.Translated(max(len(r.matches), 1)))
		switch {
		case !l.ownsHost || !l.isServed():
		case !l.isHTTP():
			e.addStream(item, r, p)
		case l.closed == nil:
			inputs := ruleInputs{policies: l.policies, hostCount: len(p.hosts), traits: e.traits[l.Port]}
			if inputs != last {
				cost, protected = e.addRules(item, r, p)
				last = inputs
			}
			if protected {
				item.Use(estimated.table.PathCheck())
			}
			for _, host := range p.hosts {
				if !e.isTakenByGateway(l, host) {
					estimated.table.AddRoutes(item, host, cost, l.restrictedTo(r))
				}
			}
		}
	}
}

// addRules adds the backends of an HTTPRoute or a GRPCRoute, and returns the cost of one copy of all its matches.
// protected reports whether any of its rules has a ProtectionID.
func (e *estimator) addRules(item *budget.Item, r *route, p placement) (cost budget.Cost, protected bool) {
	matches, _ := applyHTTPRoutePolicies(r, p.listener, len(p.hosts), e.backends)
	for i, match := range matches {
		original := r.matches[i]
		ruleCost := original.ruleCost
		if match.Rule != original.Rule {
			ruleCost = e.costs.Rule(match.Route, e.traits[p.listener.Port])
		}
		cost = cost.Plus(original.matchCost).Plus(ruleCost)
		if extra := e.listeners[p.listener].exemptCopy; extra != (budget.Cost{}) && p.listener.exempt.MayMatch(match.Match) {
			cost = cost.Plus(original.matchCost).Plus(ruleCost).Plus(extra)
		}
		if i == 0 || match.Rule != matches[i-1].Rule {
			item.UseBackendsOf(match.Rule)
			protected = protected || match.Rule.ProtectionID() != ""
		}
	}
	return cost, protected
}

func (e *estimator) addStream(item *budget.Item, r *route, p placement) {
	stream, _ := applyStreamPolicies(r.stream, p.listener, e.backends)
	server := model.Server{TLS: p.listener.tls, Forward: stream.destinations, Addresses: stream.addressRules, Grants: stream.grants}
	item.Add(budget.StreamServer(server).Times(len(p.hosts)))
	item.UseDestinations(stream.destinations)
	table := e.listeners[p.listener].table
	if table == nil || p.listener.restrictedTo(r) == "" {
		return
	}
	for _, host := range p.hosts {
		if isWildcard(host) {
			table.Reserve(item, host)
		}
	}
}

func (e *estimator) addClaims(item *budget.Item, hosts ...string) {
	if e.claims == nil {
		return
	}
	for _, host := range hosts {
		e.claims.Add(item, host)
	}
}

// restrictedTo returns the only namespace whose claimed host names the route may serve, or nothing if it may serve all.
func (l *listener) restrictedTo(r *route) string {
	namespace := l.claimNamespace(r.ref.Namespace)
	if !l.exclusiveHostnames || namespace == l.parent.gatewayNamespace {
		return ""
	}
	return namespace
}
