package instance

import (
	"cmp"
	"context"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/children"
)

// syncDeployment returns the Deployment and the new status.proxy.
// It writes the pod template only if there is a cause, because each such write restarts the proxies.
func (c *Controller) syncDeployment(
	ctx context.Context, instance *v1alpha1.GatewayInstance, cached *appsv1.Deployment, builder children.Builder,
) (*appsv1.Deployment, v1alpha1.ProxyStatus, error) {
	last := instance.Status.Proxy
	defaults := children.ImagesFor(instance, c.config.Images)
	written := deploymentWrite{deployment: cached, images: imagesOf(last)}
	if cached == nil || !isUpToDate(cached, builder) {
		var err error
		written, err = c.writeDeployment(ctx, instance, cached, builder)
		if err != nil {
			return written.deployment, last, err
		}
	}

	proxy := recordDeployment(last, written, builder.Instance.Spec.Pod)
	proxy.UpdateWaiting = written.images != defaults
	if proxy.UpdateWaiting && c.mayUpdateImages(cache.MetaObjectToName(instance)) {
		// The status changes first and the next sync follows it. The other way round,
		// a lost status write would make the new template look like somebody's edit.
		proxy.InputHash = ""
	}
	return written.deployment, proxy, nil
}

// isUpToDate needs no pod template, which the cache does not hold.
func isUpToDate(cached *appsv1.Deployment, builder children.Builder) bool {
	last := builder.Instance.Status.Proxy
	desired := builder.ScaledDeployment(cached)
	return isUnedited(cached, last) && cached.DeletionTimestamp == nil &&
		last.InputHash == hashOf(builder.Instance.Spec.Pod) &&
		ptr.Equal(cached.Spec.Replicas, desired.Spec.Replicas) &&
		maps.Equal(cached.Labels, desired.Labels) && maps.Equal(cached.Annotations, desired.Annotations)
}

// A deploymentWrite is the Deployment after a sync, and the images that its pod template was built with.
type deploymentWrite struct {
	deployment *appsv1.Deployment
	images     resources.Images
	changed    bool
}

func (c *Controller) writeDeployment(
	ctx context.Context, instance *v1alpha1.GatewayInstance, cached *appsv1.Deployment, builder children.Builder,
) (deploymentWrite, error) {
	writer := childWriter[*appsv1.Deployment]{
		config: &c.config,
		owner:  instance,
		kind:   "Deployment",
		name:   instance.Name,
		client: c.config.Kube.AppsV1().Deployments(instance.Namespace),
		view:   c.listersOf(instance.Namespace).deployments,
	}
	var live *appsv1.Deployment
	var err error
	if cached != nil {
		live, err = writer.getLive(ctx)
		if err != nil && !apierrors.IsNotFound(err) {
			return deploymentWrite{deployment: cached}, err
		}
	}

	var result deploymentWrite
	var imageErr error
	result.deployment, result.changed, err = writer.ensure(ctx, live, func(current *appsv1.Deployment) (*appsv1.Deployment, error) {
		plan := planTemplate(builder.Instance, current, children.ImagesFor(instance, c.config.Images))
		result.images = plan.images
		if !plan.rewrite {
			return builder.ScaledDeployment(current), nil
		}
		notAllowed := children.CheckImage(instance, c.config.AllowedRepositories)
		if notAllowed == nil {
			return builder.Deployment(current, plan.images)
		}
		// An existing Deployment keeps its pod template, and is still scaled.
		imageErr = permanentErrorf(v1alpha1.ReasonImageNotAllowed, "%v", notAllowed)
		if current == nil {
			return nil, imageErr
		}
		return builder.ScaledDeployment(current), nil
	})
	return result, cmp.Or(err, imageErr)
}

// mayUpdateImages reports whether it is the instance's turn to move to the default images, and queues its next sync.
func (c *Controller) mayUpdateImages(key cache.ObjectName) bool {
	if c.config.UpdateInterval == 0 {
		return false
	}
	if !c.imageUpdates.Allow() {
		c.queue.AddAfter(key, c.config.UpdateInterval)
		return false
	}
	c.queue.Add(key)
	return true
}
