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

// gatewayWithHosts gives each of those routes its own host name.
func gatewayWithHosts(count int) model.Instance {
	gateway := gatewayWithRoutes(count)
	server := &gateway.Ports[0].Servers[0]
	for i, route := range server.Hosts[0].Routes {
		server.Hosts = append(server.Hosts, model.Host{Names: []string{fmt.Sprintf("r%d.test", i)}, Routes: []model.Route{route}})
	}
	server.Hosts[0].Routes = nil
	return gateway
}

var shapes = map[string]func(count int) model.Instance{"paths": gatewayWithRoutes, "hosts": gatewayWithHosts}

// BenchmarkBuild adds and removes one route among 3,000. The two models share no pointers, which is the cache's worst case.
func BenchmarkBuild(b *testing.B) {
	for shape, gateway := range shapes {
		models := []model.Instance{gateway(3000), gateway(3001)}
		run := func(name string, build func(model.Instance) (Resources, error)) {
			b.Run(shape+"/"+name, func(b *testing.B) {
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

// BenchmarkRestrict compares 3,000 routes with one more and with one less. Its baseline decodes every host.
func BenchmarkRestrict(b *testing.B) {
	for shape, gateway := range shapes {
		desired := mustBuild(b, gateway(3000))
		for change, old := range map[string]Resources{"deleted": mustBuild(b, gateway(3001)), "added": mustBuild(b, gateway(2999))} {
			run := func(name string, restrict func(RestrictOptions) (Restriction, error)) {
				b.Run(shape+"/"+change+"/"+name, func(b *testing.B) {
					for b.Loop() {
						if _, err := restrict(RestrictOptions{}); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
			run("changed-hosts", func(options RestrictOptions) (Restriction, error) { return Restrict(old, desired, options) })
			run("all-hosts", comparison{old: old, desired: desired}.restrict)
		}
	}
}
