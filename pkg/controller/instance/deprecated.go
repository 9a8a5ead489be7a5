package instance

import (
	"context"
	"net/netip"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/gateway"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/internal/children"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// New returns a controller with informers and a store of its own. Serve and RunCaches must be called before Run.
//
// Deprecated: Use NewController.
func New(config Config) (*Controller, error) {
	factories := informers.NewFactories(config.Kube, config.Gatehouse, config.Namespaces, config.Resync)
	return NewController(config, factories, proxyconfig.NewStore(config.StoreOptions()))
}

// RunCaches runs the informers until the context ends, and calls synced once their caches are full.
//
// Deprecated: Use informers.Factories.Run.
func (c *Controller) RunCaches(ctx context.Context, synced func()) error {
	return c.factories.Run(ctx, func() {
		// These callers run the Gateway controller first, so it cannot wait for Run to do this.
		c.rememberSavedConfigs()
		for _, l := range c.listers {
			_, _ = l.instances.Informer().AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[*v1alpha1.GatewayInstance]{
				UpdateFunc: func(_, instance *v1alpha1.GatewayInstance) { c.rememberSavedConfigOf(l, instance) },
			})
		}
		synced()
	})
}

// Informers returns the informers of GatewayInstances.
//
// Deprecated: Use informers.Factories.Instances.
func (c *Controller) Informers() []cache.SharedIndexInformer { return c.factories.Instances() }

// Store lets gateway.New share this controller's store.
//
// Deprecated: Pass one store to both NewController functions.
func (c *Controller) Store() *proxyconfig.Store { return c.store }

// Enqueue queues the instance ahead of routine work.
//
// Deprecated: The store queues an instance when its source changes.
func (c *Controller) Enqueue(key cache.ObjectName) { c.queue.AddUrgent(key) }

// ServedKeyPair returns the key pair that the instance's proxies have under the name, or nil.
//
// Deprecated: Use proxyconfig.Store.ServedKeyPairs.
func (c *Controller) ServedKeyPair(key cache.ObjectName, name string) *model.KeyPair {
	instance, found := c.listersOf(key.Namespace).instances.Get(key)
	secret, err := cache.ParseObjectName(name)
	if !found || err != nil {
		return nil
	}
	return c.store.ServedKeyPairs(proxyconfig.IdentityOf(instance))(secret.AsNamespacedName())
}

// Routing tells instances what their Gateways ask of them.
//
// Deprecated: Use proxyconfig.Store.
type Routing interface {
	BindingOf(*v1alpha1.GatewayInstance) *gateway.Binding
	Report(cache.ObjectName, gateway.Report)
	Permits(cache.ObjectName, model.Grant) bool
}

// Serve says where Gateways come from.
//
// Deprecated: Pass one store to both NewController functions.
func (c *Controller) Serve(routing Routing) {
	if shared, ok := routing.(interface{ Store() *proxyconfig.Store }); ok && shared.Store() == c.store {
		return
	}
	adapter := &routingAdapter{controller: c, routing: routing}
	c.configs = adapter
	c.store.SetResolver(adapter)
}

// A routingAdapter takes sources and grants from a Routing that does not share the store.
type routingAdapter struct {
	controller *Controller
	routing    Routing

	// Routing.Permits needs to know which instance asks, so one Sync runs at a time.
	mu      sync.Mutex
	syncing cache.ObjectName
}

func (a *routingAdapter) Source(id pki.Identity) proxyconfig.Source {
	instance, found := a.controller.listersOf(id.Namespace).instances.Get(cache.NewObjectName(id.Namespace, id.Name))
	if !found {
		return proxyconfig.Source{}
	}
	if binding := a.routing.BindingOf(instance); binding != nil {
		return proxyconfig.Source{Kind: proxyconfig.SourceGateway, Gateway: (*proxyconfig.GatewaySource)(binding)}
	}
	return proxyconfig.Source{Kind: proxyconfig.SourceNone}
}

func (a *routingAdapter) Sync(in proxyconfig.Input) proxyconfig.Result {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.syncing = cache.NewObjectName(in.ID.Namespace, in.ID.Name)
	return a.controller.store.Sync(in)
}

func (a *routingAdapter) Report(id pki.Identity, state proxyconfig.State) {
	if state.Source.Gateway == nil {
		return
	}
	key := cache.NewObjectName(id.Namespace, id.Name)
	service, _ := a.controller.listersOf(id.Namespace).services.Get(key)
	a.routing.Report(key, gateway.NewReport(types.NamespacedName(key), state, service)) //nolint:staticcheck // Routing needs the deprecated type.
}

func (a *routingAdapter) Permits(grant model.Grant) bool { return a.routing.Permits(a.syncing, grant) }

func (*routingAdapter) Addresses(model.ServicePort) ([]netip.AddrPort, bool) { return nil, false }

// A Preview is what the first sync would make of an instance.
//
// Deprecated: Use `kubectl gatehouse render`.
type Preview struct {
	// Children has a Secret without the proxies' certificate.
	Children      []metav1.Object
	Configuration *xds.Snapshot
	// Refused is why the Deployment would not be created, and Unsaved is why the configuration would not be saved.
	Refused, Unsaved error
}

// NewPreview uses no client. The binding may be nil.
//
// Deprecated: Use `kubectl gatehouse render`.
func NewPreview(config Config, instance *v1alpha1.GatewayInstance, binding *gateway.Binding) (*Preview, error) {
	initial, err := children.BuildInitial(instance, (*proxyconfig.GatewaySource)(binding), config.Images, config.MaxSavedBytes)
	if err != nil {
		return nil, err
	}
	return &Preview{
		Children:      initial.Objects,
		Configuration: initial.Configuration,
		Refused:       children.CheckImage(instance, config.AllowedRepositories),
		Unsaved:       initial.SaveError,
	}, nil
}
