// Package ingress serves Ingresses.
//
// It has two work queues. The first translates all the Ingresses of one instance, and makes the model a part of that instance's
// source. The second writes the status and the events of one Ingress.
package ingress

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned"
	"gatehouse.dev/gatehouse/pkg/informers"
	translator "gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/internal/dependencies"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// Config holds the controller's clients and settings.
type Config struct {
	Kube      kubernetes.Interface
	Gatehouse versioned.Interface
	Recorder  record.EventRecorder
	Queue     controller.Options
	Resync    time.Duration

	Options translator.Options
	// WritesStatus is false while another controller writes the status of the same Ingresses.
	WritesStatus bool
	// Namespace and ServiceType are those of generated instances.
	Namespace   string
	ServiceType corev1.ServiceType
	// MemoryLimit is the operator's own, in bytes. Zero means none.
	MemoryLimit int64
}

// A Controller reconciles Ingresses.
type Controller struct {
	config  Config
	listers *informers.Routing
	store   *proxyconfig.Store
	memory  *budget.Pool

	// instanceQueue holds instances, for syncHandler.
	instanceQueue *controller.Loop[types.NamespacedName]
	// statusQueue holds Ingresses, for syncStatus.
	statusQueue *controller.Loop[types.NamespacedName]

	dependencies dependencies.Tracker
	fetcher      dependencies.Fetcher
	results      resultStore
	warnings     warningLog
}

// NewController returns a controller. The listers must have synced before Run is called.
func NewController(config Config, listers *informers.Routing, store *proxyconfig.Store) *Controller {
	c := &Controller{config: config, listers: listers, store: store, memory: store.MemoryPool(config.MemoryLimit)}
	c.instanceQueue = controller.NewLoop("ingress", config.Queue, c.syncHandler)
	c.statusQueue = controller.NewLoop("ingress-status", config.Queue, c.syncStatus)
	store.OnState(c.handleState)
	c.fetcher = dependencies.NewFetcher(config.Kube, listers, config.MemoryLimit)
	c.memory.OnOutdated(func(consumer budget.Consumer) {
		if consumer.Ingresses {
			c.instanceQueue.Add(types.NamespacedName{Namespace: consumer.Namespace, Name: consumer.Name})
		}
	})
	return c
}

// Run reconciles until the context ends. The Gateway controller must already run, because it passes on the changes of endpoints.
func (c *Controller) Run(ctx context.Context, started func()) error {
	// Only the leader adds the handlers. A cache replays its objects to a new handler, which queues everything.
	l := c.listers
	l.Instances.AddEventHandler(c.handleInstance)
	l.IngressClasses.AddEventHandler(func(_, _ *networkingv1.IngressClass) { c.enqueueAll() })
	l.Ingresses.AddEventHandler(c.handleIngress)
	l.Services.AddEventHandler(c.handleService)
	l.EndpointSlices.AddEventHandler(c.handleEndpointSlice)
	l.Secrets.AddEventHandler(c.metadataHandler(translate.KindSecret))
	l.ConfigMaps.AddEventHandler(c.metadataHandler(translate.KindConfigMap))
	l.IngressClasses.OnSynced(c.enqueueAll)
	l.Ingresses.OnSynced(c.enqueueAll)
	l.Services.OnSynced(c.enqueueAll)
	started()

	var workers sync.WaitGroup
	workers.Go(func() { c.instanceQueue.Run(ctx) })
	workers.Go(func() { c.statusQueue.Run(ctx) })
	workers.Wait()
	return nil
}

func nameOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (c *Controller) placements() translator.Placements {
	return translator.Place(c.listers.IngressClasses.List(), c.config.Options, c.config.Namespace)
}

// enqueueAll queues every instance that has or had Ingresses, and the status of every Ingress.
func (c *Controller) enqueueAll() {
	for _, instance := range c.results.instances() {
		c.instanceQueue.Add(instance)
	}
	for _, placement := range c.placements() {
		if placement.Problem == "" {
			c.instanceQueue.Add(placement.Instance)
		}
	}
	for _, ingress := range c.listers.Ingresses.List() {
		c.statusQueue.Add(nameOf(ingress))
	}
}

func (c *Controller) handleIngress(old, ingress *networkingv1.Ingress) {
	key := nameOf(cmp.Or(ingress, old))
	c.statusQueue.Add(key)
	if old != nil && ingress != nil && sameInput(old, ingress) {
		return
	}
	placements := c.placements()
	for _, version := range []*networkingv1.Ingress{old, ingress} {
		if version == nil {
			continue
		}
		if placement, served := placements[translator.ClassOf(version)]; served && placement.Problem == "" {
			c.instanceQueue.AddUrgent(placement.Instance)
		}
		c.enqueueDependents(translate.Ref{Kind: translator.KindIngressClass, NamespacedName: types.NamespacedName{Name: translator.ClassOf(version)}})
	}
}

// sameInput reports whether two versions of an Ingress have the same translation.
func sameInput(a, b *networkingv1.Ingress) bool {
	return a == b || a.UID == b.UID && a.Generation == b.Generation && maps.Equal(a.Annotations, b.Annotations)
}

func (c *Controller) handleInstance(old, instance *v1alpha1.GatewayInstance) {
	if old != nil && instance != nil && inputFieldsOf(old) == inputFieldsOf(instance) {
		return
	}
	object := cmp.Or(instance, old)
	key := nameOf(object)
	if object.Status.Ingress != nil || c.results.get(key).result != nil || len(c.placements().ClassesOn(key)) > 0 {
		c.instanceQueue.AddUrgent(key)
	}
}

// inputFields are the parts of an instance that a sync reads.
type inputFields struct {
	uid                              types.UID
	generation                       int64
	gateway                          string
	hasIngresses, dropsWhatIsUnknown bool
}

func inputFieldsOf(instance *v1alpha1.GatewayInstance) inputFields {
	return inputFields{
		uid:                instance.UID,
		generation:         instance.Generation,
		gateway:            instance.Status.Gateway,
		hasIngresses:       instance.Status.Ingress != nil,
		dropsWhatIsUnknown: dropsUnwatched(instance),
	}
}

func (c *Controller) enqueueDependents(ref translate.Ref) {
	for _, instance := range c.dependencies.DependentsOf(ref) {
		c.instanceQueue.AddUrgent(instance)
	}
}

func (c *Controller) handleService(old, service *corev1.Service) {
	if old == nil || service == nil || !equality.Semantic.DeepEqual(old.Spec, service.Spec) {
		c.enqueueDependents(translate.NewRef(translate.KindService, cmp.Or(service, old)))
	}
}

func (c *Controller) handleEndpointSlice(old, slice *discoveryv1.EndpointSlice) {
	cache := c.listers.EndpointSlices
	for _, service := range slices.Concat(cache.ReferencesOf(old), cache.ReferencesOf(slice)) {
		c.enqueueDependents(translate.Ref{Kind: translate.KindEndpointSlice, NamespacedName: service.NamespacedName})
	}
}

func (c *Controller) metadataHandler(kind translate.Kind) func(old, object *metav1.PartialObjectMetadata) {
	return func(old, object *metav1.PartialObjectMetadata) {
		c.enqueueDependents(translate.NewRef(kind, cmp.Or(object, old)))
	}
}

// handleState records the state that a sync of an instance has reported, and queues the statuses that depend on it.
func (c *Controller) handleState(instance types.NamespacedName, state proxyconfig.State) {
	if state.Ingress != nil {
		c.enqueueStatuses(c.results.setState(instance, state))
	}
}

func (c *Controller) enqueueStatuses(ingresses []types.NamespacedName) {
	for _, ingress := range ingresses {
		c.statusQueue.Add(ingress)
	}
}
