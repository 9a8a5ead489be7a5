package gateway

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// maxConditions is the limit of Gateway API's schemas.
const maxConditions = 8

// leastImportant lists the conditions that are left out, in this order, if there are too many.
var leastImportant = []string{
	v1alpha1.ConditionFieldIgnored, v1alpha1.ConditionRuleUnreachable, v1alpha1.ConditionCertificateMismatch, v1alpha1.ConditionBackendExpectsTLS,
}

// mergeConditions gives each new condition the time at which its status last changed.
// It keeps the stored conditions of other controllers, whose types start with another domain.
func mergeConditions(stored, ours []metav1.Condition) []metav1.Condition {
	conditions := slices.Clone(ours)
	for _, conditionType := range leastImportant {
		if len(conditions) > maxConditions {
			meta.RemoveStatusCondition(&conditions, conditionType)
		}
	}
	for i, condition := range conditions {
		conditions[i].LastTransitionTime = metav1.Now()
		if old := meta.FindStatusCondition(stored, condition.Type); old != nil && old.Status == condition.Status {
			conditions[i].LastTransitionTime = old.LastTransitionTime
		}
	}
	for _, condition := range stored {
		if isForeignCondition(condition) && len(conditions) < maxConditions {
			conditions = append(conditions, condition)
		}
	}
	return conditions
}

func isForeignCondition(condition metav1.Condition) bool {
	domain, _, hasDomain := strings.Cut(condition.Type, "/")
	return hasDomain && domain != v1alpha1.SchemeGroupVersion.Group
}

// mergeListenerConditions applies mergeConditions to each of the listeners.
func mergeListenerConditions(stored, listeners []gatewayv1.ListenerStatus) {
	for i, listener := range listeners {
		listeners[i].Conditions = mergeConditions(conditionsOfListener(stored, listener.Name), listener.Conditions)
	}
}

func conditionsOfListener(listeners []gatewayv1.ListenerStatus, name gatewayv1.SectionName) []metav1.Condition {
	if i := slices.IndexFunc(listeners, func(l gatewayv1.ListenerStatus) bool { return l.Name == name }); i >= 0 {
		return listeners[i].Conditions
	}
	return nil
}

// setProgrammed replaces the Programmed condition of a Gateway or a ListenerSet, and of each of its listeners.
func setProgrammed(conditions *[]metav1.Condition, listeners []gatewayv1.ListenerStatus, programmed metav1.Condition, generation int64) {
	programmed.ObservedGeneration = generation
	meta.SetStatusCondition(conditions, programmed)
	for i := range listeners {
		meta.SetStatusCondition(&listeners[i].Conditions, programmed)
	}
}
