package proxyconfig

import (
	"net/netip"
	"strings"

	"google.golang.org/protobuf/types/known/anypb"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// A TopologyResolver knows which endpoints are near a proxy. It must not block.
type TopologyResolver interface {
	// Locate returns where a pod behind an instance's Service runs.
	Locate(service types.NamespacedName, pod string) model.Location
	// PrefersNearby reports whether the Service has a trafficDistribution.
	PrefersNearby(service types.NamespacedName) bool
	// AddressesNear returns all endpoints of a Service port in groups that are not empty, the nearest first.
	AddressesNear(port model.ServicePort, from model.Location) [][]netip.AddrPort
}

// SetTopology must be called before the controllers run. Without it, a Service's trafficDistribution has no effect.
func (s *Store) SetTopology(resolver TopologyResolver) { s.endpoints.SetTopology(topology{resolver}) }

// topology implements xds.Topology.
type topology struct {
	resolver TopologyResolver
}

// serviceOfInstance relies on an instance's Service having the instance's name.
func serviceOfInstance(instance pki.Identity) types.NamespacedName {
	return types.NamespacedName{Namespace: instance.Namespace, Name: instance.Name}
}

func (topology) ServiceOf(instance pki.Identity) string { return serviceOfInstance(instance).String() }

func (t topology) Locate(instance pki.Identity, pod string) xds.Location {
	return xds.Location(t.resolver.Locate(serviceOfInstance(instance), pod))
}

func (t topology) PrefersNearby(cluster string) bool {
	backend, ok := model.ParseBackendName(cluster)
	return ok && !strings.HasPrefix(backend.Variant, model.ClusterIPVariant) && t.resolver.PrefersNearby(types.NamespacedName{Namespace: backend.Namespace, Name: backend.Name})
}

func (t topology) LoadNear(cluster string, from xds.Location) *anypb.Any {
	backend, _ := model.ParseBackendName(cluster)
	groups := t.resolver.AddressesNear(backend.ServicePort, model.Location(from))
	if len(groups) < 2 {
		return nil
	}
	resource, err := envoy.EndpointsByPriority(backend, groups)
	utilruntime.HandleError(err)
	return resource
}
