//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/test/wait"
)

func TestSpec(t *testing.T) {
	defaultOperator.deploy(t)

	parallel(t, "the production example's settings are applied to the children, and removed again", func(t *testing.T, ns *namespace) {
		ns.kubectl("apply", "-f", root+"/manifests/examples/production.yaml")
		gwi := ns.instance("production")
		gwi.awaitReady()
		const service = "{.spec.type} {.spec.externalTrafficPolicy} {.spec.loadBalancerSourceRanges} {.metadata.annotations.example\\.com/owner}"
		gwi.awaitField("service/production", service, `LoadBalancer Local ["192.0.2.0/24"] storefront`)
		const pod = "{.spec.template.metadata.labels.team}|{.spec.template.spec.nodeSelector}|{.spec.template.spec.tolerations[0].key}|" +
			"{.spec.template.spec.terminationGracePeriodSeconds}|{.spec.template.spec.containers[0].resources}"
		// The grace period is a load balancer's shutdown delay of 120 s, the example's drain of 60 s, and 5 s more.
		gwi.awaitField("deployment/production", pod,
			`storefront|{"kubernetes.io/os":"linux"}|example.com/edge|185|{"limits":{"cpu":"1","memory":"256Mi"},"requests":{"cpu":"100m","memory":"128Mi"}}`)
		contains(t, commandLine(t, gwi.readyPods()[0]), "--concurrency 1 ", `"maxHeapSizeBytes":"268435456"`)
		if selector := asJSON(t, gwi.service().Spec.Selector) + asJSON(t, gwi.deployment().Spec.Selector); strings.Contains(selector, "team") {
			t.Errorf("a selector holds the user's label: %s", selector)
		}

		gwi.patch(`{"spec":{"replicas":0,"service":null,"pod":null}}`)
		gwi.await("Reconciled", "True", "")
		gwi.awaitField("service/production", service+"{.spec.ports[0].nodePort}{.metadata.annotations}", "ClusterIP   ")
		gwi.awaitField("deployment/production", pod, `|||35|{"limits":{"memory":"512Mi"},"requests":{"cpu":"50m","memory":"64Mi"}}`)
		gwi.awaitField("deployment/production",
			"{.spec.template.spec.topologySpreadConstraints[*].topologyKey} {.spec.template.spec.affinity.podAntiAffinity..topologyKey}",
			"topology.kubernetes.io/zone kubernetes.io/hostname")
	})

	parallel(t, "the other settings reach the children", func(t *testing.T, ns *namespace) {
		ns.apply(manifest("gw", `
  replicas: 0
  service: {type: LoadBalancer, loadBalancerClass: example.com/edge, ipFamilyPolicy: PreferDualStack, ipFamilies: [IPv4], labels: {a: b}}
  pod:
    annotations: {c: d}
    priorityClassName: edge
    imagePullSecrets: [{name: registry}]
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: edge, operator: Exists}]}]}}}
    topologySpreadConstraints: [{topologyKey: rack, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}]`))
		gwi := ns.instance("gw")
		gwi.await("Reconciled", "True", "")
		gwi.awaitField("service/gw", "{.spec.loadBalancerClass} {.spec.ipFamilyPolicy} {.spec.ipFamilies} {.metadata.labels.a}",
			`example.com/edge PreferDualStack ["IPv4"] b`)
		gwi.awaitField("deployment/gw",
			"{.spec.template.metadata.annotations.c} {..priorityClassName} {..imagePullSecrets[0].name} {..nodeAffinity..key} "+
				"{..topologySpreadConstraints[*].topologyKey} {..topologySpreadConstraints[0].labelSelector.matchLabels.gatehouse\\.dev/instance}", "d edge registry edge rack gw")
		writes := ns.watchWrites()
		gwi.forceSync()
		expectNoWrites(t, childWrites(writes()))

		gwi.patch(`{"spec":{"service":{"labels":null},"pod":{"annotations":null}}}`)
		gwi.awaitField("service/gw", "{.metadata.labels.a}", "")
		gwi.awaitField("deployment/gw", "{.spec.template.metadata.annotations.c}", "")

		gwi.patch(`{"spec":{"service":{"loadBalancerClass":"example.com/other"}}}`)
		contains(t, gwi.await("Reconciled", "False", "Invalid").Message, "loadBalancerClass", "may not change")
	})

	parallel(t, "an image needs a listed repository", func(t *testing.T, ns *namespace) {
		gwi := ns.createIdleInstance("gw")
		for _, image := range []string{"example.com/mine:1", "localhost/gatehouse-envoy-mine:1", "localhost/gatehouse-envoy/mine:1", "localhost/gatehouse-envoy:5000/mine"} {
			gwi.patch(`{"spec":{"pod":{"envoyImage":%q}}}`, image)
			contains(t, gwi.await("Reconciled", "False", "ImageNotAllowed").Message, "--allowed-envoy-repositories")
			gwi.awaitField("deployment/gw", "{.spec.template.spec.containers[0].image}", envoyImage)
		}
		ns.kubectl("delete", "deployment/gw")
		gwi.await("Available", "False", "Pending")
		gwi.patch(`{"spec":{"pod":{"envoyImage":%q}}}`, otherEnvoy)
		gwi.awaitField("deployment/gw", "{.spec.template.spec.containers[0].image}", otherEnvoy)
	})

	parallel(t, "with no CPU limit the workers do not follow the node", func(t *testing.T, ns *namespace) {
		pod := ns.startInstance(1, "sized").readyPods()[0]
		contains(t, commandLine(t, pod), "--concurrency 2 ", `"maxHeapSizeBytes":"536870912"`)
		wait.For(t, func() error {
			_, stats, err := fetch("http://" + pod.Status.PodIP + ":19001/stats/prometheus")
			return wait.That(seriesIn(stats, "envoy_overload_envoy_resource_monitors_fixed_heap_pressure{}") >= 0,
				"no heap pressure in the metrics (%v)", err)
		})
	})
}
