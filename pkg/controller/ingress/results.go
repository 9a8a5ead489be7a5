package ingress

import (
	"maps"
	"slices"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	translator "gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/internal/dependencies"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// A syncResult is the outcome of one sync of an instance. It is immutable once it is stored.
type syncResult struct {
	// uid is empty, and source is nil, if the instance does not exist.
	uid    types.UID
	source *proxyconfig.IngressSource
	// refusal says why none of the Ingresses is served. It may be empty.
	refusal string

	// These are nil unless the Ingresses were translated. The next sync starts from them.
	parsed      *translator.Parsed
	translation *translator.Result
	data        dependencies.Data
	selfSigned  *model.KeyPair
	limits      budget.Limits
}

func (r *syncResult) held() bool { return r.source != nil && r.source.Problem != "" }

// An outcome is what an instance's syncs have made of one Ingress.
type outcome struct {
	translator.Report
	// servedSince is the first revision of the source that serves the Ingress, and changedIn the first that has its current form.
	servedSince, changedIn int
}

// An instanceEntry is all that the controller knows about one instance. Its map is replaced and never changed.
type instanceEntry struct {
	// result is nil before the first sync.
	result   *syncResult
	outcomes map[types.NamespacedName]outcome
	// state is the last one that the instance has reported. It may describe an earlier source.
	state proxyconfig.State
	// applied is the last revision that every ready proxy has acknowledged.
	applied int
	// partial is what a rejection has held back of that revision, or nil.
	partial *proxyconfig.PartialHold
}

// A resultStore passes the results of syncs, and the instances' states, to the syncs of statuses.
type resultStore struct {
	mu      sync.Mutex
	entries map[types.NamespacedName]instanceEntry
}

func (s *resultStore) get(instance types.NamespacedName) instanceEntry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[instance]
}

func (s *resultStore) instances() []types.NamespacedName {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.entries))
}

// setResult returns the Ingresses whose status may have to change.
func (s *resultStore) setResult(instance types.NamespacedName, result *syncResult, ingresses []*networkingv1.Ingress) (changed []types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := s.entries[instance]
	before := entry.outcomes
	if entry.result == nil || entry.result.uid != result.uid {
		// The addresses stay, so that they can be taken out of the statuses.
		entry = instanceEntry{state: proxyconfig.State{Addresses: entry.state.Addresses}}
	}
	revision := ptr.Deref(result.source, proxyconfig.IngressSource{}).Revision
	outcomes := make(map[types.NamespacedName]outcome, len(ingresses))
	for _, report := range reportsOf(result, ingresses) {
		key := nameOf(report.Ingress)
		old, found := entry.outcomes[key]
		now := outcome{Report: *report, servedSince: revision, changedIn: revision}
		if found && old.Served && old.Ingress.UID == report.Ingress.UID {
			now.servedSince = old.servedSince
		}
		if found && sameInput(old.Ingress, report.Ingress) {
			now.changedIn = old.changedIn
		}
		outcomes[key] = now
		if !found || !sameInput(old.Ingress, report.Ingress) || old.Served != now.Served || !slices.Equal(old.Findings, now.Findings) || entry.result.held() != result.held() {
			changed = append(changed, key)
		}
	}
	for key := range before {
		if _, found := outcomes[key]; !found {
			changed = append(changed, key)
		}
	}
	entry.result = result
	entry.outcomes = outcomes
	if s.entries == nil {
		s.entries = map[types.NamespacedName]instanceEntry{}
	}
	s.entries[instance] = entry
	return changed
}

// reportsOf leaves out the findings of a translation that lacked some of its input.
func reportsOf(result *syncResult, ingresses []*networkingv1.Ingress) (reports []*translator.Report) {
	if result.translation != nil && !result.held() {
		return result.translation.Reports
	}
	for _, ingress := range ingresses {
		report := &translator.Report{Ingress: ingress}
		if result.refusal != "" {
			report.Findings = []nginx.Finding{refusalFinding(result.refusal)}
		}
		reports = append(reports, report)
	}
	return reports
}

func refusalFinding(cause string) nginx.Finding {
	return nginx.Finding{Key: "class", Verdict: nginx.Refused, Message: "The Ingress is not served, because " + cause}
}

// setState returns the Ingresses whose status may have to change.
func (s *resultStore) setState(instance types.NamespacedName, state proxyconfig.State) (changed []types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, found := s.entries[instance]
	if !found {
		return nil
	}
	entry := before
	entry.state = state
	if state.Phase == proxyconfig.Applied || state.Partial != nil && state.Partial.OthersApplied {
		entry.applied = state.Ingress.Revision
		entry.partial = state.Partial
	}
	s.entries[instance] = entry

	affectsAll := !slices.Equal(before.state.Addresses, state.Addresses) || !slices.Equal(before.state.DisplacedHosts, state.DisplacedHosts) ||
		!slices.Equal(before.state.ClosedRules, state.ClosedRules) || !before.partial.HoldsSameRules(entry.partial)
	becameHeld := state.Phase == proxyconfig.Held && (before.state.Phase != state.Phase || before.state.Reason != state.Reason)
	for key, outcome := range entry.outcomes {
		newest := max(outcome.servedSince, outcome.changedIn)
		if affectsAll || newest > before.applied && (entry.applied != before.applied || becameHeld) {
			changed = append(changed, key)
		}
	}
	return changed
}
