package translate_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

const skipVerify = "backendTLS: {insecureSkipVerify: true}"

func TestIdleTimeoutsOfRequestsNeedNoClusterOfTheirOwn(t *testing.T) {
	rule := rulesOf(translateWeb(gatewayPolicy("p", "timeouts: {idleRequest: 0s}")))[webRule]
	if name := rule.Destinations[0].Backend.Name.String(); rule.IdleTimeout == nil || *rule.IdleTimeout != 0 || name != "ns/a:80" {
		t.Errorf("got the timeout %v and the backend %s", rule.IdleTimeout, name)
	}
}

func TestBackendTLSCoversMirrorsAndShowsInStatus(t *testing.T) {
	const mirrored = `{kind: HTTPRoute, metadata: {name: m}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [{name: a, port: 80}],
		filters: [{type: RequestMirror, requestMirror: {backendRef: {name: b, port: 80}}}]}]}}`
	result := translateWeb(mirrored, policy("p", "{kind: HTTPRoute, name: m}", skipVerify))
	rules := rulesOf(result)
	own := rules["HTTPRoute/ns/m/0"]
	if !own.Destinations[0].Backend.TLS.SkipVerify || !own.Mirrors[0].Backend.TLS.SkipVerify || rules[webRule].Destinations[0].Backend.TLS != nil {
		t.Error("exactly the backends of the policy's route should use TLS")
	}
	if got := describe(result); !strings.Contains(got, "gatehouse.dev/InsecureBackendTLS=True VerificationSkipped") {
		t.Errorf("got\n%s", got)
	}
}

func TestBackendTLSPolicyWinsOverBackendTLS(t *testing.T) {
	const verified = `{kind: BackendTLSPolicy, metadata: {name: tls}, spec: {targetRefs: [{kind: Service, name: a}],
		validation: {hostname: a.test, wellKnownCACertificates: System}}}`
	result := translateWeb(verified, gatewayPolicy("p", skipVerify))
	if tls := rulesOf(result)[webRule].Destinations[0].Backend.TLS; tls.SkipVerify || tls.ServerName != "a.test" {
		t.Errorf("got %+v", tls)
	}
	if got := describe(result); !strings.Contains(got, "The BackendTLSPolicy of Service ns/a overrides backendTLS") {
		t.Errorf("got\n%s", got)
	}
}

func TestBackendTLSLeavesPassthroughAlone(t *testing.T) {
	ports := newCluster(
		`{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: tls, port: 443, protocol: TLS, tls: {mode: Passthrough}}]}}`,
		`{kind: TLSRoute, metadata: {name: r}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [{name: a, port: 80}]}]}}`,
		gatewayPolicy("p", skipVerify+", timeouts: {idleTCPConnection: 2h}"),
	).Translate(time.Now()).Ports
	if server := ports[0].Servers[0]; server.Forward[0].Backend.TLS != nil || *server.IdleTimeout != 2*time.Hour {
		t.Errorf("got %+v with %+v", server, server.Forward[0].Backend)
	}
}

func TestStickyCookieSelectsConsistentHashing(t *testing.T) {
	rule := rulesOf(translateWeb(gatewayPolicy("p", "loadBalancer: {stickyCookie: {name: pod, lifetime: 1m}}")))[webRule]
	want := &model.Hash{Cookie: "pod", Issue: &model.CookieAttributes{MaxAge: time.Minute, HTTPOnly: true}}
	if !reflect.DeepEqual(rule.Hash, want) || rule.Destinations[0].Backend.Tuning.Balancing != model.ConsistentHash {
		t.Errorf("got %+v and %+v", rule.Hash, rule.Destinations[0].Backend)
	}
}

func labelledRoute(labels string) string {
	return strings.Replace(httpRoute("r", "{name: a, port: 80}"), "name: r", "name: r, labels: {"+labels+"}", 1)
}

func selectingPolicy(metadata, selector, sections string) string {
	return fmt.Sprintf(`{kind: TrafficPolicy, metadata: {%s}, spec: {targetSelectors: [%s], %s}}`, metadata, selector, sections)
}

func TestTargetSelectors(t *testing.T) {
	for selector, want := range map[string]bool{
		`{kind: HTTPRoute}`:                                       true,
		`{kind: GRPCRoute}`:                                       false,
		`{kind: Gateway}`:                                         true,
		`{kind: Gateway, matchLabels: {tier: web}}`:               false,
		`{kind: HTTPRoute, matchLabels: {tier: web, empty: ""}}`:  true,
		`{kind: HTTPRoute, matchLabels: {tier: web, absent: ""}}`: false,
		`{kind: HTTPRoute, matchLabels: {tier: db}}, {kind: HTTPRoute, matchLabels: {tier: web}}`:              true,
		`{kind: HTTPRoute, matchExpressions: [{key: tier, operator: In, values: [db, web]}]}`:                  true,
		`{kind: HTTPRoute, matchExpressions: [{key: absent, operator: In, values: [""]}]}`:                     false,
		`{kind: HTTPRoute, matchExpressions: [{key: tier, operator: NotIn, values: [web]}]}`:                   false,
		`{kind: HTTPRoute, matchExpressions: [{key: absent, operator: NotIn, values: [web]}]}`:                 true,
		`{kind: HTTPRoute, matchExpressions: [{key: tier, operator: Exists}]}`:                                 true,
		`{kind: HTTPRoute, matchLabels: {tier: web}, matchExpressions: [{key: tier, operator: DoesNotExist}]}`: false,
	} {
		result := translateWeb(labelledRoute(`tier: web, empty: ""`),
			selectingPolicy("name: p", selector, "maxRequestBytes: 1"),
			selectingPolicy("name: foreign, namespace: other", selector, examples("compression")))
		rule := rulesOf(result)["HTTPRoute/ns/r/0"]
		if applies := rule.MaxRequestBytes == 1; applies != want || rule.Encodings != nil {
			t.Errorf("%s gives %+v", selector, rule)
		}
	}
}

func TestTheOldestPolicyWinsWhetherItSelectsOrNames(t *testing.T) {
	selecting := selectingPolicy("name: selecting", "{kind: HTTPRoute}", "maxRequestBytes: 1")
	naming := policy("naming", "{kind: HTTPRoute, name: web}", "maxRequestBytes: 2")
	first := rulesOf(translateWeb(selecting, naming))[webRule].MaxRequestBytes
	second := rulesOf(translateWeb(naming, selecting))[webRule].MaxRequestBytes
	if first != 1 || second != 2 {
		t.Errorf("got %d and %d", first, second)
	}
}

// A label does not change the generation, by which an unchanged route is recognized.
func TestALabelChangeIsNeverServedFromTheCache(t *testing.T) {
	var previous *translate.Result
	for _, tier := range []string{"web", "admin", "web"} {
		route := strings.Replace(labelledRoute("tier: "+tier), "name: r", "name: r, uid: one, generation: 1", 1)
		cluster := newCluster(httpGateway, route, selectingPolicy("name: p", "{kind: HTTPRoute, matchLabels: {tier: admin}}", examples("addressRules")))
		previous = translate.Translate(cluster.Load(), previous, time.Now())
		if protected := rulesOf(previous)["HTTPRoute/ns/r/0"].Guards != nil; protected != (tier == "admin") {
			t.Errorf("with the label %s, protected is %t", tier, protected)
		}
	}
}
