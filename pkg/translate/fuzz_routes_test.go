package translate_test

import (
	"testing"
	"time"
	"unicode/utf8"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/objects"
)

// No route may make envoy.Build fail, because that would block updates to every other route.
func FuzzRoute(f *testing.F) {
	f.Add("/a/", "/b", "x-a", "50%off", "[a-z]{36}")
	f.Add("/", "", "Host", "\r\n", `\pL`)
	f.Fuzz(func(t *testing.T, path, replacement, name, value, regex string) {
		if !utf8.ValidString(path + " " + replacement + " " + name + " " + value + " " + regex) {
			return // The API server accepts only valid UTF-8.
		}
		cluster := objects.Parse(httpGateway + `
---
kind: HTTPRoute
metadata: {name: r}
spec:
  parentRefs: [{name: gw}]
  rules:
    - {matches: [{path: {}}], filters: [{urlRewrite: {path: {type: ReplacePrefixMatch}}}], backendRefs: [{name: a, port: 80}]}
    - {matches: [{headers: [{}], queryParams: [{}]}], filters: [{requestHeaderModifier: {set: [{}]}}], backendRefs: [{name: a, port: 80}]}
    - {matches: [{path: {type: RegularExpression}}], filters: [{requestRedirect: {path: {type: ReplaceFullPath}}}]}` + backends)
		rules := cluster.Objects[1].(*gatewayv1.HTTPRoute).Spec.Rules
		header := gatewayv1.HTTPHeaderName(name)
		rules[0].Matches[0].Path.Value = &path
		rules[0].Filters[0].URLRewrite.Path.ReplacePrefixMatch = &replacement
		rules[1].Matches[0].Headers[0] = gatewayv1.HTTPHeaderMatch{Name: header, Value: value}
		rules[1].Matches[0].QueryParams[0] = gatewayv1.HTTPQueryParamMatch{Name: header, Value: value}
		rules[1].Filters[0].RequestHeaderModifier.Set[0] = gatewayv1.HTTPHeader{Name: header, Value: value}
		rules[2].Matches[0].Path.Value = &regex
		rules[2].Filters[0].RequestRedirect.Path.ReplaceFullPath = &replacement
		if _, err := envoy.Build(model.Instance{Families: model.Families{IPv4: true}, Ports: cluster.Translate(time.Now()).Ports}); err != nil {
			t.Error(err)
		}
	})
}
