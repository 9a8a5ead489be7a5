//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

// This file adds to the chaos run a greedy tenant, a policy, backend rollouts without an operator, and the checks of
// routes' and policies' conditions.

const (
	fromAllNamespaces = `allowedRoutes: {namespaces: {from: All}}`
	chaosKey          = "X-API-Key: key"
)

// The greedy tenant has 256 host names. Each of these groups is more than the proxies can hold beside them.
var greedyRoutes = []objects.Routes{
	{Name: "hostless", Count: 3, Rules: 16, Matches: 8},
	{Name: "regex", Count: 2, Hosts: 16, Rules: 16, Matches: 8, Match: `{path: {type: RegularExpression, value: '/$ID/[a-z]{1,1000}[0-9]{1,1000}'}}`},
}

func (c *chaos) greedyManifest(routes objects.Routes) string {
	routes.Namespace = c.greedy.name
	routes.Parent = fmt.Sprintf("{namespace: %s, name: edge}", c.ns.name)
	routes.Backend = "{name: dead, port: 80}"
	return routes.YAML()
}

func (c *chaos) startTenants() {
	c.ns.kubectl("create", "secret", "generic", "keys", "--from-literal=client=key")
	c.ns.applyPolicy("keys", "guarded", `apiKey: {secretRef: {name: keys}, clientHeader: X-Policy-Step-0}`)
	c.ns.applyRoute("guarded", `{matches: [{path: {value: /guarded}}], backendRefs: [{name: b1, port: 80}],
		filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-Route-Step-0, value: x}]}}]}`)

	// The endpoint is a port of the cluster's own network on which the firewall drops every packet, so probes time out.
	block(c.t, "FORWARD", "-p", "tcp", "--dport", "9999", "-j", "DROP")
	pods := must(kube.CoreV1().Pods(c.ns.name).List(ctx, metav1.ListOptions{LabelSelector: "app=b0"}))(c.t).Items
	c.greedy.apply(`{apiVersion: v1, kind: Service, metadata: {name: dead}, spec: {ports: [{port: 80}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: dead, labels: {kubernetes.io/service-name: dead}},
  addressType: IPv4, ports: [{name: "", port: 9999}], endpoints: [{addresses: [` + pods[0].Status.PodIP + `]}]}`)
	c.greedy.apply(c.greedyManifest(objects.Routes{Name: "hosts", Count: 16, Hosts: 16}))
	c.greedy.applyPolicy("probed", "hosts0000", `healthCheck: {path: /0, timeout: 3s}`)
}

func (c *chaos) tenantSteps() []chaosStep {
	patchPolicy := func(ns *namespace, name, format string) error {
		_, err := gatehouse.GatehouseV1alpha1().TrafficPolicies(ns.name).Patch(ctx, name, types.MergePatchType,
			fmt.Appendf(nil, format, c.step), metav1.PatchOptions{})
		return err
	}
	return []chaosStep{
		{"edit the protected route", 60, func() error {
			patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/rules/0/filters/0/requestHeaderModifier/set/0/name","value":"X-Route-Step-%d"}]`, c.step)
			_, err := gatewayAPI.GatewayV1().HTTPRoutes(c.ns.name).Patch(ctx, "guarded", types.JSONPatchType, patch, metav1.PatchOptions{})
			return err
		}},
		{"edit its policy", 60, func() error {
			return patchPolicy(c.ns, "keys", `{"spec":{"apiKey":{"clientHeader":"X-Policy-Step-%d"}}}`)
		}},
		{"the greedy tenant edits a health check of a dead backend", 60, func() error {
			return patchPolicy(c.greedy, "probed", `{"spec":{"healthCheck":{"path":"/%d"}}}`)
		}},
		{"the greedy tenant adds or deletes too many routes", 20, func() error {
			manifest := c.greedyManifest(greedyRoutes[c.IntN(len(greedyRoutes))])
			args := []string{"apply", "--server-side"}
			if c.IntN(3) == 0 {
				args = []string{"delete", "--ignore-not-found"}
			}
			_, err := c.greedy.tryKubectl(manifest, append(args, "-f", "-", "--request-timeout=5s")...)
			return err
		}},
		{"roll out the backends while no operator runs", 3, c.rollOutBackendsWithoutOperator},
	}
}

func (c *chaos) rollOutBackendsWithoutOperator() error {
	c.activeFaults.Wait() // A frozen leader would not stop.
	stopOperator(c.t)
	defer startOperator(c.t)
	wait.For(c.t, func() error {
		// A stopping proxy counts too, because it still has connections.
		for _, pod := range c.gateway.instance.allPods() {
			state, _ := c.ns.tryKubectl("", "logs", pod.Name, "-c", "agent", "--tail=1")
			if !strings.Contains(state, "through their Services") && !strings.Contains(state, "Serving the saved configuration") {
				return fmt.Errorf("the agent of %s has not taken over: %s", pod.Name, state)
			}
		}
		return nil
	})
	c.ns.kubectl("rollout", "restart", "deployment/b0", "deployment/b1")
	wait.For(c.t, func() error {
		statuses := c.ns.kubectl("rollout", "status", "deployment/b0", "deployment/b1")
		pods := must(kube.CoreV1().Pods(c.ns.name).List(ctx, metav1.ListOptions{LabelSelector: "app in (b0, b1)"}))(c.t).Items
		return wait.That(len(pods) == 2, "old pods are left: %s", statuses)
	})
	return nil
}

// An acceptedClaim is the status of the protected route or of its policy. By the contract, an accepted generation is in every
// configuration that the instance reports as Programmed for a later generation of its own.
type acceptedClaim struct {
	generation int64
	conditions []metav1.Condition
	// header is the request header that the object makes the proxies add. Its name ends in the step that set it.
	header string
}

func (c *invariantChecker) readClaims() (route, policy acceptedClaim, err error) {
	r, routeErr := gatewayAPI.GatewayV1().HTTPRoutes(c.ns.name).Get(ctx, "guarded", metav1.GetOptions{})
	p, policyErr := gatehouse.GatehouseV1alpha1().TrafficPolicies(c.ns.name).Get(ctx, "keys", metav1.GetOptions{})
	if err := errors.Join(routeErr, policyErr); err != nil || len(r.Status.Parents) == 0 || len(p.Status.Ancestors) == 0 {
		return route, policy, errors.Join(err, errors.New("the route or the policy has no status"))
	}
	route = acceptedClaim{r.Generation, r.Status.Parents[0].Conditions, string(r.Spec.Rules[0].Filters[0].RequestHeaderModifier.Set[0].Name)}
	policy = acceptedClaim{p.Generation, p.Status.Ancestors[0].Conditions, string(p.Spec.APIKey.ClientHeader)}
	return route, policy, nil
}

func (claim acceptedClaim) isMade() bool {
	accepted := meta.FindStatusCondition(claim.conditions, "Accepted")
	return accepted != nil && accepted.Status == metav1.ConditionTrue && accepted.ObservedGeneration == claim.generation
}

// checkClaim fails if the object is accepted while one of the pods applies an earlier generation, or if a condition finds a fault.
func (c *invariantChecker) checkClaim(claim acceptedClaim, pods []corev1.Pod) error {
	for _, condition := range claim.conditions {
		findsFault := condition.Status == metav1.ConditionFalse || condition.Status == metav1.ConditionTrue && strings.Contains(condition.Type, "/")
		if findsFault || condition.ObservedGeneration > claim.generation {
			return fmt.Errorf("the valid object with %s has %+v", claim.header, condition)
		}
	}
	if !claim.isMade() {
		return nil
	}
	prefix := strings.TrimRight(claim.header, "0123456789")
	stepIn := func(text string) int {
		step, _ := strconv.Atoi(strings.TrimPrefix(regexp.MustCompile(prefix+`\d+`).FindString(text), prefix))
		return step
	}
	for _, pod := range pods {
		got := sendPost(pod.Status.PodIP, "/guarded", "", chaosKey)
		if strings.HasPrefix(got, "Post ") {
			continue // A pod that does not answer may have been deleted in the meantime.
		}
		c.claimsChecked++
		if !strings.HasPrefix(got, "200") || stepIn(got) < stepIn(claim.header) {
			return fmt.Errorf("%s is accepted, and pod %s gives %q", claim.header, pod.Name, got)
		}
	}
	return nil
}

// A claimWatcher follows the claims of the route or of the policy.
type claimWatcher struct {
	// latest is the last claim that was read. waiting is an earlier one, and waitingAt the instance's generation after it was read.
	latest, waiting acceptedClaim
	waitingAt       int64
	// due is the last claim that is known to be older than the instance's current generation.
	due acceptedClaim
}

// check takes a claim that was read after the instance, and the pods that the instance's status covers.
func (w *claimWatcher) check(c *invariantChecker, claim acceptedClaim, instance *v1alpha1.GatewayInstance, pods []corev1.Pod) error {
	if instance.Generation > w.waitingAt {
		w.due = w.waiting
	}
	w.waiting = w.latest
	w.waitingAt = instance.Generation
	if claim.isMade() {
		w.latest = claim
	}
	programmed := conditionOf(instance, "Programmed")
	if programmed.Status != metav1.ConditionTrue || programmed.ObservedGeneration != instance.Generation {
		pods = nil
	}
	return errors.Join(c.checkClaim(claim, nil), c.checkClaim(w.due, pods))
}

// checkTenants checks that the protected route is current, and that the greedy tenant's routes are served exactly if they are accepted.
func (c *invariantChecker) checkTenants(pods []corev1.Pod) error {
	route, policy, err := c.readClaims()
	greedy, listErr := gatewayAPI.GatewayV1().HTTPRoutes(c.greedy.name).List(ctx, metav1.ListOptions{})
	if err := errors.Join(err, listErr); err != nil {
		return err
	}
	errs := errors.Join(
		wait.That(route.isMade() && policy.isMade(), "the protected route has %+v, and its policy %+v", route, policy),
		c.checkClaim(route, pods), c.checkClaim(policy, pods))
	for _, pod := range pods {
		errs = errors.Join(errs, wait.That(containerStatus(pod, "envoy").RestartCount == 0, "Envoy has restarted in pod %s", pod.Name))
		_, stats, _ := fetch("http://" + pod.Status.PodIP + ":19001/stats/prometheus")
		for _, r := range greedy.Items {
			if len(r.Status.Parents) == 0 {
				return fmt.Errorf("the route %s has no status", r.Name)
			}
			// Envoy has statistics for each rule that it serves. A request would wait for the dead backend.
			served := strings.Contains(stats, "HTTPRoute/"+r.Namespace+"/"+r.Name+"/0")
			accepted := meta.FindStatusCondition(r.Status.Parents[0].Conditions, "Accepted")
			errs = errors.Join(errs, wait.That(served && accepted.Status == metav1.ConditionTrue || !served && accepted.Reason == "MemoryLimitExceeded",
				"the route %s has %+v, and pod %s serves it: %v", r.Name, accepted, pod.Name, served))
		}
	}
	return errs
}
