package agent

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/dnscache"
	"gatehouse.dev/gatehouse/pkg/xds"
)

const (
	// defaultOutageDelay exceeds the 12 to 14 seconds of a failover. With a last dial that times out, it adds up to 20 seconds.
	defaultOutageDelay = 20*time.Second - roundTimeout
	// pingInterval is how often Envoy's bootstrap has it ping the operator. A healthy connection is never silent for longer.
	pingInterval = 5 * time.Second
)

// serveOutage points Envoy at the addresses of its backends' Services, and changes nothing else. It returns once there is a better
// source of configuration, or the context is cancelled. The caller then closes the connection, and Envoy reconnects.
func (r *relay) serveOutage(ctx context.Context, envoy net.Conn, cause error) {
	r.logState("No operator answers, so Envoy reaches backends through their Services", cause)

	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	defer serving.Wait()
	defer cancel()
	serving.Go(func() {
		defer cancel()
		if err := r.outageServer.Serve(ctx, listenOnce(envoy)); err != nil {
			r.logger.Error("Serving the addresses of Services failed", "err", err)
		}
	})

	for round := 0; sleep(ctx, backoff(round)); round++ {
		operator, err := r.dialer.dial(ctx)
		if err == nil {
			operator.Close()
			return
		}
		// A restarted Envoy may have been too busy to report that it is still initializing.
		if errors.Is(err, errNoOperatorAddress) || r.canServeSaved(ctx) {
			return
		}
	}
}

// A podResolver drops the addresses that no pod can have. A loopback address would be the proxy itself.
type podResolver struct {
	resolver xds.Resolver
}

func (p podResolver) LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error) {
	found, err := p.resolver.LookupNetIP(ctx, network, host)
	return slices.DeleteFunc(found, func(ip netip.Addr) bool { return !dnscache.MayDial(ip) }), err
}

// An activityReader records when the operator last sent anything.
type activityReader struct {
	reader   io.Reader
	lastRead atomic.Pointer[time.Time]
}

func newActivityReader(reader io.Reader) *activityReader {
	a := &activityReader{reader: reader}
	a.lastRead.Store(new(time.Now()))
	return a
}

func (a *activityReader) Read(p []byte) (int, error) {
	n, err := a.reader.Read(p)
	if n > 0 {
		a.lastRead.Store(new(time.Now()))
	}
	return n, err
}

// lostAt returns since when the operator has been unreachable, given the time at which its connection ended. The connection to a
// frozen operator ends only when a ping times out, so that operator counts as lost from when the ping was due.
func (a *activityReader) lostAt(ended time.Time) time.Time {
	if due := a.lastRead.Load().Add(pingInterval); due.Before(ended) {
		return due
	}
	return ended
}
