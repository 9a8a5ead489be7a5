package plugin

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// explainFromRoute answers for the first of the route's Gateways that the user can read, and otherwise from the route alone.
func (c *clusterClient) explainFromRoute(ctx context.Context, ref translate.Ref, request explain.Request) (e explanation, err error) {
	route, l, err := c.readRoute(ctx, ref)
	if err != nil {
		return e, err
	}
	if instance := l.instanceOf(route); instance != nil {
		e, err = c.explain(ctx, instance, request)
	} else {
		e, err = l.explainAlone(route, request)
	}
	for _, problem := range l.storedProblems(route) {
		e.warn(problem)
	}
	return e, err
}

// instanceOf returns nil if no parent of the route has an instance that the user can read.
func (l *liveObjects) instanceOf(route metav1.Object) *v1alpha1.GatewayInstance {
	api := l.gatewayAPI.GatewayV1()
	for _, parent := range translate.ParentsOfRoute(route) {
		if parent.Kind == translate.KindListenerSet {
			if set, err := api.ListenerSets(parent.Namespace).Get(l.ctx, parent.Name, metav1.GetOptions{}); err == nil {
				parent = translate.ParentOfSet(set)
			}
		}
		if parent.Kind != translate.KindGateway {
			continue
		}
		_, gatewayErr := api.Gateways(parent.Namespace).Get(l.ctx, parent.Name, metav1.GetOptions{})
		instances, err := l.gatehouse.GatewayInstances(parent.Namespace).List(l.ctx, metav1.ListOptions{})
		if gatewayErr != nil || err != nil {
			continue
		}
		if i := slices.IndexFunc(instances.Items, func(i v1alpha1.GatewayInstance) bool { return i.Status.Gateway == parent.Name }); i >= 0 {
			return &instances.Items[i]
		}
	}
	return nil
}

// explainAlone matches the request against the routes of one namespace, on a stand-in for the Gateway that has one open listener.
func (l *liveObjects) explainAlone(route metav1.Object, request explain.Request) (e explanation, err error) {
	parents := slices.DeleteFunc(translate.ParentsOfRoute(route), func(parent translate.Ref) bool { return !isAccepted(route, parent) })
	ref := translate.RefTo(route)
	switch {
	case len(parents) == 0:
		e.setUncertain(fmt.Sprintf("no Gateway has accepted %s", ref), "The route gets no request")
		return e, nil
	case ref.Kind != translate.KindHTTPRoute && ref.Kind != translate.KindGRPCRoute || request.URL.Scheme == "udp":
		e.setUncertain("you may not read "+parents[0].String()+" or its instance", "The route is accepted")
		return e, nil
	}

	const port = 80
	gateway := &gatewayv1.Gateway{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: "stand-in"}}
	gateway.Spec.Listeners = []gatewayv1.Listener{{Name: "http", Port: port, Protocol: gatewayv1.HTTPProtocolType}}
	input := translate.Load(gateway, nil, standInParent{liveObjects: l, parent: parents[0], gateway: gateway})
	input.ExternalNames = input.ExternalNamesInStatus()
	result := translate.Translate(input, nil, time.Now())

	plain := *request.URL
	plain.Scheme = "http"
	plain.Host = net.JoinHostPort(plain.Hostname(), strconv.Itoa(port))
	request.URL = &plain
	if e.Answer, err = explain.Explain(model.Instance{Ports: result.Ports}, result.Outline(), request); err != nil {
		return e, err
	}
	e.Listener = ""
	e.CheckBackends(l.endpointProblem)
	e.Caveats = l.readErrors
	e.limitToWhatIsKnown("you may not read " + parents[0].String() + " or its instance")
	return e, nil
}

func isAccepted(route metav1.Object, parent translate.Ref) bool {
	return slices.ContainsFunc(translate.RouteStatusOf(route).Parents, func(entry gatewayv1.RouteParentStatus) bool {
		return translate.Parent(route.GetNamespace(), entry.ParentRef) == parent &&
			meta.IsStatusConditionTrue(entry.Conditions, string(gatewayv1.RouteConditionAccepted))
	})
}

// standInParent attaches the routes that a parent has accepted to another Gateway.
type standInParent struct {
	*liveObjects
	parent  translate.Ref
	gateway *gatewayv1.Gateway
}

func (s standInParent) Routes(translate.Ref) (routes []metav1.Object) {
	parentRefs := []gatewayv1.ParentReference{{Name: gatewayv1.ObjectName(s.gateway.Name)}}
	for _, object := range s.liveObjects.Routes(s.parent) {
		if !isAccepted(object, s.parent) {
			continue
		}
		switch route := object.(type) {
		case *gatewayv1.HTTPRoute:
			route = route.DeepCopy()
			route.Spec.ParentRefs = parentRefs
			routes = append(routes, route)
		case *gatewayv1.GRPCRoute:
			route = route.DeepCopy()
			route.Spec.ParentRefs = parentRefs
			routes = append(routes, route)
		}
	}
	return routes
}

// TrafficPolicies leaves out those that select Gateways, which are not the parent's.
func (s standInParent) TrafficPolicies(target translate.Ref) []*v1alpha1.TrafficPolicy {
	if target.Kind == translate.KindGateway {
		return nil
	}
	return s.liveObjects.TrafficPolicies(target)
}

// routesWithOtherParents returns the routes that list the host name, but name no parent on the instance.
// With onlyMissing, it leaves out those whose parents some controller has answered for.
func (l *liveObjects) routesWithOtherParents(host string, outline translate.Outline, onlyMissing bool) (misses []explain.NearMiss) {
	ours := []translate.Ref{translate.RefTo(l.gateway)}
	for _, listener := range outline.Listeners {
		ours = append(ours, listener.Parent)
	}
	for _, route := range l.routes {
		parents := translate.ParentsOfRoute(route)
		if !translate.ListsHost(route, host) || slices.ContainsFunc(parents, func(parent translate.Ref) bool { return slices.Contains(ours, parent) }) {
			continue
		}
		why := noParents
		switch {
		case len(parents) == 0:
		case len(translate.RouteStatusOf(route).Parents) == 0:
			why, _ = l.whyNoStatus(parents[0])
		case onlyMissing:
			continue
		default:
			why = fmt.Sprintf("Its parent is %s", parents[0])
		}
		ref := translate.RefTo(route)
		misses = append(misses, explain.NearMiss{Rule: fmt.Sprintf("%s/%s", ref.Kind, ref.NamespacedName), Why: "The route has the host name. " + why})
	}
	slices.SortFunc(misses, func(a, b explain.NearMiss) int { return strings.Compare(a.Rule, b.Rule) })
	return misses
}
