//go:build envoy

package envoy_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

// This file tests how the proxies treat backends without any setting.

func TestUploadsSurviveAnEndpointThatRefusesConnections(t *testing.T) {
	pods := []netip.AddrPort{refusingPod(t), podAddress(serveBothVersions(t, echoHeaders))}
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		r.endpoints = endpointsFrom(func(string) []netip.AddrPort { return pods })
		return r.cluster(echoHeaders, plainGateway+policyRoutes+policy("turns", onShop, `loadBalancer: {type: RoundRobin}`))
	})
	for protocol, sender := range map[string]*http.Client{"HTTP/1.1": {Transport: &http.Transport{}}, "HTTP/2": h2cClient(t, nil)} {
		for _, size := range []int{100_000, 4 << 20} {
			before := r.sumOf("envoy_cluster_upstream_cx_connect_fail")
			for range 6 {
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
				response, err := sender.Do(must(http.NewRequestWithContext(ctx, http.MethodPost, "http://"+r.address(r.port)+"/a", bytes.NewReader(make([]byte, size)))))
				if err != nil {
					t.Fatalf("%d bytes over %s: %v", size, protocol, err)
				}
				if body := must(io.ReadAll(response.Body)); !bytes.Contains(body, fmt.Appendf(nil, "Size: %d\r", size)) {
					t.Errorf("%d bytes over %s get %s %s", size, protocol, response.Status, body)
				}
				response.Body.Close()
				cancel()
			}
			if r.sumOf("envoy_cluster_upstream_cx_connect_fail") == before {
				t.Errorf("%d bytes over %s never met the endpoint that refuses", size, protocol)
			}
		}
	}
}

func TestOnlyIdempotentRequestsAreRetriedAfterABackendClosesItsConnection(t *testing.T) {
	var seen atomic.Int64
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.cluster(func(w http.ResponseWriter, request *http.Request) {
			// To the proxy, this looks the same as a close that crosses the request on the network.
			if seen.Add(1) == 1 {
				conn, _, _ := http.NewResponseController(w).Hijack()
				conn.Close()
				return
			}
			echoHeaders(w, request)
		}, plainGateway+policyRoutes+policy("never", onRuleA, `retry: {attempts: 0}`))
	})
	for request, retried := range map[string]bool{
		"GET /b": true, "OPTIONS /b": true, "PUT /b": true, "DELETE /b": true,
		"POST /b": false, "PATCH /b": false, "LOCK /b": false, "GET /a": false,
	} {
		seen.Store(0)
		got := r.exchange(request + " HTTP/1.1\r\nHost: a\r\nX-Envoy-Retry-On: reset\r\nContent-Length: 2\r\n\r\nhi")
		if retried && (got.status != 200 || seen.Load() != 2) || !retried && (got.status != 503 || seen.Load() != 1) {
			t.Errorf("%s gives %d, and the backend saw it %d times", request, got.status, seen.Load())
		}
		r.wantBackendHeader(got, "X-Envoy-Retry-On", "")
	}
}

func TestWebSocketToAnH2CPort(t *testing.T) {
	sockets := websocket.Handler(func(conn *websocket.Conn) { _, _ = io.Copy(conn, conn) })
	pod := serveBothVersions(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") != "" {
			sockets.ServeHTTP(w, r)
			return
		}
		_, _ = fmt.Fprint(w, r.Proto)
	})
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return withH2C(r.clusterAt(pod, plainGateway+policyRoutes+policy("closed", onRuleA, `addressRules: {deny: [127.0.0.0/8]}`)))
	})
	if got := r.want(200, "/b").body; got != "HTTP/2.0" {
		t.Errorf("a plain request uses %s", got)
	}
	conn, err := websocket.Dial("ws://"+r.address(r.port)+"/b", "", "http://a.test")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	var echoed string
	if websocket.Message.Send(conn, "ping") != nil || websocket.Message.Receive(conn, &echoed) != nil || echoed != "ping" {
		t.Errorf("the WebSocket returned %q", echoed)
	}
	r.want(403, "/a", "Connection: Upgrade", "Upgrade: websocket")
}

const (
	grpcRoute = `{kind: GRPCRoute, metadata: {name: rpc}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [$BACKEND]}]}}`
	onRPC     = `{kind: GRPCRoute, name: rpc}`

	verifiedBackend = `
---
{kind: BackendTLSPolicy, metadata: {name: tls}, spec: {targetRefs: [{kind: Service, name: backend}],
  validation: {hostname: backend.test, caCertificateRefs: [{kind: Secret, name: ca}]}}}`
	frequentProbes = `interval: 100ms, timeout: 3s, unhealthyThreshold: 1, healthyThreshold: 1`
)

func (r *rig) healthClient() healthv1.HealthClient {
	conn := must(grpc.NewClient(r.address(r.port), grpc.WithTransportCredentials(insecure.NewCredentials())))
	r.t.Cleanup(func() { _ = conn.Close() })
	return healthv1.NewHealthClient(conn)
}

func TestHealthChecksOverTLSOfferHTTP2(t *testing.T) {
	pair := certs.New("backend", certs.Options{}, "backend.test")
	for name, c := range map[string]struct {
		path        string
		appProtocol bool
	}{
		"a request":                         {"path: /healthz, ", true},
		"a connection":                      {"", true},
		"a connection, without appProtocol": {"", false},
	} {
		t.Run(name, func(t *testing.T) {
			// Like grpc-go, this server refuses a client that offers no HTTP/2. It can also answer a GET.
			var refused atomic.Int64
			rpc := grpc.NewServer()
			healthv1.RegisterHealthServer(rpc, health.NewServer())
			server := &http.Server{
				Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if r.Method == http.MethodPost {
						rpc.ServeHTTP(w, r)
					}
				}),
				TLSConfig: &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
					if len(hello.SupportedProtos) == 0 || hello.SupportedProtos[0] != "h2" {
						refused.Add(1)
						return nil, fmt.Errorf("the client offers %q", hello.SupportedProtos)
					}
					return new(pair.TLS()), nil
				}},
			}
			listener, _, _ := listen(t, "backend")
			go func() { _ = server.ServeTLS(listener, "", "") }()
			t.Cleanup(func() { server.Close() })

			r, _ := startServing(t, func(r *rig) *objects.Cluster {
				cluster := r.clusterAt(listener, plainGateway+grpcRoute+verifiedBackend+policy("p", onRPC, "healthCheck: {"+c.path+frequentProbes+"}"))
				cluster.Add(pair.Secret("ns", "ca"))
				if c.appProtocol {
					withH2C(cluster)
				}
				return cluster
			})
			wait.For(t, func() error {
				return wait.That(r.sumOf("envoy_cluster_health_check_success") > 1 || refused.Load() > 0, "no probe has finished")
			})
			if _, err := r.healthClient().Check(t.Context(), &healthv1.HealthCheckRequest{}); err != nil || refused.Load() > 0 {
				t.Errorf("the call returned %v, and the backend refused %d connections", err, refused.Load())
			}
		})
	}
}

// The requests of many clients share one HTTP/2 connection to a backend.
func TestSlowClientsDoNotStallOthersOnAnHTTP2Backend(t *testing.T) {
	const slowClients = 40
	pod := serveBothVersions(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/endless" {
			_, _ = w.Write(make([]byte, 2<<20))
			return
		}
		for chunk := make([]byte, 32<<10); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
	r, _ := startServing(t, func(r *rig) *objects.Cluster { return withH2C(r.clusterAt(pod, plainGateway+policyRoutes)) })
	// One connection carries all requests, so that one of Envoy's workers has them all.
	shared := h2cClient(t, &http.HTTP2Config{MaxReceiveBufferPerStream: 64 << 10, MaxReceiveBufferPerConnection: 4<<20 - 1})
	get := func(ctx context.Context, path string) *http.Response {
		response, err := shared.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, "http://"+r.address(r.port)+path, nil)))
		if err != nil {
			t.Fatal(err)
		}
		return response
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for range slowClients {
		defer get(ctx, "/endless").Body.Close()
	}
	wait.For(t, func() error {
		paused := r.sumOf("envoy_cluster_upstream_flow_control_paused_reading_total")
		return wait.That(paused >= slowClients, "%d responses have filled their buffers", paused)
	})
	response := get(ctx, "/b")
	defer response.Body.Close()
	if size, err := io.Copy(io.Discard, response.Body); size != 2<<20 {
		t.Errorf("got %d bytes: %v", size, err)
	}
}
