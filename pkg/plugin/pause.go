package plugin

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

func (p *plugin) pauseCommand(verb string, paused bool) *cobra.Command {
	return &cobra.Command{
		Use:               verb + " NAME",
		Short:             map[bool]string{true: "Hold back changes to an instance's children and proxies", false: "Apply what a pause has held back"}[paused],
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeOneInstance,
		RunE: p.withCluster(func(ctx context.Context, c *clusterClient, args []string) error {
			instance, err := c.findInstance(ctx, args[0])
			if err != nil {
				return err
			}
			outcome := map[bool]string{true: "is paused already", false: "is not paused"}[paused]
			if instance.Spec.Paused != paused {
				// Null, so that a resumed instance is again as its manifest has it.
				patch := fmt.Appendf(nil, `{"spec":{"paused":%s}}`, map[bool]string{true: "true", false: "null"}[paused])
				if instance, err = c.gatehouse.GatewayInstances(c.namespace).Patch(ctx, instance.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
					return err
				}
				outcome = verb + "d"
			}
			instance.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind("GatewayInstance"))
			instance.ManagedFields = nil
			return show(p, instance, fmt.Sprintf("gatewayinstance.gatehouse.dev/%s %s\n", instance.Name, outcome))
		}),
	}
}
