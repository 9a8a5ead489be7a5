package resources

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// setNodePorts gives the ports the wanted node ports. A port that happened to have one of those gets a new one from Kubernetes.
func setNodePorts(ports []corev1.ServicePort, wanted []v1alpha1.NodePort) {
	for i := range ports {
		port := &ports[i]
		if chosen := nodePortFor(*port, wanted); chosen != 0 {
			port.NodePort = chosen
			continue
		}
		takesIt := func(other corev1.ServicePort) bool {
			return other.Port != port.Port && nodePortFor(other, wanted) == port.NodePort
		}
		if slices.ContainsFunc(ports, takesIt) {
			port.NodePort = 0
		}
	}
}

func nodePortFor(port corev1.ServicePort, nodePorts []v1alpha1.NodePort) int32 {
	for _, entry := range nodePorts {
		if entry.Port == port.Port && cmp.Or(entry.Protocol, corev1.ProtocolTCP) == port.Protocol {
			return entry.NodePort
		}
	}
	return 0
}

// NodePortsOf returns the node ports that a Service has.
func NodePortsOf(service *corev1.Service) (nodePorts []v1alpha1.NodePort) {
	for _, port := range service.Spec.Ports {
		if port.NodePort != 0 {
			nodePorts = append(nodePorts, v1alpha1.NodePort{Port: port.Port, Protocol: port.Protocol, NodePort: port.NodePort})
		}
	}
	return nodePorts
}

// RestoreNodePorts gives a new Service the node ports that the instance's status records, and reports whether it has set any.
func RestoreNodePorts(service *corev1.Service, status *v1alpha1.GatewayInstanceStatus) (restored bool) {
	spec := &service.Spec
	if spec.Type == corev1.ServiceTypeClusterIP {
		return false
	}
	for i, port := range spec.Ports {
		if last := nodePortFor(port, status.NodePorts); port.NodePort == 0 && last != 0 {
			spec.Ports[i].NodePort = last
			restored = true
		}
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer && spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal {
		spec.HealthCheckNodePort = status.HealthCheckNodePort
	}
	return restored || spec.HealthCheckNodePort != 0
}
