package instance

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
)

func TestProgrammedCountsReadyPods(t *testing.T) {
	for want, delivery := range map[string]proxyconfig.Delivery{
		"True 2 of 2":                   {Served: true, Ready: 2, Connected: 2, Acknowledged: 2},
		"False 1 of 2":                  {Served: true, Ready: 2, Connected: 2, Acknowledged: 1},
		"False 1 of 2.*1 not connected": {Served: true, Ready: 2, Connected: 1, Acknowledged: 1},
		"False No proxy is ready":       {Served: true},
	} {
		c := programmedCondition(proxyconfig.Result{Delivery: delivery}, metav1.Condition{}, 1)
		if got := fmt.Sprint(c.Status, " ", c.Message); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyPodsThatTakeTrafficCount(t *testing.T) {
	for name, edit := range map[string]func(*corev1.Pod){
		"terminating":           func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.Now()) },
		"unready":               func(p *corev1.Pod) { p.Status.Conditions[0].Status = corev1.ConditionFalse },
		"in another namespace":  func(p *corev1.Pod) { p.Namespace = "other" },
		"an earlier instance's": func(p *corev1.Pod) { p.Labels[resources.LabelUID] = "uid-0" },
	} {
		run(t, name, func(t *testing.T) {
			other := readyPod("b")
			edit(other)
			f := newFixture(t, newInstance(), readyPod("a"), other)
			leader := f.startLeader()
			leader.connect("b")
			f.wantCondition("Programmed", "False Pending 1")
			leader.connect("a")
			f.wantState(proxyconfig.Applied, "", "1 of 1")
			status := f.instance().Status
			if !slices.Equal(status.Pods, []v1alpha1.PodStatus{{Name: "a", ConfigVersion: status.ConfigVersion}}) {
				t.Errorf("status.pods is %+v", status.Pods)
			}
		})
	}
}

func TestReconnectGrace(t *testing.T) {
	for name, c := range map[string]struct {
		age     time.Duration
		message *string
		want    string
	}{
		"at first":           {0, nil, "True Acknowledged 2"},
		"once it is over":    {reconnectGrace, nil, "False Pending 2"},
		"with a new message": {0, new("new"), "False Pending 2"},
	} {
		run(t, name, func(t *testing.T) {
			f := newFixture(t, newInstance(), readyPod("a"))
			f.expect("create services, create secrets, patch pods, create deployments, " + writeStatus)
			f.editInstance(func(i *v1alpha1.GatewayInstance) {
				meta.SetStatusCondition(&i.Status.Conditions, newCondition("Programmed", 1).isTrue("Acknowledged", "1 of 1"))
				i.Spec.Message = c.message
			})
			leader := f.frozenController()
			leader.startedAt = time.Now().Add(-c.age)
			// The last good configuration stays saved while a proxy may still connect and test the new one.
			if writes := must(f.syncWith(leader)); writes != writeStatus {
				t.Errorf("wrote %q", writes)
			}
			f.wantCondition("Programmed", c.want)
		})
	}
}

func TestAFailoverWritesNothingUnlessAProxyStaysAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, leader, _ := newServingFixture(t)
		leader = leader.failOver()
		leader.connect("a")
		advance(2 * reconnectGrace)
		f.wantWrites("")

		leader.failOver()
		f.wantWrites("")
		advance(reconnectGrace)
		f.wantCondition("Programmed", "False Pending 1")
		if pods := f.instance().Status.Pods; len(pods) > 0 {
			t.Errorf("status.pods is %+v", pods)
		}
	})
}

func TestStatusWaitsBrieflyForAcknowledgements(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, leader, proxy := newServingFixture(t)
		proxy.Stall()
		leader.setSource(sourceWithRoutes("a", "quick"))
		advance(acknowledgementWait / 2)
		f.wantWrites("")
		f.wantState(proxyconfig.Pending, proxyconfig.ReasonAwaitingAcknowledgement, "0 of 1")
		proxy.Resume()
		advance(acknowledgementWait)
		f.wantWrites(writeStatus)
		f.wantCondition("Programmed", "True Acknowledged 1")
		f.wantCondition("Saved", "False Pending 1")
		advance(xds.SurvivalPeriod)
		f.wantWrites("update secrets, " + writeStatus)
		f.wantCondition("Saved", "True Saved 1")

		// A second change does not prolong the wait.
		proxy.Stall()
		for _, name := range []string{"slow", "slower"} {
			f.wantWrites("")
			leader.setSource(sourceWithRoutes("a", "quick", name))
			advance(acknowledgementWait / 2)
		}
		f.wantWrites(writeStatus)
		f.wantCondition("Programmed", "False Pending 1")
		f.wantCondition("Saved", "False Pending 1")
	})
}

func TestARemovalIsSavedWhileTheStatusWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, leader, proxy := newServingFixture(t)
		proxy.Stall()
		leader.setSource(sourceWithRoutes("b"))
		f.wantWrites("update secrets")
		proxy.Resume()
		settle()
		f.wantWrites(writeStatus)
		f.wantCondition("Programmed", "True Acknowledged 1")
	})
}

func TestStatusDoesNotWaitAfterAChangeOfSpec(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, _, proxy := newServingFixture(t)
		proxy.Stall()
		f.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Message = new("hello") })
		settle()
		f.wantCondition("Programmed", "False Pending 2")
	})
}

func TestSavedAndTooLarge(t *testing.T) {
	for name, c := range map[string]struct {
		xdsAddress string
		pods       []runtime.Object
		// These are the Programmed condition while the configuration fits, while it does not, and during a pause.
		fits, tooLarge, paused string
		reason                 proxyconfig.Reason
		writes                 string
	}{
		"inside the cluster, with no pod to wait for": {
			xdsAddress: "operator:18000",
			fits:       "False NoReadyProxy 1",
			tooLarge:   "False NoReadyProxy 1",
			paused:     "False NoReadyProxy 1",
			reason:     proxyconfig.ReasonNoReadyProxy,
			writes:     "update secrets, " + writeStatus,
		},
		"outside the cluster": {
			fits:     "Unknown OperatorOutsideCluster 1",
			tooLarge: "False TooLarge 1",
			paused:   "Unknown NoConfiguration 1",
			pods:     []runtime.Object{readyPod("a")},
			reason:   proxyconfig.ReasonTooLarge,
			writes:   "update secrets, patch pods, " + writeStatus,
		},
	} {
		run(t, name, func(t *testing.T) {
			f := newFixture(t, newInstance(), c.pods...)
			f.config.XDSAddress = c.xdsAddress
			must(f.syncWith(f.frozenController()))
			f.wantCondition("Saved", "True Saved 1")
			f.wantCondition("Programmed", c.fits)

			f.config.MaxSavedBytes = 1
			f.source = sourceWithRoutes("a")
			f.expect(c.writes)
			f.wantCondition("Saved", "False TooLarge 1")
			f.wantCondition("Programmed", c.tooLarge)
			data := resources.DataOf(f.secret())
			if data.Config != nil || data.Operator != c.xdsAddress || f.instance().Status.SavedHash != "" || f.lastState().Reason != c.reason {
				t.Errorf("%d bytes are saved, the address is %q, and the state is %+v", len(data.Config), data.Operator, f.lastState())
			}
			f.expect("")

			f.setPaused(true)
			f.expect(writeStatus)
			f.wantCondition("Saved", "False TooLarge 1")
			f.wantCondition("Programmed", c.paused)

			f.setPaused(false)
			f.config.MaxSavedBytes = MaxSavedBytes
			f.expect(c.writes)
			f.wantCondition("Saved", "True Saved 3")
		})
	}
}

func TestEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newSyncedFixture(t)
		setImage := func(image string) func() {
			return func() { f.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Pod.EnvoyImage = image }) }
		}
		for _, step := range []struct {
			change func()
			events string
		}{
			{f.deleteService, "Normal Created"},
			{func() { f.setPaused(true) }, "Normal Paused"},
			{func() { f.setPaused(true) }, ""},
			{func() { f.setPaused(false) }, "Normal NotPaused"},
			{setImage("own:1"), "Warning ImageNotAllowed"},
			{f.finishRollout, ""},
			{setImage("own:2"), "Warning ImageNotAllowed"},
		} {
			step.change()
			must(f.syncWith(f.frozenController()))
			f.wantEvents(step.events)
		}
	})
}

func TestLongMessagesAreCutBetweenCharacters(t *testing.T) {
	message := newCondition("Ready", 1).isFalse("Invalid", "%s", strings.Repeat("€", maxMessageBytes)).Message
	if len(message) != maxMessageBytes/3*3 || !utf8.ValidString(message) {
		t.Errorf("the message has %d bytes", len(message))
	}
}

func TestAvailableReasons(t *testing.T) {
	refused := func(message string) []appsv1.DeploymentCondition {
		return []appsv1.DeploymentCondition{{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Message: message}}
	}
	waiting := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
	}
	container := func(status corev1.ContainerStatus) corev1.PodStatus {
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{status}}
	}
	exited := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}
	unschedulable := corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}}
	for name, c := range map[string]struct {
		deployment   []appsv1.DeploymentCondition
		pod          corev1.PodStatus
		terminating  bool
		scaledToZero bool
		want         string
	}{
		"a starting pod":      {pod: container(corev1.ContainerStatus{State: waiting("ContainerCreating")}), want: "Progressing"},
		"no replicas":         {scaledToZero: true, want: "ScaledToZero"},
		"a full quota":        {deployment: refused("exceeded quota: pods"), want: "QuotaExceeded"},
		"a quota on limits":   {deployment: refused("failed quota: must specify limits"), want: "QuotaExceeded"},
		"an admission policy": {deployment: refused("violates PodSecurity"), want: "PodsRefused"},
		"no node":             {pod: unschedulable, want: "Unschedulable"},
		"a terminating pod":   {pod: unschedulable, terminating: true, want: "Progressing"},
		"a missing image":     {pod: container(corev1.ContainerStatus{State: waiting("ImagePullBackOff")}), want: "ImagePullFailed"},
		"a missing init image": {
			pod: corev1.PodStatus{InitContainerStatuses: []corev1.ContainerStatus{{State: waiting("ErrImagePull")}}}, want: "ImagePullFailed",
		},
		"a back-off": {
			pod: container(corev1.ContainerStatus{State: waiting("CrashLoopBackOff"), LastTerminationState: exited}), want: "CrashLoop",
		},
		"a second exit":   {pod: container(corev1.ContainerStatus{State: exited, LastTerminationState: exited}), want: "CrashLoop"},
		"a third attempt": {pod: container(corev1.ContainerStatus{RestartCount: 2, LastTerminationState: exited}), want: "CrashLoop"},
		"one restart":     {pod: container(corev1.ContainerStatus{RestartCount: 1, LastTerminationState: exited}), want: "Progressing"},
		"a recovery":      {pod: container(corev1.ContainerStatus{Ready: true, RestartCount: 5, LastTerminationState: exited}), want: "Progressing"},
	} {
		pod := &corev1.Pod{Status: c.pod}
		if c.terminating {
			pod.DeletionTimestamp = new(metav1.Now())
		}
		desired := int32(1)
		if c.scaledToZero {
			desired = 0
		}
		deployment := &appsv1.Deployment{Status: appsv1.DeploymentStatus{Conditions: c.deployment}}
		if got := availableCondition(deployment, []*corev1.Pod{pod}, desired, 1); got.Reason != c.want || got.Status != metav1.ConditionFalse {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestAPausedInstanceIsMeasuredAgainstItsDeployment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newSyncedFixture(t)
		f.finishRollout()
		f.setPaused(true)
		f.setReplicas(3)
		f.expect(writeStatus)
		f.wantCondition("Available", "True ReplicasAvailable 1")
	})
}

func TestAvailableWaitsForTheWholeRollout(t *testing.T) {
	for name, c := range map[string]struct {
		status appsv1.DeploymentStatus
		want   metav1.ConditionStatus
	}{
		"done":                       {appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}, "True"},
		"not yet observed":           {appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}, "False"},
		"only the old pod available": {appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 2, UpdatedReplicas: 1, AvailableReplicas: 1}, "False"},
	} {
		deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Status: c.status}
		if got := availableCondition(deployment, nil, 1, 1); got.Status != c.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestEveryReasonIsInTheManual(t *testing.T) {
	manual := string(must(os.ReadFile("../../../docs/operations.md")))
	_, problems, _ := strings.Cut(string(must(os.ReadFile("../../apis/gatehouse/v1alpha1/conditions.go"))), "a wait or a failure")
	reasons := regexp.MustCompile(`Reason\w+ += "(\w+)"`).FindAllStringSubmatch(problems, -1)
	if len(reasons) < warningReasons.Len() {
		t.Fatalf("found only %v", reasons)
	}
	for _, reason := range reasons {
		if !strings.Contains(manual, "| `"+reason[1]+"` |") {
			t.Errorf("docs/operations.md has no remedy for %s", reason[1])
		}
	}
}
