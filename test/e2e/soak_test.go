//go:build e2e && soak

package e2e

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/figures"
)

var (
	soakTime   = flag.Duration("soak", 30*time.Minute, "how long BenchmarkSoak runs")
	routeNames = flag.Int("route-names", 0, "how many names BenchmarkSoak's routes take in turn, at least 202; 0 uses none twice")
)

// BenchmarkSoak replaces a route and its Service, changes an endpoint and renews a certificate, once a second and under traffic.
// By default no name is used twice. It compares the private memory in the last sixth of the run with that in the second.
func BenchmarkSoak(b *testing.B) {
	const standing, periods = 200, 6
	// tolerance covers the allocators, which return memory to the kernel in steps.
	const tolerance = 1.05
	bench := newRouteBenchmark(b, 1)
	ns := bench.ns
	ns.applyTLSSecret("cert", certs.New("first", certs.Options{}))
	ns.applyEdgeGateway(`{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}`, httpsListener)
	ns.applyPathRoute("shop")
	figures.InParallel(b, standing, bench.addService)
	figures.InParallel(b, standing, bench.addRoute)
	ip := bench.proxy.Status.PodIP
	awaitGet(b, ip, "https://a.test/shop", "200 shop")
	stop := bench.instance.startTraffic(
		sender{name: "HTTP", send: func(string) error { return checkGet(ip, "http://a.test/shop", "200 shop") }},
		sender{name: "HTTPS", send: func(string) error { return checkGet(ip, "https://a.test/shop", "200 shop") }},
	)
	leader, _ := leaderAndStandby(b)
	processes := map[string]int{"operator": processOf(b, leader, "gatehouse"), "envoy": processOf(b, bench.proxy, "envoy")}

	type series struct {
		process string
		period  time.Duration
	}
	samples := map[series][]float64{}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for i, began := standing, time.Now(); time.Since(began) < *soakTime; i++ {
		for process, pid := range processes {
			key := series{process: process, period: time.Since(began) * periods / *soakTime}
			samples[key] = append(samples[key], figures.MiB(b, pid, "RssAnon"))
		}
		check(b, bench.addService(i))
		route := bench.route(i)
		route.Name = soakRouteName(i)
		must(gatewayAPI.GatewayV1().HTTPRoutes(route.Namespace).Create(ctx, route, metav1.CreateOptions{}))(b)
		// A request creates the route's statistics.
		awaitPost(b, "200", ip, fmt.Sprint("/r", i))
		bench.remove(i - standing)
		moved := bench.meta(i - standing/2)
		patch := fmt.Appendf(nil, `{"endpoints":[{"addresses":["10.250.%d.%d"]}]}`, i>>8&255, i&255)
		must(kube.DiscoveryV1().EndpointSlices(moved.Namespace).Patch(ctx, moved.Name, types.MergePatchType, patch, metav1.PatchOptions{}))(b)
		must(kube.CoreV1().Secrets(ns.name).Update(ctx, certs.New(fmt.Sprint(i), certs.Options{}).Secret(ns.name, "cert"), metav1.UpdateOptions{}))(b)
		awaitCertificate(b, ip, "a.test", fmt.Sprint(i))
		<-ticker.C
	}
	stop()

	for process := range processes {
		var medians []float64
		for period := range time.Duration(periods) {
			values := slices.Sorted(slices.Values(samples[series{process: process, period: period}]))
			medians = append(medians, values[len(values)/2])
		}
		b.Logf("the median MiB of the %s in each period: %.1f", process, medians)
		if medians[periods-1] > medians[1]*tolerance {
			b.Errorf("the memory of the %s has grown", process)
		}
	}
}

func soakRouteName(i int) string {
	if *routeNames > 0 {
		i %= *routeNames
	}
	return fmt.Sprint("r", i)
}

func (bench *routeBenchmark) remove(i int) {
	meta := bench.meta(i)
	check(bench.b, gatewayAPI.GatewayV1().HTTPRoutes(meta.Namespace).Delete(ctx, soakRouteName(i), metav1.DeleteOptions{}))
	check(bench.b, kube.DiscoveryV1().EndpointSlices(meta.Namespace).Delete(ctx, meta.Name, metav1.DeleteOptions{}))
	check(bench.b, kube.CoreV1().Services(meta.Namespace).Delete(ctx, meta.Name, metav1.DeleteOptions{}))
}
