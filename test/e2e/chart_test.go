//go:build e2e

package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/diff"
	"sigs.k8s.io/yaml"
)

var helmLabels = []string{"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "app.kubernetes.io/version", "helm.sh/chart"}

// objectsIn parses YAML documents. It omits Helm's labels, and Namespaces, which Helm creates through a flag.
func objectsIn(t *testing.T, documents string) map[string]*unstructured.Unstructured {
	objects := map[string]*unstructured.Unstructured{}
	for document := range strings.SplitSeq(documents, "\n---\n") {
		object := &unstructured.Unstructured{}
		check(t, yaml.Unmarshal([]byte(document), &object.Object))
		if kind := object.GetKind(); kind != "" && kind != "Namespace" {
			// The chart and the kustomization order the parts of this name differently.
			name := strings.NewReplacer("gatehouse-teams-classes", "gatehouse-classes-teams").Replace
			check(t, yaml.Unmarshal([]byte(name(document)), &object.Object))
			for _, labels := range [][]string{{"metadata", "labels"}, {"spec", "template", "metadata", "labels"}} {
				for _, key := range helmLabels {
					unstructured.RemoveNestedField(object.Object, append(labels, key)...)
				}
			}
			if len(object.GetLabels()) == 0 {
				object.SetLabels(nil)
			}
			objects[kind+" "+object.GetNamespace()+"/"+object.GetName()] = object
		}
	}
	return objects
}

func TestTheChartEqualsTheKustomization(t *testing.T) {
	withDNS := t.TempDir()
	manifests := must(filepath.Rel(withDNS, must(filepath.Abs(root+"/manifests"))(t)))(t)
	check(t, os.WriteFile(withDNS+"/kustomization.yaml",
		[]byte(`{resources: [`+manifests+`], components: [`+manifests+`/dns], patches: [{target: {kind: Deployment}, patch: '[
		{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--dns-server=a"},
		{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--dns-zone=b"}]'}]}`), 0o600))

	for directory, flags := range map[string]string{
		root + "/manifests":           "gatehouse -n gatehouse-system",
		root + "/hack/local/operator": "gatehouse -n gatehouse-system -f " + root + "/hack/local/values.yaml",
		withDNS:                       "gatehouse -n gatehouse-system --set dns.server=a,dns.zone=b",
		root + "/manifests/namespaced": "gatehouse-teams -n gatehouse-teams " +
			"--set namespaces={team-a,team-b},clusterResources=false,controllerName=gatehouse.dev/teams,gatewayClass=gatehouse-teams",
	} {
		want := objectsIn(t, kubectl(t, "kustomize", directory))
		got := objectsIn(t, run(t, "helm", append(append([]string{"template"}, strings.Fields(flags)...), root+"/manifests/helm")...))
		if names := slices.Sorted(maps.Keys(got)); len(want) < 8 || !slices.Equal(names, slices.Sorted(maps.Keys(want))) {
			t.Fatalf("%s: the chart has %v, and kustomize %v", directory, names, slices.Sorted(maps.Keys(want)))
		}
		for name := range want {
			if asJSON(t, got[name]) != asJSON(t, want[name]) {
				t.Errorf("%s, %s:\n%s", directory, name, diff.Diff(want[name], got[name]))
			}
		}
	}

	contains(t, run(t, "helm", "template", root+"/manifests/helm", "--set", "allowedExternalNames={a.test,*.b.test}"), "--allowed-external-names=a.test,*.b.test")

	for value, want := range map[string]string{"replcas=1": "replcas", "gatewayServiceType=Odd": "gatewayServiceType", "dns.server=a": "go together"} {
		if out, err := exec.CommandContext(ctx, "helm", "template", root+"/manifests/helm", "--set", value).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s gives (%v) %.200s", value, err, out)
		}
	}
}

func TestTheChartAsADependency(t *testing.T) {
	parent := t.TempDir()
	check(t, os.CopyFS(parent+"/charts/gatehouse", os.DirFS(root+"/manifests/helm")))
	check(t, os.WriteFile(parent+"/Chart.yaml", []byte(`{apiVersion: v2, name: platform, version: 1.0.0,
		dependencies: [{name: gatehouse, version: 0.0.0, condition: gatehouse.enabled}]}`), 0o600))
	check(t, os.WriteFile(parent+"/values.yaml", []byte(`{global: {team: a}, gatehouse: {enabled: true,
		podAnnotations: {example.com/note: "yes"}, podLabels: {tier: edge, app.kubernetes.io/name: other}, commonLabels: {team: a},
		affinity: {nodeAffinity: {}}, topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}],
		serviceMonitor: {enabled: true, labels: {release: prometheus}}, omitProxyUserID: true, proxyPullSecret: registry}}`), 0o600))

	rendered := run(t, "helm", "template", "platform", parent, "-n", "system")
	objects := objectsIn(t, rendered)
	contains(t, rendered, "helm.sh/chart: gatehouse-0.0.0", "app.kubernetes.io/instance: platform")
	contains(t, asJSON(t, objects["Deployment system/gatehouse"]), `"annotations":{"example.com/note":"yes"}`,
		`"labels":{"app.kubernetes.io/name":"gatehouse","team":"a","tier":"edge"}`, `"affinity":{"nodeAffinity":{}}`, `"topologyKey":"zone"`,
		`"--omit-proxy-user-id=true"`, `"--proxy-pull-secret-file=/etc/gatehouse-pull-secret/.dockerconfigjson"`, `"secretName":"registry"`)
	contains(t, asJSON(t, objects["ServiceMonitor system/gatehouse"]), `"release":"prometheus"`, `"port":"metrics"`)

	if off := run(t, "helm", "template", parent, "--set", "gatehouse.enabled=false"); strings.TrimSpace(off) != "" {
		t.Errorf("the disabled chart renders %.200s", off)
	}
	if out, err := exec.CommandContext(ctx, "helm", "template", root+"/manifests/helm", "--kube-version", "1.31.0").CombinedOutput(); err == nil {
		t.Errorf("the chart accepts Kubernetes 1.31: %.200s", out)
	}
}
