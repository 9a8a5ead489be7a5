package xds

import (
	"slices"
	"testing"
)

func withRoute(t *testing.T, content string) *Snapshot {
	return snapshotOf(t, "cluster/a", "endpoints/a", "listener/l", "route/r="+content)
}

// amend replaces one snapshot by another, and returns the versions that it was offered.
func amend(g *ProxyGroup, from, to *Snapshot) (offered []string) {
	g.AmendFallbacks(func(snapshot *Snapshot) *Snapshot {
		offered = append(offered, snapshot.Version())
		if snapshot.Version() == from.Version() {
			return to
		}
		return snapshot
	})
	return offered
}

func wantHeld(t *testing.T, g *ProxyGroup, node string, want *Snapshot) {
	t.Helper()
	if got := g.State().Held[node]; got != want.Version() {
		t.Errorf("%s holds version %q, want %q", node, got, want.Version())
	}
}

// rejectAlone has the proxy "p" accept a new snapshot, and the proxy "odd" reject it and return to the first.
func rejectAlone(t *testing.T) (g *ProxyGroup, p, odd *fakeProxy) {
	g = NewProxyGroup(withRoute(t, "granted"), History{}, nopObserver{})
	p = start(t, g, "p")
	odd = start(t, g, "odd")
	g.Publish(withRoute(t, "new"))
	p.step(nil, "route +r")
	p.ack(routes, "")
	odd.step(nil, "route +r")
	odd.nack(routes, "route +r")
	odd.ack(routes, "")
	return g, p, odd
}

func TestAmendFallbacksReachesAProxyThatAloneRejects(t *testing.T) {
	g, p, odd := rejectAlone(t)
	granted := withRoute(t, "granted")
	withdrawn := withRoute(t, "withdrawn")
	if offered := amend(g, granted, withdrawn); !slices.Equal(offered, []string{granted.Version()}) {
		t.Errorf("the versions %q were offered, want only the odd proxy's", offered)
	}
	p.step(nil, "")
	odd.step(nil, "route +r")
	wantHeld(t, g, "odd", granted)
	odd.ack(routes, "")
	wantHeld(t, g, "odd", withdrawn)
	wantState(t, g, `map[odd:false p:true] "no good" rolledBack=false`)
}

func TestAProxyThatRejectsAnAmendmentIsNotSentTheOriginal(t *testing.T) {
	g, _, odd := rejectAlone(t)
	granted := withRoute(t, "granted")
	amend(g, granted, withRoute(t, "withdrawn"))
	odd.step(nil, "route +r")
	odd.nack(routes, "")
	odd.step(nil, "")
	wantHeld(t, g, "odd", granted)

	amend(g, withRoute(t, "withdrawn"), withRoute(t, "closed"))
	odd.step(nil, "route +r")
	odd.ack(routes, "")
	wantHeld(t, g, "odd", withRoute(t, "closed"))
}

func TestAProxyThatRejectsBothFallbacksIsSentNothingMore(t *testing.T) {
	g, _, odd := rejectAlone(t)
	g.Publish(withRoute(t, "newer"))
	odd.step(nil, "route +r")
	odd.nack(routes, "route +r") // The shared fallback follows.
	odd.nack(routes, "route +r") // Its own follows.
	odd.nack(routes, "")
}

func TestAmendFallbacksDuringARollback(t *testing.T) {
	lastGood := withRoute(t, "granted")
	withdrawn := withRoute(t, "withdrawn")
	g := NewProxyGroup(lastGood, History{}, nopObserver{})
	p := start(t, g, "p")
	q := start(t, g, "q")
	g.Publish(withRoute(t, "bad"))
	p.step(nil, "route +r")
	p.nack(routes, "route +r")
	p.ack(routes, "")

	if offered := amend(g, lastGood, withdrawn); len(offered) != 1 || g.State().Good != withdrawn {
		t.Errorf("the versions %q were offered, and the last good version is %s", offered, g.State().Good.Version())
	}
	for _, s := range []*fakeProxy{p, q} {
		s.step(nil, "route +r")
		s.ack(routes, "")
		wantHeld(t, g, s.session.node, withdrawn)
	}
	wantState(t, g, `map[p:false q:false] "no good" rolledBack=true`)
}

// During a pause the caller publishes the desired snapshot without the grant, which the odd proxy rejects again.
func TestAmendFallbacksDuringAPause(t *testing.T) {
	g, p, odd := rejectAlone(t)
	paused := withRoute(t, "new, withdrawn")
	g.Publish(paused)
	odd.step(nil, "route +r")
	odd.nack(routes, "route +r")
	amend(g, withRoute(t, "new"), paused)
	amend(g, withRoute(t, "granted"), withRoute(t, "withdrawn"))
	odd.nack(routes, "route +r")
	odd.ack(routes, "")
	p.step(nil, "route +r")
	p.ack(routes, "")
	wantHeld(t, g, "odd", withRoute(t, "withdrawn"))
	wantState(t, g, `map[odd:false p:true] "no good" rolledBack=false`)
}

func TestAmendFallbacksSkipsASnapshotThatBecomesDesiredMeanwhile(t *testing.T) {
	lastGood := withRoute(t, "good")
	g := NewProxyGroup(withRoute(t, "bad"), History{Good: lastGood}, nopObserver{})
	g.AmendFallbacks(func(*Snapshot) *Snapshot {
		g.Publish(lastGood) // This would deadlock if the lock were held.
		return withRoute(t, "amended")
	})
	if g.State().Good != lastGood {
		t.Error("the desired snapshot was amended")
	}
}

func TestARejectingProxyIsWokenByTheFirstFallback(t *testing.T) {
	g := NewProxyGroup(withRoute(t, "good"), History{}, nopObserver{})
	slow := connect(t, g, "slow")
	slow.subscribe(clusters, "", "cluster +a")
	slow.subscribe(endpoints, "a", "endpoints +a")
	slow.ack(endpoints, "")
	slow.ack(clusters, "")
	slow.subscribe(listeners, "", "listener +l")
	slow.ack(listeners, "")
	slow.subscribe(routes, "r", "route +r")
	slow.ack(routes, "cluster +gatehouse-configured")

	g.Publish(snapshotOf(t, "cluster/bad"))
	rejecting := connect(t, g, "rejecting")
	rejecting.subscribe(clusters, "", "cluster +bad")
	rejecting.nack(clusters, "")

	rejecting.session.wake = make(chan struct{}, 1)
	slow.ack(clusters, "cluster +bad")
	if !g.State().RolledBack || len(rejecting.session.wake) == 0 {
		t.Fatalf("the proxy was not woken, and the state is %+v", g.State())
	}
	rejecting.step(nil, "cluster +a")
}
