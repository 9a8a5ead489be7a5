package proxyconfig

import (
	"slices"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// Input is what the instance controller knows about an instance.
type Input struct {
	ID     pki.Identity
	Source Source
	// Message is the instance's spec.message: the body of the response to a request that matches no route.
	Message *string
	// Families are the IP families of the instance's Service. They are empty if there is no Service.
	Families model.Families
	// Hold is ReasonPaused, ReasonDeleting or ReasonServiceNotApplied if the source must not be applied.
	Hold Reason
	// Replicas is the desired number of pods.
	Replicas int
	// Pods are the instance's pods, oldest first.
	Pods []Pod
	// Reconnecting is true while the proxies may still be on their way to a new leader.
	Reconnecting bool
	// MayUseParts is true if new pods can start on a saved configuration with parts.
	MayUseParts bool
	Stored      Stored
}

// A Pod is one proxy pod.
type Pod struct {
	Name string
	// TemplateHash identifies the pod template that it was made from.
	TemplateHash string
	// Ready is true if it takes traffic.
	Ready bool
	// Terminating is true if it is being deleted.
	Terminating bool
	// CannotStart is true if it cannot be scheduled, or cannot pull an image.
	CannotStart bool
	LastExit    Exit
}

// Stored is what the instance's status and Secret hold from earlier syncs, which may be another leader's.
type Stored struct {
	// Version is that of the last applied configuration.
	Version string
	// Acknowledged is true if every ready proxy had acknowledged that version.
	Acknowledged bool
	Rejection    *v1alpha1.RejectionStatus
	Crash        *v1alpha1.CrashStatus
	// SavedConfig is the data in the Secret. It is only read if it has SavedHash, because a tenant can write the Secret.
	SavedConfig []byte
	SavedParts  []xds.Part
	SavedHash   string
	// SavedIsOutdated is true if the proxies had a newer configuration than the saved one.
	SavedIsOutdated bool
	// AgentSettings is the data in the Secret.
	AgentSettings []byte
}

// A Result is the outcome of a Sync.
type Result struct {
	State State
	// Published is true if the configuration of the input was offered to the proxies, and false if they were held.
	Published bool
	// BuildError says why no configuration could be built from the input.
	BuildError error
	Delivery   Delivery
	Saved      SavedConfig
	// AgentSettings is what the Secret should hold for the agents. It is empty if they need nothing.
	AgentSettings []byte
}

// A Delivery describes the last applied configuration, and what the proxies have done with it.
// In this package, "last applied" means last published. Unlike the phase Applied, it does not imply an acknowledgement.
type Delivery struct {
	// Served is false if there is no configuration to send. The proxies then keep what they have.
	Served bool
	// OutsideCluster is true if the proxies cannot reach the xDS server, and so acknowledge nothing.
	OutsideCluster bool
	Version        string
	Rejection      *v1alpha1.RejectionStatus
	Crash          *v1alpha1.CrashStatus
	// Canary is the pod that must survive Version before other connected proxies get it. It is empty if none of them waits.
	Canary string
	// Ready counts the ready pods. Connected and Acknowledged count those among them that have a stream and that hold Version.
	Ready        int
	Connected    int
	Acknowledged int
	// TrustsStoredAcks is true while a new leader relies on the acknowledgements that the last leader recorded.
	TrustsStoredAcks bool
	// PodVersions has the version that each connected pod last acknowledged, by pod name.
	PodVersions map[string]string
}

// Sync builds an instance's configuration, and either publishes it or holds the proxies on an earlier one. It does not wait
// for them, and derives the state from what they have acknowledged so far. It must not run twice at once for one instance.
func (s *Store) Sync(in Input) Result {
	c := s.configOf(in.ID)
	c.inheritCrash(in.Stored, s.options.OutsideCluster)
	saved := c.loadSaved(in.Stored)
	desired, buildErr := c.build(in)
	hold := holdReason(in, buildErr)
	c.findLostRules(in.Stored, saved, desired)
	restrictor := &restrictor{
		permits:  func(grant model.Grant) bool { return s.Permits(nameOf(in.ID), grant) },
		previous: c.restrictions,
	}

	var partlyPublished *xds.Snapshot
	if hold == "" {
		s.publish(c, in, desired, saved, restrictor)
		if c.isolation.partial != nil {
			partlyPublished = desired
		}
	} else {
		// A pause also holds back changed access policies. Any other hold closes the routes whose access policy has changed.
		if hold != ReasonPaused && in.Source.Gateway != nil {
			restrictor.newer = desired
			restrictor.options = restrictOptionsFor(in.Source)
		}
		s.hold(c, in.Stored, saved, restrictor)
	}
	c.handleExits(in.Pods, restrictor)
	proxies := c.restrictFallbacks(restrictor, partlyPublished)
	var partial *PartialHold
	if partlyPublished != nil {
		partial = c.isolation.describe(proxies, in.Pods)
		proxies = c.isolation.asRollback(*proxies, desired)
	}
	toSave := s.snapshotToSave(in, proxies, saved, restrictor)
	c.restrictions = restrictor.current

	result := Result{
		Published:  hold == "",
		BuildError: buildErr,
		Delivery:   deliveryOf(in, proxies, hold != ""),
		Saved:      c.save(toSave, proxies, s.options.MaxSavedBytes, in.MayUseParts),
	}
	result.Delivery.OutsideCluster = s.options.OutsideCluster
	result.Delivery.Crash = c.crashes.latest
	result.Saved.StoredIsValid = saved != nil
	result.State = stateOf(in, hold, desired, result)
	result.State.Partial = partial
	if result.State.Phase == Applied {
		c.lostRules = nil
	}
	result.State.LostRules = c.lostRules
	result.State.ClosedRules = restrictor.closedRules()
	result.AgentSettings, result.State.Agents = c.syncAgents(in, result.Published, proxies)
	return result
}

// findLostRules compares the two snapshots once, if a new leader continues a rollback from an outdated saved one. Both may be nil.
func (c *config) findLostRules(stored Stored, saved, desired *xds.Snapshot) {
	if c.group.Load() == nil {
		c.mayHaveLostRules = stored.SavedIsOutdated && historyOf(stored, saved).RejectedVersion != ""
	}
	if c.mayHaveLostRules && saved != nil && desired != nil {
		c.mayHaveLostRules = false
		c.lostRules = envoy.OutdatedRules(saved.Resources(), desired.Resources())
	}
}

// holdReason returns why the proxies must keep the last applied configuration, or nothing.
func holdReason(in Input, buildErr error) Reason {
	switch {
	case in.Hold != "":
		return in.Hold
	case in.Source.Kind == SourceUnknown:
		return ReasonSourceUnknown
	case buildErr != nil:
		return ReasonInvalid
	}
	return ""
}

// publish offers the desired configuration to the proxies.
func (s *Store) publish(c *config, in Input, desired, saved *xds.Snapshot, r *restrictor) {
	if c.group.Load() == nil {
		group := s.newGroup(c, desired, historyOf(in.Stored, saved))
		c.resumeCanary(group)
		s.serve(c, group)
	}
	group := c.group.Load()
	c.resumeCanary(group)
	c.offer(desired, r)
	if c.rejectingPodsAreGone(in.Pods) {
		// The new pods may run another version of Envoy, or have more memory.
		r.closed = nil
		c.isolation.restart()
		group.Publish(desired)
		group.Retry()
		c.offer(desired, r)
	}
}

// historyOf returns what a new leader knows of the last one's proxies.
func historyOf(stored Stored, saved *xds.Snapshot) xds.History {
	history := xds.History{Good: saved}
	if stored.Crash != nil && stored.Crash.ConfigVersion == saved.Version() {
		history.Good = nil // It was saved before there were pods.
	}
	if rejection := stored.Rejection; rejection != nil && (rejection.RolledBack || stored.Crash != nil) {
		history.RejectedVersion = stored.Version
		history.RejectedReason = rejection.Message
	}
	return history
}

// hold keeps the proxies on the last applied configuration, less what the restrictor takes out of it.
func (s *Store) hold(c *config, stored Stored, saved *xds.Snapshot, restrictor *restrictor) {
	if group := c.group.Load(); group != nil {
		state := group.State()
		c.isolation.findAccepted(state)
		if !state.RolledBack {
			restricted := restrictor.restrict(state.Desired)
			c.isolation.recordHold(state, restricted)
			group.Publish(restricted)
		}
		return
	}
	if saved == nil {
		return
	}
	// A new leader has only the saved configuration. Unless that is the last applied one, or the one
	// that a rejection fell back to, it could be older than what the proxies have.
	restricted := restrictor.restrict(saved)
	if stored.Rejection != nil || stored.Version == saved.Version() || stored.Version == restricted.Version() {
		s.serve(c, s.newGroup(c, restricted, xds.History{Good: saved}))
	}
}

func (s *Store) newGroup(c *config, desired *xds.Snapshot, history xds.History) *xds.ProxyGroup {
	return xds.NewProxyGroup(desired, history, observer{store: s, instance: nameOf(c.id)})
}

func (s *Store) serve(c *config, group *xds.ProxyGroup) {
	c.group.Store(group)
	s.options.Server.Add(c.id, group)
}

// deliveryOf joins the ready pods with the xDS streams. The state is nil if nothing is served.
func deliveryOf(in Input, proxies *xds.State, held bool) Delivery {
	d := Delivery{Version: in.Stored.Version, Rejection: in.Stored.Rejection, Ready: countReady(in.Pods)}
	if proxies == nil {
		return d
	}
	d.Served = true
	d.PodVersions = proxies.Held
	if held && d.Rejection != nil && proxies.Desired.Version() != d.Version {
		// The proxies acknowledge the fallback, which does not make the rejected configuration any better.
		return d
	}

	d.Version = proxies.Desired.Version()
	d.Rejection = nil
	if proxies.RolledBack || proxies.Rejection != "" {
		d.Rejection = &v1alpha1.RejectionStatus{Message: proxies.Rejection, RolledBack: proxies.RolledBack}
	}
	if proxies.WaitsForCanary && !proxies.RolledBack {
		d.Canary = proxies.Canary
	}
	for _, pod := range in.Pods {
		if _, connected := proxies.Proxies[pod.Name]; pod.Ready && connected {
			d.Connected++
		}
	}
	d.Acknowledged = countAcknowledged(in.Pods, proxies)
	// Without this, every failover would write Pending and then Programmed to every instance.
	d.TrustsStoredAcks = in.Reconnecting && d.Acknowledged < d.Ready && in.Stored.Acknowledged && d.Version == in.Stored.Version
	return d
}

func countReady(pods []Pod) (count int) {
	for _, pod := range pods {
		if pod.Ready {
			count++
		}
	}
	return count
}

func countAcknowledged(pods []Pod, proxies *xds.State) (count int) {
	for _, pod := range pods {
		if pod.Ready && proxies.Proxies[pod.Name] {
			count++
		}
	}
	return count
}

func stateOf(in Input, hold Reason, desired *xds.Snapshot, result Result) State {
	state := State{Source: in.Source, Phase: Held, Reason: hold}
	switch {
	case hold == ReasonDeleting:
	case in.Source.Kind == SourceUnknown:
		state.Reason = ReasonSourceUnknown
	case hold == ReasonServiceNotApplied:
	case hold != "" && (desired == nil || desired.Version() != result.Delivery.Version):
	case result.Delivery.OutsideCluster && result.Saved.Err != nil:
		state.Reason = ReasonTooLarge
	default:
		// Nothing is held back, even if the instance is paused, so the phase depends on the proxies' acknowledgements.
		state.Phase, state.Reason = phaseOf(result.Delivery)
	}
	return state
}

// rejectingPodsAreGone reports true once, when no pod of the template that rejected the configuration is left.
func (c *config) rejectingPodsAreGone(pods []Pod) bool {
	switch {
	case !c.group.Load().State().RolledBack && c.isolation.partial == nil:
		c.rejectingTemplate = ""
	case countReady(pods) == 0:
	case c.rejectingTemplate == "":
		c.rejectingTemplate = pods[0].TemplateHash
	case !slices.ContainsFunc(pods, func(pod Pod) bool { return pod.TemplateHash == c.rejectingTemplate }):
		c.rejectingTemplate = ""
		return true
	}
	return false
}
