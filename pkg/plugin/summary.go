package plugin

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// A summary says whether the instance is Ready at its current generation. If it is not, the summary gives the cause and a
// remedy.
type summary struct {
	Ready  bool   `json:"ready"`
	Reason string `json:"reason,omitempty"`
	Cause  string `json:"cause,omitempty"`
	Remedy string `json:"remedy,omitempty"`
}

const resumeRemedy = "Run `kubectl gatehouse resume NAME`."

// remedies has an entry for each reason of a Ready condition that is not True. NAME is replaced with the instance's name.
var remedies = map[string]string{
	v1alpha1.ReasonPaused:                 resumeRemedy,
	v1alpha1.ReasonDeleting:               "Wait. If the operator is gone, run `kubectl gatehouse release NAME`.",
	v1alpha1.ReasonScaledToZero:           "Increase spec.replicas to serve traffic again.",
	v1alpha1.ReasonPending:                "If this persists, check that the operator is running, watches this namespace and is reachable on port 18000.",
	v1alpha1.ReasonNameConflict:           "Gatehouse continues automatically once the name is free.",
	v1alpha1.ReasonChildTerminating:       "Check the controller that owns that finalizer.",
	v1alpha1.ReasonInvalid:                "Correct the spec. To change an immutable field of the Service, delete the Service.",
	v1alpha1.ReasonImageNotAllowed:        "Remove spec.pod.envoyImage, or ask the platform team to allow its repository.",
	v1alpha1.ReasonWriteFailed:            "Check quotas, admission webhooks and the operator's permissions.",
	v1alpha1.ReasonProgressing:            "If this persists, read the log of a pod's agent container.",
	v1alpha1.ReasonImagePullFailed:        "Correct the image, or add spec.pod.imagePullSecrets.",
	v1alpha1.ReasonQuotaExceeded:          "Raise the quota, or lower spec.pod.resources. A rollout needs room for one more pod.",
	v1alpha1.ReasonPodsRefused:            "Change spec.pod or the admission rule.",
	v1alpha1.ReasonUnschedulable:          "Add capacity, or relax the node selector, affinity or requests in spec.pod.",
	v1alpha1.ReasonCrashLoop:              "Read that container's log. For OOMKilled, raise the memory limit.",
	v1alpha1.ReasonNoReadyProxy:           "Wait for a pod to become ready.",
	v1alpha1.ReasonRejected:               "Change the configuration or the Envoy image.",
	v1alpha1.ReasonGatewayUnknown:         "Fix the cause that the message names.",
	v1alpha1.ReasonNoConfiguration:        "Resume the instance if it is paused. Otherwise, fix the problem in its Reconciled condition.",
	v1alpha1.ReasonOperatorOutsideCluster: "Use the Available and Saved conditions, or run the operator in the Kubernetes cluster.",
	v1alpha1.ReasonTooLarge:               "Reduce the configuration's size, or run the operator in the Kubernetes cluster.",
	v1alpha1.ReasonRegistryFailed:         "Check the DNS server and the operator's TSIG key.",
	v1alpha1.ReasonRecordsDiffer:          resumeRemedy,
	v1alpha1.ReasonNoRegistry:             "Restore the operator's DNS flags, or abandon the records.",
}

// outdatedSummary replaces a Ready condition that the pods contradict.
var outdatedSummary = summary{
	Reason: v1alpha1.ReasonNoReadyProxy,
	Cause:  "No pod is ready, and no operator has reported that yet",
	Remedy: "If this persists, check that the operator is running.",
}

func summarize(instance *v1alpha1.GatewayInstance) summary {
	notReady := func(reason, cause string) summary {
		remedy := strings.ReplaceAll(remedies[reason], "NAME", instance.Name+" -n "+instance.Namespace)
		return summary{Reason: reason, Cause: strings.TrimRight(cause, ". "), Remedy: remedy}
	}
	ready := meta.FindStatusCondition(instance.Status.Conditions, v1alpha1.ConditionReady)
	current := ready != nil && ready.ObservedGeneration == instance.Generation
	switch {
	case instance.DeletionTimestamp != nil && !current:
		return notReady(v1alpha1.ReasonDeleting, "The deletion is waiting for finalizers: "+strings.Join(instance.Finalizers, ", "))
	case current && ready.Status == metav1.ConditionTrue:
		return summary{Ready: true}
	case current:
		return notReady(ready.Reason, ready.Message)
	case instance.Spec.Paused && ready != nil && ready.Status != metav1.ConditionTrue:
		return notReady(v1alpha1.ReasonPaused, "Changes are not applied while the instance is paused. "+ready.Message)
	case instance.Spec.Paused:
		return notReady(v1alpha1.ReasonPaused, "Changes are not applied while the instance is paused. The proxies keep their configuration")
	}
	return notReady(v1alpha1.ReasonPending, fmt.Sprintf("No operator has processed generation %d", instance.Generation))
}
