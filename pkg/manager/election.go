package manager

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
)

// LeaseName is the name of the leader election Lease in the operator's namespace.
const LeaseName = "gatehouse"

// A standby checks the Lease every 1 to 2.2 retry periods. It therefore takes over within 2.2 s after the leader releases the
// Lease, and within 16.4 s after the last renewal of a leader that crashed.
const (
	leaseDuration = 12 * time.Second
	renewDeadline = 8 * time.Second
	retryPeriod   = time.Second
)

// ErrNotLeader means that another process may hold the Lease.
var ErrNotLeader = errors.New("this process does not hold the lease")

// An Election is this process's participation in leader election.
type Election struct {
	lock *timedLock
}

// NewElection returns an election. It needs a dedicated client, which is not wrapped by FenceWrites and does not share a rate
// limiter with other requests.
func NewElection(client coordinationv1.LeasesGetter, namespace, name, identity string, registerer prometheus.Registerer) *Election {
	e := &Election{lock: &timedLock{Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: name},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}}}
	leader := prometheus.GaugeOpts{Name: "gatehouse_leader", Help: "1 while this process holds the lease."}
	promauto.With(registerer).NewGaugeFunc(leader, func() float64 {
		if e.Fence() != nil {
			return 0
		}
		return 1
	})
	return e
}

// Fence returns ErrNotLeader unless this process is certain to hold the Lease. Call it just before each write.
// A process that was suspended continues where it stopped, seconds before leader election notices that the Lease is lost.
func (e *Election) Fence() error {
	if renewed := e.lock.renewed.Load(); renewed == nil || time.Since(*renewed) > renewDeadline {
		return ErrNotLeader
	}
	return nil
}

// FenceWrites wraps a transport so that writes fail unless this process is the leader. Reads always pass.
func (e *Election) FenceWrites(next http.RoundTripper) http.RoundTripper {
	return fencedTransport{next: next, election: e}
}

type fencedTransport struct {
	next     http.RoundTripper
	election *Election
}

func (t fencedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.election.Fence(); err != nil && request.Method != http.MethodGet {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	return t.next.RoundTrip(request)
}

// Component returns a component that counts as started once this process is the leader, so later components run only on the
// leader. It releases the Lease after those components have stopped. Losing the Lease is fatal.
func (e *Election) Component() Component {
	return Component{Name: "leader election", Run: func(ctx context.Context, started func()) error {
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Lock:          e.lock,
			LeaseDuration: leaseDuration,
			RenewDeadline: renewDeadline,
			RetryPeriod:   retryPeriod,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(context.Context) { started() },
				OnStoppedLeading: func() {},
			},
		})
		if err != nil {
			return err
		}
		electing, stop := context.WithCancel(ctx)
		defer stop()
		go e.stopWhenFenced(electing, stop)
		elector.Run(electing)

		if ctx.Err() == nil {
			e.lock.renewed.Store(nil)
			return fmt.Errorf("lost the lease %s", e.lock.Describe())
		}
		if err := e.release(context.WithoutCancel(ctx)); err != nil {
			klog.FromContext(ctx).Error(err, "Could not release the lease; it will expire")
		}
		return nil
	}}
}

// stopWhenFenced calls stop as soon as the Lease may have been lost, so that proxies reconnect to the new leader.
func (e *Election) stopWhenFenced(ctx context.Context, stop func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(100 * time.Millisecond):
			if e.lock.renewed.Load() != nil && e.Fence() != nil {
				stop()
			}
		}
	}
}

// release gives up the Lease. It replaces client-go's ReleaseOnCancel, which also releases a Lease after failing to renew it,
// while work is still running.
func (e *Election) release(ctx context.Context) error {
	if e.lock.renewed.Swap(nil) == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	record, _, err := e.lock.Get(ctx)
	if err != nil || record.HolderIdentity != e.lock.Identity() {
		return err
	}
	record.HolderIdentity = ""
	record.LeaseDurationSeconds = 1
	return e.lock.Interface.Update(ctx, *record)
}

// A timedLock remembers when the last successful write of the lease began.
type timedLock struct {
	resourcelock.Interface
	renewed atomic.Pointer[time.Time]
}

func (l *timedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.timed(func() error { return l.Interface.Create(ctx, record) })
}

func (l *timedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.timed(func() error { return l.Interface.Update(ctx, record) })
}

func (l *timedLock) timed(write func() error) error {
	began := time.Now()
	err := write()
	if err == nil {
		l.renewed.Store(&began)
	}
	return err
}
