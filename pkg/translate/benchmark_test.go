package translate_test

import (
	cryptorand "crypto/rand"
	"crypto/rsa"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

// indexedRoutes returns the routes as an informer's index does, without the filtering that Inventory does on every call.
type indexedRoutes struct {
	*translate.Inventory
	routes []metav1.Object
}

func (l indexedRoutes) Routes(translate.Ref) []metav1.Object { return slices.Clone(l.routes) }

// manyRoutes returns a Gateway with one listener and a policy, one GRPCRoute, and HTTPRoutes that each have their own host name and
// Service. A policy targets the first of them.
func manyRoutes(count int) (gateway *gatewayv1.Gateway, all, routes []metav1.Object) {
	cluster := objects.Parse(httpGateway + `
---
{kind: GRPCRoute, metadata: {name: grpc}, spec: {parentRefs: [{name: gw}], hostnames: [grpc.test], rules: [{backendRefs: [{name: app-0, port: 80}]}]}}
---
{kind: TrafficPolicy, metadata: {name: gw}, spec: {targetRefs: [{kind: Gateway, name: gw}], addressRules: {allow: [10.0.0.0/8]}}}
---
{kind: TrafficPolicy, metadata: {name: route}, spec: {targetRefs: [{kind: HTTPRoute, name: app-0}], maxRequestBytes: 1000}}`)
	routes = slices.DeleteFunc(slices.Clone(cluster.Objects), func(object metav1.Object) bool { return object.GetName() != "grpc" })
	for i := range count {
		name := fmt.Sprint("app-", i)
		backend := gatewayv1.BackendObjectReference{Name: gatewayv1.ObjectName(name), Port: new(gatewayv1.PortNumber(80))}
		route := &gatewayv1.HTTPRoute{
			ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Generation: 1},
			Spec: gatewayv1.HTTPRouteSpec{
				CommonRouteSpec: gatewayv1.CommonRouteSpec{ParentRefs: []gatewayv1.ParentReference{{Name: "gw"}}},
				Hostnames:       []gatewayv1.Hostname{gatewayv1.Hostname(name + ".example.com")},
				Rules: []gatewayv1.HTTPRouteRule{{
					BackendRefs: []gatewayv1.HTTPBackendRef{{BackendRef: gatewayv1.BackendRef{BackendObjectReference: backend}}},
				}},
			},
		}
		cluster.Add(route)
		cluster.Add(&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       corev1.ServiceSpec{ClusterIP: fmt.Sprintf("10.0.%d.%d", i/256, i%256), Ports: []corev1.ServicePort{{Port: 80}}},
		})
		routes = append(routes, route)
	}
	// An informer's index has no order.
	rand.New(rand.NewPCG(1, 1)).Shuffle(count, reflect.Swapper(routes))
	return cluster.Gateway(), cluster.Objects, routes
}

// BenchmarkNewRoute measures Read and Translate after one HTTPRoute is added, with and without the previous Result.
func BenchmarkNewRoute(b *testing.B) {
	now := time.Now()
	for _, count := range []int{100, 1000, 10_000} {
		gateway, all, routes := manyRoutes(count + 1)
		before := indexedRoutes{Inventory: translate.NewInventory(all), routes: routes[:count+1]}
		after := indexedRoutes{Inventory: before.Inventory, routes: routes}
		run := func(name string, previous *translate.Result) {
			b.Run(fmt.Sprintf("routes=%d/%s", count, name), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					translate.Translate(translate.Read(gateway, nil, after), previous, now)
				}
			})
		}
		run("incremental", translate.Translate(translate.Read(gateway, nil, before), nil, now))
		run("full", nil)
	}
}

// BenchmarkCertificates measures what the cache of parsed certificates saves on a Gateway with 64 HTTPS listeners.
func BenchmarkCertificates(b *testing.B) {
	cluster := objects.Parse(`{kind: Gateway, metadata: {name: gw}}`)
	gateway := cluster.Gateway()
	pair := certs.New("any", certs.Options{Key: must(rsa.GenerateKey(cryptorand.Reader, 2048))})
	for i := range 64 {
		name := fmt.Sprint("cert-", i)
		cluster.Add(pair.Secret("ns", name))
		gateway.Spec.Listeners = append(gateway.Spec.Listeners, gatewayv1.Listener{
			Name:     gatewayv1.SectionName(name),
			Port:     gatewayv1.PortNumber(1000 + i),
			Protocol: gatewayv1.HTTPSProtocolType,
			TLS:      &gatewayv1.ListenerTLSConfig{CertificateRefs: []gatewayv1.SecretObjectReference{{Name: gatewayv1.ObjectName(name)}}},
		})
	}
	input := cluster.Load()
	now := time.Now()
	run := func(name string, previous *translate.Result) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				translate.Translate(input, previous, now)
			}
		})
	}
	run("incremental", translate.Translate(input, nil, now))
	run("full", nil)
}

// BenchmarkListeners measures Translate with many HTTPS listeners on one port.
func BenchmarkListeners(b *testing.B) {
	for _, count := range []int{500, 5000} {
		input := tenantListeners(count)
		previous := translate.Translate(input, nil, time.Now())
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				translate.Translate(input, previous, time.Now())
			}
		})
	}
}
