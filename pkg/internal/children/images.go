package children

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
)

// ImagesFor returns the images of a new pod template for the instance.
func ImagesFor(instance *v1alpha1.GatewayInstance, defaults resources.Images) resources.Images {
	return resources.Images{Envoy: cmp.Or(instance.Spec.Pod.EnvoyImage, defaults.Envoy), Agent: defaults.Agent}
}

// CheckImage returns an error if the instance chooses an Envoy image outside the allowed repositories.
func CheckImage(instance *v1alpha1.GatewayInstance, allowedRepositories []string) error {
	image := instance.Spec.Pod.EnvoyImage
	if image == "" || slices.Contains(allowedRepositories, repositoryOf(image)) {
		return nil
	}
	if len(allowedRepositories) == 0 {
		return fmt.Errorf("spec.pod.envoyImage is from %q, and the operator's --allowed-envoy-repositories is empty", repositoryOf(image))
	}
	return fmt.Errorf("spec.pod.envoyImage is from %q, and the operator's --allowed-envoy-repositories lists %q", repositoryOf(image), allowedRepositories)
}

// repositoryOf strips the digest and the tag. It does not normalise the name, so an unusual spelling is refused.
func repositoryOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}
