package translate

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file warns the routes whose requests another namespace can take.

// hostUser is a route or a ListenerSet that uses a host name, and the namespace that it acts for.
type hostUser struct {
	ref       Ref
	namespace string
}

func (l *listener) userOf(r *route) hostUser {
	return hostUser{ref: r.ref, namespace: l.claimNamespace(r.ref.Namespace)}
}

// usersByPattern keeps, for each host name or wildcard, its first user and the first one from another namespace.
// That is enough to name a user outside any given namespace.
type usersByPattern map[string][]hostUser

func (u usersByPattern) add(pattern string, user hostUser) {
	users := u[pattern]
	if len(users) == 0 || len(users) == 1 && users[0].namespace != user.namespace {
		u[pattern] = append(users, user)
	}
}

func (u usersByPattern) addToWiderPatterns(host string, user hostUser) {
	for pattern := range matchingPatterns(host) {
		if pattern != host {
			u.add(pattern, user)
		}
	}
}

// outside returns a user of the pattern that is not in the namespace, or nil.
func (u usersByPattern) outside(pattern, namespace string) *hostUser {
	users := u[pattern]
	if i := slices.IndexFunc(users, func(user hostUser) bool { return user.namespace != namespace }); i >= 0 {
		return &users[i]
	}
	return nil
}

// hostWarnings holds the first warning about a shared host name for each route.
type hostWarnings map[Ref]*problem

// warnOfSharedHosts adds ConditionHostnameShared to the routes' statuses. owners is nil if there is only one namespace.
func warnOfSharedHosts(statuses map[Ref]ObjectStatus, listeners []*listener, owners hostOwners) {
	if owners == nil {
		return
	}
	ports := map[gatewayv1.PortNumber]portListeners{}
	var served []*listener
	for _, l := range listeners {
		if !l.ownsHost || l.protocol == model.TCP || l.protocol == model.UDP {
			continue
		}
		if ports[l.Port] == nil {
			ports[l.Port] = portListeners{}
		}
		ports[l.Port][l.host] = l
		served = append(served, l)
	}
	warnings := hostWarnings{}
	for _, l := range served {
		warnings.addForRoutes(l)
		warnings.addForListenerSets(l, ports[l.Port])
	}
	for ref, warning := range warnings {
		addWarning(statuses[ref], v1alpha1.ConditionHostnameShared, warning)
	}
}

// add prefers a warning about a lost claim, because its reason is evidence for the next operator.
func (w hostWarnings) add(l *listener, user hostUser, host string, other Ref) {
	reason := v1alpha1.ReasonSharedWithOtherNamespace
	if _, lost := l.hostOwners.rivalOf(host, user.namespace); lost {
		reason = v1alpha1.ReasonClaimedByOtherNamespace
	}
	if before := w[user.ref]; before != nil && (before.reason == reason || reason == v1alpha1.ReasonSharedWithOtherNamespace) {
		return
	}
	shared := "the host name " + host
	if host == model.AnyHost {
		shared = "host names that this route matches"
	}
	w[user.ref] = problemf(reason, "%s also uses %s. The requests that it takes do not meet the policies of this route", other, shared)
}

// addForRoutes compares the routes of one listener with each other.
func (w hostWarnings) addForRoutes(l *listener) {
	users := usersByPattern{}
	complete := map[string]bool{}
	for _, attached := range l.routes {
		matchesAll := slices.ContainsFunc(attached.matches, func(m routeMatch) bool { return m.MatchesAll() })
		for _, host := range attached.hosts {
			users.add(host, l.userOf(attached.route))
			complete[host] = complete[host] || matchesAll
		}
	}

	// narrower has the routes that overlap with each wildcard.
	narrower := usersByPattern{}
	for _, attached := range l.routes {
		user := l.userOf(attached.route)
		protected := slices.ContainsFunc(attached.matches, func(m routeMatch) bool { return m.Rule.Guards != nil })
		for _, host := range attached.hosts {
			// A route of the Gateway's namespace is never refused, so only this warning shows that it was not the first.
			if rival, lost := l.hostOwners.rivalOf(host, user.namespace); lost && l.exclusiveHostnames && l.isClaimable(host, user.namespace) {
				w.add(l, user, host, rival.claimant)
			}
			for pattern := range matchingPatterns(host) {
				other := users.outside(pattern, user.namespace)
				if other == nil || pattern != host && !l.isOverlapRisky(pattern, *other, protected && !complete[host]) {
					continue
				}
				w.add(l, user, host, other.ref)
				narrower.add(pattern, user)
			}
		}
	}
	for _, attached := range l.routes {
		user := l.userOf(attached.route)
		for _, host := range attached.hosts {
			if other := narrower.outside(host, user.namespace); other != nil {
				w.add(l, user, host, other.ref)
			}
		}
	}
}

// isOverlapRisky reports whether a wider route of another namespace deserves a warning. A route for the whole listener is
// ordinary, unless it is a tenant's and gets the requests that the routes of a protected host leave unmatched.
func (l *listener) isOverlapRisky(pattern string, wider hostUser, protectedInPart bool) bool {
	if l.exclusiveHostnames {
		return false
	}
	return pattern != l.host || protectedInPart && wider.namespace != l.parent.gatewayNamespace
}

// addForListenerSets finds the routes whose host name a more specific listener of a tenant has taken over.
func (w hostWarnings) addForListenerSets(l *listener, port portListeners) {
	for _, attached := range l.routes {
		user := l.userOf(attached.route)
		for _, host := range attached.hosts {
			set := port.owner(host).parent
			namesSet := slices.ContainsFunc(attached.route.parentRefs, func(ref gatewayv1.ParentReference) bool {
				return Parent(user.ref.Namespace, ref) == set.ref
			})
			if set.isTenant() && set.ref.Namespace != user.namespace && !namesSet {
				w.add(l, user, host, set.ref)
			}
		}
	}
}
