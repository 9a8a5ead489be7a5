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

const (
	httpGateway  = `{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: http, port: 80, protocol: HTTP}]}}`
	httpsGateway = `kind: Gateway
metadata: {name: gw}
spec: {listeners: [{name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}}]}`
)

// backends are the Services that every test cluster has.
const backends = `
---
{kind: Service, metadata: {name: a}, spec: {clusterIP: 10.0.0.1, ports: [{name: web, port: 80}, {name: secure, port: 443}]}}
---
{kind: Service, metadata: {name: b}, spec: {clusterIP: 10.0.0.2, ports: [{port: 80}]}}
---
{kind: Service, metadata: {name: c, namespace: other}, spec: {clusterIP: 10.0.0.3, ports: [{port: 80}]}}`

var programmed = metav1.Condition{Type: "Programmed", Status: metav1.ConditionTrue, Reason: "Programmed"}

// newCluster joins YAML documents, and adds backends and a TLS Secret named cert in the namespaces ns and other.
func newCluster(documents ...string) *objects.Cluster {
	cluster := objects.Parse(strings.Join(documents, "\n---\n") + backends)
	for _, namespace := range []string{"ns", "other"} {
		cluster.Add(certs.New("any", certs.Options{}, "*.test", "*.raw.test").Secret(namespace, "cert"))
	}
	return cluster
}

// forEachGoldenInput runs a subtest for each YAML file in testdata.
func forEachGoldenInput(t *testing.T, test func(t *testing.T, path string, cluster *objects.Cluster)) {
	paths, err := filepath.Glob("testdata/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no input: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			test(t, path, readCluster(path))
		})
	}
}

func TestGolden(t *testing.T) {
	forEachGoldenInput(t, func(t *testing.T, path string, cluster *objects.Cluster) {
		got := describe(cluster.Translate(time.Now()))
		golden := strings.TrimSuffix(path, "yaml") + "golden"
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if want := string(must(os.ReadFile(golden))); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})
}

// describe prints the model, followed by every condition that reports a problem.
func describe(result *translate.Result) string {
	var out strings.Builder
	for _, port := range result.Ports {
		for _, server := range port.Servers {
			fmt.Fprintf(&out, "%s %d %s\n", port.Protocol, port.Number, describeServer(server))
			for _, host := range server.Hosts {
				fmt.Fprintf(&out, "  %s%s\n", strings.Join(host.Names, " "), when(host.Misdirected, " 421")+when(host.Guards != nil, " restricted"))
				for _, route := range host.Routes {
					fmt.Fprintf(&out, "    %s\n", describeRoute(route))
				}
			}
		}
	}
	report := func(about string, conditions []metav1.Condition) {
		for _, c := range conditions {
			if c.Reason != c.Type {
				fmt.Fprintf(&out, "! %s %s=%s %s: %s\n", about, c.Type, c.Status, c.Reason, c.Message)
			}
		}
	}
	status := result.GatewayStatus(programmed)
	report("Gateway", status.Conditions)
	for _, listener := range status.Listeners {
		report("listener "+string(listener.Name), listener.Conditions)
	}
	for _, ref := range result.ListenerSets() {
		set := result.ListenerSetStatus(ref, programmed)
		report(ref.String(), set.Conditions[:1])
		for _, listener := range set.Listeners {
			report("listener "+string(listener.Name), listener.Conditions[:1])
		}
	}
	byName := func(a, b translate.Ref) int { return strings.Compare(a.String(), b.String()) }
	for _, ref := range slices.SortedFunc(maps.Keys(result.Verdicts), byName) {
		for _, parent := range result.Verdicts[ref].Parents {
			report(ref.String(), parent.Conditions)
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
	text += describeDestinations(server.Forward) + when(len(server.Hosts)+len(server.Forward) == 0, " closes")
	return strings.TrimSpace(text + when(len(server.Grants) > 0, " by grant"))
}

func describeRoute(route model.Route) string {
	m := route.Match
	rule := route.Rule
	text := []string{"exact ", "regex ", "prefix "}[m.Path.Kind] + when(m.Path.Value == "", "/") + m.Path.Value
	text += when(m.Method != "", " "+m.Method)
	for _, field := range slices.Concat(m.Headers, m.Queries) {
		text += " " + field.Name + "=" + field.Value
	}
	text += when(rule.Guards != nil, " restricted") + when(rule.MaxRequestBytes > 0, fmt.Sprint(" up to ", rule.MaxRequestBytes))
	text += " (" + rule.Name + ")" + describeDestinations(rule.Destinations)
	return text + when(len(rule.Destinations) == 0, " fails") + when(len(rule.Grants) > 0, " by grant")
}

func describeDestinations(destinations []model.Destination) (text string) {
	for _, d := range destinations {
		text += when(len(destinations) > 1, fmt.Sprint(" ", d.Weight)) + " -> "
		if d.Backend == nil {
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
