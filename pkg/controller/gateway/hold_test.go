package gateway

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/test/fakeapi"
)

func TestPauseHoldsChanges(t *testing.T) {
	run(t, func(f *fixture) {
		f.putUser("ada")
		f.apply(edgeGateway, routeTo("edge", "web"))
		f.start()
		f.editInstance(generated, func(i *v1alpha1.GatewayInstance) { i.Spec.Paused = true })
		f.want("Gateway/edge Programmed True", "HTTPRoute/web Accepted True")

		f.change(routeTo("edge", "api"), basicAuthPolicy)
		f.want("Gateway/edge Programmed False Pending", "HTTPRoute/web Accepted True", "HTTPRoute/web gatehouse.dev/Closed absent",
			"HTTPRoute/api Accepted Unknown Pending: paused", "TrafficPolicy/login Accepted Unknown Pending: paused")
		f.wantStable()

		f.editInstance(generated, func(i *v1alpha1.GatewayInstance) { i.Spec.Paused = false })
		f.want("Gateway/edge Programmed True", "HTTPRoute/api Accepted True", "TrafficPolicy/login Accepted True")
	})
}

// startRollback serves the routes web and api, and then has the proxies reject the route bad.
func (f *fixture) startRollback() {
	f.putUser("ada")
	f.apply(edgeGateway, routeTo("edge", "web"), routeTo("edge", "api"))
	f.start()
	f.setProxies(func(p *proxyBehavior) { p.rejecting = true })
	f.change(routeTo("edge", "bad"))
	f.want("Gateway/edge Programmed False Invalid", "HTTPRoute/bad Accepted Unknown Pending: rejected", "HTTPRoute/web Accepted True")
}

func (f *fixture) endRollback() {
	f.setProxies(func(p *proxyBehavior) { p.rejecting = false })
	f.remove("httproutes", "ns/bad")
	f.want("Gateway/edge Programmed True", "TrafficPolicy/login Accepted True", "HTTPRoute/web gatehouse.dev/Closed absent")
}

func TestNewAccessPolicyDuringRollbackDoesNotApplyAndClosesItsRoute(t *testing.T) {
	for name, failover := range map[string]bool{"same leader": false, "new leader": true} {
		runCase(t, name, func(f *fixture) {
			f.startRollback()
			if failover {
				f.start()
			}
			f.change(basicAuthPolicy)
			f.want("TrafficPolicy/login Accepted Unknown Pending: Envoy has rejected",
				"HTTPRoute/web gatehouse.dev/Closed True ConfigurationHeld", "HTTPRoute/api gatehouse.dev/Closed absent")
			f.wantStable()
			f.endRollback()
		})
	}
}

func TestNewCredentialsDuringRollbackCloseTheRoute(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(basicAuthPolicy)
		f.startRollback()
		f.want("TrafficPolicy/login Accepted True")
		f.putUser("grace")
		f.settle()
		f.want("TrafficPolicy/login Accepted Unknown Pending", "HTTPRoute/web gatehouse.dev/Closed True ConfigurationHeld")
		f.wantStable()
		f.endRollback()
	})
}

func TestLateRejectionWithdrawsAccepted(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(edgeGateway, routeTo("edge", "web"))
		f.start()
		good := f.storedOf(f.instance(generated))
		f.setProxies(func(p *proxyBehavior) { p.silent = true })
		f.change(routeTo("edge", "bad"))
		f.want("HTTPRoute/bad Accepted True")

		f.setProxies(func(p *proxyBehavior) {
			p.rejecting = true
			f.stored[f.instance(generated).UID] = good
		})
		f.resyncInstance()
		f.want("HTTPRoute/bad Accepted Unknown Pending", "HTTPRoute/web Accepted True")
	})
}

func TestARejectionOfSomeHostNamesHoldsOnlyTheirRoutes(t *testing.T) {
	run(t, func(f *fixture) {
		holdBack := func(rules ...string) {
			f.setProxies(func(p *proxyBehavior) {
				p.heldBy = proxyconfig.ReasonRejected
				p.partial = &proxyconfig.PartialHold{Rules: rules, OthersApplied: true}
			})
		}
		f.putUser("ada")
		f.apply(edgeGateway)
		f.start()
		holdBack("HTTPRoute/ns/bad/0")
		f.change(routeTo("edge", "bad"))
		f.change(routeTo("edge", "web"), basicAuthPolicy)
		f.want("Gateway/edge Programmed False Invalid", "HTTPRoute/bad Accepted Unknown Pending: some of the Gateway's host names",
			"HTTPRoute/web Accepted True", "TrafficPolicy/login Accepted True")

		holdBack("HTTPRoute/ns/web/0")
		f.resyncInstance()
		f.want("HTTPRoute/bad Accepted True", "HTTPRoute/web Accepted Unknown Pending", "TrafficPolicy/login Accepted Unknown Pending")
		f.wantStable()
	})
}

func TestARouteThatAFailoverHasUndoneIsNoLongerAccepted(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(edgeGateway, routeTo("edge", "web"), routeTo("edge", "late"))
		f.start()
		f.setProxies(func(p *proxyBehavior) {
			p.heldBy = proxyconfig.ReasonRejected
			p.lostRules = []string{"HTTPRoute/ns/late/0"}
		})
		f.start()
		f.want("HTTPRoute/late Accepted Unknown Pending", "HTTPRoute/web Accepted True")
	})
}

func TestATenantsListenerSetDoesNotQuoteARejection(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(gatewayWith("edge", `allowedListeners: {namespaces: {from: All}}, listeners: [`+httpListener+`]`),
			`{kind: ListenerSet, metadata: {namespace: other, name: extra},
				spec: {parentRef: {namespace: ns, name: edge}, listeners: [{name: alt, port: 8080, protocol: HTTP}]}}`)
		f.setProxies(func(p *proxyBehavior) {
			p.heldBy = proxyconfig.ReasonRejected
			p.partial = &proxyconfig.PartialHold{Names: []string{"bad.test"}}
		})
		f.start()
		programmed := meta.FindStatusCondition(fakeapi.Get[*gatewayv1.ListenerSet](f.api, "other/extra").Status.Conditions, "Programmed")
		if !strings.HasSuffix(programmed.Message, "host names. The changes of all others take effect") {
			t.Errorf("the ListenerSet has %+v", programmed)
		}
	})
}

func TestUnreadableObjectHoldsOnlyItsGateway(t *testing.T) {
	tests := map[string]struct {
		request string
		touch   func(*fixture)
	}{
		"Secret ns/cert": {request: "get secrets ns/cert", touch: func(f *fixture) { f.putCertificate("renewed") }},
		"ConfigMap ns/ca": {request: "get configmaps ns/ca", touch: func(f *fixture) {
			fakeapi.Edit(f.api, "ns/ca", func(ca *corev1.ConfigMap) { ca.Data["note"] = "changed" })
		}},
	}
	for object, test := range tests {
		for leader, failover := range map[string]bool{"same leader": false, "new leader": true} {
			runCase(t, object+" "+leader, func(f *fixture) {
				f.putCertificate("first")
				f.putCA()
				f.apply(gatewayWith("edge", "allowedListeners: {namespaces: {from: Same}}, listeners: ["+tlsListener+"]"), extraListeners,
					routeTo("edge", "web"), backendTLSPolicy, gatewayWith("second", "listeners: ["+httpListener+"]"))
				f.start()
				f.api.Fail(test.request, errUnavailable)
				if failover {
					f.start()
				} else {
					f.api.TakeWrites()
					test.touch(f)
					f.settle()
				}
				f.wantWrites(edgeStatus, "status listenersets ns/extra")
				f.wantUnknownSource(generated, "cannot read "+object)
				f.want("Gateway/edge Programmed False Pending: cannot read "+object, "Gateway/edge/https ResolvedRefs True",
					"ListenerSet/extra Programmed False Pending: cannot read "+object,
					"HTTPRoute/web Accepted True", "HTTPRoute/web ResolvedRefs True", "BackendTLSPolicy/tls ResolvedRefs True")

				f.change(routeTo("edge", "held"), `{kind: HTTPRoute, metadata: {name: free}, spec: {parentRefs: [{name: second}], rules: [{}]}}`)
				f.wantSource("second-gatehouse", "second free")
				f.want("Gateway/second Programmed True", "HTTPRoute/held Accepted Unknown Pending: cannot read "+object)
				f.wantStable()

				f.api.Fail(test.request, nil)
				f.settle()
				f.wantSource(generated, "edge held web")
				f.want("Gateway/edge Programmed True", "ListenerSet/extra Programmed True", "HTTPRoute/held Accepted True")
			})
		}
	}
}

func TestNewPolicyWithUnreadableCredentialsClosesItsRoute(t *testing.T) {
	run(t, func(f *fixture) {
		f.putUser("ada")
		f.apply(edgeGateway, routeTo("edge", "web"))
		f.start()
		f.api.Fail("get secrets", errUnavailable)
		f.change(basicAuthPolicy)
		f.want("TrafficPolicy/login Accepted Unknown Pending: cannot read Secret ns/users",
			"HTTPRoute/web gatehouse.dev/Closed True ConfigurationHeld")

		f.api.Fail("get secrets", nil)
		f.settle()
		f.want("TrafficPolicy/login Accepted True", "HTTPRoute/web gatehouse.dev/Closed absent")
	})
}

func TestNewPolicyDoesNotApplyWhileTheInstanceCannotApplyIt(t *testing.T) {
	for _, reason := range []proxyconfig.Reason{proxyconfig.ReasonServiceNotApplied, proxyconfig.ReasonInvalid, proxyconfig.ReasonDeleting} {
		runCase(t, string(reason), func(f *fixture) {
			f.putUser("ada")
			f.apply(edgeGateway, routeTo("edge", "web"))
			f.start()
			f.setProxies(func(p *proxyBehavior) { p.heldBy = reason })
			f.change(basicAuthPolicy)
			f.want("TrafficPolicy/login Accepted Unknown Pending: cannot apply it", "HTTPRoute/web Accepted True")

			f.setProxies(func(p *proxyBehavior) { p.heldBy = "" })
			f.resyncInstance()
			f.want("TrafficPolicy/login Accepted True")
		})
	}
}

func TestChangesDoNotApplyWhileTheIngressesHoldASharedInstance(t *testing.T) {
	run(t, func(f *fixture) {
		f.putUser("ada")
		f.apply(instanceNamed("shared"), gatewayNaming("edge", "shared"), routeTo("edge", "web"))
		f.start()
		id := proxyconfig.IdentityOf(f.instance("shared"))
		f.store.SetIngressSource(id, &proxyconfig.IngressSource{SharesWithGateway: true, Problem: "the ConfigMap is missing"})
		f.change(routeTo("edge", "api"), basicAuthPolicy)
		f.want("Gateway/edge Programmed False Pending", "HTTPRoute/web Accepted True",
			"HTTPRoute/api Accepted Unknown Pending: cannot apply it", "TrafficPolicy/login Accepted Unknown Pending: cannot apply it")

		f.store.SetIngressSource(id, &proxyconfig.IngressSource{})
		f.settle()
		f.want("Gateway/edge Programmed True", "HTTPRoute/api Accepted True", "TrafficPolicy/login Accepted True")
	})
}

func TestLateRejectionWithdrawsAcceptedOfAChangeMadeWithoutALeader(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(edgeGateway, routeTo("edge", "web"), routeTo("edge", "edited"))
		f.start()
		good := f.storedOf(f.instance(generated))
		f.stop()
		f.setProxies(func(p *proxyBehavior) { p.silent = true })
		f.apply(routeTo("edge", "bad"), `{kind: HTTPRoute, metadata: {name: edited}, spec: {parentRefs: [{name: edge}], rules: [{}]}}`)
		f.start()
		f.want("HTTPRoute/bad Accepted True", "HTTPRoute/edited Accepted True")

		f.setProxies(func(p *proxyBehavior) {
			p.rejecting = true
			f.stored[f.instance(generated).UID] = good
		})
		f.resyncInstance()
		f.want("HTTPRoute/bad Accepted Unknown Pending", "HTTPRoute/edited Accepted Unknown Pending", "HTTPRoute/web Accepted True")
		f.wantStable()
	})
}

func TestNewLeaderKeepsAHeldChangePendingUntilTheInstanceReports(t *testing.T) {
	isFalse := func(conditionType, reason string) func(*v1alpha1.GatewayInstance) {
		return func(instance *v1alpha1.GatewayInstance) {
			instance.Status.Conditions = []metav1.Condition{{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason}}
		}
	}
	for reason, record := range map[proxyconfig.Reason]func(*v1alpha1.GatewayInstance){
		proxyconfig.ReasonServiceNotApplied: isFalse(v1alpha1.ConditionReconciled, v1alpha1.ReasonNameConflict),
		proxyconfig.ReasonInvalid:           isFalse(v1alpha1.ConditionReconciled, v1alpha1.ReasonInvalid),
		proxyconfig.ReasonTooLarge:          isFalse(v1alpha1.ConditionProgrammed, v1alpha1.ReasonTooLarge),
		proxyconfig.ReasonSourceUnknown:     isFalse(v1alpha1.ConditionProgrammed, v1alpha1.ReasonGatewayUnknown),
		proxyconfig.ReasonAwaitingCanary:    func(instance *v1alpha1.GatewayInstance) { instance.Status.Crash = &v1alpha1.CrashStatus{} },
		proxyconfig.ReasonDeleting:          func(instance *v1alpha1.GatewayInstance) { instance.DeletionTimestamp = new(metav1.Now()) },
	} {
		runCase(t, string(reason), func(f *fixture) {
			f.putUser("ada")
			f.apply(edgeGateway, routeTo("edge", "web"))
			f.start()
			f.setProxies(func(p *proxyBehavior) { p.heldBy = reason })
			f.editInstance(generated, record)
			f.change(basicAuthPolicy)
			f.want("TrafficPolicy/login Accepted Unknown Pending")

			f.setProxies(func(p *proxyBehavior) { p.unsynced = true })
			f.start()
			f.wantWrites()
			f.setProxies(func(p *proxyBehavior) { p.unsynced = false })
			f.resyncInstance()
			f.want("TrafficPolicy/login Accepted Unknown Pending", "HTTPRoute/web Accepted True")

			f.setProxies(func(p *proxyBehavior) { p.heldBy = "" })
			f.resyncInstance()
			f.want("TrafficPolicy/login Accepted True")
		})
	}
}
