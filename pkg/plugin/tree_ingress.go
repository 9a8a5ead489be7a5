package plugin

import (
	"cmp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// ingressNodes returns one node for the instance's classes, or none. An Ingress has no conditions, so its health comes from the same
// translation that the operator runs.
func ingressNodes(l *liveObjects) []*node {
	status := l.instance.Status
	if status.Ingress == nil {
		return nil
	}
	classes := &node{Kind: string(ingress.KindIngressClass), Name: strings.Join(status.Ingress.Classes, ", "), Health: healthBad}
	result, err := l.translateIngresses()
	if err != nil {
		classes.Detail = err.Error()
		return []*node{classes}
	}
	classes.Health, classes.Detail = healthOf(result.Settings)
	programmed := meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionProgrammed) && !l.instance.Spec.Paused
	for _, report := range result.Reports {
		n := &node{}
		n.Health, n.Detail = healthOf(report.Findings)
		for _, port := range report.Backends {
			if problem := l.endpointProblem(port); problem != "" && n.Health == healthGood {
				n.Health = healthBad
				n.Detail = problem
			}
		}
		if !report.Served {
			n.Health = healthBad
		} else if n.Health == healthGood && !programmed {
			n.Health = healthWaiting
			n.Detail = "the proxies may have an earlier version"
		}
		classes.add(n.describe(string(ingress.KindIngress), translate.RefTo(report.Ingress).NamespacedName.String(), hostsOf(report.Ingress)))
	}
	return []*node{classes}
}

// showOnlyIngress removes the other Ingresses from an instance's tree, among which the named one could be left out.
func showOnlyIngress(tree *node, name string) {
	for _, class := range tree.Children {
		if class.Kind == string(ingress.KindIngressClass) {
			class.Children = slices.DeleteFunc(class.Children, func(n *node) bool { return n.Name != name })
		}
	}
}

// healthOf describes the first finding that makes requests fail, or else the first that needs attention.
func healthOf(findings []nginx.Finding) (h health, detail string) {
	if i := slices.IndexFunc(findings, ingress.FailsRequests); i >= 0 {
		return healthBad, describeIngressFinding(findings[i])
	}
	if i := slices.IndexFunc(findings, nginx.Finding.NeedsAttention); i >= 0 {
		return healthGood, describeIngressFinding(findings[i])
	}
	return healthGood, ""
}

func hostsOf(object *networkingv1.Ingress) string {
	var hosts []string
	for _, rule := range object.Spec.Rules {
		hosts = append(hosts, cmp.Or(rule.Host, "*"))
	}
	return strings.Join(slices.Compact(hosts), " ")
}
