// Package multicluster keeps the shadows of each MultiClusterGateway in its members, and their addresses in DNS.
//
// The syncHandler never waits for a member. It reads each member's caches, and hands the member an intent. Each member has its own
// work queue, which carries the intents out. What must survive a restart is in the source's status, and is written before it is acted on.
package multicluster

import (
	"context"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	gatewayclient "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned"
	platformclient "gatehouse.dev/gatehouse/pkg/generated/platform/clientset/versioned"
	platforminformers "gatehouse.dev/gatehouse/pkg/generated/platform/informers/externalversions/gatehouse/v1alpha1"
	listers "gatehouse.dev/gatehouse/pkg/generated/platform/listers/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/registry"
)

const fieldManager = "gatehouse"

// A Registry holds DNS names. *registry.Zone implements it.
type Registry interface {
	Name(namespace, name string) string
	Ensure(ctx context.Context, record registry.Record, reclaim bool) error
	Remove(ctx context.Context, record registry.Record) error
}

// Config holds the controller's dependencies and settings.
type Config struct {
	Kube     kubernetes.Interface
	Platform platformclient.Interface
	// Namespace is the operator's own, which holds the members' Secrets.
	Namespace string
	Queue     controller.Options
	Resync    time.Duration
	// Registry is nil without a DNS server.
	Registry Registry
	TTL      time.Duration
	// Fence wraps the transport to each member, so that only the leader writes. It may be nil.
	Fence func(http.RoundTripper) http.RoundTripper
}

// memberClients are the clients for one member.
type memberClients struct {
	gatehouse  versioned.Interface
	gatewayAPI gatewayclient.Interface
}

// A Controller reconciles MultiClusterGateways.
type Controller struct {
	config  Config
	queue   *controller.Loop[types.NamespacedName]
	lister  listers.MultiClusterGatewayLister
	sources cache.SharedIndexInformer
	secrets coreinformers.SecretIndexInformer
	prober  *prober
	// connect is newMemberClients, except in tests.
	connect func(*rest.Config) (memberClients, error)

	// mu guards members and checkedAt.
	mu      sync.Mutex
	members map[string]*member
	// checkedAt is when each source's DNS name was last found to be right.
	checkedAt map[types.NamespacedName]time.Time
}

// NewController returns a controller.
func NewController(config Config) *Controller {
	c := &Controller{config: config, connect: newMemberClients, members: map[string]*member{}, checkedAt: map[types.NamespacedName]time.Time{}}
	c.queue = controller.NewLoop("multicluster", config.Queue, c.syncHandler)
	c.prober = newProber(c.queue.AddUrgent)
	c.sources = platforminformers.NewMultiClusterGatewayInformer(config.Platform, metav1.NamespaceAll, config.Resync, cache.Indexers{})
	c.lister = listers.NewMultiClusterGatewayLister(c.sources.GetIndexer())
	c.secrets = coreinformers.NewTypedFilteredSecretInformer(config.Kube, config.Namespace, 0, nil, func(options *metav1.ListOptions) {
		options.LabelSelector = v1alpha1.LabelMember + "=true"
	})
	return c
}

// Run reconciles until the context ends. It idles while the CRD or the permission to read it is missing.
func (c *Controller) Run(ctx context.Context, started func()) error {
	var running sync.WaitGroup
	defer running.Wait()
	defer c.prober.stop()
	if err := c.sources.SetWatchErrorHandlerWithContext(controller.LogOnceIfUnavailable("MultiClusterGateways")); err != nil {
		return err
	}
	_, err := cache.NewTypedSharedIndexInformer[*v1alpha1.MultiClusterGateway](c.sources).AddTypedEventHandler(enqueueing[*v1alpha1.MultiClusterGateway](c.queue.Add))
	if err != nil {
		return err
	}
	setMember := func(secret *corev1.Secret) { c.setMember(ctx, &running, secret) }
	secrets, err := c.secrets.AddTypedEventHandler(coreinformers.SecretHandlerFuncs{
		AddFunc:    setMember,
		UpdateFunc: func(_, secret *corev1.Secret) { setMember(secret) },
		DeleteFunc: func(deleted coreinformers.DeletedSecret) { c.removeMember(deleted.GetName()) },
	})
	if err != nil {
		return err
	}
	started()

	running.Go(func() { c.sources.RunWithContext(ctx) })
	// A member must not look at its shadows before the sources are known, nor a source at the members before those are.
	if cache.WaitFor(ctx, "", c.sources.HasSyncedChecker()) {
		running.Go(func() { c.secrets.RunWithContext(ctx) })
		cache.WaitFor(ctx, "", secrets.HasSyncedChecker())
	}
	c.queue.Run(ctx)
	return nil
}

// enqueueing returns a handler that passes on the name of each object that changes.
func enqueueing[T object](enqueue func(types.NamespacedName)) cache.TypedResourceEventHandlerFuncs[T] {
	return cache.TypedResourceEventHandlerFuncs[T]{
		AddFunc:    func(object T) { enqueue(cache.MetaObjectToName(object).AsNamespacedName()) },
		UpdateFunc: func(_, object T) { enqueue(cache.MetaObjectToName(object).AsNamespacedName()) },
		DeleteFunc: func(deleted cache.DeletedObject[T]) {
			enqueue(types.NamespacedName{Namespace: deleted.GetNamespace(), Name: deleted.GetName()})
		},
	}
}

func (c *Controller) enqueueAll() {
	sources, _ := c.lister.List(labels.Everything()) // a lister's List cannot fail
	for _, source := range sources {
		c.queue.Add(cache.MetaObjectToName(source).AsNamespacedName())
	}
}
