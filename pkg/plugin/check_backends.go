package plugin

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/endpoints"
	"gatehouse.dev/gatehouse/pkg/manifest"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// checkBackend warns if the files show that a route's backend will have no endpoint.
func (c *checker) checkBackend(route translate.Ref, port model.ServicePort) {
	service := c.inventory.Service(serviceOf(port))
	var problem *endpoints.Problem
	if own := slicesOf(service, c.EndpointSlices); len(own) > 0 {
		problem = endpoints.Diagnose(service, port, own)
	} else if service.Spec.Type != corev1.ServiceTypeExternalName && len(service.Spec.Selector) > 0 {
		problem = c.checkWorkloads(service, port)
	}
	if problem != nil {
		c.warn(route, problem.String())
	}
}

// checkWorkloads finds nothing if the files have no workload of the namespace, since those are then kept elsewhere.
func (c *checker) checkWorkloads(service *corev1.Service, wanted model.ServicePort) *endpoints.Problem {
	workloads := slices.DeleteFunc(slices.Clone(c.Workloads), func(w manifest.Workload) bool { return w.Ref.Namespace != service.Namespace })
	if len(workloads) == 0 {
		return nil
	}
	selector := labels.SelectorFromSet(service.Spec.Selector)
	workloads = slices.DeleteFunc(workloads, func(w manifest.Workload) bool { return !selector.Matches(labels.Set(w.Labels)) })
	port, _ := translate.FindPort(service, wanted)
	hasPort := func(w manifest.Workload) bool { return slices.Contains(w.PortNames, port.TargetPort.StrVal) }
	name := translate.RefTo(service)
	switch {
	case len(workloads) == 0:
		return &endpoints.Problem{Reason: v1alpha1.ReasonNoReadyEndpoint, Message: fmt.Sprintf("The selector %s of %s matches no pod in the files", selector, name)}
	case port.TargetPort.Type == intstr.String && !slices.ContainsFunc(workloads, hasPort):
		return endpoints.NoContainerPort(service, port)
	case !slices.ContainsFunc(workloads, func(w manifest.Workload) bool { return !w.ScaledToZero }):
		return &endpoints.Problem{Reason: v1alpha1.ReasonNoReadyEndpoint, Message: fmt.Sprintf("%s selects %s, which has 0 replicas", name, workloads[0].Ref)}
	}
	return nil
}
