package resources

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// annotationManagedKeys lists what a child has from its instance's spec, as in "field:tolerations,label:team". It is a stored format.
const annotationManagedKeys = "gatehouse.dev/from-spec"

// managedKeys tracks the optional settings that are ours because the spec has them. That is how
// one that has left the spec is told from one that somebody else put on the child.
type managedKeys struct {
	meta              *metav1.ObjectMeta
	previous, current sets.Set[string]
}

// applyMetadata applies the spec's labels and annotations. Call record after any further claims.
func applyMetadata(meta *metav1.ObjectMeta, wanted v1alpha1.Metadata) managedKeys {
	keys := managedKeys{meta: meta, previous: sets.New(strings.Split(meta.Annotations[annotationManagedKeys], ",")...), current: sets.New[string]()}
	for entry := range keys.previous {
		switch kind, key, _ := strings.Cut(entry, ":"); kind {
		case "label":
			delete(meta.Labels, key)
		case "annotation":
			delete(meta.Annotations, key)
		}
	}
	for key, value := range wanted.Labels {
		metav1.SetMetaDataLabel(meta, key, string(value))
		keys.current.Insert("label:" + key)
	}
	for key, value := range wanted.Annotations {
		metav1.SetMetaDataAnnotation(meta, key, value)
		keys.current.Insert("annotation:" + key)
	}
	return keys
}

// Inherit gives a child the labels and annotations of its instance's Gateway, and takes away those that are no longer there.
func Inherit(meta *metav1.ObjectMeta, wanted v1alpha1.Metadata) { applyMetadata(meta, wanted).record() }

// InheritedMetadata is the reverse of Inherit. It returns the labels and annotations that Inherit set, with their present values.
// It leaves out any that have since been removed from the object.
func InheritedMetadata(meta *metav1.ObjectMeta) v1alpha1.Metadata {
	var inherited v1alpha1.Metadata
	for entry := range strings.SplitSeq(meta.Annotations[annotationManagedKeys], ",") {
		kind, key, _ := strings.Cut(entry, ":")
		if value, found := meta.Labels[key]; found && kind == "label" {
			if inherited.Labels == nil {
				inherited.Labels = map[string]v1alpha1.LabelValue{}
			}
			inherited.Labels[key] = v1alpha1.LabelValue(value)
		}
		if value, found := meta.Annotations[key]; found && kind == "annotation" {
			if inherited.Annotations == nil {
				inherited.Annotations = map[string]string{}
			}
			inherited.Annotations[key] = value
		}
	}
	return inherited
}

// manageField sets a field that the spec has, clears one that it had, and leaves any other alone.
func manageField[T any](keys managedKeys, name string, field *T, wanted T, inSpec bool) {
	if inSpec {
		*field = wanted
		keys.current.Insert("field:" + name)
	} else if keys.previous.Has("field:" + name) {
		*field = *new(T)
	}
}

func (keys managedKeys) record() {
	delete(keys.meta.Annotations, annotationManagedKeys)
	if keys.current.Len() > 0 {
		metav1.SetMetaDataAnnotation(keys.meta, annotationManagedKeys, strings.Join(sets.List(keys.current), ","))
	}
}
