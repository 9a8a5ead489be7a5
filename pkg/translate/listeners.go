package translate

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/model"
)

// reservedPorts are taken in every proxy pod, by Envoy's readiness and metrics listener and by the agent.
var reservedPorts = []int32{proxypod.ProbePort, proxypod.AgentPort}

// OptionUnreadField is added to the TLS options of a listener that has a field which restricts access, and which the Go types lack.
// Its value is the field's name.
const OptionUnreadField = "gatehouse.dev/unread-field"

// parent is the Gateway or one of its ListenerSets: an object that has listeners, and that a route can name in a parentRef.
type parent struct {
	ref        Ref
	generation int64
	listeners  []*listener
	// gatewayNamespace differs from the object's own namespace only for a ListenerSet.
	gatewayNamespace string
	// rejected is why the object is not accepted, whatever the state of its listeners.
	rejected *problem
}

// listener is a listener of a parent. Its fields are grouped by the phase that sets them.
type listener struct {
	gatewayv1.Listener
	parent *parent
	// host is the listener's host name, or model.AnyHost.
	host string
	// protocol is empty if the listener's protocol is not supported.
	protocol model.Protocol
	// kinds are the kinds of route that may attach.
	kinds []Kind
	// rejected and unresolved are for the Accepted and ResolvedRefs conditions. Later phases may set them too.
	rejected, unresolved *problem

	// Set by resolveSelectors. selector is nil unless the listener chooses the namespaces of its routes by their labels.
	selector *namespaceSelector

	// Set by applyListenerPolicies.
	hostPolicies

	// Set by resolveHostClaims. All listeners share the maps. claimedNames has the keys of hostOwners by pattern.
	hostOwners   hostOwners
	claimedNames func() map[string][]string

	// Set by resolveConflicts. ownsHost means that no other listener gets the traffic for this port and host name,
	// even if this one turns out to be unusable.
	ownsHost bool
	// onPort has the listeners that share the port. It is nil unless ownsHost is true.
	onPort            portListeners
	conflict, overlap *problem

	// Set by resolveListenerTLS. unusable is why an accepted listener cannot be served.
	tls                *model.Termination
	certificateNames   CertificateNames
	grants             []model.Grant
	unusable, expiring *problem

	// Set by applyBudget, and shared by all listeners. claims is nil if no listener can have reservedHosts.
	unguarded unguardedRequests
	claims    *budget.Claims

	// Set by attachRoutes. routes is sorted oldest first, and includes routes that have no valid rule.
	routes         []attachedRoute
	acceptedRoutes int32
	// oldestByHost has the oldest accepted route that lists each host name.
	oldestByHost map[string]*route
}

func (l *listener) isServed() bool { return l.rejected == nil && l.unusable == nil }

func (l *listener) isHTTP() bool {
	return l.Protocol == gatewayv1.HTTPProtocolType || l.Protocol == gatewayv1.HTTPSProtocolType
}

// buildParents returns the Gateway followed by its ListenerSets, which is their order of precedence.
// A ListenerSet that the Gateway does not allow has no listeners.
func buildParents(gateway *gatewayv1.Gateway, sets []*gatewayv1.ListenerSet, namespaces namespaceLabels) []*parent {
	gatewayRef := NewRef(KindGateway, gateway)
	parents := []*parent{newParent(gatewayRef, gateway.Generation, gateway.Spec.Listeners)}
	from, selector := allowedListenerNamespaces(gateway)
	for _, set := range sets {
		ref := NewRef(KindListenerSet, set)
		if namespaces.allows(from, selector, gateway.Namespace, set.Namespace) {
			parents = append(parents, newParent(ref, set.Generation, listenersOfSet(set)))
			continue
		}
		notAllowed := problemf(gatewayv1.ListenerSetReasonNotAllowed,
			"The allowedListeners of %s do not include namespace %s", gatewayRef, set.Namespace)
		parents = append(parents, &parent{ref: ref, generation: set.Generation, rejected: notAllowed})
	}
	for _, p := range parents {
		p.gatewayNamespace = gateway.Namespace
	}
	return parents
}

func indexParents(parents []*parent) map[Ref]*parent {
	byRef := make(map[Ref]*parent, len(parents))
	for _, p := range parents {
		byRef[p.ref] = p
	}
	return byRef
}

func newParent(ref Ref, generation int64, listeners []gatewayv1.Listener) *parent {
	p := &parent{ref: ref, generation: generation}
	for _, spec := range listeners {
		p.listeners = append(p.listeners, newListener(p, spec))
	}
	return p
}

// listenersOf returns the listeners of all the parents, in order of precedence.
func listenersOf(parents []*parent) []*listener {
	var all []*listener
	for _, p := range parents {
		all = append(all, p.listeners...)
	}
	return all
}

func newListener(p *parent, spec gatewayv1.Listener) *listener {
	l := &listener{
		Listener:     spec,
		parent:       p,
		host:         cmp.Or(string(ptr.Deref(spec.Hostname, "")), model.AnyHost),
		oldestByHost: map[string]*route{},
	}
	switch spec.Protocol {
	case gatewayv1.HTTPProtocolType:
		l.protocol = model.HTTP
		l.kinds = []Kind{KindHTTPRoute, KindGRPCRoute}
	case gatewayv1.HTTPSProtocolType:
		l.protocol = model.TLS
		l.kinds = []Kind{KindHTTPRoute, KindGRPCRoute}
	case gatewayv1.TLSProtocolType:
		l.protocol = model.TLS
		l.kinds = []Kind{KindTLSRoute}
	case gatewayv1.TCPProtocolType:
		l.protocol = model.TCP
		l.kinds = []Kind{KindTCPRoute}
		l.host = model.AnyHost
	case gatewayv1.UDPProtocolType:
		l.protocol = model.UDP
		l.kinds = []Kind{KindUDPRoute}
		l.host = model.AnyHost
	default:
		l.rejected = problemf(gatewayv1.ListenerReasonUnsupportedProtocol,
			"Protocol %s is not supported: use HTTP, HTTPS, TLS, TCP or UDP", spec.Protocol)
	}
	if slices.Contains(reservedPorts, spec.Port) || spec.Port < 1 || spec.Port > 65535 {
		l.rejected = problemf(gatewayv1.ListenerReasonPortUnavailable,
			"Port %d is not available: the proxies reserve ports %s", spec.Port, joinWords(reservedPorts, "and"))
	}
	if field := ptr.Deref(spec.TLS, gatewayv1.ListenerTLSConfig{}).Options[OptionUnreadField]; field != "" {
		l.unusable = problemf(gatewayv1.ListenerReasonUnsupportedValue,
			"%s of Gateway API 1.3 and earlier is not supported, so the listener accepts no client. Use the Gateway's tls.frontend", field)
	}
	if spec.AllowedRoutes != nil && len(spec.AllowedRoutes.Kinds) > 0 {
		l.kinds, l.unresolved = allowedKinds(spec, l.kinds)
	}
	return l
}

// allowedKinds returns the kinds in allowedRoutes.kinds that the listener's protocol supports.
func allowedKinds(spec gatewayv1.Listener, supported []Kind) (kinds []Kind, invalid *problem) {
	for _, requested := range spec.AllowedRoutes.Kinds {
		kind := Parent("", gatewayv1.ParentReference{Group: requested.Group, Kind: &requested.Kind}).Kind
		if !slices.Contains(supported, kind) {
			invalid = problemf(gatewayv1.ListenerReasonInvalidRouteKinds,
				"A listener with protocol %s does not support the route kind %s", spec.Protocol, kind)
		} else if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds, invalid
}
