//go:build e2e

package e2e

import (
	"slices"
	"testing"
	"time"
)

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

	// With --proxy-update-interval, the operator updates the three remaining instances, one in each interval.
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
