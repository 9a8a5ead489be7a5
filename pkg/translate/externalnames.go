package translate

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// reasonExternalNameRefused is the reason of ResolvedRefs for an ExternalName Service whose name is not allowed.
const reasonExternalNameRefused = gatewayv1.RouteReasonInvalidKind

// ExternalNames are the DNS names that ExternalName Services may have as backends.
// A wildcard such as "*.example.com" matches one or more labels before its suffix.
type ExternalNames []string

// Add parses a comma-separated list, as the flag gives it.
func (n *ExternalNames) Add(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		pattern := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(item)), ".")
		lastLabel := pattern[strings.LastIndexByte(pattern, '.')+1:]
		if len(validation.IsDNS1123Subdomain(strings.TrimPrefix(pattern, "*."))) > 0 || strings.Trim(lastLabel, "0123456789") == "" {
			return fmt.Errorf("%q is neither a DNS name nor a wildcard such as *.example.com", item)
		}
		*n = append(*n, pattern)
	}
	return nil
}

// Allows reports whether one of the names or wildcards matches the name.
func (n ExternalNames) Allows(name string) bool {
	return slices.ContainsFunc(n, func(pattern string) bool { return hostMatches(pattern, name) })
}

// ExternalNameOf returns the DNS name of an ExternalName Service without a trailing dot. It is empty for any other Service, or nil.
func ExternalNameOf(service *corev1.Service) string {
	if service == nil || service.Spec.Type != corev1.ServiceTypeExternalName {
		return ""
	}
	return strings.TrimSuffix(service.Spec.ExternalName, ".")
}

func (n ExternalNames) check(ref Ref, service *corev1.Service) *problem {
	if service.Spec.Type != corev1.ServiceTypeExternalName {
		return nil
	}
	name := ExternalNameOf(service)
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return problemf(reasonExternalNameRefused, "%s has the externalName %q, which is not a DNS name", ref, name)
	}
	if !n.Allows(name) {
		return problemf(reasonExternalNameRefused,
			"%s has the externalName %s, which the operator's flag --allowed-external-names does not list", ref, name)
	}
	return nil
}

// ExternalNamesInStatus infers the allowed names from the status of routes and policies, for a caller that does not know
// the operator's flags. A name counts as allowed unless every object that refers to it reports a refusal.
func (in *Input) ExternalNamesInStatus() ExternalNames {
	allowed := sets.New[string]()
	addPolicies := func(policies []*v1alpha1.TrafficPolicy) {
		for _, policy := range policies {
			if slices.ContainsFunc(policy.Status.Ancestors, func(a v1alpha1.AncestorStatus) bool { return reportsRefusal(a.Conditions) }) {
				continue
			}
			for _, ref := range referencesOf(&policy.Spec).services {
				allowed.Insert(ExternalNameOf(in.services[serviceTarget(policy.Namespace, ref).NamespacedName].service))
			}
		}
	}
	addPolicies(in.gatewayPolicies)
	for _, route := range in.routes {
		addPolicies(route.policies)
		if slices.ContainsFunc(RouteStatusOf(route.object).Parents, func(p gatewayv1.RouteParentStatus) bool { return reportsRefusal(p.Conditions) }) {
			continue
		}
		for _, backend := range route.backends {
			allowed.Insert(ExternalNameOf(backend.service))
		}
	}
	return sets.List(allowed.Delete(""))
}

func reportsRefusal(conditions []metav1.Condition) bool {
	resolved := meta.FindStatusCondition(conditions, string(gatewayv1.RouteConditionResolvedRefs))
	return resolved != nil && resolved.Reason == string(reasonExternalNameRefused)
}
