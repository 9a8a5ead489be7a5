package resources

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

const fullPodSpec = `
pod:
  labels: {team: web}
  annotations: {example.com/note: a}
  drainSeconds: 60
  resources: {requests: {cpu: 500m}, limits: {cpu: 3, memory: 1Gi}}
  nodeSelector: {pool: edge}
  tolerations: [{key: edge, operator: Exists}]
  affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {}}]}}
  topologySpreadConstraints: [{topologyKey: rack, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}]
  priorityClassName: high
  imagePullSecrets: [{name: pull}]`

func buildDeployment(t *testing.T, spec string, current *appsv1.Deployment) *appsv1.Deployment {
	t.Helper()
	instance := newInstance(t, spec)
	before := current.DeepCopy()
	deployment, err := Deployment(instance, current, Images{Envoy: "envoy:1", Agent: "agent:1"})
	if err != nil {
		t.Fatal(err)
	}
	// Both arguments come from an informer's cache.
	wantEqual(t, "the builder modified the instance", instance, newInstance(t, spec))
	wantEqual(t, "the builder modified the current Deployment", current, before)
	return deployment
}

// The hashes are those of the templates that v0.1.0 builds. A different template restarts proxies that need no restart.
func TestPodTemplateMatchesRelease(t *testing.T) {
	for spec, want := range map[string]string{"{}": "c0a0166c10c3a1db", fullPodSpec: "a20986a557a02356"} {
		template := buildDeployment(t, spec, nil).Spec.Template
		// These are the intended differences. An existing Deployment takes them at its next rollout.
		wantEqual(t, "the medium of the sockets", template.Spec.Volumes[0].EmptyDir.Medium, corev1.StorageMediumMemory)
		template.Spec.Volumes[0].EmptyDir.Medium = corev1.StorageMediumDefault
		text, err := json.Marshal(template)
		if err != nil {
			t.Fatal(err)
		}
		text = bytes.Replace(text, []byte(`\"statsEvictionInterval\":\"21600s\",`), nil, 1)
		text = bytes.Replace(text, []byte(`\"http.async_response_buffer_limit\":1048576,`), nil, 1)
		if got := fmt.Sprintf("%.8x", sha256.Sum256(text)); got != want {
			t.Errorf("got hash %s, want %s, for the template\n%s", got, want, text)
		}
	}
}

func TestNewDeployment(t *testing.T) {
	deployment := buildDeployment(t, "{}", nil)
	wantNewChild(t, deployment.ObjectMeta, "shop")
	wantEqual(t, "replicas", *deployment.Spec.Replicas, 1)
	wantEqual(t, "selector", deployment.Spec.Selector.MatchLabels, Selector(newInstance(t, "{}")))
	wantEqual(t, "strategy", deployment.Spec.Strategy,
		parse[appsv1.DeploymentStrategy](t, "{type: RollingUpdate, rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}}"))
}

func TestDeploymentIsIdempotent(t *testing.T) {
	for _, spec := range []string{"{}", fullPodSpec} {
		first := buildDeployment(t, spec, nil)
		wantEqual(t, "the second build", buildDeployment(t, spec, first), first)
	}
}

func TestDrainTime(t *testing.T) {
	for _, c := range []struct {
		spec, flag string
		grace      int64
	}{
		{spec: "{}", flag: "--drain-timeout=30s", grace: 35},
		{spec: "pod: {drainSeconds: 600}", flag: "--drain-timeout=600s", grace: 605},
	} {
		pod := buildDeployment(t, c.spec, nil).Spec.Template.Spec
		wantEqual(t, "grace period", *pod.TerminationGracePeriodSeconds, c.grace)
		if args := pod.Containers[1].Args; !slices.Contains(args, c.flag) {
			t.Errorf("the agent's arguments %v lack %s", args, c.flag)
		}
	}
}

func TestSettingsRemovedFromSpecLeaveDeployment(t *testing.T) {
	got := buildDeployment(t, "{}", buildDeployment(t, fullPodSpec, nil))
	wantEqual(t, "Deployment", got, buildDeployment(t, "{}", nil))
}

func TestDeploymentKeepsOtherWritersFields(t *testing.T) {
	want := buildDeployment(t, "{}", nil)
	want.Labels["other"] = "x"
	want.Spec.MinReadySeconds = 7
	want.Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"] = "now"
	pod := &want.Spec.Template.Spec
	pod.Containers = slices.Insert(pod.Containers, 0, corev1.Container{Name: "injected"})
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "injected"})
	pod.Tolerations = []corev1.Toleration{{Key: "injected"}}
	pod.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "injected"}}
	pod.SecurityContext.Sysctls = append(pod.SecurityContext.Sysctls, corev1.Sysctl{Name: "net.core.somaxconn", Value: "1"})

	edited := want.DeepCopy()
	edited.Spec.Replicas = new(int32(9))
	edited.Spec.Template.Spec.Containers[1].Image = "edited"
	edited.Spec.Template.Spec.AutomountServiceAccountToken = new(true)
	edited.Spec.Template.Spec.SecurityContext.Sysctls[0].Value = "1024"
	delete(edited.Spec.Template.Labels, LabelUID)

	wantEqual(t, "Deployment", buildDeployment(t, "{}", edited), want)
}

func TestScaledLeavesTemplateAlone(t *testing.T) {
	current := buildDeployment(t, fullPodSpec, nil)
	want := current.DeepCopy()
	want.Spec.Replicas = new(int32(0))
	current.Labels = nil
	wantEqual(t, "Deployment", Scaled(newInstance(t, "replicas: 0"), current), want)
}

func TestPrintConfig(t *testing.T) {
	container, command := PrintConfig()
	wantEqual(t, "container", container, "agent")
	wantEqual(t, "command", command, []string{"/usr/local/bin/gatehouse-agent", "--socket-dir=/run/gatehouse", "--print-config"})
}
