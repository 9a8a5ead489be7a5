// Package servicebackend describes a port of a Service as a backend. It is pure.
package servicebackend

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/model"
)

// http2Protocols are the appProtocol values of a Service port that mean HTTP/2 with prior knowledge.
var http2Protocols = []string{"kubernetes.io/h2c", "h2c", "grpc"}

// New returns a backend with the default settings.
func New(name model.BackendName, service *corev1.Service, port corev1.ServicePort) *model.Backend {
	backend := &model.Backend{Name: name, PrefersNearby: service.Spec.TrafficDistribution != nil && !name.UDP}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		backend.ExternalName = strings.TrimSuffix(service.Spec.ExternalName, ".")
	} else if address, err := netip.ParseAddr(service.Spec.ClusterIP); err == nil {
		backend.Address = netip.AddrPortFrom(address, uint16(port.Port))
	} else {
		// This is 0 for a named target port, which DNS cannot resolve.
		backend.HeadlessPort = uint32(port.TargetPort.IntVal)
	}
	if !name.UDP && slices.Contains(http2Protocols, ptr.Deref(port.AppProtocol, "")) {
		backend.Version = model.HTTP2
	}
	return backend
}
