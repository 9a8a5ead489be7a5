package instance

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// setAgentStatus sets the conditions that the agents' reports decide. Neither is part of Ready, because the proxies still serve.
func setAgentStatus(status *v1alpha1.GatewayInstanceStatus, in syncContext, agents proxyconfig.AgentState) {
	set := func(conditionType string, condition metav1.Condition) {
		setCondition(&status.Conditions, newCondition(conditionType, status.ObservedGeneration).is(condition.Status, condition.Reason, condition.Message))
	}
	stored := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionRateLimitStoreAvailable)
	if agents.Store != nil {
		set(v1alpha1.ConditionRateLimitStoreAvailable, agents.StoreCondition(stored))
	} else {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionRateLimitStoreAvailable)
	}

	needs := ptr.Deref(in.source.Gateway, proxyconfig.GatewaySource{}).Agents
	stored = meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionRolloutNeeded)
	if condition, needed := agents.RolloutCondition(needs.Authenticates, needs.SharesLimits, in.instance.Name, stored); needed {
		set(v1alpha1.ConditionRolloutNeeded, condition)
	} else {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionRolloutNeeded)
	}
}
