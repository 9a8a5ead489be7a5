package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"gatehouse.dev/gatehouse/pkg/internal/authz"
)

const (
	attemptCookiePrefix = "login-"
	attemptLifetime     = 30 * time.Minute
	// maxAttemptsBytes limits the cookies of unfinished sign-ins that a browser keeps. Each takes about 300 bytes.
	maxAttemptsBytes = 6 << 10
	// maxHintBytes keeps the URL for signing out short enough for the provider.
	maxHintBytes = 4 << 10
)

// errorCode matches the codes of RFC 6749. Other text from a provider or a URL is never repeated.
var errorCode = regexp.MustCompile(`^[a-z_]{1,40}$`)

// An attempt is a sign-in that has been started. Each has its own cookie, so that several tabs can sign in at once.
type attempt struct {
	Verifier string    `json:"verifier"`
	Nonce    string    `json:"nonce"`
	Expiry   time.Time `json:"expiry"`
	// Target is the path and the query to return to. It is not a string, because it need not be UTF-8.
	Target []byte `json:"target"`
}

func (f *flow) oauth2Config(found *discovery) *oauth2.Config {
	scopes := f.client.Scopes
	if len(scopes) == 0 {
		scopes = []string{"email", "profile"}
		if found.offersOfflineAccess {
			scopes = append(scopes, oidc.ScopeOfflineAccess)
		}
	}
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = append([]string{oidc.ScopeOpenID}, scopes...)
	}
	style := oauth2.AuthStyleInHeader
	if found.wantsSecretInForm {
		style = oauth2.AuthStyleInParams
	}
	return &oauth2.Config{
		ClientID:     f.client.ClientID,
		ClientSecret: f.client.secret,
		Endpoint:     oauth2.Endpoint{AuthURL: found.AuthorizationEndpoint, TokenURL: found.TokenEndpoint, AuthStyle: style},
		RedirectURL:  f.origin + f.client.CallbackPath,
		Scopes:       scopes,
	}
}

func (f *flow) startSignIn(ctx context.Context) authz.Decision {
	state := f.provider().current(ctx)
	if state.problem != "" {
		return unavailable()
	}
	id := rand.Text()
	started := &attempt{Verifier: oauth2.GenerateVerifier(), Nonce: rand.Text(), Expiry: time.Now().Add(attemptLifetime), Target: []byte(f.request.Target)}
	f.removeOldAttempts()
	if len(started.Target) > 2*maxAttemptsBytes || store(f.cookies, attemptCookiePrefix+id, started, attemptLifetime) != nil {
		return authz.Respond(http.StatusRequestURITooLong, "The URL is too long to return to after signing in.")
	}
	config := f.oauth2Config(state.lastGood)
	return redirect(config.AuthCodeURL(f.client.StatePrefix()+id, oauth2.S256ChallengeOption(started.Verifier), oidc.Nonce(started.Nonce)))
}

// removeOldAttempts keeps abandoned sign-ins from filling the browser's Cookie header.
func (f *flow) removeOldAttempts() {
	size := 0
	for _, c := range slices.Backward(f.cookies.own) {
		if strings.HasPrefix(c.name, attemptCookiePrefix) {
			size += len(c.name) + len(c.value)
			if size > maxAttemptsBytes {
				f.cookies.set(c.name, "", -1)
			}
		}
	}
}

func (f *flow) finishSignIn(ctx context.Context, id string, query url.Values) authz.Decision {
	started := load[attempt](f.cookies, attemptCookiePrefix+id)
	if started == nil || time.Now().After(started.Expiry) {
		return authz.Respond(http.StatusBadRequest, "This sign-in has expired, or was started in another browser. Open the page again.")
	}
	f.cookies.remove(attemptCookiePrefix + id)
	switch {
	case query.Has("iss") && query.Get("iss") != f.client.Provider.Issuer:
		return authz.Respond(http.StatusBadRequest, "The response comes from another provider.")
	case query.Has("error") || query.Get("code") == "":
		return authz.Respond(http.StatusForbidden, strings.TrimSpace("The provider has refused the sign-in. "+errorCode.FindString(query.Get("error"))))
	}
	state := f.provider().current(ctx)
	if state.lastGood == nil {
		return unavailable()
	}
	tokens, err := f.oauth2Config(state.lastGood).Exchange(f.providerContext(ctx), query.Get("code"), oauth2.VerifierOption(started.Verifier))
	err = f.recordTokenError(err)
	if err == nil {
		err = f.startSession(ctx, state, tokens, started.Nonce)
	}
	switch {
	case errors.Is(err, errGrantRefused):
		return authz.Respond(http.StatusBadRequest, "The provider does not accept this sign-in any more. Open the page again.")
	case err != nil:
		return unavailable()
	}
	// With the origin in front, no path can lead to another site.
	return redirect(f.origin + string(started.Target))
}

// signOut removes the session's cookies whatever the state of the provider. The session may be nil.
func (f *flow) signOut(ctx context.Context, ended *session) authz.Decision {
	f.cookies.remove(sessionCookie)
	f.cookies.removeOtherSessions()
	var found *discovery
	if f.checker.admit(f.client) {
		defer f.checker.release(f.client)
		state := f.provider().current(ctx)
		found = state.lastGood
		if state.problem == "" && ended != nil {
			f.revoke(ctx, found, ended.RefreshToken)
		}
	}
	after := f.client.PostLogoutURL
	if strings.HasPrefix(after, "/") {
		after = f.origin + after
	}
	if found == nil || found.EndSessionEndpoint == "" {
		if after != "" {
			return redirect(after)
		}
		return authz.Respond(http.StatusOK, "You are signed out.")
	}
	endpoint, _ := url.Parse(found.EndSessionEndpoint) // checkEndpoints has parsed it
	query := endpoint.Query()
	query.Set("client_id", f.client.ClientID)
	if ended != nil && len(ended.IDToken) <= maxHintBytes {
		query.Set("id_token_hint", ended.IDToken)
	}
	if after != "" {
		query.Set("post_logout_redirect_uri", after)
	}
	endpoint.RawQuery = query.Encode()
	return redirect(endpoint.String())
}

// revoke keeps a copy of the cookies from being refreshed (RFC 7009). A failure is ignored, because the user must still be signed out.
func (f *flow) revoke(ctx context.Context, found *discovery, refreshToken string) {
	if found.RevocationEndpoint == "" || refreshToken == "" {
		return
	}
	form := url.Values{"token": {refreshToken}, "token_type_hint": {"refresh_token"}}
	inForm := f.oauth2Config(found).Endpoint.AuthStyle == oauth2.AuthStyleInParams
	if inForm {
		form.Set("client_id", f.client.ClientID)
		form.Set("client_secret", f.client.secret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, found.RevocationEndpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if !inForm {
		request.SetBasicAuth(url.QueryEscape(f.client.ClientID), url.QueryEscape(f.client.secret))
	}
	if response, err := f.provider().client.Do(request); err == nil {
		response.Body.Close()
	}
}
