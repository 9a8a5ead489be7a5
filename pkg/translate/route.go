package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/model"
)

// route is a translated route of any kind, before it is attached to listeners.
// It is not modified after translateRoutes returns, because later Results may share it.
type route struct {
	object     metav1.Object
	ref        Ref
	parentRefs []gatewayv1.ParentReference
	// hosts has the single element model.AnyHost if the route lists no host names.
	hosts []string
	// backendInputs is the state of the Services that the route was translated from.
	backendInputs []backendInput
	// hasPolicies reports whether a TrafficPolicy targets the route or one of its rules.
	hasPolicies bool
	unresolved  *problem
	ignored     *problem
	// reusable is what isReusable reported when the route was translated.
	reusable bool
	// servicePorts are those that the route forwards to. tlsMarks has what marks some of them as using TLS.
	servicePorts []model.ServicePort
	tlsMarks     map[model.ServicePort]string

	// These are for an HTTPRoute or a GRPCRoute. invalidRules describes each rule that is not valid.
	matches      []routeMatch
	spans        []matchSpan
	invalidRules []string
	// emptyRules are the valid rules that neither forward nor redirect.
	emptyRules []*model.Rule

	// stream is set for a TLSRoute, a TCPRoute or a UDPRoute.
	stream *streamRule

	// refused is set on a copy of a route that does not fit in memory. The copy is a placeholder, unless it is omitted.
	refused *problem
	omitted bool
}

// matchSpan locates the valid matches of one rule among those of its route. err is that of the first invalid one.
type matchSpan struct {
	start, end int
	err        error
}

// routeMatch is one match of one rule of an HTTPRoute or a GRPCRoute.
type routeMatch struct {
	model.Route
	// policies are those that target the rule or its route.
	policies *effectivePolicies
	rank     matchRank
	// impossible is set if no request can meet the match.
	impossible *problem
	// namespace is that of the route.
	namespace string
	// matchCost and ruleCost are those of one copy, before policies are applied.
	matchCost, ruleCost budget.Cost
}

// streamRule is the rule of a TLSRoute, a TCPRoute or a UDPRoute. The listener decides which of its two sets of backends is used.
type streamRule struct {
	originate, passthrough streamBackends
	policies               effectivePolicies
	// udpRoute is the namespace/name of a UDPRoute, and otherwise empty.
	udpRoute string
	// closed is why an access rule of the route cannot be applied.
	closed *problem
}

type streamBackends struct {
	destinations []model.Destination
	grants       []model.Grant
	unresolved   *problem
}

// translateRoutes translates the routes that previous does not have, and returns all routes in the order of inputs.
func translateRoutes(
	inputs []*routeInput, previous routeCache, backends *backendResolver, policies *policyResolver, costs *budget.RouteCosts,
) ([]*route, routeCache) {
	next := make(routeCache, len(inputs))
	grpc := grpcServices(inputs)
	routes := make([]*route, len(inputs))
	for i, in := range inputs {
		reusable := isReusable(in, grpc)
		if reusable {
			routes[i] = previous.lookup(in)
		}
		if routes[i] == nil {
			routes[i] = translateRoute(in, previous.withSameSpec(in), backends, policies.forTarget(in.ref, in.object.GetLabels(), in.policies))
			routes[i].setCosts(costs)
			routes[i].reusable = reusable
		}
		next[in.ref] = routes[i]
	}
	return routes, next
}

// translateRoute takes the matches from earlier, which is a translation of the same spec or nil.
func translateRoute(in *routeInput, earlier *route, resolver *backendResolver, policies targetPolicies) *route {
	parentRefs, hostnames := ParentRefsAndHostnames(in.object)
	r := &route{
		object:        in.object,
		ref:           in.ref,
		parentRefs:    parentRefs,
		hosts:         hostsOf(hostnames),
		backendInputs: in.backends,
		hasPolicies:   len(in.policies) > 0,
		ignored:       ignoredInRoute(in.object),
	}

	backends := &routeBackends{resolver: resolver, route: r.ref, mode: originateTLS}
	var ruleNames []string
	addRule := func(spec *gatewayv1.HTTPRouteRule, matches []routeMatch, matchErr error) {
		name := string(ptr.Deref(spec.Name, ""))
		ruleNames = append(ruleNames, name)
		r.addRule(spec, matches, matchErr, backends, policies.forSectionName(name))
	}
	switch object := in.object.(type) {
	case *gatewayv1.HTTPRoute:
		for i := range object.Spec.Rules {
			matches, err := matchesOfRule(earlier, i, func() ([]routeMatch, error) { return httpMatches(object.Spec.Rules[i].Matches) })
			addRule(&object.Spec.Rules[i], matches, err)
		}
		r.unresolved = backends.unresolved
	case *gatewayv1.GRPCRoute:
		for i, rule := range object.Spec.Rules {
			matches, err := matchesOfRule(earlier, i, func() ([]routeMatch, error) { return grpcMatches(rule.Matches) })
			addRule(new(asHTTPRule(rule)), matches, err)
		}
		r.unresolved = backends.unresolved
	default:
		var refs []gatewayv1.BackendRef
		refs, ruleNames = streamRules(object)
		r.stream = &streamRule{
			originate:   resolveStreamBackends(r.ref, refs, originateTLS, resolver),
			passthrough: resolveStreamBackends(r.ref, refs, passthroughTLS, resolver),
			policies:    policies.forSectionName(cmp.Or(ruleNames...)),
		}
		// Only older CRDs allow several rules. Nothing tells their traffic apart, so the policies of one would not hold for it.
		for _, name := range ruleNames {
			if len(ruleNames) > 1 && name != "" && policies.oldestWins(name) != (effectivePolicies{}) {
				r.stream.closed = problemf(v1alpha1.ReasonPolicyInvalid, "A policy targets rule %s, but all rules of the route share their traffic", name)
			}
		}
		if r.ref.Kind == KindUDPRoute {
			r.stream.udpRoute = r.ref.NamespacedName.String()
			r.stream.closed = cmp.Or(udpRestriction(r.ref.String()).drop(&r.stream.policies, &effectivePolicies{}), r.stream.closed)
		}
		// These problems do not depend on the listener, so they are reported even if the route attaches to none.
		r.unresolved = r.stream.passthrough.unresolved
	}
	if r.hasPolicies {
		r.addSignInMatches()
	}
	policies.checkSectionNames(ruleNames)
	for _, match := range r.matches {
		r.addServicePorts(match.Rule.Destinations, resolver)
	}
	if r.stream != nil {
		r.addServicePorts(r.stream.passthrough.destinations, resolver)
	}
	return r
}

func (r *route) addServicePorts(destinations []model.Destination, resolver *backendResolver) {
	for _, d := range destinations {
		if d.Backend == nil || slices.Contains(r.servicePorts, d.Backend.Name.ServicePort) {
			continue
		}
		name := d.Backend.Name.ServicePort
		r.servicePorts = append(r.servicePorts, name)
		port, _ := FindPort(resolver.services[types.NamespacedName{Namespace: name.Namespace, Name: name.Name}].service, name)
		if mark := tlsMarkOf(port); mark != "" {
			if r.tlsMarks == nil {
				r.tlsMarks = map[model.ServicePort]string{}
			}
			r.tlsMarks[name] = mark
		}
	}
}

// rulePrefix starts the name of each rule of the route.
func rulePrefix(route Ref) string {
	return string(route.Kind) + "/" + route.Namespace + "/" + route.Name + "/"
}

// HasRuleOf searches sorted names of rules for one of the route or the Ingress. A Ref with AnyName stands for all of its kind in its namespace.
func HasRuleOf(rules []string, route Ref) bool {
	prefix := rulePrefix(route)
	if route.Name == AnyName {
		prefix = strings.TrimSuffix(prefix, AnyName+"/")
	}
	i, _ := slices.BinarySearch(rules, prefix)
	return i < len(rules) && strings.HasPrefix(rules[i], prefix)
}

// addRule keeps the valid matches of an invalid rule and makes them fail. Their requests must not fall through to another rule.
func (r *route) addRule(
	spec *gatewayv1.HTTPRouteRule, matches []routeMatch, matchErr error, backends *routeBackends, policies effectivePolicies,
) {
	label := cmp.Or(string(ptr.Deref(spec.Name, "")), strconv.Itoa(len(r.spans)))
	r.spans = append(r.spans, matchSpan{start: len(r.matches), end: len(r.matches) + len(matches), err: matchErr})

	rule, err := translateRule(spec, matches, backends)
	err = cmp.Or(matchErr, err)
	if err != nil {
		r.invalidRules = append(r.invalidRules, fmt.Sprintf("%s: %v", label, err))
		rule = &model.Rule{}
	} else if len(rule.Destinations) == 0 && rule.Redirect == nil {
		r.emptyRules = append(r.emptyRules, rule)
	}
	rule.Name = rulePrefix(r.ref) + label
	rule.GRPC = r.ref.Kind == KindGRPCRoute
	for _, match := range matches {
		match.Rule = rule
		r.addMatch(match, &policies)
	}
}

func (r *route) addMatch(match routeMatch, policies *effectivePolicies) {
	match.policies = policies
	match.namespace = r.ref.Namespace
	r.matches = append(r.matches, match)
}

func (r *route) setCosts(costs *budget.RouteCosts) {
	for i := range r.matches {
		match := &r.matches[i]
		match.matchCost = costs.Match(match.Match)
		match.ruleCost = costs.Rule(match.Route, budget.PortTraits{})
	}
}

func resolveStreamBackends(route Ref, refs []gatewayv1.BackendRef, mode tlsMode, resolver *backendResolver) streamBackends {
	backends := routeBackends{resolver: resolver, route: route, mode: mode}
	var resolved streamBackends
	for _, ref := range refs {
		destination, grants := backends.destination(ref)
		if destination.Weight > 0 {
			resolved.destinations = append(resolved.destinations, destination)
			resolved.grants = append(resolved.grants, grants...)
		}
	}
	resolved.unresolved = backends.unresolved
	return resolved
}

func (r *route) hasHostnames() bool { return r.hosts[0] != model.AnyHost }

// invalid returns a problem if the route does not fit in memory, or if none of its rules is valid.
func (r *route) invalid() *problem {
	if r.refused != nil {
		return r.refused
	}
	if len(r.invalidRules) == 0 || len(r.invalidRules) < len(r.spans) {
		return nil
	}
	return problemf(gatewayv1.RouteReasonUnsupportedValue, "No rule is valid. Rule %s", strings.Join(r.invalidRules, "; rule "))
}

// partiallyInvalid returns a problem if any rule is not valid. Gateway API requires the prefix "Dropped Rule".
func (r *route) partiallyInvalid() *problem {
	if len(r.invalidRules) == 0 {
		return nil
	}
	return problemf(gatewayv1.RouteReasonUnsupportedValue, "Dropped Rule %s", strings.Join(r.invalidRules, "; rule "))
}

func asStrings[S ~string](values []S) []string {
	var converted []string
	for _, value := range values {
		converted = append(converted, string(value))
	}
	return converted
}
