//go:build envoy

package envoy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/fakeproxy"
	"gatehouse.dev/gatehouse/test/figures"
	"gatehouse.dev/gatehouse/test/objects"
)

// A growingPort has routes that each have their own Envoy cluster, and either their own host name or their own path.
type growingPort struct {
	port     model.Port
	backend  netip.AddrPort
	ownHosts bool
	count    int
	cache    envoy.Cache
}

func (g *growingPort) grow(by int) envoy.Resources {
	server := &g.port.Servers[0]
	for range by {
		name := fmt.Sprint("r", g.count)
		g.count++
		to := &model.Backend{Name: model.BackendName{ServicePort: model.ServicePort{Namespace: "test-12345", Name: name, Port: 8080}}, Address: g.backend}
		route := model.Route{
			Match: &model.Match{Path: model.Text{Kind: model.Prefix}},
			Rule:  &model.Rule{Name: "HTTPRoute/test-12345/" + name + "/0", Destinations: []model.Destination{{Backend: to, Weight: 1}}},
		}
		if g.ownHosts {
			server.Hosts = append(server.Hosts, model.Host{Names: []string{name + ".test"}, Routes: []model.Route{route}})
		} else {
			route.Match.Path.Value = "/" + name
			server.Hosts[0].Routes = append(server.Hosts[0].Routes, route)
		}
	}
	return must(g.cache.Build(model.Instance{Families: model.Families{IPv4: true}, Ports: []model.Port{g.port}}))
}

// withMinimalRoutes keeps only the domains of each host, and the match and the Envoy cluster of each route.
func withMinimalRoutes(resources envoy.Resources) envoy.Resources {
	for name, packed := range resources[fakeproxy.Routes] {
		ours := must(packed.UnmarshalNew()).(*routev3.RouteConfiguration)
		minimal := &routev3.RouteConfiguration{Name: name}
		for _, host := range ours.GetVirtualHosts() {
			plain := &routev3.VirtualHost{Name: host.GetName(), Domains: host.GetDomains()}
			for _, route := range host.GetRoutes() {
				if cluster := route.GetRoute().GetCluster(); cluster != "" {
					action := &routev3.RouteAction{ClusterSpecifier: &routev3.RouteAction_Cluster{Cluster: cluster}}
					plain.Routes = append(plain.Routes, &routev3.Route{Match: route.GetMatch(), Action: &routev3.Route_Route{Route: action}})
				}
			}
			if len(plain.Routes) > 1 {
				// An expression keeps the xDS server from sending a matcher tree.
				plain.Routes = append(plain.Routes, &routev3.Route{
					Match:  &routev3.RouteMatch{PathSpecifier: &routev3.RouteMatch_SafeRegex{SafeRegex: &matcherv3.RegexMatcher{Regex: "/none"}}},
					Action: plain.Routes[0].GetAction(),
				})
			}
			minimal.VirtualHosts = append(minimal.VirtualHosts, plain)
		}
		resources[fakeproxy.Routes][name] = must(anypb.New(minimal))
	}
	return resources
}

func unchanged(resources envoy.Resources) envoy.Resources { return resources }

// BenchmarkEnvoyAlone measures the time from publishing a prebuilt snapshot with a new route and Envoy cluster until Envoy serves
// it. The baseline has minimal routes.
func BenchmarkEnvoyAlone(b *testing.B) {
	backend := httptest.NewServer(http.HandlerFunc(echo))
	defer backend.Close()
	for _, shape := range []string{"hosts", "paths"} {
		measure := func(name string, convert func(envoy.Resources) envoy.Resources) {
			b.Run(shape+"/"+name, func(b *testing.B) {
				b.ReportMetric(0, "ns/op")
				r := newRig(b)
				r.memoryLimit = 2 << 30
				port := &growingPort{port: model.PlainPort(r.port), backend: podAddress(backend.Listener), ownHosts: shape == "hosts"}
				grow := func(by int) *xds.Snapshot { return must(xds.NewSnapshot(convert(port.grow(by)))) }
				r.startOperator(grow(1))
				r.startProxy()
				for _, among := range []int{100, 1000, 3000, 10_000} {
					r.publish(grow(among - port.count))
					var served []time.Duration
					for range 20 {
						next := grow(1)
						served = append(served, r.timeNewRoute(next, port.count-1))
					}
					figures.Quantiles(b, fmt.Sprint("among-", among), served)
				}
			})
		}
		measure("gatehouse", unchanged)
		measure("minimal", withMinimalRoutes)
	}
}

// withEditedHosts returns a conversion that edits each virtual host.
func withEditedHosts(edit func(*routev3.VirtualHost)) func(envoy.Resources) envoy.Resources {
	return func(resources envoy.Resources) envoy.Resources {
		for name, packed := range resources[fakeproxy.Routes] {
			configuration := must(packed.UnmarshalNew()).(*routev3.RouteConfiguration)
			for _, host := range configuration.GetVirtualHosts() {
				edit(host)
			}
			resources[fakeproxy.Routes][name] = must(anypb.New(configuration))
		}
		return resources
	}
}

// BenchmarkRouteFields measures what the fields of Gatehouse's routes add to BenchmarkEnvoyAlone among 3,000 routes. The proxies take
// turns, so that all see the same load on the machine.
func BenchmarkRouteFields(b *testing.B) {
	backend := httptest.NewServer(http.HandlerFunc(echo))
	defer backend.Close()
	withoutRetries := withEditedHosts(func(host *routev3.VirtualHost) { host.RetryPolicy = nil })
	withoutStatistics := withEditedHosts(func(host *routev3.VirtualHost) {
		for _, route := range host.GetRoutes() {
			route.StatPrefix = ""
		}
	})
	withoutBoth := func(resources envoy.Resources) envoy.Resources { return withoutRetries(withoutStatistics(resources)) }
	type variant struct {
		name    string
		convert func(envoy.Resources) envoy.Resources
		rig     *rig
		port    *growingPort
		served  []time.Duration
	}
	for _, shape := range []string{"hosts", "paths"} {
		b.Run(shape, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			variants := []*variant{
				{name: "gatehouse", convert: unchanged},
				{name: "without-retries", convert: withoutRetries},
				{name: "without-statistics", convert: withoutStatistics},
				{name: "without-both", convert: withoutBoth},
				{name: "minimal", convert: withMinimalRoutes},
			}
			grow := func(v *variant, by int) *xds.Snapshot { return must(xds.NewSnapshot(v.convert(v.port.grow(by)))) }
			for _, v := range variants {
				v.rig = newRig(b)
				v.rig.memoryLimit = 2 << 30
				v.port = &growingPort{port: model.PlainPort(v.rig.port), backend: podAddress(backend.Listener), ownHosts: shape == "hosts"}
				v.rig.startOperator(grow(v, 3000))
				v.rig.startProxy()
				v.rig.awaitAcknowledged()
			}
			for range 20 {
				for _, v := range variants {
					next := grow(v, 1)
					v.served = append(v.served, v.rig.timeNewRoute(next, v.port.count-1))
					v.rig.awaitAcknowledged()
				}
			}
			for _, v := range variants {
				figures.Quantiles(b, v.name, v.served)
			}
		})
	}
}

// BenchmarkFullBudget is like BenchmarkEnvoyAlone, beside a neighbour whose routes take most of the default memory budget.
func BenchmarkFullBudget(b *testing.B) {
	backend := httptest.NewServer(http.HandlerFunc(echo))
	defer backend.Close()
	const expression = `{path: {type: RegularExpression, value: '/$ID/[a-z]{1,1000}[0-9]{1,1000}'}}`
	for name, neighbour := range map[string]objects.Routes{
		"baseline":    {Count: 1, Hosts: 1},
		"prefixes":    {Count: 150, Hosts: 16, Rules: 16},
		"expressions": {Count: 21, Hosts: 1, Rules: 16, Match: expression},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			r := newRig(b)
			neighbour.Name = "neighbour"
			neighbour.Backend = "$BACKEND"
			with := func(route int) *objects.Cluster {
				own := fmt.Sprintf("{kind: HTTPRoute, metadata: {name: own}, spec: {parentRefs: [{name: gw}], hostnames: [r%d.test], rules: [{backendRefs: [$BACKEND]}]}}", route)
				return r.clusterAt(backend.Listener, plainGateway+own+"\n---\n"+neighbour.YAML())
			}
			r.serve(with(0))
			b.ReportMetric(float64(with(0).Translate(time.Now()).Memory.Proxy>>20), "estimated-MiB")
			var served []time.Duration
			for route := 1; route <= 5; route++ {
				served = append(served, r.timeNewRoute(snapshotOf(with(route)), route))
			}
			figures.Quantiles(b, "served", served)
		})
	}
}

func (r *rig) timeNewRoute(next *xds.Snapshot, route int) time.Duration {
	r.awaitAcknowledged()
	began := time.Now()
	r.gateway.Publish(next)
	for r.send(fmt.Sprint("/r", route), nil, fmt.Sprintf("Host: r%d.test", route)).status != http.StatusOK {
		time.Sleep(time.Millisecond)
		if time.Since(began) > time.Minute {
			r.t.Fatal("the route is not served")
		}
	}
	return time.Since(began)
}

// BenchmarkLargeHost measures Envoy's CPU time for a request to the last of a host's path prefixes. The proxies take turns, so that
// all see the same load on the machine.
func BenchmarkLargeHost(b *testing.B) {
	const rounds, requests = 20, 1000
	backend := httptest.NewServer(http.HandlerFunc(echo))
	defer backend.Close()
	cases := []struct {
		name    string
		paths   int
		convert func(envoy.Resources) envoy.Resources
		rig     *rig
	}{
		{name: "10-paths", paths: 10, convert: unchanged},
		{name: "3000-paths", paths: 3000, convert: unchanged},
		{name: "3000-minimal-in-order", paths: 3000, convert: withMinimalRoutes},
	}
	for i := range cases {
		c := &cases[i]
		c.rig = newRig(b)
		port := &growingPort{port: model.PlainPort(c.rig.port), backend: podAddress(backend.Listener)}
		c.rig.startOperator(must(xds.NewSnapshot(c.convert(port.grow(c.paths)))))
		c.rig.startProxy()
		c.rig.awaitAcknowledged()
	}
	spent := make([]float64, len(cases))
	for range rounds {
		for i, c := range cases {
			before := figures.CPUSeconds(b, c.rig.envoyPID)
			for range requests {
				c.rig.want(http.StatusOK, fmt.Sprint("/r", c.paths-1))
			}
			spent[i] += figures.CPUSeconds(b, c.rig.envoyPID) - before
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, c := range cases {
		b.ReportMetric(spent[i]/rounds/requests*1e6, c.name+"-µs")
	}
}
