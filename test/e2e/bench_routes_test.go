//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/test/figures"
	"gatehouse.dev/gatehouse/test/wait"
)

// benchmarkOperator is the real build, with the install's default verbosity.
var benchmarkOperator = operator{image: plainImage, args: []string{"-v=0"}}

// A routeBenchmark is a Gateway whose routes each have their own path and Service. All the Services select one pod.
type routeBenchmark struct {
	*testGateway
	b          *testing.B
	namespaces []string
	backend    string
	proxy      corev1.Pod
	// ownHosts gives each route its own host name too.
	ownHosts bool
}

// resetBenchmark waits until the last benchmark's objects are gone.
// It also stops the operator, so that the peak memory reflects only the next benchmark.
func resetBenchmark(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	stopOperator(b)
	wait.Within(b, 10*time.Minute, func() error {
		terminating := must(kube.CoreV1().Namespaces().List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Terminating"}))(b).Items
		return wait.That(len(terminating) == 0, "%d namespaces are terminating", len(terminating))
	})
}

func newRouteBenchmark(b *testing.B, namespaces int) *routeBenchmark {
	resetBenchmark(b)
	withGatewayAPI(b, benchmarkOperator)
	ns := newNamespace(b)
	bench := &routeBenchmark{b: b, testGateway: ns.applyEdgeGateway(`{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}`)}
	for range namespaces {
		bench.namespaces = append(bench.namespaces, newNamespace(b).name)
	}
	ns.startBackends("shop")
	bench.address()
	bench.backend = ns.kubectl("get", "pods", "-l", "app=shop", "-o", "jsonpath={.items[0].status.podIP}")
	bench.proxy = bench.instance.readyPods()[0]
	return bench
}

func (bench *routeBenchmark) meta(i int) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: bench.namespaces[i%len(bench.namespaces)], Name: fmt.Sprint("r", i)}
}

// addService creates a headless Service, so that thousands of them cause no work for kube-proxy.
func (bench *routeBenchmark) addService(i int) error {
	meta := bench.meta(i)
	_, serviceErr := kube.CoreV1().Services(meta.Namespace).Create(ctx, &corev1.Service{
		ObjectMeta: meta, Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Ports: []corev1.ServicePort{{Port: 8080}}},
	}, metav1.CreateOptions{})
	meta.Labels = map[string]string{discoveryv1.LabelServiceName: meta.Name, corev1.IsHeadlessService: ""}
	_, sliceErr := kube.DiscoveryV1().EndpointSlices(meta.Namespace).Create(ctx, &discoveryv1.EndpointSlice{
		ObjectMeta: meta, AddressType: discoveryv1.AddressTypeIPv4,
		Ports: []discoveryv1.EndpointPort{{Port: new(int32(8080))}}, Endpoints: []discoveryv1.Endpoint{{Addresses: []string{bench.backend}}},
	}, metav1.CreateOptions{})
	return errors.Join(serviceErr, sliceErr)
}

func (bench *routeBenchmark) route(i int) *gatewayv1.HTTPRoute {
	route := &gatewayv1.HTTPRoute{ObjectMeta: bench.meta(i)}
	route.Spec.ParentRefs = []gatewayv1.ParentReference{{Name: "edge", Namespace: new(gatewayv1.Namespace(bench.ns.name))}}
	route.Spec.Rules = []gatewayv1.HTTPRouteRule{{
		Matches: []gatewayv1.HTTPRouteMatch{{Path: &gatewayv1.HTTPPathMatch{Value: new("/" + route.Name)}}},
		BackendRefs: []gatewayv1.HTTPBackendRef{{BackendRef: gatewayv1.BackendRef{
			BackendObjectReference: gatewayv1.BackendObjectReference{Name: gatewayv1.ObjectName(route.Name), Port: new(int32(8080))},
		}}},
	}}
	if bench.ownHosts {
		route.Spec.Hostnames = []gatewayv1.Hostname{gatewayv1.Hostname(route.Name + ".test")}
	}
	return route
}

func (bench *routeBenchmark) addRoute(i int) error {
	route := bench.route(i)
	_, err := gatewayAPI.GatewayV1().HTTPRoutes(route.Namespace).Create(ctx, route, metav1.CreateOptions{})
	return err
}

func (bench *routeBenchmark) awaitAttached(n int) {
	wait.Within(bench.b, 5*time.Minute, func() error {
		attached := bench.get().Status.Listeners[0].AttachedRoutes
		return wait.That(int(attached) == n, "%d routes are attached", attached)
	})
}

// awaitIdle waits until the last change is saved, and every status written.
func (bench *routeBenchmark) awaitIdle(leader corev1.Pod) {
	bench.instance.await("Saved", "True", "")
	bench.awaitStatuses(leader)
}

// awaitStatuses does not wait for the last change to be saved, which takes 5 s.
func (bench *routeBenchmark) awaitStatuses(leader corev1.Pod) {
	bench.await("Programmed", "True", "")
	wait.Within(bench.b, 5*time.Minute, func() error {
		waiting := metric(leader, `workqueue_depth{name="gateway-status"}`)
		return wait.That(waiting == 0, "%v statuses wait", waiting)
	})
}

// BenchmarkNewRoute times a route from the API server's reply to its first 200. Its baseline is BenchmarkEnvoyAlone in test/envoy.
func BenchmarkNewRoute(b *testing.B) {
	for _, shape := range []string{"hosts", "paths"} {
		b.Run(shape, func(b *testing.B) {
			bench := newRouteBenchmark(b, 1)
			bench.ownHosts = shape == "hosts"
			bench.instance.patch(`{"spec":{"pod":{"resources":{"limits":{"memory":"2Gi"}}}}}`)
			bench.instance.awaitReplaced(1, bench.proxy)
			bench.proxy = bench.instance.readyPods()[0]
			existing := 0
			for _, among := range []int{100, 1000, 3000, 10_000} {
				figures.InParallel(b, among+routeSamples-existing, func(i int) error { return bench.addService(existing + i) })
				figures.InParallel(b, among-existing, func(i int) error { return bench.addRoute(existing + i) })
				bench.awaitAttached(among)
				figures.Quantiles(b, fmt.Sprint("among-", among), bench.timeNewRoutes(among))
				existing = among + routeSamples
			}
		})
	}
}

const routeSamples = 20

func (bench *routeBenchmark) timeNewRoutes(existing int) (served []time.Duration) {
	b := bench.b
	client := clientFor(bench.proxy.Status.PodIP, true)
	leader, _ := leaderAndStandby(b)
	bench.awaitIdle(leader)
	for i := existing; i < existing+routeSamples; i++ {
		bench.awaitStatuses(leader)
		version := bench.instance.get().Status.ConfigVersion
		check(b, bench.addRoute(i))
		start := time.Now()
		for ; ; time.Sleep(time.Millisecond) {
			status, _, err := request(client, http.MethodGet, fmt.Sprintf("http://r%[1]d.test/r%[1]d", i), 0)
			if status == http.StatusOK {
				break
			}
			if status != http.StatusNotFound || time.Since(start) > time.Minute {
				b.Fatalf("before the first 200: %d %v", status, err)
			}
		}
		served = append(served, time.Since(start))
		// Until the version changes, status describes the previous configuration.
		wait.For(b, func() error {
			return wait.That(bench.instance.get().Status.ConfigVersion != version, "status has not moved")
		})
		bench.awaitAttached(i + 1)
	}
	return served
}

func BenchmarkRoutesAtOnce(b *testing.B) {
	const n = 1000
	bench := newRouteBenchmark(b, 1)
	figures.InParallel(b, n, bench.addService)
	writes := bench.ns.watchWrites()
	b.ReportMetric(figures.InParallel(b, n, bench.addRoute).Seconds(), "baseline-creating-s")
	last := time.Now()
	bench.awaitAttached(n)
	b.ReportMetric(time.Since(last).Seconds(), "attached-after-s")
	bench.await("Programmed", "True", "")
	b.ReportMetric(float64(len(filterWrites(writes(), "gateways"))), "gateway-writes")
}

// BenchmarkEndpointChurn uses the small case as the baseline for the large one.
func BenchmarkEndpointChurn(b *testing.B) {
	const changes = 3000
	for _, routes := range []int{50, 5000} {
		b.Run(fmt.Sprint(routes), func(b *testing.B) {
			bench := newRouteBenchmark(b, 50)
			leader, _ := leaderAndStandby(b)
			figures.InParallel(b, routes, bench.addService)
			figures.InParallel(b, routes, bench.addRoute)
			bench.awaitAttached(routes)
			bench.awaitIdle(leader)

			pid := processOf(b, leader, "gatehouse")
			cpu := figures.CPUSeconds(b, pid)
			change := func(route int, address string) {
				meta := bench.meta(route)
				patch := fmt.Appendf(nil, `{"endpoints":[{"addresses":[%q]}]}`, address)
				must(kube.DiscoveryV1().EndpointSlices(meta.Namespace).Patch(ctx, meta.Name, types.MergePatchType, patch, metav1.PatchOptions{}))(b)
			}
			for i := range changes {
				change(i%routes, fmt.Sprintf("10.250.%d.%d", i>>8, i&255))
			}
			// All changes have arrived once the first route leads to the backend again.
			change(0, bench.backend)
			awaitPost(b, "200", bench.proxy.Status.PodIP, "/r0")
			b.ReportMetric((figures.CPUSeconds(b, pid)-cpu)/changes*1e6, "cpu-µs/change")
			b.ReportMetric(figures.MiB(b, pid, "VmHWM"), "peak-MiB")
		})
	}
}
