package explain_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/objects"
)

func TestRedirectsExemptionsAndCallbacks(t *testing.T) {
	result := objects.Parse(`{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: http, port: 80, protocol: HTTP}]}}
---
{kind: Service, metadata: {name: s}, spec: {ports: [{port: 1}]}}
---
{kind: Secret, metadata: {name: client}, data: {client-secret: cw==}}
---
{kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [{name: s, port: 1}]}]}}
---
{kind: TrafficPolicy, metadata: {name: p}, spec: {targetRefs: [{kind: Gateway, name: gw}],
  clientAddress: {trustedHops: 1}, addressRules: {allow: [10.0.0.0/8]}, httpsRedirect: {statusCode: 301}, exemptPaths: [/acme]}}
---
{kind: TrafficPolicy, metadata: {name: q}, spec: {targetRefs: [{kind: HTTPRoute, name: shop}],
  oidc: {issuer: "https://a.test", clientID: a, secretRef: {name: client}}}}`).Translate(time.Now())
	state := result.Ports[0].Servers[0].Hosts[0].Routes[0].Rule.Guards.OIDC.Settings.StatePrefix()
	for _, c := range []struct{ path, scheme, want string }{
		{"/a", "http", "301 to the same URL over HTTPS [{ns/p httpsRedirect}]"},
		{"/a", "https", "Forwarded to ns/s:1 [{ns/p addressRules} {ns/q oidc} {ns/p clientAddress}]"},
		{"/acme/x", "http", "Forwarded to ns/s:1 [{ns/q oidc} {ns/p exemptPaths} {ns/p clientAddress}]"},
		{"/oauth2/callback?state=" + state, "https", "The proxy answers, because this is the callback or logout path of the rule's oidc policy " +
			"[{ns/p addressRules} {ns/q oidc} {ns/p clientAddress}]"},
	} {
		address, _ := url.Parse("http://a.test" + c.path)
		request := explain.Request{Method: http.MethodGet, URL: address, Header: http.Header{"X-Forwarded-Proto": {c.scheme}}}
		answer, err := explain.Explain(model.Instance{Ports: result.Ports}, result.Outline(), request)
		if got := fmt.Sprint(answer.Outcome, " ", answer.Policies); err != nil || got != c.want {
			t.Errorf("%s over %s gives %q (%v), want %q", c.path, c.scheme, got, err, c.want)
		}
	}
}
