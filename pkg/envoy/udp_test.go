package envoy

import (
	"maps"
	"slices"
	"strings"
	"testing"

	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
)

func TestRestrictUDPRoutes(t *testing.T) {
	const (
		service = `{kind: Service, metadata: {name: web}, spec: {clusterIP: 10.0.0.1, ports: [{port: 80, protocol: UDP}]}}
---
{kind: Service, metadata: {name: other}, spec: {clusterIP: 10.0.0.2, ports: [{port: 80, protocol: UDP}]}}`
		onRoute = `{kind: UDPRoute, name: dns}`
	)
	gateway := gatewayYAML(`{name: udp, port: 53, protocol: UDP}`)
	route := streamRouteYAML("UDPRoute", "dns")
	rules := policyYAML(onRoute, allowTen)
	lastGood := buildYAML(t, service, gateway, route, rules)
	for name, c := range map[string]struct {
		desired    []string
		incomplete bool
		want       string
	}{
		"the backend changes":                {desired: docs(gateway, strings.Replace(route, "web", "other", 1), rules), want: "unchanged"},
		"the rules change":                   {desired: docs(gateway, route, policyYAML(onRoute, `addressRules: {allow: [10.0.0.1]}`)), want: "closed"},
		"the Gateway adds rules":             {desired: docs(gateway, route, rules, policyYAML(onGateway, allowTen)), incomplete: true, want: "closed"},
		"the route is deleted":               {desired: docs(gateway), want: "closed"},
		"the route is deleted during a hold": {desired: docs(gateway), incomplete: true, want: "closed"},
		"the route fails during a hold":      {desired: docs(gateway, strings.Replace(route, "web", "missing", 1)), incomplete: true, want: "unchanged"},
		"TCP replaces UDP":                   {desired: docs(gatewayYAML(`{name: tcp, port: 53, protocol: TCP}`)), want: "removed"},
	} {
		desired := append(docs(service), c.desired...)
		options := RestrictOptions{Incomplete: c.incomplete, Unrouted: UnroutedServers(portsOfYAML(desired...))}
		restricted := mustRestrict(t, lastGood, buildYAML(t, desired...), options).Resources
		listener := &listenerv3.Listener{}
		got := "open"
		switch {
		case restricted == nil:
			got = "unchanged"
		case restricted[listenerType]["udp-53"].UnmarshalTo(listener) != nil:
			got = "removed"
		case len(listener.GetListenerFilters()) == 0:
			got = "closed"
		}
		if clusters := slices.Collect(maps.Keys(restricted[clusterType])); got != c.want || len(clusters) > 0 {
			t.Errorf("%s: the listener is %s, want %s, and the Envoy clusters are %v", name, got, c.want, clusters)
		}
	}
}
