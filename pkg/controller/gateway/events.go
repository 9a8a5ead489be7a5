package gateway

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// recordWarnings records one event for each new condition that needs somebody's attention.
func (c *Controller) recordWarnings(ref translate.Ref, object metav1.Object, stored, conditions []metav1.Condition) {
	involved := &corev1.ObjectReference{
		APIVersion: groupVersion.String(),
		Kind:       string(ref.Kind),
		Namespace:  ref.Namespace,
		Name:       ref.Name,
		UID:        object.GetUID(),
	}
	for _, condition := range conditions {
		old := meta.FindStatusCondition(stored, condition.Type)
		if needsAttention(condition) && (old == nil || old.Message != condition.Message) {
			c.config.Recorder.Event(involved, corev1.EventTypeWarning, condition.Reason, condition.Message)
		}
	}
}

func (c *Controller) recordListenerWarnings(ref translate.Ref, object metav1.Object, stored, listeners []gatewayv1.ListenerStatus) {
	for _, listener := range listeners {
		c.recordWarnings(ref, object, conditionsOfListener(stored, listener.Name), listener.Conditions)
	}
}

func needsAttention(condition metav1.Condition) bool {
	failed := condition.Status == metav1.ConditionFalse && condition.Type != string(gatewayv1.GatewayConditionProgrammed)
	repeatsListener := condition.Reason == string(gatewayv1.GatewayReasonListenersNotResolved)
	return failed && !repeatsListener || condition.Type == v1alpha1.ConditionCertificateExpiring || condition.Type == v1alpha1.ConditionClassPolicyInvalid
}
