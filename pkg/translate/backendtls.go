package translate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// tlsPolicyResolver chooses the BackendTLSPolicy for a Service port, and tracks the status of each policy that it sees.
type tlsPolicyResolver struct {
	certificates *certificateResolver
	client       certificate
	seen         map[*gatewayv1.BackendTLSPolicy]*tlsPolicy
	// chosen has the policy for each sectionName of a Service. All references to the Service share it.
	chosen map[*corev1.Service]map[string]*tlsPolicy
}

// tlsPolicy is a BackendTLSPolicy with its references resolved.
type tlsPolicy struct {
	ref Ref
	// origination is nil if the policy is invalid.
	origination         *model.Origination
	invalid, unresolved *problem
	// rejected is why the policy does not apply to one of its targets. It is reported even if the policy applies to others.
	rejected *problem
}

func newTLSPolicyResolver(certificates *certificateResolver, client certificate) *tlsPolicyResolver {
	return &tlsPolicyResolver{
		certificates: certificates,
		client:       client,
		seen:         map[*gatewayv1.BackendTLSPolicy]*tlsPolicy{},
		chosen:       map[*corev1.Service]map[string]*tlsPolicy{},
	}
}

// forPort returns the policy for the named port of a Service, or nil. policies are sorted oldest first.
// A policy for the port wins over one for the whole Service, and otherwise the oldest wins.
func (r *tlsPolicyResolver) forPort(service *corev1.Service, policies []*gatewayv1.BackendTLSPolicy, portName string) *tlsPolicy {
	if len(policies) == 0 {
		return nil
	}
	bySection := cached(r.chosen, nil, service, func() map[string]*tlsPolicy { return r.choose(service, policies) })
	return cmp.Or(bySection[portName], bySection[""])
}

func (r *tlsPolicyResolver) choose(service *corev1.Service, policies []*gatewayv1.BackendTLSPolicy) map[string]*tlsPolicy {
	serviceRef := NewRef(KindService, service)
	bySection := map[string]*tlsPolicy{}
	for _, object := range policies {
		for i, target := range TargetsOfTLSPolicy(object) {
			if target != serviceRef {
				continue
			}
			policy := r.resolve(object)
			section := string(ptr.Deref(object.Spec.TargetRefs[i].SectionName, ""))
			winner := cmp.Or(bySection[section], policy)
			bySection[section] = winner
			if winner != policy {
				policy.rejected = problemf(gatewayv1.PolicyReasonConflicted, "%s has the same target and takes precedence", winner.ref)
			} else if section != "" && !hasNamedPort(service, section) {
				policy.rejected = problemf(gatewayv1.PolicyReasonTargetNotFound, "%s has no port named %s", serviceRef, section)
			}
		}
	}
	return bySection
}

func hasNamedPort(service *corev1.Service, name string) bool {
	return slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Name == name })
}

func (r *tlsPolicyResolver) resolve(object *gatewayv1.BackendTLSPolicy) *tlsPolicy {
	if policy := r.seen[object]; policy != nil {
		return policy
	}
	policy := &tlsPolicy{ref: NewRef(KindBackendTLSPolicy, object)}
	r.seen[object] = policy

	bundle := r.certificates.caBundle(policy.ref, caCertificateRefs(object), string(gatewayv1.BackendTLSPolicyReasonInvalidKind))
	policy.unresolved = bundle.unresolved
	wellKnown := ptr.Deref(object.Spec.Validation.WellKnownCACertificates, "")
	switch {
	case object.Spec.Validation.Hostname == "":
		policy.invalid = problemf(gatewayv1.PolicyReasonInvalid,
			"The policy has no validation.hostname, as in version v1alpha2, so requests to the backend fail. Install Gateway API 1.2 or later")
	case wellKnown != "" && wellKnown != gatewayv1.WellKnownCACertificatesSystem:
		policy.invalid = problemf(gatewayv1.PolicyReasonInvalid, "wellKnownCACertificates %s is not supported: use System", wellKnown)
	case wellKnown == "" && bundle.pem == "":
		policy.invalid = problemf(gatewayv1.BackendTLSPolicyReasonNoValidCACertificate,
			"There is no valid CA certificate, so requests to the backend fail")
	default:
		policy.origination = newOrigination(&object.Spec.Validation, bundle.pem, r.client)
	}
	return policy
}

// newOrigination uses the system's CA certificates if caPEM is empty.
func newOrigination(spec *gatewayv1.BackendTLSPolicyValidation, caPEM string, client certificate) *model.Origination {
	origination := &model.Origination{ServerName: string(spec.Hostname), CA: caPEM, Client: client.pair, Grants: client.grants}
	for _, name := range spec.SubjectAltNames {
		if name.Type == gatewayv1.URISubjectAltNameType {
			origination.URIs = append(origination.URIs, string(name.URI))
		} else {
			origination.DNSNames = append(origination.DNSNames, string(name.Hostname))
		}
	}
	if len(spec.SubjectAltNames) == 0 {
		origination.DNSNames = []string{origination.ServerName}
	}
	return origination
}

// addStatuses adds the status of every BackendTLSPolicy that targets a Service in use.
func (r *tlsPolicyResolver) addStatuses(statuses map[Ref]ObjectStatus, gateway Ref) {
	for object, policy := range r.seen {
		statuses[policy.ref] = policyStatus(object, gateway, append([]metav1.Condition{
			newCondition(gatewayv1.PolicyConditionAccepted, cmp.Or(policy.rejected, policy.invalid), messagePolicyApplies),
			newCondition(gatewayv1.BackendTLSPolicyConditionResolvedRefs, policy.unresolved, messageResolvedRefs),
		}, warningCondition(v1alpha1.ConditionFieldIgnored, ignoredInTLSPolicy(object))...))
	}
}
