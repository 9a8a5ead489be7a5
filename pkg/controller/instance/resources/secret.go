package resources

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

const (
	secretSuffix     = "-proxy"
	pullSecretSuffix = "-pull"
)

// SecretData is the content of the proxy Secret.
type SecretData struct {
	Certificate, Key, Bundle []byte
	// Operator is the address of the xDS server. If it is empty, Config is the proxies' only source of configuration.
	Operator string
	// Config is the saved configuration, if there is one.
	Config []byte
	// SessionKeys encrypt session cookies. Agent holds the agent's settings, if it needs any.
	SessionKeys, Agent []byte
}

// SecretName returns the name of an instance's Secret.
func SecretName(instance string) string { return instance + secretSuffix }

// PullSecretName returns the name of the Secret with an instance's copy of the operator's registry credentials.
func PullSecretName(instance string) string { return instance + pullSecretSuffix }

// InstanceOfSecret is the reverse of SecretName, PullSecretName and PartSecretName.
func InstanceOfSecret(secret string) string {
	if instance, found := strings.CutSuffix(secret, pullSecretSuffix); found {
		return instance
	}
	if instance, found := strings.CutSuffix(strings.TrimRight(secret, "0123456789"), partInfix); found {
		return instance
	}
	return strings.TrimSuffix(secret, secretSuffix)
}

// PullSecret returns the Secret with registry credentials.
func PullSecret(instance *v1alpha1.GatewayInstance, current *corev1.Secret, dockerConfig []byte) *corev1.Secret {
	secret := current.DeepCopy()
	if secret == nil {
		secret = &corev1.Secret{ObjectMeta: newMeta(instance, PullSecretName(instance.Name)), Type: corev1.SecretTypeDockerConfigJson}
	}
	setLabels(&secret.ObjectMeta, instance)
	secret.Data = map[string][]byte{corev1.DockerConfigJsonKey: dockerConfig}
	return secret
}

// DataOf returns the content of the Secret, which may be nil.
func DataOf(secret *corev1.Secret) SecretData {
	if secret == nil {
		return SecretData{}
	}
	return SecretData{
		Certificate: secret.Data[proxypod.CertificateKey],
		Key:         secret.Data[proxypod.PrivateKeyKey],
		Bundle:      secret.Data[proxypod.CABundleKey],
		Operator:    string(secret.Data[proxypod.OperatorKey]),
		Config:      secret.Data[proxypod.ConfigKey],
		SessionKeys: secret.Data[proxypod.SessionKeysKey],
		Agent:       secret.Data[proxypod.AgentKey],
	}
}

// Secret returns the Secret with the proxies' identity and saved configuration.
func Secret(instance *v1alpha1.GatewayInstance, current *corev1.Secret, data SecretData) *corev1.Secret {
	secret := current.DeepCopy()
	if secret == nil {
		secret = &corev1.Secret{ObjectMeta: newMeta(instance, SecretName(instance.Name)), Type: corev1.SecretTypeOpaque}
	}
	setLabels(&secret.ObjectMeta, instance)
	secret.Data = map[string][]byte{
		proxypod.CertificateKey: data.Certificate,
		proxypod.PrivateKeyKey:  data.Key,
		proxypod.CABundleKey:    data.Bundle,
		proxypod.OperatorKey:    []byte(data.Operator),
	}
	optional := map[string][]byte{proxypod.ConfigKey: data.Config, proxypod.SessionKeysKey: data.SessionKeys, proxypod.AgentKey: data.Agent}
	for key, value := range optional {
		if len(value) > 0 {
			secret.Data[key] = value
		}
	}
	return secret
}
