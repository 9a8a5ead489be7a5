package ratelimit

import (
	"container/heap"
	"container/list"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// maxClients limits the buckets of one limit. The least recently used one is evicted.
	maxClients = 10_000
	// maxSize limits the memory of all counts. Its unit is one bucket, which takes about 150 bytes.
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
	// replicas is the number of proxies that divide the limit between them. 0 means 1.
	replicas int
}

// cost is the time in which the bucket regains the hit's token.
func (h hit) cost() time.Duration {
	return h.limit.period * time.Duration(max(h.replicas, 1)) / time.Duration(h.limit.requests)
}

// capacity is the debt of an empty bucket. A share of less than one request still holds one token.
func (h hit) capacity() time.Duration { return max(h.limit.period, h.cost()) }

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

// A bucket follows the generic cell rate algorithm. Its debt, the time until it is full, says which part of the limit is used.
// That part is the same for a share and for the whole limit, so it carries over when the proxies are scaled or the store fails.
type bucket struct {
	key    bucketKey
	fullAt time.Time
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
	if wait := c.waitAt(hits, now); wait > 0 {
		return wait
	}
	for _, h := range hits {
		c.setDebt(h, now, c.debt(h, now)+h.cost())
	}
	return 0
}

// wait is like take, but takes nothing.
func (c *counters) wait(hits []hit) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.waitAt(hits, time.Now())
}

func (c *counters) waitAt(hits []hit, now time.Time) (wait time.Duration) {
	for _, h := range hits {
		wait = max(wait, c.debt(h, now)+h.cost()-h.capacity())
	}
	return wait
}

// giveBack undoes take.
func (c *counters) giveBack(hits []hit) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, h := range hits {
		if b := c.use(h); b != nil {
			b.fullAt = b.fullAt.Add(-h.cost())
		}
	}
}

// adopt gives each hit's bucket the debt that the store has for it.
func (c *counters) adopt(hits []hit, debts []time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for i, h := range hits {
		c.setDebt(h, now, min(debts[i], h.capacity()))
	}
}

// A quota is what a client has left of one limit.
type quota struct {
	limit, remaining int64
	// reset is the time until the whole limit is available again.
	reset time.Duration
}

// smallestQuota returns the quota of the hit that has the fewest requests left. For a share it assumes that other proxies have as many.
func (c *counters) smallestQuota(hits []hit) (smallest quota) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for i, h := range hits {
		q := quota{limit: int64(h.limit.requests), reset: c.debt(h, now)}
		q.remaining = min(q.limit, int64(max(0, h.capacity()-q.reset)/max(h.cost(), 1))*int64(max(h.replicas, 1)))
		if i == 0 || q.remaining < smallest.remaining {
			smallest = q
		}
	}
	return smallest
}

func (c *counters) debt(h hit, now time.Time) time.Duration {
	if b := c.use(h); b != nil {
		return max(0, b.fullAt.Sub(now))
	}
	return 0
}

func (c *counters) setDebt(h hit, now time.Time, debt time.Duration) {
	b := c.use(h)
	if b == nil {
		b = c.add(h)
	}
	b.fullAt = now.Add(debt)
	for c.size > c.capacity {
		c.evict()
	}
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
	b := &bucket{key: bucketKey{limit: l, client: maphash.String(c.seed, h.client)}}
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
		if !element.Value.(*bucket).fullAt.After(now) {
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
