package gateway

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// readTimeout limits the API requests that one sync makes before it translates, so that one Gateway cannot block a worker for long.
const readTimeout = 10 * time.Second

// referencedData holds the Secrets and ConfigMaps that one Gateway refers to. The informers cache only their metadata.
type referencedData map[translate.Ref]metav1.Object

// fetchData reads from the API server the objects whose metadata shows that the previous copy is out of date.
// It returns everything that it could read, and the first error.
func fetchData(ctx context.Context, client kubernetes.Interface, reader trackingReader, refs []translate.Ref, previous referencedData) (referencedData, error) {
	data := make(referencedData, len(refs))
	var firstErr error
	for _, ref := range refs {
		metadata := reader.metadata(ref)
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

func (d referencedData) addTo(input *translate.Input) {
	for ref, object := range d {
		switch object := object.(type) {
		case *corev1.Secret:
			input.Secrets[ref.NamespacedName] = object
		case *corev1.ConfigMap:
			input.ConfigMaps[ref.NamespacedName] = object
		}
	}
}
