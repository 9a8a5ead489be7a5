// Package controller holds the work queue loop and the cache view that all controllers share.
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

// syncTimeout keeps a request that hangs from blocking a worker forever.
const syncTimeout = time.Minute

// Options configure a Loop.
type Options struct {
	Workers int
	// A failed key is retried after RetryBase. The delay doubles with each failure, up to RetryMax.
	RetryBase, RetryMax time.Duration
	// All retries share a token bucket of size RetryBurst, which is refilled at RetryQPS.
	RetryQPS   float64
	RetryBurst int
	// ShutdownGrace is how long running syncs may continue at shutdown before they are cancelled.
	ShutdownGrace time.Duration
	// Metrics may be nil.
	Metrics prometheus.Registerer
	// Transient is true for a loop of which there can be several with one name. It has no metrics, because each can be registered only once.
	Transient bool
}

// A Key identifies one work item, usually an object.
type Key interface {
	comparable
	fmt.Stringer
}

// A SyncHandler reconciles one key. If it returns an error, the key is retried with backoff until it succeeds.
type SyncHandler[K Key] func(ctx context.Context, key K) error

// A Loop passes keys from a rate-limited work queue to a SyncHandler. No two workers process the same key at once.
type Loop[K Key] struct {
	name        string
	options     Options
	priorities  *priorityQueue[K]
	queue       workqueue.TypedRateLimitingInterface[K]
	syncHandler SyncHandler[K]
	syncs       *prometheus.CounterVec
}

// NewLoop returns a loop. Keys can be added immediately, and are processed once Run is called.
func NewLoop[K Key](name string, options Options, syncHandler SyncHandler[K]) *Loop[K] {
	priorities := newPriorityQueue[K]()
	limiter := workqueue.NewTypedMaxOfRateLimiter(
		workqueue.NewTypedItemExponentialFailureRateLimiter[K](options.RetryBase, options.RetryMax),
		&workqueue.TypedBucketRateLimiter[K]{Limiter: rate.NewLimiter(rate.Limit(options.RetryQPS), options.RetryBurst)},
	)
	queueName := name
	if options.Transient {
		queueName = "" // client-go gives every named queue its own metrics.
		options.Metrics = nil
	}
	ordered := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[K]{Name: queueName, Queue: priorities})
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[K]{Name: queueName, Queue: ordered})
	queue := workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[K]{DelayingQueue: delaying})
	l := &Loop[K]{
		name:        name,
		options:     options,
		priorities:  priorities,
		queue:       queue,
		syncHandler: syncHandler,
		syncs: promauto.With(options.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "gatehouse_syncs_total", Help: "Syncs, by result: success, conflict or error.",
			ConstLabels: prometheus.Labels{"controller": name},
		}, []string{"result"}),
	}
	// Start each series at 0, because Prometheus sees no increase in a series that first appears at 1.
	for _, result := range []string{"success", "conflict", "error"} {
		l.syncs.WithLabelValues(result)
	}
	return l
}

// Add queues the key with normal priority.
func (l *Loop[K]) Add(key K) { l.queue.Add(key) }

// AddUrgent queues the key ahead of the keys with normal priority, which still get a small share of the syncs.
func (l *Loop[K]) AddUrgent(key K) {
	l.priorities.markUrgent(key)
	l.queue.Add(key)
}

// AddAfter queues the key with normal priority after a delay. If a key has several delays, only the earliest counts.
func (l *Loop[K]) AddAfter(key K, delay time.Duration) { l.queue.AddAfter(key, delay) }

// Run processes keys until the context is cancelled. It returns once all running syncs have finished.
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

	err := l.syncHandler(ctx, key)
	switch {
	case err == nil:
		logger.V(3).Info("Synced")
		l.syncs.WithLabelValues("success").Inc()
		l.queue.Forget(key)
	case apierrors.IsConflict(err):
		// Conflicts with other writers are expected, so they are not logged as errors.
		logger.V(4).Info("Retrying after a conflict", "err", err)
		l.syncs.WithLabelValues("conflict").Inc()
		l.queue.AddRateLimited(key)
	default:
		logger.Error(err, "Sync failed and will be retried", "failures", l.queue.NumRequeues(key)+1)
		l.syncs.WithLabelValues("error").Inc()
		l.queue.AddRateLimited(key)
	}
	return true
}
