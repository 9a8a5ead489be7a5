package plugin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// chartConfigMap is where ingress-nginx's Helm chart puts its settings.
const chartConfigMap = "ingress-nginx/ingress-nginx-controller"

type reportFlags struct {
	migrationFlags
	options       ingress.Options
	configMap     string
	assumeSecrets bool
	// describesOperator is true if a flag says how Gatehouse would be set up.
	describesOperator bool
}

// A reportEntry has the findings about one Ingress, or about the settings.
type reportEntry struct {
	Object string `json:"object"`
	// Breaks is true if requests that ingress-nginx serves may fail.
	Breaks   bool            `json:"breaks"`
	Findings []nginx.Finding `json:"findings,omitempty"`
}

func (p *plugin) migrateReportCommand() *cobra.Command {
	f := &reportFlags{}
	command := &cobra.Command{
		Use:     "report [-f FILES]",
		Short:   "List what is the same, what differs and what is unsupported for each Ingress. Fail if anything would break",
		Example: "  kubectl gatehouse migrate report\n  helm template shop ./chart | kubectl gatehouse migrate report -f - --assume-secrets",
		RunE: func(command *cobra.Command, args []string) error {
			f.files.Filenames = append(f.files.Filenames, args...)
			command.Flags().Visit(func(given *pflag.Flag) {
				f.describesOperator = f.describesOperator || strings.HasPrefix(given.Name, "ingress-") || given.Name == "allowed-external-names"
			})
			return p.reportMigration(command.Context(), f)
		},
	}
	f.addTo(command)
	flags := command.Flags()
	addIngressFlags(flags, &f.options)
	flags.Func("allowed-external-names", operatorFlag, f.options.ExternalNames.Add)
	flags.BoolVar(&f.assumeSecrets, "assume-secrets", false, assumeSecretsUsage)
	flags.StringVar(&f.configMap, "configmap", "", "ingress-nginx's ConfigMap, as NAMESPACE/NAME (default "+chartConfigMap+", if it exists)")
	return command
}

func (p *plugin) reportMigration(ctx context.Context, f *reportFlags) error {
	m, err := p.readMigration(ctx, &f.migrationFlags)
	if err != nil {
		return err
	}
	var objects ingress.Objects = m.cluster
	if m.files != nil {
		if objects, err = objectsInFiles(m.files, f.assumeSecrets); err != nil {
			return err
		}
	}
	instance := p.targetOfMigration(ctx, m, f, objects)
	options := f.options
	if instance.Status.Ingress != nil && !f.describesOperator {
		options = ingress.OptionsIn(instance.Status.Ingress)
	}
	result, err := translateIngresses(instance, m.ingresses, options, objects)
	p.printGaps(m)
	if err != nil {
		return err
	}

	entries := []reportEntry{}
	if len(result.Settings) > 0 {
		entries = append(entries, newReportEntry(fmt.Sprintf("ConfigMap %s/%s", instance.Namespace, instance.Spec.Ingress.ConfigMap), result.Settings))
	}
	for _, report := range result.Reports {
		if m.shows(report.Ingress) {
			entries = append(entries, newReportEntry(translate.RefTo(report.Ingress).String(), report.Findings))
		}
	}
	slices.SortFunc(entries, func(a, b reportEntry) int { return strings.Compare(a.Object, b.Object) })
	var text strings.Builder
	broken := 0
	for _, entry := range entries {
		text.WriteString(entry.text(p.palette()))
		if entry.Breaks {
			broken++
		}
	}
	if broken == 0 {
		fmt.Fprintf(&text, "Nothing would break in %s\n", countOf(len(entries), "object"))
	}
	if err := show(p, entries, text.String()); err != nil || broken == 0 {
		return err
	}
	return fmt.Errorf("something would break in %d of %s", broken, countOf(len(entries), "object"))
}

// targetOfMigration returns the instance that already serves the Ingresses, or else a new one with the settings of ingress-nginx.
func (p *plugin) targetOfMigration(ctx context.Context, m *migration, f *reportFlags, objects ingress.Objects) *v1alpha1.GatewayInstance {
	namespace, name, qualified := strings.Cut(cmp.Or(f.configMap, chartConfigMap), "/")
	if !qualified {
		name = namespace
		namespace = p.namespaceOfFiles()
	}
	instance := ingress.GeneratedInstance(types.NamespacedName{Namespace: namespace, Name: ingress.DefaultClass + "-ingress"}, corev1.ServiceTypeLoadBalancer)
	if m.cluster != nil {
		m.cluster.instance = instance
		if serving, err := m.cluster.instanceOfClass(ctx, f.classes[0]); err == nil && f.configMap == "" {
			p.printNotice("Using the settings of GatewayInstance %s/%s, which serves the class %s", serving.Namespace, serving.Name, f.classes[0])
			m.cluster.instance = serving
			return serving
		}
	}
	if f.configMap != "" || objects.ConfigMap(types.NamespacedName{Namespace: namespace, Name: name}) != nil {
		instance.Spec.Ingress.ConfigMap = v1alpha1.ObjectName(name)
	} else {
		p.printNotice("warning: assuming ingress-nginx's default settings, because ConfigMap %s was not found. Name yours with --configmap", chartConfigMap)
	}
	return instance
}

func newReportEntry(object string, findings []nginx.Finding) reportEntry {
	breaks := slices.ContainsFunc(findings, func(finding nginx.Finding) bool { return finding.Verdict.Breaks() })
	return reportEntry{Object: object, Breaks: breaks, Findings: findings}
}

func (e reportEntry) text(colours palette) string {
	h := healthGood
	if e.Breaks {
		h = healthBad
	}
	text := fmt.Sprintf("%s %s\n", colours.paint(h, marks[h]), singleLine(e.Object))
	row := func(verdict nginx.Verdict, detail string) {
		text += fmt.Sprintf("    %-12s %s\n", verdict, singleLine(detail))
	}
	for _, verdict := range []nginx.Verdict{nginx.Closed, nginx.Refused, nginx.Unsupported, nginx.Differs, nginx.Ignored, nginx.Unneeded} {
		for _, finding := range e.Findings {
			if finding.Verdict == verdict {
				row(verdict, describeIngressFinding(finding))
			}
		}
	}
	var same []string
	for _, finding := range e.Findings {
		if finding.Verdict == nginx.Same {
			same = append(same, finding.Key)
		}
	}
	if len(same) > 0 {
		row(nginx.Same, strings.Join(same, ", "))
	}
	return text
}
