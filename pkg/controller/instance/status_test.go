package instance

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

func readyPod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, Labels: resources.Service(newInstance(), resources.Front{}, nil).Labels},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
}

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

func TestANewLeadersGrace(t *testing.T) {
	for name, c := range map[string]struct {
		age     time.Duration
		message *string
		want    string
	}{
		"at first":           {0, nil, "True Acknowledged 2"},
		"once it is over":    {reconnectGrace, nil, "False Pending 2"},
		"with a new message": {0, new("new"), "False Pending 2"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, newInstance(), readyPod("a"))
			w.expect("create services, create secrets, patch pods, create deployments, " + writeStatus)
			w.editInstance(func(i *v1alpha1.GatewayInstance) {
				meta.SetStatusCondition(&i.Status.Conditions, newCondition("Programmed", 1).isTrue("Acknowledged", "1 of 1"))
				i.Spec.Message = c.message
			})
			leader := w.start()
			leader.startedAt = time.Now().Add(-c.age)
			// Nor is the last good configuration overwritten while a proxy may yet come and judge the new one.
			if writes := must(w.syncWith(leader)); writes != writeStatus {
				t.Errorf("wrote %q", writes)
			}
			w.wantCondition("Programmed", c.want)
		})
	}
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
	_, faults, _ := strings.Cut(string(must(os.ReadFile("../../apis/gatehouse/v1alpha1/conditions.go"))), "a wait or a fault")
	reasons := regexp.MustCompile(`Reason\w+ += "(\w+)"`).FindAllStringSubmatch(faults, -1)
	if len(reasons) < warningReasons.Len() {
		t.Fatalf("found only %v", reasons)
	}
	for _, reason := range reasons {
		if !strings.Contains(manual, "| `"+reason[1]+"` |") {
			t.Errorf("docs/operations.md has no remedy for %s", reason[1])
		}
	}
}
