package multicluster

import (
	"cmp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// A rollout decides which template each staying member gets. It is pure.
type rollout struct {
	current *template
	// settled is nil until the first member is Programmed.
	settled *template
	members []*placement
	// stoppedAt names the member on which the current template has failed.
	stoppedAt string
}

func newRollout(source *v1alpha1.MultiClusterGateway, placements []*placement) *rollout {
	stored := source.Status.Rollout
	r := &rollout{current: currentTemplate(source), settled: settledTemplate(stored), members: staying(placements)}
	if r.isSettled() {
		return r
	}
	// A member does not lift the stop by becoming unreachable or being drained.
	recovered := slices.ContainsFunc(r.members, func(p *placement) bool { return p.Name == stored.StoppedAt && r.isDone(p) })
	if stored.Revision == r.current.revision && !recovered && !isAbandoned(source, stored.StoppedAt) {
		r.stoppedAt = stored.StoppedAt
	}
	for _, p := range r.members {
		refused := isRefusal(p.failure) && p.failedRevision == r.current.revision && p.shadows.complete()
		if refused || p.shadows.areOn(r.current) && p.shadows.haveFailed() {
			r.stoppedAt = cmp.Or(r.stoppedAt, p.Name)
		}
	}
	return r
}

// isRefusal tells a member's verdict on a spec from the failure of its API server.
func isRefusal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

func (r *rollout) isSettled() bool {
	return r.settled != nil && r.settled.revision == r.current.revision
}

func (r *rollout) hasStarted(p *placement) bool { return p.shadows.countOn(r.current) > 0 }
func (r *rollout) isOutdated(p *placement) bool { return p.shadows.exist() && !r.hasStarted(p) }
func (r *rollout) isDone(p *placement) bool {
	return p.shadows.areOn(r.current) && p.shadows.areProgrammed()
}

// isBusy reports whether a member has the current template but does not serve it yet. One that is being connected to might.
func (r *rollout) isBusy() bool {
	return slices.ContainsFunc(r.members, func(p *placement) bool { return p.isConnecting() || r.hasStarted(p) && !r.isDone(p) })
}

// next returns the member whose turn it is, or nil. One that an earlier, unfinished change has reached goes first.
func (r *rollout) next() *placement {
	outdated := slices.DeleteFunc(slices.Clone(r.members), func(p *placement) bool { return !r.isOutdated(p) })
	if r.isBusy() || len(outdated) == 0 {
		return nil
	}
	isHurt := func(p *placement) bool { return !p.shadows.areOn(r.settled) && p.shadows.complete() }
	if r.stoppedAt != "" {
		isHurt = func(p *placement) bool { return p.Name == r.stoppedAt }
	}
	if i := slices.IndexFunc(outdated, isHurt); i >= 0 {
		return outdated[i]
	}
	if r.stoppedAt != "" {
		return nil
	}
	return outdated[0]
}

// templateFor returns nil if the member's shadows should be left as they are. next is the result of the method of that name.
func (r *rollout) templateFor(p, next *placement) *template {
	switch {
	case r.isSettled() || r.hasStarted(p) || p == next:
		return r.current
	case !p.shadows.exist():
		// New shadows take no traffic from anyone, so they need no turn.
		return cmp.Or(r.settled, r.current)
	case p.shadows.countOn(r.settled) > 0 || !p.shadows.complete():
		return r.settled
	}
	return nil
}

func (r *rollout) status() v1alpha1.RolloutStatus {
	finished := r.settled == nil || !r.isBusy() && r.stoppedAt == ""
	settled := r.settled
	if r.isSettled() || finished && slices.ContainsFunc(r.members, r.isDone) && !slices.ContainsFunc(r.members, r.isOutdated) {
		settled = r.current
	}
	status := v1alpha1.RolloutStatus{Revision: r.current.revision, StoppedAt: r.stoppedAt}
	if settled != nil {
		status.SettledSpec = settled.text
		status.SettledGeneration = settled.generation
	}
	return status
}
