package plugin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func ingressObject(name, class, annotations, more string) string {
	annotations = strings.ReplaceAll(annotations, "~", "nginx.ingress.kubernetes.io/")
	return fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, annotations: {%s}}, spec: {%s ingressClassName: %s, "+
		"rules: [{host: %[1]s.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}]}}]}}", name, annotations, more, class)
}

const (
	shopService   = "{kind: Service, metadata: {name: shop}, spec: {clusterIP: 192.0.2.9, ports: [{port: 80, protocol: TCP}]}}"
	servesIngress = "ingress: {classes: [gatehouse, nginx], allowSnippets: true}, " + ready
)

func TestCheckAndRenderUnderstandIngresses(t *testing.T) {
	valid := ingressObject("shop", "gatehouse", "", "")
	protected := ingressObject("shop", "gatehouse", "~auth-type: basic, ~auth-secret: users", "tls: [{hosts: [shop.test], secretName: cert}],")
	sharing := func(spec string) string {
		return valid + "\n" + apiObject("GatewayInstance", "gw", spec) + apiObject("Gateway", "edge", "{gatewayClassName: gatehouse, "+
			"listeners: [{name: http, port: 80, protocol: HTTP}], infrastructure: {parametersRef: {group: gatehouse.dev, kind: GatewayInstance, name: gw}}}") +
			"---\n{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: gatehouse}, spec: {controller: gatehouse.dev/ingress, " +
			"parameters: {apiGroup: gatehouse.dev, kind: GatewayInstance, scope: Namespace, namespace: default, name: gw}}}"
	}
	for _, c := range []struct {
		files, args, want string
		fails             bool
	}{
		{files: valid, want: "No problems found in 2 objects"},
		{files: valid, args: "render", want: "Ingress/default/shop/0"},
		{files: protected, want: "Ingress default/shop: auth-secret: ", fails: true},
		{files: protected, args: "check --assume-secrets", want: "No problems"},
		{files: ingressObject("shop", "gatehouse", "~limit-rate: '1'", ""), want: "warning: limit-rate"},
		{files: ingressObject("shop", "nginx", "", ""), want: "warning: it is not checked"},
		{files: ingressObject("shop", "nginx", "", ""), args: "check --ingress-adopt-classes=nginx", want: "No problems"},
		{files: strings.Replace(valid, "number: 80", "number: 81", 1), want: "has no TCP port 81", fails: true},
		{files: strings.Replace(valid, "pathType: Prefix, ", "", 1), want: "spec.rules[0].http.paths[0].pathType", fails: true},
		{files: strings.Replace(valid, "networking.k8s.io/v1", "extensions/v1beta1", 1), want: "use networking.k8s.io/v1", fails: true},
		{files: sharing("{ingress: {shareWithGateway: true}}"), want: "No problems"},
		{files: sharing("{}"), want: "needs spec.ingress.shareWithGateway", fails: true},
		{files: sharing("{ingress: {configMap: none}}"), want: "default/none", fails: true},
	} {
		inDirectory(t, "f", service+"---\n"+c.files)
		args := strings.Fields(c.args)
		if len(args) == 0 {
			args = []string{"check"}
		}
		if out, _, err := run(append(args, "-f", "f")...); !strings.Contains(out, c.want) || (err != nil) != c.fails {
			t.Errorf("%s\ngives %.500q and %v, want %q", c.files, out, err, c.want)
		}
	}
}

func TestStatusAndExplainUnderstandIngresses(t *testing.T) {
	server := newAPIServer(t, instanceObject("", servesIngress), shopService, shopEndpoints,
		ingressObject("shop", "nginx", `~configuration-snippet: "rewrite ^/a /b break;"`, ""),
		ingressObject("firewall", "gatehouse", "~enable-modsecurity: 'true'", ""), ingressObject("foreign", "other", "", ""))
	if only := server.run("status", "ingress/shop"); strings.Contains(only.stdout, "firewall") || !strings.Contains(only.stdout, "team/shop") {
		t.Errorf("the status of one Ingress is\n%s", only.stdout)
	}
	status := server.run("status", "shop")
	status.wantOutputContains("1 item needs attention", "IngressClass gatehouse, nginx", "✓ Ingress team/shop  shop.test\n", "✗ Ingress team/firewall  firewall.test  enable-modsecurity: ")
	if strings.Contains(status.stdout, "foreign") {
		t.Error("the status shows an Ingress of another class")
	}
	server.run("status", "foreign").wantError(`no instance serves the IngressClass "other"`)
	server.run("explain", "shop", "shop.test/a").wantOutputContains("Forwarded to team/shop:80, with the path /b\n", "Ingress/team/shop/0")
	server.put(instanceObject("paused: true", servesIngress))
	server.run("status", "gw").wantOutputContains("… Ingress team/shop")
}

func TestMigrateReport(t *testing.T) {
	snippet := ingressObject("snippet", "nginx", "~configuration-snippet: 'deny all;', ~use-regex: 'true', ~enable-cors: 'true'", "")
	server := newAPIServer(t, shopService, snippet, ingressObject("foreign", "other", "~enable-modsecurity: 'true'", ""),
		"{kind: ConfigMap, metadata: {namespace: ingress-nginx, name: ingress-nginx-controller}, data: {hsts: 'false'}}")
	migrate := func(args ...string) commandResult {
		return server.run(append([]string{"migrate", "report"}, args...)...)
	}
	result := migrate()
	result.wantError("something would break in 1 of 2 objects")
	result.wantOutputContains("✓ ConfigMap ingress-nginx/ingress-nginx-controller\n    Same         hsts\n", "✗ Ingress team/snippet\n    Closed       configuration-snippet: ",
		"--ingress-allow-snippets", "\n    Differs      use-regex: ", "\n    Same         enable-cors\n")
	migrate("--ingress-allow-snippets").wantError("")
	migrate("--configmap=a/b").wantError("a/b")
	migrate("-n", "empty").wantError("found no Ingress")
	migrate("-n", "empty", "-A").wantOutputContains("Ingress team/snippet")
	migrate("--class=").wantError("--class names no class")
	server.put(instanceObject("", servesIngress))
	migrate("-o", "json").wantOutputContains(`"breaks": false`)

	server.stdin = service + "---\n" + snippet
	migrate("-f", "-").wantError("something would break in 1 of 1 object")
	server.stdin = "kind: ["
	migrate("-f", "-").wantError("the files have 1 error")
}

func TestMigrateCompare(t *testing.T) {
	respond := func(status int) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	old := respond(http.StatusUnauthorized)
	server := newAPIServer(t, ingressObject("shop", "nginx", "", ""))
	migrate := func(args ...string) commandResult {
		return server.run(append([]string{"migrate", "compare", "--rate=200", old}, args...)...)
	}
	migrate(old).wantOutput("The answers to 4 requests are the same\n")
	result := migrate(respond(http.StatusOK))
	result.wantError("the answers differ for 4 of 4 requests")
	result.wantOutputContains("✗ HEAD http://shop.test/  (Ingress team/shop)\n    status: \"401\" became \"200\"\n")
	migrate(old, "--dry-run").wantOutputContains("GET http://shop.test/gatehouse-compare\n")
	migrate(old, "--max-requests=3").wantError("need 4 requests")
	migrate(old, "--rate=0").wantError("--rate must be")
	migrate("http://a").wantError("is not an address")
}
