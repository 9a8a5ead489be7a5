package informers

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"gatehouse.dev/gatehouse/pkg/internal/gatewayapi"
)

// discoveryInterval is how often the API server is asked whether Gateway API's CRDs have been added or removed.
const discoveryInterval = 3 * time.Second

// Run keeps the caches up to date until the context ends, and calls synced once they are full.
// It watches only Ingresses and their classes while there are none and the Gateway CRD is not installed.
func (r *Routing) Run(ctx context.Context, synced func()) error {
	var goroutines sync.WaitGroup
	defer goroutines.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if r.names != nil {
		defer r.names.Stop()
	}

	synced = sync.OnceFunc(synced)
	ticker := time.NewTicker(discoveryInterval)
	defer ticker.Stop()
	for {
		if err := r.discover(ctx); err != nil {
			klog.FromContext(ctx).Error(err, "Cannot tell whether Gateway API is installed, and will ask again")
		} else if full, err := r.startAndStop(ctx, &goroutines); err != nil {
			return err
		} else if full && r.ServesIngresses() && !r.Services.HasSynced() {
			continue // The Ingresses have only just become known.
		} else if full {
			synced()
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// discover records which resources are installed. One that nothing needs does not count as installed.
func (r *Routing) discover(ctx context.Context) error {
	served, err := gatewayapi.Discover(r.clients.Kube.Discovery())
	if err != nil {
		return err
	}
	hasGateways, err := r.isInstalled(ctx, r.resources[len(r.resources)-1].info(), served)
	if err != nil {
		return err
	}
	needed := [...]bool{onlyGateways: hasGateways, gatewaysAndIngresses: hasGateways || r.ServesIngresses(), always: true}
	for _, resource := range r.resources {
		installed := needed[resource.info().neededBy]
		if installed {
			installed, err = r.isInstalled(ctx, resource.info(), served)
		}
		if err != nil {
			return err
		}
		resource.info().installed.Store(installed)
	}
	return nil
}

// isInstalled confirms an absence with a list request. Discovery can be incomplete while an API server starts,
// and a kind that is wrongly taken to be absent would have all its routes dropped.
func (r *Routing) isInstalled(ctx context.Context, resource *resourceInfo, served gatewayapi.Served) (bool, error) {
	if permitted, err := r.isPermitted(ctx, resource); !permitted || resource.name.Group != gatewayAPI.Group {
		return permitted, err
	}
	if version := served[resource.name.Resource]; version != "" {
		r.use(resource, version)
		return true, nil
	}
	if resource.confirmedAbsent {
		return false, nil
	}
	for _, version := range gatewayapi.VersionsOf(resource.name.Resource) {
		name := resource.name.GroupResource().WithVersion(version)
		_, err := r.clients.Metadata.Resource(name).Namespace(resource.namespaces[0]).List(ctx, metav1.ListOptions{Limit: 1})
		if err == nil {
			r.use(resource, version)
			return true, nil
		}
		if !apierrors.IsNotFound(err) {
			return false, fmt.Errorf("listing %s: %w", resource.name.Resource, err)
		}
	}
	resource.confirmedAbsent = true
	if resource.optional != nil {
		resource.optional.wasForbidden.Store(false)
	}
	return false, nil
}

// use records the version at which a resource is served. A running informer changes to it when it next opens a watch.
func (r *Routing) use(resource *resourceInfo, version string) {
	resource.confirmedAbsent = false
	resource.version.Store(&version)
	if client, ok := r.clients.GatewayAPI.(*gatewayapi.Client); ok {
		client.Use(resource.name.Resource, version)
	}
}

// startAndStop runs the informers of the installed resources, and reports whether all of them have synced.
func (r *Routing) startAndStop(ctx context.Context, goroutines *sync.WaitGroup) (full bool, err error) {
	var checkers []cache.DoneChecker
	for _, resource := range r.resources {
		if !resource.info().installed.Load() {
			resource.stopIfEmpty()
			continue
		}
		started, err := resource.start(ctx, goroutines)
		if err != nil {
			return false, err
		}
		checkers = append(checkers, started...)
	}

	// The wait is limited, because an informer whose CRD has just been removed never syncs.
	waitCtx, cancel := context.WithTimeout(ctx, discoveryInterval)
	defer cancel()
	if !cache.WaitFor(waitCtx, "", checkers...) {
		return false, nil
	}

	var published []runnable
	for _, resource := range r.resources {
		if resource.publish() {
			published = append(published, resource)
		}
	}
	if slices.ContainsFunc(published, func(resource runnable) bool { return resource.info().neededBy == onlyGateways }) {
		klog.FromContext(ctx).Info("Watching Gateway API")
	}
	for _, resource := range published {
		resource.replay()
	}
	return true, nil
}
