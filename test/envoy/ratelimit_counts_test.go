//go:build envoy

package envoy_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

const (
	oneForAll     = `{requests: 1, per: Hour}`
	oneByAddress  = `{requests: 1, per: Hour, by: ClientAddress}`
	oneByHeader   = `{requests: 1, per: Hour, by: Header, header: X-Tenant}`
	refusalDetail = "local_rate_limited"
)

func limitsOn(route string, limits ...string) string {
	return policy(route, "{kind: HTTPRoute, name: "+route+"}", "rateLimits: ["+strings.Join(limits, ", ")+"]")
}

// wantRefusal checks the whole response to a request that exceeds a limit of one request an hour.
func (r *rig) wantRefusal(path string, headers ...string) {
	r.t.Helper()
	got := r.want(429, path, headers...)
	values := got.header.Values("Retry-After")
	after, _ := strconv.Atoi(strings.Join(values, ","))
	if after < 3400 || after > 3600 || got.body != refusalDetail {
		r.t.Errorf("%s is refused with Retry-After %q and the body %q", path, values, got.body)
	}
}

// wantLimitStats checks a counter of the local rate limit filters.
func (r *rig) wantLimitStats(counter string, want int) {
	r.t.Helper()
	if got := r.stats("envoy_http_local_rate_limit_" + counter + "{"); len(got) != 1 || !strings.HasSuffix(got[0], fmt.Sprint(" ", want)) {
		r.t.Errorf("got %q, want %d", got, want)
	}
}

func TestCountsSurviveEveryChangeButOneToTheLimit(t *testing.T) {
	backend, _, _ := listen(t, "backend")
	serveOn(t, backend, echoHeaders)
	t.Parallel()
	r := newRig(t)
	httpsPort := freePort(t)
	// The key names an object, so that a change can replace it.
	documents := map[string]string{
		"all":      httpRoute("all", "/all", "") + limitsOn("all", oneForAll),
		"address":  httpRoute("address", "/address", "") + limitsOn("address", oneByAddress),
		"header":   httpRoute("header", "/header", "") + limitsOn("header", oneByHeader),
		"redirect": redirectRoute + limitsOn("redirect", oneForAll),
	}
	var extraListener string
	certificate := certs.New("first", certs.Options{})
	resources := func() envoy.Resources {
		text := fmt.Sprintf(`{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: http, port: $PORT, protocol: HTTP},
  {name: https, port: %d, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}}, %s]}}`, httpsPort, extraListener)
		for _, name := range slices.Sorted(maps.Keys(documents)) {
			text += documents[name]
		}
		c := r.clusterAt(backend, text)
		c.Add(certificate.Secret("ns", "cert"))
		return resourcesOf(c)
	}
	publish := func() { r.publish(must(xds.NewSnapshot(resources()))) }
	_, stopOperator := r.startOperator(must(xds.NewSnapshot(resources())))
	r.startProxy()
	r.awaitAcknowledged()
	r.awaitResponse(r.probePort, envoy.ReadyPath, "200 ")

	overTLS := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	wantOverTLS := func(status int) {
		response, err := overTLS.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+r.address(httpsPort)+"/all", nil)))
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != status {
			t.Errorf("HTTPS gives %d, want %d", response.StatusCode, status)
		}
	}
	for path, status := range map[string]int{"/all": 200, "/address": 200, "/header": 200, "/redirect": 302} {
		r.want(status, path, "X-Tenant: one")
	}
	wantOverTLS(200) // Each port has its own count.
	refusals := 0
	after := func(change string, apply func()) {
		t.Log("after", change)
		apply()
		for _, path := range []string{"/all", "/address", "/header", "/redirect"} {
			r.wantRefusal(path, "X-Tenant: one")
		}
		wantOverTLS(429)
		refusals += 5
	}
	edit := func(name, text string) func() {
		return func() {
			documents[name] = text
			publish()
		}
	}

	after("an unrelated route", edit("neighbour", httpRoute("neighbour", "/neighbour", "")))
	after("a neighbour's new limit", edit("neighbour", httpRoute("neighbour", "/neighbour", "")+limitsOn("neighbour", oneForAll, oneByAddress)))
	after("an edit of the route", edit("all",
		strings.Replace(documents["all"], "rules: [", "rules: [{matches: [{path: {value: /new}}], backendRefs: [$BACKEND]}, ", 1)))
	after("other limits in front of it in its policy", edit("header", httpRoute("header", "/header", "")+
		limitsOn("header", `{requests: 100, per: Hour, by: Header, header: X-Other}`, `{requests: 100, per: Hour}`, oneByHeader)))
	after("a new certificate", func() {
		certificate = certs.New("second", certs.Options{})
		publish()
		(&rig{t: t, host: r.host, port: httpsPort}).awaitCertificate("a.test", "second")
	})
	after("a restart of the operator, which has a new route", func() {
		stopOperator()
		documents["late"] = httpRoute("late", "/late", "")
		r.startOperator(must(xds.NewSnapshot(resources())))
		r.awaitAcknowledged()
	})
	after("a rollback that closes a route", func() {
		extraListener = r.occupiedListener()
		documents["address"] += policy("deny", "{kind: HTTPRoute, name: address}", "addressRules: {deny: [192.0.2.1]}")
		delete(documents, "late")
		desired := resources()
		r.gateway.Publish(must(xds.NewSnapshot(desired)))
		r.amendAfterRejection(func(lastGood envoy.Resources) envoy.Resources {
			return must(envoy.Restrict(lastGood, desired, envoy.RestrictOptions{})).Resources
		})
		r.awaitResponse(r.port, "/late", "404 ")
	})
	after("the end of the rollback", func() {
		extraListener = ""
		publish()
	})
	r.wantLimitStats("rate_limited", refusals)
	r.wantLimitStats("enforced", refusals)

	t.Log("a limit that changes starts anew, and equal limits count a request once")
	edit("all", httpRoute("all", "/all", "")+limitsOn("all", `{requests: 2, per: Hour}`, `{requests: 2, per: Hour}`))()
	for _, status := range []int{200, 200, 429} {
		r.want(status, "/all")
	}
}

const redirectRoute = `
---
{kind: HTTPRoute, metadata: {name: redirect}, spec: {parentRefs: [{name: gw}],
  rules: [{matches: [{path: {value: /redirect}}], filters: [{type: RequestRedirect, requestRedirect: {hostname: b.test, statusCode: 302}}]}]}}`

func TestAddingAndRemovingALimitDrainsNoConnection(t *testing.T) {
	backend, _, _ := listen(t, "backend")
	serveOn(t, backend, echoHeaders)
	cluster := func(r *rig, policies string) *objects.Cluster {
		return r.clusterAt(backend, plainGateway+policyRoutes+policies)
	}
	r, _ := startServing(t, func(r *rig) *objects.Cluster { return cluster(r, "") })
	conn := must(new(net.Dialer).DialContext(t.Context(), "tcp", r.address(r.port)))
	defer conn.Close()
	responses := bufio.NewReader(conn)
	wantOnConnection := func(status int) {
		t.Helper()
		must(io.WriteString(conn, "GET /a HTTP/1.1\r\nHost: a\r\n\r\n"))
		response, err := http.ReadResponse(responses, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		must(io.Copy(io.Discard, response.Body))
		if response.StatusCode != status || response.Close {
			t.Fatalf("got %d, want %d; the connection is closed: %v", response.StatusCode, status, response.Close)
		}
	}
	wantOnConnection(200)
	r.publish(snapshotOf(cluster(r, limitsOn("shop", oneForAll, oneByAddress, oneByHeader))))
	wantOnConnection(200)
	wantOnConnection(429)
	r.publish(snapshotOf(cluster(r, "")))
	wantOnConnection(200)
}

// A change refills Envoy's own bucket. If refused requests drained that, it would later refuse one that the limit allows.
func TestARequestPassesWhenRetryAfterSaysSo(t *testing.T) {
	limited := plainGateway + policyRoutes + limitsOn("shop", `{requests: 30, per: Minute}`)
	r, _ := startServing(t, func(r *rig) *objects.Cluster { return r.cluster(echoHeaders, limited) })
	began := time.Now()
	admitted := 0
	untilRefused := func() (retryAfter time.Duration) {
		for {
			got := r.send("/a", nil)
			if got.status != 200 {
				return time.Duration(must(strconv.Atoi(got.header.Get("Retry-After")))) * time.Second
			}
			admitted++
		}
	}
	untilRefused()
	r.publish(snapshotOf(r.cluster(echoHeaders, limited+httpRoute("new", "/new", ""))))
	for range 40 {
		untilRefused()
	}
	retryAfter := untilRefused()
	if most := 30 + int(time.Since(began)/(2*time.Second)); admitted < 30 || admitted > most || retryAfter > 2*time.Second {
		t.Errorf("%d requests were admitted, want 30 to %d; Retry-After is %v", admitted, most, retryAfter)
	}
	time.Sleep(retryAfter)
	r.want(200, "/a")
}

func TestBytesThatAreNotUTF8AreCountedLikeOthers(t *testing.T) {
	r, _ := withPolicies(t, limitsOn("shop", oneByHeader))
	for _, c := range [][3]string{{"/a", "\xfe", "200"}, {"/a", "\xff", "200"}, {"/a", "\xff", "429"}, {"/a?\xff", "\xff", "4"}, {"/a/\xff", "\xff", "4"}} {
		got := r.raw("GET " + c[0] + " HTTP/1.1\r\nHost: a\r\nConnection: close\r\nX-Request-Id: \xff\r\nX-Tenant: " + c[1] + "\r\n\r\n")
		if !strings.HasPrefix(got, "HTTP/1.1 "+c[2]) {
			t.Errorf("%q gives %.40q", c, got)
		}
	}
	r.wantQuietLog(3)
}

// wantQuietLog waits for the access log of that many requests. None may be flagged as refused by an authorization service,
// and Envoy must not have logged a problem with asking the agent.
func (r *rig) wantQuietLog(requests int) {
	r.t.Helper()
	wait.For(r.t, func() error {
		return wait.That(strings.Count(r.log.String(), `"flags":`) >= requests, "the access log is incomplete")
	})
	noise := regexp.MustCompile(`(?m)^.*(UAEX|\[(warning|error|critical)\].*(authz|proto|gatehouse-limits)).*$`)
	if lines := noise.FindAllString(r.log.String(), -1); lines != nil {
		r.t.Errorf("Envoy logged %q", lines)
	}
}

func TestEnvoyCountsWhileTheAgentIsDown(t *testing.T) {
	r, _ := withPolicies(t, limitsOn("shop", oneForAll)+limitsOn("other", oneByAddress))
	r.stopAgent()
	for _, path := range []string{"/a", "/other"} {
		r.want(200, path)
		r.wantRefusal(path)
	}
	r.wantQuietLog(4)

	t.Log("a new agent takes over with full buckets")
	r.startAgent(r.log)
	wait.For(t, func() error { return wait.That(r.send("/a", nil).status == 200, "the request is refused") })
	r.wantRefusal("/a")
}

// withoutLimitsSocket makes Envoy find no socket to count on, as with the agent of release v0.1.0.
func (r *rig) withoutLimitsSocket(c *objects.Cluster) *objects.Cluster {
	for _, object := range c.Objects {
		object.SetAnnotations(map[string]string{socketDirAnnotation: filepath.Join(r.socketDir, "none")})
	}
	return c
}

func TestAPodOfTheReleaseCountsInEnvoy(t *testing.T) {
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.withoutLimitsSocket(r.cluster(echoHeaders, plainGateway+policyRoutes+limitsOn("shop", oneByHeader)+limitsOn("other", oneByAddress)))
	})
	for _, path := range []string{"/a", "/other"} {
		r.want(200, path, "X-Tenant: one")
		r.wantRefusal(path, "X-Tenant: one")
	}
	r.want(200, "/a", "X-Tenant: two")
	r.wantLimitStats("rate_limited", 2)
	if series := r.stats(`envoy_cluster_upstream_cx_total{envoy_cluster_name="gatehouse-limits"}`)[0]; !strings.HasSuffix(series, " 0") {
		t.Errorf("a request tried to connect to the agent: %s", series)
	}
	r.wantQuietLog(5)
}
