package resources

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

const (
	partInfix   = "-proxy-part-"
	partsVolume = "saved-parts"
	// keyMountsParts is a label of the pods that mount the parts. It is also an annotation of their Deployment, because the
	// operator does not cache pod templates.
	keyMountsParts = "gatehouse.dev/mounts-saved-parts"
	// minMemoryForParts spares the kubelet a watch for each part of every small proxy.
	minMemoryForParts = 1 << 30
)

// PartSecretName returns the name of the Secret with one part of an instance's saved configuration.
func PartSecretName(instance string, index int) string { return fmt.Sprint(instance, partInfix, index) }

// PartSecret returns a Secret that has only the given files.
func PartSecret(instance *v1alpha1.GatewayInstance, index int, current *corev1.Secret, files map[string][]byte) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: newMeta(instance, PartSecretName(instance.Name, index)), Type: corev1.SecretTypeOpaque}
	if current != nil {
		// A deep copy of all parts would be most of the work of an idle sync.
		*secret = *current
		secret.ObjectMeta = *current.ObjectMeta.DeepCopy()
	}
	setLabels(&secret.ObjectMeta, instance)
	secret.Data = files
	return secret
}

// HasMemoryForParts reports whether the instance's proxies have enough memory for a saved configuration with parts.
func HasMemoryForParts(instance *v1alpha1.GatewayInstance) bool {
	limit := MemoryLimit(instance)
	return limit == 0 || limit >= minMemoryForParts
}

// MountsParts reports whether the pods of the Deployment, which may be nil, can start on a saved configuration with parts.
func MountsParts(deployment *appsv1.Deployment) bool {
	return deployment != nil && (metav1.HasAnnotation(deployment.ObjectMeta, keyMountsParts) || metav1.HasLabel(deployment.Spec.Template.ObjectMeta, keyMountsParts))
}

// PodMountsParts reports whether the pod can start on a saved configuration with parts.
func PodMountsParts(pod *corev1.Pod) bool { return metav1.HasLabel(pod.ObjectMeta, keyMountsParts) }

// MountParts gives the agent the parts. They are optional, because they exist only once they are needed.
func MountParts(instance *v1alpha1.GatewayInstance, deployment *appsv1.Deployment) {
	projected := &corev1.ProjectedVolumeSource{DefaultMode: new(corev1.ProjectedVolumeSourceDefaultMode)}
	for i := range proxypod.SavedParts {
		name := corev1.LocalObjectReference{Name: PartSecretName(instance.Name, i)}
		projected.Sources = append(projected.Sources, corev1.VolumeProjection{Secret: &corev1.SecretProjection{LocalObjectReference: name, Optional: new(true)}})
	}
	pod := &deployment.Spec.Template.Spec
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: partsVolume, VolumeSource: corev1.VolumeSource{Projected: projected}})
	agent := &pod.Containers[slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == agentContainerName })]
	agent.VolumeMounts = append(agent.VolumeMounts, corev1.VolumeMount{Name: partsVolume, MountPath: proxypod.SecretDir + proxypod.PartsDirSuffix, ReadOnly: true})
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, keyMountsParts, "true")
	metav1.SetMetaDataLabel(&deployment.Spec.Template.ObjectMeta, keyMountsParts, "true")
}

// unmountParts leaves the agent's container alone, because Deployment replaces it.
func unmountParts(deployment *appsv1.Deployment) {
	pod := &deployment.Spec.Template.Spec
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == partsVolume })
	delete(deployment.Annotations, keyMountsParts)
	delete(deployment.Spec.Template.Labels, keyMountsParts)
}
