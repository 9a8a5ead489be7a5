package translate

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// The functions in this file read fields of Gateway API's objects and apply their defaults.
// Read and Translate share them, so that both follow the same references.

func allowedListenerNamespaces(gateway *gatewayv1.Gateway) (gatewayv1.FromNamespaces, *metav1.LabelSelector) {
	allowed := gateway.Spec.AllowedListeners
	if allowed == nil || allowed.Namespaces == nil {
		return gatewayv1.NamespacesFromNone, nil
	}
	return ptr.Deref(allowed.Namespaces.From, gatewayv1.NamespacesFromNone), allowed.Namespaces.Selector
}

func allowedRouteNamespaces(listener *gatewayv1.Listener) (gatewayv1.FromNamespaces, *metav1.LabelSelector) {
	allowed := listener.AllowedRoutes
	if allowed == nil || allowed.Namespaces == nil {
		return gatewayv1.NamespacesFromSame, nil
	}
	return ptr.Deref(allowed.Namespaces.From, gatewayv1.NamespacesFromSame), allowed.Namespaces.Selector
}

func listenersOfSet(set *gatewayv1.ListenerSet) []gatewayv1.Listener {
	listeners := make([]gatewayv1.Listener, len(set.Spec.Listeners))
	for i, routeMatch := range set.Spec.Listeners {
		listeners[i] = gatewayv1.Listener(routeMatch)
	}
	return listeners
}

func terminatesTLS(listener *gatewayv1.Listener) bool {
	if listener.Protocol == gatewayv1.TLSProtocolType {
		return listener.TLS == nil || ptr.Deref(listener.TLS.Mode, "") != gatewayv1.TLSModePassthrough
	}
	return listener.Protocol == gatewayv1.HTTPSProtocolType
}

// frontendValidation returns how client certificates are validated on a port, or nil if they are not.
func frontendValidation(gateway *gatewayv1.Gateway, port gatewayv1.PortNumber) *gatewayv1.FrontendTLSValidation {
	if gateway.Spec.TLS == nil || gateway.Spec.TLS.Frontend == nil {
		return nil
	}
	for _, config := range gateway.Spec.TLS.Frontend.PerPort {
		if config.Port == port {
			return config.TLS.Validation
		}
	}
	return gateway.Spec.TLS.Frontend.Default.Validation
}

// clientCertificateRef returns the reference to the certificate that the proxies present to backends, or nil.
func clientCertificateRef(gateway *gatewayv1.Gateway) *gatewayv1.SecretObjectReference {
	if gateway.Spec.TLS == nil || gateway.Spec.TLS.Backend == nil {
		return nil
	}
	return gateway.Spec.TLS.Backend.ClientCertificateRef
}

// caCertificateRefs returns the policy's references to CA bundles. They are ignored if it sets wellKnownCACertificates.
func caCertificateRefs(policy *gatewayv1.BackendTLSPolicy) []gatewayv1.ObjectReference {
	if ptr.Deref(policy.Spec.Validation.WellKnownCACertificates, "") != "" {
		return nil
	}
	var refs []gatewayv1.ObjectReference
	for _, ref := range policy.Spec.Validation.CACertificateRefs {
		refs = append(refs, gatewayv1.ObjectReference{Group: ref.Group, Kind: ref.Kind, Name: ref.Name})
	}
	return refs
}

// routeKind returns the empty Kind for an object that is not a route.
func routeKind(object metav1.Object) Kind {
	switch object.(type) {
	case *gatewayv1.HTTPRoute:
		return KindHTTPRoute
	case *gatewayv1.GRPCRoute:
		return KindGRPCRoute
	case *gatewayv1.TLSRoute:
		return KindTLSRoute
	case *gatewayv1.TCPRoute:
		return KindTCPRoute
	case *gatewayv1.UDPRoute:
		return KindUDPRoute
	}
	return ""
}

// commonSpecOf returns the zero value for an object that is not a route.
func commonSpecOf(object metav1.Object) gatewayv1.CommonRouteSpec {
	switch route := object.(type) {
	case *gatewayv1.HTTPRoute:
		return route.Spec.CommonRouteSpec
	case *gatewayv1.GRPCRoute:
		return route.Spec.CommonRouteSpec
	case *gatewayv1.TLSRoute:
		return route.Spec.CommonRouteSpec
	case *gatewayv1.TCPRoute:
		return route.Spec.CommonRouteSpec
	case *gatewayv1.UDPRoute:
		return route.Spec.CommonRouteSpec
	}
	return gatewayv1.CommonRouteSpec{}
}

// ParentRefsAndHostnames returns those fields of a route of any kind, and nothing for another object.
func ParentRefsAndHostnames(object metav1.Object) (refs []gatewayv1.ParentReference, hostnames []gatewayv1.Hostname) {
	switch route := object.(type) {
	case *gatewayv1.HTTPRoute:
		hostnames = route.Spec.Hostnames
	case *gatewayv1.GRPCRoute:
		hostnames = route.Spec.Hostnames
	case *gatewayv1.TLSRoute:
		hostnames = route.Spec.Hostnames
	}
	return commonSpecOf(object).ParentRefs, hostnames
}

// RouteStatusOf returns the empty status for an object that is not a route.
func RouteStatusOf(object metav1.Object) gatewayv1.RouteStatus {
	switch route := object.(type) {
	case *gatewayv1.HTTPRoute:
		return route.Status.RouteStatus
	case *gatewayv1.GRPCRoute:
		return route.Status.RouteStatus
	case *gatewayv1.TLSRoute:
		return route.Status.RouteStatus
	case *gatewayv1.TCPRoute:
		return route.Status.RouteStatus
	case *gatewayv1.UDPRoute:
		return route.Status.RouteStatus
	}
	return gatewayv1.RouteStatus{}
}

// ServicesOf returns the objects that a route's backendRefs name.
func ServicesOf(route metav1.Object) (services []Ref) {
	forEachBackendRef(route, func(ref *gatewayv1.BackendObjectReference) {
		services = append(services, backendTarget(route.GetNamespace(), ref))
	})
	return services
}

// forEachBackendRef visits the backendRefs of a route's rules and of their mirror filters.
func forEachBackendRef(object metav1.Object, visit func(*gatewayv1.BackendObjectReference)) {
	visitHTTPRule := func(rule *gatewayv1.HTTPRouteRule) {
		for i := range rule.Filters {
			if mirror := rule.Filters[i].RequestMirror; mirror != nil {
				visit(&mirror.BackendRef)
			}
		}
		for i := range rule.BackendRefs {
			visit(&rule.BackendRefs[i].BackendObjectReference)
		}
	}
	switch route := object.(type) {
	case *gatewayv1.HTTPRoute:
		for i := range route.Spec.Rules {
			visitHTTPRule(&route.Spec.Rules[i])
		}
	case *gatewayv1.GRPCRoute:
		for _, rule := range route.Spec.Rules {
			visitHTTPRule(new(asHTTPRule(rule)))
		}
	default:
		refs, _ := streamRules(object)
		for i := range refs {
			visit(&refs[i].BackendObjectReference)
		}
	}
}

// streamRules returns the backendRefs and the rule names of a TLSRoute, a TCPRoute or a UDPRoute.
func streamRules(object metav1.Object) (refs []gatewayv1.BackendRef, names []string) {
	add := func(name *gatewayv1.SectionName, backendRefs []gatewayv1.BackendRef) {
		refs = append(refs, backendRefs...)
		names = append(names, string(ptr.Deref(name, "")))
	}
	switch route := object.(type) {
	case *gatewayv1.TLSRoute:
		for _, rule := range route.Spec.Rules {
			add(rule.Name, rule.BackendRefs)
		}
	case *gatewayv1.TCPRoute:
		for _, rule := range route.Spec.Rules {
			add(rule.Name, rule.BackendRefs)
		}
	case *gatewayv1.UDPRoute:
		for _, rule := range route.Spec.Rules {
			add(rule.Name, rule.BackendRefs)
		}
	}
	return refs, names
}
