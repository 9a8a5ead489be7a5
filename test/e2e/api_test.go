//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/test/wait"
)

var applyStdin = []string{"apply", "-f", "-"}

func manifest(name, spec string) string {
	return fmt.Sprintf("apiVersion: gatehouse.dev/v1alpha1\nkind: GatewayInstance\nmetadata: {name: %q}\nspec: %s\n", name, spec)
}

func TestAPI(t *testing.T) {
	defaultOperator.deploy(t)

	parallel(t, "the minimal example answers at its Service's name", func(t *testing.T, ns *namespace) {
		ns.kubectl("apply", "-f", root+"/manifests/examples/hello.yaml")
		ns.kubectl("wait", "--for=condition=Ready", "--timeout=90s", "gwi/hello")
		url := "http://hello." + ns.name + ".svc"
		wait.For(t, func() error {
			out, err := tryKubectl("", "exec", "client", "--", "curl", "-sS", "--max-time", "2", url+"/any/path")
			return wait.That(err == nil && out == "hello\n", "curl says %q", out)
		})

		table := ns.kubectl("get", "gwi")
		if !regexp.MustCompile(`NAME +DESIRED +READY-REPLICAS +READY +ADDRESS +AGE\nhello +1 +1 +True +` + url + ` +\d`).MatchString(table) {
			t.Errorf("kubectl get gwi:\n%s", table)
		}
		gwi := ns.instance("hello")
		for _, name := range []string{"Reconciled", "Available", "Programmed", "Saved"} {
			gwi.await(name, "True", "")
		}
		if instance := gwi.get(); instance.Status.ObservedGeneration != 1 || len(instance.Finalizers) > 0 || gwi.condition("Registered").Type != "" {
			t.Errorf("with no registry: finalizers %v, status %+v", instance.Finalizers, instance.Status)
		}
		for _, volume := range gwi.readyPods()[0].Spec.Volumes {
			if volume.Projected != nil {
				t.Errorf("the proxy has an API token in volume %s", volume.Name)
			}
		}
		gwi.awaitEvent("Ready")
		ns.expectNoLoggedErrors()
	})

	parallel(t, "every field is explained", func(t *testing.T, ns *namespace) {
		for _, path := range []string{"", ".spec", ".spec.service", ".spec.pod", ".spec.pod.resources", ".spec.pod.resources.limits", ".status", ".status.proxy"} {
			if out := ns.kubectl("explain", "gwi"+path); strings.Contains(out, "<no description>") || !strings.Contains(out, "FIELDS:") {
				t.Errorf("kubectl explain gwi%s:\n%s", path, out)
			}
		}
	})

	parallel(t, "invalid input is refused with the field's name and changes nothing", func(t *testing.T, ns *namespace) {
		gwi := ns.startInstance(1, "as it was")
		expectNoRestart := gwi.watchRestarts()
		for _, name := range []string{"a.b", "1gw", "gw-", strings.Repeat("a", 64)} {
			ns.expectRefusal(manifest(name, "{}"), applyStdin, "metadata.name")
		}
		ns.expectRefusal(manifest("a.b", "{}"), applyStdin, "also the Service's name", "at most 63")

		for _, bad := range []struct{ spec, rule string }{
			{`{"replicas":-1}`, "greater than or equal to 0"},
			{`{"message":"` + strings.Repeat("x", 65537) + `"}`, "65536 bytes"},
			{`{"message":"` + strings.Repeat("é", 32769) + `"}`, "65536 bytes"},
			// Values that Go cannot decode, or would take too long to decode.
			{`{"replicas":2147483648}`, "2147483647"},
			{`{"pod":{"resources":{"limits":{"cpu":"1e1.5"}}}}`, "number of cores"},
			{`{"pod":{"resources":{"requests":{"memory":"1e999999999"}}}}`, "number of bytes"},
			{`{"pod":{"resources":{"requests":{"memory":"-1Gi"}}}}`, "number of bytes"},
			{`{"pod":{"topologySpreadConstraints":[{"topologyKey":"a","whenUnsatisfiable":"ScheduleAnyway","maxSkew":4294967296}]}}`, "2147483647"},
			{`{"pod":{"tolerations":[{"tolerationSeconds":1e19}]}}`, "tolerationSeconds"},
			// Attempts to gain privileges.
			{`{"pod":{"priorityClassName":"system-node-critical"}}`, "cluster's own"},
			{`{"pod":{"annotations":{"container.apparmor.security.beta.kubernetes.io/envoy":"unconfined"}}}`, "AppArmor"},
			{`{"pod":{"labels":{"gatehouse.dev/instance":"other"}}}`, "reserved"},
			{`{"service":{"annotations":{"gatehouse.dev/from-spec":"label:theirs"}}}`, "reserved"},
			{`{"service":{"type":"ExternalName"}}`, "Unsupported value"},
			{`{"pod":{"labels":{"a b":"c"}}}`, "qualified names"},
			{`{"pod":{"labels":{"a":"b c"}}}`, "spec.pod.labels.a"},
			{`{"service":{"loadBalancerClass":"x"}}`, "need type LoadBalancer"},
			{`{"service":{"type":"LoadBalancer","loadBalancerSourceRanges":["10.0.0.1"]}}`, "CIDR"},
		} {
			ns.expectRefusal(manifest("gw", bad.spec), []string{"apply", "--server-side", "--force-conflicts", "-f", "-"}, bad.rule)
		}
		for _, field := range []string{"hostNetwork: true", "serviceAccountName: x", "containers: []", "volumes: []", "securityContext: {}"} {
			ns.expectRefusal(manifest("new", "{pod: {"+field+"}}"), applyStdin, "unknown field")
		}
		ns.expectRefusal("", []string{"scale", "gwi/gw", "--replicas=4"}, "at most 3")
		ns.expectRefusal("", []string{"patch", "gwi/gw", "--subresource=status", "--type=json", "-p",
			`[{"op":"replace","path":"/status/conditions/0/lastTransitionTime","value":"2026-01-01t00:00:00z"}]`}, "status.conditions")

		if generation := gwi.get().Generation; generation != 1 {
			t.Errorf("the generation is %d", generation)
		}
		expectNoRestart()
		check(t, gwi.allPodsServe("as it was"))
	})

	parallel(t, "a name of 63 characters works", func(_ *testing.T, ns *namespace) {
		gwi := ns.createInstance(strings.Repeat("a", 63), spec{Message: new("long")})
		gwi.awaitReady()
		gwi.awaitMessage("long")
	})

	parallel(t, "the platform team sets the replica limit", func(t *testing.T, ns *namespace) {
		const limit = "gatehouse.dev/max-replicas"
		// Paused, so that no pod starts.
		ns.expectRefusal(manifest("gw", "{replicas: 4}"), applyStdin, "spec.replicas is 4", "at most 3", limit)
		ns.apply(manifest("gw", "{replicas: 3, paused: true}"))
		ns.expectRefusal("", []string{"scale", "gwi/gw", "--replicas=4"}, "at most 3", limit)
		ns.kubectl("scale", "gwi/gw", "--replicas=0")

		scaleTo := func(replicas, want string) {
			t.Helper()
			wait.Within(t, 20*time.Second, func() error {
				out, _ := ns.tryKubectl("", "scale", "gwi/gw", "--replicas="+replicas, "--dry-run=server")
				return wait.That(strings.Contains(out, want), "kubectl scale says %s", out)
			})
		}
		kubectl(t, "annotate", "namespace", ns.name, limit+"=10")
		scaleTo("11", "at most 10")
		ns.kubectl("scale", "gwi/gw", "--replicas=10")

		kubectl(t, "annotate", "--overwrite", "namespace", ns.name, limit+"=many")
		scaleTo("11", "not a whole number")
		gwi := ns.instance("gw")
		ns.kubectl("scale", "gwi/gw", "--replicas=9")
		gwi.setMessage("a lowered limit blocks no other change, no status write and no deletion")
		gwi.await("Paused", "True", "")
		gwi.delete()
		gwi.awaitGone()
	})

	parallel(t, "the view and edit roles cover GatewayInstance", func(t *testing.T, ns *namespace) {
		ns.kubectl("create", "rolebinding", "view", "--clusterrole=view", "--user=viewer")
		ns.kubectl("create", "rolebinding", "edit", "--clusterrole=edit", "--user=editor")
		wait.For(t, func() error {
			out, err := ns.tryKubectl(manifest("gw", "{replicas: 0}"), "--as=editor", "apply", "-f", "-")
			return wait.That(err == nil, "%s", out)
		})
		ns.kubectl("--as=editor", "scale", "gwi/gw", "--replicas=0")
		ns.kubectl("--as=viewer", "get", "gwi/gw")
		ns.expectRefusal("", []string{"--as=viewer", "delete", "gwi/gw"}, "forbidden")
		ns.expectRefusal("", []string{"--as=editor", "patch", "gwi/gw", "--subresource=status", "--type=merge", "-p",
			`{"status":{"proxy":{"envoyImage":"mine"}}}`}, "forbidden")
		ns.kubectl("--as=editor", "delete", "gwi/gw")
	})
}
