package translate_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// Every case has these, and a certificate named cert in both namespaces.
const backends = `
---
{kind: Service, metadata: {name: a}, spec: {clusterIP: 10.0.0.1, ports: [{name: web, port: 80}, {name: secure, port: 443}]}}
---
{kind: Service, metadata: {name: b}, spec: {clusterIP: 10.0.0.2, ports: [{port: 80}]}}
---
{kind: Service, metadata: {name: c, namespace: other}, spec: {clusterIP: 10.0.0.3, ports: [{port: 80}]}}`

var acknowledged = metav1.Condition{Type: "Programmed", Status: metav1.ConditionTrue, Reason: "Programmed"}

func TestGolden(t *testing.T) {
	inputs, err := filepath.Glob("testdata/*.yaml")
	if err != nil || len(inputs) == 0 {
		t.Fatalf("found no case: %v", err)
	}
	for _, input := range inputs {
		t.Run(filepath.Base(input), func(t *testing.T) {
			text, err := os.ReadFile(input)
			if err != nil {
				t.Fatal(err)
			}
			cluster := objects.Parse(strings.TrimSpace(string(text)) + backends)
			for _, namespace := range []string{"ns", "other"} {
				cluster.Add(certs.New("any", certs.Options{}).Secret(namespace, "cert"))
			}
			got, golden := describe(cluster.Translate(time.Now())), strings.TrimSuffix(input, "yaml")+"golden"
			if *update {
				err = os.WriteFile(golden, []byte(got), 0o600)
			}
			if want, _ := os.ReadFile(golden); got != string(want) || err != nil {
				t.Errorf("got (%v)\n%s\nwant\n%s", err, got, want)
			}
		})
	}
}

// describe gives what is served, and every condition that is not as it should be.
func describe(result *translate.Result) string {
	var out strings.Builder
	for _, port := range result.Ports {
		for _, server := range port.Servers {
			fmt.Fprintf(&out, "%s %d %s\n", port.Protocol, port.Number, describeServer(server))
			for _, host := range server.Hosts {
				fmt.Fprintf(&out, "  %s%s\n", strings.Join(host.Names, " "), when(host.Misdirected, " 421")+when(host.Guards != nil, " guarded"))
				for _, route := range host.Routes {
					fmt.Fprintf(&out, "    %s\n", describeRoute(route))
				}
			}
		}
	}
	complain := func(about string, conditions []metav1.Condition) {
		for _, c := range conditions {
			if c.Reason != c.Type {
				fmt.Fprintf(&out, "! %s %s=%s %s: %s\n", about, c.Type, c.Status, c.Reason, c.Message)
			}
		}
	}
	status := result.GatewayStatus(acknowledged)
	complain("Gateway", status.Conditions)
	for _, listener := range status.Listeners {
		complain("listener "+string(listener.Name), listener.Conditions)
	}
	for _, ref := range result.ListenerSets() {
		set := result.ListenerSetStatus(ref, acknowledged)
		complain(ref.String(), set.Conditions[:1])
		for _, listener := range set.Listeners {
			complain("listener "+string(listener.Name), listener.Conditions[:1])
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(result.Verdicts), func(a, b translate.Ref) int { return strings.Compare(a.String(), b.String()) }) {
		for _, parent := range result.Verdicts[ref].Parents {
			complain(ref.String(), parent.Conditions)
		}
	}
	return out.String()
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func describeServer(server model.Server) string {
	text := server.Name
	if server.TLS != nil {
		text += " with " + server.TLS.KeyPairs[0].Name + when(server.TLS.ClientCA != nil, " checking clients")
	}
	return strings.TrimSpace(text + describeDestinations(server.Forward) + when(len(server.Hosts)+len(server.Forward) == 0, " closes") + when(len(server.Grants) > 0, " by grant"))
}

func describeRoute(route model.Route) string {
	m, rule := route.Match, route.Rule
	text := []string{"exact ", "regex ", "prefix "}[m.Path.Kind] + when(m.Path.Value == "", "/") + m.Path.Value + when(m.Method != "", " "+m.Method)
	for _, field := range slices.Concat(m.Headers, m.Queries) {
		text += " " + field.Name + "=" + field.Value
	}
	text += when(rule.Guards != nil, " guarded") + when(rule.MaxRequestBytes > 0, fmt.Sprint(" up to ", rule.MaxRequestBytes))
	return text + " (" + rule.Name + ")" + describeDestinations(rule.Destinations) + when(len(rule.Destinations) == 0, " fails") + when(len(rule.Grants) > 0, " by grant")
}

func describeDestinations(destinations []model.Destination) (text string) {
	for _, d := range destinations {
		if text += when(len(destinations) > 1, fmt.Sprint(" ", d.Weight)) + " -> "; d.Backend == nil {
			text += "failure"
			continue
		}
		text += d.Backend.Name.String() + when(d.Backend.Version != model.HTTP1, " HTTP/2")
		if d.Backend.TLS != nil {
			text += " TLS to " + d.Backend.TLS.ServerName
		}
	}
	return text
}

const httpGateway = `{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: http, port: 80, protocol: HTTP}]}}`
