package translate

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

var balancings = map[string]model.Balancing{"LeastRequest": model.LeastRequest, "RoundRobin": model.RoundRobin, "ConsistentHash": model.ConsistentHash}

// compiled is a policy's sections with their references followed.
type compiled struct {
	guards  model.Guards
	tuning  model.Tuning
	tracing *model.Tracing
	// broken says why a guard cannot be applied.
	broken     [guardSections]*problem
	unresolved *problem
}

// A compilation is that of one policy.
type compilation struct {
	*translation
	compiled
	ref Ref
}

func (t *translation) compile(ref Ref, spec *v1alpha1.TrafficPolicySpec) compiled {
	c := &compilation{translation: t, ref: ref}
	guards, errs := &c.compiled.guards, [guardSections]error{}
	if spec.AddressRules != nil {
		guards.Addresses, errs[addressRules] = addressRanges(spec.AddressRules)
	}
	if spec.JWT != nil {
		guards.JWT, errs[jwt] = c.jwt(spec.JWT)
	}
	if spec.APIKey != nil {
		guards.APIKey, errs[apiKey] = c.apiKey(spec.APIKey)
	}
	if spec.BasicAuth != nil {
		guards.BasicAuth, errs[basicAuth] = c.basicAuth(spec.BasicAuth)
	}
	if spec.ExternalAuth != nil {
		guards.External, errs[externalAuth] = c.externalAuth(spec.ExternalAuth)
	}
	for s, err := range errs {
		if err != nil {
			c.broken[s] = problemf(gatewayv1.PolicyReasonInvalid, "%s: %v", sectionNames[s], err)
		}
	}
	if spec.Tracing != nil {
		if collector, err := c.service(spec.Tracing.BackendRef, true); err == nil {
			c.tracing = &model.Tracing{Collector: collector, Service: t.gateway.ref.Name + "." + t.gateway.ref.Namespace, Percent: uint32(ptr.Deref(spec.Tracing.SamplePercent, 0))}
		}
	}
	c.tuning = tuningOf(spec)
	return c.compiled
}

func (c *compilation) local(kind Kind, name v1alpha1.ObjectName) Ref {
	return Ref{kind, types.NamespacedName{Namespace: c.ref.Namespace, Name: string(name)}}
}

// fail notes a reference that leads nowhere, and returns that as an error.
func (c *compilation) fail(p *problem) error {
	c.unresolved = cmp.Or(c.unresolved, p)
	return errors.New(p.message)
}

// service only notes one that has no endpoint: its requests fail by themselves, and recover with no operator.
func (c *compilation) service(spec v1alpha1.ServiceReference, grpc bool) (*model.Backend, error) {
	ref := c.local(KindService, spec.Name)
	backend, p := c.backend(ref, spec.Port, false)
	if p != nil {
		return nil, c.fail(p)
	}
	if !c.input.hasEndpoints[servicePort{service: ref.NamespacedName, port: spec.Port}] {
		c.unresolved = cmp.Or(c.unresolved, problemf(v1alpha1.ReasonNoReadyEndpoint, "%s has no ready endpoint, so what needs it fails", ref))
	}
	if grpc {
		backend = c.variant(backend, "grpc", func(b *model.Backend) { b.Version = model.HTTP2 })
	}
	return backend, nil
}

func (c *compilation) secret(spec v1alpha1.SecretReference) (Ref, map[string][]byte, error) {
	ref := c.local(KindSecret, spec.Name)
	secret := c.input.Secrets[ref.NamespacedName]
	if secret == nil {
		return ref, nil, c.fail(problemf(v1alpha1.ReasonSecretNotFound, "%s does not exist", ref))
	}
	return ref, secret.Data, nil
}

func (c *compilation) apiKey(spec *v1alpha1.APIKey) (*model.APIKey, error) {
	ref, data, err := c.secret(spec.SecretRef)
	if err != nil {
		return nil, err
	}
	clients, err := parseAPIKeys(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	return &model.APIKey{Clients: clients, Header: lower(spec.Header), ClientHeader: lower(spec.ClientHeader)}, nil
}

func (c *compilation) basicAuth(spec *v1alpha1.BasicAuth) (*model.BasicAuth, error) {
	ref, data, err := c.secret(spec.SecretRef)
	if err != nil {
		return nil, err
	}
	users, err := parseHtpasswd(cmp.Or(string(data[".htpasswd"]), string(data["auth"])))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	return &model.BasicAuth{Users: users, UserHeader: lower(spec.UserHeader)}, nil
}

func (c *compilation) externalAuth(spec *v1alpha1.ExternalAuth) (*model.ExternalAuth, error) {
	auth := &model.ExternalAuth{GRPC: spec.Protocol == "GRPC", PathPrefix: strings.TrimRight(string(spec.PathPrefix), "/"), Timeout: policyDuration(spec.Timeout)}
	for _, name := range spec.RequestHeaders {
		auth.RequestHeaders = append(auth.RequestHeaders, lower(name))
	}
	for _, name := range spec.BackendHeaders {
		auth.BackendHeaders = append(auth.BackendHeaders, lower(name))
	}
	var err error
	auth.Backend, err = c.service(spec.BackendRef, auth.GRPC)
	return auth, err
}

func (c *compilation) jwt(spec *v1alpha1.JWT) (_ *model.JWT, err error) {
	built := &model.JWT{Issuer: spec.Issuer, Audiences: spec.Audiences}
	for _, claim := range spec.RequiredClaims {
		built.Required = append(built.Required, model.RequiredClaim{Path: claimPath(claim.Claim), Values: claim.Values})
	}
	for _, claim := range spec.ClaimHeaders {
		built.Headers = append(built.Headers, model.ClaimHeader{Path: claimPath(claim.Claim), Header: lower(claim.Header)})
	}
	if spec.JWKS.Inline != "" {
		built.Keys.Inline, err = parseKeySet(spec.JWKS.Inline)
	} else {
		built.Keys, err = c.remoteKeys(spec.JWKS)
	}
	return built, err
}

func (c *compilation) remoteKeys(spec v1alpha1.JWKS) (keys model.KeySet, err error) {
	keys.URL = spec.URL
	parsed, err := url.Parse(spec.URL)
	if err != nil || !pathPattern.MatchString(cmp.Or(parsed.RawPath, parsed.EscapedPath(), "/")+strings.ReplaceAll(parsed.RawQuery, "?", "")) {
		return keys, fmt.Errorf("%q is not a valid URL", spec.URL)
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "443"), 10, 16)
	if err != nil {
		return keys, fmt.Errorf("the port of %q is out of range", spec.URL)
	}
	if spec.BackendRef != nil {
		if keys.Backend, err = c.service(*spec.BackendRef, false); err == nil && parsed.Scheme == "https" && keys.Backend.TLS == nil {
			err = errors.New("an https url with a backendRef needs a BackendTLSPolicy on that Service")
		}
		return keys, err
	}
	if len(parsed.Hostname()) > validation.DNS1123SubdomainMaxLength {
		return keys, fmt.Errorf("the host of %q is too long", spec.URL)
	}
	keys.Port, keys.TLS = uint32(port), &model.Origination{ServerName: parsed.Hostname(), DNSNames: []string{parsed.Hostname()}}
	if spec.CAConfigMap != "" {
		var p *problem
		if keys.TLS.CA, p = c.bundle(c.local(KindConfigMap, spec.CAConfigMap)); p != nil {
			return keys, c.fail(p)
		}
	}
	return keys, nil
}

func claimPath(name v1alpha1.ClaimName) []string {
	if strings.Contains(string(name), "/") {
		return []string{string(name)}
	}
	return strings.Split(string(name), ".")
}

func addressRanges(spec *v1alpha1.AddressRules) (_ *model.AddressRules, failed error) {
	parse := func(texts []v1alpha1.AddressRange) (ranges []netip.Prefix) {
		for _, text := range texts {
			prefix, err := netip.ParsePrefix(string(text))
			if address, notOne := netip.ParseAddr(string(text)); notOne == nil {
				prefix, err = address.Prefix(address.BitLen())
			}
			ranges, failed = append(ranges, prefix.Masked()), cmp.Or(failed, err)
		}
		return ranges
	}
	rules := &model.AddressRules{Allow: parse(spec.Allow), Deny: parse(spec.Deny)}
	return rules, failed
}

func tuningOf(spec *v1alpha1.TrafficPolicySpec) (tuning model.Tuning) {
	if s := spec.CircuitBreaker; s != nil {
		tuning.MaxConnections, tuning.MaxPendingRequests, tuning.MaxRequests = uint32(s.MaxConnections), uint32(s.MaxPendingRequests), uint32(s.MaxRequests)
	}
	if s := spec.Retry; s != nil && s.Budget != nil {
		tuning.RetryBudget = &model.RetryBudget{Percent: uint32(ptr.Deref(s.Budget.Percent, 0)), Minimum: uint32(ptr.Deref(s.Budget.Minimum, 0))}
	}
	if s := spec.OutlierDetection; s != nil {
		tuning.Outliers = &model.Outliers{ConsecutiveErrors: uint32(s.ConsecutiveErrors), MaxPercent: uint32(s.MaxEjectionPercent), EjectionTime: policyDuration(s.EjectionTime)}
	}
	if s := spec.HealthCheck; s != nil {
		tuning.HealthCheck = &model.HealthCheck{
			Path: string(s.Path), Interval: policyDuration(s.Interval), Timeout: policyDuration(s.Timeout), Unhealthy: uint32(s.UnhealthyThreshold), Healthy: uint32(s.HealthyThreshold),
		}
	}
	if s := spec.LoadBalancer; s != nil {
		tuning.Balancing = balancings[s.Type]
	}
	return tuning
}

// length gives 0 for none. The schema admits nothing else that Go cannot read.
func policyDuration(text v1alpha1.Duration) time.Duration {
	parsed, _ := time.ParseDuration(string(text))
	return parsed
}

func lower(name v1alpha1.HeaderName) string { return strings.ToLower(string(name)) }
