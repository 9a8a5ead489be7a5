// Package plugin holds the commands of `kubectl gatehouse`.
package plugin

import (
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"gatehouse.dev/gatehouse/pkg/version"
)

// A plugin holds the streams and flags that all commands share.
type plugin struct {
	genericiooptions.IOStreams
	kube   *genericclioptions.ConfigFlags
	output format
}

// New returns the root command.
func New(streams genericiooptions.IOStreams) *cobra.Command {
	p := &plugin{IOStreams: streams, kube: genericclioptions.NewConfigFlags(true)}
	root := &cobra.Command{
		Use:           "kubectl-gatehouse",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl gatehouse"},
		Short:         "Inspect Gatehouse's Gateways, Ingresses and GatewayInstances, and check their manifests",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("kubectl-gatehouse {{.Version}}\n")
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	p.kube.AddFlags(root.PersistentFlags())
	root.PersistentFlags().VarP(&p.output, "output", "o", "Output format: json or yaml")
	formats := cobra.FixedCompletions([]string{string(formatJSON), string(formatYAML)}, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(root.RegisterFlagCompletionFunc("output", formats))
	cobra.CheckErr(root.RegisterFlagCompletionFunc("namespace", p.completeNamespaces))
	root.AddCommand(p.statusCommand(), p.explainCommand(), p.checkCommand(), p.renderCommand(), p.configCommand(), p.topCommand(), p.logsCommand(),
		p.pauseCommand(), p.resumeCommand(), p.releaseCommand(), p.adoptCommand(), p.joinCommand(), p.migrateCommand())
	return root
}
