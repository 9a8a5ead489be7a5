package plugin

import (
	"net/http"
	"testing"
)

func TestFindInstance(t *testing.T) {
	server := newAPIServer(t, instanceObject("", "gateway: edge, "+ready), `{kind: Gateway, metadata: {name: unserved},
		status: {conditions: [{type: Accepted, status: 'False', reason: InvalidParameters, message: Why}]}}`)
	for _, name := range []string{"gw", "gwi/gw", "GatewayInstance.gatehouse.dev/gw", "edge", "gateway.gateway.networking.k8s.io/edge"} {
		server.run("status", name).wantOutputContains("gw is Ready")
	}
	for _, name := range []string{"missing", "gateway/gw", "gwi/edge", "pod/gw"} {
		server.run("status", name).wantError(`namespace team has no GatewayInstance or Gateway named "` + name + `"`)
	}
	server.run("status", "gw", "-n", "other").wantError("namespace other has no")
	server.run("status", "unserved").wantError("no instance serves Gateway unserved. InvalidParameters: Why")
	server.failures = map[string]int{"list gatewayinstances": http.StatusNotFound}
	server.run("status", "missing").wantError("install Gatehouse")
}

func TestCompletion(t *testing.T) {
	server := newAPIServer(t, instanceObject("", ""), "{kind: GatewayInstance, metadata: {name: other}}",
		"{kind: Namespace, metadata: {name: team}}", "{kind: Namespace, metadata: {name: default}}")
	// The last line is cobra's directive not to complete file names.
	server.run("__complete", "status", "g").wantOutput("gw\n:4\n")
	server.run("__complete", "status", "gw", "").wantOutput(":4\n")
	server.run("__complete", "release", "gw", "").wantOutput("other\n:4\n")
	server.run("__complete", "status", "-n", "t").wantOutput("team\n:4\n")
}
