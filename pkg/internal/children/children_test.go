package children

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var testImages = resources.Images{Envoy: "envoy:1", Agent: "agent:1"}

func newInstance() *v1alpha1.GatewayInstance {
	return &v1alpha1.GatewayInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "gw", UID: "uid-1"}}
}

func newGateway() *proxyconfig.GatewaySource {
	return &proxyconfig.GatewaySource{
		Ports: []model.Port{model.PlainPort(8080), {Number: 5432, Protocol: model.TCP, Servers: []model.Server{{}}}},
		Metadata: v1alpha1.Metadata{
			Labels:      map[string]v1alpha1.LabelValue{"team": "gateway", "tier": "edge"},
			Annotations: map[string]string{"note": "gateway"},
		},
		Identity:       map[string]v1alpha1.LabelValue{gatewayv1.GatewayNameLabelKey: "edge"},
		ExternalIPs:    []string{"192.0.2.1"},
		LoadBalancerIP: "192.0.2.2",
	}
}

func portNames(ports []corev1.ServicePort) string {
	var names []string
	for _, port := range ports {
		names = append(names, port.Name)
	}
	return strings.Join(names, " ")
}

func TestEveryChildInheritsTheGatewaysMetadata(t *testing.T) {
	instance := newInstance()
	instance.Spec.Pod.Labels = map[string]v1alpha1.LabelValue{"team": "pod"}
	instance.Spec.Service.Labels = map[string]v1alpha1.LabelValue{"team": "service"}
	before := instance.DeepCopy()
	builder := NewBuilder(instance, InfrastructureOf(newGateway()))
	deployment := must(builder.Deployment(nil, testImages))

	for name, c := range map[string]struct {
		meta          metav1.ObjectMeta
		team, gateway string
	}{
		"Service":           {meta: builder.Service(nil).ObjectMeta, team: "service", gateway: "edge"},
		"Secret":            {meta: builder.Secret(nil, resources.SecretData{}).ObjectMeta, team: "gateway"},
		"Deployment":        {meta: deployment.ObjectMeta, team: "gateway"},
		"scaled Deployment": {meta: builder.ScaledDeployment(&appsv1.Deployment{}).ObjectMeta, team: "gateway"},
		"pod":               {meta: deployment.Spec.Template.ObjectMeta, team: "pod"},
		"budget":            {meta: builder.Budget(nil).ObjectMeta, team: "gateway"},
	} {
		labels := c.meta.Labels
		if labels["team"] != c.team || labels["tier"] != "edge" || labels[gatewayv1.GatewayNameLabelKey] != c.gateway ||
			c.meta.Annotations["note"] != "gateway" {
			t.Errorf("the %s has %v and %v", name, labels, c.meta.Annotations)
		}
	}
	if !reflect.DeepEqual(instance, before) {
		t.Errorf("the instance was changed to %+v", instance.Spec)
	}
}

func TestServicePorts(t *testing.T) {
	https := model.PlainPort(443)
	https.Protocol = model.TLS
	for name, c := range map[string]struct {
		gateway *proxyconfig.GatewaySource
		names   string
		numbers []int32
	}{
		"no Gateway":   {names: "http", numbers: []int32{80}},
		"no listener":  {gateway: &proxyconfig.GatewaySource{}, names: "http", numbers: []int32{80}},
		"HTTP and TCP": {gateway: newGateway(), names: "http-8080 tcp-5432", numbers: []int32{8080, 5432}},
		"HTTPS and TLS": {
			gateway: &proxyconfig.GatewaySource{Ports: []model.Port{https, {Number: 8443, Protocol: model.TLS, Servers: []model.Server{{}}}}},
			names:   "https-443 tls-8443", numbers: []int32{443, 8443},
		},
	} {
		infrastructure := InfrastructureOf(c.gateway)
		if got := portNames(infrastructure.Service.Ports); got != c.names || !slices.Equal(infrastructure.PortNumbers(), c.numbers) {
			t.Errorf("%s: the ports are %q and %v", name, got, infrastructure.PortNumbers())
		}
	}
}

func TestLastAppliedChangesNoChild(t *testing.T) {
	for name, gateway := range map[string]*proxyconfig.GatewaySource{"a Gateway": newGateway(), "no Gateway": nil} {
		t.Run(name, func(t *testing.T) {
			instance := newInstance()
			instance.Spec.Service.Type = corev1.ServiceTypeLoadBalancer
			known := NewBuilder(instance, InfrastructureOf(gateway))
			instance.Status.Ports = known.Infrastructure.PortNumbers()
			service := known.Service(nil)
			if gateway == nil {
				// Somebody else has set these, so the builder must not start to manage them.
				service.Spec.ExternalIPs = []string{"192.0.2.8"}
				service.Spec.LoadBalancerIP = "192.0.2.9"
			}
			deployment := must(known.Deployment(nil, testImages))

			recovered := NewBuilder(instance, LastApplied(instance, service, &deployment.ObjectMeta))
			if got := recovered.Service(service); !equality.Semantic.DeepEqual(got, service) {
				t.Errorf("the Service became %+v", got)
			}
			if got := must(recovered.Deployment(deployment, testImages)); !equality.Semantic.DeepEqual(got, deployment) {
				t.Errorf("the Deployment became %+v", got)
			}
		})
	}
}

func TestLastAppliedWithoutChildren(t *testing.T) {
	for want, ports := range map[string][]int32{"http": nil, "tcp-443 tcp-8080": {443, 8080}} {
		instance := newInstance()
		instance.Status.Ports = ports
		if got := portNames(LastApplied(instance, nil, nil).Service.Ports); got != want {
			t.Errorf("the ports are %q, want %q", got, want)
		}
	}
}

func TestFamilies(t *testing.T) {
	withFamilies := func(families ...corev1.IPFamily) *corev1.Service {
		return &corev1.Service{Spec: corev1.ServiceSpec{IPFamilies: families}}
	}
	for name, c := range map[string]struct {
		service *corev1.Service
		want    model.Families
	}{
		"no Service":    {},
		"not defaulted": {service: withFamilies(), want: model.Families{IPv4: true}},
		"IPv6":          {service: withFamilies("IPv6"), want: model.Families{IPv6: true}},
		"dual stack":    {service: withFamilies("IPv6", "IPv4"), want: model.Families{IPv4: true, IPv6: true}},
	} {
		if got := Families(c.service); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAddresses(t *testing.T) {
	ofType := func(serviceType corev1.ServiceType, ingress ...corev1.LoadBalancerIngress) *corev1.Service {
		return &corev1.Service{
			Spec:   corev1.ServiceSpec{Type: serviceType, ClusterIPs: []string{"10.0.0.1"}, ExternalIPs: []string{"192.0.2.1"}},
			Status: corev1.ServiceStatus{LoadBalancer: corev1.LoadBalancerStatus{Ingress: ingress}},
		}
	}
	for name, c := range map[string]struct {
		service *corev1.Service
		want    []proxyconfig.Address
	}{
		"no Service":              {},
		"ClusterIP":               {service: ofType("ClusterIP"), want: []proxyconfig.Address{{IP: "192.0.2.1"}, {IP: "10.0.0.1"}}},
		"a pending load balancer": {service: ofType("LoadBalancer"), want: []proxyconfig.Address{{IP: "192.0.2.1"}}},
		"a load balancer": {
			service: ofType("LoadBalancer",
				corev1.LoadBalancerIngress{IP: "192.0.2.2", Hostname: "ignored.test"}, corev1.LoadBalancerIngress{Hostname: "lb.test"}),
			want: []proxyconfig.Address{{IP: "192.0.2.1"}, {IP: "192.0.2.2"}, {Hostname: "lb.test"}},
		},
	} {
		if got := Addresses(c.service); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestCheckImage(t *testing.T) {
	allowed := []string{"registry.test:5000/envoy"}
	for image, ok := range map[string]bool{
		"":                                       true,
		"registry.test:5000/envoy":               true,
		"registry.test:5000/envoy:v1":            true,
		"registry.test:5000/envoy:v1@sha256:abc": true,
		"registry.test:5000/envoy-fork:v1":       false,
		"registry.test:5000/envoy/other":         false,
		"registry.test/envoy":                    false,
	} {
		instance := newInstance()
		instance.Spec.Pod.EnvoyImage = image
		if err := CheckImage(instance, allowed); (err == nil) != ok {
			t.Errorf("%q: got %v", image, err)
		}
		if err := CheckImage(instance, nil); (err == nil) != (image == "") {
			t.Errorf("%q with no allowed repository: got %v", image, err)
		}
	}
}

func TestBuildInitial(t *testing.T) {
	kindsOf := func(initial Initial) (kinds string) {
		for _, object := range initial.Objects {
			kinds += fmt.Sprintf("%T", object)
		}
		return kinds
	}
	instance := newInstance()
	initial := must(BuildInitial(instance, newGateway(), testImages, 1<<20))
	if got := kindsOf(initial); got != "*v1.Service*v1.Secret*v1.Deployment" {
		t.Fatalf("the children are %s", got)
	}
	saved := must(xds.Load(resources.DataOf(initial.Objects[1].(*corev1.Secret)).Config))
	if saved.Version() != initial.Configuration.Version() || initial.SaveError != nil {
		t.Errorf("the Secret has version %s (%v), want %s", saved.Version(), initial.SaveError, initial.Configuration.Version())
	}

	instance.Spec.Replicas = new(int32(2))
	instance.Spec.Pod.EnvoyImage = "own:1"
	initial = must(BuildInitial(instance, nil, testImages, 1))
	if got := kindsOf(initial); got != "*v1.Service*v1.Secret*v1.Deployment*v1.PodDisruptionBudget" || !errors.Is(initial.SaveError, xds.ErrTooLarge) {
		t.Fatalf("the children are %s, and the error is %v", got, initial.SaveError)
	}
	if got := initial.Objects[2].(*appsv1.Deployment).Spec.Template.Spec.Containers[0].Image; got != "own:1" {
		t.Errorf("the image is %s", got)
	}

	invalid := &proxyconfig.GatewaySource{Ports: []model.Port{model.PlainPort(70000)}}
	if _, err := BuildInitial(instance, invalid, testImages, 1<<20); err == nil {
		t.Error("an invalid port was accepted")
	}
}

func TestLastAppliedKeepsThePortsOfARestoredService(t *testing.T) {
	builder := NewBuilder(newInstance(), InfrastructureOf(newGateway()))
	service := builder.Service(nil)
	if got := LastApplied(newInstance(), service, nil).Service.Ports; portNames(got) != portNames(service.Spec.Ports) {
		t.Errorf("without a status, the ports %v became %v", service.Spec.Ports, got)
	}
}
