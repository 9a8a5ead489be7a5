package instance

import (
	"bytes"
	"context"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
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
func (s *partSecrets) partsOf(saved []byte) (parts []xds.Part) {
	for i, name := range xds.PartNames(saved) {
		if s[i] != nil && s[i].Data[name] != nil {
			parts = append(parts, xds.Part{Name: name, Data: s[i].Data[name]})
		}
	}
	return parts
}

// mayUseParts reports whether new pods can start on a saved configuration with parts.
func mayUseParts(in syncContext) bool {
	if in.deployment == nil {
		return resources.IsLarge(in.instance)
	}
	return resources.MountsParts(in.deployment)
}

// writeParts makes the Secrets hold the wanted parts. Of their other content, it keeps what the saved configuration kept needs.
// It returns the Secrets after the writes. A Secret that is no longer needed stays, and is empty.
func (c *Controller) writeParts(
	ctx context.Context, instance *v1alpha1.GatewayInstance, secrets partSecrets, wanted []xds.Part, kept []byte,
) (partSecrets, error) {
	keptNames := xds.PartNames(kept)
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
			return resources.PartSecret(instance, i, current, files), nil
		})
		if err != nil {
			return secrets, err
		}
	}
	return secrets, nil
}
