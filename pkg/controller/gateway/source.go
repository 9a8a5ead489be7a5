package gateway

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// unknownSourceRetry is how often an instance is checked while its source is not known. A stale cache sends no event when it recovers.
const unknownSourceRetry = 5 * time.Second

// syncSource tells the store what one instance should serve.
func (c *Controller) syncSource(ctx context.Context, key types.NamespacedName) error {
	instance := c.listers.Instances.Get(key)
	if instance == nil {
		c.store.DeleteSource(key)
		c.lastGateways.forget(key)
		return nil
	}
	id := proxyconfig.IdentityOf(instance)

	if gateway := c.gatewayForInstance(instance); gateway != nil {
		result := c.results.get(nameOf(gateway)).result
		if result != nil && result.uid == gateway.UID && result.isFor(instance) {
			c.store.SetSource(id, result.source)
			c.lastGateways.set(instance, gateway.Name)
			return nil
		}
		if result != nil {
			c.gatewayQueue.AddUrgent(nameOf(gateway))
		}
		// The Gateway's sync queues this instance, unless the Gateway is deleted or edited first.
		c.sourceQueue.AddAfter(key, unknownSourceRetry)
		return nil
	}

	problem, err := c.confirmNoGateway(ctx, instance)
	switch {
	case err != nil:
		c.store.SetSource(id, proxyconfig.Source{Problem: err.Error()})
	case problem != "":
		c.store.SetSource(id, proxyconfig.Source{Problem: problem})
		c.sourceQueue.AddAfter(key, unknownSourceRetry)
	default:
		c.store.SetSource(id, proxyconfig.Source{Kind: proxyconfig.SourceNone})
		c.lastGateways.forget(key)
	}
	return err
}

// gatewayForInstance returns the Gateway that runs on the instance according to the caches, or nil.
func (c *Controller) gatewayForInstance(instance *v1alpha1.GatewayInstance) *gatewayv1.Gateway {
	reader := c.untrackedReader()
	gateways := reader.GatewaysForInstance(nameOf(instance))
	if current := c.listers.Gateways.Get(types.NamespacedName{Namespace: instance.Namespace, Name: instance.Status.Gateway}); current != nil {
		gateways = append(gateways, current)
	}
	selector := c.selector(reader)
	for _, gateway := range gateways {
		if selector.Serves(gateway) && selector.Select(gateway).Name == instance.Name {
			return gateway
		}
	}
	return nil
}

// confirmNoGateway checks with the API server that the Gateway which the instance last served has really left it.
// If it may not have, the problem says why. Taking a wrong flag or a stale cache for "no Gateway" would drop every route.
func (c *Controller) confirmNoGateway(ctx context.Context, instance *v1alpha1.GatewayInstance) (problem string, err error) {
	name := types.NamespacedName{Namespace: instance.Namespace, Name: c.lastGatewayOf(instance)}
	if name.Name == "" {
		return "", nil
	}
	live, err := c.getLiveGateway(ctx, name)
	owner := gatewayplan.OwningGateway(instance)
	if err == nil && live == nil && owner == nil && instance.Status.Generated {
		return fmt.Sprintf("Gateway %s was deleted without its instance, as by --cascade=orphan. "+
			"Delete the instance, or create the Gateway again and run: kubectl gatehouse adopt %s", name.Name, instance.Name), nil
	}
	if err == nil && owner != nil && (live == nil || live.UID != owner.UID) {
		return c.confirmOwner(ctx, instance)
	}
	if err != nil || live == nil {
		return "", err
	}

	ref := refOf(translate.KindGateway, name)
	selector := c.selector(c.untrackedReader())
	switch {
	case !sameGeneration(c.listers.Gateways.Get(name), live):
		return fmt.Sprintf("the operator's cache does not have the current version of %s", ref), nil
	case !selector.Serves(live) && !selector.MovedToOtherController(live, instance):
		return c.classProblem(live), nil
	case selector.Serves(live) && selector.Select(live).Name == instance.Name:
		return fmt.Sprintf("%s has just changed", ref), nil
	case owner != nil:
		return fmt.Sprintf("%s no longer runs on this instance, which is about to be deleted", ref), nil
	}
	return "", nil
}

// confirmOwner checks with the API server that the instance of a deleted Gateway was not orphaned.
// The Gateway's deletion can be seen before the removal of the instance's owner reference is.
func (c *Controller) confirmOwner(ctx context.Context, instance *v1alpha1.GatewayInstance) (problem string, err error) {
	live, err := c.config.Gatehouse.GatehouseV1alpha1().GatewayInstances(instance.Namespace).Get(ctx, instance.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("reading GatewayInstance %s: %w", nameOf(instance), err)
	case live.UID == instance.UID && !equality.Semantic.DeepEqual(live.OwnerReferences, instance.OwnerReferences):
		return "the operator's cache does not have the current owner of the instance", nil
	}
	return "", nil
}

func (c *Controller) lastGatewayOf(instance *v1alpha1.GatewayInstance) string {
	if owner := gatewayplan.OwningGateway(instance); owner != nil {
		return owner.Name
	}
	return cmp.Or(c.lastGateways.get(instance), instance.Status.Gateway)
}

func (c *Controller) classProblem(gateway *gatewayv1.Gateway) string {
	name := string(gateway.Spec.GatewayClassName)
	class := c.untrackedReader().GatewayClass(name)
	if class == nil || class.Spec.ControllerName == c.config.ControllerName {
		return fmt.Sprintf("GatewayClass %s of Gateway %s is missing or not accepted", name, gateway.Name)
	}
	return fmt.Sprintf("GatewayClass %s of Gateway %s has the controller name %s, and the operator's --controller-name is %s",
		name, gateway.Name, class.Spec.ControllerName, c.config.ControllerName)
}
