//go:build e2e

package e2e

import (
	"net"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/wait"
)

const (
	// balancerLag is the longest that the local load balancer takes to notice a change: two checks, and the timeout of one.
	balancerLag = 12 * time.Second
	// balancerDelay is a shutdownDelaySeconds that suits it.
	balancerDelay = 15
)

// hasBalancer reports whether the local cluster is the one with three nodes and a load balancer.
func hasBalancer(t testing.TB) bool {
	return len(must(kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{}))(t).Items) > 1
}

// awaitBalancer returns the address of port 80 on the load balancer, once every node that the balancer uses has answered.
func (gwi *testInstance) awaitBalancer() (address string) {
	gwi.t.Helper()
	wait.For(gwi.t, func() error {
		ingress := gwi.service().Status.LoadBalancer.Ingress
		if len(ingress) == 0 {
			return wait.That(false, "%s has no load balancer", gwi.name)
		}
		address = net.JoinHostPort(ingress[0].IP, "80")
		for range 6 {
			if _, _, err := fetch("http://" + address); err != nil {
				return err
			}
		}
		return nil
	})
	return address
}
