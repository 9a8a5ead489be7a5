package instance

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// proxyPods describes the pods to the store, oldest first. It leaves out those that have ended, such as evicted ones.
func proxyPods(pods []*corev1.Pod) (described []proxyconfig.Pod) {
	oldestFirst := func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }
	for _, pod := range slices.SortedStableFunc(slices.Values(pods), oldestFirst) {
		if pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
			continue
		}
		_, stuck := diagnosePod(conditionBuilder{}, pod)
		described = append(described, proxyconfig.Pod{
			Name:         pod.Name,
			TemplateHash: pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey],
			Ready:        takesTraffic(pod),
			Terminating:  pod.DeletionTimestamp != nil,
			CannotStart:  stuck && pod.Status.Phase == corev1.PodPending,
			LastExit:     lastEnvoyExit(pod),
		})
	}
	return described
}

// lastEnvoyExit ignores a clean exit, and a container that the kubelet has lost, as it does when its node restarts.
func lastEnvoyExit(pod *corev1.Pod) proxyconfig.Exit {
	for _, container := range pod.Status.ContainerStatuses {
		exit := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
		if container.Name == resources.EnvoyContainer && exit != nil && (exit.Reason == "OOMKilled" || exit.Reason == "Error") {
			return proxyconfig.Exit{ContainerID: exit.ContainerID, Reason: exit.Reason, Code: exit.ExitCode}
		}
	}
	return proxyconfig.Exit{}
}
