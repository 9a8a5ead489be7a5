package model

import "testing"

func TestForUpgradesReplacesOnlyHTTP2Backends(t *testing.T) {
	port := ServicePort{Namespace: "ns", Name: "a", Port: 80}
	plain := &Backend{Name: BackendName{ServicePort: port}}
	h2c := &Backend{Name: BackendName{ServicePort: port, Variant: "tuned"}, Version: HTTP2}
	rule := &Rule{Destinations: []Destination{{Backend: plain}, {}, {Backend: h2c}}}

	got := rule.ForUpgrades().Destinations
	if got[0].Backend != plain || got[2].Backend.Version != HTTP1ForUpgrades || got[2].Backend.Name.String() != "ns/a:80/tuned-upgrades" {
		t.Errorf("got %+v and %+v", got[0].Backend, got[2].Backend)
	}
	if rule.Destinations[2].Backend != h2c || h2c.Version != HTTP2 {
		t.Error("the original rule has changed")
	}
	for _, same := range []*Rule{{Destinations: rule.Destinations[:2]}, {GRPC: true, Destinations: rule.Destinations}} {
		if same.ForUpgrades() != nil {
			t.Errorf("%+v needs no other rule", same)
		}
	}
}
