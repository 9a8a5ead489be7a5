package signin

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/authz"
	"gatehouse.dev/gatehouse/pkg/internal/sessionkey"
)

// keyRefetchAge keeps forged bearer tokens from making the agent ask the provider for its keys more often.
const keyRefetchAge = 10 * time.Second

// A flow handles one request.
type flow struct {
	checker *Checker
	client  *client
	request *authz.Request
	// origin is the scheme and the host that the browser has used.
	origin  string
	cookies *cookieJar
}

func newFlow(checker *Checker, client *client, request *authz.Request, keys sessionkey.Keys) *flow {
	// Envoy sets this header, unless it comes from a trusted load balancer.
	secure := strings.HasPrefix(strings.ToLower(request.Header.Get("X-Forwarded-Proto")), "https")
	origin := url.URL{Scheme: "http", Host: strings.ToLower(request.Host)}
	if secure {
		origin.Scheme = "https"
	}
	purpose := fmt.Sprintf("%q", []string{client.Namespace, client.Name, client.Provider.Issuer, client.ClientID, origin.Hostname()})
	return &flow{
		checker: checker,
		client:  client,
		request: request,
		origin:  origin.String(),
		cookies: newCookieJar(request.Header, keys, client.CookiePrefix(), secure, purpose),
	}
}

func (f *flow) provider() *provider {
	return f.checker.providerOf(f.client.providerID, f.client.Provider)
}

func (f *flow) decide(ctx context.Context) authz.Decision {
	decision := f.handle(ctx)
	if len(f.cookies.setCookies) > 0 {
		decision.ClientHeader["Set-Cookie"] = f.cookies.setCookies
		// A shared cache must not hand the session to others.
		decision.ClientHeader.Set("Cache-Control", "no-store")
	}
	return decision
}

func (f *flow) handle(ctx context.Context) authz.Decision {
	path, rawQuery, _ := strings.Cut(f.request.Target, "?")
	if path == f.client.CallbackPath {
		query, _ := url.ParseQuery(rawQuery)
		// Any other state may be that of another policy on this host.
		if id, isOwn := strings.CutPrefix(query.Get("state"), f.client.StatePrefix()); isOwn {
			return f.withProvider(func() authz.Decision { return f.finishSignIn(ctx, id, query) })
		}
	}
	current := load[session](f.cookies, sessionCookie)
	if path == f.client.LogoutPath {
		return f.signOut(ctx, current)
	}
	if current != nil && current.needsRefresh() {
		var err error
		current, err = f.refresh(ctx, current)
		if err != nil {
			return unavailable()
		}
	}
	if current != nil && time.Now().Before(current.Expiry) {
		return f.authorize(current.IDToken)
	}

	scheme, token, _ := strings.Cut(f.request.Header.Get("Authorization"), " ")
	switch {
	case strings.EqualFold(scheme, "Bearer"):
		return f.withProvider(func() authz.Decision { return f.checkBearer(ctx, strings.TrimSpace(token)) })
	case f.isNavigation():
		return f.withProvider(func() authz.Decision { return f.startSignIn(ctx) })
	}
	return unauthorized("Bearer", "Sign in, or send a bearer token.")
}

// withProvider runs a step that may wait for the provider, unless too many do.
func (f *flow) withProvider(step func() authz.Decision) authz.Decision {
	if !f.checker.admit(f.client) {
		return unavailable()
	}
	defer f.checker.release(f.client)
	return step()
}

// isNavigation reports whether a person may be there to sign in. Scripts, images and gRPC clients cannot show the provider's page.
func (f *flow) isNavigation() bool {
	header := f.request.Header
	// Browsers send this header only over HTTPS.
	if mode := header.Get("Sec-Fetch-Mode"); mode != "" {
		return mode == "navigate"
	}
	accept := header.Get("Accept")
	return (f.request.Method == http.MethodGet || f.request.Method == http.MethodHead) &&
		header.Get("X-Requested-With") == "" && !strings.EqualFold(header.Get("Upgrade"), "websocket") &&
		(accept == "" || accept == "*/*" || strings.Contains(accept, "text/html"))
}

func (f *flow) checkBearer(ctx context.Context, token string) authz.Decision {
	state := f.provider().current(ctx)
	if state.lastGood == nil || time.Since(state.lastGood.fetchedAt) > maxKeyAge {
		return unavailable()
	}
	verified, err := f.provider().verify(ctx, state, token, keyRefetchAge)
	if err != nil {
		return unauthorized(`Bearer error="invalid_token"`, "The token is not valid.")
	}
	isAccepted := func(audience string) bool {
		return audience == f.client.ClientID || slices.Contains(f.client.Audiences, audience)
	}
	if !slices.ContainsFunc(verified.Audience, isAccepted) {
		return authz.Respond(http.StatusForbidden, "The token is for another audience.")
	}
	return f.authorize(token)
}

// authorize checks the claims of a verified token, and passes them on.
func (f *flow) authorize(token string) authz.Decision {
	var found claims
	if len(f.client.Required)+len(f.client.Headers) > 0 {
		found = claimsOf(token)
	}
	for _, required := range f.client.Required {
		if !found.meet(required) {
			return authz.Respond(http.StatusForbidden, "Your account does not have access.")
		}
	}
	decision := authz.Allow()
	for _, claim := range f.client.Headers {
		decision.BackendHeader[http.CanonicalHeaderKey(claim.Header)] = found.headerValues(claim.Path)
	}
	if len(f.client.Headers) > 0 && len(f.request.Target)+sizeOf(f.request.Header)+sizeOf(decision.BackendHeader) > maxHeaderBytes {
		return authz.Respond(http.StatusRequestHeaderFieldsTooLarge, "Your account's claims are too large for the headers that claimHeaders asks for.")
	}
	// The backend could replay the session, and may refuse a header of its size.
	if len(f.cookies.own) > 0 {
		decision.BackendHeader["Cookie"] = nil
		if len(f.cookies.others) > 0 {
			decision.BackendHeader.Set("Cookie", strings.Join(f.cookies.others, "; "))
		}
	}
	return decision
}

// maxHeaderBytes is below Envoy's limit, past which it would discard the decision and respond with an empty 500.
const maxHeaderBytes = 56 << 10

func sizeOf(header http.Header) (size int) {
	for name, values := range header {
		size += len(name)*len(values) + len(strings.Join(values, ""))
	}
	return size
}

func unauthorized(challenge, text string) authz.Decision {
	decision := authz.Respond(http.StatusUnauthorized, text)
	decision.ClientHeader.Set("WWW-Authenticate", challenge)
	return decision
}

// unavailable leaves the cause to the policy's status, which the public cannot read.
func unavailable() authz.Decision {
	return authz.Respond(http.StatusServiceUnavailable, "Sign-in is not available. The status of the TrafficPolicy gives the cause.")
}

func redirect(location string) authz.Decision {
	decision := authz.Respond(http.StatusFound, "Redirecting.")
	decision.ClientHeader.Set("Location", location)
	return decision
}
