package translate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

const (
	onWeb      = "{kind: HTTPRoute, name: web}"
	oidcClient = "clientID: a, secretRef: {name: credentials}"
)

// policyMessages returns the messages of all conditions of the TrafficPolicy p.
func policyMessages(result *translate.Result) (text string) {
	ref := translate.Ref{Kind: translate.KindTrafficPolicy, NamespacedName: types.NamespacedName{Namespace: "ns", Name: "p"}}
	for _, condition := range result.Verdicts[ref].Parents[0].Conditions {
		text += condition.Message + "\n"
	}
	return text
}

func TestAnInvalidSignInPolicyClosesItsRouteAndSaysWhy(t *testing.T) {
	const empty = "{kind: Secret, metadata: {name: empty}}"
	for sections, want := range map[string]string{
		"oidc: {issuer: 'https://a.test', clientID: a, secretRef: {name: empty}}":                            "has no entry client-secret",
		"oidc: {issuer: 'https://a.test:99999', " + oidcClient + "}":                                         "out of range",
		"oidc: {issuer: 'https://a.test/%zz', " + oidcClient + "}":                                           "not a valid URL",
		"oidc: {issuer: 'https://a.test', callbackPath: /a/../b, " + oidcClient + "}":                        "callbackPath",
		"oidc: {issuer: 'https://a.test', logoutPath: /oauth2/callback, " + oidcClient + "}":                 "must differ",
		"oidc: {issuer: 'https://a.test', caConfigMap: none, " + oidcClient + "}":                            "ConfigMap ns/none",
		"oidc: {issuer: 'http://a.test', backendRef: {namespace: b, name: a, port: 80}, " + oidcClient + "}": "No ReferenceGrant allows TrafficPolicies",
		"externalAuth: {backendRef: {namespace: b, name: a, port: 80}}":                                      "No ReferenceGrant allows TrafficPolicies",
	} {
		result := translateWeb(empty, policy("p", onWeb, sections))
		if got := policyMessages(result); !strings.Contains(got, want) || !rulesOf(result)[webRule].Closed || result.Agents.Authenticates {
			t.Errorf("%s gives %s", sections, got)
		}
	}
}

func TestAServiceInAnotherNamespaceNeedsAGrantForPolicies(t *testing.T) {
	const service = "{kind: Service, metadata: {namespace: auth, name: sso}, spec: {clusterIP: 10.0.0.9, ports: [{port: 80}]}}"
	const ref = "backendRef: {namespace: auth, name: sso, port: 80}"
	for group, permitted := range map[string]bool{"gatehouse.dev": true, "gateway.networking.k8s.io": false} {
		grant := `{kind: ReferenceGrant, metadata: {namespace: auth, name: g},
			spec: {from: [{group: ` + group + `, kind: TrafficPolicy, namespace: ns}], to: [{group: "", kind: Service}]}}`
		sections := "externalAuth: {" + ref + ", signInURL: '/in?to='}, oidc: {issuer: 'http://sso', " + ref + ", " + oidcClient + "}"
		guards := rulesOf(translateWeb(service, grant, policy("p", onWeb, sections)))[webRule].Guards
		if (guards != nil) != permitted {
			t.Fatalf("a grant for the group %s gives %+v", group, guards)
		}
		if permitted && (guards.External.Backend.Grant == nil || guards.External.Backend.Authorizer.SignInURL != "/in?to=" ||
			len(guards.OIDC.Grants) != 1 || guards.OIDC.Settings.Provider.Via != "10.0.0.9:80") {
			t.Errorf("got %+v and %+v", guards.External.Backend, guards.OIDC)
		}
	}
}

func TestTwoNamespacesNeverShareTheBackendOfAGrant(t *testing.T) {
	manifests := `{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]}}
---
{kind: Service, metadata: {namespace: auth, name: sso}, spec: {clusterIP: 10.0.0.9, ports: [{port: 80}]}}`
	protocols := map[string]string{"team": "GRPC", "team-grpc": "HTTP"}
	for namespace, protocol := range protocols {
		manifests += fmt.Sprintf(`
---
{kind: ReferenceGrant, metadata: {namespace: auth, name: %[1]s},
  spec: {from: [{group: gatehouse.dev, kind: TrafficPolicy, namespace: %[1]s}], to: [{group: "", kind: Service}]}}
---
{kind: HTTPRoute, metadata: {namespace: %[1]s, name: web}, spec: {parentRefs: [{namespace: ns, name: gw}], hostnames: [%[1]s.test],
  rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]}}
---
{kind: TrafficPolicy, metadata: {namespace: %[1]s, name: p},
  spec: {targetRefs: [{kind: HTTPRoute, name: web}], externalAuth: {protocol: %[2]s, backendRef: {namespace: auth, name: sso, port: 80}}}}`,
			namespace, protocol)
	}
	rules := rulesOf(translate.Translate(objects.Parse(manifests).Load(), nil, time.Now()))
	for namespace := range protocols {
		if backend := rules["HTTPRoute/"+namespace+"/web/0"].Guards.External.Backend; backend.Grant.FromNamespace != namespace {
			t.Errorf("namespace %s has the backend %s, which depends on the grant %+v", namespace, backend.Name, backend.Grant)
		}
	}
}

func TestOneNamespaceCannotTakeEveryProbe(t *testing.T) {
	var documents []string
	for i := range 40 {
		name := fmt.Sprint("r", i)
		sections := fmt.Sprintf("oidc: {issuer: 'https://%d.test', %s}", i/2, oidcClient)
		documents = append(documents, httpRoute(name, "{name: a, port: 80}"), policy(name, "{kind: HTTPRoute, name: "+name+"}", sections))
	}
	if providers := translateWeb(documents...).Agents.Providers; len(providers) != 16 || providers[15].Issuer != "https://15.test" {
		t.Errorf("got %+v", providers)
	}
}

func TestExemptPaths(t *testing.T) {
	for paths, want := range map[string]string{"[/acme/]": "/acme", "[/]": "", "[/acme, /a//b]": ""} {
		result := translateWeb(gatewayPolicy("p", "exemptPaths: "+paths+", "+examples("basicAuth", "httpsRedirect")))
		host := result.Ports[0].Servers[0].Hosts[0]
		exempt := host.ExemptPaths()
		if host.Guards == nil || exempt != host.HTTPSRedirect.Exempt || exempt.Includes("/acme/x") != (want != "") ||
			strings.Contains(policyMessages(result), "exemptPaths: ") != (want == "") {
			t.Errorf("%s gives %+v and %s", paths, exempt, policyMessages(result))
		}
	}
}

func TestRateLimitStore(t *testing.T) {
	pair := certs.New("store", certs.Options{})
	resolve := func(address string, data map[string][]byte) model.AgentNeeds {
		input := newCluster(httpGateway).Load()
		input.UseRateLimitStoreOf(&v1alpha1.GatewayInstance{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ns", UID: "uid"},
			Spec:       v1alpha1.GatewayInstanceSpec{RateLimitStore: &v1alpha1.RateLimitStore{Address: address, SecretRef: &v1alpha1.SecretReference{Name: "s"}}},
		})
		if data != nil {
			input.Secrets[input.DataRefs[0].NamespacedName] = &corev1.Secret{Data: data}
		}
		return translate.Translate(input, nil, time.Now()).Agents
	}
	store := resolve("a:1", map[string][]byte{"password": []byte("\uFEFFhunter2\r\n"), "ca.crt": pair.Certificate}).Store
	if store.Password != "hunter2" || !store.TLS || store.Timeout != 5*time.Millisecond || store.KeyPrefix != "gatehouse:uid:" {
		t.Errorf("got %+v", store)
	}
	for want, needs := range map[string]model.AgentNeeds{
		"out of range":        resolve("a:99999", nil),
		"does not exist":      resolve("a:1", nil),
		"none of the entries": resolve("a:1", map[string][]byte{"redis-password": []byte("hunter2")}),
		"no PEM certificate":  resolve("a:1", map[string][]byte{"ca.crt": []byte("hunter2")}),
		"not a key pair":      resolve("a:1", map[string][]byte{"tls.crt": pair.Certificate}),
		"the limit is 16384":  resolve("a:1", map[string][]byte{"password": []byte(strings.Repeat("hunter2", 3000))}),
	} {
		if needs.Store != nil || !strings.Contains(needs.StoreProblem, want) || strings.Contains(needs.StoreProblem, "hunter2") {
			t.Errorf("got %q, want %q", needs.StoreProblem, want)
		}
	}
}

func TestTheCallbackHasOnlyThePoliciesThatAllItsRulesShare(t *testing.T) {
	const route = `{kind: HTTPRoute, metadata: {name: two}, spec: {parentRefs: [{name: gw}], hostnames: [two.test], rules: [
		{name: admin, matches: [{path: {value: /admin}}], backendRefs: [{name: a, port: 80}]}, {name: rest, backendRefs: [{name: a, port: 80}]}]}}`
	result := translateWeb(route, policy("p", "{kind: HTTPRoute, name: two}", "oidc: {issuer: 'https://a.test', "+oidcClient+"}"),
		policy("office", "{kind: HTTPRoute, name: two, sectionName: admin}", "addressRules: {allow: [10.0.0.0/8]}"))
	callbacks := 0
	for _, host := range result.Ports[0].Servers[0].Hosts {
		for _, route := range host.Routes {
			if route.Rule.SignIn && route.Rule.Guards.OIDC != nil && route.Rule.Guards.Addresses == nil {
				callbacks++
			}
		}
	}
	if callbacks != 2 {
		t.Errorf("%d of the callback and logout routes admit every address, want 2", callbacks)
	}
}

func TestTheCallbackOfAPolicyOnSeveralRulesAdmitsTheUsersOfEach(t *testing.T) {
	const route = `{kind: HTTPRoute, metadata: {name: two}, spec: {parentRefs: [{name: gw}], hostnames: [two.test], rules: [
		{name: admin, matches: [{path: {value: /admin}}], backendRefs: [{name: a, port: 80}]}, {name: rest, backendRefs: [{name: a, port: 80}]}]}}`
	const admin = "{kind: HTTPRoute, name: two, sectionName: admin}"
	const rest = "{kind: HTTPRoute, name: two, sectionName: rest}"
	for office, restricted := range map[string]bool{admin: false, admin + ", " + rest: true} {
		result := translateWeb(route, policy("p", admin+", "+rest, "oidc: {issuer: 'https://a.test', "+oidcClient+"}"),
			policy("office", office, "addressRules: {allow: [10.0.0.0/8]}"))
		callbacks := 0
		for _, host := range result.Ports[0].Servers[0].Hosts {
			for _, route := range host.Routes {
				if route.Rule.SignIn && route.Rule.Guards.OIDC != nil && (route.Rule.Guards.Addresses != nil) == restricted {
					callbacks++
				}
			}
		}
		if callbacks != 2 {
			t.Errorf("with address rules on %s, %d of the callback and logout routes are right, want 2", office, callbacks)
		}
	}
}
