package envoy

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"path/filepath"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/model"
)

// instanceWithMatches returns an instance whose one rule has 50 matches that differ only in a header.
func instanceWithMatches(rule model.Rule) model.Instance {
	rule.Name = "a"
	rule.Destinations = []model.Destination{{Backend: &model.Backend{}}}
	port := model.PlainPort(80)
	host := &port.Servers[0].Hosts[0]
	for i := range 50 {
		header := model.Field{Name: "x-id", Text: model.Text{Value: fmt.Sprint(i)}}
		host.Routes = append(host.Routes, model.Route{Match: &model.Match{Path: model.Text{Kind: model.Prefix}, Headers: []model.Field{header}}, Rule: &rule})
	}
	return model.Instance{Families: model.Families{IPv4: true}, Ports: []model.Port{port}}
}

// checkRoutesAreCached fails unless a second build has the same result as the first, and reuses the encoding of every route.
func checkRoutesAreCached(t *testing.T, cache *Cache, instance model.Instance) {
	t.Helper()
	want := mustBuild(t, instance)
	var previous Cache
	for i := range 2 {
		previous = *cache
		if got, err := cache.Build(instance); err != nil || !equalResources(got, want) {
			t.Fatalf("build %d differs (%v)", i, err)
		}
	}
	reused := 0
	for key, route := range cache.routes {
		if &route.encoded[0] == &previous.routes[key].encoded[0] {
			reused++
		}
	}
	if count := len(instance.Ports[0].Servers[0].Hosts[0].Routes); reused != count {
		t.Errorf("%d of %d routes were reused", reused, count)
	}
}

func TestMatchesWithTheSamePathAreCached(t *testing.T) {
	checkRoutesAreCached(t, &Cache{}, instanceWithMatches(model.Rule{}))
}

func TestRoutesWithPoliciesAreCachedWithTheirClusters(t *testing.T) {
	server := &model.Backend{Name: model.BackendName{ServicePort: model.ServicePort{Namespace: "ns", Name: "server", Port: 80}}}
	remoteKeys := model.KeySet{URL: "https://keys.test/", Port: 443, TLS: &model.Origination{ServerName: "keys.test"}}
	for name, rule := range map[string]model.Rule{
		"password":          {Guards: &model.AccessPolicy{BasicAuth: &model.BasicAuth{Users: "a:b\n", ByAgent: true}}},
		"inline keys":       {Guards: &model.AccessPolicy{JWT: &model.JWT{Keys: model.KeySet{Inline: "{}"}}}},
		"remote keys":       {Guards: &model.AccessPolicy{JWT: &model.JWT{Keys: remoteKeys}}},
		"keys of a Service": {Guards: &model.AccessPolicy{JWT: &model.JWT{Keys: model.KeySet{URL: "http://keys.test/", Backend: server}}}},
		"sign-in":           {Guards: &model.AccessPolicy{OIDC: &model.OIDC{Grants: []model.Grant{{ToName: "provider"}}}}},
		"authorizer":        {Guards: &model.AccessPolicy{External: &model.ExternalAuth{Backend: server, Timeout: time.Second}}},
		"error pages":       {ErrorPages: &model.ErrorPages{Pages: []model.ErrorPage{{Body: "gone"}, {Backend: server, Path: "/"}}}},
	} {
		t.Run(name, func(t *testing.T) { checkRoutesAreCached(t, &Cache{}, instanceWithMatches(rule)) })
	}
}

func TestCachedAddressRulesFollowTheTrustOfTheirPort(t *testing.T) {
	ranges := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("192.0.2.0/24")}
	instance := instanceWithMatches(model.Rule{Guards: &model.AccessPolicy{Addresses: &model.AddressRules{Allow: ranges}}})
	var cache Cache
	for _, trust := range []hopTrust{{}, {hops: 1}, {hops: 2}, {ranges: ranges[:1]}, {ranges: ranges}} {
		instance.Ports[0].TrustedHops = trust.hops
		instance.Ports[0].TrustedRanges = trust.ranges
		checkRoutesAreCached(t, &cache, instance)
	}
}

// The routes of each golden case keep their addresses while everything around them changes.
func TestCachedRoutesFollowTheirSurroundings(t *testing.T) {
	var routes []model.Route
	guards := []*model.AccessPolicy{nil, {OIDC: &model.OIDC{}, Exempt: &model.ExemptPaths{Prefixes: []string{"/open"}}}}
	inputs, _ := filepath.Glob("testdata/*.yaml")
	for _, path := range inputs {
		for _, port := range portsOfYAML(readFile(t, path), readFile(t, "testdata/common.txt")) {
			for _, host := range port.Servers[0].Hosts {
				routes = append(routes, host.Routes...)
			}
		}
	}
	for _, route := range routes {
		if route.Rule.Guards != nil {
			guards = append(guards, route.Rule.Guards)
		}
	}
	ranges := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("192.0.2.0/24")}
	random := rand.New(rand.NewPCG(1, 2))
	var cache Cache
	for _, route := range routes {
		port := model.PlainPort(80)
		server := &port.Servers[0]
		host := &server.Hosts[0]
		host.Routes = []model.Route{route}
		changes := []func(){
			func() { port.Number = 80 + random.Uint32N(2) },
			func() { port.TrustedHops = random.Uint32N(3) },
			func() { port.TrustedRanges = ranges[:random.IntN(3)] },
			func() { host.Guards = guards[random.IntN(len(guards))] },
			func() { host.Guards = guards[1] },
			func() { server.Nginx = nil },
			func() {
				server.Nginx = &model.NginxServer{Routes: "ingress", Settings: &model.NginxSettings{ForwardedHeaders: random.IntN(2) == 0}}
			},
		}
		for step := range 15 {
			changes[random.IntN(len(changes))]()
			instance := model.Instance{Families: model.Families{IPv4: true}, Ports: []model.Port{port}}
			if got, err := cache.Build(instance); err != nil || !equalResources(got, mustBuild(t, instance)) {
				t.Fatalf("step %d for %+v differs (%v)", step, route.Rule, err)
			}
		}
	}
}
