package gateway

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/translate"
)

// An attachedStatus is one Gateway's part of the status of a route or a policy.
type attachedStatus struct {
	translate.ObjectStatus
	gateway types.NamespacedName
	// incomplete is true if it comes from a translation that lacked some input.
	incomplete bool
	// changedAt is when this status last changed, and generationSeenAt is when its generation was first translated.
	changedAt        time.Time
	generationSeenAt time.Time
	// acceptedByThisLeader is true if the stored status did not accept this generation before this leader did.
	acceptedByThisLeader bool
}

// An indexedResult records what the index of statuses holds for one Gateway.
type indexedResult struct {
	statuses map[translate.Ref]translate.ObjectStatus
	paused   bool
	problem  string
}

// indexStatuses indexes the statuses of the Gateway's latest result by object.
// It returns the objects whose status may have to change.
// Only the Gateway's own sync calls it.
func (s *resultStore) indexStatuses(gateway types.NamespacedName) (changed []translate.Ref) {
	var next indexedResult
	if result := s.get(gateway).result; result != nil {
		next = indexedResult{paused: result.paused, problem: result.source.Problem}
		if result.translation != nil {
			next.statuses = result.translation.Verdicts
		}
	}
	s.mu.Lock()
	previous := s.indexed[gateway]
	s.mu.Unlock()
	changed = changedStatuses(previous, next)

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, ref := range changed {
		s.indexStatus(gateway, ref, next)
	}
	s.indexed[gateway] = next
	if entry := s.entries[gateway]; entry != nil {
		entry.markApplied()
	} else {
		delete(s.indexed, gateway)
	}
	return changed
}

func changedStatuses(previous, next indexedResult) (changed []translate.Ref) {
	holdChanged := previous.paused != next.paused || previous.problem != next.problem
	for ref, status := range next.statuses {
		if old, found := previous.statuses[ref]; holdChanged || !found || !old.Equal(status) {
			changed = append(changed, ref)
		}
	}
	for ref := range previous.statuses {
		if _, found := next.statuses[ref]; !found {
			changed = append(changed, ref)
		}
	}
	return changed
}

func (s *resultStore) indexStatus(gateway types.NamespacedName, ref translate.Ref, result indexedResult) {
	status, attached := result.statuses[ref]
	now := time.Now()
	entry := attachedStatus{ObjectStatus: status, gateway: gateway, incomplete: result.problem != "", changedAt: now, generationSeenAt: now}

	var all []attachedStatus
	for _, other := range s.statuses[ref] {
		if other.gateway != gateway {
			all = append(all, other)
		} else if other.UID == status.UID && other.Generation == status.Generation {
			entry.generationSeenAt = other.generationSeenAt
			entry.acceptedByThisLeader = other.acceptedByThisLeader
		}
	}
	if attached {
		all = append(all, entry)
	}
	slices.SortFunc(all, func(a, b attachedStatus) int { return strings.Compare(a.gateway.String(), b.gateway.String()) })
	s.indexBackends(ref, s.statuses[ref], all)
	s.statuses[ref] = all
	if len(all) == 0 {
		delete(s.statuses, ref)
	}
}

// statusesOf returns what each Gateway says about a route or a policy.
func (s *resultStore) statusesOf(ref translate.Ref) []attachedStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.statuses[ref]
}

// markAccepted sets acceptedByThisLeader, unless the object has changed since the status was read.
func (s *resultStore) markAccepted(ref translate.Ref, status attachedStatus) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, current := range s.statuses[ref] {
		if current.gateway == status.gateway && current.UID == status.UID && current.Generation == status.Generation {
			all := slices.Clone(s.statuses[ref])
			all[i].acceptedByThisLeader = true
			s.statuses[ref] = all
		}
	}
}

// isIndexedInFull reports whether every object that is attached to the Gateway has a status in the index.
func (s *resultStore) isIndexedInFull(gateway types.NamespacedName) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	indexed, found := s.indexed[gateway]
	return found && indexed.problem == ""
}
