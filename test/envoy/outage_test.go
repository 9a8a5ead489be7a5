//go:build envoy

package envoy_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/anypb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

// outageTimeout is many times the outage delay of these tests.
const outageTimeout = 20 * time.Second

func newOutageRig(t *testing.T) *rig {
	t.Parallel()
	r := newRig(t)
	r.outageDelay = 500 * time.Millisecond
	return r
}

// respondAs responds with the name. For /stream, it echoes the request's body as it arrives. Its /healthz is slow, so that a
// period without healthy endpoints would be long enough to fail requests.
func respondAs(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		switch request.URL.Path {
		case "/healthz":
			select {
			case <-time.After(300 * time.Millisecond):
			case <-request.Context().Done():
			}
		case "/stream":
			controller := http.NewResponseController(w)
			_ = controller.EnableFullDuplex()
			for lines := bufio.NewScanner(request.Body); lines.Scan(); {
				_, _ = fmt.Fprintln(w, name, lines.Text())
				_ = controller.Flush()
			}
		default:
			_, _ = io.WriteString(w, name)
		}
	}
}

func startPod(t *testing.T, name, address string) netip.AddrPort {
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", address))
	serveOn(t, listener, respondAs(name))
	return netip.MustParseAddrPort(listener.Addr().String())
}

// onlyPod returns live endpoints that give every backend this one pod.
func onlyPod(pod netip.AddrPort) *xds.Endpoints {
	return xds.NewEndpoints(func(cluster string) *anypb.Any {
		name, _ := model.ParseBackendName(cluster)
		return must(envoy.Endpoints(name, []netip.AddrPort{pod}))
	}, strings.Clone)
}

// awaitOnly waits until many requests in a row are all served by the named backend.
func (r *rig) awaitOnly(path, name string) {
	r.t.Helper()
	wait.Within(r.t, outageTimeout, func() error {
		counts := r.countResponses(path)
		return wait.That(len(counts) == 1 && counts["200 "+name] > 0, "%s gives %v, want only %q", path, counts, name)
	})
}

// openStream starts a request that stays open, and returns a function that checks that the named backend still echoes it.
func (r *rig) openStream(name string) (check func()) {
	conn := must(new(net.Dialer).DialContext(r.t.Context(), "tcp", r.address(r.port)))
	r.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(3 * time.Minute))
	const chunk = "5\r\nping\n\r\n"
	must(io.WriteString(conn, "POST /stream HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"+chunk))
	response := must(http.ReadResponse(bufio.NewReader(conn), nil)) //nolint:bodyclose // Closing the connection ends the body.
	lines := bufio.NewReader(response.Body)
	receive := func() {
		r.t.Helper()
		if line, err := lines.ReadString('\n'); line != name+" ping\n" {
			r.t.Fatalf("the open request gives %q: %v", line, err)
		}
	}
	receive()
	return func() {
		r.t.Helper()
		_, _ = io.WriteString(conn, chunk)
		receive()
	}
}

// requireSuccess sends requests until the returned function is called, and fails the test if one of them fails.
func (r *rig) requireSuccess(path string) (stop func()) {
	var sending sync.WaitGroup
	var done atomic.Bool
	sending.Go(func() {
		for deadline := time.Now().Add(2 * time.Minute); !done.Load() && time.Now().Before(deadline); {
			if got := r.get(r.port, path); !strings.HasPrefix(got, "200 ") {
				r.t.Errorf("%s gives %q", path, got)
				return
			}
		}
	})
	return func() {
		done.Store(true)
		sending.Wait()
	}
}

func TestOutageMovesTrafficToServicesAndBack(t *testing.T) {
	r := newOutageRig(t)
	service, _, _ := listen(t, "backend")
	serveOn(t, service, respondAs("service"))
	// The saved configuration lacks the routes, the policies and the Envoy clusters that Envoy runs.
	r.save(r.messageSnapshot("saved"))
	live := snapshotOf(r.clusterAt(service, plainGateway+policyRoutes+
		policy("probed", onRuleA, `healthCheck: {path: /healthz, interval: 1s, timeout: 5s, unhealthyThreshold: 3, healthyThreshold: 1}`)))
	r.endpoints = onlyPod(startPod(t, "old pod", "127.0.0.1:0"))
	_, stopOperator := r.startOperator(live)
	r.startProxy()
	r.awaitAcknowledged()
	r.awaitOnly("/a", "old pod")
	checkStream := r.openStream("old pod")
	defer r.requireSuccess("/a")()

	stopOperator()
	r.awaitOnly("/a", "service")
	r.awaitOnly("/other", "service")
	checkStream()
	checkServiceStream := r.openStream("service")

	r.endpoints = onlyPod(startPod(t, "new pod", "127.0.0.1:0"))
	_, stopOperator = r.startOperator(live)
	r.awaitAcknowledged()
	r.awaitOnly("/a", "new pod")
	r.awaitOnly("/other", "new pod")
	checkStream()
	checkServiceStream()

	stopOperator()
	r.awaitOnly("/a", "service")
}

func TestOutageKeepsTCPConnectionsAndSurvivesAnAgentRestart(t *testing.T) {
	r := newOutageRig(t)
	r.drainTimeout = 0
	oldService, _, _ := listen(t, "backend")
	r.endpoints = onlyPod(startPod(t, "pod", "127.0.0.1:0"))
	_, stopOperator := r.startOperator(snapshotOf(r.clusterAt(oldService, tcpGateway)))
	log := r.startProxy()
	r.awaitAcknowledged()

	// The Service is re-created with another cluster IP. There is no saved configuration.
	recreated := serviceAt("backend", oldService)
	recreated.Spec.ClusterIP = "127.0.0.3"
	startPod(t, "service", fmt.Sprintf("127.0.0.3:%d", recreated.Spec.Ports[0].Port))
	r.publish(r.snapshotWith(recreated, tcpGateway))
	checkStream := r.openStream("pod")

	r.stopAgent()
	stopOperator()
	r.startAgent(log)
	wait.Within(t, outageTimeout, func() error {
		got := r.raw("GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
		return wait.That(strings.HasSuffix(got, "service"), "a new connection gives %q", got)
	})
	checkStream()
}

// snapshotWith returns the configuration of the objects, in which $BACKEND refers to the Service.
func (r *rig) snapshotWith(service *corev1.Service, text string) *xds.Snapshot {
	backendRef := fmt.Sprintf("{name: %s, port: %d}", service.Name, service.Spec.Ports[0].Port)
	c := objects.Parse(strings.NewReplacer("$PORT", fmt.Sprint(r.port), "$BACKEND", backendRef).Replace(text))
	c.Add(service)
	return snapshotOf(c)
}

// A headlessDNS resolves the name of the Service "backend" to one pod.
type headlessDNS struct {
	pod atomic.Pointer[netip.Addr]
}

func (d *headlessDNS) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if !strings.HasPrefix(host, "backend.") || !strings.HasSuffix(host, ".svc") {
		return nil, fmt.Errorf("no such host: %s", host)
	}
	return []netip.Addr{*d.pod.Load()}, nil
}

func TestOutageFollowsTheRolloutsOfAHeadlessService(t *testing.T) {
	r := newOutageRig(t)
	first := startPod(t, "first", "127.0.0.1:0")
	dns := &headlessDNS{}
	dns.pod.Store(new(first.Addr()))
	r.resolver = dns
	r.endpoints = onlyPod(first)
	service := &corev1.Service{Spec: corev1.ServiceSpec{
		ClusterIP: corev1.ClusterIPNone,
		Ports:     []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt32(int32(first.Port()))}},
	}}
	service.Name = "backend"
	live := r.snapshotWith(service, plainGateway+policyRoutes)
	_, stopOperator := r.startOperator(live)
	r.startProxy()
	r.awaitAcknowledged()
	r.awaitOnly("/a", "first")
	checkStream := r.openStream("first")
	defer r.requireSuccess("/a")()

	stopOperator()
	for _, ip := range []string{"127.0.0.3", "127.0.0.4"} {
		pod := startPod(t, ip, fmt.Sprintf("%s:%d", ip, first.Port()))
		dns.pod.Store(new(pod.Addr()))
		r.awaitOnly("/a", ip)
	}

	r.startOperator(live)
	r.awaitOnly("/a", "first")
	checkStream()
}
