//go:build envoy

package envoy_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

// startReplica returns another proxy, on its own port, with the objects that arrange returns.
func startReplica(t *testing.T, arrange func(*rig) *objects.Cluster) *rig {
	r := newRig(t)
	r.startOperator(snapshotOf(arrange(r)))
	r.startProxy()
	r.awaitResponse(r.probePort, envoy.ReadyPath, "200 ")
	return r
}

func TestStickyCookie(t *testing.T) {
	pods := map[string][]netip.AddrPort{
		"backend": {namedPod(t, "stable 1"), namedPod(t, "stable 2")},
		"canary":  {namedPod(t, "canary 1"), namedPod(t, "canary 2")},
	}
	const routes = `{kind: Service, metadata: {name: canary}, spec: {clusterIP: 127.0.0.1, ports: [{port: 80}]}}
---
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - {name: a, matches: [{path: {value: /a}}], backendRefs: [$BACKEND, {name: canary, port: 80}]}
    - {name: b, matches: [{path: {value: /b}}], backendRefs: [$BACKEND, {name: canary, port: 80}]}`
	arrange := func(r *rig) *objects.Cluster {
		r.endpoints = endpointsFrom(func(service string) []netip.AddrPort { return pods[service] })
		return r.cluster(echoHeaders, plainGateway+routes+
			policy("p", onRuleA, `loadBalancer: {stickyCookie: {name: pod, lifetime: 1h, path: /a, domain: shop.test, sameSite: Strict}}`))
	}
	first, _ := startServing(t, arrange)
	second := startReplica(t, arrange)

	issued := regexp.MustCompile(`^(pod=[0-9a-f]{8}-[0-9a-f]{4}); Path=/a; Domain=shop.test; Max-Age=3600; SameSite=Strict; HttpOnly$`)
	cookies := map[string]bool{}
	reached := map[string]bool{}
	const clients = 100
	for i := range clients {
		initial := first.want(200, "/a", "Cookie: "+[]string{"other=1", "pod=", "xpod=1"}[i%3], "X-Request-Id: 00000000-0000-4000-8000-000000000000")
		cookie := issued.FindStringSubmatch(strings.Join(initial.header.Values("Set-Cookie"), "\n"))
		if cookie == nil {
			t.Fatalf("the first response has the headers %v", initial.header)
		}
		cookies[cookie[1]] = true
		reached[initial.body] = true
		for _, proxy := range []*rig{first, second} {
			if later := proxy.want(200, "/a", "Cookie: a=1; "+cookie[1]); later.body != initial.body || later.header.Get("Set-Cookie") != "" {
				t.Fatalf("%s reached %s and then %s, with the headers %v", cookie[1], initial.body, later.body, later.header)
			}
		}
	}
	if len(cookies) != clients || len(reached) != 4 {
		t.Errorf("%d clients got %d cookies, and reached %v", clients, len(cookies), reached)
	}
	if without := first.countResponses("/b", "Cookie: pod=1"); len(without) != 4 || first.want(200, "/b").header.Get("Set-Cookie") != "" {
		t.Errorf("without the policy, one client reaches %v or gets a cookie", without)
	}
}

func TestSlowStart(t *testing.T) {
	for _, balancing := range []string{"RoundRobin", "LeastRequest"} {
		t.Run(balancing, func(t *testing.T) {
			old := namedPod(t, "old")
			var current atomic.Pointer[[]netip.AddrPort]
			current.Store(&[]netip.AddrPort{old})
			r, _ := startServing(t, func(r *rig) *objects.Cluster {
				r.endpoints = endpointsFrom(func(string) []netip.AddrPort { return *current.Load() })
				return r.cluster(echoHeaders, plainGateway+policyRoutes+
					policy("plain", onShop, "loadBalancer: {type: "+balancing+"}")+
					policy("slow", onRuleA, "loadBalancer: {type: "+balancing+", slowStart: {window: 3s}}"))
			})
			// Each round adds a new pod. The shares differ once the old pod has left its own window.
			var round int
			wait.For(t, func() error {
				round++
				name := fmt.Sprint("new ", round)
				current.Store(&[]netip.AddrPort{old, namedPod(t, name)})
				r.endpoints.Changed("ns/backend")
				for _, path := range []string{"/a", "/b"} {
					wait.For(t, func() error {
						return wait.That(r.countResponses(path)["200 "+name] > 0, "%s does not reach %s", path, name)
					})
				}
				with := r.countResponses("/a")["200 "+name]
				without := r.countResponses("/b")["200 "+name]
				return wait.That(with < 18 && without > 30, "of 90 requests, the new pod gets %d with slow start and %d without", with, without)
			})
		})
	}
}

// zonedPods resolves every Service to one pod in each zone.
type zonedPods struct {
	byZone    atomic.Pointer[map[string]netip.AddrPort]
	proxyZone atomic.Pointer[string]
}

func (z *zonedPods) Permits(model.Grant) bool                { return true }
func (z *zonedPods) PrefersNearby(types.NamespacedName) bool { return true }

func (z *zonedPods) Locate(types.NamespacedName, string) model.Location {
	return model.Location{Zone: *z.proxyZone.Load()}
}

func (z *zonedPods) Addresses(port model.ServicePort) ([]netip.AddrPort, bool) {
	return slices.Concat(z.AddressesNear(port, model.Location{})...), true
}

func (z *zonedPods) AddressesNear(_ model.ServicePort, from model.Location) [][]netip.AddrPort {
	var near, far []netip.AddrPort
	for zone, pod := range *z.byZone.Load() {
		if zone == from.Zone {
			near = append(near, pod)
		} else {
			far = append(far, pod)
		}
	}
	return slices.DeleteFunc([][]netip.AddrPort{near, far}, func(group []netip.AddrPort) bool { return len(group) == 0 })
}

func TestTrafficDistribution(t *testing.T) {
	east := namedPod(t, "east")
	west := namedPod(t, "west")
	unhealthy := podAddress(serveBothVersions(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	zones := &zonedPods{}
	zones.byZone.Store(&map[string]netip.AddrPort{"east": east, "west": west})
	zones.proxyZone.Store(new(""))
	store := proxyconfig.NewStore(proxyconfig.Options{Server: &xds.Server{}})
	store.SetResolver(zones)
	store.SetTopology(zones)
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		r.endpoints = store.Endpoints()
		c := r.cluster(echoHeaders, plainGateway+policyRoutes+
			policy("hash", onShop, `loadBalancer: {stickyCookie: {name: pod}}`)+
			policy("probes", onRuleA, `loadBalancer: {type: RoundRobin}, healthCheck: {path: /, `+frequentProbes+`}`))
		translate.OfType[*corev1.Service](c.Objects)[0].Spec.TrafficDistribution = new(corev1.ServiceTrafficDistributionPreferSameZone)
		return c
	})
	reaches := func(path string, want ...string) {
		t.Helper()
		wait.For(t, func() error {
			counts := r.countResponses(path)
			missing := slices.ContainsFunc(want, func(pod string) bool { return counts["200 "+pod] == 0 })
			return wait.That(len(counts) == len(want) && !missing, "%s reaches %v, want %v", path, counts, want)
		})
	}
	setEast := func(pod netip.AddrPort) {
		zones.byZone.Store(&map[string]netip.AddrPort{"east": pod, "west": west})
		store.EndpointsChanged(types.NamespacedName{Namespace: "ns", Name: "backend"})
	}
	version := r.gateway.State().Held["n"]

	t.Log("the proxy's zone is not known yet, and then it is")
	reaches("/other", "east", "west")
	zones.proxyZone.Store(new("east"))
	store.EndpointsChanged(types.NamespacedName{Namespace: identity.Namespace, Name: identity.Name})
	reaches("/other", "east")
	reaches("/a", "east")
	reaches("/b", "east", "west")

	t.Log("the only nearby pod refuses connections, or fails its health check")
	setEast(refusingPod(t))
	reaches("/other", "west")
	setEast(unhealthy)
	reaches("/a", "west")
	setEast(east)
	reaches("/a", "east")

	if state := r.gateway.State(); state.Held["n"] != version || r.rejections.Load() > 0 {
		t.Errorf("the configuration went from %s to %+v", version, state)
	}
}
