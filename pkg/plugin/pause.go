package plugin

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/translate"
)

func (p *plugin) pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "pause NAME",
		Short:             "Stop applying changes to an instance's children and proxies",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeOneInstance,
		RunE: p.withCluster(func(ctx context.Context, c *clusterClient, args []string) error {
			return p.setPaused(ctx, c, args[0], true)
		}),
	}
}

func (p *plugin) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "resume NAME",
		Short:             "Resume a paused instance, and apply the changes made during the pause",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeOneInstance,
		RunE: p.withCluster(func(ctx context.Context, c *clusterClient, args []string) error {
			return p.setPaused(ctx, c, args[0], false)
		}),
	}
}

func (p *plugin) setPaused(ctx context.Context, c *clusterClient, name string, paused bool) error {
	instance, err := c.findInstance(ctx, name)
	if err != nil {
		return err
	}
	var patch, outcome string
	switch {
	case paused && instance.Spec.Paused:
		outcome = "is already paused"
	case paused:
		patch = `{"spec":{"paused":true}}`
		outcome = "paused"
	case instance.Spec.Paused:
		// Remove the field, so that the resumed instance matches its manifest again.
		patch = `{"spec":{"paused":null}}`
		outcome = "resumed"
	default:
		outcome = "is not paused"
	}
	if patch != "" {
		instances := c.gatehouse.GatewayInstances(instance.Namespace)
		instance, err = instances.Patch(ctx, instance.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		if err != nil {
			return err
		}
	}
	if instance.Namespace != c.namespace {
		outcome += " in namespace " + instance.Namespace
	}
	instance.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(string(translate.KindGatewayInstance)))
	instance.ManagedFields = nil
	return show(p, instance, fmt.Sprintf("gatewayinstance.gatehouse.dev/%s %s\n", instance.Name, outcome))
}
