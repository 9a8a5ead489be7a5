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

// These bound what one tenant's certificate can make the operator hold.
const (
	maxSessions   = 4096
	maxExtraNames = 100_000
)

type stream = discoveryv3.AggregatedDiscoveryService_DeltaAggregatedResourcesServer

// A session is one proxy's stream. Each runs by itself, so a slow proxy holds no other back.
type session struct {
	// node only tells a gateway's proxies apart. Which gateway it is, the certificate says.
	node   string
	opened time.Time
	wake   chan struct{}

	// The rest is guarded by the gateway's mutex.

	// good is the last snapshot that the proxy held in full, and arrived says that it still does.
	lastGood *Snapshot
	inSync   bool
	// refused is its rejection of the desired snapshot; refusedFallback that of what it was sent instead.
	nack            rejection
	nackedFallbacks []string
	// fallback is good with any amendments. The proxy is sent it if it rejects the shared snapshot.
	fallback   *Snapshot
	extraNames int
}

// nudge has the session look again.
func (s *session) notify() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// serve keeps one proxy configured until its stream ends.
func (g *Gateway) serve(stream stream, live *Endpoints) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	node := request.GetNode().GetId()
	s := &session{node: strings.Clone(node[:min(len(node), maxNameBytes)]), opened: time.Now(), wake: make(chan struct{}, 1)}
	if err := g.addSession(s); err != nil {
		return err
	}
	defer g.removeSession(s)

	requests, failed := receiveAll(stream)
	p := proxy{live: live.newWatcher(s.notify)}
	defer p.live.stop()
	for {
		if err := g.step(s, &p, request); err != nil {
			return status.Error(codes.InvalidArgument, err.Error())
		}
		for _, response := range p.outbox {
			if err := stream.Send(response); err != nil {
				return err
			}
		}
		p.outbox, request = nil, nil

		select {
		case request = <-requests:
		case <-s.wake:
		case <-g.closed:
			return status.Error(codes.NotFound, "the gateway is gone")
		case err := <-failed:
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
	}
}

// step takes in the request, if there is one, and moves the proxy towards its target.
func (g *Gateway) step(s *session, p *proxy, request *discoveryv3.DeltaDiscoveryRequest) error {
	if request != nil {
		rejected, err := p.receive(request)
		if err := errors.Join(err, g.checkNameLimit(s, p)); err != nil {
			return err
		}
		if rejected != nil {
			g.recordNack(s, *rejected)
		}
	}
	target := g.target(s)
	g.recordProgress(s, target, target != nil && p.advance(target))
	return nil
}

// account lets a proxy tell of the resources of its configurations, old and new, and all of a gateway's proxies of some more between them.
func (g *Gateway) checkNameLimit(s *session, p *proxy) error {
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
	g.extraNames, s.extraNames = g.extraNames+extraNames-s.extraNames, extraNames
	if grew && g.extraNames > maxExtraNames {
		return fmt.Errorf("the gateway's proxies name more than %d resources that it does not have", maxExtraNames)
	}
	return nil
}

func (g *Gateway) addSession(s *session) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.sessions) >= maxSessions {
		return status.Errorf(codes.ResourceExhausted, "a gateway may have at most %d proxies", maxSessions)
	}
	g.sessions[s] = struct{}{}
	g.observer.Connected(1)
	return nil
}

func (g *Gateway) removeSession(s *session) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.sessions, s)
	g.extraNames -= s.extraNames
	g.observer.Connected(-1)
	g.observer.Changed()
}

func receiveAll(stream stream) (<-chan *discoveryv3.DeltaDiscoveryRequest, <-chan error) {
	requests, failed := make(chan *discoveryv3.DeltaDiscoveryRequest), make(chan error, 1)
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
