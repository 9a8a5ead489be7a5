package envoy

import (
	"fmt"
	"net/netip"
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
)

// gatewayWithRoutes returns a new model in which each route has its own backend.
func gatewayWithRoutes(count int) model.Instance {
	port := model.PlainPort(80)
	host := &port.Servers[0].Hosts[0]
	for i := range count {
		name := fmt.Sprint("r", i)
		backend := &model.Backend{
			Name:    model.BackendName{ServicePort: model.ServicePort{Namespace: "ns", Name: name, Port: 80}},
			Address: netip.MustParseAddrPort("10.0.0.1:80"),
		}
		host.Routes = append(host.Routes, model.Route{
			Match: &model.Match{Path: model.Text{Kind: model.Prefix, Value: "/" + name}},
			Rule:  &model.Rule{Name: "HTTPRoute/ns/" + name + "/0", Destinations: []model.Destination{{Backend: backend, Weight: 1}}},
		})
	}
	return model.Instance{Families: model.Families{IPv4: true}, Ports: []model.Port{port}}
}

// BenchmarkBuild adds and removes one route among 3,000. The two models share no pointers, which is the cache's worst case.
func BenchmarkBuild(b *testing.B) {
	models := []model.Instance{gatewayWithRoutes(3000), gatewayWithRoutes(3001)}
	run := func(name string, build func(model.Instance) (Resources, error)) {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if _, err := build(models[i%2]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("cached", new(Cache).Build)
	run("uncached", Build)
}

// BenchmarkNewInstance builds the configuration of an instance that has no Gateway.
func BenchmarkNewInstance(b *testing.B) {
	gateway := gatewayWithRoutes(0)
	for b.Loop() {
		if _, err := Build(gateway); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkBootstrap(b *testing.B) {
	process := Process{Name: "$(POD)", IP: "$(IP)", ProbePort: 19001, SocketDir: "/run/gatehouse", MemoryBytes: "$(MEMORY)"}
	run := func(name string, build func(Process) (string, error)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := build(process); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("cached", cachedBootstrap)
	run("uncached", buildBootstrap)
}

// BenchmarkRestrict removes one deleted route among 3,000, and then confirms that nothing else needs to change.
func BenchmarkRestrict(b *testing.B) {
	build := func(routes int) Resources {
		resources, err := Build(gatewayWithRoutes(routes))
		if err != nil {
			b.Fatal(err)
		}
		return resources
	}
	desired := build(3000)
	run := func(name string, lastGood Resources) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Restrict(lastGood, desired, RestrictOptions{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("deleted", build(3001))
	run("unchanged", build(2999))
}
