package manifest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/resource"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/translate"
)

const (
	gatehouseAPI = "gatehouse.dev/v1alpha1"
	gatewayAPI   = "gateway.networking.k8s.io/v1"
)

// document returns a YAML document. The rest is a list of further top-level fields.
func document(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\n%s\n", apiVersion, kind, name, rest)
}

func readText(t *testing.T, text string) *Set {
	return Read(t.Context(), resource.FilenameOptions{Filenames: []string{"-"}}, strings.NewReader(text), "team")
}

func names(set *Set) []string {
	var names []string
	for _, object := range set.Objects {
		names = append(names, translate.RefTo(object).String())
	}
	slices.Sort(names)
	return names
}

func TestInvalidDocumentsAreReported(t *testing.T) {
	instance := func(rest string) string { return document(gatehouseAPI, "GatewayInstance", "a", rest) }
	for name, c := range map[string]struct{ text, want string }{
		"no objects":    {text: "# nothing", want: "the files contain no objects"},
		"syntax error":  {text: "# one\n---\na: b\n c: d", want: "the document from line 2: yaml: line 4"},
		"duplicate key": {text: instance("spec:\n  paused: true\n  paused: false"), want: `lines 6 and 7 both have the key "paused"`},
		"no kind":       {text: "apiVersion: v1\nstringData: {password: hunter2}", want: "Object 'Kind' is missing"},
		"no apiVersion": {text: "{kind: Secret, metadata: {name: a}}", want: "Secret team/a: the object has no apiVersion"},
		"misspelt kind": {text: document(gatewayAPI, "HttpRoute", "a", ""), want: `unknown kind "HttpRoute": did you mean "HTTPRoute"?`},
		"wrong group":   {text: document("gatehouse.io/v1", "GatewayInstance", "a", ""), want: "has no such kind: use " + gatehouseAPI},
		"misspelt field": {
			text: instance("spec: {pod: {tolerations: [{efect: a}]}}"),
			want: `unknown field "spec.pod.tolerations[0].efect": did you mean "effect"?`,
		},
		"unknown built-in field": {text: document("v1", "Service", "a", "spec: {prots: []}"), want: `unknown field "spec.prots"`},
		"wrong built-in type":    {text: document("v1", "Service", "a", "spec: {ports: 80}"), want: "cannot unmarshal number"},
		"schema violation":       {text: instance("spec: {replicas: -1}"), want: "spec.replicas: Invalid value: -1"},
		"CEL rule":               {text: instance("spec: {service: {loadBalancerClass: a}}"), want: "type LoadBalancer"},
		"invalid name":           {text: document("v1", "Secret", "A_B", ""), want: "metadata.name: Invalid value"},
	} {
		t.Run(name, func(t *testing.T) {
			set := readText(t, c.text)
			if len(set.Refusals) != 1 || len(set.Objects) != 0 {
				t.Fatalf("got findings %v and objects %v, want one finding only", set.Refusals, names(set))
			}
			got := set.Refusals[0].Object + ": " + set.Refusals[0].Message
			if !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
				t.Errorf("got %q, want %q and no password", got, c.want)
			}
		})
	}
}

func TestOnlyRelevantObjectsAreKept(t *testing.T) {
	set := readText(t, document("apps/v1", "Deployment", "a", "")+
		document("networking.istio.io/v1", "Gateway", "a", "")+
		document("v1", "Secret", "encrypted", "sops: {}")+
		document("v1", "Namespace", "a, namespace: ignored", "")+
		document("v1", "ConfigMap", "a, namespace: other", "")+
		document("v1", "ConfigMap", "'', generateName: b-", "")+
		document(gatewayAPI+"beta1", "HTTPRoute", "a", "spec: {}\nstatus: {ignored: true}"))
	want := []string{"ConfigMap other/a", "ConfigMap team/b-xxxxx", "HTTPRoute team/a", "Namespace a"}
	if got := names(set); !slices.Equal(got, want) || len(set.Refusals) > 0 {
		t.Errorf("got %v with findings %v, want %v", got, set.Refusals, want)
	}
}

func TestDefaults(t *testing.T) {
	set := readText(t, document("v1", "Service", "a", "spec: {ports: [{port: 80}]}")+
		document("v1", "Secret", "a, uid: kept, creationTimestamp: '2030-01-01T00:00:00Z'", "stringData: {key: value}")+
		document(gatewayAPI, "HTTPRoute", "a", "spec: {}"))
	if len(set.Objects) != 3 {
		t.Fatal(set.Refusals)
	}
	service := set.Objects[0].(*corev1.Service)
	secret := set.Objects[1].(*corev1.Secret)
	route := set.Objects[2].(*gatewayv1.HTTPRoute)
	if service.Spec.ClusterIP == "" || service.Spec.Ports[0].TargetPort.IntVal != 80 {
		t.Errorf("the Service lacks its defaults: %v", service.Spec)
	}
	if secret.Type != corev1.SecretTypeOpaque || string(secret.Data["key"]) != "value" {
		t.Errorf("the Secret lacks its defaults: %v", secret)
	}
	if got := *route.Spec.Rules[0].Matches[0].Path.Value; got != "/" {
		t.Errorf("the route's default path is %q", got)
	}
	if secret.UID != "kept" || service.UID == "" || service.UID == route.UID {
		t.Errorf("got UIDs %q, %q and %q", service.UID, secret.UID, route.UID)
	}
	if !secret.CreationTimestamp.Before(&route.CreationTimestamp) || !route.CreationTimestamp.Equal(&service.CreationTimestamp) {
		t.Error("new objects must share a creation time that is later than an exported object's")
	}
}

func TestLaterDuplicateWins(t *testing.T) {
	set := readText(t, document("v1", "ConfigMap", "a", "data: {key: first}")+document("v1", "ConfigMap", "a", "data: {key: second}"))
	if len(set.Objects) != 1 || set.Objects[0].(*corev1.ConfigMap).Data["key"] != "second" {
		t.Errorf("got %v, want only the second object", set.Objects)
	}
	if len(set.Refusals) != 1 || !strings.Contains(set.Refusals[0].Message, "replaces this one") {
		t.Errorf("got findings %v", set.Refusals)
	}
}

func TestSources(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, document("v1", "Namespace", "remote", ""))
	}))
	defer server.Close()
	t.Chdir(t.TempDir())
	for path, text := range map[string]string{
		"dir/a.yaml":                document("v1", "Namespace", "a", ""),
		"dir/notes.txt":             "not YAML: [",
		"dir/sub/b.json":            `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "b"}}`,
		"custom/c.yaml":             document("v1", "Namespace", "c", ""),
		"custom/kustomization.yaml": "resources: [c.yaml]",
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, c := range map[string]struct {
		file, kustomize string
		recursive       bool
		want, wantErr   string
	}{
		"a directory":               {file: "dir", want: "a"},
		"a directory, recursively":  {file: "dir", recursive: true, want: "a b"},
		"a URL":                     {file: server.URL, want: "remote"},
		"a kustomization":           {kustomize: "custom", want: "c"},
		"a kustomization as a file": {file: "custom", want: "c", wantErr: "pass its directory with -k"},
		"a missing kustomization":   {kustomize: "dir", wantErr: "unable to find"},
		"a missing file":            {file: "missing.yaml", wantErr: "no such file"},
	} {
		t.Run(name, func(t *testing.T) {
			options := resource.FilenameOptions{Filenames: strings.Fields(c.file), Kustomize: c.kustomize, Recursive: c.recursive}
			set := Read(t.Context(), options, nil, "team")
			if got := strings.ReplaceAll(strings.Join(names(set), " "), "Namespace ", ""); got != c.want {
				t.Errorf("got objects %q, want %q", got, c.want)
			}
			if (len(set.Refusals) > 0) != (c.wantErr != "") || !strings.Contains(fmt.Sprint(set.Refusals), c.wantErr) {
				t.Errorf("got findings %v, want %q", set.Refusals, c.wantErr)
			}
		})
	}
}

func TestDidYouMean(t *testing.T) {
	for typed, want := range map[string]string{
		"replcas":   `: did you mean "replicas"?`,
		"REPLICAS":  `: did you mean "replicas"?`,
		"pasued":    `: did you mean "paused"?`,
		"replicate": `: did you mean "replicas"?`,
		"repli":     "",
	} {
		if got := didYouMean(typed, []string{"paused", "replicas"}); got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}

func TestABuiltInKindUnderAMistypedAPIVersionIsReported(t *testing.T) {
	for text, want := range map[string]string{
		document("networking.k8.io/v1", "Ingress", "a", ""):                      "use networking.k8s.io/v1",
		document("networking/v1", "IngressClass", "a", ""):                       "use networking.k8s.io/v1",
		document("apps/v1", "Service", "a", ""):                                  "use v1",
		document("core/v1", "Secret", "a", ""):                                   "use v1",
		document("v1beta1", "ConfigMap", "a", ""):                                "use v1",
		document("serving.knative.dev/v1", "Service", "a", ""):                   "",
		document("config.openshift.io/v1", "Ingress", "a", ""):                   "",
		document("networking.internal.knative.dev/v1alpha1", "Ingress", "a", ""): "",
	} {
		set := readText(t, text)
		if (len(set.Refusals) > 0) != (want != "") || !strings.Contains(fmt.Sprint(set.Refusals), want) {
			t.Errorf("got findings %v, want %q, for\n%s", set.Refusals, want, text)
		}
	}
}

func TestServicesAndNamespacesNeedADNSLabelAsTheirName(t *testing.T) {
	for kind, want := range map[string]int{"Service": 1, "Namespace": 1, "Secret": 0, "ConfigMap": 0} {
		for _, name := range []string{"shop.v2", strings.Repeat("a", 64)} {
			if set := readText(t, document("v1", kind, name, "")); len(set.Refusals) != want {
				t.Errorf("%s %s has the findings %v, want %d", kind, name, set.Refusals, want)
			}
		}
	}
}

func TestAFileNameMayBeAPattern(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, name := range map[string]string{"a.yaml": "a", "b.yaml": "b", "[a].yml": "literal", "a.yml": "other"} {
		if err := os.WriteFile(path, []byte(document("v1", "Namespace", name, "")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for pattern, want := range map[string]string{"*.yaml": "a b", "[a].yml": "literal", "*.json": ""} {
		set := Read(t.Context(), resource.FilenameOptions{Filenames: []string{pattern}}, nil, "team")
		got := strings.ReplaceAll(strings.Join(names(set), " "), "Namespace ", "")
		if got != want || (len(set.Refusals) > 0) != (want == "") {
			t.Errorf("%s gives the objects %q and the findings %v, want %q", pattern, got, set.Refusals, want)
		}
	}
}

func TestAnErrorInJSONIsReportedLateInALongFile(t *testing.T) {
	const object = `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}}` + "\n"
	set := readText(t, strings.Repeat("# a comment\n", 5000)+"---\n"+object+strings.Replace(object, `"a"`, `"b"`, 1)+"}\n")
	if len(set.Refusals) != 1 || set.Refusals[0].Object != "the document from line 5001" {
		t.Errorf("got findings %v", set.Refusals)
	}
}
