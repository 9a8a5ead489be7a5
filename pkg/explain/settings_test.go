package explain_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/objects"
)

func TestSettings(t *testing.T) {
	const objectsText = `{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: http, port: 80, protocol: HTTP}]}}
---
{kind: Service, metadata: {name: s}, spec: {ports: [{port: 1}]}}
---
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - {matches: [{path: {value: /a/b}}], backendRefs: [{name: s, port: 1}]}
    - {matches: [{path: {value: /old}}], backendRefs: [{name: s, port: 1}], filters: [{urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}]}
    - {matches: [{path: {value: /put}, method: PUT}], backendRefs: [{name: s, port: 1}], filters: [{cors: {allowOrigins: ['*']}}]}
---
`
	preflight := http.Header{"Origin": {"https://b.test"}, "Access-Control-Request-Method": {"PUT"}}
	for _, c := range []struct {
		sections, path string
		header         http.Header
		want           string
	}{
		{"", "/a%2Fb", nil, "307 to the same path with its slashes unescaped. See http.escapedSlashes"},
		{"http: {escapedSlashes: Reject}", "/a%2Fb", nil, "400: the path has an escaped slash. See http.escapedSlashes"},
		{"http: {escapedSlashes: Keep}", "/a%2Fb", nil, "404: no route matches the request"},
		{"", "/a/b%00", nil, "400: the path has an escaped NUL byte"},
		{"", `/x\..\a/b`, nil, "Forwarded to ns/s:1"},
		{"", "/a//b", nil, "Forwarded to ns/s:1"},
		{"http: {mergeSlashes: false}", "/a//b", nil, "404: no route matches the request"},
		{"", "/a/b", http.Header{"A_b": {"1"}}, "400: the header a_b has an underscore. See http.underscoreHeaders"},
		{"http: {underscoreHeaders: Drop}", "/a/b", http.Header{"A_b": {"1"}}, "Forwarded to ns/s:1"},
		{"rewrite: {pattern: '/(.*)/b', replacement: /$1$$}", "/a/b", nil, "Forwarded to ns/s:1, with the path /a$"},
		{"rewrite: {pattern: '.*', replacement: /other}", "/old/x", nil, "Forwarded to ns/s:1, with the path /x"},
		{"rewrite: {pattern: '/a/b/x(.*)', replacement: /c/$1}", "/a/b/x..", nil, "403: the rewritten path /c/.. has a dot segment"},
		{"directResponse: {status: 503}", "/a/b", nil, "503: a policy's directResponse answers the request"},
		{"directResponse: {status: 503}", "/none", nil, "503: no route matches the request, and a policy's directResponse answers it"},
		{"", "/put", preflight, "200: the proxy answers the CORS preflight"},
	} {
		policy := "{kind: TrafficPolicy, metadata: {name: p}, spec: {targetRefs: [{kind: Gateway, name: gw}], " + c.sections + "}}"
		result := objects.Parse(objectsText + policy).Translate(time.Now())
		address, _ := url.Parse("http://a.test" + c.path)
		request := explain.Request{Method: http.MethodOptions, URL: address, Header: c.header}
		if answer, err := explain.Explain(model.Instance{Ports: result.Ports}, result.Outline(), request); err != nil || answer.Outcome != c.want {
			t.Errorf("%s with %s gives %q (%v), want %q", c.path, c.sections, answer.Outcome, err, c.want)
		}
	}
}
