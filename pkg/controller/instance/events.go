package instance

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/record"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// warningReasons are those that need somebody's attention.
var warningReasons = sets.New(
	v1alpha1.ReasonNameConflict, v1alpha1.ReasonChildTerminating, v1alpha1.ReasonInvalid, v1alpha1.ReasonImageNotAllowed, v1alpha1.ReasonWriteFailed,
	v1alpha1.ReasonImagePullFailed, v1alpha1.ReasonQuotaExceeded, v1alpha1.ReasonPodsRefused, v1alpha1.ReasonUnschedulable, v1alpha1.ReasonCrashLoop,
	v1alpha1.ReasonRejected, v1alpha1.ReasonGatewayUnknown, v1alpha1.ReasonNoConfiguration, v1alpha1.ReasonTooLarge,
	v1alpha1.ReasonRegistryFailed, v1alpha1.ReasonRecordsDiffer, v1alpha1.ReasonNoRegistry,
)

// recordEvents records the differences between the instance's old status and the new one, so a lasting state causes one event.
func recordEvents(recorder record.EventRecorder, instance *v1alpha1.GatewayInstance, status *v1alpha1.GatewayInstanceStatus) {
	for _, condition := range status.Conditions {
		old := findCondition(instance.Status.Conditions, condition.Type)
		reasonChanged := condition.Reason != old.Reason
		switch condition.Type {
		case v1alpha1.ConditionReady:
			if reasonChanged && condition.Status == metav1.ConditionTrue {
				recorder.Event(instance, corev1.EventTypeNormal, condition.Reason, condition.Message)
			}
		case v1alpha1.ConditionStalled: // it repeats another condition
		case v1alpha1.ConditionPaused:
			if reasonChanged && (condition.Status == metav1.ConditionTrue || old.Status == metav1.ConditionTrue) {
				recorder.Event(instance, corev1.EventTypeNormal, condition.Reason, condition.Message)
			}
		default:
			if warningReasons.Has(condition.Reason) && (reasonChanged || condition.ObservedGeneration != old.ObservedGeneration) {
				recorder.Event(instance, corev1.EventTypeWarning, condition.Reason, condition.Message)
			}
		}
	}
}
