package envoy

import (
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/internal/backendlist"
	"gatehouse.dev/gatehouse/pkg/model"
)

// listAssignment returns the endpoints of an Envoy cluster that has a list of backends. They hold the cluster IPs, and
// never a DNS name: pkg/xds replaces them by the addresses of pods and by the permitted addresses of names.
func listAssignment(cluster string, destinations ...model.Destination) *endpointv3.ClusterLoadAssignment {
	var list backendlist.List
	for _, destination := range destinations {
		list = append(list, listEntry(destination))
	}
	locality := &endpointv3.LocalityLbEndpoints{}
	for _, endpoint := range list.Endpoints(backendlist.Backend.ClusterIP) {
		address := socketAddress(endpoint.Address.Addr().String(), uint32(endpoint.Address.Port()))
		locality.LbEndpoints = append(locality.LbEndpoints, &endpointv3.LbEndpoint{
			HostIdentifier:      &endpointv3.LbEndpoint_Endpoint{Endpoint: &endpointv3.Endpoint{Address: address}},
			LoadBalancingWeight: wrapperspb.UInt32(endpoint.Weight),
		})
	}
	return &endpointv3.ClusterLoadAssignment{
		ClusterName:    cluster,
		Endpoints:      []*endpointv3.LocalityLbEndpoints{locality},
		NamedEndpoints: map[string]*endpointv3.Endpoint{backendlist.Key: {Hostname: list.String()}},
	}
}

func listEntry(destination model.Destination) backendlist.Backend {
	entry := backendlist.Backend{Weight: destination.Weight}
	backend := destination.Backend
	if backend == nil {
		return entry
	}
	entry.Name = backend.Name.String()
	switch {
	case backend.ExternalName != "":
		// The trailing dot keeps the pod's search domains from being tried.
		entry.Host = backend.ExternalName + "."
		entry.Port = uint16(backend.Name.Port)
	case backend.Address.IsValid():
		entry.Host = backend.Address.Addr().String()
		entry.Port = backend.Address.Port()
	case backend.HeadlessPort != 0:
		entry.Host = serviceHost(backend)
		entry.Port = uint16(backend.HeadlessPort)
	}
	return entry
}
