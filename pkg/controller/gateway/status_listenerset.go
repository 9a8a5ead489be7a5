package gateway

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// syncListenerSetStatus follows the status of the Gateway. The sync of that status queues the Gateway's ListenerSets.
func (c *Controller) syncListenerSetStatus(ctx context.Context, ref translate.Ref) error {
	set := c.listers.ListenerSets.Get(ref.NamespacedName)
	if set == nil {
		return nil
	}
	status, ready := c.listenerSetStatus(ref, set)
	if !ready || equality.Semantic.DeepEqual(status, set.Status) {
		return nil
	}
	changed := *set
	changed.ManagedFields = nil // the cache has only a part of them
	changed.Status = status
	if _, err := c.config.GatewayAPI.GatewayV1().ListenerSets(ref.Namespace).UpdateStatus(ctx, &changed, updateOptions); err != nil {
		return err
	}
	c.recordListenerWarnings(ref, set, asListeners(set.Status.Listeners), asListeners(status.Listeners))
	return nil
}

// listenerSetStatus reports false if the status is another controller's, or is not known yet.
func (c *Controller) listenerSetStatus(ref translate.Ref, set *gatewayv1.ListenerSet) (status gatewayv1.ListenerSetStatus, ready bool) {
	parent := translate.ParentOfSet(set)
	if parent.Kind != translate.KindGateway || c.listers.Gateways.Get(parent.NamespacedName) == nil {
		return statusWithoutGateway(set), wroteStatusLast(set) && c.listers.Gateways.HasSynced() && c.listers.Watches(parent.Namespace)
	}
	entry := c.results.get(parent.NamespacedName)
	if entry.result == nil || entry.result.foreign || awaitsFirstState(entry) {
		return status, false
	}
	programmed, _ := programmedCondition(entry)
	if c.acknowledgementWaitLeft(parent.NamespacedName, programmed) > 0 {
		return status, false
	}

	if set.Namespace != parent.Namespace && entry.isCurrent() && entry.state.Reason == proxyconfig.ReasonRejected {
		programmed.Message = rejectionForTenants(*entry.state)
	}

	if entry.result.held() {
		status = *set.Status.DeepCopy()
		listeners := asListeners(status.Listeners)
		setProgrammed(&status.Conditions, listeners, programmed, set.Generation)
		status.Listeners = asListenerEntries(listeners)
		return status, true
	}
	status = entry.result.translation.ListenerSetStatus(ref, programmed)
	if len(status.Conditions) == 0 || status.Conditions[0].ObservedGeneration != set.Generation {
		return status, false // the Gateway's sync is queued
	}
	listeners := asListeners(status.Listeners)
	mergeListenerConditions(asListeners(set.Status.Listeners), listeners)
	status.Listeners = asListenerEntries(listeners)
	status.Conditions = mergeConditions(set.Status.Conditions, status.Conditions)
	return status, true
}

func statusWithoutGateway(set *gatewayv1.ListenerSet) gatewayv1.ListenerSetStatus {
	var conditions []metav1.Condition
	for _, conditionType := range []gatewayv1.ListenerSetConditionType{gatewayv1.ListenerSetConditionAccepted, gatewayv1.ListenerSetConditionProgrammed} {
		conditions = append(conditions, metav1.Condition{
			Type:               string(conditionType),
			Status:             metav1.ConditionUnknown,
			ObservedGeneration: set.Generation,
			Reason:             string(gatewayv1.ListenerSetReasonPending),
			Message:            "The ListenerSet's Gateway does not exist",
		})
	}
	return gatewayv1.ListenerSetStatus{Conditions: mergeConditions(set.Status.Conditions, conditions)}
}

// wroteStatusLast reports whether this operator was the last manager to write the status.
// Without its Gateway, a ListenerSet has no class that names its controller.
func wroteStatusLast(set *gatewayv1.ListenerSet) bool {
	var latest metav1.ManagedFieldsEntry
	for _, entry := range set.ManagedFields {
		if latest.Manager == "" || latest.Time.Before(entry.Time) {
			latest = entry
		}
	}
	return latest.Manager == fieldManager
}

func asListeners(entries []gatewayv1.ListenerEntryStatus) (listeners []gatewayv1.ListenerStatus) {
	for _, entry := range entries {
		listeners = append(listeners, gatewayv1.ListenerStatus(entry))
	}
	return listeners
}

func asListenerEntries(listeners []gatewayv1.ListenerStatus) (entries []gatewayv1.ListenerEntryStatus) {
	for _, listener := range listeners {
		entries = append(entries, gatewayv1.ListenerEntryStatus(listener))
	}
	return entries
}

// rejectionForTenants leaves out Envoy's reason and the host names, which may be those of other namespaces.
func rejectionForTenants(state proxyconfig.State) string {
	if state.Partial != nil {
		return "Envoy has rejected the configuration of some of the Gateway's host names. The changes of all others take effect"
	}
	return "Envoy has rejected the Gateway's configuration, so the proxies keep the last good one"
}
