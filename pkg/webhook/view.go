package webhook

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/dependencies"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// These limits keep a review fast on a Gateway of any size. What they leave out still shows in the object's status.
const (
	maxFocus      = 50
	maxNeighbours = 100
)

// A narrowView shows the caches with the subject in place of its stored version, and without what cannot affect its status.
type narrowView struct {
	dependencies.Reader
	subject metav1.Object
	// stored is the subject's version from before an update, or nil.
	stored metav1.Object
	focus  []metav1.Object
}

func (v *narrowView) inFocus(ref translate.Ref) bool {
	return slices.ContainsFunc(v.focus, func(object metav1.Object) bool {
		return object.GetName() == ref.Name && translate.RefTo(object) == ref
	})
}

// Routes adds the routes that can take a host name or a request from a subject that is a route.
func (v *narrowView) Routes(parent translate.Ref) (routes []metav1.Object) {
	for _, object := range v.focus {
		if slices.Contains(translate.ParentsOfRoute(object), parent) {
			routes = append(routes, object)
		}
	}
	if len(routes) == 0 || routes[0] != v.subject {
		return routes
	}
	subject := translate.RefTo(v.subject)
	neighbours := slices.DeleteFunc(v.Reader.Routes(parent), func(route metav1.Object) bool {
		return !translate.ShareHosts(v.subject, route) || route.GetName() == subject.Name && translate.RefTo(route) == subject
	})
	return slices.Concat(routes, claimsOf(v.stored), oldest(neighbours, maxNeighbours))
}

// claimsOf returns a copy of a stored route without rules. Its status holds its host names for the new version, as the operator's memory would.
func claimsOf(stored metav1.Object) []metav1.Object {
	switch route := stored.(type) {
	case *gatewayv1.HTTPRoute:
		stored = &gatewayv1.HTTPRoute{ObjectMeta: route.ObjectMeta, Status: route.Status,
			Spec: gatewayv1.HTTPRouteSpec{CommonRouteSpec: route.Spec.CommonRouteSpec, Hostnames: route.Spec.Hostnames}}
	case *gatewayv1.GRPCRoute:
		stored = &gatewayv1.GRPCRoute{ObjectMeta: route.ObjectMeta, Status: route.Status,
			Spec: gatewayv1.GRPCRouteSpec{CommonRouteSpec: route.Spec.CommonRouteSpec, Hostnames: route.Spec.Hostnames}}
	case *gatewayv1.TLSRoute:
		stored = route.DeepCopy()
	default:
		return nil
	}
	// No object can have this name. It sorts after the subject's, so the subject wins every tie.
	stored.SetName(stored.GetName() + " (stored)")
	return []metav1.Object{stored}
}

func (v *narrowView) ListenerSets(gateway translate.Ref) (sets []*gatewayv1.ListenerSet) {
	for _, set := range v.Reader.ListenerSets(gateway) {
		ref := translate.NewRef(translate.KindListenerSet, set)
		if !slices.ContainsFunc(v.focus, func(route metav1.Object) bool { return slices.Contains(translate.ParentsOfRoute(route), ref) }) {
			continue
		}
		set = set.DeepCopy()
		for _, listener := range set.Spec.Listeners {
			v.dropUnusedCertificates(listener.Hostname, listener.TLS)
		}
		sets = append(sets, set)
	}
	return sets
}

func (v *narrowView) gateway(gateway *gatewayv1.Gateway) *gatewayv1.Gateway {
	gateway = gateway.DeepCopy()
	for _, listener := range gateway.Spec.Listeners {
		v.dropUnusedCertificates(listener.Hostname, listener.TLS)
	}
	return gateway
}

// dropUnusedCertificates spares the review from parsing keys. Only the subject's own host names are compared with certificates.
func (v *narrowView) dropUnusedCertificates(hostname *gatewayv1.Hostname, tls *gatewayv1.ListenerTLSConfig) {
	if policy, isPolicy := v.subject.(*v1alpha1.TrafficPolicy); isPolicy && policy.Spec.TLS != nil {
		return // its ciphers must suit the keys
	}
	_, hostnames := translate.ParentRefsAndHostnames(v.subject)
	if tls != nil && (len(hostnames) == 0 || hostname != nil && !translate.ListsHost(v.subject, string(*hostname))) {
		tls.CertificateRefs = nil
	}
}

func (v *narrowView) TrafficPolicies(target translate.Ref) []*v1alpha1.TrafficPolicy {
	selectsInOwnNamespace := target.Name == translate.AnyName && target.Namespace == v.subject.GetNamespace()
	if target.Kind != translate.KindGateway && !selectsInOwnNamespace && !v.inFocus(target) {
		return nil
	}
	return withSubject(v.Reader.TrafficPolicies(target), v.subject, target, translate.ReferencesOfPolicy)
}

func (v *narrowView) BackendTLSPolicies(service translate.Ref) []*gatewayv1.BackendTLSPolicy {
	return withSubject(v.Reader.BackendTLSPolicies(service), v.subject, service, translate.TargetsOfTLSPolicy)
}

// withSubject replaces the subject's stored version among the policies of a target, if the subject is such a policy.
func withSubject[T metav1.Object](policies []T, subject metav1.Object, target translate.Ref, targetsOf func(T) []translate.Ref) []T {
	policy, isPolicy := subject.(T)
	if !isPolicy {
		return policies
	}
	policies = slices.DeleteFunc(policies, func(stored T) bool { return translate.RefTo(stored) == translate.RefTo(policy) })
	if slices.Contains(targetsOf(policy), target) {
		policies = append(policies, policy)
	}
	return policies
}

// onlyPolicy lists one TrafficPolicy, and nothing else.
type onlyPolicy struct {
	translate.Listers
	policy *v1alpha1.TrafficPolicy
}

func (o onlyPolicy) TrafficPolicies(target translate.Ref) []*v1alpha1.TrafficPolicy {
	return withSubject(nil, o.policy, target, translate.ReferencesOfPolicy)
}
