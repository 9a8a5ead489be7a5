package gateway

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// maxParents is the limit of a route's status.
const maxParents = 32

// staleEntryRetry is how often an entry is checked again while its Gateway cannot tell whether the object is still attached.
const staleEntryRetry = 2 * time.Second

// parentStatuses are the entries in the status of a route. Those of a policy are converted to this form.
type parentStatuses = []gatewayv1.RouteParentStatus

type routePointer[T any] interface {
	*T
	metav1.Object
}

// syncRouteStatus writes the status of a route of any kind. The route may be nil.
func syncRouteStatus[T any, P routePointer[T]](
	ctx context.Context, c *Controller, ref translate.Ref, route P,
	updateStatus func(context.Context, P, metav1.UpdateOptions) (P, error),
	statusOf func(P) *gatewayv1.RouteStatus,
) error {
	if route == nil {
		return nil
	}
	stored := statusOf(route).Parents
	ours, ready := c.entriesFor(ref, route, stored)
	parents := mergeEntries(stored, ours, c.config.ControllerName, maxParents)
	if !ready || equality.Semantic.DeepEqual(parents, stored) {
		return nil
	}
	changed := P(new(*route))
	statusOf(changed).Parents = parents
	_, err := updateStatus(ctx, changed, updateOptions)
	return err
}

// entriesFor returns this controller's entries for a route or a policy, from all of its Gateways.
// If it reports false, the status must not be written now, and the object will be queued again.
func (c *Controller) entriesFor(ref translate.Ref, object metav1.Object, stored parentStatuses) (entries parentStatuses, ready bool) {
	// This is read before the statuses. In the other order, a sync in between would make an attached object look detached.
	undecided := slices.DeleteFunc(slices.Clone(stored), func(entry gatewayv1.RouteParentStatus) bool {
		return entry.ControllerName != c.config.ControllerName || !c.attachmentIsUnknown(ref, entry.ParentRef)
	})

	for _, status := range c.results.statusesOf(ref) {
		gateway := c.results.get(status.gateway)
		if !status.isCurrent(object, gateway) || awaitsFirstState(gateway) && c.instanceMayBeBlocked(status.gateway, gateway.result) {
			return nil, false
		}
		if shouldWaitForProxies(gateway, status) {
			c.statusQueue.AddAfter(ref, proxyconfig.AcknowledgementWait/10)
			return nil, false
		}
		hold := holdOn(object, gateway, status)
		for _, parent := range status.Parents {
			entry := gatewayv1.RouteParentStatus{ParentRef: parent.Ref, ControllerName: c.config.ControllerName}
			storedConditions := storedConditionsOf(stored, entry)
			if gateway.appliedAt.IsZero() && hold.explanation == "" && isNewlyAccepted(parent.Conditions, storedConditions) {
				c.results.markAccepted(ref, status)
			}
			conditions := slices.Concat(parent.Conditions, agentConditions(status.ObjectStatus, gateway, storedConditions))
			conditions = withDisplacement(conditions, ref, gateway, status.Generation)
			conditions = c.withBackendProblem(conditions, status.ObjectStatus)
			entry.Conditions = mergeConditions(storedConditions, hold.apply(conditions, storedConditions))
			entries = append(entries, entry)
		}
	}

	for _, entry := range undecided {
		if indexOfEntry(entries, entry) < 0 {
			entries = append(entries, entry)
			c.statusQueue.AddAfter(ref, staleEntryRetry)
		}
	}
	return entries, true
}

// withDisplacement adds a condition to a route that has a host name of the Ingresses on its instance.
func withDisplacement(conditions []metav1.Condition, route translate.Ref, gateway gatewayEntry, generation int64) []metav1.Condition {
	if gateway.state == nil || !translate.HasRuleOf(gateway.state.DisplacedRules, route) || meta.FindStatusCondition(conditions, v1alpha1.ConditionHostnameRefused) != nil {
		return conditions
	}
	return append(conditions, metav1.Condition{
		Type:               v1alpha1.ConditionHostnameRefused,
		Status:             metav1.ConditionTrue,
		ObservedGeneration: generation,
		Reason:             v1alpha1.ReasonClaimedByIngress,
		Message:            "Ingresses serve one of the route's host names. The route takes it over when the last of them lets it go",
	})
}

// isCurrent reports false while a sync of the Gateway is about to replace the status.
func (s attachedStatus) isCurrent(object metav1.Object, gateway gatewayEntry) bool {
	return s.UID == object.GetUID() && s.Generation == object.GetGeneration() &&
		gateway.result != nil && !gateway.result.foreign && s.incomplete == gateway.result.held()
}

// shouldWaitForProxies reports whether the status should still wait for the proxies' acknowledgements.
// The wait means that a route is usually served by the time that its status says Accepted.
func shouldWaitForProxies(gateway gatewayEntry, status attachedStatus) bool {
	if gateway.result.paused || time.Since(status.changedAt) >= proxyconfig.AcknowledgementWait {
		return false
	}
	if gateway.partial != nil {
		return !gateway.isCurrent() || gateway.state.Partial == nil || !gateway.state.Partial.OthersApplied
	}
	programmed, _ := programmedCondition(gateway)
	return isPending(programmed)
}

// attachmentIsUnknown reports whether the parent's Gateway has yet to be translated in full.
// Until then, a missing status does not mean that the object has been detached.
func (c *Controller) attachmentIsUnknown(object translate.Ref, parentRef gatewayv1.ParentReference) bool {
	parent := translate.Parent(object.Namespace, parentRef)
	if parent.Kind == translate.KindListenerSet {
		set := c.listers.ListenerSets.Get(parent.NamespacedName)
		if set == nil {
			return false
		}
		parent = translate.ParentOfSet(set)
	}
	if parent.Kind != translate.KindGateway || c.listers.Gateways.Get(parent.NamespacedName) == nil {
		return false
	}
	return !c.results.isIndexedInFull(parent.NamespacedName)
}

// mergeEntries replaces this controller's entries, and leaves those of other controllers where they are.
func mergeEntries(stored, ours parentStatuses, controllerName gatewayv1.GatewayController, limit int) parentStatuses {
	merged := parentStatuses{}
	ours = slices.Clone(ours)
	for _, entry := range stored {
		if i := indexOfEntry(ours, entry); i >= 0 {
			merged = append(merged, ours[i])
			ours = slices.Delete(ours, i, i+1)
		} else if entry.ControllerName != controllerName {
			merged = append(merged, entry)
		}
	}
	room := max(0, limit-len(merged))
	return append(merged, ours[:min(len(ours), room)]...)
}

func indexOfEntry(entries parentStatuses, wanted gatewayv1.RouteParentStatus) int {
	return slices.IndexFunc(entries, func(entry gatewayv1.RouteParentStatus) bool {
		return entry.ControllerName == wanted.ControllerName && equality.Semantic.DeepEqual(entry.ParentRef, wanted.ParentRef)
	})
}

func storedConditionsOf(stored parentStatuses, entry gatewayv1.RouteParentStatus) []metav1.Condition {
	if i := indexOfEntry(stored, entry); i >= 0 {
		return stored[i].Conditions
	}
	return nil
}
