package plugin

import (
	"strings"
	"testing"
)

func TestCheckNamesTheFieldOfABadBackendSetting(t *testing.T) {
	const target = "targetRefs: [{kind: HTTPRoute, name: r}], "
	pin := strings.Repeat("ab", 32)
	for spec, want := range map[string]string{
		target + `timeouts: {connect: 0s}`:                                                   "spec.timeouts.connect",
		target + `timeouts: {idleRequest: soon}`:                                             "spec.timeouts.idleRequest",
		target + `loadBalancer: {type: RoundRobin, stickyCookie: {}}`:                        "stickyCookie needs type ConsistentHash",
		target + `loadBalancer: {type: ConsistentHash, cookie: a, stickyCookie: {}}`:         "stickyCookie may not be set together",
		target + `loadBalancer: {header: X-User}`:                                            "header and cookie need type ConsistentHash",
		target + `loadBalancer: {stickyCookie: {name: "a;b"}}`:                               "spec.loadBalancer.stickyCookie.name",
		target + `loadBalancer: {stickyCookie: {domain: "a; Secure"}}`:                       "spec.loadBalancer.stickyCookie.domain",
		target + `loadBalancer: {stickyCookie: {lifetime: 5ms}}`:                             "spec.loadBalancer.stickyCookie.lifetime",
		target + `loadBalancer: {stickyCookie: {sameSite: None}}`:                            "sameSite None needs secure",
		target + `loadBalancer: {stickyCookie: {}, slowStart: {window: 1m}}`:                 "slowStart may not be set together",
		target + `backendTLS: {insecureSkipVerify: false}`:                                   "give either pinnedCertificates or insecureSkipVerify",
		target + `backendTLS: {insecureSkipVerify: true, pinnedCertificates: [` + pin + `]}`: "give either pinnedCertificates or insecureSkipVerify",
		target + `backendTLS: {pinnedCertificates: [abcd]}`:                                  "spec.backendTLS.pinnedCertificates[0]",
		`retry: {}`: "give targetRefs, targetSelectors or both",
		`targetSelectors: [{kind: HTTPRoute, matchExpressions: [{key: a, operator: In}]}]`: "values are needed",
		`targetSelectors: [{kind: HTTPRoute, matchLabels: {tier: typo}}], retry: {}`:       "targetSelectors[0] selects no HTTPRoute",
	} {
		inDirectory(t, "f.yaml", edge+route("{}")+apiObject("TrafficPolicy", "p", "{"+spec+"}"))
		if out, _, err := run("check", "-f", "f.yaml"); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s gives (%v) %s", spec, err, out)
		}
	}
}

func TestCheckWarnsOfSkippedVerification(t *testing.T) {
	inDirectory(t, "f.yaml", edge+route("{backendRefs: [{name: shop, port: 80}]}")+
		apiObject("TrafficPolicy", "p", "{targetSelectors: [{kind: HTTPRoute}], backendTLS: {insecureSkipVerify: true}}"))
	if out, _, err := run("check", "-f", "f.yaml"); err != nil || !strings.Contains(out, "warning: VerificationSkipped") {
		t.Errorf("got (%v) %s", err, out)
	}
}

func TestStatusAndExplainShowAPolicyThatSelectsByLabel(t *testing.T) {
	server := newAPIServer(t, append(gatewayObjects(),
		`{kind: TrafficPolicy, metadata: {name: patient}, spec: {targetSelectors: [{kind: HTTPRoute}], timeouts: {idleRequest: 1h}},
		 status: {ancestors: [{ancestorRef: {kind: Gateway, namespace: team, name: edge}, `+accepted+`}]}}`)...)
	server.run("explain", "edge", "https://shop.example.com/").wantOutputContains("timeouts of team/patient",
		"Backend TLS  team/shop:80: a BackendTLSPolicy verifies the certificate")
	server.run("status", "edge").wantOutputContains("patient", "by label")
}
