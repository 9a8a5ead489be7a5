package dependencies

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// ReadTimeout limits the API requests that one sync makes before it translates, so that one owner cannot block a worker for long.
const ReadTimeout = 10 * time.Second

// Data holds the Secrets and ConfigMaps that one owner refers to. The informers cache only their metadata.
type Data map[translate.Ref]metav1.Object

// Fetch reads from the API server the objects whose metadata shows that the previous copy is out of date.
// It returns everything that it could read, and the first error. The caller must have tracked the refs.
func Fetch(ctx context.Context, client kubernetes.Interface, listers *informers.Routing, refs []translate.Ref, previous Data) (Data, error) {
	data := make(Data, len(refs))
	var firstErr error
	for _, ref := range refs {
		metadata := listers.Secrets.Get(ref.NamespacedName)
		if ref.Kind == translate.KindConfigMap {
			metadata = listers.ConfigMaps.Get(ref.NamespacedName)
		}
		if metadata == nil {
			continue
		}
		if known := previous[ref]; known != nil && informers.IsAtLeast(known, metadata.ResourceVersion) {
			data[ref] = known
			continue
		}
		object, err := getData(ctx, client, ref)
		if err == nil {
			object.SetManagedFields(nil)
			object.SetAnnotations(nil)
			data[ref] = object
		} else if !apierrors.IsNotFound(err) {
			firstErr = cmp.Or(firstErr, fmt.Errorf("cannot read %s: %w", ref, err))
		}
	}
	return data, firstErr
}

func getData(ctx context.Context, client kubernetes.Interface, ref translate.Ref) (metav1.Object, error) {
	if ref.Kind == translate.KindSecret {
		return client.CoreV1().Secrets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	}
	return client.CoreV1().ConfigMaps(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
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
