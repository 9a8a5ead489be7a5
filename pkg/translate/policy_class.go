package translate

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file puts the policy of a Gateway's class under the Gateway's own policies.

// policyOfClass returns the class's policy in the form of a TrafficPolicy without targets, or nil. The parameters may be nil.
func policyOfClass(parameters *v1alpha1.GatewayClassParameters) *v1alpha1.TrafficPolicy {
	if parameters == nil || parameters.Spec.Policy == nil {
		return nil
	}
	meta := metav1.ObjectMeta{Namespace: parameters.Spec.PolicyNamespace, Name: parameters.Name, CreationTimestamp: parameters.CreationTimestamp}
	return &v1alpha1.TrafficPolicy{ObjectMeta: meta, Spec: *parameters.Spec.Policy}
}

// CheckClassParameters returns an error for a mistake that shows without any other object.
func CheckClassParameters(parameters *v1alpha1.GatewayClassParameters) error {
	if parameters.Spec.Policy == nil || parameters.Spec.PolicyNamespace != "" {
		return nil
	}
	if refs := referencesOf(parameters.Spec.Policy); len(refs.secrets)+len(refs.configMaps)+len(refs.services) > 0 {
		return fmt.Errorf("the policy of GatewayClassParameters %s names a Secret, a ConfigMap or a Service, so it needs policyNamespace", parameters.Name)
	}
	return nil
}

// classPolicy is the compiled policy of a Gateway's class. Its zero value stands for none.
type classPolicy struct {
	policy   *trafficPolicy
	sections effectivePolicies
}

// forClass compiles the result of policyOfClass.
func (r *policyResolver) forClass(object *v1alpha1.TrafficPolicy) classPolicy {
	if object == nil {
		return classPolicy{}
	}
	class := classPolicy{policy: compilePolicy(object, r.deps)}
	class.policy.ref = Ref{Kind: KindGatewayClassParameters, NamespacedName: types.NamespacedName{Name: object.Name}}
	r.compiled[object] = class.policy
	for i, section := range class.policy.sections {
		class.sections[section.index] = newPolicyAttachment(class.policy, &class.policy.sections[i], r.deps.gateway.String())
	}
	return class
}

// under returns the class's sections with those of a Gateway or a listener in their place, where that is allowed.
func (c classPolicy) under(own effectivePolicies) effectivePolicies {
	if c.policy == nil {
		return own
	}
	accessRules := c.sections.onlyAccessRules()
	for i, attachment := range &own {
		if attachment != nil && attachment.section().loosensAccessRules && !accessRules.isEmpty() {
			attachment.policy.overrides.Insert(fmt.Sprintf("%s has access rules, so only it can set %s", c.policy.ref, attachment.section().name))
			own[i] = nil
		}
	}
	return c.sections.overriddenBy(&own)
}

// enforce adds the class's access rules that a Gateway's own have replaced. It returns a problem if both cannot apply.
func (c classPolicy) enforce(policies *effectivePolicies, rules *model.AccessPolicy) *problem {
	for i, ofClass := range c.sections.onlyAccessRules() {
		own := policies[i]
		if ofClass == nil || own == ofClass {
			continue
		}
		if ofClass.invalid {
			return ofClass.cannotBeApplied()
		}
		name := ofClass.section().name
		if own == nil {
			return problemf(v1alpha1.ReasonPolicyInvalid, "%s requires %s, which only an HTTP or HTTPS listener can apply", c.policy.ref, name)
		}
		var required model.AccessPolicy
		ofClass.compiled.applyToAccessRules(&required)
		if required.Addresses == nil {
			own.policy.badTarget = problemf(gatewayv1.PolicyReasonInvalid,
				"%s sets %s too, and a listener cannot apply both, so traffic is rejected. Attach this policy to routes instead", c.policy.ref, name)
			return own.cannotBeApplied()
		}
		rules.Addresses = intersect(rules.Addresses, required.Addresses)
	}
	c.withholdAPIKey(policies, rules)
	return nil
}

// withholdAPIKey keeps the class's API key from a tenant's authorization service, since it is valid on other Gateways too.
func (c classPolicy) withholdAPIKey(policies *effectivePolicies, rules *model.AccessPolicy) {
	var ofClass, ofTenant model.AccessPolicy
	for i, attachment := range policies.onlyAccessRules() {
		if attachment == nil {
			continue
		}
		if attachment == c.sections[i] {
			attachment.compiled.applyToAccessRules(&ofClass)
		} else {
			attachment.compiled.applyToAccessRules(&ofTenant)
		}
	}
	if ofTenant.External != nil {
		rules.External = withholdAPIKey(&ofTenant, &ofClass).External
	}
}

// intersect returns rules that allow the addresses that both allow.
func intersect(a, b *model.AddressRules) *model.AddressRules {
	both := &model.AddressRules{Deny: slices.Concat(a.Deny, b.Deny)}
	if len(a.Allow) == 0 || len(b.Allow) == 0 {
		both.Allow = slices.Concat(a.Allow, b.Allow)
		return both
	}
	// Of two ranges that overlap, one contains the other.
	both.Allow = slices.Concat(rangesWithin(a.Allow, b.Allow), rangesWithin(b.Allow, a.Allow))
	slices.SortFunc(both.Allow, netip.Prefix.Compare)
	both.Allow = slices.Compact(both.Allow)
	if len(both.Allow) == 0 {
		// An empty list would allow everyone.
		both.Deny = []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0), netip.PrefixFrom(netip.IPv6Unspecified(), 0)}
	}
	return both
}

// rangesWithin returns the ranges that one of the outer ones contains.
func rangesWithin(ranges, outer []netip.Prefix) []netip.Prefix {
	return slices.DeleteFunc(slices.Clone(ranges), func(inner netip.Prefix) bool {
		return !slices.ContainsFunc(outer, func(wider netip.Prefix) bool { return wider.Bits() <= inner.Bits() && wider.Overlaps(inner) })
	})
}

// problem describes what is wrong with the policy, for the Gateway's status. The parameters have no status of their own.
func (c classPolicy) problem() *problem {
	if c.policy == nil {
		return nil
	}
	cause := cmp.Or(c.policy.invalid, c.policy.unresolved, c.policy.badTarget)
	if cause == nil {
		return nil
	}
	return problemf(cause.reason, "%s: %s", c.policy.ref, cause.message)
}
