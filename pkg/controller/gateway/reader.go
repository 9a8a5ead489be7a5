package gateway

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// A trackingReader implements translate.Listers and gatewayplan.Listers, and records each read as a dependency.
type trackingReader struct {
	listers *informers.Routing
	onRead  func(translate.Ref)
}

// readerFor returns a reader whose reads become dependencies of the Gateway.
func (c *Controller) readerFor(gateway types.NamespacedName) trackingReader {
	return trackingReader{listers: c.listers, onRead: func(ref translate.Ref) { c.dependencies.Track(gateway, ref) }}
}

func (c *Controller) untrackedReader() trackingReader {
	return trackingReader{listers: c.listers, onRead: func(translate.Ref) {}}
}

func (c *Controller) selector(reader trackingReader) gatewayplan.Selector {
	return gatewayplan.Selector{ControllerName: c.config.ControllerName, Listers: reader}
}

func (r trackingReader) track(ref translate.Ref) translate.Ref {
	r.onRead(ref)
	return ref
}

func (r trackingReader) GatewayClass(name string) *gatewayv1.GatewayClass {
	return r.listers.GatewayClasses.Get(r.track(clusterRef(translate.KindGatewayClass, name)).NamespacedName)
}

func (r trackingReader) GatewayClassParameters(name string) *v1alpha1.GatewayClassParameters {
	return r.listers.ClassParameters.Get(r.track(clusterRef(translate.KindGatewayClassParameters, name)).NamespacedName)
}

func (r trackingReader) Instance(name types.NamespacedName) *v1alpha1.GatewayInstance {
	r.track(refOf(translate.KindGatewayInstance, name))
	return r.listers.Instances.Get(name)
}

func (r trackingReader) InstancesServing(gateway types.NamespacedName) []*v1alpha1.GatewayInstance {
	instances := r.listers.Instances.ByReference(refOf(translate.KindGateway, gateway))
	for _, instance := range instances {
		r.track(translate.NewRef(translate.KindGatewayInstance, instance))
	}
	return instances
}

func (r trackingReader) GatewaysForInstance(instance types.NamespacedName) []*gatewayv1.Gateway {
	return r.listers.Gateways.ByReference(r.track(refOf(translate.KindGatewayInstance, instance)))
}

func (r trackingReader) ListenerSets(gateway translate.Ref) []*gatewayv1.ListenerSet {
	return r.listers.ListenerSets.ByReference(r.track(gateway))
}

func (r trackingReader) Routes(parent translate.Ref) []metav1.Object {
	r.track(parent)
	routes := appendObjects(nil, r.listers.HTTPRoutes.ByReference(parent))
	routes = appendObjects(routes, r.listers.GRPCRoutes.ByReference(parent))
	routes = appendObjects(routes, r.listers.TLSRoutes.ByReference(parent))
	routes = appendObjects(routes, r.listers.TCPRoutes.ByReference(parent))
	return appendObjects(routes, r.listers.UDPRoutes.ByReference(parent))
}

func appendObjects[T metav1.Object](to []metav1.Object, objects []T) []metav1.Object {
	for _, object := range objects {
		to = append(to, object)
	}
	return to
}

func (r trackingReader) BackendTLSPolicies(service translate.Ref) []*gatewayv1.BackendTLSPolicy {
	return r.listers.BackendTLSPolicies.ByReference(r.track(service))
}

func (r trackingReader) TrafficPolicies(target translate.Ref) []*v1alpha1.TrafficPolicy {
	return r.listers.TrafficPolicies.ByReference(r.track(target))
}

func (r trackingReader) ReferenceGrants(namespace string) []*gatewayv1.ReferenceGrant {
	return r.listers.ReferenceGrants.ByReference(r.track(clusterRef(translate.KindNamespace, namespace)))
}

func (r trackingReader) NamespaceLabels(name string) labels.Set {
	if namespace := r.listers.Namespaces.Get(r.track(clusterRef(translate.KindNamespace, name)).NamespacedName); namespace != nil {
		return namespace.Labels
	}
	return nil
}

func (r trackingReader) Service(name types.NamespacedName) *corev1.Service {
	r.track(refOf(translate.KindService, name))
	return r.listers.Services.Get(name)
}

func (r trackingReader) HasEndpoints(service types.NamespacedName, port int32) bool {
	r.track(refOf(translate.KindEndpointSlice, service))
	return r.listers.HasEndpoints(service, port)
}
