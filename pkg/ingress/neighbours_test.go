package ingress_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/ingresses"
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
