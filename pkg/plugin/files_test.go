package plugin

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"gatehouse.dev/gatehouse/test/certs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// inDirectory changes to a new directory and writes the files, which are given as pairs of name and content.
func inDirectory(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	t.Setenv("KUBECONFIG", "none")
	for i := 0; i < len(files); i += 2 {
		must(0, os.MkdirAll(filepath.Dir(files[i]), 0o700))
		must(0, os.WriteFile(files[i], []byte(files[i+1]), 0o600))
	}
}

// run runs the plugin. If a file named "f" exists, its content is the standard input.
func run(args ...string) (out, errOut string, err error) {
	var stdout, stderr bytes.Buffer
	stdin, _ := os.ReadFile("f")
	command := New(genericiooptions.IOStreams{In: bytes.NewReader(stdin), Out: &stdout, ErrOut: &stderr})
	command.SetArgs(args)
	err = command.Execute()
	return stdout.String(), stderr.String(), err
}

func apiObject(kind, name, spec string) string {
	version := "gateway.networking.k8s.io/v1"
	if kind == "GatewayInstance" || kind == "TrafficPolicy" {
		version = "gatehouse.dev/v1alpha1"
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", version, kind, name, spec)
}

const service = "---\napiVersion: v1\nkind: Service\nmetadata: {name: shop}\nspec: {ports: [{port: 80}]}\n"

var (
	edge      = apiObject("Gateway", "edge", "{gatewayClassName: gatehouse, listeners: [{name: http, port: 80, protocol: HTTP}]}") + service
	httpsEdge = apiObject("Gateway", "edge", "{gatewayClassName: gatehouse, listeners: "+
		"[{name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}}]}") + service
	accessPolicies = apiObject("TrafficPolicy", "keys", "{targetRefs: [{kind: Gateway, name: edge}], apiKey: {secretRef: {name: keys}}}") +
		apiObject("TrafficPolicy", "users", "{targetRefs: [{kind: HTTPRoute, name: r}], basicAuth: {secretRef: {name: users}}}") +
		route("{backendRefs: [{name: shop, port: 80}]}")
)

func route(rule string) string {
	return apiObject("HTTPRoute", "r", "{parentRefs: [{name: edge}], rules: ["+rule+"]}")
}

func TestCheckNamesFileObjectAndCause(t *testing.T) {
	onInstance := func(name string) string {
		return apiObject("Gateway", name, "{gatewayClassName: gatehouse, listeners: [{name: a, port: 80, protocol: HTTP}], "+
			"infrastructure: {parametersRef: {group: gatehouse.dev, kind: GatewayInstance, name: i}}}")
	}
	for _, c := range []struct{ file, want string }{
		{
			apiObject("GatewayInstance", "i", "{replcas: 2}"),
			`GatewayInstance default/i: unknown field "spec.replcas": did you mean "replicas"?`,
		},
		{route("{backendRef: []}") + edge, `HTTPRoute default/r: unknown field "spec.rules[0].backendRef": did you mean "backendRefs"?`},
		{strings.Replace(service, "ports", "prots", 1), `Service default/shop: unknown field "spec.prots"`},
		{
			strings.Replace(apiObject("GatewayInstance", "i", "{}"), "name: i", "name: i, lables: {}", 1),
			`GatewayInstance default/i: unknown field "metadata.lables"`,
		},
		{apiObject("HttpRoute", "r", "{}"), `HttpRoute default/r: unknown kind "HttpRoute": did you mean "HTTPRoute"?`},
		{
			strings.Replace(apiObject("GatewayInstance", "i", "{}"), "v1alpha1", "v1", 1),
			`GatewayInstance default/i: apiVersion "gatehouse.dev/v1" has no such kind: use gatehouse.dev/v1alpha1`,
		},
		{apiObject("GatewayInstance", "i", "{replicas: -1}"), "GatewayInstance default/i: spec.replicas: Invalid value: -1"},
		{apiObject("GatewayInstance", "i", "{message: 42}"), "GatewayInstance default/i: spec.message: Invalid value"},
		{apiObject("GatewayInstance", "a.b", "{}"), "GatewayInstance default/a.b: Invalid value: metadata.name is also the Service's name"},
		{
			apiObject("GatewayInstance", "i", "{replicas: 4}"),
			"GatewayInstance default/i: spec.replicas is 4, and namespace default allows at most 3",
		},
		{apiObject("GatewayInstance", "i", "{pod: {envoyImage: odd/envoy}}"), "GatewayInstance default/i: ImageNotAllowed"},
		{
			apiObject("GatewayInstance", "i", "{}") + apiObject("GatewayInstance", "i", "{}"),
			"GatewayInstance default/i: an object with the same name in f.yaml replaces this one",
		},
		{
			apiObject("GatewayInstance", "i", "{}") + onInstance("b") + onInstance("a"),
			"Gateway default/b: InvalidParameters: GatewayInstance default/i serves Gateway a",
		},
		{
			strings.Replace(apiObject("GatewayInstance", "i", "{}"), ".dev", ".io", 1),
			`GatewayInstance default/i: apiVersion "gatehouse.io/v1alpha1" has no such kind`,
		},
		{"{kind: Secret, metadata: {name: s}}", "Secret default/s: the object has no apiVersion"},
		{
			apiObject("GatewayInstance", "shop", "{}") + service,
			"GatewayInstance default/shop: NameConflict: Service default/shop is in the files",
		},
		{apiObject("GatewayInstance", "a", "{}") + apiObject("GatewayInstance", "b", "{}")[4:], `the document from line 1: lines 2 and 6 both have the key "apiVersion"`},
		{service + "---\na: b\n c: d\n" + apiObject("GatewayInstance", "i", "{}"), "the document from line 6: yaml: line 8: "},
		{
			edge + apiObject("GatewayClass", "gatehouse", "{controllerName: gatehouse.dev/controller, parametersRef: {group: a, kind: A, name: a}}"),
			"GatewayClass gatehouse: InvalidParameters",
		},
		{
			apiObject("BackendTLSPolicy", "p", `{targetRefs: [{group: "", kind: Service, name: s}], validation: {hostname: a, wellKnownCACertificates: System}}`),
			"BackendTLSPolicy default/p: Service default/s is not in the files",
		},
		{
			apiObject("HTTPRoute", "r", "{parentRefs: [{group: example.com, kind: Mesh, name: m}]}") +
				apiObject("TrafficPolicy", "p", "{targetRefs: [{kind: HTTPRoute, name: r}], retry: {}}"),
			"TrafficPolicy default/p: the policy has no effect",
		},
		{httpsEdge, "Gateway default/edge: listener https: InvalidCertificateRef: Secret default/cert does not exist"},
		{strings.Replace(edge, "Name: gatehouse", "Name: gatehose", 1), `Gateway default/edge: its class "gatehose" is not in the files`},
		{route("{}"), "HTTPRoute default/r: Gateway default/edge is not in the files"},
		{
			edge + route("{backendRefs: [{name: shop, port: 81}]}"),
			"HTTPRoute default/r: BackendNotFound: Service default/shop has no TCP port 81",
		},
		{
			edge + route("{matches: [{path: {type: RegularExpression, value: '('}}]}"),
			"HTTPRoute default/r: UnsupportedValue: No rule is valid",
		},
		{
			edge + route("{matches: [{path: {value: /a//b}}]}"),
			"HTTPRoute default/r: spec.rules[0].matches[0].path: Invalid value: must not contain '//'",
		},
		{
			edge + apiObject("TrafficPolicy", "p", "{targetRefs: [{kind: Gateway, name: edge, sectionName: no-such}], retry: {}}"),
			"TrafficPolicy default/p: TargetNotFound",
		},
	} {
		inDirectory(t, "f.yaml", c.file)
		if out, _, err := run("check", "-f", "f.yaml"); err == nil || !strings.HasPrefix(out, "f.yaml: "+c.want) || strings.Count(out, "\n") != 1 {
			t.Errorf("got (%v)\n%swant one line: %s", err, out, c.want)
		}
	}
}

func TestCheckAcceptsValidManifests(t *testing.T) {
	for _, c := range []struct{ file, flag string }{
		{edge + route("{backendRefs: [{name: shop, port: 80}]}"), "-R"},
		{strings.ReplaceAll(edge+route("{backendRefs: [{name: shop, port: 80}]}"), "k8s.io/v1", "k8s.io/v1beta1"), "-R"},
		{httpsEdge + accessPolicies + "---\n{apiVersion: v1, kind: Secret, metadata: {name: keys}, sops: {}}", "--assume-secrets"},
		{edge + route("{backendRefs: [{name: shop, port: 80}]}") + apiObject("TrafficPolicy", "wide", "{targetRefs: [{kind: Gateway, name: edge}], retry: {}}") +
			apiObject("TrafficPolicy", "narrow", "{targetRefs: [{kind: HTTPRoute, name: r}], retry: {}}"), "-R"},
		{apiObject("GatewayInstance", "i", "{replicas: 4}"), "--max-replicas=4"},
		{apiObject("GatewayInstance", "i", "{replicas: 4}") + "---\napiVersion: v1\nkind: Namespace\nmetadata: {name: team, annotations: {gatehouse.dev/max-replicas: '4'}}", "-nteam"},
		{httpsEdge + apiObject("GatewayClass", "gatehouse", "{controllerName: example.com/other}"), "-R"},
		{"{apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {name: a}, spec: {servers: []}}", "-R"},
	} {
		inDirectory(t, "f.yaml", c.file)
		if out, _, err := run("check", "-f", "f.yaml", "-o", "json", c.flag); err != nil || out != "[]\n" {
			t.Errorf("%s\ngives (%v) %s", c.file, err, out)
		}
	}
}

func TestAllInputFormatsRenderTheSame(t *testing.T) {
	const (
		a     = "apiVersion: gatehouse.dev/v1alpha1\nkind: GatewayInstance\nmetadata: {name: a}\nspec:\n  message: |\n    é\n    two\n"
		aJSON = `{"apiVersion": "gatehouse.dev/v1alpha1", "kind": "GatewayInstance", "metadata": {"name": "a"}, "spec": {"message": "é\ntwo\n"}}`
		bJSON = `{"apiVersion": "gatehouse.dev/v1alpha1", "kind": "GatewayInstance", "metadata": {"name": "b"}, "spec": {"message": "é\ntwo\n"}}`
	)
	b := strings.Replace(a, "name: a", "name: b", 1)
	both := a + "---\n" + b
	inDirectory(t, "f", both)
	want, _, _ := run("render", "-f", "f")
	if strings.Count(want, base64.StdEncoding.EncodeToString([]byte("é\ntwo\n"))) != 2 {
		t.Fatalf("the messages are missing from %s", want)
	}
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(both, "\n", "\r\n"),
		"byte-order mark": "\uFEFF" + both,
		"UTF-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(both)),
		"comments":        "# first\n---\n" + a + "--- # next\n# nothing\n---\n" + b + "---\n",
		"JSON":            "\uFEFF" + aJSON + "\n" + bJSON,
		"list":            `{"apiVersion": "v1", "kind": "List", "items": [` + aJSON + "," + bJSON + "]}",
		"anchors":         "apiVersion: v1\nkind: List\nitems:\n- &a " + aJSON + "\n- {<<: *a, metadata: {name: b}}\n",
	} {
		inDirectory(t, "f", text)
		for _, file := range []string{"f", "-"} {
			if got, _, err := run("render", "-f", file); got != want || err != nil {
				t.Errorf("%s from %s gives (%v) %.200s", name, file, err, got)
			}
		}
	}
	inDirectory(t, "d/a.yml", a, "d/notes.txt", "no YAML: [", "d/sub/b.json", bJSON, "d/sub/b", b,
		"k/kustomization.yaml", "resources: [f.yaml]", "k/f.yaml", both)
	for _, args := range []string{"-R -f d", "-f d -f d/sub", "-f d/a.yml d/sub/b", "-k k"} {
		if got, _, err := run(strings.Fields("render " + args)...); got != want || err != nil {
			t.Errorf("%s gives (%v) %.200s", args, err, got)
		}
	}
}

func TestUnreadableFileDoesNotHideOtherFindings(t *testing.T) {
	inDirectory(t, "syntax.yaml", "a: b\n c: d", "kindless.yaml", "apiVersion: v1\nstringData: {password: hunter2}",
		"bad.yaml", route("{}"), "empty.yaml", "# nothing")
	out, _, err := run("check", "-f", "missing.yaml,syntax.yaml,kindless.yaml,bad.yaml")
	for _, want := range []string{
		"missing.yaml: no such file",
		"syntax.yaml: the document from line 1: yaml: line 2",
		"kindless.yaml: the document from line 1: Object 'Kind' is missing",
		"bad.yaml: HTTPRoute",
	} {
		if err == nil || !strings.Contains(out, want) || strings.Contains(out, "hunter2") {
			t.Errorf("want %s and no password, have (%v)\n%s", want, err, out)
		}
	}
	if out, _, err := run("check", "-f", "empty.yaml"); err == nil {
		t.Errorf("a file without objects passed the check: %s", out)
	}
}

func TestRenderRedacts(t *testing.T) {
	pair := certs.New("any", certs.Options{})
	const hash = "W6ph5Mm5Pz8GgiULbPgzG37mj9g="
	secret := func(name, more string) string {
		return fmt.Sprintf("---\napiVersion: v1\nkind: Secret\nmetadata: {name: %s}\n%s\n", name, more)
	}
	inDirectory(t, "f.yaml", httpsEdge+accessPolicies+secret("keys", "stringData: {ann: open-sesame}")+
		secret("users", "stringData: {auth: 'ann:{SHA}"+hash+"'}")+
		secret("cert", fmt.Sprintf("type: kubernetes.io/tls\nstringData: {tls.crt: %q, tls.key: %q}", pair.Certificate, pair.Key)))
	out, warnings, err := run("render", "-f", "f.yaml", "-o", "json")
	var all []struct {
		Name     string
		Children []struct{ Kind string }
	}
	if err != nil || warnings != "" || json.Unmarshal([]byte(out), &all) != nil ||
		fmt.Sprint(all) != "[{edge-gatehouse [{Service} {Secret} {Deployment}]}]" {
		t.Fatal(err, warnings, all)
	}
	for _, encoded := range regexp.MustCompile(`"[A-Za-z0-9+/=]{12,}"`).FindAllString(out, -1) {
		decoded, _ := base64.StdEncoding.DecodeString(strings.Trim(encoded, `"`))
		out += string(decoded)
	}
	for text, wanted := range map[string]bool{
		"open-sesame": false, hash: false, "PRIVATE KEY": false, "\x1f\x8b\x08": false,
		"BEGIN CERTIFICATE": true, "[redacted]": true, "HTTPRoute/default/r/0": true, "default/shop:80": true,
	} {
		if strings.Contains(out, text) != wanted {
			t.Errorf("%q should be there: %v", text, wanted)
		}
	}
}

func TestCountsInMessages(t *testing.T) {
	inDirectory(t, "one.yaml", service, "two.yaml", edge)
	for file, want := range map[string]string{"one.yaml": "in 1 object that", "two.yaml": "in 2 objects that"} {
		if out, _, err := run("check", "-f", file); err != nil || !strings.Contains(out, want) {
			t.Errorf("got %q (%v), want %q", out, err, want)
		}
	}
	_, _, err := run("render", "-f", "one.yaml,missing.yaml")
	if err == nil || !strings.Contains(err.Error(), "because of 1 error in") {
		t.Errorf("got error %v", err)
	}
}

func TestReplicaLimitMatchesAdmissionPolicy(t *testing.T) {
	policy := string(must(os.ReadFile("../../manifests/cluster/replica-policy.yaml")))
	if want := fmt.Sprintf("annotations['%s'] : '%d'", annotationMaxReplicas, defaultMaxReplicas); !strings.Contains(policy, want) {
		t.Errorf("the admission policy does not contain %s", want)
	}
}
