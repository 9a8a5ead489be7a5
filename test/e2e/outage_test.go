//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/test/wait"
)

// readMountedFile reads a file of the Secret as the agent sees it.
func readMountedFile(t testing.TB, pod corev1.Pod, file string) string {
	t.Helper()
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/root/etc/gatehouse/%s", processOf(t, pod, "agent"), file))
	return string(content)
}

func awaitAgentLog(gwi *testInstance, pod corev1.Pod, text string) {
	gwi.t.Helper()
	wait.For(gwi.t, func() error {
		log, _ := gwi.ns.tryKubectl("", "logs", pod.Name, "-c", "agent")
		return wait.That(strings.Contains(log, text), "the agent has not logged %q:\n%s", text, log)
	})
}

func TestProxiesOutliveTheOperator(t *testing.T) {
	defaultOperator.deploy(t)
	replaced := newNamespace(t).createInstance("gw", spec{Replicas: new(int32(2)), Message: new("first")})
	envoyKilled := newNamespace(t).createInstance("gw", spec{})
	agentKilled := newNamespace(t).createInstance("gw", spec{})
	agentStopped := newNamespace(t).createInstance("gw", spec{})
	ahead := newNamespace(t).createInstance("gw", spec{})
	all := []*testInstance{replaced, envoyKilled, agentKilled, agentStopped, ahead}
	for _, gwi := range all {
		gwi.awaitReady()
	}
	// This instance's Secret stays older than its Envoy's configuration, as a mounted Secret does for a minute after each change.
	allow := ahead.ns.denyOperatorWrites("secrets", "request.resource.resource == 'secrets'")
	for _, gwi := range all {
		gwi.setMessage("second")
		gwi.await("Programmed", "True", "")
	}
	ahead.await("Saved", "False", "Pending")
	for _, gwi := range all[:4] {
		gwi.await("Saved", "True", "")
	}
	replaced.awaitMessage("second")
	stop := replaced.startTraffic(quickSenders()...)

	stopOperator(t)
	for _, gwi := range all {
		awaitAgentLog(gwi, gwi.readyPods()[0], "No operator answers")
		check(t, gwi.allPodsServe("second"))
	}

	kills := []struct {
		gwi       *testInstance
		container string
		signal    syscall.Signal
		pod       corev1.Pod
	}{
		{gwi: envoyKilled, container: "envoy", signal: syscall.SIGKILL},
		{gwi: agentKilled, container: "agent", signal: syscall.SIGKILL},
		{gwi: agentStopped, container: "agent", signal: syscall.SIGTERM}, // it drains Envoy, and the next agent must undo that
		{gwi: ahead, container: "agent", signal: syscall.SIGKILL},
	}
	for i, f := range kills {
		kills[i].pod = f.gwi.readyPods()[0]
		signal(t, kills[i].pod, f.container, f.signal)
	}
	awaitAgentLog(replaced, replaced.replacePod(), "Serving the saved configuration")
	check(t, replaced.allPodsServe("second"))
	for _, f := range kills {
		pod := awaitRestart(t, f.pod, f.container)
		if f.container == "agent" {
			awaitAgentLog(f.gwi, pod, "Envoy keeps what it has")
		}
		wait.For(t, func() error {
			status, _, err := fetch("http://" + pod.Status.PodIP + ":19001/ready")
			return wait.That(status == 200, "readiness answers %d: %v", status, err)
		})
		wait.For(t, func() error { return f.gwi.allPodsServe("second") })
	}

	allow()
	var checks []func()
	for _, gwi := range all {
		gwi.setMessage("third") // while there is no leader
		checks = append(checks, gwi.watchRestarts())
	}
	startOperator(t)
	for i, gwi := range all {
		gwi.awaitReady()
		check(t, gwi.allPodsServe("third"))
		checks[i]()
	}
	stop()
}

func TestOperatorOutsideTheCluster(t *testing.T) {
	defaultOperator.deploy(t)
	inherited := newNamespace(t).startInstance(1, "live")
	expectNoRestart := inherited.watchRestarts()
	stopOperator(t)

	// The first run has only KUBECONFIG. The official Envoy image cannot be pulled here, so new pods need the local one.
	runOutside := func(args ...string) (stop func()) {
		command := localOperatorCommand(args...)
		go operatorLog.read(must(command.StderrPipe())(t))
		check(t, command.Start())
		t.Cleanup(func() { _ = command.Process.Kill() })
		return func() {
			check(t, command.Process.Signal(syscall.SIGTERM))
			check(t, command.Wait())
		}
	}
	stop := runOutside()
	idle := newNamespace(t).createIdleInstance("gw")
	idle.awaitField("deployment/gw", "{.spec.template.spec.containers[*].image}",
		"docker.io/envoyproxy/envoy:distroless-v1.40.2@sha256:09ca6f2140a61ad8df11779a4a30d52b48433d444466328494f9188c9c35eded "+plainImage)
	stop()

	stop = runOutside("--kubeconfig="+os.Getenv("KUBECONFIG"), "--envoy-image="+envoyImage)
	fresh := newNamespace(t).createInstance("gw", spec{Message: new("saved")})
	fresh.await("Available", "True", "")
	check(t, fresh.allPodsServe("saved"))
	for _, gwi := range []*testInstance{fresh, inherited} {
		gwi.setMessage("through the Secret")
		gwi.await("Programmed", "Unknown", "OperatorOutsideCluster")
		gwi.await("Ready", "Unknown", "OperatorOutsideCluster")
		gwi.await("Saved", "True", "")
		// The timeout is well below the kubelet's own period for refreshing a mounted Secret.
		wait.Within(t, 30*time.Second, func() error { return gwi.allPodsServe("through the Secret") })
	}
	stop()

	startOperator(t)
	for _, gwi := range []*testInstance{fresh, inherited} {
		gwi.setMessage("live again")
		gwi.awaitReady()
		check(t, gwi.allPodsServe("live again"))
	}
	expectNoRestart()
}

func TestTooLargeToSave(t *testing.T) {
	operator{args: []string{"--max-saved-config-bytes=8000"}}.deploy(t)
	gwi := newNamespace(t).startInstance(1, "small")
	gwi.await("Saved", "True", "")

	noise := make([]byte, 20_000)
	must(rand.Read(noise))(t)
	large := base64.StdEncoding.EncodeToString(noise)
	gwi.setMessage(large)
	gwi.awaitReady()
	check(t, gwi.allPodsServe(large))
	contains(t, gwi.await("Saved", "False", "TooLarge").Message, "the limit is 8000")
	gwi.awaitEvent("TooLarge")
	if _, kept := gwi.secret().Data["config"]; kept {
		t.Error("the outdated copy was not withdrawn")
	}

	// During a pause, a new leader has no configuration to send. With no saved copy either, a new pod stays unready.
	gwi.patch(`{"spec":{"paused":true,"message":"held back"}}`)
	gwi.await("Paused", "True", "")
	stopOperator(t)
	startOperator(t)
	gwi.awaitAtGeneration(2, "Programmed", "Unknown", "NoConfiguration")
	check(t, gwi.allPodsServe(large))
	gwi.ns.kubectl("scale", "deployment/gw", "--replicas=2")
	wait.For(t, func() error { return wait.That(len(gwi.allPods()) == 2, "no second pod") })
	for _, pod := range gwi.allPods() {
		if !isReady(pod) {
			awaitAgentLog(gwi, pod, "no saved configuration")
		}
	}
	if ready := len(gwi.readyPods()); ready != 1 {
		t.Errorf("%d pods are ready, one of them with no configuration", ready)
	}

	gwi.patch(`{"spec":{"paused":false}}`)
	gwi.awaitReady()
	gwi.await("Saved", "True", "")
	check(t, gwi.allPodsServe("held back"))
}
