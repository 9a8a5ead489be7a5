package xds

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"gatehouse.dev/gatehouse/pkg/pki"
)

// An Observer is notified of a ProxyGroup's events. Its methods are called with the ProxyGroup's lock held, and must not block.
type Observer interface {
	// Changed reports that the ProxyGroup's State may have changed.
	Changed()
	// Connected reports a change in the number of streams.
	Connected(delta int)
	// Acknowledged reports how long one proxy took to acknowledge a newly published snapshot.
	Acknowledged(after time.Duration)
	// Rejected reports that one proxy rejected an update.
	Rejected()
}

// History is the state that a previous operator process recorded for a ProxyGroup.
type History struct {
	// Good is the last snapshot that was known to work, or nil. It counts as survived.
	Good *Snapshot
	// RejectedVersion is a version that was rolled back because of RejectedReason. It is not sent again.
	RejectedVersion, RejectedReason string
}

// State describes which configuration a ProxyGroup's proxies have accepted or rejected.
type State struct {
	// Desired is the snapshot that was published last.
	Desired *Snapshot
	// Good is the last snapshot that a proxy acknowledged in full, with any amendments. It may be nil.
	Good *Snapshot
	// Survived is the last snapshot that a proxy has outlived by SurvivalPeriod, with any amendments. It may be nil.
	Survived *Snapshot
	// Proxies has the node ID of each connected proxy, and whether that proxy has acknowledged Desired.
	Proxies map[string]bool
	// Held has, by node ID, the version of the last snapshot that the proxy acknowledged in full, or an empty string.
	Held map[string]string
	// Sending has the versions that the proxies are being updated to, in no order.
	Sending []string
	// OldAgents has the node IDs of the connected proxies whose agent is that of release v0.1.0, in no order.
	OldAgents []string
	// Rejection is Envoy's reason for rejecting Desired, or empty.
	Rejection string
	// RolledBack is true if every proxy is sent Good because Desired was rejected.
	RolledBack bool
	// Canary is the node ID of the canary, or empty. WaitsForCanary is true if a connected proxy is sent Good because of it.
	Canary         string
	WaitsForCanary bool
}

// A publication is a snapshot that a proxy is sent.
type publication struct {
	snapshot *Snapshot
	// serial orders the snapshots that have been the desired one. It is 0 for one from History, and for a proxy's own fallback.
	serial uint64
	// desired is false for a snapshot that is sent as a fallback.
	desired bool
}

// A ProxyGroup is the xDS state of one instance: its configuration and the proxies that share it. Groups share no state.
type ProxyGroup struct {
	trees treeCache

	observer Observer
	closed   chan struct{}
	// instance is set when a Server starts to serve the group.
	instance pki.Identity

	mu                sync.Mutex
	desired, lastGood *Snapshot
	// desiredSerial and lastGoodSerial are the serials of their publications.
	desiredSerial, lastGoodSerial uint64
	publishedAt                   time.Time
	survived                      publication
	// suspects are by node ID.
	suspects map[string]Suspect
	canary   *canary
	// nack is the first rejection of the desired snapshot.
	nack     rejection
	sessions map[*session]struct{}
	// extraNames counts the resource names that the proxies have sent beyond the number that the configuration has.
	extraNames int

	// agentSettings is the JSON that each of the agents is sent. It is nil until it is known.
	agentSettings []byte
	agents        map[*agentStream]struct{}
}

// NewProxyGroup returns a ProxyGroup that serves the desired snapshot.
func NewProxyGroup(desired *Snapshot, history History, observer Observer) *ProxyGroup {
	return &ProxyGroup{
		observer:      observer,
		closed:        make(chan struct{}),
		desired:       desired,
		desiredSerial: 1,
		lastGood:      history.Good,
		survived:      publication{snapshot: history.Good},
		suspects:      map[string]Suspect{},
		nack:          rejection{version: history.RejectedVersion, reason: history.RejectedReason},
		sessions:      map[*session]struct{}{},
		agents:        map[*agentStream]struct{}{},
	}
}

// Publish sets the desired snapshot. It does nothing if the version is unchanged.
func (g *ProxyGroup) Publish(desired *Snapshot) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if desired.version == g.desired.version {
		return
	}
	g.desired = desired
	g.resend()
}

// Retry sends the desired snapshot again, even if it was rejected.
func (g *ProxyGroup) Retry() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.resend()
}

func (g *ProxyGroup) resend() {
	g.desiredSerial++
	g.publishedAt = time.Now()
	g.nack = rejection{}
	for s := range g.sessions {
		s.nack = rejection{}
		s.nackedFallbacks = nil
	}
	g.retarget()
}

// AmendFallbacks replaces each snapshot that a proxy may be sent in place of the desired one by amend(snapshot).
// These are the shared last good and last survived snapshots and each proxy's own, except any that has the desired version.
//
// amend returns its argument to change nothing. It is called once for each version, without the lock, so it may be slow.
// A snapshot that becomes a fallback in the meantime is left alone, and Observer.Changed asks for another call.
//
// A proxy that rejects an amended snapshot is never sent the original again. It keeps what it has until the next
// amendment, Publish or Retry. State.Held reports an amended version only after the proxy has acknowledged it.
func (g *ProxyGroup) AmendFallbacks(amend func(*Snapshot) *Snapshot) {
	replacements := map[string]*Snapshot{}
	for version, snapshot := range g.fallbacksByVersion() {
		if amended := amend(snapshot); amended != nil && amended.version != version {
			replacements[version] = amended
		}
	}
	if len(replacements) == 0 {
		return
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	delete(replacements, g.desired.version) // Publish may have been called in the meantime.
	g.lastGood = cmp.Or(replacements[g.lastGood.Version()], g.lastGood)
	g.survived.snapshot = cmp.Or(replacements[g.survived.snapshot.Version()], g.survived.snapshot)
	for s := range g.sessions {
		s.fallback = cmp.Or(replacements[s.fallback.Version()], s.fallback)
	}
	g.wakeAll()
}

func (g *ProxyGroup) fallbacksByVersion() map[string]*Snapshot {
	g.mu.Lock()
	defer g.mu.Unlock()
	fallbacks := map[string]*Snapshot{}
	for s := range g.sessions {
		fallbacks[s.fallback.Version()] = s.fallback
	}
	fallbacks[g.survived.snapshot.Version()] = g.survived.snapshot
	fallbacks[g.lastGood.Version()] = g.lastGood
	delete(fallbacks, "") // The version of a nil snapshot.
	delete(fallbacks, g.desired.version)
	return fallbacks
}

// State returns the current state.
func (g *ProxyGroup) State() State {
	g.mu.Lock()
	defer g.mu.Unlock()
	state := State{
		Desired:    g.desired,
		Good:       g.lastGood,
		Survived:   g.survived.snapshot,
		RolledBack: g.rolledBack(),
		Proxies:    map[string]bool{},
		Held:       map[string]string{},
	}
	newest := make(map[string]*session, len(g.sessions))
	for s := range g.sessions {
		// The old stream of a restarted Envoy can stay open for a while beside its new one.
		if other := newest[s.node]; other == nil || s.opened.After(other.opened) {
			newest[s.node] = s
		}
	}
	for node, s := range newest {
		state.Proxies[node] = s.inSync && s.lastGood.Version() == g.desired.version
		state.Held[node] = s.lastGood.Version()
		if sent := s.sent.snapshot.Version(); !s.inSync && sent != "" && !slices.Contains(state.Sending, sent) {
			state.Sending = append(state.Sending, sent)
		}
		if s.oldAgent {
			state.OldAgents = append(state.OldAgents, node)
		}
		state.WaitsForCanary = state.WaitsForCanary || g.waitsForCanary(s)
		if s.nack.version == g.desired.version {
			state.Rejection = max(state.Rejection, s.nack.reason) // max makes the choice deterministic.
		}
	}
	if g.canary != nil {
		state.Canary = g.canary.node
	}
	// A dead Envoy has no session, and its rejection is reported even if there is nothing to roll back to.
	if state.RolledBack || g.canary != nil && g.nack.version == g.desired.version {
		state.Rejection = g.nack.reason
	}
	return state
}

func (g *ProxyGroup) rolledBack() bool {
	return g.nack.version == g.desired.version && g.hasFallback()
}

func (g *ProxyGroup) hasFallback() bool {
	return g.lastGood != nil && g.lastGood.version != g.desired.version
}

// target returns what the session should end up with. That has no snapshot if the proxy has rejected every candidate.
func (g *ProxyGroup) target(s *session) publication {
	g.mu.Lock()
	defer g.mu.Unlock()
	shared := publication{snapshot: g.desired, serial: g.desiredSerial, desired: true}
	if !g.offersDesired(s) {
		shared = publication{snapshot: g.lastGood, serial: g.lastGoodSerial}
	}
	// A proxy that alone rejects a snapshot, such as a pod with another Envoy version, uses its own fallback. It must not roll
	// back the proxies that accepted the snapshot.
	for _, candidate := range []publication{shared, {snapshot: s.fallback}} {
		version := candidate.snapshot.Version()
		if version != "" && version != s.nack.version && !slices.Contains(s.nackedFallbacks, version) {
			return candidate
		}
	}
	return publication{}
}

// recordProgress records whether the proxy has acknowledged the whole target. When it newly has, the observer is notified,
// and the target becomes the last good snapshot, unless that is a later one or the desired one has been rolled back.
// While there is a canary, a snapshot must be survived first.
func (g *ProxyGroup) recordProgress(s *session, target publication, inSync bool, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s.sent = target
	if !inSync {
		s.inSync = false
		return
	}
	if target.serial == g.lastGoodSerial || target.desired && g.offersDesired(s) {
		g.recordAcknowledgement(s, target, now)
	}
	if target.desired && target.serial > g.lastGoodSerial && !g.rolledBack() && g.canary == nil {
		g.lastGood = target.snapshot
		g.lastGoodSerial = target.serial
		// The desired snapshot may have been rejected while there was nothing to roll back to.
		if g.rolledBack() {
			g.wakeAll()
		}
	}
	if s.inSync && s.lastGood == target.snapshot {
		return
	}
	if target.serial == g.desiredSerial && s.lastGood.Version() != target.snapshot.version && s.opened.Before(g.publishedAt) {
		g.observer.Acknowledged(time.Since(g.publishedAt))
	}
	s.lastGood = target.snapshot
	s.fallback = target.snapshot
	s.inSync = true
	g.observer.Changed()
}

func (g *ProxyGroup) recordNack(s *session, r rejection) {
	g.mu.Lock()
	defer g.mu.Unlock()
	r.reason = truncateReason(r.reason)
	switch r.version {
	case g.desired.version:
		s.nack = r
		if g.nack.version != r.version {
			g.nack = r
			g.retarget()
		}
	case g.lastGood.Version(), s.fallback.Version():
		// Both fallbacks are remembered, or a proxy that rejects both would be sent them in turn forever.
		s.nackedFallbacks = slices.DeleteFunc(s.nackedFallbacks, func(version string) bool {
			return version == r.version || version != g.lastGood.Version() && version != s.fallback.Version()
		})
		s.nackedFallbacks = append(s.nackedFallbacks, r.version)
	}
	g.observer.Rejected()
	g.observer.Changed()
}

func (g *ProxyGroup) wakeAll() {
	for s := range g.sessions {
		s.notify()
	}
}

// truncateReason shortens Envoy's error to fit in a condition's message.
func truncateReason(reason string) string {
	const limit = 1024
	if len(reason) > limit {
		reason = strings.ToValidUTF8(reason[:limit], "") + "..."
	}
	return cmp.Or(strings.TrimSpace(reason), "no reason given")
}
