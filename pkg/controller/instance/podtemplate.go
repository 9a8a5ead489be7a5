package instance

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
)

const annotationRestartedAt = "kubectl.kubernetes.io/restartedAt"

// A templatePlan says whether the pod template must be written, and which images the pods should have.
type templatePlan struct {
	rewrite bool
	images  resources.Images
}

// planTemplate gives the default images to a rollout that the user has asked for. A repair keeps the images that the pods had.
func planTemplate(instance *v1alpha1.GatewayInstance, current *appsv1.Deployment, defaults resources.Images) templatePlan {
	last := instance.Status.Proxy
	switch {
	case last.InputHash != hashOf(instance.Spec.Pod):
		return templatePlan{rewrite: true, images: defaults}
	case current == nil:
		return templatePlan{rewrite: true, images: imagesOf(last)}
	case isUnedited(current, last), hashOf(current.Spec.Template) == last.TemplateHash:
		return templatePlan{images: imagesOf(last)}
	case restartedAt(current) != last.RestartedAt && restartedAt(current) != "":
		return templatePlan{rewrite: true, images: defaults}
	}
	return templatePlan{rewrite: true, images: imagesOf(last)}
}

// isUnedited reports whether the Deployment's spec is the one that the status has recorded.
// The generation alone is not enough, because that of a replaced Deployment starts again at 1.
func isUnedited(deployment *appsv1.Deployment, last v1alpha1.ProxyStatus) bool {
	return deployment.Generation == last.DeploymentGeneration && deployment.UID == withDeploymentUID(last, deployment).DeploymentUID
}

// withDeploymentUID fills in the UID for a status that was written before that field existed. The Deployment may be nil.
func withDeploymentUID(proxy v1alpha1.ProxyStatus, deployment *appsv1.Deployment) v1alpha1.ProxyStatus {
	if proxy.DeploymentUID == "" && deployment != nil && deployment.Generation == proxy.DeploymentGeneration {
		proxy.DeploymentUID = deployment.UID
	}
	return proxy
}

// recordDeployment returns status.proxy for a Deployment that is known to be right.
func recordDeployment(last v1alpha1.ProxyStatus, write deploymentWrite, pod v1alpha1.PodSpec) v1alpha1.ProxyStatus {
	proxy := last
	// The hash of an unedited template is kept, because a newer API server or client may show more fields.
	if write.changed || !isUnedited(write.deployment, last) {
		proxy.TemplateHash = hashOf(write.deployment.Spec.Template)
		proxy.RestartedAt = restartedAt(write.deployment)
	}
	proxy.EnvoyImage = write.images.Envoy
	proxy.AgentImage = write.images.Agent
	proxy.InputHash = hashOf(pod)
	proxy.DeploymentUID = write.deployment.UID
	proxy.DeploymentGeneration = write.deployment.Generation
	return proxy
}

func imagesOf(proxy v1alpha1.ProxyStatus) resources.Images {
	return resources.Images{Envoy: proxy.EnvoyImage, Agent: proxy.AgentImage}
}

func restartedAt(deployment *appsv1.Deployment) string {
	return deployment.Spec.Template.Annotations[annotationRestartedAt]
}

// hashOf is a stored format. If its result changed between releases, an upgrade would restart every proxy.
func hashOf[T v1alpha1.PodSpec | corev1.PodTemplateSpec](value T) string {
	encoded, err := json.Marshal(value)
	utilruntime.Must(err) // both types were decoded from JSON
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}
