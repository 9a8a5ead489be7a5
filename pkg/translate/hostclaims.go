package translate

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file decides which namespace has claimed each host name first. The section exclusiveHostnames enforces the result.

// claimEvidence says how a claim is known to be an early one. Smaller values win.
// The age of an object only breaks ties, because an old route can be edited to list a new host name.
type claimEvidence int

const (
	// grantedBefore means that the previous translation gave the host name to the claim's namespace.
	grantedBefore claimEvidence = iota
	// acceptedUncontested means that the status accepts the object's current generation, and reports no lost claim.
	acceptedUncontested
	// servedAlone means that the proxies had the host name for the claim's namespace alone.
	servedAlone
	// acceptedInPart means that the status accepts an earlier generation, or only some of the host names.
	acceptedInPart
	noEvidence
)

// hostClaim is the use of a host name or a wildcard by a route, or by a listener of a tenant's ListenerSet.
type hostClaim struct {
	host      string
	namespace string
	claimant  Ref
	evidence  claimEvidence
	created   int64
	// listener is set if the claimant is a ListenerSet.
	listener *listener
}

// hostOwners holds the granted claims, by host name or wildcard.
type hostOwners map[string]hostClaim

// ownerOf returns the most specific granted claim that covers the host name.
func (o hostOwners) ownerOf(host string) (hostClaim, bool) {
	for pattern := range matchingPatterns(host) {
		if claim, found := o[pattern]; found {
			return claim, true
		}
	}
	return hostClaim{}, false
}

// rivalOf returns the claim by which the host name belongs to another namespace.
func (o hostOwners) rivalOf(host, namespace string) (hostClaim, bool) {
	claim, found := o.ownerOf(host)
	return claim, found && claim.namespace != namespace
}

func compileExclusiveHostnames(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	return compiledSection{applyToListener: func(s *listenerSettings) { s.exclusiveHostnames = *policy.ExclusiveHostnames }}, nil
}

// isTenant reports whether the parent is a ListenerSet outside the Gateway's namespace.
func (p *parent) isTenant() bool { return p.ref.Namespace != p.gatewayNamespace }

// claimNamespace returns the namespace on whose behalf a route uses the listener.
// A tenant's ListenerSet chooses which routes it admits, so they all act for it.
func (l *listener) claimNamespace(routeNamespace string) string {
	if l.parent.isTenant() {
		return l.parent.ref.Namespace
	}
	return routeNamespace
}

// isClaimable reports whether using the name on the listener claims it. Names that would reserve a shared domain do not:
// the listener's own wildcard, and the wildcards of the Gateway's namespace.
func (l *listener) isClaimable(name, namespace string) bool {
	return !isWildcard(name) || name != l.host && namespace != l.parent.gatewayNamespace
}

func isWildcard(name string) bool { return strings.HasPrefix(name, model.AnyHost) }

// resolveHostClaims returns the owners of the host names, or nil if all objects are in one namespace.
// Under exclusiveHostnames, it rejects the listeners of ListenerSets that would take over another namespace's host name.
func resolveHostClaims(input *Input, parents []*parent, previous hostOwners) hostOwners {
	if !hasSeveralNamespaces(input) {
		return nil
	}
	claims := collectHostClaims(input, parents, newServedHosts(input, parents, previous))
	for i, claim := range claims {
		if before, found := previous[claim.host]; found && before.namespace == claim.namespace {
			claims[i].evidence = grantedBefore
		} else if _, taken := previous.rivalOf(claim.host, claim.namespace); taken {
			// An edit of a listener gives an accepted route other host names, and leaves its generation the same.
			claims[i].evidence = max(claim.evidence, acceptedInPart)
		}
	}
	slices.SortStableFunc(claims, func(a, b hostClaim) int {
		return cmp.Or(cmp.Compare(a.evidence, b.evidence), cmp.Compare(a.created, b.created))
	})

	owners := make(hostOwners, len(previous))
	beneath := usersByPattern{}
	for _, claim := range claims {
		rival := findRival(claim, owners, beneath)
		if rival != nil && claim.listener != nil && claim.listener.exclusiveHostnames {
			claim.listener.conflict = hostnameTaken(claim.host, rival.ref)
			claim.listener.rejected = claim.listener.conflict
		}
		if _, taken := owners[claim.host]; rival == nil && !taken {
			owners[claim.host] = claim
			beneath.addToWiderPatterns(claim.host, hostUser{ref: claim.claimant, namespace: claim.namespace})
		}
	}
	claimedNames := sync.OnceValue(func() map[string][]string { return indexByPattern(maps.Keys(owners)) })
	for _, l := range listenersOf(parents) {
		l.hostOwners = owners
		l.claimedNames = claimedNames
	}
	return owners
}

// findRival returns the claimant in another namespace that keeps the claim from being granted, or nil.
func findRival(claim hostClaim, owners hostOwners, beneath usersByPattern) *hostUser {
	// Established claims on a wildcard and on a name beneath it have both been granted before, in an order that is no longer known.
	established := claim.evidence <= servedAlone
	if rival, found := owners.rivalOf(claim.host, claim.namespace); found && (rival.host == claim.host || !established) {
		return &hostUser{ref: rival.claimant, namespace: rival.namespace}
	}
	if claim.listener == nil || established {
		return nil
	}
	// Unlike a route with a wildcard, a listener also receives the requests for names that others have claimed beneath it.
	return beneath.outside(claim.host, claim.namespace)
}

func hostnameTaken(host string, owner Ref) *problem {
	return problemf(gatewayv1.ListenerReasonHostnameConflict,
		"%s claimed the host name %s first, and the Gateway has exclusiveHostnames", owner, host)
}

func hasSeveralNamespaces(input *Input) bool {
	namespace := input.gateway.Namespace
	return slices.ContainsFunc(input.routes, func(r *routeInput) bool { return r.ref.Namespace != namespace }) ||
		slices.ContainsFunc(input.listenerSets, func(set *gatewayv1.ListenerSet) bool { return set.Namespace != namespace })
}

// collectHostClaims ignores the listeners without exclusiveHostnames, unless no listener has it.
// A namespace could otherwise block a name on an exclusive listener that it may not even use.
func collectHostClaims(input *Input, parents []*parent, served *servedHosts) []hostClaim {
	anyExclusive := slices.ContainsFunc(listenersOf(parents), func(l *listener) bool { return l.exclusiveHostnames })
	counts := func(l *listener) bool { return l.rejected == nil && l.exclusiveHostnames == anyExclusive }
	parentsByRef := indexParents(parents)

	var claims []hostClaim
	for _, set := range input.listenerSets {
		p := parentsByRef[NewRef(KindListenerSet, set)]
		for _, l := range p.listeners {
			if p.isTenant() && l.host != model.AnyHost && counts(l) {
				claims = append(claims, hostClaim{
					host: l.host, namespace: set.Namespace, claimant: p.ref, listener: l,
					evidence: evidenceOfListener(set, l.Name), created: set.CreationTimestamp.Unix(),
				})
			}
		}
	}
	// Only the oldest of equal claims matters. Keeping the others would take memory for each route on each listener.
	seen := map[hostClaim]bool{}
	for _, route := range input.routes {
		parentRefs, hostnames := ParentRefsAndHostnames(route.object)
		hosts := hostsOf(hostnames)
		for _, ref := range parentRefs {
			p := parentsByRef[Parent(route.ref.Namespace, ref)]
			if p == nil {
				continue
			}
			evidence := evidenceOfRoute(route, ref)
			for _, l := range p.listeners {
				if !counts(l) || !l.isSelectedBy(ref) || !l.allowsRoute(route.ref, input.namespaces) {
					continue
				}
				namespace := l.claimNamespace(route.ref.Namespace)
				for _, host := range intersectHostnames(l.host, hosts) {
					claim := hostClaim{host: host, namespace: namespace, evidence: evidence}
					if evidence > servedAlone && served.hadOnlyFor(route.ref.Namespace, l, host) {
						claim.evidence = servedAlone
					}
					if l.isClaimable(host, namespace) && !seen[claim] {
						seen[claim] = true
						claim.claimant = route.ref
						claim.created = route.created
						claims = append(claims, claim)
					}
				}
			}
		}
	}
	return claims
}

// evidenceOfRoute reads the route's status, from which an operator learns about earlier claims after it has started.
// Only the entry for this parentRef counts, because another may be for a listener on which the route has other host names.
func evidenceOfRoute(route *routeInput, ref gatewayv1.ParentReference) claimEvidence {
	evidence := noEvidence
	for _, entry := range RouteStatusOf(route.object).Parents {
		if reflect.DeepEqual(entry.ParentRef, ref) {
			evidence = min(evidence, evidenceOf(entry.Conditions, route.object.GetGeneration()))
		}
	}
	return evidence
}

func evidenceOfListener(set *gatewayv1.ListenerSet, name gatewayv1.SectionName) claimEvidence {
	for _, listener := range set.Status.Listeners {
		if listener.Name == name {
			return evidenceOf(listener.Conditions, set.Generation)
		}
	}
	return noEvidence
}

func evidenceOf(conditions []metav1.Condition, generation int64) claimEvidence {
	accepted := meta.FindStatusCondition(conditions, string(gatewayv1.RouteConditionAccepted))
	if accepted == nil || accepted.Status != metav1.ConditionTrue {
		return noEvidence
	}
	lost := slices.ContainsFunc(conditions, func(c metav1.Condition) bool { return c.Reason == v1alpha1.ReasonClaimedByOtherNamespace })
	if lost || accepted.ObservedGeneration != generation {
		return acceptedInPart
	}
	return acceptedUncontested
}

// mayServe reports whether a route of the namespace may serve the host name on the listener.
// The Gateway's own namespace always may. It controls the setting, and holds routes such as those for ACME challenges.
func (l *listener) mayServe(host, routeNamespace string) bool {
	namespace := l.claimNamespace(routeNamespace)
	if !l.exclusiveHostnames || namespace == l.parent.gatewayNamespace {
		return true
	}
	_, taken := l.hostOwners.rivalOf(host, namespace)
	return !taken
}

// withoutForeignHosts removes the host names that belong to other namespaces. The problem describes the first of them.
func (l *listener) withoutForeignHosts(hosts []string, routeNamespace string) (kept []string, refused *problem) {
	kept = slices.DeleteFunc(hosts, func(host string) bool {
		if l.mayServe(host, routeNamespace) {
			return false
		}
		owner, _ := l.hostOwners.ownerOf(host)
		refused = cmp.Or(refused, hostnameTaken(host, owner.claimant))
		return true
	})
	return kept, refused
}

// reservedHosts returns the claimed names that need a virtual host or a server on the listener, even if their owner has no route there.
// A tenant's route with a wildcard, or without host names, would otherwise serve them. A name may be listed more than once.
func (l *listener) reservedHosts() []string {
	if !l.exclusiveHostnames {
		return nil
	}
	wildcards := usersByPattern{}
	for _, attached := range l.routes {
		user := l.userOf(attached.route)
		for _, host := range attached.hosts {
			if isWildcard(host) && user.namespace != l.parent.gatewayNamespace {
				wildcards.add(host, user)
			}
		}
	}
	var reserved []string
	for pattern := range wildcards {
		for _, name := range l.claimedNames()[pattern] {
			// A name is not in use if only objects that do not fit in memory have it.
			if l.claims.InUse(name) && wildcards.outside(pattern, l.hostOwners[name].namespace) != nil {
				reserved = append(reserved, name)
			}
		}
	}
	return reserved
}
