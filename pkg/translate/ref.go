package translate

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// Kind is the kind of a Kubernetes object.
type Kind string

// The kinds that translation and its callers refer to.
const (
	KindGateway          Kind = "Gateway"
	KindListenerSet      Kind = "ListenerSet"
	KindHTTPRoute        Kind = "HTTPRoute"
	KindGRPCRoute        Kind = "GRPCRoute"
	KindTLSRoute         Kind = "TLSRoute"
	KindTCPRoute         Kind = "TCPRoute"
	KindUDPRoute         Kind = "UDPRoute"
	KindBackendTLSPolicy Kind = "BackendTLSPolicy"
	KindTrafficPolicy    Kind = "TrafficPolicy"
	KindService          Kind = "Service"
	KindSecret           Kind = "Secret"
	KindConfigMap        Kind = "ConfigMap"
	KindGatewayClass     Kind = "GatewayClass"
	KindNamespace        Kind = "Namespace"
	KindGatewayInstance  Kind = "GatewayInstance"
	KindEndpointSlice    Kind = "EndpointSlice"

	KindGatewayClassParameters Kind = "GatewayClassParameters"
)

// RouteKinds returns the kinds of routes.
func RouteKinds() []Kind {
	return []Kind{KindHTTPRoute, KindGRPCRoute, KindTLSRoute, KindTCPRoute, KindUDPRoute}
}

// Ref identifies an object by its kind, namespace and name.
type Ref struct {
	Kind Kind
	types.NamespacedName
}

// NewRef returns the Ref of an object of the given kind.
func NewRef(kind Kind, object metav1.Object) Ref {
	return Ref{Kind: kind, NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}}
}

func (r Ref) String() string {
	return string(r.Kind) + " " + strings.TrimPrefix(r.NamespacedName.String(), "/")
}

// resolve turns a reference into a Ref. The namespace defaults to that of the referrer.
// An unexpected API group is appended to the kind, so that the Ref equals that of no known object.
func resolve(
	referrerNamespace string, group, wantGroup gatewayv1.Group, kind gatewayv1.Kind, namespace *gatewayv1.Namespace, name gatewayv1.ObjectName,
) Ref {
	if group != wantGroup {
		kind += gatewayv1.Kind("." + group)
	}
	targetNamespace := ptr.Deref(namespace, gatewayv1.Namespace(referrerNamespace))
	return Ref{Kind: Kind(kind), NamespacedName: types.NamespacedName{Namespace: string(targetNamespace), Name: string(name)}}
}

// Parent returns the object that a parentRef names. namespace is that of the object that has the parentRef.
func Parent(namespace string, ref gatewayv1.ParentReference) Ref {
	group := ptr.Deref(ref.Group, gatewayv1.GroupName)
	return resolve(namespace, group, gatewayv1.GroupName, ptr.Deref(ref.Kind, "Gateway"), ref.Namespace, ref.Name)
}

// ParentOfSet returns the Gateway that a ListenerSet extends.
func ParentOfSet(set *gatewayv1.ListenerSet) Ref {
	ref := set.Spec.ParentRef
	return Parent(set.Namespace, gatewayv1.ParentReference{Group: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name})
}

// ParentsOfRoute returns the parents of a route of any kind, or nil for an object that is not a route.
func ParentsOfRoute(object metav1.Object) (parents []Ref) {
	refs, _ := ParentRefsAndHostnames(object)
	for _, ref := range refs {
		parents = append(parents, Parent(object.GetNamespace(), ref))
	}
	return parents
}

// TargetsOfTLSPolicy returns one Ref for each targetRef of a BackendTLSPolicy.
func TargetsOfTLSPolicy(policy *gatewayv1.BackendTLSPolicy) (targets []Ref) {
	for _, ref := range policy.Spec.TargetRefs {
		targets = append(targets, resolve(policy.Namespace, ref.Group, "", ref.Kind, nil, ref.Name))
	}
	return targets
}

// TargetsOfPolicy returns one Ref for each targetRef of a TrafficPolicy.
func TargetsOfPolicy(policy *v1alpha1.TrafficPolicy) (targets []Ref) {
	for _, ref := range policy.Spec.TargetRefs {
		targets = append(targets, localRef(Kind(ref.Kind), policy.Namespace, ref.Name))
	}
	return targets
}

// TargetsOf returns the parents of a route or a ListenerSet, or the targets of a policy.
func TargetsOf(object metav1.Object) []Ref {
	switch o := object.(type) {
	case *gatewayv1.ListenerSet:
		return []Ref{ParentOfSet(o)}
	case *gatewayv1.BackendTLSPolicy:
		return TargetsOfTLSPolicy(o)
	case *v1alpha1.TrafficPolicy:
		return TargetsOfPolicy(o)
	}
	return ParentsOfRoute(object)
}

// OldestFirst compares objects in Gateway API's order of precedence: by creation time, and then by namespace and name.
func OldestFirst[T metav1.Object](a, b T) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
		strings.Compare(a.GetNamespace(), b.GetNamespace()), strings.Compare(a.GetName(), b.GetName()))
}

func backendTarget(namespace string, ref *gatewayv1.BackendObjectReference) Ref {
	return resolve(namespace, ptr.Deref(ref.Group, ""), "", ptr.Deref(ref.Kind, "Service"), ref.Namespace, ref.Name)
}

func secretTarget(namespace string, ref gatewayv1.SecretObjectReference) Ref {
	return resolve(namespace, ptr.Deref(ref.Group, ""), "", ptr.Deref(ref.Kind, "Secret"), ref.Namespace, ref.Name)
}

// serviceTarget resolves a TrafficPolicy's reference to a Service.
func serviceTarget(namespace string, ref v1alpha1.ServiceReference) Ref {
	return localRef(KindService, cmp.Or(ref.Namespace, namespace), ref.Name)
}

// localRef resolves a reference that cannot name a namespace.
func localRef(kind Kind, namespace string, name v1alpha1.ObjectName) Ref {
	return Ref{Kind: kind, NamespacedName: types.NamespacedName{Namespace: namespace, Name: string(name)}}
}
