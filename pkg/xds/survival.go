package xds

import (
	"maps"
	"time"
)

// SurvivalPeriod is how long a proxy's stream must stay open after it has acknowledged a snapshot, for the snapshot to count as
// survived. The agent closes the stream as soon as Envoy dies.
const SurvivalPeriod = 5 * time.Second

// An acknowledgement is a publication that a proxy has acknowledged in full, and has yet to survive.
type acknowledgement struct {
	publication
	survivedAt time.Time
}

// A Suspect is a snapshot that no proxy has survived, and that a proxy was loading or running when its stream ended.
type Suspect struct {
	Version string

	serial  uint64
	endedAt time.Time
}

// recordAcknowledgement keeps a proxy's oldest and newest acknowledgement. The oldest is survived even if changes never stop.
func (g *ProxyGroup) recordAcknowledgement(s *session, target publication, now time.Time) {
	count := len(s.acknowledgements)
	if target.serial <= g.survived.serial || count > 0 && s.acknowledgements[count-1].serial >= target.serial {
		return
	}
	s.acknowledgements = append(s.acknowledgements[:min(count, 1)], acknowledgement{publication: target, survivedAt: now.Add(SurvivalPeriod)})
}

// recordSurvival must only be called while the session's stream is open.
func (g *ProxyGroup) recordSurvival(s *session, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(s.acknowledgements) > 0 && !now.Before(s.acknowledgements[0].survivedAt) {
		survived := s.acknowledgements[0].publication
		s.acknowledgements[0] = acknowledgement{} // The array must not keep an old snapshot in memory.
		s.acknowledgements = s.acknowledgements[1:]
		// An earlier snapshot must not replace the fallback of a canary, because that has been amended.
		if survived.serial > g.survived.serial && (g.canary == nil || survived.serial >= g.canary.serial) {
			g.setSurvived(survived)
		}
	}
}

func (g *ProxyGroup) setSurvived(survived publication) {
	if survived.serial == g.lastGoodSerial {
		survived.snapshot = g.lastGood // It may have been amended.
	}
	changed := survived.snapshot.version != g.survived.snapshot.Version() || g.canary != nil
	g.survived = survived
	maps.DeleteFunc(g.suspects, func(_ string, suspect Suspect) bool { return suspect.serial <= survived.serial })
	if g.canary != nil {
		g.lastGood = survived.snapshot
		g.lastGoodSerial = survived.serial
		g.canary = nil
		g.wakeAll()
	}
	if changed {
		g.observer.Changed()
	}
}

// survivalDeadline returns when recordSurvival must be called next, or the zero time.
func (g *ProxyGroup) survivalDeadline(s *session) time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(s.acknowledgements) == 0 {
		return time.Time{}
	}
	return s.acknowledgements[0].survivedAt
}

// recordSuspect remembers what a proxy had when its stream ended. An Envoy that is too busy to answer pings loses its stream long
// before it dies, so the record does not expire.
func (g *ProxyGroup) recordSuspect(s *session) {
	delete(g.suspects, s.node)
	version := s.sent.snapshot.Version()
	if s.sent.serial > g.survived.serial && version != g.survived.snapshot.Version() && len(g.suspects) < maxSessions {
		g.suspects[s.node] = Suspect{Version: version, serial: s.sent.serial, endedAt: time.Now()}
	}
}

// PopSuspect returns the snapshot that may have killed the Envoy of a node, if there is one. Each stream is blamed only once.
func (g *ProxyGroup) PopSuspect(node string) (suspect Suspect, found bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	suspect, found = g.suspects[node]
	delete(g.suspects, node)
	return suspect, found
}
