package xds

import (
	"maps"
	"slices"
	"sync"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/backendlist"
)

// Endpoints holds the live endpoints of Envoy clusters. They are served in place of those in a snapshot, and do not affect its
// version, so they stay current during a pause or a rollback.
type Endpoints struct {
	load      func(cluster string) *anypb.Any
	serviceOf func(cluster string) string
	// keyOf returns what load takes for a backend in a list.
	keyOf func(backendlist.Backend) string

	// topology may be nil.
	topology Topology

	mu sync.Mutex
	// placed has the watchers by the Service of their instance.
	placed map[string]map[*endpointWatcher]struct{}
	// loaded is keyed by Service and then by Envoy cluster.
	loaded map[string]map[string]*assignment
}

// An assignment is the endpoints of one Envoy cluster, and the watchers to notify when they change.
type assignment struct {
	resource *discoveryv3.Resource
	watchers map[*endpointWatcher]struct{}
	// near has the endpoints for each location that a proxy has asked for. It is nil if they are the same everywhere.
	near map[Location]*assignment
	// addressed caches withAddress(resource, source) for the source whose version is sourceVersion.
	addressed     *discoveryv3.Resource
	sourceVersion string
}

// resourceFor returns the endpoints with the address in source, or nil if there are no live endpoints.
func (a *assignment) resourceFor(source *discoveryv3.Resource) *discoveryv3.Resource {
	if a.resource != nil && a.sourceVersion != source.GetVersion() {
		a.addressed = withAddress(a.resource, source)
		a.sourceVersion = source.GetVersion()
	}
	return a.addressed
}

// NewEndpoints takes two functions that must not block. load returns an Envoy cluster's endpoints, or nil to use those in the
// snapshot. serviceOf returns the key of the Service that they come from, which several clusters can share.
func NewEndpoints(load func(cluster string) *anypb.Any, serviceOf func(cluster string) string) *Endpoints {
	keyOf := func(backend backendlist.Backend) string { return backend.Name }
	return &Endpoints{load: load, serviceOf: serviceOf, keyOf: keyOf, loaded: map[string]map[string]*assignment{}}
}

// Changed reports that the endpoints of a Service may have changed. It is cheap if no proxy uses that Service.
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
	e.relocate(service)
}

// An endpointWatcher is one proxy's view of the live endpoints. A nil watcher has none.
type endpointWatcher struct {
	*Endpoints
	notify   func()
	watching map[string]*assignment
	changed  map[string]struct{}
	// placement is nil if the proxy's location does not matter.
	placement *placement
}

func (e *Endpoints) newWatcher(notify func()) *endpointWatcher {
	if e == nil {
		return nil
	}
	return &endpointWatcher{Endpoints: e, notify: notify, watching: map[string]*assignment{}, changed: map[string]struct{}{}}
}

// get returns the endpoints of one of the target's Envoy clusters, and subscribes to their next change.
func (w *endpointWatcher) get(cluster string, target *Snapshot) *discoveryv3.Resource {
	if w == nil {
		return nil
	}
	source := target.addressSource(cluster)
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.nearest(cluster, w.watch(cluster), target).resourceFor(source)
}

// watch must be called under the lock, so that it misses no change while it loads.
func (w *endpointWatcher) watch(cluster string) *assignment {
	if a := w.watching[cluster]; a != nil {
		return a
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
		if w.topology != nil && w.topology.PrefersNearby(cluster) {
			a.near = map[Location]*assignment{}
		}
		w.loaded[service][cluster] = a
	}
	a.watchers[w] = struct{}{}
	w.watching[cluster] = a
	return a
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
	w.unplace()
	for cluster := range w.watching {
		w.unwatch(cluster)
	}
}

// releaseUnused frees the endpoints that the target has no use for. They would otherwise stay until their Service changes.
func (w *endpointWatcher) releaseUnused(target *Snapshot) {
	if w == nil {
		return
	}
	listed := map[string]bool{}
	for _, list := range target.backendLists {
		for _, backend := range list {
			listed[w.keyOf(backend)] = true
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for cluster := range w.watching {
		if target.resources[endpoints][cluster] == nil && !listed[cluster] {
			w.unwatch(cluster)
		}
	}
}

// unwatch must be called under the lock.
func (w *endpointWatcher) unwatch(cluster string) {
	service := w.serviceOf(cluster)
	a := w.watching[cluster]
	delete(w.watching, cluster)
	delete(a.watchers, w)
	if len(a.watchers) == 0 {
		delete(w.loaded[service], cluster)
	}
	if len(w.loaded[service]) == 0 {
		delete(w.loaded, service)
	}
}
