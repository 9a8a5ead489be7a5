// Package ratelimit keeps the counts of rate limits in the agent, where they outlive Envoy's route configurations.
// A limit that all proxies share is counted in a store, or else divided between them.
package ratelimit

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/outbound"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

const cleanupInterval = time.Minute

// A Limiter counts the requests of one proxy.
type Limiter struct {
	counters *counters
	dialer   outbound.Dialer
	replicas atomic.Int64
	// store is nil if there is none.
	store atomic.Pointer[store]
}

// NewLimiter returns a Limiter for a single proxy without a store.
func NewLimiter(dialer outbound.Dialer) *Limiter {
	return &Limiter{counters: newCounters(maxSize), dialer: dialer}
}

// Configure applies the settings, and stays connected to their store until the context ends or the store changes.
// It must not be called concurrently.
func (l *Limiter) Configure(ctx context.Context, settings proxypod.AgentSettings) {
	l.replicas.Store(int64(settings.Replicas))
	current := l.store.Load()
	if current != nil && settings.Store != nil && current.settings == *settings.Store {
		return
	}
	var next *store
	if settings.Store != nil {
		next = startStore(ctx, *settings.Store, l.dialer)
	}
	l.store.Store(next)
	if current != nil {
		current.stop()
	}
}

// Findings reports on the store, once it has been tried.
func (l *Limiter) Findings() []proxypod.Finding {
	current := l.store.Load()
	if current == nil || current.problem.Load() == nil {
		return nil
	}
	return []proxypod.Finding{{ID: current.settings.ReportID(), Problem: *current.problem.Load()}}
}

// take counts a request against its own limits and the shared ones, or against none. It returns 0 or the time to wait.
func (l *Limiter) take(own, shared []hit) (time.Duration, quota) {
	if current := l.store.Load(); len(shared) > 0 && current.isAvailable() {
		all := slices.Concat(own, shared)
		// The local buckets hold the store's last answer. Other proxies can only have used more since, so a refusal needs no question.
		wait := l.counters.wait(all)
		if wait == 0 {
			wait = l.counters.take(own)
		}
		if wait > 0 {
			return wait, l.counters.smallestQuota(all)
		}
		reply, answered := current.take(shared)
		if answered {
			l.counters.adopt(shared, reply.debts)
		}
		if reply.admitted {
			return 0, l.counters.smallestQuota(all)
		}
		l.counters.giveBack(own)
		if answered {
			return max(l.counters.wait(shared), time.Nanosecond), l.counters.smallestQuota(all)
		}
	}
	for _, h := range shared {
		h.replicas = int(l.replicas.Load())
		own = append(own, h)
	}
	return l.counters.take(own), l.counters.smallestQuota(own)
}

func cleanUp(ctx context.Context, counts *counters) {
	ticker := time.NewTicker(cleanupInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			counts.removeFull()
		}
	}
}
