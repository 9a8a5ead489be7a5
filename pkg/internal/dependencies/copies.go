package dependencies

import (
	"runtime"
	"sync"
	"weak"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// Copies lets owners share one copy of each Secret and ConfigMap. Otherwise a tenant could multiply their memory by using them on
// many Gateways. A copy lasts only while an owner keeps it. The zero value is ready to use, and a nil pointer shares nothing.
type Copies struct {
	mu    sync.Mutex
	byRef map[translate.Ref]weakCopy
}

// A weakCopy has at most one of its pointers.
type weakCopy struct {
	secret    weak.Pointer[corev1.Secret]
	configMap weak.Pointer[corev1.ConfigMap]
}

func (w weakCopy) object() metav1.Object {
	if secret := w.secret.Value(); secret != nil {
		return secret
	}
	if configMap := w.configMap.Value(); configMap != nil {
		return configMap
	}
	return nil
}

// get returns the newest copy that an owner still has, or nil.
func (c *Copies) get(ref translate.Ref) metav1.Object {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byRef[ref].object()
}

// share returns the copy to keep of an object that has just been read. Another owner may have read it at the same time.
func (c *Copies) share(ref translate.Ref, object metav1.Object) metav1.Object {
	if c == nil {
		return object
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.byRef[ref].object(); known != nil && informers.IsAtLeast(known, object.GetResourceVersion()) {
		return known
	}
	if c.byRef == nil {
		c.byRef = map[translate.Ref]weakCopy{}
	}
	switch typed := object.(type) {
	case *corev1.Secret:
		c.byRef[ref] = weakCopy{secret: weak.Make(typed)}
		runtime.AddCleanup(typed, c.forgetIfUnused, ref)
	case *corev1.ConfigMap:
		c.byRef[ref] = weakCopy{configMap: weak.Make(typed)}
		runtime.AddCleanup(typed, c.forgetIfUnused, ref)
	}
	return object
}

func (c *Copies) forgetIfUnused(ref translate.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byRef[ref].object() == nil {
		delete(c.byRef, ref)
	}
}
