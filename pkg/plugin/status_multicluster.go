package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// findMultiClusterGateway returns nil for a name that is not that of one. A bare name means it before its shadows in the hub.
func (c *clusterClient) findMultiClusterGateway(ctx context.Context, name string) (*v1alpha1.MultiClusterGateway, error) {
	kind, bare := splitKind(name)
	if !slices.Contains([]string{"", "mcg", "multiclustergateway", "multiclustergateways"}, kind) {
		return nil, nil
	}
	source, err := c.platform.MultiClusterGateways(c.namespace).Get(ctx, bare, metav1.GetOptions{})
	switch {
	case err == nil:
		return source, nil
	case kind == "":
		return nil, nil
	}
	return nil, err
}

// multiClusterReport reads only the hub, so it needs no credentials for the members.
func multiClusterReport(source *v1alpha1.MultiClusterGateway) *statusReport {
	only := func(conditionType string) []metav1.Condition {
		return slices.DeleteFunc(slices.Clone(source.Status.Conditions), func(c metav1.Condition) bool { return c.Type != conditionType })
	}
	tree := nodeFromConditions(source.Generation, only(v1alpha1.ConditionReady))
	r := &statusReport{summary: summary{Ready: tree.Health == healthGood, Reason: tree.reason, Cause: tree.cause}, Tree: tree, name: source.Name}
	r.complete = r.Ready
	r.blocked = source.Spec.Paused || r.Reason == v1alpha1.ReasonRolloutStopped
	tree.Detail = ""
	tree.describe("MultiClusterGateway", source.Namespace+"/"+source.Name, fmt.Sprint("generation ", source.Generation))

	if source.Spec.DNS != nil {
		published := v1alpha1.PublishedName{Name: source.Spec.DNS.Name}
		if source.Status.DNS != nil {
			published = *source.Status.DNS
		}
		tree.add(nodeFromConditions(source.Generation, only(v1alpha1.ConditionRegistered)).describe("DNS", published.Name, strings.Join(published.Addresses, " ")))
	}
	for _, member := range source.Status.Members {
		tree.add(memberNode(source, member))
	}
	for _, settings := range source.Spec.Members {
		if !slices.ContainsFunc(source.Status.Members, func(member v1alpha1.MemberStatus) bool { return member.Name == settings.Name }) {
			tree.add((&node{Health: healthBad}).describe("Member", settings.Name, "is listed in spec.members, but is not selected"))
		}
	}
	return r
}

func memberNode(source *v1alpha1.MultiClusterGateway, member v1alpha1.MemberStatus) *node {
	n := &node{Health: healthGood}
	for _, condition := range member.Conditions {
		if member.Leaving && condition.Type == v1alpha1.ConditionProgrammed {
			continue
		}
		child := nodeFromConditions(source.Generation, []metav1.Condition{condition})
		if child.Health == healthGood {
			child.Detail = condition.Message
		}
		if severity[child.Health] > severity[n.Health] {
			n.Health = child.Health
		}
		n.add(child.describe("Condition", condition.Type))
	}
	facts := []string{strings.Join(member.Addresses, " ")}
	if member.AppliedGeneration > 0 {
		facts = append(facts, fmt.Sprint("generation ", member.AppliedGeneration))
	}
	if member.LastReachedTime != nil && !meta.IsStatusConditionTrue(member.Conditions, v1alpha1.ConditionReachable) {
		facts = append(facts, "last reached at "+member.LastReachedTime.UTC().Format(time.RFC3339))
	}
	return n.describe("Member", member.Name, facts...)
}
