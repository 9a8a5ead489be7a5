package translate_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/objects"
)

func readCluster(path string) *objects.Cluster {
	return newCluster(strings.TrimSpace(string(must(os.ReadFile(path)))))
}

// httpRoute returns an HTTPRoute on the Gateway gw, with one rule that has the backendRef.
func httpRoute(name, backendRef string) string {
	const format = `{kind: HTTPRoute, metadata: {name: %s}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [%s]}]}}`
	return fmt.Sprintf(format, name, backendRef)
}

func policy(name, targetRef, sections string) string {
	return fmt.Sprintf(`{kind: TrafficPolicy, metadata: {name: %s}, spec: {targetRefs: [%s], %s}}`, name, targetRef, sections)
}

func gatewayPolicy(name, sections string) string {
	return policy(name, "{kind: Gateway, name: gw}", sections)
}

// rulesOf returns the rules in the model, by name.
func rulesOf(result *translate.Result) map[string]*model.Rule {
	rules := map[string]*model.Rule{}
	for _, port := range result.Ports {
		for _, server := range port.Servers {
			for _, host := range server.Hosts {
				for _, route := range host.Routes {
					rules[route.Rule.Name] = route.Rule
				}
			}
		}
	}
	return rules
}

func checkSameResult(t *testing.T, got, want *translate.Result) {
	t.Helper()
	if !reflect.DeepEqual(got.Ports, want.Ports) || !reflect.DeepEqual(got.Verdicts, want.Verdicts) || describe(got) != describe(want) {
		t.Errorf("got\n%s\nwant\n%s", describe(got), describe(want))
	}
}
