package resources

import (
	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// Front is the former name of ServiceSettings.
//
// Deprecated: Use ServiceSettings.
type Front = ServiceSettings

// LeadsToProxies reports whether the Service forwards exactly these TCP ports to the instance's pods.
//
// Deprecated: Use ForwardsPorts.
func LeadsToProxies(instance *v1alpha1.GatewayInstance, numbers []int32, service *corev1.Service) bool {
	return ForwardsPorts(instance, numbers, nil, service)
}
