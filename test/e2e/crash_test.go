//go:build e2e

package e2e

import (
	"context"
	"sync"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/wait"
)

// killEnvoysThatServe kills each of the instance's Envoys as soon as it serves the message, unless it has the given memory limit.
// No estimate of a configuration's size can foresee such a death.
func (gwi *testInstance) killEnvoysThatServe(message, enoughMemory string) {
	options := metav1.ListOptions{LabelSelector: gwi.get().Status.Selector}
	killIfServing := func(pod corev1.Pod) {
		if pod.Spec.Containers[0].Resources.Limits.Memory().String() == enoughMemory || checkMessage(pod.Status.PodIP+":80", message) != nil {
			return
		}
		if pid, found := findProcess(pod, "envoy"); found {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	var killers sync.WaitGroup
	gwi.t.Cleanup(killers.Wait)
	watch := func(ctx context.Context) {
		for ctx.Err() == nil {
			if pods, err := kube.CoreV1().Pods(gwi.ns.name).List(ctx, options); err == nil {
				for _, pod := range pods.Items {
					if pod.Status.PodIP != "" {
						killers.Go(func() { killIfServing(pod) })
					}
				}
			}
			time.Sleep(200 * time.Millisecond)
		}
	}
	killers.Go(func() { watch(gwi.t.Context()) })
}

func TestAConfigurationThatKillsEnvoyIsRolledBack(t *testing.T) {
	defaultOperator.deploy(t)
	gwi := newNamespace(t).startInstance(2, "good")
	gwi.awaitCurrentConfigSaved()
	good := gwi.get().Status.ConfigVersion
	expectRollback := func(pods int) {
		t.Helper()
		contains(t, gwi.await("Programmed", "False", "Rejected").Message, "exit code 137")
		wait.For(t, func() error { return wait.That(len(gwi.readyPods()) == pods, "not all pods are ready") })
		wait.For(t, func() error { return gwi.allPodsServe("good") })
		if saved := must(xds.Load(gwi.secret().Data["config"]))(t).Version(); saved != good {
			t.Errorf("version %s is saved, want %s", saved, good)
		}
		status := gwi.get().Status
		if status.Crash == nil || status.Crash.ConfigVersion != status.ConfigVersion || status.Rejection == nil || !status.Rejection.RolledBack {
			t.Errorf("status.crash is %+v, and status.rejection is %+v", status.Crash, status.Rejection)
		}
	}

	gwi.killEnvoysThatServe("deadly", "1Gi")
	gwi.setMessage("deadly")
	expectRollback(2)

	t.Log("a new leader sends it to no pod, old or new")
	leader, _ := leaderAndStandby(t)
	kubectl(t, "delete", "-n", operatorNamespace, "pod", leader.Name)
	awaitConnectedProxies(t, 2)
	added := gwi.addPod()
	expectRollback(3)
	if restarts := containerStatus(added, "envoy").RestartCount; restarts > 0 {
		t.Errorf("the new pod's Envoy has restarted %d times", restarts)
	}

	t.Log("with more memory, it is tried again")
	gwi.patch(`{"spec":{"replicas":1,"pod":{"resources":{"limits":{"memory":"1Gi"}}}}}`)
	gwi.awaitReady()
	gwi.awaitCurrentConfigSaved()
	check(t, gwi.allPodsServe("deadly"))

	t.Log("one death just after a change causes no rollback")
	pod := gwi.readyPods()[0]
	gwi.setMessage("innocent")
	wait.For(t, func() error { return gwi.allPodsServe("innocent") })
	signal(t, pod, "envoy", syscall.SIGKILL)
	awaitRestart(t, pod, "envoy")
	gwi.awaitReady()
	gwi.awaitCurrentConfigSaved()
	check(t, gwi.allPodsServe("innocent"))
	gwi.awaitField("gwi/gw", "{.status.crash}", "")
}
