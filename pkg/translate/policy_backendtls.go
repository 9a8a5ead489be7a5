package translate

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// compileBackendTLS cannot fail, so no mistake leaves a backend in cleartext.
func compileBackendTLS(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.BackendTLS
	origination := &model.Origination{ServerName: string(spec.Hostname), SkipVerify: spec.InsecureSkipVerify}
	for _, fingerprint := range spec.PinnedCertificates {
		origination.Pins = append(origination.Pins, strings.ToLower(strings.ReplaceAll(fingerprint, ":", "")))
	}
	return compiledSection{backendTLS: origination}, nil
}

// backendTLS returns the policy that sets backendTLS, or nil.
func (e *effectivePolicies) backendTLS() *policyAttachment {
	for _, attachment := range e {
		if attachment != nil && attachment.compiled.backendTLS != nil {
			return attachment
		}
	}
	return nil
}

// applyBackendTLSToRule includes the mirrors, because they receive the same requests.
func applyBackendTLSToRule(rule *model.Rule, policies *effectivePolicies, backends backendSet) {
	attachment := policies.backendTLS()
	if attachment == nil {
		return
	}
	rule.Destinations = applyBackendTLS(rule.Destinations, policies, backends)
	rule.Mirrors = slices.Clone(rule.Mirrors)
	for i, mirror := range rule.Mirrors {
		rule.Mirrors[i].Backend = attachment.withTLS(mirror.Backend, backends)
	}
}

func applyBackendTLS(destinations []model.Destination, policies *effectivePolicies, backends backendSet) []model.Destination {
	attachment := policies.backendTLS()
	if attachment == nil {
		return destinations
	}
	destinations = slices.Clone(destinations)
	for i, destination := range destinations {
		destinations[i].Backend = attachment.withTLS(destination.Backend, backends)
	}
	return destinations
}

// withTLS returns the variant of the backend that has the policy's TLS, unless a BackendTLSPolicy has given it some.
// A backend whose BackendTLSPolicy is invalid is nil, and stays so.
func (a *policyAttachment) withTLS(backend *model.Backend, backends backendSet) *model.Backend {
	if backend != nil && backend.TLS != nil {
		a.policy.overrides.Insert(fmt.Sprintf("The BackendTLSPolicy of Service %s/%s overrides backendTLS", backend.Name.Namespace, backend.Name.Name))
		return backend
	}
	return backends.variant(backend, clusterNameSuffix([]*policyAttachment{a}), func(b *model.Backend) { b.TLS = a.compiled.backendTLS })
}

func insecureBackendTLSCondition(spec *policySpec) []metav1.Condition {
	if spec.BackendTLS == nil || !spec.BackendTLS.InsecureSkipVerify {
		return nil
	}
	return warningCondition(v1alpha1.ConditionInsecureBackendTLS, problemf(v1alpha1.ReasonVerificationSkipped,
		"backendTLS.insecureSkipVerify accepts any certificate, so the identity of the backends is not checked"))
}
