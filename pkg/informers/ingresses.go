package informers

import (
	"slices"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	networkinginformers "k8s.io/client-go/informers/networking/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// addIngresses makes both kinds optional, because the roles of earlier releases lack them.
func (r *Routing) addIngresses() {
	named := networkingv1.SchemeGroupVersion.WithResource
	newClassInformer := func(client kubernetes.Interface, _ string, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
		return networkinginformers.NewIngressClassInformer(client, resync, indexers)
	}
	classes := add(r, named("ingressclasses"), r.clients.Kube, newClassInformer, noReferences[*networkingv1.IngressClass])
	classes.namespaces = orAllNamespaces(nil)
	classes.neededBy = always
	classes.optional = &optionalPermission{}
	classes.trim = trimManagedFields[*networkingv1.IngressClass]
	r.IngressClasses = classes.cache

	ingresses := add(r, named("ingresses"), r.clients.Kube, networkinginformers.NewIngressInformer, classOfIngress)
	ingresses.neededBy = always
	ingresses.optional = &optionalPermission{}
	// Unlike that of a custom resource, an update of an Ingress's status also writes its annotations.
	ingresses.trim = trimManagedFields[*networkingv1.Ingress]
	r.Ingresses = ingresses.cache
}

func trimManagedFields[T metav1.Object](object T) { object.SetManagedFields(nil) }

func classOfIngress(object *networkingv1.Ingress) []translate.Ref {
	return []translate.Ref{ingressClassRef(ingress.ClassOf(object))}
}

func ingressClassRef(name string) translate.Ref {
	return translate.Ref{Kind: ingress.KindIngressClass, NamespacedName: types.NamespacedName{Name: name}}
}

// IngressesOf returns the Ingresses of the classes. The empty name stands for those that name no class.
func (r *Routing) IngressesOf(classes ...string) (ingresses []*networkingv1.Ingress) {
	for _, class := range classes {
		ingresses = append(ingresses, r.Ingresses.ByReference(ingressClassRef(class))...)
	}
	return ingresses
}

// ServesIngresses reports whether the objects that Ingresses and their instances refer to may be needed.
func (r *Routing) ServesIngresses() bool {
	hasSettings := func(instance *v1alpha1.GatewayInstance) bool { return instance.Spec.Ingress != v1alpha1.IngressSpec{} }
	return len(r.Ingresses.List()) > 0 || slices.ContainsFunc(r.Instances.List(), hasSettings)
}
