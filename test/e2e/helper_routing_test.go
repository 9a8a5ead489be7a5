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
		class, err := api.GatewayV1().GatewayClasses().Get(ctx, name, metav1.GetOptions{})
		return wait.That(err == nil && meta.IsStatusConditionTrue(class.Status.Conditions, "Accepted"), "class %s: %+v %v", name, class.Status, err)
	})
}

// put applies an object of Gateway API.
func (ns *namespace) put(kind, name, spec string) {
	ns.t.Helper()
	ns.apply(fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/v1, kind: %s, metadata: {name: %q}, spec: %s}", kind, name, spec))
}

// route attaches to the Gateway named edge.
func (ns *namespace) route(name, rules string) {
	ns.t.Helper()
	ns.put("HTTPRoute", name, "{parentRefs: [{name: edge}], rules: ["+rules+"]}")
}

// pathRoute applies an HTTPRoute that sends the path /NAME to a backend.
func (ns *namespace) pathRoute(name, backend string) {
	ns.t.Helper()
	ns.route(name, `{matches: [{path: {value: /`+name+`}}], backendRefs: [{name: `+backend+`, port: 80}]}`)
}

// awaitRoute waits for a condition of our entry, at the route's current generation.
func (ns *namespace) awaitRoute(route, name string, status metav1.ConditionStatus, reason string) metav1.Condition {
	ns.t.Helper()
	return awaitCondition(ns.t, name, status, reason, func() (int64, []metav1.Condition) {
		r := must(api.GatewayV1().HTTPRoutes(ns.name).Get(ctx, route, metav1.GetOptions{}))(ns.t)
		for _, parent := range r.Status.Parents {
			if parent.ControllerName == "gatehouse.dev/controller" {
				return r.Generation, parent.Conditions
			}
		}
		return r.Generation, nil
	})
}

// backends start, each answering with its name.
func (ns *namespace) backends(names ...string) {
	ns.t.Helper()
	for _, name := range names {
		ns.apply(strings.ReplaceAll(string(must(os.ReadFile(root+"/hack/local/shop.yaml"))(ns.t)), "shop", name))
	}
	for _, name := range names {
		ns.kubectl("rollout", "status", "deployment/"+name)
	}
}

// store writes a Secret, as cert-manager would.
func (ns *namespace) store(name string, pair certs.Pair) {
	ns.t.Helper()
	secret := pair.Secret(ns.name, name)
	secret.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}
	ns.apply(asJSON(ns.t, secret))
}

// grant lets the other namespace's objects of a kind refer to everything of a kind here.
func (ns *namespace) grant(to *namespace, fromKind, toKind string) {
	ns.t.Helper()
	ns.put("ReferenceGrant", strings.ToLower(toKind),
		fmt.Sprintf(`{from: [{group: gateway.networking.k8s.io, kind: %s, namespace: %s}], to: [{group: "", kind: %s}]}`, fromKind, to.name, toKind))
}

// An edge is a Gateway, and the instance that is made for it.
type edge struct {
	t        testing.TB
	ns       *namespace
	name     string
	instance *gateway
}

func (ns *namespace) edge(name, spec string) *edge {
	ns.t.Helper()
	ns.put("Gateway", name, spec)
	return ns.edgeNamed(name)
}

func (ns *namespace) edgeNamed(name string) *edge {
	return &edge{ns.t, ns, name, ns.gateway(name + "-gatehouse")}
}

// listen applies the Gateway named edge.
func (ns *namespace) listen(listeners ...string) *edge {
	ns.t.Helper()
	return ns.edge("edge", "{gatewayClassName: gatehouse, listeners: ["+strings.Join(listeners, ", ")+"]}")
}

func (e *edge) get() *gatewayv1.Gateway {
	e.t.Helper()
	return must(api.GatewayV1().Gateways(e.ns.name).Get(ctx, e.name, metav1.GetOptions{}))(e.t)
}

func (e *edge) await(name string, status metav1.ConditionStatus, reason string) metav1.Condition {
	e.t.Helper()
	return awaitCondition(e.t, name, status, reason, func() (int64, []metav1.Condition) {
		gateway := e.get()
		return gateway.Generation, gateway.Status.Conditions
	})
}

func (e *edge) awaitListener(listener gatewayv1.SectionName, name string, status metav1.ConditionStatus, reason string) metav1.Condition {
	e.t.Helper()
	return awaitCondition(e.t, name, status, reason, func() (int64, []metav1.Condition) {
		gateway := e.get()
		for _, l := range gateway.Status.Listeners {
			if l.Name == listener {
				return gateway.Generation, l.Conditions
			}
		}
		return gateway.Generation, nil
	})
}

// awaitCondition waits for one at the generation that read returns. An empty reason matches any.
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

func (e *edge) address() string {
	e.t.Helper()
	e.await("Programmed", "True", "")
	return e.get().Status.Addresses[0].Value
}

func (e *edge) awaitWarning(reason string) {
	e.t.Helper()
	wait.For(e.t, func() error {
		events := must(kube.CoreV1().Events(e.ns.name).List(ctx, metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.kind=Gateway,reason=" + reason}))(e.t).Items
		return wait.That(len(events) > 0, "no event %s", reason)
	})
}

// clientOf dials the IP whatever the URL's host, follows no redirect, and leaves certificates to the test.
func clientOf(ip string, keepAlive bool) *http.Client {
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

// gives asks once, and wants a response that begins as in "200 shop".
func gives(ip, url, want string) error {
	status, body, err := request(clientOf(ip, false), http.MethodGet, url, 0)
	return wait.That(strings.HasPrefix(fmt.Sprint(status, " ", body), want), "%s at %s gives %d %.200q (%v), want %q", url, ip, status, body, err, want)
}

func awaitGives(t testing.TB, ip, url, want string) {
	t.Helper()
	wait.For(t, func() error { return gives(ip, url, want) })
}

// shown returns the label of the certificate on the client's connection, or "none".
func shown(client *http.Client, host string) string {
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

func awaitShown(t testing.TB, ip, host, want string) {
	t.Helper()
	wait.For(t, func() error {
		got := shown(clientOf(ip, false), host)
		return wait.That(got == want, "%s shows the certificate %s, want %s", host, got, want)
	})
}
