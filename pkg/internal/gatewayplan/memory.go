package gatewayplan

import (
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
)

// ProxyMemoryLimit returns the memory limit that the instance's spec gives its proxies, or 0 for none.
// A nil instance is one that is still to be generated, with the default limit.
func ProxyMemoryLimit(instance *v1alpha1.GatewayInstance) int64 {
	if instance == nil {
		instance = &v1alpha1.GatewayInstance{}
	}
	return resources.MemoryLimit(instance)
}

// ConsumerOf returns the Gateway's name in the pool of the operator's memory.
func ConsumerOf(gateway *gatewayv1.Gateway) budget.Consumer { return budget.Consumer(nameOf(gateway)) }
