//go:build e2e

package e2e

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// pause pauses the instance, and returns the last generation that was applied.
func (gwi *testInstance) pause() (applied int64) {
	gwi.t.Helper()
	applied = gwi.get().Generation
	gwi.patch(`{"spec":{"paused":true}}`)
	gwi.await("Paused", "True", "")
	return applied
}

// expectPausedAtGeneration checks that only the Paused condition has observed a later generation.
func (gwi *testInstance) expectPausedAtGeneration(applied int64) {
	gwi.t.Helper()
	gwi.await("Paused", "True", "")
	status := gwi.get().Status
	for _, c := range status.Conditions {
		if c.Type != "Paused" && c.ObservedGeneration > applied || status.ObservedGeneration > applied {
			gwi.t.Errorf("generation %d was applied, and status has %d and %+v", applied, status.ObservedGeneration, c)
		}
	}
}

// TestDNS covers a pause during deletion, because only a finalizer keeps an instance in that state.
func TestPause(t *testing.T) {
	defaultOperator.deploy(t)

	t.Run("across a restart of the operator", func(t *testing.T) {
		gwi := newNamespace(t).startInstance(1, "applied")
		gwi.await("Saved", "True", "")
		applied := gwi.pause()
		gwi.setMessage("held back")
		gwi.expectPausedAtGeneration(applied)
		writes := gwi.ns.watchWrites()
		stopOperator(t)
		startOperator(t)

		// Only a proxy that the new leader serves can make Programmed True again.
		gwi.replacePod()
		gwi.forceSync()
		gwi.awaitAtGeneration(applied, "Programmed", "True", "")
		awaitAgentLog(gwi, gwi.readyPods()[0], "Relaying to the operator")
		check(t, gwi.allPodsServe("applied"))
		gwi.expectPausedAtGeneration(applied)
		expectNoWrites(t, childWrites(writes()))
	})

	parallel(t, "new", func(t *testing.T, ns *namespace) {
		gwi := ns.createInstance("gw", spec{Paused: true, Message: new("later")})
		gwi.expectPausedAtGeneration(0)
		gwi.awaitAtGeneration(0, "Ready", "False", "Paused")
		gwi.forceSync()
		if children := ns.children(); len(children) > 0 {
			t.Errorf("it has children: %v", children)
		}
		gwi.patch(`{"spec":{"paused":false}}`)
		gwi.awaitReady()
		gwi.await("Paused", "False", "")
		check(t, gwi.allPodsServe("later"))
	})

	parallel(t, "steady", func(t *testing.T, ns *namespace) {
		gwi := ns.startInstance(1, "applied")
		gwi.await("Saved", "True", "")
		applied := gwi.pause()
		writes := ns.watchWrites()
		gwi.awaitEvent("Paused")
		gwi.awaitAtGeneration(applied, "Ready", "True", "")
		pod := gwi.readyPods()[0]
		updates := updatesSeen(t, pod)

		gwi.setMessage("skipped")
		gwi.patch(`{"spec":{"message":"latest","replicas":2}}`)
		ns.kubectl("patch", "service/gw", jsonPatch, "-p", `[{"op":"replace","path":"/spec/ports/0/port","value":81}]`)
		contains(t, gwi.awaitAtGeneration(applied, "Ready", "False", "Paused").Message, "Service gw")
		gwi.forceSync()
		expectNoWrites(t, childWrites(writes()))
		gwi.expectPausedAtGeneration(applied)
		check(t, gwi.allPodsServe("applied"))
		gwi.awaitField("service/gw", "{.spec.ports[0].port}", "81")

		gwi.patch(`{"spec":{"paused":false}}`)
		gwi.awaitReady()
		check(t, gwi.allPodsServe("latest"))
		gwi.awaitField("service/gw", "{.spec.ports[0].port}", "80")
		scalings := slices.DeleteFunc(filterWrites(writes(), "deployments"), func(w write) bool { return w.ResponseStatus.Code != 200 })
		if now := updatesSeen(t, pod); now != updates+1 || len(scalings) != 1 {
			t.Errorf("resuming took %v updates of Envoy and the writes %v", now-updates, scalings)
		}
	})

	parallel(t, "mid-update", func(t *testing.T, ns *namespace) {
		gwi := ns.startInstance(1, "before")
		old := gwi.readyPods()
		// The update cannot end before the pause: the old proxy is frozen, and the new pod is over quota.
		ns.kubectl("create", "quota", "one", "--hard=pods=1")
		gwi.awaitField("quota/one", "{.status.used.pods}", "1")
		thaw := freeze(t, old[0], "agent")
		gwi.patch(`{"spec":{"message":"under way","pod":{"labels":{"track":"new"}}}}`)
		gwi.await("Programmed", "False", "Pending")
		applied := gwi.pause()
		writes := ns.watchWrites()
		gwi.setMessage("held back")

		thaw()
		ns.kubectl("delete", "quota/one")
		gwi.awaitReplaced(1, old...)
		gwi.awaitAtGeneration(applied, "Ready", "True", "")
		gwi.awaitAtGeneration(applied, "Saved", "True", "")
		check(t, gwi.allPodsServe("under way"))
		gwi.expectPausedAtGeneration(applied)
		expectNoWrites(t, filterWrites(writes(), "deployments", "services"))
	})

	// The replacement starts at generation 1 again, which is also the generation that status recorded for the original.
	parallel(t, "a replaced Deployment is repaired after the resume", func(t *testing.T, ns *namespace) {
		const image = "{.spec.template.spec.containers[0].image}"
		gwi := ns.startInstance(1, "applied")
		applied := gwi.pause()
		replacement := gwi.deployment()
		replacement.TypeMeta = metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}
		replacement.Spec.Template.Spec.Containers[0].Image = otherEnvoy
		if out, err := ns.tryKubectl(asJSON(t, replacement), "replace", "--force", "-f", "-"); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		ns.kubectl("rollout", "status", "deployment/gw", "--timeout=90s")
		gwi.forceSync()
		contains(t, gwi.awaitAtGeneration(applied, "Reconciled", "False", "").Message, "Deployment gw")
		gwi.awaitAtGeneration(applied, "Ready", "False", "")
		gwi.awaitField("deployment/gw", image, otherEnvoy)

		gwi.patch(`{"spec":{"paused":false}}`)
		gwi.awaitField("deployment/gw", image, envoyImage)
		gwi.await("Reconciled", "True", "")
	})

	parallel(t, "deletion is not held back", func(_ *testing.T, ns *namespace) {
		gwi := ns.createIdleInstance("gw")
		gwi.pause()
		gwi.delete()
		gwi.awaitGone()
		ns.awaitEmpty()
	})
}
