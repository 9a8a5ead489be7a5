package translate

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	messageResolvedRefs  = "All references are resolved"
	messagePolicyApplies = "The policy applies"
)

// maxMessageBytes truncates messages, which quote users' text. The API server rejects a whole status if one message is too long.
const maxMessageBytes = 2048

// problem is the reason and the message of a condition that reports something wrong. A nil *problem means that all is well.
type problem struct {
	reason, message string
}

func problemf[R ~string](reason R, format string, args ...any) *problem {
	message := fmt.Sprintf(format, args...)
	message = strings.ToValidUTF8(message[:min(len(message), maxMessageBytes)], "")
	return &problem{reason: string(reason), message: message}
}

// messageOf returns the message of the first problem that is not nil, or the empty string.
func messageOf(problems ...*problem) string {
	for _, p := range problems {
		if p != nil {
			return p.message
		}
	}
	return ""
}

func messagesOf(problems ...*problem) (messages []string) {
	for _, p := range problems {
		if p != nil {
			messages = append(messages, p.message)
		}
	}
	return messages
}

// newCondition returns a False condition for a problem. Without one it returns a True condition whose reason is its type.
func newCondition[T ~string](conditionType T, p *problem, trueMessage string) metav1.Condition {
	if p != nil {
		return falseCondition(conditionType, p)
	}
	return metav1.Condition{Type: string(conditionType), Status: metav1.ConditionTrue, Reason: string(conditionType), Message: trueMessage}
}

func falseCondition[T ~string](conditionType T, p *problem) metav1.Condition {
	return metav1.Condition{Type: string(conditionType), Status: metav1.ConditionFalse, Reason: p.reason, Message: p.message}
}

// warningCondition returns one True condition for a problem, and no condition without one.
func warningCondition[T ~string](conditionType T, p *problem) []metav1.Condition {
	if p == nil {
		return nil
	}
	return []metav1.Condition{{Type: string(conditionType), Status: metav1.ConditionTrue, Reason: p.reason, Message: p.message}}
}

// addWarning adds a condition for each parent of a route. The problem may be nil.
func addWarning(status ObjectStatus, conditionType string, p *problem) {
	if p == nil {
		return
	}
	condition := withObservedGeneration(status.Generation, warningCondition(conditionType, p))
	for i := range status.Parents {
		// Unlike append, Concat leaves no spare capacity, which would be kept for each route.
		status.Parents[i].Conditions = slices.Concat(status.Parents[i].Conditions, condition)
	}
}

func withObservedGeneration(generation int64, conditions []metav1.Condition) []metav1.Condition {
	for i := range conditions {
		conditions[i].ObservedGeneration = generation
	}
	return conditions
}

// policyStatus returns the status of a policy whose ancestor is the Gateway.
func policyStatus(policy metav1.Object, gateway Ref, conditions []metav1.Condition) ObjectStatus {
	ancestor := gatewayv1.ParentReference{
		Group:     new(gatewayv1.Group(gatewayv1.GroupName)),
		Kind:      new(gatewayv1.Kind(KindGateway)),
		Namespace: new(gatewayv1.Namespace(gateway.Namespace)),
		Name:      gatewayv1.ObjectName(gateway.Name),
	}
	return ObjectStatus{
		UID:        policy.GetUID(),
		Generation: policy.GetGeneration(),
		Parents:    []ParentStatus{{Ref: ancestor, Conditions: withObservedGeneration(policy.GetGeneration(), conditions)}},
	}
}

// joinWords lists values as a sentence does: "a", "a and b", "a, b and c".
func joinWords[T any](values []T, conjunction string) string {
	var text strings.Builder
	for i, value := range values {
		if i > 0 && i == len(values)-1 {
			text.WriteString(" " + conjunction + " ")
		} else if i > 0 {
			text.WriteString(", ")
		}
		fmt.Fprint(&text, value)
	}
	return text.String()
}
