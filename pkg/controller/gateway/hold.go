package gateway

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

const conditionAccepted = string(gatewayv1.RouteConditionAccepted)

// A hold describes how a Gateway whose proxies keep an earlier configuration affects the status of one route or policy.
// Its zero value changes nothing.
type hold struct {
	// explanation is empty if nothing is held back.
	explanation string
	generation  int64
	// incomplete is true if the translation lacked some input, so its conditions cannot be trusted.
	incomplete bool
	// notInForce is true if the proxies are known to lack the object's current form, whatever its stored status says.
	notInForce bool
	// closed is true for a route that fails its requests because of the hold.
	closed bool
}

func holdOn(object metav1.Object, gateway gatewayEntry, status attachedStatus) hold {
	h := hold{generation: status.Generation}
	switch {
	case gateway.result.held():
		h.explanation = "The Gateway's changes are held back: " + gateway.result.source.Problem
		h.incomplete = true
	case gateway.result.paused:
		h.explanation = "The change is held back while the Gateway's instance is paused"
	case gateway.partial != nil && !mayDependOn(gateway.partial.Rules, object):
		return h
	case gateway.partial != nil:
		h.explanation = "The change may be held back, because Envoy has rejected the configuration of some of the Gateway's host names"
	case gateway.blockedBy == proxyconfig.ReasonRejected:
		h.explanation = "The change is held back, because Envoy has rejected the Gateway's configuration"
	case gateway.blockedBy != "":
		h.explanation = "The change is held back, because the Gateway's instance cannot apply it. The Gateway's status says why"
	default:
		return h
	}
	newerThanApplied := status.generationSeenAt.After(gateway.appliedAt)
	if gateway.appliedAt.IsZero() {
		// A new leader has never seen the proxies serve a result, and relies on the status that it has found.
		newerThanApplied = status.acceptedByThisLeader
	}
	lost := slices.ContainsFunc(targetsOf(object), func(ref translate.Ref) bool { return translate.HasRuleOf(gateway.lostRules(), ref) })
	h.notInForce = gateway.blockedBy != "" && (newerThanApplied || lost)

	closedRules := gateway.closedRules()
	if len(closedRules) == 0 {
		return h
	}
	if policy, ok := object.(*v1alpha1.TrafficPolicy); ok {
		// New credentials do not change a policy's generation, so its closed routes are the only sign of them.
		isClosed := func(target translate.Ref) bool {
			return target.Kind == translate.KindGateway || translate.HasRuleOf(closedRules, target)
		}
		h.notInForce = h.notInForce || translate.HasAccessRules(policy) && slices.ContainsFunc(translate.ReferencesOfPolicy(policy), isClosed)
	} else {
		h.closed = translate.HasRuleOf(closedRules, translate.RefTo(object))
	}
	return h
}

// mayDependOn reports false for an HTTP or gRPC route that has none of the rules, and for a policy that only has such targets.
func mayDependOn(rules []string, object metav1.Object) bool {
	return slices.ContainsFunc(targetsOf(object), func(ref translate.Ref) bool {
		return ref.Kind != translate.KindHTTPRoute && ref.Kind != translate.KindGRPCRoute || translate.HasRuleOf(rules, ref)
	})
}

// targetsOf returns the targets of a TrafficPolicy, or else the object itself.
func targetsOf(object metav1.Object) []translate.Ref {
	if policy, ok := object.(*v1alpha1.TrafficPolicy); ok {
		return translate.ReferencesOfPolicy(policy)
	}
	return []translate.Ref{translate.RefTo(object)}
}

// apply keeps the translated conditions from claiming anything that has not reached the proxies.
func (h hold) apply(translated, stored []metav1.Condition) []metav1.Condition {
	if h.explanation == "" {
		return translated
	}
	var conditions []metav1.Condition
	if h.incomplete {
		conditions = h.keepStored(stored)
	} else {
		conditions = h.markChanged(translated, stored)
	}
	if h.closed {
		meta.SetStatusCondition(&conditions, metav1.Condition{
			Type:               v1alpha1.ConditionClosed,
			Status:             metav1.ConditionTrue,
			ObservedGeneration: h.generation,
			Reason:             v1alpha1.ReasonConfigurationHeld,
			Message: "The route fails its requests until the proxies accept a new configuration, " +
				"because its access policy or credentials changed while they kept an earlier one",
		})
	}
	return conditions
}

// markChanged adds the explanation to the conditions that differ from the stored ones, and makes those that are True Unknown.
func (h hold) markChanged(translated, stored []metav1.Condition) []metav1.Condition {
	conditions := slices.Clone(translated)
	for i := range conditions {
		condition := &conditions[i]
		claimsEffect := condition.Type == conditionAccepted || condition.Type == v1alpha1.ConditionClosed
		if !claimsEffect || !h.notInForce && wasStoredBeforeHold(*condition, stored) {
			continue
		}
		condition.Message += ". " + h.explanation
		if condition.Status == metav1.ConditionTrue {
			condition.Status = metav1.ConditionUnknown
			condition.Reason = string(gatewayv1.RouteReasonPending)
		}
	}
	return conditions
}

// wasStoredBeforeHold reports whether the status already has the condition as it was translated.
// Such a condition predates the hold, because markChanged alters every condition that is new during one.
func wasStoredBeforeHold(condition metav1.Condition, stored []metav1.Condition) bool {
	old := meta.FindStatusCondition(stored, condition.Type)
	if old == nil || old.Status != condition.Status || old.ObservedGeneration != condition.ObservedGeneration {
		return false
	}
	return condition.Status == metav1.ConditionTrue || old.Message == condition.Message
}

// isNewlyAccepted reports whether the translated conditions accept a generation that the stored ones do not.
func isNewlyAccepted(translated, stored []metav1.Condition) bool {
	accepted := meta.FindStatusCondition(translated, conditionAccepted)
	return accepted != nil && accepted.Status == metav1.ConditionTrue && !wasStoredBeforeHold(*accepted, stored)
}

// keepStored returns the stored conditions if they describe the object's generation, and otherwise says that it is pending.
func (h hold) keepStored(stored []metav1.Condition) []metav1.Condition {
	accepted := meta.FindStatusCondition(stored, conditionAccepted)
	if accepted != nil && accepted.ObservedGeneration == h.generation && accepted.Status != metav1.ConditionUnknown && !h.notInForce {
		return slices.DeleteFunc(slices.Clone(stored), isForeignCondition)
	}
	return []metav1.Condition{{
		Type:               conditionAccepted,
		Status:             metav1.ConditionUnknown,
		ObservedGeneration: h.generation,
		Reason:             string(gatewayv1.RouteReasonPending),
		Message:            h.explanation,
	}}
}

// instanceMayBeBlocked reads the instance's stored status, which is all that a new leader knows before the instance's first sync.
func (c *Controller) instanceMayBeBlocked(gateway types.NamespacedName, result *syncResult) bool {
	instance := c.listers.Instances.Get(types.NamespacedName{Namespace: gateway.Namespace, Name: result.instance})
	if instance == nil {
		return false
	}
	status := &instance.Status
	if status.Rejection != nil || status.Crash != nil || instance.DeletionTimestamp != nil {
		return true
	}
	programmed := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionProgrammed)
	blocking := []string{v1alpha1.ReasonRejected, v1alpha1.ReasonTooLarge, v1alpha1.ReasonGatewayUnknown}
	return programmed != nil && slices.Contains(blocking, programmed.Reason) || meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionReconciled)
}
