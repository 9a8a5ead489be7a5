package ingress

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/informers"
	translator "gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/fakeapi"
)

func TestMain(m *testing.M) {
	// The default handlers share a rate limiter, whose clock would span the tests' separate fake clocks.
	utilruntime.ErrorHandlers = nil
	klog.SetLogger(klog.Logger{})
	os.Exit(m.Run())
}

const (
	ourClass   = `{kind: IngressClass, metadata: {name: gatehouse}, spec: {controller: gatehouse.dev/ingress}}`
	webService = `{kind: Service, metadata: {name: web}, spec: {clusterIP: 10.96.0.1, ports: [{port: 80, protocol: TCP}]}}`
	users      = `{kind: Secret, metadata: {name: users}, data: {auth: YW5uOntTSEF9VzZwaDVNbTVQejhHZ2lVTGJQZ3pHMzdtajlnPQ==}}`
	password   = "~auth-type: basic, ~auth-secret: users"
)

var generated = types.NamespacedName{Namespace: "system", Name: "gatehouse-ingress"}

// ingressOf takes "~" for the prefix of an annotation.
func ingressOf(class, name, annotations string) string {
	return fmt.Sprintf(`{kind: Ingress, metadata: {name: %[2]s, annotations: {%[3]s}}, spec: {ingressClassName: %[1]s,
  rules: [{host: %[2]s.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}}`,
		class, name, strings.ReplaceAll(annotations, "~", "nginx.ingress.kubernetes.io/"))
}

// A fixture runs the controller with real informers, on a fake API server and a fake clock. Its test reports the instance's state.
type fixture struct {
	t          *testing.T
	api        *fakeapi.Server
	config     Config
	events     *record.FakeRecorder
	controller *Controller
}

func run(t *testing.T, configure func(*Config), test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		f := &fixture{t: t, api: api, events: record.NewFakeRecorder(100)}
		f.config = Config{
			Kube:         api.Kube,
			Gatehouse:    api.Gatehouse,
			Recorder:     f.events,
			Queue:        controller.Options{Workers: 1, RetryBase: 100 * time.Millisecond, RetryMax: 2 * time.Second, RetryQPS: 100, RetryBurst: 100},
			Resync:       time.Hour,
			Options:      translator.Options{ControllerName: translator.DefaultControllerName},
			WritesStatus: true,
			Namespace:    generated.Namespace,
		}
		if configure != nil {
			configure(&f.config)
		}
		api.Apply(ourClass, webService)
		factories := informers.NewFactories(api.Kube, api.Gatehouse, nil, 0)
		clients := informers.Clients{Kube: api.Kube, Metadata: api.Metadata, Gatehouse: api.Gatehouse, GatewayAPI: api.GatewayAPI, Platform: api.Platform}
		listers, err := informers.NewRouting(clients, nil, factories.Instances())
		if err != nil {
			t.Fatal(err)
		}
		f.controller = NewController(f.config, listers, proxyconfig.NewStore(proxyconfig.Options{Server: &xds.Server{}}))
		ctx, cancel := context.WithCancel(t.Context())
		var components sync.WaitGroup
		defer components.Wait()
		defer cancel()
		for _, component := range []func(context.Context, func()) error{factories.Run, listers.Run, f.controller.Run} {
			ready := make(chan struct{})
			components.Go(func() {
				if err := component(ctx, func() { close(ready) }); err != nil {
					t.Error(err)
				}
			})
			<-ready
		}
		test(f)
	})
}

func settle() {
	time.Sleep(10 * time.Second)
	synctest.Wait()
}

func (f *fixture) change(documents ...string) {
	f.api.Apply(documents...)
	settle()
}

func (f *fixture) source() *proxyconfig.IngressSource {
	return f.controller.results.get(generated).result.source
}

// report does what a sync of the instance does with the current source.
func (f *fixture) report(phase proxyconfig.Phase) {
	f.reportState(proxyconfig.State{Phase: phase, Reason: "Paused"})
}

func (f *fixture) reportState(state proxyconfig.State) {
	state.Ingress = f.source()
	state.Addresses = []proxyconfig.Address{{IP: "192.0.2.1"}}
	fakeapi.Edit(f.api, generated.String(), func(instance *v1alpha1.GatewayInstance) { instance.Status.Ingress = state.Ingress.Status })
	f.controller.handleState(generated, state)
	settle()
}

func (f *fixture) wantWrites(want ...string) {
	f.t.Helper()
	if got := f.api.TakeWrites(); !slices.Equal(got, want) {
		f.t.Errorf("got the writes %q, want %q", got, want)
	}
}

// wantEvents takes a part of each event.
func (f *fixture) wantEvents(want ...string) {
	f.t.Helper()
	var got []string
	for len(f.events.Events) > 0 {
		got = append(got, <-f.events.Events)
	}
	if !slices.EqualFunc(got, want, strings.Contains) {
		f.t.Errorf("got the events %q, want %q", got, want)
	}
}

func (f *fixture) wantAddresses(name string, want int) {
	f.t.Helper()
	if got := fakeapi.Get[*networkingv1.Ingress](f.api, "ns/"+name).Status.LoadBalancer.Ingress; len(got) != want {
		f.t.Errorf("Ingress %s has the addresses %v, want %d", name, got, want)
	}
}

func TestAnIngressGetsAnAddressOnlyWhileTheProxiesHaveIt(t *testing.T) {
	run(t, nil, func(f *fixture) {
		f.change(ingressOf("nginx", "foreign", ""))
		f.wantWrites()
		f.change(ingressOf("gatehouse", "shop", ""))
		f.wantWrites("create gatewayinstances " + generated.String())
		f.report(proxyconfig.Applied)
		f.wantWrites("status ingresses ns/shop")
		f.wantAddresses("shop", 1)

		f.change(ingressOf("gatehouse", "late", ""))
		f.report(proxyconfig.Held)
		f.wantWrites()
		f.wantEvents("Warning Held instance: The proxies keep an earlier configuration (Paused)")
		f.report(proxyconfig.Applied)
		f.wantAddresses("late", 1)

		f.change(ingressOf("nginx", "shop", ""))
		f.wantAddresses("shop", 1)
		f.report(proxyconfig.Applied)
		f.wantAddresses("shop", 0)
		f.api.TakeWrites()
		revision := f.source().Revision
		time.Sleep(2 * f.config.Resync)
		settle()
		f.wantWrites()
		if f.source().Revision != revision {
			t.Error("a resync has made a new source")
		}
	})
}

func TestAnIngressGetsAnAddressBesideARejectedOne(t *testing.T) {
	run(t, nil, func(f *fixture) {
		holdBack := func(othersApplied bool) {
			partial := &proxyconfig.PartialHold{Rules: []string{"Ingress/ns/bad/0"}, OthersApplied: othersApplied}
			f.reportState(proxyconfig.State{Phase: proxyconfig.Held, Reason: proxyconfig.ReasonRejected, Partial: partial})
		}
		f.change(ingressOf("gatehouse", "bad", ""))
		f.change(ingressOf("gatehouse", "shop", ""))
		holdBack(false)
		f.wantAddresses("shop", 0)
		holdBack(true)
		f.wantAddresses("shop", 1)
		f.wantAddresses("bad", 0)
		f.wantEvents("Warning Held instance: The proxies keep an earlier configuration of one of its hosts")

		f.report(proxyconfig.Applied)
		f.wantAddresses("bad", 1)
	})
}

func TestAnAdoptedClassIsServedWithoutStatus(t *testing.T) {
	sideBySide := func(config *Config) {
		config.Options.AdoptedClasses = []string{"nginx"}
		config.WritesStatus = false
	}
	run(t, sideBySide, func(f *fixture) {
		f.change(ingressOf("nginx", "shop", ""))
		f.report(proxyconfig.Applied)
		f.wantWrites("create gatewayinstances " + generated.String())
		if hosts := f.source().Ports[0].Servers[0].Hosts; len(hosts) != 2 {
			t.Errorf("the source has the hosts %v", hosts)
		}
	})
}

func TestWhatAnIngressRefersToIsFollowed(t *testing.T) {
	run(t, nil, func(f *fixture) {
		f.change(ingressOf("gatehouse", "shop", password+", ~typo: a, ~default-backend: web"))
		f.wantEvents("Warning Closed auth-secret", "Warning Ignored typo")
		f.change(users)
		f.wantEvents()
		if !f.source().Agents.Authenticates {
			t.Error("the new Secret has no effect")
		}
		before := f.source().Revision
		f.change(strings.Replace(webService, "port: 80", "port: 81", 1))
		f.wantEvents("has no TCP port 80")
		if f.source().Revision == before {
			t.Error("the changed Service has no effect")
		}

		f.api.Fail("get secrets", errors.New("unavailable"))
		f.change(strings.Replace(users, "name: users", "name: users, labels: {a: b}", 1))
		if !strings.Contains(f.source().Problem, "unavailable") {
			t.Errorf("an unreadable Secret gives the problem %q", f.source().Problem)
		}
		f.api.Fail("get secrets", nil)
		settle()
		if problem := f.source().Problem; problem != "" {
			t.Errorf("the problem %q stays", problem)
		}
	})
}

func TestAMistakeOfThePlatformTeamDropsNoHost(t *testing.T) {
	run(t, nil, func(f *fixture) {
		wantProblem := func(want string) {
			t.Helper()
			settle()
			if got := f.source().Problem; !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("got the problem %q, want %q", got, want)
			}
		}
		f.change(ingressOf("gatehouse", "shop", ""))
		f.report(proxyconfig.Applied)
		fakeapi.Edit(f.api, generated.String(), func(instance *v1alpha1.GatewayInstance) { instance.Spec.Ingress.ConfigMap = "settings" })
		wantProblem("system/settings")
		f.api.Apply(`{kind: ConfigMap, metadata: {namespace: system, name: settings}, data: {ssl-reject-handshake: "true"}}`)
		wantProblem("")
		f.wantEvents("Warning Unsupported ssl-reject-handshake")

		f.api.Delete("ingressclasses", "gatehouse")
		wantProblem("IngressClass gatehouse still has Ingresses")
		f.wantAddresses("shop", 1)
		fakeapi.Edit(f.api, generated.String(), func(instance *v1alpha1.GatewayInstance) {
			instance.Annotations = map[string]string{v1alpha1.AnnotationDropUnwatched: "true"}
		})
		wantProblem("")
	})
}

func TestAClassWithoutItsInstanceIsReported(t *testing.T) {
	run(t, nil, func(f *fixture) {
		class := `{kind: IngressClass, metadata: {name: own}, spec: {controller: gatehouse.dev/ingress,
  parameters: {apiGroup: gatehouse.dev, kind: GatewayInstance, namespace: ns, name: front}}}`
		f.change(class, ingressOf("own", "shop", ""))
		f.wantEvents("GatewayInstance ns/front, which its class names, does not exist")
		f.change(`{kind: GatewayInstance, metadata: {name: front}, status: {gateway: edge}}`)
		f.wantEvents("does not have spec.ingress.shareWithGateway")
		f.change(strings.Replace(class, "GatewayInstance", "ConfigMap", 1))
		f.wantEvents("must name a GatewayInstance")
		f.wantWrites()
	})
}
