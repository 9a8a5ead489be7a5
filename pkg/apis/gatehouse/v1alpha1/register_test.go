package v1alpha1

import (
	"fmt"
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

func TestAddToSchemeRegistersEveryKind(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	decoder := serializer.NewCodecFactory(scheme).UniversalDeserializer()
	for kind, want := range map[string]runtime.Object{
		"GatewayInstance":     &GatewayInstance{},
		"GatewayInstanceList": &GatewayInstanceList{},
		"TrafficPolicy":       &TrafficPolicy{},
		"TrafficPolicyList":   &TrafficPolicyList{},
		// Clients need this kind to encode the options of list and watch requests.
		"ListOptions": &metav1.ListOptions{},
	} {
		got, _, err := decoder.Decode(fmt.Appendf(nil, `{"apiVersion": "gatehouse.dev/v1alpha1", "kind": %q}`, kind), nil, nil)
		if err != nil || reflect.TypeOf(got) != reflect.TypeOf(want) {
			t.Errorf("decoding a %s gave %T and error %v, want %T", kind, got, err, want)
		}
	}
}

func TestResourceAddsTheGroup(t *testing.T) {
	const want = "gatewayinstances.gatehouse.dev"
	if got := Resource("gatewayinstances").String(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
