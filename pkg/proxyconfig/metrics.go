package proxyconfig

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"
)

type metrics struct {
	connected       prometheus.Gauge
	rejections      prometheus.Counter
	acknowledgement prometheus.Histogram
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory := promauto.With(registerer)
	return &metrics{
		connected: factory.NewGauge(prometheus.GaugeOpts{
			Name: "gatehouse_xds_connected_proxies",
			Help: "Proxies with an open xDS stream.",
		}),
		rejections: factory.NewCounter(prometheus.CounterOpts{
			Name: "gatehouse_xds_rejections_total",
			Help: "Updates that a proxy rejected.",
		}),
		acknowledgement: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "gatehouse_xds_acknowledgement_seconds",
			Help:    "Time from publishing a configuration until a proxy has acknowledged all of it.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2, 15),
		}),
	}
}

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
