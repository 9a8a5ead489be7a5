package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/internal/conditions"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// This file finds a route that a user names, and what is known of its parents. It needs rights in the route's namespace alone.

var routeKinds = translate.RouteKinds()

// routeNamed reads a name such as httproute/shop, in any form that kubectl takes.
func (c *clusterClient) routeNamed(name string) (route translate.Ref, isRoute bool) {
	resource, bare := splitKind(name)
	i := slices.IndexFunc(routeKinds, func(kind translate.Kind) bool {
		return strings.EqualFold(string(kind), strings.TrimSuffix(resource, "s"))
	})
	if i < 0 {
		return route, false
	}
	return translate.Ref{Kind: routeKinds[i], NamespacedName: types.NamespacedName{Namespace: c.namespace, Name: bare}}, true
}

// readRoute returns the route, and the routes and policies of its namespace.
func (c *clusterClient) readRoute(ctx context.Context, ref translate.Ref) (metav1.Object, *liveObjects, error) {
	if err := c.gatewayAPI.UseServedVersions(c.kube.Discovery()); err != nil {
		return nil, nil, fmt.Errorf("finding the versions of Gateway API: %w", err)
	}
	l := c.newLiveObjects(ctx, nil)
	var all []metav1.Object
	for resource, listIn := range c.gatewayListers() {
		objects, err := listIn(ref.Namespace)(ctx)
		switch {
		case err == nil || apierrors.IsNotFound(err):
		case !apierrors.IsForbidden(err) || resource == strings.ToLower(string(ref.Kind))+"s":
			return nil, nil, fmt.Errorf("listing %s: %w", resource, err)
		case strings.HasSuffix(resource, "policies"):
			l.readErrors = append(l.readErrors, "You may not list "+resource)
		}
		all = append(all, objects...)
	}
	slices.Sort(l.readErrors)
	if err := l.use(all); err != nil {
		return nil, nil, err
	}
	route := l.Get(ref)
	if route == nil {
		return nil, nil, fmt.Errorf("namespace %s has no %s named %q", ref.Namespace, ref.Kind, ref.Name)
	}
	return route, l, nil
}

// conditionsFor returns the route's stored conditions for a parent. The empty listener stands for all of them.
func conditionsFor(route metav1.Object, parent translate.Ref, listener gatewayv1.SectionName) (stored []metav1.Condition) {
	for _, entry := range translate.RouteStatusOf(route).Parents {
		section := entry.ParentRef.SectionName
		if translate.Parent(route.GetNamespace(), entry.ParentRef) == parent && (listener == "" || section == nil || *section == listener) {
			stored = append(stored, entry.Conditions...)
		}
	}
	return stored
}

// whyNoStatus says why no controller has reported on a route's parent. certain is true if the parent does not exist.
func (l *liveObjects) whyNoStatus(parent translate.Ref) (why string, certain bool) {
	var err error
	switch api := l.gatewayAPI.GatewayV1(); parent.Kind {
	case translate.KindGateway:
		_, err = api.Gateways(parent.Namespace).Get(l.ctx, parent.Name, metav1.GetOptions{})
	case translate.KindListenerSet:
		_, err = api.ListenerSets(parent.Namespace).Get(l.ctx, parent.Name, metav1.GetOptions{})
	default:
		return fmt.Sprintf("%s is neither a Gateway nor a ListenerSet, so Gatehouse does not serve it", parent), true
	}
	switch {
	case apierrors.IsNotFound(err):
		return fmt.Sprintf("%s does not exist. Check the name and the namespace in parentRefs", parent), true
	case err != nil:
		return fmt.Sprintf("No controller has answered for %s, which you may not read. It may not exist: check the name and the namespace in parentRefs", parent), false
	}
	return fmt.Sprintf("No controller has answered for %s. Check its class, and that the operator watches this namespace", parent), false
}

// storedProblems describes what the route's status, or the lack of one, says is wrong.
func (l *liveObjects) storedProblems(route metav1.Object) (problems []string) {
	if why := translate.WhyWithoutParent(route); why != "" {
		return []string{why}
	}
	for _, parent := range translate.ParentsOfRoute(route) {
		stored := conditionsFor(route, parent, "")
		if len(stored) == 0 {
			why, _ := l.whyNoStatus(parent)
			problems = append(problems, why)
		}
		for _, condition := range stored {
			if conditions.IsProblem(condition) || conditions.IsWarning(condition) {
				problems = append(problems, condition.Message)
			}
		}
	}
	return problems
}
