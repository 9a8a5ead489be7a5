package resources

import (
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

func TestInheritedMetadata(t *testing.T) {
	meta := &metav1.ObjectMeta{Labels: map[string]string{"other": "x"}, Annotations: map[string]string{"team": "x"}}
	if got := InheritedMetadata(meta); !reflect.DeepEqual(got, v1alpha1.Metadata{}) {
		t.Errorf("before Inherit: got %v, want nothing", got)
	}

	Inherit(meta, v1alpha1.Metadata{
		Labels:      map[string]v1alpha1.LabelValue{"team": "web", "removed": "x"},
		Annotations: map[string]string{"example.com/note": "a"},
	})
	delete(meta.Labels, "removed")
	meta.Annotations["example.com/note"] = "edited"

	want := v1alpha1.Metadata{
		Labels:      map[string]v1alpha1.LabelValue{"team": "web"},
		Annotations: map[string]string{"example.com/note": "edited"},
	}
	if got := InheritedMetadata(meta); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestInherit(t *testing.T) {
	meta := parse[metav1.ObjectMeta](t, "{labels: {other: x}, annotations: {other: x}}")
	for _, step := range []struct{ wanted, want string }{
		{
			wanted: "{labels: {a: one}, annotations: {b: one}}",
			want:   "{labels: {other: x, a: one}, annotations: {other: x, b: one, gatehouse.dev/from-spec: 'annotation:b,label:a'}}",
		},
		{
			wanted: "{labels: {a: two}}",
			want:   "{labels: {other: x, a: two}, annotations: {other: x, gatehouse.dev/from-spec: 'label:a'}}",
		},
		{wanted: "{}", want: "{labels: {other: x}, annotations: {other: x}}"},
	} {
		Inherit(&meta, parse[v1alpha1.Metadata](t, step.wanted))
		wantEqual(t, "after "+step.wanted, meta, parse[metav1.ObjectMeta](t, step.want))
	}
}
