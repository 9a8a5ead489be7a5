package translate_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/certs"
)

func TestOverriddenPoliciesTakeLittleMemoryForEachRoute(t *testing.T) {
	const count = 300
	documents := []string{httpGateway}
	for i := range count {
		documents = append(documents, httpRoute(fmt.Sprint("r", i), "{name: a, port: 80}"),
			fmt.Sprintf(`{kind: TrafficPolicy, metadata: {name: p%d}, spec: {targetSelectors: [{kind: HTTPRoute}], %s}}`, i,
				examples("basicAuth", "apiKey", "retry", "timeouts", "compression", "circuitBreaker")))
	}
	cluster := newCluster(documents...)
	var result *translate.Result
	perPair := allocatedBy(func() { result = cluster.Translate(time.Now()) }) / (count * count)
	if perPair > 300 {
		t.Errorf("each policy takes %.0f bytes for each route that it selects", perPair)
	}
	if !strings.Contains(warningsOf(result), "; and more") {
		t.Error("no status says that there are more overrides than it lists")
	}
}

func TestTheCostOfAnExpressionIsNotComputedAgain(t *testing.T) {
	var rules []string
	for i := range 16 {
		var matches []string
		for j := range 8 {
			matches = append(matches, fmt.Sprintf(`{path: {type: RegularExpression, value: "/%d/%d/.*a.{20}"}}`, i, j))
		}
		rules = append(rules, `{matches: [`+strings.Join(matches, ", ")+`], backendRefs: [{name: a, port: 80}]}`)
	}
	route := `{kind: HTTPRoute, metadata: {name: r}, spec: {parentRefs: [{name: gw}], rules: [` + strings.Join(rules, ", ") + `]}}`
	for name, policy := range map[string]string{
		"a policy on the route":   policy("p", "{kind: HTTPRoute, name: r}", "timeouts: {idleRequest: 1m}"),
		"a policy on the Gateway": gatewayPolicy("p", "maxRequestBytes: 1000"),
		"a rewrite":               gatewayPolicy("p", "rewrite: {pattern: '.*b.{20}', replacement: /}"),
	} {
		input := newCluster(httpGateway, route, policy).Load()
		var first, second *translate.Result
		atFirst := allocatedBy(func() { first = translate.Translate(input, nil, time.Now()) })
		again := allocatedBy(func() { second = translate.Translate(input, first, time.Now()) })
		if again > atFirst/10 || second.Memory != first.Memory {
			t.Errorf("%s: the first translation allocates %.0f bytes for %+v, and the next %.0f for %+v", name, atFirst, first.Memory, again, second.Memory)
		}
	}
}

// tenantListeners returns a Gateway on which each tenant has an HTTPS listener with a wildcard, and a route on it.
func tenantListeners(count int, documents ...string) *translate.Input {
	const tenant = `{kind: ListenerSet, metadata: {name: set, namespace: t%[1]d}, spec: {parentRef: {name: gw, namespace: ns},
		listeners: [{name: l, port: 443, protocol: HTTPS, hostname: "*.t%[1]d.test", tls: {certificateRefs: [{name: cert}]}}]}}
---
{kind: HTTPRoute, metadata: {name: r, namespace: t%[1]d}, spec: {parentRefs: [{kind: ListenerSet, name: set}], rules: [{}]}}`
	documents = append([]string{openGateway}, documents...)
	for i := range count {
		documents = append(documents, fmt.Sprintf(tenant, i))
	}
	cluster := newCluster(documents...)
	pair := certs.New("any", certs.Options{}, "*.test")
	for i := range count {
		cluster.Add(pair.Secret(fmt.Sprint("t", i), "cert"))
	}
	return cluster.Load()
}

func TestExclusiveHostnamesGrowLinearlyWithListeners(t *testing.T) {
	allocated := func(count int) float64 {
		input := tenantListeners(count, exclusive)
		first := translate.Translate(input, nil, time.Now())
		return allocatedBy(func() { translate.Translate(input, first, time.Now()) })
	}
	if ratio := allocated(2000) / allocated(200); ratio > 13 {
		t.Errorf("ten times the listeners allocate %.1f times the memory", ratio)
	}
}

func TestAmongManyListenersEachRefusesTheNamesBeneathIt(t *testing.T) {
	const narrower = `{kind: ListenerSet, metadata: {name: narrower}, spec: {parentRef: {name: gw}, listeners: [
		{name: a, port: 443, protocol: HTTPS, hostname: a.b.t0.test, tls: {certificateRefs: [{name: cert}]}},
		{name: b, port: 443, protocol: HTTPS, hostname: "*.b.t0.test", tls: {certificateRefs: [{name: cert}]}}]}}`
	want := map[string]string{"*.t0.test": "*.b.t0.test a.b.t0.test *", "*.b.t0.test": "a.b.t0.test *"}
	for _, server := range translate.Translate(tenantListeners(70, narrower), nil, time.Now()).Ports[1].Servers {
		var names []string
		for _, host := range server.Hosts {
			if host.Misdirected {
				names = append(names, host.Names...)
			}
		}
		if got := strings.Join(names, " "); got != cmp.Or(want[server.Name], "*") {
			t.Errorf("%s responds with 421 for %s", server.Name, got)
		}
	}
}
