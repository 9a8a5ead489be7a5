package manager

import (
	"context"
	"net/url"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/client-go/tools/metrics"
	"k8s.io/client-go/util/workqueue"
)

// NewRegistry returns a registry with the metrics of the process, its work queues and its API clients. They have the same names
// as in Kubernetes' own components. Call it only once, because client-go's metrics hooks are global.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)

	client := clientMetrics{
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "rest_client_requests_total", Help: "Requests to the API server, by method and status code.",
		}, []string{"method", "code"}),
		duration: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "rest_client_request_duration_seconds", Help: "Time that requests to the API server took.",
		}, []string{"verb"}),
	}
	metrics.Register(metrics.RegisterOpts{RequestResult: client, RequestLatency: client})
	workqueue.SetProvider(queueMetrics{with: with})
	return registry
}

type clientMetrics struct {
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func (m clientMetrics) Increment(_ context.Context, code, method, _ string) {
	m.requests.WithLabelValues(method, code).Inc()
}

func (m clientMetrics) Observe(_ context.Context, verb string, _ url.URL, latency time.Duration) {
	m.duration.WithLabelValues(verb).Observe(latency.Seconds())
}

type queueMetrics struct {
	with promauto.Factory
}

func queueOpts(queue, name, help string) prometheus.Opts {
	return prometheus.Opts{Subsystem: "workqueue", Name: name, Help: help, ConstLabels: prometheus.Labels{"name": queue}}
}

func (m queueMetrics) gauge(queue, name, help string) prometheus.Gauge {
	return m.with.NewGauge(prometheus.GaugeOpts(queueOpts(queue, name, help)))
}

func (m queueMetrics) counter(queue, name, help string) prometheus.Counter {
	return m.with.NewCounter(prometheus.CounterOpts(queueOpts(queue, name, help)))
}

func (m queueMetrics) histogram(queue, name, help string) prometheus.Histogram {
	return m.with.NewHistogram(prometheus.HistogramOpts{
		Subsystem: "workqueue", Name: name, Help: help, ConstLabels: prometheus.Labels{"name": queue},
		Buckets: prometheus.ExponentialBuckets(0.0005, 4, 10),
	})
}

func (m queueMetrics) NewDepthMetric(queue string) workqueue.GaugeMetric {
	return m.gauge(queue, "depth", "Number of keys waiting in the queue.")
}

func (m queueMetrics) NewAddsMetric(queue string) workqueue.CounterMetric {
	return m.counter(queue, "adds_total", "Keys added to the queue.")
}

func (m queueMetrics) NewLatencyMetric(queue string) workqueue.HistogramMetric {
	return m.histogram(queue, "queue_duration_seconds", "Time that a key waited in the queue.")
}

func (m queueMetrics) NewWorkDurationMetric(queue string) workqueue.HistogramMetric {
	return m.histogram(queue, "work_duration_seconds", "Time that one sync took.")
}

func (m queueMetrics) NewUnfinishedWorkSecondsMetric(queue string) workqueue.SettableGaugeMetric {
	return m.gauge(queue, "unfinished_work_seconds", "Total age of the syncs in flight.")
}

func (m queueMetrics) NewLongestRunningProcessorSecondsMetric(queue string) workqueue.SettableGaugeMetric {
	return m.gauge(queue, "longest_running_processor_seconds", "Age of the oldest sync in flight.")
}

func (m queueMetrics) NewRetriesMetric(queue string) workqueue.CounterMetric {
	return m.counter(queue, "retries_total", "Keys put back into the queue with a delay.")
}
