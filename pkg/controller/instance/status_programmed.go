package instance

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

const maxListedPods = 256

// setConfigStatus sets the fields and conditions that describe the Envoy configuration.
func setConfigStatus(status *v1alpha1.GatewayInstanceStatus, in syncContext, result syncResult, reconnecting bool) {
	config := result.config
	stored := findCondition(status.Conditions, v1alpha1.ConditionProgrammed)
	// While changes are held, the conditions describe the generation whose configuration was last published.
	generation := stored.ObservedGeneration
	if config.Published {
		generation = in.instance.Generation
	}
	setGatewayStatus(status, in.source, config.Published)
	owner := metav1.GetControllerOfNoCopy(in.instance)
	named := in.source.Gateway != nil && in.source.Gateway.Named
	status.Generated = owner != nil && owner.Kind == "Gateway" || status.Generated && !named && status.Gateway == in.instance.Status.Gateway
	status.ConfigVersion = config.Delivery.Version
	status.Rejection = config.Delivery.Rejection
	status.Crash = config.Delivery.Crash
	status.Pods = podStatuses(in.pods, config.Delivery, in.instance.Status.Pods, reconnecting)

	programmed := programmedCondition(config, stored, generation)
	if in.source.Problem != "" && isActive(in.instance) {
		programmed = newCondition(v1alpha1.ConditionProgrammed, generation).isFalse(v1alpha1.ReasonGatewayUnknown,
			"The proxies keep the last applied configuration: %s", in.source.Problem)
	}
	setCondition(&status.Conditions, programmed)
	if result.secret.synced {
		setSavedStatus(status, in, result, generation)
	}
}

// setGatewayStatus records what the Gateway controller needs to tell a user's change from a mistake in the operator's flags.
func setGatewayStatus(status *v1alpha1.GatewayInstanceStatus, source proxyconfig.Source, published bool) {
	gateway := ptr.Deref(source.Gateway, proxyconfig.GatewaySource{})
	if published {
		status.Gateway = gateway.Gateway
		status.GatewayNamespaces = gateway.Namespaces
		status.Ingress = ptr.Deref(source.Ingress, proxyconfig.IngressSource{}).Status
	}
	// The class is no part of the configuration, so a pause does not hold it back.
	if source.Kind != proxyconfig.SourceUnknown && status.Gateway == gateway.Gateway {
		status.GatewayClass = gateway.Class
		status.GatewayClassParameters = gateway.Parameters
	}
}

// listBriefly keeps a message short while the cause of a rejection is sought among thousands of host names.
func listBriefly(names []string) string {
	const limit = 8
	if len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	return strings.Join(names, ", ")
}

func programmedCondition(config proxyconfig.Result, stored metav1.Condition, generation int64) metav1.Condition {
	const count = "%d of %d ready proxies have acknowledged the current configuration"
	programmed := newCondition(v1alpha1.ConditionProgrammed, generation)
	delivery := config.Delivery
	switch {
	case !delivery.Served && delivery.Ready > 0:
		return programmed.isUnknown(v1alpha1.ReasonNoConfiguration,
			"Changes are held back and the last applied configuration is not saved, so the proxies are sent nothing and keep what they have")
	case !delivery.Served:
		return programmed.isFalse(v1alpha1.ReasonNoReadyProxy, "No proxy is ready")
	case delivery.OutsideCluster && config.Saved.Err != nil:
		return programmed.isFalse(v1alpha1.ReasonTooLarge,
			"The operator runs outside the cluster and can reach the proxies only through their Secret, but %v", config.Saved.Err)
	case delivery.OutsideCluster:
		return programmed.isUnknown(v1alpha1.ReasonOperatorOutsideCluster,
			"The operator runs outside the cluster and receives no acknowledgements. The proxies follow the saved configuration")
	case config.State.Partial != nil:
		return programmed.isFalse(v1alpha1.ReasonRejected,
			"The proxies keep the last good configuration of %s and are sent all other changes, since Envoy rejected this one: %s",
			listBriefly(config.State.Partial.Names), delivery.Rejection.Message)
	case delivery.Rejection != nil && delivery.Rejection.RolledBack:
		return programmed.isFalse(v1alpha1.ReasonRejected,
			"The proxies keep the last good configuration, since Envoy rejected this one: %s", delivery.Rejection.Message)
	case delivery.Rejection != nil:
		return programmed.isFalse(v1alpha1.ReasonRejected, "Envoy rejected the configuration: %s", delivery.Rejection.Message)
	case delivery.Canary != "" && delivery.Crash != nil:
		return programmed.isFalse(v1alpha1.ReasonPending,
			"Envoy has died on a new configuration with exit code %d (%s). Pod %s must survive the current one before the other proxies get it",
			delivery.Crash.ExitCode, delivery.Crash.Reason, delivery.Canary)
	case delivery.Ready == 0:
		return programmed.isFalse(v1alpha1.ReasonNoReadyProxy, "No proxy is ready")
	case delivery.TrustsStoredAcks:
		return programmed.is(stored.Status, stored.Reason, stored.Message)
	case delivery.Connected < delivery.Ready:
		return programmed.isFalse(v1alpha1.ReasonPending, count+"; %d not connected to the operator",
			delivery.Acknowledged, delivery.Ready, delivery.Ready-delivery.Connected)
	case delivery.Acknowledged < delivery.Ready:
		return programmed.isFalse(v1alpha1.ReasonPending, count, delivery.Acknowledged, delivery.Ready)
	}
	return programmed.isTrue(v1alpha1.ReasonAcknowledged, count, delivery.Acknowledged, delivery.Ready)
}

// podStatuses lists the version that each ready pod holds. While the proxies reconnect to a new leader, the stored entries are kept.
func podStatuses(pods []*corev1.Pod, delivery proxyconfig.Delivery, stored []v1alpha1.PodStatus, reconnecting bool) (statuses []v1alpha1.PodStatus) {
	if !delivery.Served {
		return nil
	}
	for _, pod := range pods {
		status := v1alpha1.PodStatus{Name: pod.Name, ConfigVersion: delivery.PodVersions[pod.Name]}
		if status.ConfigVersion == "" && reconnecting {
			if i := slices.IndexFunc(stored, func(s v1alpha1.PodStatus) bool { return s.Name == pod.Name }); i >= 0 {
				status = stored[i]
			}
		}
		if takesTraffic(pod) && status.ConfigVersion != "" && len(statuses) < maxListedPods {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

// setSavedStatus describes what the Secret holds after the sync. The cached Secret is the one from before the sync.
func setSavedStatus(status *v1alpha1.GatewayInstanceStatus, in syncContext, result syncResult, generation int64) {
	wanted := result.config.Saved
	inSecret := resources.DataOf(result.secret.object).Config
	isSaved := wanted.Data != nil && bytes.Equal(inSecret, wanted.Data)
	switch {
	case isSaved:
		status.SavedHash = wanted.Hash
	case len(inSecret) == 0, in.secret != nil && !wanted.StoredIsValid:
		status.SavedHash = ""
	}

	saved := newCondition(v1alpha1.ConditionSaved, generation)
	stored := findCondition(status.Conditions, v1alpha1.ConditionSaved)
	served := result.config.Delivery.Served
	unreadable := whyPartsAreUnreadable(in, result)
	switch {
	case wanted.Err != nil:
		setCondition(&status.Conditions, saved.isFalse(v1alpha1.ReasonTooLarge, "No proxy can start without the operator, since %v", wanted.Err))
	case result.secret.lacksParts:
		setCondition(&status.Conditions, saved.isFalse(v1alpha1.ReasonPending, "A part of the saved configuration could not be written"))
	case unreadable != "":
		setCondition(&status.Conditions, saved.isFalse(v1alpha1.ReasonPending, "%s", unreadable))
	case served && isSaved && wanted.Current:
		setCondition(&status.Conditions, saved.isTrue(v1alpha1.ReasonSaved, "Proxies can start on the saved configuration without the operator"))
	case served:
		setCondition(&status.Conditions, saved.isFalse(v1alpha1.ReasonPending, "The current configuration is not saved yet"))
	case status.SavedHash == "" && stored.Reason != v1alpha1.ReasonTooLarge:
		setCondition(&status.Conditions, saved.isFalse(v1alpha1.ReasonNoConfiguration, "No configuration is saved"))
	}
}
