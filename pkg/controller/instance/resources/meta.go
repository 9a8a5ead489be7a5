// Package resources builds the desired children of a GatewayInstance. Its functions are pure.
//
// Each builder takes the existing child, or nil, and returns a copy. The copy has the desired values in the fields that
// Gatehouse manages, and is unchanged in all others. If the copy equals the existing child, no write is needed.
package resources

import (
	"cmp"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

const (
	// ManagedSelector selects every child and proxy pod.
	ManagedSelector = labelManagedBy + "=" + managedBy
	// LabelUID distinguishes an instance's pods from those of an earlier instance with the same name.
	LabelUID = "gatehouse.dev/instance-uid"

	labelManagedBy = "app.kubernetes.io/managed-by"
	managedBy      = "gatehouse"
)

// Selector returns the labels that select the instance's pods. It excludes users' labels, which can change at any time.
func Selector(instance *v1alpha1.GatewayInstance) map[string]string {
	return map[string]string{v1alpha1.LabelInstance: instance.Name, LabelUID: string(cmp.Or(instance.Status.AdoptedUID, instance.UID))}
}

// UIDInSelector returns the UID of the instance that created the Deployment, or nothing if the selector is not known.
func UIDInSelector(deployment *appsv1.Deployment) types.UID {
	if deployment == nil || deployment.Spec.Selector == nil {
		return ""
	}
	return types.UID(deployment.Spec.Selector.MatchLabels[LabelUID])
}

// WasMadeFor reports whether the object has the labels of a child of some instance with the name.
func WasMadeFor(object metav1.Object, instance string) bool {
	return object.GetLabels()[labelManagedBy] == managedBy && object.GetLabels()[v1alpha1.LabelInstance] == instance
}

// Replicas returns the number of proxies that the instance asks for.
func Replicas(instance *v1alpha1.GatewayInstance) int32 {
	return ptr.Deref(instance.Spec.Replicas, 1)
}

func labelSelector(instance *v1alpha1.GatewayInstance) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: Selector(instance)}
}

func newMeta(instance *v1alpha1.GatewayInstance, name string) metav1.ObjectMeta {
	owner := metav1.NewControllerRef(instance, v1alpha1.SchemeGroupVersion.WithKind("GatewayInstance"))
	return metav1.ObjectMeta{
		Namespace:       instance.Namespace,
		Name:            name,
		OwnerReferences: []metav1.OwnerReference{*owner},
	}
}

func setLabels(meta *metav1.ObjectMeta, instance *v1alpha1.GatewayInstance) {
	metav1.SetMetaDataLabel(meta, labelManagedBy, managedBy)
	maps.Copy(meta.Labels, Selector(instance))
}
