package translate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// AnyName is the name in a Ref that stands for all objects of a kind in a namespace. A targetSelector refers to such a Ref.
const AnyName = "*"

// AnyOfKind returns the Ref by which the policies are found whose selectors could select the object.
func (r Ref) AnyOfKind() Ref {
	r.Name = AnyName
	return r
}

// ReferencesOfPolicy returns a Ref for each targetRef and each targetSelector of a TrafficPolicy.
func ReferencesOfPolicy(policy *v1alpha1.TrafficPolicy) []Ref {
	refs := TargetsOfPolicy(policy)
	for _, selector := range policy.Spec.TargetSelectors {
		refs = append(refs, SelectorRef(policy, selector))
	}
	return refs
}

// SelectorRef returns the Ref that stands for the objects among which one of the policy's selectors chooses.
func SelectorRef(policy *v1alpha1.TrafficPolicy, selector v1alpha1.TargetSelector) Ref {
	return localRef(Kind(selector.Kind), policy.Namespace, AnyName)
}

// UnusedSelectors returns the indices of the policy's selectors that select nothing. objectsOf takes a SelectorRef.
func UnusedSelectors(policy *v1alpha1.TrafficPolicy, objectsOf func(Ref) []metav1.Object) (indices []int) {
	for i, selector := range policy.Spec.TargetSelectors {
		selected := func(object metav1.Object) bool {
			return object.GetNamespace() == policy.Namespace && matchesLabels(selector, object.GetLabels())
		}
		if !slices.ContainsFunc(objectsOf(SelectorRef(policy, selector)), selected) {
			indices = append(indices, i)
		}
	}
	return indices
}

// PoliciesOf returns the TrafficPolicies that target a Gateway or a route, by name or by its labels.
func PoliciesOf(target metav1.Object, listers Listers) []*v1alpha1.TrafficPolicy {
	ref := RefTo(target)
	return withSelecting(listers.TrafficPolicies(ref), listers.TrafficPolicies(ref.AnyOfKind()), ref, target.GetLabels())
}

// withSelecting returns the named policies together with the candidates that select the target, oldest first if named is.
func withSelecting(named, candidates []*v1alpha1.TrafficPolicy, target Ref, set labels.Set) []*v1alpha1.TrafficPolicy {
	all := slices.Clip(named)
	for _, policy := range candidates {
		if selects(policy, target, set) && !slices.Contains(named, policy) {
			all = append(all, policy)
		}
	}
	if len(all) > len(named) {
		slices.SortFunc(all, OldestFirst)
	}
	return all
}

func selects(policy *v1alpha1.TrafficPolicy, target Ref, set labels.Set) bool {
	return slices.ContainsFunc(policy.Spec.TargetSelectors, func(selector v1alpha1.TargetSelector) bool {
		return SelectorRef(policy, selector) == target.AnyOfKind() && matchesLabels(selector, set)
	})
}

// matchesLabels does not go through LabelSelectorAsSelector, whose errors would leave a route without its policy.
func matchesLabels(selector v1alpha1.TargetSelector, set labels.Set) bool {
	for key, want := range selector.MatchLabels {
		if value, found := set[key]; !found || value != string(want) {
			return false
		}
	}
	for _, requirement := range selector.MatchExpressions {
		value, holds := set[requirement.Key]
		operator := metav1.LabelSelectorOperator(requirement.Operator)
		if operator == metav1.LabelSelectorOpIn || operator == metav1.LabelSelectorOpNotIn {
			holds = holds && slices.Contains(requirement.Values, v1alpha1.LabelValue(value))
		}
		negated := operator == metav1.LabelSelectorOpNotIn || operator == metav1.LabelSelectorOpDoesNotExist
		if holds == negated {
			return false
		}
	}
	return true
}
