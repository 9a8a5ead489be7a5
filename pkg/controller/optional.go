package controller

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// LogOnceIfUnavailable returns an error handler for the informer of a feature whose CRD or permission an older install lacks.
func LogOnceIfUnavailable(feature string) cache.WatchErrorHandlerWithContext {
	var once sync.Once
	return func(ctx context.Context, reflector *cache.Reflector, err error) {
		if !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
			cache.DefaultWatchErrorHandler(ctx, reflector, err)
			return
		}
		once.Do(func() {
			klog.FromContext(ctx).Info("A feature is off until its objects can be read", "feature", feature, "cause", err)
		})
	}
}
