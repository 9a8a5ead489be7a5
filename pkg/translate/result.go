package translate

import (
	"net/netip"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/model"
)

// Result is the translation of one Gateway. It holds no reference to an earlier Result.
type Result struct {
	// Ports is the Gateway's part of the model.
	Ports []model.Port
	// Labels and Annotations come from spec.infrastructure. They go on the objects that the instance owns.
	Labels, Annotations map[string]string
	// Addresses are the IP addresses that spec.addresses requests.
	Addresses []netip.Addr
	// Verdicts holds this Gateway's part of the status of each route and policy.
	Verdicts map[Ref]ObjectStatus
	// RecheckAt is the next time at which the same input gives another result, as when a certificate expires.
	// It is zero if there is no such time.
	RecheckAt time.Time
	Memory    MemoryEstimate
	Agents    model.AgentNeeds

	gateway           *parent
	listenerSets      []*parent
	routes            []*route
	clientCertificate certificate
	classProblem      *problem
	ignored           *problem
	unreachable       unreachableRules

	// The next translation starts from these.
	routeCache   routeCache
	costs        *budget.RouteCosts
	certificates certificateCache
	sections     sectionCache
	selectors    selectorCache
	hostOwners   hostOwners
}

// ObjectStatus is one Gateway's part of the status of a route or a policy.
type ObjectStatus struct {
	// UID and Generation identify the version of the object that was translated.
	UID        types.UID
	Generation int64
	Parents    []ParentStatus
	// Backends are the ports that a route forwards to.
	Backends []model.ServicePort
	// Agents is set only for a TrafficPolicy.
	Agents AgentUse
}

// Equal reports whether both describe the same version of an object and have the same parents and conditions.
func (s ObjectStatus) Equal(other ObjectStatus) bool {
	return s.UID == other.UID && s.Generation == other.Generation && s.Agents == other.Agents && slices.Equal(s.Backends, other.Backends) &&
		slices.EqualFunc(s.Parents, other.Parents, equalParentStatus)
}

// ParentStatus is the status for one parent of a route, or for one ancestor of a policy.
type ParentStatus struct {
	Ref        gatewayv1.ParentReference
	Conditions []metav1.Condition
}

func equalParentStatus(a, b ParentStatus) bool {
	// The references of a reused route have the same pointers, so == usually avoids the reflection.
	return slices.Equal(a.Conditions, b.Conditions) && (a.Ref == b.Ref || reflect.DeepEqual(a.Ref, b.Ref))
}

// parents returns the Gateway, followed by its ListenerSets.
func (r *Result) parents() []*parent {
	return append([]*parent{r.gateway}, r.listenerSets...)
}
