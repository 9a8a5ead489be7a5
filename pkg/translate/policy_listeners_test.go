package translate_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/certs"
)

// translateListeners translates a Gateway with two HTTP listeners on one port, and two HTTPS listeners on another.
func translateListeners(policies ...string) (text string, servers []model.Server) {
	c := newCluster(append(policies, `{kind: Gateway, metadata: {name: gw}, spec: {listeners: [
	  {name: plain, port: 80, protocol: HTTP}, {name: named, hostname: a.test, port: 80, protocol: HTTP},
	  {name: a, hostname: a.test, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}},
	  {name: b, hostname: b.test, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}}]}}`)...)
	c.Add(certs.New("any", certs.Options{}).Secret("ns", "cert"))
	result := c.Translate(time.Now())
	for _, port := range result.Ports {
		servers = append(servers, port.Servers...)
	}
	return describe(result), servers
}

func listenerPolicy(listener, sections string) string {
	return policy(listener, "{kind: Gateway, name: gw, sectionName: "+listener+"}", sections)
}

func TestServerSettingsApplyToAnHTTPSListenerOrToAWholeHTTPPort(t *testing.T) {
	_, servers := translateListeners(
		gatewayPolicy("all", "http: {underscoreHeaders: Drop}, tls: {minVersion: '1.3'}"),
		listenerPolicy("named", "http: {underscoreHeaders: Allow}, accessLog: {disabled: true}"),
		listenerPolicy("b", "http: {upgrades: [SPDY/3.1, spdy/3.1, WebSocket]}, tls: {alpn: [h2]}"))
	for i, want := range []string{"{0 false 2 []} true", "{0 false 1 []} false 1.3 []", "{0 false 0 [spdy/3.1]} false  [h2]"} {
		got := fmt.Sprint(servers[i].HTTP, " ", servers[i].AccessLog.Disabled)
		if tls := servers[i].TLS; tls != nil {
			got += fmt.Sprint(" ", tls.Settings.MinVersion, " ", tls.Settings.ALPN)
		}
		if got != want {
			t.Errorf("server %d has %s, want %s", i, got, want)
		}
	}
}

func TestAListenerSettingThatCannotApplyIsReported(t *testing.T) {
	for document, want := range map[string]string{
		listenerPolicy("plain", "tls: {minVersion: '1.3'}"):              "tls requires a listener that terminates TLS",
		listenerPolicy("a", "tls: {forwardClientCertificate: Identity}"): "tls.forwardClientCertificate requires",
		listenerPolicy("a", "tls: {ciphers: [AES128-SHA]}"):              "tls.ciphers has no suite for the type of key that listener a has",
		listenerPolicy("a", "tls: {alpn: [postgresql]}"):                 "tls.alpn can only have",
		listenerPolicy("a", "headers: {request: {remove: [Host]}}"):      "headers: request: a header filter cannot change Host",
	} {
		if text, _ := translateListeners(document); !strings.Contains(text, want) {
			t.Errorf("%s gives\n%s", document, text)
		}
	}
}

func TestAnInvalidResponseSettingIsReported(t *testing.T) {
	large := strings.Repeat("é", 20_000)
	for sections, c := range map[string]struct {
		message string
		closes  bool
	}{
		`rewrite: {pattern: '/(a', replacement: /}`:            {"rewrite: pattern: error parsing regexp", true},
		`rewrite: {pattern: '/a)|(b', replacement: /}`:         {"rewrite: pattern: error parsing regexp", true},
		`rewrite: {pattern: '/(a)', replacement: /$2}`:         {"rewrite: replacement: the pattern has no capture for $2", true},
		`rewrite: {pattern: '/(a)', replacement: '/\1'}`:       {"rewrite: replacement:", true},
		`directResponse: {status: 200, body: ` + large + `}`:   {"directResponse: body has 40000 bytes", true},
		`errorPages: [{statuses: [404], body: ` + large + `}]`: {"errorPages: page 1: body has 40000 bytes", false},
		`errorPages: [{statuses: [404], body: "a\0"}]`:         {"body has a NUL character", false},
	} {
		result := translateWeb(policy("p", "{kind: HTTPRoute, name: web}", sections), httpRoute("other", "{name: a, port: 80}"))
		rules := rulesOf(result)
		if text := describe(result); !strings.Contains(text, c.message) || rules[webRule].Closed != c.closes || !rules["HTTPRoute/ns/other/0"].Forwards() {
			t.Errorf("%.60s gives\n%s", sections, text)
		}
	}
}

func TestRulesDoNotCopyTheErrorPagesOfTheirListener(t *testing.T) {
	const pages = "errorPages: [{statuses: [404], body: gone}, {statuses: [503], backendRef: {name: missing, port: 80}}]"
	result := translateWeb(gatewayPolicy("all", pages), httpRoute("own", "{name: a, port: 80}"), policy("own", "{kind: HTTPRoute, name: own}", pages))
	host := result.Ports[0].Servers[0].Hosts[0]
	rules := rulesOf(result)
	if len(host.ErrorPages.Pages) != 1 || rules[webRule].ErrorPages != nil || rules["HTTPRoute/ns/own/0"].ErrorPages == nil {
		t.Errorf("the host has %+v, and the rules %+v", host.ErrorPages, rules)
	}
	if text := describe(result); !strings.Contains(text, "Service ns/missing does not exist") {
		t.Errorf("the missing Service is not reported:\n%s", text)
	}
}

func TestASectionWithoutEffectLeavesTheGatewaysInPlace(t *testing.T) {
	for name, invalid := range map[string]string{
		"headers":    "{request: {remove: [Host]}}",
		"errorPages": `[{statuses: [404], body: "a\0"}]`,
		"tracing":    "{backendRef: {name: missing, port: 80}}",
	} {
		valid := gatewayPolicy("all", examples(name))
		got := translateWeb(valid, listenerPolicy("http", name+": "+invalid))
		text := describe(got)
		if !reflect.DeepEqual(got.Ports, translateWeb(valid).Ports) || strings.Contains(text, "Overridden") || strings.Contains(text, "TargetNotFound") {
			t.Errorf("%s displaces the Gateway's section:\n%s", name, text)
		}
	}
}

func TestAListenerWithInvalidExemptPathsExemptsNothing(t *testing.T) {
	result := translateWeb(gatewayPolicy("all", examples("basicAuth")+", exemptPaths: [/public]"), listenerPolicy("http", "exemptPaths: [/]"))
	if exempt := result.Ports[0].Servers[0].Hosts[0].ExemptPaths(); exempt != nil {
		t.Errorf("the listener exempts %v", exempt.Prefixes)
	}
	if text := describe(result); !strings.Contains(text, "would exempt every request. Its targets get the default") {
		t.Errorf("got\n%s", text)
	}
}
