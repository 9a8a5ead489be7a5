//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

// withGatewayAPI deploys the operator and installs Gateway API's standard channel. The conformance suite runs on the experimental one.
func withGatewayAPI(t testing.TB, o operator) {
	o.deploy(t)
	if _, err := gatewayAPI.GatewayV1().GatewayClasses().Get(ctx, "gatehouse", metav1.GetOptions{}); err != nil {
		run(t, root+"/hack/gateway-api.sh", "standard")
	}
	awaitClass(t, "gatehouse")
}

// applyExamples applies every YAML block of a page.
func (ns *namespace) applyExamples(page string) {
	ns.t.Helper()
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile(root+"/docs/"+page))(ns.t)), -1) {
		ns.apply(block[1])
	}
}

func TestRouting(t *testing.T) {
	withGatewayAPI(t, defaultOperator)
	// The API server's check of owner references takes up to 30 s to learn of a kind, and until then the operator logs its refusals.
	wait.For(t, func() error {
		_, err := tryKubectl(`{apiVersion: v1, kind: Secret, metadata: {name: probe, ownerReferences: [{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, name: a, uid: a, blockOwnerDeletion: true}]}}`,
			"create", "-f", "-", "--dry-run=server", "--as=system:serviceaccount:"+operatorNamespace+":gatehouse")
		return err
	})

	parallel(t, "200 edits under traffic, each to another backend", func(t *testing.T, ns *namespace) {
		gateway := ns.applyEdgeGateway(httpListener)
		ns.applyRoute("moving", `{backendRefs: [{name: b0, port: 80}]}`)
		ns.startBackends("b0", "b1")
		ip := gateway.address()
		awaitGet(t, ip, "http://a.test", "200 b0")
		stop := gateway.instance.startTraffic(quickSenders()...)
		for i := 1; i <= 200; i++ {
			backend := fmt.Sprint("b", i%2)
			patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/rules/0/backendRefs/0/name","value":%q}]`, backend)
			must(gatewayAPI.GatewayV1().HTTPRoutes(ns.name).Patch(ctx, "moving", types.JSONPatchType, patch, metav1.PatchOptions{}))(t)
			wait.For(t, func() error {
				status, body, err := fetch("http://" + ip)
				if status != 200 {
					t.Fatalf("edit %d: %d %v", i, status, err)
				}
				return wait.That(strings.HasPrefix(body, backend), "edit %d is not served", i)
			})
		}
		stop()
		ns.expectNoLoggedErrors()
	})

	parallel(t, "a backend's rolling update sends only endpoints and loses no request", func(t *testing.T, ns *namespace) {
		gateway := ns.applyEdgeGateway(httpListener)
		ns.applyRoute("shop", `{backendRefs: [{name: shop, port: 80}]}`)
		ns.startBackends("shop")
		ns.kubectl("scale", "deployment/shop", "--replicas=2")
		awaitGet(t, gateway.address(), "http://a.test", "200 shop")
		gateway.instance.awaitReady()
		gateway.instance.await("Saved", "True", "")
		gateway.instance.forceSync()
		pod := gateway.instance.readyPods()[0]
		others := func() float64 {
			return updatesSeen(t, pod) + envoyStat(t, pod, "envoy_cluster_manager_cds_update_success{}")
		}
		before := others()
		writes := ns.watchWrites()
		slow := sender{name: "slow backend", send: func(string) error { return checkGet(pod.Status.PodIP, "http://a.test/?delay=2s", "200") }}
		stop := gateway.instance.startTraffic(append(quickSenders(), slow)...)

		ns.kubectl("set", "env", "deployment/shop", "NAME=updated")
		ns.kubectl("rollout", "status", "deployment/shop")
		wait.For(t, func() error {
			endpoints := envoyStat(t, pod, `envoy_cluster_membership_total{envoy_cluster_name="`+ns.name+`/shop_80"}`)
			pods := strings.Fields(ns.kubectl("get", "pods", "-l", "app=shop", "-o", "name"))
			return wait.That(endpoints == 2 && len(pods) == 2, "%v endpoints", endpoints)
		})
		stop()
		check(t, checkGet(pod.Status.PodIP, "http://a.test", "200 updated"))
		expectNoWrites(t, filterWrites(writes(), "gatewayinstances", "gateways", "httproutes", "secrets", "services"))
		if others() != before {
			t.Error("Envoy was sent more than endpoints")
		}
	})

	parallel(t, "a Gateway's own instance", func(t *testing.T, ns *namespace) {
		const spec = `{gatewayClassName: gatehouse, infrastructure: {labels: {team: a}, annotations: {note: b}}, listeners: [%s]}`
		gateway := ns.applyGateway("edge", fmt.Sprintf(spec, httpListener))
		gateway.await("Programmed", "True", "")
		gwi := gateway.instance
		gwi.patch(`{"spec":{"replicas":2,"message":"no route"}}`)
		gwi.awaitReady()
		if labelled := ns.kubectl("get", "deployments,pods,services,secrets,pdb", "-l", "team=a,gateway.networking.k8s.io/gateway-name=edge",
			"-o", "jsonpath={.items[*].metadata.annotations.note}"); labelled != "b b b b b b" {
			t.Errorf("of six children and pods these have the Gateway's metadata: %q", labelled)
		}

		// Programmed follows the acknowledgements: once it is True, every pod has the new port.
		expectNoRestart := gwi.watchRestarts()
		pods := gwi.readyPods()
		thaw := freeze(t, pods[0], "agent")
		ns.applyGateway("edge", fmt.Sprintf(spec, httpListener+`, {name: more, port: 8080, protocol: HTTP}, {name: agent, port: 19002, protocol: HTTP}`))
		wait.For(t, func() error {
			c := gateway.await("Programmed", "False", "Pending")
			return wait.That(strings.Contains(c.Message, "1 of 2"), "%+v", c)
		})
		thaw()
		gateway.await("Programmed", "True", "")
		for _, pod := range pods {
			check(t, checkGet(pod.Status.PodIP, "http://a.test:8080", "200 no route"))
		}
		gateway.awaitListener("agent", "Accepted", "False", "PortUnavailable")
		gwi.awaitField("service/"+gwi.name, "{.spec.ports[*].port}", "80 8080")
		expectNoRestart()

		gwi.patch(`{"spec":{"service":{"type":"LoadBalancer"}}}`)
		gateway.await("Programmed", "False", "AddressNotAssigned")
		ns.kubectl("patch", "service", gwi.name, "--subresource=status", mergePatch, "-p",
			`{"status":{"loadBalancer":{"ingress":[{"hostname":"lb.test"}]}}}`)
		if address := gateway.address(); address != "lb.test" {
			t.Errorf("its address is %s", address)
		}
		ns.kubectl("delete", "gateway/edge")
		gwi.awaitGone()
		ns.awaitEmpty()
		ns.expectNoLoggedErrors()
	})

	parallel(t, "which instance a Gateway gets", func(t *testing.T, ns *namespace) {
		ns.kubectl("create", "quota", "no-pods", "--hard=pods=0")
		const plain = `{gatewayClassName: gatehouse, listeners: [` + httpListener + `]}`
		const shared = `{gatewayClassName: gatehouse, infrastructure: {parametersRef: {group: gatehouse.dev, kind: GatewayInstance, name: shared}}, listeners: [` + httpListener + `]}`
		instances := func() []string {
			return strings.Fields(ns.kubectl("get", "gwi", "-o", "jsonpath={.items[*].status.gateway}"))
		}

		names := []string{"1gw", "a.b", "a-b", strings.Repeat("x", 63), strings.Repeat("x", 64), strings.Repeat("x", 253)}
		for _, name := range names {
			ns.applyGatewayAPI("Gateway", name, plain)
		}
		for _, name := range names {
			wait.For(t, func() error {
				c := ns.gateway(name).await("Programmed", "False", "Pending")
				return wait.That(strings.Contains(c.Message, "quota") && slices.Contains(instances(), name), "%s: %+v", name, c)
			})
		}
		ns.kubectl("delete", "gateways", "--all")

		foreign := ns.createIdleInstance("taken-gatehouse")
		contains(t, ns.applyGateway("taken", plain).await("Accepted", "False", "InvalidParameters").Message, "was not made for this Gateway")
		if status := foreign.get().Status; status.Gateway != "" {
			t.Errorf("a foreign instance serves %s", status.Gateway)
		}

		// A wrong reference loses nothing. The generated instance is deleted only once the referenced one exists.
		first := ns.applyGateway("first", plain)
		ns.kubectl("wait", "--for=create", "gwi/first-gatehouse")
		contains(t, ns.applyGateway("first", shared).await("Accepted", "False", "InvalidParameters").Message, "does not exist")
		first.instance.awaitField("gwi/first-gatehouse", "{.status.gateway}", "first")
		gwi := ns.createIdleInstance("shared")
		first.await("Accepted", "True", "")
		first.instance.awaitGone()

		ns.applyGateway("first", strings.Replace(shared, "name: shared", "name: sharde", 1)).await("Accepted", "False", "InvalidParameters")
		gwi.forceSync()
		gwi.awaitField("gwi/shared", "{.status.gateway}", "first")
		ns.applyGateway("first", shared).await("Accepted", "True", "")

		second := ns.applyGateway("a-second", shared)
		contains(t, second.await("Accepted", "False", "InvalidParameters").Message, "serves Gateway first")
		ns.kubectl("delete", "gateway/first")
		second.await("Accepted", "True", "")
		gwi.awaitField("gwi/shared", "{.status.gateway}", "a-second")
	})

	parallel(t, "one team's bad input harms no other", func(t *testing.T, ns *namespace) {
		otherTeam := newNamespace(t)
		gateway := ns.applyGateway("edge", `{gatewayClassName: gatehouse, allowedListeners: {namespaces: {from: All}},
			listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]}`)
		theirs := func(name, rule string) {
			otherTeam.applyGatewayAPI("HTTPRoute", name,
				`{parentRefs: [{name: edge, namespace: `+ns.name+`}, {name: elsewhere}], hostnames: [other-team.test], rules: [`+rule+`]}`)
		}
		theirs("regex", `{matches: [{path: {type: RegularExpression, value: "/("}}]}`)
		theirs("host", `{filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: Host, value: x}]}}]}`)
		// The schema accepts this value, but it overflows Go's int32.
		theirs("overflow", `{filters: [{type: CORS, cors: {allowOrigins: ["*"], maxAge: 99999999999}}]}`)
		otherTeam.applyTLSSecret("cert", certs.Pair{Certificate: []byte("junk"), Key: []byte("junk")})
		otherTeam.applyGatewayAPI("ListenerSet", "set", `{parentRef: {name: edge, namespace: `+ns.name+`}, listeners: [`+httpsListener+`]}`)
		contains(t, otherTeam.awaitRoute("regex", "Accepted", "False", "UnsupportedValue").Message, "missing closing )")
		contains(t, otherTeam.awaitRoute("host", "Accepted", "False", "UnsupportedValue").Message, "cannot change Host")
		for object, want := range map[string]string{"listenerset/set": "contains no PEM certificate", "httproute/overflow": "The route is attached"} {
			wait.For(t, func() error {
				status := otherTeam.kubectl("get", object, "-o", "jsonpath={.status}")
				return wait.That(strings.Contains(status, want), "%s has %s", object, status)
			})
		}

		ns.applyRoute("good", `{backendRefs: [{name: shop, port: 80}]}`)
		ns.awaitRoute("good", "ResolvedRefs", "False", "BackendNotFound")
		ns.startBackends("shop")
		awaitGet(t, gateway.address(), "http://a.test", "200 shop")

		otherTeam.kubectl("patch", "httproute/regex", "--subresource=status", "--type=json", "-p", `[{"op":"add","path":"/status/parents/0","value":{
			"controllerName":"example.com/other","parentRef":{"name":"elsewhere"},
			"conditions":[{"type":"Accepted","status":"True","reason":"Theirs","message":"","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}]`)
		theirs("regex", `{matches: [{path: {type: RegularExpression, value: "/u/[a-zA-Z0-9-]{36}"}}]}`)
		otherTeam.awaitRoute("regex", "Accepted", "True", "")
		otherTeam.applyGatewayAPI("HTTPRoute", "regex", `{parentRefs: [{name: elsewhere}]}`)
		otherTeam.instance("").awaitField("httproute/regex", "{.status.parents[*].conditions[*].reason}", "Theirs")
		otherTeam.kubectl("delete", "httproute/overflow")

		otherTeam.applyGatewayAPI("ListenerSet", "set",
			`{parentRef: {name: edge, namespace: `+ns.name+`}, listeners: [{name: more, port: 81, protocol: HTTP}]}`)
		otherTeam.instance("").awaitField("listenerset/set", "{.status.conditions[*].status}", "True True")
		ns.kubectl("delete", "gateway/edge")
		otherTeam.instance("").awaitField("listenerset/set", "{.status.conditions[*].status}", "Unknown Unknown")
	})

	parallel(t, "the guide's examples", func(t *testing.T, ns *namespace) {
		ns.applyTLSSecret("shop-cert", certs.New("shop", certs.Options{}))
		ns.applyExamples("routing.md")
		ns.startBackends("shop", "shop-v2")
		public := ns.gateway("edge").address()
		internal := ns.gateway("internal").address()
		awaitGet(t, public, "http://shop.example.com/a", "301")
		awaitGet(t, public, "https://shop.example.com/a", "200 shop\nGET /a ")
		awaitGet(t, public, "https://shop.example.com/beta/a", "200 shop-v2\nGET /a ")
		_, body, _ := request(clientFor(public, false), "GET", "https://shop.example.com/beta", 0)
		contains(t, body, "X-Offer: 50%off\r\n")
		awaitGet(t, internal, "http://a.test", "200 nothing here")
		awaitGet(t, internal, "http://a.test:9000", "200 shop")
	})

	parallel(t, "certificates", testListenerCertificates)
	parallel(t, "the plugin on a Gateway", testPluginOnAGateway)
	parallel(t, "the plugin and GitOps tools on a rollout", testPluginOnARollout)
}

func TestGatewayAPICRDsInstalledAndRemoved(t *testing.T) {
	defaultOperator.deploy(t)
	run(t, root+"/hack/gateway-api.sh", "remove")
	leader, _ := leaderAndStandby(t)
	gwi := newNamespace(t).startInstance(1, "as before")
	expectNoRestart := gwi.watchRestarts()

	withGatewayAPI(t, defaultOperator)
	gwi.ns.applyGateway("edge", `{gatewayClassName: gatehouse, infrastructure: {parametersRef: {group: gatehouse.dev, kind: GatewayInstance, name: gw}},
		listeners: [{name: other, port: 8080, protocol: HTTP}]}`).await("Programmed", "True", "")
	check(t, checkGet(gwi.readyPods()[0].Status.PodIP, "http://a.test:8080", "200 as before"))

	run(t, root+"/hack/gateway-api.sh", "remove")
	gwi.awaitMessage("as before")
	expectNoRestart()
	if now, _ := leaderAndStandby(t); now.UID != leader.UID || containerStatus(now, "gatehouse").RestartCount != containerStatus(leader, "gatehouse").RestartCount {
		t.Error("the operator restarted")
	}
	run(t, root+"/hack/gateway-api.sh", "standard")
}
