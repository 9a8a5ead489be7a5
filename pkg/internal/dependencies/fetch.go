package dependencies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"

	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// ReadTimeout limits the API requests that one sync makes before it translates, so that one owner cannot block a worker for long.
const ReadTimeout = 10 * time.Second

const (
	parallelReads = 8
	// readsPerBatch bounds the memory that is taken beyond the limit of a namespace, before the sizes are known.
	readsPerBatch = 32
)

// errStillReading names no object. A message that changed with each attempt would be written to the status of every route,
// and those writes would slow the reads down further.
var errStillReading = errors.New("not all of its Secrets and ConfigMaps have been read yet")

// A Fetcher reads Secrets and ConfigMaps.
type Fetcher struct {
	Client  kubernetes.Interface
	Listers *informers.Routing
	// NamespaceLimit is in bytes, and 0 means none. Once the older objects of a namespace have reached it, the others are not read.
	// Each of those is replaced by an empty object with translate.AnnotationUnread.
	NamespaceLimit int64
	// Copies may be nil.
	Copies *Copies
}

// NewFetcher returns the Fetcher of a controller. operatorMemory is the operator's memory limit, or 0 if it has none.
func NewFetcher(client kubernetes.Interface, listers *informers.Routing, operatorMemory int64) Fetcher {
	return Fetcher{Client: client, Listers: listers, NamespaceLimit: operatorMemory / 8, Copies: &Copies{}}
}

// A wanted is an object that exists.
type wanted struct {
	ref      translate.Ref
	metadata metav1.Object
	// object is nil until there is a current copy.
	object metav1.Object
	err    error
	// wasUnread is true if it was beyond the limit in the previous call.
	wasUnread bool
}

// A fetch is the state of one call of Fetch.
type fetch struct {
	Fetcher
	data Data
	// used has the bytes in data by namespace.
	used map[string]int64
	// batch has the objects that are to be read next, and those that follow them in their namespaces.
	batch    []wanted
	outdated int
	// batched has the namespaces of the batch.
	batched sets.Set[string]

	read     int
	firstErr error
}

// Fetch reads from the API server the objects whose metadata shows that the previous copy is out of date.
// It returns everything that it could read, and the first error. The caller must have tracked the refs.
func (f Fetcher) Fetch(ctx context.Context, refs []translate.Ref, previous Data) (Data, error) {
	state := fetch{Fetcher: f, data: make(Data, len(refs)), used: map[string]int64{}, batched: sets.New[string]()}
	for _, w := range f.existingOldestFirst(refs, previous) {
		state.add(ctx, w)
	}
	state.readBatch(ctx)
	if state.firstErr != nil && ctx.Err() != nil && state.read > 0 {
		return state.data, errStillReading
	}
	return state.data, state.firstErr
}

func (f Fetcher) existingOldestFirst(refs []translate.Ref, previous Data) []wanted {
	existing := make([]wanted, 0, len(refs))
	for _, ref := range refs {
		metadata := f.Listers.Secrets.Get(ref.NamespacedName)
		if ref.Kind == translate.KindConfigMap {
			metadata = f.Listers.ConfigMaps.Get(ref.NamespacedName)
		}
		if metadata == nil {
			continue
		}
		known := previous[ref]
		w := wanted{ref: ref, metadata: metadata, wasUnread: known != nil && IsUnread(known)}
		for _, candidate := range []metav1.Object{known, f.Copies.get(ref)} {
			if w.object == nil && candidate != nil && !IsUnread(candidate) && informers.IsAtLeast(candidate, metadata.ResourceVersion) {
				w.object = candidate
			}
		}
		existing = append(existing, w)
	}
	slices.SortFunc(existing, func(a, b wanted) int {
		return cmp.Or(translate.OldestFirst(a.metadata, b.metadata), cmp.Compare(a.ref.Kind, b.ref.Kind))
	})
	return slices.CompactFunc(existing, func(a, b wanted) bool { return a.ref == b.ref })
}

func (f *fetch) isFull(namespace string) bool {
	return f.NamespaceLimit > 0 && f.used[namespace] >= f.NamespaceLimit
}

// add decides about an object at once, unless that depends on a size that is not known yet.
func (f *fetch) add(ctx context.Context, w wanted) {
	namespace := w.ref.Namespace
	if w.wasUnread && f.batched.Has(namespace) {
		f.readBatch(ctx) // It is probably still beyond the limit, and should not be read again after each change of an older one.
	}
	if f.isFull(namespace) || w.object != nil && !f.batched.Has(namespace) {
		f.keep(w)
		return
	}
	f.batch = append(f.batch, w)
	f.batched.Insert(namespace)
	if w.object == nil {
		f.outdated++
	}
	if f.outdated == readsPerBatch {
		f.readBatch(ctx)
	}
}

func (f *fetch) readBatch(ctx context.Context) {
	// Every read is attempted, so that each one has either an object or an error.
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), parallelReads, len(f.batch), func(i int) {
		if w := &f.batch[i]; w.object == nil {
			w.object, w.err = f.getData(ctx, w.ref)
		}
	})
	f.read += f.outdated
	for _, w := range f.batch {
		if w.err == nil {
			f.keep(w)
			continue
		}
		f.read--
		if !apierrors.IsNotFound(w.err) {
			f.firstErr = cmp.Or(f.firstErr, fmt.Errorf("cannot read %s: %w", w.ref, w.err))
		}
	}
	f.batch = nil
	f.outdated = 0
	clear(f.batched)
}

func (f *fetch) keep(w wanted) {
	if f.isFull(w.ref.Namespace) {
		f.markUnread(w.ref)
		return
	}
	f.data[w.ref] = w.object
	f.used[w.ref.Namespace] += int64(SizeOf(w.object))
}

func (f *fetch) markUnread(ref translate.Ref) {
	cause := fmt.Sprintf("the older Secrets and ConfigMaps in use from its namespace take %d MiB, which is the limit. "+
		"Use fewer or smaller ones, or raise the operator's memory limit", f.NamespaceLimit>>20)
	unread := metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, Annotations: map[string]string{translate.AnnotationUnread: cause}}
	if ref.Kind == translate.KindSecret {
		f.data[ref] = &corev1.Secret{ObjectMeta: unread}
	} else {
		f.data[ref] = &corev1.ConfigMap{ObjectMeta: unread}
	}
}

func (f Fetcher) getData(ctx context.Context, ref translate.Ref) (object metav1.Object, err error) {
	if ref.Kind == translate.KindSecret {
		object, err = f.Client.CoreV1().Secrets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	} else {
		object, err = f.Client.CoreV1().ConfigMaps(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	}
	if err != nil {
		return nil, err
	}
	object.SetManagedFields(nil)
	object.SetAnnotations(nil)
	return f.Copies.share(ref, object), nil
}
