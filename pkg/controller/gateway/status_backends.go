package gateway

import (
	"slices"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/endpoints"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// backendStatusDelay bounds how often a flapping backend rewrites the status of its routes.
const backendStatusDelay = 2 * time.Second

// withBackendProblem adds a condition to an accepted route with a backend that has no endpoint. Endpoints are no part of a translation.
func (c *Controller) withBackendProblem(conditions []metav1.Condition, status translate.ObjectStatus) []metav1.Condition {
	if !meta.IsStatusConditionTrue(conditions, conditionAccepted) || meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionBackendUnavailable) {
		return conditions
	}
	for _, port := range status.Backends {
		if problem := c.listers.EndpointProblem(port); problem != nil {
			return append(conditions, metav1.Condition{
				Type:               v1alpha1.ConditionBackendUnavailable,
				Status:             metav1.ConditionTrue,
				ObservedGeneration: status.Generation,
				Reason:             problem.Reason,
				Message:            problem.Message,
			})
		}
	}
	return conditions
}

// backendStatusDelayFor lets a recovery show at once. That takes a write only if the loss was reported.
func backendStatusDelayFor(slice *discoveryv1.EndpointSlice) time.Duration {
	if endpoints.HasReady(slice) {
		return 0
	}
	return backendStatusDelay
}

func (c *Controller) enqueueRoutesTo(service types.NamespacedName, delay time.Duration) {
	for _, route := range c.results.routesTo(service) {
		c.statusQueue.AddAfter(route, delay)
	}
}

func (s *resultStore) routesTo(service types.NamespacedName) []translate.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.routesByService[service])
}

// indexBackends moves a route from the Services of its earlier statuses to those of its current ones.
func (s *resultStore) indexBackends(route translate.Ref, before, after []attachedStatus) {
	old := servicesOf(before)
	current := servicesOf(after)
	for service := range old.Difference(current) {
		s.routesByService[service] = slices.DeleteFunc(s.routesByService[service], func(other translate.Ref) bool { return other == route })
		if len(s.routesByService[service]) == 0 {
			delete(s.routesByService, service)
		}
	}
	for service := range current.Difference(old) {
		s.routesByService[service] = append(s.routesByService[service], route)
	}
}

func servicesOf(statuses []attachedStatus) sets.Set[types.NamespacedName] {
	services := sets.New[types.NamespacedName]()
	for _, status := range statuses {
		for _, port := range status.Backends {
			services.Insert(types.NamespacedName{Namespace: port.Namespace, Name: port.Name})
		}
	}
	return services
}
