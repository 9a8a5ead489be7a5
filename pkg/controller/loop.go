// Package controller holds the queue loop that all controllers share.
package controller

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

// One request that hangs must not hold a worker for ever.
const syncTimeout = time.Minute

// Options tune a Loop.
type Options struct {
	Workers int
	// A key that fails is retried after RetryBase, doubling up to RetryMax.
	RetryBase, RetryMax time.Duration
	// All retries together draw on a bucket of RetryBurst tokens, refilled at RetryQPS.
	RetryQPS   float64
	RetryBurst int
	// ShutdownGrace is how long syncs in flight may go on at shutdown before they are cancelled.
	ShutdownGrace time.Duration
	// Metrics may be nil.
	Metrics prometheus.Registerer
}

// A Key names one piece of work, as a rule an object.
type Key interface {
	comparable
	fmt.Stringer
}

// A SyncHandler brings the world in line for one key. An error has the key retried, for ever, with backoff.
type SyncHandler[K Key] func(ctx context.Context, key K) error

// A Loop feeds keys from a rate-limited queue to a SyncHandler, never one key to two workers at once.
type Loop[K Key] struct {
	name        string
	options     Options
	priorities  *priorityQueue[K]
	queue       workqueue.TypedRateLimitingInterface[K]
	syncHandler SyncHandler[K]
	syncs       *prometheus.CounterVec
}

// NewLoop returns a loop that takes keys at once and works on them during Run.
func NewLoop[K Key](name string, options Options, syncHandler SyncHandler[K]) *Loop[K] {
	priorities := newPriorityQueue[K]()
	limiter := workqueue.NewTypedMaxOfRateLimiter(
		workqueue.NewTypedItemExponentialFailureRateLimiter[K](options.RetryBase, options.RetryMax),
		&workqueue.TypedBucketRateLimiter[K]{Limiter: rate.NewLimiter(rate.Limit(options.RetryQPS), options.RetryBurst)},
	)
	ordered := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[K]{Name: name, Queue: priorities})
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[K]{Name: name, Queue: ordered})
	l := &Loop[K]{
		name:        name,
		options:     options,
		priorities:  priorities,
		queue:       workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[K]{DelayingQueue: delaying}),
		syncHandler: syncHandler,
		syncs: promauto.With(options.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "gatehouse_syncs_total", Help: "Syncs, by result: success, conflict or error.",
			ConstLabels: prometheus.Labels{"controller": name},
		}, []string{"result"}),
	}
	// A series that first appears at 1 shows no increase.
	for _, result := range []string{"success", "conflict", "error"} {
		l.syncs.WithLabelValues(result)
	}
	return l
}

// Add queues routine work.
func (l *Loop[K]) Add(key K) { l.queue.Add(key) }

// AddUrgent queues the key ahead of all routine work.
func (l *Loop[K]) AddUrgent(key K) {
	l.priorities.markUrgent(key)
	l.queue.Add(key)
}

// AddAfter queues routine work after a delay. Of several delays for one key only the shortest counts.
func (l *Loop[K]) AddAfter(key K, delay time.Duration) { l.queue.AddAfter(key, delay) }

// Run works until the context ends, and returns once no sync is in flight.
func (l *Loop[K]) Run(ctx context.Context) {
	work, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	var workers sync.WaitGroup
	for range l.options.Workers {
		workers.Go(func() {
			for ctx.Err() == nil && l.processNextWorkItem(work) {
			}
		})
	}
	<-ctx.Done()
	l.queue.ShutDown()
	defer time.AfterFunc(l.options.ShutdownGrace, cancel).Stop()
	workers.Wait()
}

func (l *Loop[K]) processNextWorkItem(ctx context.Context) bool {
	key, shutdown := l.queue.Get()
	if shutdown {
		return false
	}
	defer l.queue.Done(key)
	logger := klog.FromContext(ctx).WithValues("controller", l.name, "key", key.String())
	ctx, cancel := context.WithTimeout(klog.NewContext(ctx, logger), syncTimeout)
	defer cancel()

	switch err := l.syncHandler(ctx, key); {
	case err == nil:
		logger.V(3).Info("Synced")
		l.syncs.WithLabelValues("success").Inc()
		l.queue.Forget(key)
	case apierrors.IsConflict(err):
		// Someone else wrote first, which is routine.
		logger.V(4).Info("Retrying after a conflict", "err", err)
		l.syncs.WithLabelValues("conflict").Inc()
		l.queue.AddRateLimited(key)
	default:
		logger.Error(err, "Sync failed, and will be retried", "failures", l.queue.NumRequeues(key)+1)
		l.syncs.WithLabelValues("error").Inc()
		l.queue.AddRateLimited(key)
	}
	return true
}
