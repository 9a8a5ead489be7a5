package informers

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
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
	return addressesOf(service, port, endpointSlices), true
}

// HasEndpoints reports whether a TCP port of a Service has an endpoint.
func (r *Routing) HasEndpoints(service types.NamespacedName, port int32) bool {
	addresses, known := r.Addresses(model.ServicePort{Namespace: service.Namespace, Name: service.Name, Port: uint32(port)})
	// A new leader has yet to resolve the names of ExternalName Services, and must not rewrite statuses meanwhile.
	return len(addresses) > 0 || !known && translate.ExternalNameOf(r.Services.Get(service)) != ""
}

// addressesOf returns the ready endpoints of a port. If there are none it returns those that serve while they terminate, as kube-proxy does.
func addressesOf(service *corev1.Service, wanted model.ServicePort, endpointSlices []*discoveryv1.EndpointSlice) []netip.AddrPort {
	servicePort, found := translate.FindPort(service, wanted)
	if !found {
		return nil
	}
	// Only one family is used, so that a dual-stack pod does not count twice.
	families := []discoveryv1.AddressType{discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6}
	if len(service.Spec.IPFamilies) > 0 && service.Spec.IPFamilies[0] == corev1.IPv6Protocol {
		slices.Reverse(families)
	}
	ready, terminating := endpointsOfFamily(families[0], servicePort, endpointSlices)
	if len(ready) == 0 {
		otherReady, otherTerminating := endpointsOfFamily(families[1], servicePort, endpointSlices)
		ready = otherReady
		if len(terminating) == 0 {
			terminating = otherTerminating
		}
	}
	if len(ready) == 0 {
		ready = terminating
	}
	slices.SortFunc(ready, netip.AddrPort.Compare)
	return slices.Compact(ready)
}

func endpointsOfFamily(family discoveryv1.AddressType, servicePort corev1.ServicePort, endpointSlices []*discoveryv1.EndpointSlice) (ready, terminating []netip.AddrPort) {
	for _, slice := range endpointSlices {
		port, found := targetPort(slice, servicePort.Name)
		if !found || slice.AddressType != family {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			ip, err := netip.ParseAddr(endpoint.Addresses[0])
			// A loopback address would be the proxy itself.
			if err != nil || !ip.Unmap().IsGlobalUnicast() {
				continue
			}
			address := netip.AddrPortFrom(ip.Unmap(), port)
			switch conditions := endpoint.Conditions; {
			case ptr.Deref(conditions.Ready, true):
				ready = append(ready, address)
			case ptr.Deref(conditions.Serving, true) && ptr.Deref(conditions.Terminating, false):
				terminating = append(terminating, address)
			}
		}
	}
	return ready, terminating
}

func targetPort(slice *discoveryv1.EndpointSlice, name string) (uint16, bool) {
	for _, port := range slice.Ports {
		if ptr.Deref(port.Name, "") == name && port.Port != nil {
			return uint16(*port.Port), *port.Port >= 1 && *port.Port <= 65535
		}
	}
	return 0, false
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
	ofProxies := slice.Labels[resources.LabelUID] != ""
	slice.Labels = map[string]string{discoveryv1.LabelServiceName: slice.Labels[discoveryv1.LabelServiceName]}
	for i, endpoint := range slice.Endpoints {
		slice.Endpoints[i] = discoveryv1.Endpoint{Addresses: endpoint.Addresses, Conditions: endpoint.Conditions, Hints: endpoint.Hints}
		if ofProxies && endpoint.TargetRef != nil {
			slice.Endpoints[i].TargetRef = &corev1.ObjectReference{Name: endpoint.TargetRef.Name}
			slice.Endpoints[i].NodeName = endpoint.NodeName
			slice.Endpoints[i].Zone = endpoint.Zone
		}
	}
}
