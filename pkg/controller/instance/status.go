package instance

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
)

// computeStatus returns the instance's new status. It is pure.
func computeStatus(in syncContext, result syncResult, reconnecting bool) *v1alpha1.GatewayInstanceStatus {
	instance := in.instance
	status := instance.Status.DeepCopy()
	if isActive(instance) {
		status.ObservedGeneration = instance.Generation
	}
	status.Ports = result.ports
	status.UDPPorts = result.udpPorts
	if result.service != nil {
		status.NodePorts = resources.NodePortsOf(result.service)
		status.HealthCheckNodePort = result.service.Spec.HealthCheckNodePort
	}
	status.Proxy = result.proxy
	status.Selector = labels.FormatLabels(resources.Selector(instance))

	setConfigStatus(status, in, result, reconnecting)
	setCondition(&status.Conditions, reconciledCondition(in, result))
	setDeploymentStatus(status, in, result.deployment)
	setAgentStatus(status, in, result.config.State.Agents)
	setDNSStatus(status, result.dns)

	// The rest is derived from the fields above.
	status.URL = urlOf(status, result.service)
	setCondition(&status.Conditions, pausedCondition(instance))
	setCondition(&status.Conditions, readyCondition(instance, status))
	setStalledCondition(status)
	return status
}

// isActive reports whether a sync applies the instance's spec.
func isActive(instance *v1alpha1.GatewayInstance) bool {
	return instance.DeletionTimestamp == nil && !instance.Spec.Paused
}

// urlOf returns the URL of the first port that speaks HTTP, or nothing.
func urlOf(status *v1alpha1.GatewayInstanceStatus, service *corev1.Service) string {
	if service == nil {
		return ""
	}
	host := service.Name + "." + service.Namespace + ".svc"
	if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionRegistered) {
		host = status.DNSName
	}
	for _, port := range service.Spec.Ports {
		scheme, _, _ := strings.Cut(port.Name, "-")
		switch {
		case scheme == "http" && port.Port == 80, scheme == "https" && port.Port == 443:
			return scheme + "://" + host
		case scheme == "http", scheme == "https":
			return fmt.Sprintf("%s://%s:%d", scheme, host, port.Port)
		}
	}
	return ""
}

func pausedCondition(instance *v1alpha1.GatewayInstance) metav1.Condition {
	paused := newCondition(v1alpha1.ConditionPaused, instance.Generation)
	if instance.Spec.Paused {
		return paused.isTrue(v1alpha1.ReasonPaused, "spec.paused holds changes back")
	}
	return paused.isFalse(v1alpha1.ReasonNotPaused, "The instance is not paused")
}

// readyCondition repeats the first of its parts that is False, or else the first that is Unknown.
func readyCondition(instance *v1alpha1.GatewayInstance, status *v1alpha1.GatewayInstanceStatus) metav1.Condition {
	if instance.DeletionTimestamp != nil {
		return newCondition(v1alpha1.ConditionReady, instance.Generation).isFalse(v1alpha1.ReasonDeleting,
			"The instance is being deleted. %s", findCondition(status.Conditions, v1alpha1.ConditionRegistered).Message)
	}
	ready := newCondition(v1alpha1.ConditionReady, status.ObservedGeneration)
	parts := []string{v1alpha1.ConditionReconciled, v1alpha1.ConditionAvailable, v1alpha1.ConditionProgrammed, v1alpha1.ConditionRegistered}
	for _, notTrue := range []metav1.ConditionStatus{metav1.ConditionFalse, metav1.ConditionUnknown} {
		for _, conditionType := range parts {
			if part := findCondition(status.Conditions, conditionType); part.Status == notTrue {
				return ready.is(notTrue, part.Reason, part.Message)
			}
		}
	}
	return ready.isTrue(v1alpha1.ReasonReady, "The proxies serve the current configuration")
}

// setStalledCondition lets tools that follow kstatus fail at once if waiting would not help.
func setStalledCondition(status *v1alpha1.GatewayInstanceStatus) {
	ready := findCondition(status.Conditions, v1alpha1.ConditionReady)
	switch ready.Reason {
	case v1alpha1.ReasonInvalid, v1alpha1.ReasonImageNotAllowed, v1alpha1.ReasonRejected:
		stalled := newCondition(v1alpha1.ConditionStalled, ready.ObservedGeneration)
		setCondition(&status.Conditions, stalled.is(metav1.ConditionTrue, ready.Reason, ready.Message))
	default:
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionStalled)
	}
}
