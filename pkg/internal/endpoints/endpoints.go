// Package endpoints finds the addresses of a Service's port in its EndpointSlices, or says why it has none. It is pure.
package endpoints

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// Addresses returns the ready endpoints of a port. If there are none it returns those that serve while they terminate, as kube-proxy does.
func Addresses(service *corev1.Service, wanted model.ServicePort, endpointSlices []*discoveryv1.EndpointSlice) []netip.AddrPort {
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
			ip, usable := addressOf(endpoint)
			if !usable {
				continue
			}
			address := netip.AddrPortFrom(ip, port)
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

// addressOf refuses a loopback address, which would be the proxy itself.
func addressOf(endpoint discoveryv1.Endpoint) (ip netip.Addr, usable bool) {
	if len(endpoint.Addresses) == 0 {
		return ip, false
	}
	ip, err := netip.ParseAddr(endpoint.Addresses[0])
	return ip.Unmap(), err == nil && ip.Unmap().IsGlobalUnicast()
}
