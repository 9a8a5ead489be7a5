package instance

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// partSecrets hold the parts of a saved configuration that does not fit in the proxy Secret. A missing one is nil.
type partSecrets [proxypod.SavedParts]*corev1.Secret

func (l *listers) partSecretsOf(instance *v1alpha1.GatewayInstance) (secrets partSecrets) {
	for i := range secrets {
		secrets[i] = getChild(l.secrets, instance, resources.PartSecretName(instance.Name, i))
	}
	return secrets
}

// partsOf returns those parts of a saved configuration that the Secrets have.
func (s *partSecrets) partsOf(saved []byte) []xds.Part {
	return proxyconfig.PartsOf(saved, func(index int) *corev1.Secret { return s[index] })
}

// mayUseParts reports whether new pods can start on a saved configuration with parts.
func mayUseParts(in syncContext) bool {
	if in.deployment == nil {
		return resources.HasMemoryForParts(in.instance)
	}
	// The pods count too, because anyone who removed the Deployment's annotation would otherwise delete the saved configuration.
	return resources.MountsParts(in.deployment) || slices.ContainsFunc(in.pods, resources.PodMountsParts)
}

// whyPartsAreUnreadable says why some pod could not start on the parts of the saved configuration, or returns "".
func whyPartsAreUnreadable(in syncContext, result syncResult) string {
	switch {
	case result.config.Saved.Parts == nil:
		return ""
	case result.deployment != nil && !resources.MountsParts(result.deployment):
		return "New pods do not mount the parts of the saved configuration. That needs a memory limit of at least 1Gi and the current agent"
	case slices.ContainsFunc(in.pods, cannotReadParts):
		return "Some pods do not mount the parts of the saved configuration, and must be replaced first"
	case result.config.State.Agents.OldPods > 0:
		return "Some pods have the agent of v0.1.0, which cannot read the parts of the saved configuration"
	}
	return ""
}

// cannotReadParts reports whether the pod could restart, and would then not find the parts.
func cannotReadParts(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded && !resources.PodMountsParts(pod)
}

// writeParts makes the Secrets hold the wanted parts, the parts that the proxy Secret's configuration names, and nothing else.
// It returns the Secrets after the writes. It goes on after a failure, so that no other Secret keeps a revoked key.
func (c *Controller) writeParts(
	ctx context.Context, instance *v1alpha1.GatewayInstance, builder secretBuilder, secrets partSecrets, wanted []xds.Part, inProxySecret []byte,
) (_ partSecrets, firstErr error) {
	keptNames := xds.PartNames(inProxySecret)
	for i, cached := range secrets {
		if cached == nil && wanted == nil {
			continue
		}
		writer := c.secretWriter(instance, resources.PartSecretName(instance.Name, i))
		// The parts are created long after the other children, and no event should call them missing.
		writer.quiet = true
		var err error
		secrets[i], _, err = writer.ensure(ctx, cached, func(current *corev1.Secret) (*corev1.Secret, error) {
			files := map[string][]byte{}
			if current != nil && keptNames != nil && current.Data[keptNames[i]] != nil {
				files[keptNames[i]] = current.Data[keptNames[i]]
			}
			// Equal data keeps the Secret's own slice, which the writer need not compare again byte by byte.
			if wanted != nil && !bytes.Equal(files[wanted[i].Name], wanted[i].Data) {
				files[wanted[i].Name] = wanted[i].Data
			}
			return builder.PartSecret(i, current, files), nil
		})
		firstErr = cmp.Or(firstErr, err)
	}
	return secrets, firstErr
}
