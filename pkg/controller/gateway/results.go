package gateway

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/internal/dependencies"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// A syncResult is the outcome of one sync of a Gateway. It is immutable once it is stored.
type syncResult struct {
	uid        types.UID
	generation int64
	// foreign is true for a Gateway that this controller does not serve. Its result has nothing else.
	foreign bool
	// translation is nil if the Gateway could not be translated yet.
	translation *translate.Result
	data        dependencies.Data
	// limits are those that the translation fits in.
	limits budget.Limits

	// instance is empty if the Gateway has no proxies. instanceUID is also empty while the instance is being created.
	instance    string
	instanceUID types.UID
	paused      bool
	source      proxyconfig.Source
	createErr   error
}

// held reports whether the Gateway's input was incomplete, so that the translation must not be served or reported.
func (r *syncResult) held() bool { return r.source.Problem != "" }

func (r *syncResult) isFor(instance *v1alpha1.GatewayInstance) bool {
	return r.instance == instance.Name && (r.instanceUID == "" || r.instanceUID == instance.UID)
}

// A gatewayEntry is all that the controller knows about one Gateway.
type gatewayEntry struct {
	// result is nil before the first sync.
	result *syncResult
	// state is the last one that the instance has reported, or nil. It may describe an earlier source.
	state *proxyconfig.State
	// blockedBy is why the instance cannot apply its source. It stays set while a newer source waits for acknowledgements.
	blockedBy proxyconfig.Reason
	// partial is set if blockedBy is a rejection that holds back only some host names.
	partial *proxyconfig.PartialHold
	// appliedAt is when the proxies were last known to serve the latest result.
	appliedAt time.Time

	// policyWaitSince is when a sync first found the watches of policies behind, since the last result.
	policyWaitSince time.Time

	// statusWrittenAt and pendingSince limit how often the Gateway's status is written.
	statusWrittenAt time.Time
	pendingSince    time.Time
}

// isCurrent reports whether the instance's state describes the latest result.
func (e gatewayEntry) isCurrent() bool { return e.state != nil && e.state.Source == e.result.source }

// closedRules returns the route rules that are closed in the instance's last state.
func (e gatewayEntry) closedRules() []string {
	if e.state == nil {
		return nil
	}
	return e.state.ClosedRules
}

func (e gatewayEntry) lostRules() []string {
	if e.state == nil {
		return nil
	}
	return e.state.LostRules
}

// A resultStore passes the results of Gateways' syncs, and their instances' states, to the syncs of sources and statuses.
type resultStore struct {
	mu      sync.Mutex
	entries map[types.NamespacedName]*gatewayEntry
	indexed map[types.NamespacedName]indexedResult
	// statuses are sorted by Gateway. A slice is replaced and never changed.
	statuses map[translate.Ref][]attachedStatus
	// routesByService has the routes in statuses that forward to each Service. Most have one, for which a set is too large.
	routesByService map[types.NamespacedName][]translate.Ref
}

func newResultStore() *resultStore {
	return &resultStore{
		entries:  map[types.NamespacedName]*gatewayEntry{},
		indexed:  map[types.NamespacedName]indexedResult{},
		statuses: map[translate.Ref][]attachedStatus{},

		routesByService: map[types.NamespacedName][]translate.Ref{},
	}
}

// get returns a copy of the Gateway's entry.
func (s *resultStore) get(gateway types.NamespacedName) (entry gatewayEntry) {
	s.update(gateway, func(e *gatewayEntry) { entry = *e })
	return entry
}

// update changes the Gateway's entry, if it has one.
func (s *resultStore) update(gateway types.NamespacedName, change func(*gatewayEntry)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if entry := s.entries[gateway]; entry != nil {
		change(entry)
	}
}

// setResult replaces the Gateway's result, or with nil removes its entry. It returns the instance of the previous result.
func (s *resultStore) setResult(gateway types.NamespacedName, result *syncResult) (previousInstance string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := s.entries[gateway]
	if entry != nil {
		previousInstance = entry.result.instance
	}
	if result == nil {
		delete(s.entries, gateway)
		return previousInstance
	}
	// The state of another instance says nothing about this one.
	if entry == nil || entry.result.uid != result.uid || previousInstance != result.instance ||
		entry.result.instanceUID != "" && entry.result.instanceUID != result.instanceUID {
		entry = &gatewayEntry{}
		s.entries[gateway] = entry
	}
	entry.result = result
	entry.policyWaitSince = time.Time{}
	return previousInstance
}

// policyWaitStart returns when the Gateway began to wait for the watches of policies, which is now if it was not waiting.
func (s *resultStore) policyWaitStart(gateway types.NamespacedName) (since time.Time) {
	s.update(gateway, func(entry *gatewayEntry) {
		if entry.policyWaitSince.IsZero() {
			entry.policyWaitSince = time.Now()
		}
		since = entry.policyWaitSince
	})
	return since
}

// setState records the state of the Gateway's instance. It returns the attached objects whose status may have to change.
func (s *resultStore) setState(gateway types.NamespacedName, instance string, state proxyconfig.State) (changed []translate.Ref) {
	s.update(gateway, func(entry *gatewayEntry) {
		if entry.result.instance != instance {
			return
		}
		before := *entry
		entry.state = &state
		switch state.Reason {
		case proxyconfig.ReasonRejected, proxyconfig.ReasonAwaitingCanary, proxyconfig.ReasonServiceNotApplied,
			proxyconfig.ReasonInvalid, proxyconfig.ReasonDeleting, proxyconfig.ReasonTooLarge:
			entry.blockedBy = state.Reason
			entry.partial = state.Partial
		case proxyconfig.ReasonSourceUnknown:
			// If the Gateway's own source is known, the hold comes from sharing the instance with Ingresses.
			if state.Source.Kind == proxyconfig.SourceGateway {
				entry.blockedBy = state.Reason
				entry.partial = nil
			}
		case "", proxyconfig.ReasonNoReadyProxy, proxyconfig.ReasonNotObserved:
			entry.blockedBy = ""
			entry.partial = nil
		}
		entry.markApplied()
		if before.state == nil || before.blockedBy != entry.blockedBy || !slices.Equal(before.closedRules(), state.ClosedRules) ||
			!slices.Equal(before.state.DisplacedRules, state.DisplacedRules) || !before.partial.HoldsSameRules(entry.partial) ||
			!slices.Equal(before.lostRules(), state.LostRules) {
			changed = slices.Collect(maps.Keys(s.indexed[gateway].statuses))
		} else if !before.state.Agents.Equal(state.Agents) {
			changed = policiesThatUseAgents(s.indexed[gateway].statuses)
		}
	})
	return changed
}

func (e *gatewayEntry) markApplied() {
	if e.isCurrent() && e.state.Phase == proxyconfig.Applied {
		e.appliedAt = time.Now()
	}
}
