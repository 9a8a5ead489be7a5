//go:build e2e

package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/wait"
)

func TestNoRequestIsLost(t *testing.T) {
	defaultOperator.deploy(t)

	for name, disrupt := range map[string]func(*testInstance){
		"rollout restart": func(gwi *testInstance) {
			old := gwi.readyPods()
			gwi.ns.kubectl("rollout", "restart", "deployment/gw")
			gwi.awaitReplaced(2, old...)
		},
		"image and pod label change": func(gwi *testInstance) {
			old := gwi.readyPods()
			gwi.patch(`{"spec":{"pod":{"envoyImage":%q,"labels":{"track":"new"}}}}`, otherEnvoy)
			gwi.awaitReplaced(2, old...)
		},
		"eviction, then scale-down": func(gwi *testInstance) {
			evicted := gwi.readyPods()[0]
			wait.For(gwi.t, func() error {
				return kube.PolicyV1().Evictions(gwi.ns.name).Evict(ctx,
					&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: evicted.Name, Namespace: gwi.ns.name}})
			})
			gwi.awaitReplaced(2, evicted)
			gwi.ns.kubectl("scale", "gwi/gw", "--replicas=1")
			wait.For(gwi.t, func() error { return wait.That(len(gwi.allPods()) == 1, "two pods are left") })
		},
	} {
		parallel(t, name, func(_ *testing.T, ns *namespace) {
			// The message is longer than a slow HTTP/2 client's window, so that its response is in flight for the whole 5 s.
			gwi := ns.startInstance(2, strings.Repeat("x", 20<<10))
			stop := gwi.startTraffic(append(quickSenders(), slowSenders()...)...)
			disrupt(gwi)
			gwi.awaitReady()
			stop()
		})
	}

	exitTime := func(gwi *testInstance) time.Duration {
		pod := gwi.readyPods()[0]
		gwi.ns.kubectl("patch", "pod", pod.Name, mergePatch, "-p", `{"metadata":{"finalizers":["example.com/look"]}}`)
		defer gwi.ns.kubectl("patch", "pod", pod.Name, mergePatch, "-p", `{"metadata":{"finalizers":null}}`)
		start := time.Now()
		check(gwi.t, kube.CoreV1().Pods(gwi.ns.name).Delete(ctx, pod.Name, metav1.DeleteOptions{}))
		wait.For(gwi.t, func() error {
			pod = *must(kube.CoreV1().Pods(gwi.ns.name).Get(ctx, pod.Name, metav1.GetOptions{}))(gwi.t)
			return wait.That(containerStatus(pod, "envoy").State.Terminated != nil, "Envoy still runs")
		})
		exit := containerStatus(pod, "envoy").State.Terminated
		if exit.ExitCode != 0 {
			gwi.t.Errorf("Envoy exited with %d", exit.ExitCode)
		}
		gwi.t.Logf("Envoy exited after %s", exit.FinishedAt.Sub(start))
		return exit.FinishedAt.Sub(start)
	}

	parallel(t, "an idle pod does not wait for its drain time", func(t *testing.T, ns *namespace) {
		gwi := ns.startInstance(1, "idle")
		check(t, post(newClient(false, true), 0)(gwi.address())) // leaves an idle connection open
		if took := exitTime(gwi); took > 10*time.Second {
			t.Errorf("it took %s", took)
		}
	})

	parallel(t, "a busy pod gets its drain time and no more", func(t *testing.T, ns *namespace) {
		s := spec{Message: new(strings.Repeat("x", 20<<10))}
		s.Pod.DrainSeconds = 6
		gwi := ns.createInstance("gw", s)
		gwi.awaitReady()
		gwi.awaitMessage(*s.Message)
		stuck := newClient(true, true)
		stuck.Timeout = 0
		response, err := stuck.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, "http://"+gwi.address(), nil))(t))
		check(t, err)
		defer response.Body.Close()
		if took := exitTime(gwi); took < 6*time.Second || took > 20*time.Second {
			t.Errorf("it took %s", took)
		}
	})
}
