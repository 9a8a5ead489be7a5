package resources

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// annotationManagedKeys lists the settings that a child got from its instance's spec, such as "field:tolerations,label:team".
// It is a stored format.
const annotationManagedKeys = "gatehouse.dev/from-spec"

// managedKeys tracks which optional labels, annotations and fields of a child come from the spec. A setting that is removed
// from the spec is then removed from the child, while a setting that someone else added to the child is kept.
type managedKeys struct {
	meta              *metav1.ObjectMeta
	previous, current sets.Set[string]
}

// applyMetadata applies the spec's labels and annotations. The caller must call record after any calls of manageField.
func applyMetadata(meta *metav1.ObjectMeta, wanted v1alpha1.Metadata) managedKeys {
	keys := managedKeys{
		meta:     meta,
		previous: sets.New(strings.Split(meta.Annotations[annotationManagedKeys], ",")...),
		current:  sets.New[string](),
	}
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

// Inherit sets the labels and annotations that a child inherits from its instance's Gateway.
// It removes those that it set earlier and that are no longer wanted.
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

// manageField sets a field that is in the spec, and clears a field that was removed from the spec. It leaves other fields
// alone.
func manageField[T any](keys managedKeys, name string, field *T, wanted T, inSpec bool) {
	if inSpec {
		*field = wanted
		keys.current.Insert("field:" + name)
	} else if keys.previous.Has("field:" + name) {
		*field = *new(T)
	}
}

// wasRemoved reports whether manageField has just cleared the field.
func (keys managedKeys) wasRemoved(name string) bool {
	return keys.previous.Has("field:"+name) && !keys.current.Has("field:"+name)
}

// record stores the managed keys in the child's annotation.
func (keys managedKeys) record() {
	delete(keys.meta.Annotations, annotationManagedKeys)
	if keys.current.Len() > 0 {
		metav1.SetMetaDataAnnotation(keys.meta, annotationManagedKeys, strings.Join(sets.List(keys.current), ","))
	}
}
