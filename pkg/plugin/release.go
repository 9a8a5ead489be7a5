package plugin

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/manager"
	"gatehouse.dev/gatehouse/pkg/registry"
)

type releaseFlags struct {
	all, allNamespaces, yes, force bool
	operatorNamespace              string
}

// A releasedInstance is an instance whose finalizer was removed, with the DNS records that it leaves behind.
type releasedInstance struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Records   []string `json:"records"`
}

func (p *plugin) releaseCommand() *cobra.Command {
	var f releaseFlags
	command := &cobra.Command{
		Use:               "release (NAME... | --all | --all-namespaces)",
		Short:             "Remove the finalizer from instances whose operator is gone, leaving their DNS records behind",
		ValidArgsFunction: p.completeInstances,
		RunE: p.withCluster(func(ctx context.Context, c *clusterClient, names []string) error {
			instances, err := c.instancesWithFinalizer(ctx, names, f)
			if err != nil {
				return err
			}
			if len(instances) == 0 {
				return show(p, []releasedInstance{}, "No selected instance has Gatehouse's finalizer\n")
			}
			if !f.force {
				if err := c.checkNoOperatorRuns(ctx, f.operatorNamespace); err != nil {
					return err
				}
			}
			return p.release(ctx, c, instances, f.yes)
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&f.all, "all", false, "Release all instances in the namespace")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Release all instances in all namespaces")
	flags.BoolVarP(&f.yes, "yes", "y", false, "Do not ask for confirmation")
	flags.BoolVar(&f.force, "force", false, "Do not check that the operator is gone")
	flags.StringVar(&f.operatorNamespace, "operator-namespace", "", "The namespace of the operator's Lease. The default is all namespaces")
	return command
}

// instancesWithFinalizer returns the selected instances that have the DNS finalizer.
func (c *clusterClient) instancesWithFinalizer(ctx context.Context, names []string, f releaseFlags) ([]v1alpha1.GatewayInstance, error) {
	if all := f.all || f.allNamespaces; all == (len(names) > 0) {
		return nil, errors.New("specify either instance names, or --all or --all-namespaces")
	}
	var instances []v1alpha1.GatewayInstance
	for _, name := range names {
		instance, err := c.findInstance(ctx, name)
		if err != nil {
			return nil, err
		}
		instances = append(instances, *instance)
	}
	if len(names) == 0 {
		namespace := c.namespace
		if f.allNamespaces {
			namespace = metav1.NamespaceAll
		}
		list, err := c.gatehouse.GatewayInstances(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		instances = list.Items
	}
	return slices.DeleteFunc(instances, func(i v1alpha1.GatewayInstance) bool {
		return !slices.Contains(i.Finalizers, v1alpha1.FinalizerDNS)
	}), nil
}

// checkNoOperatorRuns fails if an operator holds its Lease. That operator would remove the DNS records properly.
func (c *clusterClient) checkNoOperatorRuns(ctx context.Context, namespace string) error {
	leases, err := c.kube.CoordinationV1().Leases(namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + manager.LeaseName})
	if err != nil {
		return fmt.Errorf("cannot check that the operator is gone (use --force to skip this check): %w", err)
	}
	for _, lease := range leases.Items {
		holder := ptr.Deref(lease.Spec.HolderIdentity, "")
		duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
		if holder != "" && lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) < duration {
			return fmt.Errorf("an operator runs in %s, and it removes the DNS records when an instance is deleted. "+
				"To leave them behind, annotate the instance with %s=true. "+
				"If that operator does not manage these instances, use --operator-namespace", lease.Namespace, v1alpha1.AnnotationAbandonDNS)
		}
	}
	return nil
}

func (p *plugin) release(ctx context.Context, c *clusterClient, instances []v1alpha1.GatewayInstance, confirmed bool) error {
	var all []releasedInstance
	p.printNotice("These DNS records will be left behind, and you must remove them yourself:")
	for _, instance := range instances {
		// The records may exist even if status has no name yet, because the operator writes to DNS before it writes status.
		name := cmp.Or(instance.Status.DNSName, instance.Name+"."+instance.Namespace+".<zone>")
		owner := registry.OwnerLabel + name
		all = append(all, releasedInstance{Namespace: instance.Namespace, Name: instance.Name, Records: []string{name, owner}})
		p.printNotice("  %s and %s (instance %s/%s)", name, owner, instance.Namespace, instance.Name)
	}
	if !confirmed {
		p.printNotice("Continue? [y/N]")
		answer, _ := bufio.NewReader(p.In).ReadString('\n')
		if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
			return errors.New("nothing was released: answer y, or use --yes")
		}
	}
	var done []releasedInstance
	var text string
	var failed error
	for n, instance := range instances {
		// The tests make the patch fail if the instance was replaced or its finalizers have moved.
		patch := fmt.Appendf(nil, `[{"op":"test","path":"/metadata/uid","value":%q},`+
			`{"op":"test","path":"/metadata/finalizers/%d","value":%q},{"op":"remove","path":"/metadata/finalizers/%[2]d"}]`,
			instance.UID, slices.Index(instance.Finalizers, v1alpha1.FinalizerDNS), v1alpha1.FinalizerDNS)
		_, err := c.gatehouse.GatewayInstances(instance.Namespace).Patch(ctx, instance.Name, types.JSONPatchType, patch, metav1.PatchOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			failed = errors.Join(failed, fmt.Errorf("releasing %s/%s: %w", instance.Namespace, instance.Name, err))
			continue
		}
		done = append(done, all[n])
		text += fmt.Sprintf("%s/%s released\n", instance.Namespace, instance.Name)
	}
	return errors.Join(failed, show(p, done, text))
}
