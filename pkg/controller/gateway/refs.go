package gateway

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/translate"
)

func nameOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

func refOf(kind translate.Kind, name types.NamespacedName) translate.Ref {
	return translate.Ref{Kind: kind, NamespacedName: name}
}

// clusterRef refers to a cluster-scoped object.
func clusterRef(kind translate.Kind, name string) translate.Ref {
	return refOf(kind, types.NamespacedName{Name: name})
}
