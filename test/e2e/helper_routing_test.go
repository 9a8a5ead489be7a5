//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

const (
	httpListener  = `{name: http, port: 80, protocol: HTTP}`
	httpsListener = `{name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}}`
)

func awaitClass(t testing.TB, name string) {
	t.Helper()
	wait.For(t, func() error {
		class, err := gatewayAPI.GatewayV1().GatewayClasses().Get(ctx, name, metav1.GetOptions{})
		return wait.That(err == nil && meta.IsStatusConditionTrue(class.Status.Conditions, "Accepted"), "class %s: %+v %v", name, class.Status, err)
	})
}

// applyGatewayAPI applies an object of Gateway API.
func (ns *namespace) applyGatewayAPI(kind, name, spec string) {
	ns.t.Helper()
	ns.apply(fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/v1, kind: %s, metadata: {name: %q}, spec: %s}", kind, name, spec))
}

// applyRoute applies an HTTPRoute that is attached to the Gateway named edge.
func (ns *namespace) applyRoute(name, rules string) {
	ns.t.Helper()
	ns.applyGatewayAPI("HTTPRoute", name, "{parentRefs: [{name: edge}], rules: ["+rules+"]}")
}

// applyPathRoute applies an HTTPRoute that sends the path /NAME to the Service shop.
func (ns *namespace) applyPathRoute(name string) {
	ns.t.Helper()
	ns.applyRoute(name, `{matches: [{path: {value: /`+name+`}}], backendRefs: [{name: shop, port: 80}]}`)
}

// awaitRoute waits for a condition in Gatehouse's entry of status.parents, at the route's current generation.
func (ns *namespace) awaitRoute(route, name string, status metav1.ConditionStatus, reason string) metav1.Condition {
	ns.t.Helper()
	return awaitCondition(ns.t, name, status, reason, func() (int64, []metav1.Condition) {
		r := must(gatewayAPI.GatewayV1().HTTPRoutes(ns.name).Get(ctx, route, metav1.GetOptions{}))(ns.t)
		for _, parent := range r.Status.Parents {
			if parent.ControllerName == "gatehouse.dev/controller" {
				return r.Generation, parent.Conditions
			}
		}
		return r.Generation, nil
	})
}

// startBackends runs a Deployment and a Service for each name. Each backend responds with its name.
func (ns *namespace) startBackends(names ...string) {
	ns.t.Helper()
	for _, name := range names {
		ns.apply(strings.ReplaceAll(string(must(os.ReadFile(root+"/hack/local/shop.yaml"))(ns.t)), "shop", name))
	}
	for _, name := range names {
		ns.kubectl("rollout", "status", "deployment/"+name)
	}
}

// applyTLSSecret writes a Secret, as cert-manager would.
func (ns *namespace) applyTLSSecret(name string, pair certs.Pair) {
	ns.t.Helper()
	secret := pair.Secret(ns.name, name)
	secret.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}
	ns.apply(asJSON(ns.t, secret))
}

// applyGrant lets objects of fromKind in the other namespace refer to all objects of toKind in this one.
func (ns *namespace) applyGrant(to *namespace, fromKind, toKind string) {
	ns.t.Helper()
	ns.applyGatewayAPI("ReferenceGrant", strings.ToLower(toKind),
		fmt.Sprintf(`{from: [{group: gateway.networking.k8s.io, kind: %s, namespace: %s}], to: [{group: "", kind: %s}]}`, fromKind, to.name, toKind))
}

// A testGateway is a handle on a Gateway and the instance that it runs on.
type testGateway struct {
	t        testing.TB
	ns       *namespace
	name     string
	instance *testInstance
}

func (ns *namespace) applyGateway(name, spec string) *testGateway {
	ns.t.Helper()
	ns.applyGatewayAPI("Gateway", name, spec)
	return ns.gateway(name)
}

func (ns *namespace) gateway(name string) *testGateway {
	return &testGateway{t: ns.t, ns: ns, name: name, instance: ns.instance(name + "-gatehouse")}
}

// applyEdgeGateway applies the Gateway named edge.
func (ns *namespace) applyEdgeGateway(listeners ...string) *testGateway {
	ns.t.Helper()
	return ns.applyGateway("edge", "{gatewayClassName: gatehouse, listeners: ["+strings.Join(listeners, ", ")+"]}")
}

func (gateway *testGateway) get() *gatewayv1.Gateway {
	gateway.t.Helper()
	return must(gatewayAPI.GatewayV1().Gateways(gateway.ns.name).Get(ctx, gateway.name, metav1.GetOptions{}))(gateway.t)
}

func (gateway *testGateway) await(name string, status metav1.ConditionStatus, reason string) metav1.Condition {
	gateway.t.Helper()
	return awaitCondition(gateway.t, name, status, reason, func() (int64, []metav1.Condition) {
		object := gateway.get()
		return object.Generation, object.Status.Conditions
	})
}

func (gateway *testGateway) awaitListener(listener gatewayv1.SectionName, name string, status metav1.ConditionStatus, reason string) metav1.Condition {
	gateway.t.Helper()
	return awaitCondition(gateway.t, name, status, reason, func() (int64, []metav1.Condition) {
		object := gateway.get()
		for _, l := range object.Status.Listeners {
			if l.Name == listener {
				return object.Generation, l.Conditions
			}
		}
		return object.Generation, nil
	})
}

// awaitCondition waits for a condition at the generation that read returns. An empty reason matches any.
func awaitCondition(t testing.TB, name string, status metav1.ConditionStatus, reason string, read func() (int64, []metav1.Condition)) (c metav1.Condition) {
	t.Helper()
	wait.For(t, func() error {
		generation, conditions := read()
		c = ptr.Deref(meta.FindStatusCondition(conditions, name), metav1.Condition{})
		return wait.That(c.Status == status && (reason == "" || c.Reason == reason) && c.ObservedGeneration == generation,
			"want %s=%s %s at generation %d, have %+v", name, status, reason, generation, c)
	})
	return c
}

func (gateway *testGateway) address() string {
	gateway.t.Helper()
	gateway.await("Programmed", "True", "")
	return gateway.get().Status.Addresses[0].Value
}

func (gateway *testGateway) awaitWarning(reason string) {
	gateway.t.Helper()
	wait.For(gateway.t, func() error {
		events := must(kube.CoreV1().Events(gateway.ns.name).List(ctx,
			metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.kind=Gateway,reason=" + reason}))(gateway.t).Items
		return wait.That(len(events) > 0, "no event %s", reason)
	})
}

// clientFor returns a client that dials the IP whatever the URL's host is. It follows no redirect and verifies no certificate.
func clientFor(ip string, keepAlive bool) *http.Client {
	return &http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DisableKeepAlives: !keepAlive,
			TLSClientConfig:   &tls.Config{InsecureSkipVerify: true},
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				_, port, _ := net.SplitHostPort(address)
				return dialer.DialContext(ctx, network, net.JoinHostPort(ip, port))
			},
		},
	}
}

// checkGet sends one GET, and expects a response that begins as in "200 shop".
func checkGet(ip, url, want string) error {
	status, body, err := request(clientFor(ip, false), http.MethodGet, url, 0)
	return wait.That(strings.HasPrefix(fmt.Sprint(status, " ", body), want),
		"%s at %s returns %d %.200q (%v), want %q", url, ip, status, body, err, want)
}

func awaitGet(t testing.TB, ip, url, want string) {
	t.Helper()
	wait.For(t, func() error { return checkGet(ip, url, want) })
}

// servedCertificate returns the label of the certificate on the client's connection, or "none".
func servedCertificate(client *http.Client, host string) string {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, "https://"+host, nil)
	if err != nil {
		return err.Error()
	}
	response, err := client.Do(request)
	if err != nil {
		return "none"
	}
	defer response.Body.Close()
	return response.TLS.PeerCertificates[0].Subject.CommonName
}

func awaitCertificate(t testing.TB, ip, host, want string) {
	t.Helper()
	wait.For(t, func() error {
		got := servedCertificate(clientFor(ip, false), host)
		return wait.That(got == want, "%s serves the certificate %s, want %s", host, got, want)
	})
}
