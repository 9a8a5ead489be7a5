package xds

import (
	"maps"
	"slices"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
)

const (
	// warmingLimit is how long the first probes of a health check may keep another change waiting.
	warmingLimit = 200 * time.Millisecond
	// maxInterruptions bounds the attempts to end one warming. An attempt has no effect on a cluster that has not started its probes.
	maxInterruptions = 5
	// standInMargin is added to the timeout of a probe, so that the first probes have ended when the stand-ins are removed.
	standInMargin = 500 * time.Millisecond
)

// A warming describes Envoy clusters that may be waiting for the first probe of each endpoint. Until all of them have finished,
// Envoy acknowledges no cluster, and a starting Envoy requests no listener.
type warming struct {
	snapshot *Snapshot
	// timeouts has the timeout of a probe, by Envoy cluster.
	timeouts map[string]time.Duration
	// deadline is zero until Envoy has the endpoints.
	deadline      time.Time
	interruptions int
}

// A standIn records that the endpoints of an Envoy cluster are sent withStandIns.
type standIn struct {
	round   int
	timeout time.Duration
	// expiry is zero until the warming has ended.
	expiry time.Time
}

// startWarming records which of the snapshot's Envoy clusters have a health check, among those that Envoy is creating.
func (p *proxy) startWarming(snapshot *Snapshot, created []*discoveryv3.Resource) {
	p.warming = warming{snapshot: snapshot, timeouts: map[string]time.Duration{}}
	for _, cluster := range created {
		if timeout, checked := probeTimeout(cluster); checked && snapshot.resources[endpoints][cluster.GetName()] != nil {
			p.warming.timeouts[cluster.GetName()] = timeout
		}
	}
}

// reconnectedWhileWarming reports whether Envoy has subscribed to endpoints but not to clusters. It sends no request for
// clusters while one is warming, even on a new stream.
func (p *proxy) reconnectedWhileWarming() bool {
	return p.watches[endpoints].open && !p.watches[clusters].open
}

func (p *proxy) mayBeWarming() bool {
	waiting := p.watches[clusters].pending != nil || !p.watches[listeners].open
	return waiting && len(p.warming.timeouts) > 0 || p.reconnectedWhileWarming()
}

// limitWarming ends a warming that has kept another change waiting for too long. If nothing waits, the warming takes its course,
// because the previous Envoy cluster knows best which endpoints are healthy. latest is the snapshot that the proxy should end up with.
func (p *proxy) limitWarming(latest *Snapshot, now time.Time) {
	if !p.mayBeWarming() {
		p.warming = warming{}
		p.expireStandIns(now)
		return
	}
	if p.warming.snapshot == nil && latest != nil {
		p.startWarming(latest, slices.Collect(maps.Values(latest.resources[clusters])))
	}
	w := &p.warming
	switch {
	case w.snapshot == nil || w.interruptions == maxInterruptions || p.awaitsEndpoints():
	case w.deadline.IsZero():
		w.deadline = now.Add(warmingLimit)
	case !now.Before(w.deadline) && p.hasWaitingChange(latest):
		p.interruptWarming()
	}
}

func (p *proxy) awaitsEndpoints() bool {
	w := &p.watches[endpoints]
	for cluster := range p.warming.timeouts {
		if w.names[cluster] {
			return true
		}
	}
	return w.pending != nil
}

func (p *proxy) hasWaitingChange(latest *Snapshot) bool {
	if latest != p.warming.snapshot || !p.watches[clusters].open {
		return true
	}
	l := &p.watches[listeners]
	r := &p.watches[routes]
	wanted := latest.resources
	return len(l.missing(listeners, wanted[listeners]))+len(l.obsolete(wanted[listeners]))+len(r.missing(routes, wanted[routes])) > 0
}

func (p *proxy) interruptWarming() {
	w := &p.warming
	w.interruptions++
	w.deadline = time.Time{}
	if p.standIns == nil {
		p.standIns = map[string]standIn{}
	}
	for cluster, timeout := range w.timeouts {
		p.standIns[cluster] = standIn{round: p.standIns[cluster].round + 1, timeout: timeout}
	}

	var resources []*discoveryv3.Resource
	for cluster := range p.watches[endpoints].names {
		_, checked := w.timeouts[cluster]
		// If the last stream ended between a changed cluster and its endpoints, Envoy waits for them and does not ask again.
		if checked || p.reconnectedWhileWarming() && w.snapshot.resources[endpoints][cluster] != nil {
			resources = append(resources, p.endpointsOf(cluster, w.snapshot))
		}
	}
	if len(resources) > 0 {
		p.send(endpoints, w.snapshot, resources, nil)
	}
}

func (p *proxy) expireStandIns(now time.Time) {
	for cluster, s := range p.standIns {
		switch {
		case s.expiry.IsZero():
			s.expiry = now.Add(s.timeout + standInMargin)
			p.standIns[cluster] = s
		case !now.Before(s.expiry):
			delete(p.standIns, cluster)
			p.watches[endpoints].upToDateWith = nil
		}
	}
}

// warmingDeadline returns when limitWarming must be called next, or the zero time.
func (p *proxy) warmingDeadline(now time.Time) time.Time {
	next := earliestAfter(now, p.warming.deadline)
	for _, s := range p.standIns {
		next = earliestAfter(now, next, s.expiry)
	}
	return next
}

// earliestAfter returns the earliest of the times that are after now, or the zero time.
func earliestAfter(now time.Time, times ...time.Time) (earliest time.Time) {
	for _, t := range times {
		if t.After(now) && (earliest.IsZero() || t.Before(earliest)) {
			earliest = t
		}
	}
	return earliest
}
