package translate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// This file finds the fields of Gateway API that are set and have no effect.

// ignoredFields collects one sentence for each field.
type ignoredFields []string

func (f *ignoredFields) addIf(set bool, field, why string) {
	if set {
		*f = append(*f, fmt.Sprintf("%s is ignored, because %s", field, why))
	}
}

func (f *ignoredFields) problem() *problem {
	if len(*f) == 0 {
		return nil
	}
	return problemf(v1alpha1.ReasonFieldIgnored, "%s", strings.Join(*f, ". "))
}

const noDefaultGateways = "default Gateways are not supported. Name the Gateway in the route's parentRefs"

// WhyWithoutParent returns a message for a route that has no parentRefs, and therefore gets no status. It is otherwise empty.
func WhyWithoutParent(object metav1.Object) string {
	spec := commonSpecOf(object)
	switch {
	case routeKind(object) == "" || len(spec.ParentRefs) > 0:
		return ""
	case asksForDefault(spec.UseDefaultGateways):
		return "useDefaultGateways is ignored, because " + noDefaultGateways
	}
	return "The route has no parentRefs, so no Gateway serves it"
}

func asksForDefault(scope gatewayv1.GatewayDefaultScope) bool {
	return scope != "" && scope != gatewayv1.GatewayDefaultScopeNone
}

func ignoredInGateway(gateway *gatewayv1.Gateway, listeners []*listener) *problem {
	var fields ignoredFields
	fields.addIf(asksForDefault(gateway.Spec.DefaultScope), "defaultScope", noDefaultGateways)
	from, selector := allowedListenerNamespaces(gateway)
	fields.addIf(selector != nil && from != gatewayv1.NamespacesFromSelector, "allowedListeners.namespaces.selector", "from is not Selector")
	if tls := gateway.Spec.TLS; tls != nil && tls.Frontend != nil {
		for _, config := range tls.Frontend.PerPort {
			used := slices.ContainsFunc(listeners, func(l *listener) bool { return l.Port == config.Port && terminatesTLS(&l.Listener) })
			fields.addIf(!used, fmt.Sprint("tls.frontend.perPort for port ", config.Port), "no listener terminates TLS on that port")
		}
	}
	return fields.problem()
}

func ignoredInListener(spec *gatewayv1.Listener) *problem {
	var fields ignoredFields
	tls := ptr.Deref(spec.TLS, gatewayv1.ListenerTLSConfig{})
	options := slices.DeleteFunc(slices.Sorted(maps.Keys(tls.Options)), func(key gatewayv1.AnnotationKey) bool { return key == OptionUnreadField })
	fields.addIf(len(options) > 0, "tls.options", "Gatehouse has no option named "+joinWords(options, "or")+". Use the tls section of a TrafficPolicy")
	fields.addIf(len(tls.CertificateRefs) > 0 && !terminatesTLS(spec), "tls.certificateRefs", "the listener does not terminate TLS")
	from, selector := allowedRouteNamespaces(spec)
	fields.addIf(selector != nil && from != gatewayv1.NamespacesFromSelector, "allowedRoutes.namespaces.selector", "from is not Selector")
	return fields.problem()
}

func ignoredInTLSPolicy(policy *gatewayv1.BackendTLSPolicy) *problem {
	var fields ignoredFields
	options := slices.Sorted(maps.Keys(policy.Spec.Options))
	fields.addIf(len(options) > 0, "options", "Gatehouse has no option named "+joinWords(options, "or"))
	return fields.problem()
}

func ignoredInRoute(object metav1.Object) *problem {
	var fields ignoredFields
	fields.addIf(asksForDefault(commonSpecOf(object).UseDefaultGateways), "useDefaultGateways", noDefaultGateways)
	switch route := object.(type) {
	case *gatewayv1.HTTPRoute:
		for i := range route.Spec.Rules {
			fields.addHTTPRule(i, &route.Spec.Rules[i])
		}
	case *gatewayv1.GRPCRoute:
		for i, rule := range route.Spec.Rules {
			for _, match := range rule.Matches {
				addRepeatedHeaders(&fields, i, match.Headers, func(h gatewayv1.GRPCHeaderMatch) string { return string(h.Name) })
			}
		}
	}
	return fields.problem()
}

func (f *ignoredFields) addHTTPRule(index int, rule *gatewayv1.HTTPRouteRule) {
	for _, match := range rule.Matches {
		addRepeatedHeaders(f, index, match.Headers, func(h gatewayv1.HTTPHeaderMatch) string { return string(h.Name) })
	}
	if slices.ContainsFunc(rule.Filters, func(filter gatewayv1.HTTPRouteFilter) bool { return filter.RequestRedirect != nil }) {
		const why = "the rule redirects"
		f.addIf(rule.Timeouts != nil, fmt.Sprintf("rules[%d].timeouts", index), why)
		f.addIf(rule.Retry != nil, fmt.Sprintf("rules[%d].retry", index), why)
		for i, filter := range rule.Filters {
			f.addIf(filter.RequestMirror != nil || filter.RequestHeaderModifier != nil, fmt.Sprintf("rules[%d].filters[%d]", index, i), why)
		}
	}
}

// addRepeatedHeaders finds names that differ only in letter case, which the API server lets through.
func addRepeatedHeaders[T any](fields *ignoredFields, rule int, headers []T, nameOf func(T) string) {
	for i, header := range headers {
		if slices.ContainsFunc(headers[:i], func(earlier T) bool { return strings.EqualFold(nameOf(earlier), nameOf(header)) }) {
			fields.addIf(true, fmt.Sprintf("The second match on header %s in rules[%d]", nameOf(header), rule), "only the first one for a name counts")
		}
	}
}
