package translate

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/model"
)

// ClientSecretKey is the entry of a Secret that holds the secret of an OpenID Connect client.
const ClientSecretKey = "client-secret"

// These limit what Envoy sends to the agent with every request.
const (
	maxProviderCABytes   = 32 << 10
	maxClientSecretBytes = 4 << 10
	maxClaimsBytes       = 32 << 10
)

func oidcReferences(spec *policySpec) policyReferences {
	refs := secretReference(spec.OIDC.SecretRef)
	if spec.OIDC.BackendRef != nil {
		refs.services = append(refs.services, *spec.OIDC.BackendRef)
	}
	if spec.OIDC.CAConfigMap != "" {
		refs.configMaps = append(refs.configMaps, spec.OIDC.CAConfigMap)
	}
	return refs
}

func compileOIDC(c *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.OIDC
	oidc := &model.OIDC{Settings: proxypod.OIDC{
		Namespace:     c.policy.Namespace,
		Name:          c.policy.Name,
		ClientID:      spec.ClientID,
		Scopes:        spec.Scopes,
		Audiences:     spec.Audiences,
		CallbackPath:  string(cmp.Or(spec.CallbackPath, "/oauth2/callback")),
		LogoutPath:    string(cmp.Or(spec.LogoutPath, "/oauth2/logout")),
		PostLogoutURL: string(spec.PostLogoutURL),
	}}
	settings := &oidc.Settings
	claimsBytes := 0
	for _, claim := range spec.RequiredClaims {
		settings.Required = append(settings.Required, proxypod.RequiredClaim{Path: claimPath(claim.Claim), Values: claim.Values})
		claimsBytes += len(claim.Claim) + len(strings.Join(claim.Values, ""))
	}
	for _, claim := range spec.ClaimHeaders {
		settings.Headers = append(settings.Headers, proxypod.ClaimHeader{Path: claimPath(claim.Claim), Header: lower(claim.Header)})
	}
	switch {
	case claimsBytes > maxClaimsBytes:
		return compiledSection{}, fmt.Errorf("requiredClaims has %d bytes, and the limit is %d", claimsBytes, maxClaimsBytes)
	case settings.CallbackPath == settings.LogoutPath:
		return compiledSection{}, errors.New("callbackPath and logoutPath must differ")
	}
	err := cmp.Or(checkNormalized("callbackPath", settings.CallbackPath), checkNormalized("logoutPath", settings.LogoutPath))
	if err == nil {
		oidc.ClientSecret, err = clientSecret(c, spec.SecretRef)
	}
	if err == nil {
		settings.Provider, oidc.Grants, err = compileProvider(c, spec)
	}
	if err != nil {
		return compiledSection{}, err
	}
	return compiledSection{
		applyToAccessRules: func(g *model.AccessPolicy) { g.OIDC = oidc },
		oidc:               oidc,
		size:               len(settings.Provider.CA) + claimsBytes + len(oidc.ClientSecret),
	}, nil
}

// checkNormalized refuses a path that no request has after Envoy has normalized it.
func checkNormalized(field, path string) error {
	if strings.Contains(path, "//") || strings.Contains(path+"/", "/./") || strings.Contains(path+"/", "/../") {
		return fmt.Errorf("%s: %q has an empty segment or a dot segment", field, path)
	}
	return nil
}

func clientSecret(c *policyCompiler, spec v1alpha1.SecretReference) (model.Secret, error) {
	ref, stored, err := c.secret(spec)
	if err != nil {
		return "", err
	}
	secret := secretText(stored.Data[ClientSecretKey])
	switch {
	case secret == "":
		return "", fmt.Errorf("%s has no entry %s", ref, ClientSecretKey)
	case len(secret) > maxClientSecretBytes || !utf8.ValidString(secret) || strings.ContainsAny(secret, "\x00\r\n"):
		return "", fmt.Errorf("the entry %s of %s is not one line of text with at most %d bytes", ClientSecretKey, ref, maxClientSecretBytes)
	}
	return model.Secret(secret), nil
}

// compileProvider makes no request. The proxies discover the provider, so a slow one delays no sync.
func compileProvider(c *policyCompiler, spec *v1alpha1.OIDC) (provider proxypod.Provider, grants []model.Grant, err error) {
	provider = proxypod.Provider{Issuer: spec.Issuer, PrivateHosts: c.deps.backends.allowedNames}
	issuer, err := url.Parse(spec.Issuer)
	if err != nil {
		return provider, nil, fmt.Errorf("issuer: %q is not a valid URL", spec.Issuer)
	}
	if _, err := strconv.ParseUint(cmp.Or(issuer.Port(), "443"), 10, 16); err != nil {
		return provider, nil, fmt.Errorf("issuer: the port of %q is out of range", spec.Issuer)
	}
	if spec.CAConfigMap != "" {
		provider.CA, err = c.caCertificates(spec.CAConfigMap)
		if err != nil {
			return provider, nil, err
		}
		if len(provider.CA) > maxProviderCABytes {
			return provider, nil, fmt.Errorf("caConfigMap has %d bytes of certificates, and the limit is %d", len(provider.CA), maxProviderCABytes)
		}
	}
	if spec.BackendRef == nil {
		return provider, nil, nil
	}
	backend, err := c.backend(*spec.BackendRef)
	if err != nil {
		return provider, nil, err
	}
	if backend.Grant != nil {
		grants = append(grants, *backend.Grant)
	}
	if backend.TLS != nil && issuer.Scheme != "https" {
		return provider, nil, errors.New("backendRef has a BackendTLSPolicy, so the issuer must be https")
	}
	if backend.TLS != nil && len(backend.TLS.CA) <= maxProviderCABytes {
		provider.CA = cmp.Or(provider.CA, backend.TLS.CA)
	}
	provider.Via, err = dialAddress(backend)
	return provider, grants, err
}

// dialAddress returns the host and port at which the agent reaches a Service.
func dialAddress(backend *model.Backend) (string, error) {
	switch name := backend.Name; {
	case backend.Address.IsValid():
		return backend.Address.String(), nil
	case backend.ExternalName != "":
		return net.JoinHostPort(backend.ExternalName+".", fmt.Sprint(name.Port)), nil
	case backend.HeadlessPort != 0:
		return net.JoinHostPort(name.Name+"."+name.Namespace+".svc", fmt.Sprint(backend.HeadlessPort)), nil
	}
	return "", errors.New("backendRef is a headless Service with a named targetPort, which DNS cannot resolve")
}

// signInRank is above that of every match that a user can write.
var signInRank = matchRank{2}

// addSignInMatches gives each OIDC policy of the route its callback and logout paths, which may lie outside the route's own.
// They match only requests with the policy's state or cookie, so several policies on one host can have the same paths.
func (r *route) addSignInMatches() {
	var seen []*model.OIDC
	for _, match := range r.matches {
		for _, attachment := range match.policies {
			if attachment == nil || attachment.compiled.oidc == nil || slices.Contains(seen, attachment.compiled.oidc) {
				continue
			}
			seen = append(seen, attachment.compiled.oidc)
			settings := &attachment.compiled.oidc.Settings
			state := model.Text{Kind: model.Regex, Value: regexp.QuoteMeta(settings.StatePrefix()) + ".*"}
			cookie := model.Text{Kind: model.Regex, Value: ".*" + regexp.QuoteMeta(settings.CookiePrefix()) + "session.*"}
			shared := r.policiesSharedWith(attachment, *match.policies)
			// The agent answers these requests, so the rule has no backend.
			rule := &model.Rule{Name: match.Rule.Name, SignIn: true}
			for _, added := range []*model.Match{
				{Path: model.Text{Value: settings.CallbackPath}, Queries: []model.Field{{Name: "state", Text: state}}},
				{Path: model.Text{Value: settings.LogoutPath}, Headers: []model.Field{{Name: "cookie", Text: cookie}}},
			} {
				r.addMatch(routeMatch{Route: model.Route{Match: added, Rule: rule}, rank: signInRank}, shared)
			}
		}
	}
}

// policiesSharedWith keeps of one rule's policies those that every rule with the attachment has. The users of all those rules must
// be able to reach the callback.
func (r *route) policiesSharedWith(attachment *policyAttachment, policies effectivePolicies) *effectivePolicies {
	// A policy that names several rules has an attachment for each.
	same := func(a, b *policyAttachment) bool {
		return a != nil && b != nil && a.sectionOfPolicy == b.sectionOfPolicy
	}
	for _, match := range r.matches {
		if !same(match.policies[attachment.index], attachment) {
			continue
		}
		for i := range policies {
			if !same(match.policies[i], policies[i]) {
				policies[i] = nil
			}
		}
	}
	return &policies
}
