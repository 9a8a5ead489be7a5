package resources

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/objects"
)

func instanceWithSpec(spec string) *v1alpha1.GatewayInstance {
	return objects.Parse("{kind: GatewayInstance, metadata: {name: gw}, spec: {" + spec + "}}").Objects[0].(*v1alpha1.GatewayInstance)
}

func TestShutdownDelay(t *testing.T) {
	for spec, want := range map[string]string{
		"":                              "grace=35 minReady=0",
		"service: {type: LoadBalancer}": "grace=155 minReady=0 120s",
		"service: {type: LoadBalancer, externalTrafficPolicy: Local}":                                 "grace=155 minReady=30 120s",
		"service: {type: LoadBalancer, externalTrafficPolicy: Local}, pod: {shutdownDelaySeconds: 0}": "grace=35 minReady=0",
		"service: {type: NodePort, externalTrafficPolicy: Local}, pod: {shutdownDelaySeconds: 10}":    "grace=45 minReady=10 10s",
	} {
		deployment, err := Deployment(instanceWithSpec(spec), nil, Images{})
		if err != nil {
			t.Fatal(err)
		}
		pod := deployment.Spec.Template.Spec
		got := fmt.Sprintf("grace=%d minReady=%d", *pod.TerminationGracePeriodSeconds, deployment.Spec.MinReadySeconds)
		for _, variable := range pod.Containers[1].Env[1:] {
			got += " " + variable.Value
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", spec, got, want)
		}
	}
}

func TestAChosenNodePortDisplacesAnAllocatedOne(t *testing.T) {
	settings := ServiceSettings{Ports: []corev1.ServicePort{Port(80, "http"), Port(443, "https"), Port(443, "udp")}}
	current := Service(instanceWithSpec("service: {type: NodePort}"), settings, nil)
	for i := range current.Spec.Ports {
		current.Spec.Ports[i].NodePort = int32(30001 + i)
	}
	service := Service(instanceWithSpec("service: {type: NodePort, nodePorts: [{port: 443, nodePort: 30001}, {port: 9, nodePort: 30003}]}"), settings, current)
	if got := fmt.Sprint(NodePortsOf(service)); got != "[{443 TCP 30001} {443 UDP 30003}]" {
		t.Errorf("the node ports are %s", got)
	}
}

func TestRemovingTheFamilyPolicyMakesTheServiceSingleStack(t *testing.T) {
	settings := ServiceSettings{Ports: []corev1.ServicePort{Port(80, "http")}}
	current := Service(instanceWithSpec("service: {ipFamilyPolicy: PreferDualStack}"), settings, nil)
	current.Spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol}
	current.Spec.ClusterIPs = []string{"10.96.0.9", "fd96::9"}
	spec := Service(instanceWithSpec(""), settings, current).Spec
	if got := fmt.Sprintln(*spec.IPFamilyPolicy, spec.IPFamilies, spec.ClusterIPs); got != "SingleStack [IPv4] [10.96.0.9]\n" {
		t.Errorf("the Service has %s", got)
	}
}
