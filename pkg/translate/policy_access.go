package translate

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file compiles the sections of a TrafficPolicy that are access rules, or that come before them.

// entryBytes is the estimated overhead of one list entry in Envoy's configuration.
const entryBytes = 32

func compileAddressRules(_ *policyCompiler, spec *policySpec) (compiledSection, error) {
	allow, allowErr := parseAddressRanges(spec.AddressRules.Allow)
	deny, denyErr := parseAddressRanges(spec.AddressRules.Deny)
	rules := &model.AddressRules{Allow: allow, Deny: deny}
	return compiledSection{
		applyToAccessRules: func(g *model.AccessPolicy) { g.Addresses = rules },
		size:               entryBytes * (len(allow) + len(deny)),
	}, cmp.Or(allowErr, denyErr)
}

// parseAddressRanges accepts CIDR ranges and single addresses.
func parseAddressRanges(texts []v1alpha1.AddressRange) ([]netip.Prefix, error) {
	var ranges []netip.Prefix
	for _, text := range texts {
		prefix, err := netip.ParsePrefix(string(text))
		if address, addressErr := netip.ParseAddr(string(text)); addressErr == nil {
			prefix, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, prefix.Masked())
	}
	return ranges, nil
}

type apiKeys struct {
	clients []model.Client
	size    int
}

func apiKeysOf(secret *corev1.Secret) (keys apiKeys, err error) {
	keys.clients, err = parseAPIKeys(secret.Data)
	for _, client := range keys.clients {
		keys.size += entryBytes + len(client.Name) + len(client.Key)
	}
	return keys, err
}

func compileAPIKey(c *policyCompiler, spec *policySpec) (compiledSection, error) {
	ref, secret, err := c.secret(spec.APIKey.SecretRef)
	if err != nil {
		return compiledSection{}, err
	}
	keys, err := parsedOnce(c.deps.current.apiKeys, c.deps.previous.apiKeys, secret, apiKeysOf)
	if err != nil {
		return compiledSection{}, fmt.Errorf("%s: %w", ref, err)
	}
	apiKey := &model.APIKey{Clients: keys.clients, Header: lower(spec.APIKey.Header), ClientHeader: lower(spec.APIKey.ClientHeader)}
	return compiledSection{applyToAccessRules: func(g *model.AccessPolicy) { g.APIKey = apiKey }, size: keys.size}, nil
}

type passwordFile struct {
	users   model.Secret
	byAgent bool
}

func passwordFileOf(secret *corev1.Secret) (passwordFile, error) {
	users, err := parseHtpasswd(cmp.Or(string(secret.Data[".htpasswd"]), string(secret.Data["auth"])))
	// Every hash but SHA-1 starts with a dollar sign. A file without one works in the pods of every release.
	return passwordFile{users: users, byAgent: strings.Contains(string(users), ":$")}, err
}

func compileBasicAuth(c *policyCompiler, spec *policySpec) (compiledSection, error) {
	ref, secret, err := c.secret(spec.BasicAuth.SecretRef)
	if err != nil {
		return compiledSection{}, err
	}
	file, err := parsedOnce(c.deps.current.users, c.deps.previous.users, secret, passwordFileOf)
	if err != nil {
		return compiledSection{}, fmt.Errorf("%s: %w", ref, err)
	}
	basicAuth := &model.BasicAuth{
		Users:      file.users,
		UserHeader: lower(spec.BasicAuth.UserHeader),
		Realm:      cmp.Or(spec.BasicAuth.Realm, "Restricted"),
		ByAgent:    file.byAgent,
		Namespace:  c.policy.Namespace,
	}
	return compiledSection{
		applyToAccessRules: func(g *model.AccessPolicy) { g.BasicAuth = basicAuth },
		passwordsByAgent:   basicAuth.ByAgent,
		size:               len(file.users),
	}, nil
}

func compileExternalAuth(c *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.ExternalAuth
	auth := &model.ExternalAuth{
		GRPC:       spec.Protocol == "GRPC",
		PathPrefix: strings.TrimRight(string(spec.PathPrefix), "/"),
		Path:       spec.Path,
		Timeout:    policyDuration(spec.Timeout),
	}
	for _, name := range spec.RequestHeaders {
		auth.RequestHeaders = append(auth.RequestHeaders, lower(name))
	}
	for _, name := range spec.BackendHeaders {
		auth.BackendHeaders = append(auth.BackendHeaders, lower(name))
	}
	for _, name := range spec.ClientHeaders {
		auth.ClientHeaders = append(auth.ClientHeaders, lower(name))
	}
	if spec.SignInURL != "" && !slices.Contains(auth.RequestHeaders, "cookie") {
		auth.RequestHeaders = append(auth.RequestHeaders, "cookie")
	}
	var err error
	if auth.GRPC {
		auth.Backend, err = c.grpcBackend(spec.BackendRef)
	} else {
		auth.Backend, err = c.backend(spec.BackendRef)
	}
	if responses := authorizerResponses(spec); responses != nil {
		// The name covers the settings, so that a held configuration sees a change of them as one of the access policy.
		suffix := fmt.Sprintf("auth-%.6x", sha256.Sum256(fmt.Append(nil, *responses)))
		auth.Backend = c.deps.backends.built.variant(auth.Backend, suffix, func(b *model.Backend) { b.Authorizer = responses })
	}
	return compiledSection{applyToAccessRules: func(g *model.AccessPolicy) { g.External = auth }}, err
}

// authorizerResponses returns nil if Envoy's own reading of the responses applies.
func authorizerResponses(spec *v1alpha1.ExternalAuth) *model.AuthorizerResponses {
	if len(spec.AllowStatuses) == 0 && spec.SignInURL == "" {
		return nil
	}
	responses := &model.AuthorizerResponses{SignInURL: string(spec.SignInURL)}
	for _, status := range spec.AllowStatuses {
		responses.AllowStatuses = append(responses.AllowStatuses, uint32(status))
	}
	if len(responses.AllowStatuses) == 0 {
		responses.AllowStatuses = []uint32{http.StatusOK}
	}
	switch url := responses.SignInURL; {
	case url == "" || strings.HasSuffix(url, "="):
	case strings.Contains(url, "?"):
		responses.SignInURL += "&rd="
	default:
		responses.SignInURL += "?rd="
	}
	return responses
}

func compileExemptPaths(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	exempt := &model.ExemptPaths{}
	for _, path := range policy.ExemptPaths {
		prefix := strings.TrimSuffix(string(path), "/")
		if prefix == "" {
			return compiledSection{}, errors.New("the path / would exempt every request")
		}
		if err := checkNormalized("a path", string(path)); err != nil {
			return compiledSection{}, err
		}
		exempt.Prefixes = append(exempt.Prefixes, prefix)
	}
	return compiledSection{applyToListener: func(s *listenerSettings) { s.exempt = exempt }}, nil
}

func compileHTTPSRedirect(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.HTTPSRedirect
	redirect := &model.HTTPSRedirect{Port: uint32(cmp.Or(spec.Port, 443)), Status: uint32(cmp.Or(spec.StatusCode, http.StatusPermanentRedirect))}
	return compiledSection{applyToListener: func(s *listenerSettings) { s.httpsRedirect = redirect }}, nil
}

func jwtReferences(spec *policySpec) policyReferences {
	jwks := spec.JWT.JWKS
	switch {
	case jwks.Inline != "":
		return policyReferences{}
	case jwks.BackendRef != nil:
		return serviceReference(*jwks.BackendRef)
	case jwks.CAConfigMap != "":
		return policyReferences{configMaps: []v1alpha1.ObjectName{jwks.CAConfigMap}}
	}
	return policyReferences{}
}

func compileJWT(c *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.JWT
	keys, err := compileKeySet(c, spec.JWKS)
	if err != nil {
		return compiledSection{}, err
	}
	jwt := &model.JWT{Issuer: spec.Issuer, Audiences: spec.Audiences, Keys: keys}
	size := len(keys.Inline)
	for _, claim := range spec.RequiredClaims {
		jwt.Required = append(jwt.Required, model.RequiredClaim{Path: claimPath(claim.Claim), Values: claim.Values})
		for _, value := range claim.Values {
			// Each value becomes more than one matcher, because the claim may also be a list.
			size += 2 * (4*entryBytes + len(value))
		}
	}
	for _, claim := range spec.ClaimHeaders {
		jwt.Headers = append(jwt.Headers, model.ClaimHeader{Path: claimPath(claim.Claim), Header: lower(claim.Header)})
	}
	return compiledSection{applyToAccessRules: func(g *model.AccessPolicy) { g.JWT = jwt }, size: size}, nil
}

func compileKeySet(c *policyCompiler, spec v1alpha1.JWKS) (keys model.KeySet, err error) {
	if spec.Inline != "" {
		keys.Inline, err = parsedOnce(c.deps.current.keySets, c.deps.previous.keySets, spec.Inline, parseKeySet)
		return keys, err
	}
	keys.URL = spec.URL
	parsed, err := url.Parse(spec.URL)
	if err != nil || !hasValidRequestTarget(parsed) {
		return keys, fmt.Errorf("%q is not a valid URL", spec.URL)
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "443"), 10, 16)
	if err != nil {
		return keys, fmt.Errorf("the port of %q is out of range", spec.URL)
	}

	if spec.BackendRef != nil {
		keys.Backend, err = c.backend(*spec.BackendRef)
		if err == nil && parsed.Scheme == "https" && keys.Backend.TLS == nil {
			err = errors.New("an https url with a backendRef needs a BackendTLSPolicy on that Service")
		}
		return keys, err
	}

	if len(parsed.Hostname()) > validation.DNS1123SubdomainMaxLength {
		return keys, fmt.Errorf("the host of %q is too long", spec.URL)
	}
	keys.Port = uint32(port)
	keys.TLS = &model.Origination{ServerName: parsed.Hostname(), DNSNames: []string{parsed.Hostname()}}
	if spec.CAConfigMap != "" {
		keys.TLS.CA, err = c.caCertificates(spec.CAConfigMap)
	}
	return keys, err
}

// hasValidRequestTarget reports whether the URL's path and query contain only characters that need no escaping.
func hasValidRequestTarget(u *url.URL) bool {
	return pathPattern.MatchString(cmp.Or(u.RawPath, u.EscapedPath(), "/") + strings.ReplaceAll(u.RawQuery, "?", ""))
}

// claimPath splits the name of a nested JWT claim at its dots. A name with a slash is a URL, and stays whole.
func claimPath(name v1alpha1.ClaimName) []string {
	if strings.Contains(string(name), "/") {
		return []string{string(name)}
	}
	return strings.Split(string(name), ".")
}
