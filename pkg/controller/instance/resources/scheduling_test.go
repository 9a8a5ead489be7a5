package resources

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

func TestScheduling(t *testing.T) {
	const (
		selector = "labelSelector: {matchLabels: {" + v1alpha1.LabelInstance + ": shop, gatehouse.dev/instance-uid: uid-1}}"
		zones    = "topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, " +
			"whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [pod-template-hash], " + selector + "}]"
		nodes = "podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: " +
			"[{weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, " + selector + "}}]}"
		placement = "nodeSelector: {pool: edge}, tolerations: [{key: edge}], priorityClassName: high"
	)
	for name, c := range map[string]struct{ pod, want string }{
		"spread over zones and nodes by default": {
			want: zones + ", affinity: {" + nodes + "}",
		},
		"node affinity is added to the defaults": {
			pod:  "affinity: {nodeAffinity: {}}",
			want: zones + ", affinity: {nodeAffinity: {}, " + nodes + "}",
		},
		"anti-affinity replaces the default one": {
			pod:  "affinity: {podAntiAffinity: {}}",
			want: zones + ", affinity: {podAntiAffinity: {}}",
		},
		"a constraint replaces both defaults and selects the proxies": {
			pod:  "topologySpreadConstraints: [{topologyKey: rack}]",
			want: "topologySpreadConstraints: [{topologyKey: rack, " + selector + "}]",
		},
		"a constraint keeps its own selector": {
			pod:  "topologySpreadConstraints: [{topologyKey: rack, labelSelector: {matchLabels: {a: b}}}]",
			want: "topologySpreadConstraints: [{topologyKey: rack, labelSelector: {matchLabels: {a: b}}}]",
		},
		"node selector, tolerations and priority are copied": {
			pod:  placement,
			want: zones + ", affinity: {" + nodes + "}, " + placement,
		},
	} {
		t.Run(name, func(t *testing.T) {
			pod := buildDeployment(t, "pod: {"+c.pod+"}", nil).Spec.Template.Spec
			wantEqual(t, "scheduling", corev1.PodSpec{
				TopologySpreadConstraints: pod.TopologySpreadConstraints,
				Affinity:                  pod.Affinity,
				NodeSelector:              pod.NodeSelector,
				Tolerations:               pod.Tolerations,
				PriorityClassName:         pod.PriorityClassName,
			}, parse[corev1.PodSpec](t, "{"+c.want+"}"))
		})
	}
}
