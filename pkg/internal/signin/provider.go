package signin

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"

	"gatehouse.dev/gatehouse/pkg/internal/outbound"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

const (
	// A provider's discovery document and keys are fetched again at these intervals.
	healthyInterval = 30 * time.Second
	failingInterval = 2 * time.Second
	// maxKeyAge is how long the keys of an unavailable provider still verify bearer tokens.
	maxKeyAge = time.Hour
	// These limit the work that one provider can make the agent do for a token.
	maxKeys    = 16
	maxKeyBits = 8192
	// maxEndpointBytes limits what the agent keeps of a discovery document.
	maxEndpointBytes = 2048
)

var signingAlgorithms = []string{
	oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
}

// A discovery is a provider's discovery document, with a verifier for its keys.
type discovery struct {
	AuthorizationEndpoint string `json:"authorization_endpoint"`
	TokenEndpoint         string `json:"token_endpoint"`
	KeysURL               string `json:"jwks_uri"`
	EndSessionEndpoint    string `json:"end_session_endpoint"`
	RevocationEndpoint    string `json:"revocation_endpoint"`

	offersOfflineAccess bool
	// wantsSecretInForm is true if the token endpoint does not take basic authentication.
	wantsSecretInForm bool
	// verifier checks everything but the audience.
	verifier  *oidc.IDTokenVerifier
	fetchedAt time.Time
}

// A providerState is the outcome of the last attempt to fetch a provider's discovery document and keys.
type providerState struct {
	at      time.Time
	problem string
	// lastGood is nil until an attempt has succeeded.
	lastGood *discovery
}

func (s *providerState) isDue() bool {
	return s == nil || time.Since(s.at) >= healthyInterval || s.problem != "" && time.Since(s.at) >= failingInterval
}

// A provider is shared by all the policies with the same settings for it.
type provider struct {
	settings proxypod.Provider
	client   *http.Client
	fetches  singleflight.Group
	state    atomic.Pointer[providerState]
}

func newProvider(settings proxypod.Provider, dialer outbound.Dialer) *provider {
	return &provider{settings: settings, client: newHTTPClient(settings, dialer)}
}

// current returns the last state at once, so that no request waits for a provider that is known to be down.
// It waits only if there is no recent state.
func (p *provider) current(ctx context.Context) *providerState {
	state := p.state.Load()
	if state == nil || time.Since(state.at) > 2*healthyInterval {
		return p.noOlderThan(ctx, 0)
	}
	p.probeIfDue()
	return state
}

func (p *provider) probeIfDue() {
	if p.state.Load().isDue() {
		p.startFetch()
	}
}

func (p *provider) noOlderThan(ctx context.Context, age time.Duration) *providerState {
	if state := p.state.Load(); state != nil && time.Since(state.at) < age {
		return state
	}
	select {
	case <-p.startFetch():
		return p.state.Load()
	case <-ctx.Done():
		return &providerState{problem: ctx.Err().Error()}
	}
}

func (p *provider) startFetch() <-chan singleflight.Result {
	return p.fetches.DoChan("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), providerTimeout)
		defer cancel()
		found, err := p.fetch(ctx)
		state := &providerState{at: time.Now(), lastGood: found}
		if err != nil {
			state.problem = err.Error()
			state.lastGood = cmp.Or(p.state.Load(), &providerState{}).lastGood
		}
		p.state.Store(state)
		return nil, nil
	})
}

func (p *provider) fetch(ctx context.Context) (*discovery, error) {
	found := &discovery{fetchedAt: time.Now()}
	document, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.settings.Issuer)
	if mismatch, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok {
		return nil, fmt.Errorf("the discovery document has the issuer %.200q, which must equal the policy's", mismatch.Discovered)
	}
	// The lists are not kept, because the provider decides their size.
	var lists struct {
		Scopes      []string `json:"scopes_supported"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err == nil {
		err = cmp.Or(document.Claims(found), document.Claims(&lists))
	}
	found.offersOfflineAccess = slices.Contains(lists.Scopes, oidc.ScopeOfflineAccess)
	found.wantsSecretInForm = slices.Contains(lists.AuthMethods, "client_secret_post") && !slices.Contains(lists.AuthMethods, "client_secret_basic")
	if err != nil {
		return nil, fmt.Errorf("fetching the discovery document: %s", outbound.Describe(err))
	}
	if err := found.checkEndpoints(p.settings); err != nil {
		return nil, err
	}
	keys, err := p.fetchKeys(ctx, found.KeysURL)
	if err != nil {
		return nil, fmt.Errorf("fetching the keys: %s", outbound.Describe(err))
	}
	found.verifier = oidc.NewVerifier(p.settings.Issuer, &oidc.StaticKeySet{PublicKeys: keys},
		&oidc.Config{SkipClientIDCheck: true, SupportedSigningAlgs: signingAlgorithms})
	return found, nil
}

// checkEndpoints forgets an optional endpoint that cannot be used, and fails for a required one.
func (d *discovery) checkEndpoints(settings proxypod.Provider) error {
	usable := func(text string) bool {
		endpoint, err := url.Parse(text)
		return err == nil && len(text) <= maxEndpointBytes && endpoint.Host != "" && (endpoint.Scheme == "https" || isIssuerOrigin(settings, endpoint))
	}
	for _, endpoint := range []string{d.AuthorizationEndpoint, d.TokenEndpoint, d.KeysURL} {
		if !usable(endpoint) {
			return fmt.Errorf("the discovery document has the endpoint %.200q, which is not an HTTPS URL", endpoint)
		}
	}
	for _, endpoint := range []*string{&d.EndSessionEndpoint, &d.RevocationEndpoint} {
		if !usable(*endpoint) {
			*endpoint = ""
		}
	}
	return nil
}

// fetchKeys skips the keys that it cannot use. go-oidc's own key set would ask the provider again for every forged token.
func (p *provider) fetchKeys(ctx context.Context, keysURL string) (keys []crypto.PublicKey, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, keysURL, nil)
	if err != nil {
		return nil, err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := json.NewDecoder(response.Body).Decode(&set); err != nil {
		return nil, err
	}
	for _, text := range set.Keys {
		var key jose.JSONWebKey
		if len(keys) < maxKeys && key.UnmarshalJSON(text) == nil && key.Use != "enc" && verifiesSignatures(key.Key) {
			keys = append(keys, key.Key)
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("the key set has no RSA, ECDSA or Ed25519 key for signatures")
	}
	return keys, nil
}

func verifiesSignatures(key crypto.PublicKey) bool {
	switch key := key.(type) {
	case *rsa.PublicKey:
		return key.N.BitLen() >= 2048 && key.N.BitLen() <= maxKeyBits
	case *ecdsa.PublicKey, ed25519.PublicKey:
		return true
	}
	return false
}

// verify checks a token's signature, issuer and validity period. If that fails with keys that are older than maxAge,
// it fetches them again, because the provider may have a new one.
func (p *provider) verify(ctx context.Context, state *providerState, token string, maxAge time.Duration) (*oidc.IDToken, error) {
	verified, err := state.lastGood.verifier.Verify(ctx, token)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); err == nil || expired || state.problem != "" {
		return verified, err
	}
	if newer := p.noOlderThan(ctx, maxAge); newer != state && newer.problem == "" {
		return newer.lastGood.verifier.Verify(ctx, token)
	}
	return nil, err
}
