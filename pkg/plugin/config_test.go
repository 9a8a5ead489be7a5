package plugin

import (
	"net/http"
	"testing"
)

func TestConfig(t *testing.T) {
	dumpOf := func(pod string) string { return "container: agent\nflag: --print-config\npod: " + pod + "\n" }
	server := newAPIServer(t, instanceObject("", ""), podObject("a", "phase: Pending"))
	server.run("config", "gw").wantError("GatewayInstance gw has no running pod")

	server.put(podObject("b", "phase: Running"))
	server.run("config", "gw").wantOutput(dumpOf("b"))

	server.put(podObject("c", readyPod))
	server.run("config", "gw").wantOutput(dumpOf("c"))
	server.run("config", "gw", "--pod=b").wantOutput(dumpOf("b"))
	server.run("config", "gw", "--pod=a").wantError("has no running pod named a")

	server.failures = map[string]int{"exec pods": http.StatusForbidden}
	server.run("config", "gw").wantError("requires the pods/exec permission")
}
