package gateway

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// agentConditions returns the conditions of a TrafficPolicy that the agents' reports decide. Other objects have none.
func agentConditions(status translate.ObjectStatus, gateway gatewayEntry, stored []metav1.Condition) (conditions []metav1.Condition) {
	use := status.Agents
	// Until the instance has been synced, a new leader knows as little as while the agents reconnect.
	agents := proxyconfig.AgentState{Reconnecting: true}
	if gateway.state != nil {
		agents = gateway.state.Agents
	}
	storedOf := func(conditionType string) *metav1.Condition {
		if condition := meta.FindStatusCondition(stored, conditionType); condition != nil && condition.ObservedGeneration == status.Generation {
			return condition
		}
		return nil
	}
	add := func(conditionType string, condition metav1.Condition) {
		condition.Type = conditionType
		condition.ObservedGeneration = status.Generation
		conditions = append(conditions, condition)
	}

	if use.ProviderID != "" {
		add(v1alpha1.ConditionProviderAvailable, agents.ProviderCondition(use.ProviderID, use.ClientID, storedOf(v1alpha1.ConditionProviderAvailable)))
	}
	storedStore := storedOf(v1alpha1.ConditionPolicyRateLimitStoreAvailable)
	if use.SharesLimits && agents.Store != nil {
		add(v1alpha1.ConditionPolicyRateLimitStoreAvailable, agents.StoreCondition(storedStore))
	} else if use.SharesLimits && gateway.state == nil && storedStore != nil {
		conditions = append(conditions, *storedStore)
	}
	rollout, needed := agents.RolloutCondition(use.Authenticates, use.SharesLimits, gateway.result.instance, storedOf(v1alpha1.ConditionPolicyRolloutNeeded))
	if needed {
		add(v1alpha1.ConditionPolicyRolloutNeeded, rollout)
	}
	return conditions
}

// policiesThatUseAgents returns the objects to which agentConditions can add something.
func policiesThatUseAgents(statuses map[translate.Ref]translate.ObjectStatus) (policies []translate.Ref) {
	for ref, status := range statuses {
		if status.Agents != (translate.AgentUse{}) {
			policies = append(policies, ref)
		}
	}
	return policies
}
