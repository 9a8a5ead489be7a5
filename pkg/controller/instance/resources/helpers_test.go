package resources

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/diff"
	"sigs.k8s.io/yaml"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

func parse[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// newInstance returns the instance team/shop with a spec given as YAML.
func newInstance(t *testing.T, spec string) *v1alpha1.GatewayInstance {
	t.Helper()
	return &v1alpha1.GatewayInstance{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "shop", UID: "uid-1"},
		Spec:       parse[v1alpha1.GatewayInstanceSpec](t, spec),
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !equality.Semantic.DeepEqual(got, want) {
		t.Errorf("%s (-want +got):\n%s", what, diff.Diff(want, got))
	}
}

// wantNewChild checks the metadata of a child of newInstance that has no labels or annotations from the spec.
func wantNewChild(t *testing.T, got metav1.ObjectMeta, name string) {
	t.Helper()
	wantEqual(t, "metadata", got, parse[metav1.ObjectMeta](t, `
namespace: team
name: `+name+`
labels: {app.kubernetes.io/managed-by: gatehouse, `+v1alpha1.LabelInstance+`: shop, gatehouse.dev/instance-uid: uid-1}
ownerReferences:
- {apiVersion: gatehouse.dev/v1alpha1, kind: GatewayInstance, name: shop, uid: uid-1, controller: true, blockOwnerDeletion: true}`))
}
