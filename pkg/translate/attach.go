package translate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// attachedRoute is a route on one listener, with the policies of both applied.
type attachedRoute struct {
	route *route
	// hosts is the intersection of the route's host names and the listener's.
	hosts []string
	// matches is for an HTTPRoute or a GRPCRoute. It has the same order as route.matches.
	matches []routeMatch
	// stream is set for a TLSRoute, a TCPRoute or a UDPRoute.
	stream *attachedStream
	// closed is why an access policy cannot be applied, so that some or all of the route's traffic fails.
	closed *problem
}

type attachedStream struct {
	streamBackends
	// udpRoute is the namespace/name of a UDPRoute, and otherwise empty.
	udpRoute     string
	addressRules []*model.AddressRules
	idleTimeout  *time.Duration
}

// attachRoutes adds each route to the listeners that accept it, and returns the routes' statuses. routes is sorted oldest first.
// backends receives the variants that policies need.
func attachRoutes(routes []*route, parents []*parent, namespaces namespaceLabels, backends backendSet) map[Ref]ObjectStatus {
	parentsByRef := indexParents(parents)
	statuses := make(map[Ref]ObjectStatus, len(routes))
	for _, r := range routes {
		status := ObjectStatus{UID: r.object.GetUID(), Generation: r.object.GetGeneration(), Backends: r.servicePorts}
		for _, ref := range r.parentRefs {
			p := parentsByRef[Parent(r.ref.Namespace, ref)]
			if p == nil {
				continue
			}
			rejected, refusedHost := attachToParent(r, ref, p, namespaces, backends)
			status.Parents = append(status.Parents, ParentStatus{Ref: ref, Conditions: routeConditions(r, p, rejected, refusedHost)})
		}
		statuses[r.ref] = status
	}
	return statuses
}

// attachToParent adds the route to each listener that the parentRef selects and that accepts the route.
// If there is none, rejected is the problem of the listener that passed the most checks.
// refusedHost is about a host name that belongs to another namespace.
func attachToParent(
	r *route, ref gatewayv1.ParentReference, p *parent, namespaces namespaceLabels, backends backendSet,
) (rejected, refusedHost *problem) {
	var selected, allowed, attached bool
	var kindConflict *problem
	for _, l := range p.listeners {
		if !l.isSelectedBy(ref) {
			continue
		}
		selected = true
		if !l.allowsRoute(r.ref, namespaces) {
			continue
		}
		allowed = true
		hosts, refused := l.withoutForeignHosts(intersectHostnames(l.host, r.hosts), r.ref.Namespace)
		refusedHost = cmp.Or(refusedHost, refused)
		if len(hosts) == 0 {
			continue
		}
		if conflict := l.checkKindConflict(r, hosts); conflict != nil {
			kindConflict = conflict
			continue
		}
		l.attach(r, hosts, backends)
		attached = true
	}
	switch {
	case attached:
		rejected = r.invalid()
	case kindConflict != nil || refusedHost != nil:
		rejected = cmp.Or(kindConflict, refusedHost)
	case allowed:
		rejected = problemf(gatewayv1.RouteReasonNoMatchingListenerHostname, "No listener of %s matches any of the route's host names", p.ref)
	case selected:
		rejected = problemf(gatewayv1.RouteReasonNotAllowedByListeners,
			"No listener of %s allows %ss from namespace %s", p.ref, r.ref.Kind, r.ref.Namespace)
	case len(p.listeners) == 0:
		rejected = problemf(gatewayv1.RouteReasonNoMatchingParent, "%s is not attached to its Gateway", p.ref)
	default:
		rejected = problemf(gatewayv1.RouteReasonNoMatchingParent, "%s has no listener that matches the parentRef's sectionName and port", p.ref)
	}
	return rejected, refusedHost
}

func (l *listener) isSelectedBy(ref gatewayv1.ParentReference) bool {
	return ptr.Deref(ref.SectionName, l.Name) == l.Name && ptr.Deref(ref.Port, l.Port) == l.Port
}

func (l *listener) allowsRoute(route Ref, namespaces namespaceLabels) bool {
	if !slices.Contains(l.kinds, route.Kind) {
		return false
	}
	if l.selector != nil {
		return l.selector.selects(route.Namespace, namespaces)
	}
	from, selector := allowedRouteNamespaces(&l.Listener)
	return namespaces.allows(from, selector, l.parent.ref.Namespace, route.Namespace)
}

// checkKindConflict keeps an HTTPRoute and a GRPCRoute from listing the same host name, as Gateway API requires.
func (l *listener) checkKindConflict(r *route, hosts []string) *problem {
	if !r.hasHostnames() {
		return nil
	}
	for _, host := range hosts {
		if older := l.oldestByHost[host]; older != nil && older.ref.Kind != r.ref.Kind {
			return problemf(gatewayv1.ListenerReasonHostnameConflict,
				"%s is older and already uses the host name %s on listener %s", older.ref, host, l.Name)
		}
	}
	return nil
}

// lastAttached returns the listener's newest attachment if it is of the route, and otherwise nil.
func (l *listener) lastAttached(r *route) *attachedRoute {
	if len(l.routes) == 0 || l.routes[len(l.routes)-1].route != r {
		return nil
	}
	return &l.routes[len(l.routes)-1]
}

// attach also takes a route that has no valid rule. The requests that it matches must fail, not fall through to another route.
func (l *listener) attach(r *route, hosts []string, backends backendSet) {
	if l.lastAttached(r) != nil {
		return // Another of the route's parentRefs selected this listener too.
	}
	if r.omitted {
		return
	}
	attached := attachedRoute{route: r, hosts: hosts}
	if l.isHTTP() {
		attached.matches, attached.closed = applyHTTPRoutePolicies(r, l, len(hosts), backends)
	} else {
		attached.stream, attached.closed = applyStreamPolicies(r.stream, l, backends)
	}
	attached.closed = cmp.Or(l.closed, attached.closed)
	l.unguarded.closeOpenRules(&attached, l)
	l.routes = append(l.routes, attached)
	if r.invalid() != nil {
		return
	}

	l.acceptedRoutes++
	for _, host := range hosts {
		if r.hasHostnames() && l.oldestByHost[host] == nil {
			l.oldestByHost[host] = r
		}
	}
	for _, match := range attached.matches {
		if match.Rule.GRPC {
			allowHTTP2(match.Rule)
		}
	}
}

// unresolved includes the problems that a TLSRoute or a TCPRoute has only on this listener.
func (a *attachedRoute) unresolved() *problem {
	if a.stream != nil {
		return cmp.Or(a.route.unresolved, a.stream.unresolved)
	}
	return a.route.unresolved
}

// noBackend reports a rule that fails its requests because it has no backend, unless a policy responds in its place.
func (a *attachedRoute) noBackend() *problem {
	if len(a.route.emptyRules) == 0 || a.closed != nil || a.route.refused != nil {
		return nil
	}
	for i, match := range a.matches {
		if slices.Contains(a.route.emptyRules, a.route.matches[i].Rule) && match.Rule.Response == nil {
			return problemf(v1alpha1.ReasonNoBackend, "Rule %s has no backend with a weight above 0, so its requests fail",
				strings.TrimPrefix(match.Rule.Name, rulePrefix(a.route.ref)))
		}
	}
	return nil
}

// routeConditions returns the conditions for one parentRef. It must be called before the next route is attached.
func routeConditions(r *route, p *parent, rejected, refusedHost *problem) []metav1.Condition {
	unresolved := r.unresolved
	var closed, noBackend, cleartext, mismatch *problem
	for _, l := range p.listeners {
		if attached := l.lastAttached(r); attached != nil {
			unresolved = cmp.Or(unresolved, attached.unresolved())
			closed = cmp.Or(closed, attached.closed)
			noBackend = cmp.Or(noBackend, attached.noBackend())
			cleartext = cmp.Or(cleartext, attached.cleartext(l))
			mismatch = cmp.Or(mismatch, attached.certificateMismatch(l))
		}
	}
	conditions := []metav1.Condition{
		newCondition(gatewayv1.RouteConditionAccepted, rejected, "The route is attached"),
		newCondition(gatewayv1.RouteConditionResolvedRefs, unresolved, messageResolvedRefs),
	}
	if rejected == nil {
		conditions = append(conditions, warningCondition(gatewayv1.RouteConditionPartiallyInvalid, r.partiallyInvalid())...)
	}
	if rejected == nil && refusedHost != nil {
		refused := problemf(v1alpha1.ReasonClaimedByOtherNamespace, "%s", refusedHost.message)
		conditions = append(conditions, warningCondition(v1alpha1.ConditionHostnameRefused, refused)...)
	}
	conditions = append(conditions, warningCondition(v1alpha1.ConditionClosed, closed)...)
	conditions = append(conditions, warningCondition(v1alpha1.ConditionBackendUnavailable, noBackend)...)
	conditions = append(conditions, warningCondition(v1alpha1.ConditionBackendExpectsTLS, cleartext)...)
	conditions = append(conditions, warningCondition(v1alpha1.ConditionCertificateMismatch, mismatch)...)
	conditions = append(conditions, warningCondition(v1alpha1.ConditionFieldIgnored, r.ignored)...)
	return withObservedGeneration(r.object.GetGeneration(), conditions)
}
