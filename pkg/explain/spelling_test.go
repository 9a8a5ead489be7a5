package explain_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/objects"
)

func TestSpellings(t *testing.T) {
	result := objects.Parse(`{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: http, port: 80, protocol: HTTP}]}}
---
{kind: Service, metadata: {name: s}, spec: {ports: [{port: 1}]}}
---
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - {name: admin, matches: [{path: {value: /admin}}, {path: {value: /admin/more}}, {path: {value: /%c3%a9}}], backendRefs: [{name: s, port: 1}]}
    - {name: open, matches: [{path: {value: /}}, {path: {value: "/admin;public"}}], backendRefs: [{name: s, port: 1}]}
    - {name: forged, matches: [{headers: [{name: X-Real-IP, value: 10.0.0.1}]}], backendRefs: [{name: s, port: 1}]}
---
{kind: TrafficPolicy, metadata: {name: p}, spec: {targetRefs: [{kind: HTTPRoute, name: shop, sectionName: admin}], addressRules: {deny: [10.0.0.1]}}}`,
	).Translate(time.Now())
	for _, c := range []struct{ host, path, want string }{
		{"a.test", "/admin;x/users", "400: the path is ambiguous. A backend could read it as /admin/users, which would avoid the rule HTTPRoute/ns/shop/admin"},
		{"a.test", "/x/%2e%2e;y", "400: the path is ambiguous. It hides a dot segment"},
		{"a.test..", "/", `400: the Host header "a.test." is not valid`},
		{"a.test.", "/shop;x", "Forwarded to ns/s:1 HTTPRoute/ns/shop/open"},
		{"a.test", "/admin;public/a", "Forwarded to ns/s:1 HTTPRoute/ns/shop/open"},
		{"a.test", "/admin/more;x", "Forwarded to ns/s:1 HTTPRoute/ns/shop/admin"},
		{"a.test", "/%C3%A9", "Forwarded to ns/s:1 HTTPRoute/ns/shop/admin"},
	} {
		address, _ := url.Parse("http://a.test" + c.path)
		request := explain.Request{URL: address, Header: http.Header{"Host": {c.host}, "X-Real-Ip": {"10.0.0.1"}}}
		answer, err := explain.Explain(model.Instance{Ports: result.Ports}, result.Outline(), request)
		if got := answer.Outcome + " " + answer.Rule; err != nil || !strings.HasPrefix(got, c.want) {
			t.Errorf("%s%s gives %q (%v), want %q", c.host, c.path, got, err, c.want)
		}
	}
}
