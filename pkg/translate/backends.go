package translate

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/internal/servicebackend"
	"gatehouse.dev/gatehouse/pkg/model"
)

// tlsMode says who opens the TLS connection to a backend that has a BackendTLSPolicy.
type tlsMode int

const (
	// originateTLS means that the proxy does.
	originateTLS tlsMode = iota
	// passthroughTLS means that the client does, and the proxy only forwards bytes.
	passthroughTLS
	// plainUDP means that nobody does, because a BackendTLSPolicy applies only to TCP.
	plainUDP
)

// backendResolver turns references to Services into backends.
type backendResolver struct {
	services     map[types.NamespacedName]serviceInput
	grants       *grantIndex
	tlsPolicies  *tlsPolicyResolver
	allowedNames ExternalNames
	built        backendSet
}

func newBackendResolver(input *Input, tls *tlsPolicyResolver) *backendResolver {
	return &backendResolver{
		services:     input.services,
		grants:       newGrantIndex(input.grants),
		allowedNames: input.ExternalNames,
		tlsPolicies:  tls,
		built:        backendSet{},
	}
}

// resolveRef resolves a route's backendRef. It also returns the grants that the backend depends on.
func (r *backendResolver) resolveRef(route Ref, ref *gatewayv1.BackendObjectReference, mode tlsMode) (*model.Backend, []model.Grant, *problem) {
	target := backendTarget(route.Namespace, ref)
	if target.Kind != KindService {
		return nil, nil, problemf(gatewayv1.RouteReasonInvalidKind, "%s is not a Service", target)
	}
	grants, denied := r.grants.check(route, target)
	if denied != nil {
		return nil, nil, denied
	}
	if route.Kind == KindUDPRoute {
		mode = plainUDP
	}
	backend, unresolved := r.resolveService(target, ptr.Deref(ref.Port, 0), mode)
	if unresolved != nil {
		return nil, nil, unresolved
	}
	if backend.TLS != nil {
		grants = append(grants, backend.TLS.Grants...)
	}
	return backend, grants, nil
}

// resolveService returns the backend for a port of a Service. The caller has checked that it may refer to the Service.
func (r *backendResolver) resolveService(ref Ref, number int32, mode tlsMode) (*model.Backend, *problem) {
	found := r.services[ref.NamespacedName]
	service := found.service
	if service == nil {
		return nil, problemf(gatewayv1.RouteReasonBackendNotFound, "%s does not exist", ref)
	}
	if refused := r.allowedNames.check(ref, service); refused != nil {
		return nil, refused
	}
	name := model.BackendName{ServicePort: model.ServicePort{Namespace: ref.Namespace, Name: ref.Name, Port: uint32(number), UDP: mode == plainUDP}}
	port, hasPort := FindPort(service, name.ServicePort)
	if !hasPort {
		return nil, problemf(gatewayv1.RouteReasonBackendNotFound, "%s has no %s port %d", ref, protocolOf(name.ServicePort), number)
	}

	var policy *tlsPolicy
	if mode != plainUDP {
		policy = r.tlsPolicies.forPort(service, found.tlsPolicies, port.Name)
	}
	if policy != nil && mode == passthroughTLS {
		name.Variant = "passthrough"
	}
	if backend := r.built[name]; backend != nil {
		return backend, nil
	}
	backend := servicebackend.New(name, service, port)
	if policy != nil && mode == originateTLS {
		// An invalid policy fails the requests. It must never fall back to cleartext.
		if policy.invalid != nil {
			return nil, problemf(gatewayv1.RouteReasonUnsupportedProtocol, "%s requires TLS, but %s is not valid", ref, policy.ref)
		}
		backend.TLS = policy.origination
	}
	r.built[name] = backend
	return backend, nil
}

// FindPort finds a Service's port by its number and protocol. An ExternalName Service that lists no ports has all of them.
func FindPort(service *corev1.Service, wanted model.ServicePort) (corev1.ServicePort, bool) {
	if service.Spec.Type == corev1.ServiceTypeExternalName && len(service.Spec.Ports) == 0 {
		return corev1.ServicePort{Port: int32(wanted.Port)}, wanted.Port >= 1 && wanted.Port <= 65535
	}
	for _, port := range service.Spec.Ports {
		if port.Port == int32(wanted.Port) && cmp.Or(port.Protocol, corev1.ProtocolTCP) == protocolOf(wanted) {
			return port, true
		}
	}
	return corev1.ServicePort{}, false
}

func protocolOf(port model.ServicePort) corev1.Protocol {
	if port.UDP {
		return corev1.ProtocolUDP
	}
	return corev1.ProtocolTCP
}

// backendSet holds the backends that one translation has built. Each becomes one Envoy cluster.
type backendSet map[model.BackendName]*model.Backend

// variant returns a copy of a backend with other settings, under a name with the suffix. It returns nil for a nil backend.
func (s backendSet) variant(backend *model.Backend, suffix string, change func(*model.Backend)) *model.Backend {
	if backend == nil {
		return nil
	}
	name := backend.Name
	name.Variant = strings.TrimPrefix(name.Variant+"-"+suffix, "-")
	if s[name] == nil {
		variant := *backend
		variant.Name = name
		change(&variant)
		s[name] = &variant
	}
	return s[name]
}

// allowHTTP2 makes the backends of a gRPC rule use the client's HTTP version. It changes them in place, so it affects
// HTTPRoutes to the same Service port too. Their HTTP/1.1 clients still reach the backend over HTTP/1.1.
func allowHTTP2(rule *model.Rule) {
	allow := func(backend *model.Backend) {
		if backend != nil && backend.Version == model.HTTP1 {
			backend.Version = model.AsClient
		}
	}
	for _, destination := range rule.Destinations {
		allow(destination.Backend)
	}
	for _, mirror := range rule.Mirrors {
		allow(mirror.Backend)
	}
}

// routeBackends resolves the backendRefs of one route, and keeps the first problem for its ResolvedRefs condition.
type routeBackends struct {
	resolver   *backendResolver
	route      Ref
	mode       tlsMode
	unresolved *problem
}

// destination returns a destination with a nil Backend if the reference cannot be resolved.
func (b *routeBackends) destination(ref gatewayv1.BackendRef) (model.Destination, []model.Grant) {
	backend, grants, unresolved := b.resolver.resolveRef(b.route, &ref.BackendObjectReference, b.mode)
	b.unresolved = cmp.Or(b.unresolved, unresolved)
	return model.Destination{Backend: backend, Weight: uint32(max(0, ptr.Deref(ref.Weight, 1)))}, grants
}
