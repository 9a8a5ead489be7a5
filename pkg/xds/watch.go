package xds

import discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"

// unknownVersion marks a resource of a rejected response. Envoy may or may not have applied it.
const unknownVersion = "?"

// A watch is a proxy's state for one kind of resource.
type watch struct {
	open bool
	// needsFirstResponse is true while Envoy needs a response, even an empty one, to finish starting.
	needsFirstResponse bool
	// names has the subscribed names. The value is true until the subscription has been answered.
	names map[string]bool
	// acked has the acknowledged versions, by name.
	acked map[string]string
	// pending is the one response in flight.
	pending *discoveryv3.DeltaDiscoveryResponse
	// upToDateWith is the snapshot whose resources are all known to be acknowledged, so they need no further comparison.
	upToDateWith *Snapshot
}

func (w *watch) subscribe(add, remove []string) {
	for _, name := range add {
		w.names[name] = w.acked[name] == ""
		w.upToDateWith = nil
	}
	for _, name := range remove {
		delete(w.names, name)
		delete(w.acked, name)
		w.upToDateWith = nil
	}
}

// recordReply records the ACK or NACK of the pending response. After a NACK, Envoy may still have applied any part of it.
func (w *watch) recordReply(k kind, accepted bool) {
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
	for _, name := range w.pending.GetRemovedResources() {
		if accepted {
			delete(w.acked, name)
		} else if w.acked[name] != "" {
			w.acked[name] = unknownVersion
		}
	}
	w.pending = nil
	// Endpoints change often, so an accepted change must not cause all of them to be compared again.
	if k != endpoints || !accepted {
		w.upToDateWith = nil
	}
}

// hasAll reports whether the proxy has acknowledged some version of each resource.
func (w *watch) hasAll(wanted map[string]*discoveryv3.Resource) bool {
	for name := range wanted {
		if version := w.acked[name]; version == "" || version == unknownVersion {
			return false
		}
	}
	return true
}

// missing returns the resources that the proxy subscribes to and that must be sent to it.
func (w *watch) missing(k kind, wanted map[string]*discoveryv3.Resource) (missing []*discoveryv3.Resource) {
	for name, resource := range wanted {
		unanswered, subscribed := w.names[name]
		if unanswered || (subscribed || k.wildcard()) && w.acked[name] != resource.GetVersion() {
			missing = append(missing, resource)
		}
	}
	return missing
}

// obsolete returns the names of the resources that the proxy has and that are no longer wanted.
func (w *watch) obsolete(wanted map[string]*discoveryv3.Resource) (names []string) {
	for name := range w.acked {
		if wanted[name] == nil && readinessMarker[name] == nil {
			names = append(names, name)
		}
	}
	return names
}

// staleRequests returns the names that Envoy is waiting for and that the target no longer has.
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

// markUnanswered causes a subscribed resource to be sent again. A changed Envoy cluster warms until its endpoints are resent.
func (w *watch) markUnanswered(name string) {
	if _, subscribed := w.names[name]; subscribed {
		w.names[name] = true
		w.upToDateWith = nil
	}
}
