package gatewayplan

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
)

// ProxyMemoryLimit returns the memory limit that the instance's spec gives its proxies, or 0 for none.
// A Gateway and Ingresses that share the instance get half each, so that neither can displace the other's routes.
// A nil instance is one that is still to be generated, with the default limit.
func ProxyMemoryLimit(instance *v1alpha1.GatewayInstance) int64 {
	if instance == nil {
		instance = &v1alpha1.GatewayInstance{}
	}
	if instance.Spec.Ingress.ShareWithGateway {
		return resources.MemoryLimit(instance) / 2
	}
	return resources.MemoryLimit(instance)
}

// ConsumerOf returns the Gateway's name in the pool of the operator's memory.
func ConsumerOf(gateway *gatewayv1.Gateway) budget.Consumer {
	return budget.Consumer{Namespace: gateway.Namespace, Name: gateway.Name}
}

// RolloutRetry is how soon a sync checks again whether the pods have a raised memory limit.
const RolloutRetry = 2 * time.Second

// RaiseAwaitsRollout reports whether the proxies' memory limit has risen above the one that the last translation used, while pods
// with the lower limit may still run. Those would be sent a configuration that they cannot hold. A limit of 0 is no limit.
func RaiseAwaitsRollout(instance *v1alpha1.GatewayInstance, before int64) bool {
	limit := ProxyMemoryLimit(instance)
	return before > 0 && (limit > before || limit == 0) && mayHaveOldPods(instance)
}

// mayHaveOldPods reports whether some proxies may still have the memory limit of an earlier spec.
func mayHaveOldPods(instance *v1alpha1.GatewayInstance) bool {
	status := instance.Status
	available := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionAvailable)
	rolledOut := available != nil && available.Status == metav1.ConditionTrue && available.ObservedGeneration == instance.Generation &&
		status.UpdatedReplicas == status.Replicas
	// A Deployment that could not be written is still available, with its old pods.
	unwritten := meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionReconciled)
	return status.Replicas > 0 && (!rolledOut || unwritten || instance.Spec.Paused)
}

// SharesWithIngresses reports whether the instance, which may be nil, can serve Ingresses beside its Gateway.
func SharesWithIngresses(instance *v1alpha1.GatewayInstance) bool {
	return instance != nil && instance.Spec.Ingress.ShareWithGateway
}
