package instance

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
)

func exited(id, reason string, code int32) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ContainerID: id, Reason: reason, ExitCode: code}}
}

func TestProxyPods(t *testing.T) {
	withContainer := func(name string, state, last corev1.ContainerState) corev1.PodStatus {
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: name, State: state, LastTerminationState: last}}}
	}
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	oomKilled := exited("1", "OOMKilled", 137)
	unschedulable := corev1.PodCondition{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}
	for name, c := range map[string]struct {
		status corev1.PodStatus
		want   []proxyconfig.Pod
	}{
		"restarted": {
			status: withContainer("envoy", running, oomKilled),
			want:   []proxyconfig.Pod{{LastExit: proxyconfig.Exit{ContainerID: "1", Reason: "OOMKilled", Code: 137}}},
		},
		"crashed again": {
			status: withContainer("envoy", exited("2", "Error", 139), oomKilled),
			want:   []proxyconfig.Pod{{LastExit: proxyconfig.Exit{ContainerID: "2", Reason: "Error", Code: 139}}},
		},
		"a clean exit":       {status: withContainer("envoy", running, exited("1", "Completed", 0)), want: []proxyconfig.Pod{{}}},
		"the node restarted": {status: withContainer("envoy", running, exited("1", "Unknown", 255)), want: []proxyconfig.Pod{{}}},
		"the agent died":     {status: withContainer("agent", running, oomKilled), want: []proxyconfig.Pod{{}}},
		"evicted":            {status: corev1.PodStatus{Phase: corev1.PodFailed}},
		"unschedulable": {
			status: corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{unschedulable}},
			want:   []proxyconfig.Pod{{CannotStart: true}},
		},
	} {
		if got := proxyPods([]*corev1.Pod{{Status: c.status}}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestACrashIsReportedAndOutlastsAFailover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, leader, proxy := newServingFixture(t)
		kill := func(containerID string) {
			proxy.Disconnect()
			settle()
			pod := readyPod("a")
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "envoy", State: exited(containerID, "OOMKilled", 137)}}
			must(f.kube.CoreV1().Pods("ns").UpdateStatus(t.Context(), pod, metav1.UpdateOptions{}))
			settle()
			proxy = leader.connect("a")
		}
		leader.setSource(sourceWithRoutes("a", "deadly"))
		kill("1")
		f.wantPaths(leader.connect("b"), "/a")
		f.wantCondition("Programmed", "False Pending 1")
		f.wantState(proxyconfig.Held, proxyconfig.ReasonAwaitingCanary, "exit code 137 (OOMKilled). Pod a must survive")

		kill("2")
		leader = leader.failOver()
		f.wantPaths(leader.connect("a"), "/a")
		advance(xds.SurvivalPeriod)
		f.wantWrites("")
		f.wantCondition("Programmed", "False Rejected 1")
		f.wantCondition("Saved", "True Saved 1")
		status := f.instance().Status
		if status.Crash.ConfigVersion != status.ConfigVersion || !strings.Contains(f.condition("Programmed").Message, "OOMKilled") {
			t.Errorf("the status is %+v", status)
		}

		leader.setSource(sourceWithRoutes("a", "fixed"))
		advance(xds.SurvivalPeriod)
		f.wantCondition("Ready", "True Ready 1")
		if crash := f.instance().Status.Crash; crash != nil {
			t.Errorf("status.crash is %+v", crash)
		}
	})
}
