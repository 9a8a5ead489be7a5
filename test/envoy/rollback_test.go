//go:build envoy

package envoy_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

// occupiedListener returns a Gateway listener that Envoy rejects, because the test has bound its port.
func (r *rig) occupiedListener() string {
	port := freePort(r.t)
	listener := must(new(net.ListenConfig).Listen(r.t.Context(), "tcp", r.address(port)))
	r.t.Cleanup(func() { listener.Close() })
	return fmt.Sprintf("{name: occupied, port: %d, protocol: HTTP}", port)
}

// amendAfterRejection waits for a rejection, amends the fallbacks, and waits until the proxy holds the amended one.
func (r *rig) amendAfterRejection(change func(envoy.Resources) envoy.Resources) {
	r.t.Helper()
	wait.For(r.t, func() error { return wait.That(r.gateway.State().Rejection != "", "nothing was rejected") })
	var version string
	wait.For(r.t, func() error {
		r.gateway.AmendFallbacks(func(snapshot *xds.Snapshot) *xds.Snapshot {
			if changed := change(snapshot.Resources()); changed != nil {
				snapshot = must(xds.NewSnapshot(changed))
				version = snapshot.Version()
			}
			return snapshot
		})
		held := r.gateway.State().Held["n"]
		return wait.That(version != "" && held == version, "the proxy holds version %q, want %q", held, version)
	})
}

func httpRoute(name, path, more string) string {
	return fmt.Sprintf("\n---\n{kind: HTTPRoute, metadata: {name: %s}, spec: {parentRefs: [{name: gw}], %s"+
		"rules: [{matches: [{path: {value: %s}}], backendRefs: [$BACKEND]}]}}", name, more, path)
}

func TestARollbackDoesNotRestoreAccess(t *testing.T) {
	backend, _, _ := listen(t, "backend")
	serveOn(t, backend, echoHeaders)
	httpsPort := freePort(t)
	on := func(route string) string { return "{kind: HTTPRoute, name: " + route + "}" }
	const basicAuth = `basicAuth: {secretRef: {name: users}}`
	cluster := func(r *rig, listener, documents, key string, certificates ...string) *objects.Cluster {
		c := r.clusterAt(backend, fmt.Sprintf(`kind: Gateway
metadata: {name: gw}
spec:
  listeners: [{name: http, port: $PORT, protocol: HTTP},
    {name: kept, port: %[1]d, protocol: HTTPS, tls: {certificateRefs: [{name: kept}]}},
    {name: deleted, port: %[1]d, protocol: HTTPS, hostname: deleted.test, tls: {certificateRefs: [{name: deleted}]}}, %[2]s]`, httpsPort, listener)+
			httpRoute("open", "/open", "")+httpRoute("shop", "/shop", "")+httpRoute("api", "/api", "")+
			policy("api", on("api"), `apiKey: {secretRef: {name: keys}, header: X-Key}`)+documents)
		c.Add(secret("keys", "app", key))
		c.Add(secret("users", "auth", htpasswd))
		for _, name := range certificates {
			c.Add(certs.New(name, certs.Options{}).Secret("ns", name))
		}
		return c
	}
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return cluster(r, "", httpRoute("deleted", "/deleted", ""), "revoked", "kept", "deleted")
	})
	https := &rig{t: t, host: r.host, port: httpsPort}
	for _, path := range []string{"/shop", "/api", "/deleted", "/open/admin"} {
		r.want(200, path, "X-Key: revoked")
	}
	https.awaitCertificate("deleted.test", "deleted")

	desired := resourcesOf(cluster(r, r.occupiedListener(),
		httpRoute("admin", "/open/admin", "")+httpRoute("staff", "/open", `hostnames: ["*.staff.test"], `)+
			policy("users", on("shop")+","+on("admin")+","+on("staff"), basicAuth), "current", "kept"))
	r.gateway.Publish(must(xds.NewSnapshot(desired)))
	var closed []string
	r.amendAfterRejection(func(lastGood envoy.Resources) envoy.Resources {
		restriction := must(envoy.Restrict(lastGood, desired, envoy.RestrictOptions{}))
		closed = restriction.ClosedRules
		return restriction.Resources
	})

	r.awaitResponse(r.port, "/shop", "500 ")
	r.want(500, "/api", "X-Key: revoked")
	r.want(404, "/deleted")
	r.want(500, "/open/admin/users")
	r.want(500, "/open", "Host: a.b.STAFF.test:80")
	r.want(200, "/open", "Host: staff.test")
	r.want(200, "/open")
	https.awaitCertificate("deleted.test", "none")
	https.awaitCertificate("kept.test", "kept")
	want := []string{"HTTPRoute/ns/admin/0", "HTTPRoute/ns/api/0", "HTTPRoute/ns/shop/0", "HTTPRoute/ns/staff/0"}
	if !slices.Equal(closed, want) || !r.gateway.State().RolledBack || r.rejections.Load() != 1 {
		t.Errorf("the closed rules are %q after %d rejections, and the state is %+v", closed, r.rejections.Load(), r.gateway.State())
	}
}

func TestAProxyThatAloneRejectsAnUpdateLosesAWithdrawnGrant(t *testing.T) {
	backend, service, ref := listen(t, "shared")
	serveOn(t, backend, echoHeaders)
	service.Namespace = "other"
	const grant = `
---
{kind: ReferenceGrant, metadata: {name: g, namespace: other},
  spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: ns}], to: [{kind: Service}]}}`
	cluster := func(r *rig, listener, grant string) *objects.Cluster {
		route := strings.Replace(httpRoute("shared", "/shared", ""), "$BACKEND", strings.Replace(ref, "{", "{namespace: other, ", 1), 1)
		c := r.clusterAt(backend, `{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: http, port: $PORT, protocol: HTTP}, `+listener+`]}}`+
			httpRoute("own", "/own", "")+route+grant)
		c.Add(service)
		return c
	}
	t.Parallel()
	r := newRig(t)
	r.startOperator(snapshotOf(cluster(r, "", grant)))
	// The link lets the test delay the update until another proxy has accepted it.
	var link sync.Mutex
	r.connectThrough(func(agent io.Writer) io.Writer { return lockedWriter{Writer: agent, lock: &link} })
	r.startProxy()
	r.awaitAcknowledged()
	r.awaitResponse(r.probePort, envoy.ReadyPath, "200 ")
	r.want(200, "/shared")

	desired := snapshotOf(cluster(r, r.occupiedListener(), ""))
	func() {
		link.Lock()
		defer link.Unlock()
		r.gateway.Publish(desired)
		r.acceptAsAnotherProxy(desired)
	}()
	r.amendAfterRejection(func(fallback envoy.Resources) envoy.Resources {
		return must(envoy.Withdraw(fallback, func(model.Grant) bool { return false }))
	})
	r.awaitResponse(r.port, "/shared", "500 ")
	r.want(200, "/own")
	if state := r.gateway.State(); state.RolledBack || !state.Proxies["other"] {
		t.Errorf("the other proxy was rolled back: %+v", state)
	}
}

type lockedWriter struct {
	io.Writer
	lock *sync.Mutex
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	return w.Writer.Write(p)
}

// connectThrough has the agent reach the operator through a relay, which writes to the agent through wrap.
func (r *rig) connectThrough(wrap func(agent io.Writer) io.Writer) {
	relay := must(new(net.ListenConfig).Listen(r.t.Context(), "tcp", "127.0.0.1:0"))
	r.t.Cleanup(func() { relay.Close() })
	go func() {
		for {
			agent, err := relay.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(r.t.Context(), func() { agent.Close() })
			operator, err := new(net.Dialer).DialContext(r.t.Context(), "tcp", r.xdsAddress)
			if err != nil {
				return
			}
			context.AfterFunc(r.t.Context(), func() { operator.Close() })
			go func() { _, _ = io.Copy(operator, agent) }()
			go func() { _, _ = io.Copy(wrap(agent), operator) }()
		}
	}()
	r.mount("operator", []byte(relay.Addr().String()))
}

// acceptAsAnotherProxy connects an xDS client named "other" that acknowledges everything, and waits until it holds the snapshot.
func (r *rig) acceptAsAnotherProxy(snapshot *xds.Snapshot) {
	issued, _, err := authority.Refresh(pki.Credentials{}, identity, time.Now())
	transport := credentials.NewTLS(must(must(issued, err).ClientConfig()))
	conn := must(grpc.NewClient(r.xdsAddress, grpc.WithTransportCredentials(transport), grpc.WithNoProxy()))
	r.t.Cleanup(func() { _ = conn.Close() })
	stream := must(discoveryv3.NewAggregatedDiscoveryServiceClient(conn).DeltaAggregatedResources(r.t.Context()))
	for typeURL, byName := range snapshot.Live() {
		request := &discoveryv3.DeltaDiscoveryRequest{Node: &corev3.Node{Id: "other"}, TypeUrl: typeURL, ResourceNamesSubscribe: slices.Collect(maps.Keys(byName))}
		if err := stream.Send(request); err != nil {
			r.t.Fatal(err)
		}
	}
	go func() {
		for {
			response, err := stream.Recv()
			if err != nil {
				return
			}
			_ = stream.Send(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: response.GetTypeUrl(), ResponseNonce: response.GetNonce()})
		}
	}()
	wait.For(r.t, func() error { return wait.That(r.gateway.State().Proxies["other"], "the other proxy is not in sync") })
}
