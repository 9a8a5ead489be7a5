package informers

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/endpoints"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// Permits reports whether a ReferenceGrant allows the reference. A grant in an unwatched namespace is not known to be withdrawn.
func (r *Routing) Permits(grant model.Grant) bool {
	return !r.Watches(grant.ToNamespace) || translate.Permits(r.ReferenceGrants.ByReference(namespaceRef(grant.ToNamespace)), grant)
}

// Addresses returns the endpoints of a Service port. A deleted Service has none, because its old address may belong to another by now.
func (r *Routing) Addresses(port model.ServicePort) (addresses []netip.AddrPort, known bool) {
	if port.Namespace == "" {
		return r.hostAddresses(port)
	}
	if !r.Watches(port.Namespace) || !r.Services.HasSynced() || !r.EndpointSlices.HasSynced() {
		return nil, false
	}
	name := types.NamespacedName{Namespace: port.Namespace, Name: port.Name}
	service := r.Services.Get(name)
	if service == nil {
		return nil, true
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return r.externalAddresses(service, port)
	}
	endpointSlices := r.EndpointSlices.ByReference(translate.Ref{Kind: translate.KindService, NamespacedName: name})
	return endpoints.Addresses(service, port, endpointSlices), true
}

// HasEndpoints reports whether a TCP port of a Service has an endpoint.
func (r *Routing) HasEndpoints(service types.NamespacedName, port int32) bool {
	addresses, known := r.Addresses(model.ServicePort{Namespace: service.Namespace, Name: service.Name, Port: uint32(port)})
	// A new leader has yet to resolve the names of ExternalName Services, and must not rewrite statuses meanwhile.
	return len(addresses) > 0 || !known && translate.ExternalNameOf(r.Services.Get(service)) != ""
}

// EndpointProblem says why a port of a Service has no endpoint. It returns nil if it has one, or if that is not known.
func (r *Routing) EndpointProblem(port model.ServicePort) *endpoints.Problem {
	if !r.EndpointSlices.HasSynced() {
		return nil
	}
	service := translate.Ref{Kind: translate.KindService, NamespacedName: types.NamespacedName{Namespace: port.Namespace, Name: port.Name}}
	return endpoints.Diagnose(r.Services.Get(service.NamespacedName), port, r.EndpointSlices.ByReference(service))
}

func serviceOfSlice(slice *discoveryv1.EndpointSlice) []translate.Ref {
	name := types.NamespacedName{Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]}
	return []translate.Ref{{Kind: translate.KindService, NamespacedName: name}}
}

func trimService(service *corev1.Service) {
	trimMetadata(service)
	service.Labels = nil
	service.Spec.Selector = nil
	service.Status = corev1.ServiceStatus{}
}

func trimEndpointSlice(slice *discoveryv1.EndpointSlice) {
	trimMetadata(slice)
	slice.OwnerReferences = nil
	// A slice has the labels of its Service.
	instanceUID := slice.Labels[resources.LabelUID]
	ofProxies := instanceUID != ""
	slice.Labels = map[string]string{discoveryv1.LabelServiceName: slice.Labels[discoveryv1.LabelServiceName]}
	if ofProxies {
		slice.Labels[resources.LabelUID] = instanceUID // the slice may be trimmed again
	}
	for i, endpoint := range slice.Endpoints {
		slice.Endpoints[i] = discoveryv1.Endpoint{Addresses: endpoint.Addresses, Conditions: endpoint.Conditions, Hints: endpoint.Hints}
		if ofProxies && endpoint.TargetRef != nil {
			slice.Endpoints[i].TargetRef = &corev1.ObjectReference{Name: endpoint.TargetRef.Name}
			slice.Endpoints[i].NodeName = endpoint.NodeName
			slice.Endpoints[i].Zone = endpoint.Zone
		}
	}
}
