package signin

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/outbound"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

func TestSignInAndOut(t *testing.T) {
	run(t, func(f *fixture) {
		f.settings.PostLogoutURL = "/bye"
		f.cookies["theme"] = "dark"
		callback := f.start("//evil.test/a?b=c")
		if location := f.want(302, callback).ClientHeader.Get("Location"); location != "https://app.test//evil.test/a?b=c" {
			t.Errorf("the browser returns to %s", location)
		}
		f.want(400, callback)
		if cookie := f.want(200, "/a").BackendHeader.Get("Cookie"); cookie != "theme=dark" {
			t.Errorf("the backend gets %q", cookie)
		}

		stolen := maps.Clone(f.cookies)
		end := must(url.Parse(f.want(302, "/logout").ClientHeader.Get("Location"))).Query()
		if end.Get("x") != "1" || end.Get("id_token_hint") == "" || end.Get("post_logout_redirect_uri") != "https://app.test/bye" || len(f.cookies) != 1 {
			t.Errorf("the logout has %v, and leaves the cookies %v", end, f.cookies)
		}
		f.cookies = stolen
		time.Sleep(tokenLifetime)
		f.want(302, "/a")
	})
}

func TestASessionBelongsToItsPolicyAndClient(t *testing.T) {
	run(t, func(f *fixture) {
		f.signIn()
		f.secret = "rotated"
		f.want(200, "/")
		f.settings.ClientID = "other"
		f.want(302, "/")

		f.settings.ClientID = "app"
		prefix := f.settings.CookiePrefix()
		f.settings.Name = "other"
		for name, value := range maps.Clone(f.cookies) {
			f.cookies[strings.Replace(name, prefix, f.settings.CookiePrefix(), 1)] = value
		}
		f.want(302, "/")
	})
}

func TestRefusedCallbacks(t *testing.T) {
	for name, c := range map[string]struct {
		claims, query string
		wait          time.Duration
		token         fakeResponse
		status        int
		problem       string
	}{
		"another nonce":         {claims: `"nonce": "other"`, status: 400},
		"another audience":      {claims: `"aud": "other"`, status: 503, problem: "for another client"},
		"another issuer":        {claims: `"iss": "https://other.test"`, status: 503, problem: "wrong signature or issuer"},
		"an expired token":      {claims: `"exp": 1`, status: 503, problem: "has expired"},
		"a mix-up":              {query: "&iss=https://other.test", status: 400},
		"the user has declined": {query: "&error=access_denied", status: 403},
		"too late":              {wait: attemptLifetime + time.Second, status: 400},
		"a used code":           {token: fakeResponse{400, `{"error": "invalid_grant"}`}, status: 400},
		"a wrong secret":        {token: fakeResponse{401, `{"error": "invalid_client"}`}, status: 503, problem: "refuses the client ID"},
		"an error page":         {token: fakeResponse{502, "oops"}, status: 503, problem: "status 502"},
		"no ID token":           {token: fakeResponse{200, `{"access_token": "a"}`}, status: 503, problem: "is missing"},
		"too many groups":       {claims: `"groups": ` + randomGroups(2000), status: 503, problem: "do not fit in cookies"},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(f *fixture) {
				callback := f.start("/")
				f.edit(func(p *fakeProvider) {
					p.claims = c.claims
					if c.token.status != 0 {
						p.override["/token"] = c.token
					}
				})
				time.Sleep(c.wait)
				f.want(c.status, callback+c.query)
				f.wantProblem(c.problem)
				f.want(302, "/")
			})
		})
	}
}

func randomGroups(count int) string {
	groups := make([]string, count)
	for i := range groups {
		groups[i] = rand.Text()
	}
	return string(must(json.Marshal(groups)))
}

func TestLargeTokensAndAbandonedSignIns(t *testing.T) {
	run(t, func(f *fixture) {
		for range 100 {
			f.start("/" + rand.Text())
		}
		if len(f.cookies) > 30 {
			t.Errorf("the browser has %d cookies", len(f.cookies))
		}
		f.want(414, "/"+strings.Repeat("a", 20_000))

		clear(f.cookies)
		f.edit(func(p *fakeProvider) { p.claims = `"groups": ` + randomGroups(1000) })
		f.signIn()
		f.want(200, "/")
		large := len(f.cookies)
		f.edit(func(p *fakeProvider) { p.claims = "" })
		time.Sleep(tokenLifetime)
		f.want(200, "/")
		if large < 5 || len(f.cookies) != 1 {
			t.Errorf("the session goes from %d cookies to %d", large, len(f.cookies))
		}
	})
}

func TestTokensThatOutgrowTheCookiesAreReported(t *testing.T) {
	run(t, func(f *fixture) {
		f.signIn()
		f.edit(func(p *fakeProvider) { p.claims = `"groups": ` + randomGroups(2000) })
		time.Sleep(tokenLifetime * 4 / 5)
		f.want(200, "/")
		f.wantProblem("do not fit in cookies")
	})
}

func TestRefresh(t *testing.T) {
	run(t, func(f *fixture) {
		f.signIn()
		time.Sleep(tokenLifetime * 4 / 5)
		var parallel sync.WaitGroup
		for range 20 {
			parallel.Go(func() {
				decision := must(f.checker.Check(f.t.Context(), f.request("/")))
				if !decision.Allowed || decision.ClientHeader.Get("Set-Cookie") == "" || decision.ClientHeader.Get("Cache-Control") != "no-store" {
					t.Errorf("got %+v", decision)
				}
			})
		}
		parallel.Wait()
		old := maps.Clone(f.cookies)
		f.want(200, "/")
		if count := f.provider.requests["/token"]; count != 2 {
			t.Errorf("the provider was asked for tokens %d times", count)
		}

		t.Log("another proxy loses the race for the refresh token, and leaves the cookie alone")
		renewed := f.cookies
		f.cookies = old
		f.newProxy()
		if cookie := f.want(200, "/").ClientHeader.Get("Set-Cookie"); cookie != "" {
			t.Errorf("it sets %s", cookie)
		}

		f.cookies = renewed
		f.edit(func(p *fakeProvider) { p.omitsIDToken = true })
		time.Sleep(tokenLifetime)
		f.want(200, "/")
		f.edit(func(p *fakeProvider) {
			p.omitsIDToken = false
			p.claims = `"sub": "bob"`
		})
		time.Sleep(2 * time.Hour)
		f.want(302, "/")
	})
}

func TestAHangingProvider(t *testing.T) {
	run(t, func(f *fixture) {
		f.signIn()
		bearer := "Authorization: Bearer " + f.provider.token(`"exp": 9999999999`)
		f.edit(func(p *fakeProvider) { p.override = map[string]fakeResponse{discoveryPath: {}, "/token": {}} })
		time.Sleep(tokenLifetime * 4 / 5)
		f.want(200, "/")
		f.wantProblem("no response in time")

		began := time.Now()
		f.want(200, "/")
		session := f.cookies
		f.cookies = map[string]string{}
		f.want(503, "/")
		f.want(200, "/", bearer)
		if waited := time.Since(began); waited > 0 {
			t.Errorf("requests have waited %s for a provider that is known to be down", waited)
		}

		time.Sleep(maxKeyAge)
		f.want(503, "/", bearer)
		f.cookies = session
		f.want(503, "/")
		f.edit(func(p *fakeProvider) { clear(p.override) })
		time.Sleep(providerTimeout)
		f.wantProblem("")
		f.want(200, "/")
	})
}

func TestFewRequestsWaitForAProvider(t *testing.T) {
	run(t, func(f *fixture) {
		f.provider.override[discoveryPath] = fakeResponse{}
		for range maxWaitingPerClient {
			go func() { must(f.checker.Check(f.t.Context(), f.request("/"))) }()
		}
		synctest.Wait()
		began := time.Now()
		f.want(503, "/")
		if time.Since(began) > 0 {
			t.Error("one more request has waited")
		}
	})
}

func TestProblemsOfDiscovery(t *testing.T) {
	document := func(issuer, keys string) fakeResponse {
		return fakeResponse{200, fmt.Sprintf(`{"issuer": %q, "authorization_endpoint": %[1]q, "token_endpoint": %[1]q, "jwks_uri": %q}`, issuer, keys)}
	}
	for want, override := range map[string]map[string]fakeResponse{
		"status 404":                       {discoveryPath: {404, "private text"}},
		`the issuer "https://login.test/"`: {discoveryPath: document(issuer+"/", issuer)},
		"not an HTTPS URL":                 {discoveryPath: document(issuer, "http://login.test/keys")},
		"too large":                        {"/keys": {200, strings.Repeat(" ", maxResponseBytes+1)}},
		"no RSA, ECDSA or Ed25519 key":     {"/keys": {200, `{"keys": [{"kty": "oct", "k": "c2VjcmV0"}]}`}},
	} {
		run(t, func(f *fixture) {
			f.provider.override = override
			f.wantProblem(want)
			f.want(503, "/")
			f.want(200, "/logout")
		})
	}
}

func TestBearerTokens(t *testing.T) {
	run(t, func(f *fixture) {
		f.settings.Audiences = []string{"api"}
		with := func(claims string) string { return "Authorization: Bearer " + f.provider.token(claims) }
		f.want(200, "/", with(""))
		f.want(200, "/", with(`"aud": ["x", "api"]`))
		f.want(403, "/", with(`"aud": "x"`))
		f.want(401, "/", with(`"exp": 1`))
		for _, header := range []string{"Sec-Fetch-Mode: cors", "X-Requested-With: XMLHttpRequest", "Accept: image/*"} {
			f.want(401, "/", header)
		}

		t.Log("a new key is fetched, but not for every forged token")
		time.Sleep(keyRefetchAge)
		f.edit(func(p *fakeProvider) { p.key = newKey() })
		f.want(200, "/", with(""))
		forged := (&fakeProvider{key: newKey()}).token("")
		for range 10 {
			f.want(401, "/", "Authorization: Bearer "+forged)
		}
		if count := f.provider.requests["/keys"]; count != 2 {
			t.Errorf("the keys were fetched %d times", count)
		}
	})
}

func TestClaimsThatDoNotFitInHeadersAreRefusedClearly(t *testing.T) {
	run(t, func(f *fixture) {
		f.settings.Headers = []proxypod.ClaimHeader{{Path: []string{"groups"}, Header: "x-groups"}}
		for size, status := range map[int]int{20_000: 200, 30_000: 431} {
			f.want(status, "/", "Authorization: Bearer "+f.provider.token(`"groups": "`+strings.Repeat("a", size)+`"`))
		}
	})
}

func TestClaims(t *testing.T) {
	var token claims
	if err := json.Unmarshal([]byte(`{"scope": "look buy", "realm": {"roles": ["x", "admin"]}, "verified": true, "age": 7, "name": "a b",
		"none": null, "lines": "a\nb"}`), &token); err != nil {
		t.Fatal(err)
	}
	for requirement, want := range map[string]bool{
		"scope buy": true, "scope bu": false, "realm.roles guest admin": true, "realm.roles guest": false, "verified true": true,
		"verified false": false, "age 7": false, "name a": false, "name": true, "none": false, "name.first": false, "missing": false,
	} {
		words := strings.Fields(requirement)
		if got := token.meet(proxypod.RequiredClaim{Path: strings.Split(words[0], "."), Values: words[1:]}); got != want {
			t.Errorf("%s gives %t", requirement, got)
		}
	}
	for path, want := range map[string]string{
		"name": "[a b]", "age": "[7]", "verified": "[true]", "realm.roles": "[WyJ4IiwiYWRtaW4iXQ==]", "none": "[]", "lines": "[]", "missing": "[]",
	} {
		if got := fmt.Sprint(token.headerValues(strings.Split(path, "."))); got != want {
			t.Errorf("%s gives %s, want %s", path, got, want)
		}
	}
}

func TestPrivateHostsNeedPermission(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	address := server.Listener.Addr().String()
	named := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	for i, c := range []struct {
		provider proxypod.Provider
		url      string
		allowed  bool
	}{
		{proxypod.Provider{Issuer: server.URL}, server.URL, false},
		{proxypod.Provider{Issuer: "http://Login.test", Via: address}, "http://login.test/keys", true},
		{proxypod.Provider{Issuer: "http://login.test", Via: address}, server.URL, false},
		{proxypod.Provider{Issuer: named, PrivateHosts: []string{"localhost"}}, named, true},
		{proxypod.Provider{Issuer: named, PrivateHosts: []string{"*.localhost"}}, named, false},
	} {
		c.provider.CA = "none"
		client := newHTTPClient(c.provider, outbound.Dialer{LoopbackIsPrivate: true})
		response, err := client.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, c.url, nil)))
		if err == nil {
			response.Body.Close()
		}
		if (err == nil) != c.allowed || err != nil && !strings.Contains(err.Error(), "--allowed-external-names") {
			t.Errorf("case %d gives %v", i, err)
		}
	}
}

func TestOneFailedRequestForTokensIsNotReportedForever(t *testing.T) {
	run(t, func(f *fixture) {
		callback := f.start("/")
		f.edit(func(p *fakeProvider) { p.override["/token"] = fakeResponse{403, "<html>blocked</html>"} })
		f.want(503, callback)
		f.wantProblem("status 403")
		time.Sleep(transientProblemLifetime)
		f.wantProblem("")
	})
}

func TestClaimsExpireIfRefreshesBringNoIDToken(t *testing.T) {
	run(t, func(f *fixture) {
		f.signIn()
		f.edit(func(p *fakeProvider) { p.omitsIDToken = true })
		time.Sleep(maxClaimsAge - time.Minute)
		f.want(200, "/")
		time.Sleep(2 * time.Hour)
		f.want(302, "/")
	})
}

func TestSigningOutEndsEverySessionOfTheHost(t *testing.T) {
	run(t, func(f *fixture) {
		f.signIn()
		f.settings.Name = "other"
		f.signIn()
		f.cookies["theme"] = "dark"
		f.want(302, "/logout")
		if len(f.cookies) != 1 || f.cookies["theme"] == "" {
			t.Errorf("the browser keeps %d cookies, want only the application's", len(f.cookies))
		}
	})
}
