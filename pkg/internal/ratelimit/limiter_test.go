package ratelimit

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/outbound"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

func countAdmitted(l *Limiter, attempts int, own []hit, shared ...hit) (admitted int) {
	for range attempts {
		if wait, _ := l.take(own, shared); wait == 0 {
			admitted++
		}
	}
	return admitted
}

func TestSharesFollowTheReplicas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLimiter(outbound.Dialer{})
		hundred := hit{limit: hourly("a", "l", 100)}
		l.Configure(t.Context(), proxypod.AgentSettings{Replicas: 4})
		countAdmitted(l, 9, nil, hundred)
		if _, left := l.take(nil, []hit{hundred}); left != (quota{limit: 100, remaining: 60, reset: 24 * time.Minute}) {
			t.Errorf("got %+v", left)
		}
		l.Configure(t.Context(), proxypod.AgentSettings{Replicas: 2})
		if got := countAdmitted(l, 100, nil, hundred); got != 30 {
			t.Errorf("%d requests pass", got)
		}

		one := hit{limit: hourly("a", "one", 1)}
		countAdmitted(l, 1, nil, one)
		if wait, _ := l.take(nil, []hit{one}); wait != 2*time.Hour {
			t.Errorf("half a request an hour gives the wait %s", wait)
		}
	})
}

// A scriptedStore speaks enough of the protocol to give one reply to every script. test/envoy has the tests with a real server.
type scriptedStore struct {
	address string
	reply   atomic.Pointer[string]
	delay   atomic.Int64
	calls   atomic.Int64
}

func startScriptedStore(t *testing.T) *scriptedStore {
	listener := listen(t)
	t.Cleanup(func() { listener.Close() })
	s := &scriptedStore{address: listener.Addr().String()}
	s.answer(1, 0)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serve(conn)
		}
	}()
	return s
}

func (s *scriptedStore) answer(admitted int, debt time.Duration) {
	s.reply.Store(new(fmt.Sprintf("*2\r\n:%d\r\n:%d\r\n", admitted, debt)))
}

func (s *scriptedStore) serve(conn net.Conn) {
	defer conn.Close()
	reader := bufio.NewReader(conn)
	for {
		var count, length int
		if _, err := fmt.Fscanf(reader, "*%d\n", &count); err != nil {
			return
		}
		var words []string
		for range count {
			_, _ = fmt.Fscanf(reader, "$%d\n", &length)
			word := make([]byte, length+2)
			_, _ = io.ReadFull(reader, word)
			words = append(words, string(word[:length]))
		}
		reply := "+OK\r\n"
		if words[0] == "EVALSHA" {
			time.Sleep(time.Duration(s.delay.Load()))
			reply = *s.reply.Load()
			// A probe costs nothing.
			s.calls.Add(min(1, int64(len(strings.Trim(words[4], "0")))))
		}
		_, _ = io.WriteString(conn, reply)
	}
}

func awaitProblem(t *testing.T, l *Limiter, want string) {
	t.Helper()
	wait.For(t, func() error {
		found := l.Findings()
		return wait.That(len(found) == 1 && strings.Contains(found[0].Problem, want) && (want == "") == (found[0].Problem == ""), "got %+v, want %q", found, want)
	})
}

func TestTheStoreDecidesWhileItAnswers(t *testing.T) {
	server := startScriptedStore(t)
	l := NewLimiter(outbound.Dialer{LoopbackIsPrivate: true})
	settings := proxypod.AgentSettings{Replicas: 4, Store: &proxypod.Store{Address: server.address, Password: "hunter2", Timeout: time.Minute}}
	l.Configure(t.Context(), settings)
	awaitProblem(t, l, "")
	client := func(name string) hit { return hit{limit: hourly("a", "shared", 100), client: name} }

	server.answer(1, 24*time.Minute)
	if got := countAdmitted(l, 50, nil, client("a")); got != 50 {
		t.Errorf("%d requests pass", got)
	}

	t.Log("a refusal is remembered, and takes nothing from the other limits")
	server.answer(0, time.Hour)
	own := []hit{{limit: hourly("a", "own", 1)}}
	if got := countAdmitted(l, 10, own, client("b")); got != 0 || server.calls.Load() != 51 || l.counters.wait(own) != 0 {
		t.Errorf("%d requests pass, after %d calls", got, server.calls.Load())
	}

	t.Log("without the store, the replica admits its share of what was left")
	server.reply.Store(new("-READONLY hunter2\r\n"))
	awaitProblem(t, l, "READONLY [redacted]")
	if got := countAdmitted(l, 50, nil, client("a")); got != 15 {
		t.Errorf("%d requests pass", got)
	}
	server.answer(1, 0)
	awaitProblem(t, l, "")

	l.Configure(t.Context(), proxypod.AgentSettings{})
	if found := l.Findings(); found != nil {
		t.Errorf("a removed store has %v", found)
	}
}

func TestASlowStoreIsReportedAndNotWaitedFor(t *testing.T) {
	server := startScriptedStore(t)
	l := NewLimiter(outbound.Dialer{LoopbackIsPrivate: true})
	l.Configure(t.Context(), proxypod.AgentSettings{Replicas: 4, Store: &proxypod.Store{Address: server.address, Timeout: 10 * time.Millisecond}})
	awaitProblem(t, l, "")
	server.delay.Store(int64(100 * time.Millisecond))
	if got := countAdmitted(l, 30, nil, hit{limit: hourly("a", "shared", 8)}); got != 2 {
		t.Errorf("%d requests pass", got)
	}
	awaitProblem(t, l, "longer than the timeout of 10ms")
}

func TestAStoreWithoutTLSIsReported(t *testing.T) {
	pair := certs.New("client", certs.Options{})
	l := NewLimiter(outbound.Dialer{LoopbackIsPrivate: true})
	l.Configure(t.Context(), proxypod.AgentSettings{Store: &proxypod.Store{
		Address: startScriptedStore(t).address, TLS: true, CA: string(pair.Certificate), Certificate: string(pair.Certificate), Key: string(pair.Key),
	}})
	awaitProblem(t, l, " ")
}

// Old and new pods count together during a rollout.
func TestKeysAreFrozen(t *testing.T) {
	s := &store{settings: proxypod.Store{KeyPrefix: "gatehouse:uid:"}}
	if got := s.keyOf(hit{limit: hourly("a", "l", 1), client: "api-key"}); got != "gatehouse:uid:03bca14f9fa8fed51ac855aeaee064ba" {
		t.Errorf("got %s", got)
	}
}
