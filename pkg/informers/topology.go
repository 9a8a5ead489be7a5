package informers

import (
	"net/netip"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

func (r *Routing) slicesOf(service types.NamespacedName) []*discoveryv1.EndpointSlice {
	return r.EndpointSlices.ByReference(translate.Ref{Kind: translate.KindService, NamespacedName: service})
}

// Locate returns where a pod behind an instance's Service runs. Its EndpointSlices say so, which needs no permission to read Nodes.
func (r *Routing) Locate(service types.NamespacedName, pod string) model.Location {
	return locate(r.slicesOf(service), pod)
}

func locate(endpointSlices []*discoveryv1.EndpointSlice, pod string) model.Location {
	for _, slice := range endpointSlices {
		for _, endpoint := range slice.Endpoints {
			if endpoint.TargetRef != nil && endpoint.TargetRef.Name == pod {
				return model.Location{Node: ptr.Deref(endpoint.NodeName, ""), Zone: ptr.Deref(endpoint.Zone, "")}
			}
		}
	}
	return model.Location{}
}

// PrefersNearby reports whether the Service has a trafficDistribution.
func (r *Routing) PrefersNearby(name types.NamespacedName) bool {
	service := r.Services.Get(name)
	return service != nil && service.Spec.TrafficDistribution != nil
}

// AddressesNear returns all endpoints of a Service port in groups that are not empty, the nearest first.
func (r *Routing) AddressesNear(port model.ServicePort, from model.Location) [][]netip.AddrPort {
	addresses, _ := r.Addresses(port)
	return groupByHints(addresses, r.slicesOf(types.NamespacedName{Namespace: port.Namespace, Name: port.Name}), from)
}

// groupByHints separates the endpoints that are meant for the node, those for the zone, and the rest.
// Like kube-proxy, it uses a type of hint only if every endpoint has one, because the hints may be in the middle of a change.
func groupByHints(addresses []netip.AddrPort, endpointSlices []*discoveryv1.EndpointSlice, from model.Location) [][]netip.AddrPort {
	hints := map[netip.Addr]discoveryv1.EndpointHints{}
	for _, slice := range endpointSlices {
		for _, endpoint := range slice.Endpoints {
			if ip, err := netip.ParseAddr(endpoint.Addresses[0]); err == nil && endpoint.Hints != nil {
				hints[ip.Unmap()] = *endpoint.Hints
			}
		}
	}
	byNode := !slices.ContainsFunc(addresses, func(a netip.AddrPort) bool { return len(hints[a.Addr()].ForNodes) == 0 })
	byZone := !slices.ContainsFunc(addresses, func(a netip.AddrPort) bool { return len(hints[a.Addr()].ForZones) == 0 })

	var sameNode, sameZone, rest []netip.AddrPort
	for _, address := range addresses {
		switch hint := hints[address.Addr()]; {
		case byNode && slices.Contains(hint.ForNodes, discoveryv1.ForNode{Name: from.Node}):
			sameNode = append(sameNode, address)
		case byZone && slices.Contains(hint.ForZones, discoveryv1.ForZone{Name: from.Zone}):
			sameZone = append(sameZone, address)
		default:
			rest = append(rest, address)
		}
	}
	return slices.DeleteFunc([][]netip.AddrPort{sameNode, sameZone, rest}, func(group []netip.AddrPort) bool { return len(group) == 0 })
}
