package resources

import (
	"cmp"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// envoyResources fills in default requests and limits. A default never conflicts with a value that the user set.
func envoyResources(wanted v1alpha1.Resources) corev1.ResourceRequirements {
	requests := corev1.ResourceList{
		corev1.ResourceCPU:    *cmp.Or(wanted.Requests.CPU, atMost("50m", wanted.Limits.CPU)),
		corev1.ResourceMemory: *cmp.Or(wanted.Requests.Memory, atMost("64Mi", wanted.Limits.Memory)),
	}
	memoryLimit := resource.MustParse("512Mi")
	if requests.Memory().Cmp(memoryLimit) > 0 {
		memoryLimit = *requests.Memory()
	}
	limits := corev1.ResourceList{corev1.ResourceMemory: *cmp.Or(wanted.Limits.Memory, &memoryLimit)}
	if wanted.Limits.CPU != nil {
		limits[corev1.ResourceCPU] = *wanted.Limits.CPU
	}
	return corev1.ResourceRequirements{Requests: requests, Limits: limits}
}

// MemoryLimit returns the memory limit of the instance's Envoy containers in bytes. It is 0 if they have none.
func MemoryLimit(instance *v1alpha1.GatewayInstance) int64 {
	limits := envoyResources(instance.Spec.Pod.Resources).Limits
	if limits.Memory().CmpInt64(math.MaxInt64) >= 0 {
		return 0
	}
	return limits.Memory().Value()
}

func atMost(amount string, limit *resource.Quantity) *resource.Quantity {
	quantity := resource.MustParse(amount)
	if limit != nil && limit.Cmp(quantity) < 0 {
		return limit
	}
	return &quantity
}

// workerCount derives Envoy's concurrency from its CPU resources. By default Envoy would start a worker for each of the node's
// cores, and each worker uses memory.
func workerCount(resources corev1.ResourceRequirements) int64 {
	if limit := resources.Limits.Cpu(); !limit.IsZero() {
		return limit.Value() // Value rounds up.
	}
	return max(2, resources.Requests.Cpu().Value())
}

// agentResources sets a memory limit that fits the largest saved configuration.
func agentResources() corev1.ResourceRequirements {
	return corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("5m"), corev1.ResourceMemory: resource.MustParse("16Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("256Mi")},
	}
}
