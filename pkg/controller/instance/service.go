package instance

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/children"
)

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
	service, _, err := writer.ensure(ctx, cached, func(current *corev1.Service) (*corev1.Service, error) {
		service := builder.Service(current)
		restoredNodePorts = current == nil && resources.RestoreNodePorts(service, &instance.Status)
		return service, nil
	})
	if err == nil || !restoredNodePorts || !isRefusal(err) {
		return service, err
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
