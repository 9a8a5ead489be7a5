//go:build e2e

package fleet_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/test/figures"
	"gatehouse.dev/gatehouse/test/wait"
)

var size = flag.Int("instances", 1000, "how many instances BenchmarkProvision creates")

// unownedChildren returns a Deployment and a Service that are as large as an instance's, but that the operator ignores.
func unownedChildren(name string) (*appsv1.Deployment, *corev1.Service) {
	instance := &v1alpha1.GatewayInstance{ObjectMeta: metav1.ObjectMeta{Name: name, UID: "none"}}
	deployment := must(resources.Deployment(instance, nil, resources.Images{Envoy: "envoy", Agent: "agent"}))
	service := resources.Service(instance, resources.ServiceSettings{Ports: []corev1.ServicePort{resources.Port(80, "http")}}, nil)
	deployment.ObjectMeta = metav1.ObjectMeta{Name: name}
	service.ObjectMeta = metav1.ObjectMeta{Name: name}
	return deployment, service
}

// BenchmarkProvisionBaseline needs its own API server, because creating a Service gets slower with each existing one.
func BenchmarkProvisionBaseline(b *testing.B) {
	c := connect(b)
	deployment, service := unownedChildren("baseline")
	baseline := figures.InParallel(b, *size, func(i int) error {
		deployment := deployment.DeepCopy()
		service := service.DeepCopy()
		deployment.Name = fmt.Sprint("baseline-", i)
		service.Name = fmt.Sprint("baseline-", i)
		_, deploymentErr := c.kube.AppsV1().Deployments("kube-public").Create(ctx, deployment, metav1.CreateOptions{})
		_, serviceErr := c.kube.CoreV1().Services("kube-public").Create(ctx, service, metav1.CreateOptions{})
		return errors.Join(deploymentErr, serviceErr)
	})
	b.ReportMetric(float64(*size), "instances")
	b.ReportMetric(baseline.Seconds(), "baseline-s")
}

func BenchmarkProvision(b *testing.B) {
	c := connect(b)
	o := c.start()
	c.provision("first-", 1) // after this, the operator is the leader and has its CA
	o.awaitIdle(1)
	writes := c.writes()
	cpu := figures.CPUSeconds(b, o.pid)
	took := c.provision("gw-", *size)
	o.awaitIdle(*size)
	b.ReportMetric(float64(*size), "instances")
	b.ReportMetric(took.Seconds(), "s")
	b.ReportMetric(float64(c.writes()-writes)/float64(*size), "writes/instance")
	b.ReportMetric(figures.CPUSeconds(b, o.pid)-cpu, "cpu-s")
	b.ReportMetric(figures.MiB(b, o.pid, "VmHWM"), "peak-MiB")
	b.ReportMetric(figures.MiB(b, o.pid, "RssFile"), "of-which-binary-MiB")
}

// BenchmarkReplay is the second baseline of BenchmarkProvision. Its clients write copies of all that the operator wrote for one instance.
func BenchmarkReplay(b *testing.B) {
	c := connect(b)
	o := c.start()
	c.provision("model-", 1)
	instances := c.gatehouse.GatehouseV1alpha1().GatewayInstances(namespace)
	var model *v1alpha1.GatewayInstance
	wait.For(b, func() error {
		model = must(instances.Get(ctx, "model-0", metav1.GetOptions{}))
		return wait.That(model.Status.SavedHash != "", "the instance has no status")
	})
	o.stop()
	services := c.kube.CoreV1().Services(namespace)
	secrets := c.kube.CoreV1().Secrets(namespace)
	deployments := c.kube.AppsV1().Deployments(namespace)
	service := must(services.Get(ctx, model.Name, metav1.GetOptions{}))
	service.Spec.ClusterIP = ""
	service.Spec.ClusterIPs = nil
	secret := must(secrets.Get(ctx, resources.SecretName(model.Name), metav1.GetOptions{}))
	deployment := must(deployments.Get(ctx, model.Name, metav1.GetOptions{}))

	took := figures.InParallel(b, *size, func(i int) error {
		renamed := func(meta metav1.ObjectMeta) metav1.ObjectMeta {
			return metav1.ObjectMeta{Name: fmt.Sprint("gw-", i), Labels: meta.Labels, Annotations: meta.Annotations, OwnerReferences: meta.OwnerReferences}
		}
		instance, err := instances.Create(ctx, &v1alpha1.GatewayInstance{ObjectMeta: renamed(model.ObjectMeta), Spec: model.Spec}, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		var errs [4]error
		_, errs[0] = services.Create(ctx, &corev1.Service{ObjectMeta: renamed(service.ObjectMeta), Spec: service.Spec}, metav1.CreateOptions{})
		_, errs[1] = secrets.Create(ctx, &corev1.Secret{ObjectMeta: renamed(secret.ObjectMeta), Data: secret.Data}, metav1.CreateOptions{})
		_, errs[2] = deployments.Create(ctx, &appsv1.Deployment{ObjectMeta: renamed(deployment.ObjectMeta), Spec: deployment.Spec}, metav1.CreateOptions{})
		instance.Status = model.Status
		_, errs[3] = instances.UpdateStatus(ctx, instance, metav1.UpdateOptions{})
		return errors.Join(errs[:]...)
	})
	b.ReportMetric(took.Seconds(), "baseline-s")
}

// BenchmarkSettled counts what a failover, a restart and resyncs write, and then times the repair of a Service.
func BenchmarkSettled(b *testing.B) {
	const n = 1000
	c := connect(b)
	leader := c.start()
	c.provision("gw-", n)
	leader.awaitIdle(n)

	writes := c.writes()
	standby := c.start()
	leader.stop()
	standby.awaitIdle(n)
	standby.stop()
	resyncing := c.start("--resync-period=2s")
	resyncing.awaitIdle(4 * n)
	resyncing.stop()
	c.start().awaitIdle(n)
	b.ReportMetric(float64(c.writes()-writes), "writes")

	created := c.watchCreations(services)
	repair := func(i int) time.Duration {
		name := fmt.Sprint("gw-", i)
		if err := c.kube.CoreV1().Services(namespace).Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
			b.Fatal(err)
		}
		start := time.Now()
		for c.next(created) != name {
		}
		return time.Since(start)
	}
	var idleRepairs, baseline, busyRepairs []time.Duration
	for i := range 300 {
		idleRepairs = append(idleRepairs, repair(i))
		_, service := unownedChildren(fmt.Sprint("baseline-", i))
		start := time.Now()
		must(c.kube.CoreV1().Services("kube-public").Create(ctx, service, metav1.CreateOptions{}))
		baseline = append(baseline, time.Since(start))
	}
	figures.Quantiles(b, "repair", idleRepairs)
	figures.Quantiles(b, "baseline-create", baseline)

	burstDone := make(chan struct{})
	go func() {
		defer close(burstDone)
		figures.InParallel(b, n, func(i int) error { return c.createInstance(fmt.Sprint("other-", i)) })
	}()
	lastServiceExists := func() bool {
		_, err := c.kube.CoreV1().Services(namespace).Get(ctx, fmt.Sprint("other-", n-1), metav1.GetOptions{})
		return err == nil
	}
	for i := 0; i < n && !lastServiceExists(); i++ {
		busyRepairs = append(busyRepairs, repair(i))
	}
	<-burstDone
	b.ReportMetric(slices.Max(busyRepairs).Seconds()*1000, "repair-in-flood-max-ms")
}

// BenchmarkUnrelated compares the operator's peak memory with and without unrelated objects.
// It needs Gateway API installed, because otherwise the operator watches only its own objects.
func BenchmarkUnrelated(b *testing.B) {
	c := connect(b)
	peak := func() float64 {
		o := c.start()
		defer o.stop()
		o.awaitIdle(0)
		return figures.MiB(b, o.pid, "VmHWM")
	}
	b.ReportMetric(peak(), "baseline-peak-MiB")
	data := map[string][]byte{"data": make([]byte, 20<<10)}
	deployment, _ := unownedChildren("unrelated")
	figures.InParallel(b, 20_000, func(i int) error {
		meta := metav1.ObjectMeta{Name: fmt.Sprint("unrelated-", i)}
		_, err := c.kube.CoreV1().Secrets(namespace).Create(ctx, &corev1.Secret{ObjectMeta: meta, Data: data}, metav1.CreateOptions{})
		if i < 5000 && err == nil {
			_, err = c.kube.AppsV1().Deployments(namespace).Create(ctx, &appsv1.Deployment{ObjectMeta: meta, Spec: *deployment.Spec.DeepCopy()},
				metav1.CreateOptions{})
		}
		return err
	})
	b.ReportMetric(peak(), "peak-MiB")
}
