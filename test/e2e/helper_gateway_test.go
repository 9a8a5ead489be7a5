//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	client "gatehouse.dev/gatehouse/pkg/generated/clientset/versioned/typed/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/wait"
)

type gateway struct {
	t    testing.TB
	ns   *namespace
	name string
}

func (g *gateway) client() client.GatewayInstanceInterface {
	return gatehouse.GatehouseV1alpha1().GatewayInstances(g.ns.name)
}

func (g *gateway) get() *v1alpha1.GatewayInstance {
	g.t.Helper()
	return must(g.client().Get(ctx, g.name, metav1.GetOptions{}))(g.t)
}

// patch applies a JSON merge patch.
func (g *gateway) patch(format string, args ...any) {
	g.t.Helper()
	must(g.client().Patch(ctx, g.name, types.MergePatchType, fmt.Appendf(nil, format, args...), metav1.PatchOptions{}))(g.t)
}

func (g *gateway) say(message string) {
	g.t.Helper()
	g.patch(`{"spec":{"message":%s}}`, asJSON(g.t, message))
}

func (g *gateway) delete() {
	g.t.Helper()
	check(g.t, g.client().Delete(ctx, g.name, metav1.DeleteOptions{}))
}

func (g *gateway) awaitGone() {
	g.t.Helper()
	wait.For(g.t, func() error {
		instance, err := g.client().Get(ctx, g.name, metav1.GetOptions{})
		return wait.That(apierrors.IsNotFound(err), "%s is still there (%v): %+v", g.name, err, instance.Status.Conditions)
	})
}

func (g *gateway) condition(name string) metav1.Condition {
	g.t.Helper()
	return conditionOf(g.get(), name)
}

func conditionOf(instance *v1alpha1.GatewayInstance, name string) metav1.Condition {
	if c := meta.FindStatusCondition(instance.Status.Conditions, name); c != nil {
		return *c
	}
	return metav1.Condition{}
}

// await waits for a condition of the current generation. An empty reason matches any.
func (g *gateway) await(name string, status metav1.ConditionStatus, reason string) metav1.Condition {
	g.t.Helper()
	return g.awaitAt(g.get().Generation, name, status, reason)
}

func (g *gateway) awaitAt(generation int64, name string, status metav1.ConditionStatus, reason string) metav1.Condition {
	g.t.Helper()
	return awaitCondition(g.t, name, status, reason, func() (int64, []metav1.Condition) { return generation, g.get().Status.Conditions })
}

func (g *gateway) awaitReady() {
	g.t.Helper()
	g.await("Ready", "True", "")
}

// settle has the operator sync the instance twice more, so a write that it would make has been made.
func (g *gateway) settle() {
	g.t.Helper()
	syncs := func() int {
		return operatorLog.count(`"Synced"`, `controller="instance"`, `key="`+g.ns.name+"/"+g.name+`"`)
	}
	for range 2 {
		before := syncs()
		g.patch(`{"metadata":{"annotations":{"test/poke":%q}}}`, rand.String(8))
		wait.For(g.t, func() error { return wait.That(syncs() > before, "%s was not synced", g.name) })
	}
}

func (g *gateway) events(reason string) []corev1.Event {
	g.t.Helper()
	selector := fmt.Sprintf("involvedObject.kind=GatewayInstance,involvedObject.name=%s,reason=%s", g.name, reason)
	return must(kube.CoreV1().Events(g.ns.name).List(ctx, metav1.ListOptions{FieldSelector: selector}))(g.t).Items
}

func (g *gateway) awaitEvent(reason string) corev1.Event {
	g.t.Helper()
	wait.For(g.t, func() error { return wait.That(len(g.events(reason)) > 0, "no event %s", reason) })
	return g.events(reason)[0]
}

func (g *gateway) service() *corev1.Service {
	g.t.Helper()
	return must(kube.CoreV1().Services(g.ns.name).Get(ctx, g.name, metav1.GetOptions{}))(g.t)
}

func (g *gateway) deployment() *appsv1.Deployment {
	g.t.Helper()
	return must(kube.AppsV1().Deployments(g.ns.name).Get(ctx, g.name, metav1.GetOptions{}))(g.t)
}

func (g *gateway) secret() *corev1.Secret {
	g.t.Helper()
	return must(kube.CoreV1().Secrets(g.ns.name).Get(ctx, g.name+"-proxy", metav1.GetOptions{}))(g.t)
}

// awaitField waits until kubectl's JSONPath on a child gives the value.
func (g *gateway) awaitField(child, path, want string) {
	g.t.Helper()
	wait.For(g.t, func() error {
		have, err := g.ns.try("", "get", child, "-o", "jsonpath="+path)
		return wait.That(err == nil && have == want, "%s %s is %q, want %q", child, path, have, want)
	})
}

func (g *gateway) allPods() []corev1.Pod {
	g.t.Helper()
	return must(kube.CoreV1().Pods(g.ns.name).List(ctx, metav1.ListOptions{LabelSelector: g.get().Status.Selector}))(g.t).Items
}

// pods returns those that take traffic.
func (g *gateway) pods() []corev1.Pod {
	g.t.Helper()
	return slices.DeleteFunc(g.allPods(), func(pod corev1.Pod) bool { return !isReady(pod) })
}

func isReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// containers identifies the running proxies: any restart or replacement changes it.
func (g *gateway) containers() (ids []string) {
	g.t.Helper()
	for _, pod := range g.pods() {
		for _, status := range pod.Status.ContainerStatuses {
			ids = append(ids, status.ContainerID)
		}
	}
	slices.Sort(ids)
	return ids
}

// undisturbed returns a check that no proxy has restarted or been replaced since now.
func (g *gateway) undisturbed() func() {
	g.t.Helper()
	before, generation := g.containers(), g.deployment().Generation
	return func() {
		g.t.Helper()
		if after := g.containers(); len(before) == 0 || !slices.Equal(before, after) || g.deployment().Generation != generation {
			g.t.Errorf("the proxies were disturbed: %v, then %v", before, after)
		}
	}
}

// awaitReplaced waits until the given pods are gone altogether, and that many others are ready.
func (g *gateway) awaitReplaced(replicas int, old ...corev1.Pod) {
	g.t.Helper()
	wait.For(g.t, func() error {
		for _, pod := range g.allPods() {
			if slices.ContainsFunc(old, func(o corev1.Pod) bool { return o.UID == pod.UID }) {
				return fmt.Errorf("pod %s is still there", pod.Name)
			}
		}
		ready := len(g.pods())
		return wait.That(ready == replicas, "%d pods are ready, want %d", ready, replicas)
	})
}

// replacePod deletes one pod, and returns the one that takes its place.
func (g *gateway) replacePod() corev1.Pod {
	g.t.Helper()
	before := g.pods()
	check(g.t, kube.CoreV1().Pods(g.ns.name).Delete(ctx, before[0].Name, metav1.DeleteOptions{}))
	g.awaitReplaced(len(before), before[0])
	return slices.MaxFunc(g.pods(), func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
}

// addPod scales the instance up by one, and returns the new pod once it is ready.
func (g *gateway) addPod() corev1.Pod {
	g.t.Helper()
	before := g.pods()
	g.patch(`{"spec":{"replicas":%d}}`, len(before)+1)
	return g.awaitNewPod(before)
}

// awaitNewPod returns a ready pod that is not among the known ones.
func (g *gateway) awaitNewPod(known []corev1.Pod) (added corev1.Pod) {
	g.t.Helper()
	wait.For(g.t, func() error {
		for _, added = range g.pods() {
			if !slices.ContainsFunc(known, func(pod corev1.Pod) bool { return pod.UID == added.UID }) {
				return nil
			}
		}
		return fmt.Errorf("%s has no new ready pod", g.name)
	})
	return added
}

// awaitCurrentConfigSaved waits until the instance's Secret holds the configuration version that its status names.
func (g *gateway) awaitCurrentConfigSaved() {
	g.t.Helper()
	wait.For(g.t, func() error {
		saved, err := xds.Load(g.secret().Data["config"])
		if err != nil {
			return err
		}
		current := g.get()
		return wait.That(saved.Version() == current.Status.ConfigVersion && conditionOf(current, "Programmed").Status == "True",
			"version %s is saved, and status is %+v", saved.Version(), current.Status)
	})
}

func (g *gateway) address() string {
	g.t.Helper()
	return net.JoinHostPort(g.service().Spec.ClusterIP, "80")
}

// awaitAnswer asks through the Service, which may not answer just after its pods turn ready.
func (g *gateway) awaitAnswer(message string) {
	g.t.Helper()
	wait.For(g.t, func() error { return answers(g.address(), message) })
}

// allAnswer asks each ready pod once, with no second try.
func (g *gateway) allAnswer(message string) error {
	g.t.Helper()
	pods := g.pods()
	for _, pod := range pods {
		if err := answers(pod.Status.PodIP+":80", message); err != nil {
			return fmt.Errorf("pod %s: %w", pod.Name, err)
		}
	}
	return wait.That(len(pods) > 0, "no pod is ready")
}
