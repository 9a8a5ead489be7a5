package proxyconfig

import (
	"net/netip"
	"strings"

	"google.golang.org/protobuf/types/known/anypb"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// A Resolver supplies the two things that must stay current even while a configuration is held. It must not block.
type Resolver interface {
	// Addresses returns the endpoints of a Service port. If they are not known, the proxies use the Service's own address.
	Addresses(port model.ServicePort) (addresses []netip.AddrPort, known bool)
	// Permits reports whether a ReferenceGrant still allows a reference across namespaces.
	Permits(grant model.Grant) bool
}

// SetResolver must be called before the controllers run. Without a resolver no endpoint is known and no grant is withdrawn.
func (s *Store) SetResolver(resolver Resolver) { s.resolver = resolver }

// Endpoints returns the endpoints that the xDS server sends in place of those in a configuration.
func (s *Store) Endpoints() *xds.Endpoints { return s.endpoints }

// EndpointsChanged sends a Service's endpoints to the proxies that use it.
// No sync is involved, so the cost does not depend on the number of routes.
func (s *Store) EndpointsChanged(service types.NamespacedName) { s.endpoints.Changed(service.String()) }

func serviceOfCluster(cluster string) string {
	backend, _ := model.ParseBackendName(cluster)
	return types.NamespacedName{Namespace: backend.Namespace, Name: backend.Name}.String()
}

func (s *Store) loadEndpoints(cluster string) *anypb.Any {
	backend, ok := model.ParseBackendName(cluster)
	if !ok || s.resolver == nil || strings.HasPrefix(backend.Variant, model.ClusterIPVariant) {
		return nil
	}
	addresses, known := s.resolver.Addresses(backend.ServicePort)
	if !known {
		return nil
	}
	resource, err := envoy.Endpoints(backend, addresses)
	utilruntime.HandleError(err)
	return resource
}

// GrantsChanged requests a sync of each instance whose held configuration needs a ReferenceGrant of the namespace.
func (s *Store) GrantsChanged(namespace string) {
	var instances []types.NamespacedName
	s.mu.Lock()
	for instance, namespaces := range s.grantUsers {
		if namespaces.Has(namespace) {
			instances = append(instances, instance)
			// The sync registers the instance again if it still needs a grant.
			delete(s.grantUsers, instance)
		}
	}
	s.mu.Unlock()
	for _, instance := range instances {
		s.requestSync(instance, true)
	}
}

// Permits reports whether the grant holds, and requests a sync of the instance once that may have changed.
// It registers the instance before it asks, so that no change can be missed.
func (s *Store) Permits(instance types.NamespacedName, grant model.Grant) bool {
	s.mu.Lock()
	if s.grantUsers[instance] == nil {
		s.grantUsers[instance] = sets.New[string]()
	}
	s.grantUsers[instance].Insert(grant.ToNamespace)
	s.mu.Unlock()
	return s.resolver == nil || s.resolver.Permits(grant)
}
