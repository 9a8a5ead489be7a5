//go:build envoy

package envoy_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of generated routes")
	seeds     = flag.Uint64("seeds", 150, "how many seeds to try")
)

// A generator makes random routes. Most values are ordinary, and some are invalid ones that the schema does not reject.
type generator struct {
	*rand.Rand
	backend gatewayv1.BackendObjectReference
}

func pick[T any](g generator, values ...T) T { return values[g.IntN(len(values))] }

// mostly returns one of the usual values, or one of the odd values one time in ten.
func mostly[T any](g generator, usual []T, odd ...T) T {
	if g.IntN(10) == 0 {
		return pick(g, odd...)
	}
	return pick(g, usual...)
}

func maybe[T any](g generator, value T) *T { return pick(g, nil, &value) }

func some[T any](g generator, most int, next func() T) (values []T) {
	for range g.IntN(most + 1) {
		values = append(values, next())
	}
	return values
}

func (g generator) path() string {
	return mostly(g, []string{"/", "/a", "/a/", "/a/b", "/%41", "/$1", "/(*)", "/" + strings.Repeat("x", 1023)}, "", "a", "/a?b", "/a#b", "/a b", `/\1`, "/é", "/a\n", "//")
}

func (g generator) regex() string {
	return strings.Join(some(g, 4, func() string {
		return mostly(g, []string{"/", "a", ".*", "[^/]+", `\d{1,36}`, "(a|b)", "(?i)", "(?P<n>a)", "(?<m>b)", `\Qa.\E`, `\b`, "^", "$", "[[:alpha:]]", `\xe9`, `\377`, ".{200}", `\z`, "(?U)a*?", `[^\s\S]`},
			"(", ")", "*", "(?=a)", `\1`, `\C`, `\pL`, `\p{Assigned}`, `\Z`, "a{1001}", "(a{100}){100}", ".{1000}", `\Q`, "\x00", `\`, "[z-a]", "(?P<1>a)", "(?P<é>a)", "(?i-i)", `\_`, `\8`, "a{,2}", "a**", `[\d-z]`, "(?-)", "é", `\x{10FFFF}`, `\777`, `(?i)[\x80-\xff]{900}`, `[\xff-\x80]`, "[[:word:]-a]", `\<`, "(?s-s:", "x{2}{3}", "((a{40}){0}){40}", "((a{40}){0}){25}")
	}), "")
}

func (g generator) name() gatewayv1.HTTPHeaderName {
	return mostly(g, []gatewayv1.HTTPHeaderName{"X-A", "x-a", "X-B", "cookie", "x%y", "*", "x-envoy-retry-on", "connection"}, "Host", ":path", "", "a b", "content-length", "a\r\nb")
}

func (g generator) value() string {
	return mostly(g, []string{"v", "50%off", "%", "%REQ(", "é", " a ", strings.Repeat("%", 4096)}, "", "a\r\nb: c", "\x00", "\x7f", strings.Repeat("🙂", 4096), strings.Repeat("🙂", 4095)+"%%%")
}

func (g generator) hostname() gatewayv1.Hostname {
	return pick[gatewayv1.Hostname](g, "a.test", "*.test", "*.a.test", "b.a.test", "test", "other.example", "10.0.0.1")
}

func (g generator) duration() *gatewayv1.Duration {
	return maybe(g, pick[gatewayv1.Duration](g, "0s", "1ms", "10s", "99999h99999h99999h99999h"))
}

func (g generator) text() (*string, string) {
	if g.IntN(2) == 0 {
		return new("RegularExpression"), g.regex()
	}
	return nil, g.value()
}

func (g generator) match() gatewayv1.HTTPRouteMatch {
	path := &gatewayv1.HTTPPathMatch{Type: new(pick(g, gatewayv1.PathMatchExact, gatewayv1.PathMatchPathPrefix, gatewayv1.PathMatchPathPrefix)), Value: new(g.path())}
	if g.IntN(3) == 0 {
		path = &gatewayv1.HTTPPathMatch{Type: new(gatewayv1.PathMatchRegularExpression), Value: new(g.regex())}
	}
	return gatewayv1.HTTPRouteMatch{
		Path:   path,
		Method: maybe(g, pick(g, gatewayv1.HTTPMethodGet, gatewayv1.HTTPMethodConnect)),
		Headers: some(g, 1, func() gatewayv1.HTTPHeaderMatch {
			kind, value := g.text()
			return gatewayv1.HTTPHeaderMatch{Type: (*gatewayv1.HeaderMatchType)(kind), Name: g.name(), Value: value}
		}),
		QueryParams: some(g, 1, func() gatewayv1.HTTPQueryParamMatch {
			kind, value := g.text()
			return gatewayv1.HTTPQueryParamMatch{Type: (*gatewayv1.QueryParamMatchType)(kind), Name: g.name(), Value: value}
		}),
	}
}

func (g generator) headers() *gatewayv1.HTTPHeaderFilter {
	header := func() gatewayv1.HTTPHeader { return gatewayv1.HTTPHeader{Name: g.name(), Value: g.value()} }
	return &gatewayv1.HTTPHeaderFilter{Set: some(g, 2, header), Add: some(g, 1, header), Remove: some(g, 1, func() string { return string(g.name()) })}
}

func (g generator) filter() gatewayv1.HTTPRouteFilter {
	host := maybe(g, gatewayv1.PreciseHostname("to.test"))
	path := pick(g, nil,
		&gatewayv1.HTTPPathModifier{Type: gatewayv1.FullPathHTTPPathModifier, ReplaceFullPath: new(g.path())},
		&gatewayv1.HTTPPathModifier{Type: gatewayv1.PrefixMatchHTTPPathModifier, ReplacePrefixMatch: new(g.path())})
	return pick(g, []gatewayv1.HTTPRouteFilter{
		{RequestHeaderModifier: g.headers()},
		{ResponseHeaderModifier: g.headers()},
		{URLRewrite: &gatewayv1.HTTPURLRewriteFilter{Hostname: host, Path: path}},
		{RequestRedirect: &gatewayv1.HTTPRequestRedirectFilter{
			Hostname: host, Path: path, Scheme: maybe(g, "https"), Port: maybe(g, pick[int32](g, 80, 65535)), StatusCode: maybe(g, pick(g, 301, 308)),
		}},
		{RequestMirror: &gatewayv1.HTTPRequestMirrorFilter{
			BackendRef: g.ref().BackendObjectReference,
			Fraction:   maybe(g, gatewayv1.Fraction{Numerator: pick[int32](g, 0, 1, math.MaxInt32), Denominator: maybe(g, pick[int32](g, 3, math.MaxInt32))}),
		}},
		{CORS: &gatewayv1.HTTPCORSFilter{
			AllowOrigins: some(g, 2, func() gatewayv1.CORSOrigin {
				return pick[gatewayv1.CORSOrigin](g, "*", "https://*.a.test:8", "http://*", "https://A.test:443")
			}),
			AllowHeaders: some(g, 2, g.name),
			MaxAge:       pick[int32](g, 0, math.MaxInt32),
		}},
	}...)
}

func (g generator) ref() gatewayv1.BackendRef {
	return gatewayv1.BackendRef{
		BackendObjectReference: mostly(g, []gatewayv1.BackendObjectReference{g.backend}, gatewayv1.BackendObjectReference{Name: "missing"}),
		Weight:                 maybe(g, pick[int32](g, 0, 1, 1_000_000)),
	}
}

func (g generator) rule() gatewayv1.HTTPRouteRule {
	return gatewayv1.HTTPRouteRule{
		Matches: some(g, 2, g.match),
		Filters: some(g, 2, g.filter),
		BackendRefs: some(g, 3, func() gatewayv1.HTTPBackendRef {
			return gatewayv1.HTTPBackendRef{BackendRef: g.ref(), Filters: mostly(g, [][]gatewayv1.HTTPRouteFilter{nil, nil, {{RequestHeaderModifier: g.headers()}}}, some(g, 1, g.filter))}
		}),
		Timeouts: maybe(g, gatewayv1.HTTPRouteTimeouts{Request: g.duration(), BackendRequest: g.duration()}),
		Retry: maybe(g, gatewayv1.HTTPRouteRetry{
			Attempts: maybe(g, mostly(g, []int{0, 3}, -1, math.MaxInt)), Backoff: g.duration(), Codes: pick(g, nil, []gatewayv1.HTTPRouteRetryStatusCode{503, 503}),
		}),
	}
}

func (g generator) grpcRule() gatewayv1.GRPCRouteRule {
	method := pick(g,
		gatewayv1.GRPCMethodMatch{Service: maybe(g, "a.B"), Method: maybe(g, "C")},
		gatewayv1.GRPCMethodMatch{Type: new(gatewayv1.GRPCMethodMatchRegularExpression), Service: maybe(g, g.regex()), Method: maybe(g, g.regex())})
	return gatewayv1.GRPCRouteRule{
		Matches:     []gatewayv1.GRPCRouteMatch{{Method: &method}},
		BackendRefs: some(g, 2, func() gatewayv1.GRPCBackendRef { return gatewayv1.GRPCBackendRef{BackendRef: g.ref()} }),
	}
}

func (g generator) route(name string) metav1.Object {
	meta := metav1.ObjectMeta{Name: name}
	hosts := some(g, 2, g.hostname)
	common := gatewayv1.CommonRouteSpec{ParentRefs: []gatewayv1.ParentReference{{Name: "gw"}, {Kind: new(gatewayv1.Kind("ListenerSet")), Name: "set"}}}
	switch g.IntN(9) {
	case 0:
		return &gatewayv1.GRPCRoute{ObjectMeta: meta, Spec: gatewayv1.GRPCRouteSpec{CommonRouteSpec: common, Hostnames: hosts, Rules: some(g, 2, g.grpcRule)}}
	case 1:
		return &gatewayv1.TLSRoute{ObjectMeta: meta, Spec: gatewayv1.TLSRouteSpec{CommonRouteSpec: common, Hostnames: hosts, Rules: []gatewayv1.TLSRouteRule{{BackendRefs: some(g, 2, g.ref)}}}}
	case 2:
		return &gatewayv1.TCPRoute{ObjectMeta: meta, Spec: gatewayv1.TCPRouteSpec{CommonRouteSpec: common, Rules: []gatewayv1.TCPRouteRule{{BackendRefs: some(g, 2, g.ref)}}}}
	case 3:
		return &gatewayv1.UDPRoute{ObjectMeta: meta, Spec: gatewayv1.UDPRouteSpec{CommonRouteSpec: common, Rules: []gatewayv1.UDPRouteRule{{BackendRefs: some(g, 3, g.ref)}}}}
	}
	return &gatewayv1.HTTPRoute{ObjectMeta: meta, Spec: gatewayv1.HTTPRouteSpec{CommonRouteSpec: common, Hostnames: hosts, Rules: some(g, 3, g.rule)}}
}

func (g generator) listenerSet(ports ...int32) *gatewayv1.ListenerSet {
	set := &gatewayv1.ListenerSet{ObjectMeta: metav1.ObjectMeta{Name: "set"}, Spec: gatewayv1.ListenerSetSpec{ParentRef: gatewayv1.ParentGatewayReference{Name: "gw"}}}
	for _, port := range ports {
		protocols := pick(g, []gatewayv1.ProtocolType{"HTTP"}, []gatewayv1.ProtocolType{"HTTPS", "TLS"}, []gatewayv1.ProtocolType{"HTTPS", "TLS"}, []gatewayv1.ProtocolType{"TCP"})
		set.Spec.Listeners = append(set.Spec.Listeners, some(g, 4, func() gatewayv1.ListenerEntry {
			return gatewayv1.ListenerEntry{
				Name: gatewayv1.SectionName(fmt.Sprint("l", g.Uint32())), Port: port, Hostname: maybe(g, g.hostname()), Protocol: mostly(g, protocols, "HTTP", "UDP"),
				TLS: &gatewayv1.ListenerTLSConfig{
					Mode:            maybe(g, gatewayv1.TLSModePassthrough),
					CertificateRefs: []gatewayv1.SecretObjectReference{{Name: mostly(g, []gatewayv1.ObjectName{"cert"}, "missing")}},
				},
			}
		})...)
	}
	return set
}

// The routes of each seed replace those of the previous seed in a running Envoy. Use -seed to replay one, and -seeds to try more.
func TestEnvoyAcceptsEveryTranslatedConfiguration(t *testing.T) {
	r, base := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(echo, `
kind: Gateway
metadata: {name: gw}
spec: {allowedListeners: {namespaces: {from: Same}}, listeners: [{name: http, port: $PORT, protocol: HTTP}]}
---
{kind: HTTPRoute, metadata: {name: bystander}, spec: {parentRefs: [{name: gw}], hostnames: [127.0.0.1], rules: [{backendRefs: [$BACKEND]}]}}`)
		service := &c.Objects[2].(*corev1.Service).Spec
		service.Ports = append(service.Ports, corev1.ServicePort{Port: service.Ports[0].Port, Protocol: corev1.ProtocolUDP})
		c.Add(certs.New("any", certs.Options{}).Secret("ns", "cert"))
		return c
	})
	backend := base.Objects[1].(*gatewayv1.HTTPRoute).Spec.Rules[0].BackendRefs[0].BackendObjectReference
	ports := []int32{int32(r.port), int32(freePort(t)), int32(freePort(t))}
	accepted := map[metav1.ConditionStatus]int{}
	seed := *firstSeed
	defer func() { t.Logf("up to seed %d, routes by Accepted: %v", seed, accepted) }()

	for ; seed < *firstSeed+*seeds; seed++ {
		g := generator{rand.New(rand.NewPCG(seed, 0)), backend}
		c := &objects.Cluster{Objects: slices.Clone(base.Objects)}
		c.Add(g.listenerSet(ports...))
		for i := range 20 {
			c.Add(g.route(fmt.Sprint("route-", i)))
		}
		for _, status := range c.Translate(time.Now()).Verdicts {
			accepted[status.Parents[0].Conditions[0].Status]++
		}
		r.publish(snapshotOf(c))
		if got := r.get(r.port, "/bystander"); got != "200 /bystander " {
			t.Fatalf("the unrelated route gives %q", got)
		}
	}
	valid := accepted[metav1.ConditionTrue]
	invalid := accepted[metav1.ConditionFalse]
	if valid < invalid/2 || invalid < valid/10 {
		t.Error("the generator makes too few valid or too few invalid routes")
	}
}

func TestEnvoyAcceptsTheExtremesOfAPolicy(t *testing.T) {
	r, _ := withPolicies(t, "")
	long := strings.Repeat("a", 60)
	for _, longest := range []string{"1ms", "99999h99999h"} {
		for _, sections := range []string{
			`rateLimits: [{requests: 2147483647, per: Hour}, {requests: 1, per: Second, by: Header, header: Authorization}, {requests: 1, per: Second, by: Header, header: A}, {requests: 2147483647, per: Second, by: ClientAddress}]`,
			`retry: {attempts: 0, backoff: $D, maxBackoff: $D, tryTimeout: $D, budget: {percent: 100, minimum: 2147483647}}`,
			`retry: {attempts: 10, backoff: $D}, circuitBreaker: {maxRequests: 2147483647}, maxRequestBytes: 1099511627776`,
			`outlierDetection: {consecutiveErrors: 2147483647, ejectionTime: $D, maxEjectionPercent: 100}, loadBalancer: {type: ConsistentHash, cookie: "."}`,
			`healthCheck: {interval: $D, timeout: 1ms, unhealthyThreshold: 2147483647, healthyThreshold: 2147483647}`,
			`externalAuth: {protocol: HTTP, backendRef: $BACKEND, timeout: $D, pathPrefix: /, backendHeaders: [A, a], requestHeaders: [A, a]}`,
			`externalAuth: {protocol: GRPC, backendRef: $BACKEND, timeout: $D}`,
			`addressRules: {allow: ["::/0", "0.0.0.0/0", "::1"], deny: ["::ffff:10.0.0.1"]}`,
			`jwt: {issuer: "%\n\0é", audiences: ["/", "https://"], jwks: {inline: '` + keySet(newKey()) + `'}, requiredClaims: [{claim: "/", values: [""]}], claimHeaders: [{claim: "%", header: Authorization}, {claim: a, header: authorization}]}`,
			`jwt: {issuer: a, jwks: {url: "https://127.0.0.1:1"}}`,
			`jwt: {issuer: a, jwks: {url: "http://a..` + long + `:1/%zz|{}?<>", backendRef: $BACKEND}}`,
			`jwt: {issuer: a, jwks: {url: "http://1.2.3.4.5:65535/a|b?c=%zz&d", backendRef: $BACKEND}}`,
			`jwt: {issuer: a, jwks: {url: "http://` + long + `/keys?a=b/c?", backendRef: $BACKEND}}`,
		} {
			t.Log(longest, sections)
			sections = strings.ReplaceAll(sections, "$D", longest)
			r.publish(snapshotOf(r.cluster(echoHeaders, plainGateway+policyRoutes+policy("wide", onGateway, sections)+policy("narrow", onRuleA+", "+onRuleA, sections))))
		}
	}
}
