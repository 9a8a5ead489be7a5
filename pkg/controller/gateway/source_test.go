package gateway

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/test/fakeproxy"
)

const (
	otherService = `{kind: Service, metadata: {namespace: other, name: web}, spec: {clusterIP: 10.96.0.2, ports: [{port: 80}]}}`
	otherGrant   = `{kind: ReferenceGrant, metadata: {namespace: other, name: web},
		spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: ns}], to: [{group: "", kind: Service}]}}`
	routeToOtherNamespace = `{kind: HTTPRoute, metadata: {name: web},
		spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{namespace: other, name: web, port: 80}]}]}}`
)

// forBothInstances runs the test on a generated and on a named instance, each with the Gateway edge and the route web still to be created.
func forBothInstances(t *testing.T, test func(f *fixture, instance string, create func())) {
	runCase(t, "generated", func(f *fixture) {
		test(f, generated, func() { f.change(edgeGateway, routeTo("edge", "web")) })
	})
	runCase(t, "named", func(f *fixture) {
		test(f, "shared", func() { f.change(instanceNamed("shared"), gatewayNaming("edge", "shared"), routeTo("edge", "web")) })
	})
}

// whileServing is forBothInstances with the objects created and served.
func whileServing(t *testing.T, test func(f *fixture, instance string)) {
	forBothInstances(t, func(f *fixture, instance string, create func()) {
		f.start()
		create()
		f.wantSource(instance, "edge web")
		f.api.TakeWrites()
		clear(f.sources)
		test(f, instance)
	})
}

func TestAnotherControllerNameDeletesAndEmptiesNothing(t *testing.T) {
	whileServing(t, func(f *fixture, instance string) {
		f.config.ControllerName = "example.com/typo"
		f.start()
		f.wantWrites()
		f.wantNeverEmptied(instance, "edge web")
		f.wantUnknownSource(instance, "--controller-name is example.com/typo")

		f.config.ControllerName = DefaultControllerName
		f.start()
		f.wantWrites()
		f.wantSource(instance, "edge web")
	})
}

func TestAnotherControllerNameDeletesNothingAfterClassWasReplaced(t *testing.T) {
	whileServing(t, func(f *fixture, instance string) {
		// The status of a paused instance goes on naming the old class.
		f.editInstance(instance, func(i *v1alpha1.GatewayInstance) { i.Spec.Paused = true })
		f.change(`{kind: GatewayClass, metadata: {name: renamed}, spec: {controllerName: gatehouse.dev/controller}}`)
		f.setClass("renamed")
		f.remove("gatewayclasses", "gatehouse")

		f.config.ControllerName = "example.com/typo"
		f.start()
		f.wantWrites()
		f.wantUnknownSource(instance, "--controller-name is example.com/typo")
	})
}

func TestMoveToAnotherControllersClassReleasesTheInstance(t *testing.T) {
	whileServing(t, func(f *fixture, instance string) {
		f.setClass("foreign")
		f.settle()
		f.want("HTTPRoute/web Accepted absent")
		if instance == generated {
			f.wantWrites(deleteGenerated, webStatus)
		} else {
			f.wantWrites(webStatus)
			f.wantSource(instance, "none")
		}
	})
}

func TestMoveToAnotherControllerBeforeInstanceHasStatus(t *testing.T) {
	run(t, func(f *fixture) {
		f.proxies.statusFrozen = true
		f.apply(edgeGateway)
		f.start()
		f.api.TakeWrites()
		f.setClass("foreign")
		f.settle()
		f.editInstance(generated, func(instance *v1alpha1.GatewayInstance) {
			instance.Status = v1alpha1.GatewayInstanceStatus{Gateway: "edge", GatewayClass: "gatehouse"}
		})
		f.wantWrites(deleteGenerated)
	})
}

func TestMissingClassDeletesAndEmptiesNothing(t *testing.T) {
	whileServing(t, func(f *fixture, instance string) {
		f.remove("gatewayclasses", "gatehouse")
		f.wantWrites()
		f.wantNeverEmptied(instance, "edge web")
		f.start()
		f.wantWrites()
		f.wantNeverEmptied(instance, "edge web")
		f.change(routeTo("edge", "api"))
		f.wantSource(instance, "edge api web")
	})
}

func TestMissingClassBeforeInstanceHasStatusEmptiesNothing(t *testing.T) {
	forBothInstances(t, func(f *fixture, instance string, create func()) {
		f.proxies.statusFrozen = true
		f.start()
		create()
		clear(f.sources)
		f.remove("gatewayclasses", "gatehouse")
		f.wantNeverEmptied(instance, "edge web")
		f.wantUnknownSource(instance, "GatewayClass gatehouse of Gateway edge is missing")
	})
}

// emptyGatewayCache makes the cache see the deletion of the Gateway, and not that it exists again with the same UID.
func (f *fixture) emptyGatewayCache() (resume func()) {
	gateway := f.gateway("edge")
	resume = f.api.DelayEvents("gateways")
	f.api.Delete("gateways", "ns/edge")
	f.api.Put(gateway)
	f.api.DeliverOneEvent("gateways")
	f.settle()
	return resume
}

func TestOrphaningEmptiesNothingWhileTheInstanceCacheLags(t *testing.T) {
	run(t, func(f *fixture) {
		f.start()
		f.change(edgeGateway, routeTo("edge", "web"))
		clear(f.sources)
		resume := f.api.DelayEvents("gatewayinstances")
		f.editInstance(generated, func(instance *v1alpha1.GatewayInstance) {
			instance.OwnerReferences = nil
			instance.Status.Generated = true
		})
		f.remove("gateways", "ns/edge")
		f.wantNeverEmptied(generated, "edge web")
		f.wantUnknownSource(generated, "does not have the current owner")
		resume()
		f.settle()
		f.wantUnknownSource(generated, "--cascade=orphan")
	})
}

func TestEmptyGatewayCacheDeletesAndEmptiesNothing(t *testing.T) {
	whileServing(t, func(f *fixture, instance string) {
		resume := f.emptyGatewayCache()
		f.wantNeverEmptied(instance, "edge web")
		f.wantUnknownSource(instance, "cache does not have the current version of Gateway ns/edge")
		resume()
		f.settle()
		f.wantSource(instance, "edge web")
	})
}

func TestFailingLiveReadEmptiesNothing(t *testing.T) {
	whileServing(t, func(f *fixture, instance string) {
		f.api.Fail("get gateways", errUnavailable)
		f.emptyGatewayCache()
		f.wantNeverEmptied(instance, "edge web")
		f.wantUnknownSource(instance, "reading Gateway ns/edge")
	})
}

func TestFailingLiveReadDelaysDeletion(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(edgeGateway)
		f.start()
		f.api.Fail("get gateways", errUnavailable)
		f.api.TakeWrites()
		f.setClass("foreign")
		f.settle()
		f.wantWrites()
		f.wantNeverEmptied(generated, "edge")
		f.api.Fail("get gateways", nil)
		f.settle()
		f.wantWrites(deleteGenerated)
	})
}

func TestStaleGatewayCacheDeletesAndEmptiesNothing(t *testing.T) {
	mistakes := map[string]func(*fixture){
		"class":         func(f *fixture) { f.setClass("foreign") },
		"parametersRef": func(f *fixture) { f.apply(gatewayNaming("edge", "spare")) },
	}
	for name, makeMistake := range mistakes {
		t.Run(name, func(t *testing.T) {
			whileServing(t, func(f *fixture, instance string) {
				f.change(instanceNamed("spare"))
				original := f.gateway("edge")
				resume := f.api.DelayEvents("gateways")
				makeMistake(f)
				f.api.Put(original)
				f.api.DeliverOneEvent("gateways")
				f.settle()
				f.wantUnknownSource(instance, "cache does not have the current version")

				resume()
				f.settle()
				f.wantNeverEmptied(instance, "edge web")
				f.wantSource(instance, "edge web")
				if writes := f.api.TakeWrites(); slices.Contains(writes, deleteGenerated) {
					f.t.Errorf("the writes are %q", writes)
				}
			})
		})
	}
}

func TestIncompleteDiscoveryDeletesAndEmptiesNothing(t *testing.T) {
	for _, resource := range []string{"gateways", "httproutes"} {
		t.Run(resource, func(t *testing.T) {
			whileServing(t, func(f *fixture, instance string) {
				f.api.OmitFromDiscovery(resource)
				f.settle()
				f.wantWrites()
				f.start()
				f.wantWrites()
				f.wantNeverEmptied(instance, "edge web")
				f.wantSource(instance, "edge web")
			})
		})
	}
}

func TestNarrowedNamespacesDropNoRouteUntilConfirmed(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(gatewayWith("edge", `listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]`),
			routeTo("edge", "web"), otherService, `{kind: HTTPRoute, metadata: {namespace: other, name: api},
				spec: {parentRefs: [{namespace: ns, name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}}`)
		f.start()
		f.wantSource(generated, "edge api web")

		f.config.Namespaces = []string{"ns"}
		f.start()
		f.wantWrites(edgeStatus)
		f.wantNeverEmptied(generated, "edge api web")
		f.wantUnknownSource(generated, "--namespaces does not list: other")
		f.want("Gateway/edge Programmed False Pending: "+v1alpha1.AnnotationDropUnwatched, "HTTPRoute/web Accepted True")
		f.wantStable()

		f.editInstance(generated, func(i *v1alpha1.GatewayInstance) {
			i.Annotations = map[string]string{v1alpha1.AnnotationDropUnwatched: "true"}
		})
		f.wantSource(generated, "edge web")
		f.want("Gateway/edge Programmed True")
	})
}

func TestPolicyWatchThatIsBehindKeepsNewRouteFromBeingServed(t *testing.T) {
	problems := map[string]func(f *fixture, resource string) (repair func()){
		"closed": func(f *fixture, resource string) func() {
			f.api.Fail("watch "+resource, errUnavailable)
			return func() { f.api.Fail("watch "+resource, nil) }
		},
		"lagging": func(f *fixture, resource string) func() { return f.api.DelayEvents(resource) },
	}
	for resource, policy := range map[string]string{"trafficpolicies": basicAuthPolicy, "backendtlspolicies": backendTLSPolicy} {
		for name, cause := range problems {
			runCase(t, resource+" "+name, func(f *fixture) {
				f.putUser("ada")
				f.putCA()
				f.apply(edgeGateway)
				f.start()
				repair := cause(f, resource)
				f.api.CloseWatches(resource)
				f.settle()
				f.change(policy, routeTo("edge", "web"))
				f.wantSource(generated, "edge")
				f.want("HTTPRoute/web Accepted absent")

				repair()
				advance(longestWatchBackoff)
				f.wantSource(generated, "edge web")
				if strings.HasPrefix(resource, "traffic") {
					f.want("TrafficPolicy/login Accepted True")
				} else {
					f.want("BackendTLSPolicy/tls Accepted True")
				}
			})
		}
	}
}

func TestNewLeaderWithoutPolicyWatchReportsHold(t *testing.T) {
	whileServing(t, func(f *fixture, instance string) {
		f.api.Fail("watch trafficpolicies", errUnavailable)
		f.start()
		f.wantWrites(edgeStatus)
		f.wantUnknownSource(instance, "the watch of trafficpolicies is down")
		f.want("Gateway/edge Programmed False Pending: the watch of trafficpolicies is down", "HTTPRoute/web Accepted True")

		f.api.Fail("watch trafficpolicies", nil)
		advance(longestWatchBackoff)
		f.wantSource(instance, "edge web")
		f.want("Gateway/edge Programmed True")
	})
}

func TestNewPolicyClosesOnlyItsRouteWhileNamespacesAreUnwatched(t *testing.T) {
	run(t, func(f *fixture) {
		f.putUser("ada")
		f.apply(gatewayWith("edge", `listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]`),
			routeTo("edge", "web"), otherService, `{kind: HTTPRoute, metadata: {namespace: other, name: api},
				spec: {parentRefs: [{namespace: ns, name: edge}],
					rules: [{matches: [{path: {type: Exact, value: /api}}], backendRefs: [{name: web, port: 80}]}]}}`)
		f.start()
		f.config.Namespaces = []string{"ns"}
		f.start()
		f.change(basicAuthPolicy)

		f.want("TrafficPolicy/login Accepted Unknown Pending", "HTTPRoute/web gatehouse.dev/Closed True ConfigurationHeld")
		if paths := fakeproxy.Paths(t, f.connectProxy(generated).Resources()); paths != "/api" {
			t.Errorf("the proxy has the exact paths %q, want the unwatched namespace's /api", paths)
		}
	})
}

func TestNarrowedNamespacesAlsoKeepRoutesWithoutBackends(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(gatewayWith("edge", `listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]`),
			`{kind: HTTPRoute, metadata: {namespace: other, name: moved}, spec: {parentRefs: [{namespace: ns, name: edge}],
				rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]}}`)
		f.start()
		f.config.Namespaces = []string{"ns"}
		f.start()
		f.wantUnknownSource(generated, "--namespaces does not list: other")
	})
}

func TestALostPermissionDropsNoUDPRoute(t *testing.T) {
	run(t, func(f *fixture) {
		const udpListener = `{name: dns, port: 53, protocol: UDP}`
		f.apply(gatewayWith("edge", "listeners: ["+udpListener+"]"), gatewayWith("unused", "listeners: ["+udpListener+"]"),
			`{kind: Service, metadata: {name: dns}, spec: {clusterIP: 10.0.0.53, ports: [{port: 53, protocol: UDP}]}}`,
			`{kind: UDPRoute, metadata: {name: dns}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: dns, port: 53}]}]}}`)
		f.start()
		forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "udproutes"}, "", errors.New("the role is older"))
		f.api.Fail("list udproutes", forbidden)
		f.start()
		f.wantUnknownSource(generated, "no longer allows it to list")
		f.want("Gateway/edge Programmed False Pending", "Gateway/unused Programmed True",
			"Gateway/unused/dns ResolvedRefs False InvalidRouteKinds: does not allow it to list UDPRoutes")
		if !f.store.ServesUDP(proxyconfig.IdentityOf(f.instance(generated))) {
			t.Error("the UDPRoute has been dropped")
		}

		f.api.Fail("list udproutes", nil)
		advance(time.Minute)
		f.want("Gateway/edge Programmed True", "UDPRoute/dns Accepted True", "Gateway/unused/dns ResolvedRefs True")

		f.api.Fail("list udproutes", forbidden)
		f.start()
		f.api.SetInstalled("udproutes", false)
		f.api.Fail("list udproutes", nil)
		advance(time.Minute)
		f.want("Gateway/edge Programmed True")
	})
}

func TestARestartGivesNoHostNameToALaterWildcard(t *testing.T) {
	tenantRoute := func(kind, namespace, hosts string) string {
		return fmt.Sprintf(`{kind: %s, metadata: {namespace: %s, name: r}, spec: {parentRefs: [{namespace: ns, name: edge}], hostnames: [%s],
			rules: [{backendRefs: [{name: web, port: 80}]}]}}`, kind, namespace, hosts)
	}
	for _, kind := range []string{"HTTPRoute", "TLSRoute"} {
		for name, hosts := range map[string][2]string{
			"the owner has lost another name": {"a.shop.test, taken.test", "a.shop.test, taken.test"},
			"the owner is edited meanwhile":   {"a.shop.test", "a.shop.test, new.test"},
		} {
			runCase(t, kind+": "+name, func(f *fixture) {
				const open = "allowedRoutes: {namespaces: {from: All}}"
				f.apply(gatewayWith("edge", `listeners: [{name: http, port: 80, protocol: HTTP, `+open+`},
					{name: tls, port: 443, protocol: TLS, tls: {mode: Passthrough}, `+open+`}]`), otherService,
					`{kind: TrafficPolicy, metadata: {name: tenants}, spec: {targetRefs: [{kind: Gateway, name: edge}], exclusiveHostnames: true}}`,
					tenantRoute(kind, "first", "taken.test"))
				f.start()
				f.change(tenantRoute(kind, "other", hosts[0]))
				f.change(tenantRoute(kind, "wide", `"*.shop.test"`), tenantRoute(kind, "late", "late.test"))
				f.stop()
				f.apply(tenantRoute(kind, "other", hosts[1]), tenantRoute(kind, "late", "late.test, b.shop.test"))
				f.start()

				users := f.store.ServedHostUsers(proxyconfig.IdentityOf(f.instance(generated)))
				port := map[string]uint32{"HTTPRoute": 80, "TLSRoute": 443}[kind]
				if owners, thieves := users(port, "a.shop.test"), users(port, "b.shop.test"); !slices.Equal(owners, []string{"other"}) || thieves != nil {
					t.Errorf("a.shop.test is served by %q, and b.shop.test by %q", owners, thieves)
				}
			})
		}
	}
}

func TestLongOutageOfAPolicyWatchIsReported(t *testing.T) {
	whileServing(t, func(f *fixture, instance string) {
		f.api.Fail("watch trafficpolicies", errUnavailable)
		f.api.CloseWatches("trafficpolicies")
		f.settle()
		f.change(routeTo("edge", "api"))
		f.wantSource(instance, "edge web")

		advance(policyWatchGrace)
		f.wantUnknownSource(instance, "the watch of trafficpolicies is down")
		f.want("Gateway/edge Programmed False Pending: the watch of trafficpolicies is down", "HTTPRoute/web Accepted True")

		f.api.Fail("watch trafficpolicies", nil)
		advance(longestWatchBackoff)
		f.wantSource(instance, "edge api web")
	})
}
