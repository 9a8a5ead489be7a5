package endpoints

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// A Problem says why a port of a Service has no address. Its message names no endpoint, so it changes less often than they do.
type Problem struct {
	Reason, Message string
}

func (p *Problem) String() string { return p.Reason + ": " + p.Message }

// Diagnose returns nil if the port has an address. It also does if the Service is nil or lacks the port, which ResolvedRefs reports.
func Diagnose(service *corev1.Service, wanted model.ServicePort, endpointSlices []*discoveryv1.EndpointSlice) *Problem {
	if service == nil || service.Spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	port, found := translate.FindPort(service, wanted)
	if !found || len(Addresses(service, wanted, endpointSlices)) > 0 {
		return nil
	}
	anySlice := func(test func(*discoveryv1.EndpointSlice) bool) bool {
		return slices.ContainsFunc(endpointSlices, func(slice *discoveryv1.EndpointSlice) bool { return len(slice.Endpoints) > 0 && test(slice) })
	}
	hasPort := func(slice *discoveryv1.EndpointSlice) bool {
		_, found := targetPort(slice, port.Name)
		return found
	}
	isFQDN := func(slice *discoveryv1.EndpointSlice) bool { return slice.AddressType == discoveryv1.AddressTypeFQDN }
	name := translate.NewRef(translate.KindService, service)
	switch {
	case anySlice(func(slice *discoveryv1.EndpointSlice) bool {
		return hasPort(slice) && slices.ContainsFunc(slice.Endpoints, hasUsableAddress)
	}):
		return problemf(v1alpha1.ReasonNoReadyEndpoint, "%s has no ready endpoint for port %d. Check the readiness of its pods", name, port.Port)
	case anySlice(isFQDN):
		return problemf(v1alpha1.ReasonUnsupportedAddressType,
			"%s has an EndpointSlice with the address type FQDN, which is not supported. Use IP addresses, or an ExternalName Service", name)
	case anySlice(hasPort):
		return problemf(v1alpha1.ReasonUnsupportedAddressType, "%s has only loopback or link-local endpoints, which the proxies do not use", name)
	case !anySlice(func(*discoveryv1.EndpointSlice) bool { return true }):
		return problemf(v1alpha1.ReasonNoReadyEndpoint, "%s has no endpoints. Check that its selector matches running pods", name)
	case port.TargetPort.Type == intstr.String:
		return NoContainerPort(service, port)
	}
	return problemf(v1alpha1.ReasonTargetPortNotFound, "No EndpointSlice of %s has a port named %q, as its port %d needs", name, port.Name, port.Port)
}

// NoContainerPort is the problem of a port whose named targetPort no pod has.
func NoContainerPort(service *corev1.Service, port corev1.ServicePort) *Problem {
	return problemf(v1alpha1.ReasonTargetPortNotFound, "Port %d of %s has the targetPort %q, and no pod has a container port of that name",
		port.Port, translate.NewRef(translate.KindService, service), port.TargetPort.StrVal)
}

func hasUsableAddress(endpoint discoveryv1.Endpoint) bool {
	_, usable := addressOf(endpoint)
	return usable
}

func problemf(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// SameProblems reports whether a change of a slice is known to leave the result of Diagnose as it is. Either may be nil.
func SameProblems(before, after *discoveryv1.EndpointSlice) bool {
	if before == nil || after == nil || before.Labels[discoveryv1.LabelServiceName] != after.Labels[discoveryv1.LabelServiceName] {
		return false
	}
	return equality.Semantic.DeepEqual(before.Ports, after.Ports) && HasReady(before) && HasReady(after)
}

// HasReady reports whether the slice exists and has an endpoint that takes requests.
func HasReady(slice *discoveryv1.EndpointSlice) bool {
	return slice != nil && slices.ContainsFunc(slice.Endpoints, isReady)
}

func isReady(endpoint discoveryv1.Endpoint) bool {
	return ptr.Deref(endpoint.Conditions.Ready, true) && hasUsableAddress(endpoint)
}
