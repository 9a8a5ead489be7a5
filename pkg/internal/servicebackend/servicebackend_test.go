package servicebackend

import (
	"net/netip"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/model"
)

func TestEachKindOfServiceHasAnAddressWithoutTheOperator(t *testing.T) {
	port := corev1.ServicePort{Port: 80, TargetPort: intstr.FromInt32(8080), AppProtocol: ptr.To("grpc")}
	for want, spec := range map[model.Backend]corev1.ServiceSpec{
		{Version: model.HTTP2, Address: netip.MustParseAddrPort("10.0.0.1:80")}: {ClusterIP: "10.0.0.1"},
		{Version: model.HTTP2, HeadlessPort: 8080}:                              {ClusterIP: corev1.ClusterIPNone},
		{Version: model.HTTP2, ExternalName: "a.test"}:                          {Type: corev1.ServiceTypeExternalName, ExternalName: "a.test."},
	} {
		if got := New(model.BackendName{}, &corev1.Service{Spec: spec}, port); *got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
