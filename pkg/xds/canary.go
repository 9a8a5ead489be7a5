package xds

import (
	"cmp"
	"slices"
	"time"
)

// A canary is the one proxy that is sent the desired snapshot after an Envoy has died. The others are sent the last survived one.
type canary struct {
	node string
	// serial is that of the suspect. The canary ends once a proxy has survived that publication or a later one.
	serial uint64
	// Streams that are older than suspectedAt already have the suspect. They keep following the desired snapshot, so that an
	// unrelated death takes nothing away from a running proxy.
	suspectedAt time.Time
}

// StartCanary makes the last survived snapshot the last good one, and sends it to every new stream except those of the node.
// That lasts until a proxy has survived the suspect or a later snapshot. The zero Suspect stands for any snapshot from now on.
// If no snapshot has been survived yet, fallback counts as survived. It may be nil.
func (g *ProxyGroup) StartCanary(node string, suspect Suspect, fallback *Snapshot) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if suspect.serial != 0 && suspect.serial <= g.survived.serial {
		return // A proxy has survived it since PopSuspect.
	}
	g.canary = &canary{node: node, serial: suspect.serial, suspectedAt: suspect.endedAt}
	g.survived.snapshot = cmp.Or(g.survived.snapshot, fallback)
	g.lastGood = g.survived.snapshot
	g.lastGoodSerial = g.survived.serial
	g.retarget()
}

// MoveCanary makes another node the canary, if there is one.
func (g *ProxyGroup) MoveCanary(node string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.canary != nil && g.canary.node != node {
		g.canary.node = node
		g.retarget()
	}
}

// RejectSuspect treats the suspect as a snapshot that Envoy has rejected, and reports whether it has done so. It does nothing if
// there is no canary, if the suspect is no longer desired, or if another proxy has acknowledged it and may yet survive.
func (g *ProxyGroup) RejectSuspect(suspect Suspect, reason string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.canary == nil || suspect.Version != g.desired.version {
		return false
	}
	isSuspect := func(a acknowledgement) bool { return a.snapshot.version == suspect.Version }
	for s := range g.sessions {
		if s.node != g.canary.node && slices.ContainsFunc(s.acknowledgements, isSuspect) {
			return false
		}
	}
	g.nack = rejection{version: suspect.Version, reason: reason}
	g.canary.suspectedAt = time.Time{}
	g.retarget()
	g.observer.Rejected()
	return true
}

// retarget wakes the sessions. A proxy that goes back to the last survived snapshot can no longer survive a later one.
func (g *ProxyGroup) retarget() {
	for s := range g.sessions {
		if g.canary != nil && !g.offersDesired(s) {
			s.acknowledgements = nil
		}
	}
	g.wakeAll()
}

func (g *ProxyGroup) offersDesired(s *session) bool {
	return !g.rolledBack() && !g.waitsForCanary(s)
}

func (g *ProxyGroup) waitsForCanary(s *session) bool {
	return g.canary != nil && g.hasFallback() && s.node != g.canary.node && !s.opened.Before(g.canary.suspectedAt)
}
