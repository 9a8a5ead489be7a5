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

func TestRejection(t *testing.T) {
	operator{image: faultyImage}.deploy(t)
	gwi := newNamespace(t).startInstance(2, "good")
	neverGood := newNamespace(t).createInstance("gw", spec{Message: &oversizedMessage})
	stop := gwi.startTraffic(quickSenders()...)

	gwi.setMessage(oversizedMessage)
	const envoyError = "response body size is 5000 bytes; maximum is 4096"
	contains(t, gwi.await("Programmed", "False", "Rejected").Message, envoyError)
	gwi.await("Ready", "False", "Rejected")
	contains(t, gwi.awaitEvent("Rejected").Message, envoyError)
	check(t, gwi.allPodsServe("good"))
	leader, _ := leaderAndStandby(t)
	if rejections := metric(leader, "gatehouse_xds_rejections_total"); rejections < 1 {
		t.Errorf("the metric counts %v rejections", rejections)
	}

	// With no good configuration to roll back to, a pod must not become ready.
	contains(t, neverGood.await("Programmed", "False", "Rejected").Message, envoyError)
	wait.For(t, func() error {
		status, _, err := fetch("http://" + neverGood.allPods()[0].Status.PodIP + ":19001/ready")
		return wait.That(status == 503, "readiness answers %d: %v", status, err)
	})

	// Neither a new pod nor a new leader causes the rejected configuration to be sent again.
	newPod := gwi.replacePod()
	check(t, gwi.allPodsServe("good"))
	stopOperator(t)
	startOperator(t)
	awaitConnectedProxies(t, 3)
	gwi.forceSync()
	contains(t, gwi.await("Programmed", "False", "Rejected").Message, envoyError)
	for _, pod := range gwi.readyPods() {
		if rejected := envoyStat(t, pod, routeStat("update_rejected")); rejected > 1 || pod.UID == newPod.UID && rejected > 0 {
			t.Errorf("pod %s rejected %v updates", pod.Name, rejected)
		}
	}

	// A rollout may bring another Envoy version, so the rejected configuration is tried once more.
	old := gwi.allPods()
	gwi.ns.kubectl("rollout", "restart", "deployment/gw")
	gwi.awaitReplaced(2, old...)
	wait.For(t, func() error {
		rejected := envoyStat(t, gwi.readyPods()[0], routeStat("update_rejected")) + envoyStat(t, gwi.readyPods()[1], routeStat("update_rejected"))
		return wait.That(rejected > 0, "it was not tried again")
	})
	gwi.await("Programmed", "False", "Rejected")

	// After a pause and another failover, status still reports the rejection.
	gwi.patch(`{"spec":{"paused":true}}`)
	gwi.await("Paused", "True", "")
	stopOperator(t)
	startOperator(t)
	gwi.replacePod()
	gwi.forceSync()
	gwi.awaitAtGeneration(2, "Programmed", "False", "Rejected")
	check(t, gwi.allPodsServe("good"))

	for _, each := range []*testInstance{gwi, neverGood} {
		each.patch(`{"spec":{"paused":false,"message":"fixed"}}`)
		each.awaitReady()
		check(t, each.allPodsServe("fixed"))
	}
	stop()
}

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
		ns.applyPathRoute(name)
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

func TestARejectedRouteHoldsBackOnlyItsHostName(t *testing.T) {
	withGatewayAPI(t, operator{image: faultyImage})
	ns := newNamespace(t)
	gateway := ns.applyEdgeGateway(httpListener)
	applyHost := func(name string) {
		ns.applyGatewayAPI("HTTPRoute", name,
			"{parentRefs: [{name: edge}], hostnames: ["+name+".test], rules: [{backendRefs: [{name: shop, port: 80}]}]}")
	}
	ns.kubectl("create", "secret", "generic", "admins", "--from-literal=.htpasswd=ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=")
	applyHost("bad")
	applyHost("admin")
	ns.startBackends("shop")
	ip := gateway.address()
	gwi := gateway.instance
	awaitGet(t, ip, "http://bad.test", "200 shop")
	awaitGet(t, ip, "http://admin.test", "200 shop")
	stop := gwi.startTraffic(hostSender(ip, "http://bad.test", "200 shop"))

	t.Log("Envoy rejects the change of one host name, and then others change")
	ns.applyPolicy("bad", "bad", `directResponse: {status: 200, body: `+oversizedMessage+`}`)
	ns.awaitPolicy("bad", "Accepted", "Unknown", "Pending")
	ns.applyPolicy("admin", "admin", `basicAuth: {secretRef: {name: admins}}`)
	applyHost("new")
	served := func(ip string) error {
		return errors.Join(
			checkGet(ip, "http://bad.test", "200 shop"),
			checkGet(ip, "http://new.test", "200 shop"),
			checkGet(ip, "http://admin.test", "401"),
			checkGet(ip, "http://ann:password@admin.test", "200 shop"),
		)
	}
	wait.For(t, func() error { return served(ip) })
	ns.awaitRoute("new", "Accepted", "True", "")
	ns.awaitPolicy("admin", "Accepted", "True", "")
	ns.awaitPolicy("bad", "Accepted", "Unknown", "Pending")
	contains(t, gwi.await("Programmed", "False", "Rejected").Message, "the last good configuration of bad.test and")
	if rejected := envoyStat(t, gwi.readyPods()[0], routeStat("update_rejected")); rejected != 1 {
		t.Errorf("Envoy has rejected %v updates, want 1", rejected)
	}

	t.Log("a new leader and a new proxy keep those changes")
	gwi.await("Saved", "True", "")
	leader, _ := leaderAndStandby(t)
	kubectl(t, "delete", "-n", operatorNamespace, "pod", leader.Name)
	awaitConnectedProxies(t, 1)
	check(t, served(gwi.addPod().Status.PodIP))
	check(t, served(ip))

	ns.kubectl("delete", "trafficpolicy/bad")
	gwi.awaitReady()
	stop()

	t.Log("a rejected change that would refuse requests closes its route, and no other")
	stop = gwi.startTraffic(hostSender(ip, "http://new.test", "200 shop"))
	ns.applyPolicy("bad", "bad", `directResponse: {status: 403, body: `+oversizedMessage+`}`)
	awaitGet(t, ip, "http://bad.test", "500")
	ns.awaitRoute("bad", "gatehouse.dev/Closed", "True", "ConfigurationHeld")
	ns.kubectl("delete", "trafficpolicy/bad")
	awaitGet(t, ip, "http://bad.test", "200 shop")
	stop()
}

func TestRollbackClosesIngressesWhoseAccessChanged(t *testing.T) {
	withGatewayAPI(t, operator{image: faultyImage})
	ns := newNamespace(t)
	gwi := ns.applyIngressClass("ingress: {shareWithGateway: true}")
	// The ports of Ingresses do not serve spec.message, so a Gateway adds a port that does.
	ns.applyGateway("edge", `{gatewayClassName: gatehouse, listeners: [{name: http, port: 8080, protocol: HTTP}],
		infrastructure: {parametersRef: {group: gatehouse.dev, kind: GatewayInstance, name: front}}}`)
	ns.kubectl("create", "secret", "generic", "users", "--from-literal=auth=ann:$apr1$saltsalt$yAAkm4libquA.ZWLHbSBq/")
	names := []string{"untouched", "admin", "deleted"}
	for _, name := range names {
		ns.applyIngress(ns.name, name, "shop")
	}
	ns.startBackends("shop")
	ip := ns.awaitIngressAddress("untouched")
	for _, name := range names {
		awaitGet(t, ip, "http://"+name+".test", "200 shop")
	}
	gwi.awaitCurrentConfigSaved()
	stop := gwi.startTraffic(hostSender(ip, "http://untouched.test", "200 shop"))

	t.Log("Envoy rejects a configuration, and then three Ingresses change")
	gwi.setMessage(oversizedMessage)
	gwi.await("Programmed", "False", "Rejected")
	ns.applyIngress(ns.name, "admin", "shop", "auth-type: basic", "auth-secret: users")
	ns.applyIngress(ns.name, "new", "shop")
	ns.kubectl("delete", "ingress/deleted")
	held := func(ip string) error {
		return errors.Join(
			checkGet(ip, "http://untouched.test", "200 shop"),
			checkGet(ip, "http://admin.test", "500"),
			checkGet(ip, "http://deleted.test", "404"),
			checkGet(ip, "http://new.test", "404"),
		)
	}
	wait.For(t, func() error { return held(ip) })
	contains(t, ns.awaitIngressWarning("admin", "Closed"), "access rules changed")
	contains(t, ns.awaitIngressWarning("new", "Held"), "Rejected")

	t.Log("a new leader and a new proxy keep to that")
	leader, _ := leaderAndStandby(t)
	kubectl(t, "delete", "-n", operatorNamespace, "pod", leader.Name)
	awaitConnectedProxies(t, 1)
	gwi.forceSync()
	check(t, held(gwi.addPod().Status.PodIP))
	if address := ns.addressOfIngress("new"); address != "" {
		t.Errorf("the Ingress that is not served has the address %s", address)
	}

	t.Log("a valid message brings every change into force")
	gwi.setMessage("no route")
	gwi.awaitReady()
	ns.awaitIngressAddress("new")
	awaitGet(t, ip, "http://new.test", "200 shop")
	awaitGet(t, ip, "http://admin.test", "401")
	awaitGet(t, ip, "http://ann:password@admin.test", "200 shop")
	stop()
}
