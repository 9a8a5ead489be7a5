package instance

import (
	"bytes"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/fakeproxy"
)

var (
	unknownSource = proxyconfig.Source{Problem: "a Secret cannot be read"}
	certSecret    = types.NamespacedName{Namespace: "other", Name: "cert"}
)

func sourceWithPorts(ports ...model.Port) proxyconfig.Source {
	return proxyconfig.Source{Kind: proxyconfig.SourceGateway, Gateway: &proxyconfig.GatewaySource{Gateway: "edge", Class: "class", Ports: ports}}
}

// sourceWithRoutes has one route for each name, which forwards /name. The proxies reject one that is named fakeproxy.Unsupported.
func sourceWithRoutes(names ...string) proxyconfig.Source {
	backend := &model.Backend{
		Name:    model.BackendName{ServicePort: model.ServicePort{Namespace: "ns", Name: "web", Port: 80}},
		Address: netip.MustParseAddrPort("10.0.0.2:80"),
	}
	port := model.PlainPort(80)
	host := &port.Servers[0].Hosts[0]
	for _, name := range names {
		host.Routes = append(host.Routes, model.Route{
			Match: &model.Match{Path: model.Text{Kind: model.Exact, Value: "/" + name}},
			Rule:  &model.Rule{Name: "HTTPRoute/ns/" + name + "/0", Destinations: []model.Destination{{Backend: backend, Weight: 1}}},
		})
	}
	return sourceWithPorts(port)
}

// sourceWithKey has a key pair from another namespace.
func sourceWithKey() proxyconfig.Source {
	port := model.PlainPort(443)
	port.Protocol = model.TLS
	port.Servers[0].TLS = &model.Termination{KeyPairs: []*model.KeyPair{{Name: certSecret.String(), Chain: "chain", Key: "key"}}}
	port.Servers[0].Grants = []model.Grant{{FromKind: "Gateway", FromNamespace: "ns", ToKind: "Secret", ToNamespace: "other", ToName: "cert"}}
	return sourceWithPorts(port)
}

func sourceWithInfrastructure() proxyconfig.Source {
	source := sourceWithPorts(model.PlainPort(8080), model.PlainPort(9090))
	source.Gateway.Metadata = v1alpha1.Metadata{
		Labels:      map[string]v1alpha1.LabelValue{"team": "a"},
		Annotations: map[string]string{"note": "b"},
	}
	source.Gateway.Identity = map[string]v1alpha1.LabelValue{gatewayv1.GatewayNameLabelKey: "edge"}
	source.Gateway.ExternalIPs = []string{"192.0.2.1"}
	return source
}

func newFixtureWithSource(t *testing.T, source proxyconfig.Source) *fixture {
	t.Helper()
	f := newFixture(t, newInstance())
	f.source = source
	f.expect(createAll)
	return f
}

// newServingFixture returns a Ready instance with the route /a, its leader, and the proxy of its pod "a".
func newServingFixture(t *testing.T) (*fixture, *operator, *fakeproxy.Proxy) {
	t.Helper()
	f := newFixture(t, newInstance(), readyPod("a"))
	f.source = sourceWithRoutes("a")
	leader := f.startLeader()
	proxy := leader.connect("a")
	f.finishRollout()
	advance(reconnectGrace)
	f.wantCondition("Ready", "True Ready 1")
	f.wantEvents("Normal Ready")
	f.takeWrites()
	return f, leader, proxy
}

func (f *fixture) wantPaths(proxy *fakeproxy.Proxy, want string) {
	f.t.Helper()
	served := fakeproxy.Paths(f.t, proxy.Resources())
	saved := fakeproxy.Paths(f.t, must(xds.Load(resources.DataOf(f.secret()).Config)).Resources())
	if served != want || saved != want {
		f.t.Errorf("the proxy has %q and the Secret has %q, want %q", served, saved, want)
	}
}

func TestAListenerWritesNoDeployment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newSyncedFixture(t)
		f.source = sourceWithPorts(model.PlainPort(8080), model.PlainPort(9090))
		f.expect("update services, update secrets, " + writeStatus)
		status := f.instance().Status
		if status.URL != "http://gw.ns.svc:8080" || status.Gateway != "edge" || status.GatewayClass != "class" || len(status.Ports) != 2 {
			t.Errorf("the status is %+v", status)
		}
		f.wantState(proxyconfig.Pending, proxyconfig.ReasonNoReadyProxy, "No proxy is ready. Waiting for the rollout")
		f.expect("")

		f.source = proxyconfig.Source{Kind: proxyconfig.SourceNone}
		f.expect("update services, update secrets, " + writeStatus)
		if status := f.instance().Status; status.Gateway != "" || status.GatewayClass != "" {
			t.Errorf("the status is %+v", status)
		}
	})
}

func TestReportedState(t *testing.T) {
	pausedWith := func(edit func(*proxyconfig.GatewaySource)) func(*fixture, *operator) {
		return func(f *fixture, o *operator) {
			f.setPaused(true)
			settle()
			source := sourceWithRoutes("a")
			edit(source.Gateway)
			o.setSource(source)
		}
	}
	for name, c := range map[string]struct {
		change  func(*fixture, *operator)
		phase   proxyconfig.Phase
		reason  proxyconfig.Reason
		message string
	}{
		"a new route": {func(_ *fixture, o *operator) { o.setSource(sourceWithRoutes("b")) }, proxyconfig.Applied, "", "1 of 1"},
		"a rejected route": {
			func(_ *fixture, o *operator) { o.setSource(sourceWithRoutes(fakeproxy.Unsupported)) },
			proxyconfig.Held, proxyconfig.ReasonRejected, fakeproxy.RejectionMessage,
		},
		"an unknown source": {
			func(_ *fixture, o *operator) { o.setSource(unknownSource) },
			proxyconfig.Held, proxyconfig.ReasonSourceUnknown, unknownSource.Problem,
		},
		"an invalid configuration": {
			func(_ *fixture, o *operator) { o.setSource(sourceWithPorts(model.PlainPort(70000))) },
			proxyconfig.Held, proxyconfig.ReasonInvalid, "The configuration is not valid",
		},
		"a Service that cannot be written": {func(f *fixture, o *operator) {
			f.failWrites("update", "services", apierrors.NewServiceUnavailable("later"))
			o.setSource(sourceWithPorts(model.PlainPort(8080)))
		}, proxyconfig.Held, proxyconfig.ReasonServiceNotApplied, "updating Service gw"},
		"a deletion": {func(f *fixture, _ *operator) { f.markDeleted() }, proxyconfig.Held, proxyconfig.ReasonDeleting, "being deleted"},

		"a pause that holds nothing back": {pausedWith(func(*proxyconfig.GatewaySource) {}), proxyconfig.Applied, "", "1 of 1"},
		"a pause that holds a route back": {
			pausedWith(func(g *proxyconfig.GatewaySource) { g.Ports = sourceWithRoutes("b").Gateway.Ports }),
			proxyconfig.Held, proxyconfig.ReasonPaused, "spec.paused",
		},
		"a pause that holds a label back": {
			pausedWith(func(g *proxyconfig.GatewaySource) { g.Metadata = sourceWithInfrastructure().Gateway.Metadata }),
			proxyconfig.Held, proxyconfig.ReasonPaused, "spec.paused",
		},
		"a pause that holds an address back": {
			pausedWith(func(g *proxyconfig.GatewaySource) { g.ExternalIPs = []string{"192.0.2.1"} }),
			proxyconfig.Held, proxyconfig.ReasonPaused, "spec.paused",
		},
	} {
		run(t, name, func(t *testing.T) {
			f, leader, _ := newServingFixture(t)
			c.change(f, leader)
			settle()
			f.wantState(c.phase, c.reason, c.message)
			if state := f.lastState(); state.Source != f.source || !slices.Equal(state.Addresses, []proxyconfig.Address{{IP: "10.0.0.1"}}) {
				t.Errorf("the state is %+v", state)
			}
		})
	}
}

func TestAnUndecidedSourceWritesAndServesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixtureWithSource(t, sourceWithRoutes("a"))
		f.source = proxyconfig.Source{}
		leader := f.startLeader()
		f.wantWrites("")
		if _, err := leader.network.Connect(f.id, "a"); err == nil {
			t.Error("a configuration is served")
		}
		leader.setSource(sourceWithRoutes("b"))
		f.wantPaths(leader.connect("a"), "/b")
	})
}

func TestAnUnknownSourceKeepsTheChildren(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixtureWithSource(t, sourceWithInfrastructure())
		before := f.instance().Status
		f.source = unknownSource
		f.expect(writeStatus)
		f.wantCondition("Programmed", "False GatewayUnknown 1")
		f.wantEvents("Warning GatewayUnknown")
		after := f.instance().Status
		after.Conditions = before.Conditions
		if !reflect.DeepEqual(before, after) {
			t.Errorf("the status changed from %+v to %+v", before, after)
		}
		f.expect("")

		f.source = sourceWithInfrastructure()
		f.expect(writeStatus)
		f.wantCondition("Programmed", "False NoReadyProxy 1")
	})
}

func TestAnUnknownSourceStillRepairsAndScalesWithoutARestart(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fixture)
		writes string
	}{
		"scaling":           {func(f *fixture) { f.setReplicas(2) }, "update deployments, create poddisruptionbudgets, " + writeStatus},
		"an edited Service": {func(f *fixture) { f.editService(func(s *corev1.Service) { s.Spec.Selector = nil }) }, "update services"},
		// A new leader has no other copy of the configuration.
		"a deleted Secret":     {(*fixture).deleteSecret, "create secrets, " + writeStatus},
		"a deleted Deployment": {(*fixture).deleteDeployment, "create deployments, " + writeStatus},
		"a Secret without the Gateway's label": {func(f *fixture) {
			f.editSecret(func(s *corev1.Secret) { delete(s.Labels, "team") })
		}, "update secrets"},
		"a Deployment without the Gateway's label": {func(f *fixture) {
			f.editDeployment(func(d *appsv1.Deployment) { delete(d.Labels, "team") })
		}, "update deployments, " + writeStatus},
	} {
		run(t, name, func(t *testing.T) {
			f := newFixtureWithSource(t, sourceWithInfrastructure())
			service := f.service()
			template := f.deployment().Spec.Template
			f.source = unknownSource
			f.expect(writeStatus)

			c.change(f)
			f.expect(c.writes)
			if got := f.service(); !equality.Semantic.DeepEqual(got, service) {
				t.Errorf("the Service became %+v", got)
			}
			if got := f.deployment().Spec.Template; !equality.Semantic.DeepEqual(got, template) {
				t.Errorf("the pod template changed, and has %+v", got.ObjectMeta)
			}
			if f.secret().Labels["team"] != "a" || f.deployment().Labels["team"] != "a" {
				t.Errorf("the labels are %v and %v", f.secret().Labels, f.deployment().Labels)
			}
			f.expect("")
		})
	}
}

func TestAnUnknownSourceTakesNoPodLabelFromAnEditedSecret(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixtureWithSource(t, sourceWithInfrastructure())
		f.source = unknownSource
		f.editSecret(func(s *corev1.Secret) { s.Labels["team"] = "edited" })
		// After a change of spec.pod, no child's metadata gives the recorded input hash.
		f.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Pod.DrainSeconds = 5 })
		f.expect("update secrets, update deployments, " + writeStatus)
		if labels := f.deployment().Spec.Template.Labels; labels["team"] != "a" {
			t.Errorf("the pods have the labels %v", labels)
		}
	})
}

func TestAPauseHoldsBackTheGatewaysNamespacesButNotItsClass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := sourceWithRoutes("a")
		source.Gateway.Namespaces = []string{"old"}
		f := newFixtureWithSource(t, source)
		f.setPaused(true)
		f.source = sourceWithRoutes("a")
		f.source.Gateway.Class = "new"
		f.source.Gateway.Namespaces = []string{"new"}
		f.expect(writeStatus)
		if status := f.instance().Status; status.GatewayClass != "new" || !slices.Equal(status.GatewayNamespaces, []string{"old"}) {
			t.Errorf("the status is %+v", status)
		}
	})
}

func TestAnUnknownSourceRecreatesTheServiceWithTheGatewaysPorts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixtureWithSource(t, sourceWithInfrastructure())
		f.source = unknownSource
		f.deleteService()
		f.expect("create services, " + writeStatus)
		if service := f.service(); !resources.ForwardsPorts(f.instance(), []int32{8080, 9090}, nil, service) || service.Labels["team"] != "a" {
			t.Errorf("the Service is %+v", service)
		}
	})
}

func TestAnUnknownSourceSavesNoConfigurationForANewInstance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, newInstance())
		f.source = unknownSource
		f.expect(createAll)
		f.wantCondition("Programmed", "False GatewayUnknown 0")
		f.wantCondition("Saved", "False NoConfiguration 0")
		if data := resources.DataOf(f.secret()); data.Config != nil || data.Certificate == nil || f.instance().Status.ConfigVersion != "" {
			t.Errorf("the Secret has %d bytes of configuration and %d of certificate", len(data.Config), len(data.Certificate))
		}
	})
}

func TestARollbackIsReportedAndRemovesDeletedRoutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, leader, proxy := newServingFixture(t)
		leader.setSource(sourceWithRoutes("a", "b"))
		leader.setSource(sourceWithRoutes("a", fakeproxy.Unsupported))
		advance(xds.SurvivalPeriod)
		f.wantPaths(proxy, "/a")
		f.wantCondition("Programmed", "False Rejected 1")
		f.wantCondition("Stalled", "True Rejected 1")
		f.wantCondition("Saved", "True Saved 1")
		f.wantEvents("Warning Rejected")

		leader.setSource(sourceWithRoutes("a", "c"))
		advance(xds.SurvivalPeriod)
		f.wantPaths(proxy, "/a /c")
		f.wantEvents("Normal Ready")
		if status := f.instance().Status; status.Rejection != nil || f.condition("Stalled").Type != "" {
			t.Errorf("the status is %+v", status)
		}
	})
}

func TestANewLeaderKeepsARollback(t *testing.T) {
	for name, edit := range map[string]func(*v1alpha1.GatewayInstanceStatus, *metav1.Condition){
		"from status.rejection, whatever the message says": func(_ *v1alpha1.GatewayInstanceStatus, programmed *metav1.Condition) {
			programmed.Message = "Envoy rejected the configuration: another reason"
		},
		"from the message that v0.1.0 wrote": func(status *v1alpha1.GatewayInstanceStatus, programmed *metav1.Condition) {
			status.Rejection = nil
			programmed.Message = "The proxies keep the last good configuration, since Envoy rejected this one: " + fakeproxy.RejectionMessage
		},
	} {
		run(t, name, func(t *testing.T) {
			f, leader, _ := newServingFixture(t)
			leader.setSource(sourceWithRoutes("a", fakeproxy.Unsupported))
			leader.stop()
			settle()
			f.editInstance(func(i *v1alpha1.GatewayInstance) {
				edit(&i.Status, meta.FindStatusCondition(i.Status.Conditions, "Programmed"))
			})

			proxy := f.startLeader().connect("a")
			f.wantPaths(proxy, "/a")
			f.wantCondition("Programmed", "False Rejected 2")
			want := &v1alpha1.RejectionStatus{Message: fakeproxy.RejectionMessage, RolledBack: true}
			if got := f.instance().Status.Rejection; !reflect.DeepEqual(got, want) || proxy.Rejections() > 0 {
				t.Errorf("status.rejection is %+v, and the rejected configuration was sent %d times", got, proxy.Rejections())
			}
		})
	}
}

func TestMigrateRejectionWithoutARollback(t *testing.T) {
	for reason, want := range map[string]*v1alpha1.RejectionStatus{"Rejected": {Message: "why"}, "Pending": nil} {
		programmed := newCondition("Programmed", 1).isFalse(reason, "Envoy rejected the configuration: why")
		if got := migrateRejection(&v1alpha1.GatewayInstanceStatus{Conditions: []metav1.Condition{programmed}}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", reason, got, want)
		}
	}
}

func TestAStandbyKeepsTheKeyThatLeavesTheSecret(t *testing.T) {
	for name, damage := range map[string]func(*fixture){
		"deleted": (*fixture).deleteSecret,
		"overwritten twice": func(f *fixture) {
			for _, data := range []string{"one", "two"} {
				f.editSecret(func(s *corev1.Secret) { s.Data["config"] = []byte(data) })
			}
		},
	} {
		run(t, name, func(t *testing.T) {
			f := newFixtureWithSource(t, sourceWithKey())
			standby := f.startStandby()
			damage(f)
			settle()
			standby.rememberSavedConfigs() // as it does when it becomes the leader
			if pair := standby.store.ServedKeyPairs(f.id)(certSecret); pair == nil || pair.Key != "key" {
				t.Errorf("the standby has %v", pair)
			}

			f.deleteInstance()
			settle()
			if standby.store.ServedKeyPairs(f.id)(certSecret) != nil {
				t.Error("the key outlives its instance")
			}
		})
	}
}

func TestANewLeaderDropsAKeyThatTheStatusNoLongerRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixtureWithSource(t, sourceWithKey())
		standby := f.startStandby()
		f.deleteSecret()
		settle()
		f.editInstance(func(i *v1alpha1.GatewayInstance) { i.Status.SavedHash = "of a newer configuration" })
		settle()
		standby.rememberSavedConfigs()
		if pair := standby.store.ServedKeyPairs(f.id)(certSecret); pair != nil {
			t.Errorf("the new leader would go back to %v", pair)
		}
	})
}

func TestAPauseDoesNotKeepAWithdrawnKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixtureWithSource(t, sourceWithKey())
		f.setPaused(true)
		f.expect(writeStatus)
		if pair := f.frozenController().store.ServedKeyPairs(f.id)(certSecret); pair == nil || pair.Key != "key" {
			t.Fatalf("the saved configuration has %v", pair)
		}

		f.resolver.withdrawn.Store(true)
		f.expect("update secrets, " + writeStatus)
		if pair := f.frozenController().store.ServedKeyPairs(f.id)(certSecret); pair != nil {
			t.Errorf("the saved configuration still has %v", pair)
		}
		f.expect("")
	})
}

func TestAFailedSaveIsReportedAndRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, leader, proxy := newServingFixture(t)
		hash := f.instance().Status.SavedHash
		saved := resources.DataOf(f.secret()).Config
		repair := f.failWrites("update", "secrets", apierrors.NewServiceUnavailable("later"))
		leader.setSource(sourceWithRoutes("b"))
		f.wantCondition("Saved", "False Pending 1")
		f.wantCondition("Reconciled", "False WriteFailed 1")
		if f.instance().Status.SavedHash != hash || !bytes.Equal(resources.DataOf(f.secret()).Config, saved) {
			t.Error("the older saved configuration is no longer usable")
		}

		repair()
		advance(f.config.Queue.RetryMax)
		f.wantCondition("Saved", "True Saved 1")
		f.wantPaths(proxy, "/b")
	})
}

func TestADeletionKeepsTheRoutesOfIngressesThatAreNotKnownYet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, leader, _ := newServingFixture(t)
		leader.stop()
		settle()
		f.editInstance(func(i *v1alpha1.GatewayInstance) {
			i.Finalizers = []string{v1alpha1.FinalizerDNS}
			i.Status.Ingress = &v1alpha1.IngressStatus{}
		})
		f.markDeleted()
		// The route a stands for one of the Ingresses. The new leader has only the Gateway's side so far.
		f.source = sourceWithRoutes("b")
		f.wantPaths(f.startLeader().connect("a"), "/a")
	})
}

func TestARemovalIsSavedWhileTheDeletionWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, leader, proxy := newServingFixture(t)
		// Without a registry, the finalizer stays.
		f.editInstance(func(i *v1alpha1.GatewayInstance) { i.Finalizers = []string{v1alpha1.FinalizerDNS} })
		f.markDeleted()
		settle()
		leader.setSource(sourceWithRoutes("b"))
		f.wantPaths(proxy, "")
		f.wantPaths(leader.failOver().connect("a"), "")

		f.deleteSecret()
		settle()
		if writes := f.takeWrites(); strings.Contains(writes, "secrets") {
			t.Errorf("wrote %q after the garbage collector had deleted the Secret", writes)
		}
	})
}
