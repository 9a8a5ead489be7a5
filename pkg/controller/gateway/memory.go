package gateway

import (
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
)

// memoryLimits returns the limits for a Gateway's translation. A higher limit for the proxies counts only after its rollout.
func (c *Controller) memoryLimits(gateway *gatewayv1.Gateway, instance *v1alpha1.GatewayInstance, previous *syncResult) budget.Limits {
	limits := budget.Limits{Proxy: gatewayplan.ProxyMemoryLimit(instance), OperatorShare: c.memory.Share(gatewayplan.ConsumerOf(gateway))}
	if instance != nil && previous.isFor(instance) && gatewayplan.RaiseAwaitsRollout(instance, previous.limits.Proxy) {
		limits.Proxy = previous.limits.Proxy
		c.gatewayQueue.AddAfter(nameOf(gateway), gatewayplan.RolloutRetry)
	}
	return limits
}

// recordMemory records what a Gateway demands of the operator's memory, and queues the Gateways whose share that changes.
// The result is nil after a deletion.
func (c *Controller) recordMemory(key types.NamespacedName, result *syncResult) {
	var demand, share int64
	switch {
	case result != nil && result.translation != nil:
		demand = result.translation.Memory.OperatorDemand
		share = result.limits.OperatorShare
	case result != nil && result.held():
		// The instance keeps its configuration, so the demand stays. The Gateway is queued when the wait ends.
		return
	}
	c.memory.Record(budget.Consumer{Namespace: key.Namespace, Name: key.Name}, demand, share)
}

func (c *Controller) handleOutdatedShare(consumer budget.Consumer) {
	if !consumer.Ingresses {
		c.gatewayQueue.Add(types.NamespacedName{Namespace: consumer.Namespace, Name: consumer.Name})
	}
}
