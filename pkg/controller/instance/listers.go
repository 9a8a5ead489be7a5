package instance

import (
	"errors"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	gatehouselisters "gatehouse.dev/gatehouse/pkg/generated/listers/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

const byInstanceIndex = "instance"

// listers read the caches of one namespace, or of all. A View also shows the controller's own writes until the cache has them.
type listers struct {
	instanceLister gatehouselisters.GatewayInstanceLister

	instances         *controller.View[*v1alpha1.GatewayInstance]
	deployments       *controller.View[*appsv1.Deployment]
	services          *controller.View[*corev1.Service]
	secrets           *controller.View[*corev1.Secret]
	disruptionBudgets *controller.View[*policyv1.PodDisruptionBudget]
	pods              cache.TypedSharedIndexInformer[*corev1.Pod]
}

func newListers(factory informers.Factory) (*listers, error) {
	instances := factory.Gatehouse.Gatehouse().V1alpha1().GatewayInstances()
	deployments := factory.Children.Apps().V1().Deployments()
	services := factory.Children.Core().V1().Services()
	secrets := factory.Children.Core().V1().Secrets()
	budgets := factory.Children.Policy().V1().PodDisruptionBudgets()

	l := &listers{instanceLister: instances.Lister(), pods: factory.Children.Core().V1().Pods().TypedInformer()}
	var errs [6]error
	l.instances, errs[0] = controller.NewView(instances.TypedInformer(), instances.Lister().GatewayInstances)
	l.deployments, errs[1] = controller.NewView(deployments.TypedInformer(), deployments.Lister().Deployments)
	l.services, errs[2] = controller.NewView(services.TypedInformer(), services.Lister().Services)
	l.secrets, errs[3] = controller.NewView(secrets.TypedInformer(), secrets.Lister().Secrets)
	l.disruptionBudgets, errs[4] = controller.NewView(budgets.TypedInformer(), budgets.Lister().PodDisruptionBudgets)
	errs[5] = l.pods.AddTypedIndexers(cache.TypedIndexers[*corev1.Pod]{byInstanceIndex: func(pod *corev1.Pod) ([]string, error) {
		// The key includes the namespace, or another tenant could label a pod as one of this instance's.
		return []string{pod.Namespace + "/" + pod.Labels[resources.LabelUID]}, nil
	}})
	return l, errors.Join(errs[:]...)
}

func (c *Controller) listersOf(namespace string) *listers {
	if l := c.listers[namespace]; l != nil {
		return l
	}
	return c.listers[metav1.NamespaceAll]
}

func (l *listers) listInstances() []*v1alpha1.GatewayInstance {
	instances, _ := l.instanceLister.List(labels.Everything()) // a lister's List cannot fail
	return instances
}

// A syncContext holds everything that one sync reads. Nothing in it is modified.
type syncContext struct {
	instance *v1alpha1.GatewayInstance
	source   proxyconfig.Source

	// A child is nil unless it exists and the instance is its controller.
	service          *corev1.Service
	secret           *corev1.Secret
	pullSecret       *corev1.Secret
	parts            partSecrets
	deployment       *appsv1.Deployment
	disruptionBudget *policyv1.PodDisruptionBudget
	// pods are sorted by name.
	pods []*corev1.Pod
}

func (l *listers) read(instance *v1alpha1.GatewayInstance, source proxyconfig.Source) (syncContext, error) {
	deployment := getChild(l.deployments, instance, instance.Name)
	if uid := resources.UIDInSelector(deployment); uid != "" && uid != instance.UID {
		adopter := *instance
		adopter.Status.AdoptedUID = uid
		instance = &adopter
	}
	pods, err := l.pods.GetTypedIndexer().ByTypedIndex(byInstanceIndex, instance.Namespace+"/"+resources.Selector(instance)[resources.LabelUID])
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return syncContext{
		instance:         instance,
		source:           source,
		service:          getChild(l.services, instance, instance.Name),
		secret:           getChild(l.secrets, instance, resources.SecretName(instance.Name)),
		pullSecret:       getChild(l.secrets, instance, resources.PullSecretName(instance.Name)),
		parts:            l.partSecretsOf(instance),
		deployment:       deployment,
		disruptionBudget: getChild(l.disruptionBudgets, instance, instance.Name),
		pods:             pods,
	}, err
}

func getChild[T controller.Object](view *controller.View[T], owner *v1alpha1.GatewayInstance, name string) (none T) {
	if child, found := view.Get(cache.NewObjectName(owner.Namespace, name)); found && metav1.IsControlledBy(child, owner) {
		return child
	}
	return none
}
