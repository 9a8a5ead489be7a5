package ingress_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/objects"
)

func TestAnotherNamespaceCannotBecomeTheAuthorizer(t *testing.T) {
	for host, want := range map[string]string{"authorizer.sso.svc.cluster.local": "sso", "login.example.com": "", "login.test": "closed", "own.test": "ns"} {
		c := withFixtures("")
		ingresses.Add(c, "login", "own.test", "", "/ login")
		ingresses.Add(c, "app", "a.test", "auth-url: 'http://"+host+"/check'", "/ web")
		ingresses.Add(c, "other/thief", host, "", "/ yes")
		got := "closed"
		if rule := ruleNamed(ingresses.Translate(c, permissive), "Ingress/ns/app/0"); !rule.Closed {
			got = rule.Nginx.Subrequest.Backend.Name.Namespace
		}
		if got != want {
			t.Errorf("the authorizer %s is in %q, want %q", host, got, want)
		}
	}
}

func TestAProtectedPathThatRE2CannotMatchOutranksShorterOnes(t *testing.T) {
	c := withFixtures("")
	ingresses.Add(c, "open", "a.test", "", "/ web", "/api/v1 web")
	ingresses.Add(c, "admin", "a.test", ingresses.Password+", use-regex: 'true'", "/api/v[0-9]+/admin(?!/health) web")
	hosts := ingresses.Translate(c, permissive).Ports[0].Servers[0].Hosts
	if first := hosts[len(hosts)-1].Routes[0].Rule; first.Name != "Ingress/ns/admin/0" || !first.Closed {
		t.Errorf("the first rule is %s", first.Name)
	}
}

func TestARestrictionThatCannotBeAppliedLeavesNoWayAround(t *testing.T) {
	c := withFixtures("")
	ingresses.Add(c, "owner", "a.test", "auth-tls-secret: ns/none", "/ web")
	ingresses.Add(c, "other/guest", "a.test", "", "/guest web")
	ingresses.Add(c, "open", "b.test", "", "/ web")
	ingresses.Add(c, "huge", "b.test", ingresses.Password, slices.Repeat([]string{"/admin missing"}, 2001)...)
	ingresses.Add(c, "stream", "c.test", "ssl-passthrough: 'true'", "/ web")
	ingresses.Add(c, "listed", "c.test", "whitelist-source-range: 10.0.0.0/8", "/admin web")
	result := ingresses.Translate(c, permissive)
	for _, name := range []string{"Ingress/other/guest/0", "Ingress/ns/open/0"} {
		if !ruleNamed(result, name).Closed {
			t.Errorf("%s is open", name)
		}
	}
	if slices.ContainsFunc(result.Ports[1].Servers, func(server model.Server) bool { return len(server.Forward) > 0 }) {
		t.Error("ssl-passthrough avoids the address list of a path")
	}
}

func TestABackendThatOnlyGatehouseRefusesBreaks(t *testing.T) {
	c := withFixtures("")
	c.Add(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "missing"}, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "a.example.org"}})
	ingresses.Add(c, "app", "a.test", "", "/ missing")
	if got := attention(ingresses.Translate(c, permissive)); !strings.HasPrefix(got, "Refused backend") {
		t.Errorf("the findings are %q", got)
	}
}

func TestANamespaceCannotTakeAnAuthorizerWithAPublicName(t *testing.T) {
	for host, want := range map[string]string{"shop.dev": "ns", "shop.dev.svc": "dev", "shop.dev.svc.example.org": "closed", "cart.dev": "closed"} {
		c := withFixtures("")
		ingresses.Add(c, "login", "shop.dev", "", "/ login")
		ingresses.Add(c, "app", "a.test", "auth-url: 'http://"+host+"/check'", "/ web")
		ingresses.AddService(c, "dev", "shop")
		ingresses.AddService(c, "dev", "cart")
		got := "closed"
		if rule := ruleNamed(ingresses.Translate(c, permissive), "Ingress/ns/app/0"); !rule.Closed {
			got = rule.Nginx.Subrequest.Backend.Name.Namespace
		}
		if got != want {
			t.Errorf("the authorizer %s is in %q, want %q", host, got, want)
		}
	}
}

func TestAPathUnderGlobalAuthThatCannotBeMatchedIsClosed(t *testing.T) {
	c := ingresses.WithSettings("global-auth-url: 'http://login.ns.svc/check'")
	ingresses.AddService(c, "", "login")
	ingresses.Add(c, "open", "a.test", "enable-global-auth: 'false'", "/ web")
	ingresses.Add(c, "admin", "a.test", "use-regex: 'true'", "/api/v[0-9]+/admin(?!/health) web")
	if rule := ruleNamed(ingresses.Translate(c, permissive), "Ingress/ns/admin/0"); rule == nil || !rule.Closed {
		t.Errorf("the rule is %+v", rule)
	}
}

func translateWithin(c *objects.Cluster, limit int64) (result *ingress.Result, served []string) {
	environment := ingresses.Environment(c)
	environment.Limits.Proxy = limit
	result = ingress.Translate(ingress.Parse(ingresses.Input(c, permissive), nil), environment, nil)
	for _, report := range result.Reports {
		if report.Served {
			served = append(served, report.Ingress.Name)
		}
	}
	return result, served
}

func numberedPaths(prefix string, count int, service string) (paths []string) {
	for i := range count {
		paths = append(paths, fmt.Sprintf("/%s%d %s", prefix, i, service))
	}
	return paths
}

func TestACopyOfARefusedIngressIsRefusedToo(t *testing.T) {
	c := withFixtures("")
	ingresses.Add(c, "other/modest", "b.test", "", "/ web")
	for i := range 5 {
		paths := numberedPaths("p", 500, "web")
		ingresses.Add(c, fmt.Sprint("copy", i), "a.test", "upstream-vhost: "+strings.Repeat("a", 16000), paths...)
	}
	ingresses.Add(c, "protected", "a.test", ingresses.Password, "/admin web")
	result, served := translateWithin(c, 100<<20)
	if !slices.Equal(served, []string{"modest"}) {
		t.Errorf("%v are served", served)
	}
	if got := attention(result); !strings.Contains(got, "The older Ingress does not fit") {
		t.Errorf("the small Ingress has the findings %q", got)
	}
}

func TestHostsBeneathAWildcardAreChargedToTheirOwnNamespace(t *testing.T) {
	c := withFixtures("")
	c.Add(certs.New("wildcard", certs.Options{}, "*.example.com").Secret("ns", "wildcard"))
	ingresses.Add(c, "owner", "*.example.com", "", "/ web").Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{"*.example.com"}, SecretName: "wildcard"}}
	guest := ingresses.Add(c, "other/guest", "h.example.com", "", "/ web")
	for i := range 1900 {
		guest.Spec.Rules = append(guest.Spec.Rules, networkingv1.IngressRule{Host: fmt.Sprintf("h%d.example.com", i)})
	}
	if _, served := translateWithin(c, 200<<20); !slices.Equal(served, []string{"owner"}) {
		t.Errorf("%v are served", served)
	}
}

func TestFarTooManyPathsAreRefusedUnread(t *testing.T) {
	c := withFixtures("")
	ingresses.Add(c, "open", "a.test", "", "/ web")
	ingresses.Add(c, "other/modest", "a.test", "", "/modest web")
	for i := range 30 {
		ingresses.Add(c, fmt.Sprint("large", i), "a.test", "", numberedPaths(fmt.Sprint(i, "-"), 2000, "missing")...)
	}
	ingresses.Add(c, "protected", "a.test", ingresses.Password, numberedPaths("admin", 2000, "missing")...)
	result, served := translateWithin(c, 100<<20)
	if !slices.Contains(served, "modest") || slices.Contains(served, "large29") || ruleNamed(result, "Ingress/other/modest/0").Closed {
		t.Errorf("%v are served", served)
	}
	if !ruleNamed(result, "Ingress/ns/open/0").Closed {
		t.Error("the requests of the protected Ingress reach an open path")
	}
}

func TestAHostWhoseClientCheckDoesNotFitIsClosed(t *testing.T) {
	c := withFixtures("")
	ingresses.Add(c, "open", "a.test", "", "/ web")
	paths := numberedPaths("p", 500, "web")
	ingresses.Add(c, "mutual", "a.test", "auth-tls-secret: ns/ca, upstream-vhost: "+strings.Repeat("a", 16000), paths...)
	if result, served := translateWithin(c, 100<<20); slices.Contains(served, "mutual") || !ruleNamed(result, "Ingress/ns/open/0").Closed {
		t.Errorf("%v are served, and the host is open", served)
	}
}

func TestARefusedExpressionStillTakesItsRequests(t *testing.T) {
	c := withFixtures("")
	ingresses.Add(c, "open", "a.test", "", "/ web", "/a/longer/open/path web")
	paths := append(numberedPaths("p", 500, "web"), "/admin(/|$)(.*) web")
	ingresses.Add(c, "admin", "a.test", ingresses.Password+", use-regex: 'true', upstream-vhost: "+strings.Repeat("a", 16000), paths...)
	result, served := translateWithin(c, 100<<20)
	hosts := result.Ports[0].Servers[0].Hosts
	routes := hosts[len(hosts)-1].Routes
	if !slices.Equal(served, []string{"open"}) || routes[0].Rule.Name != "Ingress/ns/open/1" || routes[0].Rule.Closed {
		t.Fatalf("%v are served, and the first rule is %+v", served, routes[0].Rule)
	}
	if second := routes[1]; !second.Rule.Closed || second.Match.Path.Kind != model.Regex {
		t.Errorf("the second route is %s, with %+v", second.Rule.Name, second.Match.Path)
	}
}

func TestAProtectedIngressWithoutAPlaceholderClosesItsNamespace(t *testing.T) {
	c := withFixtures("")
	ingresses.Add(c, "open", "a.test", "ssl-passthrough: 'true'", "/ web")
	ingresses.Add(c, "other/guest", "a.test", "", "/guest web")
	ingresses.Add(c, "admin", "a.test", ingresses.Password, numberedPaths(strings.Repeat("a", 3000), 1500, "web")...)
	result, served := translateWithin(c, 40<<20)
	if slices.Contains(served, "admin") || ruleNamed(result, "Ingress/ns/admin/0") != nil {
		t.Fatalf("%v are served, or the placeholder fits", served)
	}
	if !ruleNamed(result, "Ingress/ns/open/0").Closed || ruleNamed(result, "Ingress/other/guest/0").Closed {
		t.Error("other paths than those of its namespace are closed")
	}
	if slices.ContainsFunc(result.Ports[1].Servers, func(server model.Server) bool { return len(server.Forward) > 0 }) {
		t.Error("ssl-passthrough avoids the closed paths")
	}
}

func TestAStricterClientCheckThanTheHostsClosesItsPaths(t *testing.T) {
	const ca = "auth-tls-secret: ns/ca, "
	for _, c := range []struct {
		older, newer string
		closed       bool
	}{
		{"auth-tls-verify-client: optional", "auth-tls-verify-client: 'on'", true},
		{"auth-tls-verify-client: 'on'", "auth-tls-verify-client: optional", false},
		{"auth-tls-verify-client: 'on'", "auth-tls-match-cn: CN=admin", true},
		{"auth-tls-match-cn: CN=admin", "auth-tls-match-cn: CN=admin", false},
	} {
		cluster := withFixtures("")
		ingresses.Add(cluster, "older", "a.test", ca+c.older, "/ web")
		ingresses.Add(cluster, "newer", "a.test", ca+c.newer, "/admin web")
		result := ingresses.Translate(cluster, permissive)
		if ruleNamed(result, "Ingress/ns/newer/0").Closed != c.closed || ruleNamed(result, "Ingress/ns/older/0").Closed {
			t.Errorf("%+v: the findings are %q", c, attention(result))
		}
	}
}

func TestTwoIngressesMayHaveTheSameCAInDifferentSecrets(t *testing.T) {
	for otherCA, closed := range map[string]bool{"copy": false, "different": true} {
		c := withFixtures("")
		same := certs.New("ca", certs.Options{})
		c.Add(same.Secret("ns", "original"))
		c.Add(same.Secret("ns", "copy"))
		c.Add(certs.New("other", certs.Options{}).Secret("ns", "different"))
		ingresses.Add(c, "older", "a.test", "auth-tls-secret: ns/original", "/ web")
		ingresses.Add(c, "newer", "a.test", "auth-tls-secret: ns/"+otherCA, "/admin web")
		if result := ingresses.Translate(c, permissive); ruleNamed(result, "Ingress/ns/newer/0").Closed != closed {
			t.Errorf("with the Secret %s, the findings are %q", otherCA, attention(result))
		}
	}
}

func TestAnOmittedHostDoesNotFallToAnOpenOne(t *testing.T) {
	for _, wider := range []string{"*.a.test", ""} {
		c := withFixtures("")
		ingresses.Add(c, "open", wider, "", "/ web")
		ingresses.Add(c, "huge", "admin.a.test", ingresses.Password, slices.Repeat([]string{"/admin missing"}, 2001)...)
		if !ruleNamed(ingresses.Translate(c, permissive), "Ingress/ns/open/0").Closed {
			t.Errorf("the host %q is open", wider)
		}
	}
}

func TestALongHostInAURLHoldsUpNoOtherIngress(t *testing.T) {
	for _, key := range []string{"auth-url", "mirror-target"} {
		c := withFixtures("")
		ingresses.Add(c, "app", "a.test", key+": 'https://web.ns.svc."+strings.Repeat("a", 300)+".local/'", "/ web")
		result := ingresses.Translate(c, permissive)
		if _, err := envoy.Build(model.Instance{Families: model.Families{IPv4: true}, Ports: result.Ports}); err != nil {
			t.Errorf("%s: %v", key, err)
		}
		if !strings.Contains(attention(result), key) {
			t.Errorf("%s: the findings are %q", key, attention(result))
		}
	}
}

func TestAnIngressWithoutAHostSetsNoCiphersForOthers(t *testing.T) {
	c := withFixtures("")
	ingresses.Add(c, "any", "", "ssl-ciphers: AES128-SHA", "/ web")
	result := ingresses.Translate(c, permissive)
	if ciphers := result.Ports[1].Servers[0].TLS.Settings.Ciphers; slices.Equal(ciphers, []string{"AES128-SHA"}) || !strings.Contains(attention(result), "ssl-ciphers") {
		t.Errorf("the default server has %q, and the findings are %q", ciphers, attention(result))
	}
}

func TestAHostRedirectsItsRootOnce(t *testing.T) {
	c := withFixtures("")
	for i, root := range []string{"/one", "/one", "/two"} {
		ingresses.Add(c, fmt.Sprint("app", i), "a.test", "app-root: "+root, fmt.Sprintf("/%d web", i))
	}
	result := ingresses.Translate(c, permissive)
	if steps := ruleNamed(result, "Ingress/ns/app0/0").Nginx.ServerSteps; len(steps) != 1 || strings.Count(attention(result), "Ignored app-root") != 1 {
		t.Errorf("the host has %d steps, and the findings are %q", len(steps), attention(result))
	}
}

func TestACanaryThatTakesRequestsIsNotReportedAsClosed(t *testing.T) {
	c := withFixtures("")
	ingresses.Add(c, "main", "a.test", "", "/ web")
	ingresses.Add(c, "canary", "a.test", "canary: 'true', canary-weight: '50', configuration-snippet: 'deny all;'", "/ web")
	if got := attention(ingresses.Translate(c, ingress.Options{})); !strings.HasPrefix(got, "Ignored configuration-snippet") {
		t.Errorf("the findings are %q", got)
	}
}

func TestAFindingRevealsNothingOfAnotherNamespacesService(t *testing.T) {
	findings := func(exists bool) string {
		c := withFixtures("")
		if exists {
			c.Add(&corev1.Service{
				ObjectMeta: metav1.ObjectMeta{Namespace: "other", Name: "db"},
				Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "private.example.org"},
			})
		}
		ingresses.Add(c, "app", "a.test", "mirror-target: 'http://db.other.svc:5432/'", "/ web")
		return attention(ingresses.Translate(c, permissive))
	}
	if with, without := findings(true), findings(false); with != without || with == "" {
		t.Errorf("the findings are %q with the Service, and %q without", with, without)
	}
}

func TestPlaceholdersDisplaceNoOtherNamespace(t *testing.T) {
	c := withFixtures("")
	// Without their Secret these are closed, so each costs as much as its placeholder.
	for i := range 100 {
		ingresses.Add(c, fmt.Sprint("closed", i), fmt.Sprintf("h%d.test", i), "auth-type: basic, auth-secret: none", numberedPaths("p", 30, "web")...)
	}
	ingresses.Add(c, "other/modest", "b.test", "", numberedPaths("p", 20, "web")...)
	const limit = 50 << 20
	result, served := translateWithin(c, limit)
	if !slices.Contains(served, "modest") || !slices.Contains(served, "closed0") || slices.Contains(served, "closed99") {
		t.Errorf("%v are served", served)
	}
	if allowed := int64(limit*85/100-16<<20) * 105 / 100; result.Memory.Proxy > allowed {
		t.Errorf("the Ingresses take %d bytes, and the budget with its reserve is %d", result.Memory.Proxy, allowed)
	}
}

func TestFindingsAboutDefaultBackendsHaveAFixedOrder(t *testing.T) {
	c := withFixtures("")
	for _, name := range []string{"older", "newer"} {
		spec := &ingresses.Add(c, name, "a.test", "", "/"+name+" web").Spec
		spec.DefaultBackend = &spec.Rules[0].HTTP.Paths[0].Backend
		for i := range 30 {
			spec.Rules = append(spec.Rules, networkingv1.IngressRule{Host: fmt.Sprintf("h%d.test", i)})
		}
	}
	first := ingresses.Translate(c, permissive).Reports[1].Findings
	if second := ingresses.Translate(c, permissive).Reports[1].Findings; len(first) == 0 || !slices.Equal(first, second) {
		t.Errorf("the findings are %v, and then %v", first, second)
	}
}

type secretCounter struct {
	ingress.Objects
	reads int
}

func (c *secretCounter) Secret(name types.NamespacedName) *corev1.Secret {
	c.reads++
	return c.Objects.Secret(name)
}

func TestTheEntriesOfTLSAreReadOnceForAllHosts(t *testing.T) {
	const count = 100
	c := withFixtures("")
	c.Add(certs.New("last", certs.Options{}, "*.TEST").Secret("ns", "last"))
	spec := &ingresses.Add(c, "app", "a.test", "", "/ web").Spec
	for i := range count {
		spec.Rules = append(spec.Rules, networkingv1.IngressRule{Host: fmt.Sprintf("h%d.test", i)})
		spec.TLS = append(spec.TLS, networkingv1.IngressTLS{SecretName: fmt.Sprint("missing", i)})
	}
	spec.TLS = append(spec.TLS, networkingv1.IngressTLS{SecretName: "last"})
	environment := ingresses.Environment(c)
	counter := &secretCounter{Objects: environment.Objects}
	environment.Objects = counter
	result := ingress.Translate(ingress.Parse(ingresses.Input(c, permissive), nil), environment, nil)
	if servers := len(result.Ports[1].Servers); counter.reads > len(spec.TLS) || servers != len(spec.Rules)+1 {
		t.Errorf("Secrets were read %d times for %d servers", counter.reads, servers)
	}
}

func TestAConfigMapOfHeadersIsNotParsedAgain(t *testing.T) {
	c := withFixtures("")
	c.Add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "added"}, Data: map[string]string{"x-a": "b"}})
	ingresses.Add(c, "app", "a.test", "custom-headers: ns/added", "/ web")
	parsed := ingress.Parse(ingresses.Input(c, permissive), nil)
	first := ingress.Translate(parsed, ingresses.Environment(c), nil)
	second := ingress.Translate(parsed, ingresses.Environment(c), first)
	valueIn := func(result *ingress.Result) *model.TemplatePart {
		return &ruleNamed(result, "Ingress/ns/app/0").Nginx.ResponseEdits[0].Value[0]
	}
	if valueIn(first) != valueIn(second) {
		t.Error("the second translation has its own copy of the header")
	}
}

func TestTheClientCAOfARuleWithoutAHostReachesNoOtherHost(t *testing.T) {
	c := withFixtures("")
	ingresses.Add(c, "mutual", "", "auth-tls-secret: ns/ca", "/ web")
	ingresses.Add(c, "other/open", "open.test", "", "/ web")
	asks := map[string]bool{}
	for _, server := range ingresses.Translate(c, permissive).Ports[1].Servers {
		asks[server.Name] = server.TLS.ClientCA != nil
	}
	if want := map[string]bool{model.AnyHost: true, "open.test": false}; !maps.Equal(asks, want) {
		t.Errorf("the servers ask for a certificate as in %v, want %v", asks, want)
	}
}
