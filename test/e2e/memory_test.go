//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/objects"
)

// Each group of routes would exhaust a proxy or the operator under their default memory limits.
func TestGreedyTenantExhaustsNothing(t *testing.T) {
	// The race detector would multiply the operator's memory.
	withGatewayAPI(t, operator{image: plainImage})
	platform := newNamespace(t)
	greedy := newNamespace(t)
	gateway := platform.applyEdgeGateway(`{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}`)
	platform.startBackends("shop")
	ip := gateway.address()
	expectNoProxyRestart := gateway.instance.watchRestarts()
	leader, standby := leaderAndStandby(t)

	create := func(ns *namespace, routes objects.Routes) {
		t.Helper()
		routes.Namespace = ns.name
		routes.Parent = fmt.Sprintf("{namespace: %s, name: edge}", platform.name)
		routes.Backend = "{name: shop, port: 80}"
		if out, err := ns.tryKubectl(routes.YAML(), "create", "-f", "-"); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	create(platform, objects.Routes{Name: "hosts", Count: 63, Hosts: 16})

	for _, routes := range []objects.Routes{
		{Name: "twelve", Count: 12, Rules: 16},
		{Name: "hundred", Count: 100, Rules: 16, Matches: 8},
		{Name: "regex", Count: 4, Hosts: 16, Rules: 16, Matches: 8, Match: `{path: {type: RegularExpression, value: '/$ID/[a-z]{1,1000}[0-9]{1,1000}'}}`},
	} {
		create(greedy, routes)
		refused := greedy.awaitRoute(fmt.Sprintf("%s%04d", routes.Name, routes.Count-1), "Accepted", "False", "MemoryLimitExceeded")
		if !strings.Contains(refused.Message, "limit of 512 MiB") {
			t.Errorf("the message lacks the limit: %s", refused.Message)
		}
		neighbor := "after" + routes.Name
		create(platform, objects.Routes{Name: neighbor, Count: 1, Hosts: 1, Match: "{path: {value: /}}"})
		awaitGet(t, ip, "http://h0."+neighbor+"0000.test/", "200 shop")
		awaitGet(t, ip, "http://h15.hosts0062.test/hosts0062-0-0", "200 shop")
	}

	greedy.awaitRoute("twelve0000", "Accepted", "True", "")
	gateway.await("Programmed", "True", "")
	expectNoProxyRestart()
	for _, pod := range operatorPods(t) {
		id := containerStatus(pod, "gatehouse").ContainerID
		if id != containerStatus(leader, "gatehouse").ContainerID && id != containerStatus(standby, "gatehouse").ContainerID {
			t.Errorf("the operator has restarted in pod %s", pod.Name)
		}
	}
}

func TestTheOperatorReadsALimitedAmountOfATenantsSecrets(t *testing.T) {
	withGatewayAPI(t, operator{args: []string{"--memory-limit=256Mi"}})
	platform := newNamespace(t)
	greedy := newNamespace(t)
	gateway := platform.applyEdgeGateway(`{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}`)
	platform.startBackends("shop")
	protect := func(ns *namespace, name string, padding int) {
		t.Helper()
		data := map[string][]byte{".htpasswd": []byte("ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="), "padding": make([]byte, padding)}
		must(kube.CoreV1().Secrets(ns.name).Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}, metav1.CreateOptions{}))(t)
		ns.apply(fmt.Sprintf(`{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: %[1]s}, spec: {hostnames: [%[1]s.test],
			parentRefs: [{namespace: %[2]s, name: edge}], rules: [{backendRefs: [{name: shop, port: 80}]}]}}`, name, platform.name) +
			"\n---\n" + policyManifest(name, "targetRefs: [{kind: HTTPRoute, name: "+name+"}], basicAuth: {secretRef: {name: "+name+"}}"))
	}
	for i := range 35 {
		protect(greedy, fmt.Sprintf("large%02d", i), 1000<<10)
	}
	protect(platform, "neighbor", 0)

	ip := gateway.address()
	awaitGet(t, ip, "http://ann:password@neighbor.test", "200 shop")
	greedy.awaitPolicy("large00", "Accepted", "True", "")
	contains(t, greedy.awaitPolicy("large34", "ResolvedRefs", "False", "SecretNotFound").Message, "take 32 MiB, which is the limit")
	greedy.awaitRoute("large34", "gatehouse.dev/Closed", "True", "")

	greedy.kubectl("delete", "trafficpolicies", "large00", "large01")
	greedy.awaitPolicy("large34", "Accepted", "True", "")
}

func TestAGreedyIngressExhaustsNothing(t *testing.T) {
	operator{image: plainImage}.deploy(t)
	platform := newNamespace(t)
	greedy := newNamespace(t)
	gwi := platform.applyIngressClass("pod: {resources: {limits: {memory: 128Mi}}}")
	platform.applyIngress(platform.name, "before", "shop")
	platform.startBackends("shop")
	ip := platform.awaitIngressAddress("before")
	awaitGet(t, ip, "http://before.test", "200 shop")
	expectNoProxyRestart := gwi.watchRestarts()
	stop := gwi.startTraffic(hostSender(ip, "http://before.test", "200 shop"))

	var paths []string
	for i := range 400 {
		paths = append(paths, fmt.Sprintf(
			`{path: '/%d/[a-z]{1,1000}[0-9]{1,1000}', pathType: ImplementationSpecific, backend: {service: {name: shop, port: {number: 80}}}}`, i))
	}
	greedy.apply(fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: greedy, annotations: {nginx.ingress.kubernetes.io/use-regex: 'true'}},
		spec: {ingressClassName: %s, rules: [{host: greedy.test, http: {paths: [%s]}}]}}`, platform.name, strings.Join(paths, ", ")))
	contains(t, greedy.awaitIngressWarning("greedy", "Refused"), "limit of 128 MiB")

	platform.applyIngress(platform.name, "after", "shop")
	awaitGet(t, ip, "http://after.test", "200 shop")
	check(t, checkGet(ip, "http://greedy.test", "404"))
	gwi.awaitReady()
	expectNoProxyRestart()
	stop()
}
