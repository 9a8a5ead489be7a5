package translate

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// RefuseParameters marks the Gateway as not accepted, because its parametersRef does not select a usable GatewayInstance.
func (r *Result) RefuseParameters(message string) {
	r.gateway.rejected = problemf(gatewayv1.GatewayReasonInvalidParameters, "%s", message)
}

// Accepted reports whether the Gateway's Accepted condition is True.
func (r *Result) Accepted() bool { return r.gateway.acceptedCondition().Status == metav1.ConditionTrue }

// Generation returns the generation of the Gateway that was translated.
func (r *Result) Generation() int64 { return r.gateway.generation }

// ListenerSets returns the ListenerSets whose parent is the Gateway, including those that it does not allow.
func (r *Result) ListenerSets() []Ref {
	var refs []Ref
	for _, set := range r.listenerSets {
		refs = append(refs, set.ref)
	}
	return refs
}

// GatewayStatus returns the Gateway's status, without addresses and transition times.
// proxies is a Programmed condition that says whether the proxies have applied this result.
func (r *Result) GatewayStatus(proxies metav1.Condition) gatewayv1.GatewayStatus {
	accepted := r.gateway.acceptedCondition()
	var attachedSets int32
	for _, set := range r.listenerSets {
		if accepted.Status == metav1.ConditionTrue && set.acceptedCondition().Status == metav1.ConditionTrue {
			attachedSets++
		}
	}

	programmed := proxies
	if accepted.Status != metav1.ConditionTrue {
		programmed = falseCondition(proxies.Type, problemf(gatewayv1.GatewayReasonInvalid, "%s", accepted.Message))
	} else if attachedSets == 0 && !slices.ContainsFunc(r.gateway.listeners, (*listener).isServed) {
		programmed = falseCondition(proxies.Type, problemf(gatewayv1.GatewayReasonInvalid, "None of the Gateway's listeners can be served"))
	}

	conditions := slices.Concat(
		[]metav1.Condition{accepted, programmed, newCondition(gatewayv1.GatewayConditionResolvedRefs, r.unresolvedRef(), messageResolvedRefs)},
		warningCondition(gatewayv1.GatewayConditionInsecureFrontendValidationMode, r.insecureValidation()),
		warningCondition(v1alpha1.ConditionCertificateExpiring, r.clientCertificate.expiring),
		warningCondition(v1alpha1.ConditionClassPolicyInvalid, r.classProblem),
		warningCondition(v1alpha1.ConditionFieldIgnored, r.ignored),
	)
	return gatewayv1.GatewayStatus{
		Conditions:           withObservedGeneration(r.gateway.generation, conditions),
		Listeners:            r.gateway.listenerStatuses(proxies),
		AttachedListenerSets: &attachedSets,
	}
}

// unresolvedRef returns the first reference of the Gateway or of its own listeners that could not be resolved.
func (r *Result) unresolvedRef() *problem {
	if r.clientCertificate.unresolved != nil {
		return r.clientCertificate.unresolved
	}
	for _, l := range r.gateway.listeners {
		if l.unresolved != nil {
			return problemf(gatewayv1.GatewayReasonListenersNotResolved, "Listener %s: %s", l.Name, l.unresolved.message)
		}
	}
	return nil
}

func (r *Result) insecureValidation() *problem {
	for _, l := range listenersOf(r.parents()) {
		if l.tls != nil && l.tls.ClientCA != nil && l.tls.ClientCA.Optional {
			return problemf(gatewayv1.GatewayReasonConfigurationChanged, "Clients without a valid certificate are allowed to connect")
		}
	}
	return nil
}

// ListenerSetStatus is like GatewayStatus. It returns an empty status for a ListenerSet of another Gateway.
func (r *Result) ListenerSetStatus(ref Ref, proxies metav1.Condition) gatewayv1.ListenerSetStatus {
	var status gatewayv1.ListenerSetStatus
	i := slices.IndexFunc(r.listenerSets, func(set *parent) bool { return set.ref == ref })
	if i < 0 {
		return status
	}
	set := r.listenerSets[i]
	accepted := set.acceptedCondition()
	if set.rejected == nil && !r.Accepted() {
		accepted = falseCondition(accepted.Type, problemf(gatewayv1.ListenerSetReasonParentNotAccepted, "%s is not accepted", r.gateway.ref))
	}
	programmed := proxies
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

// acceptedCondition is True while at least one listener is valid. Its reason shows whether others are not.
func (p *parent) acceptedCondition() metav1.Condition {
	var invalid []gatewayv1.SectionName
	for _, l := range p.listeners {
		// A listener without a usable certificate counts as invalid for a ListenerSet, but not for a Gateway.
		if l.rejected != nil || p.ref.Kind == KindListenerSet && !l.isServed() {
			invalid = append(invalid, l.Name)
		}
	}
	if p.rejected != nil || len(invalid) == 0 {
		return newCondition(gatewayv1.GatewayConditionAccepted, p.rejected, "The "+string(p.ref.Kind)+" is valid")
	}
	notValid := problemf(gatewayv1.GatewayReasonListenersNotValid, "Listener %s is not valid", invalid[0])
	if len(invalid) > 1 {
		notValid = problemf(gatewayv1.GatewayReasonListenersNotValid, "Listeners %s are not valid", joinWords(invalid, "and"))
	}
	condition := falseCondition(gatewayv1.GatewayConditionAccepted, notValid)
	if len(invalid) < len(p.listeners) {
		condition.Status = metav1.ConditionTrue
	}
	return condition
}

func (p *parent) listenerStatuses(proxies metav1.Condition) []gatewayv1.ListenerStatus {
	if proxies.Status != metav1.ConditionTrue {
		proxies.Reason = string(gatewayv1.ListenerReasonPending)
	}
	var statuses []gatewayv1.ListenerStatus
	for _, l := range p.listeners {
		statuses = append(statuses, l.status(proxies))
	}
	return statuses
}

func (l *listener) status(proxies metav1.Condition) gatewayv1.ListenerStatus {
	programmed := proxies
	if l.conflict != nil {
		programmed = falseCondition(proxies.Type, l.conflict)
	} else if cause := cmp.Or(l.rejected, l.unusable); cause != nil {
		programmed = falseCondition(proxies.Type, problemf(gatewayv1.ListenerReasonInvalid, "%s", cause.message))
	}
	kinds := []gatewayv1.RouteGroupKind{}
	for _, kind := range l.kinds {
		kinds = append(kinds, gatewayv1.RouteGroupKind{Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: gatewayv1.Kind(kind)})
	}
	conditions := slices.Concat(
		[]metav1.Condition{
			newCondition(gatewayv1.ListenerConditionAccepted, l.rejected, "The listener is valid"),
			programmed,
			newCondition(gatewayv1.ListenerConditionResolvedRefs, l.unresolved, messageResolvedRefs),
		},
		warningCondition(gatewayv1.ListenerConditionConflicted, l.conflict),
		warningCondition(gatewayv1.ListenerConditionOverlappingTLSConfig, l.overlap),
		warningCondition(v1alpha1.ConditionCertificateExpiring, l.expiring),
		warningCondition(v1alpha1.ConditionCertificateMismatch, l.certificateMismatch()),
		warningCondition(v1alpha1.ConditionFieldIgnored, ignoredInListener(&l.Listener)),
	)
	return gatewayv1.ListenerStatus{
		Name:           l.Name,
		SupportedKinds: kinds,
		AttachedRoutes: l.acceptedRoutes,
		Conditions:     withObservedGeneration(l.parent.generation, conditions),
	}
}
