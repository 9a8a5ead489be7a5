package plugin

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// A summary says whether the instance's present spec is served, and otherwise why not and what to do.
type summary struct {
	Ready  bool   `json:"ready"`
	Reason string `json:"reason,omitempty"`
	Cause  string `json:"cause,omitempty"`
	Remedy string `json:"remedy,omitempty"`
}

const resumeRemedy = "Run `kubectl gatehouse resume NAME`."

// remedies has each reason that Ready can give.
var remedies = map[string]string{
	v1alpha1.ReasonPaused:                 resumeRemedy,
	v1alpha1.ReasonDeleting:               "Wait. If the operator is gone, run `kubectl gatehouse release NAME`.",
	v1alpha1.ReasonScaledToZero:           "Raise spec.replicas to serve again.",
	v1alpha1.ReasonPending:                "Wait. If it lasts, check that the operator runs, serves this namespace, and can be reached on port 18000.",
	v1alpha1.ReasonNameConflict:           "Gatehouse goes on by itself once the name is free.",
	v1alpha1.ReasonChildTerminating:       "Look at the controller whose finalizer that is.",
	v1alpha1.ReasonInvalid:                "Correct the spec. For an immutable field of the Service, delete the Service.",
	v1alpha1.ReasonImageNotAllowed:        "Remove spec.pod.envoyImage, or have the platform team allow its repository.",
	v1alpha1.ReasonWriteFailed:            "Look at quotas, webhooks and the operator's permissions.",
	v1alpha1.ReasonProgressing:            "Wait. If it lasts, read the log of a pod's agent.",
	v1alpha1.ReasonImagePullFailed:        "Correct the image, or add spec.pod.imagePullSecrets.",
	v1alpha1.ReasonQuotaExceeded:          "Raise the quota, or lower spec.pod.resources. A rollout needs room for one more pod.",
	v1alpha1.ReasonPodsRefused:            "Change spec.pod, or the admission rule.",
	v1alpha1.ReasonUnschedulable:          "Add capacity, or loosen the selector, affinity or requests of spec.pod.",
	v1alpha1.ReasonCrashLoop:              "Read that container's log. For OOMKilled, raise the memory limit.",
	v1alpha1.ReasonNoReadyProxy:           "Wait for a pod to turn ready.",
	v1alpha1.ReasonRejected:               "Change the configuration, or the Envoy image.",
	v1alpha1.ReasonNoConfiguration:        "Resume it if it is paused, or else mend what Reconciled names.",
	v1alpha1.ReasonOperatorOutsideCluster: "Go by Available and Saved, or run the operator in the cluster.",
	v1alpha1.ReasonTooLarge:               "Shrink the configuration, or run the operator in the cluster.",
	v1alpha1.ReasonRegistryFailed:         "Check the DNS server and the operator's key.",
	v1alpha1.ReasonRecordsDiffer:          resumeRemedy,
	v1alpha1.ReasonNoRegistry:             "Give the operator its DNS flags again, or abandon the records.",
}

func summarize(instance *v1alpha1.GatewayInstance) summary {
	notReady := func(reason, cause string) summary {
		return summary{Reason: reason, Cause: strings.TrimRight(cause, ". "), Remedy: strings.ReplaceAll(remedies[reason], "NAME", instance.Name+" -n "+instance.Namespace)}
	}
	ready := meta.FindStatusCondition(instance.Status.Conditions, v1alpha1.ConditionReady)
	current := ready != nil && ready.ObservedGeneration == instance.Generation
	switch {
	case instance.DeletionTimestamp != nil && !current:
		return notReady(v1alpha1.ReasonDeleting, fmt.Sprint("The deletion waits for the finalizers ", instance.Finalizers))
	case current && ready.Status == metav1.ConditionTrue:
		return summary{Ready: true}
	case current:
		return notReady(ready.Reason, ready.Message)
	case instance.Spec.Paused && ready != nil && ready.Status != metav1.ConditionTrue:
		return notReady(v1alpha1.ReasonPaused, "Changes are held back. "+ready.Message)
	case instance.Spec.Paused:
		return notReady(v1alpha1.ReasonPaused, "Changes are held back, and the proxies serve what was last applied")
	}
	return notReady(v1alpha1.ReasonPending, fmt.Sprintf("No operator has acted on generation %d", instance.Generation))
}
