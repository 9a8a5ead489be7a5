package xds

import (
	"maps"
	"slices"
	"testing"

	"google.golang.org/protobuf/types/known/anypb"
)

func TestAnEndpointChangeSendsEndpointsAlone(t *testing.T) {
	content := "one pod"
	var loaded []string
	live := NewEndpoints(func(cluster string) *anypb.Any {
		loaded = append(loaded, cluster)
		return &anypb.Any{Value: []byte(content)}
	}, func(cluster string) string { return cluster })
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := start(t, g, "n")
	s.proxy.live = live.newWatcher(func() {})
	// The cluster of another instance is never loaded.
	s.subscribe(endpoints, "a theirs", "endpoints +a -theirs")
	s.ack(endpoints, "")

	for _, content = range []string{"two pods", "three pods"} {
		live.Changed("a")
		live.Changed("theirs")
		s.step(nil, "endpoints +a")
		wantState(t, g, `map[n:true] "" rolledBack=false`)
		s.ack(endpoints, "")
	}
	live.Changed("a")
	s.step(nil, "") // The endpoints are unchanged.

	// Unacknowledged endpoints do not delay an update.
	content = "four pods"
	live.Changed("a")
	g.Publish(snapshotOf(t, "cluster/a", "endpoints/a", "listener/l", "route/r=other"))
	s.step(nil, "endpoints +a; route +r")

	s.proxy.live.stop()
	if slices.Contains(loaded, "theirs") || len(live.loaded) > 0 {
		t.Errorf("loaded %v, and still holds %v", loaded, live.loaded)
	}
}

func TestTheEndpointsOfARemovedClusterAreFreed(t *testing.T) {
	live := NewEndpoints(func(string) *anypb.Any { return &anypb.Any{Value: []byte("pod")} }, func(cluster string) string { return cluster })
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := start(t, g, "n")
	s.proxy.live = live.newWatcher(func() {})
	s.subscribe(endpoints, "a", "endpoints +a")
	s.ack(endpoints, "")

	g.Publish(routedTo(t, "b"))
	s.step(nil, "cluster +b")
	s.ack(clusters, "")
	s.subscribe(endpoints, "b", "endpoints +b")
	s.ack(endpoints, "route +r")
	s.ack(routes, "cluster -a")
	s.ack(clusters, "")
	if loaded := slices.Collect(maps.Keys(live.loaded)); !slices.Equal(loaded, []string{"b"}) {
		t.Errorf("the endpoints of %q are held", loaded)
	}
}

func TestAStandaloneClusterIsSavedAndServedOnlyByTheAgent(t *testing.T) {
	saved, err := snapshotOf(t, "cluster/a=live", "endpoints/a", "cluster/a standalone=by name").Save(1 << 10)
	if err != nil {
		t.Fatal(err)
	}
	snapshot, err := Load(saved)
	if err != nil {
		t.Fatal(err)
	}
	for want, s := range map[string]*Snapshot{"live": snapshot, "by name": snapshot.Standalone()} {
		names := slices.Collect(maps.Keys(s.resources[clusters]))
		got := string(s.resources[clusters]["a"].GetResource().GetValue())
		if len(names) != 1 || got != want || (len(s.resources[endpoints]) == 1) != (want == "live") {
			t.Errorf("%v with %q and %d endpoints, want %q", names, got, len(s.resources[endpoints]), want)
		}
	}
}
