package gateway

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// gatewayWriteInterval spaces out the writes of one Gateway's status, because each route of a large import changes attachedRoutes.
const gatewayWriteInterval = 250 * time.Millisecond

func (c *Controller) syncGatewayStatus(ctx context.Context, ref translate.Ref) error {
	key := ref.NamespacedName
	gateway := c.listers.Gateways.Get(key)
	if gateway == nil {
		c.enqueueListenerSets(ref)
		return nil
	}
	entry := c.results.get(key)
	if result := entry.result; result == nil || result.foreign || result.uid != gateway.UID || result.generation != gateway.Generation {
		return nil // the Gateway is another controller's, or its sync is queued
	}
	if awaitsFirstState(entry) && len(gateway.Status.Listeners) > 0 {
		return nil // a new leader has yet to sync the instance, whose state will queue the Gateway again
	}
	programmed, addresses := programmedCondition(entry)
	if wait := c.acknowledgementWaitLeft(key, programmed); wait > 0 {
		c.statusQueue.AddAfter(ref, wait)
		return nil
	}
	c.enqueueListenerSets(ref)

	status := gatewayStatus(gateway, entry.result, programmed, addresses)
	if !c.listers.ListenerSets.HasSynced() {
		// A Gateway CRD that is older than ListenerSet drops the field, so the status would always differ.
		status.AttachedListenerSets = nil
	}
	if equality.Semantic.DeepEqual(status, gateway.Status) {
		return nil
	}
	if wait := time.Until(entry.statusWrittenAt.Add(gatewayWriteInterval)); wait > 0 {
		c.statusQueue.AddAfter(ref, wait)
		return nil
	}
	c.results.update(key, func(e *gatewayEntry) { e.statusWrittenAt = time.Now() })

	changed := *gateway
	changed.Status = status
	if _, err := c.config.GatewayAPI.GatewayV1().Gateways(key.Namespace).UpdateStatus(ctx, &changed, updateOptions); err != nil {
		return err
	}
	c.recordWarnings(ref, gateway, gateway.Status.Conditions, status.Conditions)
	c.recordListenerWarnings(ref, gateway, gateway.Status.Listeners, status.Listeners)
	return nil
}

// gatewayStatus is pure. While the Gateway is held its translation is incomplete, so only Programmed changes.
func gatewayStatus(gateway *gatewayv1.Gateway, result *syncResult, programmed metav1.Condition, addresses []gatewayv1.GatewayStatusAddress) gatewayv1.GatewayStatus {
	if result.held() {
		status := *gateway.Status.DeepCopy()
		setProgrammed(&status.Conditions, status.Listeners, programmed, gateway.Generation)
		return status
	}
	status := result.translation.GatewayStatus(programmed)
	status.Addresses = addresses
	status.Conditions = mergeConditions(gateway.Status.Conditions, status.Conditions)
	mergeListenerConditions(gateway.Status.Listeners, status.Listeners)
	return status
}

// awaitsFirstState reports whether the Gateway has an existing instance that has not reported a state to this process.
func awaitsFirstState(entry gatewayEntry) bool {
	return entry.result.instanceUID != "" && entry.state == nil && !entry.result.held()
}

// acknowledgementWaitLeft returns how much longer a Pending status should wait for the proxies.
func (c *Controller) acknowledgementWaitLeft(gateway types.NamespacedName, programmed metav1.Condition) (left time.Duration) {
	c.results.update(gateway, func(e *gatewayEntry) {
		if !isPending(programmed) {
			e.pendingSince = time.Time{}
			return
		}
		if e.pendingSince.IsZero() {
			e.pendingSince = time.Now()
		}
		left = time.Until(e.pendingSince.Add(proxyconfig.AcknowledgementWait))
	})
	return left
}

func (c *Controller) enqueueListenerSets(gateway translate.Ref) {
	for _, set := range c.listers.ListenerSets.ByReference(gateway) {
		c.statusQueue.Add(translate.NewRef(translate.KindListenerSet, set))
	}
}
