package translate

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// RefuseParameters has the Gateway not accepted, for a fault in how it names its instance.
func (r *Result) RefuseParameters(message string) {
	r.gateway.rejected = problemf(gatewayv1.GatewayReasonInvalidParameters, "%s", message)
}

// Accepted reports whether the Gateway is worth starting proxies for.
func (r *Result) Accepted() bool { return r.accepted().Status == metav1.ConditionTrue }

// Generation is that of the Gateway which was translated.
func (r *Result) Generation() int64 { return r.gateway.generation }

// ListenerSets returns those that name the Gateway.
func (r *Result) ListenerSets() (refs []Ref) {
	for _, set := range r.sets {
		refs = append(refs, set.ref)
	}
	return refs
}

func (r *Result) accepted() metav1.Condition {
	return r.gateway.accepted(func(l *listener) bool { return l.rejected == nil })
}

// accepted holds while one listener is valid, and its reason tells where not all are.
func (p *parent) accepted(valid func(*listener) bool) metav1.Condition {
	var invalid []gatewayv1.SectionName
	for _, l := range p.listeners {
		if !valid(l) {
			invalid = append(invalid, l.Name)
		}
	}
	if p.rejected != nil || len(invalid) == 0 {
		return newCondition(gatewayv1.GatewayConditionAccepted, p.rejected, "It is valid")
	}
	c := newCondition(gatewayv1.GatewayConditionAccepted, problemf(gatewayv1.GatewayReasonListenersNotValid, "The listeners %v are not valid", invalid), "")
	if len(invalid) < len(p.listeners) {
		c.Status = metav1.ConditionTrue
	}
	return c
}

// GatewayStatus returns all but the addresses and times. proxies is a Programmed condition that says whether they hold this result.
func (r *Result) GatewayStatus(proxies metav1.Condition) gatewayv1.GatewayStatus {
	status := gatewayv1.GatewayStatus{Listeners: r.gateway.listenerStatuses(proxies), AttachedListenerSets: new(int32)}
	for _, set := range r.sets {
		if r.Accepted() && set.accepted((*listener).served).Status == metav1.ConditionTrue {
			*status.AttachedListenerSets++
		}
	}

	accepted, programmed := r.accepted(), proxies
	if accepted.Status != metav1.ConditionTrue {
		programmed = newCondition(proxies.Type, problemf(gatewayv1.GatewayReasonInvalid, "%s", accepted.Message), "")
	} else if *status.AttachedListenerSets == 0 && !slices.ContainsFunc(r.gateway.listeners, (*listener).served) {
		programmed = newCondition(proxies.Type, problemf(gatewayv1.GatewayReasonInvalid, "No listener can be served"), "")
	}
	unresolved := r.unresolved
	for _, l := range r.gateway.listeners {
		if unresolved == nil && l.unresolved != nil {
			unresolved = problemf(gatewayv1.GatewayReasonListenersNotResolved, "Listener %s: %s", l.Name, l.unresolved.message)
		}
	}
	var insecure *problem
	if r.insecure {
		insecure = problemf(gatewayv1.GatewayReasonConfigurationChanged, "Clients with no valid certificate are let in")
	}
	status.Conditions = withObservedGeneration(r.gateway.generation, slices.Concat(
		[]metav1.Condition{accepted, programmed, newCondition(gatewayv1.GatewayConditionResolvedRefs, unresolved, messageResolvedRefs)},
		warningCondition(gatewayv1.GatewayConditionInsecureFrontendValidationMode, insecure),
		warningCondition(v1alpha1.ConditionCertificateExpiring, r.expiring),
	))
	return status
}

// ListenerSetStatus is like GatewayStatus. It has no conditions for a set that does not name the Gateway.
func (r *Result) ListenerSetStatus(ref Ref, proxies metav1.Condition) (status gatewayv1.ListenerSetStatus) {
	i := slices.IndexFunc(r.sets, func(set *parent) bool { return set.ref == ref })
	if i < 0 {
		return status
	}
	set := r.sets[i]
	accepted, programmed := set.accepted((*listener).served), proxies
	if set.rejected == nil && !r.Accepted() {
		accepted = newCondition(accepted.Type, problemf(gatewayv1.ListenerSetReasonParentNotAccepted, "%s is not accepted", r.gateway.ref), "")
	}
	if accepted.Status != metav1.ConditionTrue {
		programmed = accepted
		programmed.Type = proxies.Type
	}
	status.Conditions = withObservedGeneration(set.generation, []metav1.Condition{accepted, programmed})
	for _, listener := range set.listenerStatuses(proxies) {
		status.Listeners = append(status.Listeners, gatewayv1.ListenerEntryStatus(listener))
	}
	return status
}

func (p *parent) listenerStatuses(proxies metav1.Condition) (statuses []gatewayv1.ListenerStatus) {
	if proxies.Status != metav1.ConditionTrue {
		proxies.Reason = string(gatewayv1.ListenerReasonPending)
	}
	for _, l := range p.listeners {
		programmed := proxies
		if l.conflict != nil {
			programmed = newCondition(proxies.Type, l.conflict, "")
		} else if why := cmp.Or(l.rejected, l.unusable); why != nil {
			programmed = newCondition(proxies.Type, problemf(gatewayv1.ListenerReasonInvalid, "%s", why.message), "")
		}
		status := gatewayv1.ListenerStatus{Name: l.Name, SupportedKinds: []gatewayv1.RouteGroupKind{}, AttachedRoutes: l.attached}
		for _, kind := range l.kinds {
			status.SupportedKinds = append(status.SupportedKinds, gatewayv1.RouteGroupKind{Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: gatewayv1.Kind(kind)})
		}
		status.Conditions = withObservedGeneration(p.generation, slices.Concat(
			[]metav1.Condition{
				newCondition(gatewayv1.ListenerConditionAccepted, l.rejected, "It is valid"),
				programmed,
				newCondition(gatewayv1.ListenerConditionResolvedRefs, l.unresolved, messageResolvedRefs),
			},
			warningCondition(gatewayv1.ListenerConditionConflicted, l.conflict),
			warningCondition(gatewayv1.ListenerConditionOverlappingTLSConfig, l.overlap),
			warningCondition(v1alpha1.ConditionCertificateExpiring, l.expiring),
		))
		statuses = append(statuses, status)
	}
	return statuses
}
