//go:build envoy

package envoy_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

func pathRoute(name, backendRef string) string {
	return fmt.Sprintf("\n---\n{kind: HTTPRoute, metadata: {name: %[1]s}, spec: {parentRefs: [{name: gw}], "+
		"rules: [{matches: [{path: {value: /%[1]s}}], backendRefs: [%[2]s]}]}}", name, backendRef)
}

func onRoute(name string) string { return "{kind: HTTPRoute, name: " + name + "}" }

func healthCheckOf(edit int, timeout string) string {
	return fmt.Sprintf("healthCheck: {path: /healthz/%d, interval: 1s, timeout: %s, unhealthyThreshold: 1, healthyThreshold: 1}", edit, timeout)
}

// repeat calls do at the interval, until the returned function is called or the test ends.
func (r *rig) repeat(interval time.Duration, do func()) (stop func()) {
	return r.background(func(ctx context.Context) error {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				if r.t.Context().Err() == nil {
					do()
				}
			case <-ctx.Done():
				return nil
			}
		}
	})
}

// A sharedGateway has two tenants. One has backends that accept connections and never answer, and keeps editing their health
// checks, its JWKS URL, its listener and its certificate. The other adds routes, each with an Envoy cluster of its own, and
// replaces its API key.
type sharedGateway struct {
	*rig
	live      net.Listener
	silent    *corev1.Service
	silentRef string
	httpsPort uint32

	mu             sync.Mutex
	edits, changes int
}

func newSharedGateway(t *testing.T) *sharedGateway {
	g := &sharedGateway{rig: newRig(t), httpsPort: freePort(t)}
	g.live, _, _ = listen(t, "backend")
	serveOn(t, g.live, echoHeaders)
	_, g.silent, g.silentRef = listen(t, "silent")
	return g
}

func (g *sharedGateway) snapshot() *xds.Snapshot {
	certificate := fmt.Sprint("edit-", g.edits)
	var text strings.Builder
	fmt.Fprintf(&text, "{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: http, port: $PORT, protocol: HTTP}, "+
		"{name: https, port: %d, protocol: HTTPS, hostname: %[2]s.test, tls: {certificateRefs: [{name: %[2]s}]}}]}}\n---\n", g.httpsPort, certificate)
	text.WriteString(policyRoutes + policy("keys", onShop, `apiKey: {header: X-Key, secretRef: {name: keys}}`))
	add := func(name, backendRef, sections string) {
		text.WriteString(pathRoute(name, backendRef) + policy(name, onRoute(name), sections))
	}
	for i := range 10 {
		add(fmt.Sprint("silent-", i), g.silentRef, healthCheckOf(g.edits, "60s"))
	}
	silentURL := fmt.Sprintf("https://localhost:%d/%d", g.silent.Spec.Ports[0].Port, g.edits)
	add("jwks-url", g.silentRef, `jwt: {issuer: idp, jwks: {url: "`+silentURL+`"}}`)
	add("jwks-service", g.silentRef, `jwt: {issuer: idp, jwks: {url: "http://idp/keys", backendRef: `+g.silentRef+`}}`)
	add("authorizer", g.silentRef, `externalAuth: {protocol: GRPC, timeout: 60s, backendRef: `+g.silentRef+`}`)
	add("no-endpoints", "{name: empty, port: 80}", healthCheckOf(g.edits, "60s"))
	add(fmt.Sprint("new-", g.changes), "$BACKEND", healthCheckOf(0, "1s"))

	c := g.clusterAt(g.live, text.String())
	empty := serviceAt("empty", g.live)
	empty.Spec = corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Ports: []corev1.ServicePort{{Port: 80}}}
	c.Add(empty)
	c.Add(g.silent)
	c.Add(certs.New(certificate, certs.Options{}).Secret("ns", certificate))
	c.Add(secret("keys", "client", fmt.Sprint("key-", g.changes)))
	return snapshotOf(c)
}

// change increments a counter and publishes the result.
func (g *sharedGateway) change(counter *int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	*counter++
	g.gateway.Publish(g.snapshot())
	return *counter
}

// changeAndTime returns how long the second tenant's next change takes to be live.
func (g *sharedGateway) changeAndTime() time.Duration {
	change := g.change(&g.changes)
	began := time.Now()
	wait.Within(g.t, 20*time.Second, func() error {
		revoked := g.send("/a", nil, fmt.Sprint("X-Key: key-", change-1))
		return wait.That(revoked.status == 401 && g.send("/a", nil, fmt.Sprint("X-Key: key-", change)).status == 200, "the revoked key gives %d", revoked.status)
	})
	took := time.Since(began)
	g.want(200, fmt.Sprint("/new-", change))
	return took
}

// This test measures time, so it does not run in parallel with others.
func TestHealthChecksDelayNoOtherChange(t *testing.T) {
	g := newSharedGateway(t)
	g.startOperator(g.snapshot())
	g.repeat(100*time.Millisecond, func() { g.change(&g.edits) })
	g.startProxy()
	wait.Within(t, 20*time.Second, func() error { return wait.That(g.send("/other", nil).status == 200, "the proxy has not started") })
	for range 5 {
		took := g.changeAndTime()
		t.Logf("live after %s", took)
		if took > time.Second {
			t.Errorf("the change took %s", took)
		}
	}
	if state := g.gateway.State(); state.Good == nil || state.Rejection != "" {
		t.Errorf("no snapshot was acknowledged: %+v", state)
	}
}

func TestANewOperatorEndsAWarming(t *testing.T) {
	t.Parallel()
	g := newSharedGateway(t)
	_, stop := g.startOperator(g.snapshot())
	g.startProxy()
	g.awaitAcknowledged()
	g.change(&g.edits)
	wait.For(t, func() error {
		gauge := g.stats("cluster_manager_warming_clusters")[0]
		return wait.That(!strings.HasSuffix(gauge, " 0"), "%s", gauge)
	})
	stop()
	g.startOperator(g.snapshot())
	g.changeAndTime()
}

func TestEditingAHealthCheckLosesNoRequest(t *testing.T) {
	var sick atomic.Bool
	var live net.Listener
	arrange := func(r *rig, sections string, neighbour int) *objects.Cluster {
		return r.clusterAt(live, plainGateway+policyRoutes+policy("p", onShop, sections)+pathRoute(fmt.Sprint("neighbour-", neighbour), "$BACKEND"))
	}
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		live, _, _ = listen(t, "backend")
		serveOn(t, live, func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/healthz") {
				time.Sleep(500 * time.Millisecond) // The probes are slow.
				if sick.Load() {
					w.WriteHeader(http.StatusServiceUnavailable)
				}
			}
		})
		return arrange(r, "", 0)
	})
	awaitEndpoints := func(count int) {
		t.Helper()
		wait.For(t, func() error {
			gauges := strings.Join(r.stats("cluster_membership_total"), "\n")
			return wait.That(strings.Contains(gauges, `"} 2`) == (count == 2), "want at most %d endpoints in\n%s", count, gauges)
		})
	}

	stop := r.repeat(2*time.Millisecond, func() { r.want(200, "/a") })
	// The check is added, edited alone, and edited together with a route, which interrupts the warming.
	for edit, neighbour := range []int{0, 0, 1, 2} {
		r.publish(snapshotOf(arrange(r, healthCheckOf(edit, "3s"), neighbour)))
	}
	awaitEndpoints(2)
	awaitEndpoints(1)
	r.want(200, "/a")
	stop()

	sick.Store(true)
	wait.For(t, func() error { return wait.That(r.send("/a", nil).status == 503, "the health check has no effect") })
}

func TestStandInsTakeNoRequestBesideAHealthyEndpoint(t *testing.T) {
	r := withThreePods(t, policy("p", onShop, healthCheckOf(0, "60s")), func(pod int, _ http.ResponseWriter, r *http.Request) {
		if pod > 0 && strings.HasPrefix(r.URL.Path, "/healthz") {
			<-r.Context().Done()
		}
	})
	wait.For(t, func() error {
		counts := r.countResponses("/a")
		return wait.That(counts["200 0"] == 90, "the responses are %v", counts)
	})
}
