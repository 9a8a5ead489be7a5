package envoy

import (
	"fmt"
	"net/netip"
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
)

// routesWithBackends returns routes that each have their own path and backend.
func routesWithBackends(count int) (routes []model.Route) {
	for i := range count {
		name := fmt.Sprint("r", i)
		backend := &model.Backend{
			Name:    model.BackendName{ServicePort: model.ServicePort{Namespace: "ns", Name: name, Port: 80}},
			Address: netip.MustParseAddrPort("10.0.0.1:80"),
		}
		routes = append(routes, model.Route{
			Match: &model.Match{Path: model.Text{Kind: model.Prefix, Value: "/" + name}},
			Rule:  &model.Rule{Name: "HTTPRoute/ns/" + name + "/0", Destinations: []model.Destination{{Backend: backend, Weight: 1}}},
		})
	}
	return routes
}

func onOneHost(routes []model.Route) model.Instance {
	port := model.PlainPort(80)
	port.Servers[0].Hosts[0].Routes = routes
	return model.Instance{Families: model.Families{IPv4: true}, Ports: []model.Port{port}}
}

func onOwnHosts(routes []model.Route) model.Instance {
	gateway := onOneHost(nil)
	server := &gateway.Ports[0].Servers[0]
	for i, route := range routes {
		server.Hosts = append(server.Hosts, model.Host{Names: []string{fmt.Sprintf("r%d.test", i)}, Routes: []model.Route{route}})
	}
	return gateway
}

var shapes = map[string]func([]model.Route) model.Instance{"paths": onOneHost, "hosts": onOwnHosts}

// BenchmarkBuild adds and removes one route among 3,000. Like translation, the two models share the unchanged rules.
func BenchmarkBuild(b *testing.B) {
	for shape, gateway := range shapes {
		routes := routesWithBackends(3001)
		models := []model.Instance{gateway(routes[:3000]), gateway(routes)}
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
	gateway := onOneHost(nil)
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

// BenchmarkRestrict compares 3,000 routes with one more and with one less. Its baseline decodes every route.
func BenchmarkRestrict(b *testing.B) {
	for shape, gateway := range shapes {
		build := func(count int) Resources { return mustBuild(b, gateway(routesWithBackends(count))) }
		desired := build(3000)
		for change, old := range map[string]Resources{"deleted": build(3001), "added": build(2999)} {
			run := func(name string, restrict func(RestrictOptions) (Restriction, error)) {
				b.Run(shape+"/"+change+"/"+name, func(b *testing.B) {
					for b.Loop() {
						if _, err := restrict(RestrictOptions{}); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
			run("changed-parts", func(options RestrictOptions) (Restriction, error) { return Restrict(old, desired, options) })
			run("whole", comparison{old: old, desired: desired}.restrict)
		}
	}
}

// belowChangedRoot returns a host with protected routes, before and after its route for / gets another backend.
// That route overlaps all the others, so none is left out of the comparison.
func belowChangedRoot(t testing.TB, count int) (old, desired Resources) {
	routes := routesWithBackends(count)
	for i, route := range routes {
		route.Rule.Guards = keyPolicy(model.Secret(fmt.Sprint("key", i)))
		route.Rule.Protection = route.Rule.Name
	}
	build := func(backend int) Resources {
		root := model.Route{
			Match: &model.Match{Path: model.Text{Kind: model.Prefix}},
			Rule:  &model.Rule{Name: "HTTPRoute/ns/root/0", Destinations: routes[backend].Rule.Destinations},
		}
		return mustBuild(t, onOneHost(append(routes, root)))
	}
	return build(0), build(1)
}

// BenchmarkRestrictBelowChangedRoot uses the small case as the baseline for the large one.
func BenchmarkRestrictBelowChangedRoot(b *testing.B) {
	for _, count := range []int{1250, 5000} {
		old, desired := belowChangedRoot(b, count)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if _, err := Restrict(old, desired, RestrictOptions{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
