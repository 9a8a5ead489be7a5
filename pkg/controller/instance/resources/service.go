package resources

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// A ServiceSettings holds the settings of the Service that come from a Gateway: its ports and addresses.
type ServiceSettings struct {
	// Ports must not be empty. Each has the same number on the Service and on the proxies.
	Ports          []corev1.ServicePort
	ExternalIPs    []string
	LoadBalancerIP string
}

// Port returns an entry of ServiceSettings.Ports.
func Port(number int32, protocol string) corev1.ServicePort {
	name := fmt.Sprintf("%s-%d", protocol, number)
	if name == "http-80" {
		name = protocol
	}
	transport := corev1.ProtocolTCP
	if protocol == "udp" {
		transport = corev1.ProtocolUDP
	}
	return corev1.ServicePort{Name: name, Protocol: transport, Port: number, TargetPort: intstr.FromInt32(number)}
}

// Service returns the Service that exposes the proxies.
func Service(instance *v1alpha1.GatewayInstance, settings ServiceSettings, current *corev1.Service) *corev1.Service {
	service := current.DeepCopy()
	if service == nil {
		service = &corev1.Service{ObjectMeta: newMeta(instance, instance.Name)}
	}
	wanted := instance.Spec.Service.DeepCopy()
	spec := &service.Spec

	spec.Type = cmp.Or(wanted.Type, corev1.ServiceTypeClusterIP)
	spec.Selector = Selector(instance)
	spec.Ports = servicePorts(spec, settings.Ports)
	setNodePorts(spec.Ports, wanted.NodePorts)
	// When the type changes, the API server clears most fields that no longer apply, but not these.
	spec.ExternalName = ""
	if spec.Type != corev1.ServiceTypeLoadBalancer {
		spec.LoadBalancerSourceRanges = nil
	}

	keys := applyMetadata(&service.ObjectMeta, wanted.Metadata)
	manageField(keys, "loadBalancerClass", &spec.LoadBalancerClass, &wanted.LoadBalancerClass, wanted.LoadBalancerClass != "")
	manageField(keys, "loadBalancerSourceRanges", &spec.LoadBalancerSourceRanges, wanted.LoadBalancerSourceRanges,
		len(wanted.LoadBalancerSourceRanges) > 0)
	manageField(keys, "externalTrafficPolicy", &spec.ExternalTrafficPolicy, wanted.ExternalTrafficPolicy, wanted.ExternalTrafficPolicy != "")
	manageField(keys, "ipFamilyPolicy", &spec.IPFamilyPolicy, &wanted.IPFamilyPolicy, wanted.IPFamilyPolicy != "")
	if keys.wasRemoved("ipFamilyPolicy") {
		// The API server takes an update without a policy to mean the stored one.
		spec.IPFamilyPolicy = new(corev1.IPFamilyPolicySingleStack)
	}
	if ptr.Deref(spec.IPFamilyPolicy, "") == corev1.IPFamilyPolicySingleStack && len(spec.IPFamilies) == 2 {
		spec.IPFamilies = spec.IPFamilies[:1]
		spec.ClusterIPs = spec.ClusterIPs[:min(1, len(spec.ClusterIPs))]
	}
	manageField(keys, "ipFamilies", &spec.IPFamilies, ipFamilies(spec.IPFamilies, wanted.IPFamilies), len(wanted.IPFamilies) > 0)
	manageField(keys, "externalIPs", &spec.ExternalIPs, settings.ExternalIPs, len(settings.ExternalIPs) > 0)
	manageField(keys, "loadBalancerIP", &spec.LoadBalancerIP, settings.LoadBalancerIP,
		settings.LoadBalancerIP != "" && spec.Type == corev1.ServiceTypeLoadBalancer)
	keys.record()
	setLabels(&service.ObjectMeta, instance)
	return service
}

// ForwardsPorts reports whether the Service forwards exactly these TCP and UDP ports to the instance's pods.
func ForwardsPorts(instance *v1alpha1.GatewayInstance, tcp, udp []int32, service *corev1.Service) bool {
	var wanted []corev1.ServicePort
	for _, number := range tcp {
		wanted = append(wanted, Port(number, "tcp"))
	}
	for _, number := range udp {
		wanted = append(wanted, Port(number, "udp"))
	}
	forwards := func(port, wanted corev1.ServicePort) bool {
		return port.Port == wanted.Port && port.TargetPort == wanted.TargetPort && port.Protocol == wanted.Protocol
	}
	return maps.Equal(service.Spec.Selector, Selector(instance)) && slices.EqualFunc(service.Spec.Ports, wanted, forwards)
}

// servicePorts returns the wanted ports, with the node ports that are already allocated to them.
func servicePorts(spec *corev1.ServiceSpec, wanted []corev1.ServicePort) []corev1.ServicePort {
	ports := slices.Clone(wanted)
	if spec.Type == corev1.ServiceTypeClusterIP {
		return ports
	}
	for _, old := range spec.Ports {
		// Match by number and protocol first. Fall back to the name, in case someone has edited those.
		same := slices.IndexFunc(ports, func(p corev1.ServicePort) bool {
			return p.Port == old.Port && p.Protocol == cmp.Or(old.Protocol, corev1.ProtocolTCP)
		})
		if same < 0 {
			same = slices.IndexFunc(ports, func(p corev1.ServicePort) bool { return p.Name == old.Name })
		}
		if same >= 0 {
			ports[same].NodePort = old.NodePort
		}
	}
	return ports
}

// ipFamilies keeps the second family that the API server adds to a dual-stack Service.
func ipFamilies(current, wanted []corev1.IPFamily) []corev1.IPFamily {
	if len(wanted) == 1 && len(current) == 2 && current[0] == wanted[0] {
		return current
	}
	return wanted
}
