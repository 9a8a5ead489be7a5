// Package ratelimit keeps the counts of rate limits in the agent, where they outlive Envoy's route configurations.
package ratelimit

import (
	"container/heap"
	"container/list"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// maxClients limits the buckets of one limit. The least recently used one is evicted.
	maxClients = 10_000
	// maxSize limits the memory of all counts. Its unit is one bucket, which takes about 200 bytes.
	maxSize = 200_000
	// limitSize is what a limit takes without its buckets, if its name is as long as it can be.
	limitSize = 8
)

// A limitKey identifies a limit. A limit whose rate changes is another limit.
type limitKey struct {
	namespace, routes, name string
	requests                uint32
	period                  time.Duration
}

// A hit is one request of one client against one limit.
type hit struct {
	limit  limitKey
	client string
}

type namespace struct {
	size   int
	limits limitHeap
}

type limit struct {
	key limitKey
	// buckets has the most recently used *bucket first.
	buckets   list.List
	heapIndex int
}

type bucketKey struct {
	limit *limit
	// client is a hash, so a long header value takes no more memory than a short one. Its seed is random and secret.
	client uint64
}

type bucket struct {
	key    bucketKey
	tokens *rate.Limiter
}

// counters holds a token bucket for each client of each limit. A full bucket is the same as none.
type counters struct {
	mu         sync.Mutex
	seed       maphash.Seed
	capacity   int
	size       int
	namespaces map[string]*namespace
	limits     map[limitKey]*limit
	// buckets is one map for all limits, because a map keeps its memory when it loses entries.
	buckets map[bucketKey]*list.Element
}

func newCounters(capacity int) *counters {
	return &counters{
		seed:       maphash.MakeSeed(),
		capacity:   capacity,
		namespaces: map[string]*namespace{},
		limits:     map[limitKey]*limit{},
		buckets:    map[bucketKey]*list.Element{},
	}
}

// take takes a token for every hit, and returns 0. If a bucket is empty, it takes none, and returns the time until all have one.
func (c *counters) take(hits []hit) (wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for _, h := range hits {
		if b := c.use(h); b != nil {
			wait = max(wait, untilToken(b.tokens, now))
		}
	}
	if wait > 0 {
		return wait
	}
	for _, h := range hits {
		b := c.use(h)
		if b == nil {
			b = c.add(h)
		}
		b.tokens.ReserveN(now, 1)
	}
	for c.size > c.capacity {
		c.evict()
	}
	return 0
}

func untilToken(tokens *rate.Limiter, now time.Time) time.Duration {
	missing := max(0, 1-tokens.TokensAt(now))
	return time.Duration(missing / float64(tokens.Limit()) * float64(time.Second))
}

// use returns the hit's bucket, or nil, and marks it as the most recently used one.
func (c *counters) use(h hit) *bucket {
	l := c.limits[h.limit]
	element := c.buckets[bucketKey{limit: l, client: maphash.String(c.seed, h.client)}]
	if element == nil {
		return nil
	}
	l.buckets.MoveToFront(element)
	return element.Value.(*bucket)
}

func (c *counters) add(h hit) *bucket {
	l := c.limits[h.limit]
	if l == nil {
		l = c.addLimit(h.limit)
	}
	b := &bucket{
		key:    bucketKey{limit: l, client: maphash.String(c.seed, h.client)},
		tokens: rate.NewLimiter(rate.Limit(float64(l.key.requests)/l.key.period.Seconds()), int(l.key.requests)),
	}
	c.buckets[b.key] = l.buckets.PushFront(b)
	c.resize(l, 1)
	if l.buckets.Len() > maxClients {
		c.remove(l.buckets.Back())
	}
	return b
}

func (c *counters) addLimit(key limitKey) *limit {
	if c.namespaces[key.namespace] == nil {
		c.namespaces[key.namespace] = &namespace{}
	}
	l := &limit{key: key}
	c.limits[key] = l
	heap.Push(&c.namespaces[key.namespace].limits, l)
	c.resize(l, limitSize)
	return l
}

// remove removes a bucket, and its limit and namespace if that leaves them empty.
func (c *counters) remove(element *list.Element) {
	key := element.Value.(*bucket).key
	l := key.limit
	delete(c.buckets, key)
	l.buckets.Remove(element)
	c.resize(l, -1)
	if l.buckets.Len() > 0 {
		return
	}
	c.resize(l, -limitSize)
	delete(c.limits, l.key)
	owner := c.namespaces[l.key.namespace]
	heap.Remove(&owner.limits, l.heapIndex)
	if owner.size == 0 {
		delete(c.namespaces, l.key.namespace)
	}
}

func (c *counters) resize(l *limit, by int) {
	owner := c.namespaces[l.key.namespace]
	c.size += by
	owner.size += by
	heap.Fix(&owner.limits, l.heapIndex)
}

// evict removes the least recently used bucket of the largest limit of the largest namespace. A namespace therefore loses
// nothing while it uses less than an equal share.
func (c *counters) evict() {
	largest := &namespace{}
	for _, candidate := range c.namespaces {
		if candidate.size > largest.size {
			largest = candidate
		}
	}
	c.remove(largest.limits[0].buckets.Back())
}

// removeFull frees the buckets that have filled up again. That also frees the limits that no longer exist.
func (c *counters) removeFull() {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for _, element := range c.buckets {
		if tokens := element.Value.(*bucket).tokens; tokens.TokensAt(now) >= float64(tokens.Burst()) {
			c.remove(element)
		}
	}
	// Only a new map gives the memory back.
	if len(c.buckets) < maxClients {
		c.buckets = maps.Collect(maps.All(c.buckets))
		c.limits = maps.Collect(maps.All(c.limits))
	}
}

// A limitHeap implements heap.Interface. The limit with the most buckets is first.
type limitHeap []*limit

func (h *limitHeap) Len() int { return len(*h) }

func (h *limitHeap) Less(i, j int) bool { return (*h)[i].buckets.Len() > (*h)[j].buckets.Len() }

func (h *limitHeap) Swap(i, j int) {
	limits := *h
	limits[i], limits[j] = limits[j], limits[i]
	limits[i].heapIndex = i
	limits[j].heapIndex = j
}

func (h *limitHeap) Push(item any) {
	l := item.(*limit)
	l.heapIndex = len(*h)
	*h = append(*h, l)
}

func (h *limitHeap) Pop() any {
	last := len(*h) - 1
	l := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return l
}
