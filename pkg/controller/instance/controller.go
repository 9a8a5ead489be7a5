// Package instance reconciles GatewayInstances: their children, their Envoy configuration, their DNS names and their status.
package instance

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// A Controller reconciles GatewayInstances.
type Controller struct {
	config    Config
	factories informers.Factories
	// listers are by namespace. The key metav1.NamespaceAll covers every namespace.
	listers map[string]*listers
	queue   *controller.Loop[cache.ObjectName]

	store *proxyconfig.Store
	// configs is the store too, unless a program for an earlier release has put an adapter around it.
	configs   configStore
	registrar *registrar
	states    instanceStates
	// imageUpdates spaces out the moves to new default images.
	imageUpdates *rate.Limiter
	startedAt    time.Time
}

type configStore interface {
	Source(pki.Identity) proxyconfig.Source
	Sync(proxyconfig.Input) proxyconfig.Result
	Report(pki.Identity, proxyconfig.State)
}

// NewController requests its informers from the factories, which must have synced before Run is called.
func NewController(config Config, factories informers.Factories, store *proxyconfig.Store) (*Controller, error) {
	c := &Controller{
		config:       config,
		factories:    factories,
		listers:      map[string]*listers{},
		store:        store,
		configs:      store,
		imageUpdates: rate.NewLimiter(rate.Every(config.UpdateInterval), 1),
	}
	c.queue = controller.NewLoop("instance", config.Queue, c.syncHandler)
	c.registrar = newRegistrar(config, c.queue.Add)
	store.OnSyncNeeded(c.enqueue)

	for _, factory := range factories {
		l, err := newListers(factory)
		if err != nil {
			return nil, err
		}
		if err := c.trackSavedConfigs(l); err != nil {
			return nil, err
		}
		c.listers[factory.Namespace] = l
	}
	return c, nil
}

// Run reconciles until the context ends, and returns once no sync is in flight.
func (c *Controller) Run(ctx context.Context, started func()) error {
	c.startedAt = time.Now()
	c.rememberSavedConfigs()
	// Only the leader adds the handlers. An informer replays its cache to a new handler, which queues every instance.
	for _, l := range c.listers {
		if err := c.addEventHandlers(l); err != nil {
			return err
		}
	}
	started()

	var workers sync.WaitGroup
	workers.Go(func() { c.queue.Run(ctx) })
	workers.Go(func() { c.registrar.queue.Run(ctx) })
	workers.Wait()
	return nil
}

// EnqueueAll queues every instance. A new CA needs this, because it must reach every Secret.
func (c *Controller) EnqueueAll() {
	for _, l := range c.listers {
		for _, instance := range l.listInstances() {
			c.queue.Add(cache.MetaObjectToName(instance))
		}
	}
}

func (c *Controller) enqueue(instance types.NamespacedName, urgent bool) {
	if urgent {
		c.queue.AddUrgent(cache.ObjectName(instance))
	} else {
		c.queue.Add(cache.ObjectName(instance))
	}
}

// addEventHandlers queues changes to existing objects ahead of new objects and resyncs, so that a repair never waits for a large import.
func (c *Controller) addEventHandlers(l *listers) error {
	_, instancesErr := l.instances.Informer().AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[*v1alpha1.GatewayInstance]{
		AddFunc:    func(instance *v1alpha1.GatewayInstance) { c.queue.Add(cache.MetaObjectToName(instance)) },
		UpdateFunc: c.updateInstance,
		DeleteFunc: func(deleted cache.DeletedObject[*v1alpha1.GatewayInstance]) { c.queue.Add(deleted.GetObjectName()) },
	})
	_, podsErr := l.pods.AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[*corev1.Pod]{
		AddFunc:    c.enqueueForPod,
		UpdateFunc: func(_, pod *corev1.Pod) { c.enqueueForPod(pod) },
		DeleteFunc: func(deleted cache.DeletedObject[*corev1.Pod]) { c.enqueueForPod(deleted.OptionalObj) },
	})
	sameName := func(name string) string { return name }
	return errors.Join(instancesErr, podsErr,
		addChildHandler(c.queue, l.deployments, sameName),
		addChildHandler(c.queue, l.services, sameName),
		addChildHandler(c.queue, l.disruptionBudgets, sameName),
		addChildHandler(c.queue, l.secrets, resources.InstanceOfSecret),
	)
}

// updateInstance ignores changes of status alone. Syncing on the controller's own write would defeat the backoff of a failing sync.
func (c *Controller) updateInstance(old, instance *v1alpha1.GatewayInstance) {
	key := cache.MetaObjectToName(instance)
	switch {
	case old == instance: // a periodic resync
		c.queue.Add(key)
	case old.UID != instance.UID, old.Generation != instance.Generation,
		!maps.Equal(old.Annotations, instance.Annotations), !slices.Equal(old.Finalizers, instance.Finalizers):
		c.queue.AddUrgent(key)
	}
}

func (c *Controller) enqueueForPod(pod *corev1.Pod) {
	if pod != nil {
		c.queue.AddUrgent(cache.NewObjectName(pod.Namespace, pod.Labels[v1alpha1.LabelInstance]))
	}
}

// addChildHandler finds the instance by name and not by owner reference.
// That way it also sees a conflicting object go away, and needs nothing from a tombstone.
func addChildHandler[T controller.Object](queue *controller.Loop[cache.ObjectName], view *controller.View[T], instanceName func(string) string) error {
	keyOf := func(child cache.ObjectName) cache.ObjectName {
		return cache.NewObjectName(child.Namespace, instanceName(child.Name))
	}
	_, err := view.Informer().AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[T]{
		AddFunc:    func(child T) { queue.Add(keyOf(cache.MetaObjectToName(child))) },
		UpdateFunc: func(_, child T) { queue.AddUrgent(keyOf(cache.MetaObjectToName(child))) },
		DeleteFunc: func(deleted cache.DeletedObject[T]) { queue.AddUrgent(keyOf(deleted.GetObjectName())) },
	})
	return err
}
