//go:build envoy

package envoy_test

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

// overlappingRoute draws from few values, so that many routes match one request. Each rule puts its name in a response header.
func (g generator) overlappingRoute(name string) metav1.Object {
	meta := metav1.ObjectMeta{Name: name}
	hosts := some(g, 2, g.hostname)
	common := gatewayv1.CommonRouteSpec{ParentRefs: []gatewayv1.ParentReference{{Name: "gw", SectionName: mostly(g, []*gatewayv1.SectionName{nil}, new(gatewayv1.SectionName("wild")))}}}
	tell := func(kind string, rule int) *gatewayv1.HTTPHeaderFilter {
		return &gatewayv1.HTTPHeaderFilter{Set: []gatewayv1.HTTPHeader{{Name: "X-Rule", Value: fmt.Sprintf("%s/ns/%s/%d", kind, name, rule)}}}
	}
	backend := gatewayv1.BackendRef{BackendObjectReference: mostly(g, []gatewayv1.BackendObjectReference{g.backend}, gatewayv1.BackendObjectReference{Name: "missing"})}
	if g.IntN(10) == 0 {
		return &gatewayv1.GRPCRoute{ObjectMeta: meta, Spec: gatewayv1.GRPCRouteSpec{CommonRouteSpec: common, Hostnames: hosts, Rules: []gatewayv1.GRPCRouteRule{{
			Matches:     []gatewayv1.GRPCRouteMatch{{Method: &gatewayv1.GRPCMethodMatch{Service: maybe(g, "a"), Method: maybe(g, "b")}}},
			Filters:     []gatewayv1.GRPCRouteFilter{{ResponseHeaderModifier: tell("GRPCRoute", 0)}},
			BackendRefs: []gatewayv1.GRPCBackendRef{{BackendRef: backend}},
		}}}}
	}
	match := func() gatewayv1.HTTPRouteMatch {
		kind := pick(g, gatewayv1.PathMatchExact, gatewayv1.PathMatchPathPrefix, gatewayv1.PathMatchPathPrefix)
		value := pick(g, "/", "/a", "/a/", "/a/b", "/ab", "/A", "/%61", "/%C3%A9", "/a;x", "/~")
		if g.IntN(5) == 0 {
			kind = gatewayv1.PathMatchRegularExpression
			value = pick(g, "/a.*", "/a|/a/b", "(?i)/a", "a", "/[^/]+", `^/a/\w$`, "/a.*?")
		}
		regex := pick(g, nil, nil, new("RegularExpression"))
		return gatewayv1.HTTPRouteMatch{
			Path:   &gatewayv1.HTTPPathMatch{Type: &kind, Value: &value},
			Method: pick(g, nil, nil, nil, new(gatewayv1.HTTPMethodGet), new(gatewayv1.HTTPMethodPost)),
			Headers: pick(g, nil, nil, []gatewayv1.HTTPHeaderMatch{pick(g,
				gatewayv1.HTTPHeaderMatch{Type: (*gatewayv1.HeaderMatchType)(regex), Name: pick[gatewayv1.HTTPHeaderName](g, "X-A", "x-a", "Cookie"), Value: pick(g, "1", "1,2", "2", ".*", "..")},
				gatewayv1.HTTPHeaderMatch{Name: "X-Forwarded-Proto", Value: "https"},
				gatewayv1.HTTPHeaderMatch{Type: new(gatewayv1.HeaderMatchRegularExpression), Name: "Host", Value: `a\.test(:\d+)?`})}),
			QueryParams: pick(g, nil, nil, nil, []gatewayv1.HTTPQueryParamMatch{{Type: (*gatewayv1.QueryParamMatchType)(regex), Name: "q", Value: pick(g, "1", "2", "%31", ".*", "a b")}}),
		}
	}
	route := &gatewayv1.HTTPRoute{ObjectMeta: meta, Spec: gatewayv1.HTTPRouteSpec{CommonRouteSpec: common, Hostnames: hosts}}
	for i := range 1 + g.IntN(3) {
		rule := gatewayv1.HTTPRouteRule{Matches: append(some(g, 1, match), match()), Filters: []gatewayv1.HTTPRouteFilter{{ResponseHeaderModifier: tell("HTTPRoute", i)}}}
		if g.IntN(8) == 0 {
			rule.Filters = append(rule.Filters, gatewayv1.HTTPRouteFilter{RequestRedirect: &gatewayv1.HTTPRequestRedirectFilter{StatusCode: new(301)}})
		} else {
			rule.BackendRefs = []gatewayv1.HTTPBackendRef{{BackendRef: backend}}
		}
		route.Spec.Rules = append(route.Spec.Rules, rule)
	}
	return route
}

func (g generator) request(plain, secure uint32) explain.Request {
	host := func() string {
		return pick(g, "a.test", "A.Test", "b.a.test", "c.b.a.test", "b.test", "test", "other.example", "10.0.0.1")
	}
	path := mostly(g, []string{"", "/a", "/a/", "/a/b", "/a/b/c", "/ab", "/A", "/b", "//a", "/a//b", "/b/../a", "/%61", "/%C3%A9", "/a;x", "/a/./b"},
		"/a%2Fb", "/a%5cb", "/b/%2e%2E/a", "/a/b/..", "/..", "/a//../b", "/%7e", "/%c3%a9", "/a/.", "/a%2e", "/%41")
	r := explain.Request{Method: pick(g, "GET", "POST"), Header: http.Header{}, URL: must(url.Parse(
		fmt.Sprintf(pick(g, "http://%s:%d%[4]s", "https://%s:%[3]d%[4]s"), host(), plain, secure, path+pick(g, "", "", "?q=1", "?q=2&q=1", "?q", "?Q=1", "?q=%31", "?q=a+b", "?r&q=1"))))}
	for _, header := range some(g, 3, func() string {
		return mostly(g, []string{"X-A: 1", "X-A: 2", "X-A: é", "X-A: ", "Cookie: 1", "Cookie: 2", "X-Forwarded-Proto: https"}, "X_A: 1", "Host: "+host(), "Content-Type: application/grpc", "Content-Type: application/grpc-web")
	}) {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" || name == "Content-Type" {
			r.Header.Set(name, value)
		} else {
			r.Header.Add(name, value)
		}
	}
	return r
}

// envoyOutcome returns the status and the rule, or "closed". It writes the request itself, because Go's client would normalize it.
func (r *rig) envoyOutcome(request explain.Request) string {
	conn := must(new(net.Dialer).DialContext(r.t.Context(), "tcp", net.JoinHostPort(r.host, request.URL.Port())))
	defer conn.Close()
	if request.URL.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: strings.ToLower(request.URL.Hostname()), InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.X25519}})
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s HTTP/1.1\r\nHost: %s\r\n", request.Method, request.URL.RequestURI(), cmp.Or(request.Header.Get("Host"), request.URL.Host))
	_ = request.Header.WriteSubset(&text, map[string]bool{"Host": true})
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	_, _ = conn.Write([]byte(text.String() + "\r\n"))
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return "closed"
	}
	defer response.Body.Close()
	// Envoy converts its local replies to a gRPC request into gRPC statuses.
	status := map[string]int{"12": http.StatusNotFound, "13": http.StatusBadRequest}[response.Header.Get("Grpc-Status")]
	if response.Header.Get("Grpc-Status") != "" && status == 0 {
		return "gRPC error " + response.Header.Get("X-Rule")
	}
	// Envoy sends these responses before it applies a rule, but still adds that rule's headers.
	status = cmp.Or(status, response.StatusCode)
	if status == http.StatusTemporaryRedirect || status == http.StatusBadRequest {
		return fmt.Sprint(status, " ")
	}
	return fmt.Sprint(status, " ", response.Header.Get("X-Rule"))
}

func explainOutcome(answer explain.Answer, request explain.Request) string {
	switch {
	case len(answer.Backends) > 0:
		return "202 " + answer.Rule
	case answer.Status == 0:
		return "closed"
	case request.Header.Get("Content-Type") == "application/grpc" && answer.Status != http.StatusNotFound && answer.Status != http.StatusBadRequest:
		return "gRPC error " + answer.Rule
	}
	return fmt.Sprint(answer.Status, " ", answer.Rule)
}

func TestExplainAgreesWithEnvoy(t *testing.T) {
	secure := freePort(t)
	r, base := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) }, strings.NewReplacer("$SECURE", fmt.Sprint(secure), "$TLS", "{certificateRefs: [{name: cert}]}").Replace(`
kind: Gateway
metadata: {name: gw}
spec:
  listeners:
    - {name: any, port: $PORT, protocol: HTTP}
    - {name: wild, port: $PORT, protocol: HTTP, hostname: "*.a.test"}
    - {name: exact, port: $SECURE, protocol: HTTPS, hostname: a.test, tls: $TLS}
    - {name: wide, port: $SECURE, protocol: HTTPS, hostname: "*.test", tls: $TLS}
---
{kind: HTTPRoute, metadata: {name: unattached}, spec: {rules: [{backendRefs: [$BACKEND]}]}}`))
		c.Add(certs.New("any", certs.Options{}).Secret("ns", "cert"))
		return c
	})
	backend := base.Objects[1].(*gatewayv1.HTTPRoute).Spec.Rules[0].BackendRefs[0].BackendObjectReference
	seen := map[string]int{}
	var misses, wrong int
	for seed := *firstSeed; seed < *firstSeed+*seeds/3 && wrong < 10; seed++ {
		g := generator{rand.New(rand.NewPCG(seed, 0)), backend}
		c := &objects.Cluster{Objects: slices.Clone(base.Objects)}
		for i := range 10 {
			c.Add(g.overlappingRoute(fmt.Sprint("route-", i)))
		}
		r.publish(snapshotOf(c))
		result := c.Translate(time.Now())
		outline := result.Outline()
		for range 60 {
			request := g.request(r.port, secure)
			answer := must(explain.Explain(model.Instance{Ports: result.Ports}, outline, request))
			said := explainOutcome(answer, request)
			done := r.envoyOutcome(request)
			if said != done {
				wrong++
				t.Errorf("seed %d, %s %s %v: Envoy gives %s, and explain says %+v", seed, request.Method, request.URL, request.Header, done, answer)
			}
			seen[strings.Fields(done)[0]]++
			misses += len(answer.NearMisses)
		}
	}
	t.Logf("requests by outcome: %v; %d near misses", seen, misses)
	for _, outcome := range []string{"202", "301", "307", "400", "404", "421", "500", "closed"} {
		if seen[outcome] == 0 {
			t.Errorf("no request had the outcome %s", outcome)
		}
	}
}
