package informers

import (
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/translate"
)

const byReferenceIndex = "reference"

// A Cache is a lister for one kind over all watched namespaces.
// It is empty until all its informers have synced, and while the kind's CRD is not installed.
type Cache[T controller.Object] struct {
	// references returns the objects that an object refers to, by which ByReference finds it. It may be nil.
	references func(T) []translate.Ref
	synced     atomic.Pointer[[]cache.TypedSharedIndexInformer[T]]

	mu             sync.Mutex
	handlers       []func(old, object T)
	syncedHandlers []func()
}

func (c *Cache[T]) informers() []cache.TypedSharedIndexInformer[T] {
	if synced := c.synced.Load(); synced != nil {
		return *synced
	}
	return nil
}

// HasSynced reports whether the cache is being served by its informers.
func (c *Cache[T]) HasSynced() bool { return c.synced.Load() != nil }

// Get returns the object, or nil.
func (c *Cache[T]) Get(name types.NamespacedName) (object T) {
	key := cache.NamespacedNameAsObjectName(name).String()
	for _, informer := range c.informers() {
		if item, found, _ := informer.GetStore().GetByKey(key); found {
			return item.(T)
		}
	}
	return object
}

// List returns all objects.
func (c *Cache[T]) List() (objects []T) {
	for _, informer := range c.informers() {
		for _, item := range informer.GetStore().List() {
			objects = append(objects, item.(T))
		}
	}
	return objects
}

// ByReference returns the objects that refer to the given one.
func (c *Cache[T]) ByReference(ref translate.Ref) (objects []T) {
	for _, informer := range c.informers() {
		items, _ := informer.GetIndexer().ByIndex(byReferenceIndex, indexKey(ref)) // only an unknown index fails
		objects = slices.Grow(objects, len(items))
		for _, item := range items {
			objects = append(objects, item.(T))
		}
	}
	return objects
}

// ReferencesOf returns the references by which ByReference finds the object. A nil object has none.
func (c *Cache[T]) ReferencesOf(object T) []translate.Ref {
	var none T
	if c.references == nil || object == none {
		return nil
	}
	return c.references(object)
}

func indexKey(ref translate.Ref) string {
	return string(ref.Kind) + "/" + ref.Namespace + "/" + ref.Name
}

// AddEventHandler calls the handler for each object that exists, and then for each change.
// The old object is nil for an addition, and the new one is nil for a deletion.
func (c *Cache[T]) AddEventHandler(handler func(old, object T)) {
	c.mu.Lock()
	c.handlers = append(c.handlers, handler)
	c.mu.Unlock()
	var none T
	for _, object := range c.List() {
		handler(none, object)
	}
}

// OnSynced calls the handler if the cache has synced, and whenever it syncs again after its CRD was reinstalled.
func (c *Cache[T]) OnSynced(handler func()) {
	c.mu.Lock()
	c.syncedHandlers = append(c.syncedHandlers, handler)
	c.mu.Unlock()
	if c.HasSynced() {
		handler()
	}
}

// notify drops the events of informers that have not synced. replay delivers their objects once they have.
func (c *Cache[T]) notify(old, object T) {
	var none T
	if !c.HasSynced() || old == none && object == none {
		return
	}
	c.mu.Lock()
	handlers := c.handlers
	c.mu.Unlock()
	for _, handler := range handlers {
		handler(old, object)
	}
}

func (c *Cache[T]) replay() {
	var none T
	for _, object := range c.List() {
		c.notify(none, object)
	}
	c.mu.Lock()
	handlers := c.syncedHandlers
	c.mu.Unlock()
	for _, handler := range handlers {
		handler()
	}
}

// attach adds the cache's event handler and index to an informer that has not started.
func (c *Cache[T]) attach(untyped cache.SharedIndexInformer) (cache.TypedSharedIndexInformer[T], error) {
	informer := cache.NewTypedSharedIndexInformer[T](untyped)
	var none T
	_, err := informer.AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[T]{
		AddFunc:    func(object T) { c.notify(none, object) },
		UpdateFunc: c.notify,
		DeleteFunc: func(deleted cache.DeletedObject[T]) { c.notify(deleted.OptionalObj, none) },
	})
	if err != nil || c.references == nil {
		return informer, err
	}
	return informer, informer.AddTypedIndexers(cache.TypedIndexers[T]{byReferenceIndex: func(object T) ([]string, error) {
		var keys []string
		for _, ref := range c.references(object) {
			keys = append(keys, indexKey(ref))
		}
		return keys, nil
	}})
}
