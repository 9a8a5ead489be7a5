package informers

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
)

// permissionInterval is how long after a refusal the permission for an optional resource is tried again.
const permissionInterval = 15 * time.Second

// An optionalPermission tracks whether the operator may list a resource that the roles of earlier releases lack.
type optionalPermission struct {
	granted   bool
	refusedAt time.Time
	// wasForbidden is read by the controllers. It stays set until the cache has synced, or the kind has proved to be absent.
	wasForbidden atomic.Bool
}

// HidesUDPRoutes reports whether the cache of UDPRoutes is empty because the operator was not allowed to list them.
func (r *Routing) HidesUDPRoutes() bool {
	return r.udpPermission.wasForbidden.Load() && !r.UDPRoutes.HasSynced()
}

// isPermitted is false while the operator may not list an optional resource in every watched namespace.
func (r *Routing) isPermitted(ctx context.Context, resource *resourceInfo) (bool, error) {
	permission := resource.optional
	if permission == nil || permission.granted {
		return true, nil
	}
	if time.Since(permission.refusedAt) < permissionInterval {
		return false, nil
	}
	for _, namespace := range resource.namespaces {
		_, err := r.clients.Metadata.Resource(resource.name).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: 1})
		if apierrors.IsNotFound(err) && resource.name.Group == gatewayAPI.Group {
			continue // discovery follows these CRDs, and a later namespace may still lack the permission
		}
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
			if permission.refusedAt.IsZero() {
				klog.FromContext(ctx).Error(err, "Ignoring a kind until it is installed and the operator's role allows it", "resource", resource.name.Resource)
			}
			permission.refusedAt = time.Now()
			permission.wasForbidden.Store(apierrors.IsForbidden(err))
			return false, nil
		}
		if err != nil {
			return false, fmt.Errorf("listing %s: %w", resource.name.Resource, err)
		}
	}
	permission.granted = true
	return true, nil
}
