package translate

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

// The appProtocol values of a Service's port that mean HTTP/2 with no upgrade.
var http2Protocols = []string{"kubernetes.io/h2c", "h2c", "grpc"}

// forward returns the destinations of a TLS or TCP route.
func (t *translation) forward(r *route, passthrough bool) (destinations []model.Destination, all []model.Grant) {
	for _, ref := range r.streams {
		if destination, grants := t.destination(r, ref, passthrough); destination.Weight > 0 {
			destinations, all = append(destinations, destination), append(all, grants...)
		}
	}
	return destinations, all
}

// destination notes on the route why it has no backend, if so.
func (t *translation) destination(r *route, ref gatewayv1.BackendRef, passthrough bool) (model.Destination, []model.Grant) {
	destination := model.Destination{Weight: uint32(max(0, ptr.Deref(ref.Weight, 1)))}
	to := resolve(r.ref.Namespace, ptr.Deref(ref.Group, ""), "", ptr.Deref(ref.Kind, "Service"), ref.Namespace, ref.Name)
	grants, p := t.permit(r.ref, to)
	if to.Kind != KindService {
		p = problemf(gatewayv1.RouteReasonInvalidKind, "%s is not a Service", to)
	}
	if p == nil {
		destination.Backend, p = t.backend(to, ptr.Deref(ref.Port, 0), passthrough)
	}
	if r.unresolved = cmp.Or(r.unresolved, p); p != nil {
		return destination, nil
	}
	r.backends = append(r.backends, destination.Backend)
	if tls := destination.Backend.TLS; tls != nil {
		grants = append(grants, tls.Grants...)
	}
	return destination, grants
}

func (t *translation) backend(ref Ref, number int32, passthrough bool) (*model.Backend, *problem) {
	service := t.input.services[ref.NamespacedName].service
	if service == nil {
		return nil, problemf(gatewayv1.RouteReasonBackendNotFound, "%s does not exist", ref)
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return nil, problemf(gatewayv1.RouteReasonInvalidKind, "%s has type ExternalName, which could lead anywhere that the proxies reach and is not supported", ref)
	}
	port, found := ServicePort(service, number)
	if !found {
		return nil, problemf(gatewayv1.RouteReasonBackendNotFound, "%s has no TCP port %d", ref, number)
	}

	name := model.BackendName{ServicePort: model.ServicePort{Namespace: ref.Namespace, Name: ref.Name, Port: uint32(number)}}
	policy := t.tlsPolicyFor(ref, port.Name)
	if passthrough && policy != nil {
		name.Variant = "passthrough" // its clients speak that TLS themselves
	}
	if known := t.backends[name]; known != nil {
		return known, nil
	}
	backend := &model.Backend{Name: name}
	if policy != nil && !passthrough {
		// Never in the clear to a backend that asks for TLS.
		if backend.TLS = t.origination(policy); backend.TLS == nil {
			return nil, problemf(gatewayv1.RouteReasonUnsupportedProtocol, "%s needs TLS, and %s is not valid", ref, NewRef(KindBackendTLSPolicy, policy))
		}
	}
	if address, err := netip.ParseAddr(service.Spec.ClusterIP); err == nil {
		backend.Address = netip.AddrPortFrom(address, uint16(number))
	} else {
		backend.HeadlessPort = uint32(port.TargetPort.IntVal) // 0 for a named one, which DNS does not give
	}
	if slices.Contains(http2Protocols, ptr.Deref(port.AppProtocol, "")) {
		backend.Version = model.HTTP2
	}
	return t.register(backend), nil
}

// variant returns a backend for the same port that is treated otherwise.
func (t *translation) variant(backend *model.Backend, name string, change func(*model.Backend)) *model.Backend {
	if backend == nil {
		return nil
	}
	changed := *backend
	changed.Name.Variant = strings.TrimPrefix(backend.Name.Variant+"-"+name, "-")
	if t.backends[changed.Name] == nil {
		change(&changed)
		t.register(&changed)
	}
	return t.backends[changed.Name]
}

// ServicePort finds a Service's TCP port by its number.
func ServicePort(service *corev1.Service, number int32) (corev1.ServicePort, bool) {
	for _, port := range service.Spec.Ports {
		if port.Port == number && cmp.Or(port.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP {
			return port, true
		}
	}
	return corev1.ServicePort{}, false
}

// speakGRPC lets HTTP/2 through to the rule's backends. HTTPRoutes to the same port keep HTTP/1.1 for clients that speak it.
func allowHTTP2(rule *model.Rule) {
	upgrade := func(backend *model.Backend) {
		if backend != nil && backend.Version == model.HTTP1 {
			backend.Version = model.AsClient
		}
	}
	for _, destination := range rule.Destinations {
		upgrade(destination.Backend)
	}
	for _, mirror := range rule.Mirrors {
		upgrade(mirror.Backend)
	}
}
