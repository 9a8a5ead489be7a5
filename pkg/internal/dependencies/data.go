package dependencies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"

	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// ReadTimeout limits the API requests that one sync makes before it translates, so that one owner cannot block a worker for long.
const ReadTimeout = 10 * time.Second

const parallelReads = 8

// errStillReading names no object. A message that changed with each attempt would be written to the status of every route,
// and those writes would slow the reads down further.
var errStillReading = errors.New("not all of its Secrets and ConfigMaps have been read yet")

// Data holds the Secrets and ConfigMaps that one owner refers to. The informers cache only their metadata.
type Data map[translate.Ref]metav1.Object

// Fetch reads from the API server the objects whose metadata shows that the previous copy is out of date.
// It returns everything that it could read, and the first error. The caller must have tracked the refs.
func Fetch(ctx context.Context, client kubernetes.Interface, listers *informers.Routing, refs []translate.Ref, previous Data) (Data, error) {
	data := make(Data, len(refs))
	var outdated []translate.Ref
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
		outdated = append(outdated, ref)
	}

	objects := make([]metav1.Object, len(outdated))
	errs := make([]error, len(outdated))
	// Every read is attempted, so that each one has either an object or an error.
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), parallelReads, len(outdated), func(i int) {
		objects[i], errs[i] = getData(ctx, client, outdated[i])
	})
	var firstErr error
	read := 0
	for i, ref := range outdated {
		if errs[i] == nil {
			objects[i].SetManagedFields(nil)
			objects[i].SetAnnotations(nil)
			data[ref] = objects[i]
			read++
		} else if !apierrors.IsNotFound(errs[i]) {
			firstErr = cmp.Or(firstErr, fmt.Errorf("cannot read %s: %w", ref, errs[i]))
		}
	}
	if firstErr != nil && ctx.Err() != nil && read > 0 {
		return data, errStillReading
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
