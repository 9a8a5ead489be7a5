package xds

import (
	"testing"
	"time"
)

// survive wakes the session at the end of the survival period.
func (s *fakeProxy) survive() {
	s.t.Helper()
	s.now = s.now.Add(SurvivalPeriod)
	s.step(nil, "")
}

// die ends the session, and returns what it is blamed on.
func (s *fakeProxy) die() (Suspect, bool) {
	s.group.removeSession(s.session)
	return s.group.PopSuspect(s.session.node)
}

func TestASnapshotIsASuspectUntilItIsSurvived(t *testing.T) {
	first := withRoute(t, "first")
	g := NewProxyGroup(first, History{}, nopObserver{})
	if suspect, found := start(t, g, "p").die(); !found || suspect.Version != first.Version() {
		t.Errorf("the suspect is %+v", suspect)
	}
	if _, found := g.PopSuspect("p"); found {
		t.Error("one stream was blamed twice")
	}

	q := start(t, g, "q")
	if deadline := g.survivalDeadline(q.session); !deadline.Equal(q.now.Add(SurvivalPeriod)) || g.State().Survived != nil {
		t.Errorf("the deadline is in %s, and the state is %+v", time.Until(deadline), g.State())
	}
	q.survive()
	if _, found := q.die(); found || g.State().Survived != first {
		t.Errorf("a survived snapshot was blamed, or the state is wrong: %+v", g.State())
	}
}

func TestAProxyThatLeavesTheSuspectCannotSurviveIt(t *testing.T) {
	good := withRoute(t, "good")
	g := NewProxyGroup(withRoute(t, "deadly"), History{Good: good}, nopObserver{})
	suspect, _ := start(t, g, "canary").die()
	restarted := start(t, g, "restarted")
	restarted.session.opened = suspect.endedAt.Add(time.Second)

	g.StartCanary("canary", suspect, nil)
	restarted.step(nil, "route +r")
	restarted.ack(routes, "")
	restarted.survive()
	if state := g.State(); state.Survived != good || state.Canary != "canary" || !state.WaitsForCanary {
		t.Errorf("the state is %+v", state)
	}
	if !g.RejectSuspect(suspect, "it died") {
		t.Error("the suspect was not rejected")
	}
	wantState(t, g, `map[restarted:false] "it died" rolledBack=true`)
}
