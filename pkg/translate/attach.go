package translate

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// An attachment is a route on one listener.
type attachment struct {
	*route
	// names are the host names that both have.
	names []string
	// served are the route's entries with the policies of this listener.
	served []routeMatch
	// These are for TLS and TCP.
	forward   []model.Destination
	addresses []*model.AddressRules
	grants    []model.Grant
	// closed is why some of it fails its requests.
	closed *problem
}

// attachRoutes goes from old to new, so each listener has its routes in that order.
func (t *translation) attachRoutes() {
	parents := map[Ref]*parent{}
	for _, p := range t.parents() {
		parents[p.ref] = p
	}
	for _, r := range t.routes {
		status := ObjectStatus{UID: r.GetUID(), Generation: r.GetGeneration()}
		for _, ref := range r.parents {
			if p := parents[Parent(r.ref.Namespace, ref)]; p != nil {
				rejected := t.attach(r, ref, p)
				status.Parents = append(status.Parents, ParentStatus{ref, r.conditions(rejected, p)})
			}
		}
		t.Verdicts[r.ref] = status
	}
}

func (r *route) conditions(rejected *problem, p *parent) []metav1.Condition {
	conditions := []metav1.Condition{
		newCondition(gatewayv1.RouteConditionAccepted, rejected, "The route is attached"),
		newCondition(gatewayv1.RouteConditionResolvedRefs, r.unresolved, messageResolvedRefs),
	}
	if rejected == nil {
		conditions = append(conditions, warningCondition(gatewayv1.RouteConditionPartiallyInvalid, r.partlyInvalid())...)
	}
	var closed *problem
	for _, l := range p.listeners {
		if a := l.latest(); a.route == r {
			closed = cmp.Or(closed, a.closed)
		}
	}
	return withObservedGeneration(r.GetGeneration(), append(conditions, warningCondition(v1alpha1.ConditionClosed, closed)...))
}

// attach puts the route on each listener that will have it. Where none does, it tells of the one that came closest.
func (t *translation) attach(r *route, ref gatewayv1.ParentReference, p *parent) *problem {
	var attached, named, allowed bool
	var rejected *problem
	for _, l := range p.listeners {
		if ptr.Deref(ref.SectionName, l.Name) != l.Name || ptr.Deref(ref.Port, l.Port) != l.Port {
			continue
		}
		if named = true; !t.allows(l, r) {
			continue
		}
		allowed = true
		if names := intersectHostnames(l.host, r.hosts); len(names) > 0 {
			if why := l.otherKind(r, names); why != nil {
				rejected = why
			} else {
				t.place(r, l, names)
				attached = true
			}
		}
	}
	switch {
	case attached:
		return r.invalid()
	case rejected != nil:
		return rejected
	case allowed:
		return problemf(gatewayv1.RouteReasonNoMatchingListenerHostname, "No listener of %s has one of the route's host names", p.ref)
	case named:
		return problemf(gatewayv1.RouteReasonNotAllowedByListeners, "No listener of %s allows %ss from namespace %s", p.ref, r.ref.Kind, r.ref.Namespace)
	case len(p.listeners) == 0:
		return problemf(gatewayv1.RouteReasonNoMatchingParent, "%s is not attached to its Gateway", p.ref)
	}
	return problemf(gatewayv1.RouteReasonNoMatchingParent, "%s has no listener of that section name and port", p.ref)
}

func (t *translation) allows(l *listener, r *route) bool {
	namespaces := ptr.Deref(ptr.Deref(l.AllowedRoutes, gatewayv1.AllowedRoutes{}).Namespaces, gatewayv1.RouteNamespaces{})
	return slices.Contains(l.kinds, r.ref.Kind) &&
		t.input.namespaces.allows(ptr.Deref(namespaces.From, gatewayv1.NamespacesFromSame), namespaces.Selector, l.parent.ref.Namespace, r.ref.Namespace)
}

// otherKind keeps an HTTPRoute and a GRPCRoute from both naming one host, as Gateway API demands.
func (l *listener) otherKind(r *route, names []string) *problem {
	for _, name := range names {
		if other := l.named[name]; other != nil && other.ref.Kind != r.ref.Kind && r.hosts[0] != model.AnyHost {
			return problemf(gatewayv1.ListenerReasonHostnameConflict, "%s is older and has the host name %s on listener %s", other.ref, name, l.Name)
		}
	}
	return nil
}

func (l *listener) latest() attachment {
	if len(l.routes) == 0 {
		return attachment{}
	}
	return l.routes[len(l.routes)-1]
}

// place takes a route with no good rule too: what it matches must fail, and not fall to some other route.
func (t *translation) place(r *route, l *listener, names []string) {
	if l.latest().route == r {
		return // by another of its parent references
	}
	a := attachment{route: r, names: names, closed: l.closed}
	if l.isHTTP() {
		t.applyHTTPRoutePolicies(&a, l)
	} else {
		a.forward, a.grants = t.forward(r, l.Protocol == gatewayv1.TLSProtocolType && l.tls == nil)
		t.applyStreamPolicies(&a, l)
	}
	l.routes = append(l.routes, a)
	if r.invalid() != nil {
		return
	}

	l.attached++
	for _, name := range names {
		if r.hosts[0] != model.AnyHost && l.named[name] == nil {
			l.named[name] = r
		}
	}
	for _, e := range a.served {
		if e.Rule.GRPC {
			allowHTTP2(e.Rule)
		}
	}
}
