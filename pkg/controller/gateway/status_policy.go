package gateway

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// maxAncestors is the limit of a policy's status.
const maxAncestors = 16

func (c *Controller) syncBackendTLSPolicyStatus(ctx context.Context, ref translate.Ref) error {
	policy := c.listers.BackendTLSPolicies.Get(ref.NamespacedName)
	if policy == nil {
		return nil
	}
	var stored parentStatuses
	for _, ancestor := range policy.Status.Ancestors {
		stored = append(stored, gatewayv1.RouteParentStatus{
			ParentRef:      ancestor.AncestorRef,
			ControllerName: ancestor.ControllerName,
			Conditions:     ancestor.Conditions,
		})
	}
	ours, ready := c.entriesFor(ref, policy, stored)
	entries := mergeEntries(stored, ours, c.config.ControllerName, maxAncestors)
	if !ready || equality.Semantic.DeepEqual(entries, stored) {
		return nil
	}

	changed := *policy
	changed.Status.Ancestors = []gatewayv1.PolicyAncestorStatus{}
	for _, entry := range entries {
		changed.Status.Ancestors = append(changed.Status.Ancestors, gatewayv1.PolicyAncestorStatus{
			AncestorRef:    entry.ParentRef,
			ControllerName: entry.ControllerName,
			Conditions:     entry.Conditions,
		})
	}
	_, err := c.config.GatewayAPI.GatewayV1().BackendTLSPolicies(ref.Namespace).UpdateStatus(ctx, &changed, updateOptions)
	return err
}

func (c *Controller) syncTrafficPolicyStatus(ctx context.Context, ref translate.Ref) error {
	policy := c.listers.TrafficPolicies.Get(ref.NamespacedName)
	if policy == nil {
		return nil
	}
	var stored parentStatuses
	for _, ancestor := range policy.Status.Ancestors {
		stored = append(stored, gatewayv1.RouteParentStatus{
			ParentRef:      asParentRef(ancestor.AncestorRef),
			ControllerName: gatewayv1.GatewayController(ancestor.ControllerName),
			Conditions:     ancestor.Conditions,
		})
	}
	ours, ready := c.entriesFor(ref, policy, stored)
	entries := mergeEntries(stored, append(ours, c.missingTargetEntries(policy, stored)...), c.config.ControllerName, maxAncestors)
	if !ready || equality.Semantic.DeepEqual(entries, stored) {
		return nil
	}

	changed := *policy
	changed.Status.Ancestors = nil
	for _, entry := range entries {
		changed.Status.Ancestors = append(changed.Status.Ancestors, v1alpha1.AncestorStatus{
			AncestorRef:    asAncestorRef(entry.ParentRef),
			ControllerName: string(entry.ControllerName),
			Conditions:     entry.Conditions,
		})
	}
	_, err := c.config.Gatehouse.GatehouseV1alpha1().TrafficPolicies(ref.Namespace).UpdateStatus(ctx, &changed, updateOptions)
	return err
}

// missingTargetEntries reports each target that does not exist, although there is no Gateway to report it under.
// A typing mistake in a target's name must not silently leave a route without its policy.
func (c *Controller) missingTargetEntries(policy *v1alpha1.TrafficPolicy, stored parentStatuses) (entries parentStatuses) {
	for _, missing := range c.missingTargets(policy) {
		target := missing.ref
		ancestor := v1alpha1.AncestorReference{Group: gatewayv1.GroupName, Kind: string(target.Kind), Namespace: target.Namespace, Name: target.Name}
		entry := gatewayv1.RouteParentStatus{ParentRef: asParentRef(ancestor), ControllerName: c.config.ControllerName}
		entry.Conditions = mergeConditions(storedConditionsOf(stored, entry), []metav1.Condition{{
			Type:               string(gatewayv1.PolicyConditionAccepted),
			Status:             metav1.ConditionFalse,
			ObservedGeneration: policy.Generation,
			Reason:             string(gatewayv1.PolicyReasonTargetNotFound),
			Message:            missing.message,
		}})
		entries = append(entries, entry)
	}
	return entries
}

type missingTarget struct {
	ref     translate.Ref
	message string
}

// missingTargets has one entry for each name that does not exist, and one for each kind with a selector that selects nothing.
func (c *Controller) missingTargets(policy *v1alpha1.TrafficPolicy) (missing []missingTarget) {
	add := func(ref translate.Ref, message string) {
		if !slices.ContainsFunc(missing, func(m missingTarget) bool { return m.ref == ref }) {
			missing = append(missing, missingTarget{ref: ref, message: message})
		}
	}
	for _, target := range translate.TargetsOfPolicy(policy) {
		if !c.untrackedReader().Exists(target) {
			add(target, fmt.Sprintf("%s does not exist", target))
		}
	}
	for _, i := range translate.UnusedSelectors(policy, c.untrackedReader().ObjectsOfKind) {
		ref := translate.SelectorRef(policy, policy.Spec.TargetSelectors[i])
		add(ref, fmt.Sprintf("targetSelectors[%d] selects no %s in namespace %s", i, ref.Kind, ref.Namespace))
	}
	return missing
}

func asParentRef(ref v1alpha1.AncestorReference) gatewayv1.ParentReference {
	return gatewayv1.ParentReference{
		Group:     new(gatewayv1.Group(ref.Group)),
		Kind:      new(gatewayv1.Kind(ref.Kind)),
		Namespace: new(gatewayv1.Namespace(ref.Namespace)),
		Name:      gatewayv1.ObjectName(ref.Name),
	}
}

func asAncestorRef(ref gatewayv1.ParentReference) v1alpha1.AncestorReference {
	return v1alpha1.AncestorReference{
		Group:     string(ptr.Deref(ref.Group, "")),
		Kind:      string(ptr.Deref(ref.Kind, "")),
		Namespace: string(ptr.Deref(ref.Namespace, "")),
		Name:      string(ref.Name),
	}
}
