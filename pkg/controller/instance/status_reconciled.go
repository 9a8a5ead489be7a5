package instance

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
)

const childrenApplied = "The children are applied"

// reconciledCondition returns an empty condition if the stored one still holds.
func reconciledCondition(in syncContext, result syncResult) metav1.Condition {
	if in.instance.DeletionTimestamp != nil {
		return metav1.Condition{}
	}
	if in.instance.Spec.Paused {
		return reconciledWhilePaused(in)
	}

	reconciled := newCondition(v1alpha1.ConditionReconciled, in.instance.Generation)
	if result.childrenErr != nil {
		first := flatten(result.childrenErr)[0]
		if permanent, ok := errors.AsType[*permanentError](first); ok {
			return reconciled.is(metav1.ConditionFalse, permanent.reason, permanent.message)
		}
		return reconciled.isFalse(v1alpha1.ReasonWriteFailed, "Retrying after an error in %v", first)
	}
	if result.proxy.UpdateWaiting {
		return reconciled.isTrue(v1alpha1.ReasonApplied, childrenApplied+"; new default images wait for the next rollout")
	}
	return reconciled.isTrue(v1alpha1.ReasonApplied, childrenApplied)
}

// reconciledWhilePaused reports on the generation that was last applied.
func reconciledWhilePaused(in syncContext) metav1.Condition {
	status := &in.instance.Status
	reconciled := newCondition(v1alpha1.ConditionReconciled, status.ObservedGeneration)
	stored := findCondition(status.Conditions, v1alpha1.ConditionReconciled)
	drifted := driftedChild(in)
	switch {
	case status.ObservedGeneration == 0:
		return reconciled.isFalse(v1alpha1.ReasonPaused, "Nothing is created while the instance is paused")
	case stored.Status == metav1.ConditionFalse && stored.Reason != v1alpha1.ReasonPaused:
		return stored // the last attempt to apply the children failed
	case drifted != "":
		return reconciled.isFalse(v1alpha1.ReasonPaused,
			"%s %s is missing or changed, and is not restored while the instance is paused", drifted, in.instance.Name)
	case stored.Reason == v1alpha1.ReasonPaused:
		return reconciled.isTrue(v1alpha1.ReasonApplied, childrenApplied)
	}
	return stored
}

// driftedChild returns the kind of the first child that is not as it was last applied, or nothing.
func driftedChild(in syncContext) string {
	status := &in.instance.Status
	switch {
	case in.service == nil || !resources.ForwardsPorts(in.instance, status.Ports, status.UDPPorts, in.service):
		return "Service"
	case in.deployment == nil || !isUnedited(in.deployment, status.Proxy):
		return "Deployment"
	case in.disruptionBudget == nil && ptr.Deref(in.deployment.Spec.Replicas, 1) >= 2:
		return "PodDisruptionBudget"
	}
	return ""
}
