//go:build e2e

package e2e

import (
	"testing"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

func TestRoutesOutliveTheOperator(t *testing.T) {
	withGatewayAPI(t, defaultOperator)
	ns := newNamespace(t)
	granting := newNamespace(t)
	good := certs.New("good", certs.Options{})
	ns.applyTLSSecret("cert", good)
	granting.applyTLSSecret("cert", certs.New("granted", certs.Options{}))
	granting.applyGrant(ns, "Gateway", "Secret")
	granting.applyGrant(ns, "HTTPRoute", "Service")
	gateway := ns.applyEdgeGateway(httpsListener,
		`{name: granted, port: 443, protocol: HTTPS, hostname: granted.test, tls: {certificateRefs: [{name: cert, namespace: `+granting.name+`}]}}`)
	ns.apply(`{apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {clusterIP: None, selector: {app: shop}, ports: [{port: 80, targetPort: 8080}]}}`)
	ns.applyRoute("shop", `{backendRefs: [{name: shop, port: 80}]},
		{matches: [{path: {value: /headless}}], backendRefs: [{name: headless, port: 80}]},
		{matches: [{path: {value: /granted}}], backendRefs: [{name: granted, namespace: `+granting.name+`, port: 80}]}`)
	ns.startBackends("shop")
	granting.startBackends("granted")
	ip := gateway.address()
	gwi := gateway.instance
	servesAll := func(ip, shop string) {
		t.Helper()
		awaitGet(t, ip, "https://a.test", "200 "+shop)
		awaitGet(t, ip, "https://a.test/headless", "200 "+shop)
		awaitGet(t, ip, "https://a.test/granted", "200 granted")
		awaitCertificate(t, ip, "a.test", "good")
		awaitCertificate(t, ip, "granted.test", "granted")
	}
	servesAll(ip, "shop")
	ns.applyTLSSecret("cert", certs.Pair{Certificate: good.Certificate, Key: certs.New("unrelated", certs.Options{}).Key})
	gateway.awaitListener("https", "ResolvedRefs", "False", "InvalidCertificateRef")
	gateway.awaitWarning("InvalidCertificateRef")
	ns.awaitRoute("shop", "ResolvedRefs", "True", "")
	gateway.await("Programmed", "True", "")
	gwi.await("Saved", "True", "")
	gwi.forceSync()
	connected := func() {
		t.Helper()
		leader, _ := leaderAndStandby(t)
		wait.For(t, func() error {
			return wait.That(metric(leader, "gatehouse_xds_connected_proxies") >= 1, "the proxy is not back")
		})
		gwi.forceSync()
	}

	t.Log("a restart writes nothing, and keeps the last good pair")
	writes := ns.watchWrites()
	stop := gwi.startTraffic(sender{name: "HTTPS", send: func(string) error { return checkGet(ip, "https://a.test", "200") }})
	stopOperator(t)
	startOperator(t)
	connected()
	servesAll(ip, "shop")
	expectNoWrites(t, writes())

	t.Log("a standby keeps the last good pair too, even if the saved configuration is deleted while there is no leader")
	leader, _ := leaderAndStandby(t)
	thaw := freeze(t, leader, "gatehouse")
	ns.kubectl("delete", "secret/"+gwi.name+"-proxy")
	gwi.awaitField("secret/"+gwi.name+"-proxy", "{.type}", "Opaque")
	thaw()
	gwi.awaitSavedKey(ns.name+"/cert", true)
	connected()
	servesAll(ip, "shop")
	stop()

	t.Log("with no operator, the running proxy follows a backend's rollout, and a new proxy serves it all")
	gwi.pause()
	stopOperator(t)
	ns.kubectl("set", "env", "deployment/shop", "NAME=second")
	servesAll(ip, "second")
	servesAll(gwi.replacePod().Status.PodIP, "second")

	t.Log("a new leader keeps a paused instance's routes, and still updates its endpoints")
	ns.applyRoute("new", `{matches: [{path: {value: /new}}], backendRefs: [{name: granted, namespace: `+granting.name+`, port: 80}]}`)
	startOperator(t)
	connected()
	ns.awaitRoute("new", "Accepted", "Unknown", "Pending")
	ns.awaitRoute("shop", "Accepted", "True", "")
	contains(t, gateway.await("Programmed", "False", "Pending").Message, "paused")
	ns.applyPolicy("broken", "shop", `apiKey: {secretRef: {name: none}}`)
	ns.awaitRoute("shop", "gatehouse.dev/Closed", "Unknown", "Pending")
	ns.kubectl("delete", "trafficpolicy/broken")
	ns.kubectl("set", "env", "deployment/shop", "NAME=third")
	ns.kubectl("scale", "deployment/shop", "--replicas=2")
	wait.For(t, func() error {
		endpoints := envoyStat(t, gwi.readyPods()[0], `envoy_cluster_membership_total{envoy_cluster_name="`+ns.name+`/shop_80"}`)
		return wait.That(endpoints == 2, "%v endpoints", endpoints)
	})
	servesAll(ip, "third")
	check(t, checkGet(ip, "https://a.test/new", "200 "))
	if checkGet(ip, "https://a.test/new", "200 granted") == nil {
		t.Error("the new route is served")
	}

	t.Log("a withdrawn grant takes effect despite the pause")
	granting.kubectl("delete", "referencegrants", "--all")
	awaitCertificate(t, ip, "granted.test", "none")
	awaitGet(t, ip, "https://a.test/granted", "500")
	awaitGet(t, ip, "https://a.test", "200 third")
	gwi.awaitSavedKey(granting.name+"/cert", false)

	granting.applyGrant(ns, "HTTPRoute", "Service")
	gwi.patch(`{"spec":{"paused":false}}`)
	ns.awaitRoute("new", "Accepted", "True", "")
	awaitGet(t, gateway.address(), "https://a.test/new", "200 granted")
}
