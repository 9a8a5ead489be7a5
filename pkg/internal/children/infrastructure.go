package children

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// Infrastructure is what a Gateway adds to the children of its instance.
type Infrastructure struct {
	// Metadata goes on every child and pod.
	Metadata      v1alpha1.Metadata
	ServiceLabels map[string]v1alpha1.LabelValue
	Service       resources.ServiceSettings
}

// InfrastructureOf returns what the Gateway asks for. The gateway is nil for an instance that serves none.
func InfrastructureOf(gateway *proxyconfig.GatewaySource) Infrastructure {
	if gateway == nil {
		return Infrastructure{Service: resources.ServiceSettings{Ports: servicePorts(nil)}}
	}
	return Infrastructure{
		Metadata:      gateway.Metadata,
		ServiceLabels: gateway.Identity,
		Service:       resources.ServiceSettings{Ports: servicePorts(gateway.Ports), ExternalIPs: gateway.ExternalIPs, LoadBalancerIP: gateway.LoadBalancerIP},
	}
}

func servicePorts(ports []model.Port) []corev1.ServicePort {
	if len(ports) == 0 {
		// A Service needs a port, even if nothing listens there.
		ports = []model.Port{model.PlainPort(proxyconfig.DefaultPort)}
	}
	var servicePorts []corev1.ServicePort
	for _, port := range ports {
		protocol := string(port.Protocol)
		if port.Protocol == model.TLS && slices.ContainsFunc(port.Servers, func(s model.Server) bool { return len(s.Hosts) > 0 }) {
			protocol = "https"
		}
		servicePorts = append(servicePorts, resources.Port(int32(port.Number), protocol))
	}
	return servicePorts
}

// LastApplied recovers the infrastructure from the instance's status and children, for use while its Gateway is unknown.
// childMeta is the metadata of the Deployment or the Secret. It and the Service may be nil.
func LastApplied(instance *v1alpha1.GatewayInstance, service *corev1.Service, childMeta *metav1.ObjectMeta) Infrastructure {
	infrastructure := InfrastructureOf(nil)
	if childMeta != nil {
		infrastructure.Metadata = resources.InheritedMetadata(childMeta)
	}
	tcp := instance.Status.Ports
	udp := instance.Status.UDPPorts
	if len(tcp)+len(udp) == 0 && service != nil {
		// A restored instance has no status.
		tcp = portNumbers(service.Spec.Ports, corev1.ProtocolTCP)
		udp = portNumbers(service.Spec.Ports, corev1.ProtocolUDP)
	}
	if ports := append(lastPorts(tcp, model.TCP, service), lastPorts(udp, model.UDP, service)...); len(ports) > 0 {
		infrastructure.Service.Ports = ports
	}
	if service == nil {
		return infrastructure
	}

	infrastructure.ServiceLabels = map[string]v1alpha1.LabelValue{}
	applied := resources.InheritedMetadata(&service.ObjectMeta).Labels
	for _, key := range []string{gatewayv1.GatewayNameLabelKey, gatewayv1.GatewayClassNameLabelKey} {
		if value, found := applied[key]; found {
			infrastructure.ServiceLabels[key] = value
		}
	}
	// The builder clears the addresses that came from the Gateway, and leaves those that somebody else has set.
	withoutAddresses := resources.Service(instance, infrastructure.Service, service).Spec
	if len(withoutAddresses.ExternalIPs) == 0 {
		infrastructure.Service.ExternalIPs = service.Spec.ExternalIPs
	}
	if withoutAddresses.LoadBalancerIP == "" {
		infrastructure.Service.LoadBalancerIP = service.Spec.LoadBalancerIP
	}
	return infrastructure
}

func portNumbers(ports []corev1.ServicePort, protocol corev1.Protocol) (numbers []int32) {
	for _, port := range ports {
		if port.Protocol == protocol {
			numbers = append(numbers, port.Port)
		}
	}
	return numbers
}

// lastPorts keeps the names that the Service has. Status records only the transport, so a missing port is named for that.
func lastPorts(numbers []int32, transport model.Protocol, service *corev1.Service) (ports []corev1.ServicePort) {
	var existing []corev1.ServicePort
	if service != nil {
		existing = service.Spec.Ports
	}
	for _, number := range numbers {
		port := resources.Port(number, string(transport))
		isSame := func(p corev1.ServicePort) bool {
			return p.Port == number && cmp.Or(p.Protocol, corev1.ProtocolTCP) == port.Protocol && p.Name != ""
		}
		if i := slices.IndexFunc(existing, isSame); i >= 0 {
			port.Name = existing[i].Name
		}
		ports = append(ports, port)
	}
	return ports
}

// PortNumbers returns the numbers of the Service's TCP ports.
func (i Infrastructure) PortNumbers() []int32 {
	return portNumbers(i.Service.Ports, corev1.ProtocolTCP)
}

// UDPPortNumbers returns the numbers of the Service's UDP ports.
func (i Infrastructure) UDPPortNumbers() []int32 {
	return portNumbers(i.Service.Ports, corev1.ProtocolUDP)
}

// Families returns the address families on which the proxies behind the Service must listen. A nil Service has none.
func Families(service *corev1.Service) model.Families {
	if service == nil {
		return model.Families{}
	}
	ipv6 := slices.Contains(service.Spec.IPFamilies, corev1.IPv6Protocol)
	return model.Families{IPv4: !ipv6 || slices.Contains(service.Spec.IPFamilies, corev1.IPv4Protocol), IPv6: ipv6}
}

// Addresses returns where the Service takes traffic. A nil Service has none.
func Addresses(service *corev1.Service) (addresses []proxyconfig.Address) {
	if service == nil {
		return nil
	}
	ips := service.Spec.ExternalIPs
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		ips = slices.Concat(ips, service.Spec.ClusterIPs)
	}
	for _, ip := range ips {
		addresses = append(addresses, proxyconfig.Address{IP: ip})
	}
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		if ingress.IP != "" {
			addresses = append(addresses, proxyconfig.Address{IP: ingress.IP})
		} else if ingress.Hostname != "" {
			addresses = append(addresses, proxyconfig.Address{Hostname: ingress.Hostname})
		}
	}
	return addresses
}
