package ingress

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/dependencies"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// A reader implements the translator's Objects for one sync. It tracks each object before it reads it.
type reader struct {
	controller     *Controller
	instance       *v1alpha1.GatewayInstance
	previous, data dependencies.Data
	// servedKeyPairs is nil until its first use.
	servedKeyPairs proxyconfig.KeyPairLookup
}

func (r *reader) track(kind translate.Kind, name types.NamespacedName) {
	r.controller.dependencies.Track(nameOf(r.instance), translate.Ref{Kind: kind, NamespacedName: name})
}

// fetch makes Secrets and ConfigMaps available to the other methods, which make no API call.
func (r *reader) fetch(ctx context.Context, refs ...translate.Ref) error {
	for _, ref := range refs {
		r.track(ref.Kind, ref.NamespacedName)
	}
	fetched, err := r.controller.fetcher.Fetch(ctx, refs, r.previous)
	maps.Copy(r.data, fetched)
	return err
}

func (r *reader) Secret(name types.NamespacedName) *corev1.Secret {
	return r.data.Secret(name)
}

func (r *reader) ConfigMap(name types.NamespacedName) *corev1.ConfigMap {
	return r.data.ConfigMap(name)
}

func (r *reader) Service(name types.NamespacedName) *corev1.Service {
	r.track(translate.KindService, name)
	return r.controller.listers.Services.Get(name)
}

func (r *reader) HasEndpoints(service types.NamespacedName, port int32) bool {
	r.track(translate.KindEndpointSlice, service)
	// The addresses of a DNS name change without an event.
	return translate.ExternalNameOf(r.Service(service)) != "" || r.controller.listers.HasEndpoints(service, port)
}

func (r *reader) ServedKeyPair(secret types.NamespacedName) *model.KeyPair {
	if r.servedKeyPairs == nil {
		r.servedKeyPairs = r.controller.store.ServedKeyPairs(proxyconfig.IdentityOf(r.instance))
	}
	return r.servedKeyPairs(secret)
}
