//go:build envoy

package envoy_test

import (
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/test/figures"
)

// BenchmarkRateLimit measures requests that are sent one at a time. The baseline is a route without a limit. In an old pod, Envoy counts.
// The routes take turns, so that other load on the machine affects them alike.
func BenchmarkRateLimit(b *testing.B) {
	const (
		samples   = 3000
		forAll    = `{requests: 2147483647, per: Second}`
		byAddress = `{requests: 2147483647, per: Second, by: ClientAddress}`
	)
	b.ReportMetric(0, "ns/op")
	routes := []string{"open", "limited", "both-stages"}
	rigs := map[string]*rig{"agent": newRig(b), "old-pod": newRig(b)}
	for name, r := range rigs {
		text := plainGateway + policyRoutes + limitsOn("limited", forAll) + limitsOn("both-stages", forAll, byAddress)
		for _, route := range routes {
			text += httpRoute(route, "/"+route, "")
		}
		c := r.cluster(echo, text)
		if name == "old-pod" {
			c = r.withoutLimitsSocket(c)
		}
		r.startOperator(snapshotOf(c))
		r.startProxy()
		r.awaitResponse(r.probePort, envoy.ReadyPath, "200 ")
	}
	took := map[string][]time.Duration{}
	for range samples {
		for counter, r := range rigs {
			for _, route := range routes {
				began := time.Now()
				r.want(200, "/"+route)
				took[counter+"-"+route] = append(took[counter+"-"+route], time.Since(began))
			}
		}
	}
	for name, durations := range took {
		figures.Quantiles(b, name, durations)
	}
}
