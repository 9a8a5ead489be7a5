package translate

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

// A route is one of any kind, and what its rules come to.
type route struct {
	metav1.Object
	ref     Ref
	parents []gatewayv1.ParentReference
	// hosts is model.AnyHost where it names none.
	hosts []string

	// entries are for HTTP and gRPC.
	entries []routeMatch
	// streams are for TLS and TCP. What they come to depends on the listener.
	streams []gatewayv1.BackendRef

	rules      int
	dropped    []string
	unresolved *problem
	// sections are the names of its rules, and policies those that target the whole of it.
	sections []string
	policies effectivePolicies

	backendInputs []backendInput
	backends      []*model.Backend
	reusable      bool
}

// An entry is one match of one rule.
type routeMatch struct {
	model.Route
	// policies are those of its route and its rule.
	policies *effectivePolicies
	// rank orders entries: the greater is tried first.
	rank [6]int
}

func newRoute(object metav1.Object) *route {
	r := &route{Object: object}
	var kind Kind
	var hostnames []gatewayv1.Hostname
	switch o := object.(type) {
	case *gatewayv1.HTTPRoute:
		kind, r.parents, hostnames = KindHTTPRoute, o.Spec.ParentRefs, o.Spec.Hostnames
	case *gatewayv1.GRPCRoute:
		kind, r.parents, hostnames = KindGRPCRoute, o.Spec.ParentRefs, o.Spec.Hostnames
	case *gatewayv1.TLSRoute:
		kind, r.parents, hostnames = KindTLSRoute, o.Spec.ParentRefs, o.Spec.Hostnames
		for _, rule := range o.Spec.Rules {
			r.streams, r.sections = append(r.streams, rule.BackendRefs...), append(r.sections, string(ptr.Deref(rule.Name, "")))
		}
	case *gatewayv1.TCPRoute:
		kind, r.parents = KindTCPRoute, o.Spec.ParentRefs
		for _, rule := range o.Spec.Rules {
			r.streams, r.sections = append(r.streams, rule.BackendRefs...), append(r.sections, string(ptr.Deref(rule.Name, "")))
		}
	}
	r.ref, r.hosts = NewRef(kind, object), asStrings(hostnames)
	if len(r.hosts) == 0 {
		r.hosts = []string{model.AnyHost}
	}
	return r
}

func (t *translation) translateRules(r *route) {
	r.policies = t.policiesAt(r.ref, "")
	defer func() { t.checkSections(r.ref, r.sections) }()
	switch o := r.Object.(type) {
	case *gatewayv1.HTTPRoute:
		for _, rule := range o.Spec.Rules {
			matches, err := httpMatches(rule.Matches)
			t.addRule(r, rule, matches, err)
		}
	case *gatewayv1.GRPCRoute:
		for _, rule := range o.Spec.Rules {
			matches, err := grpcMatches(rule.Matches)
			t.addRule(r, asHTTPRule(rule), matches, err)
		}
	default:
		for _, name := range r.sections { // the schemas allow one rule
			r.policies = t.refine(r.policies, r.ref, name)
		}
		t.forward(r, true) // for its status, should it attach nowhere
	}
}

// addRule keeps the good matches of a bad rule, and fails them: its requests must not fall to some other rule.
func (t *translation) addRule(r *route, spec gatewayv1.HTTPRouteRule, matches []routeMatch, matchErr error) {
	name := string(ptr.Deref(spec.Name, ""))
	label, policies := cmp.Or(name, strconv.Itoa(r.rules)), t.refine(r.policies, r.ref, name)
	r.rules, r.sections = r.rules+1, append(r.sections, name)
	rule := &model.Rule{Name: string(r.ref.Kind) + "/" + r.ref.Namespace + "/" + r.ref.Name + "/" + label, GRPC: r.ref.Kind == KindGRPCRoute}
	if err := cmp.Or(matchErr, t.fillRule(r, rule, spec, matches)); err != nil {
		r.dropped = append(r.dropped, fmt.Sprintf("%s: %v", label, err))
		rule = &model.Rule{Name: rule.Name, GRPC: rule.GRPC}
	}
	for _, e := range matches {
		e.Rule, e.policies = rule, &policies
		r.entries = append(r.entries, e)
	}
}

// invalid says why no rule is left, and partlyInvalid which are not.
func (r *route) invalid() *problem {
	if len(r.dropped) == 0 || len(r.dropped) < r.rules {
		return nil
	}
	return problemf(gatewayv1.RouteReasonUnsupportedValue, "No rule is valid. Rule %s", strings.Join(r.dropped, "; rule "))
}

func (r *route) partlyInvalid() *problem {
	if len(r.dropped) == 0 {
		return nil
	}
	return problemf(gatewayv1.RouteReasonUnsupportedValue, "Dropped Rule %s", strings.Join(r.dropped, "; rule "))
}

func asStrings[S ~string](values []S) (plain []string) {
	for _, value := range values {
		plain = append(plain, string(value))
	}
	return plain
}
