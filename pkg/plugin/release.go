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
)

type releaseFlags struct {
	all, allNamespaces, yes, force bool
	operatorNamespace              string
}

// A releasedInstance instance leaves its records in DNS.
type releasedInstance struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Records   []string `json:"records"`
}

func (p *plugin) releaseCommand() *cobra.Command {
	var f releaseFlags
	command := &cobra.Command{
		Use:               "release (NAME... | --all | --all-namespaces)",
		Short:             "Let instances whose operator is gone be deleted, and leave their DNS records behind",
		ValidArgsFunction: p.completeInstances,
		RunE: p.withCluster(func(ctx context.Context, c *clusterClient, names []string) error {
			instances, err := c.instancesWithFinalizer(ctx, names, f)
			if err != nil {
				return err
			}
			if len(instances) == 0 {
				return show(p, []releasedInstance{}, "None of them has Gatehouse's finalizer\n")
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
	flags.BoolVar(&f.all, "all", false, "All instances of the namespace")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "All instances of the cluster")
	flags.BoolVarP(&f.yes, "yes", "y", false, "Do not ask")
	flags.BoolVar(&f.force, "force", false, "Do not check that the operator is gone")
	flags.StringVar(&f.operatorNamespace, "operator-namespace", "", "Where their operator had its Lease. Default: look in all")
	return command
}

// instances returns those of the chosen instances that have the finalizer.
func (c *clusterClient) instancesWithFinalizer(ctx context.Context, names []string, f releaseFlags) (instances []v1alpha1.GatewayInstance, err error) {
	if all := f.all || f.allNamespaces; all == (len(names) > 0) {
		return nil, errors.New("give either names, or --all or --all-namespaces")
	}
	for _, name := range names {
		instance, err := c.findInstance(ctx, name)
		if err != nil {
			return nil, err
		}
		instances = append(instances, *instance)
	}
	if len(names) == 0 {
		list, err := c.gatehouse.GatewayInstances(map[bool]string{false: c.namespace}[f.allNamespaces]).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		instances = list.Items
	}
	return slices.DeleteFunc(instances, func(i v1alpha1.GatewayInstance) bool { return !slices.Contains(i.Finalizers, v1alpha1.FinalizerDNS) }), nil
}

// checkNoOperatorRuns spares records that a live operator would remove.
func (c *clusterClient) checkNoOperatorRuns(ctx context.Context, namespace string) error {
	leases, err := c.kube.CoordinationV1().Leases(namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + manager.LeaseName})
	if err != nil {
		return fmt.Errorf("cannot tell whether the operator is gone, which --force takes for granted: %w", err)
	}
	for _, lease := range leases.Items {
		holder, duration := ptr.Deref(lease.Spec.HolderIdentity, ""), time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second
		if holder != "" && lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) < duration {
			return fmt.Errorf("an operator runs in %s, and removes the records when an instance is deleted. To leave them behind, annotate it with %s=true. "+
				"If that is another operator than theirs, give --operator-namespace", lease.Namespace, v1alpha1.AnnotationAbandonDNS)
		}
	}
	return nil
}

func (p *plugin) release(ctx context.Context, c *clusterClient, instances []v1alpha1.GatewayInstance, confirmed bool) error {
	var all []releasedInstance
	p.tell("These DNS records stay behind, for you to remove:")
	for _, instance := range instances {
		// With no name in status, the first update may have been made all the same.
		name := cmp.Or(instance.Status.DNSName, instance.Name+"."+instance.Namespace+".<zone>")
		all = append(all, releasedInstance{instance.Namespace, instance.Name, []string{name, "_gatehouse." + name}})
		p.tell("  %[1]s and _gatehouse.%[1]s, of %s/%s", name, instance.Namespace, instance.Name)
	}
	if !confirmed {
		p.tell("Go on? [y/N]")
		answer, _ := bufio.NewReader(p.In).ReadString('\n')
		if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
			return errors.New("nothing was released: answer y, or give --yes")
		}
	}
	var done []releasedInstance
	var text string
	var failed error
	for n, instance := range instances {
		patch := fmt.Appendf(nil, `[{"op":"test","path":"/metadata/uid","value":%q},{"op":"test","path":"/metadata/finalizers/%d","value":%q},{"op":"remove","path":"/metadata/finalizers/%[2]d"}]`,
			instance.UID, slices.Index(instance.Finalizers, v1alpha1.FinalizerDNS), v1alpha1.FinalizerDNS)
		_, err := c.gatehouse.GatewayInstances(instance.Namespace).Patch(ctx, instance.Name, types.JSONPatchType, patch, metav1.PatchOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			failed = errors.Join(failed, fmt.Errorf("releasing %s/%s: %w", instance.Namespace, instance.Name, err))
			continue
		}
		done, text = append(done, all[n]), text+fmt.Sprintf("%s/%s released\n", instance.Namespace, instance.Name)
	}
	return errors.Join(failed, show(p, done, text))
}
