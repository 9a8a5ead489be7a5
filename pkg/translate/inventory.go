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

// An Inventory is Objects for whoever has them all at hand. It knows no endpoints, and takes every Service to have some.
type Inventory struct {
	named map[Ref]metav1.Object
	// pointingAt has, for a parent, a target or a namespace, the objects that are for it.
	pointingAt map[Ref][]metav1.Object
}

// RefTo returns the reference to an object of a Go type that is named for its kind.
func RefTo(object metav1.Object) Ref {
	return NewRef(Kind(reflect.TypeOf(object).Elem().Name()), object)
}

// NewInventory takes objects of any kind. Of two Services, Secrets or ConfigMaps of one name the later counts.
func NewInventory(objects []metav1.Object) *Inventory {
	in := &Inventory{named: map[Ref]metav1.Object{}, pointingAt: map[Ref][]metav1.Object{}}
	for _, object := range objects {
		in.named[RefTo(object)] = object
		targets := TargetsOf(object)
		if grant, ok := object.(*gatewayv1.ReferenceGrant); ok {
			targets = []Ref{namespaceRef(grant.Namespace)}
		}
		for i, target := range targets {
			if slices.Index(targets, target) == i {
				in.pointingAt[target] = append(in.pointingAt[target], object)
			}
		}
	}
	return in
}

func namespaceRef(name string) Ref { return Ref{KindNamespace, types.NamespacedName{Name: name}} }

// OfType returns those of the objects that have the type.
func OfType[T metav1.Object](objects []metav1.Object) (found []T) {
	for _, object := range objects {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

// Get returns nil for what is not there.
func (in *Inventory) Get(ref Ref) metav1.Object { return in.named[ref] }

// ListenerSets is part of Objects.
func (in *Inventory) ListenerSets(gateway Ref) []*gatewayv1.ListenerSet {
	return OfType[*gatewayv1.ListenerSet](in.pointingAt[gateway])
}

// Routes is part of Objects.
func (in *Inventory) Routes(parent Ref) []metav1.Object {
	return slices.DeleteFunc(slices.Clone(in.pointingAt[parent]), func(o metav1.Object) bool { return len(ParentsOfRoute(o)) == 0 })
}

// BackendTLSPolicies is part of Objects.
func (in *Inventory) BackendTLSPolicies(service Ref) []*gatewayv1.BackendTLSPolicy {
	return OfType[*gatewayv1.BackendTLSPolicy](in.pointingAt[service])
}

// TrafficPolicies is part of Objects.
func (in *Inventory) TrafficPolicies(target Ref) []*v1alpha1.TrafficPolicy {
	return OfType[*v1alpha1.TrafficPolicy](in.pointingAt[target])
}

// ReferenceGrants is part of Objects.
func (in *Inventory) ReferenceGrants(namespace string) []*gatewayv1.ReferenceGrant {
	return OfType[*gatewayv1.ReferenceGrant](in.pointingAt[namespaceRef(namespace)])
}

// NamespaceLabels is part of Objects. A namespace that is not there has the one label that all have.
func (in *Inventory) NamespaceLabels(name string) labels.Set {
	all := labels.Set{corev1.LabelMetadataName: name}
	if namespace := in.named[namespaceRef(name)]; namespace != nil {
		return labels.Merge(namespace.GetLabels(), all)
	}
	return all
}

// Service is part of Objects.
func (in *Inventory) Service(name types.NamespacedName) *corev1.Service {
	service, _ := in.named[Ref{KindService, name}].(*corev1.Service)
	return service
}

// HasEndpoints is part of Objects.
func (in *Inventory) HasEndpoints(types.NamespacedName, int32) bool { return true }

// Secret is part of Objects.
func (in *Inventory) Secret(name types.NamespacedName) *corev1.Secret {
	secret, _ := in.named[Ref{KindSecret, name}].(*corev1.Secret)
	return secret
}

// ConfigMap is part of Objects.
func (in *Inventory) ConfigMap(name types.NamespacedName) *corev1.ConfigMap {
	configMap, _ := in.named[Ref{KindConfigMap, name}].(*corev1.ConfigMap)
	return configMap
}

// ServedKeyPair is part of Objects. It knows of no proxies.
func (in *Inventory) ServedKeyPair(types.NamespacedName) *model.KeyPair { return nil }
