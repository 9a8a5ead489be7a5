package proxyconfig

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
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
