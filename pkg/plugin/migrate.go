package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/manifest"
	"gatehouse.dev/gatehouse/pkg/translate"
)

func (p *plugin) migrateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "migrate",
		Short: "Find out what would change if Gatehouse served the Ingresses of ingress-nginx",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(p.migrateReportCommand(), p.migrateCompareCommand())
	return command
}

// migrationFlags select the Ingresses to migrate.
type migrationFlags struct {
	files         resource.FilenameOptions
	classes       []string
	allNamespaces bool
}

func (f *migrationFlags) addTo(command *cobra.Command) {
	addFileFlags(command.Flags(), &f.files)
	command.Flags().StringSliceVar(&f.classes, "class", []string{"nginx", ingress.DefaultClass},
		"The classes whose Ingresses are read. An Ingress without a class is always read")
	command.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Read all namespaces. This is the default unless --namespace is given")
}

// A migration holds the Ingresses to migrate, and where they came from.
type migration struct {
	// ingresses has those of all namespaces, because they can compete for a host.
	ingresses []*networkingv1.Ingress
	// namespace is the only one whose Ingresses are shown. It may be empty.
	namespace string
	// Exactly one of files and cluster is set.
	files   *manifest.Set
	cluster *liveObjects
}

func (m *migration) shows(object *networkingv1.Ingress) bool {
	return m.namespace == "" || object.Namespace == m.namespace
}

// readMigration reads the files if there are any, and otherwise the Kubernetes cluster.
func (p *plugin) readMigration(ctx context.Context, f *migrationFlags) (*migration, error) {
	if len(f.classes) == 0 {
		return nil, errors.New("--class names no class")
	}
	m := &migration{}
	if len(f.files.Filenames) > 0 || f.files.Kustomize != "" {
		m.files = manifest.Read(ctx, f.files, p.In, p.namespaceOfFiles())
		for _, refusal := range m.files.Refusals {
			p.printNotice("%s", describeFinding(refusal))
		}
		if len(m.files.Refusals) > 0 {
			return nil, fmt.Errorf("the files have %s", countOf(len(m.files.Refusals), "error"))
		}
		m.ingresses = translate.OfType[*networkingv1.Ingress](m.files.Objects)
	} else {
		c, err := p.connect()
		if err != nil {
			return nil, err
		}
		if !f.allNamespaces {
			m.namespace = ptr.Deref(p.kube.Namespace, "")
		}
		m.cluster = c.newLiveObjects(ctx, nil)
		if err := m.cluster.list(map[string]func(string) lister{"ingresses": c.ingressLister}); err != nil {
			return nil, err
		}
		m.ingresses = slices.Clone(m.cluster.ingresses)
	}

	var others []string
	m.ingresses = slices.DeleteFunc(m.ingresses, func(object *networkingv1.Ingress) bool {
		class := ingress.ClassOf(object)
		skipped := class != "" && !slices.Contains(f.classes, class)
		if skipped && !slices.Contains(others, class) {
			others = append(others, class)
		}
		return skipped
	})
	if len(others) > 0 {
		p.printNotice("warning: --class leaves out the Ingresses of these classes: %s", strings.Join(others, ", "))
	}
	if !slices.ContainsFunc(m.ingresses, m.shows) {
		p.printGaps(m)
		return nil, errors.New("found no Ingress to migrate")
	}
	return m, nil
}

// printGaps says what could not be read from the Kubernetes cluster.
func (p *plugin) printGaps(m *migration) {
	if m.cluster == nil {
		return
	}
	for _, readError := range m.cluster.readErrors {
		p.printNotice("warning: %s", readError)
	}
}
