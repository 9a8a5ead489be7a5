package plugin

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

const watchInterval = time.Second

// A statusReport is the status of one instance or route.
type statusReport struct {
	summary
	Tree *node `json:"tree"`
	// Gaps describe what could not be read.
	Gaps []string `json:"gaps,omitempty"`

	name    string
	ofRoute bool
	// complete is true if no rollout is in progress.
	complete bool
	// blocked is true if the rollout cannot finish without the user's help.
	blocked bool
}

func (p *plugin) statusCommand() *cobra.Command {
	var watch bool
	var timeout time.Duration
	command := &cobra.Command{
		Use:               "status NAME",
		Short:             "Show an instance with its Gateway, listeners, routes, Ingresses, policies, certificates and pods, or show one route",
		Example:           "  kubectl gatehouse status edge\n  kubectl gatehouse status httproute/shop",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeOneInstance,
		RunE: p.withCluster(func(ctx context.Context, c *clusterClient, args []string) error {
			if watch {
				return p.watchStatus(ctx, c, args[0], timeout)
			}
			r, err := c.buildReport(ctx, args[0])
			if err != nil {
				return err
			}
			return show(p, r, r.text(p.palette()))
		}),
	}
	command.Flags().BoolVarP(&watch, "watch", "w", false, "Print each change until the rollout finishes. Fail if it is stalled or paused")
	command.Flags().DurationVar(&timeout, "timeout", 0, "With --watch, fail after this long. 0 means no timeout")
	return command
}

func (c *clusterClient) buildReport(ctx context.Context, name string) (*statusReport, error) {
	if route, isRoute := c.routeNamed(name); isRoute {
		return c.buildRouteReport(ctx, route)
	}
	source, err := c.findMultiClusterGateway(ctx, name)
	if err != nil {
		return nil, err
	}
	if source != nil {
		return multiClusterReport(source), nil
	}
	instance, err := c.findInstance(ctx, name)
	if err != nil {
		return nil, err
	}
	l, err := c.readObjects(ctx, instance)
	if err != nil {
		return nil, err
	}
	pods, err := c.listPods(ctx, instance)
	if err != nil {
		l.readErrors = append(l.readErrors, fmt.Sprint("Cannot list the pods: ", err))
	}
	// Building the tree reads more objects, so it must come before readErrors is used.
	tree := instanceNode(l, pods, time.Now())
	if kind, bare := splitKind(name); strings.HasPrefix(kind, "ing") {
		showOnlyIngress(tree, c.namespace+"/"+bare)
	}
	r := &statusReport{summary: summarize(instance), Tree: tree, Gaps: l.readErrors, name: instance.Name}
	// Without an operator, nothing corrects the status after the last proxy has gone.
	if r.Ready && err == nil && instance.Status.ReadyReplicas > 0 && !slices.ContainsFunc(pods, isReady) {
		r.summary = outdatedSummary
		tree.Health = healthWaiting
	}
	r.complete = (r.Ready || r.Reason == v1alpha1.ReasonScaledToZero) && len(pods) <= int(instance.Status.Replicas) && !tree.hasStaleStatus()
	stalled := r.Reason != v1alpha1.ReasonPending && meta.IsStatusConditionTrue(instance.Status.Conditions, v1alpha1.ConditionStalled)
	r.blocked = instance.Spec.Paused || stalled
	return r, nil
}

func (p *plugin) watchStatus(ctx context.Context, c *clusterClient, name string, timeout time.Duration) error {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	var last *statusReport
	err := wait.PollUntilContextCancel(ctx, watchInterval, true, func(ctx context.Context) (bool, error) {
		r, err := c.buildReport(ctx, name)
		if err != nil || reflect.DeepEqual(r, last) {
			return false, err
		}
		if last != nil {
			_, _ = fmt.Fprint(p.Out, separators[p.output])
		}
		last = r
		return r.complete || r.blocked, show(p, r, r.text(p.palette()))
	})
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("the rollout did not finish within %s", timeout)
	case err == nil && !last.complete && last.ofRoute:
		return errors.New(last.Cause)
	case err == nil && !last.complete:
		return errors.New("the rollout is stalled or paused")
	}
	return err
}

func (r *statusReport) headline(colours palette) string {
	if r.ofRoute {
		return r.routeHeadline(colours)
	}
	text := colours.paint(healthGood, r.name+" is Ready")
	if !r.Ready {
		text = colours.paint(r.Tree.Health, fmt.Sprintf("%s is not Ready (%s)", r.name, singleLine(r.Reason)))
		text += strings.TrimRight(": "+singleLine(r.Cause)+". "+r.Remedy, " ")
	}
	if n := r.Tree.countUnhealthy(); r.Ready && n > 0 {
		text += "; " + needAttention(n)
	}
	return text
}

func (r *statusReport) text(colours palette) string {
	text := r.headline(colours) + "\n" + r.Tree.text(colours, "")
	for _, readError := range r.Gaps {
		text += "Not shown: " + singleLine(readError) + "\n"
	}
	return text
}
