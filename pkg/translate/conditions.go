package translate

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Messages quote users' text. One that was too long would have the whole status refused.
const maxMessageBytes = 2048

// A problem is why a condition does not hold. Nil is none.
type problem struct {
	reason, message string
}

func problemf[R ~string](reason R, format string, args ...any) *problem {
	message := fmt.Sprintf(format, args...)
	return &problem{string(reason), strings.ToValidUTF8(message[:min(len(message), maxMessageBytes)], "")}
}

// unless returns a condition that is False for the problem. With none it is True, and its reason is its type.
func newCondition[T ~string](conditionType T, p *problem, otherwise string) metav1.Condition {
	if p != nil {
		return metav1.Condition{Type: string(conditionType), Status: metav1.ConditionFalse, Reason: p.reason, Message: p.message}
	}
	return metav1.Condition{Type: string(conditionType), Status: metav1.ConditionTrue, Reason: string(conditionType), Message: otherwise}
}

// warning returns a condition that is True for the problem, and absent with none.
func warningCondition[T ~string](conditionType T, p *problem) []metav1.Condition {
	if p == nil {
		return nil
	}
	return []metav1.Condition{{Type: string(conditionType), Status: metav1.ConditionTrue, Reason: p.reason, Message: p.message}}
}

func withObservedGeneration(generation int64, conditions []metav1.Condition) []metav1.Condition {
	for i := range conditions {
		conditions[i].ObservedGeneration = generation
	}
	return conditions
}

const messageResolvedRefs = "All references are resolved"
