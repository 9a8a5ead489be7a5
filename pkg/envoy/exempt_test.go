package envoy

import "testing"

func TestRestrictWithExemptPathsAndAgentChecks(t *testing.T) {
	const oidc = `oidc: {issuer: "https://a.test", clientID: a, secretRef: {name: client}}`
	exempt := func(paths string) string {
		return policyYAML(onGateway, basicAuth+", httpsRedirect: {}, exemptPaths: "+paths)
	}
	apr1 := func(salt string) string {
		return secretYAML("users", "auth", "ann:$apr1$"+salt+"$yAAkm4libquA.ZWLHbSBq/")
	}
	shop := routeYAML("shop", "/", "/admin")
	runRestrictCases(t, map[string]restrictCase{
		"the same exemption": {both: docs(shop, users, exempt("[/acme]")), desired: docs(routeYAML("new", "/new"))},
		"an exemption is taken back": {
			both: docs(shop, users), lastGood: docs(exempt("[/acme, /health]")), desired: docs(exempt("[/acme]")),
			want: "80 *: /admin=500 /[:path]=500 /=500", closed: "shop/0 shop/1",
		},
		"a password hash changes": {
			both: docs(routeYAML("shop", "/a"), policyYAML(onShop, basicAuth)), lastGood: docs(apr1("one")), desired: docs(apr1("two")),
			want: "80 *: /a=500", closed: "shop/0",
		},
		"a client secret changes": {
			both:     docs(routeYAML("shop", "/a"), policyYAML(onShop, oidc)),
			lastGood: docs(secretYAML("client", "client-secret", revokedKey)), desired: docs(secretYAML("client", "client-secret", "new")),
			want: "80 *: /oauth2/callback=500 /oauth2/logout[cookie]=500 /a=500", closed: "shop/0",
		},
		"an authorizer's statuses change": {
			both:     docs(routeYAML("shop", "/a")),
			lastGood: docs(policyYAML(onShop, `externalAuth: {backendRef: {name: other, port: 80}, timeout: 1s, allowStatuses: [200, 202]}`)),
			desired:  docs(policyYAML(onShop, `externalAuth: {backendRef: {name: other, port: 80}, timeout: 1s, allowStatuses: [202]}`)),
			want:     "80 *: /a=500", closed: "shop/0",
		},
		"the realm changes": {
			both:     docs(routeYAML("shop", "/a"), users),
			lastGood: docs(policyYAML(onShop, basicAuth)), desired: docs(policyYAML(onShop, `basicAuth: {secretRef: {name: users}, realm: Other}`)),
		},
	})
}
