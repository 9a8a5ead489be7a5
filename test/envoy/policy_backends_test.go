//go:build envoy

package envoy_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	collectorv1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

// withThreePods gives the backend three endpoints. Each calls the hook and then responds with its number.
func withThreePods(t *testing.T, policies string, hook func(pod int, w http.ResponseWriter, r *http.Request)) *rig {
	var pods []netip.AddrPort
	for pod := range 3 {
		listener, _, _ := listen(t, "pod")
		serveOn(t, listener, func(w http.ResponseWriter, r *http.Request) {
			hook(pod, w, r)
			_, _ = fmt.Fprint(w, pod)
		})
		pods = append(pods, netip.MustParseAddrPort(listener.Addr().String()))
	}
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		r.endpoints = xds.NewEndpoints(func(cluster string) *anypb.Any {
			name, _ := model.ParseBackendName(cluster)
			return must(envoy.Endpoints(name, pods))
		}, strings.Clone)
		return r.cluster(echoHeaders, plainGateway+policyRoutes+policies)
	})
	return r
}

func healthy(int, http.ResponseWriter, *http.Request) {}

func firstFails(pod int, w http.ResponseWriter, _ *http.Request) {
	if pod == 0 {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

// countResponses sends 90 requests and counts the responses by status and body, such as "200 1".
func (r *rig) countResponses(path string, headers ...string) map[string]int {
	counts := map[string]int{}
	for range 90 {
		got := r.send(path, nil, headers...)
		counts[fmt.Sprint(got.status, " ", got.body)]++
	}
	return counts
}

const retrying = `retry: {attempts: 2, statuses: [503], backoff: %s, budget: {percent: %d, minimum: %d}}`

func TestRetriesAndTheirBudget(t *testing.T) {
	r := withThreePods(t, policy("p", onShop, fmt.Sprintf(retrying, "1ms", 20, 10))+policy("spent", onRuleA, fmt.Sprintf(retrying, "1ms", 0, 0)), firstFails)
	for path, fails := range map[string]bool{"/b": false, "/a": true, "/other": true} {
		if counts := r.countResponses(path); (counts["503 0"] > 0) != fails {
			t.Errorf("%s gives %v", path, counts)
		}
	}
}

func TestRetriesBackOff(t *testing.T) {
	var tries atomic.Int64
	r := withThreePods(t, policy("p", onShop, fmt.Sprintf(retrying, "200ms", 20, 10)), func(_ int, w http.ResponseWriter, _ *http.Request) {
		tries.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	began := time.Now()
	for range 10 {
		r.want(503, "/a")
	}
	// The twenty random backoffs total 3 s on average. With Envoy's default of 25 ms they could not exceed 0.75 s.
	if took := time.Since(began); tries.Load() != 30 || took < time.Second {
		t.Errorf("%d tries in %s", tries.Load(), took)
	}
}

func TestATryThatTimesOutGoesToAnotherEndpoint(t *testing.T) {
	r := withThreePods(t, policy("p", onShop, `retry: {attempts: 2, backoff: 1ms, maxBackoff: 2ms, tryTimeout: 500ms}, loadBalancer: {type: RoundRobin}`),
		func(pod int, _ http.ResponseWriter, r *http.Request) {
			if pod == 0 {
				<-r.Context().Done()
			}
		})
	for range 6 {
		r.want(200, "/a")
	}
}

func TestALimitOnWaitingRequests(t *testing.T) {
	hook, received := holdRequests(t)
	r := withThreePods(t, policy("p", onShop, `circuitBreaker: {maxConnections: 1, maxPendingRequests: 1}, loadBalancer: {type: ConsistentHash}`), hook)
	r.sendAndForget("/a?hold")
	<-received
	// Each of Envoy's two workers may have one connection beyond the limit, and one request may wait.
	for range 6 {
		r.sendAndForget("/a?hold")
	}
	wait.For(t, func() error {
		overflows := strings.Join(r.stats("upstream_rq_pending_overflow"), "\n")
		return wait.That(regexp.MustCompile(`backend_\d+/\w+"\} [1-9]`).MatchString(overflows), "no request was rejected:\n%s", overflows)
	})
	r.want(200, "/other")
}

func TestOutlierEjection(t *testing.T) {
	r := withThreePods(t, policy("p", onShop, `outlierDetection: {consecutiveErrors: 3, ejectionTime: 1h, maxEjectionPercent: 50}`), firstFails)
	r.countResponses("/a")
	if ejected, kept := r.countResponses("/a"), r.countResponses("/other"); ejected["503 0"] > 0 || kept["503 0"] == 0 {
		t.Errorf("with the policy %v, without %v", ejected, kept)
	}
}

func TestHealthChecks(t *testing.T) {
	var recovered atomic.Bool
	r := withThreePods(t, policy("p", onShop, `healthCheck: {path: /healthz, interval: 100ms, timeout: 3s, unhealthyThreshold: 1, healthyThreshold: 1}`),
		func(pod int, w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/healthz" && !recovered.Load() {
				firstFails(pod, w, r)
			}
		})
	if probed, unprobed := r.countResponses("/a"), r.countResponses("/other"); probed["200 1"]+probed["200 2"] != 90 || unprobed["200 0"] == 0 {
		t.Errorf("with the policy %v, without %v", probed, unprobed)
	}
	recovered.Store(true)
	wait.For(t, func() error { return wait.That(r.countResponses("/a")["200 0"] > 0, "the endpoint is not back") })
}

// holdRequests returns a hook that blocks requests with the query "hold", and a channel that reports which pod received each.
func holdRequests(t *testing.T) (hook func(int, http.ResponseWriter, *http.Request), received chan int) {
	received = make(chan int, 100)
	return func(pod int, _ http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "hold" {
			received <- pod
			<-t.Context().Done()
		}
	}, received
}

func (r *rig) sendAndForget(path string) {
	go r.raw("GET " + path + " HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
}

func TestCircuitBreaking(t *testing.T) {
	hook, received := holdRequests(t)
	r := withThreePods(t, policy("p", onShop, `circuitBreaker: {maxRequests: 2}`), hook)
	for _, status := range []int{200, 503} {
		r.sendAndForget("/a?hold")
		<-received
		wait.For(t, func() error { return wait.That(r.send("/a", nil).status == status, "it does not answer %d", status) })
	}
	r.want(200, "/other")
}

func TestRoundRobinAndLeastRequest(t *testing.T) {
	hook, received := holdRequests(t)
	r := withThreePods(t, policy("turns", onRuleA, `loadBalancer: {type: RoundRobin}`)+policy("least", onShop, `loadBalancer: {type: LeastRequest}`), hook)
	shareOfBusy := func(path string) (share int) {
		r.sendAndForget(path + "?hold")
		busy := fmt.Sprint("200 ", <-received)
		for range 4 {
			share += r.countResponses(path)[busy]
		}
		return share
	}
	// Of 360 requests, round robin sends a third to the busy endpoint. Least request, which picks the better of two, sends about a
	// ninth.
	if turns, least := shareOfBusy("/a"), shareOfBusy("/b"); turns < 118 || turns > 122 || least > 85 {
		t.Errorf("the busy endpoint got %d requests with round robin, and %d with least request", turns, least)
	}
}

func TestConsistentHashing(t *testing.T) {
	r := withThreePods(t, behindABalancer+
		policy("header", onRuleA, `loadBalancer: {type: ConsistentHash, header: X-User}`)+
		policy("cookie", onShop, `loadBalancer: {type: ConsistentHash, cookie: user}`)+
		policy("address", `{kind: HTTPRoute, name: other}`, `loadBalancer: {type: ConsistentHash}`), healthy)
	for path, format := range map[string]string{"/a": "X-User: %d", "/b": "Cookie: user=%d", "/other": from("192.0.2.%d")} {
		pods := map[string]bool{}
		for user := range 60 {
			pods[r.want(200, path, fmt.Sprintf(format, user)).body] = true
		}
		if one := r.countResponses(path, fmt.Sprintf(format, 1)); len(one) != 1 || len(pods) != 3 {
			t.Errorf("%s: one user reaches %v, and sixty reach %v", path, one, pods)
		}
	}
}

type collector struct {
	collectorv1.UnimplementedTraceServiceServer
	mu    sync.Mutex
	spans strings.Builder
}

func (c *collector) Export(_ context.Context, request *collectorv1.ExportTraceServiceRequest) (*collectorv1.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = io.WriteString(&c.spans, request.String())
	return &collectorv1.ExportTraceServiceResponse{}, nil
}

func TestTracing(t *testing.T) {
	listener, service, ref := listen(t, "collector")
	server := grpc.NewServer()
	c := &collector{}
	collectorv1.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	const parent = "Traceparent: 00-4bf92f3577b34da6a3ce929d0e0e4736-"
	sampling := func(percent int) string {
		return policy("p", onGateway, fmt.Sprintf(`tracing: {backendRef: %s, samplePercent: %d}`, ref, percent))
	}
	r, _ := withPolicies(t, sampling(0), service)
	r.want(200, "/b", parent+"00f067aa0ba902b7-01", "X-Client-Trace-Id: mine")

	sampled := r.cluster(echoHeaders, plainGateway+policyRoutes+sampling(100))
	sampled.Add(service)
	r.publish(snapshotOf(sampled))
	wait.For(t, func() error {
		got := r.send("/a", nil, parent+"00f067aa0ba902b7-01", "Connection: close")
		return wait.That(strings.Contains(got.body, parent) && strings.Contains(got.body, "-01\r\n") && !strings.Contains(got.body, "00f067aa"), "the backend got\n%s", got.body)
	})
	wait.For(t, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		spans := c.spans.String()
		return wait.That(strings.Contains(spans, "HTTPRoute/ns/shop/a") && strings.Contains(spans, "gw.ns") && !strings.Contains(spans, "shop/b"), "the collector has %.500s", spans)
	})
}

func TestMetricsAndLogsNameTheRouteAndTheBackend(t *testing.T) {
	r, _ := withPolicies(t, "")
	r.want(200, "/a")
	for _, part := range []string{`envoy_route="HTTPRoute/ns/shop/a"`, `envoy_cluster_name="ns/backend_`} {
		if series := strings.Join(r.stats(part), "\n"); !strings.Contains(series, "upstream_rq_total") {
			t.Errorf("%s has\n%s", part, series)
		}
	}
	r.log.await(t, `"route":"HTTPRoute/ns/shop/a"`)
	r.log.await(t, `"backend":"ns/backend:`)
}
