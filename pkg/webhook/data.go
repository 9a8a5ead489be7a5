package webhook

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/internal/dependencies"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// These limits keep the cache of Secrets and ConfigMaps under 16 MiB.
const (
	maxCachedObjects = 256
	maxCachedBytes   = 64 << 10
)

// fetch returns Secrets and ConfigMaps. The informers have only their metadata, so it reads each version once from the API server.
func (w *Webhook) fetch(ctx context.Context, refs []translate.Ref) (dependencies.Data, error) {
	known := dependencies.Data{}
	for _, ref := range refs {
		if object, found := w.data.Get(ref); found {
			known[ref] = object.(metav1.Object)
		}
	}
	data, err := dependencies.Fetcher{Client: w.config.Kube, Listers: w.config.Listers, NamespaceLimit: reviewMemory}.Fetch(ctx, refs, known)
	for ref, object := range data {
		if dependencies.IsUnread(object) {
			err = errTooLarge
		} else if dependencies.SizeOf(object) <= maxCachedBytes {
			w.data.Add(ref, object)
		}
	}
	return data, err
}
