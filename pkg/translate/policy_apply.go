package translate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

var periods = map[string]time.Duration{"Second": time.Second, "Minute": time.Minute, "Hour": time.Hour}

func (t *translation) applyListenerPolicies() {
	gateway := t.gateway.ref
	t.policiesOfGateway = t.policiesAt(gateway, "")
	var names []string
	for _, l := range t.listeners() {
		l.policies = t.policiesOfGateway
		if l.parent == t.gateway {
			l.policies, names = t.refine(l.policies, gateway, string(l.Name)), append(names, string(l.Name))
		}
		if !l.isHTTP() {
			t.dropHTTPSections(l)
		}
		var broken *problem
		l.guards, broken = t.guards(l.policies)
		l.closed = cmp.Or(l.closed, broken)
	}
	t.checkSections(gateway, names)
}

// dropHTTPSections is silent on the whole Gateway's, which are for its HTTP. Asked of this very listener, they must not pass for applied.
func (t *translation) dropHTTPSections(l *listener) {
	for _, s := range []section{retry, rateLimits, maxRequestBytes, compression, tracing, jwt, apiKey, basicAuth, externalAuth} {
		if c := l.policies[s]; c != t.policiesOfGateway[s] {
			c.misplaced = problemf(gatewayv1.PolicyReasonInvalid, "%s needs HTTP, which listener %s does not speak", sectionNames[s], l.Name)
			if s < guardSections {
				l.closed = problemf(v1alpha1.ReasonPolicyInvalid, "%s", c.misplaced.message)
				c.misplaced.message += ". The listener is closed"
			}
		}
		l.policies[s] = nil
	}
}

// guards returns the same pointer for the same winners, nil for none, and a problem where one cannot be applied.
func (t *translation) guards(winners effectivePolicies) (*model.Guards, *problem) {
	clear(winners[guardSections:])
	var from [guardSections]model.Guards
	for s, c := range winners[:guardSections] {
		if c != nil && c.broken[s] != nil {
			return nil, problemf(v1alpha1.ReasonPolicyInvalid, "%s cannot be applied: its status says why", c.ref)
		} else if c != nil {
			from[s] = c.guards
		}
	}
	if winners != (effectivePolicies{}) && t.guardsOf[winners] == nil {
		t.guardsOf[winners] = &model.Guards{
			Addresses: from[addressRules].Addresses, JWT: from[jwt].JWT, APIKey: from[apiKey].APIKey, BasicAuth: from[basicAuth].BasicAuth, External: from[externalAuth].External,
		}
	}
	return t.guardsOf[winners], nil
}

// guardedHost has no routes, or where it is closed one that fails everything.
func newHost(name string, winners effectivePolicies, guards *model.Guards, closed *problem) model.Host {
	host := model.Host{Names: []string{name}, Guards: guards, Limits: winners[rateLimits].rateLimits()}
	if closed != nil {
		host.Routes = []model.Route{{Match: &model.Match{Path: model.Text{Kind: model.Prefix}}, Rule: &model.Rule{Name: "closed"}}}
	}
	return host
}

// unlisted is for the names that no listener has, where the instance's message answers.
func (t *translation) unlisted() model.Host {
	guards, closed := t.guards(t.policiesOfGateway)
	return newHost(model.AnyHost, t.policiesOfGateway, guards, closed)
}

func (t *translation) applyHTTPRoutePolicies(a *attachment, l *listener) {
	if a.served = a.entries; l.policies == (effectivePolicies{}) && a.reusable {
		return
	}
	a.served = slices.Clone(a.entries)
	tooLarge := checkGuardsSize(a)
	var covered *model.Rule
	var closed *problem
	for i, e := range a.entries {
		winners := overlay(l.policies, *e.policies, guardSections)
		if winners == (effectivePolicies{}) && l.guards == nil {
			continue
		}
		if i == 0 || e.Rule != a.entries[i-1].Rule {
			covered, closed = t.applyRulePolicies(*e.Rule, winners, l.guards)
		}
		why := cmp.Or(closed, checkMatch(e.Match, l.guards, covered.Guards))
		if covered.Guards != nil {
			why = cmp.Or(why, tooLarge)
		}
		if a.served[i].Rule = covered; why != nil {
			// With its limits, since the Gateway's guards still answer there.
			a.served[i].Rule, a.closed = &model.Rule{Name: covered.Name, GRPC: covered.GRPC, Limits: covered.Limits}, cmp.Or(a.closed, why)
		}
	}
}

func (t *translation) applyRulePolicies(rule model.Rule, winners effectivePolicies, outer *model.Guards) (_ *model.Rule, closed *problem) {
	rule.Limits = winners[rateLimits].rateLimits()
	if rule.Guards, closed = t.guards(winners); closed != nil {
		return &rule, closed
	}
	// A route's authoriser is its owner's program, and the Gateway's keys are good for other routes too.
	if rule.Guards != nil && rule.Guards.External != nil && outer != nil && outer.APIKey != nil {
		guards, external := *rule.Guards, *rule.Guards.External
		external.Withheld, guards.External = outer.APIKey.Header, &external
		rule.Guards = &guards
	}
	if rule.Retry != nil {
		winners[retry] = nil
	}
	rule.Destinations = t.tuned(rule.Destinations, winners)
	if c := winners[retry]; c != nil {
		spec := c.Spec.Retry
		rule.Retry = &model.Retry{Attempts: uint32(ptr.Deref(spec.Attempts, 0)), Backoff: policyDuration(spec.Backoff), MaxBackoff: policyDuration(spec.MaxBackoff)}
		for _, status := range spec.Statuses {
			rule.Retry.Statuses = append(rule.Retry.Statuses, uint32(status))
		}
		rule.TryTimeout = cmp.Or(rule.TryTimeout, policyDuration(spec.TryTimeout))
	}
	if c := winners[loadBalancer]; c != nil && c.tuning.Balancing == model.ConsistentHash {
		rule.Hash = &model.Hash{Header: lower(c.Spec.LoadBalancer.Header), Cookie: c.Spec.LoadBalancer.Cookie}
	}
	if c := winners[maxRequestBytes]; c != nil {
		rule.MaxRequestBytes = uint64(*c.Spec.MaxRequestBytes)
	}
	if c := winners[compression]; c != nil {
		rule.Encodings = c.Spec.Compression.Encodings
	}
	return &rule, nil
}

// rateLimits gives all that the claim covers the same ones. A nil claim has none.
func (c *policyAttachment) rateLimits() []*model.RateLimit {
	if c == nil {
		return nil
	}
	for i, spec := range c.Spec.RateLimits[len(c.limits):] {
		c.limits = append(c.limits, &model.RateLimit{
			Name: fmt.Sprintf("%s %d", c.target, i), Index: i,
			Requests: uint32(spec.Requests), Period: periods[spec.Per], ByAddress: spec.By == "ClientAddress", Header: lower(spec.Header),
		})
	}
	return c.limits
}

func (t *translation) applyStreamPolicies(a *attachment, l *listener) {
	winners := overlay(l.policies, a.policies, guardSections)
	own, closed := t.guards(winners)
	if a.closed = cmp.Or(a.closed, closed); a.closed != nil {
		a.forward = nil
	}
	a.forward = t.tuned(a.forward, winners)
	for _, guards := range []*model.Guards{l.guards, own} {
		if guards != nil && guards.Addresses != nil {
			a.addresses = append(a.addresses, guards.Addresses)
		}
	}
}

// tuned gives the backends a variant for each set of policies, so that one route's settings never touch another's traffic.
func (t *translation) tuned(destinations []model.Destination, winners effectivePolicies) []model.Destination {
	var from [loadBalancer + 1]model.Tuning
	var names []byte
	for s := retry; s <= loadBalancer; s++ {
		if c := winners[s]; c != nil {
			from[s], names = c.tuning, fmt.Appendln(names, s, c.ref)
		}
	}
	if names == nil {
		return destinations
	}
	tuning := from[circuitBreaker]
	tuning.RetryBudget, tuning.Outliers = from[retry].RetryBudget, from[outlierDetection].Outliers
	tuning.HealthCheck, tuning.Balancing = from[healthCheck].HealthCheck, from[loadBalancer].Balancing
	destinations = slices.Clone(destinations)
	for i, d := range destinations {
		destinations[i].Backend = t.variant(d.Backend, fmt.Sprintf("%.6x", sha256.Sum256(names)), func(b *model.Backend) { b.Tuning = tuning })
	}
	return destinations
}

// coverPort settles what a port's listeners cannot have apart: a listener's own policy goes before the Gateway's, and then the oldest.
func (t *translation) applyPortPolicies(port *model.Port, listeners []*listener) {
	var winners effectivePolicies
	for _, s := range []section{clientAddress, tracing} {
		var own []*policyAttachment
		for _, l := range listeners {
			if c := l.policies[s]; c != nil && c != t.policiesOfGateway[s] {
				own = append(own, c)
			}
		}
		slices.SortStableFunc(own, func(a, b *policyAttachment) int { return OldestFirst(a.TrafficPolicy, b.TrafficPolicy) })
		winners[s] = append(own, t.policiesOfGateway[s])[0]
		for _, c := range own {
			c.lose(s, winners[s])
		}
		for _, l := range listeners {
			if l.isHTTP() || s != tracing {
				l.policies[s] = winners[s]
			}
		}
	}
	if c := winners[clientAddress]; c != nil {
		port.ProxyProtocol, port.TrustedHops = c.Spec.ClientAddress.ProxyProtocol, uint32(c.Spec.ClientAddress.TrustedHops)
	}
	if c := winners[tracing]; c != nil {
		port.Tracing = c.tracing
	}
}
