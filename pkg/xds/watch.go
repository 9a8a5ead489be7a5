package xds

import discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"

// Stands for the version of a resource that Envoy may or may not hold as it was sent.
const unknownVersion = "?"

// A watch is a proxy's state for one kind of resource.
type watch struct {
	open bool
	// awaited says that Envoy needs an answer, even an empty one, to finish starting.
	needsFirstResponse bool
	// names are those subscribed to. True marks one that has not been answered.
	names map[string]bool
	// held are the acknowledged versions, by name.
	acked map[string]string
	// pending is the one response in flight.
	pending *discoveryv3.DeltaDiscoveryResponse
	// matched is the snapshot whose resources were all found held, which saves comparing them again.
	upToDateWith *Snapshot
}

func (w *watch) subscribe(add, remove []string) {
	for _, name := range add {
		w.names[name], w.upToDateWith = w.acked[name] == "", nil
	}
	for _, name := range remove {
		delete(w.names, name)
		delete(w.acked, name)
		w.upToDateWith = nil
	}
}

// settle records the answer to the pending response. A rejection is no rollback: Envoy may have taken any part of it.
func (w *watch) recordAck(k kind, accepted bool) {
	for _, resource := range w.pending.GetResources() {
		name := resource.GetName()
		if _, subscribed := w.names[name]; !subscribed && !k.wildcard() {
			continue
		}
		w.acked[name] = unknownVersion
		if accepted {
			w.acked[name] = resource.GetVersion()
		}
	}
	if accepted {
		for _, name := range w.pending.GetRemovedResources() {
			delete(w.acked, name)
		}
	}
	w.pending = nil
	// Endpoints change all the time, and each change must not cost a look at all of them.
	if k != endpoints || !accepted {
		w.upToDateWith = nil
	}
}

// holdsAll reports whether the proxy has some version of each resource.
func (w *watch) hasAll(wanted map[string]*discoveryv3.Resource) bool {
	for name := range wanted {
		if version := w.acked[name]; version == "" || version == unknownVersion {
			return false
		}
	}
	return true
}

// missing returns the resources that the proxy would take and does not hold.
func (w *watch) missing(k kind, wanted map[string]*discoveryv3.Resource) (missing []*discoveryv3.Resource) {
	for name, resource := range wanted {
		unanswered, subscribed := w.names[name]
		if unanswered || (subscribed || k.wildcard()) && w.acked[name] != resource.GetVersion() {
			missing = append(missing, resource)
		}
	}
	return missing
}

// surplus returns the names that the proxy holds and should not.
func (w *watch) obsolete(wanted map[string]*discoveryv3.Resource) (names []string) {
	for name := range w.acked {
		if wanted[name] == nil && readinessMarker[name] == nil {
			names = append(names, name)
		}
	}
	return names
}

// unanswerable returns the names that Envoy waits for in vain, since the target moved on after it learnt of them.
func (w *watch) staleRequests(wanted map[string]*discoveryv3.Resource) (names []string) {
	for name, unanswered := range w.names {
		if unanswered && wanted[name] == nil {
			names = append(names, name)
		}
	}
	return names
}

func (w *watch) markAnswered(name string) {
	if w.names[name] {
		w.names[name] = false
	}
}

// ask makes a subscribed name unanswered again: a changed cluster warms until its endpoints are sent once more.
func (w *watch) markUnanswered(name string) {
	if _, subscribed := w.names[name]; subscribed {
		w.names[name], w.upToDateWith = true, nil
	}
}
