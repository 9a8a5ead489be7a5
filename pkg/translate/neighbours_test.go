package translate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

// These tests check that one tenant's objects add little to the translations that follow the changes of others.

// numbered joins copies of a text, in which # stands for the number of the copy.
func numbered(count int, text, separator string) string {
	copies := make([]string, count)
	for i := range copies {
		copies[i] = strings.ReplaceAll(text, "#", fmt.Sprint(i))
	}
	return strings.Join(copies, separator)
}

func numberedDocuments(count int, document string) string {
	return numbered(count, document, "\n---\n")
}

// allocatedAgain returns the bytes that a second translation of the same objects allocates.
func allocatedAgain(t *testing.T, cluster *objects.Cluster) float64 {
	t.Helper()
	input := cluster.Load()
	first := translate.Translate(input, nil, time.Now())
	var second *translate.Result
	allocated := allocatedBy(func() { second = translate.Translate(input, first, time.Now()) })
	checkSameResult(t, second, first)
	return allocated
}

// checkNoGrowth fails if a second translation allocates much more for a large size than for the size 1.
func checkNoGrowth(t *testing.T, size int, build func(size int) *objects.Cluster) {
	t.Helper()
	if ratio := allocatedAgain(t, build(size)) / allocatedAgain(t, build(1)); ratio > 2 {
		t.Errorf("%d times the size allocates %.1f times the memory", size, ratio)
	}
}

func TestTheMatchesOfARouteWithAPolicyAreNotParsedAgain(t *testing.T) {
	checkNoGrowth(t, 80, func(size int) *objects.Cluster {
		match := `{path: {type: RegularExpression, value: "/$ID/` + strings.Repeat("(a|bc)[d-f]", size) + `"}}`
		return tenants(objects.Routes{Namespace: "a", Name: "r", Count: 2, Rules: 4, Matches: 8, Match: match, Policy: onlyTenNet})
	})
}

func TestTheSectionsOfPoliciesAreNotParsedAgain(t *testing.T) {
	const key = `{"kty":"EC","crv":"P-256","x":"MKBCTNIcKUSDii11ySs3526iDZ8AiTo7Tu6KPAqv7D4","y":"4Etl6SRW2YiLUrN5vfvVHuhp7x8PxltmWWlbbM4IFyM"}`
	for name, section := range map[string]func(size int) string{
		"basicAuth": func(int) string { return "{secretRef: {name: users}}" },
		"apiKey":    func(int) string { return "{header: x-key, secretRef: {name: keys}}" },
		"jwt": func(size int) string {
			return `{issuer: a, jwks: {inline: '{"keys":[` + numbered(size, key, ",") + `]}'}}`
		},
		"rewrite": func(size int) string { return "{replacement: /, pattern: '/" + strings.Repeat("(a|bc)", size) + "'}" },
	} {
		t.Run(name, func(t *testing.T) {
			checkNoGrowth(t, 150, func(size int) *objects.Cluster {
				policies := numberedDocuments(20, policy("p#", "{kind: HTTPRoute, name: r}", name+": "+section(size)))
				cluster := newCluster(httpGateway, httpRoute("r", "{name: a, port: 80}"), policies)
				users := numbered(size, "user#:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=", "\n")
				cluster.Add(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "users"}, Data: map[string][]byte{"auth": []byte(users)}})
				keys := map[string][]byte{}
				for i := range size {
					keys[fmt.Sprint("client", i)] = fmt.Append(nil, "key", i)
				}
				cluster.Add(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "keys"}, Data: keys})
				return cluster
			})
		})
	}
}

// benchmarkAgain reads and translates objects that have been translated before.
func benchmarkAgain(b *testing.B, documents ...string) {
	cluster := newCluster(documents...)
	inventory := translate.NewInventory(cluster.Objects)
	gateway := cluster.Gateway()
	result := cluster.Translate(time.Now())
	for b.Loop() {
		result = translate.Translate(translate.Load(gateway, nil, inventory), result, time.Now())
	}
}

// routeWithBackends returns an HTTPRoute that has the backendRef 256 times. Its name has a # for numbered.
func routeWithBackends(backendRef string) string {
	rules := numbered(16, "{backendRefs: ["+numbered(16, backendRef, ", ")+"]}", ", ")
	return "{kind: HTTPRoute, metadata: {name: r#}, spec: {parentRefs: [{name: gw}], rules: [" + rules + "]}}"
}

func BenchmarkManyGrantsAndReferences(b *testing.B) {
	grant := `{kind: ReferenceGrant, metadata: {name: g#, namespace: other}, spec: {
		from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: ns}], to: [` + numbered(16, "{kind: Service, name: a#}", ", ") + `]}}`
	benchmarkAgain(b, httpGateway, numberedDocuments(1000, grant), numberedDocuments(30, routeWithBackends("{name: b#, namespace: other, port: 80}")))
}

func TestTheBackendTLSPolicyOfAServiceIsChosenOnce(t *testing.T) {
	const tlsPolicy = `{kind: BackendTLSPolicy, metadata: {name: p#}, spec: {
		targetRefs: [{kind: Service, name: a}], validation: {hostname: a.test, wellKnownCACertificates: System}}}`
	checkNoGrowth(t, 30, func(size int) *objects.Cluster {
		return newCluster(httpGateway, numberedDocuments(4, routeWithBackends("{name: a, port: 80}")), numberedDocuments(size, tlsPolicy))
	})
}

func TestASelectorIsNotMatchedForEachRuleOfARoute(t *testing.T) {
	allocated := func(policies, rules int) float64 {
		route := "{kind: HTTPRoute, metadata: {name: r#}, spec: {parentRefs: [{name: gw}], rules: [" + numbered(rules, "{name: n#}", ", ") + "]}}"
		const selecting = "{kind: TrafficPolicy, metadata: {name: p#}, spec: {targetSelectors: [{kind: HTTPRoute}], maxRequestBytes: 1}}"
		return allocatedAgain(t, newCluster(httpGateway, numberedDocuments(50, route), numberedDocuments(policies, selecting)))
	}
	if ratio := (allocated(100, 16) - allocated(1, 16)) / (allocated(100, 1) - allocated(1, 1)); ratio > 1.3 {
		t.Errorf("with 16 rules in each route, the policies allocate %.1f times the memory", ratio)
	}
}

func TestTheSelectorOfAListenerIsNotParsedForEachRoute(t *testing.T) {
	checkNoGrowth(t, 30, func(size int) *objects.Cluster {
		set := `{kind: ListenerSet, metadata: {name: set}, spec: {parentRef: {name: gw}, listeners: [{name: l, port: 81, protocol: HTTP,
			allowedRoutes: {namespaces: {from: Selector, selector: {matchExpressions: [` + numbered(size, "{key: k#, operator: DoesNotExist}", ", ") + `]}}}}]}}`
		return newCluster(openGateway, set, objects.Routes{Name: "r", Count: 100, Parent: "{kind: ListenerSet, name: set}"}.YAML())
	})
}

func TestTheSelectorsOfListenersAreNotParsedAgain(t *testing.T) {
	const route = "{kind: HTTPRoute, metadata: {namespace: n#, name: r}, spec: {parentRefs: [{kind: ListenerSet, namespace: ns, name: set}]}}"
	checkNoGrowth(t, 100, func(size int) *objects.Cluster {
		selector := "{matchExpressions: [" + numbered(size, "{key: k#, operator: Exists}", ", ") + "]}"
		set := listenerSet("port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: Selector, selector: " + selector + "}}")
		return newCluster(openGateway, set, numberedDocuments(3, route))
	})
}

// listenerSet returns a ListenerSet with 64 listeners, each of which has a host name and the fields.
func listenerSet(fields string) string {
	listeners := numbered(64, "{name: l#, hostname: h#.test, "+fields+"}", ", ")
	return "{kind: ListenerSet, metadata: {name: set}, spec: {parentRef: {name: gw}, listeners: [" + listeners + "]}}"
}

func TestTheNamesOfCertificatesAreNotSortedAgain(t *testing.T) {
	checkNoGrowth(t, 1000, func(size int) *objects.Cluster {
		cluster := newCluster(openGateway, listenerSet("port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: many}]}"))
		cluster.Add(certs.New("many", certs.Options{}, strings.Fields(numbered(size, "h#.test", " "))...).Secret("ns", "many"))
		return cluster
	})
}

func TestExemptPathsAreNotMeasuredForEachListener(t *testing.T) {
	allocated := func(sections string) float64 {
		return allocatedAgain(t, newCluster(openGateway, gatewayPolicy("p", sections), listenerSet("port: 80, protocol: HTTP")))
	}
	if ratio := allocated("httpsRedirect: {}, exemptPaths: [/healthz]") / allocated("httpsRedirect: {}"); ratio > 2 {
		t.Errorf("exempt paths allocate %.1f times the memory", ratio)
	}
}

func TestPoliciesWithTheSameCABundlesShareOneCopy(t *testing.T) {
	bundle := strings.Repeat(string(certs.New("ca", certs.Options{}).Certificate), 200)
	tlsPolicy := `{kind: BackendTLSPolicy, metadata: {name: p#}, spec: {targetRefs: [{kind: Service, name: a}],
		validation: {hostname: a.test, caCertificateRefs: [` + numbered(8, "{kind: ConfigMap, name: ca}", ", ") + `]}}}`
	checkNoGrowth(t, 20, func(size int) *objects.Cluster {
		cluster := newCluster(httpGateway, httpRoute("r", "{name: a, port: 80}"), numberedDocuments(size, tlsPolicy))
		cluster.Add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "ca"}, Data: map[string]string{translate.CABundleKey: bundle}})
		return cluster
	})
}
