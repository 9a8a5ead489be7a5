package explain_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

const outcomeCluster = `kind: Gateway
metadata: {name: gw}
spec:
  listeners:
    - {name: http, port: 80, protocol: HTTP}
    - {name: closed, port: 81, protocol: HTTP}
    - {name: a, hostname: a.test, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}}
    - {name: b, hostname: "*.b.test", port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}}
---
{kind: Service, metadata: {name: s}, spec: {ports: [{port: 1}]}}
---
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: gw}]
  rules:
    - matches: [{path: {type: RegularExpression, value: "/items/[0-9]+"}, method: PUT, queryParams: [{name: v, value: "2"}]}]
      backendRefs: [{name: s, port: 1}]
    - matches: [{path: {type: Exact, value: /old}}]
      filters: [{type: RequestRedirect, requestRedirect: {statusCode: 301}}]
    - matches: [{path: {value: /cors}}]
      filters: [{type: CORS, cors: {allowOrigins: ["*"]}}]
      backendRefs: [{name: s, port: 1}]
---
{kind: GRPCRoute, metadata: {name: rpc}, spec: {parentRefs: [{name: gw}], rules: [{matches: [{method: {service: Shop}}]}]}}
---
kind: TrafficPolicy
metadata: {name: broken}
spec: {targetRefs: [{kind: Gateway, name: gw, sectionName: closed}], basicAuth: {secretRef: {name: missing}}}`

func parseURL(t *testing.T, text string) *url.URL {
	t.Helper()
	u, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestOutcomes(t *testing.T) {
	cluster := objects.Parse(outcomeCluster)
	cluster.Add(certs.New("any", certs.Options{}).Secret("ns", "cert"))
	result := cluster.Translate(time.Now())
	grpc := http.Header{"content-type": {"application/grpc"}}
	preflight := http.Header{"Origin": {"https://app.test"}, "Access-Control-Request-Method": {"PUT"}}

	for _, tc := range []struct {
		method, url string
		header      http.Header
		status      int
		outcome     string
	}{
		{method: "PUT", url: "http://a.test//items/./%37?v=2&v=3", outcome: "Forwarded to ns/s:1"},
		{method: "PUT", url: "http://a.test/items/7x?v=2", status: 404, outcome: "no route matches"},
		{method: "PUT", url: "http://a.test/items/7?w=2", status: 404, outcome: "no route matches"},
		{method: "GET", url: "http://a.test/items/7?v=2", status: 404, outcome: "no route matches"},
		{url: "https://x.b.test/old", status: 301, outcome: "the rule redirects"},
		{method: "OPTIONS", url: "http://a.test/cors", header: preflight, status: 200, outcome: "CORS preflight"},
		{method: "OPTIONS", url: "http://a.test/cors", outcome: "Forwarded to ns/s:1"},
		{url: "http://a.test/Shop/Buy", header: grpc, status: 200, outcome: "gRPC status UNAVAILABLE"},
		{url: "http://a.test/Shop/Buy", status: 404, outcome: "no route matches"},
		{url: "http://a.test/a%2Fb", status: 307, outcome: "slashes unescaped"},
		{url: "http://a.test/a%2Fb", header: grpc, status: 400, outcome: "escaped slash"},
		{url: "http://a.test/old", header: http.Header{"X_User": {"a"}}, status: 400, outcome: "x_user has an underscore"},
		{url: "http://a.test:81/old", status: 500, outcome: "access policy"},
		{url: "https://a.test/old", header: http.Header{"Host": {"x.b.test"}}, status: 421, outcome: "does not belong to the listener"},
		{url: "https://c.test", outcome: `matches the server name "c.test"`},
		{url: "http://a.test:443", outcome: "port 443 expects TLS"},
	} {
		request := explain.Request{Method: tc.method, URL: parseURL(t, tc.url), Header: tc.header}
		answer, err := explain.Explain(model.Instance{Ports: result.Ports}, result.Outline(), request)
		if err != nil || answer.Status != tc.status || !strings.Contains(answer.Outcome, tc.outcome) {
			t.Errorf("%s %s %v: got %d %q (%v), want %d %q", tc.method, tc.url, tc.header, answer.Status, answer.Outcome, err, tc.status, tc.outcome)
		}
	}
}

func TestInstanceWithoutGateway(t *testing.T) {
	gateway := model.Instance{Ports: []model.Port{model.PlainPort(80)}, Message: new("hello")}
	answer, err := explain.Explain(gateway, translate.Outline{}, explain.Request{URL: parseURL(t, "http://10.0.0.1/")})
	if err != nil || answer.Status != http.StatusOK || !strings.Contains(answer.Outcome, "the instance's message") {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestInvalidRequests(t *testing.T) {
	for _, request := range []explain.Request{
		{URL: parseURL(t, "ftp://a.test:21")},
		{URL: parseURL(t, "http:///path")},
		{URL: parseURL(t, "http://a.test:65536")},
		{URL: parseURL(t, "http://a.test"), Method: http.MethodConnect},
	} {
		if answer, err := explain.Explain(model.Instance{}, translate.Outline{}, request); err == nil {
			t.Errorf("%s %s: got %+v, want an error", request.Method, request.URL, answer)
		}
	}
}

func TestAConnectionForAnotherNamespacesNameIsClosed(t *testing.T) {
	result := objects.Parse(`kind: Gateway
metadata: {name: gw}
spec:
  listeners:
    - {name: http, port: 80, protocol: HTTP}
    - {name: tls, port: 443, protocol: TLS, tls: {mode: Passthrough}, allowedRoutes: {namespaces: {from: All}}}
---
{kind: TrafficPolicy, metadata: {name: p}, spec: {targetRefs: [{kind: Gateway, name: gw}], exclusiveHostnames: true}}
---
{kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: [{name: gw}], hostnames: [shop.test], rules: [{}]}}
---
{kind: TLSRoute, metadata: {name: wide, namespace: team}, spec: {parentRefs: [{name: gw, namespace: ns}], rules: [{}]}}`).Translate(time.Now())
	for host, want := range map[string]string{"shop.test": "exclusiveHostnames", "other.test": "no backend"} {
		answer, err := explain.Explain(model.Instance{Ports: result.Ports}, result.Outline(), explain.Request{URL: parseURL(t, "https://"+host)})
		if err != nil || !strings.Contains(answer.Outcome, want) {
			t.Errorf("%s: got %q and %v, want %q", host, answer.Outcome, err, want)
		}
	}
}

func TestADeclaredLengthAboveTheLimitIsRefused(t *testing.T) {
	result := objects.Parse(outcomeCluster + `
---
{kind: TrafficPolicy, metadata: {name: size}, spec: {targetRefs: [{kind: Gateway, name: gw}], maxRequestBytes: 10}}`).Translate(time.Now())
	for _, tc := range []struct {
		length, contentType string
		status              int
		outcome             string
	}{
		{length: "10", outcome: "Forwarded"},
		{length: "11", status: 413, outcome: "413: the body is larger than the 10 bytes of maxRequestBytes"},
		{length: "11", contentType: "application/grpc", status: 200, outcome: "A gRPC error: the body is larger"},
	} {
		header := http.Header{"Content-Length": {tc.length}, "Content-Type": {tc.contentType}}
		request := explain.Request{Method: http.MethodPost, URL: parseURL(t, "http://a.test/cors"), Header: header}
		answer, err := explain.Explain(model.Instance{Ports: result.Ports}, result.Outline(), request)
		if err != nil || answer.Status != tc.status || !strings.Contains(answer.Outcome, tc.outcome) {
			t.Errorf("%v: got %d %q (%v), want %d %q", header, answer.Status, answer.Outcome, err, tc.status, tc.outcome)
		}
	}
}
