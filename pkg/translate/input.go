package translate

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/model"
)

// Listers looks up the objects that a Gateway refers to. A method returns nil for an object that does not exist.
// Translation recognises an unchanged object by its address, so objects must never be modified in place.
type Listers interface {
	// ListenerSets returns the ListenerSets whose parent is the Gateway.
	ListenerSets(gateway Ref) []*gatewayv1.ListenerSet
	// Routes returns the routes of every kind that have a parentRef to the Gateway or ListenerSet.
	Routes(parent Ref) []metav1.Object
	// BackendTLSPolicies returns the BackendTLSPolicies that target the Service.
	BackendTLSPolicies(service Ref) []*gatewayv1.BackendTLSPolicy
	// TrafficPolicies returns the TrafficPolicies that name the Gateway or route.
	// For a Ref from AnyOfKind, it returns those that have a targetSelector for that kind.
	TrafficPolicies(target Ref) []*v1alpha1.TrafficPolicy
	ReferenceGrants(namespace string) []*gatewayv1.ReferenceGrant
	NamespaceLabels(namespace string) labels.Set
	Service(types.NamespacedName) *corev1.Service
	// HasEndpoints reports whether a port of the Service has a ready endpoint.
	HasEndpoints(service types.NamespacedName, port int32) bool
}

// Objects adds the content of Secrets and ConfigMaps to Listers.
type Objects interface {
	Listers
	Secret(types.NamespacedName) *corev1.Secret
	ConfigMap(types.NamespacedName) *corev1.ConfigMap
	// ServedKeyPair returns the key pair that the proxies last had from a Secret, or nil.
	ServedKeyPair(secret types.NamespacedName) *model.KeyPair
}

// Input is a snapshot of a Gateway and everything that it refers to. Read and Load create it.
type Input struct {
	// DataRefs names the Secrets and ConfigMaps whose content translation needs. It is sorted and has no duplicates.
	// It lists only objects that the referrer may use: those in its own namespace, and those that a ReferenceGrant allows.
	DataRefs []Ref
	// Secrets and ConfigMaps are empty after Read, and the caller fills them in for DataRefs.
	// A missing entry means that the object does not exist.
	Secrets    map[types.NamespacedName]*corev1.Secret
	ConfigMaps map[types.NamespacedName]*corev1.ConfigMap
	// ServedKeyPair returns the key pair that the proxies last had from a Secret, or nil.
	// The function may be nil, and must not do I/O.
	ServedKeyPair func(secret types.NamespacedName) *model.KeyPair
	// ServedHostUsers returns the namespaces whose routes the proxies last had on a host name or a wildcard. It may be nil, and must not do I/O.
	ServedHostUsers func(port uint32, host string) []string
	// HidesUDPRoutes is true if the listers were not allowed to read UDPRoutes. The caller sets it.
	HidesUDPRoutes bool
	// Limits are the memory limits that the model must fit in. The caller sets them, and the zero value means none.
	Limits budget.Limits
	// ExternalNames are the names that ExternalName Services may have. The caller sets them, to the same value each time.
	ExternalNames ExternalNames
	// SharedWithIngresses is spec.ingress.shareWithGateway of the Gateway's instance. The caller sets it.
	SharedWithIngresses bool

	gateway *gatewayv1.Gateway
	// instance is nil unless it has a rate limit store.
	instance *v1alpha1.GatewayInstance
	// classPolicy is nil unless the Gateway's class has a policy.
	classPolicy *v1alpha1.TrafficPolicy
	// Every list of objects in an Input is sorted oldest first.
	gatewayPolicies []*v1alpha1.TrafficPolicy
	listenerSets    []*gatewayv1.ListenerSet
	routes          []*routeInput
	services        map[types.NamespacedName]serviceInput
	grants          referenceGrants
	namespaces      namespaceLabels
	// hasEndpoints has entries only for the Service ports that TrafficPolicies refer to.
	hasEndpoints map[servicePort]bool
}

// routeInput is a route of any kind, with the objects that its translation depends on.
type routeInput struct {
	object metav1.Object
	ref    Ref
	// created is the creation time in seconds. It is copied here to make sorting cheap.
	created  int64
	policies []*v1alpha1.TrafficPolicy
	// backends has one entry for each reference to a Service, including those of mirror filters.
	backends []backendInput
}

// backendInput is what a route's reference to a Service resolved to. It is comparable, so that a change is cheap to detect.
type backendInput struct {
	permitted bool
	// service is nil if the Service does not exist or the reference is not permitted.
	service      *corev1.Service
	hasTLSPolicy bool
}

// serviceInput is a Service with the BackendTLSPolicies that target it. It is the zero value if the Service does not exist.
type serviceInput struct {
	service     *corev1.Service
	tlsPolicies []*gatewayv1.BackendTLSPolicy
}

type servicePort struct {
	service types.NamespacedName
	port    int32
}

// namespaceLabels holds the labels of namespaces by name.
type namespaceLabels map[string]labels.Set

// allows reports whether an object in the namespace owner lets objects in the namespace candidate attach to it.
func (n namespaceLabels) allows(from gatewayv1.FromNamespaces, selector *metav1.LabelSelector, owner, candidate string) bool {
	switch from {
	case gatewayv1.NamespacesFromAll:
		return true
	case gatewayv1.NamespacesFromSame:
		return owner == candidate
	case gatewayv1.NamespacesFromSelector:
		return parseSelector(selector).Matches(n[candidate])
	}
	return false
}
