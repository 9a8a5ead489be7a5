package translate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// Read copies into an Input everything that the Gateway refers to. It makes each call to the listers at most once.
// The caller then fills in the Secrets and ConfigMaps that Input.DataRefs names.
// The parameters are those of the Gateway's class, or nil.
func Read(gateway *gatewayv1.Gateway, parameters *v1alpha1.GatewayClassParameters, listers Listers) *Input {
	r := reader{
		listers:         listers,
		trafficPolicies: map[Ref]*v1alpha1.TrafficPolicy{},
		tlsPolicies:     map[Ref]*gatewayv1.BackendTLSPolicy{},

		selectingPolicies: map[Ref][]*v1alpha1.TrafficPolicy{},
		followed:          map[*v1alpha1.TrafficPolicy]bool{},
		input: &Input{
			Secrets:      map[types.NamespacedName]*corev1.Secret{},
			ConfigMaps:   map[types.NamespacedName]*corev1.ConfigMap{},
			gateway:      gateway,
			grants:       referenceGrants{},
			namespaces:   namespaceLabels{},
			hasEndpoints: map[servicePort]bool{},
		},
	}
	input := r.input
	r.grants = newGrantIndex(input.grants)
	ref := NewRef(KindGateway, gateway)

	r.readParent(ref, gateway.Spec.Listeners)
	r.readListenerSets(ref)
	if client := clientCertificateRef(gateway); client != nil {
		r.needSecret(ref, *client)
	}

	slices.SortFunc(input.routes, compareRoutes)
	input.routes = slices.CompactFunc(input.routes, func(a, b *routeInput) bool { return a.ref == b.ref })
	input.services = make(map[types.NamespacedName]serviceInput, len(input.routes))
	if input.classPolicy = policyOfClass(parameters); input.classPolicy != nil {
		r.readReferencesOf(input.classPolicy)
	}
	input.gatewayPolicies = r.readTrafficPolicies(ref, gateway.Labels)
	for _, route := range input.routes {
		route.policies = r.readTrafficPolicies(route.ref, route.object.GetLabels())
		r.readBackends(route)
	}

	slices.SortFunc(input.DataRefs, compareRefs)
	input.DataRefs = slices.Compact(input.DataRefs)
	return input
}

// Load calls Read and then fills in the Secrets and ConfigMaps. It is for callers that have every object at hand.
func Load(gateway *gatewayv1.Gateway, parameters *v1alpha1.GatewayClassParameters, objects Objects) *Input {
	input := Read(gateway, parameters, objects)
	input.ServedKeyPair = objects.ServedKeyPair
	for _, ref := range input.DataRefs {
		if ref.Kind == KindSecret {
			if secret := objects.Secret(ref.NamespacedName); secret != nil {
				input.Secrets[ref.NamespacedName] = secret
			}
		} else if configMap := objects.ConfigMap(ref.NamespacedName); configMap != nil {
			input.ConfigMaps[ref.NamespacedName] = configMap
		}
	}
	return input
}

// reader follows references from a Gateway and records what it finds in input.
type reader struct {
	listers Listers
	input   *Input
	grants  *grantIndex
	// A policy with several targets is listed once for each, and can change in between. These maps keep the first version seen.
	trafficPolicies map[Ref]*v1alpha1.TrafficPolicy
	tlsPolicies     map[Ref]*gatewayv1.BackendTLSPolicy
	// selectingPolicies has the policies with a targetSelector for each kind and namespace.
	selectingPolicies map[Ref][]*v1alpha1.TrafficPolicy
	// followed has the policies whose references have been read.
	followed map[*v1alpha1.TrafficPolicy]bool
}

func (r *reader) readListenerSets(gateway Ref) {
	r.input.listenerSets = sortedOldestFirst(r.listers.ListenerSets(gateway))
	from, selector := allowedListenerNamespaces(r.input.gateway)
	for _, set := range r.input.listenerSets {
		if from == gatewayv1.NamespacesFromSelector {
			r.readNamespace(set.Namespace)
		}
		// The routes of a ListenerSet that is not allowed are still read, because they get a status.
		var listeners []gatewayv1.Listener
		if r.input.namespaces.allows(from, selector, gateway.Namespace, set.Namespace) {
			listeners = listenersOfSet(set)
		}
		r.readParent(NewRef(KindListenerSet, set), listeners)
	}
}

// readParent reads the certificate references and the routes of the Gateway or of one ListenerSet.
func (r *reader) readParent(parent Ref, listeners []gatewayv1.Listener) {
	usesSelector := false
	for i := range listeners {
		r.readListenerTLS(parent, &listeners[i])
		if from, _ := allowedRouteNamespaces(&listeners[i]); from == gatewayv1.NamespacesFromSelector {
			usesSelector = true
		}
	}
	objects := r.listers.Routes(parent)
	routes := make([]routeInput, len(objects))
	r.input.routes = slices.Grow(r.input.routes, len(objects))
	for i, object := range objects {
		routes[i] = routeInput{object: object, ref: NewRef(routeKind(object), object), created: object.GetCreationTimestamp().Unix()}
		r.input.routes = append(r.input.routes, &routes[i])
		if usesSelector {
			r.readNamespace(object.GetNamespace())
		}
	}
}

func (r *reader) readListenerTLS(parent Ref, listener *gatewayv1.Listener) {
	if !terminatesTLS(listener) {
		return
	}
	if listener.TLS != nil {
		for _, ref := range listener.TLS.CertificateRefs {
			r.needSecret(parent, ref)
		}
	}
	if validation := frontendValidation(r.input.gateway, listener.Port); validation != nil {
		r.needCABundles(NewRef(KindGateway, r.input.gateway), validation.CACertificateRefs)
	}
}

func (r *reader) readNamespace(name string) {
	if _, found := r.input.namespaces[name]; !found {
		r.input.namespaces[name] = r.listers.NamespaceLabels(name)
	}
}

func (r *reader) readBackends(route *routeInput) {
	forEachBackendRef(route.object, func(ref *gatewayv1.BackendObjectReference) {
		target := backendTarget(route.ref.Namespace, ref)
		if target.Kind != KindService {
			return
		}
		backend := backendInput{permitted: r.permitted(route.ref, target)}
		if backend.permitted {
			found := r.readService(target)
			backend.service = found.service
			backend.hasTLSPolicy = len(found.tlsPolicies) > 0
		}
		route.backends = append(route.backends, backend)
	})
}

func (r *reader) readService(ref Ref) serviceInput {
	found, known := r.input.services[ref.NamespacedName]
	if known {
		return found
	}
	found.service = r.listers.Service(ref.NamespacedName)
	if found.service != nil {
		found.tlsPolicies = firstVersions(KindBackendTLSPolicy, r.listers.BackendTLSPolicies(ref), r.tlsPolicies)
	}
	for _, policy := range found.tlsPolicies {
		r.needCABundles(NewRef(KindBackendTLSPolicy, policy), caCertificateRefs(policy))
	}
	r.input.services[ref.NamespacedName] = found
	return found
}

func (r *reader) readTrafficPolicies(target Ref, labels map[string]string) []*v1alpha1.TrafficPolicy {
	list := func(ref Ref) []*v1alpha1.TrafficPolicy {
		return firstVersions(KindTrafficPolicy, r.listers.TrafficPolicies(ref), r.trafficPolicies)
	}
	candidates, listed := r.selectingPolicies[target.AnyOfKind()]
	if !listed {
		candidates = list(target.AnyOfKind())
		r.selectingPolicies[target.AnyOfKind()] = candidates
	}
	policies := withSelecting(list(target), candidates, target, labels)
	for _, policy := range policies {
		if !r.followed[policy] {
			r.followed[policy] = true
			r.readReferencesOf(policy)
		}
	}
	return policies
}

func (r *reader) readReferencesOf(policy *v1alpha1.TrafficPolicy) {
	refs := referencesOf(&policy.Spec)
	for _, name := range refs.secrets {
		r.input.DataRefs = append(r.input.DataRefs, localRef(KindSecret, policy.Namespace, name))
	}
	for _, name := range refs.configMaps {
		r.input.DataRefs = append(r.input.DataRefs, localRef(KindConfigMap, policy.Namespace, name))
	}
	for _, service := range refs.services {
		if target := serviceTarget(policy.Namespace, service); r.permitted(NewRef(KindTrafficPolicy, policy), target) {
			r.readPolicyService(target, service.Port)
		}
	}
}

func (r *reader) readPolicyService(ref Ref, port int32) {
	if r.readService(ref).service == nil {
		return
	}
	key := servicePort{service: ref.NamespacedName, port: port}
	if _, found := r.input.hasEndpoints[key]; !found {
		r.input.hasEndpoints[key] = r.listers.HasEndpoints(ref.NamespacedName, port)
	}
}

func (r *reader) needSecret(from Ref, ref gatewayv1.SecretObjectReference) {
	target := secretTarget(from.Namespace, ref)
	if target.Kind == KindSecret && r.permitted(from, target) {
		r.input.DataRefs = append(r.input.DataRefs, target)
	}
}

func (r *reader) needCABundles(from Ref, refs []gatewayv1.ObjectReference) {
	for _, ref := range refs {
		target := resolve(from.Namespace, ref.Group, "", ref.Kind, ref.Namespace, ref.Name)
		if (target.Kind == KindSecret || target.Kind == KindConfigMap) && r.permitted(from, target) {
			r.input.DataRefs = append(r.input.DataRefs, target)
		}
	}
}

// permitted reads the ReferenceGrants that a reference needs, and reports whether the reference is allowed.
func (r *reader) permitted(from, to Ref) bool {
	if from.Namespace == to.Namespace {
		return true
	}
	if _, found := r.input.grants[to.Namespace]; !found {
		r.input.grants[to.Namespace] = r.listers.ReferenceGrants(to.Namespace)
	}
	return r.grants.permits(grantFor(from, to))
}

// firstVersions sorts a copy of the objects oldest first, and replaces each with the version in seen if there is one.
func firstVersions[T metav1.Object](kind Kind, objects []T, seen map[Ref]T) []T {
	sorted := sortedOldestFirst(objects)
	for i, object := range sorted {
		ref := NewRef(kind, object)
		if first, found := seen[ref]; found {
			sorted[i] = first
		} else {
			seen[ref] = object
		}
	}
	return sorted
}

func sortedOldestFirst[T metav1.Object](objects []T) []T {
	sorted := slices.Clone(objects)
	slices.SortFunc(sorted, OldestFirst)
	return sorted
}

// compareRoutes is OldestFirst for routes of mixed kinds.
func compareRoutes(a, b *routeInput) int {
	if a.created != b.created {
		return cmp.Compare(a.created, b.created)
	}
	if a.ref.Namespace != b.ref.Namespace {
		return cmp.Compare(a.ref.Namespace, b.ref.Namespace)
	}
	if a.ref.Name != b.ref.Name {
		return cmp.Compare(a.ref.Name, b.ref.Name)
	}
	return cmp.Compare(a.ref.Kind, b.ref.Kind)
}

func compareRefs(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}
