//go:build envoy

package envoy_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/agent"
	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/servers"
	"gatehouse.dev/gatehouse/test/wait"
)

const staffOnly = `requiredClaims: [{claim: groups, values: [staff]}], claimHeaders: [{claim: email, header: X-Email}, {claim: missing, header: X-Missing}]`

type browserPage struct {
	Status    int
	URL, Text string
}

// startBrowser returns a function that sends one command to test/identity/browser.
func startBrowser(t *testing.T) func(command string) browserPage {
	browser := exec.Command("test-browser") //nolint:noctx // It ends with its input, and then stops Chromium.
	browser.Stderr = os.Stderr
	commands := must(browser.StdinPipe())
	pages := json.NewDecoder(bufio.NewReader(must(browser.StdoutPipe())))
	if err := browser.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		commands.Close()
		_ = browser.Wait()
	})
	return func(command string) (page browserPage) {
		t.Helper()
		must(fmt.Fprintln(commands, command))
		if err := pages.Decode(&page); err != nil {
			t.Fatalf("%s: %v", command, err)
		}
		return page
	}
}

func TestSignInWithChromium(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	origin := fmt.Sprint("https://app.test:", r.port)
	// The ID token has 28 KB, and needs several cookies.
	provider := startProvider(t, []string{origin}, "--lifetime=8s", "--extra-groups=700")
	c := provider.addTo(r.cluster(echoHeaders,
		`{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: https, port: $PORT, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}}]}}
---
`+policyRoutes+policy("p", onRuleA, provider.section(staffOnly+", postLogoutURL: /goodbye"))))
	c.Add(certs.New("app", certs.Options{}, "app.test").Secret("ns", "cert"))
	r.serve(c)
	browser := startBrowser(t)
	want := func(command string, status int, url string, text string) browserPage {
		t.Helper()
		page := browser(command)
		if page.Status != status || !strings.HasPrefix(page.URL, url) || !strings.Contains(page.Text, text) {
			t.Fatalf("%s gives %d at %.200s with %.500q, want %d at %s with %q", command, page.Status, page.URL, page.Text, status, url, text)
		}
		return page
	}
	const status = `eval { const request = new XMLHttpRequest(); request.open("GET", "/a/data", false); request.send(); "" + request.status }`
	deepLink := origin + "/a/reports/7?from=2020-01-01&q=a%20b%26c"

	want("open "+origin+"/open", 200, origin, "Size: 0")
	want(status, 0, origin, "401")
	want(`eval document.cookie = "theme=dark"`, 0, origin, "")
	want("open "+deepLink, 200, provider.issuer, "Username")
	page := want("login ann", 200, deepLink, "X-Email: ann@example.com")
	if !strings.Contains(page.Text, "Cookie: theme=dark\n") {
		t.Errorf("the backend must get the application's cookie and no other:\n%.1000s", page.Text)
	}
	if cookies := browser("eval document.cookie").Text; cookies != "theme=dark" {
		t.Errorf("scripts can read %.200q", cookies)
	}

	t.Log("the session outlives its first two ID tokens, with single-use refresh tokens")
	wait.For(t, func() error {
		want(status, 0, origin, "200")
		count := strings.Count(provider.Log(), "path=/oauth/token")
		return wait.That(count >= 3, "the provider has issued tokens %d times", count)
	})
	want("open "+origin+"/also-a", 200, origin, "X-Email: ann@example.com")

	want("open "+origin+"/oauth2/logout", 200, origin+"/goodbye", "")
	want(status, 0, origin, "401")
	want("open "+deepLink, 200, provider.issuer, "Username")
	want("login bob", 403, deepLink, "does not have access")
}

func TestSessionsHoldAcrossProxiesAndKeyRotations(t *testing.T) {
	t.Parallel()
	first := newRig(t)
	second := newRig(t)
	provider := startProvider(t, []string{first.origin()})
	text := plainGateway + policyRoutes + policy("p", onShop, provider.section(staffOnly))
	first.serve(provider.addTo(first.cluster(echoHeaders, text)))
	// The second proxy starts on the saved configuration, and never has an operator.
	second.save(snapshotOf(provider.addTo(second.cluster(echoHeaders, text))))
	second.startProxy()
	second.awaitResponse(second.probePort, envoy.ReadyPath, "200 ")

	t.Log("one proxy starts the sign-in, and the other finishes it")
	dials := 0
	browser := cookieClient(t, func(port string) string {
		if port == fmt.Sprint(first.port) {
			dials++
			return fmt.Sprint([]uint32{second.port, first.port}[dials%2])
		}
		return port
	})
	browser.Transport.(*http.Transport).DisableKeepAlives = true
	page := servers.SignIn(t, browser, first.origin()+"/b/deep?x=1", "ann")
	wantPage(t, page, 200, first.origin()+"/b/deep?x=1", "X-Email: ann@example.com")
	session := cookieHeader(browser, page)
	if strings.Contains(session, "eyJ") {
		t.Errorf("a token is readable in %s", session)
	}
	for _, r := range []*rig{first, second} {
		got := r.want(200, "/a", "Host: app.test", session+"; latin=\xe9; z=1", "X-Email: root", "X-Missing: forged")
		r.wantBackendHeader(got, "X-Email", "ann@example.com")
		r.wantBackendHeader(got, "X-Missing", "")
		r.wantBackendHeader(got, "Cookie", "latin=%E9; z=1")
		r.wantBackendHeader(r.want(200, "/a", "Host: app.test", session), "Cookie", "")
		r.want(302, "/a", "Host: other.test", session)
		r.want(302, "/a", "Host: app.test", session[:len(session)-8]+"AAAAAAAA")
	}
	if got := first.send("/a", strings.NewReader(strings.Repeat("x", 8<<20)), "Host: app.test", session); !strings.Contains(got.body, "Size: 8388608") {
		t.Errorf("an upload gives %d %.200q", got.status, got.body)
	}

	t.Log("a session outlives the rotation of its key, and ends when that key is dropped")
	const newKey = `{"secret": "ZmVkY2JhOTg3NjU0MzIxMGZlZGNiYTk4NzY1NDMyMTA=", "from": "2021-01-01T00:00:00Z"}`
	first.mount("session-keys", []byte(strings.Replace(string(sessionKeys), "]", ", "+newKey+"]", 1)))
	second.mount("session-keys", []byte("["+newKey+"]"))
	wait.For(t, func() error {
		got := second.send("/a", nil, "Host: app.test", session)
		return wait.That(got.status == 302, "got %d", got.status)
	})
	wait.For(t, func() error {
		fresh := cookieClient(t, nil)
		page := servers.SignIn(t, fresh, first.origin()+"/a", "ann")
		got := second.send("/a", nil, "Host: app.test", cookieHeader(fresh, page))
		return wait.That(got.status == 200, "a new session does not have the new key: %d", got.status)
	})
	first.want(200, "/a", "Host: app.test", session)

	t.Log("no secret is shown")
	var dump strings.Builder
	if err := agent.PrintConfig(t.Context(), first.socketDir, &dump); err != nil || !strings.Contains(dump.String(), provider.issuer) {
		t.Fatalf("the dump lacks the policy: %v", err)
	}
	rendered := must(json.Marshal(must(envoy.Redacted(resourcesOf(provider.addTo(first.cluster(echoHeaders, text)))))))
	if strings.Contains(dump.String()+string(rendered)+first.log.String()+second.log.String(), servers.ClientSecret) {
		t.Error("the client secret is in a dump or a log")
	}
}

// idToken signs in as the client would by itself, and returns the ID token.
func (p *loginProvider) idToken(t testing.TB, origin, user string) string {
	browser := cookieClient(t, nil)
	browser.CheckRedirect = func(request *http.Request, _ []*http.Request) error {
		if request.URL.Query().Has("code") {
			return http.ErrUseLastResponse
		}
		return nil
	}
	form := url.Values{"client_id": {servers.ClientID}, "redirect_uri": {origin + "/oauth2/callback"}, "response_type": {"code"}, "scope": {"openid email"}}
	callback := must(url.Parse(servers.SignIn(t, browser, p.issuer+"/auth?"+form.Encode(), user).Header.Get("Location")))
	form.Set("grant_type", "authorization_code")
	form.Set("code", callback.Query().Get("code"))
	form.Set("client_secret", servers.ClientSecret)
	var tokens struct {
		IDToken string `json:"id_token"`
	}
	if body := servers.Open(t, browser, p.issuer+"/oauth/token", form).Body; json.Unmarshal([]byte(body), &tokens) != nil || tokens.IDToken == "" {
		t.Fatalf("the provider responds with %s", body)
	}
	return tokens.IDToken
}

func TestAnAPIClientIsNotRedirected(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	provider := startProvider(t, []string{r.origin()})
	otherClient := strings.Replace(provider.section(""), "clientID: dashboard", "clientID: other", 1)
	r.serve(provider.addTo(r.cluster(echoHeaders, plainGateway+policyRoutes+policy("p", onRuleA, provider.section(staffOnly))+policy("q", onShop, otherClient))))

	ann := provider.idToken(t, r.origin(), "ann")
	r.wantBackendHeader(r.want(200, "/a", "Authorization: bearer "+ann, "X-Email: root"), "X-Email", "ann@example.com")
	r.want(403, "/a", "Authorization: Bearer "+provider.idToken(t, r.origin(), "bob"))
	r.want(403, "/b", "Authorization: Bearer "+ann)
	for _, token := range []string{"Authorization: Bearer x", bearer("ES256", newKey(), `"iss": "`+provider.issuer+`", "aud": "dashboard", "exp": 9999999999`)} {
		if got := r.want(401, "/a", token); !strings.HasPrefix(got.header.Get("WWW-Authenticate"), "Bearer") {
			t.Errorf("the challenge is %q", got.header.Get("WWW-Authenticate"))
		}
	}
	r.want(401, "/a", "Accept: application/json")
	r.want(401, "/a", "Connection: Upgrade", "Upgrade: websocket")
	r.want(400, "/a;x")

	location := must(url.Parse(r.want(302, "/a", "Host: app.test").header.Get("Location"))).Query()
	if location.Get("code_challenge_method") != "S256" || location.Get("nonce") == "" || location.Get("redirect_uri") != "http://app.test/oauth2/callback" ||
		location.Get("scope") != "openid email profile offline_access" {
		t.Errorf("the authorization request has %v", location)
	}
	t.Log("a callback counts only in the browser that started the sign-in, and other requests for its path are left to other routes")
	r.want(400, "/oauth2/callback?code=x&state="+location.Get("state"), "Host: app.test")
	r.want(200, "/oauth2/callback?code=x&state=other")
	r.want(200, "/oauth2/logout")
}

func TestTheGatewayAndTwoRoutesEachHaveTheirOwnSession(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	provider := startProvider(t, []string{r.origin()})
	r.serve(provider.addTo(r.cluster(echoHeaders, plainGateway+policyRoutes+
		policy("gateway", onGateway, provider.section(`claimHeaders: [{claim: sub, header: X-Outer}]`)+", exemptPaths: [/public]")+
		policy("a", onRuleA, provider.section(`claimHeaders: [{claim: sub, header: X-A}]`))+
		policy("b", onShop, provider.section(`claimHeaders: [{claim: sub, header: X-B}]`)))))
	browser := cookieClient(t, nil)
	wantPage(t, servers.SignIn(t, browser, r.origin()+"/other", "ann"), 200, r.origin()+"/other", "X-Outer: ann")
	wantPage(t, servers.SignIn(t, browser, r.origin()+"/a", "bob"), 200, r.origin()+"/a", "X-Outer: ann", "X-A: bob")
	wantPage(t, servers.SignIn(t, browser, r.origin()+"/b", "ann"), 200, r.origin()+"/b", "X-B: ann")
	r.wantBackendHeader(r.want(200, "/public/x", "X-Outer: forged"), "X-Outer", "")
}

func TestAnExemptPathGetsNoSessionOfTheGateway(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	provider := startProvider(t, []string{r.origin()})
	listener, service, ref := listen(t, "authorizer")
	serveOn(t, listener, func(w http.ResponseWriter, r *http.Request) { w.Header().Set("X-Seen", r.Header.Get("Cookie")) })
	c := r.cluster(echoHeaders, plainGateway+policyRoutes+policy("gateway", onGateway, provider.section("")+", exemptPaths: [/public, /a]")+
		policy("tenant", onRuleA, `externalAuth: {protocol: HTTP, timeout: 4s, backendRef: `+ref+`, requestHeaders: [Cookie], backendHeaders: [X-Seen]}`))
	c.Add(service)
	r.serve(provider.addTo(c))
	browser := cookieClient(t, nil)
	page := servers.SignIn(t, browser, r.origin()+"/other", "ann")
	r.wantBackendHeader(r.want(200, "/public/x", cookieHeader(browser, page)+"; theme=dark"), "Cookie", "theme=dark")
	r.wantBackendHeader(r.want(200, "/a", cookieHeader(browser, page)+"; theme=dark"), "X-Seen", "theme=dark")
}

func TestOneSignInPolicyMayTargetAGatewayAndItsRoute(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	provider := startProvider(t, []string{r.origin()})
	with := func(more string) *objects.Cluster {
		return provider.addTo(r.cluster(echoHeaders, plainGateway+policyRoutes+policy("both", onGateway+", "+onRuleA, provider.section(""))+more))
	}
	r.serve(with(""))
	browser := cookieClient(t, nil)
	wantPage(t, servers.SignIn(t, browser, r.origin()+"/a", "ann"), 200, r.origin()+"/a")
	r.want(302, "/a")

	t.Log("an exemption from the Gateway's policy leaves the route's")
	r.publish(snapshotOf(with(policy("exempt", onGateway, "exemptPaths: [/a]"))))
	wantPage(t, servers.Open(t, browser, r.origin()+"/a", nil), 200, r.origin()+"/a")
	r.want(302, "/a")
}

func agentUseOf(c *objects.Cluster, policy string) translate.AgentUse {
	for ref, status := range c.Translate(time.Now()).Verdicts {
		if ref.Kind == translate.KindTrafficPolicy && ref.Name == policy {
			return status.Agents
		}
	}
	panic("no policy " + policy)
}

func (r *rig) probeProvidersOf(c *objects.Cluster) {
	r.follow(xds.AgentSettings{Providers: c.Translate(time.Now()).Agents.Providers})
}

func TestASlowOrDeadProviderDelaysOnlyItsOwnSignIns(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	provider := startProvider(t, []string{r.origin()}, "--lifetime=6s")
	c := provider.addTo(r.cluster(echoHeaders, plainGateway+policyRoutes+policy("p", onRuleA, provider.section(""))+
		policy("q", `{kind: HTTPRoute, name: other}`, `basicAuth: {secretRef: {name: users}}`)))
	c.Add(secret("users", "auth", passwordLine(t, "htpasswd", "-nbB", "ann", "password")))
	r.serve(c)
	r.probeProvidersOf(c)
	use := agentUseOf(c, "p")
	r.awaitFinding(use.ProviderID, "")
	browser := cookieClient(t, nil)
	session := cookieHeader(browser, servers.SignIn(t, browser, r.origin()+"/a", "ann"))

	thaw := provider.Freeze()
	var waiting sync.WaitGroup
	closed := make(chan struct{})
	waiting.Go(func() {
		defer close(closed)
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
			if status := r.send("/a", nil, "Host: app.test", session).status; status == 503 {
				return
			}
		}
		t.Error("the session outlives its token")
	})
	for served := false; !served; {
		select {
		case <-closed:
			served = true
		default:
			// The client gives up before the agent does, so a request that waited for the provider would fail.
			r.want(200, "/other", basic("ann:password"))
			r.want(200, "/b")
		}
	}
	waiting.Wait()
	r.awaitFinding(use.ProviderID, "no response in time")
	r.want(503, "/a")

	thaw()
	r.awaitFinding(use.ProviderID, "")
	r.want(302, "/a")
	provider.Kill()
	r.awaitFinding(use.ProviderID, "connection refused")
	r.want(503, "/a")
}

func TestAWrongClientSecretIsReported(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	provider := startProvider(t, []string{r.origin()})
	c := provider.addTo(r.cluster(echoHeaders, plainGateway+policyRoutes+policy("p", onShop, provider.section(""))))
	c.Add(secret("client", "client-secret", "wrong"))
	r.serve(c)
	r.probeProvidersOf(c)
	wantPage(t, servers.SignIn(t, cookieClient(t, nil), r.origin()+"/a", "ann"), 503, r.origin()+"/oauth2/callback")
	r.awaitFinding(agentUseOf(c, "p").ClientID, "refuses the client ID or the client secret")
}

func TestDiscoveryReachesNoAddressThatThePolicyMayNotUse(t *testing.T) {
	internal, _, _ := listen(t, "internal")
	go func() {
		if conn, err := internal.Accept(); err == nil {
			t.Error("the agent has connected to an internal server")
			conn.Close()
		}
	}()
	listener, service, ref := listen(t, "tenant")
	serveOn(t, listener, func(w http.ResponseWriter, request *http.Request) {
		issuer := "http://" + request.Host
		if request.Host == "redirects.test" {
			http.Redirect(w, request, "https://"+internal.Addr().String(), http.StatusFound)
			return
		}
		_, _ = fmt.Fprintf(w, `{"issuer": %q, "authorization_endpoint": %[1]q, "token_endpoint": %[1]q, "jwks_uri": "https://%s/"}`, issuer, internal.Addr())
	})
	const client = `clientID: a, secretRef: {name: client}`
	r, c := withPolicies(t,
		policy("direct", onRuleA, `oidc: {issuer: "https://`+internal.Addr().String()+`", `+client+`}`)+
			policy("endpoint", onShop, `oidc: {issuer: "http://points.test", backendRef: `+ref+`, `+client+`}`)+
			policy("redirect", `{kind: HTTPRoute, name: other}`, `oidc: {issuer: "http://redirects.test", backendRef: `+ref+`, `+client+`}`),
		service, secret("client", "client-secret", "s"))
	r.probeProvidersOf(c)
	r.awaitFinding(agentUseOf(c, "direct").ProviderID, "fetching the discovery document: 127.0.0.1 is not a public host")
	r.awaitFinding(agentUseOf(c, "endpoint").ProviderID, "fetching the keys: 127.0.0.1 is not a public host")
	r.awaitFinding(agentUseOf(c, "redirect").ProviderID, "status 302")
	for _, path := range []string{"/a", "/b", "/other"} {
		r.want(503, path)
	}
}

func TestAPodOfTheReleaseFailsClosed(t *testing.T) {
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(echoHeaders, plainGateway+policyRoutes+
			policy("oidc", onRuleA, `oidc: {issuer: "https://login.test", clientID: a, secretRef: {name: users}}`)+
			policy("bcrypt", `{kind: HTTPRoute, name: shop, sectionName: b}`, `basicAuth: {secretRef: {name: users}}`)+
			policy("sha", `{kind: HTTPRoute, name: other}`, `basicAuth: {secretRef: {name: old}}`))
		c.Add(secret("users", "client-secret", "s", "auth", passwordLine(t, "htpasswd", "-nbB", "ann", "password")))
		c.Add(secret("old", "auth", htpasswd))
		return r.withoutLimitsSocket(c)
	})
	r.want(503, "/a")
	r.want(503, "/b", basic("ann:password"))
	r.want(200, "/other", basic("ann:password"))
}
