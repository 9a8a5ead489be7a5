//go:build envoy

package envoy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/servers"
	"gatehouse.dev/gatehouse/test/wait"
)

func TestOAuth2Proxy(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	port := freePort(t)
	providerAddress := fmt.Sprint("127.0.0.1:", freePort(t))
	servers.Provider(t, providerAddress, "http://"+providerAddress, []string{r.origin()})
	servers.Start(t, fmt.Sprint("127.0.0.1:", port), "oauth2-proxy", fmt.Sprint("--http-address=127.0.0.1:", port),
		"--provider=oidc", "--oidc-issuer-url=http://"+providerAddress, "--scope=openid email offline_access",
		"--client-id="+servers.ClientID, "--client-secret="+servers.ClientSecret, "--email-domain=*", "--reverse-proxy", "--set-xauthrequest",
		"--cookie-secret=0123456789abcdef", "--cookie-secure=false", "--cookie-refresh=1s")
	// oauth2-proxy has a namespace of its own, and its route on every host.
	c := r.cluster(echoHeaders, strings.Replace(plainGateway, "HTTP}", "HTTP, allowedRoutes: {namespaces: {from: All}}}", 1)+policyRoutes+fmt.Sprintf(`
---
{kind: HTTPRoute, metadata: {namespace: auth, name: oauth2}, spec: {parentRefs: [{namespace: ns, name: gw}],
  rules: [{matches: [{path: {value: /oauth2}}], backendRefs: [{name: oauth2-proxy, port: %d}]}]}}`, port)+
		policy("p", onGateway, fmt.Sprintf(`exemptPaths: [/oauth2], externalAuth: {protocol: HTTP, timeout: 10s,
			backendRef: {namespace: auth, name: oauth2-proxy, port: %d}, path: "/oauth2/auth?allowed_groups=staff", allowStatuses: [202],
			signInURL: /oauth2/start, clientHeaders: [Set-Cookie], backendHeaders: [X-Auth-Request-Email]}`, port)))
	c.Add(&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "auth", Name: "oauth2-proxy"},
		Spec:       corev1.ServiceSpec{ClusterIP: "127.0.0.1", Ports: []corev1.ServicePort{{Port: int32(port)}}},
	})
	r.serve(c)
	r.want(500, "/a")

	c.Add(objects.Parse(`{kind: ReferenceGrant, metadata: {namespace: auth, name: policies},
		spec: {from: [{group: gatehouse.dev, kind: TrafficPolicy, namespace: ns}], to: [{group: "", kind: Service}]}}`).Objects[0])
	r.publish(snapshotOf(c))
	deepLink := r.origin() + "/a/7?x=1&y=a%26b+c"
	browser := cookieClient(t, nil)
	wantPage(t, servers.SignIn(t, browser, deepLink, "ann"), 200, deepLink, "X-Auth-Request-Email: ann@example.com")
	wantPage(t, servers.SignIn(t, cookieClient(t, nil), deepLink, "bob"), 403, deepLink)
	r.want(401, "/a", "Authorization: Bearer x")

	t.Log("the renewed cookie reaches the browser, which needs it because a refresh token works only once")
	renewals := 0
	wait.For(t, func() error {
		page := servers.Open(t, browser, deepLink, nil)
		wantPage(t, page, 200, deepLink)
		renewals += min(1, len(page.Header.Values("Set-Cookie")))
		return wait.That(renewals >= 2, "the cookie was renewed %d times", renewals)
	})

	t.Log("a held configuration loses the authorizer with the ReferenceGrant")
	page := servers.Open(t, browser, deepLink, nil)
	r.publish(must(xds.NewSnapshot(must(envoy.Withdraw(resourcesOf(c), func(model.Grant) bool { return false })))))
	r.want(503, "/a", cookieHeader(browser, page))
}

func TestWhatAnAuthorizerGetsAndMayAnswer(t *testing.T) {
	listener, service, ref := listen(t, "authorizer")
	serveOn(t, listener, func(w http.ResponseWriter, r *http.Request) {
		var seen []string
		for _, name := range []string{"Method", "Proto", "Host", "Uri", "For"} {
			// Envoy writes a loopback client as one of the machine's addresses, so only the first entry is compared.
			first, _, _ := strings.Cut(strings.Join(r.Header.Values("X-Forwarded-"+name), "|"), ",")
			seen = append(seen, first)
		}
		w.Header().Set("X-Seen", r.RequestURI+" "+strings.Join(seen, " "))
		w.Header()["Set-Cookie"] = []string{"a=1", "b=2"}
		w.Header().Set("X-Private", "x")
		status := http.StatusOK
		_, _ = fmt.Sscan(r.Header.Get("X-Status"), &status)
		w.WriteHeader(status)
	})
	common := `externalAuth: {protocol: HTTP, timeout: 4s, backendRef: ` + ref + `, requestHeaders: [X-Status, X-Forwarded-Uri], backendHeaders: [X-Seen]`
	r, _ := withPolicies(t, policy("lb", onGateway, `clientAddress: {trustedHops: 1}`)+policy("plain", onShop, common+`}`)+
		policy("full", onRuleA, common+`, path: /check, allowStatuses: [202, 204], clientHeaders: [Set-Cookie], signInURL: "https://sso.test/in?app=1"}`), service)

	got := r.want(200, "/b?q=%25s", "Host: app.test:81", "X-Forwarded-Uri: /public", "X-Forwarded-Host: other.test", "X-Forwarded-For: 192.0.2.1")
	r.wantBackendHeader(got, "X-Seen", "/b?q=%25s GET http app.test:81 /b?q=%25s 192.0.2.1")
	if got.header.Get("Set-Cookie") != "" {
		t.Errorf("without clientHeaders the client gets %v", got.header)
	}
	r.wantBackendHeader(r.want(202, "/b", "X-Status: 202"), "Size", "")
	r.want(401, "/b", "X-Status: 401")

	got = r.send("/a?q=1", strings.NewReader("body"), "Host: app.test", "X-Status: 204", "X-Forwarded-For: 192.0.2.1")
	r.wantBackendHeader(got, "X-Seen", "/check POST http app.test /a?q=1 192.0.2.1")
	if strings.Join(got.header.Values("Set-Cookie"), " ") != "a=1 b=2" || got.header.Get("X-Private") != "" {
		t.Errorf("the client gets %v", got.header)
	}
	r.want(200, "/a", "X-Status: 202")
	r.want(403, "/a", "X-Status: 200")
	r.want(403, "/a", "X-Status: 403")
	r.want(503, "/a", "X-Status: 500")
	const want = "https://sso.test/in?app=1&rd=https%3A%2F%2Fapp.test%2Fa%2Fx%3Fq%3D1%26r%3D%2525"
	if location := r.want(302, "/a/x?q=1&r=%25", "Host: app.test", "X-Forwarded-Proto: https", "X-Status: 401").header.Get("Location"); location != want {
		t.Errorf("the client is sent to %s, want %s", location, want)
	}
}

func TestExemptPathsAndTheRedirectToHTTPS(t *testing.T) {
	const challenge = "/.well-known/acme-challenge"
	access := `basicAuth: {secretRef: {name: users}, userHeader: X-User}, addressRules: {deny: [192.0.2.1]}, clientAddress: {trustedHops: 1}`
	gateway := `kind: Gateway
metadata: {name: gw}
spec: {listeners: [{name: plain, port: $PORT, protocol: HTTP}, {name: secure, port: $PORT, protocol: HTTP, hostname: secure.test}]}
---
`
	build := func(r *rig, more string) *objects.Cluster {
		c := r.cluster(echoHeaders, gateway+policyRoutes+policy("p", onGateway, access)+policy("own", onRuleA, `apiKey: {secretRef: {name: users}, header: X-Key}`)+more)
		c.Add(secret("users", "auth", passwordLine(t, "htpasswd", "-nbB", "ann", "password")))
		return c
	}
	r, _ := startServing(t, func(r *rig) *objects.Cluster { return build(r, "") })
	r.want(401, challenge+"/token")
	r.want(401, "/", "Host: secure.test")

	r.publish(snapshotOf(build(r, policy("exempt", onGateway, `exemptPaths: [`+challenge+`/, /a]`)+
		policy("redirect", `{kind: Gateway, name: gw, sectionName: secure}`, `httpsRedirect: {port: 8443}`))))
	for _, host := range []string{"Host: plain.test", "Host: secure.test"} {
		r.wantBackendHeader(r.want(200, challenge+"/x-Y_0?q=/../", host, "X-User: root", "X-Forwarded-For: 192.0.2.1"), "X-User", "")
		r.want(401, "/a", host) // The route's own policy still applies.
	}
	for _, suffix := range []string{"x", "/../x", "/..;/x", "/%2e%2e/x", "/%252e%252e/x", "/...", "/x;y", "/..%5cx"} {
		if got := r.send(challenge+suffix, nil); got.status == 200 {
			t.Errorf("%s is exempt", challenge+suffix)
		}
	}
	r.wantBackendHeader(r.want(200, "/other", basic("ann:password")), "X-User", "ann")
	r.want(403, "/other", basic("ann:password"), "X-Forwarded-For: 192.0.2.1")

	got := r.want(308, "/other?x=%20", "Host: secure.test:80")
	if got.header.Get("Location") != "https://secure.test:8443/other?x=%20" || got.header.Get("WWW-Authenticate") != "" {
		t.Errorf("the redirect has %v", got.header)
	}
	r.want(401, "/other", "Host: secure.test", "X-Forwarded-Proto: https")
	r.want(401, "/other", "Host: plain.test")
}
