package xds

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/wire"
	"gatehouse.dev/gatehouse/pkg/pki"
)

// zoneOfPod makes the endpoints of every Envoy cluster the name of the proxy's zone.
type zoneOfPod map[string]string

func (zoneOfPod) ServiceOf(instance pki.Identity) string       { return instance.Name }
func (z zoneOfPod) Locate(_ pki.Identity, pod string) Location { return Location{Zone: z[pod]} }
func (zoneOfPod) PrefersNearby(string) bool                    { return true }

func (zoneOfPod) LoadNear(_ string, from Location) *anypb.Any {
	if from.Zone == "" {
		return nil
	}
	return &anypb.Any{Value: []byte(from.Zone)}
}

func TestEachProxyGetsTheEndpointsForItsLocation(t *testing.T) {
	zones := zoneOfPod{"first": "east"}
	live := NewEndpoints(func(string) *anypb.Any { return &anypb.Any{Value: []byte("everywhere")} }, strings.Clone)
	live.SetTopology(zones)
	watchers := map[string]*endpointWatcher{}
	for _, pod := range []string{"first", "second"} {
		watchers[pod] = live.newWatcher(func() {})
		watchers[pod].place(pki.Identity{Name: "gw"}, pod)
	}
	want := func(pod string, target *Snapshot, want string) {
		t.Helper()
		if got := string(watchers[pod].get("a", target).GetResource().GetValue()); got != want {
			t.Errorf("%s gets %q, want %q", pod, got, want)
		}
	}
	plain := routedTo(t, "a")
	want("first", plain, "east")
	want("second", plain, "everywhere")
	want("first", snapshotOf(t, "cluster/a="+string(wire.EncodeVarint(lbPolicyField, ringHashPolicy)), "endpoints/a"), "everywhere")

	zones["second"] = "west"
	live.Changed("gw")
	if changed := watchers["second"].popChanged(); len(changed) != 1 {
		t.Errorf("the changed clusters are %q", changed)
	}
	want("second", plain, "west")

	for _, watcher := range watchers {
		watcher.stop()
	}
	if len(live.placed)+len(live.loaded) > 0 {
		t.Errorf("%v and %v are left", live.placed, live.loaded)
	}
}
