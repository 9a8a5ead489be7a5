package translate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// hostPolicies are the policies that apply to all traffic of a listener, or of a whole Gateway.
type hostPolicies struct {
	policies    effectivePolicies
	accessRules *model.AccessPolicy
	// ofClass has the class's sections. Its access rules apply even where policies has others.
	ofClass *effectivePolicies
	// closed is why the access policy cannot be applied, in which case all traffic fails.
	closed *problem
	listenerSettings
}

// listenerSettings are the effects of the sections that apply to a listener as a whole.
type listenerSettings struct {
	// exclusiveHostnames reserves each host name for the namespace that claimed it first.
	exclusiveHostnames bool
	// exempt applies to the access rules and to httpsRedirect.
	exempt *model.ExemptPaths
	// These are copied to each of the listener's virtual hosts.
	httpsRedirect   *model.HTTPSRedirect
	headers         *model.HeaderChanges
	errorPages      *model.ErrorPages
	defaultResponse *model.Response
}

// applyListenerPolicies sets the policies of each listener, and returns those of the whole Gateway.
// A policy can target a listener of the Gateway by name, but not one of a ListenerSet.
func applyListenerPolicies(listeners []*listener, class classPolicy, gateway targetPolicies) hostPolicies {
	// Hosts with the same settings must have the same pointers. pkg/envoy then configures them once for all hosts.
	type rulesKey struct {
		rules  effectivePolicies
		exempt *model.ExemptPaths
	}
	sharedRules := map[rulesKey]*model.AccessPolicy{}
	sharedRedirects := map[model.HTTPSRedirect]*model.HTTPSRedirect{}
	resolve := func(policies effectivePolicies) hostPolicies {
		resolved := hostPolicies{policies: policies, ofClass: &class.sections}
		for _, attachment := range &policies {
			if attachment != nil && attachment.compiled.applyToListener != nil {
				attachment.compiled.applyToListener(&resolved.listenerSettings)
			}
		}
		resolved.accessRules, resolved.closed = policies.accessRules()
		if resolved.closed == nil {
			resolved.closed = class.enforce(&policies, resolved.accessRules)
		}
		if resolved.closed != nil {
			resolved.accessRules = nil
		}
		if resolved.accessRules != nil {
			resolved.accessRules.Exempt = resolved.exempt
			key := rulesKey{rules: policies.onlyAccessRules(), exempt: resolved.exempt}
			sharedRules[key] = cmp.Or(sharedRules[key], resolved.accessRules)
			resolved.accessRules = sharedRules[key]
		}
		if resolved.httpsRedirect != nil {
			redirect := *resolved.httpsRedirect
			redirect.Exempt = resolved.exempt
			sharedRedirects[redirect] = cmp.Or(sharedRedirects[redirect], &redirect)
			resolved.httpsRedirect = sharedRedirects[redirect]
		}
		return resolved
	}

	whole := class.under(gateway.whole)
	var names []string
	for _, l := range listeners {
		policies := whole
		if l.parent.ref == gateway.target {
			policies = class.under(gateway.forSectionName(string(l.Name)))
			names = append(names, string(l.Name))
		}
		var needsHTTP *problem
		if l.protocol == model.UDP {
			needsHTTP = udpRestriction("listener "+string(l.Name)).drop(&policies, &whole)
		} else if !l.isHTTP() {
			needsHTTP = streamRestriction(l.Name).drop(&policies, &whole)
		}
		l.hostPolicies = resolve(policies)
		l.closed = cmp.Or(needsHTTP, l.closed)
		if l.protocol != model.HTTP {
			l.httpsRedirect = nil
		}
	}
	gateway.checkSectionNames(names)
	return resolve(whole)
}

// A sectionRestriction describes the sections of a policy that a protocol cannot apply.
type sectionRestriction struct {
	excludes func(*policyAttachment) bool
	// reason follows the section's name in a message. whenClosed says what happens to traffic if the section is an access rule.
	reason, whenClosed string
}

// streamRestriction applies to a TLS or TCP listener.
func streamRestriction(listenerName gatewayv1.SectionName) sectionRestriction {
	return sectionRestriction{
		excludes:   func(a *policyAttachment) bool { return a.section().needsHTTP },
		reason:     fmt.Sprintf("requires HTTP, but listener %s is not an HTTP or HTTPS listener", listenerName),
		whenClosed: "The listener rejects all connections",
	}
}

// drop removes the excluded sections. That is no error for a policy on the whole Gateway, which is meant for its other listeners.
// Any other policy is reported, and an access rule fails closed.
func (r sectionRestriction) drop(policies, gateway *effectivePolicies) (closed *problem) {
	for i, attachment := range policies {
		if attachment == nil || !r.excludes(attachment) {
			continue
		}
		policies[i] = nil
		if attachment == gateway[i] {
			continue
		}
		policy := attachment.policy
		message := attachment.section().name + " " + r.reason
		if attachment.section().accessRule {
			closed = problemf(v1alpha1.ReasonPolicyInvalid, "%s", message)
			policy.badTarget = problemf(gatewayv1.PolicyReasonInvalid, "%s. %s", message, r.whenClosed)
		} else {
			policy.badTarget = cmp.Or(policy.badTarget, problemf(gatewayv1.PolicyReasonInvalid, "%s", message))
		}
	}
	return closed
}

// accessRules returns the access rules among the policies, or nil if there are none. It returns a problem if one is invalid.
func (e *effectivePolicies) accessRules() (*model.AccessPolicy, *problem) {
	var rules *model.AccessPolicy
	for _, attachment := range e {
		if attachment == nil || !attachment.section().accessRule {
			continue
		}
		if attachment.invalid {
			return nil, attachment.cannotBeApplied()
		}
		if rules == nil {
			rules = &model.AccessPolicy{}
		}
		attachment.compiled.applyToAccessRules(rules)
	}
	return rules, nil
}

func (a *policyAttachment) cannotBeApplied() *problem {
	if a.policy.ref.Kind == KindGatewayClassParameters {
		return problemf(v1alpha1.ReasonPolicyInvalid, "%s cannot be applied, so traffic is rejected. See the Gateway's status for the cause", a.policy.ref)
	}
	return problemf(v1alpha1.ReasonPolicyInvalid,
		"%s cannot be applied, so traffic is rejected. See the policy's status for the cause", a.policy.ref)
}

// applyHTTPRoutePolicies returns the route's matches with its own policies and the listener's applied.
// If an access policy cannot be applied to a match, that match fails its requests, and the problem says why.
func applyHTTPRoutePolicies(r *route, l *listener, hostCount int, backends backendSet) (matches []routeMatch, closed *problem) {
	if !r.hasPolicies && l.policies.isEmpty() {
		return r.matches, nil
	}
	// The listener's access rules are enforced by the virtual host, so rules do not inherit them.
	inherited := l.policies.withoutAccessRules()
	tooLarge := checkAccessRulesSize(r.matches, hostCount)
	matches = slices.Clone(r.matches)
	var rule *model.Rule
	var invalid *problem
	for i, match := range r.matches {
		// The matches of one rule are adjacent, and share the result.
		if i == 0 || match.Rule != r.matches[i-1].Rule {
			rule, invalid = applyRulePolicies(match.Rule, inherited.overriddenBy(match.policies), l, backends)
			if !match.policies.isEmpty() {
				rule.Protection = match.policies.protection()
			}
		}
		cause := cmp.Or(invalid, checkMatchedHeaders(match.Match, l.accessRules, rule.Guards))
		if rule.Guards != nil {
			cause = cmp.Or(cause, tooLarge)
		}
		matches[i].Rule = rule
		if cause != nil {
			// The rate limits stay, because the listener's access rules still check credentials for these requests.
			matches[i].Rule = &model.Rule{Name: rule.Name, GRPC: rule.GRPC, Limits: rule.Limits, Closed: true}
			closed = cmp.Or(closed, cause)
		}
	}
	return matches, closed
}

// applyRulePolicies returns a copy of the rule with the policies applied, or the rule itself if there are none.
func applyRulePolicies(original *model.Rule, policies effectivePolicies, l *listener, backends backendSet) (*model.Rule, *problem) {
	if policies.isEmpty() {
		return original, nil
	}
	policies = policies.forRule(original)
	rule := *original
	rule.Limits = policies.rateLimits()
	accessRules, invalid := policies.accessRules()
	if invalid != nil {
		return &rule, invalid
	}
	rule.Guards = withoutRepeatedSignIn(withholdAPIKey(accessRules, l.accessRules), l.accessRules)
	applyBackendTLSToRule(&rule, &policies, backends)
	rule.Destinations = applyBackendPolicies(rule.Destinations, &policies, backends)
	for _, attachment := range &policies {
		if attachment != nil && attachment.invalid {
			return &rule, attachment.cannotBeApplied()
		}
		if attachment != nil && attachment.compiled.applyToRule != nil {
			attachment.compiled.applyToRule(&rule)
		}
	}
	if rule.ErrorPages == l.errorPages {
		rule.ErrorPages = nil // The virtual host has them, which saves a copy for each rule.
	}
	return &rule, nil
}

// withoutRepeatedSignIn drops a route's OIDC section if the same policy already covers all its requests on the listener.
// The first check removes the session cookie, so a second would send the browser to sign in for ever.
func withoutRepeatedSignIn(routeRules, listenerRules *model.AccessPolicy) *model.AccessPolicy {
	if routeRules == nil || routeRules.OIDC == nil || listenerRules == nil || listenerRules.OIDC == nil || listenerRules.Exempt != nil ||
		routeRules.OIDC.Settings.Tag() != listenerRules.OIDC.Settings.Tag() {
		return routeRules
	}
	rest := *routeRules
	rest.OIDC = nil
	return &rest
}

// withholdAPIKey keeps the listener's API key from a route's external authorization service.
// That service belongs to the route's owner, and the key is valid for other owners' routes too.
func withholdAPIKey(routeRules, listenerRules *model.AccessPolicy) *model.AccessPolicy {
	if routeRules == nil || routeRules.External == nil || listenerRules == nil || listenerRules.APIKey == nil {
		return routeRules
	}
	external := *routeRules.External
	external.Withheld = listenerRules.APIKey.Header
	changed := *routeRules
	changed.External = &external
	return &changed
}

// applyStreamPolicies returns the rule of a TLSRoute, a TCPRoute or a UDPRoute with its own policies and the listener's applied.
// If an access policy cannot be applied, the result has no destinations.
func applyStreamPolicies(rule *streamRule, l *listener, backends backendSet) (stream *attachedStream, closed *problem) {
	stream = &attachedStream{streamBackends: rule.originate, udpRoute: rule.udpRoute}
	policies := l.policies.withoutAccessRules().overriddenBy(&rule.policies)
	if l.Protocol == gatewayv1.TLSProtocolType && !terminatesTLS(&l.Listener) {
		stream.streamBackends = rule.passthrough
	} else {
		stream.destinations = applyBackendTLS(stream.destinations, &policies, backends)
	}
	for _, attachment := range &policies {
		if attachment != nil && attachment.compiled.applyToStream != nil {
			attachment.compiled.applyToStream(stream)
		}
	}
	routeRules, closed := policies.accessRules()
	for _, rules := range []*model.AccessPolicy{l.accessRules, routeRules} {
		if rules != nil && rules.Addresses != nil {
			stream.addressRules = append(stream.addressRules, rules.Addresses)
		}
	}
	closed = cmp.Or(closed, rule.closed, checkUDPClientAddress(l, stream.addressRules))
	if closed != nil || l.closed != nil {
		stream.destinations = nil
	}
	stream.destinations = applyBackendPolicies(stream.destinations, &policies, backends)
	return stream, closed
}

// applyBackendPolicies replaces each backend with a variant for this combination of policies.
// The variant is a separate Envoy cluster, so one route's settings never affect another route's traffic.
func applyBackendPolicies(destinations []model.Destination, policies *effectivePolicies, backends backendSet) []model.Destination {
	var tuning model.Tuning
	var applied []*policyAttachment
	for _, attachment := range policies {
		if attachment != nil && attachment.compiled.applyToBackend != nil {
			attachment.compiled.applyToBackend(&tuning)
			applied = append(applied, attachment)
		}
	}
	if len(applied) == 0 {
		return destinations
	}
	suffix := clusterNameSuffix(applied)
	destinations = slices.Clone(destinations)
	for i, destination := range destinations {
		destinations[i].Backend = backends.variant(destination.Backend, suffix, func(b *model.Backend) { b.Tuning = tuning })
	}
	return destinations
}

// clusterNameSuffix identifies a combination of policies in the name of an Envoy cluster. It sorts attachments.
// The hashed text is a stored format: changing it would rename clusters and their statistics on an upgrade.
func clusterNameSuffix(attachments []*policyAttachment) string {
	slices.SortFunc(attachments, func(a, b *policyAttachment) int {
		return cmp.Compare(a.section().clusterNameID, b.section().clusterNameID)
	})
	var text []byte
	for _, a := range attachments {
		text = fmt.Appendf(text, "%d TrafficPolicy %s/%s\n", a.section().clusterNameID, a.policy.ref.Namespace, a.policy.ref.Name)
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(text))
}

// applyPortPolicies applies the sections that all listeners on a port share, and updates the listeners' effective policies.
// A policy on a listener wins over one on the whole Gateway, and otherwise the oldest wins.
func applyPortPolicies(port *model.Port, listeners []*listener, gateway *effectivePolicies) {
	for i := range policySections {
		section := &policySections[i]
		shared := section.portWide || section.serverWide && port.Protocol == model.HTTP
		if !shared || port.Protocol == model.UDP && !section.supportsUDP {
			continue
		}
		var candidates []*policyAttachment
		for _, l := range listeners {
			if attachment := l.policies[i]; attachment != nil && attachment != gateway[i] {
				candidates = append(candidates, attachment)
			}
		}
		winner := gateway[i]
		if len(candidates) > 0 {
			winner = slices.MinFunc(candidates, func(a, b *policyAttachment) int { return OldestFirst(a.policy.object, b.policy.object) })
		}
		for _, candidate := range candidates {
			candidate.policy.recordOverride(winner)
		}
		for _, l := range listeners {
			if l.isHTTP() || !section.needsHTTP {
				l.policies[i] = winner
			}
		}
		if winner != nil && winner.compiled.applyToPort != nil {
			winner.compiled.applyToPort(port)
		}
	}
}
