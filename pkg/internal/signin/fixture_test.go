package signin

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"

	"gatehouse.dev/gatehouse/pkg/internal/authz"
	"gatehouse.dev/gatehouse/pkg/internal/outbound"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/internal/sessionkey"
)

const (
	issuer        = "https://login.test"
	tokenLifetime = 20 * time.Minute
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A fakeProvider answers in memory, so that tests can run on a fake clock. test/envoy has the tests with a real one.
type fakeProvider struct {
	mu  sync.Mutex
	key ed25519.PrivateKey
	// claims replace the members of each ID token, as JSON without the braces.
	claims string
	// override answers the paths that it has, with a status and a body. Status 0 means no answer at all.
	override map[string]fakeResponse
	// authorization is the query of the last authorization request.
	authorization url.Values
	// refreshToken is the only valid one.
	refreshToken string
	omitsIDToken bool
	requests     map[string]int
}

type fakeResponse struct {
	status int
	body   string
}

func (p *fakeProvider) token(more string) string {
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: p.key}, nil))
	var payload claims
	text := fmt.Sprintf(`{"iss": %q, "aud": "app", "sub": "ann", "exp": %d, "nonce": %q`, issuer, time.Now().Add(tokenLifetime).Unix(), p.authorization.Get("nonce"))
	for _, part := range []string{p.claims, more} {
		if part != "" {
			text += ", " + part
		}
	}
	if err := json.Unmarshal([]byte(text+"}"), &payload); err != nil {
		panic(err)
	}
	return must(must(signer.Sign(must(json.Marshal(payload)))).CompactSerialize())
}

func (p *fakeProvider) RoundTrip(request *http.Request) (*http.Response, error) {
	response := p.respond(request)
	if response.status == 0 {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", "application/json")
	recorder.WriteHeader(response.status)
	_, _ = recorder.WriteString(response.body)
	return recorder.Result(), nil
}

func (p *fakeProvider) respond(request *http.Request) fakeResponse {
	p.mu.Lock()
	defer p.mu.Unlock()
	path := request.URL.Path
	p.requests[path]++
	if response, found := p.override[path]; found {
		return response
	}
	switch path {
	case discoveryPath:
		return fakeResponse{200, strings.ReplaceAll(`{"issuer": "$", "authorization_endpoint": "$/auth", "token_endpoint": "$/token",
			"jwks_uri": "$/keys", "end_session_endpoint": "$/end?x=1", "revocation_endpoint": "$/revoke"}`, "$", issuer)}
	case "/keys":
		return fakeResponse{200, fmt.Sprintf(`{"keys": [{"kty": "unknown"}, %s]}`, must(json.Marshal(jose.JSONWebKey{Key: p.key.Public()})))}
	case "/revoke":
		if request.PostFormValue("token") == p.refreshToken {
			p.refreshToken = ""
		}
		return fakeResponse{status: 200}
	}
	challenge := sha256.Sum256([]byte(request.PostFormValue("code_verifier")))
	_, secret, _ := request.BasicAuth()
	switch {
	case secret != "secret":
		return fakeResponse{401, `{"error": "invalid_client"}`}
	case base64.RawURLEncoding.EncodeToString(challenge[:]) != p.authorization.Get("code_challenge") &&
		(p.refreshToken == "" || request.PostFormValue("refresh_token") != p.refreshToken):
		return fakeResponse{400, `{"error": "invalid_grant"}`}
	}
	p.refreshToken = fmt.Sprint("refresh-", p.requests[path])
	idToken := p.token("")
	if p.omitsIDToken {
		idToken = ""
	}
	return fakeResponse{200, fmt.Sprintf(`{"access_token": "a", "expires_in": 3600, "refresh_token": %q, "id_token": %q}`, p.refreshToken, idToken)}
}

const discoveryPath = "/.well-known/openid-configuration"

// A fixture is a browser, a provider and one proxy.
type fixture struct {
	t        *testing.T
	provider *fakeProvider
	settings proxypod.OIDC
	secret   string
	keys     sessionkey.Keys
	checker  *Checker
	cookies  map[string]string
}

func run(t *testing.T, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		stored, _ := sessionkey.Rotate(nil, time.Now())
		f := &fixture{
			t:        t,
			provider: &fakeProvider{key: newKey(), override: map[string]fakeResponse{}, requests: map[string]int{}},
			settings: proxypod.OIDC{
				Namespace: "team", Name: "app", ClientID: "app", CallbackPath: "/callback", LogoutPath: "/logout",
				Provider: proxypod.Provider{Issuer: issuer, CA: "none"},
			},
			secret:  "secret",
			keys:    must(sessionkey.Parse(stored)),
			cookies: map[string]string{},
		}
		f.newProxy()
		test(f)
		time.Sleep(providerTimeout)
	})
}

func newKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil)
	return key
}

// newProxy replaces the checker by one that remembers nothing.
func (f *fixture) newProxy() {
	f.checker = NewChecker(func() (sessionkey.Keys, error) { return f.keys, nil }, outbound.Dialer{})
	f.checker.providerOf(f.settings.Provider.ReportID(), f.settings.Provider).client.Transport = limitedTransport{f.provider}
}

// edit changes the provider once it is idle.
func (f *fixture) edit(change func(*fakeProvider)) {
	synctest.Wait()
	change(f.provider)
}

func (f *fixture) request(target string, headers ...string) *authz.Request {
	request := &authz.Request{
		Method: http.MethodGet, Host: "app.test", Target: target, Header: http.Header{"X-Forwarded-Proto": {"https"}},
		Settings: string(must(json.Marshal(f.settings))), Sensitive: f.secret,
	}
	for _, name := range slices.Sorted(maps.Keys(f.cookies)) {
		request.Header.Add("Cookie", name+"="+f.cookies[name])
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	return request
}

// want sends a request, checks its status, and keeps the cookies of the response. Status 200 stands for an allowed request.
func (f *fixture) want(status int, target string, headers ...string) authz.Decision {
	f.t.Helper()
	decision := must(f.checker.Check(f.t.Context(), f.request(target, headers...)))
	if decision.Allowed {
		decision.Status = http.StatusOK
	}
	if decision.Status != status {
		f.t.Fatalf("%.60s gives %d %q, want %d", target, decision.Status, decision.Body, status)
	}
	for _, line := range decision.ClientHeader["Set-Cookie"] {
		cookie := must(http.ParseSetCookie(line))
		if !cookie.Secure || !cookie.HttpOnly || !strings.HasPrefix(cookie.Name, "__Host-") || len(cookie.Name+cookie.Value) > 4096 {
			f.t.Errorf("a browser must not keep %.200s", line)
		}
		f.cookies[cookie.Name] = cookie.Value
		if cookie.MaxAge < 0 {
			delete(f.cookies, cookie.Name)
		}
	}
	return decision
}

// start begins a sign-in, and returns the URL at which it ends.
func (f *fixture) start(target string) string {
	f.t.Helper()
	query := must(url.Parse(f.want(302, target).ClientHeader.Get("Location"))).Query()
	f.edit(func(p *fakeProvider) { p.authorization = query })
	return "/callback?code=c&state=" + query.Get("state")
}

func (f *fixture) signIn() {
	f.t.Helper()
	f.want(302, f.start("/"))
}

func (f *fixture) wantProblem(text string) {
	f.t.Helper()
	f.checker.Probe([]proxypod.Provider{f.settings.Provider})
	synctest.Wait()
	var problems []error
	for _, finding := range f.checker.Probe([]proxypod.Provider{f.settings.Provider}) {
		if finding.Problem != "" {
			problems = append(problems, errors.New(finding.Problem))
		}
	}
	if err := errors.Join(problems...); (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		f.t.Errorf("the problem is %v, want %q", err, text)
	}
}
