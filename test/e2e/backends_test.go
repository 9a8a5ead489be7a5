//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/test/wait"
)

// test/envoy tests what each setting does to requests. This file tests what needs a Kubernetes cluster.

func TestBackends(t *testing.T) {
	withGatewayAPI(t, defaultOperator)

	parallel(t, "the guide's examples", func(t *testing.T, ns *namespace) {
		gateway := ns.applyEdgeGateway(httpListener)
		ns.applyExamples("backends.md")
		ns.startBackends("shop")
		ip := gateway.address()
		for _, policy := range []string{"resilience", "events", "cart", "search", "legacy"} {
			ns.awaitPolicy(policy, "Accepted", "True", "")
		}
		for _, path := range []string{"/catalog", "/events", "/search", "/images"} {
			awaitPost(t, "200 shop", ip, path)
		}
		contains(t, awaitPost(t, "200 shop", ip, "/cart"), "Set-Cookie:[cart-pod=", "; Path=/; Max-Age=28800; SameSite=Lax; HttpOnly]")
		// The backend has no TLS, and must not be reached without it.
		awaitPost(t, "503", ip, "/legacy")

		t.Log("a label attaches a policy and detaches it")
		ns.apply(policyManifest("closed", "targetSelectors: [{kind: HTTPRoute, matchLabels: {tier: closed}}], addressRules: {deny: [0.0.0.0/0]}"))
		ns.awaitPolicy("closed", "Accepted", "False", "TargetNotFound")
		ns.kubectl("label", "httproute/store", "tier=closed")
		awaitPost(t, "403", ip, "/catalog")
		ns.awaitPolicy("closed", "Accepted", "True", "")
		ns.kubectl("label", "httproute/store", "tier-")
		awaitPost(t, "200 shop", ip, "/catalog")
		ns.expectRefusal(policyManifest("bad", "retry: {}"), applyStdin, "give targetRefs, targetSelectors or both")
	})

	// The cluster has one node, so the test writes the hints that Kubernetes would write for two.
	parallel(t, "a proxy prefers the endpoints for its node", func(t *testing.T, ns *namespace) {
		gateway := ns.applyEdgeGateway(httpListener)
		ns.apply(`{apiVersion: v1, kind: Service, metadata: {name: both}, spec: {trafficDistribution: PreferSameNode, ports: [{port: 80}]}}`)
		ns.applyRoute("both", `{backendRefs: [{name: both, port: 80}]}`)
		ns.startBackends("left", "right")
		ip := gateway.address()
		node := gateway.instance.readyPods()[0].Spec.NodeName
		endpoint := func(backend, node string) string {
			ns.kubectl("rollout", "status", "deployment/"+backend)
			address := ns.kubectl("get", "pods", "-l", "app="+backend, "-o", "jsonpath={.items[0].status.podIP}")
			return fmt.Sprintf("{addresses: [%s], hints: {forNodes: [{name: %s}]}}", address, node)
		}
		var version string
		for _, c := range []struct{ left, right, want string }{
			{node, "other", "map[left:true]"},
			{"other", node, "map[right:true]"},
			{"other", "other", "map[left:true right:true]"},
		} {
			ns.apply(fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: both, labels: {kubernetes.io/service-name: both}},
  addressType: IPv4, ports: [{name: "", port: 8080}], endpoints: [%s, %s]}`, endpoint("left", c.left), endpoint("right", c.right)))
			wait.For(t, func() error {
				reached := map[string]bool{}
				for range 30 {
					name, _, _ := strings.Cut(strings.TrimPrefix(sendPost(ip, "/", ""), "200 "), "\n")
					reached[name] = true
				}
				return wait.That(fmt.Sprint(reached) == c.want, "requests reach %v, want %s", reached, c.want)
			})
			gateway.instance.awaitCurrentConfigSaved()
			current := gateway.instance.get().Status.ConfigVersion
			if version != "" && current != version {
				t.Errorf("the hints changed the configuration from %s to %s", version, current)
			}
			version = current
		}
	})
}
