package gateway

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/internal/children"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// New returns a controller with informers of its own. RunCaches must have synced before Run is called.
// It shares the store of Config.Instances, if that has one.
//
// Deprecated: Use NewController.
func New(config Config) (*Controller, error) {
	clients := informers.Clients{Kube: config.Kube, Metadata: config.Metadata, Gatehouse: config.Gatehouse, GatewayAPI: config.GatewayAPI}
	listers, err := informers.NewRouting(clients, config.Namespaces, config.Instances.Informers())
	if err != nil {
		return nil, err
	}
	if shared, ok := config.Instances.(interface{ Store() *proxyconfig.Store }); ok {
		shared.Store().SetResolver(listers)
		return NewController(config, listers, shared.Store()), nil
	}

	store := proxyconfig.NewStore(proxyconfig.Options{Server: &xds.Server{}})
	store.SetResolver(listers)
	store.OnSyncNeeded(func(instance types.NamespacedName, _ bool) { config.Instances.Enqueue(cache.ObjectName(instance)) })
	c := NewController(config, listers, store)
	c.servedKeyPairs = func(id pki.Identity) proxyconfig.KeyPairLookup {
		return func(secret types.NamespacedName) *model.KeyPair {
			return config.Instances.ServedKeyPair(cache.NewObjectName(id.Namespace, id.Name), secret.String())
		}
	}
	return c, nil
}

// RunCaches runs the informers until the context ends, and calls synced once their caches are full.
//
// Deprecated: Use informers.Routing.Run.
func (c *Controller) RunCaches(ctx context.Context, synced func()) error {
	return c.listers.Run(ctx, synced)
}

// Store lets the instance controller's Serve see that it shares this controller's store.
//
// Deprecated: Pass one store to both NewController functions.
func (c *Controller) Store() *proxyconfig.Store { return c.store }

// Endpoints returns the endpoints for the xDS server.
//
// Deprecated: proxyconfig.NewStore gives them to the server.
func (c *Controller) Endpoints() *xds.Endpoints { return c.store.Endpoints() }

// A Binding is what a Gateway asks of its instance.
//
// Deprecated: Use proxyconfig.GatewaySource.
type Binding proxyconfig.GatewaySource

// BindingOf returns nil unless the instance is known to serve a Gateway.
//
// Deprecated: Use proxyconfig.Store.Source, which tells "no Gateway" from "not known".
func (c *Controller) BindingOf(instance *v1alpha1.GatewayInstance) *Binding {
	// The results are complete when Run calls started, and the store's sources may not be.
	if gateway := c.gatewayForInstance(instance); gateway != nil {
		result := c.results.get(nameOf(gateway)).result
		if result != nil && result.instance == instance.Name && !result.held() {
			return (*Binding)(result.source.Gateway)
		}
	}
	return nil
}

// A Report is what an instance has made of a binding.
//
// Deprecated: Use proxyconfig.State.
type Report struct {
	Binding *Binding
	// Programmed is in Gateway API's terms.
	Programmed metav1.Condition
	// Service may be nil.
	Service *corev1.Service
}

// NewReport converts a state for the instance controller's adapter.
//
// Deprecated: Use proxyconfig.State.
func NewReport(instance types.NamespacedName, state proxyconfig.State, service *corev1.Service) Report {
	return Report{Binding: (*Binding)(state.Source.Gateway), Programmed: conditionOfState(instance.Name, state), Service: service}
}

// Report takes the outcome of an instance's sync.
//
// Deprecated: Use proxyconfig.Store.Report.
func (c *Controller) Report(instance cache.ObjectName, report Report) {
	state := proxyconfig.State{
		Source:    proxyconfig.Source{Kind: proxyconfig.SourceGateway, Gateway: (*proxyconfig.GatewaySource)(report.Binding)},
		Phase:     proxyconfig.Held,
		Message:   strings.TrimPrefix(report.Programmed.Message, messagePrefix(instance.Name)),
		Addresses: children.Addresses(report.Service),
	}
	switch {
	case report.Programmed.Status == metav1.ConditionTrue:
		state.Phase = proxyconfig.Applied
	case report.Programmed.Reason == string(gatewayv1.GatewayReasonInvalid):
		state.Reason = proxyconfig.ReasonRejected
	case report.Programmed.Reason == string(gatewayv1.GatewayReasonNoResources):
		state.Reason = proxyconfig.ReasonServiceNotApplied
	case report.Programmed.Status == metav1.ConditionUnknown:
		state.Phase = proxyconfig.Pending
		state.Reason = proxyconfig.ReasonNotObserved
	default:
		state.Phase = proxyconfig.Pending
		state.Reason = proxyconfig.ReasonAwaitingAcknowledgement
	}
	c.handleState(instance.AsNamespacedName(), state)
}

// Permits reports whether the grant holds, and has the instance synced once that may have changed.
//
// Deprecated: The store withdraws grants by itself.
func (c *Controller) Permits(instance cache.ObjectName, grant model.Grant) bool {
	return c.store.Permits(instance.AsNamespacedName(), grant)
}

// A Preview is what a sync would make of a Gateway.
//
// Deprecated: Use `kubectl gatehouse check` or `render`.
type Preview struct {
	Gateway *gatewayv1.Gateway
	Result  *translate.Result
	// Instance and Binding are nil if the Gateway would have no proxies.
	Instance *v1alpha1.GatewayInstance
	Binding  *Binding
}

// Previews takes the objects to be the whole Kubernetes cluster, and the class of the configuration to exist. It uses no client.
//
// Deprecated: Use `kubectl gatehouse check` or `render`.
func Previews(config Config, objects []metav1.Object, now time.Time) (previews []Preview) {
	for _, plan := range gatewayplan.ForObjects(objects, config.ControllerName, config.Class, config.planOptions(), now) {
		previews = append(previews, Preview{Gateway: plan.Gateway, Result: plan.Translation, Instance: plan.Instance, Binding: (*Binding)(plan.Source)})
	}
	return previews
}

// Instances is the controller that runs the proxies.
//
// Deprecated: Pass one store to both NewController functions.
type Instances interface {
	// Informers hold every GatewayInstance.
	Informers() []cache.SharedIndexInformer
	// Enqueue has the instance synced soon.
	Enqueue(cache.ObjectName)
	// ServedKeyPair returns what the instance's proxies have under the name, or nil.
	ServedKeyPair(instance cache.ObjectName, name string) *model.KeyPair
}
