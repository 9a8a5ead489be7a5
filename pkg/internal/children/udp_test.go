package children

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

func TestTCPAndUDPOnOnePortNumber(t *testing.T) {
	instance := newInstance()
	instance.Spec.Service.Type = corev1.ServiceTypeNodePort
	known := InfrastructureOf(&proxyconfig.GatewaySource{Ports: []model.Port{model.PlainPort(53), {Number: 53, Protocol: model.UDP}}})
	service := NewBuilder(instance, known).Service(nil)
	ports := service.Spec.Ports
	if portNames(ports) != "http-53 udp-53" || ports[0].Protocol != corev1.ProtocolTCP || ports[1].Protocol != corev1.ProtocolUDP {
		t.Fatalf("the ports are %v", ports)
	}
	ports[0].NodePort = 30001
	ports[1].NodePort = 30002

	status := &instance.Status
	status.Ports = known.PortNumbers()
	status.UDPPorts = known.UDPPortNumbers()
	if !resources.ForwardsPorts(instance, status.Ports, status.UDPPorts, service) || resources.ForwardsPorts(instance, []int32{53, 53}, nil, service) {
		t.Errorf("the Service should forward exactly %v and %v", status.Ports, status.UDPPorts)
	}
	if got := NewBuilder(instance, LastApplied(instance, service, nil)).Service(service); !equality.Semantic.DeepEqual(got, service) {
		t.Errorf("while the Gateway is unknown, the ports become %v", got.Spec.Ports)
	}
}
