package manager

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

// These tests run on synctest's fake clock, so their sleeps take no real time.

type eventLog struct {
	mu      sync.Mutex
	entries []string
}

func (j *eventLog) add(entry string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, entry)
}

// component returns a component that is slow to start and stop, so that a wrong order shows in the log.
func (j *eventLog) component(name string, fail <-chan error) Component {
	return Component{Name: name, Run: func(ctx context.Context, started func()) (err error) {
		time.Sleep(time.Second)
		j.add("+" + name)
		started()
		select {
		case <-ctx.Done():
			time.Sleep(time.Second)
		case err = <-fail:
		}
		j.add("-" + name)
		return err
	}}
}

func TestOrder(t *testing.T) {
	for name, c := range map[string]struct {
		stop         func(cancel func(), fail chan<- error)
		want, result string
	}{
		"a signal":         {func(cancel func(), _ chan<- error) { cancel() }, "+a +b +c +d -d -c -b -a", ""},
		"a failure":        {func(_ func(), fail chan<- error) { fail <- errors.New("broken") }, "+a +b +c +d -b -d -c -a", "b: broken"},
		"an early success": {func(_ func(), fail chan<- error) { fail <- nil }, "+a +b +c +d -b -d -c -a", "b: stopped unexpectedly"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var j eventLog
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			fail := make(chan error)
			time.AfterFunc(time.Minute, func() { c.stop(cancel, fail) })
			var result string
			if err := Run(ctx, j.component("a", nil), j.component("b", fail), j.component("c", nil), j.component("d", nil)); err != nil {
				result = err.Error()
			}
			if got := strings.Join(j.entries, " "); got != c.want || result != c.result {
				t.Errorf("%s: %s with %q", name, got, result)
			}
		})
	}
}

func TestWorkEndsBeforeTheLeaseIsReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewClientset().CoordinationV1()
		var j eventLog
		var processes sync.WaitGroup
		candidate := func(ctx context.Context, name string) *Election {
			election := NewElection(client, "ns", "lease", name, nil)
			slow := Component{Name: "slow", Run: func(ctx context.Context, _ func()) error {
				<-ctx.Done()
				time.Sleep(2 * leaseDuration)
				j.add(name + " done")
				return election.Fence()
			}}
			processes.Go(func() {
				if err := Run(ctx, election.Component(), j.component(name, nil), slow); err != nil {
					t.Error(err)
				}
			})
			time.Sleep(5 * time.Second)
			return election
		}
		firstCtx, stopFirst := context.WithCancel(t.Context())
		secondCtx, stopSecond := context.WithCancel(t.Context())
		first := candidate(firstCtx, "first")
		second := candidate(secondCtx, "second")
		if first.Fence() != nil || second.Fence() == nil {
			t.Errorf("fences: %v and %v", first.Fence(), second.Fence())
		}
		stopFirst()
		time.Sleep(2*leaseDuration + 5*time.Second) // less than a lease would take to expire
		j.mu.Lock()
		if got := strings.Join(j.entries, ", "); got != "+first, first done, -first, +second" || first.Fence() == nil {
			t.Error(got)
		}
		j.mu.Unlock()
		stopSecond()
		processes.Wait()
	})
}

type transportFunc func()

func (f transportFunc) RoundTrip(*http.Request) (*http.Response, error) {
	f()
	return nil, errors.New("sent")
}

func TestLeaderThatCannotRenewIsFencedBeforeLeaseExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewClientset()
		var cutOff atomic.Bool
		client.PrependReactor("*", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
			return cutOff.Load(), nil, errors.New("cut off")
		})
		election := NewElection(client.CoordinationV1(), "ns", "lease", "me", nil)
		passes := func(method string) (passed bool) {
			transport := election.FenceWrites(transportFunc(func() { passed = true }))
			_, _ = transport.RoundTrip(httptest.NewRequestWithContext(t.Context(), method, "/", nil)) //nolint:bodyclose // there is no response
			return passed
		}
		time.AfterFunc(time.Minute, func() {
			if !passes(http.MethodPut) {
				t.Error("the leader may not write")
			}
			cutOff.Store(true)
		})
		began := time.Now()
		err := Run(t.Context(), election.Component())
		if err == nil || !strings.Contains(err.Error(), "lost the lease") || time.Since(began) > time.Minute+leaseDuration-3*time.Second {
			t.Errorf("after %s: %v", time.Since(began), err)
		}
		if passes(http.MethodPut) || passes(http.MethodPost) || !passes(http.MethodGet) {
			t.Error("only reads may pass")
		}
		cutOff.Store(false)
		lease, err := client.CoordinationV1().Leases("ns").Get(t.Context(), "lease", metav1.GetOptions{})
		if err != nil || *lease.Spec.HolderIdentity != "me" {
			t.Errorf("a lost lease was released: %v", err)
		}
	})
}
