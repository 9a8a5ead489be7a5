package controller

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/cache"
)

// An Object is a pointer to a Kubernetes object.
type Object interface {
	comparable
	metav1.Object
}

// A View reads from a lister, but returns the controller's own writes until the informer has received them.
// Without it, a second sync that reads a stale cache would create a child twice or undo the first sync's changes.
type View[T Object] struct {
	informer cache.TypedSharedIndexInformer[T]
	get      func(cache.ObjectName) (T, error)

	mu      sync.Mutex
	written map[cache.ObjectName]T
}

// NewView returns a view of the informer. inNamespace is the lister's method that selects a namespace, such as Secrets.
func NewView[T Object, L interface{ Get(name string) (T, error) }](
	informer cache.TypedSharedIndexInformer[T], inNamespace func(string) L,
) (*View[T], error) {
	v := &View[T]{
		informer: informer,
		get:      func(key cache.ObjectName) (T, error) { return inNamespace(key.Namespace).Get(key.Name) },
		written:  map[cache.ObjectName]T{},
	}
	prune := func(object T) { v.pendingWrite(cache.MetaObjectToName(object)) }
	_, err := informer.AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[T]{
		AddFunc:    prune,
		UpdateFunc: func(_, object T) { prune(object) },
		DeleteFunc: func(deleted cache.DeletedObject[T]) { v.pendingWrite(deleted.GetObjectName()) },
	})
	return v, err
}

// Informer returns the informer behind the view.
func (v *View[T]) Informer() cache.TypedSharedIndexInformer[T] { return v.informer }

// Get returns the newest known version of the object. The caller must not modify it.
func (v *View[T]) Get(key cache.ObjectName) (object T, found bool) {
	if written, pending := v.pendingWrite(key); pending {
		return written, true
	}
	// The lister would allocate an error, and most lookups are for children that few instances have.
	if _, cached, _ := v.informer.GetStore().GetByKey(key.String()); !cached {
		return object, false
	}
	object, err := v.get(key)
	return object, err == nil // A lister's only error is NotFound.
}

// Wrote records the object that the API server returned from a write.
func (v *View[T]) Wrote(object T) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.cacheIsBehind(object) {
		v.written[cache.MetaObjectToName(object)] = object
	}
}

// pendingWrite returns the controller's last write of the key if the cache is still behind it. Otherwise it drops that write.
func (v *View[T]) pendingWrite(key cache.ObjectName) (T, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	object, found := v.written[key]
	if found && !v.cacheIsBehind(object) {
		delete(v.written, key)
		found = false
	}
	return object, found
}

func (v *View[T]) cacheIsBehind(object T) bool {
	order, err := resourceversion.CompareResourceVersion(v.informer.GetStore().LastStoreSyncResourceVersion(), object.GetResourceVersion())
	return err == nil && order < 0
}
