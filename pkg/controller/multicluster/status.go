package multicluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/registry"
)

// maxMessageBytes truncates messages, which quote members. The API server rejects a whole status if one message is too long.
const maxMessageBytes = 2048

func condition(conditionType string, status metav1.ConditionStatus, reason, format string, args ...any) metav1.Condition {
	message := fmt.Sprintf(format, args...)
	return metav1.Condition{Type: conditionType, Status: status, Reason: reason, Message: strings.ToValidUTF8(message[:min(len(message), maxMessageBytes)], "")}
}

// A report turns the outcome of a sync into conditions. It is pure.
type report struct {
	source              *v1alpha1.MultiClusterGateway
	placements          []*placement
	rollout             *rollout
	dnsErr, selectorErr error
}

func (r report) fillIn(status *v1alpha1.MultiClusterGatewayStatus) {
	status.ObservedGeneration = r.source.Generation
	status.Members = nil
	for _, p := range r.placements {
		// A new leader does not rewrite every status for the moment that it takes to connect.
		if !p.isConnecting() {
			r.set(&p.status.Conditions, r.reachable(p), r.synced(p), r.programmed(p))
		}
		if r.source.Spec.DNS == nil || p.leaving {
			meta.RemoveStatusCondition(&p.status.Conditions, v1alpha1.ConditionHealthy)
		} else if !r.awaitsVerdict(p) {
			r.set(&p.status.Conditions, healthy(p))
		}
		status.Members = append(status.Members, p.status)
	}
	if r.source.Spec.DNS != nil && (r.dnsErr != nil || !slices.ContainsFunc(r.placements, r.awaitsVerdict)) {
		r.set(&status.Conditions, r.registered(status))
	}
	r.set(&status.Conditions, r.ready(status))
}

// awaitsVerdict reports whether a new leader is repeating the probes that the stored conditions come from, which takes up to 4 seconds.
func (r report) awaitsVerdict(p *placement) bool {
	stored := meta.FindStatusCondition(p.stored.Conditions, v1alpha1.ConditionHealthy)
	return len(p.unprobed) > 0 && slices.Equal(p.status.Addresses, p.stored.Addresses) && stored != nil && stored.ObservedGeneration == r.source.Generation &&
		stored.Status != metav1.ConditionUnknown
}

func (r report) set(conditions *[]metav1.Condition, changes ...metav1.Condition) {
	for _, change := range changes {
		change.ObservedGeneration = r.source.Generation
		meta.SetStatusCondition(conditions, change)
	}
}

func (report) reachable(p *placement) metav1.Condition {
	if p.isReachable() {
		return condition(v1alpha1.ConditionReachable, metav1.ConditionTrue, v1alpha1.ReasonReachable, "The member's API server answers")
	}
	return condition(v1alpha1.ConditionReachable, metav1.ConditionFalse, v1alpha1.ReasonUnreachable, "The member cannot be reached: %s", p.problem)
}

func (report) programmed(p *placement) metav1.Condition {
	if !p.isReachable() {
		return condition(v1alpha1.ConditionProgrammed, metav1.ConditionUnknown, v1alpha1.ReasonUnreachable, "The member cannot be reached")
	}
	return p.shadows.programmed()
}

func (r report) synced(p *placement) metav1.Condition {
	notSynced := func(reason, format string, args ...any) metav1.Condition {
		return condition(v1alpha1.ConditionSynced, metav1.ConditionFalse, reason, format, args...)
	}
	switch {
	case p.leaving && !p.status.HasShadows:
		return condition(v1alpha1.ConditionSynced, metav1.ConditionTrue, v1alpha1.ReasonDrained, "The member has no shadows")
	case p.leaving && p.status.WithdrawnTime == nil && r.dnsErr != nil:
		return notSynced(v1alpha1.ReasonDraining, "The member's shadows stay until DNS can be updated")
	case p.leaving && p.status.WithdrawnTime == nil:
		return notSynced(v1alpha1.ReasonLastMember, "The member stays while no other serves. To remove it anyway, delete the MultiClusterGateway")
	case p.leaving && !p.isReachable():
		return condition(v1alpha1.ConditionSynced, metav1.ConditionUnknown, v1alpha1.ReasonUnreachable,
			"The member's shadows cannot be deleted while it is unreachable. To stop waiting, set the annotation %s=%s", v1alpha1.AnnotationAbandonMembers, p.Name)
	case !p.isReachable():
		return condition(v1alpha1.ConditionSynced, metav1.ConditionUnknown, v1alpha1.ReasonUnreachable, "The member cannot be reached: %s", p.problem)
	case errors.Is(p.failure, errNameTaken):
		return notSynced(v1alpha1.ReasonNameConflict, "%v", p.failure)
	case p.failure != nil:
		return notSynced(v1alpha1.ReasonWriteFailed, "%v", p.failure)
	case p.leaving:
		return notSynced(v1alpha1.ReasonDraining, "The member's shadows are deleted after the TTL. If a finalizer holds them, see the member's operator")
	case r.source.Spec.Paused:
		return notSynced(v1alpha1.ReasonPaused, "The shadows are neither changed nor repaired while spec.paused is true")
	case p.shadows.areOn(r.rollout.current) && p.status.AppliedGeneration == r.source.Generation:
		return condition(v1alpha1.ConditionSynced, metav1.ConditionTrue, v1alpha1.ReasonApplied, "The member has the current spec")
	case r.rollout.stoppedAt != "" && r.rollout.isOutdated(p):
		return notSynced(v1alpha1.ReasonRolloutStopped, "The change has failed on member %s, and is held back from this one", r.rollout.stoppedAt)
	}
	return notSynced(v1alpha1.ReasonPending, "The member does not have the current spec yet")
}

func healthy(p *placement) metav1.Condition {
	switch {
	case len(p.healthy) > 0:
		return condition(v1alpha1.ConditionHealthy, metav1.ConditionTrue, v1alpha1.ReasonProbePasses, "The probe passes at %s", strings.Join(p.healthy, ", "))
	case p.probeFailure != "":
		return condition(v1alpha1.ConditionHealthy, metav1.ConditionFalse, v1alpha1.ReasonProbeFails, "The probe fails at %s", p.probeFailure)
	case len(p.status.Addresses) == 0:
		return condition(v1alpha1.ConditionHealthy, metav1.ConditionUnknown, v1alpha1.ReasonPending, "The member's Gateway has reported no IP address")
	}
	return condition(v1alpha1.ConditionHealthy, metav1.ConditionUnknown, v1alpha1.ReasonPending, "The probe has no result yet")
}

func (r report) registered(status *v1alpha1.MultiClusterGatewayStatus) metav1.Condition {
	notRegistered := func(reason, message string) metav1.Condition {
		return condition(v1alpha1.ConditionRegistered, metav1.ConditionFalse, reason, "%s", message)
	}
	switch {
	case errors.Is(r.dnsErr, errNoRegistry):
		return notRegistered(v1alpha1.ReasonNoRegistry, r.dnsErr.Error())
	case errors.Is(r.dnsErr, registry.ErrConflict):
		return notRegistered(v1alpha1.ReasonNameConflict, r.dnsErr.Error())
	case r.dnsErr != nil:
		return notRegistered(v1alpha1.ReasonRegistryFailed, r.dnsErr.Error())
	case r.source.DeletionTimestamp != nil:
		return notRegistered(v1alpha1.ReasonDeleting, "The name is removed")
	case status.DNS == nil:
		return notRegistered(v1alpha1.ReasonPending, "No member has passed the probe yet")
	case !slices.ContainsFunc(r.placements, func(p *placement) bool { return len(p.healthy)+len(p.unprobed) > 0 }):
		return notRegistered(v1alpha1.ReasonProbeFails, "No member passes the probe, so the name has every address that may serve")
	}
	if !slices.ContainsFunc(r.placements, func(p *placement) bool { return len(p.healthy) > 0 }) {
		return notRegistered(v1alpha1.ReasonPending, "The probe has no result yet")
	}
	return condition(v1alpha1.ConditionRegistered, metav1.ConditionTrue, v1alpha1.ReasonRegistered, "The name has the addresses of the healthy members")
}

// ready repeats the first condition that is not True.
func (r report) ready(status *v1alpha1.MultiClusterGatewayStatus) metav1.Condition {
	notReady := func(reason, format string, args ...any) metav1.Condition {
		return condition(v1alpha1.ConditionReady, metav1.ConditionFalse, reason, format, args...)
	}
	deleting := r.source.DeletionTimestamp != nil
	switch {
	case deleting && r.dnsErr != nil:
		return notReady(v1alpha1.ReasonDeleting, "The DNS name cannot be removed: %v. To leave it, set the annotation %s=true", r.dnsErr, v1alpha1.AnnotationAbandonDNS)
	case r.selectorErr != nil && !deleting:
		return notReady(v1alpha1.ReasonInvalid, "memberSelector is not valid, so nothing is changed: %v", r.selectorErr)
	case r.rollout.stoppedAt != "":
		return notReady(v1alpha1.ReasonRolloutStopped, "The change has failed on member %s, and goes no further", r.rollout.stoppedAt)
	}
	if name, cause := r.firstProblem(status.Members); cause != nil && deleting {
		return notReady(v1alpha1.ReasonDeleting, "Member %s: %s", name, cause.Message)
	} else if cause != nil {
		return condition(v1alpha1.ConditionReady, cause.Status, cause.Reason, "Member %s: %s", name, cause.Message)
	}
	if len(r.rollout.members) == 0 {
		return notReady(v1alpha1.ReasonNoMembers, "The namespace may use no member that memberSelector selects and that is not drained")
	}
	if registered := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionRegistered); registered != nil && registered.Status != metav1.ConditionTrue {
		return notReady(registered.Reason, "%s", registered.Message)
	}
	message := "Every member serves the current spec"
	for _, settings := range r.source.Spec.Members {
		if !slices.ContainsFunc(r.placements, func(p *placement) bool { return p.Name == settings.Name }) {
			message += fmt.Sprintf(". spec.members lists %s, which is not selected", settings.Name)
		}
	}
	return condition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonReady, "%s", message)
}

// firstProblem prefers one that will not pass by itself.
func (r report) firstProblem(members []v1alpha1.MemberStatus) (name string, problem *metav1.Condition) {
	passes := func(c *metav1.Condition) bool {
		return c.Reason == v1alpha1.ReasonPending || c.Reason == v1alpha1.ReasonDraining
	}
	for _, m := range members {
		types := []string{v1alpha1.ConditionSynced, v1alpha1.ConditionProgrammed, v1alpha1.ConditionHealthy}
		if m.Leaving {
			types = types[:1]
		} else if r.source.Spec.DNS == nil || errors.Is(r.dnsErr, errNoRegistry) {
			types = types[:2]
		}
		for _, conditionType := range types {
			c := meta.FindStatusCondition(m.Conditions, conditionType)
			if c == nil || c.ObservedGeneration != r.source.Generation {
				c = new(condition(conditionType, metav1.ConditionUnknown, v1alpha1.ReasonPending, "The hub is connecting to it"))
			}
			if c.Status != metav1.ConditionTrue && (problem == nil || passes(problem) && !passes(c)) {
				name = m.Name
				problem = c
			}
		}
	}
	return name, problem
}
