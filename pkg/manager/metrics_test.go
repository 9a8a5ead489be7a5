package manager

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"

	"gatehouse.dev/gatehouse/pkg/controller"
)

// client-go accepts its metrics hooks only once per process.
var processRegistry = sync.OnceValue(NewRegistry)

func wantMetrics(t *testing.T, registry prometheus.Gatherer, prefixes ...string) {
	t.Helper()
	response := httptest.NewRecorder()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil)
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(response, request)
	for _, prefix := range prefixes {
		if !strings.Contains(response.Body.String(), "\n"+prefix) {
			t.Errorf("no line starts with %s in\n%s", prefix, response.Body)
		}
	}
}

func TestClientMetrics(t *testing.T) {
	registry := processRegistry()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if _, err := kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}).ServerVersion(); err == nil {
		t.Fatal("the request succeeded")
	}
	wantMetrics(t, registry, "go_goroutines ", `rest_client_requests_total{code="404",method="GET"} `,
		`rest_client_request_duration_seconds_count{verb="GET"} `)
}

func TestQueueMetrics(t *testing.T) {
	registry := prometheus.NewRegistry()
	queue := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[string]{
		Name: "q", MetricsProvider: queueMetrics{with: promauto.With(registry)},
	})
	defer queue.ShutDown()
	queue.Add("a")
	queue.Add("b")
	queue.AddAfter("c", time.Hour)
	key, _ := queue.Get()
	queue.Done(key)
	wantMetrics(t, registry,
		`workqueue_adds_total{name="q"} 2`,
		`workqueue_depth{name="q"} 1`,
		`workqueue_retries_total{name="q"} 1`,
		`workqueue_queue_duration_seconds_count{name="q"} 1`,
		`workqueue_work_duration_seconds_count{name="q"} 1`,
		`workqueue_unfinished_work_seconds{name="q"} `,
		`workqueue_longest_running_processor_seconds{name="q"} `)
}

func TestTransientLoopsRegisterNoMetrics(t *testing.T) {
	registry := processRegistry()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for range 2 {
		controller.NewLoop[types.NamespacedName]("transient", controller.Options{Metrics: registry, Transient: true}, nil).Run(stopped)
	}
	families, err := registry.Gather()
	if text := fmt.Sprint(families); err != nil || strings.Contains(text, "transient") {
		t.Errorf("the metrics are %s (%v)", text, err)
	}
}

func TestLeaderMetric(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry := prometheus.NewRegistry()
		election := NewElection(fake.NewClientset().CoordinationV1(), "ns", "lease", "me", registry)
		wantMetrics(t, registry, "gatehouse_leader 0")
		stop := start(t, election.Component())
		wantMetrics(t, registry, "gatehouse_leader 1")
		stop()
		wantMetrics(t, registry, "gatehouse_leader 0")
	})
}
