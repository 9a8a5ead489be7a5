//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

// TestIngressesNeedNoGatewayAPI uses the class of the install.
func TestIngressesNeedNoGatewayAPI(t *testing.T) {
	check(t, removeInstances(""))
	if crds := regexp.MustCompile(`\S+\.gateway\.networking\.\S+`).FindAllString(kubectl(t, "get", "crds", "-o", "name"), -1); len(crds) > 0 {
		kubectl(t, append([]string{"delete"}, crds...)...)
	}
	defaultOperator.deploy(t)
	t.Cleanup(func() { check(t, removeInstances("")) })
	ns := newNamespace(t)
	ns.startBackends("shop")
	ns.apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: old, annotations: {kubernetes.io/ingress.class: gatehouse}},
		spec: {rules: [{host: old.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}]}}]}}`)
	ip := ns.awaitIngressAddress("old")
	awaitGet(t, ip, "http://old.test", "200 shop")
	gwi := (&namespace{t: t, name: operatorNamespace}).instance("gatehouse-ingress")
	gwi.awaitReady()
	stop := gwi.startTraffic(hostSender(ip, "http://old.test", "200 shop"))

	t.Log("an Ingress without a class is served once the class is the default")
	ns.applyIngress("null", "bare", "shop")
	kubectl(t, "annotate", "ingressclass/gatehouse", "ingressclass.kubernetes.io/is-default-class=true")
	t.Cleanup(func() {
		kubectl(t, "annotate", "ingressclass/gatehouse", "ingressclass.kubernetes.io/is-default-class-")
	})
	ns.awaitIngressAddress("bare")
	awaitGet(t, ip, "https://bare.test", "200 shop")

	t.Log("what cannot be applied closes only its own paths, or is ignored with a warning")
	ns.applyIngress("gatehouse", "firewall", "shop", "enable-modsecurity: 'true'")
	ns.applyIngress("gatehouse", "snippet", "shop", "configuration-snippet: 'deny all;'")
	ns.applyIngress("gatehouse", "typo", "shop", "rewrite-targte: /")
	ns.applyIngress("nginx", "foreign", "shop")
	contains(t, ns.awaitIngressWarning("firewall", "Closed"), "enable-modsecurity")
	contains(t, ns.awaitIngressWarning("snippet", "Closed"), "configuration-snippet")
	contains(t, ns.awaitIngressWarning("typo", "Ignored"), "rewrite-targte")
	ns.awaitIngressAddress("typo")
	for host, want := range map[string]string{"firewall": "503", "snippet": "503", "typo": "200 shop", "foreign": "404"} {
		check(t, checkGet(ip, "http://"+host+".test", want))
	}
	contains(t, ns.runPlugin("status", "typo"), "✗ Ingress "+ns.name+"/firewall", "✓ Ingress "+ns.name+"/typo")
	contains(t, ns.runPlugin("explain", "ingress/old", "http://old.test/a"), "Forwarded to "+ns.name+"/shop:80")

	t.Log("a password is checked by the agent, and a certificate is served")
	ns.kubectl("create", "secret", "generic", "users", "--from-literal=auth=ann:$apr1$saltsalt$yAAkm4libquA.ZWLHbSBq/")
	ns.applyTLSSecret("cert", certs.New("own", certs.Options{}, "admin.test"))
	ns.applyIngress("gatehouse", "admin", "shop", "auth-type: basic", "auth-secret: users")
	ns.kubectl("patch", "ingress/admin", "--type=merge", "-p", `{"spec": {"tls": [{"hosts": ["admin.test"], "secretName": "cert"}]}}`)
	awaitCertificate(t, ip, "admin.test", "own")
	awaitGet(t, ip, "https://admin.test", "401")
	awaitGet(t, ip, "https://ann:password@admin.test", "200 shop")
	check(t, checkGet(ip, "http://admin.test", "308"))

	t.Log("an Ingress that leaves the class loses its address")
	ns.applyIngress("nginx", "typo", "shop")
	wait.For(t, func() error { return wait.That(ns.addressOfIngress("typo") == "", "it still has an address") })
	check(t, checkGet(ip, "http://typo.test", "404"))
	stop()
	ns.expectNoLoggedErrors()
}

func TestIngressesOutliveTheOperator(t *testing.T) {
	defaultOperator.deploy(t)
	ns := newNamespace(t)
	gwi := ns.applyIngressClass("")
	ns.applyIngress(ns.name, "shop", "shop", "rewrite-target: /")
	ns.startBackends("shop")
	ip := ns.awaitIngressAddress("shop")
	awaitGet(t, ip, "https://shop.test", "200 shop")
	gwi.await("Saved", "True", "")
	gwi.forceSync()
	version := gwi.get().Status.ConfigVersion

	t.Log("a new proxy starts without the operator, and a restart of the operator changes nothing")
	stopOperator(t)
	awaitGet(t, gwi.replacePod().Status.PodIP, "https://shop.test", "200 shop")
	awaitGet(t, ip, "https://shop.test", "200 shop")
	stop := gwi.startTraffic(hostSender(ip, "https://shop.test", "200 shop"))
	startOperator(t)
	gwi.awaitReady()
	gwi.forceSync()
	if now := gwi.get().Status.ConfigVersion; now != version {
		t.Errorf("the configuration was %s, and is now %s", version, now)
	}
	stop()

	t.Log("a paused instance does not serve a new Ingress, which gets no address")
	gwi.pause()
	ns.applyIngress(ns.name, "new", "shop")
	contains(t, ns.awaitIngressWarning("new", "Held"), "Paused")
	check(t, checkGet(ip, "http://new.test", "404"))
	if address := ns.addressOfIngress("new"); address != "" {
		t.Errorf("it has the address %s", address)
	}
	gwi.patch(`{"spec":{"paused":false}}`)
	ns.awaitIngressAddress("new")
	awaitGet(t, ip, "http://new.test", "200 shop")
}

func TestIngressesShareAnInstanceWithAGateway(t *testing.T) {
	withGatewayAPI(t, defaultOperator)
	ns := newNamespace(t)
	gwi := ns.applyIngressClass("ingress: {shareWithGateway: true}")
	ns.applyIngress(ns.name, "moving", "before")
	ns.applyIngress(ns.name, "staying", "before")
	ns.applyTLSSecret("cert", certs.New("gateway", certs.Options{}, "moving.test"))
	ns.startBackends("before", "after")
	ip := ns.awaitIngressAddress("moving")
	ns.awaitIngressAddress("staying")
	for _, url := range []string{"http://moving.test", "https://moving.test", "https://staying.test"} {
		awaitGet(t, ip, url, "200 before")
	}
	stop := gwi.startTraffic(hostSender(ip, "http://moving.test", "200"), hostSender(ip, "https://moving.test", "200"),
		hostSender(ip, "https://staying.test", "200 before"))

	gateway := ns.applyGateway("edge", `{gatewayClassName: gatehouse, listeners: [`+httpListener+`,
		{name: https, port: 443, protocol: HTTPS, hostname: moving.test, tls: {certificateRefs: [{name: cert}]}}],
		infrastructure: {parametersRef: {group: gatehouse.dev, kind: GatewayInstance, name: front}}}`)
	gateway.instance = gwi
	ns.applyGatewayAPI("HTTPRoute", "moving", `{parentRefs: [{name: edge}], hostnames: [moving.test], rules: [{backendRefs: [{name: after, port: 80}]}]}`)
	ns.awaitRoute("moving", "gatehouse.dev/HostnameRefused", "True", "ClaimedByIngress")
	if address := gateway.address(); address != ip {
		t.Errorf("the Gateway has the address %s, and the Ingress %s", address, ip)
	}
	check(t, checkGet(ip, "https://moving.test", "200 before"))
	contains(t, ns.runPlugin("explain", "front", "https://moving.test"), "Ingress/"+ns.name+"/moving/0")

	ns.kubectl("delete", "ingress/moving")
	awaitGet(t, ip, "https://moving.test", "200 after")
	awaitGet(t, ip, "http://moving.test", "200 after")
	awaitCertificate(t, ip, "moving.test", "gateway")
	contains(t, ns.runPlugin("explain", "front", "https://moving.test"), "HTTPRoute/"+ns.name+"/moving/0")

	t.Log("an Ingress cannot take the host back")
	ns.applyIngress(ns.name, "moving", "before")
	contains(t, ns.awaitIngressWarning("moving", "Refused"), "moving.test")
	check(t, checkGet(ip, "https://moving.test", "200 after"))
	stop()
}

// TestMigrationGuide has a second instance take the place of ingress-nginx, whose image the local cluster lacks.
func TestMigrationGuide(t *testing.T) {
	const newAddress = "192.0.2.77"
	check(t, removeInstances(""))
	operator{image: plainImage}.deploy(t)
	deployedOperator = ""
	t.Cleanup(func() {
		check(t, removeInstances(""))
		kubectl(t, "delete", "configmap/ingress-settings", "-n", operatorNamespace, "--ignore-not-found")
	})
	old := makeNamespace(t, metav1.ObjectMeta{Name: "ingress-nginx"})
	old.kubectl("create", "configmap", "ingress-nginx-controller", "--from-literal=proxy-body-size=8m")
	old.apply(`{apiVersion: gatehouse.dev/v1alpha1, kind: GatewayInstance, metadata: {name: ingress-nginx-controller}, spec: {service: {type: LoadBalancer}}}`)
	old.applyClassFor("ingress-nginx-controller")
	assignLoadBalancer(t, old.name, "ingress-nginx-controller", "192.0.2.76")
	ns := makeNamespace(t, metav1.ObjectMeta{Name: "shop"})
	ns.startBackends("shop")
	ns.applyIngress("nginx", "shop", "shop", "enable-cors: 'true'", "proxy-buffer-size: 16k")
	ns.apply(fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: twin, annotations: {nginx.ingress.kubernetes.io/enable-cors: 'true'}},
		spec: {ingressClassName: %s, rules: [{host: shop.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}]}}]}}`,
		old.name))
	awaitGet(t, ns.awaitIngressAddress("twin"), "http://shop.test", "200 shop")

	var cloud sync.WaitGroup
	defer cloud.Wait()
	cloud.Go(func() { assignLoadBalancer(t, operatorNamespace, "gatehouse-ingress", newAddress) })
	runDocPage(t, "migration.md")
	if address := ns.addressOfIngress("shop"); address != newAddress {
		t.Errorf("the Ingress has the address %q", address)
	}
}
