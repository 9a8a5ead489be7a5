// Package translate turns a Gateway and what is attached to it into a model and statuses. It is pure.
//
// Whatever Envoy could reject is refused here, in the status of the one object that has it: Envoy
// would reject everybody's routes with it.
package translate

import (
	"cmp"
	"net/netip"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// A Result is what one Gateway comes to.
type Result struct {
	Ports []model.Port
	// Infrastructure is for the instance's children.
	Labels, Annotations map[string]string
	// Addresses are those that the Gateway asks for.
	Addresses []netip.Addr
	// Verdicts are on the routes and policies.
	Verdicts map[Ref]ObjectStatus
	// RecheckAt is when time alone changes the result, or zero.
	RecheckAt time.Time

	gateway *parent
	sets    []*parent
	routes  []*route
	// These are about the Gateway's references outside its listeners.
	unresolved, expiring *problem
	// policiesOfGateway are those that target the whole of it.
	policiesOfGateway effectivePolicies
	insecure          bool

	routeCache routeCache
	keyPairs   memo[*corev1.Secret, parsedKeyPair]
	bundles    memo[metav1.Object, parsedBundle]
	// served are the pairs that the last run chose. One may have been in no configuration, as for a listener with no route.
	served memo[Ref, parsedKeyPair]
}

// An ObjectStatus is one Gateway's part of an object's status.
type ObjectStatus struct {
	UID        types.UID
	Generation int64
	Parents    []ParentStatus
}

// Equal goes by the generation for what the object itself says.
func (v ObjectStatus) Equal(other ObjectStatus) bool {
	return v.UID == other.UID && v.Generation == other.Generation && slices.EqualFunc(v.Parents, other.Parents, func(a, b ParentStatus) bool {
		return slices.Equal(a.Conditions, b.Conditions) && (a.Ref == b.Ref || reflect.DeepEqual(a.Ref, b.Ref))
	})
}

// A ParentStatus is an entry for one parent of a route, or one ancestor of a policy.
type ParentStatus struct {
	Ref        gatewayv1.ParentReference
	Conditions []metav1.Condition
}

// A translation is one run of Translate.
type translation struct {
	*Result
	input     *Input
	last      routeCache
	targeting map[Ref][]*v1alpha1.TrafficPolicy
	now       time.Time
	spec      *gatewayv1.GatewaySpec

	backends map[model.BackendName]*model.Backend
	policies map[Ref]*policy
	guardsOf map[effectivePolicies]*model.Guards
	// client is what the proxies show to backends.
	client       *model.KeyPair
	clientGrants []model.Grant
}

// Translate computes the model and the statuses of a Gateway. It does not fail: invalid input is reported in the statuses.
//
// It is pure, and changes neither input nor previous. previous is the last Result for the same Gateway, or nil.
// It supplies the last good key pairs, parsed certificates, and the rules of HTTPRoutes that have not changed.
func Translate(input *Input, previous *Result, now time.Time) *Result {
	if previous == nil {
		previous = &Result{}
	}
	gateway := input.gateway
	t := &translation{
		Result: &Result{
			Verdicts: make(map[Ref]ObjectStatus, len(input.routes)),
			keyPairs: previous.keyPairs,
			bundles:  previous.bundles,
			served:   previous.served,
		},
		input:     input,
		targeting: map[Ref][]*v1alpha1.TrafficPolicy{NewRef(KindGateway, gateway): input.gatewayPolicies},
		now:       now,
		spec:      &gateway.Spec,
		backends:  make(map[model.BackendName]*model.Backend, len(input.services)),
		policies:  map[Ref]*policy{},
		guardsOf:  map[effectivePolicies]*model.Guards{},
	}
	if !hasGRPCRoute(input.routes) {
		t.last = previous.routeCache
	}
	t.keyPairs.age()
	t.bundles.age()
	t.served.age()
	t.gatherListeners(gateway)
	t.gateway.rejected = cmp.Or(t.addresses(), t.infrastructure())
	t.clientCertificate()
	t.applyListenerPolicies()
	t.translateRoutes()
	t.attachRoutes()
	t.assemble()
	t.addPolicyStatuses()
	t.keyPairs.previous = nil
	t.bundles.previous = nil
	t.served.previous = nil
	return t.Result
}

// A memo forgets what one whole run has not asked for.
type memo[K comparable, V any] struct {
	current, previous map[K]V
}

func (m *memo[K, V]) age() { m.previous, m.current = m.current, map[K]V{} }

func (m *memo[K, V]) get(key K, compute func() V) V {
	value, found := m.current[key]
	if !found {
		if value, found = m.previous[key]; !found {
			value = compute()
		}
		m.current[key] = value
	}
	return value
}
