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

// A testInstance is a handle on a GatewayInstance and its children.
type testInstance struct {
	t    testing.TB
	ns   *namespace
	name string
}

func (gwi *testInstance) client() client.GatewayInstanceInterface {
	return gatehouse.GatehouseV1alpha1().GatewayInstances(gwi.ns.name)
}

func (gwi *testInstance) get() *v1alpha1.GatewayInstance {
	gwi.t.Helper()
	return must(gwi.client().Get(ctx, gwi.name, metav1.GetOptions{}))(gwi.t)
}

// patch applies a JSON merge patch.
func (gwi *testInstance) patch(format string, args ...any) {
	gwi.t.Helper()
	must(gwi.client().Patch(ctx, gwi.name, types.MergePatchType, fmt.Appendf(nil, format, args...), metav1.PatchOptions{}))(gwi.t)
}

func (gwi *testInstance) setMessage(message string) {
	gwi.t.Helper()
	gwi.patch(`{"spec":{"message":%s}}`, asJSON(gwi.t, message))
}

func (gwi *testInstance) delete() {
	gwi.t.Helper()
	check(gwi.t, gwi.client().Delete(ctx, gwi.name, metav1.DeleteOptions{}))
}

func (gwi *testInstance) awaitGone() {
	gwi.t.Helper()
	wait.For(gwi.t, func() error {
		instance, err := gwi.client().Get(ctx, gwi.name, metav1.GetOptions{})
		return wait.That(apierrors.IsNotFound(err), "%s is still there (%v): %+v", gwi.name, err, instance.Status.Conditions)
	})
}

func (gwi *testInstance) condition(name string) metav1.Condition {
	gwi.t.Helper()
	return conditionOf(gwi.get(), name)
}

func conditionOf(instance *v1alpha1.GatewayInstance, name string) metav1.Condition {
	if c := meta.FindStatusCondition(instance.Status.Conditions, name); c != nil {
		return *c
	}
	return metav1.Condition{}
}

// await waits for a condition of the current generation. An empty reason matches any.
func (gwi *testInstance) await(name string, status metav1.ConditionStatus, reason string) metav1.Condition {
	gwi.t.Helper()
	return gwi.awaitAtGeneration(gwi.get().Generation, name, status, reason)
}

func (gwi *testInstance) awaitAtGeneration(generation int64, name string, status metav1.ConditionStatus, reason string) metav1.Condition {
	gwi.t.Helper()
	return awaitCondition(gwi.t, name, status, reason, func() (int64, []metav1.Condition) { return generation, gwi.get().Status.Conditions })
}

func (gwi *testInstance) awaitReady() {
	gwi.t.Helper()
	gwi.await("Ready", "True", "")
}

// forceSync makes the operator sync the instance twice more. After that, any write that it was going to make has happened.
func (gwi *testInstance) forceSync() {
	gwi.t.Helper()
	syncs := func() int {
		return operatorLog.count(`"Synced"`, `controller="instance"`, `key="`+gwi.ns.name+"/"+gwi.name+`"`)
	}
	for range 2 {
		before := syncs()
		gwi.patch(`{"metadata":{"annotations":{"test/poke":%q}}}`, rand.String(8))
		wait.For(gwi.t, func() error { return wait.That(syncs() > before, "%s was not synced", gwi.name) })
	}
}

func (gwi *testInstance) events(reason string) []corev1.Event {
	gwi.t.Helper()
	selector := fmt.Sprintf("involvedObject.kind=GatewayInstance,involvedObject.name=%s,reason=%s", gwi.name, reason)
	return must(kube.CoreV1().Events(gwi.ns.name).List(ctx, metav1.ListOptions{FieldSelector: selector}))(gwi.t).Items
}

func (gwi *testInstance) awaitEvent(reason string) corev1.Event {
	gwi.t.Helper()
	wait.For(gwi.t, func() error { return wait.That(len(gwi.events(reason)) > 0, "no event %s", reason) })
	return gwi.events(reason)[0]
}

func (gwi *testInstance) service() *corev1.Service {
	gwi.t.Helper()
	return must(kube.CoreV1().Services(gwi.ns.name).Get(ctx, gwi.name, metav1.GetOptions{}))(gwi.t)
}

func (gwi *testInstance) deployment() *appsv1.Deployment {
	gwi.t.Helper()
	return must(kube.AppsV1().Deployments(gwi.ns.name).Get(ctx, gwi.name, metav1.GetOptions{}))(gwi.t)
}

func (gwi *testInstance) secret() *corev1.Secret {
	gwi.t.Helper()
	return must(kube.CoreV1().Secrets(gwi.ns.name).Get(ctx, gwi.name+"-proxy", metav1.GetOptions{}))(gwi.t)
}

// awaitField waits until a JSONPath on an object in the namespace has the wanted value.
func (gwi *testInstance) awaitField(child, path, want string) {
	gwi.t.Helper()
	wait.For(gwi.t, func() error {
		have, err := gwi.ns.tryKubectl("", "get", child, "-o", "jsonpath="+path)
		return wait.That(err == nil && have == want, "%s %s is %q, want %q", child, path, have, want)
	})
}

func (gwi *testInstance) allPods() []corev1.Pod {
	gwi.t.Helper()
	return must(kube.CoreV1().Pods(gwi.ns.name).List(ctx, metav1.ListOptions{LabelSelector: gwi.get().Status.Selector}))(gwi.t).Items
}

// readyPods returns the pods that receive traffic.
func (gwi *testInstance) readyPods() []corev1.Pod {
	gwi.t.Helper()
	return slices.DeleteFunc(gwi.allPods(), func(pod corev1.Pod) bool { return !isReady(pod) })
}

func isReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// containerIDs identifies the running proxies: any restart or replacement changes it.
func (gwi *testInstance) containerIDs() (ids []string) {
	gwi.t.Helper()
	for _, pod := range gwi.readyPods() {
		for _, status := range pod.Status.ContainerStatuses {
			ids = append(ids, status.ContainerID)
		}
	}
	slices.Sort(ids)
	return ids
}

// watchRestarts returns a check that no proxy has restarted or been replaced since now.
func (gwi *testInstance) watchRestarts() func() {
	gwi.t.Helper()
	before := gwi.containerIDs()
	generation := gwi.deployment().Generation
	return func() {
		gwi.t.Helper()
		if after := gwi.containerIDs(); len(before) == 0 || !slices.Equal(before, after) || gwi.deployment().Generation != generation {
			gwi.t.Errorf("a proxy restarted or the Deployment changed: the containers were %v and are %v", before, after)
		}
	}
}

// awaitReplaced waits until the given pods are gone, and the given number of others are ready.
func (gwi *testInstance) awaitReplaced(replicas int, old ...corev1.Pod) {
	gwi.t.Helper()
	wait.For(gwi.t, func() error {
		for _, pod := range gwi.allPods() {
			if slices.ContainsFunc(old, func(o corev1.Pod) bool { return o.UID == pod.UID }) {
				return fmt.Errorf("pod %s is still there", pod.Name)
			}
		}
		ready := len(gwi.readyPods())
		return wait.That(ready == replicas, "%d pods are ready, want %d", ready, replicas)
	})
}

// replacePod deletes one pod, and returns the one that takes its place.
func (gwi *testInstance) replacePod() corev1.Pod {
	gwi.t.Helper()
	before := gwi.readyPods()
	check(gwi.t, kube.CoreV1().Pods(gwi.ns.name).Delete(ctx, before[0].Name, metav1.DeleteOptions{}))
	gwi.awaitReplaced(len(before), before[0])
	return slices.MaxFunc(gwi.readyPods(), func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
}

// addPod scales the instance up by one, and returns the new pod once it is ready.
func (gwi *testInstance) addPod() corev1.Pod {
	gwi.t.Helper()
	before := gwi.readyPods()
	gwi.patch(`{"spec":{"replicas":%d}}`, len(before)+1)
	return gwi.awaitNewPod(before)
}

// awaitNewPod returns a ready pod that is not among the known ones.
func (gwi *testInstance) awaitNewPod(known []corev1.Pod) (added corev1.Pod) {
	gwi.t.Helper()
	wait.For(gwi.t, func() error {
		for _, added = range gwi.readyPods() {
			if !slices.ContainsFunc(known, func(pod corev1.Pod) bool { return pod.UID == added.UID }) {
				return nil
			}
		}
		return fmt.Errorf("%s has no new ready pod", gwi.name)
	})
	return added
}

// awaitCurrentConfigSaved waits until the instance's Secret holds the configuration version that its status names.
func (gwi *testInstance) awaitCurrentConfigSaved() {
	gwi.t.Helper()
	wait.For(gwi.t, func() error {
		saved, err := xds.Load(gwi.secret().Data["config"])
		if err != nil {
			return err
		}
		current := gwi.get()
		return wait.That(saved.Version() == current.Status.ConfigVersion && conditionOf(current, "Programmed").Status == "True",
			"version %s is saved, and status is %+v", saved.Version(), current.Status)
	})
}

func (gwi *testInstance) address() string {
	gwi.t.Helper()
	return net.JoinHostPort(gwi.service().Spec.ClusterIP, "80")
}

// awaitMessage waits for the message through the Service, which may not answer just after its pods become ready.
func (gwi *testInstance) awaitMessage(message string) {
	gwi.t.Helper()
	wait.For(gwi.t, func() error { return checkMessage(gwi.address(), message) })
}

// allPodsServe sends one request to each ready pod, with no retry.
func (gwi *testInstance) allPodsServe(message string) error {
	gwi.t.Helper()
	pods := gwi.readyPods()
	for _, pod := range pods {
		if err := checkMessage(pod.Status.PodIP+":80", message); err != nil {
			return fmt.Errorf("pod %s: %w", pod.Name, err)
		}
	}
	return wait.That(len(pods) > 0, "no pod is ready")
}
