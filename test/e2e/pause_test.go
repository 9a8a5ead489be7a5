//go:build e2e

package e2e

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// pause returns the generation that was applied before it.
func (g *gateway) pause() (applied int64) {
	g.t.Helper()
	applied = g.get().Generation
	g.patch(`{"spec":{"paused":true}}`)
	g.await("Paused", "True", "")
	return applied
}

// claimsOnly checks that no condition but Paused speaks of a later generation.
func (g *gateway) claimsOnly(applied int64) {
	g.t.Helper()
	g.await("Paused", "True", "")
	status := g.get().Status
	for _, c := range status.Conditions {
		if c.Type != "Paused" && c.ObservedGeneration > applied || status.ObservedGeneration > applied {
			g.t.Errorf("generation %d was applied, and status has %d and %+v", applied, status.ObservedGeneration, c)
		}
	}
}

// Pause during deletion is in TestDNS, since it takes a finalizer to hold an instance there.
func TestPause(t *testing.T) {
	standard.deploy(t)

	t.Run("across a restart of the operator", func(t *testing.T) {
		g := newNamespace(t).start(1, "applied")
		g.await("Saved", "True", "")
		applied := g.pause()
		g.say("held back")
		g.claimsOnly(applied)
		writes := g.ns.watchWrites()
		stopOperator(t)
		startOperator(t)

		// Only a proxy that the new leader serves can make Programmed True again.
		g.replacePod()
		g.settle()
		g.awaitAt(applied, "Programmed", "True", "")
		awaitAgentLog(g, g.pods()[0], "Relaying to the operator")
		check(t, g.allAnswer("applied"))
		g.claimsOnly(applied)
		noWrites(t, toChildren(writes()))
	})

	parallel(t, "new", func(t *testing.T, ns *namespace) {
		g := ns.create("gw", spec{Paused: true, Message: new("later")})
		g.claimsOnly(0)
		g.awaitAt(0, "Ready", "False", "Paused")
		g.settle()
		if children := ns.children(); len(children) > 0 {
			t.Errorf("it has children: %v", children)
		}
		g.patch(`{"spec":{"paused":false}}`)
		g.awaitReady()
		g.await("Paused", "False", "")
		check(t, g.allAnswer("later"))
	})

	parallel(t, "steady", func(t *testing.T, ns *namespace) {
		g := ns.start(1, "applied")
		g.await("Saved", "True", "")
		applied, writes := g.pause(), ns.watchWrites()
		g.awaitEvent("Paused")
		g.awaitAt(applied, "Ready", "True", "")
		pod := g.pods()[0]
		updates := updatesSeen(t, pod)

		g.say("skipped")
		g.patch(`{"spec":{"message":"latest","replicas":2}}`)
		ns.kubectl("patch", "service/gw", jsonPatch, "-p", `[{"op":"replace","path":"/spec/ports/0/port","value":81}]`)
		contains(t, g.awaitAt(applied, "Ready", "False", "Paused").Message, "Service gw")
		g.settle()
		noWrites(t, toChildren(writes()))
		g.claimsOnly(applied)
		check(t, g.allAnswer("applied"))
		g.awaitField("service/gw", "{.spec.ports[0].port}", "81")

		g.patch(`{"spec":{"paused":false}}`)
		g.awaitReady()
		check(t, g.allAnswer("latest"))
		g.awaitField("service/gw", "{.spec.ports[0].port}", "80")
		scalings := slices.DeleteFunc(only(writes(), "deployments"), func(w write) bool { return w.ResponseStatus.Code != 200 })
		if now := updatesSeen(t, pod); now != updates+1 || len(scalings) != 1 {
			t.Errorf("resuming took %v updates of Envoy and the writes %v", now-updates, scalings)
		}
	})

	parallel(t, "mid-update", func(t *testing.T, ns *namespace) {
		g := ns.start(1, "before")
		old := g.pods()
		// The update cannot end before the pause: the old proxy is frozen, and the new pod is over quota.
		ns.kubectl("create", "quota", "one", "--hard=pods=1")
		g.awaitField("quota/one", "{.status.used.pods}", "1")
		thaw := freeze(t, old[0], "agent")
		g.patch(`{"spec":{"message":"under way","pod":{"labels":{"track":"new"}}}}`)
		g.await("Programmed", "False", "Pending")
		applied, writes := g.pause(), ns.watchWrites()
		g.say("held back")

		thaw()
		ns.kubectl("delete", "quota/one")
		g.awaitReplaced(1, old...)
		g.awaitAt(applied, "Ready", "True", "")
		g.awaitAt(applied, "Saved", "True", "")
		check(t, g.allAnswer("under way"))
		g.claimsOnly(applied)
		noWrites(t, only(writes(), "deployments", "services"))
	})

	// The replacement starts at generation 1 again, which is also the generation that status recorded for the original.
	parallel(t, "a replaced Deployment is repaired after the resume", func(t *testing.T, ns *namespace) {
		const image = "{.spec.template.spec.containers[0].image}"
		g := ns.start(1, "applied")
		applied := g.pause()
		replacement := g.deployment()
		replacement.TypeMeta = metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}
		replacement.Spec.Template.Spec.Containers[0].Image = otherEnvoy
		if out, err := ns.try(asJSON(t, replacement), "replace", "--force", "-f", "-"); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		ns.kubectl("rollout", "status", "deployment/gw", "--timeout=90s")
		g.settle()
		contains(t, g.awaitAt(applied, "Reconciled", "False", "").Message, "Deployment gw")
		g.awaitAt(applied, "Ready", "False", "")
		g.awaitField("deployment/gw", image, otherEnvoy)

		g.patch(`{"spec":{"paused":false}}`)
		g.awaitField("deployment/gw", image, envoyImage)
		g.await("Reconciled", "True", "")
	})

	parallel(t, "deletion is not held back", func(_ *testing.T, ns *namespace) {
		g := ns.idle("gw")
		g.pause()
		g.delete()
		g.awaitGone()
		ns.awaitEmpty()
	})
}
