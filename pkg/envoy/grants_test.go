package envoy

import (
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
)

func TestWithdraw(t *testing.T) {
	gateway := gatewayYAML(httpListener, httpsListener("a.test", "{name: one, namespace: team}"))
	resources := buildYAML(t, gateway, services, root,
		strings.Replace(shop, "name: web", "name: web, namespace: team", 1),
		strings.Replace(certOne, "name: one", "name: one, namespace: team", 1),
		`{kind: Service, metadata: {name: web, namespace: team}, spec: {clusterIP: 10.0.0.3, ports: [{port: 80}]}}`,
		`{kind: ReferenceGrant, metadata: {name: g, namespace: team}, spec: {to: [{kind: Service}, {kind: Secret}], from: [
  {group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: ns}, {group: gateway.networking.k8s.io, kind: Gateway, namespace: ns}]}}`)

	for withdrawnKind, want := range map[string]string{
		"ConfigMap": "",
		"Service":   "443/a.test+team/one a.test: /shop=500 /; 80 *: /shop=500 /",
		"Secret":    "443/a.test closed; 80 *: /shop /",
	} {
		got, err := Withdraw(resources, func(grant model.Grant) bool { return grant.ToKind != withdrawnKind })
		if err != nil {
			t.Fatal(err)
		}
		if summary := summarize(t, got); summary != want || (got == nil) != (want == "") {
			t.Errorf("without grants to a %s: got %q, want %q", withdrawnKind, summary, want)
		}
	}
}
