package translate

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

// Envoy's readiness and metrics, and the agent.
var reservedPorts = []int32{19001, 19002}

// A parent is the Gateway or one of its ListenerSets.
type parent struct {
	ref        Ref
	generation int64
	listeners  []*listener
	rejected   *problem
}

type listener struct {
	gatewayv1.Listener
	parent *parent
	// host is its host name, or model.AnyHost.
	host string
	// protocol is empty where it is not supported.
	protocol model.Protocol
	kinds    []Kind

	// holds says that its port and host name are its own, whether or not it can serve them.
	ownsHost bool
	tls      *model.Termination
	grants   []model.Grant
	routes   []attachment
	// attached counts those of them that are accepted.
	attached int32
	// policies are those of the Gateway and of the listener. closed is why its security policy cannot be applied.
	policies effectivePolicies
	guards   *model.Guards
	closed   *problem
	// named has, for each host name, the oldest route that names it.
	named map[string]*route

	rejected, conflict, unresolved, overlap, expiring *problem
	// unusable is why an accepted listener is not served.
	unusable *problem
}

func (l *listener) served() bool { return l.rejected == nil && l.unusable == nil }

func (l *listener) isHTTP() bool {
	return l.Protocol == gatewayv1.HTTPProtocolType || l.Protocol == gatewayv1.HTTPSProtocolType
}

func (t *translation) parents() []*parent { return append([]*parent{t.gateway}, t.sets...) }

// listeners returns all, in order of precedence.
func (t *translation) listeners() (all []*listener) {
	for _, p := range t.parents() {
		all = append(all, p.listeners...)
	}
	return all
}

func (t *translation) gatherListeners(gateway *gatewayv1.Gateway) {
	t.gateway = &parent{ref: NewRef(KindGateway, gateway), generation: gateway.Generation}
	for _, spec := range gateway.Spec.Listeners {
		t.gateway.add(spec)
	}
	allowed := ptr.Deref(ptr.Deref(t.spec.AllowedListeners, gatewayv1.AllowedListeners{}).Namespaces, gatewayv1.ListenerNamespaces{})
	for _, set := range t.input.listenerSets {
		p := &parent{ref: NewRef(KindListenerSet, set), generation: set.Generation}
		t.sets = append(t.sets, p)
		if !t.input.namespaces.allows(ptr.Deref(allowed.From, gatewayv1.NamespacesFromNone), allowed.Selector, gateway.Namespace, set.Namespace) {
			p.rejected = problemf(gatewayv1.ListenerSetReasonNotAllowed, "The allowedListeners of %s do not admit namespace %s", t.gateway.ref, set.Namespace)
			continue
		}
		for _, spec := range set.Spec.Listeners {
			p.add(gatewayv1.Listener(spec))
		}
	}

	resolveConflicts(t.parents())
	for _, l := range t.listeners() {
		if l.protocol == model.TLS {
			t.terminate(l)
		}
	}
}

func (p *parent) add(spec gatewayv1.Listener) {
	l := &listener{Listener: spec, parent: p, named: map[string]*route{}, host: cmp.Or(string(ptr.Deref(spec.Hostname, "")), model.AnyHost)}
	p.listeners = append(p.listeners, l)
	switch spec.Protocol {
	case gatewayv1.HTTPProtocolType:
		l.protocol, l.kinds = model.HTTP, []Kind{KindHTTPRoute, KindGRPCRoute}
	case gatewayv1.HTTPSProtocolType:
		l.protocol, l.kinds = model.TLS, []Kind{KindHTTPRoute, KindGRPCRoute}
	case gatewayv1.TLSProtocolType:
		l.protocol, l.kinds = model.TLS, []Kind{KindTLSRoute}
	case gatewayv1.TCPProtocolType:
		l.protocol, l.kinds, l.host = model.TCP, []Kind{KindTCPRoute}, model.AnyHost
	default:
		l.rejected = problemf(gatewayv1.ListenerReasonUnsupportedProtocol, "Protocol %s is not supported: use HTTP, HTTPS, TLS or TCP", spec.Protocol)
	}
	if slices.Contains(reservedPorts, spec.Port) || spec.Port < 1 || spec.Port > 65535 {
		l.rejected = problemf(gatewayv1.ListenerReasonPortUnavailable, "Port %d is not available: the proxies keep %v for themselves", spec.Port, reservedPorts)
	}
	l.narrowKinds()
}

func (l *listener) narrowKinds() {
	if l.AllowedRoutes == nil || len(l.AllowedRoutes.Kinds) == 0 {
		return
	}
	possible := l.kinds
	l.kinds = nil
	for _, wanted := range l.AllowedRoutes.Kinds {
		kind := Parent("", gatewayv1.ParentReference{Group: wanted.Group, Kind: &wanted.Kind}).Kind
		if !slices.Contains(possible, kind) {
			l.unresolved = problemf(gatewayv1.ListenerReasonInvalidRouteKinds, "A listener of protocol %s takes %v, and no %s", l.Protocol, possible, kind)
		} else if !slices.Contains(l.kinds, kind) {
			l.kinds = append(l.kinds, kind)
		}
	}
}
