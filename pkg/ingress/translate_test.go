package ingress_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/recorded"
)

var permissive = ingress.Options{AllowSnippets: true, AllowedHosts: []string{"203.0.113.9", "*.example.com"}}

// attention returns the findings of the newest Ingress that need attention, as "VERDICT KEY: MESSAGE".
func attention(result *ingress.Result) string {
	var lines []string
	for _, finding := range result.Reports[len(result.Reports)-1].Findings {
		if finding.NeedsAttention() {
			lines = append(lines, fmt.Sprintf("%s %s: %s", finding.Verdict, finding.Key, finding.Message))
		}
	}
	return strings.Join(lines, "\n")
}

func ruleNamed(result *ingress.Result, name string) *model.Rule {
	for _, host := range result.Ports[0].Servers[0].Hosts {
		if i := slices.IndexFunc(host.Routes, func(route model.Route) bool { return route.Rule.Name == name }); i >= 0 {
			return host.Routes[i].Rule
		}
	}
	return nil
}

func withFixtures(settings string) *objects.Cluster {
	c := ingresses.WithSettings(settings)
	authority := certs.New("ca", certs.Options{}).Secret("ns", "ca")
	authority.Data["ca.crt"] = authority.Data["tls.crt"]
	c.Add(authority)
	revoking := authority.DeepCopy()
	revoking.Name = "revoking"
	revoking.Data["ca.crl"] = []byte("x")
	c.Add(revoking)
	c.Add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "headers"}, Data: map[string]string{"X-A": "b"}})
	ingresses.AddService(c, "sso", "authorizer")
	return c
}

func TestWhatRestrictsAccessIsAppliedOrClosesThePaths(t *testing.T) {
	for _, c := range []struct {
		annotations, settings string
		options               ingress.Options
		// want starts the findings. The paths must be closed exactly if it starts with Closed.
		want string
	}{
		{annotations: ingresses.Password},
		{annotations: "auth-type: basic, auth-secret: none", want: "Closed auth-secret"},
		{annotations: "auth-type: basic", want: "Closed auth-"},
		{annotations: "auth-type: digest, auth-secret: users", want: "Closed auth-type"},
		{annotations: "auth-type: basic, auth-secret: other/users", want: "Closed auth-secret: The affected paths respond with an error, because the Secret other/users is in another namespace"},
		{annotations: "auth-type: basic, auth-secret: ns/users"},
		{annotations: "whitelist-source-range: 10.0.0.0/33", want: "Closed whitelist-source-range"},
		{annotations: "enable-modsecurity: 'true'", want: "Closed enable-modsecurity"},
		{annotations: "enable-modsecurity: 'false'"},
		{annotations: "enable-modsecurity: 'true'", options: ingress.Options{WaivedAnnotations: []string{"ns/enable-modsecurity"}}, want: "Unsupported enable-modsecurity"},
		{annotations: "enable-modsecurity: 'true'", options: ingress.Options{WaivedAnnotations: []string{"other/enable-modsecurity"}}, want: "Closed"},
		{annotations: "configuration-snippet: 'deny all;'", want: "Closed configuration-snippet"},
		{annotations: "configuration-snippet: 'access_by_lua_block { }'", options: permissive, want: "Closed configuration-snippet"},
		{annotations: "server-snippet: 'if ('", options: permissive, want: "Closed server-snippet"},
		{annotations: "auth-url: 'http://authorizer.sso.svc.cluster.local/check', auth-proxy-set-headers: headers"},
		{annotations: "auth-url: 'https://login.example.com/check'", options: permissive},
		{annotations: "auth-url: 'http://203.0.113.9/check'", options: permissive},
		{annotations: "auth-url: 'https://login.example.com/check'", want: "Closed auth-url"},
		{annotations: "auth-url: 'http://127.0.0.1:9901/'", options: ingress.Options{AllowedHosts: []string{"127.0.0.1"}}, want: "Closed auth-url"},
		{annotations: "auth-url: 'http://169.254.169.254/'", options: ingress.Options{AllowedHosts: []string{"169.254.169.254"}}, want: "Closed auth-url"},
		{annotations: "auth-url: 'http://localhost/'", want: "Closed auth-url"},
		{annotations: "auth-url: 'http://$host/check'", want: "Closed auth-url"},
		{annotations: "mirror-target: 'http://127.0.0.1$request_uri'", want: "Unsupported mirror-target"},
		{annotations: "mirror-target: 'http://authorizer.sso.svc$request_uri'"},
		{annotations: "auth-tls-secret: ns/ca, auth-tls-match-cn: 'CN=a'"},
		{annotations: "auth-tls-secret: ns/none", want: "Closed auth-tls-secret"},
		{annotations: "auth-tls-secret: ns/revoking", want: "Closed auth-tls-secret"},
		{annotations: "backend-protocol: HTTPS, proxy-ssl-secret: ns/ca, proxy-ssl-verify: 'on', proxy-ssl-name: a"},
		{annotations: "backend-protocol: HTTPS, proxy-ssl-secret: ns/none", want: "Closed proxy-ssl-secret"},
		{annotations: "custom-headers: headers", settings: "add-headers: headers, global-auth-url: 'http://authorizer.sso.svc/'"},
		{settings: "block-user-agents: curl", want: "Closed ConfigMap block-user-agents"},
		{annotations: `server-snippet: "rewrite ^/v1(.*) $1; if ($uri ~ ^/admin) { return 403; }"`, options: permissive, want: "Closed server-snippet"},
		{annotations: `configuration-snippet: "more_clear_input_headers X-Auth-*;"`, options: permissive, want: "Closed configuration-snippet"},
		{annotations: "allowlist-source-range: 10.0.0.0/8, whitelist-source-range: 0.0.0.0/0", want: "Ignored whitelist-source-range"},
		{annotations: "app-root: /" + strings.Repeat("a", 17000), want: "Ignored app-root"},
		{annotations: "auth-url: 'http://authorizer.sso.svc/', auth-signin: /" + strings.Repeat("a", 16370), want: "Unsupported auth-signin"},
		{annotations: "rewrite-targte: /", want: "Ignored rewrite-targte"},
		{annotations: "limit-connections: '1'", want: "Unsupported limit-connections"},
	} {
		cluster := withFixtures(c.settings)
		ingresses.Add(cluster, "neighbour", "b.test", "", "/ web")
		ingresses.Add(cluster, "app", "a.test", c.annotations, "/ web")
		result := ingresses.Translate(cluster, c.options)
		got := attention(result)
		if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("{%s} has the findings %q, want %q", c.annotations, got, c.want)
		}
		if rule := ruleNamed(result, "Ingress/ns/app/0"); rule.Forwards() == strings.HasPrefix(c.want, "Closed") {
			t.Errorf("{%s} forwards: %v", c.annotations, rule.Forwards())
		}
		if !ruleNamed(result, "Ingress/ns/neighbour/0").Forwards() && c.settings == "" {
			t.Errorf("{%s} harms another Ingress", c.annotations)
		}
	}
}

func TestAnotherNamespaceCannotDecideForAHost(t *testing.T) {
	for annotations, want := range map[string]string{
		"server-snippet: 'return 403;'":            "Closed server-snippet",
		"server-snippet: 'broken {'":               "Closed server-snippet",
		"auth-tls-secret: guest/none":              "Closed auth-tls-secret",
		"app-root: /guest":                         "Unsupported app-root",
		"server-alias: c.test":                     "Unsupported server-alias",
		"ssl-passthrough: 'true'":                  "Unsupported ssl-passthrough",
		"canary: 'true', canary-weight: '100'":     "Unsupported canary",
		"permanent-redirect: 'https://evil.test/'": "",
	} {
		c := ingresses.WithSettings("")
		ingresses.Add(c, "owner", "a.test", "", "/ web")
		alone := ruleNamed(ingresses.Translate(c, permissive), "Ingress/ns/owner/0")
		ingresses.Add(c, "guest/app", "a.test", annotations, "/ web", "/guest web")
		result := ingresses.Translate(c, permissive)
		if got := attention(result); !strings.Contains(got, want) {
			t.Errorf("{%s} has the findings %q, want %q", annotations, got, want)
		}
		if !reflect.DeepEqual(alone, ruleNamed(result, "Ingress/ns/owner/0")) {
			t.Errorf("{%s} changes the owner's rule", annotations)
		}
	}
}

func TestAnIngressPastTheBudgetIsRefusedAndStaysClosed(t *testing.T) {
	c := ingresses.WithSettings("")
	var paths []string
	for i := range 300 {
		paths = append(paths, fmt.Sprintf("/p%d web%d", i, i))
	}
	ingresses.Add(c, "greedy", "a.test", "whitelist-source-range: '"+strings.Repeat("10.0.0.0/8,", 200)+"10.1.0.0/16'", paths...)
	ingresses.Add(c, "other/modest", "a.test", "", "/ web")
	environment := ingresses.Environment(c)
	environment.Limits.Proxy = 64 << 20
	result := ingress.Translate(ingress.Parse(ingresses.Input(c, permissive), nil), environment, nil)
	greedy := result.Reports[0]
	if greedy.Served || !slices.ContainsFunc(greedy.Findings, func(f nginx.Finding) bool { return f.Verdict == nginx.Refused }) {
		t.Errorf("the large Ingress has the findings %v", greedy.Findings)
	}
	if !ruleNamed(result, "Ingress/ns/greedy/7").Closed || !ruleNamed(result, "Ingress/other/modest/0").Forwards() {
		t.Error("its paths must be closed, and the other Ingress must be served")
	}
}

func TestASecondTranslationIsEqualToTheFirst(t *testing.T) {
	for _, batch := range recorded.Batches(recorded.Load("127.0.0.1", "203.0.113.9:80")) {
		c := recorded.Objects(batch)
		input := ingresses.Input(c, permissive)
		parsed := ingress.Parse(input, nil)
		first := ingress.Translate(parsed, ingresses.Environment(c), nil)
		input.Ingresses = slices.Clone(input.Ingresses)
		input.Ingresses[0] = input.Ingresses[0].DeepCopy()
		slices.Reverse(input.Ingresses)
		second := ingress.Translate(ingress.Parse(input, parsed), ingresses.Environment(c), first)
		if !reflect.DeepEqual(first.Ports, second.Ports) || !reflect.DeepEqual(first.Reports, second.Reports) {
			t.Errorf("the batch of %s has another translation", batch[0].Name)
		}
	}
}

func TestOnlyPermittedSecretsAreRead(t *testing.T) {
	c := ingresses.WithSettings("add-headers: headers")
	ingresses.Add(c, "app", "a.test", "auth-type: basic, auth-secret: other/users").Spec.TLS = []networkingv1.IngressTLS{{SecretName: "cert"}}
	for allowed, want := range map[bool]string{
		false: "[ConfigMap ns/headers Secret ns/cert]",
		true:  "[ConfigMap ns/headers Secret ns/cert Secret other/users]",
	} {
		var refs []string
		for _, ref := range ingress.Parse(ingresses.Input(c, ingress.Options{AllowCrossNamespaceSecrets: allowed}), nil).DataRefs() {
			refs = append(refs, ref.String())
		}
		slices.Sort(refs)
		if got := fmt.Sprint(refs); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
