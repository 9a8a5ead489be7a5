package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
)

// syncDefaults writes the defaults of a Gateway's class into the spec of its instance.
func (c *Controller) syncDefaults(ctx context.Context, key types.NamespacedName) error {
	instance := c.listers.Instances.Get(key)
	if instance == nil || instance.DeletionTimestamp != nil {
		return nil
	}
	gateway := c.gatewayForInstance(instance)
	if gateway == nil {
		return nil
	}
	parameters, unknown := c.selector(c.untrackedReader()).ParametersFor(gateway, instance)
	if unknown != nil {
		return nil //nolint:nilerr // the Gateway is held, and its next sync queues the instance again
	}
	wanted := gatewayplan.WithDefaults(instance, parameters, c.config.ServiceType)
	if equality.Semantic.DeepEqual(wanted.Spec, instance.Spec) && maps.Equal(wanted.Annotations, instance.Annotations) {
		return nil
	}

	restartsPods := instance.Status.Replicas > 0 && !equality.Semantic.DeepEqual(wanted.Spec.Pod, instance.Spec.Pod)
	if restartsPods && c.classRollouts.Tokens() < 1 {
		c.defaultsQueue.AddAfter(key, c.config.ClassRolloutInterval)
		return nil
	}
	if restartsPods {
		// A patch that is refused must not take a turn, or one instance could keep all others waiting.
		if err := c.patchInstance(ctx, instance, wanted, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
			return err
		}
		if !c.classRollouts.Allow() {
			c.defaultsQueue.AddAfter(key, c.config.ClassRolloutInterval)
			return nil
		}
	}
	return c.patchInstance(ctx, instance, wanted, metav1.PatchOptions{})
}

// patchInstance sends only the difference, because an update would write the user's spec back as Go encodes it.
func (c *Controller) patchInstance(ctx context.Context, instance, wanted *v1alpha1.GatewayInstance, options metav1.PatchOptions) error {
	// This puts the resource version into the patch, which then fails if a user has changed the instance meanwhile.
	original := *instance
	original.ResourceVersion = ""
	before, beforeErr := json.Marshal(&original)
	after, afterErr := json.Marshal(wanted)
	patch, patchErr := jsonmergepatch.CreateThreeWayJSONMergePatch(before, after, before)
	if err := errors.Join(beforeErr, afterErr, patchErr); err != nil {
		return err
	}

	_, err := c.config.Gatehouse.GatehouseV1alpha1().GatewayInstances(instance.Namespace).Patch(ctx, instance.Name, types.MergePatchType, patch, options)
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	if !apierrors.IsConflict(err) {
		c.config.Recorder.Eventf(instance, corev1.EventTypeWarning, "ClassDefaultsRefused", "Cannot apply the defaults of the GatewayClass: %v", err)
	}
	return fmt.Errorf("applying the defaults of the GatewayClass: %w", err)
}

// enqueueDefaults queues an instance that has defaults from a class, or may get some.
func (c *Controller) enqueueDefaults(instance *v1alpha1.GatewayInstance, parameters *v1alpha1.GatewayClassParameters) {
	if instance != nil && (parameters != nil || instance.Annotations[v1alpha1.AnnotationClassDefaults] != "") {
		c.defaultsQueue.Add(nameOf(instance))
	}
}
