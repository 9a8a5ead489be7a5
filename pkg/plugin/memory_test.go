package plugin

import (
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/test/objects"
)

func TestCheckPredictsWhatDoesNotFitInMemory(t *testing.T) {
	routes := "---\n" + objects.Routes{
		Namespace: "default", Name: "r", Count: 2, Hosts: 16, Rules: 16, Matches: 2, Parent: "{name: edge}", Backend: "{name: shop, port: 80}",
		Match: `{path: {type: RegularExpression, value: '/$ID/[a-z]{1,1000}[0-9]{1,1000}'}}`,
	}.YAML()
	larger := service + apiObject("GatewayInstance", "large", "{pod: {resources: {limits: {memory: 1Gi}}}}") +
		apiObject("Gateway", "edge", "{gatewayClassName: gatehouse, listeners: [{name: http, port: 80, protocol: HTTP}], "+
			"infrastructure: {parametersRef: {group: gatehouse.dev, kind: GatewayInstance, name: large}}}")
	inDirectory(t, "default.yaml", edge+routes, "larger.yaml", larger+routes)
	for args, want := range map[string]string{
		"-f default.yaml":                   "r0001: MemoryLimitExceeded: The route does not fit in the memory of the proxies",
		"-f larger.yaml":                    "No problems found",
		"-f larger.yaml --memory-limit=5Mi": "r0001: MemoryLimitExceeded: The route does not fit in the memory of the operator",
	} {
		out, _, err := run(strings.Fields("check " + args)...)
		if !strings.Contains(out, want) || strings.Count(out, "\n") != 1 || (err == nil) != strings.HasPrefix(want, "No") {
			t.Errorf("%s: got %q and %v, want %q", args, out, err, want)
		}
	}
}
