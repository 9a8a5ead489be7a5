//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"slices"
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
	// This one's Secret stays behind what its Envoy holds, as a mounted Secret does for a minute after each change.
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
		gwi.setMessage("third") // while nobody leads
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

	// With KUBECONFIG alone. The official Envoy image cannot be pulled here, so new pods need the local one.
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
		// Well before the kubelet would have looked by itself.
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

// This operator has a planted bug that makes Envoy reject any message above 4 KiB. See hack/images.sh.
func TestRejection(t *testing.T) {
	operator{image: faultyImage}.deploy(t)
	bad := strings.Repeat("x", 5000)
	gwi := newNamespace(t).startInstance(2, "good")
	neverGood := newNamespace(t).createInstance("gw", spec{Message: &bad})
	stop := gwi.startTraffic(quickSenders()...)

	gwi.setMessage(bad)
	const envoyError = "response body size is 5000 bytes; maximum is 4096"
	contains(t, gwi.await("Programmed", "False", "Rejected").Message, envoyError)
	gwi.await("Ready", "False", "Rejected")
	contains(t, gwi.awaitEvent("Rejected").Message, envoyError)
	check(t, gwi.allPodsServe("good"))
	leader, _ := leaderAndStandby(t)
	if rejections := metric(leader, "gatehouse_xds_rejections_total"); rejections < 1 {
		t.Errorf("the metric counts %v rejections", rejections)
	}

	// With nothing good to fall back on, a pod must not turn ready.
	contains(t, neverGood.await("Programmed", "False", "Rejected").Message, envoyError)
	wait.For(t, func() error {
		status, _, err := fetch("http://" + neverGood.allPods()[0].Status.PodIP + ":19001/ready")
		return wait.That(status == 503, "readiness answers %d: %v", status, err)
	})

	// Neither a new pod nor a new leader has it sent again.
	newPod := gwi.replacePod()
	check(t, gwi.allPodsServe("good"))
	stopOperator(t)
	startOperator(t)
	awaitConnectedProxies(t, 3)
	gwi.forceSync()
	contains(t, gwi.await("Programmed", "False", "Rejected").Message, envoyError)
	for _, pod := range gwi.readyPods() {
		if rejected := envoyStat(t, pod, routeStat("update_rejected")); rejected > 1 || pod.UID == newPod.UID && rejected > 0 {
			t.Errorf("pod %s rejected %v updates", pod.Name, rejected)
		}
	}

	// Other pods may be another Envoy, so a rollout has it tried once more.
	old := gwi.allPods()
	gwi.ns.kubectl("rollout", "restart", "deployment/gw")
	gwi.awaitReplaced(2, old...)
	wait.For(t, func() error {
		rejected := envoyStat(t, gwi.readyPods()[0], routeStat("update_rejected")) + envoyStat(t, gwi.readyPods()[1], routeStat("update_rejected"))
		return wait.That(rejected > 0, "it was not tried again")
	})
	gwi.await("Programmed", "False", "Rejected")

	// Nor does a pause and a further leader make the last good configuration pass for the rejected one.
	gwi.patch(`{"spec":{"paused":true}}`)
	gwi.await("Paused", "True", "")
	stopOperator(t)
	startOperator(t)
	gwi.replacePod()
	gwi.forceSync()
	gwi.awaitAtGeneration(2, "Programmed", "False", "Rejected")
	check(t, gwi.allPodsServe("good"))

	for _, each := range []*testInstance{gwi, neverGood} {
		each.patch(`{"spec":{"paused":false,"message":"mended"}}`)
		each.awaitReady()
		check(t, each.allPodsServe("mended"))
	}
	stop()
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

	// Paused, a new leader has nothing to send; and with no copy a new pod stays unready.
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

func TestProxyImageUpdates(t *testing.T) {
	operator{image: plainImage}.deploy(t)
	const images = "{.spec.template.spec.containers[*].image}"
	oldImages := envoyImage + " " + plainImage
	newImages := otherEnvoy + " " + raceImage
	ns := newNamespace(t)
	running := ns.startInstance(1, "upgraded")
	restarted := ns.createIdleInstance("restarted")
	changed := ns.createIdleInstance("changed")
	repaired := ns.createIdleInstance("repaired")
	scaled := ns.createIdleInstance("scaled")
	paused := ns.createIdleInstance("paused")
	expectNoRestart := running.watchRestarts()
	stop := running.startTraffic(quickSenders()...)

	// A rolling update of the operator, as a platform team would do it.
	upgraded := operator{args: []string{"--envoy-image=" + otherEnvoy}}
	upgraded.configure(t)
	kubectl(t, "rollout", "status", "-n", operatorNamespace, "deployment/gatehouse", "--timeout=2m")
	leaderAndStandby(t)
	for _, gwi := range []*testInstance{running, restarted, changed, repaired, scaled, paused} {
		gwi.awaitField("gwi/"+gwi.name, "{.status.proxy.updateWaiting}", "true")
	}
	running.awaitReady()
	expectNoRestart()
	paused.patch(`{"spec":{"paused":true}}`)

	ns.kubectl("rollout", "restart", "deployment/restarted")
	changed.patch(`{"spec":{"pod":{"labels":{"a":"b"}}}}`)
	for _, gwi := range []*testInstance{restarted, changed} {
		gwi.awaitField("deployment/"+gwi.name, images, newImages)
		gwi.awaitField("gwi/"+gwi.name, "{.status.proxy.updateWaiting}", "")
	}
	ns.kubectl("set", "image", "deployment/repaired", "envoy=other")
	repaired.awaitField("deployment/repaired", images, oldImages)
	ns.kubectl("delete", "deployment/repaired")
	repaired.awaitField("deployment/repaired", images, oldImages)
	ns.kubectl("scale", "gwi/scaled", "--replicas=1")
	scaled.awaitField("deployment/scaled", "{.spec.replicas} "+images, "1 "+oldImages)

	// Asked to, it moves the three that are left, one in each interval.
	const interval = 3 * time.Second
	writes := ns.watchWrites()
	operator{args: append(upgraded.args, "--proxy-update-interval="+interval.String())}.deploy(t)
	for _, gwi := range []*testInstance{running, repaired, scaled} {
		gwi.awaitField("deployment/"+gwi.name, images, newImages)
	}
	moves := slices.DeleteFunc(filterWrites(writes(), "deployments"), func(w write) bool { return w.ResponseStatus.Code != 200 })
	if len(moves) != 3 || moves[2].RequestReceivedTimestamp.Sub(moves[0].RequestReceivedTimestamp) < interval {
		t.Errorf("the moves were not paced: %+v", moves)
	}
	paused.awaitField("deployment/paused", images, oldImages)
	running.awaitField("deployment/gw", "{.status.replicas} {.status.updatedReplicas} {.status.availableReplicas}", "1 1 1")
	running.awaitReady()
	stop()
}
