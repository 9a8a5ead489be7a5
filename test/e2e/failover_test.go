//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/wait"
)

func TestNoWritesWhenNothingChanges(t *testing.T) {
	operator{dns: true, args: []string{"--resync-period=1s"}}.deploy(t)
	ns := newNamespace(t)
	gwi := ns.startInstance(2, "settled")
	ns.createIdleInstance("idle").await("Registered", "True", "")
	gwi.awaitEvent("Ready")
	gwi.forceSync()
	pod := gwi.readyPods()[0]
	before := ns.kubectl("get", "gwi", "-o", "jsonpath={..status}")
	writes := ns.watchWrites()
	serial := zoneSerial(t)
	updates := updatesSeen(t, pod)

	resyncs := func() {
		t.Helper()
		for _, controller := range []string{"instance", "dns"} {
			count := func() int {
				return operatorLog.count(`"Synced"`, `controller="`+controller+`"`, `key="`+ns.name+`/gw"`)
			}
			target := count() + 3
			wait.For(t, func() error { return wait.That(count() >= target, "no resync of %s", controller) })
		}
	}
	resyncs()
	leader, _ := leaderAndStandby(t)
	kubectl(t, "delete", "-n", operatorNamespace, "pod", leader.Name)
	awaitConnectedProxies(t, 2)
	resyncs()
	stopOperator(t)
	startOperator(t)
	resyncs()

	expectNoWrites(t, writes())
	if after := ns.kubectl("get", "gwi", "-o", "jsonpath={..status}"); after != before {
		t.Errorf("status moved from\n%s\nto\n%s", before, after)
	}
	if zoneSerial(t) != serial || updatesSeen(t, pod) != updates {
		t.Error("the zone or Envoy was sent an update")
	}
	ns.expectNoLoggedErrors()
	deleteInstances(t, ns)
}

func TestFailover(t *testing.T) {
	// The documented failover times apply to the real build, which has no race detector.
	operator{image: plainImage, dns: true, args: []string{"--resync-period=1s"}}.deploy(t)
	ns := newNamespace(t)
	gwi := ns.startInstance(2, "through it all")
	stop := gwi.startTraffic(quickSenders()...)
	expectNoRestart := gwi.watchRestarts()

	leader, standby := leaderAndStandby(t)
	if ports := listeningPorts(t, standby, "gatehouse"); !slices.Equal(ports, []uint64{8080, 9443}) {
		t.Errorf("the standby listens on %v", ports)
	}
	if syncs := metric(standby, `gatehouse_syncs_total{controller="instance",result="success"}`); syncs != 0 || metric(standby, "gatehouse_leader") != 0 {
		t.Errorf("the standby has made %v syncs", syncs)
	}
	if allowed := kubectl(t, "get", "-n", operatorNamespace, "pdb/gatehouse", "-o", "jsonpath={.spec.maxUnavailable} {.status.expectedPods}"); allowed != "1 2" {
		t.Errorf("the operator's budget is %q", allowed)
	}

	// expectTakeover measures the time until a new leader has restored a child.
	probe := ns.createIdleInstance("probe")
	expectTakeover := func(since time.Time, limit time.Duration, oldHolder string) {
		t.Helper()
		wait.For(t, func() error {
			holder := leaseHolder(t)
			return wait.That(holder != "" && holder != oldHolder, "%s holds the lease", holder)
		})
		check(t, kube.CoreV1().Services(ns.name).Delete(ctx, "probe", metav1.DeleteOptions{}))
		wait.For(t, func() error {
			_, err := kube.CoreV1().Services(ns.name).Get(ctx, "probe", metav1.GetOptions{})
			return err
		})
		took := time.Since(since)
		t.Logf("the standby was working after %s", took.Round(10*time.Millisecond))
		if took > limit {
			t.Errorf("that is more than %s", limit)
		}
		message := fmt.Sprint("after ", oldHolder)
		gwi.setMessage(message)
		gwi.awaitReady()
		check(t, gwi.allPodsServe(message))
	}

	t.Log("SIGTERM")
	holder := leaseHolder(t)
	pid := processOf(t, leader, "gatehouse")
	start := time.Now()
	check(t, syscall.Kill(pid, syscall.SIGTERM))
	expectTakeover(start, 3*time.Second, holder)
	if exit := containerStatus(awaitRestart(t, leader, "gatehouse"), "gatehouse").LastTerminationState.Terminated; exit.ExitCode != 0 {
		t.Errorf("it exited with %+v", exit)
	}

	t.Log("SIGKILL")
	leader, _ = leaderAndStandby(t)
	holder = leaseHolder(t)
	signal(t, leader, "gatehouse", syscall.SIGKILL)
	start = time.Now()
	// The pod is replaced, so that the kubelet's backoff between restarts does not slow what follows.
	check(t, kube.CoreV1().Pods(operatorNamespace).Delete(ctx, leader.Name, metav1.DeleteOptions{}))
	expectTakeover(start, 20*time.Second, holder)

	lostLeases := func() int { return operatorLog.count(`"Gatehouse stopped"`, "lost the lease") }
	wantLostLeases := lostLeases()
	// A former leader still has the probe's old address in its cache, and would write it to DNS at its next resync.
	expectOldLeaderWritesNothing := func(leader corev1.Pod, release func()) {
		t.Helper()
		probe.await("Registered", "True", "")
		awaitRecords(t, probe, "A "+probe.service().Spec.ClusterIP)
		writes := ns.watchWrites()
		serial := zoneSerial(t)
		release()
		awaitRestart(t, leader, "gatehouse")
		// Check the log and not the exit status: a replica that restarts while it is still cut off exits again, for another reason.
		wantLostLeases++
		wait.For(t, func() error { return wait.That(lostLeases() == wantLostLeases, "it did not stop for losing the lease") })
		expectNoWrites(t, slices.DeleteFunc(writes(), func(w write) bool { return w.pod() != leader.Name }))
		if zoneSerial(t) != serial {
			t.Error("the zone was written")
		}
	}

	t.Log("SIGSTOP")
	leader, _ = leaderAndStandby(t)
	holder = leaseHolder(t)
	thaw := freeze(t, leader, "gatehouse")
	expectTakeover(time.Now(), 20*time.Second, holder)
	expectOldLeaderWritesNothing(leader, thaw)

	t.Log("the leader is cut off from the API server, but not from DNS")
	// A save that it began as the leader would otherwise arrive once the packets pass again.
	gwi.awaitCurrentConfigSaved()
	leader, _ = leaderAndStandby(t)
	holder = leaseHolder(t)
	unblock := block(t, "INPUT", "-s", leader.Status.PodIP, "-p", "tcp", "--dport", "6443", "-j", "DROP")
	expectTakeover(time.Now(), 20*time.Second, holder)
	expectOldLeaderWritesNothing(leader, unblock)

	expectNoRestart()
	stop()
	deleteInstances(t, ns)
}
