package xds

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"
)

// An Observer hears what happens to a gateway. Its methods must not block.
type Observer interface {
	// Changed says that the gateway's State may differ.
	Changed()
	// Connected reports a change in the number of streams.
	Connected(delta int)
	// Acknowledged gives the time that one proxy took to hold a newly published snapshot.
	Acknowledged(after time.Duration)
	// Rejected says that one proxy refused an update.
	Rejected()
}

// History is what an earlier process knew of a gateway.
type History struct {
	// Good is the last snapshot that was known to work, or nil.
	Good *Snapshot
	// RejectedVersion was rolled back for RejectedReason, and is not to be sent again.
	RejectedVersion, RejectedReason string
}

// State is what a gateway's proxies have made of its configuration.
type State struct {
	// Desired is the snapshot that was published last.
	Desired *Snapshot
	// Good is the last snapshot that a proxy acknowledged in full, or nil.
	Good *Snapshot
	// Proxies holds, by node id, each connected proxy and whether it has acknowledged Desired.
	Proxies map[string]bool
	// Held has the version of the last snapshot that each of them acknowledged in full, if there is one.
	Held map[string]string
	// Rejection is Envoy's reason for refusing Desired, or empty.
	Rejection string
	// RolledBack says that, for that reason, every proxy is sent Good instead.
	RolledBack bool
}

// A Gateway is one set of proxies that share a configuration. Gateways share no state with each other.
type Gateway struct {
	observer Observer
	closed   chan struct{}

	mu                sync.Mutex
	desired, lastGood *Snapshot
	publishedAt       time.Time
	// refused is the first rejection of the desired snapshot.
	nack     rejection
	sessions map[*session]struct{}
	// surplus counts the names that its proxies have told of beyond what a configuration accounts for.
	extraNames int
}

// NewGateway returns a gateway that serves the snapshot.
func NewGateway(desired *Snapshot, history History, observer Observer) *Gateway {
	return &Gateway{
		observer: observer,
		closed:   make(chan struct{}),
		desired:  desired,
		lastGood: history.Good,
		nack:     rejection{history.RejectedVersion, history.RejectedReason},
		sessions: map[*session]struct{}{},
	}
}

// Publish makes the snapshot the desired one. Equal content changes nothing.
func (g *Gateway) Publish(desired *Snapshot) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if desired.version == g.desired.version {
		return
	}
	g.desired = desired
	g.resend()
}

// Retry has the desired snapshot sent again, though it was rejected.
func (g *Gateway) Retry() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.resend()
}

func (g *Gateway) resend() {
	g.publishedAt, g.nack = time.Now(), rejection{}
	for s := range g.sessions {
		s.nack, s.nackedFallbacks = rejection{}, nil
	}
	g.wakeAll()
}

// AmendFallbacks replaces each snapshot that a proxy may be sent in place of the desired one by amend(snapshot).
// These are the shared last good snapshot and each proxy's own, except any that has the desired version.
//
// amend returns its argument to change nothing. It is called once for each version, without the lock, so it may be slow.
// A snapshot that becomes a fallback in the meantime is left alone, and Observer.Changed asks for another call.
//
// A proxy that rejects an amended snapshot is never sent the original again. It keeps what it has until the next
// amendment, Publish or Retry. State.Held reports an amended version only after the proxy has acknowledged it.
func (g *Gateway) AmendFallbacks(amend func(*Snapshot) *Snapshot) {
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
	for s := range g.sessions {
		s.fallback = cmp.Or(replacements[s.fallback.Version()], s.fallback)
	}
	g.wakeAll()
}

func (g *Gateway) fallbacksByVersion() map[string]*Snapshot {
	g.mu.Lock()
	defer g.mu.Unlock()
	fallbacks := map[string]*Snapshot{}
	for s := range g.sessions {
		fallbacks[s.fallback.Version()] = s.fallback
	}
	fallbacks[g.lastGood.Version()] = g.lastGood
	delete(fallbacks, "") // The version of a nil snapshot.
	delete(fallbacks, g.desired.version)
	return fallbacks
}

// State returns how things stand.
func (g *Gateway) State() State {
	g.mu.Lock()
	defer g.mu.Unlock()
	state := State{Desired: g.desired, Good: g.lastGood, RolledBack: g.rolledBack(), Proxies: map[string]bool{}, Held: map[string]string{}}
	newest := make(map[string]*session, len(g.sessions))
	for s := range g.sessions {
		// The stream of a restarted Envoy can linger beside its new one.
		if other := newest[s.node]; other == nil || s.opened.After(other.opened) {
			newest[s.node] = s
		}
	}
	for node, s := range newest {
		state.Proxies[node], state.Held[node] = s.inSync && s.lastGood.Version() == g.desired.version, s.lastGood.Version()
		if s.nack.version == g.desired.version {
			state.Rejection = max(state.Rejection, s.nack.reason) // any one of them, but always the same
		}
	}
	if state.RolledBack {
		state.Rejection = g.nack.reason
	}
	return state
}

func (g *Gateway) rolledBack() bool {
	return g.nack.version == g.desired.version && g.lastGood != nil && g.lastGood.version != g.desired.version
}

// target returns what the session is to be brought to, or nil where it has refused all there is.
func (g *Gateway) target(s *session) *Snapshot {
	g.mu.Lock()
	defer g.mu.Unlock()
	shared := g.desired
	if g.rolledBack() {
		shared = g.lastGood
	}
	// One odd proxy, such as a new pod with another Envoy, must not roll back those that accepted a snapshot.
	for _, candidate := range []*Snapshot{shared, s.fallback} {
		if candidate != nil && candidate.version != s.nack.version && !slices.Contains(s.nackedFallbacks, candidate.version) {
			return candidate
		}
	}
	return nil
}

// progress records whether the session holds exactly the target.
func (g *Gateway) recordProgress(s *session, target *Snapshot, inSync bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !inSync {
		s.inSync = false
		return
	}
	if s.inSync && s.lastGood == target {
		return
	}
	if target.version == g.desired.version && !g.rolledBack() {
		if s.lastGood.Version() != target.version && s.opened.Before(g.publishedAt) {
			g.observer.Acknowledged(time.Since(g.publishedAt))
		}
		g.lastGood = g.desired
	}
	s.lastGood = target
	s.fallback = target
	s.inSync = true
	g.observer.Changed()
}

func (g *Gateway) recordNack(s *session, r rejection) {
	g.mu.Lock()
	defer g.mu.Unlock()
	r.reason = truncateReason(r.reason)
	switch r.version {
	case g.desired.version:
		s.nack = r
		if g.nack.version != r.version {
			g.nack = r
			g.wakeAll()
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

func (g *Gateway) wakeAll() {
	for s := range g.sessions {
		s.notify()
	}
}

// tidyReason makes Envoy's text fit for a condition's message.
func truncateReason(reason string) string {
	const limit = 1024
	if len(reason) > limit {
		reason = strings.ToValidUTF8(reason[:limit], "") + "..."
	}
	return cmp.Or(strings.TrimSpace(reason), "no reason given")
}
