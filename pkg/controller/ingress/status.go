package ingress

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	translator "gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

type addresses = []networkingv1.IngressLoadBalancerIngress

// syncStatus records the warnings about one Ingress, and writes its addresses.
func (c *Controller) syncStatus(ctx context.Context, key types.NamespacedName) error {
	ingress := c.listers.Ingresses.Get(key)
	if ingress == nil {
		c.warnings.forget(translate.Ref{Kind: translator.KindIngress, NamespacedName: key})
		return nil
	}
	placement, isOurs := c.placements()[translator.ClassOf(ingress)]
	if placement.Problem != "" {
		c.warn(ingress, translator.KindIngress, []nginx.Finding{refusalFinding(placement.Problem)})
		return nil
	}
	if !isOurs {
		return c.withdrawAddresses(ctx, ingress)
	}

	entry := c.results.get(placement.Instance)
	outcome, found := entry.outcomes[key]
	if !found || !sameInput(outcome.Ingress, ingress) {
		return nil // the sync of its instance queues it again
	}
	c.warn(ingress, translator.KindIngress, slices.Concat(outcome.Findings, stateFindings(entry, outcome)))
	switch {
	case entry.result.held():
		return nil
	case !outcome.Served:
		return c.withdrawAddresses(ctx, ingress)
	case outcome.servedSince > entry.applied || entry.holdsBack(ingress):
		// Until the proxies have the Ingress, DNS must keep pointing at whatever has served it so far.
		return nil
	}
	return c.writeAddresses(ctx, ingress, addressesOf(entry.state))
}

func addressesOf(state proxyconfig.State) (list addresses) {
	for _, address := range state.Addresses {
		list = append(list, networkingv1.IngressLoadBalancerIngress{IP: address.IP, Hostname: address.Hostname})
	}
	return list
}

// withdrawAddresses leaves those of another controller alone, and those of an instance that keeps its configuration.
func (c *Controller) withdrawAddresses(ctx context.Context, ingress *networkingv1.Ingress) error {
	stored := ingress.Status.LoadBalancer.Ingress
	for _, instance := range c.results.instances() {
		entry := c.results.get(instance)
		// Only a source that lacks the Ingress can show that it is no longer served.
		gone := entry.result.source == nil || entry.result.source.Revision == entry.applied && !entry.outcomes[nameOf(ingress)].Served
		if len(stored) == 0 || !equality.Semantic.DeepEqual(stored, addressesOf(entry.state)) {
			continue
		}
		if !gone {
			c.statusQueue.AddAfter(nameOf(ingress), withdrawalRetry)
			return nil
		}
		return c.writeAddresses(ctx, ingress, nil)
	}
	return nil
}

// withdrawalRetry is how soon a sync checks again whether the proxies have let go of an Ingress.
const withdrawalRetry = time.Second

func (c *Controller) writeAddresses(ctx context.Context, ingress *networkingv1.Ingress, wanted addresses) error {
	if !c.config.WritesStatus || equality.Semantic.DeepEqual(ingress.Status.LoadBalancer.Ingress, wanted) {
		return nil
	}
	updated := ingress.DeepCopy()
	updated.Status.LoadBalancer.Ingress = wanted
	_, err := c.config.Kube.NetworkingV1().Ingresses(ingress.Namespace).UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("writing the status of Ingress %s: %w", nameOf(ingress), err)
	}
	return nil
}

// verdictHeld is the reason of the event about a change that has not reached the proxies.
const verdictHeld nginx.Verdict = "Held"

func hasRuleOf(rules []string, ingress *networkingv1.Ingress) bool {
	return translate.HasRuleOf(rules, translate.NewRef(translator.KindIngress, ingress))
}

// holdsBack reports whether the applied revision lacks changes of the Ingress.
func (e instanceEntry) holdsBack(ingress *networkingv1.Ingress) bool {
	return e.partial != nil && hasRuleOf(e.partial.Rules, ingress)
}

// stateFindings returns what only the instance's state can tell about an Ingress.
func stateFindings(entry instanceEntry, outcome outcome) (findings []nginx.Finding) {
	state := entry.state
	switch {
	case state.Partial != nil && hasRuleOf(state.Partial.Rules, outcome.Ingress):
		findings = append(findings, nginx.Finding{Key: "instance", Verdict: verdictHeld,
			Message: "The proxies keep an earlier configuration of one of its hosts, because Envoy has rejected a change. " +
				"The status of the GatewayInstance says why"})
	case state.Partial == nil && state.Phase == proxyconfig.Held && outcome.changedIn > entry.applied:
		findings = append(findings, nginx.Finding{Key: "instance", Verdict: verdictHeld,
			Message: fmt.Sprintf("The proxies keep an earlier configuration (%s). The status of the GatewayInstance says why", state.Reason)})
	}
	if hasRuleOf(state.ClosedRules, outcome.Ingress) {
		findings = append(findings, nginx.Finding{Key: "instance", Verdict: nginx.Closed,
			Message: "Its paths fail until the proxies accept a new configuration, because its access rules changed while they kept an earlier one"})
	}
	for _, rule := range outcome.Ingress.Spec.Rules {
		if _, found := slices.BinarySearch(state.DisplacedHosts, cmp.Or(rule.Host, model.AnyHost)); found {
			findings = append(findings, nginx.Finding{Key: "spec.rules", Verdict: nginx.Refused,
				Message: fmt.Sprintf("The instance's Gateway had the host %s first, and serves it until its routes let it go", cmp.Or(rule.Host, model.AnyHost))})
		}
	}
	return findings
}
