package informers

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	discoveryinformers "k8s.io/client-go/informers/discovery/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayclient "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"
	gatewayinformers "sigs.k8s.io/gateway-api/pkg/client/informers/externalversions/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned"
	gatehouseinformers "gatehouse.dev/gatehouse/pkg/generated/informers/externalversions/gatehouse/v1alpha1"
	platformclient "gatehouse.dev/gatehouse/pkg/generated/platform/clientset/versioned"
	"gatehouse.dev/gatehouse/pkg/internal/dnscache"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/translate"
)

var gatewayAPI = schema.GroupVersion(gatewayv1.GroupVersion)

// Clients holds the clients that the informers of Routing use.
type Clients struct {
	Kube       kubernetes.Interface
	Metadata   metadata.Interface
	Gatehouse  versioned.Interface
	GatewayAPI gatewayclient.Interface
	// Platform may be nil, and then no GatewayClassParameters are found.
	Platform platformclient.Interface
}

// Routing holds the caches of Gateway API's objects, of Ingresses, and of everything that they refer to. The comments say what ByReference finds an object by.
type Routing struct {
	// GatewayClasses refer to their parameters.
	GatewayClasses  *Cache[*gatewayv1.GatewayClass]
	ClassParameters *Cache[*v1alpha1.GatewayClassParameters]
	// CRDs has only the name of each CRD, and the annotation with its release of Gateway API.
	CRDs *Cache[*metav1.PartialObjectMetadata]
	// Gateways refer to the instances that they can run on.
	Gateways *Cache[*gatewayv1.Gateway]
	// ListenerSets and routes refer to their parents.
	ListenerSets *Cache[*gatewayv1.ListenerSet]
	HTTPRoutes   *Cache[*gatewayv1.HTTPRoute]
	GRPCRoutes   *Cache[*gatewayv1.GRPCRoute]
	TLSRoutes    *Cache[*gatewayv1.TLSRoute]
	TCPRoutes    *Cache[*gatewayv1.TCPRoute]
	UDPRoutes    *Cache[*gatewayv1.UDPRoute]
	// ReferenceGrants refer to their own namespace.
	ReferenceGrants *Cache[*gatewayv1.ReferenceGrant]
	// Policies refer to what their targetRefs name, and to the kinds that their targetSelectors name.
	BackendTLSPolicies *Cache[*gatewayv1.BackendTLSPolicy]
	TrafficPolicies    *Cache[*v1alpha1.TrafficPolicy]
	// Instances refer to the Gateway in their status.
	Instances *Cache[*v1alpha1.GatewayInstance]

	IngressClasses *Cache[*networkingv1.IngressClass]
	// Ingresses refer to the class that they name, or to one with an empty name.
	Ingresses *Cache[*networkingv1.Ingress]

	// Services refer to their externalName.
	Services *Cache[*corev1.Service]
	// EndpointSlices refer to their Service.
	EndpointSlices *Cache[*discoveryv1.EndpointSlice]
	// Only the metadata of these three kinds is cached.
	Namespaces *Cache[*metav1.PartialObjectMetadata]
	Secrets    *Cache[*metav1.PartialObjectMetadata]
	ConfigMaps *Cache[*metav1.PartialObjectMetadata]

	clients    Clients
	namespaces []string

	udpPermission optionalPermission
	// resources ends with the Gateways, which must not become visible before the objects that they refer to.
	resources     []runnable
	policyWatches []*policyWatch
	// names may be nil if allowedNames is empty.
	allowedNames translate.ExternalNames
	names        *dnscache.Cache
}

// NewRouting returns caches that Run fills. No namespaces means all. The informers of instances must not have started.
func NewRouting(clients Clients, namespaces []string, instances []cache.SharedIndexInformer) (*Routing, error) {
	r := &Routing{clients: clients, namespaces: orAllNamespaces(namespaces)}
	if err := r.addInstances(instances); err != nil {
		return nil, err
	}
	r.addCoreResources()
	r.addIngresses()
	r.addPolicies()
	r.addGatewayAPI()
	return r, nil
}

// Watches reports whether the caches cover the namespace.
func (r *Routing) Watches(namespace string) bool {
	return r.namespaces[0] == metav1.NamespaceAll || slices.Contains(r.namespaces, namespace)
}

func (r *Routing) addInstances(untyped []cache.SharedIndexInformer) error {
	r.Instances = &Cache[*v1alpha1.GatewayInstance]{references: gatewayOfInstance}
	var informers []cache.TypedSharedIndexInformer[*v1alpha1.GatewayInstance]
	for _, each := range untyped {
		informer, err := r.Instances.attach(each)
		if err != nil {
			return err
		}
		informers = append(informers, informer)
	}
	// Factories.Run has filled them before any controller runs.
	r.Instances.synced.Store(&informers)
	return nil
}

func (r *Routing) addCoreResources() {
	kube := r.clients.Kube
	services := add(r, corev1.SchemeGroupVersion.WithResource("services"), kube, coreinformers.NewServiceInformer, externalNameOfService)
	services.trim = trimService
	r.Services = services.cache

	endpointSlices := add(r, discoveryv1.SchemeGroupVersion.WithResource("endpointslices"), kube, discoveryinformers.NewEndpointSliceInformer, serviceOfSlice)
	endpointSlices.trim = trimEndpointSlice
	r.EndpointSlices = endpointSlices.cache

	r.Secrets = r.addMetadata(corev1.SchemeGroupVersion.WithResource("secrets")).cache
	r.ConfigMaps = r.addMetadata(corev1.SchemeGroupVersion.WithResource("configmaps")).cache
	for _, added := range r.resources {
		added.info().neededBy = gatewaysAndIngresses
	}
	namespaces := r.addMetadata(corev1.SchemeGroupVersion.WithResource("namespaces"))
	namespaces.namespaces = orAllNamespaces(nil)
	namespaces.trim = trimMetadata // listeners select namespaces by label
	r.Namespaces = namespaces.cache
}

func (r *Routing) addMetadata(name schema.GroupVersionResource) *resource[*metav1.PartialObjectMetadata] {
	newInformer := func(client metadata.Interface, namespace string, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
		return metadatainformer.NewFilteredMetadataInformer(client, name, namespace, resync, indexers, nil).Informer()
	}
	added := add(r, name, r.clients.Metadata, newInformer, noReferences[*metav1.PartialObjectMetadata])
	added.trim = func(object *metav1.PartialObjectMetadata) {
		*object = metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			Namespace:         object.Namespace,
			Name:              object.Name,
			ResourceVersion:   object.ResourceVersion,
			CreationTimestamp: object.CreationTimestamp,
		}}
	}
	return added
}

func (r *Routing) addPolicies() {
	traffic := &policyWatch{}
	var gatehouse versioned.Interface = monitoredGatehouse{Interface: r.clients.Gatehouse, watch: traffic}
	r.TrafficPolicies = monitor(r, traffic, add(r, v1alpha1.SchemeGroupVersion.WithResource("trafficpolicies"),
		gatehouse, gatehouseinformers.NewTrafficPolicyInformer, translate.ReferencesOfPolicy))

	backendTLS := &policyWatch{}
	var api gatewayclient.Interface = monitoredGatewayAPI{Interface: r.clients.GatewayAPI, watch: backendTLS}
	r.BackendTLSPolicies = monitor(r, backendTLS, add(r, gatewayAPI.WithResource("backendtlspolicies"),
		api, gatewayinformers.NewBackendTLSPolicyInformer, translate.TargetsOfTLSPolicy))
}

func (r *Routing) addGatewayAPI() {
	api := r.clients.GatewayAPI
	named := gatewayAPI.WithResource
	r.ReferenceGrants = add(r, named("referencegrants"), api, gatewayinformers.NewReferenceGrantInformer, namespaceOfGrant).cache
	r.HTTPRoutes = add(r, named("httproutes"), api, gatewayinformers.NewHTTPRouteInformer, parentsOf[*gatewayv1.HTTPRoute]).cache
	r.GRPCRoutes = add(r, named("grpcroutes"), api, gatewayinformers.NewGRPCRouteInformer, parentsOf[*gatewayv1.GRPCRoute]).cache
	r.TLSRoutes = add(r, named("tlsroutes"), api, gatewayinformers.NewTLSRouteInformer, parentsOf[*gatewayv1.TLSRoute]).cache
	r.TCPRoutes = add(r, named("tcproutes"), api, gatewayinformers.NewTCPRouteInformer, parentsOf[*gatewayv1.TCPRoute]).cache
	udpRoutes := add(r, named("udproutes"), api, gatewayinformers.NewUDPRouteInformer, parentsOf[*gatewayv1.UDPRoute])
	udpRoutes.optional = &r.udpPermission
	r.UDPRoutes = udpRoutes.cache
	r.UDPRoutes.OnSynced(func() { r.udpPermission.wasForbidden.Store(false) })

	listenerSets := add(r, named("listenersets"), api, gatewayinformers.NewListenerSetInformer, parentsOf[*gatewayv1.ListenerSet])
	listenerSets.trim = trimListenerSet
	r.ListenerSets = listenerSets.cache

	r.addClasses()
	r.Gateways = add(r, named("gateways"), api, gatewayinformers.NewGatewayInformer, candidatesOfGateway).cache
}

// add registers a resource whose informers come from a generated constructor.
func add[T controller.Object, C any](
	r *Routing, name schema.GroupVersionResource, client C,
	newInformer func(client C, namespace string, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer,
	references func(T) []translate.Ref,
) *resource[T] {
	added := &resource[T]{
		resourceInfo: resourceInfo{name: name, namespaces: r.namespaces},
		cache:        &Cache[T]{references: references},
		newInformer: func(namespace string) cache.SharedIndexInformer {
			return newInformer(client, namespace, 0, cache.Indexers{})
		},
		trim: trimMetadata[T],
	}
	r.resources = append(r.resources, added)
	return added
}

func noReferences[T metav1.Object](T) []translate.Ref { return nil }

func parentsOf[T metav1.Object](object T) []translate.Ref { return translate.TargetsOf(object) }

func namespaceOfGrant(grant *gatewayv1.ReferenceGrant) []translate.Ref {
	return []translate.Ref{namespaceRef(grant.Namespace)}
}

func namespaceRef(name string) translate.Ref {
	return translate.Ref{Kind: translate.KindNamespace, NamespacedName: types.NamespacedName{Name: name}}
}

func candidatesOfGateway(gateway *gatewayv1.Gateway) (refs []translate.Ref) {
	for _, name := range gatewayplan.Candidates(gateway) {
		refs = append(refs, translate.Ref{Kind: translate.KindGatewayInstance, NamespacedName: name})
	}
	return refs
}

func gatewayOfInstance(instance *v1alpha1.GatewayInstance) []translate.Ref {
	if instance.Status.Gateway == "" {
		return nil
	}
	name := types.NamespacedName{Namespace: instance.Namespace, Name: instance.Status.Gateway}
	return []translate.Ref{{Kind: translate.KindGateway, NamespacedName: name}}
}

// trimListenerSet keeps the names of the managers of its status, because the status itself does not name its controller.
func trimListenerSet(set *gatewayv1.ListenerSet) {
	set.Annotations = nil
	set.ManagedFields = slices.DeleteFunc(set.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource != "status" })
	for i := range set.ManagedFields {
		set.ManagedFields[i].FieldsV1 = nil
	}
}
