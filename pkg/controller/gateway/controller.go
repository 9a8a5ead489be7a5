// Package gateway serves Gateway API.
//
// It has four work queues. The first translates a Gateway and its routes into a model. The second makes that
// model the source of the Gateway's instance. The third writes the status of Gateways, routes and policies.
// The fourth writes the defaults of a class into instances.
package gateway

import (
	"cmp"
	"context"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/internal/dependencies"
	"gatehouse.dev/gatehouse/pkg/internal/endpoints"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// A Controller reconciles Gateway API's objects and TrafficPolicies.
type Controller struct {
	config  Config
	listers *informers.Routing
	store   *proxyconfig.Store
	// servedKeyPairs is store.ServedKeyPairs, unless the deprecated constructor has replaced it.
	servedKeyPairs func(instance pki.Identity) proxyconfig.KeyPairLookup

	// gatewayQueue holds Gateways, for syncHandler.
	gatewayQueue *controller.Loop[types.NamespacedName]
	// sourceQueue holds instances, for syncSource. Nothing else sets a source, so two Gateways cannot overwrite each other's.
	sourceQueue *controller.Loop[types.NamespacedName]
	// statusQueue holds objects of any kind, for syncStatus. It is separate so that no route waits for the status of a thousand others.
	statusQueue *controller.Loop[translate.Ref]
	// defaultsQueue holds instances, for syncDefaults. classRollouts spaces out the changes that restart pods.
	defaultsQueue *controller.Loop[types.NamespacedName]
	classRollouts *rate.Limiter
	classWrites   classWrites

	dependencies dependencies.Tracker
	fetcher      dependencies.Fetcher
	results      *resultStore
	lastGateways lastGateways
	memory       *budget.Pool
	startedAt    time.Time
}

// NewController returns a controller. The listers must have synced before Run is called.
func NewController(config Config, listers *informers.Routing, store *proxyconfig.Store) *Controller {
	c := &Controller{config: config, listers: listers, store: store, servedKeyPairs: store.ServedKeyPairs, results: newResultStore()}
	c.fetcher = dependencies.NewFetcher(config.Kube, listers, config.MemoryLimit)
	c.memory = store.MemoryPool(config.MemoryLimit)
	c.memory.OnOutdated(c.handleOutdatedShare)
	c.gatewayQueue = controller.NewLoop("gateway", config.Queue, c.syncHandler)
	c.sourceQueue = controller.NewLoop("gateway-source", config.Queue, c.syncSource)
	c.statusQueue = controller.NewLoop("gateway-status", config.Queue, c.syncStatus)
	c.defaultsQueue = controller.NewLoop("gateway-defaults", config.Queue, c.syncDefaults)
	c.classRollouts = rate.NewLimiter(rate.Every(config.ClassRolloutInterval), 1)
	store.OnState(c.handleState)
	return c
}

// Run reconciles until the context ends. It calls started once each existing Gateway has been synced.
func (c *Controller) Run(ctx context.Context, started func()) error {
	c.startedAt = time.Now()
	// Only the leader adds the handlers. A cache replays its objects to a new handler, which queues everything.
	c.addEventHandlers()

	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { c.gatewayQueue.Run(ctx) })
	workers.Go(func() { c.sourceQueue.Run(ctx) })
	workers.Go(func() { c.statusQueue.Run(ctx) })
	workers.Go(func() { c.defaultsQueue.Run(ctx) })

	gateways := c.listers.Gateways.List()
	allSynced := func(context.Context) (bool, error) {
		gateways = slices.DeleteFunc(gateways, func(gateway *gatewayv1.Gateway) bool { return !c.awaitsFirstSync(nameOf(gateway)) })
		return len(gateways) == 0, nil
	}
	if wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, allSynced) == nil {
		started()
	}
	return nil
}

func (c *Controller) awaitsFirstSync(gateway types.NamespacedName) bool {
	return c.results.get(gateway).result == nil && c.listers.Gateways.Get(gateway) != nil
}

func (c *Controller) addEventHandlers() {
	l := c.listers
	addEventHandlerFor(c, translate.KindGatewayClass, l.GatewayClasses)
	addEventHandlerFor(c, translate.KindGateway, l.Gateways)
	addEventHandlerFor(c, translate.KindListenerSet, l.ListenerSets)
	addEventHandlerFor(c, translate.KindHTTPRoute, l.HTTPRoutes)
	addEventHandlerFor(c, translate.KindGRPCRoute, l.GRPCRoutes)
	addEventHandlerFor(c, translate.KindTLSRoute, l.TLSRoutes)
	addEventHandlerFor(c, translate.KindTCPRoute, l.TCPRoutes)
	addEventHandlerFor(c, translate.KindUDPRoute, l.UDPRoutes)
	addEventHandlerFor(c, translate.KindBackendTLSPolicy, l.BackendTLSPolicies)
	addEventHandlerFor(c, translate.KindTrafficPolicy, l.TrafficPolicies)
	addMetadataHandler(c, translate.KindNamespace, l.Namespaces)
	addMetadataHandler(c, translate.KindSecret, l.Secrets)
	addMetadataHandler(c, translate.KindConfigMap, l.ConfigMaps)
	l.ClassParameters.AddEventHandler(c.handleClassParameters)
	l.CRDs.AddEventHandler(c.handleCRD)
	l.ReferenceGrants.AddEventHandler(c.handleReferenceGrant)
	l.Services.AddEventHandler(c.handleService)
	l.EndpointSlices.AddEventHandler(c.handleEndpointSlice)
	l.ResolveExternalNames(c.config.ExternalNames, net.DefaultResolver, c.endpointsChanged)
	l.Instances.AddEventHandler(c.handleInstance)
	l.UDPRoutes.OnSynced(c.enqueueAllGateways) // their UDP listeners may say that the permission is missing
	if c.config.Class != "" {
		l.GatewayClasses.OnSynced(func() { c.statusQueue.Add(clusterRef(translate.KindGatewayClass, c.config.Class)) })
	}
}

func (c *Controller) enqueueAllGateways() {
	for _, gateway := range c.listers.Gateways.List() {
		c.gatewayQueue.Add(nameOf(gateway))
	}
}

// enqueueDependents queues the Gateways whose last sync read the object, or the list of objects that refer to it.
func (c *Controller) enqueueDependents(ref translate.Ref) {
	for _, gateway := range c.dependencies.DependentsOf(ref) {
		c.gatewayQueue.AddUrgent(gateway)
	}
}

// addEventHandlerFor handles a kind that has a spec and a status. Every event queues the object's status.
// A creation, a deletion or a change of the spec or of selected labels also queues the Gateways that depend on the object or on what it refers to.
func addEventHandlerFor[T controller.Object](c *Controller, kind translate.Kind, cache *informers.Cache[T]) {
	cache.AddEventHandler(func(old, object T) {
		ref := translate.NewRef(kind, cmp.Or(object, old))
		c.statusQueue.Add(ref)
		if sameGeneration(old, object) && !c.labelsMatter(ref, old, object) {
			return
		}
		if kind == translate.KindGateway {
			c.gatewayQueue.AddUrgent(ref.NamespacedName)
		}
		c.enqueueDependents(ref)
		for _, target := range slices.Concat(cache.ReferencesOf(old), cache.ReferencesOf(object)) {
			c.enqueueDependents(target)
		}
		// The status of a policy says whether its targets exist.
		for _, policy := range slices.Concat(c.listers.TrafficPolicies.ByReference(ref), c.listers.TrafficPolicies.ByReference(ref.AnyOfKind())) {
			c.statusQueue.Add(translate.NewRef(translate.KindTrafficPolicy, policy))
		}
	})
}

// labelsMatter reports whether an event changes labels by which a policy could select the object.
// A policy that arrives later, or has just gone, queues the same Gateways itself.
func (c *Controller) labelsMatter(ref translate.Ref, old, object metav1.Object) bool {
	return !maps.Equal(old.GetLabels(), object.GetLabels()) && len(c.listers.TrafficPolicies.ByReference(ref.AnyOfKind())) > 0
}

// sameGeneration reports whether an event only changes status or metadata.
func sameGeneration[T controller.Object](old, object T) bool {
	var none T
	return old != none && object != none && old.GetUID() == object.GetUID() && old.GetGeneration() == object.GetGeneration()
}

func addMetadataHandler(c *Controller, kind translate.Kind, cache *informers.Cache[*metav1.PartialObjectMetadata]) {
	cache.AddEventHandler(func(old, object *metav1.PartialObjectMetadata) {
		c.enqueueDependents(translate.NewRef(kind, cmp.Or(object, old)))
	})
}

func (c *Controller) handleReferenceGrant(old, grant *gatewayv1.ReferenceGrant) {
	if !sameGeneration(old, grant) {
		namespace := cmp.Or(grant, old).Namespace
		c.enqueueDependents(clusterRef(translate.KindNamespace, namespace))
		c.store.GrantsChanged(namespace)
	}
}

func (c *Controller) handleService(old, service *corev1.Service) {
	if old == nil || service == nil || !equality.Semantic.DeepEqual(old.Spec, service.Spec) {
		name := nameOf(cmp.Or(service, old))
		c.enqueueDependents(refOf(translate.KindService, name))
		c.endpointsChanged(name)
		c.enqueueRoutesTo(name, backendStatusDelay)
	}
}

func (c *Controller) handleEndpointSlice(old, slice *discoveryv1.EndpointSlice) {
	cache := c.listers.EndpointSlices
	for _, service := range slices.Compact(slices.Concat(cache.ReferencesOf(old), cache.ReferencesOf(slice))) {
		c.endpointsChanged(service.NamespacedName)
		if !endpoints.SameProblems(old, slice) {
			c.enqueueRoutesTo(service.NamespacedName, backendStatusDelayFor(slice))
		}
	}
}

func (c *Controller) endpointsChanged(service types.NamespacedName) {
	c.store.EndpointsChanged(service)
	// A Gateway depends on endpoints only if a policy names the Service, as an authorization service for example.
	c.enqueueDependents(refOf(translate.KindEndpointSlice, service))
}

func (c *Controller) handleInstance(old, instance *v1alpha1.GatewayInstance) {
	if !sameGeneration(old, instance) {
		c.enqueueDefaults(instance, nil) // a user may have removed a value, which then takes its default again
	}
	// kubectl replace removes the values together with the annotation that enqueueDefaults looks for.
	if old != nil && instance != nil && old.Annotations[v1alpha1.AnnotationClassDefaults] != instance.Annotations[v1alpha1.AnnotationClassDefaults] {
		c.defaultsQueue.Add(nameOf(instance))
	}
	if old != nil && instance != nil && selectionFieldsOf(old) == selectionFieldsOf(instance) {
		return
	}
	name := nameOf(cmp.Or(instance, old))
	c.sourceQueue.Add(name)
	c.enqueueDependents(refOf(translate.KindGatewayInstance, name))
}

// selectionFields are the parts of an instance that a sync of a Gateway reads.
type selectionFields struct {
	uid             types.UID
	owner           types.UID
	gatewayClass    string
	paused          bool
	refusesGateways bool
	dropUnwatched   bool
	memoryLimit     int64
	shared          bool
	// store lacks its secretRef, which is a pointer. storeSecret replaces that.
	store       v1alpha1.RateLimitStore
	storeSecret v1alpha1.SecretReference
}

func selectionFieldsOf(instance *v1alpha1.GatewayInstance) selectionFields {
	fields := selectionFields{
		uid:             instance.UID,
		gatewayClass:    instance.Status.GatewayClass,
		paused:          instance.Spec.Paused,
		refusesGateways: instance.Status.Ingress != nil && !instance.Spec.Ingress.ShareWithGateway,
		shared:          instance.Spec.Ingress.ShareWithGateway,
		dropUnwatched:   dropsUnwatched(instance),
		memoryLimit:     gatewayplan.ProxyMemoryLimit(instance),
	}
	if store := instance.Spec.RateLimitStore; store != nil {
		fields.store = *store
		fields.store.SecretRef = nil
		fields.storeSecret = ptr.Deref(store.SecretRef, v1alpha1.SecretReference{})
	}
	if owner := gatewayplan.OwningGateway(instance); owner != nil {
		fields.owner = owner.UID
	}
	return fields
}

// handleState records the state that a sync of an instance has reported, and queues the statuses that depend on it.
func (c *Controller) handleState(instance types.NamespacedName, state proxyconfig.State) {
	if state.Source.Gateway == nil {
		return
	}
	gateway := types.NamespacedName{Namespace: instance.Namespace, Name: state.Source.Gateway.Gateway}
	c.enqueueStatuses(gateway, c.results.setState(gateway, instance.Name, state))
}

func (c *Controller) enqueueStatuses(gateway types.NamespacedName, attached []translate.Ref) {
	c.statusQueue.AddUrgent(refOf(translate.KindGateway, gateway))
	for _, ref := range attached {
		c.statusQueue.Add(ref)
	}
}
