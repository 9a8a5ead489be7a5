//go:build envoy

package envoy_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

func TestEveryResponseIsCountedByRouteAndClass(t *testing.T) {
	const broken = `
---
{kind: HTTPRoute, metadata: {name: shop.v2}, spec: {parentRefs: [{name: gw}], rules: [{matches: [{path: {value: /broken}}], backendRefs: [{name: none, port: 80}]}]}}`
	r, _ := withPolicies(t, broken+policy("keys", onRuleA, "apiKey: {header: x-key, secretRef: {name: keys}}")+
		policy("deny", "{kind: HTTPRoute, name: shop, sectionName: b}", "addressRules: {allow: [192.0.2.0/24]}")+
		policy("limit", "{kind: HTTPRoute, name: other}", "rateLimits: [{requests: 1, per: Hour}]"), secret("keys", "ann", "secret"))
	r.want(500, "/broken")
	r.want(401, "/a")
	r.want(200, "/a", "x-key: secret")
	r.want(403, "/b")
	r.send("/other", nil)
	r.want(429, "/other")
	r.raw("NOT HTTP\r\n\r\n")

	wait.For(t, func() error {
		series := r.stats("envoy_gatehouse_responses_total")
		for _, want := range [][2]string{
			{"HTTPRoute/ns/shop.v2/0", "5xx"}, {"HTTPRoute/ns/shop/a", "4xx"}, {"HTTPRoute/ns/shop/a", "2xx"},
			{"HTTPRoute/ns/shop/b", "4xx"}, {"HTTPRoute/ns/other/0", "4xx"}, {"", "4xx"},
		} {
			if !slices.Contains(series, fmt.Sprintf("envoy_gatehouse_responses_total{route=%q,status_class=%q} 1", want[0], want[1])) {
				return fmt.Errorf("%v is not counted once in\n%s", want, strings.Join(series, "\n"))
			}
		}
		return nil
	})
}

func TestTheAccessLogHasThePathFromBeforeARewrite(t *testing.T) {
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.cluster(func(http.ResponseWriter, *http.Request) {}, plainGateway+`{kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: [{name: gw}], rules: [
			{matches: [{path: {value: /old}}], backendRefs: [$BACKEND],
			 filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new}}}]},
			{matches: [{path: {value: /plain}}], backendRefs: [$BACKEND]}]}}`+policy("hops", onGateway, "clientAddress: {trustedHops: 1}"))
	})
	for path, status := range map[string]int{"/old/page": 200, "/plain/page": 200, "/none": 404} {
		got := r.exchange("GET " + path + "?token=secret HTTP/1.1\r\nHost: a.test\r\nUser-Agent: for" + path +
			"\r\nX-Envoy-Original-Path: /forged\r\nX-Forwarded-For: 198.51.100.7\r\n\r\n")
		entries := r.logEntries("for" + path)
		entry := entries[len(entries)-1]
		if got.status != status || string(entry["path"]) != fmt.Sprintf("%q", path) {
			t.Errorf("%s gives %d, and is logged as %s", path, got.status, entry["path"])
		}
		if !strings.HasPrefix(string(entry["forwarded_for"]), `"198.51.100.7,`) || (string(entry["backend_ms"]) != "null") != (status == 200) {
			t.Errorf("%s: the chain is %s, and the backend's time is %s", path, entry["forwarded_for"], entry["backend_ms"])
		}
	}
}
