// Command kubectl-gatehouse is the kubectl plugin.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"

	"gatehouse.dev/gatehouse/pkg/plugin"
)

func main() {
	command := plugin.New(genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr})
	// kubectl runs a program of this name to get completions, so a link to this binary provides them.
	if filepath.Base(os.Args[0]) == "kubectl_complete-gatehouse" {
		command.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
	if err := command.ExecuteContext(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", printers.EscapeTerminal(err.Error()))
		os.Exit(1)
	}
}
