package translate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file decides which TrafficPolicy wins each section, and computes the policies' status.

// maxListedOverrides limits the length of the Overridden condition's message.
const maxListedOverrides = 5

// trafficPolicy is a compiled TrafficPolicy, with the facts that its status on this Gateway reports.
type trafficPolicy struct {
	object *v1alpha1.TrafficPolicy
	ref    Ref
	// sections has an entry for each section that the policy sets, unless a mistake leaves it without an effect.
	sections []sectionOfPolicy

	// invalid is the first section that could not be compiled.
	invalid, unresolved *problem
	// badTarget is about a sectionName that does not exist, or that selects a listener which cannot have the policy.
	badTarget *problem
	// wonSection is false if older policies on the same targets have taken every section.
	wonSection bool
	// overrides describes the first sections that an older or a more specific policy has taken.
	overrides sets.Set[string]
}

type sectionOfPolicy struct {
	// index is the section's position in policySections.
	index    int
	compiled compiledSection
	// invalid marks an access rule or a required section that could not be compiled.
	invalid bool
}

// policyAttachment is one section of one policy on one target.
type policyAttachment struct {
	*sectionOfPolicy
	policy *trafficPolicy
	// target is the object, followed by "/" and the sectionName if there is one.
	target string
	// rateLimits are shared by all the rules under the target, so that they share counters.
	rateLimits []*model.RateLimit
}

func newPolicyAttachment(policy *trafficPolicy, section *sectionOfPolicy, target string) *policyAttachment {
	attachment := &policyAttachment{sectionOfPolicy: section, policy: policy, target: target}
	for _, limit := range section.compiled.rateLimits {
		limit.Name = rateLimitName(target, &limit)
		limit.Namespace = policy.object.Namespace
		attachment.rateLimits = append(attachment.rateLimits, &limit)
	}
	return attachment
}

func (a *policyAttachment) section() *policySection { return &policySections[a.index] }

// recordOverride notes, for the policy's status, that winner has taken one of its sections.
// It keeps no more than the status needs, because each of many policies can select each of many routes.
func (p *trafficPolicy) recordOverride(winner *policyAttachment) {
	if winner.policy != p && len(p.overrides) <= maxListedOverrides {
		p.overrides.Insert(fmt.Sprintf("%s overrides %s on %s", winner.policy.ref, winner.section().name, winner.target))
	}
}

// effectivePolicies has the winning policy for each entry of policySections, or nil where no policy sets the section.
type effectivePolicies [len(policySections)]*policyAttachment

func (e *effectivePolicies) isEmpty() bool { return *e == effectivePolicies{} }

// overriddenBy returns e with each section that specific sets replaced, and records the overrides.
func (e effectivePolicies) overriddenBy(specific *effectivePolicies) effectivePolicies {
	for i, winner := range specific {
		if winner == nil {
			continue
		}
		if e[i] != nil {
			e[i].policy.recordOverride(winner)
		}
		e[i] = winner
	}
	return e
}

// without returns e without the sections for which drop is true.
func (e effectivePolicies) without(drop func(*policySection) bool) effectivePolicies {
	for i, attachment := range &e {
		if attachment != nil && drop(attachment.section()) {
			e[i] = nil
		}
	}
	return e
}

func (e *effectivePolicies) withoutAccessRules() effectivePolicies {
	return e.without(func(s *policySection) bool { return s.accessRule })
}

func (e *effectivePolicies) onlyAccessRules() effectivePolicies {
	return e.without(func(s *policySection) bool { return !s.accessRule })
}

// forRule returns e without the sections that the rule's own settings replace.
func (e *effectivePolicies) forRule(rule *model.Rule) effectivePolicies {
	return e.without(func(s *policySection) bool { return s.overriddenBy != nil && s.overriddenBy(rule) })
}

func (e *effectivePolicies) rateLimits() []*model.RateLimit {
	var limits []*model.RateLimit
	for _, attachment := range e {
		if attachment != nil {
			limits = append(limits, attachment.rateLimits...)
		}
	}
	return limits
}

// protection identifies the access rules and rate limits among the policies. It is empty if there are none.
func (e *effectivePolicies) protection() string {
	var text strings.Builder
	for _, attachment := range e {
		if attachment == nil {
			continue
		}
		if attachment.section().accessRule {
			fmt.Fprintln(&text, attachment.policy.ref, attachment.section().name)
		}
		for _, limit := range attachment.rateLimits {
			fmt.Fprintln(&text, limit.Name)
		}
	}
	return text.String()
}

// policyResolver compiles each TrafficPolicy once, however many targets it has.
type policyResolver struct {
	deps     policyDependencies
	compiled map[*v1alpha1.TrafficPolicy]*trafficPolicy
}

func newPolicyResolver(deps policyDependencies) *policyResolver {
	return &policyResolver{deps: deps, compiled: map[*v1alpha1.TrafficPolicy]*trafficPolicy{}}
}

// forTarget compiles the policies of a Gateway or a route. objects is sorted oldest first.
func (r *policyResolver) forTarget(target Ref, labels map[string]string, objects []*v1alpha1.TrafficPolicy) targetPolicies {
	t := targetPolicies{target: target}
	if len(objects) == 0 {
		return t
	}
	t.bySection = map[string][]*trafficPolicy{}
	ofWhole := make([]*trafficPolicy, 0, len(objects))
	for _, object := range objects {
		policy := r.compiled[object]
		if policy == nil {
			policy = compilePolicy(object, r.deps)
			r.compiled[object] = policy
		}
		names := sectionNamesOf(policy, target)
		if slices.Contains(names, "") || selects(object, target, labels) {
			ofWhole = append(ofWhole, policy)
		}
		for i, name := range names {
			if name != "" && slices.Index(names, name) == i {
				t.bySection[name] = append(t.bySection[name], policy)
				t.sectionTargets = append(t.sectionTargets, sectionTarget{policy: policy, name: name})
			}
		}
	}
	t.bySection[""] = ofWhole
	t.whole = t.oldestWins("")
	return t
}

func compilePolicy(object *v1alpha1.TrafficPolicy, deps policyDependencies) *trafficPolicy {
	policy := &trafficPolicy{object: object, ref: NewRef(KindTrafficPolicy, object), overrides: sets.New[string]()}
	compiler := &policyCompiler{deps: deps, policy: policy.ref}
	for i := range policySections {
		section := &policySections[i]
		if !section.isSet(&object.Spec) {
			continue
		}
		compiled, err := section.compile(compiler, &object.Spec)
		entry := sectionOfPolicy{index: i}
		switch {
		case err == nil:
			entry.compiled = compiled
		case section.accessRule || section.required:
			entry.invalid = true
			policy.invalid = cmp.Or(policy.invalid, problemf(gatewayv1.PolicyReasonInvalid,
				"%s: %v. The policy fails closed, so traffic to its targets is rejected", section.name, err))
		case section.loosensAccessRules:
			// It keeps its precedence, because the section of a wider policy could let in more than this one was meant to.
			policy.invalid = cmp.Or(policy.invalid, problemf(gatewayv1.PolicyReasonInvalid, "%s: %v. Its targets get the default", section.name, err))
		case !errors.As(err, new(unresolvedRefError)):
			policy.invalid = cmp.Or(policy.invalid, problemf(gatewayv1.PolicyReasonInvalid, "%s: %v. The section has no effect", section.name, err))
			continue
		default:
			// The compiler has recorded the reference for the ResolvedRefs condition, and the section has no effect.
			continue
		}
		policy.sections = append(policy.sections, entry)
	}
	policy.unresolved = compiler.unresolved
	return policy
}

// targetPolicies holds the policies that target one Gateway or route, or one of its listeners or rules.
type targetPolicies struct {
	target Ref
	// bySection has the policies for each sectionName, oldest first. The empty string stands for all of the target.
	bySection      map[string][]*trafficPolicy
	sectionTargets []sectionTarget
	// whole has the winners among the policies that have no sectionName.
	whole effectivePolicies
}

// sectionTarget is a listener or a rule that a policy names.
type sectionTarget struct {
	policy *trafficPolicy
	name   string
}

// forSectionName returns the effective policies of a listener or a rule. The name is empty for an unnamed rule.
func (t *targetPolicies) forSectionName(name string) effectivePolicies {
	if name == "" {
		return t.whole
	}
	specific := t.oldestWins(name)
	return t.whole.overriddenBy(&specific)
}

// oldestWins gives each section to the oldest policy that has exactly this sectionName.
func (t *targetPolicies) oldestWins(sectionName string) effectivePolicies {
	var winners effectivePolicies
	for _, policy := range t.bySection[sectionName] {
		if len(policy.sections) == 0 {
			policy.wonSection = true
		}
		for i, section := range policy.sections {
			if older := winners[section.index]; older != nil {
				policy.recordOverride(older)
				continue
			}
			target := strings.TrimSuffix(t.target.String()+"/"+sectionName, "/")
			winners[section.index] = newPolicyAttachment(policy, &policy.sections[i], target)
			policy.wonSection = true
		}
	}
	return winners
}

// checkSectionNames reports the policies whose sectionName is not one of the target's listeners or rules.
func (t *targetPolicies) checkSectionNames(existing []string) {
	for _, section := range t.sectionTargets {
		if policy := section.policy; !slices.Contains(existing, section.name) {
			policy.badTarget = cmp.Or(policy.badTarget, problemf(gatewayv1.PolicyReasonTargetNotFound,
				"%s has no listener or rule named %s", t.target, section.name))
		}
	}
}

// sectionNamesOf returns the sectionName of each of the policy's targetRefs to the object. The empty string stands for all of it.
func sectionNamesOf(p *trafficPolicy, target Ref) []string {
	var names []string
	for _, ref := range p.object.Spec.TargetRefs {
		if localRef(Kind(ref.Kind), p.ref.Namespace, ref.Name) == target {
			names = append(names, string(ref.SectionName))
		}
	}
	return names
}

// addStatuses adds the status of every TrafficPolicy that targets the Gateway or one of its routes.
func (r *policyResolver) addStatuses(statuses map[Ref]ObjectStatus, gateway Ref) {
	for object, policy := range r.compiled {
		if policy.ref.Kind != KindTrafficPolicy {
			continue
		}
		status := policyStatus(object, gateway, policy.conditions())
		status.Agents = policy.agentUse()
		statuses[policy.ref] = status
	}
}

func (p *trafficPolicy) conditions() []metav1.Condition {
	var overridden, conflicted *problem
	if overrides := sets.List(p.overrides); len(overrides) > 0 {
		text := strings.Join(overrides[:min(len(overrides), maxListedOverrides)], "; ")
		if len(overrides) > maxListedOverrides {
			text += "; and more"
		}
		overridden = problemf(v1alpha1.ReasonOverridden, "%s", text)
		if !p.wonSection {
			conflicted = problemf(gatewayv1.PolicyReasonConflicted, "%s", overridden.message)
		}
	}
	conditions := []metav1.Condition{
		newCondition(gatewayv1.PolicyConditionAccepted, cmp.Or(conflicted, p.invalid, p.badTarget), messagePolicyApplies),
		newCondition(gatewayv1.RouteConditionResolvedRefs, p.unresolved, messageResolvedRefs),
	}
	conditions = append(conditions, insecureBackendTLSCondition(&p.object.Spec)...)
	return append(conditions, warningCondition(v1alpha1.ConditionOverridden, overridden)...)
}
