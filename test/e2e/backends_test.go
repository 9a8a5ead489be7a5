//go:build e2e

package e2e

import "testing"

// test/envoy tests what each setting does to requests. This file tests what needs a Kubernetes cluster.

func TestBackends(t *testing.T) {
	withGatewayAPI(t, defaultOperator)

	parallel(t, "the guide's examples", func(t *testing.T, ns *namespace) {
		gateway := ns.applyEdgeGateway(httpListener)
		ns.applyExamples("backends.md")
		ns.startBackends("shop")
		ip := gateway.address()
		for _, policy := range []string{"resilience"} {
			ns.awaitPolicy(policy, "Accepted", "True", "")
		}
		awaitPost(t, "200 shop", ip, "/catalog")
	})
}
