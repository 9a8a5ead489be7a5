package gateway

import (
	"strings"
	"testing"
)

func TestALabelAttachesAndDetachesAPolicy(t *testing.T) {
	run(t, func(f *fixture) {
		labelled := func(tier string) string {
			return strings.Replace(routeTo("edge", "shop"), "name: shop", "name: shop, labels: {tier: "+tier+"}", 1)
		}
		wantProtected := func(want bool) {
			t.Helper()
			rule := f.source("edge-gatehouse").Gateway.Ports[0].Servers[0].Hosts[0].Routes[0].Rule
			if protected := rule.Guards != nil; protected != want {
				t.Errorf("protected is %t", protected)
			}
		}
		const unused = "TrafficPolicy/p Accepted False TargetNotFound: targetSelectors[0] selects no HTTPRoute in namespace ns"
		f.apply(edgeGateway, labelled("web"))
		f.start()
		f.change(`{kind: TrafficPolicy, metadata: {name: p}, spec: {addressRules: {deny: [192.0.2.1]},
			targetSelectors: [{kind: HTTPRoute, matchLabels: {tier: admin}}]}}`)
		f.want(unused)
		wantProtected(false)

		f.change(labelled("admin"))
		f.want("TrafficPolicy/p Accepted True")
		wantProtected(true)

		f.change(labelled("web"))
		f.want(unused)
		wantProtected(false)

		f.change(labelled("admin"))
		f.remove("trafficpolicies", "ns/p")
		wantProtected(false)
		if generation := f.route("shop").Generation; generation != 1 {
			t.Errorf("the route has generation %d, so more than its labels changed", generation)
		}
		f.wantStable()
	})
}
