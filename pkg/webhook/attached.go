package webhook

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/dependencies"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// maxGateways limits the Gateways on which one object is checked.
const maxGateways = 4

// reviewAttached checks a route or a policy on each Gateway of this operator that it reaches.
func (w *Webhook) reviewAttached(ctx context.Context, object, stored metav1.Object, found *findings) error {
	if !w.config.Listers.Gateways.HasSynced() {
		return nil
	}
	view := &narrowView{Reader: dependencies.NewReader(w.config.Listers, nil), subject: object, stored: stored}
	view.focus = focusOf(view)
	checkTargets(view, found)
	selector := gatewayplan.Selector{ControllerName: w.config.ControllerName, Listers: view.Reader}
	gateways := slices.DeleteFunc(w.gatewaysOf(view.focus), func(gateway *gatewayv1.Gateway) bool { return !selector.Serves(gateway) })
	for _, gateway := range gateways[:min(len(gateways), maxGateways)] {
		result, err := w.translate(ctx, gateway, selector, view)
		if err != nil {
			return err
		}
		status := result.Verdicts[found.subject]
		for _, parent := range status.Parents {
			found.addConditions(parent.Conditions)
		}
		w.checkEndpoints(status.Backends, found)
	}
	return nil
}

// checkTargets finds no errors, because the order of a deployment is often not the user's to choose.
func checkTargets(view *narrowView, found *findings) {
	if why := translate.WhyWithoutParent(view.subject); why != "" {
		found.add(false, why)
	}
	isRoute := slices.Contains(translate.RouteKinds(), found.subject.Kind)
	for _, target := range translate.TargetsOf(view.subject) {
		// A policy's targets are in its own namespace. Of other namespaces, a route's status shows only whether a parent exists.
		isParent := target.Kind == translate.KindGateway || target.Kind == translate.KindListenerSet
		if (isParent || !isRoute && !strings.Contains(string(target.Kind), ".")) && !view.Exists(target) {
			found.add(false, fmt.Sprintf("%s does not exist", target))
		}
	}
	if policy, isPolicy := view.subject.(*v1alpha1.TrafficPolicy); isPolicy {
		for _, i := range translate.UnusedSelectors(policy, view.ObjectsOfKind) {
			found.add(false, fmt.Sprintf("targetSelectors[%d] selects no %s", i, policy.Spec.TargetSelectors[i].Kind))
		}
	}
}

func (w *Webhook) translate(ctx context.Context, gateway *gatewayv1.Gateway, selector gatewayplan.Selector, view *narrowView) (*translate.Result, error) {
	instance := selector.Select(gateway).Instance
	parameters, err := selector.ParametersFor(gateway, instance)
	if err != nil {
		return nil, err
	}
	input := translate.Read(view.gateway(gateway), parameters, view)
	input.UseRateLimitStoreOf(instance)
	data, err := w.fetch(ctx, input.DataRefs)
	if err != nil {
		return nil, err
	}
	data.AddTo(input)
	input.ExternalNames = w.config.ExternalNames
	input.SharedWithIngresses = gatewayplan.SharesWithIngresses(instance)
	input.Limits = limitsFor(instance)
	result := translate.Translate(input, nil, time.Now())
	return result, checkMemory(result.Memory)
}

// focusOf returns the routes and Gateways through which the subject has its effect. For a route, that is the route itself.
func focusOf(view *narrowView) []metav1.Object {
	var affected func(metav1.Object) bool
	switch subject := view.subject.(type) {
	case *v1alpha1.TrafficPolicy:
		affected = func(target metav1.Object) bool {
			return slices.Contains(translate.PoliciesOf(target, onlyPolicy{policy: subject}), subject)
		}
	case *gatewayv1.BackendTLSPolicy:
		targets := translate.TargetsOfTLSPolicy(subject)
		affected = func(route metav1.Object) bool {
			return slices.ContainsFunc(translate.ServicesOf(route), func(service translate.Ref) bool { return slices.Contains(targets, service) })
		}
	default:
		return []metav1.Object{subject}
	}
	var focus []metav1.Object
	for _, kind := range append([]translate.Kind{translate.KindGateway}, translate.RouteKinds()...) {
		for _, object := range view.ObjectsOfKind(translate.Ref{Kind: kind}) {
			if object.GetNamespace() == view.subject.GetNamespace() && affected(object) {
				focus = append(focus, object)
			}
		}
	}
	return oldest(focus, maxFocus)
}

func oldest[T metav1.Object](objects []T, limit int) []T {
	slices.SortFunc(objects, translate.OldestFirst)
	return objects[:min(len(objects), limit)]
}

func (w *Webhook) gatewaysOf(focus []metav1.Object) (gateways []*gatewayv1.Gateway) {
	for _, object := range focus {
		for _, parent := range append(translate.ParentsOfRoute(object), translate.RefTo(object)) {
			if set := w.config.Listers.ListenerSets.Get(parent.NamespacedName); parent.Kind == translate.KindListenerSet && set != nil {
				parent = translate.ParentOfSet(set)
			}
			gateway := w.config.Listers.Gateways.Get(parent.NamespacedName)
			if parent.Kind == translate.KindGateway && gateway != nil && !slices.Contains(gateways, gateway) {
				gateways = append(gateways, gateway)
			}
		}
	}
	return gateways
}
