package multicluster

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayinformers "sigs.k8s.io/gateway-api/pkg/client/informers/externalversions/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	gatehouseinformers "gatehouse.dev/gatehouse/pkg/generated/informers/externalversions/gatehouse/v1alpha1"
)

const (
	heartbeatInterval = 2 * time.Second
	heartbeatTimeout  = 5 * time.Second
	// cacheTimeout is how long a member that answers may take to list its shadows.
	cacheTimeout = 30 * time.Second
)

// A member is the hub's connection to one Kubernetes cluster.
type member struct {
	hub    *Controller
	secret atomic.Pointer[corev1.Secret]
	stop   context.CancelFunc
	queue  *controller.Loop[types.NamespacedName]
	link   atomic.Pointer[link]

	mu      sync.Mutex
	intents map[types.NamespacedName]*intent
}

// A link is the immutable state of the connection. With neither a session nor a problem, the first attempt is still running.
type link struct {
	session     *session
	problem     string
	lastReached time.Time
}

// A session lasts while the member answers. Its caches end with it, so nothing is ever read from a cache that has missed an outage.
type session struct {
	memberClients
	ctx                 context.Context
	hubID               string
	gateways, instances cache.Store
	// written has the generation of each shadow after the hub's last write. A member may prune or default what it is sent.
	written sync.Map
}

func newMember(hub *Controller, secret *corev1.Secret, stop context.CancelFunc) *member {
	m := &member{hub: hub, stop: stop, intents: map[types.NamespacedName]*intent{}}
	m.secret.Store(secret)
	m.link.Store(&link{})
	options := hub.config.Queue
	options.Transient = true
	m.queue = controller.NewLoop("member", options, m.syncShadows)
	return m
}

func (m *member) run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { m.queue.Run(ctx) })
	clients, err := m.hub.clientsFor(m.secret.Load())
	if err != nil {
		m.setUnreachable(ctx, err)
		return
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) { m.setUnreachable(ctx, m.runSession(ctx, clients)) }, heartbeatInterval)
}

// setUnreachable keeps the first cause of an outage. Later ones vary, and each would be written to every source's status.
func (m *member) setUnreachable(ctx context.Context, err error) {
	before := m.link.Load()
	if ctx.Err() != nil || before.problem != "" {
		return
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	klog.FromContext(ctx).Info("The member is unreachable", "cause", err)
	m.link.Store(&link{problem: err.Error(), lastReached: before.lastReached})
	m.hub.enqueueAll()
}

// runSession returns once the member fails to answer.
func (m *member) runSession(ctx context.Context, clients memberClients) error {
	var informers sync.WaitGroup
	defer informers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := clients.heartbeat(ctx); err != nil {
		return err
	}
	hubID, err := m.hub.hubID(ctx)
	if err != nil {
		return err
	}

	onlyShadows := func(options *metav1.ListOptions) { options.LabelSelector = v1alpha1.LabelHub + "=" + hubID }
	gateways := gatewayinformers.NewFilteredGatewayInformer(clients.gatewayAPI, metav1.NamespaceAll, 0, nil, onlyShadows)
	instances := gatehouseinformers.NewFilteredGatewayInstanceInformer(clients.gatehouse, metav1.NamespaceAll, 0, nil, onlyShadows)
	_, gatewayErr := cache.NewTypedSharedIndexInformer[*gatewayv1.Gateway](gateways).AddTypedEventHandler(enqueueing[*gatewayv1.Gateway](m.hub.queue.Add))
	_, instanceErr := cache.NewTypedSharedIndexInformer[*v1alpha1.GatewayInstance](instances).
		AddTypedEventHandler(enqueueing[*v1alpha1.GatewayInstance](m.hub.queue.Add))
	if err := errors.Join(gatewayErr, instanceErr); err != nil {
		return err
	}
	informers.Go(func() { gateways.RunWithContext(ctx) })
	informers.Go(func() { instances.RunWithContext(ctx) })
	filling, stopFilling := context.WithTimeout(ctx, cacheTimeout)
	defer stopFilling()
	if !cache.WaitFor(filling, "", gateways.HasSyncedChecker(), instances.HasSyncedChecker()) {
		return errors.New("its Gateways and GatewayInstances cannot be listed")
	}

	s := &session{memberClients: clients, ctx: ctx, hubID: hubID, gateways: gateways.GetStore(), instances: instances.GetStore()}
	m.link.Store(&link{session: s, lastReached: time.Now()})
	klog.FromContext(ctx).Info("The member is reachable")
	m.hub.enqueueAll()
	// This finds the shadows whose source has gone.
	for _, key := range slices.Concat(s.gateways.ListKeys(), s.instances.ListKeys()) {
		if name, err := cache.ParseObjectName(key); err == nil {
			m.hub.queue.Add(name.AsNamespacedName())
		}
	}
	return wait.PollUntilContextCancel(ctx, heartbeatInterval, false, func(ctx context.Context) (bool, error) {
		err := clients.heartbeat(ctx)
		if err == nil {
			m.link.Store(&link{session: s, lastReached: time.Now()})
		}
		return false, err
	})
}

// heartbeat reads from the member's datastore, so it also fails for revoked credentials and for a missing CRD.
func (c memberClients) heartbeat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	_, err := c.gatewayAPI.GatewayV1().Gateways(metav1.NamespaceAll).List(ctx, metav1.ListOptions{Limit: 1})
	return err
}

// shadowsOf reads the caches.
func (s *session) shadowsOf(key types.NamespacedName) shadows {
	return shadows{gateway: cachedShadow[*gatewayv1.Gateway](s, s.gateways, key), instance: cachedShadow[*v1alpha1.GatewayInstance](s, s.instances, key)}
}

func cachedShadow[T metav1.Object](s *session, store cache.Store, key types.NamespacedName) (shadow T) {
	if object, found, _ := store.GetByKey(key.String()); found && object.(T).GetLabels()[v1alpha1.LabelHub] == s.hubID {
		return object.(T)
	}
	return shadow
}
