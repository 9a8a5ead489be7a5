package envoy

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/model"
)

const (
	httpListener = `{name: http, port: 80, protocol: HTTP}`
	tcpListener  = `{name: tcp, port: 90, protocol: TCP}`
	tlsListener  = `{name: tls, port: 443, protocol: TLS, tls: {mode: Passthrough}}`

	onGateway = `{kind: Gateway, name: gw}`
	onShop    = `{kind: HTTPRoute, name: shop}`

	basicAuth = `basicAuth: {secretRef: {name: users}}`
	apiKey    = `apiKey: {secretRef: {name: keys}, header: X-Key}`
	allowTen  = `addressRules: {allow: [10.0.0.0/8]}`

	services = `{kind: Service, metadata: {name: web}, spec: {clusterIP: 10.0.0.1, ports: [{port: 80}]}}
---
{kind: Service, metadata: {name: other}, spec: {clusterIP: 10.0.0.2, ports: [{port: 80}]}}`
	certOne = `{kind: Secret, metadata: {name: one}, $PAIR_ONE}`
	certTwo = `{kind: Secret, metadata: {name: two}, $PAIR_TWO}`

	// revokedKey is a credential that must not be in any restricted configuration.
	revokedKey = "revoked-key"
)

var users = secretYAML("users", "auth", "ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=")

func gatewayYAML(listeners ...string) string {
	return fmt.Sprintf(`{kind: Gateway, metadata: {name: gw}, spec: {listeners: [%s]}}`, strings.Join(listeners, ", "))
}

func httpsListener(hostname, certificateRefs string) string {
	return fmt.Sprintf(`{name: %q, port: 443, protocol: HTTPS, hostname: %q, tls: {certificateRefs: [%s]}}`,
		strings.Trim(hostname, "*."), hostname, certificateRefs)
}

// withSpec adds a field to the spec of a one-line document.
func withSpec(document, field string) string {
	return strings.Replace(document, "spec: {", "spec: {"+field+", ", 1)
}

// routeYAML returns an HTTPRoute with one unnamed rule for each path prefix, or for each match written as YAML.
func routeYAML(name string, matches ...string) string {
	var rules []string
	for _, match := range matches {
		if strings.HasPrefix(match, "/") {
			match = "{path: {value: " + match + "}}"
		}
		rules = append(rules, "{matches: ["+match+"], backendRefs: [{name: web, port: 80}]}")
	}
	return fmt.Sprintf(`{kind: HTTPRoute, metadata: {name: %s}, spec: {parentRefs: [{name: gw}], rules: [%s]}}`, name, strings.Join(rules, ", "))
}

func streamRouteYAML(kind, name string) string {
	return fmt.Sprintf(`{kind: %s, metadata: {name: %s}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [{name: web, port: 80}]}]}}`, kind, name)
}

func policyYAML(target, sections string) string {
	name := strings.ToLower(regexp.MustCompile(`\W`).ReplaceAllString(target, ""))
	return fmt.Sprintf(`{kind: TrafficPolicy, metadata: {name: %s}, spec: {targetRefs: [%s], %s}}`, name, target, sections)
}

func secretYAML(name, key, value string) string {
	return fmt.Sprintf(`{kind: Secret, metadata: {name: %s}, data: {%s: %s}}`, name, key, base64YAML([]byte(value)))
}

// summarize lists each filter chain with its certificates, and each host with the paths and responses of its routes.
// It leaves out the final 404 or 421 of a host. It fails the test if the resources are not consistent.
func summarize(t *testing.T, resources Resources) string {
	t.Helper()
	e := newEditor(resources)
	var lines []string
	for name, packed := range resources[listenerType] {
		for serverName, chain := range e.parseChains(decode(t, packed, &listenerv3.Listener{}), resources) {
			prefix := strings.TrimPrefix(name, "port-")
			if serverName != model.AnyHost {
				prefix += "/" + serverName
			}
			for _, reference := range chain.tls.GetCommonTlsContext().GetTlsCertificateSdsSecretConfigs() {
				prefix += "+" + strings.TrimPrefix(reference.GetName(), "ns/")
				if resources[secretType][reference.GetName()] == nil {
					t.Errorf("secret %s is missing", reference.GetName())
				}
			}
			switch {
			case chain.closed:
				lines = append(lines, prefix+" closed")
			case chain.routes == nil:
				lines = append(lines, prefix+" forwards")
			case chain.routes.GetName() == "":
				t.Errorf("the route configuration of %s is missing", prefix)
			}
			for domain, host := range chain.routes.hostsByDomain() {
				if routes := summarizeRoutes(t, host, resources); routes != "" {
					lines = append(lines, prefix+" "+domain+":"+routes)
				}
			}
		}
	}
	e.removeUnusedRouteConfigurations()
	e.removeUnusedSecrets()
	if e.err != nil || !equalResources(e.resources, resources) {
		t.Errorf("there are unreferenced route configurations or secrets (%v)", e.err)
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func summarizeRoutes(t *testing.T, host *parsedHost, resources Resources) (text string) {
	for _, route := range host.routes {
		if route.object == "" && !route.serves() && !route.fails() {
			continue
		}
		match := route.GetMatch()
		text += " " + cmp.Or(match.GetPath(), match.GetPathSeparatedPrefix(), match.GetPrefix(), match.GetSafeRegex().GetRegex())
		for _, header := range match.GetHeaders() {
			text += "[" + header.GetName() + "]"
		}
		if response := route.GetDirectResponse(); response != nil {
			text += fmt.Sprint("=", response.GetStatus())
		}
		if cluster := route.GetRoute().GetCluster(); cluster != "" && resources[clusterType][cluster] == nil {
			t.Errorf("cluster %s is missing", cluster)
		}
	}
	return text
}

type restrictCase struct {
	// both holds the documents that are in lastGood and in desired.
	both, lastGood, desired []string
	incomplete, keepMissing bool
	// want is the summary of the result, or empty if nothing changes.
	want string
	// closed lists the closed rules without "HTTPRoute/ns/".
	closed string
}

func docs(documents ...string) []string { return documents }

func runRestrictCases(t *testing.T, cases map[string]restrictCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			// Translation uses the first Gateway, so a case can override this one.
			all := func(own []string) []string {
				return slices.Concat(own, c.both, docs(gatewayYAML(httpListener), services))
			}
			build := func(own []string) Resources { return buildYAML(t, all(own)...) }
			lastGood := build(c.lastGood)
			desired := build(c.desired)
			options := RestrictOptions{Incomplete: c.incomplete, KeepMissing: c.keepMissing, Unrouted: UnroutedServers(portsOfYAML(all(c.desired)...))}
			got := mustRestrict(t, lastGood, desired, options)
			if !equalResources(lastGood, build(c.lastGood)) || !equalResources(desired, build(c.desired)) {
				t.Error("an argument was modified")
			}
			if closed := strings.ReplaceAll(strings.Join(got.ClosedRules, " "), "HTTPRoute/ns/", ""); closed != c.closed {
				t.Errorf("the closed rules are %q, want %q", closed, c.closed)
			}
			if got.Resources == nil {
				if c.want != "" {
					t.Errorf("nothing changed, want %q", c.want)
				}
				return
			}
			if summary := cmp.Or(summarize(t, got.Resources), "empty"); summary != c.want {
				t.Errorf("got %q, want %q", summary, c.want)
			}
			for _, packed := range got.Resources[routesType] {
				if bytes.Contains(packed.GetValue(), []byte(revokedKey)) {
					t.Error("the revoked key is still there")
				}
			}
			again := mustRestrict(t, got.Resources, desired, options)
			if again.Resources != nil {
				t.Errorf("a second call changes the result to %q", summarize(t, again.Resources))
			}
			if !slices.Equal(again.ClosedRules, got.ClosedRules) {
				t.Errorf("a second call reports the closed rules %q", again.ClosedRules)
			}
		})
	}
}

func mustRestrict(t *testing.T, lastGood, desired Resources, options RestrictOptions) Restriction {
	t.Helper()
	restriction, err := Restrict(lastGood, desired, options)
	if err != nil {
		t.Fatal(err)
	}
	return restriction
}

var (
	shop    = routeYAML("shop", "/shop")
	root    = routeYAML("root", "/")
	oldKeys = secretYAML("keys", "app", revokedKey)
	newKeys = secretYAML("keys", "app", "current-key")

	listenerA = `{name: a, port: 80, protocol: HTTP, hostname: a.test}`
	listenerB = `{name: b, port: 80, protocol: HTTP, hostname: b.test}`
	onB       = `{kind: Gateway, name: gw, sectionName: b}`
)

func TestRestrictClosesARouteWhoseAccessPolicyDiffers(t *testing.T) {
	const jwt = `jwt: {issuer: idp, jwks: {url: "https://idp.test/keys"}`
	const external = `externalAuth: {protocol: HTTP, timeout: 1s, backendRef: {port: 80, name: `
	cases := map[string]restrictCase{}
	for name, versions := range map[string][2]string{
		"address rules":  {allowTen, `addressRules: {allow: [10.1.0.0/16]}`},
		"JWT":            {jwt + `}`, jwt + `, audiences: [shop]}`},
		"JWT claims":     {jwt + `, requiredClaims: [{claim: a}]}`, jwt + `, requiredClaims: [{claim: b}]}`},
		"API key":        {apiKey, `apiKey: {secretRef: {name: keys}, header: X-Other}`},
		"basic auth":     {basicAuth, `basicAuth: {secretRef: {name: users}, userHeader: X-User}`},
		"external auth":  {external + `web}}`, external + `other}}`},
		"invalid policy": {basicAuth, `basicAuth: {secretRef: {name: missing}}`},
	} {
		for target, outcome := range map[string]restrictCase{
			onShop:    {want: "80 *: /shop=500 /", closed: "shop/0"},
			onGateway: {want: "80 *: /shop=500 /=500", closed: "root/0 shop/0"},
		} {
			first := docs(policyYAML(target, versions[0]))
			second := docs(policyYAML(target, versions[1]))
			both := docs(shop, root, users, newKeys)
			id := name + " on " + target
			cases[id+" added"] = restrictCase{both: both, desired: first, want: outcome.want, closed: outcome.closed}
			cases[id+" removed"] = restrictCase{both: both, lastGood: first, want: outcome.want, closed: outcome.closed}
			cases[id+" unchanged"] = restrictCase{both: both, lastGood: second, desired: second}
			if name == "invalid policy" {
				outcome.closed = "" // Desired does not serve the rules either.
			}
			cases[id+" changed"] = restrictCase{both: both, lastGood: first, desired: second, want: outcome.want, closed: outcome.closed}
		}
	}
	runRestrictCases(t, cases)
}

func TestRestrictAccessFilters(t *testing.T) {
	twoListeners := gatewayYAML(listenerA, listenerB)
	runRestrictCases(t, map[string]restrictCase{
		"a route's key is revoked": {
			both: docs(shop, root, policyYAML(onShop, apiKey)), lastGood: docs(oldKeys), desired: docs(newKeys),
			want: "80 *: /shop=500 /", closed: "shop/0",
		},
		"a Gateway's key is revoked": {
			both: docs(shop, policyYAML(onGateway, apiKey)), lastGood: docs(oldKeys), desired: docs(newKeys),
			want: "80 *: /shop=500", closed: "shop/0",
		},
		"a listener's key is revoked": {
			both: docs(twoListeners, shop, policyYAML(onB, apiKey)), lastGood: docs(oldKeys), desired: docs(newKeys),
			want: "80 a.test: /shop; 80 b.test: /shop=500", closed: "shop/0",
		},
		"a failing route loses its revoked key": {
			both:     docs(strings.Replace(shop, "web", "missing", 1), policyYAML(onShop, apiKey)),
			lastGood: docs(oldKeys), desired: docs(newKeys),
			want: "80 *: /shop=500",
		},
		"shared filters move to the hosts when one listener gets its own": {
			both: docs(twoListeners, shop, users, policyYAML(onGateway, basicAuth)), desired: docs(policyYAML(onB, allowTen)),
			want: "80 a.test: /shop; 80 b.test: /shop=500", closed: "shop/0",
		},
		"filters move from the route configuration to a host": {
			both:     docs(gatewayYAML(listenerB), shop, users),
			lastGood: docs(policyYAML(onGateway, basicAuth)), desired: docs(policyYAML(onB, basicAuth)),
		},
		"filters move from a route to the Gateway": {
			both: docs(shop, users), lastGood: docs(policyYAML(onShop, basicAuth)), desired: docs(policyYAML(onGateway, basicAuth)),
		},
		"trusted hops change under address rules": {
			both: docs(shop, root, policyYAML(onShop, allowTen)), lastGood: docs(policyYAML(onGateway, `clientAddress: {trustedHops: 1}`)),
			want: "80 *: /shop=500 /", closed: "shop/0",
		},
		"desired fails a route": {
			both: docs(root), lastGood: docs(shop), desired: docs(strings.Replace(shop, "name: web", "name: web, namespace: foreign", 1)),
			want: "80 *: /shop=500 /",
		},
		"a route that failed before is reported": {
			lastGood: docs(strings.Replace(shop, "web", "missing", 1)), desired: docs(shop), closed: "shop/0",
		},
		"only other things differ": {
			both:     docs(users, root),
			lastGood: docs(shop, policyYAML(onShop, basicAuth)),
			desired: docs(
				strings.Replace(shop, "backendRefs: [{name: web", "timeouts: {request: 1s}, backendRefs: [{name: other", 1),
				routeYAML("new", "/new"),
				policyYAML(onShop, basicAuth+`, maxRequestBytes: 10, rateLimits: [{requests: 1, per: Hour, by: Header, header: X-A}]`),
				policyYAML(onGateway, `clientAddress: {trustedHops: 1}`)),
		},
	})
}

func TestRestrictDeletedAndEditedRoutes(t *testing.T) {
	protected := docs(root, users, policyYAML(onShop, basicAuth))
	runRestrictCases(t, map[string]restrictCase{
		"an open route is removed": {both: docs(root), lastGood: docs(shop), want: "80 *: /"},
		"a protected route responds with 404": {
			both: docs(root), lastGood: docs(shop, oldKeys, policyYAML(onShop, apiKey)), want: "80 *: /shop=404 /",
		},
		"deleting the first unnamed rule shifts the others": {
			lastGood: docs(routeYAML("shop", "/a", "/b", "/c")), desired: docs(routeYAML("shop", "/b", "/c")), want: "80 *: /b /c",
		},
		"one rule is deleted and another added": {
			lastGood: docs(routeYAML("shop", "/a", "/b")), desired: docs(routeYAML("shop", "/b", "/c")), want: "80 *: /b",
		},
		"one rule is deleted and the next edited": {
			both: docs(root), lastGood: docs(routeYAML("shop", "/a", "/b")), desired: docs(routeYAML("shop", "/c")), want: "80 *: /",
		},
		"a shifted rule is reported by its new name": {
			both: docs(users), lastGood: docs(routeYAML("shop", "/a", "/b")), desired: docs(routeYAML("shop", "/b"), policyYAML(onShop, basicAuth)),
			want: "80 *: /b=500", closed: "shop/0",
		},
		"a rule is inserted": {lastGood: docs(routeYAML("shop", "/a")), desired: docs(routeYAML("shop", "/new", "/a"))},
		"a match is edited":  {lastGood: docs(shop), desired: docs(routeYAML("shop", "/store"))},
		"a match is deleted": {
			lastGood: docs(routeYAML("shop", "{path: {value: /a}}, {path: {value: /b}}")), desired: docs(routeYAML("shop", "/b")), want: "80 *: /b",
		},
		"a match is edited and a policy added": {
			both: docs(users), lastGood: docs(shop), desired: docs(routeYAML("shop", "/store"), policyYAML(onShop, basicAuth)),
			want: "80 *: /shop=500", closed: "shop/0",
		},
		"a protected match is edited beside an open route": {
			both: protected, lastGood: docs(shop), desired: docs(routeYAML("shop", "/store")), want: "80 *: /shop /store=500 /", closed: "shop/0",
		},
		"a host name is edited": {
			lastGood: docs(withSpec(shop, "hostnames: [a.test]")), desired: docs(withSpec(shop, "hostnames: [b.test]")),
		},
		"a host name is added":   {lastGood: docs(shop), desired: docs(withSpec(shop, "hostnames: [b.test]"))},
		"a host name is dropped": {lastGood: docs(withSpec(shop, "hostnames: [a.test]")), desired: docs(shop)},
		"a listener's host name is edited": {
			both:     docs(shop, users, policyYAML(onB, basicAuth)),
			lastGood: docs(gatewayYAML(listenerB)), desired: docs(gatewayYAML(strings.Replace(listenerB, "b.test", "c.test", 1))),
		},
		"one of a port's listeners is deleted": {
			both: docs(shop), lastGood: docs(gatewayYAML(listenerA, listenerB)), desired: docs(gatewayYAML(listenerA)), want: "80 a.test: /shop",
		},
		"a port is deleted": {
			both: docs(shop), lastGood: docs(gatewayYAML(httpListener, `{name: alt, port: 81, protocol: HTTP}`)), want: "80 *: /shop",
		},
	})
}

func TestRestrictClosesTheMatchOfANewProtectedRoute(t *testing.T) {
	added := func(route string) []string { return docs(route, users, policyYAML(onShop, basicAuth)) }
	public := routeYAML("public", "/shop/public")
	runRestrictCases(t, map[string]restrictCase{
		"prefix": {both: docs(root, public), desired: added(shop), want: "80 *: /shop/public /shop=500 /", closed: "shop/0"},
		"exact path and method": {
			both: docs(root), desired: added(routeYAML("shop", "{path: {type: Exact, value: /pay}, method: POST, queryParams: [{name: a, value: b}]}")),
			want: "80 *: /pay[:method]=500 /", closed: "shop/0",
		},
		"new host name": {
			both: docs(root, public), desired: added(withSpec(shop, "hostnames: [a.test]")),
			want: "80 *: /shop[:authority]=500 /shop/public /", closed: "shop/0",
		},
		"new listener": {
			both: docs(root, users), desired: docs(gatewayYAML(httpListener, listenerB), policyYAML(onB, basicAuth)),
			want: "80 *: /[:authority]=500 /", closed: "root/0",
		},
		"invalid policy":                    {both: docs(root), desired: docs(shop, policyYAML(onShop, basicAuth)), want: "80 *: /shop=500 /"},
		"no old route takes its requests":   {both: docs(routeYAML("other", "/shopping")), desired: added(shop)},
		"the old route has the same policy": {both: docs(root, users, policyYAML(onGateway, basicAuth)), desired: docs(shop)},
		"a regular expression is never copied": {
			both: docs(root), desired: added(routeYAML("shop", `{path: {type: RegularExpression, value: "/s.*"}}`)),
		},
	})
}

func TestRestrictClosesARouteThatNowRespondsWithAnError(t *testing.T) {
	responds := func(fields string) string { return policyYAML(onShop, "directResponse: {"+fields+"}") }
	runRestrictCases(t, map[string]restrictCase{
		"403":              {both: docs(shop, root), desired: docs(responds("status: 403")), want: "80 *: /shop=500 /"},
		"404 with a body":  {both: docs(shop, root), desired: docs(responds("status: 404, body: gone")), want: "80 *: /shop=500 /", closed: "shop/0"},
		"a new route":      {both: docs(root), desired: docs(shop, responds("status: 403")), want: "80 *: /shop=500 /"},
		"a success":        {both: docs(shop, root), desired: docs(responds("status: 200"))},
		"an edited error":  {both: docs(shop, root), lastGood: docs(responds("status: 403, body: old")), desired: docs(responds("status: 404, body: new"))},
		"an unchanged one": {both: docs(shop, root, responds("status: 403, body: old")), desired: docs(routeYAML("new", "/new"))},
	})
}

func TestRestrictRemovesAPlaceholderThatIsNoLongerNeeded(t *testing.T) {
	base := docs(gatewayYAML(httpListener), services, root)
	lastGood := buildYAML(t, base...)
	withoutSecret := slices.Concat(base, docs(shop, policyYAML(onShop, basicAuth)))
	restricted := mustRestrict(t, lastGood, buildYAML(t, append(withoutSecret, users)...), RestrictOptions{}).Resources

	if got := mustRestrict(t, restricted, buildYAML(t, withoutSecret...), RestrictOptions{Incomplete: true}); got.Resources != nil {
		t.Errorf("an unreadable Secret changes the result to %q", summarize(t, got.Resources))
	}
	if got := mustRestrict(t, restricted, lastGood, RestrictOptions{}); summarize(t, got.Resources) != "80 *: /" {
		t.Errorf("deleting the new route gives %q", summarize(t, got.Resources))
	}
}

func TestRestrictTCPAndTLSRoutes(t *testing.T) {
	tcp := docs(gatewayYAML(tcpListener), streamRouteYAML("TCPRoute", "db"))
	onDB := `{kind: TCPRoute, name: db}`
	tls := gatewayYAML(tlsListener)
	named := func(name, hostname string) string {
		return withSpec(streamRouteYAML("TLSRoute", name), `hostnames: ["`+hostname+`"]`)
	}
	runRestrictCases(t, map[string]restrictCase{
		"address rules are added": {both: tcp, desired: docs(policyYAML(onDB, allowTen)), want: "90 closed"},
		"the PROXY protocol changes under address rules": {
			both: append(docs(policyYAML(onDB, allowTen)), tcp...), desired: docs(policyYAML(onGateway, `clientAddress: {proxyProtocol: true}`)),
			want: "90 closed",
		},
		"the backend changes":     {lastGood: tcp, desired: docs(tcp[0], strings.Replace(tcp[1], "web", "other", 1))},
		"the route is deleted":    {lastGood: tcp, desired: tcp[:1], want: "90 closed"},
		"the listener is deleted": {lastGood: tcp, want: "empty"},
		"the protocol changes": {
			lastGood: tcp, desired: docs(gatewayYAML(`{name: http, port: 90, protocol: HTTP}`), shop), want: "90 closed", closed: "shop/0",
		},
		"a TLS route is deleted": {
			both: docs(tls, named("wide", "*.test")), lastGood: docs(named("a", "a.test")), want: "443 closed; 443/*.test forwards; 443/a.test closed",
		},
		"a TLS route's host name is edited": {both: docs(tls), lastGood: docs(named("a", "a.test")), desired: docs(named("a", "b.test"))},
		"a new TLS route has address rules": {
			both: docs(tls, named("wide", "*.test")), desired: docs(named("a", "a.test"), policyYAML(`{kind: TLSRoute, name: a}`, allowTen)),
			want: "443 closed; 443/*.test forwards; 443/a.test closed",
		},
	})
}

var (
	httpsGateway = gatewayYAML(httpsListener("a.test", "{name: one}"))
	validating   = withSpec(httpsGateway, `tls: {frontend: {default: {validation: {caCertificateRefs: [{kind: ConfigMap, name: ca}, {kind: ConfigMap, name: ca2}]}}}}`)
	caOne        = `{kind: ConfigMap, metadata: {name: ca}, data: {ca.crt: $CERT_ONE}}`
	caTwo        = `{kind: ConfigMap, metadata: {name: ca2}, data: {ca.crt: $CERT_TWO}}`
)

func TestRestrictCertificates(t *testing.T) {
	wildcard := httpsListener("*.test", "{name: one}")
	runRestrictCases(t, map[string]restrictCase{
		"a certificate is renewed": {
			both: docs(httpsGateway, shop), lastGood: docs(certOne), desired: docs(strings.Replace(certOne, "ONE", "TWO", 1)),
		},
		"the only certificate is deleted": {both: docs(httpsGateway, shop), lastGood: docs(certOne), want: "443/a.test closed"},
		"one of two certificates is deleted": {
			both: docs(gatewayYAML(httpsListener("a.test", "{name: one}, {name: two}")), shop, certTwo), lastGood: docs(certOne),
			want: "443/a.test+two a.test: /shop",
		},
		"a listener is deleted": {
			both: docs(shop, certOne, certTwo), lastGood: docs(gatewayYAML(wildcard, httpsListener("a.test", "{name: two}"))), desired: docs(gatewayYAML(wildcard)),
			want: "443/*.test+one *.test: /shop; 443/a.test closed",
		},
		"a listener's host name is edited": {
			both: docs(shop, certOne), lastGood: docs(httpsGateway), desired: docs(gatewayYAML(httpsListener("b.test", "{name: one}"))),
		},
		"a new listener has an access policy": {
			both: docs(shop, certOne, users), lastGood: docs(gatewayYAML(wildcard)),
			desired: docs(gatewayYAML(wildcard, httpsListener("a.test", "{name: one}")), policyYAML(`{kind: Gateway, name: gw, sectionName: a.test}`, basicAuth)),
			want:    "443/*.test+one *.test: /shop[:authority]=500 /shop", closed: "shop/0",
		},
		"client validation is added": {
			both: docs(shop, certOne, caOne), lastGood: docs(httpsGateway), desired: docs(validating), want: "443/a.test closed", closed: "shop/0",
		},
		"a client CA is deleted": {
			both: docs(validating, shop, certOne, caOne), lastGood: docs(caTwo), want: "443/a.test closed", closed: "shop/0",
		},
	})
}

func TestRestrictRemovesADeletedClientCertificate(t *testing.T) {
	gateway := withSpec(gatewayYAML(httpListener), `tls: {backend: {clientCertificateRef: {name: one}}}`)
	const backendTLS = `{kind: BackendTLSPolicy, metadata: {name: p},
  spec: {targetRefs: [{kind: Service, name: web}], validation: {hostname: web.test, wellKnownCACertificates: System}}}`
	lastGood := buildYAML(t, gateway, services, backendTLS, shop, certOne)
	for name, desired := range map[string]Resources{
		"the Secret is deleted": buildYAML(t, gateway, services, backendTLS, shop),
		"the route is deleted":  buildYAML(t, gateway, services, backendTLS),
	} {
		got := mustRestrict(t, lastGood, desired, RestrictOptions{}).Resources
		if got == nil || KeyPairIn(got, "ns/one") != nil || KeyPairIn(lastGood, "ns/one") == nil {
			t.Errorf("%s: the key was not removed", name)
		}
		if clusters := slices.Collect(maps.Keys(got[clusterType])); len(clusters) != len(desired[clusterType]) {
			t.Errorf("%s: the clusters are %q", name, clusters)
		}
	}
}

func TestRestrictWithUnreadableSecrets(t *testing.T) {
	cases := map[string]restrictCase{
		"a route's Secret":      {both: docs(shop, root, policyYAML(onShop, basicAuth)), lastGood: docs(users)},
		"a Gateway's Secret":    {both: docs(shop, policyYAML(onGateway, basicAuth)), lastGood: docs(users)},
		"a certificate":         {both: docs(httpsGateway, shop), lastGood: docs(certOne)},
		"the only client CA":    {both: docs(validating, shop, certOne), lastGood: docs(caOne)},
		"one of two client CAs": {both: docs(validating, shop, certOne, caOne), lastGood: docs(caTwo)},
		"one of two certificates": {
			both: docs(gatewayYAML(httpsListener("a.test", "{name: one}, {name: two}")), shop, certTwo), lastGood: docs(certOne),
		},
		"a replaced client CA still counts": {
			both: docs(validating, shop, certOne), lastGood: docs(caOne), desired: docs(caTwo), want: "443/a.test closed", closed: "shop/0",
		},
		"a revoked key still counts": {
			both: docs(shop, root, policyYAML(onShop, apiKey)), lastGood: docs(oldKeys), desired: docs(newKeys),
			want: "80 *: /shop=500 /", closed: "shop/0",
		},
		"the Gateway's revoked key counts for a route with an unreadable Secret": {
			both:     docs(shop, policyYAML(onShop, basicAuth), policyYAML(onGateway, apiKey)),
			lastGood: docs(users, oldKeys), desired: docs(newKeys), want: "80 *: /shop=500",
		},
		"a protected route's new host name still counts": {
			both:     docs(routeYAML("public", "/shop/public"), policyYAML(onShop, basicAuth), users),
			lastGood: docs(shop), desired: docs(withSpec(shop, "hostnames: [a.test]")),
			want: "80 *: /shop[:authority]=500 /shop/public /shop", closed: "shop/0",
		},
		"the backend CA of a protected route": {
			both: docs(shop, root, policyYAML(onShop, basicAuth), users, `{kind: BackendTLSPolicy, metadata: {name: tls}, spec: {
  targetRefs: [{group: "", kind: Service, name: web}],
  validation: {hostname: web.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}}`),
			lastGood: docs(caOne),
		},
		"a deleted route still counts": {both: docs(root), lastGood: docs(shop), want: "80 *: /"},
		"a deleted TCP route still counts": {
			both: docs(gatewayYAML(`{name: tcp, port: 5432, protocol: TCP}`)), lastGood: docs(streamRouteYAML("TCPRoute", "db")), want: "5432 closed",
		},
		"a deleted TLS route still counts": {both: docs(gatewayYAML(tlsListener)), lastGood: docs(streamRouteYAML("TLSRoute", "db")), want: "443 closed"},
		"a TLS route moves to a narrower name": {
			both:     docs(gatewayYAML(tlsListener)),
			lastGood: docs(streamRouteYAML("TLSRoute", "db")), desired: docs(withSpec(streamRouteYAML("TLSRoute", "db"), "hostnames: [db.test]")),
		},
	}
	for name, c := range cases {
		c.incomplete = true
		cases[name] = c
	}
	runRestrictCases(t, cases)
}

func TestRestrictWithUnwatchedNamespaces(t *testing.T) {
	protectedShop := docs(shop, policyYAML(onShop, basicAuth), users)
	tenant := withSpec(routeYAML("tenant", "/"), "hostnames: [a.test]")
	remoteShop := strings.Replace(shop, "{name: web,", "{name: remote,", 1)
	remoteService := `{kind: Service, metadata: {name: remote}, spec: {clusterIP: 10.0.0.3, ports: [{port: 80}]}}`
	cases := map[string]restrictCase{
		"a missing route":           {both: docs(root), lastGood: docs(shop)},
		"a missing protected route": {both: docs(root), lastGood: protectedShop},
		"a missing listener": {
			both: docs(shop, certOne), lastGood: docs(gatewayYAML(httpListener, httpsListener("a.test", "{name: one}"))),
			desired: docs(gatewayYAML(httpListener)),
		},
		"a missing listener beside a wider, protected one": {
			both:     docs(policyYAML(`{kind: Gateway, name: gw, sectionName: http}`, basicAuth), users, root),
			lastGood: docs(gatewayYAML(httpListener, `{name: b, port: 80, protocol: HTTP, hostname: b.test}`)),
			desired:  docs(gatewayYAML(httpListener)),
		},
		"a missing route that precedes a protected, failing one": {
			both: docs(remoteShop, root, policyYAML(onShop, basicAuth), users), lastGood: docs(tenant),
		},
		"a missing TCP route": {both: docs(gatewayYAML(`{name: tcp, port: 5432, protocol: TCP}`)), lastGood: docs(streamRouteYAML("TCPRoute", "db"))},
		"a missing TLS route": {
			both: docs(gatewayYAML(tlsListener)), lastGood: docs(withSpec(streamRouteYAML("TLSRoute", "db"), "hostnames: [db.test]")),
		},
		"the missing backend of a protected route": {
			both: docs(remoteShop, root, policyYAML(onShop, basicAuth), users), lastGood: docs(remoteService),
		},
		"a missing route that precedes a protected one": {
			both: append(docs(root), protectedShop...), lastGood: docs(tenant),
		},
		"a revoked key still counts": {
			both: docs(shop, policyYAML(onShop, apiKey)), lastGood: docs(root, oldKeys), desired: docs(newKeys),
			want: "80 *: /shop=500 /", closed: "shop/0",
		},
		"a new policy still counts": {
			both: docs(shop, users), lastGood: docs(root), desired: docs(policyYAML(onShop, basicAuth)),
			want: "80 *: /shop=500 /", closed: "shop/0",
		},
	}
	for name, c := range cases {
		c.incomplete = true
		c.keepMissing = true
		cases[name] = c
	}
	runRestrictCases(t, cases)
}

func TestRestrictClosesTheMessageOnlyForAnAccessPolicy(t *testing.T) {
	build := func(message string, policy *model.AccessPolicy) Resources {
		port := model.PlainPort(80)
		port.Servers[0].Hosts[0].Guards = policy
		resources, err := Build(model.Instance{Families: model.Families{IPv4: true}, Ports: []model.Port{port}, Message: &message})
		if err != nil {
			t.Fatal(err)
		}
		return resources
	}
	if got := mustRestrict(t, build("old", nil), build("new", nil), RestrictOptions{}); got.Resources != nil {
		t.Errorf("a new message gives %q", summarize(t, got.Resources))
	}
	got := mustRestrict(t, build("old", nil), build("old", &model.AccessPolicy{BasicAuth: &model.BasicAuth{Users: "ann"}}), RestrictOptions{})
	if summary := summarize(t, got.Resources); summary != "80 *: /=500" || len(got.ClosedRules) > 0 {
		t.Errorf("a new policy gives %q and closes %q", summary, got.ClosedRules)
	}
}

func TestRestrictReportsAResourceThatCannotBeDecoded(t *testing.T) {
	lastGood := buildYAML(t, gatewayYAML(httpListener))
	damaged := Resources{listenerType: {"port-80": &anypb.Any{TypeUrl: listenerType, Value: []byte{0xff}}}}
	if got, err := Restrict(lastGood, damaged, RestrictOptions{}); err == nil || got.Resources != nil {
		t.Errorf("got %v and the error %v", got, err)
	}
}

func TestRestrictWithAnUnreadableSecretClosesOnlyWhatWasOpen(t *testing.T) {
	base := docs(gatewayYAML(httpListener), services, root)
	options := RestrictOptions{Incomplete: true, ClosedByPolicy: map[string]bool{"HTTPRoute/ns/shop/0": true}}
	for name, c := range map[string]struct {
		before []string
		target string
		closed bool
	}{
		"a new policy on a route":      {before: docs(shop), target: onShop, closed: true},
		"a new protected route":        {target: onShop, closed: true},
		"a new policy on the Gateway":  {before: docs(shop), target: onGateway, closed: true},
		"an old policy on a route":     {before: docs(shop, users, policyYAML(onShop, basicAuth)), target: onShop},
		"an old policy on the Gateway": {before: docs(shop, users, policyYAML(onGateway, basicAuth)), target: onGateway},
	} {
		t.Run(name, func(t *testing.T) {
			lastGood := buildYAML(t, slices.Concat(base, c.before)...)
			desired := buildYAML(t, slices.Concat(base, docs(shop, policyYAML(c.target, basicAuth)))...)
			got := mustRestrict(t, lastGood, desired, options)
			if closed := strings.Contains(summarize(t, got.Resources), "/shop=500"); closed != c.closed || !c.closed && got.Resources != nil {
				t.Errorf("the result is %q", summarize(t, got.Resources))
			}
		})
	}
}
