package informers

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/fakeapi"
)

func TestMain(m *testing.M) {
	// The default handlers share a rate limiter, whose clock would span the tests' separate fake clocks.
	utilruntime.ErrorHandlers = nil
	klog.SetLogger(klog.Logger{})
	os.Exit(m.Run())
}

const (
	gateway = `{kind: Gateway, metadata: {name: edge}}`
	route   = `{kind: HTTPRoute, metadata: {name: web, annotations: {a: b}}, spec: {parentRefs: [{name: edge}]}}`
)

var errUnavailable = errors.New("the server is unavailable")

func inNS(name string) types.NamespacedName { return types.NamespacedName{Namespace: "ns", Name: name} }

// settle moves the fake clock past several rounds of discovery and the longest backoff of a watch.
func settle() {
	time.Sleep(70 * time.Second)
	synctest.Wait()
}

// start runs the informers until the test ends. It also returns how often Routing has reported that it has synced.
func start(t *testing.T, api *fakeapi.Server, namespaces ...string) (*Routing, *atomic.Int32) {
	factories := NewFactories(api.Kube, api.Gatehouse, namespaces, 0)
	clients := Clients{Kube: api.Kube, Metadata: api.Metadata, Gatehouse: api.Gatehouse, GatewayAPI: api.GatewayAPI, Platform: api.Platform}
	r, err := NewRouting(clients, namespaces, factories.Instances())
	if err != nil {
		t.Fatal(err)
	}
	var goroutines sync.WaitGroup
	t.Cleanup(goroutines.Wait)
	run := func(run func(context.Context, func()) error, synced func()) {
		goroutines.Go(func() {
			if err := run(t.Context(), synced); err != nil {
				t.Error(err)
			}
		})
	}
	synced := &atomic.Int32{}
	run(factories.Run, func() { run(r.Run, func() { synced.Add(1) }) })
	settle()
	return r, synced
}

func TestSyncedIsCalledOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, synced := start(t, fakeapi.New()); synced.Load() != 1 {
			t.Errorf("synced was called %d times", synced.Load())
		}
	})
}

func TestCachesCoverTheWatchedNamespaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		api.Apply(gateway, route, `{kind: GatewayInstance, metadata: {name: shared}, status: {gateway: edge}}`,
			`{kind: HTTPRoute, metadata: {namespace: second, name: web}, spec: {parentRefs: [{namespace: ns, name: edge}]}}`,
			`{kind: HTTPRoute, metadata: {namespace: unwatched, name: web}, spec: {parentRefs: [{namespace: ns, name: edge}]}}`,
			`{kind: Namespace, metadata: {name: unwatched, labels: {a: b}}}`, `{kind: Secret, metadata: {name: cert, labels: {a: b}}}`,
			`{kind: ListenerSet, metadata: {name: set, managedFields: [{manager: a}, {manager: b, subresource: status, fieldsV1: {}}]}}`)
		r, _ := start(t, api, "ns", "second")
		edge := translate.Ref{Kind: translate.KindGateway, NamespacedName: inNS("edge")}
		if routes := r.HTTPRoutes.ByReference(edge); len(routes) != 2 || routes[0].Annotations != nil {
			t.Errorf("the routes are %v, want two without annotations", routes)
		}
		if got := r.HTTPRoutes.ReferencesOf(r.HTTPRoutes.Get(inNS("web"))); !slices.Equal(got, []translate.Ref{edge}) || r.HTTPRoutes.ReferencesOf(nil) != nil {
			t.Errorf("the route's targets are %v", got)
		}
		if instances := r.Instances.ByReference(edge); len(instances) != 1 {
			t.Errorf("the Gateway's instances are %v", instances)
		}
		if got := r.Gateways.ByReference(translate.Ref{Kind: translate.KindGatewayInstance, NamespacedName: inNS("edge-gatehouse")}); len(got) != 1 {
			t.Errorf("the generated instance's Gateways are %v", got)
		}
		if r.Namespaces.Get(types.NamespacedName{Name: "unwatched"}).Labels == nil || r.Secrets.Get(inNS("cert")).Labels != nil {
			t.Error("only namespaces should keep their labels")
		}
		if got := r.ListenerSets.Get(inNS("set")).ManagedFields; len(got) != 1 || got[0].Manager != "b" || got[0].FieldsV1 != nil {
			t.Errorf("the managed fields are %v, want only the name of the status's manager", got)
		}
	})
}

func TestCRDsComeAndGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		api.SetInstalled("gateways", false)
		api.SetInstalled("httproutes", false)
		r, synced := start(t, api)
		if synced.Load() == 0 || api.OpenWatches("services") > 0 || r.CheckPolicyWatches(t.Context()) != nil {
			t.Error("without the Gateway CRD, the informers should be ready and watch nothing")
		}
		var added, deleted, syncs atomic.Int32
		r.HTTPRoutes.OnSynced(func() { syncs.Add(1) })
		r.HTTPRoutes.AddEventHandler(func(old, _ *gatewayv1.HTTPRoute) {
			if old == nil {
				added.Add(1)
			} else {
				deleted.Add(1)
			}
		})
		api.SetInstalled("gateways", true)
		for round := int32(1); round <= 2; round++ {
			api.SetInstalled("httproutes", true)
			api.Apply(route)
			settle()
			if added.Load() < round || syncs.Load() != round || len(r.HTTPRoutes.List()) != 1 {
				t.Errorf("round %d: %d additions and %d syncs", round, added.Load(), syncs.Load())
			}
			api.Delete("httproutes", "ns/web")
			api.SetInstalled("httproutes", false)
			settle()
			if deleted.Load() != round || r.HTTPRoutes.HasSynced() || !r.Gateways.HasSynced() {
				t.Errorf("round %d: %d deletions, and HasSynced is %v", round, deleted.Load(), r.HTTPRoutes.HasSynced())
			}
		}
	})
}

func TestNothingIsVisibleUntilEveryKindCanBeListed(t *testing.T) {
	for _, request := range []string{"get resource", "list httproutes", "list tcproutes"} {
		t.Run(request, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := fakeapi.New()
				api.Apply(gateway, route)
				api.OmitFromDiscovery("httproutes")
				api.Fail(request, errUnavailable)
				r, synced := start(t, api)
				if synced.Load() > 0 || len(r.Gateways.List()) > 0 {
					t.Error("the Gateway is visible without its routes")
				}
				api.Fail(request, nil)
				settle()
				if synced.Load() == 0 || len(r.Gateways.List()) != 1 || len(r.HTTPRoutes.List()) != 1 {
					t.Error("the caches did not fill")
				}
			})
		})
	}
}

func TestCheckPolicyWatches(t *testing.T) {
	for resource, kind := range map[string]string{"trafficpolicies": "TrafficPolicy", "backendtlspolicies": "BackendTLSPolicy"} {
		t.Run(kind, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := fakeapi.New()
				api.Apply(`{kind: ` + kind + `, metadata: {name: p}}`)
				r, _ := start(t, api, "ns", "second")
				want := func(problem string) {
					t.Helper()
					settle()
					if err := r.CheckPolicyWatches(t.Context()); (err == nil) != (problem == "") || err != nil && !strings.Contains(err.Error(), problem) {
						t.Errorf("the error is %v, want %q", err, problem)
					}
				}
				want("")
				resume := api.DelayEvents(resource)
				api.CloseWatches(resource)
				api.Apply(`{kind: ` + kind + `, metadata: {name: p, labels: {changed: "yes"}}}`)
				want(resource + " has not caught up")
				resume()
				api.Fail("list "+resource, errUnavailable)
				want("listing " + resource)
				api.Fail("list "+resource, nil)
				want("")
				api.Fail("watch "+resource, errUnavailable)
				api.CloseWatches(resource)
				want(resource + " is down")
			})
		})
	}
}

func TestResolver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		api.Apply(`{kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}`, `{kind: ReferenceGrant, metadata: {name: g}, `+
			`spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: a}], to: [{group: "", kind: Service}]}}`)
		api.Put(&discoveryv1.EndpointSlice{
			ObjectMeta:  metav1.ObjectMeta{Namespace: "ns", Name: "web-1", Labels: map[string]string{discoveryv1.LabelServiceName: "web"}},
			AddressType: discoveryv1.AddressTypeIPv4,
			Ports:       []discoveryv1.EndpointPort{{Port: new(int32(8080))}},
			Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{"10.0.0.1"}}},
		})
		r, _ := start(t, api, "ns")
		for _, test := range []struct {
			port  model.ServicePort
			count int
			known bool
		}{
			{port: model.ServicePort{Namespace: "ns", Name: "web", Port: 80}, count: 1, known: true},
			{port: model.ServicePort{Namespace: "ns", Name: "web", Port: 81}, known: true},
			{port: model.ServicePort{Namespace: "ns", Name: "deleted", Port: 80}, known: true},
			{port: model.ServicePort{Namespace: "unwatched", Name: "web", Port: 80}},
		} {
			if addresses, known := r.Addresses(test.port); len(addresses) != test.count || known != test.known {
				t.Errorf("%+v: got %v and %v", test, addresses, known)
			}
		}
		permits := func(from, to string) bool {
			return r.Permits(model.Grant{FromKind: "HTTPRoute", FromNamespace: from, ToKind: "Service", ToNamespace: to, ToName: "web"})
		}
		if !permits("a", "ns") || permits("b", "ns") || !permits("b", "unwatched") {
			t.Error("a reference should be refused only where a watched namespace has no grant for it")
		}
	})
}

func TestTrimKeepsWhatTheInstanceControllerReads(t *testing.T) {
	deployment := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32(2)), MinReadySeconds: 1}}
	pod := &corev1.Pod{Spec: corev1.PodSpec{Hostname: "a"}, Status: corev1.PodStatus{PodIP: "10.0.0.1"}}
	for _, object := range []any{deployment, pod} {
		if _, err := trim(object); err != nil {
			t.Fatal(err)
		}
	}
	if *deployment.Spec.Replicas != 2 || deployment.Spec.MinReadySeconds != 0 || pod.Spec.Hostname != "" || pod.Status.PodIP == "" {
		t.Errorf("got %v and %v", deployment, pod)
	}
}
