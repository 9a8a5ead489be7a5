package translate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/translate"
)

func TestExternalNamesFlag(t *testing.T) {
	var names translate.ExternalNames
	if err := names.Add("API.example.com., *.example.net"); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{
		"api.example.com": true, "a.example.net": true, "a.b.example.net": true,
		"x.api.example.com": false, "example.net": false, "badexample.net": false, "a.example.net.evil.test": false,
	} {
		if names.Allows(name) != want {
			t.Errorf("that %s is allowed should be %v", name, want)
		}
	}
	for _, bad := range []string{"", "*", "*.", "a,,b", "a.*.com", "*example.com", "https://example.com", "192.0.2.1", "*.1"} {
		if err := names.Add(bad); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func externalService(name, externalName, ports string) string {
	return fmt.Sprintf(`{kind: Service, metadata: {name: %s}, spec: {type: ExternalName, externalName: %q, ports: [%s]}}`, name, externalName, ports)
}

func TestExternalNameBackends(t *testing.T) {
	cluster := newCluster(
		`{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: http, port: 80, protocol: HTTP}, {name: udp, port: 80, protocol: UDP}]}}`,
		externalService("any-port", "a.example.net.", ""), externalService("one-port", "b.example.net", "{port: 443}"),
		externalService("unlisted", "example.org", ""), externalService("malformed", "a;b.example.net", ""),
		`{kind: UDPRoute, metadata: {name: udp}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [{name: any-port, port: 53}]}]}}`,
		httpRoute("any-port", "{name: any-port, port: 8080}"), httpRoute("wrong-port", "{name: one-port, port: 80}"),
		httpRoute("unlisted", "{name: unlisted, port: 80}"), httpRoute("malformed", "{name: malformed, port: 80}"),
		`{kind: TrafficPolicy, metadata: {name: p},
  spec: {targetRefs: [{kind: HTTPRoute, name: any-port}], externalAuth: {backendRef: {name: one-port, port: 443}, timeout: 1s}}}`)

	off := cluster.Translate(time.Now())
	if got := describe(off); strings.Contains(got, "-> ns/") || !strings.Contains(got, "TrafficPolicy ns/p ResolvedRefs=False InvalidKind") {
		t.Errorf("without the flag, the result is\n%s", got)
	}

	cluster.ExternalNames = translate.ExternalNames{"*.example.net"}
	result := cluster.Translate(time.Now())
	got := describe(result)
	for _, want := range []string{
		"udp 80 * -> ns/any-port:53/udp\n",
		"restricted (HTTPRoute/ns/any-port/0) -> ns/any-port:8080\n",
		"Service ns/one-port has no TCP port 80\n",
		"Service ns/unlisted has the externalName example.org, which the operator's flag --allowed-external-names does not list\n",
		`Service ns/malformed has the externalName "a;b.example.net", which is not a DNS name`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("the result lacks %q:\n%s", want, got)
		}
	}
	rule := rulesOf(result)["HTTPRoute/ns/any-port/0"]
	if backend, auth := rule.Destinations[0].Backend, rule.Guards.External.Backend; backend.ExternalName != "a.example.net" || auth.ExternalName != "b.example.net" {
		t.Errorf("the backends are %+v and %+v", backend, auth)
	}
	if result.Memory.Proxy < off.Memory.Proxy+3*(50<<10) {
		t.Errorf("three more Envoy clusters raise the estimate only from %d to %d", off.Memory.Proxy, result.Memory.Proxy)
	}

	for _, route := range translate.OfType[*gatewayv1.HTTPRoute](cluster.Objects) {
		route.Status.Parents = []gatewayv1.RouteParentStatus{{Conditions: result.Verdicts[translate.RefTo(route)].Parents[0].Conditions}}
	}
	if got := cluster.Load().ExternalNamesInStatus(); !slices.Equal(got, translate.ExternalNames{"a.example.net", "b.example.net"}) {
		t.Errorf("the names in status are %v", got)
	}
}

func TestAUDPListenerDoesNotHideTheCostOfItsPortsHTTPRoutes(t *testing.T) {
	costOfRoute := func(gateway string) int64 {
		with := newCluster(gateway, httpRoute("web", "{name: a, port: 80}")).Translate(time.Now())
		return with.Memory.Proxy - newCluster(gateway).Translate(time.Now()).Memory.Proxy
	}
	both := strings.Replace(httpGateway, "HTTP}", "HTTP}, {name: udp, port: 80, protocol: UDP}", 1)
	if got, want := costOfRoute(both), costOfRoute(httpGateway); got != want {
		t.Errorf("the route costs %d, want %d", got, want)
	}
}
