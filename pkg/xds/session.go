package xds

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// These limit the memory that the holder of one instance's certificate can make the operator use.
const (
	maxSessions   = 4096
	maxExtraNames = 100_000
)

// handoverPeriod is how long a proxy that returns from an outage has to probe the pods, before it loses their cluster IP.
const handoverPeriod = 5 * time.Second

type stream = discoveryv3.AggregatedDiscoveryService_DeltaAggregatedResourcesServer

// A session is one proxy's stream. Each has its own goroutine, so that a slow proxy delays no other.
type session struct {
	// node is Envoy's node ID, which only distinguishes the proxies of one instance. The client certificate identifies the instance.
	node   string
	opened time.Time
	// oldAgent is true if the pod's agent is that of release v0.1.0.
	oldAgent bool
	wake     chan struct{}
	// pinned is the publication that the proxy is being updated to. Only the session's goroutine uses it.
	pinned publication

	// The ProxyGroup's mutex protects the remaining fields.

	// lastGood is the last snapshot that the proxy acknowledged in full. inSync is true while the proxy still has exactly that
	// one.
	lastGood *Snapshot
	inSync   bool
	// nack is the proxy's rejection of the desired snapshot, and nackedFallbacks has the versions of the fallbacks that it
	// rejected.
	nack            rejection
	nackedFallbacks []string
	// fallback is lastGood with any amendments. The proxy is sent it if it rejects the shared snapshot.
	fallback *Snapshot
	// sent is the last publication that the proxy was being updated to.
	sent publication
	// acknowledgements are oldest first.
	acknowledgements []acknowledgement
	// extraNames is this session's share of ProxyGroup.extraNames.
	extraNames int
}

// notify wakes the session's goroutine without blocking.
func (s *session) notify() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// serve keeps one proxy configured until its stream ends.
func (g *ProxyGroup) serve(stream stream, live *Endpoints) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	node := request.GetNode().GetId()
	s := &session{node: strings.Clone(node[:min(len(node), maxNameBytes)]), opened: time.Now(), wake: make(chan struct{}, 1)}
	s.oldAgent = hasOldAgent(stream.Context())
	if err := g.addSession(s); err != nil {
		return err
	}
	defer g.removeSession(s)

	requests, failed := receiveAll(stream)
	p := proxy{live: live.newWatcher(s.notify)}
	p.live.place(g.instance, s.node)
	defer p.live.stop()
	var handoverEnd <-chan time.Time
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		now := time.Now()
		if err := g.step(s, &p, request, now); err != nil {
			return status.Error(codes.InvalidArgument, err.Error())
		}
		for _, response := range p.outbox {
			if err := stream.Send(g.trees.withMatcherTrees(response)); err != nil {
				return err
			}
		}
		p.outbox = nil
		request = nil
		if handoverEnd == nil && len(p.handover) > 0 {
			handoverEnd = time.After(handoverPeriod)
		}
		timer.Stop()
		if deadline := earliestAfter(now, p.warmingDeadline(now), g.survivalDeadline(s)); !deadline.IsZero() {
			timer.Reset(time.Until(deadline))
		}

		select {
		case request = <-requests:
		case <-timer.C:
		case <-s.wake:
		case <-handoverEnd:
			p.endHandover()
		case <-g.closed:
			return status.Error(codes.NotFound, "the instance is no longer served")
		case err := <-failed:
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
	}
}

// step processes the request, which may be nil, and queues the next responses.
func (g *ProxyGroup) step(s *session, p *proxy, request *discoveryv3.DeltaDiscoveryRequest, now time.Time) error {
	if request != nil {
		rejected, err := p.receive(request)
		err = errors.Join(err, g.checkNameLimit(s, p))
		if err != nil {
			return err
		}
		if rejected != nil {
			s.pinned = publication{}
			g.recordNack(s, *rejected)
		}
	}
	g.recordSurvival(s, now)
	target := g.target(s)
	p.limitWarming(target.snapshot, now)

	// An update that has started is finished before the next. Otherwise a stream of changes to Envoy clusters would keep the proxy
	// at the first step for ever. A rollback does not wait.
	if pinned := s.pinned; pinned.desired && target.desired && pinned != target {
		if !g.deliver(s, p, pinned, now) && p.awaitsReply(pinned.snapshot) {
			return nil
		}
	}
	s.pinned = target
	if g.deliver(s, p, target, now) {
		s.pinned = publication{}
	}
	return nil
}

// deliver queues the next responses towards the target, and reports whether the proxy is in sync with it.
func (g *ProxyGroup) deliver(s *session, p *proxy, target publication, now time.Time) bool {
	inSync := target.snapshot != nil && p.advance(target.snapshot)
	g.recordProgress(s, target, inSync, now)
	return inSync
}

// checkNameLimit limits the resource names that proxies can make the server store. Each proxy may send as many as its old and new
// snapshots have. Beyond that, all proxies of the instance share maxExtraNames.
func (g *ProxyGroup) checkNameLimit(s *session, p *proxy) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	extraNames := 0
	for k, w := range p.watches {
		expected := len(g.desired.resources[k])
		if s.lastGood != nil {
			expected += len(s.lastGood.resources[k])
		}
		extraNames += max(0, len(w.names)-expected) + max(0, len(w.acked)-expected)
	}
	grew := extraNames > s.extraNames
	g.extraNames += extraNames - s.extraNames
	s.extraNames = extraNames
	if grew && g.extraNames > maxExtraNames {
		return fmt.Errorf("the instance's proxies have requested more than %d unknown resources", maxExtraNames)
	}
	return nil
}

func (g *ProxyGroup) addSession(s *session) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.sessions) >= maxSessions {
		return status.Errorf(codes.ResourceExhausted, "an instance may have at most %d proxies", maxSessions)
	}
	g.sessions[s] = struct{}{}
	g.observer.Connected(1)
	return nil
}

func (g *ProxyGroup) removeSession(s *session) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.sessions, s)
	g.recordSuspect(s)
	g.extraNames -= s.extraNames
	g.observer.Connected(-1)
	g.observer.Changed()
}

func receiveAll(stream stream) (<-chan *discoveryv3.DeltaDiscoveryRequest, <-chan error) {
	requests := make(chan *discoveryv3.DeltaDiscoveryRequest)
	failed := make(chan error, 1)
	go func() {
		for {
			request, err := stream.Recv()
			if err != nil {
				failed <- err
				return
			}
			select {
			case requests <- request:
			case <-stream.Context().Done():
				failed <- stream.Context().Err()
				return
			}
		}
	}()
	return requests, failed
}
