package plugin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/internal/endpoints"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

func serviceOf(port model.ServicePort) types.NamespacedName {
	return types.NamespacedName{Namespace: port.Namespace, Name: port.Name}
}

func slicesOf(service *corev1.Service, all []*discoveryv1.EndpointSlice) []*discoveryv1.EndpointSlice {
	return slices.DeleteFunc(slices.Clone(all), func(slice *discoveryv1.EndpointSlice) bool {
		return slice.Namespace != service.Namespace || slice.Labels[discoveryv1.LabelServiceName] != service.Name
	})
}

// endpointProblem says why a backend has no endpoint. It returns the empty string if it has one, or if that cannot be read.
func (l *liveObjects) endpointProblem(port model.ServicePort) string {
	if port.Namespace == "" {
		return ""
	}
	service := l.Service(serviceOf(port))
	if service == nil {
		return ""
	}
	if problem := endpoints.Diagnose(service, port, slicesOf(service, l.endpointSlicesIn(port.Namespace))); problem != nil && !l.unlistedSlices[port.Namespace] {
		return problem.Message
	}
	return ""
}

// endpointSlicesIn lists each namespace once.
func (l *liveObjects) endpointSlicesIn(namespace string) []*discoveryv1.EndpointSlice {
	if _, listed := l.endpointSlices[namespace]; !listed {
		objects, err := listItems(l.kube.DiscoveryV1().EndpointSlices(namespace).List)(l.ctx)
		l.endpointSlices[namespace] = translate.OfType[*discoveryv1.EndpointSlice](objects)
		l.unlistedSlices[namespace] = err != nil
		if err != nil {
			l.readErrors = append(l.readErrors, "Cannot list the EndpointSlices of namespace "+namespace+", so its backends may have no ready endpoint")
		}
	}
	return l.endpointSlices[namespace]
}
