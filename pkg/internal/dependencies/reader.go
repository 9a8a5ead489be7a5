package dependencies

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// A Reader implements translate.Listers and gatewayplan.Listers from the caches, and reports each read.
type Reader struct {
	listers *informers.Routing
	onRead  func(translate.Ref)
}

// NewReader returns a Reader that calls onRead, which may be nil, before each read.
func NewReader(listers *informers.Routing, onRead func(translate.Ref)) Reader {
	return Reader{listers: listers, onRead: onRead}
}

func refOf(kind translate.Kind, name types.NamespacedName) translate.Ref {
	return translate.Ref{Kind: kind, NamespacedName: name}
}

func clusterRef(kind translate.Kind, name string) translate.Ref {
	return refOf(kind, types.NamespacedName{Name: name})
}

func (r Reader) track(ref translate.Ref) translate.Ref {
	if r.onRead != nil {
		r.onRead(ref)
	}
	return ref
}

// GatewayClass implements gatewayplan.Listers.
func (r Reader) GatewayClass(name string) *gatewayv1.GatewayClass {
	return r.listers.GatewayClasses.Get(r.track(clusterRef(translate.KindGatewayClass, name)).NamespacedName)
}

// GatewayClassParameters implements gatewayplan.Listers.
func (r Reader) GatewayClassParameters(name string) *v1alpha1.GatewayClassParameters {
	return r.listers.ClassParameters.Get(r.track(clusterRef(translate.KindGatewayClassParameters, name)).NamespacedName)
}

// Instance implements gatewayplan.Listers.
func (r Reader) Instance(name types.NamespacedName) *v1alpha1.GatewayInstance {
	r.track(refOf(translate.KindGatewayInstance, name))
	return r.listers.Instances.Get(name)
}

// InstancesServing implements gatewayplan.Listers.
func (r Reader) InstancesServing(gateway types.NamespacedName) []*v1alpha1.GatewayInstance {
	instances := r.listers.Instances.ByReference(refOf(translate.KindGateway, gateway))
	for _, instance := range instances {
		r.track(translate.NewRef(translate.KindGatewayInstance, instance))
	}
	return instances
}

// GatewaysForInstance implements gatewayplan.Listers.
func (r Reader) GatewaysForInstance(instance types.NamespacedName) []*gatewayv1.Gateway {
	return r.listers.Gateways.ByReference(r.track(refOf(translate.KindGatewayInstance, instance)))
}

// ListenerSets implements translate.Listers.
func (r Reader) ListenerSets(gateway translate.Ref) []*gatewayv1.ListenerSet {
	return r.listers.ListenerSets.ByReference(r.track(gateway))
}

// Routes implements translate.Listers.
func (r Reader) Routes(parent translate.Ref) []metav1.Object {
	r.track(parent)
	routes := appendObjects(nil, r.listers.HTTPRoutes.ByReference(parent))
	routes = appendObjects(routes, r.listers.GRPCRoutes.ByReference(parent))
	routes = appendObjects(routes, r.listers.TLSRoutes.ByReference(parent))
	routes = appendObjects(routes, r.listers.TCPRoutes.ByReference(parent))
	return appendObjects(routes, r.listers.UDPRoutes.ByReference(parent))
}

func appendObjects[T metav1.Object](to []metav1.Object, objects []T) []metav1.Object {
	to = slices.Grow(to, len(objects))
	for _, object := range objects {
		to = append(to, object)
	}
	return to
}

// BackendTLSPolicies implements translate.Listers.
func (r Reader) BackendTLSPolicies(service translate.Ref) []*gatewayv1.BackendTLSPolicy {
	return r.listers.BackendTLSPolicies.ByReference(r.track(service))
}

// TrafficPolicies implements translate.Listers.
func (r Reader) TrafficPolicies(target translate.Ref) []*v1alpha1.TrafficPolicy {
	return r.listers.TrafficPolicies.ByReference(r.track(target))
}

// ReferenceGrants implements translate.Listers.
func (r Reader) ReferenceGrants(namespace string) []*gatewayv1.ReferenceGrant {
	return r.listers.ReferenceGrants.ByReference(r.track(clusterRef(translate.KindNamespace, namespace)))
}

// NamespaceLabels implements translate.Listers.
func (r Reader) NamespaceLabels(name string) labels.Set {
	if namespace := r.listers.Namespaces.Get(r.track(clusterRef(translate.KindNamespace, name)).NamespacedName); namespace != nil {
		return namespace.Labels
	}
	return nil
}

// Service implements translate.Listers.
func (r Reader) Service(name types.NamespacedName) *corev1.Service {
	r.track(refOf(translate.KindService, name))
	return r.listers.Services.Get(name)
}

// HasEndpoints implements translate.Listers.
func (r Reader) HasEndpoints(service types.NamespacedName, port int32) bool {
	r.track(refOf(translate.KindEndpointSlice, service))
	return r.listers.HasEndpoints(service, port)
}

// ObjectsOfKind returns the Gateways, or the routes of one kind, of all namespaces. It reports no read.
func (r Reader) ObjectsOfKind(ref translate.Ref) []metav1.Object {
	switch ref.Kind {
	case translate.KindGateway:
		return appendObjects(nil, r.listers.Gateways.List())
	case translate.KindHTTPRoute:
		return appendObjects(nil, r.listers.HTTPRoutes.List())
	case translate.KindGRPCRoute:
		return appendObjects(nil, r.listers.GRPCRoutes.List())
	case translate.KindTLSRoute:
		return appendObjects(nil, r.listers.TLSRoutes.List())
	case translate.KindTCPRoute:
		return appendObjects(nil, r.listers.TCPRoutes.List())
	case translate.KindUDPRoute:
		return appendObjects(nil, r.listers.UDPRoutes.List())
	}
	return nil
}

// Exists reports whether the target of a policy, or the parent of a route, exists. It reports no read.
func (r Reader) Exists(target translate.Ref) bool {
	name := target.NamespacedName
	switch target.Kind {
	case translate.KindGateway:
		return r.listers.Gateways.Get(name) != nil
	case translate.KindHTTPRoute:
		return r.listers.HTTPRoutes.Get(name) != nil
	case translate.KindGRPCRoute:
		return r.listers.GRPCRoutes.Get(name) != nil
	case translate.KindTLSRoute:
		return r.listers.TLSRoutes.Get(name) != nil
	case translate.KindTCPRoute:
		return r.listers.TCPRoutes.Get(name) != nil
	case translate.KindUDPRoute:
		return r.listers.UDPRoutes.Get(name) != nil
	case translate.KindListenerSet:
		return r.listers.ListenerSets.Get(name) != nil
	case translate.KindService:
		return r.listers.Services.Get(name) != nil
	}
	return false
}
