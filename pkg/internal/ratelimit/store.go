package ratelimit

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gomodule/redigo/redis"

	"gatehouse.dev/gatehouse/pkg/internal/outbound"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

const (
	// maxQueued is the number of calls that Envoy makes at once.
	maxQueued = 1024
	// replyTimeout ends a connection on which nothing arrives. Requests stop waiting much earlier.
	replyTimeout   = 500 * time.Millisecond
	connectTimeout = 2 * time.Second
	// probeInterval is how often an idle or unavailable store is tried.
	probeInterval = 500 * time.Millisecond
	// maxSlowReplies is the number of late replies in a row after which requests no longer wait. One may be this proxy's fault.
	maxSlowReplies = 5
)

//go:embed take.lua
var takeSource string

// takeScript is Gatehouse's own, because the libraries of this algorithm cannot count a request against several limits or none.
var takeScript = redis.NewScript(-1, takeSource)

// probeHit makes a probe write, so that it also finds a read-only replica or a missing permission.
var probeHit = hit{limit: limitKey{name: "probe", requests: 1 << 30, period: time.Second}}

type storeCall struct {
	hits  []hit
	reply chan storeReply
}

type storeReply struct {
	admitted bool
	debts    []time.Duration
}

// A store counts in a Redis or Valkey server. It has one connection, and sends all the calls that wait as one pipeline.
type store struct {
	settings proxypod.Store
	dialer   outbound.Dialer
	calls    chan storeCall
	stop     func()
	// problem is nil until the server has been tried, and points to the empty string while it is available.
	problem atomic.Pointer[string]
}

func startStore(ctx context.Context, settings proxypod.Store, dialer outbound.Dialer) *store {
	s := &store{settings: settings, dialer: dialer, calls: make(chan storeCall, maxQueued)}
	ctx, s.stop = context.WithCancel(ctx)
	go s.run(ctx)
	return s
}

// isAvailable may be called on nil.
func (s *store) isAvailable() bool {
	return s != nil && s.problem.Load() != nil && *s.problem.Load() == ""
}

// take waits no longer than the store's timeout. A late call is still counted.
func (s *store) take(hits []hit) (reply storeReply, answered bool) {
	call := storeCall{hits: hits, reply: make(chan storeReply, 1)}
	select {
	case s.calls <- call:
	default:
		return storeReply{}, false
	}
	timeout := time.NewTimer(s.settings.Timeout)
	defer timeout.Stop()
	select {
	case reply = <-call.reply:
		return reply, true
	case <-timeout.C:
	}
	// If this process has not been running, the reply may be just as old as the timeout.
	timeout.Reset(time.Millisecond)
	select {
	case reply = <-call.reply:
		return reply, true
	case <-timeout.C:
		return storeReply{}, false
	}
}

func (s *store) run(ctx context.Context) {
	for {
		err := s.serve(ctx)
		s.problem.Store(new(s.describe(err)))
		select {
		case <-ctx.Done():
			return
		case <-time.After(probeInterval):
		}
	}
}

// describe keeps the credentials out of the text, because a server can repeat a command in its error.
func (s *store) describe(err error) string {
	text := outbound.Describe(err)
	if s.settings.Password != "" {
		text = strings.ReplaceAll(text, s.settings.Password, "[redacted]")
	}
	text, _, _ = strings.Cut(text, ", with args beginning with")
	return text
}

// serve connects, and sends calls until that fails.
func (s *store) serve(ctx context.Context) error {
	conn, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if err := takeScript.Load(conn); err != nil {
		return err
	}
	probe := []storeCall{{hits: []hit{probeHit}, reply: make(chan storeReply, 1)}}
	idle := time.NewTimer(0)
	defer idle.Stop()
	for slowReplies := 0; ; idle.Reset(probeInterval) {
		batch := probe
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-idle.C:
		case call := <-s.calls:
			batch = []storeCall{call}
			for len(s.calls) > 0 {
				batch = append(batch, <-s.calls)
			}
		}
		began := time.Now()
		if err := s.exchange(conn, batch); err != nil {
			return err
		}
		slowReplies++
		if time.Since(began) <= s.settings.Timeout {
			slowReplies = 0
			s.problem.Store(new(""))
		} else if slowReplies >= maxSlowReplies {
			s.problem.Store(new(fmt.Sprintf("it takes longer than the timeout of %s to respond", s.settings.Timeout)))
		}
	}
}

func (s *store) connect(ctx context.Context) (redis.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	options := []redis.DialOption{
		redis.DialContextFunc(func(ctx context.Context, _, address string) (net.Conn, error) {
			return s.dialer.DialPrivate(ctx, address)
		}),
		redis.DialReadTimeout(replyTimeout),
		redis.DialWriteTimeout(replyTimeout),
		redis.DialTLSHandshakeTimeout(connectTimeout),
		redis.DialUsername(s.settings.Username),
		redis.DialPassword(s.settings.Password),
	}
	if s.settings.TLS {
		config := outbound.TLSConfig(s.settings.CA)
		if s.settings.Certificate != "" {
			pair, err := tls.X509KeyPair([]byte(s.settings.Certificate), []byte(s.settings.Key))
			if err != nil {
				return nil, err
			}
			config.Certificates = []tls.Certificate{pair}
		}
		options = append(options, redis.DialUseTLS(true), redis.DialTLSConfig(config))
	}
	return redis.DialContext(ctx, "tcp", s.settings.Address, options...)
}

func (s *store) exchange(conn redis.Conn, batch []storeCall) error {
	for _, call := range batch {
		args := redis.Args{len(call.hits)}
		for _, h := range call.hits {
			args = args.Add(s.keyOf(h))
		}
		for _, h := range call.hits {
			args = args.Add(int64(h.cost()), int64(h.capacity()))
		}
		if err := takeScript.SendHash(conn, args...); err != nil {
			return err
		}
	}
	if err := conn.Flush(); err != nil {
		return err
	}
	for _, call := range batch {
		numbers, err := redis.Int64s(conn.Receive())
		if err != nil {
			return err
		}
		if len(numbers) != 1+len(call.hits) {
			return errors.New("the server's reply has the wrong length")
		}
		reply := storeReply{admitted: numbers[0] == 1}
		for _, debt := range numbers[1:] {
			reply.debts = append(reply.debts, time.Duration(debt))
		}
		select {
		case call.reply <- reply:
		default: // Nothing reads the replies to probes.
		}
	}
	return nil
}

// keyOf is a stored format, because old and new pods count together. It is a hash, because a header's value may be a credential.
func (s *store) keyOf(h hit) string {
	return fmt.Sprintf("%s%.16x", s.settings.KeyPrefix, sha256.Sum256(fmt.Appendf(nil, "%q %q %q", h.limit.namespace, h.limit.name, h.client)))
}
