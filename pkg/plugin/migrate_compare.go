package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	networkingv1 "k8s.io/api/networking/v1"

	"gatehouse.dev/gatehouse/pkg/internal/compare"
)

// maxCompareRate protects the applications, which get every request.
const maxCompareRate = 200

func (p *plugin) migrateCompareCommand() *cobra.Command {
	var selection migrationFlags
	var options compare.Options
	var maxRequests int
	var dryRun bool
	command := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Send GET and HEAD requests for the Ingresses to two addresses, and show where the answers differ",
		Long: "Send GET and HEAD requests for the Ingresses to two addresses, and show where the answers differ.\n" +
			"An address is HOST for ports 80 and 443, HOST:PORT for HTTP alone, or HOST:PORT,PORT for HTTP and HTTPS.",
		Example: "  kubectl gatehouse migrate compare 192.0.2.10 192.0.2.20\n  kubectl gatehouse migrate compare localhost:8080,8443 localhost:9080,9443 -n shop",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			if !(options.Rate > 0 && options.Rate <= maxCompareRate) || options.Timeout <= 0 {
				return fmt.Errorf("--rate must be above 0 and at most %d, and --timeout must be above 0", maxCompareRate)
			}
			var errs [2]error
			options.Old, errs[0] = compare.ParseAddress(args[0])
			options.New, errs[1] = compare.ParseAddress(args[1])
			if err := errors.Join(errs[:]...); err != nil {
				return err
			}
			m, err := p.readMigration(command.Context(), &selection)
			if err != nil {
				return err
			}
			p.printGaps(m)
			shown := slices.DeleteFunc(m.ingresses, func(object *networkingv1.Ingress) bool { return !m.shows(object) })
			requests := compare.Requests(shown, options.Old.HasHTTPS() && options.New.HasHTTPS())
			if dryRun {
				var text strings.Builder
				for _, request := range requests {
					text.WriteString(singleLine(request.String()) + "\n")
				}
				return show(p, requests, text.String())
			}
			if len(requests) > maxRequests {
				return fmt.Errorf("the Ingresses need %d requests to each address. Raise --max-requests, or choose a namespace", len(requests))
			}
			p.printNotice("Sending %s to each address, at most %g a second", countOf(len(requests), "request"), options.Rate)
			differences, err := compare.Run(command.Context(), requests, options)
			if err != nil {
				return err
			}
			return p.showDifferences(differences, len(requests))
		},
	}
	selection.addTo(command)
	flags := command.Flags()
	flags.Float64Var(&options.Rate, "rate", 10, "The most requests a second to each address")
	flags.DurationVar(&options.Timeout, "timeout", 10*time.Second, "How long to wait for each answer")
	flags.IntVar(&maxRequests, "max-requests", 10000, "Send nothing if the Ingresses need more requests than this")
	flags.BoolVar(&dryRun, "dry-run", false, "Print the requests, and send none")
	return command
}

func (p *plugin) showDifferences(differences []compare.Difference, total int) error {
	var text strings.Builder
	for _, difference := range differences {
		fmt.Fprintf(&text, "%s %s  (Ingress %s)\n", p.palette().paint(healthBad, marks[healthBad]), singleLine(difference.String()), difference.Ingress)
		for _, part := range difference.Parts {
			fmt.Fprintf(&text, "    %s\n", singleLine(fmt.Sprintf("%s: %q became %q", part.Name, part.Old, part.New)))
		}
	}
	if len(differences) == 0 {
		fmt.Fprintf(&text, "The answers to %s are the same\n", countOf(total, "request"))
	}
	if err := show(p, differences, text.String()); err != nil || len(differences) == 0 {
		return err
	}
	return fmt.Errorf("the answers differ for %d of %s", len(differences), countOf(total, "request"))
}
