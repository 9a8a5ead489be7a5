package proxyconfig

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// This file words the conditions that instances and policies have in common. The caller sets their types and generations.

// condition keeps the stored condition, which may be nil, while the agents are on their way to a new leader.
func (s AgentState) condition(availability Availability, stored *metav1.Condition, success, failure string) metav1.Condition {
	switch {
	case availability.Problem != "":
		return metav1.Condition{Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonUnavailable, Message: failure + ": " + availability.Problem}
	case s.OldPods > 0:
		return metav1.Condition{Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonAgentTooOld, Message: "Some ready pods are too old to use it"}
	case availability.Known:
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonAvailable, Message: success}
	case s.Reconnecting && stored != nil:
		return *stored
	}
	return metav1.Condition{Status: metav1.ConditionUnknown, Reason: v1alpha1.ReasonPending, Message: "Not every ready proxy has reported on it"}
}

// StoreCondition describes the rate limit store, of which there must be one.
func (s AgentState) StoreCondition(stored *metav1.Condition) metav1.Condition {
	return s.condition(*s.Store, stored, "Every ready proxy counts in the rate limit store",
		"Proxies admit their own share of each limit, because they cannot use the rate limit store")
}

// ProviderCondition describes an OpenID Connect provider, together with one of its clients.
func (s AgentState) ProviderCondition(providerID, clientID string, stored *metav1.Condition) metav1.Condition {
	availability := s.Of(providerID)
	if client := s.Of(clientID); availability.Problem == "" && client.Problem != "" {
		availability = client
	}
	return s.condition(availability, stored, "Every ready proxy has the provider's endpoints and keys", "Users cannot sign in")
}

// RolloutCondition reports false if no pod is too old for the features in use.
func (s AgentState) RolloutCondition(authenticates, sharesLimits bool, instance string, stored *metav1.Condition) (metav1.Condition, bool) {
	if s.OldPods == 0 && s.Reconnecting && stored != nil {
		return *stored, authenticates || sharesLimits
	}
	effect := "respond with 503 where oidc or a password hash other than SHA-1 is used"
	if !authenticates {
		effect = "count rate limits with the scope Gateway on their own"
	}
	return metav1.Condition{
		Status:  metav1.ConditionTrue,
		Reason:  v1alpha1.ReasonAgentTooOld,
		Message: fmt.Sprintf("Pods from an earlier release %s. Replace them with `kubectl rollout restart deployment/%s`", effect, instance),
	}, s.OldPods > 0 && (authenticates || sharesLimits)
}
