package resources

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// setScheduling sets the pod's scheduling constraints. It may modify wanted.
func setScheduling(keys managedKeys, pod *corev1.PodSpec, wanted *v1alpha1.PodSpec, instance *v1alpha1.GatewayInstance) {
	if len(wanted.TopologySpreadConstraints) == 0 {
		spreadByDefault(wanted, instance)
	}
	for i := range wanted.TopologySpreadConstraints {
		constraint := &wanted.TopologySpreadConstraints[i]
		constraint.LabelSelector = cmp.Or(constraint.LabelSelector, labelSelector(instance))
	}
	nodeSelector := map[string]string{}
	for key, value := range wanted.NodeSelector {
		nodeSelector[key] = string(value)
	}

	pod.TopologySpreadConstraints = wanted.TopologySpreadConstraints
	manageField(keys, "affinity", &pod.Affinity, wanted.Affinity, wanted.Affinity != nil)
	manageField(keys, "nodeSelector", &pod.NodeSelector, nodeSelector, len(nodeSelector) > 0)
	manageField(keys, "tolerations", &pod.Tolerations, wanted.Tolerations, len(wanted.Tolerations) > 0)
	manageField(keys, "priorityClassName", &pod.PriorityClassName, wanted.PriorityClassName, wanted.PriorityClassName != "")
}

// spreadByDefault prefers to spread the pods over zones and nodes. It uses anti-affinity for nodes, because the scheduler
// ignores all of a pod's spread constraints on a node that lacks any of their topology keys, such as the zone.
func spreadByDefault(wanted *v1alpha1.PodSpec, instance *v1alpha1.GatewayInstance) {
	wanted.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		TopologyKey:       corev1.LabelTopologyZone,
		MaxSkew:           1,
		WhenUnsatisfiable: corev1.ScheduleAnyway,
		MatchLabelKeys:    []string{appsv1.DefaultDeploymentUniqueLabelKey},
	}}
	wanted.Affinity = cmp.Or(wanted.Affinity, &corev1.Affinity{})
	wanted.Affinity.PodAntiAffinity = cmp.Or(wanted.Affinity.PodAntiAffinity, &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
			Weight:          100,
			PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: labelSelector(instance)},
		}},
	})
}
