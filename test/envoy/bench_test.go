//go:build envoy

package envoy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/figures"
)

// BenchmarkEnvoyAlone measures the time from publishing a prebuilt snapshot with a new route and Envoy cluster until Envoy serves
// it.
func BenchmarkEnvoyAlone(b *testing.B) {
	const samples = 100
	for _, among := range []int{100, 3000} {
		b.Run(fmt.Sprint(among), func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			r := newRig(b)
			backend := httptest.NewServer(http.HandlerFunc(echo))
			defer backend.Close()
			port := model.PlainPort(r.port)
			grow := func(by int) *xds.Snapshot {
				host := &port.Servers[0].Hosts[0]
				for range by {
					name := fmt.Sprint("r", len(host.Routes))
					to := &model.Backend{
						Name:    model.BackendName{ServicePort: model.ServicePort{Namespace: "test-12345", Name: name, Port: 8080}},
						Address: netip.MustParseAddrPort(backend.Listener.Addr().String()),
					}
					host.Routes = append(host.Routes, model.Route{
						Match: &model.Match{Path: model.Text{Kind: model.Prefix, Value: "/" + name}},
						Rule:  &model.Rule{Name: "HTTPRoute/test-12345/" + name + "/0", Destinations: []model.Destination{{Backend: to, Weight: 1}}},
					})
				}
				return must(xds.NewSnapshot(must(envoy.Build(model.Instance{Families: model.Families{IPv4: true}, Ports: []model.Port{port}}))))
			}
			r.startOperator(grow(among))
			r.startProxy()
			var served []time.Duration
			for i := among; i < among+samples; i++ {
				next := grow(1)
				r.awaitAcknowledged()
				began := time.Now()
				r.gateway.Publish(next)
				for r.send(fmt.Sprint("/r", i), nil).status != http.StatusOK {
					time.Sleep(time.Millisecond)
					if time.Since(began) > time.Minute {
						b.Fatal("the route is not served")
					}
				}
				served = append(served, time.Since(began))
			}
			figures.Quantiles(b, "served", served)
		})
	}
}
