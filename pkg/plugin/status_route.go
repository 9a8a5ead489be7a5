package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// buildRouteReport shows what the operator has written about a route and its policies.
func (c *clusterClient) buildRouteReport(ctx context.Context, ref translate.Ref) (*statusReport, error) {
	route, l, err := c.readRoute(ctx, ref)
	if err != nil {
		return nil, err
	}
	tree := (&node{Health: healthGood}).describe(string(ref.Kind), ref.NamespacedName.String(), hostnamesOf(route))
	parents := translate.ParentsOfRoute(route)
	for i, parent := range parents {
		if slices.Index(parents, parent) == i {
			tree.add(l.parentNode(route, parent))
		}
	}
	if why := translate.WhyWithoutParent(route); why != "" {
		tree.add(&node{Kind: "Parent", Health: healthBad, Detail: why, reason: "NoMatchingParent", cause: why})
	}
	for _, policy := range translate.PoliciesOf(route, l) {
		var conditions []metav1.Condition
		for _, entry := range policy.Status.Ancestors {
			conditions = append(conditions, entry.Conditions...)
		}
		sections := strings.Join(translate.SectionsOf(policy), ", ")
		tree.add(nodeFromConditions(policy.Generation, conditions).describe(string(translate.KindTrafficPolicy), policy.Name, sections))
	}

	r := &statusReport{summary: summary{Ready: true}, Tree: tree, Gaps: l.readErrors, name: ref.Name, ofRoute: true}
	for _, child := range tree.Children {
		if severity[child.Health] > severity[tree.Health] {
			tree.Health = child.Health
			r.summary = summary{Reason: child.reason, Cause: child.cause}
		}
	}
	// --watch waits for the operator and for endpoints. Other warnings neither end nor prolong the wait.
	r.blocked = slices.ContainsFunc(tree.Children, func(child *node) bool { return child.Health == healthBad && !child.onlyWarned })
	r.complete = !r.blocked && !slices.ContainsFunc(tree.Children, func(child *node) bool { return child.Health == healthWaiting }) &&
		!slices.ContainsFunc(translate.RouteStatusOf(route).Parents, func(entry gatewayv1.RouteParentStatus) bool {
			return meta.IsStatusConditionTrue(entry.Conditions, v1alpha1.ConditionBackendUnavailable)
		})
	return r, nil
}

func (l *liveObjects) parentNode(route metav1.Object, parent translate.Ref) *node {
	conditions := conditionsFor(route, parent, "")
	n := nodeFromConditions(route.GetGeneration(), conditions)
	if len(conditions) == 0 {
		why, certain := l.whyNoStatus(parent)
		n = &node{Health: healthWaiting, Detail: why, reason: v1alpha1.ReasonPending, cause: why}
		if certain {
			n.Health = healthBad
			n.reason = "NoMatchingParent"
		}
	}
	return n.describe(string(parent.Kind), parent.NamespacedName.String())
}

func hostnamesOf(route metav1.Object) string {
	_, hostnames := translate.ParentRefsAndHostnames(route)
	return strings.Trim(fmt.Sprint(hostnames), "[]")
}

// routeHeadline claims nothing about the proxies, whose instance the user may be unable to read.
func (r *statusReport) routeHeadline(colours palette) string {
	if r.Ready {
		return colours.paint(healthGood, r.name+" is accepted, and its status reports no problem")
	}
	return colours.paint(r.Tree.Health, r.name+": "+needAttention(r.Tree.countUnhealthy()-1))
}
