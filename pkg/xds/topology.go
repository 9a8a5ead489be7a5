package xds

import (
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/wire"
	"gatehouse.dev/gatehouse/pkg/pki"
)

const (
	lbPolicyField  = 6 // Cluster.lb_policy
	ringHashPolicy = 2 // Cluster.LbPolicy.RING_HASH
)

// A Location is where a proxy runs. A part that is not known is empty.
type Location struct {
	Node, Zone string
}

// A Topology supplies the endpoints that depend on where a proxy runs. Its methods must not block.
type Topology interface {
	// ServiceOf returns the key of the instance's own Service. A call of Endpoints.Changed for it makes its proxies be located again.
	ServiceOf(instance pki.Identity) string
	// Locate returns where one of the instance's pods runs.
	Locate(instance pki.Identity, pod string) Location
	// PrefersNearby reports whether an Envoy cluster's endpoints depend on the location.
	PrefersNearby(cluster string) bool
	// LoadNear returns an Envoy cluster's endpoints for the proxies at a location, or nil for the same ones as everywhere.
	LoadNear(cluster string, from Location) *anypb.Any
}

// SetTopology must be called before any proxy connects. Without it, all proxies get the same endpoints.
func (e *Endpoints) SetTopology(topology Topology) {
	e.topology = topology
	e.placed = map[string]map[*endpointWatcher]struct{}{}
}

// A placement identifies the pod of a watcher.
type placement struct {
	instance pki.Identity
	pod      string
	// location is nil until it is needed, and after it may have changed.
	location *Location
}

// place tells the watcher which pod it serves.
func (w *endpointWatcher) place(instance pki.Identity, pod string) {
	if w == nil || w.topology == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.placement = &placement{instance: instance, pod: pod}
	service := w.topology.ServiceOf(instance)
	if w.placed[service] == nil {
		w.placed[service] = map[*endpointWatcher]struct{}{}
	}
	w.placed[service][w] = struct{}{}
}

// The caller of each of the following methods holds the lock.

func (w *endpointWatcher) unplace() {
	if w.placement == nil {
		return
	}
	service := w.topology.ServiceOf(w.placement.instance)
	delete(w.placed[service], w)
	if len(w.placed[service]) == 0 {
		delete(w.placed, service)
	}
}

// relocate makes the proxies behind a Service check their location. A proxy can connect before its location is known.
func (e *Endpoints) relocate(service string) {
	for w := range e.placed[service] {
		if w.placement.location == nil {
			continue
		}
		w.placement.location = nil
		for cluster, a := range w.watching {
			if a.near != nil {
				w.changed[cluster] = struct{}{}
			}
		}
		w.notify()
	}
}

// nearest returns the form of an Envoy cluster's endpoints for the watcher's location. Proxies in one place share it.
func (w *endpointWatcher) nearest(cluster string, everywhere *assignment, target *Snapshot) *assignment {
	// All proxies must hash a client to the same endpoint.
	if everywhere.near == nil || w.placement == nil || usesConsistentHash(target.resources[clusters][cluster]) {
		return everywhere
	}
	if w.placement.location == nil {
		w.placement.location = new(w.topology.Locate(w.placement.instance, w.placement.pod))
	}
	location := *w.placement.location
	if everywhere.near[location] == nil {
		everywhere.near[location] = everywhere
		if body := w.topology.LoadNear(cluster, location); body != nil {
			everywhere.near[location] = &assignment{resource: newResource(cluster, body)}
		}
	}
	return everywhere.near[location]
}

func usesConsistentHash(cluster *discoveryv3.Resource) bool {
	policy, _ := protowire.ConsumeVarint(wire.Field(cluster.GetResource().GetValue(), lbPolicyField))
	return policy == ringHashPolicy
}
