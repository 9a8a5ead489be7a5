//go:build envoy

package envoy_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/objects"
)

var gatewayAlone = strings.TrimSuffix(plainGateway, "\n---\n")

func TestRewriteByRegularExpression(t *testing.T) {
	backend, _, _ := listen(t, "backend")
	go serveVerbatim(backend)
	r, c := startServing(t, func(r *rig) *objects.Cluster {
		return r.clusterAt(backend, plainGateway+policyRoutes+httpRoute("broken", "/broken", "")+
			policy("rewrite", onRuleA, `rewrite: {pattern: '/a/(\d+)(/.*)?|/also-a', replacement: /items/$10$$$2}`)+
			policy("broken", "{kind: HTTPRoute, name: broken}", `rewrite: {pattern: '/(a)', replacement: /$2}`))
	})
	result := c.Translate(time.Now())
	for target, want := range map[string]string{
		"/a/7/x?q=/a/8": "/items/70$/x?q=/a/8",
		"/a/7":          "/items/70$",
		"/also-a":       "/items/0$",
		"/a/x/a/7":      "/a/x/a/7",
		"/b/7":          "/b/7",
	} {
		if status, got := r.getVerbatim("a", target); got != "a "+want {
			t.Errorf("%s gives %s %s, want %s", target, status, got, want)
		}
		request := explain.Request{URL: must(url.Parse(fmt.Sprintf("http://a:%d%s", r.port, target)))}
		answer := must(explain.Explain(model.Instance{Ports: result.Ports}, result.Outline(), request))
		if path, _, _ := strings.Cut(want, "?"); strings.HasSuffix(answer.Outcome, "with the path "+path) != (want != target) {
			t.Errorf("%s is explained as %q", target, answer.Outcome)
		}
	}
	r.wantVerbatim("500", "a", "/broken")

	t.Log("a capture cannot lead out of the replacement's directory")
	r.publish(snapshotOf(r.clusterAt(backend, plainGateway+policyRoutes+
		policy("rewrite", "{kind: HTTPRoute, name: other}", `rewrite: {pattern: '/static/?(.*)', replacement: /public/$1}`))))
	for _, target := range []string{"/static../a", "/static%2e%2e/a", "/static..;x/a", "/static..", "/static../a/" + strings.Repeat("x", 9000)} {
		r.wantVerbatim("403", "a", target)
	}
	for _, target := range []string{"/static/a..b", "/static/wait...", "/static/a?/../", "/other"} {
		r.wantVerbatim("200", "a", target)
	}
}

func TestDirectResponse(t *testing.T) {
	const page = `<h1>Back at 5, 100%REQ(:path)% "sure" é</h1>`
	maintenance := "directResponse: {status: 503, contentType: text/html, body: '" + page + "'}"
	wantPage := func(r *rig, path string) {
		r.t.Helper()
		if got := r.want(503, path); got.body != page || strings.Join(got.header["Content-Type"], ",") != "text/html" {
			r.t.Errorf("%s gives %q with %v", path, got.body, got.header)
		}
	}
	t.Run("on a rule", func(t *testing.T) {
		r, _ := withPolicies(t, policy("p", onRuleA, maintenance)+httpRoute("empty", "/empty", "")+
			policy("empty", "{kind: HTTPRoute, name: empty}", "directResponse: {status: 204}"))
		wantPage(r, "/a")
		r.want(400, "/a;x")
		r.want(200, "/b")
		r.want(204, "/empty")
	})
	t.Run("on a Gateway", func(t *testing.T) {
		r, _ := startServing(t, func(r *rig) *objects.Cluster {
			return r.cluster(echo, gatewayAlone+httpRoute("a", "/a", "")+httpRoute("denied", "/denied", "")+policy("p", onGateway, maintenance)+
				policy("deny", "{kind: HTTPRoute, name: denied}", "addressRules: {deny: [127.0.0.0/8]}"))
		})
		wantPage(r, "/a")
		wantPage(r, "/no-route")
		r.want(403, "/denied")
	})
}

// respondAsAsked takes the status and the number of body bytes from the query.
func respondAsAsked(w http.ResponseWriter, r *http.Request) {
	status, _ := strconv.Atoi(r.URL.Query().Get("status"))
	size, _ := strconv.Atoi(r.URL.Query().Get("size"))
	w.Header().Set("Retry-After", "7")
	w.Header().Set("Content-Encoding", "identity")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(strings.Repeat("x", size)))
}

func TestErrorPages(t *testing.T) {
	const page = `<p>100%LOCAL_REPLY_BODY% "gone" ]] é</p>`
	var fetches atomic.Int64
	listener, service, ref := listen(t, "pages")
	serveOn(t, listener, func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		if r.URL.Path == "/large" {
			_, _ = w.Write(bytes.Repeat([]byte("."), 128<<10+1))
			return
		}
		if r.URL.Path != "/page" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/x-page")
		_, _ = fmt.Fprint(w, r.Header.Get("X-Code"), " ", r.Header.Get("X-Format"), r.Header.Get("Authorization"), strings.Repeat(".", 100_000))
	})
	backendRef := "backendRef: " + ref
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(respondAsAsked, gatewayAlone+httpRoute("a", "/a", "")+httpRoute("own", "/own", "")+httpRoute("basic", "/basic", "")+
			policy("pages", onGateway, `errorPages: [{statuses: [401, 404], body: '`+page+`'}, {statuses: [404, 502, 503], `+backendRef+`, path: /page},
			  {statuses: [500], `+backendRef+`}, {statuses: [501], `+backendRef+`, path: /large}]`)+
			policy("own", "{kind: HTTPRoute, name: own}", `errorPages: [{statuses: [410], contentType: application/json, body: '{}'}]`)+
			policy("basic", "{kind: HTTPRoute, name: basic}", passwordRequired))
		c.Add(service)
		c.Add(secret("admins", "auth", "ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="))
		return c
	})
	wantBody := func(status int, path, contentType, body string) reply {
		t.Helper()
		got := r.want(status, path, "Accept: text/x-page", "Authorization: secret")
		if got.body != body || contentType != "" && got.header.Get("Content-Type") != contentType {
			t.Errorf("%s gives %d bytes, %.60q, with %v", path, len(got.body), got.body, got.header)
		}
		return got
	}
	const html = "text/html; charset=utf-8"
	for _, size := range []string{"0", "10", "1000000"} {
		if got := wantBody(404, "/a?status=404&size="+size, html, page); got.header.Get("Retry-After") != "7" || got.header["Content-Encoding"] != nil {
			t.Errorf("the headers are %v", got.header)
		}
		wantBody(503, "/a?status=503&size="+size, "text/x-page", "503 text/x-page"+strings.Repeat(".", 100_000))
	}
	wantBody(404, "/no-route", html, page)
	if got := wantBody(401, "/basic", html, page); got.header.Get("Www-Authenticate") == "" {
		t.Error("the page has lost WWW-Authenticate")
	}
	wantBody(200, "/a?status=200&size=2", "", "xx")
	wantBody(403, "/a?status=403&size=2", "", "xx")
	wantBody(500, "/a?status=500&size=2", "", "xx") // Its page cannot be fetched.
	wantBody(501, "/a?status=501&size=2", "", "xx") // Its page is too large.
	before := fetches.Load()
	wantBody(410, "/own?status=410", "application/json", "{}")
	wantBody(404, "/own?status=404&size=2", "", "xx")
	wantBody(503, "/own?status=503&size=2", "", "xx")
	if fetches.Load() != before {
		t.Error("the Gateway's page was fetched for a route with its own pages")
	}

	head := r.raw("HEAD /basic HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
	if !strings.HasSuffix(head, "\r\n\r\n") || !strings.Contains(head, "401") {
		t.Errorf("HEAD gives %q", head)
	}
	if strings.Contains(r.log.String(), "[lua]") {
		t.Errorf("a script failed:\n%s", r.log)
	}
}
