package instance

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// acknowledgementWait is shorter than the wait of a route's status, so that the instance's status is written first.
const acknowledgementWait = proxyconfig.AcknowledgementWait - 100*time.Millisecond

// delayStatus reports whether the status should wait for the proxies, and if so queues the instance again.
// Proxies usually acknowledge a route change at once, so this saves the write that would say Pending.
// Until then the stored status describes the previous configuration, and names that version.
func (c *Controller) delayStatus(instance *v1alpha1.GatewayInstance, status *v1alpha1.GatewayInstanceStatus) bool {
	state := c.states.get(instance)
	if state.pendingSince.IsZero() {
		state.pendingSince = time.Now()
	}
	remaining := acknowledgementWait - time.Since(state.pendingSince)
	if remaining <= 0 || !isPendingConfigChange(instance, status) {
		state.pendingSince = time.Time{}
		return false
	}
	c.queue.AddAfter(cache.MetaObjectToName(instance), remaining)
	return true
}

// isPendingConfigChange reports whether the only change is a configuration that the proxies have yet to acknowledge.
func isPendingConfigChange(instance *v1alpha1.GatewayInstance, status *v1alpha1.GatewayInstanceStatus) bool {
	stored := &instance.Status
	return status.ConfigVersion != stored.ConfigVersion &&
		findCondition(status.Conditions, v1alpha1.ConditionProgrammed).Reason == v1alpha1.ReasonPending &&
		instance.Generation == stored.ObservedGeneration &&
		status.Gateway == stored.Gateway &&
		status.Proxy == stored.Proxy &&
		slices.Equal(status.Ports, stored.Ports) && slices.Equal(status.UDPPorts, stored.UDPPorts)
}

// updateStatus writes the status if it differs. The write carries the resource version
// that the sync has read, so it fails if the spec has changed since.
func (c *Controller) updateStatus(ctx context.Context, instance *v1alpha1.GatewayInstance, status *v1alpha1.GatewayInstanceStatus) error {
	if equality.Semantic.DeepEqual(&instance.Status, status) {
		return nil
	}
	changed := *instance
	changed.Status = *status
	updated, err := c.config.Gatehouse.GatehouseV1alpha1().GatewayInstances(instance.Namespace).UpdateStatus(ctx, &changed, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("updating status: %w", err)
	}
	c.listersOf(instance.Namespace).instances.Wrote(updated)
	recordEvents(c.config.Recorder, instance, status)
	return nil
}
