package gateway

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/test/fakeapi"
)

func TestGatewayClasses(t *testing.T) {
	runCase(t, "the default class is created, and created again", func(f *fixture) {
		f.config.Class = "default"
		f.start()
		f.wantWrites("create gatewayclasses default", "status gatewayclasses default", "status gatewayclasses gatehouse")
		f.want("GatewayClass/default Accepted True", "GatewayClass/foreign Accepted absent")
		if got := fakeapi.Get[*gatewayv1.GatewayClass](f.api, "default").Status.SupportedFeatures; len(got) != len(supportedFeatures) {
			f.t.Errorf("the supported features are %v", got)
		}
		f.wantStable()
		f.remove("gatewayclasses", "default")
		f.wantWrites("create gatewayclasses default", "status gatewayclasses default")
	})
	runCase(t, "the default class is created again after a short absence of its CRD", func(f *fixture) {
		f.config.Class = "gatehouse"
		f.start()
		f.api.Fail("patch gatewayclasses", apierrors.NewNotFound(gatewayv1.Resource("gatewayclasses"), ""))
		f.remove("gatewayclasses", "gatehouse")
		f.api.Fail("patch gatewayclasses", nil)
		f.settle()
		f.want("GatewayClass/gatehouse Accepted True")
		f.wantStable()
	})
	runCase(t, "another controller's class of that name is left alone", func(f *fixture) {
		f.config.Class = "foreign"
		f.start()
		f.wantWrites("status gatewayclasses gatehouse")
	})
	runCase(t, "a class with parameters gets no new Gateways", func(f *fixture) {
		f.apply(edgeGateway, `{kind: GatewayClass, metadata: {name: gatehouse},
			spec: {controllerName: gatehouse.dev/controller, parametersRef: {group: "", kind: ConfigMap, name: x}}}`)
		f.start()
		f.wantWrites("status gatewayclasses gatehouse")
		f.want("GatewayClass/gatehouse Accepted False InvalidParameters")
	})
}

func TestGatewayAddresses(t *testing.T) {
	two := []proxyconfig.Address{{IP: "192.0.2.1"}, {Hostname: "lb.example.com"}}
	tests := []struct {
		name, requested  string
		available        []proxyconfig.Address
		want, programmed string
	}{
		{name: "all", available: two, want: "IPAddress 192.0.2.1, Hostname lb.example.com", programmed: "True"},
		{name: "none yet", programmed: "False AddressNotAssigned"},
		{name: "only the requested one", requested: "{value: 192.0.2.1}", available: two, want: "IPAddress 192.0.2.1", programmed: "True"},
		{name: "not the requested one", requested: "{value: 192.0.2.9}", available: two, programmed: "False AddressNotUsable: 192.0.2.9"},
	}
	for _, test := range tests {
		runCase(t, test.name, func(f *fixture) {
			f.proxies.addresses = test.available
			f.apply(gatewayWith("edge", "addresses: ["+test.requested+"], listeners: ["+httpListener+"]"))
			f.start()
			var got []string
			for _, address := range f.gateway("edge").Status.Addresses {
				got = append(got, fmt.Sprint(*address.Type, " ", address.Value))
			}
			if strings.Join(got, ", ") != test.want {
				f.t.Errorf("the addresses are %q, want %q", got, test.want)
			}
			f.want("Gateway/edge Programmed " + test.programmed)
			f.wantStable()
		})
	}
}

func TestStatusWaitsBrieflyForTheProxies(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(edgeGateway)
		f.start()
		f.api.TakeWrites()
		f.setProxies(func(p *proxyBehavior) { p.silent = true })
		f.apply(routeTo("edge", "web"))
		advance(proxyconfig.AcknowledgementWait - time.Millisecond)
		f.wantWrites()
		advance(100 * time.Millisecond)
		f.want("Gateway/edge Programmed False Pending", "HTTPRoute/web Accepted True")

		f.setProxies(func(p *proxyBehavior) { p.silent = false })
		f.resyncInstance()
		f.want("Gateway/edge Programmed True")
	})
}

func TestGatewayStatusWritesAreSpacedOut(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(edgeGateway)
		f.start()
		for i, want := range []int32{1, 1, 1, 4} {
			f.apply(routeTo("edge", fmt.Sprint("route-", i)))
			advance(gatewayWriteInterval * 3 / 10)
			if got := f.gateway("edge").Status.Listeners[0].AttachedRoutes; got != want {
				t.Errorf("after route %d, attachedRoutes is %d, want %d", i, got, want)
			}
		}
	})
}

func TestFailedStatusWriteIsRetried(t *testing.T) {
	run(t, func(f *fixture) {
		f.api.Fail("update gateways", errUnavailable)
		f.api.Fail("update httproutes", errUnavailable)
		f.apply(edgeGateway, routeTo("edge", "web"))
		f.start()
		f.wantSource(generated, "edge web")
		f.api.Fail("update gateways", nil)
		f.api.Fail("update httproutes", nil)
		f.settle()
		f.want("Gateway/edge Programmed True", "HTTPRoute/web Accepted True")
	})
}

func TestOtherControllersEntriesAndConditionsAreKept(t *testing.T) {
	run(t, func(f *fixture) {
		const other = "example.com/other"
		f.putUser("ada")
		f.putCA()
		f.apply(edgeGateway, routeTo("edge", "web"), basicAuthPolicy, backendTLSPolicy)
		f.start()
		theirs := metav1.Condition{Type: "example.com/Audited", Status: metav1.ConditionTrue}
		fakeapi.Edit(f.api, "ns/edge", func(gateway *gatewayv1.Gateway) {
			gateway.Status.Conditions = []metav1.Condition{theirs, {Type: "gatehouse.dev/Obsolete", Status: metav1.ConditionTrue}}
			gateway.Status.Listeners[0].Conditions = []metav1.Condition{theirs}
		})
		fakeapi.Edit(f.api, "ns/web", func(route *gatewayv1.HTTPRoute) {
			route.Status.Parents[0].Conditions = []metav1.Condition{theirs}
			route.Status.Parents = append(route.Status.Parents, gatewayv1.RouteParentStatus{ControllerName: other})
		})
		fakeapi.Edit(f.api, "ns/login", func(policy *v1alpha1.TrafficPolicy) {
			policy.Status.Ancestors = append(policy.Status.Ancestors, v1alpha1.AncestorStatus{ControllerName: other})
		})
		fakeapi.Edit(f.api, "ns/tls", func(policy *gatewayv1.BackendTLSPolicy) {
			policy.Status.Ancestors = append(policy.Status.Ancestors, gatewayv1.PolicyAncestorStatus{ControllerName: other})
		})
		f.settle()
		f.want("Gateway/edge example.com/Audited True", "Gateway/edge gatehouse.dev/Obsolete absent", "Gateway/edge Accepted True",
			"Gateway/edge/http example.com/Audited True", "HTTPRoute/web example.com/Audited True", "HTTPRoute/web Accepted True")
		f.wantStable()

		f.remove("gateways", "ns/edge")
		if got := f.route("web").Status.Parents; len(got) != 1 || got[0].ControllerName != other {
			t.Errorf("the route's entries are %+v", got)
		}
		if got := fakeapi.Get[*v1alpha1.TrafficPolicy](f.api, "ns/login").Status.Ancestors; len(got) != 1 || got[0].ControllerName != other {
			t.Errorf("the TrafficPolicy's entries are %+v", got)
		}
		if got := fakeapi.Get[*gatewayv1.BackendTLSPolicy](f.api, "ns/tls").Status.Ancestors; len(got) != 1 || got[0].ControllerName != other {
			t.Errorf("the BackendTLSPolicy's entries are %+v", got)
		}
	})
}

func TestRouteHasAnEntryForEachParent(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(gatewayAllowingSets(), extraListeners, gatewayWith("second", "listeners: ["+httpListener+"]"),
			`{kind: HTTPRoute, metadata: {name: web}, spec: {parentRefs: [{kind: ListenerSet, name: extra}, {name: second}], rules: [{}]}}`)
		f.start()
		if got := f.route("web").Status.Parents; len(got) != 2 {
			t.Errorf("the entries are %+v, want two", got)
		}
		f.wantStable()
		f.remove("listenersets", "ns/extra")
		if got := f.route("web").Status.Parents; len(got) != 1 || got[0].ParentRef.Name != "second" {
			t.Errorf("the entries are %+v, want that of the second Gateway", got)
		}
	})
}

func TestEachMissingPolicyTargetIsReportedOnce(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(`{kind: TrafficPolicy, metadata: {name: p}, spec: {addressRules: {deny: [192.0.2.1]}, targetRefs: [{kind: Gateway, name: edge},
			{kind: GRPCRoute, name: r, sectionName: a}, {kind: GRPCRoute, name: r, sectionName: b}, {kind: TLSRoute, name: r}, {kind: TCPRoute, name: r}]}}`)
		f.start()
		f.change(edgeGateway)
		var got []string
		for _, ancestor := range fakeapi.Get[*v1alpha1.TrafficPolicy](f.api, "ns/p").Status.Ancestors {
			got = append(got, ancestor.AncestorRef.Kind+" "+ancestor.Conditions[0].Reason)
		}
		want := []string{"Gateway Accepted", "GRPCRoute TargetNotFound", "TLSRoute TargetNotFound", "TCPRoute TargetNotFound"}
		if !slices.Equal(got, want) {
			t.Errorf("the entries are %q, want %q", got, want)
		}
		f.wantStable()
	})
}

func TestListenerSetBecomesUnknownAfterItsGatewayIsDeleted(t *testing.T) {
	setUps := map[string]func(*fixture){
		"accepted":    func(f *fixture) { f.change(gatewayAllowingSets()) },
		"not allowed": func(f *fixture) { f.change(edgeGateway) },
		"no operator runs, and the messages are another version's": func(f *fixture) {
			f.change(gatewayAllowingSets())
			f.stop()
			fakeapi.Edit(f.api, "ns/extra", func(set *gatewayv1.ListenerSet) {
				for i := range set.Status.Conditions {
					set.Status.Conditions[i].Message = "Other words"
				}
			})
			f.api.Delete("gateways", "ns/edge")
			f.start()
		},
	}
	for name, setUp := range setUps {
		runCase(t, name, func(f *fixture) {
			f.apply(extraListeners)
			f.start()
			f.want("ListenerSet/extra Accepted absent")
			setUp(f)
			if f.gateway("edge") != nil {
				f.remove("gateways", "ns/edge")
			}
			f.want("ListenerSet/extra Accepted Unknown Pending", "ListenerSet/extra Programmed Unknown", "ListenerSet/extra/alt Accepted absent")
			f.wantStable()
		})
	}
}

func TestListenerSetWhoseStatusAnotherManagerWroteLastIsLeftAlone(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(gatewayAllowingSets(), extraListeners)
		f.start()
		f.setClass("foreign")
		f.settle()
		set := fakeapi.Get[*gatewayv1.ListenerSet](f.api, "ns/extra")
		if _, err := f.api.GatewayAPI.GatewayV1().ListenerSets("ns").UpdateStatus(f.t.Context(), set, metav1.UpdateOptions{FieldManager: "other"}); err != nil {
			f.t.Fatal(err)
		}
		f.remove("gateways", "ns/edge")
		f.wantWrites()
		f.want("ListenerSet/extra Accepted True")
	})
}

func TestEvents(t *testing.T) {
	run(t, func(f *fixture) {
		wantEvents := func(reasons ...string) {
			t.Helper()
			events := f.takeEvents()
			if !slices.EqualFunc(events, reasons, func(event, reason string) bool { return strings.HasPrefix(event, "Warning "+reason+" ") }) {
				t.Errorf("the events are %q, want the reasons %q", events, reasons)
			}
		}
		f.apply(edgeGateway)
		f.start()
		wantEvents()
		f.change(gatewayWith("edge", "listeners: ["+httpListener+", "+tlsListener+"]"))
		wantEvents("InvalidCertificateRef")
		f.change(routeTo("edge", "web"))
		wantEvents()

		f.putCertificate("first")
		f.change(gatewayNaming("refused", "missing"))
		wantEvents("InvalidParameters")
	})
}

func TestMergeConditionsKeepsTransitionTimeUntilStatusChanges(t *testing.T) {
	then := metav1.Unix(1, 0)
	merged := mergeConditions(
		[]metav1.Condition{{Type: "Same", Status: "True", LastTransitionTime: then}, {Type: "Changed", Status: "True", LastTransitionTime: then}},
		[]metav1.Condition{{Type: "Same", Status: "True", Message: "new"}, {Type: "Changed", Status: "False"}})
	if meta.FindStatusCondition(merged, "Same").LastTransitionTime != then || !then.Before(&merged[1].LastTransitionTime) {
		t.Errorf("the conditions are %+v", merged)
	}
}

func TestMergeEntriesNeverDropsAnotherControllersEntryForRoom(t *testing.T) {
	stored := parentStatuses{{ControllerName: "example.com/a"}, {ControllerName: "example.com/b"}}
	merged := mergeEntries(stored, parentStatuses{{ControllerName: DefaultControllerName}}, DefaultControllerName, 2)
	if len(merged) != 2 || merged[1].ControllerName != "example.com/b" {
		t.Errorf("the entries are %+v", merged)
	}
}

func TestConfig(t *testing.T) {
	for want, edit := range map[string]func(*Config){
		"":                       func(*Config) {},
		"--controller-name":      func(c *Config) { c.ControllerName = "gatehouse" },
		"--gateway-class":        func(c *Config) { c.Class = "Upper Case" },
		"--gateway-service-type": func(c *Config) { c.ServiceType = "ExternalName" },
	} {
		config := Config{ControllerName: DefaultControllerName, ServiceType: "NodePort"}
		edit(&config)
		if err := config.Validate(); (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("the error is %v, want one about %q", err, want)
		}
	}

	var config Config
	err := config.AddAddressRanges("192.0.2.0/24, 2001:db8::/32")
	if want := []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("2001:db8::/32")}; !slices.Equal(config.AddressRanges, want) {
		t.Errorf("the ranges are %v (%v), want %v", config.AddressRanges, err, want)
	}
	if config.AddAddressRanges("192.0.2.1") == nil {
		t.Error("an address was accepted as a range")
	}
}
