package proxyconfig

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// An observer turns the xDS events of one instance into metrics and sync requests.
type observer struct {
	store    *Store
	instance types.NamespacedName
}

func (o observer) Changed()            { o.store.requestSync(o.instance, true) }
func (o observer) Connected(delta int) { o.store.metrics.connected.Add(float64(delta)) }
func (o observer) Rejected()           { o.store.metrics.rejections.Inc() }

func (o observer) Acknowledged(after time.Duration) {
	o.store.metrics.acknowledgement.Observe(after.Seconds())
}
