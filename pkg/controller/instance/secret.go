package instance

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

const annotationSecretVersion = "gatehouse.dev/secret-version"

// A secretResult is the outcome of syncSecret.
type secretResult struct {
	// synced is false if the sync left the Secret alone.
	synced bool
	// object is nil if the instance has no Secret of its own.
	object *corev1.Secret
	// lacksParts is true if a part of the saved configuration could not be written.
	lacksParts bool
	err        error
}

type secretBuilder interface {
	Secret(current *corev1.Secret, data resources.SecretData) *corev1.Secret
	PartSecret(index int, current *corev1.Secret, files map[string][]byte) *corev1.Secret
}

// A pausedBuilder leaves the metadata that the Secrets have from their Gateway as it is.
type pausedBuilder struct{ instance *v1alpha1.GatewayInstance }

func (b pausedBuilder) Secret(current *corev1.Secret, data resources.SecretData) *corev1.Secret {
	return resources.Secret(b.instance, current, data)
}

func (b pausedBuilder) PartSecret(index int, current *corev1.Secret, files map[string][]byte) *corev1.Secret {
	return resources.PartSecret(b.instance, index, current, files)
}

// syncSecret keeps the proxies' certificate and session keys valid, and stores the configuration that the store wants saved.
// It also runs while changes are held, so that a restarted proxy does not go back to an older configuration.
func (c *Controller) syncSecret(ctx context.Context, in syncContext, config proxyconfig.Result, builder secretBuilder) secretResult {
	neverApplied := config.Delivery.Version == "" && in.secret == nil
	// Pods are still created while only the source is unknown, and they need a certificate.
	if neverApplied && (in.instance.Spec.Paused || config.State.Reason != proxyconfig.ReasonSourceUnknown) {
		return secretResult{}
	}

	instance := in.instance
	// The new parts come first and the old ones go last, so that the saved configuration is whole after each write.
	parts, partsErr := c.writeParts(ctx, instance, builder, in.parts, config.Saved.Parts, resources.DataOf(in.secret).Config)
	if apierrors.IsConflict(partsErr) {
		return secretResult{object: in.secret, err: partsErr}
	}

	// The proxy Secret is written even if a part has failed, because its older configuration might lack a newer access policy.
	writer := c.secretWriter(instance, resources.SecretName(instance.Name))
	var before resources.SecretData
	secret, written, err := writer.ensure(ctx, in.secret, func(current *corev1.Secret) (*corev1.Secret, error) {
		before = resources.DataOf(current)
		credentials, err := c.validCredentials(instance, pki.Credentials{Certificate: before.Certificate, Key: before.Key, Bundle: before.Bundle})
		if err != nil {
			return nil, err
		}
		data := secretData(before, credentials, c.config.XDSAddress, config)
		data.SessionKeys = c.sessionKeys(instance, before.SessionKeys)
		return builder.Secret(current, data), nil
	})
	if written && needsMountRefresh(before, resources.DataOf(secret)) {
		c.refreshMounts(ctx, in.pods, secret)
	}
	if written {
		_, err = c.writeParts(ctx, instance, builder, parts, config.Saved.Parts, resources.DataOf(secret).Config)
	}
	return secretResult{synced: true, object: secret, lacksParts: partsErr != nil && config.Saved.Parts != nil, err: cmp.Or(err, partsErr)}
}

func (c *Controller) secretWriter(instance *v1alpha1.GatewayInstance, name string) childWriter[*corev1.Secret] {
	return childWriter[*corev1.Secret]{
		config: &c.config,
		owner:  instance,
		kind:   "Secret",
		name:   name,
		client: c.config.Kube.CoreV1().Secrets(instance.Namespace),
		view:   c.listersOf(instance.Namespace).secrets,
	}
}

func secretData(before resources.SecretData, credentials pki.Credentials, xdsAddress string, config proxyconfig.Result) resources.SecretData {
	data := resources.SecretData{
		Certificate: credentials.Certificate,
		Key:         credentials.Key,
		Bundle:      credentials.Bundle,
		Operator:    xdsAddress,
		Config:      before.Config,
		Agent:       config.AgentSettings,
	}
	if saved := config.Saved; saved.Data != nil || saved.Remove {
		data.Config = saved.Data
	}
	return data
}

// needsMountRefresh reports whether the change is more than what the proxies also get from the operator.
func needsMountRefresh(before, after resources.SecretData) bool {
	return after.Operator == "" || before.Operator != after.Operator ||
		!bytes.Equal(before.Certificate, after.Certificate) || !bytes.Equal(before.Bundle, after.Bundle) ||
		len(after.Agent) > 0 && (len(before.Agent) == 0 || !bytes.Equal(before.SessionKeys, after.SessionKeys))
}

// refreshMounts annotates the pods, which makes the kubelet update the mounted Secret at once.
// The kubelet does so by itself within a minute or two, so a failure only costs time.
func (c *Controller) refreshMounts(ctx context.Context, pods []*corev1.Pod, secret *corev1.Secret) {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, annotationSecretVersion, secret.ResourceVersion)
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		_, err := c.config.Kube.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil {
			klog.FromContext(ctx).V(2).Info("Could not annotate a pod to refresh its Secret", "pod", pod.Name, "err", err)
		}
	}
}
