package resources

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// Images are the images of a proxy pod's two containers.
type Images struct {
	Envoy, Agent string
}

// Scaled returns the Deployment with the desired replicas and labels. It leaves the pod template unchanged.
func Scaled(instance *v1alpha1.GatewayInstance, current *appsv1.Deployment) *appsv1.Deployment {
	deployment := current.DeepCopy()
	setLabels(&deployment.ObjectMeta, instance)
	deployment.Spec.Replicas = new(Replicas(instance))
	return deployment
}

// Deployment returns the proxies' Deployment, including its pod template.
func Deployment(instance *v1alpha1.GatewayInstance, current *appsv1.Deployment, images Images) (*appsv1.Deployment, error) {
	if current == nil {
		current = &appsv1.Deployment{ObjectMeta: newMeta(instance, instance.Name), Spec: appsv1.DeploymentSpec{
			Selector:             labelSelector(instance),
			RevisionHistoryLimit: new(int32(2)),
			// A new pod must be ready before an old one is removed, so a bad image causes no outage.
			Strategy: appsv1.DeploymentStrategy{
				Type: appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{
					MaxUnavailable: new(intstr.FromInt32(0)),
					MaxSurge:       new(intstr.FromString("25%")),
				},
			},
		}}
	}
	deployment := Scaled(instance, current)
	template := &deployment.Spec.Template
	wanted := instance.Spec.Pod.DeepCopy()

	envoy, err := envoyContainer(images.Envoy, wanted.Resources)
	if err != nil {
		return nil, err
	}
	pod := &template.Spec
	pod.Containers = upsert(pod.Containers, func(c corev1.Container) string { return c.Name }, envoy, agentContainer(images.Agent, &instance.Spec))
	pod.Volumes = upsert(pod.Volumes, func(v corev1.Volume) string { return v.Name }, volumes(instance)...)
	unmountParts(deployment)
	pod.TerminationGracePeriodSeconds = new(int64(shutdownDelaySeconds(&instance.Spec)+drainSeconds(wanted)) + extraGraceSeconds)
	setPodSecurity(pod)

	keys := applyMetadata(&template.ObjectMeta, wanted.Metadata)
	setScheduling(keys, pod, wanted, instance)
	manageField(keys, "imagePullSecrets", &pod.ImagePullSecrets, wanted.ImagePullSecrets, len(wanted.ImagePullSecrets) > 0)
	minReady := minReadySeconds(&instance.Spec)
	manageField(keys, "minReadySeconds", &deployment.Spec.MinReadySeconds, minReady, minReady > 0)
	keys.record()
	setLabels(&template.ObjectMeta, instance)
	return deployment, nil
}

// minReadySeconds gives a load balancer time to find a new pod's node, before the rollout stops the pod on another node.
func minReadySeconds(spec *v1alpha1.GatewayInstanceSpec) int32 {
	const longest = 30
	if spec.Service.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal {
		return 0
	}
	return min(shutdownDelaySeconds(spec), longest)
}

// setPodSecurity makes the pod meet the restricted Pod Security Standard, and leaves out the service account token.
func setPodSecurity(pod *corev1.PodSpec) {
	pod.AutomountServiceAccountToken = new(false)
	pod.EnableServiceLinks = new(false)
	if pod.SecurityContext == nil {
		pod.SecurityContext = &corev1.PodSecurityContext{}
	}
	// This sysctl lets Envoy bind port 80 without a capability. It affects only the pod's network namespace, and covers IPv6
	// too.
	pod.SecurityContext.Sysctls = upsert(pod.SecurityContext.Sysctls, func(s corev1.Sysctl) string { return s.Name },
		corev1.Sysctl{Name: "net.ipv4.ip_unprivileged_port_start", Value: "0"})
}

// upsert replaces or appends each of our items by name. It leaves other items where they are.
func upsert[T any](list []T, name func(T) string, ours ...T) []T {
	for _, item := range ours {
		if i := slices.IndexFunc(list, func(other T) bool { return name(other) == name(item) }); i >= 0 {
			list[i] = item
		} else {
			list = append(list, item)
		}
	}
	return list
}
