//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/test/figures"
	"gatehouse.dev/gatehouse/test/wait"
)

func hostOf(i int) string { return fmt.Sprintf("r%d.test", i) }

func (bench *routeBenchmark) addIngress(i int) error {
	ingress := &networkingv1.Ingress{ObjectMeta: bench.meta(i)}
	backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: ingress.Name, Port: networkingv1.ServiceBackendPort{Number: 8080}}}
	paths := []networkingv1.HTTPIngressPath{{Path: "/", PathType: new(networkingv1.PathTypePrefix), Backend: backend}}
	ingress.Spec.IngressClassName = &bench.ns.name
	ingress.Spec.Rules = []networkingv1.IngressRule{{Host: hostOf(i)}}
	ingress.Spec.Rules[0].HTTP = &networkingv1.HTTPIngressRuleValue{Paths: paths}
	_, err := kube.NetworkingV1().Ingresses(ingress.Namespace).Create(ctx, ingress, metav1.CreateOptions{})
	return err
}

func (bench *routeBenchmark) addRouteWithHost(i int) error {
	route := bench.route(i)
	route.Spec.Hostnames = []gatewayv1.Hostname{gatewayv1.Hostname(hostOf(i))}
	route.Spec.Rules[0].Matches = nil
	_, err := gatewayAPI.GatewayV1().HTTPRoutes(route.Namespace).Create(ctx, route, metav1.CreateOptions{})
	return err
}

// BenchmarkNewIngress times a new host from the API server's reply to its first 200. HTTPRoutes with the same hosts are the baseline.
// It fails if a change closes the client's connection.
func BenchmarkNewIngress(b *testing.B) {
	const existing, samples = 2000, 30
	bench := newRouteBenchmark(b, 1)
	leader, _ := leaderAndStandby(b)
	figures.InParallel(b, existing+samples, bench.addService)
	measure := func(kind string, gwi *testInstance, add func(int) error) {
		figures.InParallel(b, existing, add)
		gwi.awaitReady()
		ip := gwi.readyPods()[0].Status.PodIP
		client := clientFor(ip, true)
		connections := map[net.Conn]bool{}
		traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { connections[info.Conn] = true }})
		isServed := func(i int) bool {
			request := must(http.NewRequestWithContext(traced, http.MethodHead, "http://"+ip, nil))(b)
			request.Host = hostOf(i)
			response, err := client.Do(request)
			check(b, err)
			defer response.Body.Close()
			return response.StatusCode == http.StatusOK
		}
		wait.Within(b, 5*time.Minute, func() error { return wait.That(isServed(existing-1), "the last host is not served") })
		var served []time.Duration
		for i := existing; i < existing+samples; i++ {
			gwi.await("Saved", "True", "")
			wait.Within(b, 5*time.Minute, func() error {
				waiting := metric(leader, `workqueue_depth{name="gateway-status"}`) + metric(leader, `workqueue_depth{name="ingress-status"}`)
				return wait.That(waiting == 0, "%v statuses wait", waiting)
			})
			version := gwi.get().Status.ConfigVersion
			check(b, add(i))
			start := time.Now()
			for ; !isServed(i); time.Sleep(time.Millisecond) {
				check(b, wait.That(time.Since(start) < time.Minute, "%s is not served", hostOf(i)))
			}
			served = append(served, time.Since(start))
			wait.For(b, func() error { return wait.That(gwi.get().Status.ConfigVersion != version, "status has not moved") })
		}
		check(b, wait.That(len(connections) == 1, "the client of the %s needed %d connections", kind, len(connections)))
		figures.Quantiles(b, kind, served)
	}
	measure("ingress", bench.ns.applyIngressClass(""), bench.addIngress)
	measure("baseline-httproute", bench.instance, bench.addRouteWithHost)
}
