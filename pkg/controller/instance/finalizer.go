package instance

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

const howToAbandon = "To leave them behind, annotate the instance with " + v1alpha1.AnnotationAbandonDNS + "=true"

// finalize removes the DNS records of an instance that is being deleted, and then its finalizer.
func (c *Controller) finalize(ctx context.Context, instance *v1alpha1.GatewayInstance) dnsResult {
	key := cache.MetaObjectToName(instance)
	if !hasFinalizer(instance) {
		c.registrar.forget(key, instance.UID)
		return dnsResult{}
	}

	name := cmp.Or(instance.Status.DNSName, "this instance")
	waiting := func(reason, format string, args ...any) dnsResult {
		return dnsResult{condition: newCondition(v1alpha1.ConditionRegistered, instance.Generation).isUnknown(reason, format, args...)}
	}
	switch {
	case instance.Annotations[v1alpha1.AnnotationAbandonDNS] == "true":
		c.registrar.forget(key, instance.UID)
		c.config.Recorder.Eventf(instance, corev1.EventTypeWarning, "Abandoned", "Left the DNS records of %s behind", name)
		return c.removeFinalizer(ctx, instance)
	case c.config.Registry == nil:
		return waiting(v1alpha1.ReasonNoRegistry, "Deletion waits for an operator with --dns-server to remove the records of %s. %s", name, howToAbandon)
	case instance.Status.DNSName != "" && instance.Status.DNSName != c.config.Registry.Name(key.Namespace, key.Name):
		return waiting(v1alpha1.ReasonNoRegistry, "Deletion waits for an operator whose --dns-zone holds the records of %s. %s", name, howToAbandon)
	}

	progress := c.registrar.request(key, actionRemove, recordOf(instance, nil))
	switch {
	case !progress.done:
		return waiting(v1alpha1.ReasonDeleting, "Removing the DNS records of %s", name)
	case progress.err != nil:
		return waiting(v1alpha1.ReasonRegistryFailed, "Deletion waits until the records of %s are removed: %v. %s", name, progress.err, howToAbandon)
	}
	return c.removeFinalizer(ctx, instance)
}

func hasFinalizer(instance *v1alpha1.GatewayInstance) bool {
	return slices.Contains(instance.Finalizers, v1alpha1.FinalizerDNS)
}

// removeFinalizer ends the sync, because the instance is usually gone afterwards.
func (c *Controller) removeFinalizer(ctx context.Context, instance *v1alpha1.GatewayInstance) dnsResult {
	others := slices.DeleteFunc(slices.Clone(instance.Finalizers), func(name string) bool { return name == v1alpha1.FinalizerDNS })
	_, err := c.patchFinalizers(ctx, instance, others)
	return dnsResult{err: cmp.Or(err, errInstanceDeleted)}
}

// patchFinalizers uses a patch, because an update would write the user's spec back as Go encodes it.
func (c *Controller) patchFinalizers(ctx context.Context, instance *v1alpha1.GatewayInstance, finalizers []string) (*v1alpha1.GatewayInstance, error) {
	var patch struct {
		Metadata struct {
			// The patch replaces the whole list, so it must fail if the list has changed since it was read.
			ResourceVersion string   `json:"resourceVersion"`
			Finalizers      []string `json:"finalizers"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion = instance.ResourceVersion
	patch.Metadata.Finalizers = finalizers
	encoded, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}

	client := c.config.Gatehouse.GatehouseV1alpha1().GatewayInstances(instance.Namespace)
	patched, err := client.Patch(ctx, instance.Name, types.MergePatchType, encoded, metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		return nil, errInstanceDeleted
	}
	if err != nil {
		return nil, fmt.Errorf("updating finalizers: %w", err)
	}
	c.listersOf(instance.Namespace).instances.Wrote(patched)
	return patched, nil
}
