//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

// An invariantChecker checks the cluster against docs/contract.md. It uses the API types, but none of the operator's builders.
type invariantChecker struct {
	t          *testing.T
	ns, greedy *namespace
	// foreign is a Service that has an instance's name but does not belong to it, as it was when the test created it.
	foreign                    *corev1.Service
	stopWatching               func() []error
	podsChecked, claimsChecked int
}

func newInvariantChecker(t *testing.T, ns, greedy *namespace) *invariantChecker {
	c := &invariantChecker{t: t, ns: ns, greedy: greedy}
	c.foreign = must(kube.CoreV1().Services(ns.name).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "name-taken"}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 1}}},
	}, metav1.CreateOptions{}))(t)
	ns.createInstance("name-taken", spec{})

	watching, cancel := context.WithCancel(ctx)
	var all sync.WaitGroup
	var violations []error
	all.Go(func() {
		// readySince has, for each pod, the generation of its instance that was read after the pod was first seen ready.
		readySince := map[types.UID]int64{}
		var routeClaims, policyClaims claimWatcher
		for ; watching.Err() == nil; time.Sleep(100 * time.Millisecond) {
			pods, podsErr := kube.CoreV1().Pods(ns.name).List(watching, metav1.ListOptions{})
			instances, err := gatehouse.GatehouseV1alpha1().GatewayInstances(ns.name).List(watching, metav1.ListOptions{})
			if podsErr != nil || err != nil {
				continue
			}
			stillReady := map[types.UID]int64{}
			for _, instance := range instances.Items {
				// A status says nothing about a pod that became ready after it was written.
				var coveredPods []corev1.Pod
				for _, pod := range podsOf(&instance, pods.Items) {
					stillReady[pod.UID] = cmp.Or(readySince[pod.UID], instance.Generation)
					if stillReady[pod.UID] < instance.Generation {
						coveredPods = append(coveredPods, pod)
					}
				}
				err := c.checkProgrammed(&instance, coveredPods)
				if instance.Name == "edge-gatehouse" {
					if route, policy, readErr := c.readClaims(); readErr == nil {
						err = errors.Join(err, routeClaims.check(c, route, &instance, coveredPods), policyClaims.check(c, policy, &instance, coveredPods))
					}
				}
				if err != nil {
					violations = append(violations, fmt.Errorf("%s: %w", time.Now().Format(time.StampMilli), err))
				}
			}
			readySince = stillReady
		}
	})
	c.stopWatching = sync.OnceValue(func() []error {
		cancel()
		all.Wait()
		return violations
	})
	t.Cleanup(func() { c.stopWatching() })
	return c
}

func stepOf(message string) (step int) {
	_, _ = fmt.Sscanf(message, "step %d", &step)
	return step
}

// checkProgrammed fails if the instance is Programmed while one of the pods serves the message of an earlier generation.
func (c *invariantChecker) checkProgrammed(instance *v1alpha1.GatewayInstance, pods []corev1.Pod) error {
	for _, c := range instance.Status.Conditions {
		if c.ObservedGeneration > instance.Generation {
			return fmt.Errorf("%s: %s has observed a generation that does not exist yet", instance.Name, c.Type)
		}
	}
	programmed := conditionOf(instance, "Programmed")
	if programmed.Status != metav1.ConditionTrue || programmed.ObservedGeneration != instance.Generation {
		return nil
	}
	for _, pod := range pods {
		// A pod that does not answer may have been deleted in the meantime.
		status, body, err := fetch("http://" + pod.Status.PodIP)
		c.podsChecked++
		if err == nil && (status != 200 || stepOf(body) < stepOf(ptr.Deref(instance.Spec.Message, ""))) {
			return fmt.Errorf("%s is Programmed with %q, and pod %s serves %q", instance.Name, *instance.Spec.Message, pod.Name, body)
		}
	}
	return nil
}

func podsOf(instance *v1alpha1.GatewayInstance, pods []corev1.Pod) []corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool {
		return !isReady(pod) || pod.Labels["gatehouse.dev/instance-uid"] != string(instance.UID)
	})
}

// checkConverged returns everything that has not yet reached its desired state.
func (c *invariantChecker) checkConverged() error {
	instances, err := gatehouse.GatehouseV1alpha1().GatewayInstances(c.ns.name).List(ctx, metav1.ListOptions{})
	pods, podsErr := kube.CoreV1().Pods(c.ns.name).List(ctx, metav1.ListOptions{})
	foreign, foreignErr := kube.CoreV1().Services(c.ns.name).Get(ctx, "name-taken", metav1.GetOptions{})
	if err := errors.Join(err, podsErr, foreignErr); err != nil {
		return err
	}
	errs := []error{wait.That(foreign.ResourceVersion == c.foreign.ResourceVersion, "a foreign Service was changed")}
	live := map[string]*v1alpha1.GatewayInstance{}
	for i, instance := range instances.Items {
		if instance.Name != "name-taken" {
			live[instance.Name] = &instances.Items[i]
			errs = append(errs, c.checkInstance(&instance, podsOf(&instance, pods.Items)))
		}
	}
	for _, name := range append(slices.Clone(disruptedInstances), "edge-gatehouse", "gw") {
		errs = append(errs, c.checkDNS(name, live[name]))
	}
	return errors.Join(append(errs, c.checkOrphans(live), c.checkRouting(live["edge-gatehouse"], pods.Items))...)
}

// checkRouting checks that each of the Gateway's proxies serves the stored route and certificate.
func (c *invariantChecker) checkRouting(instance *v1alpha1.GatewayInstance, pods []corev1.Pod) error {
	object, gatewayErr := gatewayAPI.GatewayV1().Gateways(c.ns.name).Get(ctx, "edge", metav1.GetOptions{})
	route, routeErr := gatewayAPI.GatewayV1().HTTPRoutes(c.ns.name).Get(ctx, "moving", metav1.GetOptions{})
	secret, secretErr := kube.CoreV1().Secrets(c.ns.name).Get(ctx, "cert", metav1.GetOptions{})
	if err := errors.Join(gatewayErr, routeErr, secretErr, wait.That(instance != nil, "the Gateway has no instance")); err != nil {
		return err
	}
	pair, badPair := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
	accepted := meta.FindStatusCondition(route.Status.Parents[0].Conditions, "Accepted")
	errs := errors.Join(
		wait.That(accepted.Status == metav1.ConditionTrue && accepted.ObservedGeneration == route.Generation, "the route has %+v", accepted),
		wait.That(meta.IsStatusConditionTrue(object.Status.Conditions, "Programmed") &&
			meta.IsStatusConditionTrue(object.Status.Conditions, "ResolvedRefs") == (badPair == nil),
			"the Gateway has %+v, and its certificate %v", object.Status.Conditions, badPair))
	errs = errors.Join(errs, c.checkTenants(podsOf(instance, pods)))
	for _, pod := range podsOf(instance, pods) {
		errs = errors.Join(errs, checkGet(pod.Status.PodIP, "https://a.test/routed", "200 "+string(route.Spec.Rules[0].BackendRefs[0].Name)))
		if label := servedCertificate(clientFor(pod.Status.PodIP, false), "a.test"); badPair == nil && label != pair.Leaf.Subject.CommonName {
			errs = errors.Join(errs, fmt.Errorf("pod %s serves the certificate of %s", pod.Name, label))
		}
	}
	return errs
}

func (c *invariantChecker) checkInstance(instance *v1alpha1.GatewayInstance, pods []corev1.Pod) error {
	ready := conditionOf(instance, "Ready")
	replicas := int(*instance.Spec.Replicas)
	switch {
	case instance.DeletionTimestamp != nil:
		return fmt.Errorf("%s is stuck on its finalizers %v", instance.Name, instance.Finalizers)
	case ready.ObservedGeneration != instance.Generation || ready.Reason != map[bool]string{true: "Ready", false: "ScaledToZero"}[replicas > 0]:
		return fmt.Errorf("%s at generation %d has %+v", instance.Name, instance.Generation, ready)
	case len(pods) != replicas:
		return fmt.Errorf("%s has %d ready pods, and should have %d", instance.Name, len(pods), replicas)
	}
	if _, err := kube.PolicyV1().PodDisruptionBudgets(c.ns.name).Get(ctx, instance.Name, metav1.GetOptions{}); (err == nil) != (replicas >= 2) {
		return fmt.Errorf("%s has %d replicas, and reading its budget gives %w", instance.Name, replicas, err)
	}
	service, err := kube.CoreV1().Services(c.ns.name).Get(ctx, instance.Name, metav1.GetOptions{})
	for _, pod := range pods {
		err = errors.Join(err, checkMessage(pod.Status.PodIP, *instance.Spec.Message), checkMessage(service.Spec.ClusterIP, *instance.Spec.Message),
			wait.That(pod.Spec.Containers[0].Image == envoyImage, "pod %s keeps an edited image", pod.Name))
	}
	return err
}

// checkDNS checks the records of an instance. The instance is nil if it was deleted.
func (c *invariantChecker) checkDNS(name string, instance *v1alpha1.GatewayInstance) error {
	var want, have []string
	if instance != nil {
		service, err := kube.CoreV1().Services(c.ns.name).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		address := service.Spec.ClusterIP
		if balancer := service.Status.LoadBalancer.Ingress; len(balancer) > 0 {
			address = balancer[0].IP
		}
		want = []string{address, `"gatehouse/v1 uid=` + string(instance.UID) + `"`}
	}
	server, err := kube.CoreV1().Services("gatehouse-dns").Get(ctx, "knot", metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, question := range []dns.Question{{Qtype: dns.TypeA}, {Name: "_gatehouse.", Qtype: dns.TypeTXT}} {
		query := new(dns.Msg).SetQuestion(question.Name+c.ns.instance(name).dnsName()+".", question.Qtype)
		reply, _, err := (&dns.Client{Net: "tcp"}).Exchange(query, server.Spec.ClusterIP+":53")
		if err != nil {
			return err
		}
		for _, rr := range reply.Answer {
			have = append(have, strings.TrimPrefix(rr.String(), rr.Header().String()))
		}
	}
	return wait.That(slices.Equal(have, want), "DNS has %v for %s, and should have %v", have, name, want)
}

func (c *invariantChecker) checkOrphans(live map[string]*v1alpha1.GatewayInstance) (errs error) {
	for _, resource := range []schema.GroupVersionResource{
		{Version: "v1", Resource: "services"}, {Version: "v1", Resource: "secrets"},
		{Group: "apps", Version: "v1", Resource: "deployments"}, {Group: "policy", Version: "v1", Resource: "poddisruptionbudgets"},
	} {
		children, err := objectMetadata.Resource(resource).Namespace(c.ns.name).List(ctx, metav1.ListOptions{LabelSelector: v1alpha1.LabelInstance})
		if err != nil {
			return err
		}
		for _, child := range children.Items {
			owner := live[child.Labels[v1alpha1.LabelInstance]]
			errs = errors.Join(errs, wait.That(owner != nil && metav1.IsControlledBy(&child, owner), "%s %s is an orphan", resource.Resource, child.Name),
				wait.That(child.Labels["app.kubernetes.io/managed-by"] == "gatehouse", "%s %s lacks its label", resource.Resource, child.Name))
		}
	}
	return errs
}

// expectPlantedErrorsFound shows that the checker can fail.
func (c *invariantChecker) expectPlantedErrorsFound() {
	t := c.t
	gwi := c.ns.instance("edge-gatehouse")
	wronglyProgrammed := gwi.get()
	wronglyProgrammed.Spec.Message = new("step 1000000")
	t.Logf("checked a Programmed condition against a pod %d times", c.podsChecked)
	if c.podsChecked == 0 || c.checkProgrammed(wronglyProgrammed, gwi.readyPods()) == nil {
		t.Error("no pod was checked, or the checker accepted a message that no pod serves")
	}
	route, policy, err := c.readClaims()
	check(t, err)
	t.Logf("checked a route's or a policy's Accepted condition against a pod %d times", c.claimsChecked)
	for _, claim := range []acceptedClaim{route, policy} {
		claim.header = strings.TrimRight(claim.header, "0123456789") + "1000000"
		if c.checkClaim(claim, gwi.readyPods()) == nil {
			t.Errorf("the checker accepted the header %s, which no pod sets", claim.header)
		}
	}
	// A pause stands in for an operator that has stopped following the route and the certificate.
	gwi.patch(`{"spec":{"paused":true}}`)
	gwi.await("Paused", "True", "")
	c.ns.applyRoute("moving", `{matches: [{path: {value: /routed}}], backendRefs: [{name: planted, port: 80}]}`)
	c.ns.applyTLSSecret("cert", certs.New("planted", certs.Options{}))

	gone := c.ns.instance(disruptedInstances[0])
	_ = gone.client().Delete(ctx, gone.name, metav1.DeleteOptions{})
	gone.awaitGone()
	editZone(t, gone.dnsName()+". 60 A 192.0.2.1")
	c.ns.apply(`{apiVersion: v1, kind: Secret, metadata: {name: planted, labels: {gatehouse.dev/instance: nobody}}}`)
	must(kube.CoreV1().Services(c.ns.name).Patch(ctx, "name-taken", types.MergePatchType, []byte(`{"metadata":{"labels":{"a":"b"}}}`),
		metav1.PatchOptions{}))(t)
	contains(t, fmt.Sprint(c.checkConverged()), "DNS has [192.0.2.1]", "planted is an orphan", "a foreign Service was changed",
		`want "200 planted"`, "serves the certificate of")
}
