package translate

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// Inventory implements Objects for a fixed list of objects. It has no endpoints, and assumes that every Service has ready ones.
type Inventory struct {
	byRef map[Ref]metav1.Object
	// byTarget has the objects that name each parent or policy target, and the ReferenceGrants of each namespace.
	byTarget map[Ref][]metav1.Object
}

// RefTo returns the Ref of an object. It takes the kind from the name of the object's Go type.
func RefTo(object metav1.Object) Ref {
	return NewRef(Kind(reflect.TypeOf(object).Elem().Name()), object)
}

// NewInventory accepts objects of any kind. If two Services, Secrets or ConfigMaps have the same name, the later one is used.
func NewInventory(objects []metav1.Object) *Inventory {
	in := &Inventory{byRef: map[Ref]metav1.Object{}, byTarget: map[Ref][]metav1.Object{}}
	for _, object := range objects {
		in.byRef[RefTo(object)] = object
		targets := TargetsOf(object)
		if policy, ok := object.(*v1alpha1.TrafficPolicy); ok {
			targets = ReferencesOfPolicy(policy)
		}
		if grant, ok := object.(*gatewayv1.ReferenceGrant); ok {
			targets = []Ref{namespaceRef(grant.Namespace)}
		}
		for i, target := range targets {
			if slices.Index(targets, target) == i {
				in.byTarget[target] = append(in.byTarget[target], object)
			}
		}
	}
	return in
}

func namespaceRef(name string) Ref {
	return Ref{Kind: KindNamespace, NamespacedName: types.NamespacedName{Name: name}}
}

// OfType returns the objects that have the type T.
func OfType[T metav1.Object](objects []metav1.Object) (found []T) {
	for _, object := range objects {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

// Get returns the object, or nil if the inventory does not have it.
func (in *Inventory) Get(ref Ref) metav1.Object { return in.byRef[ref] }

// GatewayClassParameters returns the parameters with the name, or nil.
func (in *Inventory) GatewayClassParameters(name string) *v1alpha1.GatewayClassParameters {
	ref := Ref{Kind: KindGatewayClassParameters, NamespacedName: types.NamespacedName{Name: name}}
	parameters, _ := in.byRef[ref].(*v1alpha1.GatewayClassParameters)
	return parameters
}

// ListenerSets implements Objects.
func (in *Inventory) ListenerSets(gateway Ref) []*gatewayv1.ListenerSet {
	return OfType[*gatewayv1.ListenerSet](in.byTarget[gateway])
}

// Routes implements Objects.
func (in *Inventory) Routes(parent Ref) []metav1.Object {
	return slices.DeleteFunc(slices.Clone(in.byTarget[parent]), func(o metav1.Object) bool { return len(ParentsOfRoute(o)) == 0 })
}

// BackendTLSPolicies implements Objects.
func (in *Inventory) BackendTLSPolicies(service Ref) []*gatewayv1.BackendTLSPolicy {
	return OfType[*gatewayv1.BackendTLSPolicy](in.byTarget[service])
}

// TrafficPolicies implements Objects.
func (in *Inventory) TrafficPolicies(target Ref) []*v1alpha1.TrafficPolicy {
	return OfType[*v1alpha1.TrafficPolicy](in.byTarget[target])
}

// ReferenceGrants implements Objects.
func (in *Inventory) ReferenceGrants(namespace string) []*gatewayv1.ReferenceGrant {
	return OfType[*gatewayv1.ReferenceGrant](in.byTarget[namespaceRef(namespace)])
}

// NamespaceLabels implements Objects. Every namespace has the label kubernetes.io/metadata.name, even one that is not listed.
func (in *Inventory) NamespaceLabels(name string) labels.Set {
	all := labels.Set{corev1.LabelMetadataName: name}
	if namespace := in.byRef[namespaceRef(name)]; namespace != nil {
		return labels.Merge(namespace.GetLabels(), all)
	}
	return all
}

// Service implements Objects.
func (in *Inventory) Service(name types.NamespacedName) *corev1.Service {
	service, _ := in.byRef[Ref{Kind: KindService, NamespacedName: name}].(*corev1.Service)
	return service
}

// HasEndpoints implements Objects.
func (in *Inventory) HasEndpoints(types.NamespacedName, int32) bool { return true }

// Secret implements Objects.
func (in *Inventory) Secret(name types.NamespacedName) *corev1.Secret {
	secret, _ := in.byRef[Ref{Kind: KindSecret, NamespacedName: name}].(*corev1.Secret)
	return secret
}

// ConfigMap implements Objects.
func (in *Inventory) ConfigMap(name types.NamespacedName) *corev1.ConfigMap {
	configMap, _ := in.byRef[Ref{Kind: KindConfigMap, NamespacedName: name}].(*corev1.ConfigMap)
	return configMap
}

// ServedKeyPair implements Objects. It always returns nil, because an inventory has no proxies.
func (in *Inventory) ServedKeyPair(types.NamespacedName) *model.KeyPair { return nil }
