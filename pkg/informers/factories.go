// Package informers sets up the informers that the controllers share.
//
// Factories covers instances and their children, which always exist. Routing covers Gateway API and the
// objects that it refers to. Those informers start and stop with their CRDs, which a factory cannot do.
package informers

import (
	"context"
	"slices"
	"time"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeinformers "k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned"
	"gatehouse.dev/gatehouse/pkg/generated/informers/externalversions"
)

// A Factory holds the shared informer factories of one namespace, or of all namespaces.
type Factory struct {
	Namespace string
	// Children lists only objects with Gatehouse's label, so nobody else's Secrets are held in memory.
	Children  kubeinformers.SharedInformerFactory
	Gatehouse externalversions.SharedInformerFactory
}

// Factories has one Factory for each watched namespace.
type Factories []Factory

// NewFactories returns the factories for the namespaces. No namespaces means all.
func NewFactories(kube kubernetes.Interface, gatehouse versioned.Interface, namespaces []string, resync time.Duration) Factories {
	onlyChildren := func(options *metav1.ListOptions) { options.LabelSelector = resources.ManagedSelector }
	var factories Factories
	for _, namespace := range orAllNamespaces(namespaces) {
		factories = append(factories, Factory{
			Namespace: namespace,
			Children: kubeinformers.NewSharedInformerFactoryWithOptions(kube, 0,
				kubeinformers.WithNamespace(namespace), kubeinformers.WithTransform(trim), kubeinformers.WithTweakListOptions(onlyChildren)),
			Gatehouse: externalversions.NewSharedInformerFactoryWithOptions(gatehouse, resync,
				externalversions.WithNamespace(namespace), externalversions.WithTransform(trim)),
		})
	}
	return factories
}

func orAllNamespaces(namespaces []string) []string {
	if len(namespaces) == 0 {
		return []string{metav1.NamespaceAll}
	}
	return namespaces
}

// Instances returns the informers of GatewayInstances.
func (factories Factories) Instances() (informers []cache.SharedIndexInformer) {
	for _, factory := range factories {
		informers = append(informers, factory.Gatehouse.Gatehouse().V1alpha1().GatewayInstances().Informer())
	}
	return informers
}

// Run runs every informer that has been requested, until the context ends. It calls synced once their caches are full.
func (factories Factories) Run(ctx context.Context, synced func()) error {
	for _, factory := range factories {
		factory.Children.StartWithContext(ctx)
		factory.Gatehouse.StartWithContext(ctx)
		defer factory.Children.Shutdown()
		defer factory.Gatehouse.Shutdown()
	}
	for _, factory := range factories {
		factory.Children.WaitForCacheSyncWithContext(ctx)
		factory.Gatehouse.WaitForCacheSyncWithContext(ctx)
	}
	if ctx.Err() == nil {
		synced()
	}
	<-ctx.Done()
	return nil
}

// trim drops the fields that no controller reads. An update without managed fields leaves the stored ones alone.
func trim(object any) (any, error) {
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
		internValues(meta.GetLabels())
	}
	switch o := object.(type) {
	case *corev1.Pod:
		o.Spec = corev1.PodSpec{}
		o.Annotations = nil
	case *corev1.Service:
		internValues(o.Spec.Selector)
	case *appsv1.Deployment:
		// The pod template would be a third of an instance's memory. The instance controller reads it from the API server when needed.
		kept := appsv1.DeploymentSpec{Replicas: o.Spec.Replicas}
		if owner := metav1.GetControllerOfNoCopy(o); owner != nil && resources.UIDInSelector(o) != owner.UID {
			kept.Selector = o.Spec.Selector // the Deployment has been adopted
		}
		o.Spec = kept
	case *v1alpha1.GatewayInstance:
		o.Status.Conditions = slices.Clone(o.Status.Conditions) // The decoder leaves spare capacity.
		for i := range o.Status.Conditions {
			condition := &o.Status.Conditions[i]
			intern(&condition.Type, &condition.Reason, &condition.Message)
		}
		intern(&o.Status.Proxy.EnvoyImage, &o.Status.Proxy.AgentImage)
	}
	return object, nil
}

// internValues also interns the keys, because an assignment replaces an equal string key.
func internValues(labels map[string]string) {
	for key, value := range labels {
		intern(&key, &value)
		labels[key] = value
	}
}

// intern makes equal strings share their memory.
func intern(values ...*string) {
	for _, value := range values {
		*value = unique.Make(*value).Value()
	}
}
