//go:build e2e

package e2e

import (
	"testing"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

func TestAvailableReasons(t *testing.T) {
	defaultOperator.deploy(t)

	for _, c := range []struct {
		reason  string
		pod     v1alpha1.PodSpec
		message []string
	}{
		{"ImagePullFailed", v1alpha1.PodSpec{EnvoyImage: "localhost/gatehouse-envoy:missing"},
			[]string{"cannot pull image localhost/gatehouse-envoy:missing"}},
		{"Unschedulable", unschedulablePod, []string{"No node can run", "node affinity/selector"}},
		{"CrashLoop", v1alpha1.PodSpec{EnvoyImage: "localhost/gatehouse-client:local"}, []string{"Container envoy", "keeps exiting", "no such file"}},
		{"PodsRefused", v1alpha1.PodSpec{PriorityClassName: "missing"}, []string{"no PriorityClass with name missing"}},
	} {
		parallel(t, c.reason, func(t *testing.T, ns *namespace) {
			gwi := ns.createInstance("gw", spec{Pod: c.pod})
			contains(t, gwi.await("Available", "False", c.reason).Message, c.message...)
			gwi.await("Ready", "False", c.reason)
			gwi.await("Reconciled", "True", "")
			gwi.await("Programmed", "False", "NoReadyProxy")
			gwi.awaitEvent(c.reason)
		})
	}

	parallel(t, "QuotaExceeded", func(t *testing.T, ns *namespace) {
		ns.kubectl("create", "quota", "small", "--hard=pods=1")
		gwi := ns.instance("gw")
		gwi.awaitField("quota/small", "{.status.hard.pods}", "1")
		ns.createInstance("gw", spec{Replicas: new(int32(2))})
		contains(t, gwi.await("Available", "False", "QuotaExceeded").Message, "small")
		ns.kubectl("delete", "quota/small")
		gwi.awaitReady()
	})

	parallel(t, "a bad image leaves the running pods serving", func(t *testing.T, ns *namespace) {
		gwi := ns.startInstance(1, "still here")
		gwi.patch(`{"spec":{"pod":{"envoyImage":"localhost/gatehouse-envoy:missing"}}}`)
		gwi.await("Ready", "False", "ImagePullFailed")
		check(t, gwi.allPodsServe("still here"))
	})
}
