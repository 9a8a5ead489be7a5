package plugin

import (
	"fmt"
	"net/http"
	"testing"
)

func TestPauseAndResume(t *testing.T) {
	server := newAPIServer(t, instanceObject("replicas: 2", "gateway: edge"))
	for _, step := range []struct{ command, want, wantSpec string }{
		{command: "pause", want: "paused", wantSpec: "map[paused:true replicas:2]"},
		{command: "pause", want: "is already paused", wantSpec: "map[paused:true replicas:2]"},
		{command: "resume", want: "resumed", wantSpec: "map[replicas:2]"},
		{command: "resume", want: "is not paused", wantSpec: "map[replicas:2]"},
	} {
		server.run(step.command, "edge").wantOutput("gatewayinstance.gatehouse.dev/gw " + step.want + "\n")
		if got := fmt.Sprint(server.instance("team", "gw").Object["spec"]); got != step.wantSpec {
			t.Errorf("after %s: got the spec %s, want %s", step.command, got, step.wantSpec)
		}
	}
	server.run("pause", "gw", "-o", "yaml").wantOutputContains("kind: GatewayInstance\n", "paused: true")

	server.failures = map[string]int{"patch gatewayinstances": http.StatusForbidden}
	server.run("resume", "gw").wantError("injected")
}

func TestPausingByTheNameOfAnIngress(t *testing.T) {
	server := newAPIServer(t, instanceObject("replicas: 2", ""), ingressObject("shop", "gatehouse", "", ""),
		"{kind: GatewayInstance, metadata: {namespace: shared, name: gw}, spec: {}, status: {ingress: {classes: [gatehouse]}}}")
	server.run("pause", "shop").wantOutput("gatewayinstance.gatehouse.dev/gw paused in namespace shared\n")
	for namespace, want := range map[string]string{"shared": "map[paused:true]", "team": "map[replicas:2]"} {
		if got := fmt.Sprint(server.instance(namespace, "gw").Object["spec"]); got != want {
			t.Errorf("the instance in %s has the spec %s, want %s", namespace, got, want)
		}
	}
}
