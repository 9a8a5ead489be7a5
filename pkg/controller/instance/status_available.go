package instance

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
)

// setDeploymentStatus sets the replica counts and the Available condition. The Deployment may be nil.
func setDeploymentStatus(status *v1alpha1.GatewayInstanceStatus, in syncContext, deployment *appsv1.Deployment) {
	desired := resources.Replicas(in.instance)
	var counts appsv1.DeploymentStatus
	if deployment != nil {
		counts = deployment.Status
		if !isActive(in.instance) {
			// The spec is not applied, so the Deployment is measured against its own replicas.
			desired = ptr.Deref(deployment.Spec.Replicas, 1)
		}
	}
	status.Replicas = counts.Replicas
	status.UpdatedReplicas = counts.UpdatedReplicas
	status.ReadyReplicas = counts.ReadyReplicas
	status.AvailableReplicas = counts.AvailableReplicas
	setCondition(&status.Conditions, availableCondition(deployment, in.pods, desired, status.ObservedGeneration))
}

func availableCondition(deployment *appsv1.Deployment, pods []*corev1.Pod, desired int32, generation int64) metav1.Condition {
	available := newCondition(v1alpha1.ConditionAvailable, generation)
	if deployment == nil {
		return available.isFalse(v1alpha1.ReasonPending, "There is no Deployment")
	}
	if desired == 0 {
		return available.isFalse(v1alpha1.ReasonScaledToZero, "The instance is scaled to 0")
	}
	status := deployment.Status
	// Until the old pods are gone, the available ones may be old pods.
	if status.ObservedGeneration >= deployment.Generation &&
		status.Replicas == desired && status.UpdatedReplicas == desired && status.AvailableReplicas == desired {
		return available.isTrue(v1alpha1.ReasonReplicasAvailable, "%d of %d replicas are up to date and available", desired, desired)
	}

	for _, failure := range status.Conditions {
		if failure.Type == appsv1.DeploymentReplicaFailure && failure.Status == corev1.ConditionTrue {
			// Kubernetes gives the cause only as text.
			if strings.Contains(failure.Message, "exceeded quota") || strings.Contains(failure.Message, "failed quota") {
				return available.isFalse(v1alpha1.ReasonQuotaExceeded, "The namespace's quota allows no more proxy pods: %s", failure.Message)
			}
			return available.isFalse(v1alpha1.ReasonPodsRefused, "The API server refuses the proxy pods: %s", failure.Message)
		}
	}
	for _, pod := range pods {
		if condition, stuck := diagnosePod(available, pod); stuck && pod.DeletionTimestamp == nil {
			return condition
		}
	}
	return available.isFalse(v1alpha1.ReasonProgressing, "Waiting for the rollout: %d desired, %d up to date, %d available, %d in total",
		desired, status.UpdatedReplicas, status.AvailableReplicas, status.Replicas)
}

// diagnosePod says why a pod will not become ready by itself.
func diagnosePod(available conditionBuilder, pod *corev1.Pod) (_ metav1.Condition, stuck bool) {
	if scheduled := podCondition(pod, corev1.PodScheduled); scheduled.Reason == corev1.PodReasonUnschedulable {
		return available.isFalse(v1alpha1.ReasonUnschedulable, "No node can run pod %s: %s", pod.Name, scheduled.Message), true
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := ptr.Deref(container.State.Waiting, corev1.ContainerStateWaiting{})
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
			return available.isFalse(v1alpha1.ReasonImagePullFailed, "Pod %s cannot pull image %s: %s", pod.Name, container.Image, waiting.Message), true
		}
		// The reason CrashLoopBackOff is not set during an attempt, so the restart count is checked too.
		exit := container.LastTerminationState.Terminated
		keepsExiting := waiting.Reason == "CrashLoopBackOff" || container.State.Terminated != nil || container.RestartCount > 1
		if exit != nil && !container.Ready && keepsExiting {
			return available.isFalse(v1alpha1.ReasonCrashLoop, "Container %s of pod %s keeps exiting, last with code %d (%s): %s",
				container.Name, pod.Name, exit.ExitCode, exit.Reason, strings.TrimSpace(exit.Message)), true
		}
	}
	return metav1.Condition{}, false
}

func takesTraffic(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func podCondition(pod *corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return corev1.PodCondition{}
}
