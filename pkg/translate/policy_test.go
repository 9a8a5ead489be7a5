package translate_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/objects"
)

// sectionExamples has a valid value for each field of TrafficPolicySpec.
var sectionExamples = map[string]string{
	"addressRules":     "{deny: [10.0.0.0/8]}",
	"jwt":              "{issuer: login, jwks: {url: 'http://login/keys', backendRef: {name: b, port: 80}}}",
	"oidc":             "{issuer: 'http://login', clientID: a, secretRef: {name: credentials}, backendRef: {name: b, port: 80}}",
	"httpsRedirect":    "{}",
	"apiKey":           "{secretRef: {name: credentials}, header: X-Key}",
	"basicAuth":        "{secretRef: {name: credentials}, userHeader: X-User}",
	"externalAuth":     "{protocol: GRPC, backendRef: {name: b, port: 80}}",
	"retry":            "{attempts: 2, statuses: [503], budget: {percent: 10}}",
	"circuitBreaker":   "{maxRequests: 1}",
	"outlierDetection": "{consecutiveErrors: 3}",
	"healthCheck":      "{path: /healthz}",
	"loadBalancer":     "{type: ConsistentHash, header: X-User}",
	"timeouts":         "{connect: 1s}",
	"backendTLS":       "{pinnedCertificates: [ab]}",
	"rateLimits":       "[{requests: 1, per: Second}]",
	"maxRequestBytes":  "1024",
	"compression":      "{encodings: [gzip]}",
	"clientAddress":    "{trustedHops: 1}",
	"http":             "{escapedSlashes: Keep}",
	"headers":          "{response: {remove: [Server]}}",
	"accessLog":        "{disabled: true}",
	"rewrite":          "{pattern: '/a(.*)', replacement: /b$1}",
	"directResponse":   "{status: 503}",
	"errorPages":       "[{statuses: [404], backendRef: {name: b, port: 80}}]",
	"tracing":          "{backendRef: {name: b, port: 80}}",
}

// credentials is valid as API keys, as an htpasswd file and as a client secret.
const credentials = `{kind: Secret, metadata: {name: credentials}, data: {auth: YTp7U0hBfVc2cGg1TW01UHo4R2dpVUxiUGd6RzM3bWo5Zz0=, client-secret: cw==}}`

const webRule = "HTTPRoute/ns/web/0"

func examples(names ...string) string {
	var sections []string
	for _, name := range names {
		sections = append(sections, name+": "+sectionExamples[name])
	}
	return strings.Join(sections, ", ")
}

// translateWeb translates an HTTP Gateway with the route "web" and further objects.
func translateWeb(documents ...string) *translate.Result {
	base := []string{httpGateway, httpRoute("web", "{name: a, port: 80}"), credentials}
	return newCluster(append(base, documents...)...).Translate(time.Now())
}

func TestEverySectionIsDeclaredAndChangesTheModel(t *testing.T) {
	declared := translate.SectionClusterNameIDs()
	sectionByID := map[int]string{}
	without := translateWeb()
	for field := range reflect.TypeFor[v1alpha1.TrafficPolicySpec]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		// exclusiveHostnames needs routes in several namespaces, tls needs certificates, and exemptPaths needs another section.
		// They have tests of their own.
		if slices.Contains([]string{"targetRefs", "targetSelectors", "exclusiveHostnames", "tls", "exemptPaths"}, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			id, found := declared[name]
			if !found || sectionExamples[name] == "" {
				t.Fatal("the field needs an entry in policySections, and one in sectionExamples")
			}
			document := gatewayPolicy("p", examples(name))
			object := objects.Parse(document).Objects[0].(*v1alpha1.TrafficPolicy)
			if got := translate.SectionsOf(object); !slices.Equal(got, []string{name}) {
				t.Errorf("SectionsOf returns %q", got)
			}
			with := translateWeb(document)
			if text := describe(with); strings.Contains(text, "!") {
				t.Fatalf("the example is not valid, or the section does not list its references:\n%s", text)
			}
			if restricts := with.Ports[0].Servers[0].Hosts[0].Guards != nil; translate.HasAccessRules(object) != restricts {
				t.Errorf("HasAccessRules must return %t", restricts)
			}

			// A section that only renames the Envoy cluster has no effect.
			renamesCluster := false
			for _, destination := range rulesOf(with)[webRule].Destinations {
				renamesCluster = destination.Backend.Name.Variant != ""
				destination.Backend.Name.Variant = ""
			}
			if reflect.DeepEqual(with.Ports, without.Ports) {
				t.Error("the section has no effect on the model")
			}
			if renamesCluster && (id == 0 || sectionByID[id] != "") {
				t.Errorf("the section changes backends, so it needs its own clusterNameID, but has %d", id)
			}
			sectionByID[id] = name
		})
	}
}

// The release 2f9b23a computed these names. They appear in statistics and saved configurations, and must never change.
func TestClusterNamesAreFrozen(t *testing.T) {
	const route = "{kind: HTTPRoute, name: web}"
	check := func(t *testing.T) {
		for _, tc := range []struct {
			policies []string
			want     string
		}{
			{[]string{gatewayPolicy("p", examples("retry"))}, "ns/a:80/4c3619a0da93"},
			{[]string{gatewayPolicy("p", examples("circuitBreaker"))}, "ns/a:80/7de85cca3947"},
			{[]string{gatewayPolicy("p", examples("outlierDetection"))}, "ns/a:80/35a9503aab0a"},
			{[]string{gatewayPolicy("p", examples("healthCheck"))}, "ns/a:80/b2e467d232e0"},
			{[]string{gatewayPolicy("p", examples("loadBalancer"))}, "ns/a:80/bfd90b570fb7"},
			{[]string{gatewayPolicy("p", examples("maxRequestBytes", "rateLimits", "apiKey"))}, "ns/a:80"},
			{[]string{
				gatewayPolicy("wide", examples("retry", "circuitBreaker", "loadBalancer")),
				policy("narrow", route, examples("circuitBreaker", "outlierDetection", "healthCheck")),
			}, "ns/a:80/f68fa4616af8"},
		} {
			if got := rulesOf(translateWeb(tc.policies...))[webRule].Destinations[0].Backend.Name.String(); got != tc.want {
				t.Errorf("got %s, want %s for %s", got, tc.want, tc.policies)
			}
		}
	}
	t.Run("as declared", check)
	t.Run("with the sections in another order", func(t *testing.T) {
		translate.ReversePolicySections(t)
		check(t)
	})
}

// pkg/envoy compares the pointers, and configures the access rules once for a port only if they are all the same.
func TestHostsShareEqualAccessRules(t *testing.T) {
	const gateway = `kind: Gateway
metadata: {name: gw}
spec: {listeners: [{name: a, hostname: a.test, port: 80, protocol: HTTP}, {name: b, hostname: b.test, port: 80, protocol: HTTP}]}`
	cluster := newCluster(gateway, gatewayPolicy("wide", examples("addressRules")),
		policy("narrow", "{kind: Gateway, name: gw, sectionName: b}", examples("rateLimits")))
	hosts := cluster.Translate(time.Now()).Ports[0].Servers[0].Hosts
	if len(hosts) != 3 || hosts[0].Guards == nil || hosts[1].Guards != hosts[0].Guards || hosts[2].Guards != hosts[0].Guards {
		t.Errorf("got the hosts %+v", hosts)
	}
}

func TestRouteAuthorizerDoesNotGetTheGatewaysAPIKey(t *testing.T) {
	result := translateWeb(gatewayPolicy("wide", examples("apiKey")), policy("own", "{kind: HTTPRoute, name: web}", examples("externalAuth")))
	if got := rulesOf(result)[webRule].Guards.External.Withheld; got != "x-key" {
		t.Errorf("the withheld header is %q", got)
	}
}

func TestRouteRetryReplacesPolicyRetry(t *testing.T) {
	const route = `kind: HTTPRoute
metadata: {name: own}
spec: {parentRefs: [{name: gw}], rules: [{retry: {attempts: 7}, backendRefs: [{name: a, port: 80}]}]}`
	rules := rulesOf(translateWeb(route, gatewayPolicy("p", examples("retry"))))
	own := rules["HTTPRoute/ns/own/0"]
	if own.Retry.Attempts != 7 || own.Destinations[0].Backend.Tuning != (model.Tuning{}) {
		t.Errorf("the rule with its own retry has %+v and %+v", own.Retry, own.Destinations[0].Backend)
	}
	if got := rules[webRule].Retry; got.Attempts != 2 {
		t.Errorf("the rule without its own retry has %+v", got)
	}
}

func TestRoutesFailClosed(t *testing.T) {
	const matchesUser = `kind: HTTPRoute
metadata: {name: r}
spec: {parentRefs: [{name: gw}], rules: [{matches: [{headers: [{name: X-User, value: admin}]}], backendRefs: [{name: a, port: 80}]}]}`
	plain := httpRoute("r", "{name: a, port: 80}")
	huge := fmt.Sprintf("jwt: {jwks: {url: 'https://login'}, requiredClaims: [{claim: sub, values: [%s]}]}", strings.Repeat("x", 3<<20))
	for _, tc := range []struct{ route, sections, want string }{
		{matchesUser, examples("basicAuth"), "A rule matches on the header x-user"},
		{plain, huge, "exceeds the limit"},
		{plain, "addressRules: {allow: [nonsense]}", "addressRules: netip.ParsePrefix"},
		{plain, "apiKey: {secretRef: {name: cert}}", "apiKey: Secret ns/cert: the key of ca.crt"},
		{plain, "jwt: {jwks: {url: 'https://login/a b'}}", "is not a valid URL"},
		{plain, "jwt: {jwks: {url: 'https://login', backendRef: {name: b, port: 80}}}", "needs a BackendTLSPolicy"},
		{plain, "externalAuth: {backendRef: {name: missing, port: 80}}", "Service ns/missing does not exist"},
	} {
		result := translateWeb(tc.route, policy("p", "{kind: HTTPRoute, name: r}", tc.sections))
		got := describe(result)
		if !strings.Contains(got, "(HTTPRoute/ns/r/0) fails") || !strings.Contains(got, "Closed=True") || !strings.Contains(got, tc.want) {
			t.Errorf("want a closed route and %q, got\n%s", tc.want, got)
		}
		if len(rulesOf(result)[webRule].Destinations) == 0 {
			t.Errorf("%s: the other route is closed too", tc.want)
		}
	}
}

func TestOldestListenerPolicyWinsThePort(t *testing.T) {
	const gateway = `kind: Gateway
metadata: {name: gw}
spec:
  listeners:
    - {name: a, hostname: a.test, port: 80, protocol: HTTP}
    - {name: b, hostname: b.test, port: 80, protocol: HTTP}
    - {name: c, port: 81, protocol: HTTP}`
	result := newCluster(gateway,
		gatewayPolicy("wide", "clientAddress: {trustedHops: 1}"),
		policy("older", "{kind: Gateway, name: gw, sectionName: b}", "clientAddress: {trustedHops: 2}"),
		policy("newer", "{kind: Gateway, name: gw, sectionName: a}", "clientAddress: {trustedHops: 3}"),
	).Translate(time.Now())
	if result.Ports[0].TrustedHops != 2 || result.Ports[1].TrustedHops != 1 {
		t.Errorf("the ports trust %d and %d hops", result.Ports[0].TrustedHops, result.Ports[1].TrustedHops)
	}
	const want = "TrafficPolicy ns/newer gatehouse.dev/Overridden=True Overridden: TrafficPolicy ns/older overrides clientAddress"
	if got := describe(result); !strings.Contains(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestOutlineListsAppliedSections(t *testing.T) {
	const lost = `{kind: HTTPRoute, metadata: {name: lost}, spec: {parentRefs: [{name: gw, sectionName: none}], rules: [{}]}}`
	outline := translateWeb(lost,
		gatewayPolicy("wide", examples("addressRules", "maxRequestBytes", "compression")),
		policy("narrow", "{kind: HTTPRoute, name: web}", examples("addressRules", "maxRequestBytes")),
	).Outline()
	var got []string
	for _, applied := range outline.Listeners[0].Routes[0].Matches[0].Policies {
		got = append(got, applied.Policy.Name+" "+applied.Section)
	}
	if want := []string{"wide addressRules", "narrow addressRules", "narrow maxRequestBytes", "wide compression"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if len(outline.Unattached) != 1 || !strings.Contains(outline.Unattached[0].Problem, "has no listener that matches") {
		t.Errorf("the unattached routes are %+v", outline.Unattached)
	}
}
