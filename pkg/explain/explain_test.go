package explain_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/objects"
)

// test/envoy compares the selected rule with a real Envoy. The tests here check the explanations.
const cluster = `kind: Gateway
metadata: {name: gw}
spec:
  listeners:
    - {name: http, port: 80, protocol: HTTP}
    - {name: other, port: 81, protocol: HTTP}
    - {name: tcp, port: 82, protocol: TCP}
    - {name: udp, port: 82, protocol: UDP}
    - {name: unused, port: 83, protocol: UDP}
    - {name: keyless, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: missing}]}}
---
{kind: Service, metadata: {name: s}, spec: {ports: [{port: 1}, {port: 2}]}}
---
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw, sectionName: http}]
  rules:
    - {name: api, matches: [{path: {value: /api}}], backendRefs: [{name: s, port: 1, weight: 3}, {name: s, port: 2}]}
    - {name: canary, matches: [{path: {value: /api}, headers: [{name: X-Canary, value: "yes"}]}]}
    - {name: typo, matches: [{path: {value: /API}}]}
    - {name: unrelated, matches: [{path: {value: /blog}}]}
    - {name: rest}
---
{kind: HTTPRoute, metadata: {name: younger}, spec: {parentRefs: [{name: gw, sectionName: http}], rules: [{matches: [{path: {value: /api}}]}]}}
---
{kind: HTTPRoute, metadata: {name: named}, spec: {parentRefs: [{name: gw, sectionName: http}], hostnames: [b.test], rules: [{}]}}
---
{kind: HTTPRoute, metadata: {name: elsewhere}, spec: {parentRefs: [{name: gw, sectionName: other}], rules: [{matches: [{path: {value: /api}}]}]}}
---
{kind: HTTPRoute, metadata: {name: foreign, namespace: team}, spec: {parentRefs: [{name: gw, namespace: ns}], rules: [{matches: [{path: {value: /api}}]}]}}
---
{kind: Service, metadata: {name: far}, spec: {type: ExternalName, externalName: far.test}}
---
{kind: UDPRoute, metadata: {name: dns}, spec: {parentRefs: [{name: gw, port: 82}], rules: [{backendRefs: [{name: far, port: 53}]}]}}
---
{kind: TCPRoute, metadata: {name: raw}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [{name: s, port: 1}]}]}}
---
{kind: TrafficPolicy, metadata: {name: wide}, spec: {targetRefs: [{kind: Gateway, name: gw}], addressRules: {deny: [10.0.0.1]}, maxRequestBytes: 1}}
---
{kind: TrafficPolicy, metadata: {name: narrow}, spec: {targetRefs: [{kind: HTTPRoute, name: shop, sectionName: api}], addressRules: {deny: [10.0.0.2]}, maxRequestBytes: 2}}`

func TestReasons(t *testing.T) {
	parsed := objects.Parse(cluster)
	parsed.ExternalNames = []string{"far.test"}
	result := parsed.Translate(time.Now())
	for address, want := range map[string]string{
		"udp://a.test:82": "The datagram is forwarded to ns/far:53/udp at far.test\nudp of Gateway ns/gw, UDPRoute/ns/dns, [{ns/wide addressRules}]",
		"udp://a.test:83": "The datagram is dropped. No route matches it\nunused of Gateway ns/gw, , [{ns/wide addressRules}]",
		"http://a.test/x/../api/v1": `Forwarded to ns/s:1 (75%), ns/s:2 (25%)
http of Gateway ns/gw, HTTPRoute/ns/shop/api, [{ns/wide addressRules} {ns/narrow addressRules} {ns/narrow maxRequestBytes}]
HTTPRoute/ns/shop/rest: The rule also matches, but the selected rule has a longer path
HTTPRoute/ns/younger/0: The rule also matches, but the selected rule has an older route, or a route of the same age that sorts first by name. It gets no request at all
HTTPRoute/ns/elsewhere/0: The rule is on listener other, for host * on port 81
HTTPRoute/team/foreign/0: The rule's route is not attached. No listener of Gateway ns/gw allows HTTPRoutes from namespace team
HTTPRoute/ns/shop/canary: The rule requires the header x-canary equal to yes
HTTPRoute/ns/shop/typo: The rule requires a path under /API
HTTPRoute/ns/named/0: The rule requires the host b.test`,
		"http://b.test/blog": `500. The rule has no backend
http of Gateway ns/gw, HTTPRoute/ns/named/0, [{ns/wide addressRules} {ns/wide maxRequestBytes}]
HTTPRoute/ns/shop/unrelated: The rule also matches, but the selected rule has a more specific host name
HTTPRoute/ns/shop/rest: The rule also matches, but the selected rule has a more specific host name`,
		"http://a.test:82":  "The connection is forwarded to ns/s:1\ntcp of Gateway ns/gw, TCPRoute/ns/raw, [{ns/wide addressRules}]",
		"http://a.test:83":  "Nothing listens on port 83. Open ports: 80, 81, 82, 443, 82/UDP, 83/UDP\n, , []",
		"https://a.test":    "The connection is closed. Secret ns/missing does not exist\nkeyless of Gateway ns/gw, , [{ns/wide addressRules} {ns/wide maxRequestBytes}]",
		"https://a.test:80": "The TLS handshake fails: port 80 expects plain HTTP\nhttp of Gateway ns/gw, , [{ns/wide addressRules} {ns/wide maxRequestBytes}]",
	} {
		u, _ := url.Parse(address)
		a, err := explain.Explain(model.Instance{Ports: result.Ports}, result.Outline(), explain.Request{URL: u})
		lines := []string{a.Outcome, fmt.Sprintf("%s, %s, %v", a.Listener, a.Rule, a.Policies)}
		for _, miss := range a.NearMisses {
			lines = append(lines, miss.Rule+": "+miss.Why)
		}
		if got := strings.Join(lines, "\n"); got != want || err != nil {
			t.Errorf("%s gives (%v)\n%s\nwant\n%s", address, err, got, want)
		}
	}
}
