package instance

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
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
	service, _, err := writer.ensure(ctx, cached, func(current *corev1.Service) (*corev1.Service, error) {
		return builder.Service(current), nil
	})
	return service, err
}
