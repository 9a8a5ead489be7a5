package dependencies

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/translate"
)

// Data holds the Secrets and ConfigMaps that one owner refers to. The informers cache only their metadata.
type Data map[translate.Ref]metav1.Object

// IsUnread reports whether an object in Data stands for one that is beyond the limit of its namespace.
func IsUnread(object metav1.Object) bool {
	return object.GetAnnotations()[translate.AnnotationUnread] != ""
}

// entryBytes is about what an entry of a map or a list takes in memory, apart from its text. Its encoding takes only a few bytes.
const entryBytes = 96

// SizeOf estimates the memory that an object in Data takes.
func SizeOf(object metav1.Object) int {
	entries := len(object.GetLabels()) + len(object.GetFinalizers()) + len(object.GetOwnerReferences())
	switch typed := object.(type) {
	case *corev1.Secret:
		entries += len(typed.Data)
	case *corev1.ConfigMap:
		entries += len(typed.Data) + len(typed.BinaryData)
	}
	return object.(interface{ Size() int }).Size() + entries*entryBytes
}

// Secret returns the Secret, or nil.
func (d Data) Secret(name types.NamespacedName) *corev1.Secret {
	secret, _ := d[refOf(translate.KindSecret, name)].(*corev1.Secret)
	return secret
}

// ConfigMap returns the ConfigMap, or nil.
func (d Data) ConfigMap(name types.NamespacedName) *corev1.ConfigMap {
	configMap, _ := d[refOf(translate.KindConfigMap, name)].(*corev1.ConfigMap)
	return configMap
}

// AddTo fills in the Secrets and ConfigMaps of an input.
func (d Data) AddTo(input *translate.Input) {
	for ref, object := range d {
		switch object := object.(type) {
		case *corev1.Secret:
			input.Secrets[ref.NamespacedName] = object
		case *corev1.ConfigMap:
			input.ConfigMaps[ref.NamespacedName] = object
		}
	}
}
