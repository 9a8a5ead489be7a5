package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
)

// clearScreen moves the cursor to the top of an empty terminal.
const clearScreen = "\x1b[H\x1b[2J"

func (p *plugin) topCommand() *cobra.Command {
	var interval time.Duration
	var count int
	command := &cobra.Command{
		Use:               "top NAME",
		Short:             "Show the request rate, the share of errors and the latency of each route, until interrupted",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeOneInstance,
		RunE: p.withCluster(func(ctx context.Context, c *clusterClient, args []string) error {
			if interval <= 0 || count < 0 {
				return errors.New("--interval must be positive, and --count must not be negative")
			}
			return p.top(ctx, c, args[0], interval, count)
		}),
	}
	command.Flags().DurationVar(&interval, "interval", 5*time.Second, "The time that each table covers. Envoy updates latencies every 5 seconds")
	command.Flags().IntVar(&count, "count", 0, "Stop after this many tables. 0 means never")
	return command
}

func (p *plugin) top(ctx context.Context, c *clusterClient, name string, interval time.Duration, count int) error {
	instance, err := c.findInstance(ctx, name)
	if err != nil {
		return err
	}
	before, err := p.scrapePods(ctx, c, instance)
	if err != nil {
		return err
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for shown := 0; count == 0 || shown < count; shown++ {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		after, err := p.scrapePods(ctx, c, instance)
		if err != nil {
			return err
		}
		rows := trafficBetween(before, after)
		text := trafficTable(rows)
		switch {
		case count != 1 && printers.IsTerminal(p.Out):
			text = clearScreen + text
		case shown > 0:
			_, _ = fmt.Fprint(p.Out, separators[p.output])
		}
		if err := show(p, rows, text); err != nil {
			return err
		}
		before = after
	}
	return nil
}

func trafficTable(rows []routeTraffic) string {
	if len(rows) == 0 {
		return "No requests\n"
	}
	latency := func(milliseconds *float64) string {
		if milliseconds == nil {
			return "-"
		}
		return fmt.Sprintf("%.1fms", *milliseconds)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "ROUTE\tREQ/S\t4XX\t5XX\tP50\tP99")
	for _, row := range rows {
		_, _ = fmt.Fprintf(table, "%s\t%.1f\t%.1f%%\t%.1f%%\t%s\t%s\n",
			singleLine(row.Route), row.Rate, row.ClientErrorPercent, row.ServerErrorPercent, latency(row.P50), latency(row.P99))
	}
	_ = table.Flush() // a Builder cannot fail
	return text.String()
}
