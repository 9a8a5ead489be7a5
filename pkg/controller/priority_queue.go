package controller

import (
	"container/list"
	"sync"
)

// maxUrgentInARow is how many urgent keys may pass a waiting key of normal priority before one of those is taken.
// Without a limit, objects that change constantly would keep all new objects and retries waiting.
const maxUrgentInARow = 8

// priorityQueue orders a work queue. Urgent keys come first, and keys of equal priority are first in, first out.
// A repair therefore never waits behind a thousand new objects. It implements workqueue.Queue.
type priorityQueue[K comparable] struct {
	mu             sync.Mutex
	urgent, normal list.List
	normalElements map[K]*list.Element
	// markedUrgent holds the keys that go into the urgent list at their next Push or Touch.
	markedUrgent map[K]bool
	// urgentInARow counts the urgent keys that have passed the first normal one.
	urgentInARow int
}

func newPriorityQueue[K comparable]() *priorityQueue[K] {
	return &priorityQueue[K]{normalElements: map[K]*list.Element{}, markedUrgent: map[K]bool{}}
}

func (q *priorityQueue[K]) markUrgent(key K) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.markedUrgent[key] = true
}

func (q *priorityQueue[K]) Push(key K) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.markedUrgent[key] {
		q.urgent.PushBack(key)
	} else {
		q.normalElements[key] = q.normal.PushBack(key)
	}
}

// Touch is called when a key that is already queued is added again. It promotes a key that has become urgent.
func (q *priorityQueue[K]) Touch(key K) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if element := q.normalElements[key]; element != nil && q.markedUrgent[key] {
		delete(q.normalElements, key)
		q.urgent.PushBack(q.normal.Remove(element))
	}
}

func (q *priorityQueue[K]) Pop() K {
	q.mu.Lock()
	defer q.mu.Unlock()
	from := &q.urgent
	switch {
	case q.normal.Len() == 0:
		q.urgentInARow = 0
	case q.urgent.Len() == 0 || q.urgentInARow == maxUrgentInARow:
		from = &q.normal
		q.urgentInARow = 0
	default:
		q.urgentInARow++
	}
	key := from.Remove(from.Front()).(K)
	delete(q.normalElements, key)
	delete(q.markedUrgent, key)
	return key
}

func (q *priorityQueue[K]) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.urgent.Len() + q.normal.Len()
}
