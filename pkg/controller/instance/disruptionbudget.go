package instance

import (
	"context"

	policyv1 "k8s.io/api/policy/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/children"
)

func (c *Controller) syncDisruptionBudget(ctx context.Context, instance *v1alpha1.GatewayInstance, cached *policyv1.PodDisruptionBudget, builder children.Builder) error {
	writer := childWriter[*policyv1.PodDisruptionBudget]{
		config: &c.config,
		owner:  instance,
		kind:   "PodDisruptionBudget",
		name:   instance.Name,
		client: c.config.Kube.PolicyV1().PodDisruptionBudgets(instance.Namespace),
		view:   c.listersOf(instance.Namespace).disruptionBudgets,
	}
	if !resources.NeedsBudget(instance) {
		return writer.delete(ctx, cached)
	}
	_, _, err := writer.ensure(ctx, cached, func(current *policyv1.PodDisruptionBudget) (*policyv1.PodDisruptionBudget, error) {
		return builder.Budget(current), nil
	})
	return err
}
