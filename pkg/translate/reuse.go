package translate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// routeCache holds the translated routes. The next translation may reuse an HTTPRoute as a whole, and the matches of any route.
// A reused route keeps the addresses of its rules, which lets pkg/envoy skip them as well.
type routeCache map[Ref]*route

// lookup returns the cached translation of a route, or nil if the route or one of its dependencies has changed.
func (c routeCache) lookup(in *routeInput) *route {
	r := c.withSameSpec(in)
	if r == nil || !r.reusable || !slices.Equal(r.backendInputs, in.backends) {
		return nil
	}
	if r.object != in.object {
		// Otherwise the version from before the write of its status would stay in memory beside the cached one.
		r = new(*r)
		r.object = in.object
	}
	return r
}

// withSameSpec returns the cached translation of a route whose own spec has not changed, or nil.
func (c routeCache) withSameSpec(in *routeInput) *route {
	if r := c[in.ref]; r != nil && sameSpec(r.object, in.object) {
		return r
	}
	return nil
}

// matchesOfRule returns the matches that the rule had in an earlier translation of the same spec. If that is nil, it calls parse.
// Checking their paths and expressions is the slowest part of a route, and depends on no policy or Service.
func matchesOfRule(earlier *route, index int, parse func() ([]routeMatch, error)) ([]routeMatch, error) {
	if earlier != nil {
		span := earlier.spans[index]
		return earlier.matches[span.start:span.end], span.err
	}
	matches, err := parse()
	for i := range matches {
		matches[i].impossible = whyImpossible(matches[i].Match)
	}
	return matches, err
}

// isReusable reports whether the route is an HTTPRoute that no policy targets, directly or through a Service, and that shares no Service with a GRPCRoute.
// Translating a route that has policies also computes their status, so it is never skipped.
func isReusable(in *routeInput, grpc sets.Set[*corev1.Service]) bool {
	return in.ref.Kind == KindHTTPRoute && len(in.policies) == 0 &&
		!slices.ContainsFunc(in.backends, func(b backendInput) bool { return b.hasTLSPolicy || grpc.Has(b.service) })
}

// sameSpec reports whether two versions of an object are known to have the same spec.
// An object that does not come from an API server has no UID or generation, and matches only itself.
func sameSpec(a, b metav1.Object) bool {
	return a == b || a.GetUID() != "" && a.GetUID() == b.GetUID() && a.GetGeneration() != 0 && a.GetGeneration() == b.GetGeneration()
}

// grpcServices returns the Services of GRPCRoutes. Such a route changes its backends in place (see allowHTTP2).
func grpcServices(routes []*routeInput) sets.Set[*corev1.Service] {
	services := sets.New[*corev1.Service]()
	for _, in := range routes {
		for _, backend := range in.backends {
			if in.ref.Kind == KindGRPCRoute && backend.service != nil {
				services.Insert(backend.service)
			}
		}
	}
	return services
}
