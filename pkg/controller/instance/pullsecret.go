package instance

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/children"
)

// ReadPullSecret returns the content of PullSecretFile. It is read each time, so that a rotation needs no restart.
func (c Config) ReadPullSecret() ([]byte, error) {
	content, err := os.ReadFile(c.PullSecretFile)
	if err != nil {
		return nil, fmt.Errorf("reading --proxy-pull-secret-file: %w", err)
	}
	var config struct {
		Auths map[string]json.RawMessage `json:"auths"`
	}
	// The decoder's error could quote a credential.
	if json.Unmarshal(content, &config) != nil || len(config.Auths) == 0 {
		return nil, fmt.Errorf("reading --proxy-pull-secret-file: %s is not JSON with an entry in auths, as in a Secret of type %s", c.PullSecretFile, corev1.SecretTypeDockerConfigJson)
	}
	return content, nil
}

// syncPullSecret keeps a copy of the operator's registry credentials, because a pod can use only the Secrets of its own namespace.
func (c *Controller) syncPullSecret(ctx context.Context, in syncContext, builder children.Builder) error {
	if c.config.PullSecretFile == "" {
		return nil
	}
	content, err := c.config.ReadPullSecret()
	if err != nil {
		return err
	}
	writer := c.secretWriter(in.instance, resources.PullSecretName(in.instance.Name))
	_, _, err = writer.ensure(ctx, in.pullSecret, func(current *corev1.Secret) (*corev1.Secret, error) {
		return builder.PullSecret(current, content), nil
	})
	return err
}
