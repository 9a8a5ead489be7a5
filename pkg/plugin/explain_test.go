package plugin

import (
	"net/http"
	"testing"
)

func TestExplain(t *testing.T) {
	const url = "https://shop.example.com/basket"
	server := newAPIServer(t, gatewayObjects()...)
	server.run("explain", "edge", url, "-X", "POST", "-H", "X-Canary: yes").wantOutputContains("team/shop:80\n",
		"  Path         /basket\n  Rule         HTTPRoute/team/shop/basket\n",
		"  Policies     apiKey of team/keys\n  Near misses  HTTPRoute/team/shop/rest: ")
	server.run("explain", "edge", url, "-o", "json").wantOutputContains(`"rule": "HTTPRoute/team/shop/rest"`)
	server.run("explain", "edge", url, "-H", "no colon").wantError("must have the form 'Name: value'")

	server.failures = map[string]int{"get secrets": http.StatusForbidden}
	server.run("explain", "edge", url, "-X", "POST", "-H", "X-Canary: yes").wantOutputContains("team/shop:80\n",
		"  Caveats      You may not read Secret team/", "Unreadable Secrets are assumed to be valid")
	server.failures = map[string]int{"get gateways": http.StatusForbidden}
	server.run("explain", "edge", url).wantError("You may not read Gateway team/edge")
}

func TestExplainWarnsIfProxiesMayDiffer(t *testing.T) {
	for instance, want := range map[string]string{
		instanceObject("message: hi, paused: true", ready): "caveats:\n- The instance is paused",
		instanceObject("message: hi", ""):                  "caveats:\n- The instance is not Programmed",
	} {
		newAPIServer(t, instance).run("explain", "gw", "example.com/", "-o", "yaml").wantOutputContains(want, "status: 200")
	}
}

func TestExplainSaysThatTheOperatorHasClosedTheRoute(t *testing.T) {
	const route = `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {namespace: team, name: held},
  spec: {parentRefs: [{name: edge}], hostnames: [shop.example.com], rules: [{matches: [{path: {value: /held}}], backendRefs: [{name: shop, port: 80}]}]},
  status: {parents: [{parentRef: {name: edge}, controllerName: gatehouse.dev/controller,
    conditions: [{type: gatehouse.dev/Closed, status: "True", reason: ConfigurationHeld, message: Its keys changed}]}]}}`
	server := newAPIServer(t, append(gatewayObjects(), route)...)
	server.run("explain", "edge", "https://shop.example.com/held").wantOutputContains("it is closed, so expect a failure instead: Its keys changed")
}
