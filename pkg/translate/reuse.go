package translate

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/model"
)

// routeCache holds the translated HTTPRoutes and backends that the next translation may reuse.
// Reuse keeps their addresses, which lets pkg/envoy skip them as well.
type routeCache struct {
	httpRoutes map[types.NamespacedName]*route
	backends   map[model.BackendName]*model.Backend
}

// lookup returns the cached translation of a route, or nil if the route or one of its dependencies has changed.
func (c routeCache) lookup(in *routeInput) *route {
	if !isReusable(in) {
		return nil
	}
	cached := c.httpRoutes[in.ref.NamespacedName]
	if cached == nil || !sameSpec(cached.Object, in.object) || !slices.Equal(cached.backendInputs, in.backends) {
		return nil
	}
	return cached
}

// isReusable reports whether the route is an HTTPRoute that no policy targets, directly or through a Service.
// Translating any other route also computes the status of its policies, so it is never skipped.
func isReusable(in *routeInput) bool {
	return in.ref.Kind == KindHTTPRoute && len(in.policies) == 0 &&
		!slices.ContainsFunc(in.backends, func(b backendInput) bool { return b.hasTLSPolicy })
}

// sameSpec reports whether two versions of an object are known to have the same spec.
// An object that does not come from an API server has no UID or generation, and matches only itself.
func sameSpec(a, b metav1.Object) bool {
	return a == b || a.GetUID() != "" && a.GetUID() == b.GetUID() && a.GetGeneration() != 0 && a.GetGeneration() == b.GetGeneration()
}

// hasGRPCRoute reports whether reuse must be turned off. A GRPCRoute changes the HTTP version of its backends
// in place, which affects every route that shares them.
func hasGRPCRoute(routes []*routeInput) bool {
	return slices.ContainsFunc(routes, func(in *routeInput) bool { return in.ref.Kind == KindGRPCRoute })
}

// register adds a backend, and returns the previous translation's pointer instead if the two are equal.
func (t *translation) register(backend *model.Backend) *model.Backend {
	if previous := t.last.backends[backend.Name]; reflect.DeepEqual(previous, backend) {
		backend = previous
	}
	t.backends[backend.Name] = backend
	return backend
}

func (t *translation) translateRoutes() {
	httpRoutes := make(map[types.NamespacedName]*route, len(t.input.routes))
	t.routes = make([]*route, len(t.input.routes))
	for i, in := range t.input.routes {
		r := t.last.lookup(in)
		if r == nil {
			r = newRoute(in.object)
			r.reusable = isReusable(in)
			r.backendInputs = in.backends
			t.targeting[r.ref] = in.policies
			t.translateRules(r)
		} else {
			for _, backend := range r.backends {
				t.backends[backend.Name] = backend
			}
		}
		if r.reusable {
			httpRoutes[r.ref.NamespacedName] = r
		}
		t.routes[i] = r
	}
	if !hasGRPCRoute(t.input.routes) {
		t.routeCache = routeCache{httpRoutes: httpRoutes, backends: t.backends}
	}
}
