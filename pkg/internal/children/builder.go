// Package children combines an instance's spec with what its Gateway asks for, and builds the instance's children.
// It is pure, and both the instance controller and the plugin use it.
package children

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
)

// A Builder builds the children of one instance. Each method takes the child as it is, or nil, and returns a corrected copy.
type Builder struct {
	// Instance has the Gateway's labels and annotations merged into its spec. Its own take precedence.
	Instance       *v1alpha1.GatewayInstance
	Infrastructure Infrastructure
	Platform       Platform
}

// Platform is what the operator's flags add to a pod template. It is no part of the spec, so a change causes no rollout.
type Platform struct {
	OmitUserID    bool
	HasPullSecret bool
	// AgentImage is the operator's own. Any other may be too old to read a saved configuration with parts.
	AgentImage string
}

// NewBuilder does not change the instance.
func NewBuilder(instance *v1alpha1.GatewayInstance, infrastructure Infrastructure) Builder {
	effective := *instance
	inherited := infrastructure.Metadata
	pod := &effective.Spec.Pod
	pod.Labels = merge(inherited.Labels, pod.Labels)
	pod.Annotations = merge(inherited.Annotations, pod.Annotations)
	service := &effective.Spec.Service
	service.Labels = merge(inherited.Labels, infrastructure.ServiceLabels, service.Labels)
	service.Annotations = merge(inherited.Annotations, service.Annotations)
	return Builder{Instance: &effective, Infrastructure: infrastructure}
}

func merge[V any](all ...map[string]V) map[string]V {
	merged := map[string]V{}
	for _, entries := range all {
		maps.Copy(merged, entries)
	}
	return merged
}

// Service returns the Service in front of the proxies.
func (b Builder) Service(current *corev1.Service) *corev1.Service {
	return resources.Service(b.Instance, b.Infrastructure.Service, current)
}

// Secret returns the Secret that the proxies mount.
func (b Builder) Secret(current *corev1.Secret, data resources.SecretData) *corev1.Secret {
	secret := resources.Secret(b.Instance, current, data)
	resources.Inherit(&secret.ObjectMeta, b.Infrastructure.Metadata)
	return secret
}

// PartSecret returns the Secret with one part of the saved configuration.
func (b Builder) PartSecret(index int, current *corev1.Secret, files map[string][]byte) *corev1.Secret {
	secret := resources.PartSecret(b.Instance, index, current, files)
	resources.Inherit(&secret.ObjectMeta, b.Infrastructure.Metadata)
	return secret
}

// PullSecret returns the Secret with the registry credentials.
func (b Builder) PullSecret(current *corev1.Secret, dockerConfig []byte) *corev1.Secret {
	secret := resources.PullSecret(b.Instance, current, dockerConfig)
	resources.Inherit(&secret.ObjectMeta, b.Infrastructure.Metadata)
	return secret
}

// Deployment returns the Deployment with its pod template.
func (b Builder) Deployment(current *appsv1.Deployment, images resources.Images) (*appsv1.Deployment, error) {
	instance := *b.Instance
	if b.Platform.HasPullSecret {
		secrets := &instance.Spec.Pod.ImagePullSecrets
		*secrets = append(slices.Clip(*secrets), corev1.LocalObjectReference{Name: resources.PullSecretName(instance.Name)})
	}
	deployment, err := resources.Deployment(&instance, current, images)
	if err != nil {
		return nil, err
	}
	if resources.HasMemoryForParts(&instance) && (images.Agent == b.Platform.AgentImage || resources.MountsParts(current)) {
		resources.MountParts(&instance, deployment)
	}
	if b.Platform.OmitUserID {
		resources.OmitUserID(&deployment.Spec.Template.Spec)
	}
	resources.Inherit(&deployment.ObjectMeta, b.Infrastructure.Metadata)
	return deployment, nil
}

// ScaledDeployment returns an existing Deployment with the right replicas and metadata, and its pod template unchanged.
func (b Builder) ScaledDeployment(current *appsv1.Deployment) *appsv1.Deployment {
	deployment := resources.Scaled(b.Instance, current)
	resources.Inherit(&deployment.ObjectMeta, b.Infrastructure.Metadata)
	return deployment
}

// Budget returns the PodDisruptionBudget.
func (b Builder) Budget(current *policyv1.PodDisruptionBudget) *policyv1.PodDisruptionBudget {
	budget := resources.Budget(b.Instance, current)
	resources.Inherit(&budget.ObjectMeta, b.Infrastructure.Metadata)
	return budget
}
