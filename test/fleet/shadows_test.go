//go:build e2e

package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayclient "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/controller/multicluster"
	platformclient "gatehouse.dev/gatehouse/pkg/generated/platform/clientset/versioned"
	"gatehouse.dev/gatehouse/test/figures"
	"gatehouse.dev/gatehouse/test/wait"
)

// BenchmarkShadows runs the hub's controller in this process, so that no other controller counts. The hub is its own member.
func BenchmarkShadows(b *testing.B) {
	const n = 1000
	c := connect(b)
	gateways := gatewayclient.NewForConfigOrDie(c.config).GatewayV1()
	platform := platformclient.NewForConfigOrDie(c.config)
	api := c.gatehouse.GatehouseV1alpha1()
	spec := gatewayv1.GatewaySpec{GatewayClassName: "none", Listeners: []gatewayv1.Listener{{Name: "http", Port: 80, Protocol: "HTTP"}}}
	named := func(i int) metav1.ObjectMeta { return metav1.ObjectMeta{Name: fmt.Sprint("gw-", i)} }

	baseline := figures.InParallel(b, n, func(i int) error {
		_, instanceErr := api.GatewayInstances("kube-public").Create(ctx, &v1alpha1.GatewayInstance{ObjectMeta: named(i)}, metav1.CreateOptions{})
		_, gatewayErr := gateways.Gateways("kube-public").Create(ctx, &gatewayv1.Gateway{ObjectMeta: named(i), Spec: spec}, metav1.CreateOptions{})
		return errors.Join(instanceErr, gatewayErr)
	})
	figures.InParallel(b, n, func(i int) error {
		source := &v1alpha1.MultiClusterGateway{ObjectMeta: named(i), Spec: v1alpha1.MultiClusterGatewaySpec{Gateway: spec}}
		_, err := platform.GatehouseV1alpha1().MultiClusterGateways(namespace).Create(ctx, source, metav1.CreateOptions{})
		return err
	})
	must(c.kube.CoreV1().Secrets(namespace).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name: "self", Labels: map[string]string{v1alpha1.LabelMember: "true"}, Annotations: map[string]string{v1alpha1.AnnotationMemberNamespaces: "*"},
		},
		Data: map[string][]byte{v1alpha1.MemberKubeconfigKey: must(os.ReadFile(os.Getenv("KUBECONFIG")))},
	}, metav1.CreateOptions{}))

	created := c.watchCreations(schema.GroupVersion(gatewayv1.GroupVersion).WithResource("gateways"))
	hub := multicluster.NewController(multicluster.Config{
		Kube: c.kube, Platform: platform, Namespace: namespace, Resync: 10 * time.Minute,
		Queue: controller.Options{Workers: 8, RetryBase: 5 * time.Millisecond, RetryMax: 30 * time.Second, RetryQPS: 100, RetryBurst: 1000},
	})
	running, stop := context.WithCancel(ctx)
	defer stop()
	cpu, memory, start := figures.CPUSeconds(b, os.Getpid()), figures.MiB(b, os.Getpid(), "VmHWM"), time.Now()
	go func() { _ = hub.Run(running, func() {}) }()
	for range n {
		c.next(created)
	}
	b.ReportMetric(time.Since(start).Seconds(), "s")
	b.ReportMetric(baseline.Seconds(), "baseline-s")
	wait.Within(b, 3*time.Minute, func() error {
		before := figures.CPUSeconds(b, os.Getpid())
		time.Sleep(time.Second) // the window in which the process must be idle
		return wait.That(figures.CPUSeconds(b, os.Getpid())-before < 0.02, "the hub is still busy")
	})
	b.ReportMetric(figures.CPUSeconds(b, os.Getpid())-cpu, "cpu-s")
	b.ReportMetric(figures.MiB(b, os.Getpid(), "VmHWM")-memory, "added-MiB")
}
