package plugin

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// completionTimeout is short, because the user's shell blocks during completion.
const completionTimeout = 3 * time.Second

func (p *plugin) complete(
	command *cobra.Command, prefix string, list func(context.Context, *clusterClient) []metav1.Object,
) ([]string, cobra.ShellCompDirective) {
	var names []string
	ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
	defer cancel()
	if c, err := p.connect(); err == nil {
		for _, object := range list(ctx, c) {
			if strings.HasPrefix(object.GetName(), prefix) {
				names = append(names, object.GetName())
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (p *plugin) completeNamespaces(command *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return p.complete(command, prefix, func(ctx context.Context, c *clusterClient) []metav1.Object {
		objects, _ := listItems(c.kube.CoreV1().Namespaces().List)(ctx)
		return objects
	})
}

func (p *plugin) completeInstances(command *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return p.complete(command, prefix, func(ctx context.Context, c *clusterClient) []metav1.Object {
		objects, _ := listItems(c.gatehouse.GatewayInstances(c.namespace).List)(ctx)
		return slices.DeleteFunc(objects, func(o metav1.Object) bool { return slices.Contains(given, o.GetName()) })
	})
}

func (p *plugin) completeOneInstance(command *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(given) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return p.completeInstances(command, nil, prefix)
}
