package informers

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"gatehouse.dev/gatehouse/pkg/controller"
)

// ErrCacheBehind means that a watch is down or has not caught up, which the informer fixes by itself.
var ErrCacheBehind = errors.New("its cache may be out of date")

// A policyWatch tracks whether the cache of one policy kind is current. An informer does not say when its watch is down.
type policyWatch struct {
	resource  *resourceInfo
	hasSynced func() bool
	// holds reports whether the cache has the object in this version or a later one.
	holds func(*metav1.PartialObjectMetadata) bool

	opened atomic.Int64
	closed atomic.Int64
	// checkedAt is the value of opened when the cache was last found to be current.
	checkedAt atomic.Int64
}

func monitor[T controller.Object](r *Routing, w *policyWatch, policies *resource[T]) *Cache[T] {
	w.resource = policies.info()
	w.hasSynced = policies.cache.HasSynced
	w.holds = func(live *metav1.PartialObjectMetadata) bool {
		var none T
		cached := policies.cache.Get(types.NamespacedName{Namespace: live.Namespace, Name: live.Name})
		return cached != none && IsAtLeast(cached, live.ResourceVersion)
	}
	r.policyWatches = append(r.policyWatches, w)
	return policies.cache
}

// CheckPolicyWatches returns an error while the watch of a policy kind is down or has not caught up.
//
// After an API server restarts, the watch of routes can be back half a minute before that of policies.
// A new route would then be served without its access policy, or reach its backend without TLS.
func (r *Routing) CheckPolicyWatches(ctx context.Context) error {
	for _, w := range r.policyWatches {
		if err := r.checkPolicyWatch(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

func (r *Routing) checkPolicyWatch(ctx context.Context, w *policyWatch) error {
	if !w.resource.installed.Load() {
		return nil
	}
	name := w.resource.served()
	opened := w.opened.Load()
	if !w.hasSynced() || int(opened-w.closed.Load()) < len(w.resource.namespaces) {
		return fmt.Errorf("the watch of %s is down, so %w", name.Resource, ErrCacheBehind)
	}
	if w.checkedAt.Load() == opened {
		return nil
	}
	for _, namespace := range w.resource.namespaces {
		live, err := r.clients.Metadata.Resource(name).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return fmt.Errorf("listing %s: %w", name.Resource, err)
		}
		for i := range live.Items {
			if !w.holds(&live.Items[i]) {
				return fmt.Errorf("the watch of %s has not caught up, so %w", name.Resource, ErrCacheBehind)
			}
		}
	}
	w.checkedAt.Store(opened)
	return nil
}

// track counts a watch as open until the informer stops it, which the informer does as soon as the watch ends.
func (w *policyWatch) track(opened watch.Interface, err error) (watch.Interface, error) {
	if err != nil {
		return nil, err
	}
	w.opened.Add(1)
	return trackedWatch{Interface: opened, onStop: sync.OnceFunc(func() { w.closed.Add(1) })}, nil
}

type trackedWatch struct {
	watch.Interface
	onStop func()
}

func (w trackedWatch) Stop() {
	w.onStop()
	w.Interface.Stop()
}
