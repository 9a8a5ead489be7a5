//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

// awaitPlugin waits until the output of a command has every part.
func (ns *namespace) awaitPlugin(command string, parts ...string) {
	ns.t.Helper()
	wait.For(ns.t, func() error {
		out, _ := ns.tryPlugin("", strings.Fields(command)...)
		for _, part := range parts {
			if !strings.Contains(out, part) {
				return fmt.Errorf("%s does not say %q:\n%s", command, part, out)
			}
		}
		return nil
	})
}

func (ns *namespace) applyService(name, spec string) {
	ns.apply(`{apiVersion: v1, kind: Service, metadata: {name: ` + name + `}, spec: {` + spec + `}}`)
}

func ruleTo(path, service string) string {
	return `{matches: [{path: {value: /` + path + `}}], backendRefs: [{name: ` + service + `, port: 80}]}`
}

func TestTroubleshooting(t *testing.T) {
	withGatewayAPI(t, operator{})
	parallel(t, "one command names each mistake", testMistakes)
	parallel(t, "a tenant works alone", testTenant)
	parallel(t, "the traffic can be seen", testTrafficViews)
}

func testMistakes(t *testing.T, ns *namespace) {
	ns.startBackends("shop")
	ns.applyTLSSecret("cert", certs.New("other", certs.Options{}, "other.test"))
	ip := ns.applyEdgeGateway(httpListener,
		`{name: https, port: 443, protocol: HTTPS, hostname: a.test, tls: {certificateRefs: [{name: cert}], options: {example.com/ciphers: all}}}`).address()
	ns.applyService("empty", "selector: {app: none}, ports: [{port: 80}]")
	ns.applyService("misnamed", "selector: {app: shop}, ports: [{port: 80, targetPort: web}]")
	ns.applyService("secure", "selector: {app: shop}, ports: [{port: 80, targetPort: 8080, appProtocol: https}]")
	ns.applyService("fqdn", "ports: [{port: 80}]")
	ns.apply(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: fqdn, labels: {kubernetes.io/service-name: fqdn}},
		addressType: FQDN, ports: [{name: "", port: 80}], endpoints: [{addresses: [a.example.com]}]}`)
	ns.applyPathRoute("shop")

	for _, c := range []struct{ name, rule, path, response, cause string }{
		{"empty", ruleTo("empty", "empty"), "/empty", "503", "has no endpoints"},
		{"misnamed", ruleTo("misnamed", "misnamed"), "/misnamed", "503", `has the targetPort "web"`},
		{"fqdn", ruleTo("fqdn", "fqdn"), "/fqdn", "503", "address type FQDN"},
		{"secure", ruleTo("secure", "secure"), "/secure", "200", "has the appProtocol https, but gets cleartext"},
		{"younger", ruleTo("shop", "shop"), "/shop", "200 shop", "gets no request"},
		{"regex", `{matches: [{path: {type: RegularExpression, value: "api/.*"}}]}`, "/api/x", "", "must match the whole path"},
	} {
		ns.applyRoute(c.name, c.rule)
		awaitGet(t, ip, "http://a.test"+c.path, c.response)
		ns.awaitPlugin("status httproute/"+c.name, c.cause)
		ns.awaitPlugin("explain edge http://a.test"+c.path, c.cause)
		ns.awaitPlugin("status edge -o yaml", "name: "+c.name)
	}
	for _, command := range []string{"status edge", "explain edge https://a.test/shop"} {
		ns.awaitPlugin(command, "does not cover a.test", "tls.options is ignored")
	}

	ns.applyService("empty", "selector: {app: shop}, ports: [{port: 80, targetPort: 8080}]")
	wait.For(t, func() error {
		status := ns.kubectl("get", "httproute/empty", "-o", "jsonpath={.status}")
		return wait.That(!strings.Contains(status, "BackendUnavailable"), "the status is still %s", status)
	})
}

func testTenant(t *testing.T, ns *namespace) {
	platform := newNamespace(t)
	ip := platform.applyEdgeGateway(`{name: http, port: 80, protocol: HTTP, ` + fromAllNamespaces + `}`).address()
	ns.startBackends("shop")
	for _, role := range []string{"view", "edit", "admin"} {
		ns.kubectl("create", "rolebinding", role, "--clusterrole="+role, "--user="+role)
	}
	for question, want := range map[string]string{
		"list httproutes --as=view": "yes", "create httproutes --as=view": "no", "create grpcroutes --as=edit": "yes",
		"create gateways.gateway.networking.k8s.io --as=edit": "no", "create referencegrants --as=edit": "no",
		"create gateways.gateway.networking.k8s.io --as=admin": "yes", "create referencegrants --as=admin": "yes",
	} {
		wait.For(t, func() error {
			out, _ := ns.tryKubectl("", append([]string{"auth", "can-i"}, strings.Fields(question)...)...)
			return wait.That(strings.TrimSpace(out) == want, "%s: %s", question, out)
		})
	}
	for name, parent := range map[string]string{"shop": "edge", "typo": "egde"} {
		must(ns.tryKubectl(fmt.Sprintf(`{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: %s},
			spec: {parentRefs: [{namespace: %s, name: %s}], hostnames: [a.test], rules: [%s]}}`, name, platform.name, parent, ruleTo(name, "shop")),
			"apply", "--as=edit", "-f", "-"))(t)
	}
	awaitGet(t, ip, "http://a.test/shop", "200 shop")

	ns.awaitPlugin("status httproute/shop --as=view", "shop is accepted")
	ns.awaitPlugin("status httproute/typo --as=view", "egde, which you may not read. It may not exist")
	ns.awaitPlugin("explain httproute/shop a.test/shop --as=view", "Cannot tell", "HTTPRoute/"+ns.name+"/shop/0 takes it")
	ns.awaitPlugin("explain httproute/shop a.test/shop", "Forwarded to "+ns.name+"/shop:80")
	platform.awaitPlugin("explain edge a.test/typo", "Near misses  HTTPRoute/"+ns.name+"/typo", "egde does not exist")
}

func testTrafficViews(t *testing.T, ns *namespace) {
	ns.startBackends("shop")
	ns.applyService("empty", "selector: {app: none}, ports: [{port: 80}]")
	ns.applyPathRoute("shop")
	ns.applyRoute("empty", ruleTo("empty", "empty"))
	ns.applyRoute("broken", ruleTo("broken", "none"))
	gateway := ns.applyEdgeGateway(httpListener)
	ip := gateway.address()
	gateway.instance.patch(`{"spec":{"replicas":2}}`)
	gateway.instance.awaitReady()
	awaitGet(t, ip, "http://a.test/shop", "200 shop")
	awaitGet(t, ip, "http://a.test/empty", "503")
	prometheus := monitorProxies(t, ns)
	stop := gateway.instance.startTraffic(inTurn(
		postSender(ip, "/shop", "200 shop"), postSender(ip, "/empty", "503"), postSender(ip, "/broken", "500"), postSender(ip, "/none", "404")))

	prometheus.checkQueries()
	wait.For(t, func() error {
		return prometheus.hasData(`ALERTS{alertname="GatehouseRouteFails",gateway="edge-gatehouse",route="HTTPRoute/` + ns.name + `/broken/0"}`)
	})
	top := ns.runPlugin("top", "edge", "--count=1", "--interval=6s")
	stop()
	for route, want := range map[string]string{"shop": `0\.0%\s+0\.0%\s+[\d.]+ms`, "broken": `0\.0%\s+100\.0%\s+-`} {
		if !regexp.MustCompile(`/` + route + `\s+[\d.]+\s+` + want).MatchString(top) {
			t.Errorf("top has no right row for %s:\n%s", route, top)
		}
	}
	for _, pod := range gateway.instance.readyPods() {
		awaitGet(t, pod.Status.PodIP, "http://a.test/empty", "503")
		ns.awaitPlugin("logs edge --follow=false --route empty --status 5xx", pod.Name, "the backend has no ready endpoint")
	}
}
