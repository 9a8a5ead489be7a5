package translate

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

// tlsPolicyFor returns the BackendTLSPolicy of a Service's port, or nil: one that names the port, else one
// for the whole Service, and of several the oldest. It passes a verdict on each that it comes across.
func (t *translation) tlsPolicyFor(service Ref, port string) *gatewayv1.BackendTLSPolicy {
	winners := map[gatewayv1.SectionName]*gatewayv1.BackendTLSPolicy{}
	for _, policy := range t.input.services[service.NamespacedName].tlsPolicies {
		for i, target := range TargetsOfTLSPolicy(policy) {
			section := ptr.Deref(policy.Spec.TargetRefs[i].SectionName, "")
			if target != service {
				continue
			}
			var rejected *problem
			winners[section] = cmp.Or(winners[section], policy)
			if winner := winners[section]; winner != policy {
				rejected = problemf(gatewayv1.PolicyReasonConflicted, "%s has the same target and takes precedence", NewRef(KindBackendTLSPolicy, winner))
			} else if section != "" && !t.hasPort(service, string(section)) {
				rejected = problemf(gatewayv1.PolicyReasonTargetNotFound, "%s has no port named %s", service, section)
			}
			t.addTLSPolicyStatus(policy, rejected)
		}
	}
	return cmp.Or(winners[gatewayv1.SectionName(port)], winners[""])
}

func (t *translation) hasPort(service Ref, name string) bool {
	for _, port := range t.input.services[service.NamespacedName].service.Spec.Ports {
		if port.Name == name {
			return true
		}
	}
	return false
}

// judgeTLSPolicy lets a refusal for one target stand over the acceptance for another.
func (t *translation) addTLSPolicyStatus(policy *gatewayv1.BackendTLSPolicy, rejected *problem) {
	ref := NewRef(KindBackendTLSPolicy, policy)
	if _, judged := t.Verdicts[ref]; judged && rejected == nil {
		return
	}
	roots, invalid := t.rootsOf(policy)
	t.Verdicts[ref] = ObjectStatus{policy.UID, policy.Generation, []ParentStatus{{t.ancestor(), withObservedGeneration(policy.Generation, []metav1.Condition{
		newCondition(gatewayv1.PolicyConditionAccepted, cmp.Or(rejected, invalid), "The policy applies"),
		newCondition(gatewayv1.BackendTLSPolicyConditionResolvedRefs, roots.problem, messageResolvedRefs),
	})}}}
}

func (t *translation) ancestor() gatewayv1.ParentReference {
	return gatewayv1.ParentReference{
		Group:     new(gatewayv1.Group(gatewayv1.GroupName)),
		Kind:      new(gatewayv1.Kind(KindGateway)),
		Namespace: new(gatewayv1.Namespace(t.gateway.ref.Namespace)),
		Name:      gatewayv1.ObjectName(t.gateway.ref.Name),
	}
}

// rootsOf gives no PEM and no problem for the system's roots.
func (t *translation) rootsOf(policy *gatewayv1.BackendTLSPolicy) (authorities, *problem) {
	spec := policy.Spec.Validation
	if known := ptr.Deref(spec.WellKnownCACertificates, ""); known == gatewayv1.WellKnownCACertificatesSystem {
		return authorities{}, nil
	} else if known != "" {
		return authorities{}, problemf(gatewayv1.PolicyReasonInvalid, "wellKnownCACertificates %s is not supported: use System", known)
	}
	var refs []gatewayv1.ObjectReference
	for _, ref := range spec.CACertificateRefs {
		refs = append(refs, gatewayv1.ObjectReference{Group: ref.Group, Kind: ref.Kind, Name: ref.Name})
	}
	roots := t.authorities(NewRef(KindBackendTLSPolicy, policy), refs, string(gatewayv1.BackendTLSPolicyReasonInvalidKind))
	if roots.pem == "" {
		return roots, problemf(gatewayv1.BackendTLSPolicyReasonNoValidCACertificate, "There is no valid CA certificate, so requests to the backend fail")
	}
	return roots, nil
}

// origination returns nil for a policy that is not valid.
func (t *translation) origination(policy *gatewayv1.BackendTLSPolicy) *model.Origination {
	roots, invalid := t.rootsOf(policy)
	if invalid != nil {
		return nil
	}
	spec := policy.Spec.Validation
	o := &model.Origination{ServerName: string(spec.Hostname), CA: roots.pem, Client: t.client, Grants: t.clientGrants}
	for _, name := range spec.SubjectAltNames {
		if name.Type == gatewayv1.URISubjectAltNameType {
			o.URIs = append(o.URIs, string(name.URI))
		} else {
			o.DNSNames = append(o.DNSNames, string(name.Hostname))
		}
	}
	if len(spec.SubjectAltNames) == 0 {
		o.DNSNames = []string{o.ServerName}
	}
	return o
}
