package envoy

import (
	"fmt"
	"testing"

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
