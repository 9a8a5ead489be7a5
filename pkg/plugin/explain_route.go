package plugin

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// explainFromRoute answers for the first of the route's parents on which a rule takes the request.
// For a parent that the user cannot read, it answers from the route's namespace alone.
func (c *clusterClient) explainFromRoute(ctx context.Context, ref translate.Ref, request explain.Request) (best explanation, err error) {
	route, l, err := c.readRoute(ctx, ref)
	if err != nil {
		return best, err
	}
	best.setUncertain(fmt.Sprintf("no Gateway has accepted %s", ref), "The route gets no request")
	answered := false
	parents, _ := translate.ParentRefsAndHostnames(route)
	for _, parent := range parents {
		var e explanation
		switch instance := l.instanceOf(translate.Parent(ref.Namespace, parent)); {
		case instance != nil:
			e, err = c.explain(ctx, instance, request)
		case isAttached(route, translate.Parent(ref.Namespace, parent)):
			e, err = l.explainAlone(route, parent, request)
		default:
			continue
		}
		if err != nil {
			return e, err
		}
		// A 404 from one Gateway says nothing about one that cannot be read.
		if !answered || best.Rule == "" && (e.Rule != "" || e.Uncertain) {
			best = e
		}
		answered = true
	}
	for _, problem := range l.storedProblems(route) {
		best.warn(problem)
	}
	return best, nil
}

// instanceOf returns nil unless the user can read the parent's Gateway and its instance.
func (l *liveObjects) instanceOf(parent translate.Ref) *v1alpha1.GatewayInstance {
	api := l.gatewayAPI.GatewayV1()
	if parent.Kind == translate.KindListenerSet {
		if set, err := api.ListenerSets(parent.Namespace).Get(l.ctx, parent.Name, metav1.GetOptions{}); err == nil {
			parent = translate.ParentOfSet(set)
		}
	}
	if parent.Kind != translate.KindGateway {
		return nil
	}
	_, gatewayErr := api.Gateways(parent.Namespace).Get(l.ctx, parent.Name, metav1.GetOptions{})
	instances, err := l.gatehouse.GatewayInstances(parent.Namespace).List(l.ctx, metav1.ListOptions{})
	if gatewayErr != nil || err != nil {
		return nil
	}
	if i := slices.IndexFunc(instances.Items, func(i v1alpha1.GatewayInstance) bool { return i.Status.Gateway == parent.Name }); i >= 0 {
		return &instances.Items[i]
	}
	return nil
}

// explainAlone matches the request against the routes of one namespace, on a stand-in for the Gateway that has one open listener.
func (l *liveObjects) explainAlone(route metav1.Object, parent gatewayv1.ParentReference, request explain.Request) (e explanation, err error) {
	ref := translate.RefTo(route)
	unreadable := "you may not read " + translate.Parent(ref.Namespace, parent).String() + " or its instance"
	if ref.Kind != translate.KindHTTPRoute && ref.Kind != translate.KindGRPCRoute || request.URL.Scheme == "udp" {
		e.setUncertain(unreadable, "The route is accepted")
		return e, nil
	}

	const port = 80
	gateway := &gatewayv1.Gateway{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: "stand-in"}}
	gateway.Spec.Listeners = []gatewayv1.Listener{{Name: "http", Port: port, Protocol: gatewayv1.HTTPProtocolType}}
	input := translate.Load(gateway, nil, standInParent{liveObjects: l, parent: parent, gateway: gateway})
	input.ExternalNames = input.ExternalNamesInStatus()
	result := translate.Translate(input, nil, time.Now())

	plain := *request.URL
	plain.Scheme = "http"
	plain.Host = net.JoinHostPort(plain.Hostname(), strconv.Itoa(port))
	request.URL = &plain
	outline := result.Outline()
	// That depends on the real listeners. The route's status has it.
	outline.Unreachable = nil
	if e.Answer, err = explain.Explain(model.Instance{Ports: result.Ports}, outline, request); err != nil {
		return e, err
	}
	e.Listener = ""
	e.CheckBackends(l.endpointProblem)
	e.Caveats = l.readErrors
	if parent.SectionName != nil || parent.Port != nil {
		e.Caveats = append(e.Caveats, "This assumes that the request reaches the listener that the route names")
	}
	e.limitToWhatIsKnown(unreadable)
	return e, nil
}

// isAttached includes a route whose rules are all invalid, which is not accepted but fails the requests that it matches.
func isAttached(route metav1.Object, parent translate.Ref) bool {
	return slices.ContainsFunc(conditionsFor(route, parent, ""), func(c metav1.Condition) bool {
		return c.Type == string(gatewayv1.RouteConditionAccepted) && (c.Status == metav1.ConditionTrue || c.Reason == string(gatewayv1.RouteReasonUnsupportedValue))
	})
}

// standInParent attaches to another Gateway the routes that are on every listener which a parentRef selects.
type standInParent struct {
	*liveObjects
	parent  gatewayv1.ParentReference
	gateway *gatewayv1.Gateway
}

func (s standInParent) Routes(translate.Ref) (routes []metav1.Object) {
	parentRefs := []gatewayv1.ParentReference{{Name: gatewayv1.ObjectName(s.gateway.Name)}}
	parent := translate.Parent(s.gateway.Namespace, s.parent)
	coversListeners := func(ref gatewayv1.ParentReference) bool {
		return translate.Parent(s.gateway.Namespace, ref) == parent &&
			(ref.SectionName == nil || ptr.Equal(ref.SectionName, s.parent.SectionName)) && (ref.Port == nil || ptr.Equal(ref.Port, s.parent.Port))
	}
	for _, object := range s.liveObjects.Routes(parent) {
		if refs, _ := translate.ParentRefsAndHostnames(object); !isAttached(object, parent) || !slices.ContainsFunc(refs, coversListeners) {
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
		why := translate.WhyWithoutParent(route)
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
