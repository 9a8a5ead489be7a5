package signin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"gatehouse.dev/gatehouse/pkg/internal/outbound"
)

const (
	sessionCookie = "session"
	// renewalLifetime is how long the old cookie still leads to the session that a refresh has made of it.
	renewalLifetime = time.Minute
	// defaultLifetime applies if a provider gives a refreshed token no expiry.
	defaultLifetime = 5 * time.Minute
	// maxClaimsAge ends a session whose refreshes bring no ID token, because the user's groups may have changed.
	maxClaimsAge = 24 * time.Hour
	// transientProblemLifetime is how long a failed request for tokens stays in the report.
	transientProblemLifetime = time.Minute
)

var (
	// errGrantRefused means that a code or a refresh token is not valid, which says nothing about the provider's health.
	errGrantRefused = errors.New("the provider has refused the grant")
	errBusy         = errors.New("too many requests wait for the provider")
)

// A session is the content of a session cookie. It is a stored format, because browsers keep it across an upgrade.
type session struct {
	// IDToken was verified at VerifiedAt.
	IDToken      string    `json:"idToken"`
	VerifiedAt   time.Time `json:"verifiedAt"`
	Subject      string    `json:"subject"`
	RefreshToken string    `json:"refreshToken,omitempty"`
	Expiry       time.Time `json:"expiry"`
	// RefreshAt is before Expiry, so that a request which loses the race for a single-use refresh token can still pass.
	RefreshAt time.Time `json:"refreshAt"`
}

func (s *session) needsRefresh() bool { return s.RefreshToken != "" && !time.Now().Before(s.RefreshAt) }

// A renewal is the outcome of a refresh. It has no session if the provider has refused.
type renewal struct {
	session *session
	until   time.Time
}

func (f *flow) providerContext(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, f.provider().client)
}

// refresh returns the session to go on with. That is the old one if the provider refuses, or fails before the old one expires.
// The old cookie is never removed, because another proxy may just have replaced it.
func (f *flow) refresh(ctx context.Context, old *session) (*session, error) {
	stillValid := time.Now().Before(old.Expiry)
	renewed, err := f.renew(ctx, old)
	if renewed != nil {
		err = f.storeSession(renewed)
	}
	switch {
	case err != nil && !stillValid:
		return nil, err
	case err != nil, renewed == nil:
		return old, nil //nolint:nilerr // the failure is in the report, and the old session is still valid
	}
	return renewed, nil
}

// renew asks the provider once for all the requests that have the same cookie.
func (f *flow) renew(ctx context.Context, old *session) (*session, error) {
	key := sha256.Sum256(fmt.Append(nil, f.cookies.purpose, old.RefreshToken, old.Expiry.UnixNano()))
	remembered := func() (renewal, bool) {
		known, found := f.checker.renewals.Get(key)
		return known, found && time.Now().Before(known.until)
	}
	if known, found := remembered(); found {
		return known.session, nil
	}
	if !f.checker.admit(f.client) {
		return nil, errBusy
	}
	defer f.checker.release(f.client)
	result, err, _ := f.checker.refreshes.Do(string(key[:]), func() (any, error) {
		if known, found := remembered(); found {
			return known, nil
		}
		// The refresh token may be used up, so the result is needed even if this request is cancelled.
		renewed, err := f.requestRenewal(context.WithoutCancel(ctx), old)
		if err != nil && !errors.Is(err, errGrantRefused) {
			return renewal{}, err
		}
		outcome := renewal{session: renewed, until: time.Now().Add(renewalLifetime)}
		if renewed != nil && renewed.Expiry.Before(outcome.until) {
			outcome.until = renewed.Expiry
		}
		f.checker.renewals.Add(key, outcome)
		return outcome, nil
	})
	return result.(renewal).session, err
}

func (f *flow) requestRenewal(ctx context.Context, old *session) (*session, error) {
	state := f.provider().current(ctx)
	if state.problem != "" {
		return nil, errors.New(state.problem)
	}
	tokens, err := f.oauth2Config(state.lastGood).TokenSource(f.providerContext(ctx), &oauth2.Token{RefreshToken: old.RefreshToken}).Token()
	if err := f.recordTokenError(err); err != nil {
		return nil, err
	}
	return f.newSession(ctx, state, tokens, old, "")
}

// startSession stores a new session in the browser.
func (f *flow) startSession(ctx context.Context, state *providerState, tokens *oauth2.Token, nonce string) error {
	started, err := f.newSession(ctx, state, tokens, nil, nonce)
	if err != nil {
		return err
	}
	return f.storeSession(started)
}

func (f *flow) storeSession(s *session) error {
	if err := store(f.cookies, sessionCookie, s, 0); err != nil {
		return f.recordProblem(errTokensTooLarge(s))
	}
	return nil
}

func errTokensTooLarge(s *session) error {
	return fmt.Errorf("a user's tokens take %d bytes, and do not fit in cookies", len(s.IDToken)+len(s.RefreshToken))
}

// newSession verifies the provider's tokens. old is nil for a sign-in. After a refresh, the provider need not send an ID token.
func (f *flow) newSession(ctx context.Context, state *providerState, tokens *oauth2.Token, old *session, nonce string) (*session, error) {
	made := &session{RefreshToken: tokens.RefreshToken, Expiry: tokens.Expiry}
	made.IDToken, _ = tokens.Extra("id_token").(string)
	if len(made.IDToken)+len(made.RefreshToken) > maxPlainBytes {
		return nil, f.recordProblem(errTokensTooLarge(made))
	}
	if made.IDToken == "" && old != nil {
		if time.Since(old.VerifiedAt) > maxClaimsAge {
			return nil, errGrantRefused
		}
		made.VerifiedAt = old.VerifiedAt
		made.IDToken = old.IDToken
		made.Subject = old.Subject
		made.Expiry = cmp.Or(made.Expiry, time.Now().Add(defaultLifetime))
	} else {
		verified, err := f.provider().verify(ctx, state, made.IDToken, 0)
		switch {
		case err != nil:
			return nil, f.recordProblem(errors.New("the provider's ID token is missing, has expired, or has a wrong signature or issuer"))
		case !slices.Contains(verified.Audience, f.client.ClientID):
			return nil, f.recordProblem(errors.New("the provider's ID token is for another client"))
		case old == nil && verified.Nonce != nonce, old != nil && verified.Subject != old.Subject:
			return nil, errGrantRefused
		}
		made.Subject = verified.Subject
		made.VerifiedAt = time.Now()
		if made.Expiry.IsZero() || verified.Expiry.Before(made.Expiry) {
			made.Expiry = verified.Expiry
		}
	}
	made.RefreshAt = made.Expiry.Add(-time.Until(made.Expiry) / 4)
	f.checker.clientProblems.Remove(f.client.reportID)
	return made, nil
}

// recordTokenError returns errGrantRefused, or records any other error of the token endpoint for the policy's status.
func (f *flow) recordTokenError(err error) error {
	refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case err == nil, errors.Is(err, context.Canceled):
		return err
	case !isRefusal:
		f.provider().startFetch()
		return f.recordTransientProblem(fmt.Errorf("asking for tokens: %s", outbound.Describe(err)))
	case refusal.ErrorCode == "invalid_client" || refusal.ErrorCode == "unauthorized_client":
		return f.recordProblem(fmt.Errorf("the provider refuses the client ID or the client secret with %s", refusal.ErrorCode))
	case refusal.ErrorCode != "" && refusal.Response.StatusCode < http.StatusTooManyRequests:
		return errGrantRefused
	}
	return f.recordTransientProblem(fmt.Errorf("asking for tokens: the response has status %d", refusal.Response.StatusCode))
}

// recordProblem records a problem that lasts until a sign-in or a refresh succeeds.
func (f *flow) recordProblem(err error) error {
	f.checker.clientProblems.Add(f.client.reportID, clientProblem{text: err.Error()})
	return err
}

func (f *flow) recordTransientProblem(err error) error {
	f.checker.clientProblems.Add(f.client.reportID, clientProblem{text: err.Error(), until: time.Now().Add(transientProblemLifetime)})
	return err
}
