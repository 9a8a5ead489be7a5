package envoy

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// The tests in test/envoy check how a real Envoy behaves with this configuration.

func TestEqualInputGivesEqualBytes(t *testing.T) {
	gateway := model.Instance{Families: model.Families{IPv4: true}, Ports: []model.Port{model.PlainPort(80)}, Message: new("hello")}
	first, err := Build(gateway)
	if err != nil || len(first) != 2 {
		t.Fatalf("%d resource types: %v", len(first), err)
	}
	// The access log's format is a map, and Go iterates over a map in a different order each time.
	for range 20 {
		again, _ := Build(gateway)
		for typeURL, byName := range first {
			for name, resource := range byName {
				if !bytes.Equal(resource.GetValue(), again[typeURL][name].GetValue()) {
					t.Fatalf("%s %s differs", typeURL, name)
				}
			}
		}
	}
}

func TestBuildValidates(t *testing.T) {
	ipv4 := model.Families{IPv4: true}
	for want, gateway := range map[string]model.Instance{
		"address family": {Ports: []model.Port{model.PlainPort(80)}},
		"65535":          {Families: ipv4, Ports: []model.Port{model.PlainPort(70000)}},
		"two resources":  {Families: ipv4, Ports: []model.Port{model.PlainPort(80), model.PlainPort(80)}},
	} {
		if _, err := Build(gateway); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, have %v", want, err)
		}
	}
}

func TestManyHostsWithALargeMessageStillBuild(t *testing.T) {
	port := model.PlainPort(80)
	for i := range 1000 {
		port.Servers[0].Hosts = append(port.Servers[0].Hosts, model.Host{Names: []string{fmt.Sprint("host-", i)}})
	}
	built, err := Build(model.Instance{Families: model.Families{IPv4: true}, Ports: []model.Port{port}, Message: new(strings.Repeat("x", 64<<10))})
	if size := len(built[typeURL(&routev3.RouteConfiguration{})]["port-80"].GetValue()); err != nil || size>>20 != 16 {
		t.Errorf("%d bytes, %v", size, err)
	}
}

func TestCachedAndUncachedBuildsAreEqual(t *testing.T) {
	routed := func(version model.HTTPVersion, timeout time.Duration, number uint32) model.Instance {
		port := model.PlainPort(number)
		backend := &model.Backend{Version: version, HeadlessPort: 1}
		root := &model.Match{Path: model.Text{Kind: model.Prefix}}
		port.Servers[0].Hosts[0].Routes = []model.Route{
			{Match: root, Rule: &model.Rule{Name: "a", Timeout: timeout, Destinations: []model.Destination{{Backend: backend}}}},
			{Match: root, Rule: &model.Rule{Name: "b", Redirect: &model.Redirect{}}},
		}
		return model.Instance{Families: model.Families{IPv4: true}, Ports: []model.Port{port}}
	}
	var cache Cache
	for i, gateway := range []model.Instance{
		routed(model.HTTP1, 0, 80),
		routed(model.HTTP1, 0, 80),
		routed(model.HTTP2, 0, 80),
		routed(model.HTTP2, 1, 80),
		routed(model.HTTP2, 1, 81),
	} {
		cached, err := cache.Build(gateway)
		fresh, _ := Build(gateway)
		if err != nil || !equalResources(cached, fresh) {
			t.Errorf("build %d differs (%v)", i, err)
		}
	}
}

func TestTheBootstrapCacheTellsProcessesApart(t *testing.T) {
	for _, ip := range []string{"10.0.0.1", "10.0.0.1", "10.0.0.2"} {
		args, err := Args(Process{IP: ip, ProbePort: 1, SocketDir: "/run", MemoryBytes: "1"})
		if err != nil || !strings.Contains(args[len(args)-1], ip) {
			t.Errorf("the bootstrap lacks the address %s (%v)", ip, err)
		}
	}
}

func TestInstancesShareOnlyAnEqualListener(t *testing.T) {
	listenerOf := func(families model.Families) *anypb.Any {
		resources, err := Build(model.Instance{Families: families, Ports: []model.Port{model.PlainPort(80)}})
		if err != nil {
			t.Fatal(err)
		}
		return resources[listenerType]["port-80"]
	}
	first := listenerOf(model.Families{IPv4: true})
	if second := listenerOf(model.Families{IPv4: true}); second != first {
		t.Errorf("each instance keeps its own copy of %d bytes", len(first.GetValue()))
	}
	if listenerOf(model.Families{IPv6: true}) == first {
		t.Error("an IPv6 instance has the listener of an IPv4 instance")
	}
}

func TestCachedRoutesFollowTheirPortToAServerOfIngresses(t *testing.T) {
	rule := &model.Rule{Name: "a", Rewrite: model.Rewrite{Path: "/b"}, Destinations: []model.Destination{{Backend: &model.Backend{}}}}
	ofIngresses := &model.NginxServer{Routes: "ingress", Settings: &model.NginxSettings{}}
	var cache Cache
	for i, nginx := range []*model.NginxServer{ofIngresses, nil, ofIngresses} {
		port := model.PlainPort(80)
		port.Servers[0].Nginx = nginx
		port.Servers[0].Hosts[0].Routes = []model.Route{{Match: &model.Match{Path: model.Text{Kind: model.Prefix}}, Rule: rule}}
		instance := model.Instance{Families: model.Families{IPv4: true}, Ports: []model.Port{port}}
		if cached, err := cache.Build(instance); err != nil || !equalResources(cached, mustBuild(t, instance)) {
			t.Errorf("build %d differs (%v)", i, err)
		}
	}
}
