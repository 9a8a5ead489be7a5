package translate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/objects"
)

func TestATenantCannotLoosenThePolicyOfItsClass(t *testing.T) {
	const (
		internal = "addressRules: {allow: [10.0.0.0/8], deny: [10.9.0.0/16]}"
		password = "basicAuth: {secretRef: {name: users}}"
	)
	for name, c := range map[string]struct{ class, tenant, want string }{
		"no policy of the tenant": {internal, "", "&{[10.0.0.0/8] [10.9.0.0/16]} limit=0 hops=0 tcp=open"},
		"a default is replaced":   {"maxRequestBytes: 5", "maxRequestBytes: 9, clientAddress: {trustedHops: 1}", "open limit=9 hops=1 tcp=open"},
		"a default applies":       {"maxRequestBytes: 5", "", "open limit=5 hops=0 tcp=open"},
		"address rules add up": {
			internal, "addressRules: {allow: [0.0.0.0/0, 10.1.0.0/16], deny: [10.2.0.0/16]}",
			"&{[10.0.0.0/8 10.1.0.0/16] [10.2.0.0/16 10.9.0.0/16]} limit=0 hops=0 tcp=open",
		},
		"address rules do not multiply": {
			"addressRules: {allow: [10.1.0.0/16, 10.2.0.0/16]}", "addressRules: {allow: [0.0.0.0/0, 10.0.0.0/8, 10.0.0.0/9]}",
			"&{[10.1.0.0/16 10.2.0.0/16] []} limit=0 hops=0 tcp=open",
		},
		"a deny list keeps the class's allow list": {internal, "addressRules: {deny: [10.2.0.0/16]}", "&{[10.0.0.0/8] [10.2.0.0/16 10.9.0.0/16]} limit=0 hops=0 tcp=open"},
		"disjoint lists allow nobody":              {internal, "addressRules: {allow: [192.0.2.0/24]}", "&{[] [0.0.0.0/0 ::/0]} limit=0 hops=0 tcp=open"},
		"no exemption or forged address":           {internal, "exemptPaths: [/], clientAddress: {trustedHops: 1}", "&{[10.0.0.0/8] [10.9.0.0/16]} limit=0 hops=0 tcp=open"},
		"authentication closes a TCP listener":     {password, "", "<nil> password limit=0 hops=0 tcp=closed"},
		"the same authentication twice":            {password, password, "closed hops=0 tcp=closed"},
		"a missing Secret":                         {"basicAuth: {secretRef: {name: none}}", password, "closed hops=0 tcp=closed ClassPolicyInvalid"},
	} {
		cluster := objects.Parse(`{kind: GatewayClassParameters, metadata: {name: class}, spec: {policyNamespace: ns, policy: {` + c.class + `}}}
---
{kind: Secret, metadata: {name: users}, stringData: {}, data: {.htpasswd: YW5uOntTSEF9VzZwaDVNbTVQejhHZ2lVTGJQZ3pHMzdtajlnPQ==}}
---
{kind: Service, metadata: {name: web}, spec: {clusterIP: 10.96.0.1, ports: [{port: 80}]}}
---
{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: http, port: 80, protocol: HTTP}, {name: tcp, port: 81, protocol: TCP}]}}
---
{kind: HTTPRoute, metadata: {name: web}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [{name: web, port: 80}]}]}}
---
{kind: TCPRoute, metadata: {name: raw}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [{name: web, port: 80}]}]}}
---
{kind: TrafficPolicy, metadata: {name: own}, spec: {targetRefs: [{kind: Gateway, name: gw}], ` + c.tenant + `}}`)
		result := cluster.Translate(time.Now())

		var got []string
		host := result.Ports[0].Servers[0].Hosts[0]
		switch {
		case len(host.Routes) == 0 || !host.Routes[0].Rule.Forwards():
			got = append(got, "closed")
		case host.Guards == nil:
			got = append(got, "open")
		case host.Guards.BasicAuth != nil:
			got = append(got, fmt.Sprint(host.Guards.Addresses), "password")
		case host.Guards.Exempt == nil:
			got = append(got, fmt.Sprint(host.Guards.Addresses))
		}
		if got[0] != "closed" {
			got = append(got, fmt.Sprint("limit=", host.Routes[0].Rule.MaxRequestBytes))
		}
		tcp := "tcp=closed"
		if servers := result.Ports[1].Servers; len(servers) > 0 && len(servers[0].Forward) > 0 {
			tcp = "tcp=open"
		}
		got = append(got, fmt.Sprint("hops=", result.Ports[0].TrustedHops), tcp)
		for _, condition := range result.GatewayStatus(metav1.Condition{}).Conditions {
			if name, ours := strings.CutPrefix(condition.Type, "gatehouse.dev/"); ours {
				got = append(got, name)
			}
		}
		if text := strings.Join(got, " "); text != c.want {
			t.Errorf("%s: got %s, want %s", name, text, c.want)
		}
	}
}

func TestTheAPIKeyOfAClassIsWithheldFromATenantsAuthorizationService(t *testing.T) {
	result := objects.Parse(`{kind: GatewayClassParameters, metadata: {name: class}, spec: {policyNamespace: ns, policy: {apiKey: {header: x-key, secretRef: {name: keys}}}}}
---
{kind: Secret, metadata: {name: keys}, data: {ann: c2VjcmV0}}
---
{kind: Service, metadata: {name: auth}, spec: {clusterIP: 10.96.0.1, ports: [{port: 80}]}}
---
{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: http, port: 80, protocol: HTTP}]}}
---
{kind: TrafficPolicy, metadata: {name: own}, spec: {targetRefs: [{kind: Gateway, name: gw}], externalAuth: {protocol: GRPC, backendRef: {name: auth, port: 80}}}}`).Translate(time.Now())
	if external := result.Ports[0].Servers[0].Hosts[0].Guards.External; external.Withheld != "x-key" {
		t.Errorf("the authorization service is %+v", external)
	}
}
