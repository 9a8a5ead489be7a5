package resources

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

// EnvoyContainer is the name of the container that runs Envoy.
const EnvoyContainer = "envoy"

const (
	agentContainerName = "agent"

	// Both containers use the same sockets, so they run as the same user. This is the nonroot user of distroless images.
	runAsUser = 65532

	// extraGraceSeconds is added to the drain time. It covers removing the pod's endpoint from every node, and exiting.
	extraGraceSeconds = 5

	// defaultShutdownDelaySeconds is the longest that the common cloud load balancers take to stop sending, with their default settings.
	defaultShutdownDelaySeconds = 120
)

func shutdownDelaySeconds(spec *v1alpha1.GatewayInstanceSpec) int32 {
	if spec.Pod.ShutdownDelaySeconds == nil && spec.Service.Type == corev1.ServiceTypeLoadBalancer {
		return defaultShutdownDelaySeconds
	}
	return ptr.Deref(spec.Pod.ShutdownDelaySeconds, 0)
}

func drainSeconds(pod *v1alpha1.PodSpec) int32 {
	return cmp.Or(pod.DrainSeconds, proxypod.DefaultDrainSeconds)
}

// newContainer sets the API server's defaults explicitly, so that a stored container equals a newly built one.
func newContainer(name, image, program string) corev1.Container {
	return corev1.Container{
		Name:                     name,
		Image:                    image,
		ImagePullPolicy:          corev1.PullIfNotPresent,
		Command:                  []string{"/usr/local/bin/" + program},
		TerminationMessagePath:   corev1.TerminationMessagePathDefault,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		VolumeMounts:             []corev1.VolumeMount{{Name: "sockets", MountPath: proxypod.SocketDir}},
		SecurityContext: &corev1.SecurityContext{
			RunAsNonRoot:             new(true),
			RunAsUser:                new(int64(runAsUser)),
			RunAsGroup:               new(int64(runAsUser)),
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
}

func envoyContainer(image string, wanted v1alpha1.Resources) (corev1.Container, error) {
	c := newContainer(EnvoyContainer, image, "envoy")
	c.Resources = envoyResources(wanted)
	c.Env = []corev1.EnvVar{
		envFromField("POD_NAME", "metadata.name"),
		envFromField("POD_IP", "status.podIP"),
		{Name: "MEMORY_LIMIT", ValueFrom: &corev1.EnvVarSource{
			ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.memory", Divisor: resource.MustParse("1")},
		}},
	}
	c.Ports = []corev1.ContainerPort{{Name: "metrics", ContainerPort: proxypod.ProbePort, Protocol: corev1.ProtocolTCP}}
	c.ReadinessProbe = &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: httpGet(proxypod.ProbePort, envoy.ReadyPath)},
		PeriodSeconds: 1, TimeoutSeconds: 2, SuccessThreshold: 1, FailureThreshold: 3,
	}
	c.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{HTTPGet: httpGet(proxypod.AgentPort, proxypod.DrainedPath)}}

	var err error
	c.Args, err = envoy.Args(envoy.Process{
		Name:        "$(POD_NAME)",
		IP:          "$(POD_IP)",
		ProbePort:   proxypod.ProbePort,
		SocketDir:   proxypod.SocketDir,
		MemoryBytes: "$(MEMORY_LIMIT)",
		Workers:     workerCount(c.Resources),
	})
	return c, err
}

// agentContainer returns an ordinary container. A native sidecar would get SIGTERM only after Envoy has exited, which is too
// late to drain it.
func agentContainer(image string, spec *v1alpha1.GatewayInstanceSpec) corev1.Container {
	c := newContainer(agentContainerName, image, "gatehouse-agent")
	c.Args = []string{
		"--socket-dir=" + proxypod.SocketDir,
		"--secret-dir=" + proxypod.SecretDir,
		fmt.Sprintf("--listen=:%d", proxypod.AgentPort),
		fmt.Sprintf("--drain-timeout=%ds", drainSeconds(&spec.Pod)),
	}
	// Without a CPU limit, the Go runtime would size itself for all of the node's cores.
	c.Env = []corev1.EnvVar{{Name: "GOMAXPROCS", Value: "1"}}
	if delay := shutdownDelaySeconds(spec); delay > 0 {
		// A repair keeps the agent's image, and an older agent would refuse a flag that it does not know.
		c.Env = append(c.Env, corev1.EnvVar{Name: proxypod.ShutdownDelayVariable, Value: fmt.Sprintf("%ds", delay)})
	}
	c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: "secret", MountPath: proxypod.SecretDir, ReadOnly: true})
	c.Resources = agentResources()
	return c
}

// PrintConfig returns the name of a container and the command to run in it to print a proxy's configuration.
func PrintConfig() (string, []string) {
	c := agentContainer("", &v1alpha1.GatewayInstanceSpec{})
	return c.Name, append(c.Command, "--socket-dir="+proxypod.SocketDir, "--print-config")
}

func volumes(instance *v1alpha1.GatewayInstance) []corev1.Volume {
	return []corev1.Volume{
		// The cluster autoscaler does not evict a pod that has an emptyDir on disk.
		{Name: "sockets", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}},
		{Name: "secret", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{
			SecretName:  SecretName(instance.Name),
			DefaultMode: new(corev1.SecretVolumeSourceDefaultMode),
		}}},
	}
}

func envFromField(name, path string) corev1.EnvVar {
	field := &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: path}
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: field}}
}

func httpGet(port int32, path string) *corev1.HTTPGetAction {
	return &corev1.HTTPGetAction{Scheme: corev1.URISchemeHTTP, Port: intstr.FromInt32(port), Path: path}
}

// OmitUserID leaves the choice of the containers' user and group to admission, or else to the images.
func OmitUserID(pod *corev1.PodSpec) {
	for _, container := range pod.Containers {
		if container.Name == EnvoyContainer || container.Name == agentContainerName {
			container.SecurityContext.RunAsUser = nil
			container.SecurityContext.RunAsGroup = nil
		}
	}
}
