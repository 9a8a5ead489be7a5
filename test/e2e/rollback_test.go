//go:build e2e

package e2e

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/test/wait"
)

// oversizedMessage is a spec.message that Envoy rejects when the operator has the bug that hack/images.sh plants.
var oversizedMessage = strings.Repeat("x", 5000)

var statusLine = regexp.MustCompile(`^\d{3} `)

func TestRollbackClosesRoutesWhoseAccessChanged(t *testing.T) {
	withGatewayAPI(t, operator{image: faultyImage})
	const (
		revokedKey = "X-API-Key: revoked-key"
		keptKey    = "X-API-Key: kept-key"
		password   = "Authorization: Basic YW5uOnBhc3N3b3Jk"
	)
	ns := newNamespace(t)
	gateway := ns.applyEdgeGateway(httpListener)
	ns.kubectl("create", "secret", "generic", "keys", "--from-literal=revoked=revoked-key", "--from-literal=kept=kept-key")
	ns.kubectl("create", "secret", "generic", "admins", "--from-literal=.htpasswd=ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=")
	ns.applyPolicy("feed", "feed", `apiKey: {secretRef: {name: keys}}`)
	routes := []string{"untouched", "admin", "feed", "deleted"}
	for _, name := range routes {
		ns.applyPathRoute(name, "shop")
	}
	ns.startBackends("shop")
	ip := gateway.address()
	gwi := gateway.instance
	for _, name := range routes {
		awaitPost(t, "200 shop", ip, "/"+name, revokedKey)
	}
	gwi.awaitCurrentConfigSaved()
	stopUntouched := gwi.startTraffic(postSender(ip, "/untouched", "200 shop"))

	t.Log("Envoy rejects a configuration, and then access to three routes changes")
	gwi.setMessage(oversizedMessage)
	gwi.await("Programmed", "False", "Rejected")
	ns.applyPolicy("admin", "admin", `basicAuth: {secretRef: {name: admins}}`)
	ns.kubectl("patch", "secret/keys", mergePatch, "-p", `{"data":{"revoked":null}}`)
	ns.kubectl("delete", "httproute/deleted")
	closed := func(ip string) error {
		deleted := sendPost(ip, "/deleted", "")
		return errors.Join(
			postSender(ip, "/admin", "500").send(""),
			postSender(ip, "/feed", "500", revokedKey).send(""),
			wait.That(statusLine.MatchString(deleted) && !strings.Contains(deleted, "POST /deleted"), "the deleted route returns %.100q", deleted),
		)
	}
	awaitHeldStatus := func() {
		t.Helper()
		ns.awaitRoute("admin", "gatehouse.dev/Closed", "True", "ConfigurationHeld")
		ns.awaitRoute("feed", "gatehouse.dev/Closed", "True", "ConfigurationHeld")
		ns.awaitPolicy("admin", "Accepted", "Unknown", "Pending")
		gwi.await("Programmed", "False", "Rejected")
	}
	wait.For(t, func() error { return closed(ip) })
	awaitHeldStatus()

	t.Log("the routes stay closed through a failover, and on a new proxy")
	stopClosed := gwi.startTraffic(sender{name: "closed routes", send: func(string) error { return closed(ip) }})
	leader, _ := leaderAndStandby(t)
	kubectl(t, "delete", "-n", operatorNamespace, "pod", leader.Name)
	awaitConnectedProxies(t, 1)
	gwi.forceSync()
	awaitHeldStatus()
	added := gwi.addPod()
	check(t, closed(added.Status.PodIP))
	awaitPost(t, "200 shop", added.Status.PodIP, "/untouched")
	stopClosed()

	t.Log("a valid message brings every change into force")
	gwi.setMessage("no route")
	gwi.awaitReady()
	awaitPost(t, "401", ip, "/admin")
	awaitPost(t, "200 shop", ip, "/admin", password)
	awaitPost(t, "401", ip, "/feed", revokedKey)
	awaitPost(t, "200 shop", ip, "/feed", keptKey)
	awaitPost(t, "200 no route", ip, "/deleted")
	ns.awaitPolicy("admin", "Accepted", "True", "")
	for _, name := range []string{"admin", "feed"} {
		gwi.awaitField("httproute/"+name, `{.status.parents[*].conditions[?(@.reason=="ConfigurationHeld")].type}`, "")
	}
	stopUntouched()
}
