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
