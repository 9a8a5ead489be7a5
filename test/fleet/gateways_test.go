//go:build e2e

package fleet_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayclient "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"

	"gatehouse.dev/gatehouse/test/figures"
	"gatehouse.dev/gatehouse/test/wait"
)

// BenchmarkGateways times Gateways until each has a Deployment. Its CPU time runs until every queue is empty.
// The baseline is the same number of instances without a Gateway, which are created first.
func BenchmarkGateways(b *testing.B) {
	const n = 500
	c := connect(b)
	client := gatewayclient.NewForConfigOrDie(c.config).GatewayV1()
	o := c.start()
	wait.For(b, func() error {
		class, err := client.GatewayClasses().Get(ctx, "gatehouse", metav1.GetOptions{})
		return wait.That(err == nil && meta.IsStatusConditionTrue(class.Status.Conditions, "Accepted"), "the class is not accepted: %v", err)
	})
	awaitStatuses := func(count int) {
		wait.Within(b, 5*time.Minute, func() error {
			waiting := o.metric(`workqueue_depth{name="gateway"}`) + o.metric(`workqueue_depth{name="gateway-status"}`) + o.metric(`workqueue_depth{name="instance"}`)
			if waiting > 0 {
				return fmt.Errorf("%v syncs wait", waiting)
			}
			reported := 0
			for _, instance := range must(c.gatehouse.GatehouseV1alpha1().GatewayInstances(namespace).List(ctx, metav1.ListOptions{})).Items {
				reported += min(len(instance.Status.Conditions), 1)
			}
			return wait.That(reported == count, "%d instances have a status", reported)
		})
	}

	cpu := figures.CPUSeconds(b, o.pid)
	b.ReportMetric(c.provision("plain-", n).Seconds(), "baseline-s")
	awaitStatuses(n)
	b.ReportMetric(figures.CPUSeconds(b, o.pid)-cpu, "baseline-cpu-s")

	cpu = figures.CPUSeconds(b, o.pid)
	writes := c.writes()
	created := c.watchCreations(deployments)
	began := time.Now()
	figures.InParallel(b, n, func(i int) error {
		_, err := client.Gateways(namespace).Create(ctx, &gatewayv1.Gateway{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("gw-", i)},
			Spec:       gatewayv1.GatewaySpec{GatewayClassName: "gatehouse", Listeners: []gatewayv1.Listener{{Name: "http", Port: 80, Protocol: "HTTP"}}},
		}, metav1.CreateOptions{})
		return err
	})
	for range n {
		c.next(created)
	}
	b.ReportMetric(time.Since(began).Seconds(), "s")
	awaitStatuses(2 * n)
	b.ReportMetric(figures.CPUSeconds(b, o.pid)-cpu, "cpu-s")
	b.ReportMetric(float64(c.writes()-writes)/n, "writes/gateway")
}
