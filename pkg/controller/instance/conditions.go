package instance

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxMessageBytes limits messages, which quote other programs. One that is too long would have the whole status refused.
const maxMessageBytes = 4096

// A conditionBuilder makes conditions of one type, for one generation of an instance.
type conditionBuilder struct {
	conditionType string
	generation    int64
}

func newCondition(conditionType string, generation int64) conditionBuilder {
	return conditionBuilder{conditionType: conditionType, generation: generation}
}

func (b conditionBuilder) isTrue(reason, format string, args ...any) metav1.Condition {
	return b.is(metav1.ConditionTrue, reason, fmt.Sprintf(format, args...))
}

func (b conditionBuilder) isFalse(reason, format string, args ...any) metav1.Condition {
	return b.is(metav1.ConditionFalse, reason, fmt.Sprintf(format, args...))
}

func (b conditionBuilder) isUnknown(reason, format string, args ...any) metav1.Condition {
	return b.is(metav1.ConditionUnknown, reason, fmt.Sprintf(format, args...))
}

func (b conditionBuilder) is(status metav1.ConditionStatus, reason, message string) metav1.Condition {
	message = strings.ToValidUTF8(message[:min(len(message), maxMessageBytes)], "")
	return metav1.Condition{Type: b.conditionType, ObservedGeneration: b.generation, Status: status, Reason: reason, Message: message}
}

// findCondition returns an empty condition if there is none of the type.
func findCondition(conditions []metav1.Condition, conditionType string) metav1.Condition {
	if condition := meta.FindStatusCondition(conditions, conditionType); condition != nil {
		return *condition
	}
	return metav1.Condition{}
}

// setCondition ignores an empty condition, which stands for "no change".
func setCondition(conditions *[]metav1.Condition, condition metav1.Condition) {
	if condition.Type != "" {
		meta.SetStatusCondition(conditions, condition)
	}
}
