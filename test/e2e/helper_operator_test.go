//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/wait"
)

const (
	operatorNamespace = "gatehouse-system"
	operatorLabel     = "app.kubernetes.io/name=gatehouse"

	raceImage   = "localhost/gatehouse:race"
	plainImage  = "localhost/gatehouse:dev"
	faultyImage = "localhost/gatehouse:faulty"
	envoyImage  = "localhost/gatehouse-envoy:local"
	otherEnvoy  = "localhost/gatehouse-envoy:other"
)

// An operator is a configuration of the operator's Deployment. The default image has the race detector.
type operator struct {
	image string
	args  []string
	dns   bool
	// secret is mounted at /key. user is 0 for the image's own.
	secret string
	user   int
}

var deployedOperator string

// deploy returns once the operator runs as asked, and one of its replicas leads.
func (o operator) deploy(t testing.TB) {
	t.Helper()
	if deployedOperator != fmt.Sprint(o) {
		stopOperator(t)
		o.configure(t)
	}
	startOperator(t)
}

func (o operator) configure(t testing.TB) {
	t.Helper()
	args := append([]string{"-v=3", "--gateway-service-type=ClusterIP", "--envoy-image=" + envoyImage}, o.args...)
	mounts := "[]"
	volumes := "[]"
	secret := o.secret
	if o.dns {
		secret = "gatehouse-dns-key"
		args = append(args, "--dns-server=knot.gatehouse-dns.svc", "--dns-zone="+zone, "--dns-key-file=/key/key")
	}
	security := "{}"
	if o.user != 0 {
		security = fmt.Sprintf(`{"runAsUser":%d}`, o.user)
	}
	if secret != "" {
		mounts = `[{"name":"key","mountPath":"/key"}]`
		volumes = `[{"name":"key","secret":{"secretName":"` + secret + `"}}]`
	}
	kubectl(t, "patch", "-n", operatorNamespace, "deployment/gatehouse", "--type=json", "-p", fmt.Sprintf(`[
		{"op":"add","path":"/spec/template/spec/containers/0/image","value":%q},
		{"op":"add","path":"/spec/template/spec/containers/0/args","value":%s},
		{"op":"add","path":"/spec/template/spec/containers/0/volumeMounts","value":%s},
		{"op":"add","path":"/spec/template/spec/securityContext","value":%s},
		{"op":"add","path":"/spec/template/spec/volumes","value":%s}]`,
		cmp.Or(o.image, raceImage), asJSON(t, args), mounts, security, volumes))
	deployedOperator = fmt.Sprint(o)
}

func operatorPods(t testing.TB) []corev1.Pod {
	t.Helper()
	return must(kube.CoreV1().Pods(operatorNamespace).List(ctx, metav1.ListOptions{LabelSelector: operatorLabel}))(t).Items
}

func stopOperator(t testing.TB) {
	t.Helper()
	kubectl(t, "scale", "-n", operatorNamespace, "deployment/gatehouse", "--replicas=0")
	wait.For(t, func() error { return wait.That(len(operatorPods(t)) == 0, "the operator still has pods") })
}

func startOperator(t testing.TB) {
	t.Helper()
	kubectl(t, "scale", "-n", operatorNamespace, "deployment/gatehouse", "--replicas=2")
	leaderAndStandby(t)
}

func leaseHolder(t testing.TB) string {
	t.Helper()
	lease, err := kube.CoordinationV1().Leases(operatorNamespace).Get(ctx, "gatehouse", metav1.GetOptions{})
	if err != nil || lease.Spec.HolderIdentity == nil {
		return ""
	}
	return *lease.Spec.HolderIdentity
}

// leaderAndStandby waits for two ready replicas, one of which reports that it is the leader.
func leaderAndStandby(t testing.TB) (leader, standby corev1.Pod) {
	t.Helper()
	wait.For(t, func() error {
		pods := operatorPods(t)
		if len(pods) != 2 || !isReady(pods[0]) || !isReady(pods[1]) {
			return errors.New("the operator does not have two ready pods")
		}
		leader, standby = pods[0], pods[1]
		if !strings.HasPrefix(leaseHolder(t), leader.Name) {
			leader, standby = standby, leader
		}
		return wait.That(metric(leader, "gatehouse_leader") == 1, "no replica is the leader")
	})
	return leader, standby
}

// awaitConnectedProxies waits until the leader serves at least that many proxies.
func awaitConnectedProxies(t testing.TB, want float64) {
	t.Helper()
	leader, _ := leaderAndStandby(t)
	wait.For(t, func() error {
		connected := metric(leader, "gatehouse_xds_connected_proxies")
		return wait.That(connected >= want, "%v proxies are connected, want %v", connected, want)
	})
}

// metric returns the value of one of an operator pod's series, or -1 if it has none.
func metric(pod corev1.Pod, series string) float64 {
	_, text, _ := fetch("http://" + pod.Status.PodIP + ":8080/metrics")
	return seriesIn(text, series)
}

func seriesIn(text, series string) float64 {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, series+" "); ok {
			if value, err := strconv.ParseFloat(strings.TrimSpace(rest), 64); err == nil {
				return value
			}
		}
	}
	return -1
}

func containerStatus(pod corev1.Pod, name string) corev1.ContainerStatus {
	return pod.Status.ContainerStatuses[slices.IndexFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == name })]
}

// findProcess finds a container's process by the container's id in its cgroup.
func findProcess(pod corev1.Pod, container string) (pid int, found bool) {
	if len(pod.Status.ContainerStatuses) == 0 {
		return 0, false
	}
	_, id, started := strings.Cut(containerStatus(pod, container).ContainerID, "://")
	paths, _ := filepath.Glob("/proc/[0-9]*/cgroup")
	for _, path := range paths {
		if cgroups, _ := os.ReadFile(path); started && bytes.Contains(cgroups, []byte(id)) {
			pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			return pid, err == nil
		}
	}
	return 0, false
}

func processOf(t testing.TB, pod corev1.Pod, container string) int {
	t.Helper()
	pid, found := findProcess(pod, container)
	if !found {
		t.Fatalf("container %s of %s has no process", container, pod.Name)
	}
	return pid
}

func signal(t testing.TB, pod corev1.Pod, container string, sig syscall.Signal) {
	t.Helper()
	check(t, syscall.Kill(processOf(t, pod, container), sig))
}

// freeze stops a container until the returned function is called.
func freeze(t testing.TB, pod corev1.Pod, container string) (thaw func()) {
	t.Helper()
	pid := processOf(t, pod, container)
	check(t, syscall.Kill(pid, syscall.SIGSTOP))
	thaw = sync.OnceFunc(func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
	t.Cleanup(thaw)
	return thaw
}

// awaitRestart returns the pod once the container has restarted and the pod is ready again.
func awaitRestart(t testing.TB, before corev1.Pod, container string) (pod corev1.Pod) {
	t.Helper()
	wait.For(t, func() error {
		pod = *must(kube.CoreV1().Pods(before.Namespace).Get(ctx, before.Name, metav1.GetOptions{}))(t)
		now := containerStatus(pod, container)
		return wait.That(now.RestartCount > containerStatus(before, container).RestartCount && now.Ready && isReady(pod),
			"%s has not restarted: %+v", container, now)
	})
	return pod
}

// block inserts a firewall rule in the cluster's own network namespace, until the returned function is called.
func block(t testing.TB, rule ...string) (unblock func()) {
	t.Helper()
	run(t, "iptables", append([]string{"-w", "-I"}, rule...)...)
	unblock = sync.OnceFunc(func() { run(t, "iptables", append([]string{"-w", "-D"}, rule...)...) })
	t.Cleanup(unblock)
	return unblock
}

// localOperatorCommand returns the command that runs the operator outside the cluster, as `go run ./cmd/gatehouse` would.
func localOperatorCommand(args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, filepath.Join(os.Getenv("GATEHOUSE_CACHE"), "bin", "gatehouse"), args...)
}

// defaultOperator has the install's defaults, and allows the repositories from which tests pick other Envoy images.
var defaultOperator = operator{args: []string{"--allowed-envoy-repositories=localhost/gatehouse-envoy,localhost/gatehouse-client"}}
