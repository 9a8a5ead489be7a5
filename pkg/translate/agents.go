package translate

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/keypairs"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file collects what a Gateway needs from the proxies' agents, beyond Envoy's configuration.

const (
	// These limit the providers that each agent probes. Any other one is fetched when a request needs it, and has no status.
	maxProbedProviders    = 256
	maxProbedPerNamespace = 16
	// maxStoreBytes is the room that the proxy Secret has beside the largest saved configuration.
	maxStoreBytes       = 16 << 10
	defaultStoreTimeout = 5 * time.Millisecond
)

// AgentUse says what one TrafficPolicy needs from the agents. The zero value is nothing.
type AgentUse struct {
	// Authenticates is true if the agents check passwords or sessions, and SharesLimits if they count for the whole Gateway.
	Authenticates, SharesLimits bool
	// ProviderID and ClientID identify the policy's OpenID Connect provider and client in the agents' reports.
	ProviderID, ClientID string
}

// UseRateLimitStoreOf adds the store of the Gateway's instance, which may be nil. It must be called before DataRefs is used.
func (in *Input) UseRateLimitStoreOf(instance *v1alpha1.GatewayInstance) {
	if instance == nil || instance.Spec.RateLimitStore == nil {
		return
	}
	in.instance = instance
	if ref := instance.Spec.RateLimitStore.SecretRef; ref != nil {
		in.DataRefs = append(in.DataRefs, localRef(KindSecret, instance.Namespace, ref.Name))
		slices.SortFunc(in.DataRefs, compareRefs)
		in.DataRefs = slices.Compact(in.DataRefs)
	}
}

func (p *trafficPolicy) agentUse() (use AgentUse) {
	for _, section := range p.sections {
		compiled := section.compiled
		use.Authenticates = use.Authenticates || compiled.passwordsByAgent || compiled.oidc != nil
		use.SharesLimits = use.SharesLimits || slices.ContainsFunc(compiled.rateLimits, func(limit model.RateLimit) bool { return limit.Shared })
		if oidc := compiled.oidc; oidc != nil {
			use.ProviderID = oidc.Settings.Provider.ReportID()
			use.ClientID = oidc.Settings.ReportID(string(oidc.ClientSecret))
		}
	}
	return use
}

func agentNeeds(input *Input, policies *policyResolver) (needs model.AgentNeeds) {
	probed := map[string]bool{}
	byNamespace := map[string]int{}
	for _, object := range slices.SortedFunc(maps.Keys(policies.compiled), OldestFirst) {
		policy := policies.compiled[object]
		use := policy.agentUse()
		needs.Authenticates = needs.Authenticates || use.Authenticates
		needs.SharesLimits = needs.SharesLimits || use.SharesLimits
		if use.ProviderID == "" || probed[use.ProviderID] || len(probed) >= maxProbedProviders || byNamespace[object.Namespace] >= maxProbedPerNamespace {
			continue
		}
		probed[use.ProviderID] = true
		byNamespace[object.Namespace]++
		for _, section := range policy.sections {
			if oidc := section.compiled.oidc; oidc != nil {
				needs.Providers = append(needs.Providers, oidc.Settings.Provider)
			}
		}
	}
	if input.instance != nil {
		var err error
		needs.Store, err = compileStore(input)
		if err != nil {
			needs.StoreProblem = err.Error()
		}
	}
	return needs
}

func compileStore(input *Input) (*proxypod.Store, error) {
	instance := input.instance
	spec := instance.Spec.RateLimitStore
	_, port, _ := net.SplitHostPort(spec.Address)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, fmt.Errorf("the port of %q is out of range", spec.Address)
	}
	store := &proxypod.Store{
		Address:   spec.Address,
		TLS:       spec.TLS,
		KeyPrefix: "gatehouse:" + string(instance.UID) + ":",
		Timeout:   cmp.Or(policyDuration(spec.Timeout), defaultStoreTimeout),
	}
	if spec.SecretRef == nil {
		return store, nil
	}
	ref := localRef(KindSecret, instance.Namespace, spec.SecretRef.Name)
	secret := input.Secrets[ref.NamespacedName]
	if err := CheckRead(ref, secret); err != nil {
		return nil, err
	}
	if err := readStoreSecret(store, secret.Data); err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	return store, nil
}

func readStoreSecret(store *proxypod.Store, data map[string][]byte) error {
	store.Username = secretText(data[corev1.BasicAuthUsernameKey])
	store.Password = secretText(data[corev1.BasicAuthPasswordKey])
	if ca := data[CABundleKey]; len(ca) > 0 {
		bundle := keypairs.ParseBundle(ca)
		if bundle.Err != nil {
			return fmt.Errorf("%s %w", CABundleKey, bundle.Err)
		}
		store.CA = bundle.PEM
	}
	store.Certificate = string(keypairs.StripBOM(data[corev1.TLSCertKey]))
	store.Key = string(keypairs.StripBOM(data[corev1.TLSPrivateKeyKey]))
	if store.Certificate+store.Key != "" {
		if _, err := tls.X509KeyPair([]byte(store.Certificate), []byte(store.Key)); err != nil {
			return fmt.Errorf("tls.crt and tls.key are not a key pair: %w", err)
		}
	}
	store.TLS = store.TLS || store.CA+store.Certificate != ""
	if store.Password+store.CA+store.Certificate == "" {
		return fmt.Errorf("it has none of the entries password, %s and tls.crt", CABundleKey)
	}
	// Quoting counts what JSON adds.
	if size := len(strconv.QuoteToASCII(store.Username + store.Password + store.CA + store.Certificate + store.Key)); size > maxStoreBytes {
		return fmt.Errorf("its entries have %d bytes, and the limit is %d", size, maxStoreBytes)
	}
	return nil
}
