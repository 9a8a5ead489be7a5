//go:build envoy

package envoy_test

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"flag"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"regexp/syntax"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

var allWeights = flag.Bool("all-weights", false, "calibrate every weight of the memory estimate, and not only the main ones")

// A calibration is a configuration that one weight of the estimate dominates.
type calibration struct {
	name, objects string
	main          bool
}

// numbered joins copies of the text, in each of which $N is the copy's number.
func numbered(count int, separator, text string) string {
	copies := make([]string, count)
	for i := range copies {
		copies[i] = strings.ReplaceAll(text, "$N", fmt.Sprintf("%04d", i))
	}
	return strings.Join(copies, separator)
}

func calibrations(t *testing.T) []calibration {
	type routes = objects.Routes
	const next = "\n---\n"
	// copied gives each route 256 copies of its match.
	copied := func(count int, r routes) string {
		r.Name = "r"
		r.Count = count
		r.Hosts = 16
		r.Rules = 16
		return r.YAML()
	}
	regex := func(count int, pattern string) string {
		return copied(count, routes{Match: `{path: {type: RegularExpression, value: '` + pattern + `'}}`})
	}
	filters := func(count int, list string) string { return copied(count, routes{Rule: "filters: [" + list + "]"}) }
	withPolicy := func(count int, sections string) string { return copied(count, routes{Policy: sections}) }
	backends := func(count int, sections string) string {
		return routes{Name: "r", Count: count, OwnService: true, Policy: sections}.YAML()
	}
	tlsBackends := func(count int, validation string) string {
		return backends(count, "") + next + numbered(count, next, `{kind: BackendTLSPolicy, metadata: {name: p$N}, spec: {
			targetRefs: [{group: "", kind: Service, name: r$N}], validation: {hostname: a.test, `+validation+`}}}`)
	}
	sets := func(count int, listener string) string {
		return numbered(count, next, `{kind: ListenerSet, metadata: {name: s$N}, spec: {parentRef: {name: gw}, listeners: [{name: a, `+listener+`}]}}`)
	}
	tlsPort := fmt.Sprint("port: ", freePort(t), ", hostname: s$N.test, ")
	httpsSets := sets(100, tlsPort+"protocol: HTTPS, tls: {certificateRefs: [{name: c$N}]}")
	var ports, ranges []string
	for i := range 100 {
		ports = append(ports, strings.ReplaceAll(sets(1, fmt.Sprint("protocol: HTTP, port: ", freePort(t))), "s0000", fmt.Sprint("s", i)))
		ranges = append(ranges, fmt.Sprintf("10.%d.0.0/16", i))
	}
	const jwt = "jwt: {issuer: a, jwks: {url: 'http://a/', backendRef: {name: backend, port: 80}}"
	const oneRange = "addressRules: {allow: [10.0.0.0/8]}"
	onGateway := func(sections string) string { return policy("gw", "{kind: Gateway, name: gw}", sections) }
	hostsAndHostless := routes{Name: "r", Count: 6, Hosts: 16}.YAML() + next + routes{Name: "any", Count: 2, Rules: 16}.YAML()

	return []calibration{
		{main: true, name: "routes without host names", objects: hostsAndHostless},
		{main: true, name: "regular expressions", objects: routes{
			Name: "r", Count: 1, Hosts: 8, Rules: 16, Match: `{path: {type: RegularExpression, value: '/$ID/[a-z]{1,1000}[0-9]{1,1000}'}}`,
		}.YAML()},
		{main: true, name: "expressions with very many states", objects: routes{
			Name: "r", Count: 1, Hosts: 1, Rules: 16, Match: `{path: {type: RegularExpression, value: '/$ID/[ab]*a[ab]{20}'}}`,
		}.YAML()},
		{main: true, name: "paths of one host", objects: routes{Name: "r", Count: 200, Rules: 15}.YAML()},
		{main: true, name: "backends", objects: backends(400, "")},
		{main: true, name: "certificates", objects: sets(200, tlsPort+"protocol: HTTPS, tls: {certificateRefs: [{name: c$N}]}")},
		{main: true, name: "policies", objects: withPolicy(3, oneRange+", "+jwt+"}, rateLimits: [{requests: 5, per: Hour}]")},

		{name: "host names", objects: routes{Name: "r", Count: 150, Hosts: 16}.YAML()},
		{name: "reserved host names", objects: sets(1, fmt.Sprint("protocol: HTTP, port: ", freePort(t))) + next +
			routes{Name: "r", Count: 50, Hosts: 16, Parent: "{kind: ListenerSet, name: s0000}"}.YAML() + next +
			routes{Namespace: "other", Name: "any", Count: 1, Rules: 16}.YAML() + onGateway("exclusiveHostnames: true")},
		{name: "long paths", objects: copied(8, routes{Match: "{path: {value: /$ID" + strings.Repeat("a", 1000) + "}}"})},
		{name: "header matches", objects: copied(8, routes{Match: "{path: {value: /$ID}, headers: [" + numbered(8, ",", "{name: h$N, value: v}") + "]}"})},
		{name: "small expressions", objects: regex(10, `/$ID/[a-z]+`)},
		{name: "any character", objects: regex(1, `/$ID/.{1,1000}`)},
		{name: "negated class", objects: regex(1, `/$ID/[^/]{1000}`)},
		{name: "class with gaps", objects: regex(1, `/$ID/[acegi]{1,500}`)},
		{name: "long literal", objects: regex(1, `/[ab]$ID`+strings.Repeat("ab", 500))},
		{name: "many classes", objects: regex(1, `^/$ID/(abcdefghijklmnopqrstuvwxyz0123456789){20}`)},
		{name: "folded case", objects: regex(1, `(?i)/$ID/(abcdefghijklmnopqrstuvwxyz){20}`)},
		{name: "header changes", objects: filters(8, "{type: RequestHeaderModifier, requestHeaderModifier: {set: ["+numbered(8, ",", "{name: h$N, value: v}")+"]}}")},
		{name: "long header", objects: filters(4, "{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: h, value: '"+strings.Repeat("a%", 1000)+"'}]}}")},
		{name: "weighted backends", objects: copied(8, routes{Backend: numbered(8, ",", "{name: backend, port: 80}")})},
		{name: "grants", objects: copied(8, routes{Backend: "{namespace: other, name: backend, port: 80}"})},
		{name: "mirrors", objects: filters(8, numbered(4, ",", "{type: RequestMirror, requestMirror: {backendRef: {name: backend, port: 80}}}"))},
		{name: "rewrites", objects: filters(10, "{type: URLRewrite, urlRewrite: {path: {type: ReplaceFullPath, replaceFullPath: /a}}}")},
		{name: "CORS", objects: filters(10, "{type: CORS, cors: {allowOrigins: ["+numbered(8, ",", "'https://a$N.test'")+"]}}")},
		{name: "CORS wildcards", objects: filters(4, "{type: CORS, cors: {allowOrigins: ["+numbered(8, ",", "'https://*.a$N.test'")+"]}}")},
		{name: "retries", objects: copied(10, routes{Rule: "retry: {attempts: 2, codes: [500]}"})},
		{name: "address ranges", objects: withPolicy(2, "addressRules: {allow: ["+strings.Join(ranges, ",")+"]}")},
		{name: "trusted hops", objects: withPolicy(2, oneRange) + onGateway("clientAddress: {trustedHops: 1}")},
		{name: "API keys", objects: withPolicy(2, "apiKey: {secretRef: {name: keys}, header: k}")},
		{name: "users", objects: withPolicy(1, "basicAuth: {secretRef: {name: users}}")},
		{name: "hashed passwords", objects: withPolicy(1, "basicAuth: {secretRef: {name: hashed}}")},
		{name: "one hashed password", objects: withPolicy(4, "basicAuth: {secretRef: {name: client}}")},
		{name: "OpenID Connect", objects: withPolicy(4, "oidc: {issuer: 'https://a.test', clientID: a, secretRef: {name: client}}")},
		{name: "exempt paths", objects: routes{Name: "r", Count: 40, Hosts: 16, Match: "{path: {value: /.well-known}}"}.YAML() +
			onGateway(oneRange+", basicAuth: {secretRef: {name: client}}, httpsRedirect: {}, exemptPaths: [/.well-known/acme-challenge]")},
		{name: "claims", objects: withPolicy(2, jwt+", requiredClaims: [{claim: a, values: ["+numbered(20, ",", "v$N")+"]}]}")},
		{name: "external authorization", objects: withPolicy(8, "externalAuth: {backendRef: {name: backend, port: 80}, timeout: 1s}")},
		{name: "compression", objects: withPolicy(4, "compression: {encodings: [gzip, br, zstd]}")},
		{name: "limits", objects: withPolicy(8, "rateLimits: [{requests: 5, per: Hour, by: Header, header: a}], maxRequestBytes: 100")},
		{name: "size limits", objects: withPolicy(8, "maxRequestBytes: 100")},
		{name: "external authorization by gRPC", objects: withPolicy(8, "externalAuth: {protocol: GRPC, backendRef: {name: backend, port: 80}, timeout: 1s}")},
		{name: "gRPC size limits", objects: copied(4, routes{Backend: "{name: h2c, port: 80}", Policy: "maxRequestBytes: 100"}) + next +
			"{kind: Service, metadata: {name: h2c}, spec: {clusterIP: 127.0.0.1, ports: [{port: 80, appProtocol: grpc}]}}"},
		{name: "redirects", objects: filters(8, "{type: RequestRedirect, requestRedirect: {scheme: https}}")},
		{name: "preflights", objects: copied(4, routes{
			Match: "{path: {value: /$ID}, method: PUT, headers: [{name: a, value: b}]}", Rule: "filters: [{type: CORS, cors: {allowOrigins: ['*']}}]",
		})},
		{name: "rewrite expressions", objects: withPolicy(8, "rewrite: {pattern: '/a/([a-z]+)/(.*)', replacement: /$2/$1}")},
		{name: "direct responses", objects: withPolicy(2, "directResponse: {status: 503, body: "+strings.Repeat("a", 8000)+"}")},
		{name: "error pages", objects: withPolicy(2, "errorPages: [{statuses: [404], body: "+strings.Repeat("a", 8000)+"}]")},
		{name: "fetched error pages", objects: withPolicy(4, "errorPages: [{statuses: [502, 503], backendRef: {name: backend, port: 80}}]")},
		{name: "identity headers", objects: withPolicy(4, jwt+", claimHeaders: [{claim: a, header: X-Auth-User}]}")},
		{name: "trusted ranges", objects: httpsSets + onGateway("clientAddress: {trustedRanges: ["+strings.Join(ranges[:20], ",")+"]}")},
		{name: "address rules behind ranges", objects: withPolicy(2, oneRange) + onGateway("clientAddress: {trustedRanges: [10.0.0.0/8]}")},
		{name: "consistent hashing", objects: backends(300, "loadBalancer: {type: ConsistentHash}")},
		{name: "sticky cookies", objects: withPolicy(4, "loadBalancer: {stickyCookie: {name: pod, path: /, sameSite: Lax}}")},
		{name: "unverified backends", objects: backends(300, "backendTLS: {insecureSkipVerify: true}, timeouts: {idleBackendConnection: 4s}")},
		{name: "health checks", objects: backends(300, "healthCheck: {path: /, interval: 10s, timeout: 1s, healthyThreshold: 1, unhealthyThreshold: 1}, "+
			"outlierDetection: {consecutiveErrors: 5, ejectionTime: 5s, maxEjectionPercent: 10}")},
		{name: "TLS backends", objects: tlsBackends(300, `caCertificateRefs: [{group: "", kind: Secret, name: c0000}]`)},
		{name: "CA bundles", objects: tlsBackends(100, `caCertificateRefs: [{group: "", kind: ConfigMap, name: bundle}]`)},
		{name: "system roots", objects: tlsBackends(60, `wellKnownCACertificates: System`)},
		{name: "host checks", objects: httpsSets + onGateway(oneRange)},
		{name: "path checks", objects: httpsSets + next + numbered(100, next,
			`{kind: HTTPRoute, metadata: {name: r$N}, spec: {parentRefs: [{kind: ListenerSet, name: s$N}], rules: [{}]}}`)},
		{name: "unusual paths", objects: copied(4, routes{Match: "{path: {value: '/$ID/%7e;a'}}", Policy: oneRange})},
		{name: "long chains", objects: sets(100, tlsPort+"protocol: HTTPS, tls: {certificateRefs: [{name: chain}]}")},
		{name: "ports", objects: strings.Join(ports, next)},
		{name: "TLSRoutes", objects: sets(1, fmt.Sprint("protocol: TLS, tls: {mode: Passthrough}, port: ", freePort(t))) + next +
			numbered(100, next, `{kind: TLSRoute, metadata: {name: r$N}, spec: {parentRefs: [{kind: ListenerSet, name: s0000}],
				hostnames: [`+strings.ReplaceAll(numbered(16, ",", "h$N.$R.test"), "$R", "r$N")+`], rules: [{backendRefs: [{name: backend, port: 80}]}]}}`)},
	}
}

// calibrationFixtures returns the Secrets and the ConfigMap that calibrations refer to.
func calibrationFixtures() (fixtures []metav1.Object) {
	pair := certs.New("a", certs.Options{Key: must(rsa.GenerateKey(rand.Reader, 2048))}, "a.test")
	var keys []string
	for i := range 200 {
		fixtures = append(fixtures, pair.Secret("ns", fmt.Sprintf("c%04d", i)))
		keys = append(keys, fmt.Sprint("client", i), fmt.Sprint("a-key-of-some-length-", i))
	}
	var bundle []byte
	for i := range 50 {
		bundle = append(bundle, certs.New(fmt.Sprint("ca", i), certs.Options{}).Certificate...)
	}
	pair.Certificate = []byte(strings.Repeat(string(pair.Certificate), 50))
	return append(fixtures, pair.Secret("ns", "chain"), secret("keys", keys...),
		secret("users", "auth", numbered(200, "\n", "u$N:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=")),
		secret("hashed", "auth", numbered(200, "\n", "u$N:$apr1$saltsalt$yAAkm4libquA.ZWLHbSBq/")),
		secret("client", "client-secret", "secret", "auth", "ann:$apr1$saltsalt$yAAkm4libquA.ZWLHbSBq/"),
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "bundle"}, Data: map[string]string{"ca.crt": string(bundle)}})
}

const calibrationGateway = `{kind: Gateway, metadata: {name: gw}, spec: {allowedListeners: {namespaces: {from: All}}, listeners: [
  {name: http, port: $PORT, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]}}
---
{kind: Service, metadata: {name: backend, namespace: other}, spec: {clusterIP: 127.0.0.1, ports: [{port: 80}]}}
---
{kind: Service, metadata: {name: backend}, spec: {clusterIP: 127.0.0.1, ports: [{port: 80}]}}
---
{kind: ReferenceGrant, metadata: {name: all, namespace: other}, spec: {
  from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: ns}], to: [{group: "", kind: Service}]}}
---
`

// processBytes reads a field of /proc/PID/status.
func processBytes(pid int, field string) int64 {
	match := regexp.MustCompile(field + `:\s+(\d+) kB`).FindSubmatch(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))))
	return must(strconv.ParseInt(string(match[1]), 10, 64)) << 10
}

func liveHeapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second collection empties the pools of buffers.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// measuredMemory is what a configuration has taken, beside its estimate.
type measuredMemory struct {
	// proxy is the growth of Envoy's peak during three updates.
	proxy int64
	// operator is twice the heap that a translation and three snapshots keep in use, which allows for the garbage collector.
	operator int64
	estimate translate.MemoryEstimate
}

// measureMemory reads the heap of the test's own process, so its callers are not parallel.
func measureMemory(t *testing.T, documents string, fixtures ...metav1.Object) measuredMemory {
	r := newRig(t)
	cluster := objects.Parse(strings.ReplaceAll(calibrationGateway, "$PORT", fmt.Sprint(r.port)) + documents)
	for _, fixture := range fixtures {
		cluster.Add(fixture)
	}
	var result *translate.Result
	defer runtime.KeepAlive([]any{cluster, &result})
	return r.measurePorts(func() ([]model.Port, translate.MemoryEstimate) {
		input := cluster.Load()
		input.Limits.Proxy = 512 << 20
		result = translate.Translate(input, nil, time.Now())
		requireAllAccepted(t, result)
		return result.Ports, result.Memory
	})
}

// measurePorts measures a translation, whose result the caller must keep alive.
func (r *rig) measurePorts(translation func() ([]model.Port, translate.MemoryEstimate)) measuredMemory {
	r.startOperator(r.messageSnapshot("idle"))
	r.startProxy()
	r.awaitAcknowledged()
	idleProxy := processBytes(r.envoyPID, "RssAnon")
	idleOperator := liveHeapBytes()

	ports, estimate := translation()
	var cache envoy.Cache
	var snapshots []*xds.Snapshot
	for i := range 3 {
		// Each message replaces every route table.
		instance := model.Instance{Families: model.Families{IPv4: true}, Ports: ports, Message: new(fmt.Sprint(i))}
		snapshots = append(snapshots, must(xds.NewSnapshot(must(cache.Build(instance)))))
		r.publish(snapshots[i])
	}
	r.fillRegexCaches(ports[0])
	r.publish(snapshots[0])
	// Envoy logs a warning for each copy of each API key, and the rig keeps its log on the heap.
	r.log.mu.Lock()
	r.log.text.Reset()
	r.log.mu.Unlock()
	m := measuredMemory{
		proxy:    processBytes(r.envoyPID, "VmHWM") - processBytes(r.envoyPID, "RssFile") - idleProxy,
		operator: 2 * (liveHeapBytes() - idleOperator),
		estimate: estimate,
	}
	runtime.KeepAlive([]any{&cache, snapshots})
	r.t.Logf("proxy: %d KiB, estimated at %.2f times that; operator: %d KiB, estimated at %.2f times that",
		m.proxy>>10, float64(m.estimate.Proxy)/float64(m.proxy), m.operator>>10, float64(m.estimate.Operator)/float64(m.operator))
	return m
}

// fillRegexCaches sends each copy of an expression a request that keeps matching it, as a hostile client would.
func (r *rig) fillRegexCaches(port model.Port) {
	random := mathrand.New(mathrand.NewPCG(1, 0))
	var walk func(re *syntax.Regexp) string
	walk = func(re *syntax.Regexp) (text string) {
		repeats := map[syntax.Op]int{syntax.OpStar: 30_000, syntax.OpPlus: 10, syntax.OpRepeat: re.Max}[re.Op]
		switch re.Op {
		case syntax.OpLiteral:
			return string(re.Rune)
		case syntax.OpAnyCharNotNL:
			return "a"
		case syntax.OpCharClass:
			// This is one of the first two characters of the last range.
			return string(min(re.Rune[len(re.Rune)-2]+random.Int32N(2), re.Rune[len(re.Rune)-1]))
		}
		var parts []string
		for range max(repeats, 1) {
			for _, sub := range re.Sub {
				parts = append(parts, walk(sub))
			}
		}
		return strings.Join(parts, "")
	}
	for _, host := range port.Servers[0].Hosts {
		for _, route := range host.Routes {
			if path := route.Match.Path; path.Kind == model.Regex {
				r.exchange("GET " + walk(must(syntax.Parse(path.Value, syntax.Perl))) + "! HTTP/1.1\r\nHost: " + host.Names[0] + "\r\n\r\n")
			}
			for _, origin := range cmp.Or(route.Rule.CORS, &model.CORS{}).Origins {
				if strings.Contains(origin, "*") {
					headers := "Host: " + host.Names[0] + "\r\nOrigin: " + strings.ReplaceAll(origin, "*", "a")
					r.exchange("GET " + route.Match.Path.Value + " HTTP/1.1\r\n" + headers + "\r\n\r\n")
				}
			}
		}
	}
}

func TestBudgetCalibration(t *testing.T) {
	fixtures := calibrationFixtures()
	for _, c := range calibrations(t) {
		if !c.main && !*allWeights {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			m := measureMemory(t, c.objects, fixtures...)
			if m.estimate.Proxy < m.proxy || m.estimate.Proxy > m.proxy*7/4 || m.estimate.Operator < m.operator {
				t.Error("the weights in pkg/internal/budget no longer fit")
			}
		})
	}
}

// Each route has its own host name and backend. The larger configuration must also fit in a proxy's default limit.
func TestBudgetGrowsLinearly(t *testing.T) {
	var measured []measuredMemory
	for _, count := range []int{500, 5000} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			measured = append(measured, measureMemory(t, objects.Routes{Name: "r", Count: count, Hosts: 1, OwnService: true}.YAML()))
		})
	}
	if len(measured) < 2 {
		return
	}
	usual := measured[0]
	large := measured[1]
	if large.proxy > 12*usual.proxy || large.operator > 12*usual.operator || large.proxy > large.estimate.Proxy {
		t.Errorf("500 routes take %+v, and 5,000 take %+v", usual, large)
	}
}

func requireAllAccepted(t *testing.T, result *translate.Result) {
	t.Helper()
	for ref, status := range result.Verdicts {
		for _, condition := range status.Parents[0].Conditions {
			if condition.Status != metav1.ConditionTrue || strings.HasSuffix(condition.Type, "Closed") {
				t.Fatalf("%s: %+v", ref, condition)
			}
		}
	}
}

func TestRefusedRouteKeepsItsPathsClosed(t *testing.T) {
	// A placeholder needs no headers, but it needs the matches. So the route files gets none, and the wider rule is closed.
	headers := "{set: [" + numbered(16, ",", "{name: h$N, value: "+strings.Repeat("a", 4000)+"}") + "]}"
	large := numbered(8, ",", "{path: {type: RegularExpression, value: '/files/$N[a-z]{0,1000}[0-9]{0,1000}'}}")
	r, cluster := startServing(t, func(r *rig) *objects.Cluster {
		return r.cluster(echoHeaders, plainGateway+`{kind: HTTPRoute, metadata: {name: open}, spec: {parentRefs: [{name: gw}], rules: [
  {matches: [{path: {value: /app}}], backendRefs: [$BACKEND]}, {matches: [{path: {value: /files}}], backendRefs: [$BACKEND]}]}}
---
{kind: HTTPRoute, metadata: {name: admin}, spec: {parentRefs: [{name: gw}], rules: [
  {matches: [{path: {value: /app/admin}}, {path: {value: /app/root}}],
   filters: [{type: RequestHeaderModifier, requestHeaderModifier: `+headers+`}], backendRefs: [$BACKEND]}]}}
---
{kind: HTTPRoute, metadata: {name: files}, spec: {parentRefs: [{name: gw}], rules: [{matches: [`+large+`], backendRefs: [$BACKEND]}]}}`+policy("deny", "{kind: HTTPRoute, name: admin}, {kind: HTTPRoute, name: files}", "addressRules: {allow: [10.0.0.0/8]}"))
	})
	r.want(http.StatusForbidden, "/app/admin")
	r.want(http.StatusForbidden, "/files/0001")

	input := cluster.Load()
	input.Limits.Proxy = 20 << 20
	ports := translate.Translate(input, nil, time.Now()).Ports
	r.publish(must(xds.NewSnapshot(must(envoy.Build(model.Instance{Families: model.Families{IPv4: true}, Ports: ports})))))
	r.want(http.StatusOK, "/app")
	r.want(http.StatusInternalServerError, "/app/admin")
	r.want(http.StatusInternalServerError, "/files/0001")
}
