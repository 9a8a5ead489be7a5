package endpoints

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"gatehouse.dev/gatehouse/pkg/model"
)

func TestWhichEndpointsTakeTraffic(t *testing.T) {
	service := &corev1.Service{Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "other", Port: 81}, {Name: "web", Port: 80}}}}
	const leaving = `{addresses: [10.0.0.9], conditions: {ready: false, serving: true, terminating: true}}`
	for endpoints, want := range map[string]string{
		`{addresses: [10.0.0.2]}, {addresses: [10.0.0.1], conditions: {ready: true}}, ` + leaving: "[10.0.0.1:8080 10.0.0.2:8080]",
		`{addresses: [10.0.0.1], conditions: {ready: false}}, ` + leaving:                         "[10.0.0.9:8080]",
		`{addresses: [127.0.0.1]}, {addresses: [0.0.0.0]}, {addresses: ["fe80::1"]}`:              "[]",
	} {
		var slice discoveryv1.EndpointSlice
		if err := yaml.Unmarshal([]byte(`{addressType: IPv4, ports: [{name: other, port: 1}, {name: web, port: 8080}], endpoints: [`+endpoints+`]}`), &slice); err != nil {
			t.Fatal(err)
		}
		// Twice, as while an endpoint moves between slices.
		if got := fmt.Sprint(Addresses(service, model.ServicePort{Port: 80}, []*discoveryv1.EndpointSlice{&slice, &slice})); got != want {
			t.Errorf("%s gives %s, want %s", endpoints, got, want)
		}
	}
}

func TestTheOtherFamilyIsUsedOnlyIfTheFirstHasNoReadyEndpoint(t *testing.T) {
	service := &corev1.Service{Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}, IPFamilies: []corev1.IPFamily{"IPv6", "IPv4"}}}
	slice := func(family, endpoints string) (parsed *discoveryv1.EndpointSlice) {
		if err := yaml.Unmarshal([]byte(`{addressType: `+family+`, ports: [{port: 80}], endpoints: [`+endpoints+`]}`), &parsed); err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	for endpoints, want := range map[string]string{
		`{addresses: ["fd00::1"]}`: "[[fd00::1]:80]",
		``:                         "[10.0.0.1:80]",
		`{addresses: ["fd00::1"], conditions: {ready: false, terminating: true}}`: "[10.0.0.1:80]",
	} {
		both := []*discoveryv1.EndpointSlice{slice("IPv4", "{addresses: [10.0.0.1]}"), slice("IPv6", endpoints)}
		if got := fmt.Sprint(Addresses(service, model.ServicePort{Port: 80}, both)); got != want {
			t.Errorf("%s gives %s, want %s", endpoints, got, want)
		}
	}
}

func TestDiagnose(t *testing.T) {
	service := &corev1.Service{Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "web", Port: 80, TargetPort: intstr.FromString("http")}}}}
	const port = `ports: [{name: web, port: 8080}], `
	working := discoveryv1.EndpointSlice{
		Ports:     []discoveryv1.EndpointPort{{Name: new("web"), Port: new(int32(8080))}},
		Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"10.0.0.9"}}},
	}
	for text, want := range map[string]string{
		`addressType: IPv4, ` + port + `endpoints: [{addresses: [10.0.0.1]}]`:                             "<nil>",
		`addressType: IPv4, ` + port + `endpoints: [{addresses: [10.0.0.1], conditions: {ready: false}}]`: "NoReadyEndpoint: Service  has no ready endpoint for port 80",
		`addressType: IPv4, endpoints: []`:                                                                "NoReadyEndpoint: Service  has no endpoints",
		`addressType: IPv4, endpoints: [{addresses: [10.0.0.1]}]`:                                         `TargetPortNotFound: Port 80 of Service  has the targetPort "http"`,
		`addressType: FQDN, ` + port + `endpoints: [{addresses: [example.com]}]`:                          "UnsupportedAddressType: Service  has an EndpointSlice with the address type FQDN",
		`addressType: IPv4, ` + port + `endpoints: [{addresses: [127.0.0.1]}]`:                            "UnsupportedAddressType: Service  has only loopback",
	} {
		var slice discoveryv1.EndpointSlice
		if err := yaml.Unmarshal([]byte("{"+text+"}"), &slice); err != nil {
			t.Fatal(err)
		}
		problem := Diagnose(service, model.ServicePort{Port: 80}, []*discoveryv1.EndpointSlice{&slice})
		if got := fmt.Sprint(problem); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
		if SameProblems(&working, &slice) != (problem == nil) {
			t.Errorf("%s: a change from a working slice may be skipped only if it still works", text)
		}
	}
}
