package resources

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// NeedsBudget reports whether the instance needs a PodDisruptionBudget. A budget cannot protect a single replica.
func NeedsBudget(instance *v1alpha1.GatewayInstance) bool { return Replicas(instance) >= 2 }

// Budget returns the PodDisruptionBudget, which allows one proxy to be evicted at a time.
func Budget(instance *v1alpha1.GatewayInstance, current *policyv1.PodDisruptionBudget) *policyv1.PodDisruptionBudget {
	budget := current.DeepCopy()
	if budget == nil {
		budget = &policyv1.PodDisruptionBudget{ObjectMeta: newMeta(instance, instance.Name)}
	}
	setLabels(&budget.ObjectMeta, instance)
	budget.Spec = policyv1.PodDisruptionBudgetSpec{
		Selector:       labelSelector(instance),
		MaxUnavailable: new(intstr.FromInt32(1)),
		// Proxies that are not ready must not block a node drain.
		UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}
	return budget
}
