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

// A View reads from a lister, and shows the controller its own writes until the informer has caught up with them.
// Without it a quick second sync would create a child twice, or undo what the first one recorded.
type View[T Object] struct {
	informer cache.TypedSharedIndexInformer[T]
	get      func(cache.ObjectName) (T, error)

	mu      sync.Mutex
	written map[cache.ObjectName]T
}

// NewView returns a view of the informer. inNamespace is the method of its lister that picks a namespace.
func NewView[T Object, L interface{ Get(name string) (T, error) }](informer cache.TypedSharedIndexInformer[T], inNamespace func(string) L) (*View[T], error) {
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

// Get returns the newest object known, which the caller must not change, or the zero value.
func (v *View[T]) Get(key cache.ObjectName) (object T, found bool) {
	if object, found = v.pendingWrite(key); found {
		return object, true
	}
	object, err := v.get(key)
	return object, err == nil // a lister fails only with NotFound
}

// Wrote records what the API server returned for a write.
func (v *View[T]) Wrote(object T) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.cacheIsBehind(object) {
		v.written[cache.MetaObjectToName(object)] = object
	}
}

// pendingWrite returns our own write where the cache has not reached it, and forgets it otherwise.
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
