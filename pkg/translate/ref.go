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

// A Kind is that of an object which translation reads.
type Kind string

// The kinds that a Ref may have.
const (
	KindGateway          Kind = "Gateway"
	KindListenerSet      Kind = "ListenerSet"
	KindHTTPRoute        Kind = "HTTPRoute"
	KindGRPCRoute        Kind = "GRPCRoute"
	KindTLSRoute         Kind = "TLSRoute"
	KindTCPRoute         Kind = "TCPRoute"
	KindBackendTLSPolicy Kind = "BackendTLSPolicy"
	KindTrafficPolicy    Kind = "TrafficPolicy"
	KindService          Kind = "Service"
	KindSecret           Kind = "Secret"
	KindConfigMap        Kind = "ConfigMap"
	KindGatewayClass     Kind = "GatewayClass"
	KindNamespace        Kind = "Namespace"
	KindGatewayInstance  Kind = "GatewayInstance"
	KindEndpointSlice    Kind = "EndpointSlice"
	KindReferenceGrant   Kind = "ReferenceGrant"
)

// A Ref names an object.
type Ref struct {
	Kind Kind
	types.NamespacedName
}

// NewRef returns the reference to an object of the kind.
func NewRef(kind Kind, object metav1.Object) Ref {
	return Ref{kind, types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}}
}

func (r Ref) String() string {
	return string(r.Kind) + " " + strings.TrimPrefix(r.NamespacedName.String(), "/")
}

// resolve completes a reference that an object in the namespace makes. One to another group keeps that in its kind, and so matches nothing.
func resolve(in string, group, wantGroup gatewayv1.Group, kind gatewayv1.Kind, namespace *gatewayv1.Namespace, name gatewayv1.ObjectName) Ref {
	if group != wantGroup {
		kind += gatewayv1.Kind("." + group)
	}
	return Ref{Kind(kind), types.NamespacedName{Namespace: string(ptr.Deref(namespace, gatewayv1.Namespace(in))), Name: string(name)}}
}

// Parent returns what a parent reference of an object in the namespace names.
func Parent(namespace string, ref gatewayv1.ParentReference) Ref {
	return resolve(namespace, ptr.Deref(ref.Group, gatewayv1.GroupName), gatewayv1.GroupName, ptr.Deref(ref.Kind, "Gateway"), ref.Namespace, ref.Name)
}

// ParentOfSet returns the Gateway that a ListenerSet extends.
func ParentOfSet(set *gatewayv1.ListenerSet) Ref {
	ref := set.Spec.ParentRef
	return Parent(set.Namespace, gatewayv1.ParentReference{Group: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name})
}

// ParentsOfRoute returns what a route of any kind attaches to.
func ParentsOfRoute(object metav1.Object) (parents []Ref) {
	refs, _ := parentRefsAndHostnames(object)
	for _, ref := range refs {
		parents = append(parents, Parent(object.GetNamespace(), ref))
	}
	return parents
}

// TargetsOfTLSPolicy returns what a BackendTLSPolicy applies to.
func TargetsOfTLSPolicy(policy *gatewayv1.BackendTLSPolicy) (targets []Ref) {
	for _, ref := range policy.Spec.TargetRefs {
		targets = append(targets, resolve(policy.Namespace, ref.Group, "", ref.Kind, nil, ref.Name))
	}
	return targets
}

// TargetsOfPolicy returns what a TrafficPolicy applies to.
func TargetsOfPolicy(policy *v1alpha1.TrafficPolicy) (targets []Ref) {
	for _, ref := range policy.Spec.TargetRefs {
		targets = append(targets, Ref{Kind(ref.Kind), types.NamespacedName{Namespace: policy.Namespace, Name: string(ref.Name)}})
	}
	return targets
}

// TargetsOf returns what an object of any kind attaches or applies to.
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

// OldestFirst is Gateway API's order of precedence.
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

// localRef resolves a TrafficPolicy's reference, which always stays in the policy's namespace.
func localRef(kind Kind, namespace string, name v1alpha1.ObjectName) Ref {
	return Ref{Kind: kind, NamespacedName: types.NamespacedName{Namespace: namespace, Name: string(name)}}
}
