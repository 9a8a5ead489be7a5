package gateway

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// getLiveGateway reads a Gateway from the API server. It returns nil if there is none.
func (c *Controller) getLiveGateway(ctx context.Context, name types.NamespacedName) (*gatewayv1.Gateway, error) {
	gateway, err := c.config.GatewayAPI.GatewayV1().Gateways(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading Gateway %s: %w", name, err)
	}
	return gateway, nil
}

func (c *Controller) createInstance(ctx context.Context, gateway *gatewayv1.Gateway, instance *v1alpha1.GatewayInstance) error {
	// The garbage collector's deletion of the instance can reach the caches before the deletion of its Gateway does.
	live, err := c.getLiveGateway(ctx, nameOf(gateway))
	if err != nil || live == nil || live.UID != gateway.UID || live.DeletionTimestamp != nil {
		return err
	}
	_, err = c.config.Gatehouse.GatehouseV1alpha1().GatewayInstances(instance.Namespace).Create(ctx, instance, metav1.CreateOptions{})
	// In each of these cases an event is on its way.
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return fmt.Errorf("creating GatewayInstance %s: %w", instance.Name, err)
}

// deleteInstance deletes the generated instance of a Gateway that no longer runs on it.
func (c *Controller) deleteInstance(ctx context.Context, gateway *gatewayv1.Gateway, instance *v1alpha1.GatewayInstance) error {
	if instance.DeletionTimestamp != nil {
		return nil
	}
	// A deletion cannot be undone, so it must not be based on a stale cache. A newer Gateway causes another sync.
	live, err := c.getLiveGateway(ctx, nameOf(gateway))
	if err != nil || !sameGeneration(gateway, live) {
		return err
	}
	options := metav1.NewPreconditionDeleteOptions(string(instance.UID))
	err = c.config.Gatehouse.GatehouseV1alpha1().GatewayInstances(instance.Namespace).Delete(ctx, instance.Name, *options)
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting GatewayInstance %s: %w", instance.Name, err)
	}
	return nil
}
