//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/test/wait"
)

const (
	jsonPatch  = "--type=json"
	mergePatch = "--type=merge"
)

func TestChildren(t *testing.T) {
	defaultOperator.deploy(t)

	parallel(t, "scaling to 0 and back keeps the Service, and deletion leaves nothing", func(t *testing.T, ns *namespace) {
		gwi := ns.startInstance(2, "up")
		service := gwi.service()
		gwi.awaitField("pdb/gw", "{.spec.maxUnavailable} {.status.currentHealthy}", "1 2")

		ns.kubectl("scale", "gwi/gw", "--replicas=0")
		gwi.await("Ready", "False", "ScaledToZero")
		gwi.await("Reconciled", "True", "")
		gwi.awaitReplaced(0, gwi.allPods()...)
		if children := ns.children(); slices.Contains(children, "poddisruptionbudget.policy/gw") {
			t.Errorf("a budget at 0 replicas: %v", children)
		}

		ns.kubectl("scale", "gwi/gw", "--replicas=2")
		gwi.awaitReady()
		gwi.awaitMessage("up")
		if now := gwi.service(); now.UID != service.UID || now.Spec.ClusterIP != service.Spec.ClusterIP {
			t.Errorf("the Service changed from %s to %s", service.Spec.ClusterIP, now.Spec.ClusterIP)
		}
		gwi.awaitField("gwi/gw", "{.status.replicas} {.status.readyReplicas} {.status.updatedReplicas} {.status.availableReplicas}", "2 2 2 2")

		writes := ns.watchWrites()
		gwi.delete()
		ns.awaitEmpty()
		expectNoWrites(t, childWrites(writes()))
		ns.expectNoLoggedErrors()
	})

	parallel(t, "deleted children come back", func(_ *testing.T, ns *namespace) {
		gwi := ns.startInstance(2, "back")
		for _, child := range []string{"service/gw", "secret/gw-proxy", "pdb/gw", "deployment/gw"} {
			ns.kubectl("delete", child)
			gwi.awaitField(child, "{.metadata.ownerReferences[0].uid}", string(gwi.get().UID))
		}
		gwi.awaitField("deployment/gw", "{.status.availableReplicas}", "2")
		gwi.awaitReady()
		gwi.awaitMessage("back")
		gwi.awaitEvent("Created")
		ns.expectNoLoggedErrors()
	})

	parallel(t, "edits are undone", func(t *testing.T, ns *namespace) {
		// The instance has no pods, because each edit of the template would start a rollout.
		gwi := ns.createIdleInstance("gw")
		const container = "/spec/template/spec/containers/"
		for _, edit := range []struct{ child, patch, path string }{
			{"service/gw", `{"op":"replace","path":"/spec/ports/0/port","value":81}`, "{.spec.ports}"},
			{"service/gw", `{"op":"add","path":"/spec/ports/-","value":{"name":"probe","port":19001}}`, "{.spec.ports}"},
			{"service/gw", `{"op":"add","path":"/spec/selector/extra","value":"x"}`, "{.spec.selector}"},
			{"service/gw", `{"op":"replace","path":"/spec/type","value":"NodePort"}`, "{.spec.type} {.spec.ports}"},
			{"service/gw", `{"op":"replace","path":"/spec/type","value":"ExternalName"},{"op":"add","path":"/spec/externalName","value":"example.com"}`, "{.spec.type}"},
			{"deployment/gw", `{"op":"replace","path":"` + container + `0/image","value":"other"}`, "{.spec.template}"},
			{"deployment/gw", `{"op":"replace","path":"` + container + `0/args","value":["--help"]}`, "{.spec.template}"},
			{"deployment/gw", `{"op":"remove","path":"` + container + `1"}`, "{.spec.template}"},
			{"deployment/gw", `{"op":"replace","path":"/spec/template/spec/volumes/1/secret/secretName","value":"other"}`, "{.spec.template}"},
			{"deployment/gw", `{"op":"replace","path":"/spec/replicas","value":1}`, "{.spec.replicas}"},
			{"secret/gw-proxy", `{"op":"replace","path":"/data/config","value":"eA=="}`, "{.data}"},
			{"secret/gw-proxy", `{"op":"add","path":"/data/extra","value":"eA=="}`, "{.data}"},
			// Without its labels, a child disappears from the operator's caches.
			{"service/gw", `{"op":"remove","path":"/metadata/labels"}`, "{.metadata.labels} {.metadata.uid}"},
			{"secret/gw-proxy", `{"op":"remove","path":"/metadata/labels"}`, "{.metadata.labels} {.metadata.uid} {.data}"},
			{"deployment/gw", `{"op":"remove","path":"/metadata/labels"}`, "{.metadata.labels} {.metadata.uid} {.spec}"},
		} {
			before := ns.kubectl("get", edit.child, "-o", "jsonpath="+edit.path)
			if out := ns.kubectl("patch", edit.child, jsonPatch, "-p", "["+edit.patch+"]"); strings.Contains(out, "no change") {
				t.Errorf("%s changed nothing", edit.patch)
			}
			gwi.awaitField(edit.child, edit.path, before)
		}
		gwi.await("Reconciled", "True", "")
		ns.expectNoLoggedErrors()
	})

	parallel(t, "fields that others add are kept", func(t *testing.T, ns *namespace) {
		gwi := ns.createIdleInstance("gw")
		// The default delay of a LoadBalancer would wait for the next rollout, and so join the edit of the template below.
		gwi.patch(`{"spec":{"service":{"type":"LoadBalancer","externalTrafficPolicy":"Local"},"pod":{"shutdownDelaySeconds":0}}}`)
		gwi.await("Reconciled", "True", "")
		ours := gwi.deployment().Generation
		theirs := `{"metadata":{"labels":{"their":"label"},"annotations":{"their":"note"}}}`
		for _, child := range []string{"service/gw", "deployment/gw", "secret/gw-proxy"} {
			ns.kubectl("patch", child, mergePatch, "-p", theirs)
		}
		ns.kubectl("patch", "service/gw", mergePatch, "-p",
			`{"metadata":{"finalizers":["example.com/balancer"]},"spec":{"loadBalancerSourceRanges":["192.0.2.0/24"]}}`)
		ns.kubectl("patch", "deployment/gw", "-p",
			`{"spec":{"template":{"metadata":{"labels":{"their":"label"}},"spec":{"containers":[{"name":"theirs","image":"sidecar"}]}}}}`)
		const allocated = "{.spec.clusterIP} {.spec.ports[0].nodePort} {.spec.healthCheckNodePort} {.spec.loadBalancerSourceRanges} {.metadata.finalizers}"
		before := ns.kubectl("get", "service/gw", "-o", "jsonpath="+allocated)
		gwi.forceSync()
		if generation := gwi.deployment().Generation; generation != ours+2 {
			t.Errorf("the Deployment went from generation %d to %d with two edits by others", ours, generation)
		}

		gwi.patch(`{"spec":{"message":"new","service":{"labels":{"our":"label"}},"pod":{"labels":{"our":"label"}}}}`)
		gwi.await("Reconciled", "True", "")
		ns.kubectl("patch", "service/gw", jsonPatch, "-p", `[{"op":"replace","path":"/spec/ports/0/port","value":81}]`)
		gwi.awaitField("service/gw", "{.spec.ports[0].port} {.metadata.labels.our}", "80 label")
		gwi.awaitField("service/gw", allocated, before)
		for _, child := range []string{"service/gw", "deployment/gw", "secret/gw-proxy"} {
			gwi.awaitField(child, "{.metadata.labels.their} {.metadata.annotations.their}", "label note")
		}
		gwi.awaitField("deployment/gw",
			"{.spec.template.metadata.labels.their} {.spec.template.metadata.labels.our} {.spec.template.spec.containers[*].name}", "label label theirs envoy agent")

		// A child that another finalizer holds is reported, and is recreated once it is gone.
		ns.kubectl("delete", "service/gw", "--wait=false")
		contains(t, gwi.await("Reconciled", "False", "ChildTerminating").Message, "Service gw", "example.com/balancer")
		ns.kubectl("patch", "service/gw", mergePatch, "-p", `{"metadata":{"finalizers":null}}`)
		gwi.await("Reconciled", "True", "")
	})

	for _, foreign := range []struct{ child, kind, create string }{
		{"service/gw", "Service gw", "service clusterip gw --tcp=99"},
		{"secret/gw-proxy", "Secret gw-proxy", "secret generic gw-proxy --from-literal=their=secret"},
		{"deployment/gw", "Deployment gw", "deployment gw --image=theirs --replicas=0"},
		{"pdb/gw", "PodDisruptionBudget gw", "pdb gw --selector=their=pods --min-available=1"},
	} {
		parallel(t, "a foreign "+foreign.kind+" is untouched", func(t *testing.T, ns *namespace) {
			ns.kubectl(strings.Fields("create " + foreign.create)...)
			const whole = "jsonpath={.metadata.uid} {.metadata.labels} {.metadata.ownerReferences} {.spec} {.data}"
			before := ns.kubectl("get", foreign.child, "-o", whole)
			gwi := ns.createInstance("gw", spec{Replicas: new(int32(2)), Pod: unschedulablePod})
			contains(t, gwi.await("Reconciled", "False", "NameConflict").Message, foreign.kind)
			gwi.await("Ready", "False", "NameConflict")
			gwi.awaitEvent("NameConflict")
			if strings.HasPrefix(foreign.child, "secret") && slices.Contains(ns.children(), "deployment.apps/gw") {
				t.Error("there is a Deployment, which would mount the foreign Secret")
			}
			writes := ns.watchWrites()
			gwi.forceSync()
			expectNoWrites(t, childWrites(writes()))
			if after := ns.kubectl("get", foreign.child, "-o", whole); after != before {
				t.Errorf("it changed from %s to %s", before, after)
			}

			ns.kubectl("delete", foreign.child)
			gwi.await("Reconciled", "True", "")
			ns.expectNoLoggedErrors()
		})
	}

	parallel(t, "orphans are not adopted by a later instance", func(t *testing.T, ns *namespace) {
		ns.createIdleInstance("gw")
		writes := ns.watchWrites()
		ns.kubectl("delete", "gwi/gw", "--cascade=orphan")
		gwi := ns.createInstance("gw", spec{Replicas: new(int32(0))})
		gwi.await("Reconciled", "False", "NameConflict")
		gwi.awaitField("service/gw", "{.metadata.ownerReferences}", "")
		expectNoWrites(t, slices.DeleteFunc(childWrites(writes()), func(w write) bool { return w.ResponseStatus.Code == 409 }))

		ns.kubectl("delete", "service/gw", "secret/gw-proxy", "deployment/gw")
		gwi.await("Reconciled", "True", "")
		ns.expectNoLoggedErrors()
	})

	parallel(t, "delete and recreate under one name", func(t *testing.T, ns *namespace) {
		gwi := ns.startInstance(1, "life 0")
		for attempt := 1; attempt <= 5; attempt++ {
			gwi.delete()
			ns.createInstance("gw", spec{Message: new(fmt.Sprint("life ", attempt))})
		}
		gwi.awaitReady()
		check(t, gwi.allPodsServe("life 5"))
		gwi.awaitMessage("life 5")
		ns.expectNoLoggedErrors()
	})

	parallel(t, "foreground deletion recreates no child", func(t *testing.T, ns *namespace) {
		ns.startInstance(1, "going")
		writes := ns.watchWrites()
		ns.kubectl("delete", "gwi/gw", "--cascade=foreground")
		ns.awaitEmpty()
		expectNoWrites(t, childWrites(writes()))
		ns.expectNoLoggedErrors()
	})

	parallel(t, "a terminating namespace causes few writes", func(t *testing.T, ns *namespace) {
		gwi := ns.createIdleInstance("gw")
		writes := ns.watchWrites()
		kubectl(t, "delete", "namespace", ns.name, "--wait=false")
		ns.kubectl("delete", "service/gw")
		gwi.awaitGone()
		ns.awaitEmpty()
		if all := writes(); len(all) > 6 || slices.ContainsFunc(all, func(w write) bool { return w.ResponseStatus.Code == 201 }) {
			t.Errorf("the operator wrote: %v", all)
		}
		ns.expectNoLoggedErrors()
	})

	parallel(t, "a burst of changes converges with no duplicate and no error", func(t *testing.T, ns *namespace) {
		writes := ns.watchWrites()
		gwi := ns.createInstance("gw", spec{Replicas: new(int32(0))})
		for i := range 30 {
			gwi.patch(`{"spec":{"pod":{"labels":{"round":"%d"}}}}`, i)
			// The Deployment must be at least as new as the generation that status reports.
			reconciled := gwi.condition("Reconciled")
			if reconciled.Status != "True" || reconciled.ObservedGeneration < 2 {
				continue
			}
			var round int64
			if _, err := fmt.Sscan(gwi.deployment().Spec.Template.Labels["round"], &round); err != nil || round+2 < reconciled.ObservedGeneration {
				t.Errorf("status reports generation %d, but the Deployment is from round %d (%v)", reconciled.ObservedGeneration, round, err)
			}
		}
		gwi.await("Reconciled", "True", "")
		gwi.awaitField("deployment/gw", "{.spec.template.metadata.labels.round}", "29")
		creates := slices.DeleteFunc(childWrites(writes()), func(w write) bool { return w.Verb != "create" })
		if len(creates) != 3 {
			t.Errorf("creates: %v", creates)
		}
		ns.expectNoLoggedErrors()
	})

	parallel(t, "a transient error is retried until it passes", func(t *testing.T, ns *namespace) {
		allow := ns.denyOperatorWrites("services", "request.resource.resource == 'services'")
		writes := ns.watchWrites()
		gwi := ns.createInstance("gw", spec{Replicas: new(int32(0))})
		contains(t, gwi.await("Reconciled", "False", "WriteFailed").Message, "creating Service gw", "denied by the test")
		wait.For(t, func() error {
			return wait.That(len(filterWrites(writes(), "services")) >= 8, "too few retries: %v", writes())
		})
		allow()
		gwi.await("Reconciled", "True", "")
		// Without backoff there would be hundreds.
		if tries := len(filterWrites(writes(), "services")); tries > 20 {
			t.Errorf("%d tries", tries)
		}
	})

	parallel(t, "a permanent error waits for a change", func(t *testing.T, ns *namespace) {
		gwi := ns.createIdleInstance("gw")
		writes := ns.watchWrites()
		gwi.patch(`{"spec":{"pod":{"tolerations":[{"key":"a","operator":"Exists","value":"needless"}]}}}`)
		contains(t, gwi.await("Reconciled", "False", "Invalid").Message, "Deployment gw", "tolerations")
		gwi.awaitEvent("Invalid")
		gwi.patch(`{"spec":{"pod":{"tolerations":null}}}`)
		gwi.await("Reconciled", "True", "")
		if tries := filterWrites(writes(), "deployments"); len(tries) > 3 {
			t.Errorf("it was retried: %v", tries)
		}
		ns.expectNoLoggedErrors()
	})

	parallel(t, "changes by an admission webhook are accepted", func(t *testing.T, ns *namespace) {
		ns.mutateOperatorWrites(map[string]string{
			"Service": `[{"op":"add","path":"/spec/loadBalancerClass","value":"example.com/theirs"}]`,
			"Deployment": `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"` + otherEnvoy + `"},
				{"op":"replace","path":"/spec/template/spec/containers/0/resources/limits/memory","value":"300Mi"}]`,
		})
		writes := ns.watchWrites()
		s := spec{Message: new("admitted")}
		s.Service.Type = corev1.ServiceTypeLoadBalancer
		gwi := ns.createInstance("gw", s)
		gwi.awaitReady()
		gwi.forceSync()
		if all := filterWrites(writes(), "services", "deployments"); len(all) != 2 {
			t.Errorf("want two creates, have %v", all)
		}
		ns.kubectl("scale", "gwi/gw", "--replicas=2")
		gwi.awaitReady()
		gwi.awaitField("service/gw", "{.spec.loadBalancerClass}", "example.com/theirs")
		pod := gwi.readyPods()[0]
		// The overload manager follows the limit that the pod really has.
		contains(t, pod.Spec.Containers[0].Image+commandLine(t, pod), otherEnvoy, `"maxHeapSizeBytes":"314572800"`)
		if all := filterWrites(writes(), "replicasets", "services"); len(all) != 1 || gwi.deployment().Annotations["deployment.kubernetes.io/revision"] != "1" {
			t.Errorf("scaling rewrote more than replicas: %v", all)
		}
	})
}
