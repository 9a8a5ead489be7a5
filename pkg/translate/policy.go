package translate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// A section is a part of a TrafficPolicy that one policy wins whole.
type section int

const (
	// The guards come first. Those of a route add to those of its Gateway.
	addressRules section = iota
	jwt
	apiKey
	basicAuth
	externalAuth
	guardSections
)

const (
	// These decide how a backend is treated.
	retry = guardSections + iota
	circuitBreaker
	outlierDetection
	healthCheck
	loadBalancer

	rateLimits
	maxRequestBytes
	compression
	clientAddress
	tracing
	sections
)

var sectionNames = [sections]string{
	"addressRules", "jwt", "apiKey", "basicAuth", "externalAuth", "retry", "circuitBreaker", "outlierDetection", "healthCheck", "loadBalancer",
	"rateLimits", "maxRequestBytes", "compression", "clientAddress", "tracing",
}

func sectionsOf(s *v1alpha1.TrafficPolicySpec) [sections]bool {
	return [sections]bool{
		addressRules: s.AddressRules != nil, jwt: s.JWT != nil, apiKey: s.APIKey != nil, basicAuth: s.BasicAuth != nil, externalAuth: s.ExternalAuth != nil,
		retry: s.Retry != nil, circuitBreaker: s.CircuitBreaker != nil, outlierDetection: s.OutlierDetection != nil,
		healthCheck: s.HealthCheck != nil, loadBalancer: s.LoadBalancer != nil,
		rateLimits: len(s.RateLimits) > 0, maxRequestBytes: s.MaxRequestBytes != nil, compression: s.Compression != nil,
		clientAddress: s.ClientAddress != nil, tracing: s.Tracing != nil,
	}
}

// SectionsOf names those that the policy has.
func SectionsOf(policy *v1alpha1.TrafficPolicy) (names []string) {
	for s, has := range sectionsOf(&policy.Spec) {
		if has {
			names = append(names, sectionNames[s])
		}
	}
	return names
}

// HasAccessRules reports whether the policy restricts who may send requests: by address, or by any kind of authentication.
func HasAccessRules(policy *v1alpha1.TrafficPolicy) bool {
	has := sectionsOf(&policy.Spec)
	return slices.Contains(has[:guardSections], true)
}

// policyReferences names the objects in a TrafficPolicy's namespace that the policy refers to.
type policyReferences struct {
	secrets    []v1alpha1.ObjectName
	configMaps []v1alpha1.ObjectName
	services   []v1alpha1.ServiceReference
}

func referencesOf(spec *v1alpha1.TrafficPolicySpec) (refs policyReferences) {
	if spec.APIKey != nil {
		refs.secrets = append(refs.secrets, spec.APIKey.SecretRef.Name)
	}
	if spec.BasicAuth != nil {
		refs.secrets = append(refs.secrets, spec.BasicAuth.SecretRef.Name)
	}
	if spec.JWT != nil && spec.JWT.JWKS.BackendRef != nil {
		refs.services = append(refs.services, *spec.JWT.JWKS.BackendRef)
	}
	if spec.JWT != nil && spec.JWT.JWKS.CAConfigMap != "" {
		refs.configMaps = append(refs.configMaps, spec.JWT.JWKS.CAConfigMap)
	}
	if spec.ExternalAuth != nil {
		refs.services = append(refs.services, spec.ExternalAuth.BackendRef)
	}
	if spec.Tracing != nil {
		refs.services = append(refs.services, spec.Tracing.BackendRef)
	}
	return refs
}

// A policy is a TrafficPolicy, and what has become of it on this Gateway.
type policy struct {
	*v1alpha1.TrafficPolicy
	ref Ref
	compiled
	// won says that no older policy has taken all of its sections. losses tell who has taken any, older or more specific.
	won    bool
	losses sets.Set[string]
	// misplaced is about a section of a target that does not exist, or cannot have the policy.
	misplaced *problem
}

// A claim is a policy's on one of its targets.
type policyAttachment struct {
	*policy
	target string
	limits []*model.RateLimit
}

// A tier has the winner of each section, or nil.
type effectivePolicies [sections]*policyAttachment

// policiesAt settles the policies whose target is exactly the object's section, or with "" the whole of it.
func (t *translation) policiesAt(target Ref, name string) (winners effectivePolicies) {
	objects := t.targeting[target]
	if len(objects) == 0 {
		return winners
	}
	for _, object := range objects {
		p := t.policy(object)
		if !slices.Contains(p.sectionsOf(target), name) {
			continue
		}
		c, has := &policyAttachment{policy: p, target: strings.TrimSuffix(target.String()+"/"+name, "/")}, sectionsOf(&p.Spec)
		p.won = p.won || !slices.Contains(has[:], true)
		for s := range sections {
			if has[s] && winners[s] == nil {
				winners[s], p.won = c, true
			} else if has[s] {
				p.lose(s, winners[s])
			}
		}
	}
	return winners
}

func (t *translation) policy(object *v1alpha1.TrafficPolicy) *policy {
	ref := NewRef(KindTrafficPolicy, object)
	if t.policies[ref] == nil {
		t.policies[ref] = &policy{TrafficPolicy: object, ref: ref, compiled: t.compile(ref, &object.Spec), losses: sets.New[string]()}
	}
	return t.policies[ref]
}

// sectionsOf returns the names of the target's sections that the policy is for.
func (p *policy) sectionsOf(target Ref) (names []string) {
	for i, ref := range TargetsOfPolicy(p.TrafficPolicy) {
		if ref == target {
			names = append(names, string(p.Spec.TargetRefs[i].SectionName))
		}
	}
	return names
}

func (p *policy) lose(s section, to *policyAttachment) {
	if to.policy != p {
		p.losses.Insert(sectionNames[s] + " to " + to.ref.String() + " on " + to.target)
	}
}

// refine lays the policies of a listener or a rule over those of the whole object. A rule may have no name.
func (t *translation) refine(wide effectivePolicies, target Ref, name string) effectivePolicies {
	if name == "" {
		return wide
	}
	return overlay(wide, t.policiesAt(target, name), 0)
}

// overlay lets the narrower tier win each section from the given one on.
func overlay(wide, narrow effectivePolicies, from section) effectivePolicies {
	for s := from; s < sections; s++ {
		if wide[s] != nil && narrow[s] != nil {
			wide[s].lose(s, narrow[s])
		}
		narrow[s] = cmp.Or(narrow[s], wide[s])
	}
	return narrow
}

func (t *translation) checkSections(target Ref, existing []string) {
	for _, object := range t.targeting[target] {
		p := t.policy(object)
		for _, name := range p.sectionsOf(target) {
			if name != "" && !slices.Contains(existing, name) {
				p.misplaced = cmp.Or(p.misplaced, problemf(gatewayv1.PolicyReasonTargetNotFound, "%s has no listener or rule named %s", target, name))
			}
		}
	}
}

func (t *translation) addPolicyStatuses() {
	const listed = 5
	for ref, p := range t.policies {
		var overridden, conflicted, invalid *problem
		if losses := slices.Sorted(maps.Keys(p.losses)); len(losses) > 0 {
			text := strings.Join(losses[:min(len(losses), listed)], "; ")
			if len(losses) > listed {
				text += "; and more"
			}
			overridden = problemf(v1alpha1.ReasonOverridden, "It loses %s", text)
			if !p.won {
				conflicted = problemf(gatewayv1.PolicyReasonConflicted, "%s", overridden.message)
			}
		}
		if broken := cmp.Or(p.broken[:]...); broken != nil {
			invalid = problemf(gatewayv1.PolicyReasonInvalid, "%s. What it covers is closed", broken.message)
		}
		t.Verdicts[ref] = ObjectStatus{p.UID, p.Generation, []ParentStatus{{t.ancestor(), withObservedGeneration(p.Generation, append([]metav1.Condition{
			newCondition(gatewayv1.PolicyConditionAccepted, cmp.Or(conflicted, invalid, p.misplaced), "The policy applies"),
			newCondition(gatewayv1.RouteConditionResolvedRefs, p.unresolved, messageResolvedRefs),
		}, warningCondition(v1alpha1.ConditionOverridden, overridden)...))}}}
	}
}
