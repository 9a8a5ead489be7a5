package informers

import (
	"context"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/controller"
)

// A resource runs the informers behind one Cache.
type resource[T controller.Object] struct {
	resourceInfo
	cache       *Cache[T]
	newInformer func(namespace string) cache.SharedIndexInformer
	// trim drops the fields that no controller reads. It must be idempotent, because an informer calls it twice for a streaming list.
	trim func(T)

	running []cache.TypedSharedIndexInformer[T]
	cancel  context.CancelFunc
}

// resourceInfo is the part of a resource that does not depend on its Go type.
type resourceInfo struct {
	name       schema.GroupVersionResource
	namespaces []string
	// version is set for a resource of Gateway API once it has been found, and replaces the version in name.
	version atomic.Pointer[string]
	// installed says whether the API server serves the resource.
	installed atomic.Bool
	// confirmedAbsent is true once a list request has shown that it does not.
	confirmedAbsent bool
	neededBy        consumers
	// optional is nil if the operator does not start without the permission for the resource.
	optional *optionalPermission
}

// served returns the resource at the version that the API server was last seen to serve.
func (r *resourceInfo) served() schema.GroupVersionResource {
	return r.name.GroupResource().WithVersion(ptr.Deref(r.version.Load(), r.name.Version))
}

// consumers says when a resource is watched.
type consumers int

const (
	// onlyGateways is watched while the Gateway CRD is installed.
	onlyGateways consumers = iota
	// gatewaysAndIngresses is also watched while there is an Ingress, or an instance with settings for Ingresses.
	gatewaysAndIngresses
	always
)

// A runnable is a resource of any Go type.
type runnable interface {
	info() *resourceInfo
	// start starts the informers unless they run, and returns what to wait for.
	start(ctx context.Context, goroutines *sync.WaitGroup) ([]cache.DoneChecker, error)
	stopIfEmpty()
	// publish makes synced informers visible through the cache, and reports whether they were not before.
	publish() bool
	replay()
}

func (r *resource[T]) info() *resourceInfo { return &r.resourceInfo }

func (r *resource[T]) start(ctx context.Context, goroutines *sync.WaitGroup) ([]cache.DoneChecker, error) {
	if r.running == nil {
		ctx, r.cancel = context.WithCancel(ctx)
		for _, namespace := range r.namespaces {
			informer, err := r.cache.attach(r.newInformer(namespace))
			if err != nil {
				return nil, err
			}
			if err := informer.SetTransform(r.transform); err != nil {
				return nil, err
			}
			r.running = append(r.running, informer)
			goroutines.Go(func() { informer.RunWithContext(ctx) })
		}
	}
	var checkers []cache.DoneChecker
	for _, informer := range r.running {
		checkers = append(checkers, informer.HasSyncedChecker())
	}
	return checkers, nil
}

// stopIfEmpty relies on Kubernetes deleting a CRD's objects before the CRD. Stopping a cache that still has some would drop live routes.
func (r *resource[T]) stopIfEmpty() {
	if r.running != nil && len(r.cache.List()) == 0 {
		r.cache.synced.Store(nil)
		r.cancel()
		r.running = nil
	}
}

func (r *resource[T]) publish() bool {
	running := r.running
	return running != nil && r.cache.synced.CompareAndSwap(nil, &running)
}

func (r *resource[T]) replay() { r.cache.replay() }

func (r *resource[T]) transform(untyped any) (any, error) {
	if object, ok := untyped.(T); ok {
		r.trim(object)
	}
	return untyped, nil
}

// trimMetadata drops annotations too, because one may hold a copy of the whole object. A status update leaves the stored ones alone.
func trimMetadata[T metav1.Object](object T) {
	object.SetManagedFields(nil)
	object.SetAnnotations(nil)
}
