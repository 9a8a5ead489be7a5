//go:build envoy

package envoy_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"

	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

// quietPeriod is how long these tests wait to see that a timeout of 200 ms does not apply.
const quietPeriod = time.Second

// statusWithin returns 0 if there is no response in time.
func (r *rig) statusWithin(limit time.Duration, path string) int {
	ctx, cancel := context.WithTimeout(r.t.Context(), limit)
	defer cancel()
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, "http://"+r.address(r.port)+path, nil)))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestIdleRequestTimeout(t *testing.T) {
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.cluster(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, plainGateway+policyRoutes+
			policy("short", onShop, `timeouts: {idleRequest: 200ms}`)+policy("never", onRuleA, `timeouts: {idleRequest: 0s}`))
	})
	if got := r.statusWithin(time.Minute, "/b"); got != http.StatusGatewayTimeout {
		t.Errorf("an idle request gets %d", got)
	}
	for _, path := range []string{"/a", "/other"} {
		if got := r.statusWithin(quietPeriod, path); got != 0 {
			t.Errorf("%s gets %d", path, got)
		}
	}
}

func TestIdleRequestTimeoutOfAGRPCStream(t *testing.T) {
	for timeout, ends := range map[string]bool{"200ms": true, "0s": false} {
		t.Run(timeout, func(t *testing.T) {
			listener, _, _ := listen(t, "backend")
			server := grpc.NewServer()
			healthv1.RegisterHealthServer(server, health.NewServer())
			go func() { _ = server.Serve(listener) }()
			t.Cleanup(server.Stop)
			r, _ := startServing(t, func(r *rig) *objects.Cluster {
				return r.clusterAt(listener, plainGateway+grpcRoute+policy("p", onRPC, "timeouts: {idleRequest: "+timeout+"}"))
			})
			ctx, cancel := context.WithTimeout(t.Context(), map[bool]time.Duration{true: time.Minute, false: quietPeriod}[ends])
			defer cancel()
			stream, err := r.healthClient().Watch(ctx, &healthv1.HealthCheckRequest{})
			for err == nil {
				_, err = stream.Recv()
			}
			if deadline, _ := ctx.Deadline(); time.Until(deadline) > 50*time.Millisecond != ends {
				t.Errorf("the stream ended with %v", err)
			}
		})
	}
}

func TestConnectTimeout(t *testing.T) {
	// The kernel accepts connections to this listener, but nobody answers the TLS handshake.
	silent, _, _ := listen(t, "backend")
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.clusterAt(silent, plainGateway+policyRoutes+
			policy("tls", onGateway, `backendTLS: {insecureSkipVerify: true}`)+policy("p", onShop, `timeouts: {connect: 50ms}`))
	})
	// Three attempts take 15 s by default.
	if with, without := r.statusWithin(10*time.Second, "/a"), r.statusWithin(quietPeriod, "/other"); with != 503 || without != 0 {
		t.Errorf("the status is %d with the policy, and %d without", with, without)
	}
}

func TestIdleBackendConnectionTimeout(t *testing.T) {
	for _, version := range []string{"HTTP/1.1", "HTTP/2.0"} {
		t.Run(version, func(t *testing.T) {
			var closed atomic.Int64
			listener, _, _ := listen(t, "backend")
			server := &http.Server{
				Handler:   http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Proto) }),
				Protocols: new(http.Protocols),
				ConnState: func(_ net.Conn, state http.ConnState) {
					if state == http.StateClosed {
						closed.Add(1)
					}
				},
			}
			server.Protocols.SetHTTP1(true)
			server.Protocols.SetUnencryptedHTTP2(true)
			go func() { _ = server.Serve(listener) }()
			t.Cleanup(func() { server.Close() })
			r, _ := startServing(t, func(r *rig) *objects.Cluster {
				c := r.clusterAt(listener, plainGateway+policyRoutes+policy("p", onShop, `timeouts: {idleBackendConnection: 200ms}`))
				if version == "HTTP/2.0" {
					withH2C(c)
				}
				return c
			})
			// The connection without the policy is the older one, and stays.
			r.want(200, "/other")
			if got := r.want(200, "/a").body; got != version {
				t.Errorf("the request used %s", got)
			}
			wait.For(t, func() error { return wait.That(closed.Load() == 1, "%d connections are closed", closed.Load()) })
			for _, series := range r.stats("envoy_cluster_upstream_cx_idle_timeout{") {
				if hasPolicy := strings.Count(series, "/") == 2 && !strings.Contains(series, "upgrades"); strings.HasSuffix(series, " 1") != hasPolicy {
					t.Error(series)
				}
			}
		})
	}
}

func TestIdleTCPConnectionTimeout(t *testing.T) {
	for sections, closes := range map[string]bool{"idleTCPConnection: 200ms": true, "idleRequest: 200ms, idleBackendConnection: 200ms": false} {
		t.Run(sections, func(t *testing.T) {
			backend, _, _ := listen(t, "backend")
			r, _ := startServing(t, func(r *rig) *objects.Cluster {
				return r.clusterAt(backend, tcpGateway+policy("p", onGateway, "timeouts: {"+sections+"}"))
			})
			conn := must(new(net.Dialer).DialContext(t.Context(), "tcp", r.address(r.port)))
			defer conn.Close()
			defer must(backend.Accept()).Close()
			_ = conn.SetDeadline(time.Now().Add(map[bool]time.Duration{true: time.Minute, false: quietPeriod}[closes]))
			if _, err := conn.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) == closes {
				t.Errorf("the read ended with %v", err)
			}
		})
	}
}
