package translate

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

// Outline maps the parts of a model back to the Kubernetes objects that they come from. The plugin shows it to users.
type Outline struct {
	// Listeners leaves out those that lost a conflict or have an unsupported port or protocol.
	Listeners []OutlinedListener
	// Unattached are the HTTPRoutes and GRPCRoutes that name the Gateway or a ListenerSet, but are on none of Listeners.
	Unattached []OutlinedRoute
	// Unreachable says why a rule gets no request at all, by the rule's name.
	Unreachable map[string]string
}

// OutlinedListener is a listener of a Gateway or of a ListenerSet.
type OutlinedListener struct {
	Parent     Ref
	Name, Host string
	Port       uint32
	UDP        bool
	// Problem is why the listener serves no traffic, or empty.
	Problem string
	// Certificate is nil unless the listener terminates TLS.
	Certificate CertificateNames
	// Warnings are the messages about fields that have no effect.
	Warnings []string
	Policies []AppliedSection
	// Routes is sorted oldest first.
	Routes []OutlinedRoute
}

// OutlinedRoute is a route on one listener.
type OutlinedRoute struct {
	Ref   Ref
	Hosts []string
	// Problem is why some or all of the route's traffic fails, or empty.
	Problem string
	// Warnings are the messages about backends that expect TLS, and about fields that have no effect.
	Warnings []string
	Matches  []OutlinedMatch
	// Policies is set only for a TLSRoute, a TCPRoute or a UDPRoute, which has no matches.
	Policies []AppliedSection
}

// OutlinedMatch is one match of one rule. Its Route compares equal to the one in the model.
type OutlinedMatch struct {
	model.Route
	Policies []AppliedSection
	rank     matchRank
}

// AppliedSection is a section of a TrafficPolicy that is in effect.
type AppliedSection struct {
	Policy  Ref
	Section string
}

// Advantage describes why m takes precedence over other. It returns the empty string if they have equal precedence.
func (m OutlinedMatch) Advantage(other OutlinedMatch) string {
	if m.Rule.SignIn && !other.Rule.SignIn {
		return "the callback or logout path of its oidc policy"
	}
	criteria := httpRankCriteria
	if m.Rule.GRPC {
		criteria = grpcRankCriteria
	}
	for i := range m.rank {
		if m.rank[i] != other.rank[i] {
			return criteria[i]
		}
	}
	return ""
}

// Outline describes the result in terms of listeners, routes and policies.
func (r *Result) Outline() Outline {
	outline := Outline{Unreachable: map[string]string{}}
	for rule, cause := range r.unreachable {
		outline.Unreachable[rule] = cause.message
	}
	attached := map[*route]bool{}
	for _, l := range listenersOf(r.parents()) {
		if !l.ownsHost {
			continue
		}
		outline.Listeners = append(outline.Listeners, outlineListener(l))
		for _, a := range l.routes {
			attached[a.route] = true
		}
	}
	for _, route := range r.routes {
		if !attached[route] && len(route.matches) > 0 {
			outline.Unattached = append(outline.Unattached, outlineUnattached(route, r.Verdicts[route.ref]))
		}
	}
	return outline
}

func outlineUnattached(r *route, status ObjectStatus) OutlinedRoute {
	outlined := OutlinedRoute{Ref: r.ref, Hosts: r.hosts, Problem: "The route's listener is not valid"}
	if accepted := status.Parents[0].Conditions[0]; accepted.Status != metav1.ConditionTrue {
		outlined.Problem = accepted.Message
	}
	for _, match := range r.matches {
		outlined.Matches = append(outlined.Matches, OutlinedMatch{Route: match.Route})
	}
	return outlined
}

func outlineListener(l *listener) OutlinedListener {
	outlined := OutlinedListener{
		Parent:   l.parent.ref,
		Name:     string(l.Name),
		Host:     l.host,
		Port:     uint32(l.Port),
		UDP:      l.protocol == model.UDP,
		Problem:  messageOf(l.unusable, l.closed),
		Policies: l.appliedSections(l.policies, effectivePolicies{}),

		Certificate: l.certificateNames,
		Warnings:    messagesOf(ignoredInListener(&l.Listener)),
	}
	for i := range l.routes {
		outlined.Routes = append(outlined.Routes, outlineRoute(&l.routes[i], l))
	}
	return outlined
}

func outlineRoute(attached *attachedRoute, l *listener) OutlinedRoute {
	r := attached.route
	outlined := OutlinedRoute{
		Ref:      r.ref,
		Hosts:    attached.hosts,
		Problem:  messageOf(attached.closed, r.partiallyInvalid(), attached.unresolved()),
		Warnings: messagesOf(attached.cleartext(l), r.ignored),
	}
	if r.stream != nil {
		outlined.Policies = l.appliedSections(l.policies, r.stream.policies)
	}
	for i, match := range attached.matches {
		original := r.matches[i].Rule
		policies := l.appliedSections(l.policies.forRule(original), match.policies.forRule(original))
		outlined.Matches = append(outlined.Matches, OutlinedMatch{Route: match.Route, Policies: policies, rank: match.rank})
	}
	return outlined
}

// appliedSections lists the listener's access rules first, because a request passes them before the route's.
func (l *listener) appliedSections(own, route effectivePolicies) []AppliedSection {
	var applied []AppliedSection
	add := func(attachment *policyAttachment) {
		if attachment != nil {
			applied = append(applied, AppliedSection{Policy: attachment.policy.ref, Section: attachment.section().name})
		}
	}
	for i, attachment := range own.onlyAccessRules() {
		if attachment != nil && attachment != l.ofClass[i] {
			add(l.ofClass[i])
		}
		add(attachment)
	}
	for i, inherited := range own.withoutAccessRules() {
		add(cmp.Or(route[i], inherited))
	}
	return slices.Compact(applied)
}
