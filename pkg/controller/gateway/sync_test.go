package gateway

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/fakeapi"
	"gatehouse.dev/gatehouse/test/fakeproxy"
)

const (
	createGenerated = "create gatewayinstances ns/" + generated
	deleteGenerated = "delete gatewayinstances ns/" + generated
	edgeStatus      = "status gateways ns/edge"
	webStatus       = "status httproutes ns/web"
)

var edgeKey = types.NamespacedName{Namespace: "ns", Name: "edge"}

func TestSync(t *testing.T) {
	tests := []struct {
		name string
		// The controller has settled on the existing objects before the others are applied.
		existing, applied []string
		writes            []string
		sources           map[string]string
		conditions        []string
	}{{
		name:    "a new Gateway gets a generated instance",
		applied: []string{edgeGateway, routeTo("edge", "web")},
		writes:  []string{createGenerated, edgeStatus, webStatus},
		sources: map[string]string{generated: "edge web"},
		conditions: []string{
			"Gateway/edge Accepted True", "Gateway/edge Programmed True", "Gateway/edge/http Programmed True",
			"HTTPRoute/web Accepted True", "HTTPRoute/web ResolvedRefs True",
		},
	}, {
		name:    "another controller's Gateway is ignored",
		applied: []string{`{kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: foreign}}`, routeTo("edge", "web")},
	}, {
		name:    "a Gateway without a class is ignored",
		applied: []string{`{kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: late}}`},
	}, {
		name:     "a Gateway is served once its class exists",
		existing: []string{`{kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: late, listeners: [` + httpListener + `]}}`},
		applied:  []string{`{kind: GatewayClass, metadata: {name: late}, spec: {controllerName: gatehouse.dev/controller}}`},
		writes:   []string{createGenerated, edgeStatus, "status gatewayclasses late"},
		sources:  map[string]string{generated: "edge"},
	}, {
		name:    "an instance that no Gateway names has no source",
		applied: []string{instanceNamed("shared")},
		sources: map[string]string{"shared": "none"},
	}, {
		name:       "a Gateway runs on the instance that it names",
		existing:   []string{instanceNamed("shared")},
		applied:    []string{gatewayNaming("edge", "shared")},
		writes:     []string{edgeStatus},
		sources:    map[string]string{"shared": "edge"},
		conditions: []string{"Gateway/edge Programmed True: GatewayInstance shared"},
	}, {
		name:       "a Gateway that names a missing instance is refused",
		applied:    []string{gatewayNaming("edge", "shared")},
		writes:     []string{edgeStatus},
		conditions: []string{"Gateway/edge Accepted False InvalidParameters: ns/shared does not exist", "Gateway/edge Programmed False Invalid"},
	}, {
		name:       "the named instance appears later",
		existing:   []string{gatewayNaming("edge", "shared")},
		applied:    []string{instanceNamed("shared")},
		writes:     []string{edgeStatus},
		sources:    map[string]string{"shared": "edge"},
		conditions: []string{"Gateway/edge Accepted True"},
	}, {
		name:       "an instance with the generated name is not adopted",
		existing:   []string{instanceNamed(generated)},
		applied:    []string{edgeGateway},
		writes:     []string{edgeStatus},
		sources:    map[string]string{generated: "none"},
		conditions: []string{"Gateway/edge Accepted False InvalidParameters: was not made for this Gateway"},
	}, {
		name:       "a Gateway without a valid listener gets no instance",
		applied:    []string{gatewayWith("edge", `listeners: [{name: dns, port: 53, protocol: example.com/SCTP}]`)},
		writes:     []string{edgeStatus},
		conditions: []string{"Gateway/edge Accepted False ListenersNotValid", "Gateway/edge/dns Accepted False UnsupportedProtocol"},
	}, {
		name:       "the older of two Gateways gets a free instance",
		existing:   []string{gatewayNaming("older", "shared"), gatewayNaming("edge", "shared")},
		applied:    []string{instanceNamed("shared")},
		writes:     []string{edgeStatus, "status gateways ns/older"},
		sources:    map[string]string{"shared": "older"},
		conditions: []string{"Gateway/older Accepted True", "Gateway/edge Accepted False InvalidParameters: serves Gateway older"},
	}, {
		name:       "an older Gateway cannot take an instance that is in use",
		existing:   []string{gatewayNaming("older", "missing"), instanceNamed("shared"), gatewayNaming("edge", "shared")},
		applied:    []string{gatewayNaming("older", "shared")},
		writes:     []string{"status gateways ns/older"},
		sources:    map[string]string{"shared": "edge"},
		conditions: []string{"Gateway/older Accepted False InvalidParameters: serves Gateway edge"},
	}, {
		name:     "a move to a named instance deletes the generated one",
		existing: []string{edgeGateway, instanceNamed("shared")},
		applied:  []string{gatewayNaming("edge", "shared")},
		writes:   []string{deleteGenerated, edgeStatus},
		sources:  map[string]string{"shared": "edge"},
	}, {
		name:     "a move to a generated instance frees the named one",
		existing: []string{gatewayNaming("edge", "shared"), instanceNamed("shared")},
		applied:  []string{edgeGateway},
		writes:   []string{createGenerated, edgeStatus},
		sources:  map[string]string{"shared": "none", generated: "edge"},
	}, {
		name:       "a mistake in parametersRef keeps the generated instance",
		existing:   []string{edgeGateway},
		applied:    []string{gatewayNaming("edge", "typo")},
		writes:     []string{edgeStatus},
		sources:    map[string]string{generated: "edge"},
		conditions: []string{"Gateway/edge Accepted False InvalidParameters"},
	}, {
		name:     "a mistake in parametersRef keeps the named instance",
		existing: []string{gatewayNaming("edge", "shared"), instanceNamed("shared")},
		applied:  []string{gatewayNaming("edge", "typo")},
		writes:   []string{edgeStatus},
		sources:  map[string]string{"shared": "edge"},
	}, {
		name:       "a Gateway that names its own generated instance keeps it",
		existing:   []string{edgeGateway},
		applied:    []string{gatewayNaming("edge", generated)},
		writes:     []string{edgeStatus},
		sources:    map[string]string{generated: "edge"},
		conditions: []string{"Gateway/edge Programmed True"},
	}, {
		name:     "a new route leaves the status of the others alone",
		existing: []string{edgeGateway, routeTo("edge", "api")},
		applied:  []string{routeTo("edge", "web")},
		writes:   []string{edgeStatus, webStatus},
		sources:  map[string]string{generated: "edge api web"},
	}, {
		name:       "a route that leaves its Gateway loses its entry",
		existing:   []string{edgeGateway, routeTo("edge", "web")},
		applied:    []string{routeTo("elsewhere", "web")},
		writes:     []string{edgeStatus, webStatus},
		sources:    map[string]string{generated: "edge"},
		conditions: []string{"HTTPRoute/web Accepted absent"},
	}, {
		name:       "a route follows its Service's ports",
		existing:   []string{edgeGateway, routeTo("edge", "web")},
		applied:    []string{`{kind: Service, metadata: {name: web}, spec: {clusterIP: 10.96.0.1, ports: [{port: 81}]}}`},
		writes:     []string{webStatus},
		conditions: []string{"HTTPRoute/web ResolvedRefs False BackendNotFound"},
	}, {
		name: "a route attaches once its namespace has the label",
		existing: []string{
			gatewayWith("edge", `listeners: [{name: http, port: 80, protocol: HTTP,
				allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: a}}}}}]`),
			`{kind: Namespace, metadata: {name: ns}}`, routeTo("edge", "web"),
		},
		applied:    []string{`{kind: Namespace, metadata: {name: ns, labels: {team: a}}}`},
		writes:     []string{edgeStatus, webStatus},
		sources:    map[string]string{generated: "edge web"},
		conditions: []string{"HTTPRoute/web Accepted True"},
	}, {
		name: "every kind of route gets a status",
		existing: []string{gatewayWith("edge", `listeners: [`+httpListener+`, {name: tcp, port: 5432, protocol: TCP},
			{name: tls, port: 443, protocol: TLS, tls: {mode: Passthrough}}]`)},
		applied: []string{
			`{kind: GRPCRoute, metadata: {name: r}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}}`,
			`{kind: TCPRoute, metadata: {name: r}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}}`,
			`{kind: UDPRoute, metadata: {name: r}, spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}}`,
			`{kind: TLSRoute, metadata: {name: r},
				spec: {parentRefs: [{name: edge}], hostnames: [example.com], rules: [{backendRefs: [{name: web, port: 80}]}]}}`,
		},
		writes:     []string{edgeStatus, "status grpcroutes ns/r", "status tcproutes ns/r", "status tlsroutes ns/r", "status udproutes ns/r"},
		conditions: []string{"GRPCRoute/r Accepted True", "TCPRoute/r Accepted True", "TLSRoute/r Accepted True"},
	}, {
		name:       "a ListenerSet attaches",
		existing:   []string{gatewayAllowingSets()},
		applied:    []string{extraListeners},
		writes:     []string{edgeStatus, "status listenersets ns/extra"},
		conditions: []string{"ListenerSet/extra Accepted True", "ListenerSet/extra Programmed True", "ListenerSet/extra/alt Programmed True"},
	}, {
		name:       "a ListenerSet is not allowed",
		existing:   []string{edgeGateway},
		applied:    []string{extraListeners},
		writes:     []string{"status listenersets ns/extra"},
		conditions: []string{"ListenerSet/extra Accepted False NotAllowed"},
	}, {
		name:       "a TrafficPolicy applies",
		existing:   []string{edgeGateway, routeTo("edge", "web")},
		applied:    []string{basicAuthPolicy},
		writes:     []string{"status trafficpolicies ns/login"},
		conditions: []string{"TrafficPolicy/login Accepted True: The policy applies"},
	}, {
		name:       "a TrafficPolicy's target is missing",
		applied:    []string{basicAuthPolicy},
		writes:     []string{"status trafficpolicies ns/login"},
		conditions: []string{"TrafficPolicy/login Accepted False TargetNotFound: HTTPRoute ns/web does not exist"},
	}, {
		name:       "a TrafficPolicy's target appears on no Gateway of this controller",
		existing:   []string{basicAuthPolicy},
		applied:    []string{routeTo("elsewhere", "web")},
		writes:     []string{"status trafficpolicies ns/login"},
		conditions: []string{"TrafficPolicy/login Accepted absent"},
	}, {
		name:       "a BackendTLSPolicy applies",
		existing:   []string{edgeGateway, routeTo("edge", "web")},
		applied:    []string{backendTLSPolicy},
		writes:     []string{"status backendtlspolicies ns/tls"},
		conditions: []string{"BackendTLSPolicy/tls Accepted True", "BackendTLSPolicy/tls ResolvedRefs True"},
	}}
	for _, test := range tests {
		runCase(t, test.name, func(f *fixture) {
			f.putUser("ada")
			f.putCA()
			f.apply(test.existing...)
			f.start()
			f.change(test.applied...)
			f.wantWrites(test.writes...)
			f.want(test.conditions...)
			for instance, source := range test.sources {
				f.wantSource(instance, source)
			}
			f.wantStable()
		})
	}
}

func TestGeneratedInstanceIsRecreated(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(edgeGateway)
		f.start()
		f.remove("gatewayinstances", "ns/"+generated)
		f.wantWrites(createGenerated)
		f.wantSource(generated, "edge")
	})
}

func TestInstanceIsNotRecreatedForDeletedGatewayThatIsStillCached(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(edgeGateway)
		f.start()
		f.api.DelayEvents("gateways")
		f.remove("gateways", "ns/edge")
		f.remove("gatewayinstances", "ns/"+generated)
		if f.instance(generated) != nil {
			t.Error("the instance was created again")
		}
	})
}

func TestFailedCreateIsReportedAndRetried(t *testing.T) {
	run(t, func(f *fixture) {
		f.api.Fail("create gatewayinstances", errUnavailable)
		f.apply(edgeGateway)
		f.start()
		f.want("Gateway/edge Programmed False NoResources: creating GatewayInstance edge-gatehouse: the server is unavailable")
		f.change()
		f.wantWrites()

		f.api.Fail("create gatewayinstances", nil)
		f.settle()
		f.want("Gateway/edge Programmed True")
	})
}

func TestDeletedGatewayFreesItsInstanceAndRoutes(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(instanceNamed("shared"), gatewayNaming("edge", "shared"), routeTo("edge", "web"))
		f.start()
		f.remove("gateways", "ns/edge")
		f.wantWrites(webStatus)
		f.wantSource("shared", "none")
		f.want("HTTPRoute/web Accepted absent")

		id := proxyconfig.IdentityOf(f.instance("shared"))
		f.remove("gatewayinstances", "ns/shared")
		if source := f.store.Source(id); source.Decided() {
			t.Errorf("the deleted instance still has the source %q", describeSource(source))
		}
	})
}

func TestStaleSyncCannotEraseAnotherGatewaysSource(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(instanceNamed("shared"), gatewayNaming("edge", "shared"), gatewayNaming("next", "shared"))
		f.start()
		staleGateway := f.gateway("edge")
		staleResult := f.controller.results.get(edgeKey).result
		f.remove("gateways", "ns/edge")
		f.wantSource("shared", "next")
		clear(f.sources)

		// One sync read the Gateway before its deletion and finishes only now. The next one sees the deletion.
		f.controller.storeResult(edgeKey, staleGateway, staleResult)
		f.settle()
		f.controller.gatewayQueue.Add(edgeKey)
		f.settle()
		f.wantNeverEmptied("shared", "next")
		f.wantSource("shared", "next")
		f.want("Gateway/next Programmed True")
	})
}

func TestUnchangedTranslationKeepsItsSource(t *testing.T) {
	run(t, func(f *fixture) {
		f.config.Resync = time.Second
		f.putCertificate("first")
		f.apply(gatewayWith("edge", "listeners: ["+tlsListener+"]"), routeTo("edge", "web"))
		f.start()
		source := f.source(generated)
		result := f.controller.results.get(edgeKey).result

		f.api.Fail("get secrets", errUnavailable) // an unchanged Secret is not read again
		f.settle()
		if f.controller.results.get(edgeKey).result == result {
			t.Error("the Gateway was not synced again")
		}
		if f.source(generated) != source {
			t.Errorf("the source was replaced by %q", describeSource(f.source(generated)))
		}
	})
}

func TestCertificateChanges(t *testing.T) {
	run(t, func(f *fixture) {
		served := func() *model.KeyPair {
			return f.store.ServedKeyPairs(proxyconfig.IdentityOf(f.instance(generated)))(types.NamespacedName{Namespace: "ns", Name: "cert"})
		}
		f.apply(gatewayWith("edge", "listeners: ["+tlsListener+"]"))
		f.start()
		f.want("Gateway/edge/https ResolvedRefs False InvalidCertificateRef")

		for _, label := range []string{"first", "renewed"} {
			f.putCertificate(label)
			f.settle()
			f.want("Gateway/edge/https ResolvedRefs True")
			want := fakeapi.Get[*corev1.Secret](f.api, "ns/cert").Data[corev1.TLSCertKey]
			if pair := served(); pair == nil || pair.Chain != string(want) {
				t.Fatalf("the %s certificate is not served", label)
			}
		}

		fakeapi.Edit(f.api, "ns/cert", func(secret *corev1.Secret) { secret.Data[corev1.TLSCertKey] = []byte("damaged") })
		f.start()
		f.want("Gateway/edge/https ResolvedRefs False InvalidCertificateRef")
		if served() == nil {
			t.Error("a new leader dropped the last good key pair")
		}
	})
}

func TestReferenceGrants(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(edgeGateway, otherService, routeToOtherNamespace)
		f.start()
		f.want("HTTPRoute/web ResolvedRefs False RefNotPermitted")
		f.change(otherGrant)
		f.want("HTTPRoute/web ResolvedRefs True")

		// A paused instance whose Gateway no longer reads the grant is synced only because the store is told.
		f.editInstance(generated, func(instance *v1alpha1.GatewayInstance) { instance.Spec.Paused = true })
		f.remove("httproutes", "ns/web")
		version := f.storedOf(f.instance(generated)).Version
		f.remove("referencegrants", "other/web")
		if f.storedOf(f.instance(generated)).Version == version {
			t.Error("the paused configuration kept the withdrawn grant")
		}
	})
}

func TestEndpointsReachTheProxiesWithoutASyncOfTheGateway(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(edgeGateway, routeTo("edge", "web"))
		f.start()
		proxy := f.connectProxy(generated)
		result := f.controller.results.get(edgeKey).result
		f.api.Put(endpointsOfWeb("10.0.0.1"))
		f.settle()

		backend := model.BackendName{ServicePort: model.ServicePort{Namespace: "ns", Name: "web", Port: 80}}
		want, err := envoy.Endpoints(backend, []netip.AddrPort{netip.MustParseAddrPort("10.0.0.1:8080")})
		if err != nil {
			t.Fatal(err)
		}
		if got := proxy.Resources()[fakeproxy.Endpoints][backend.String()]; !proto.Equal(got, want) {
			t.Errorf("the proxy has the endpoints %v, want %v", got, want)
		}
		if f.controller.results.get(edgeKey).result != result {
			t.Error("a change of endpoints synced the Gateway")
		}
	})
}

func TestEndpointsOfAuthorizationServiceSyncTheGateway(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(edgeGateway, routeTo("edge", "web"), `{kind: TrafficPolicy, metadata: {name: login},
			spec: {targetRefs: [{kind: HTTPRoute, name: web}], externalAuth: {protocol: HTTP, backendRef: {name: web, port: 80}}}}`)
		f.start()
		f.api.TakeWrites()
		f.api.Put(endpointsOfWeb("10.0.0.1"))
		f.settle()
		f.wantWrites("status httproutes ns/web", "status trafficpolicies ns/login")
	})
}

func TestARouteSaysWhenItsBackendHasNoEndpoint(t *testing.T) {
	const unavailable = "HTTPRoute/web gatehouse.dev/BackendUnavailable "
	run(t, func(f *fixture) {
		f.apply(edgeGateway, routeTo("edge", "web"))
		f.start()
		f.want(unavailable+"True NoReadyEndpoint: Service ns/web has no endpoints", "HTTPRoute/web ResolvedRefs True")
		result := f.controller.results.get(edgeKey).result

		f.api.Put(endpointsOfWeb("10.0.0.1"))
		f.settle()
		f.want(unavailable + "absent")
		f.api.TakeWrites()

		// Neither churn nor a short gap is written.
		for _, addresses := range [][]string{{"10.0.0.2"}, nil, {"10.0.0.3"}, nil, {"10.0.0.1"}} {
			f.api.Put(endpointsOfWeb(addresses...))
			advance(backendStatusDelay / 10)
		}
		f.settle()
		f.wantWrites()

		f.api.Put(endpointsOfWeb())
		f.settle()
		f.want(unavailable + "True NoReadyEndpoint")
		if f.controller.results.get(edgeKey).result != result {
			t.Error("a change of endpoints synced the Gateway")
		}
		f.wantStable()
	})
}

func endpointsOfWeb(ips ...string) *discoveryv1.EndpointSlice {
	const service = "web"
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Namespace: "ns", Name: service, Labels: map[string]string{discoveryv1.LabelServiceName: service}},
		AddressType: discoveryv1.AddressTypeIPv4,
		Ports:       []discoveryv1.EndpointPort{{Port: new(int32(8080))}},
	}
	for _, ip := range ips {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{ip}})
	}
	return slice
}

func TestTrackerForgetsServiceDeletedBeforeItsRoute(t *testing.T) {
	run(t, func(f *fixture) {
		service := refOf(translate.KindService, types.NamespacedName{Namespace: "ns", Name: "web"})
		f.apply(edgeGateway, routeTo("edge", "web"))
		f.start()
		f.remove("services", "ns/web")
		if got := f.controller.dependencies.DependentsOf(service); !slices.Equal(got, []types.NamespacedName{edgeKey}) {
			t.Errorf("the dependents of the missing Service are %v, want the Gateway", got)
		}
		f.remove("httproutes", "ns/web")
		if len(f.controller.dependencies.DependentsOf(service)) > 0 {
			t.Error("the tracker still has the Service")
		}
	})
}

func TestNothingIsKeptOfDeletedGateway(t *testing.T) {
	run(t, func(f *fixture) {
		f.putUser("ada")
		f.apply(edgeGateway, routeTo("edge", "web"), basicAuthPolicy)
		f.start()
		f.remove("gateways", "ns/edge")
		if tracker := &f.controller.dependencies; len(tracker.DependentsOf(refOf(translate.KindGateway, edgeKey)))+len(tracker.DependentsOf(refOf(translate.KindService, types.NamespacedName{Namespace: "ns", Name: "web"}))) > 0 {
			t.Error("the tracker still has what the Gateway read")
		}
		if results := f.controller.results; len(results.entries)+len(results.indexed)+len(results.statuses) > 0 {
			t.Errorf("the result store still has %v, %v and %v", results.entries, results.indexed, results.statuses)
		}
	})
}

func TestCRDsComeAndGo(t *testing.T) {
	run(t, func(f *fixture) {
		setInstalled := func(installed bool) {
			for _, resource := range fakeapi.GatewayAPIResources {
				f.api.SetInstalled(resource, installed)
			}
			f.settle()
		}
		f.config.Class = DefaultClass
		f.api.Delete("gatewayclasses", "gatehouse")
		f.api.Delete("gatewayclasses", "foreign")
		setInstalled(false)
		f.apply(instanceNamed("shared"))
		f.start()
		f.wantSource("shared", "none")

		for range 2 {
			setInstalled(true)
			f.change(gatewayNaming("edge", "shared"), routeTo("edge", "web"))
			f.wantSource("shared", "edge web")
			f.want("GatewayClass/gatehouse Accepted True", "HTTPRoute/web Accepted True")

			f.api.Delete("httproutes", "ns/web")
			f.api.Delete("gateways", "ns/edge")
			f.api.Fail("patch gatewayclasses", errUnavailable) // a CRD that is being deleted takes no new objects
			f.remove("gatewayclasses", "gatehouse")
			setInstalled(false)
			f.api.Fail("patch gatewayclasses", nil)
			f.wantSource("shared", "none")
		}
	})
}
