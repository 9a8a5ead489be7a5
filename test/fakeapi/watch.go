package fakeapi

import (
	"strconv"

	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"
)

type watcher struct {
	*watch.RaceFreeFakeWatcher
	action       clienttesting.Action
	metadataOnly bool
	// next is the index of the first change that the watcher has not been offered.
	next int
}

func (s *Server) watch(action clienttesting.WatchAction, metadataOnly bool) (watch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.failureOf(action); err != nil {
		return nil, err
	}
	version, err := strconv.Atoi(action.GetWatchRestrictions().ResourceVersion)
	if err != nil {
		return nil, err
	}
	w := &watcher{RaceFreeFakeWatcher: watch.NewRaceFreeFake(), action: action, metadataOnly: metadataOnly, next: version}
	s.watchers = append(s.watchers, w)
	s.deliver()
	return w, nil
}

func (s *Server) deliver() {
	for _, w := range s.watchers {
		if w.IsStopped() || s.delayed[w.action.GetResource().Resource] {
			continue
		}
		for _, c := range s.history[w.next:] {
			if matches(w.action, c.key) {
				w.Action(c.eventType, present(c.object, w.metadataOnly))
			}
		}
		w.next = len(s.history)
	}
}

// DelayEvents keeps the watches of a resource open and silent, until the returned function is called.
func (s *Server) DelayEvents(resource string) (resume func()) {
	set := func(delayed bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.delayed[resource] = delayed
		s.deliver()
	}
	set(true)
	return func() { set(false) }
}

// CloseWatches ends the open watches of a resource, as a restart of the API server does.
func (s *Server) CloseWatches(resource string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeWatches(resource)
}

func (s *Server) closeWatches(resource string) {
	for _, w := range s.watchers {
		if w.action.GetResource().Resource == resource {
			w.Stop()
		}
	}
}

// OpenWatches counts the watches of a resource.
func (s *Server) OpenWatches(resource string) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.watchers {
		if w.action.GetResource().Resource == resource && !w.IsStopped() {
			count++
		}
	}
	return count
}

// DeliverOneEvent lets each delayed watch of a resource see its next change.
func (s *Server) DeliverOneEvent(resource string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.watchers {
		for w.action.GetResource().Resource == resource && w.next < len(s.history) {
			c := s.history[w.next]
			w.next++
			if matches(w.action, c.key) {
				w.Action(c.eventType, present(c.object, w.metadataOnly))
				break
			}
		}
	}
}
