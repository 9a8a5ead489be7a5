package instance

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/children"
)

// nodePortBackoff makes four attempts within 1.3 s.
var nodePortBackoff = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 3, Steps: 4}

func (c *Controller) syncService(ctx context.Context, instance *v1alpha1.GatewayInstance, cached *corev1.Service, builder children.Builder) (*corev1.Service, error) {
	writer := childWriter[*corev1.Service]{
		config: &c.config,
		owner:  instance,
		kind:   "Service",
		name:   instance.Name,
		client: c.config.Kube.CoreV1().Services(instance.Namespace),
		view:   c.listersOf(instance.Namespace).services,
	}
	restoredNodePorts := false
	var service *corev1.Service
	var err error
	// The API server frees the node ports of a deleted Service only after it has reported the deletion.
	stillRefused := wait.ExponentialBackoffWithContext(ctx, nodePortBackoff, func(ctx context.Context) (bool, error) {
		service, _, err = writer.ensure(ctx, cached, func(current *corev1.Service) (*corev1.Service, error) {
			service := builder.Service(current)
			restoredNodePorts = current == nil && resources.RestoreNodePorts(service, &instance.Status)
			return service, nil
		})
		return err == nil || !restoredNodePorts || !isRefusal(err), nil
	})
	if stillRefused == nil {
		return service, err
	}
	if ctx.Err() != nil {
		return cached, ctx.Err()
	}

	// Another Service may have taken one of the ports, and new ports are better than no Service.
	service, _, err = writer.ensure(ctx, nil, func(current *corev1.Service) (*corev1.Service, error) { return builder.Service(current), nil })
	if err == nil {
		c.config.Recorder.Eventf(instance, corev1.EventTypeWarning, "NodePortsChanged", "%s has new node ports, because its earlier ones were not all free", writer)
	}
	return service, err
}

// isRefusal also recognises a taken healthCheckNodePort, which the API server reports as an internal error.
func isRefusal(err error) bool {
	permanent, ok := errors.AsType[*permanentError](err)
	return ok && permanent.reason == v1alpha1.ReasonInvalid || apierrors.IsInternalError(err) && strings.Contains(err.Error(), "HealthCheck NodePort")
}
