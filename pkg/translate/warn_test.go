package translate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/certs"
)

// warningsOf returns a line for each of Gatehouse's own conditions on the Gateway, its listeners, its routes and its policies.
func warningsOf(result *translate.Result) string {
	var text strings.Builder
	add := func(name string, conditions []metav1.Condition) {
		for _, c := range conditions {
			if strings.HasPrefix(c.Type, "gatehouse.dev/") {
				fmt.Fprintf(&text, "%s %s: %s\n", name, c.Reason, c.Message)
			}
		}
	}
	status := result.GatewayStatus(programmed)
	add("gateway", status.Conditions)
	for _, listener := range status.Listeners {
		add("listener", listener.Conditions)
	}
	for ref, status := range result.Verdicts {
		add(ref.Name, status.Parents[0].Conditions)
	}
	return text.String()
}

func checkWarning(t *testing.T, name string, result *translate.Result, want string) {
	t.Helper()
	if got := warningsOf(result); !strings.HasPrefix(got, want) || strings.Count(got, "\n") != min(len(want), 1) {
		t.Errorf("%s: got\n%swant only\n%s", name, got, want)
	}
}

func routeMatching(name, hostnames, matches string) string {
	return `{kind: HTTPRoute, metadata: {name: ` + name + `}, spec: {parentRefs: [{name: gw}], hostnames: [` + hostnames + `],
		rules: [{matches: [` + matches + `], backendRefs: [{name: a, port: 80}]}]}}`
}

func TestShadowedRules(t *testing.T) {
	const shadowed = "new Shadowed: Rule 0 gets no request, because HTTPRoute/ns/old/0 takes precedence"
	prefix := func(path string) string { return `{path: {type: PathPrefix, value: ` + path + `}}` }
	regex := func(path string) string { return `{path: {type: RegularExpression, value: "` + path + `"}}` }
	for _, c := range []struct{ oldHosts, old, newHosts, new, want string }{
		{"a.test", prefix("/x"), "a.test", prefix("/x/"), shadowed},
		{"", regex("/api.*"), "", prefix("/api/v1"), shadowed},
		{"", regex("/.*"), "", prefix("/"), shadowed},
		{"", regex("^/api(/.*)?$"), "", prefix("/api"), shadowed},
		{"", `{headers: [{name: a, value: b}, {name: c, value: d}]}`, "", `{headers: [{name: C, value: d}, {name: a, value: b}]}`, shadowed},

		{"", regex("/api(/.*)?"), "", prefix("/apis"), ""},
		{"", regex("/api/.*"), "", prefix("/api"), ""},
		{"", regex("/a.i.*"), "", prefix("/b"), ""},
		{"", regex("/.*"), "", `{path: {type: Exact, value: /x}}`, ""},
		{"", prefix("/"), "", prefix("/x"), ""},
		{"", `{method: GET}`, "", prefix("/"), ""},
		{"", prefix("/x"), "", prefix("/x") + "," + prefix("/y"), ""},
		{"a.test", prefix("/x"), "a.test, b.test", prefix("/x"), ""},
		{"a.test", prefix("/x"), "'*.test'", prefix("/x"), ""},
	} {
		cluster := newCluster(httpGateway, routeMatching("old", c.oldHosts, c.old), routeMatching("new", c.newHosts, c.new))
		checkWarning(t, fmt.Sprint(c), cluster.Translate(time.Now()), c.want)
	}
}

func TestRulesThatNeverMatch(t *testing.T) {
	for match, want := range map[string]string{
		`{path: {type: RegularExpression, value: "api/.*"}}`:      "must match the whole path",
		`{path: {type: RegularExpression, value: '\.png$'}}`:      "must match the whole path",
		`{path: {type: RegularExpression, value: '/find\?q=.*'}}`: "needs a question mark",
		`{headers: [{name: x_user, value: a}]}`:                   "no header with an underscore",
		`{headers: [{name: x-user, value: "a "}]}`:                "white space",
		`{method: CONNECT}`: "CONNECT",
		`{path: {type: RegularExpression, value: '.*\.png$'}}`:    "",
		`{path: {type: RegularExpression, value: '(?i)^(a|/b)'}}`: "",
		`{path: {type: RegularExpression, value: '/a(\?.*)?'}}`:   "",
		`{path: {type: RegularExpression, value: '[^x]+'}}`:       "",
	} {
		got := warningsOf(newCluster(httpGateway, routeMatching("r", "", match)).Translate(time.Now()))
		if !strings.Contains(got, want) || strings.HasPrefix(got, "r NeverMatches: Rule 0") != (want != "") {
			t.Errorf("%s gives %q, want %q", match, got, want)
		}
	}
	allowing := newCluster(httpGateway, routeMatching("r", "", `{headers: [{name: x_user, value: a}]}`), gatewayPolicy("p", "http: {underscoreHeaders: Allow}"))
	checkWarning(t, "underscores are allowed", allowing.Translate(time.Now()), "")
}

func TestOtherWarnings(t *testing.T) {
	gateway := func(spec string) string { return `{kind: Gateway, metadata: {name: gw}, spec: {` + spec + `}}` }
	https := func(fields, tls string) string {
		return gateway(`listeners: [{name: l, port: 443, protocol: HTTPS, ` + fields + ` tls: {` + tls + ` certificateRefs: [{name: shop}]}}]`)
	}
	marked := func(port string) string {
		return `{kind: Service, metadata: {name: s}, spec: {clusterIP: 10.0.0.9, ports: [{port: 443, ` + port + `}]}}`
	}
	stream := func(kind, name string) string {
		return `{kind: ` + kind + `, metadata: {name: ` + name + `}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [{name: s, port: 443}]}]}}`
	}
	tlsPolicy := func(fields string) string {
		return `{kind: BackendTLSPolicy, metadata: {name: tls}, spec: {` + fields + ` targetRefs: [{group: "", kind: Service, name: s}],
			validation: {hostname: s.test, wellKnownCACertificates: System}}}`
	}
	toMarked := stream("HTTPRoute", "r")
	tcp := gateway(`listeners: [{name: l, port: 443, protocol: TCP}]`)
	for name, c := range map[string]struct {
		objects []string
		want    string
	}{
		"https":                {[]string{httpGateway, toMarked, marked("appProtocol: HTTPS")}, "r Cleartext: Port 443 of Service ns/s has the appProtocol HTTPS"},
		"wss":                  {[]string{httpGateway, toMarked, marked("appProtocol: kubernetes.io/wss")}, "r Cleartext"},
		"named https":          {[]string{httpGateway, toMarked, marked("name: https")}, "r Cleartext: Port 443 of Service ns/s has the name https"},
		"appProtocol outranks": {[]string{httpGateway, toMarked, marked("name: https, appProtocol: http")}, ""},
		"with a policy":        {[]string{httpGateway, toMarked, marked("name: https"), tlsPolicy("")}, ""},
		"the client's TLS":     {[]string{tcp, stream("TCPRoute", "r"), marked("name: https")}, ""},

		"no backend": {[]string{httpGateway, httpRoute("r", "{name: a, port: 80, weight: 0}")}, "r NoBackend: Rule 0 has no backend"},
		"a policy responds": {
			[]string{httpGateway, httpRoute("r", ""), policy("p", "{kind: HTTPRoute, name: r}", "directResponse: {status: 503}")}, "",
		},

		"other name":       {[]string{https("hostname: a.test,", "")}, "listener HostnameNotCovered: The listener's certificate does not cover a.test"},
		"two labels":       {[]string{https("hostname: a.b.shop.test,", "")}, "listener HostnameNotCovered"},
		"covered":          {[]string{https("hostname: a.shop.test,", "")}, ""},
		"covered wildcard": {[]string{https("hostname: '*.shop.test',", "")}, ""},
		"the route's name": {[]string{https("", ""), routeMatching("r", "a.shop.test, b.test", "")}, "r HostnameNotCovered: The certificate of listener l does not cover b.test"},

		"a default certificate beside the right one": {
			[]string{
				gateway(`listeners: [{name: any, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}},
					{name: shop, port: 443, protocol: HTTPS, hostname: a.shop.test, tls: {certificateRefs: [{name: shop}]}}]`),
				routeMatching("r", "a.shop.test", ""),
			}, "",
		},

		"tls.options":    {[]string{https("", "options: {example.com/x: y},")}, "listener FieldIgnored: tls.options is ignored, because Gatehouse has no option named example.com/x"},
		"selector":       {[]string{https("allowedRoutes: {namespaces: {from: All, selector: {}}},", "")}, "listener FieldIgnored: allowedRoutes.namespaces.selector"},
		"defaultScope":   {[]string{gateway("defaultScope: All")}, "gateway FieldIgnored: defaultScope"},
		"perPort":        {[]string{gateway("tls: {frontend: {perPort: [{port: 1}]}}")}, "gateway FieldIgnored: tls.frontend.perPort for port 1"},
		"policy options": {[]string{httpGateway, toMarked, marked("name: https"), tlsPolicy("options: {a: b},")}, "tls FieldIgnored: options"},
		"repeated header": {
			[]string{httpGateway, routeMatching("r", "", "{headers: [{name: a, value: b}, {name: A, value: c}]}")}, "r FieldIgnored: The second match on header A",
		},
		"retry of a redirect": {
			[]string{httpGateway, `{kind: HTTPRoute, metadata: {name: r}, spec: {parentRefs: [{name: gw}], rules: [{retry: {}, filters: [{requestRedirect: {}}]}]}}`},
			"r FieldIgnored: rules[0].retry",
		},

		"younger TCPRoute": {[]string{tcp, stream("TCPRoute", "old"), stream("TCPRoute", "young"), marked("")}, "young Shadowed: The route gets no traffic"},
		"another listener": {
			[]string{
				gateway("listeners: [{name: any, port: 80, protocol: HTTP}, {name: a, port: 80, protocol: HTTP, hostname: a.test}]"),
				strings.Replace(routeMatching("r", "a.test", ""), "{name: gw}", "{name: gw, sectionName: any}", 1),
			},
			"r Shadowed: Rule 0 gets no request, because a more specific listener",
		},
		"both listeners": {
			[]string{gateway("listeners: [{name: any, port: 80, protocol: HTTP}, {name: a, port: 80, protocol: HTTP, hostname: a.test}]"), routeMatching("r", "a.test", "")}, "",
		},
	} {
		cluster := newCluster(c.objects...)
		cluster.Add(certs.New("shop", certs.Options{}, "*.shop.test").Secret("ns", "shop"))
		checkWarning(t, name, cluster.Translate(time.Now()), c.want)
	}
}

func TestTheCauseOfAShadowedRuleIsAlwaysTheSame(t *testing.T) {
	cluster := newCluster(httpGateway,
		routeMatching("first", "a.test", "{}"), routeMatching("second", "b.test", "{}"), routeMatching("new", "a.test, b.test", "{}"))
	want := warningsOf(cluster.Translate(time.Now()))
	for range 100 {
		if got := warningsOf(cluster.Translate(time.Now())); got != want {
			t.Fatalf("got\n%sand before that\n%s", got, want)
		}
	}
}

func TestARuleIsNotShadowedByOneThatMayNotServeItsHostNames(t *testing.T) {
	const named = `{kind: HTTPRoute, metadata: {name: named, namespace: late}, spec: {parentRefs: [{name: gw, namespace: ns, sectionName: http}],
	  hostnames: [shop.test], rules: [{matches: [{path: {value: /api}}]}]}}`
	for older, shadows := range map[string]bool{"early": false, "ns": true} {
		result := newCluster(sharedGateway, exclusive, tenantRoute(older, "http", "", 1), tenantRoute("late", "http", "", 1), named).Translate(time.Now())
		if got := warningsOf(result); strings.Contains(got, "gets no request") != shadows {
			t.Errorf("%q serve the host name, and the warnings are\n%s", servingNamespaces(result, "shop.test"), got)
		}
	}
}
