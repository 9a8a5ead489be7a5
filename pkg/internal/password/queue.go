package password

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// These limit the verifications that wait. Equal credentials share one.
const (
	maxPerClient    = 8
	maxPerNamespace = 128
	maxWaiting      = 1024
)

// These limit the requests that wait for those verifications. Each takes memory, and one of Envoy's calls to the agent.
const (
	maxRequestsPerNamespace = 512
	maxRequests             = 2048
)

var errBusy = errors.New("too many passwords wait to be verified")

// A job is one verification.
type job struct {
	key               credentialsKey
	namespace, client string
	verify            func() bool
	// valid is set before done is closed.
	valid bool
	done  chan struct{}
	// waiters counts the requests that still want the result.
	waiters int
}

// A tenant is a namespace that has jobs.
type tenant struct {
	// used is the time that its jobs have taken.
	used time.Duration
	// clients has the waiting jobs of each client, in the order of the clients' turns.
	clients [][]*job
	size    int
}

// A queue runs one verification at a time. The namespace that has used least time goes first, and within it clients take turns.
// A flood of passwords therefore delays another client by about one verification.
type queue struct {
	mu      sync.Mutex
	tenants map[string]*tenant
	jobs    map[credentialsKey]*job
	// clock is what a tenant would have used if all had got equal time. A new tenant starts there.
	clock    time.Duration
	wake     chan struct{}
	requests map[requestGroup]int
}

// A requestGroup is the requests of one client in a namespace, of a whole namespace, or of all namespaces.
type requestGroup struct {
	namespace, client string
}

func newQueue() *queue {
	return &queue{tenants: map[string]*tenant{}, jobs: map[credentialsKey]*job{}, wake: make(chan struct{}, 1), requests: map[requestGroup]int{}}
}

// countRequest adds 1 or -1 to the groups of a request, and reports whether all of them are within their limits.
func (q *queue) countRequest(j *job, delta int) (fits bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	count := func(group requestGroup) int {
		q.requests[group] += delta
		if q.requests[group] == 0 {
			delete(q.requests, group)
		}
		return q.requests[group]
	}
	ofClient := count(requestGroup{namespace: j.namespace, client: "address " + j.client})
	ofNamespace := count(requestGroup{namespace: j.namespace})
	ofAll := count(requestGroup{})
	if ofClient == 1 {
		return ofAll <= maxRequests && ofNamespace <= maxRequestsPerNamespace
	}
	// Half of the places are kept for clients that have none.
	return ofAll <= maxRequests/2 && ofNamespace <= maxRequestsPerNamespace/2
}

// await queues the job, unless an equal one is queued, and waits for the result.
func (q *queue) await(ctx context.Context, wanted *job) (valid bool, err error) {
	defer q.countRequest(wanted, -1)
	if !q.countRequest(wanted, 1) {
		return false, errBusy
	}
	j, err := q.add(wanted)
	if err != nil {
		return false, err
	}
	select {
	case <-j.done:
		return j.valid, nil
	case <-ctx.Done():
		q.mu.Lock()
		defer q.mu.Unlock()
		j.waiters--
		return false, ctx.Err()
	}
}

func (q *queue) add(j *job) (*job, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if equal := q.jobs[j.key]; equal != nil {
		equal.waiters++
		return equal, nil
	}
	t := q.tenants[j.namespace]
	if t == nil {
		t = &tenant{used: q.clock}
	}
	i := slices.IndexFunc(t.clients, func(jobs []*job) bool { return jobs[0].client == j.client })
	// Half of a namespace's places are kept for clients that have none.
	if len(q.jobs) >= maxWaiting || t.size >= maxPerNamespace || i >= 0 && (t.size >= maxPerNamespace/2 || len(t.clients[i]) >= maxPerClient) {
		return nil, errBusy
	}
	j.done = make(chan struct{})
	j.waiters = 1
	if i < 0 {
		t.clients = append(t.clients, []*job{j})
	} else {
		t.clients[i] = append(t.clients[i], j)
	}
	t.size++
	q.tenants[j.namespace] = t
	q.jobs[j.key] = j
	select {
	case q.wake <- struct{}{}:
	default:
	}
	return j, nil
}

// run verifies passwords until the context ends. After a wrong one it rests for as long as that took, so a flood uses half a core.
func (q *queue) run(ctx context.Context) {
	for ctx.Err() == nil {
		j, wanted := q.next()
		if j == nil {
			select {
			case <-q.wake:
			case <-ctx.Done():
			}
			continue
		}
		began := time.Now()
		j.valid = wanted && j.verify()
		took := time.Since(began)
		q.finish(j, took)
		if !j.valid {
			select {
			case <-time.After(took):
			case <-ctx.Done():
			}
		}
	}
}

// next removes the job whose turn it is. wanted is false if no request waits for it any more.
func (q *queue) next() (j *job, wanted bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var least *tenant
	for _, t := range q.tenants {
		if least == nil || t.used < least.used {
			least = t
		}
	}
	if least == nil {
		return nil, false
	}
	jobs := least.clients[0]
	j = jobs[0]
	least.clients = slices.Delete(least.clients, 0, 1)
	if len(jobs) > 1 {
		least.clients = append(least.clients, jobs[1:])
	}
	if j.waiters == 0 {
		delete(q.jobs, j.key) // A later request must not share a job that is skipped.
	}
	return j, j.waiters > 0
}

func (q *queue) finish(j *job, took time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.jobs[j.key] == j {
		delete(q.jobs, j.key)
	}
	t := q.tenants[j.namespace]
	t.used += took
	q.clock += took / time.Duration(len(q.tenants))
	t.size--
	if t.size == 0 {
		delete(q.tenants, j.namespace)
	}
	close(j.done)
}
