package xds

import (
	"maps"
	"slices"
	"sync"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/types/known/anypb"
)

// Endpoints are the live endpoints of clusters, by the cluster's name. They are served in place of those in a
// snapshot, and are no part of its version: they follow their pods through a pause and a rollback alike.
type Endpoints struct {
	load      func(cluster string) *anypb.Any
	serviceOf func(cluster string) string

	mu sync.Mutex
	// loaded is by service, then by cluster.
	loaded map[string]map[string]*assignment
}

// An assignment is one cluster's endpoints, and who is to hear of their next change.
type assignment struct {
	resource *discoveryv3.Resource
	watchers map[*endpointWatcher]struct{}
}

// NewEndpoints takes functions that do not block. Where load returns nil the snapshot's endpoints
// stand. serviceOf names what a cluster's endpoints come from, which it may share with others.
func NewEndpoints(load func(cluster string) *anypb.Any, serviceOf func(cluster string) string) *Endpoints {
	return &Endpoints{load: load, serviceOf: serviceOf, loaded: map[string]map[string]*assignment{}}
}

// Changed says that load may now give something else for the service's clusters. It costs nothing where no proxy has one.
func (e *Endpoints) Changed(service string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for cluster, a := range e.loaded[service] {
		for w := range a.watchers {
			delete(w.watching, cluster)
			w.changed[cluster] = struct{}{}
			w.notify()
		}
	}
	delete(e.loaded, service)
}

// A follower is one proxy's view of the endpoints. A nil one has none.
type endpointWatcher struct {
	*Endpoints
	notify   func()
	watching map[string]*assignment
	changed  map[string]struct{}
}

func (e *Endpoints) newWatcher(notify func()) *endpointWatcher {
	if e == nil {
		return nil
	}
	return &endpointWatcher{e, notify, map[string]*assignment{}, map[string]struct{}{}}
}

// get also asks to hear of the next change. It loads under the lock, so that none can slip in between.
func (w *endpointWatcher) get(cluster string) *discoveryv3.Resource {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if a := w.watching[cluster]; a != nil {
		return a.resource
	}
	service := w.serviceOf(cluster)
	if w.loaded[service] == nil {
		w.loaded[service] = map[string]*assignment{}
	}
	a := w.loaded[service][cluster]
	if a == nil {
		a = &assignment{watchers: map[*endpointWatcher]struct{}{}}
		if body := w.load(cluster); body != nil {
			a.resource = newResource(cluster, body)
		}
		w.loaded[service][cluster] = a
	}
	a.watchers[w], w.watching[cluster] = struct{}{}, a
	return a.resource
}

func (w *endpointWatcher) popChanged() []string {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	defer clear(w.changed)
	return slices.Collect(maps.Keys(w.changed))
}

func (w *endpointWatcher) stop() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for cluster := range w.watching {
		service := w.serviceOf(cluster)
		a := w.loaded[service][cluster]
		if delete(a.watchers, w); len(a.watchers) == 0 {
			delete(w.loaded[service], cluster)
		}
		if len(w.loaded[service]) == 0 {
			delete(w.loaded, service)
		}
	}
}
