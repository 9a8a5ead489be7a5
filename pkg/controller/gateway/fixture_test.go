package gateway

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

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/fakeapi"
	"gatehouse.dev/gatehouse/test/fakeproxy"
)

func TestMain(m *testing.M) {
	// The default handlers share a rate limiter, whose clock would span the tests' separate fake clocks.
	utilruntime.ErrorHandlers = nil
	klog.SetLogger(klog.Logger{})
	os.Exit(m.Run())
}

const (
	ourClass     = `{kind: GatewayClass, metadata: {name: gatehouse}, spec: {controllerName: gatehouse.dev/controller}}`
	foreignClass = `{kind: GatewayClass, metadata: {name: foreign}, spec: {controllerName: example.com/other}}`
	webService   = `{kind: Service, metadata: {name: web}, spec: {clusterIP: 10.96.0.1, ports: [{port: 80, protocol: TCP}]}}`
	httpListener = `{name: http, port: 80, protocol: HTTP}`
	tlsListener  = `{name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}}`

	edgeGateway = `{kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: gatehouse, listeners: [` + httpListener + `]}}`
	// generated is the name of the instance that is generated for edgeGateway.
	generated = "edge-gatehouse"

	basicAuthPolicy = `{kind: TrafficPolicy, metadata: {name: login},
		spec: {targetRefs: [{kind: HTTPRoute, name: web}], basicAuth: {secretRef: {name: users}}}}`
	backendTLSPolicy = `{kind: BackendTLSPolicy, metadata: {name: tls}, spec: {targetRefs: [{group: "", kind: Service, name: web}],
		validation: {hostname: web.example.com, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}}`
	extraListeners = `{kind: ListenerSet, metadata: {name: extra},
		spec: {parentRef: {name: edge}, listeners: [{name: alt, port: 8080, protocol: HTTP}]}}`
)

// longestWatchBackoff outlasts the wait of an informer whose watch has failed.
const longestWatchBackoff = 70 * time.Second

var errUnavailable = errors.New("the server is unavailable")

func gatewayWith(name, spec string) string {
	return fmt.Sprintf(`{kind: Gateway, metadata: {name: %s}, spec: {gatewayClassName: gatehouse, %s}}`, name, spec)
}

// gatewayNaming returns a Gateway whose parametersRef names the instance.
func gatewayNaming(name, instance string) string {
	return gatewayWith(name, `listeners: [`+httpListener+`],
		infrastructure: {parametersRef: {group: gatehouse.dev, kind: GatewayInstance, name: `+instance+`}}`)
}

func gatewayAllowingSets() string {
	return gatewayWith("edge", `allowedListeners: {namespaces: {from: Same}}, listeners: [`+httpListener+`]`)
}

func instanceNamed(name string) string {
	return `{kind: GatewayInstance, metadata: {name: ` + name + `}}`
}

// routeTo returns an HTTPRoute from the path /name to the Service web.
func routeTo(gateway, name string) string {
	return fmt.Sprintf(`{kind: HTTPRoute, metadata: {name: %[2]s}, spec: {parentRefs: [{name: %[1]s}],
		rules: [{matches: [{path: {type: PathPrefix, value: /%[2]s}}], backendRefs: [{name: web, port: 80}]}]}}`, gateway, name)
}

// A fixture runs the controller with real informers and a real store, on a fake API server and a fake clock.
// Its syncInstance takes the place of the instance controller and the proxies.
type fixture struct {
	t      *testing.T
	api    *fakeapi.Server
	config Config
	events *record.FakeRecorder

	controller *Controller
	store      *proxyconfig.Store
	server     *xds.Server
	stop       func()
	// beforeRun is called once the caches are full.
	beforeRun func()

	mu      sync.Mutex
	proxies proxyBehavior
	// stored is what the instances' statuses and Secrets would hold. It survives a restart.
	stored map[types.UID]proxyconfig.Stored
	// sources has every source that each instance has had since the last start.
	sources map[string][]proxyconfig.Source
}

type proxyBehavior struct {
	// heldBy replaces the reason that the instance reports.
	heldBy proxyconfig.Reason
	// These are reported with that reason.
	partial   *proxyconfig.PartialHold
	lostRules []string
	// silent proxies acknowledge nothing, and rejecting ones reject any new configuration.
	silent, rejecting bool
	// unsynced instances report nothing, as if they were still in the queue.
	unsynced bool
	// statusFrozen keeps the instances' statuses from being written.
	statusFrozen bool
	addresses    []proxyconfig.Address
}

// run runs a test in a synctest bubble. The server starts with both classes and the Service web.
func run(t *testing.T, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		f := &fixture{t: t, api: api, events: record.NewFakeRecorder(100), stop: func() {}, stored: map[types.UID]proxyconfig.Stored{}}
		f.proxies.addresses = []proxyconfig.Address{{IP: "192.0.2.1"}}
		f.config = Config{
			Kube:           api.Kube,
			Gatehouse:      api.Gatehouse,
			GatewayAPI:     api.GatewayAPI,
			Recorder:       f.events,
			Queue:          controller.Options{Workers: 1, RetryBase: 100 * time.Millisecond, RetryMax: 2 * time.Second, RetryQPS: 100, RetryBurst: 100},
			Resync:         365 * 24 * time.Hour,
			ControllerName: DefaultControllerName,
			ServiceType:    corev1.ServiceTypeLoadBalancer,
		}
		f.apply(ourClass, foreignClass, webService)
		defer func() { f.stop() }()
		test(f)
	})
}

func runCase(t *testing.T, name string, test func(*fixture)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { run(t, test) })
}

// start starts a new leader in place of any running one, and waits for it to settle.
func (f *fixture) start() {
	f.t.Helper()
	f.stop()
	f.api.TakeWrites()
	ctx, goroutines := f.newLifetime()
	factories := informers.NewFactories(f.api.Kube, f.api.Gatehouse, f.config.Namespaces, 0)
	clients := informers.Clients{Kube: f.api.Kube, Metadata: f.api.Metadata, Gatehouse: f.api.Gatehouse, GatewayAPI: f.api.GatewayAPI, Platform: f.api.Platform}
	listers, err := informers.NewRouting(clients, f.config.Namespaces, factories.Instances())
	if err != nil {
		f.t.Fatal(err)
	}
	f.server = &xds.Server{}
	f.store = proxyconfig.NewStore(proxyconfig.Options{Server: f.server, MaxSavedBytes: 1 << 20})
	f.store.SetResolver(listers)
	f.controller = NewController(f.config, listers, f.store)
	f.sources = map[string][]proxyconfig.Source{}
	instances := controller.NewLoop("instance", f.config.Queue, f.syncInstance)
	f.store.OnSyncNeeded(func(name types.NamespacedName, _ bool) {
		f.recordSource(name)
		instances.Add(name)
	})
	listers.Instances.AddEventHandler(func(_, instance *v1alpha1.GatewayInstance) {
		if instance != nil {
			instances.Add(nameOf(instance))
		}
	})
	goroutines.Go(func() { instances.Run(ctx) })

	f.runUntilReady(ctx, goroutines, factories.Run)
	f.runUntilReady(ctx, goroutines, listers.Run)
	for _, instance := range listers.Instances.List() {
		stored := f.storedOf(instance)
		f.store.RememberSaved(proxyconfig.IdentityOf(instance), stored.SavedConfig, stored.SavedHash)
	}
	if f.beforeRun != nil {
		f.beforeRun()
	}
	f.runUntilReady(ctx, goroutines, f.controller.Run)
	f.settle()
}

func (f *fixture) newLifetime() (context.Context, *sync.WaitGroup) {
	ctx, cancel := context.WithCancel(f.t.Context())
	goroutines := &sync.WaitGroup{}
	f.stop = func() {
		cancel()
		goroutines.Wait()
	}
	return ctx, goroutines
}

func (f *fixture) runUntilReady(ctx context.Context, goroutines *sync.WaitGroup, run func(context.Context, func()) error) {
	f.t.Helper()
	ready := make(chan struct{})
	goroutines.Go(func() {
		if err := run(ctx, func() { close(ready) }); err != nil {
			f.t.Error(err)
		}
	})
	select {
	case <-ready:
	case <-time.After(time.Minute):
		f.t.Fatal("a component did not become ready")
	}
	synctest.Wait()
}

// advance moves the fake clock forward, and returns once every goroutine is idle.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// settle outlasts every wait and retry of the controller.
func (f *fixture) settle() { advance(7 * time.Second) }

// apply takes YAML in flow style, in which tabs may indent the continuation lines.
func (f *fixture) apply(documents ...string) {
	for _, document := range documents {
		f.api.Apply(strings.ReplaceAll(document, "\t", " "))
	}
}

// change applies the documents and settles. It forgets the earlier writes.
func (f *fixture) change(documents ...string) {
	f.api.TakeWrites()
	f.apply(documents...)
	f.settle()
}

func (f *fixture) remove(resource, name string) {
	f.api.TakeWrites()
	f.api.Delete(resource, name)
	f.settle()
}

func (f *fixture) putCertificate(label string) {
	f.api.Put(certs.New(label, certs.Options{}, "example.com").Secret("ns", "cert"))
}

func (f *fixture) putCA() {
	bundle := string(certs.New("ca", certs.Options{}).Certificate)
	f.api.Put(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "ca"}, Data: map[string]string{"ca.crt": bundle}})
}

func (f *fixture) putUser(name string) {
	line := name + ":{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="
	f.api.Put(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "users"}, Data: map[string][]byte{"auth": []byte(line)}})
}

// connectProxy opens the xDS stream of a simulated proxy of the instance.
func (f *fixture) connectProxy(instance string) *fakeproxy.Proxy {
	f.t.Helper()
	authority, err := pki.NewAuthority(time.Hour, time.Now())
	if err != nil {
		f.t.Fatal(err)
	}
	proxy, err := fakeproxy.Serve(f.t.Context(), f.t, f.server, authority).Connect(proxyconfig.IdentityOf(f.instance(instance)), "pod")
	if err != nil {
		f.t.Fatal(err)
	}
	f.settle()
	return proxy
}

func (f *fixture) setClass(class string) {
	fakeapi.Edit(f.api, "ns/edge", func(g *gatewayv1.Gateway) { g.Spec.GatewayClassName = gatewayv1.ObjectName(class) })
}

func (f *fixture) editInstance(name string, edit func(*v1alpha1.GatewayInstance)) {
	fakeapi.Edit(f.api, "ns/"+name, edit)
	f.settle()
}

func (f *fixture) setProxies(edit func(*proxyBehavior)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit(&f.proxies)
}

// resyncInstance has the generated instance synced again, as an event from one of its proxies would.
func (f *fixture) resyncInstance() {
	f.editInstance(generated, func(*v1alpha1.GatewayInstance) {})
}

func (f *fixture) storedOf(instance *v1alpha1.GatewayInstance) proxyconfig.Stored {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.stored[instance.UID]
}

func (f *fixture) recordSource(name types.NamespacedName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if instance := f.instance(name.Name); instance != nil {
		f.sources[name.Name] = append(f.sources[name.Name], f.store.Source(proxyconfig.IdentityOf(instance)))
	}
}

func (f *fixture) syncInstance(_ context.Context, name types.NamespacedName) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	instance := f.instance(name.Name)
	if instance == nil {
		return nil
	}
	id := proxyconfig.IdentityOf(instance)
	in := proxyconfig.Input{ID: id, Source: f.store.Source(id), Families: model.Families{IPv4: true}, Stored: f.stored[instance.UID]}
	if !in.Source.Decided() || f.proxies.unsynced {
		return nil
	}
	if instance.Spec.Paused {
		in.Hold = proxyconfig.ReasonPaused
	}
	result := f.store.Sync(in)
	stored := in.Stored
	if f.proxies.rejecting && result.Delivery.Version != stored.Version {
		// Without an xDS stream, the way into a rollback is the one that a new leader takes.
		stored.Version = result.Delivery.Version
		stored.Rejection = &v1alpha1.RejectionStatus{Message: "bad listener", RolledBack: true}
		in.Stored = stored
		f.store.Forget(name)
		result = f.store.Sync(in)
	} else if result.Delivery.Rejection == nil {
		stored = proxyconfig.Stored{Version: result.Delivery.Version, SavedConfig: result.Saved.Data, SavedHash: result.Saved.Hash}
	}
	f.stored[instance.UID] = stored

	state := result.State
	state.Addresses = f.proxies.addresses
	if state.Reason == proxyconfig.ReasonNoReadyProxy && !f.proxies.silent {
		state.Phase = proxyconfig.Applied
		state.Reason = ""
	}
	if f.proxies.heldBy != "" {
		state.Phase = proxyconfig.Held
		state.Reason = f.proxies.heldBy
		state.Partial = f.proxies.partial
		state.LostRules = f.proxies.lostRules
	}
	f.store.Report(id, state)
	if result.Published && !f.proxies.statusFrozen {
		f.writeInstanceStatus(instance, in.Source, stored.Rejection)
	}
	return nil
}

func (f *fixture) writeInstanceStatus(instance *v1alpha1.GatewayInstance, source proxyconfig.Source, rejection *v1alpha1.RejectionStatus) {
	status := v1alpha1.GatewayInstanceStatus{Rejection: rejection}
	if source.Gateway != nil {
		status.Gateway = source.Gateway.Gateway
		status.GatewayClass = source.Gateway.Class
		status.GatewayNamespaces = source.Gateway.Namespaces
		status.GatewayClassParameters = source.Gateway.Parameters
	}
	old := instance.Status
	status.Replicas = old.Replicas
	status.Generated = old.Generated
	if old.GatewayClassParameters == status.GatewayClassParameters && old.Gateway == status.Gateway && old.GatewayClass == status.GatewayClass &&
		slices.Equal(old.GatewayNamespaces, status.GatewayNamespaces) && (old.Rejection == nil) == (rejection == nil) {
		return
	}
	fakeapi.Edit(f.api, "ns/"+instance.Name, func(i *v1alpha1.GatewayInstance) { i.Status = status })
}

func (f *fixture) instance(name string) *v1alpha1.GatewayInstance {
	return fakeapi.Get[*v1alpha1.GatewayInstance](f.api, "ns/"+name)
}

func (f *fixture) gateway(name string) *gatewayv1.Gateway {
	return fakeapi.Get[*gatewayv1.Gateway](f.api, "ns/"+name)
}

func (f *fixture) route(name string) *gatewayv1.HTTPRoute {
	return fakeapi.Get[*gatewayv1.HTTPRoute](f.api, "ns/"+name)
}

func (f *fixture) source(instance string) proxyconfig.Source {
	f.t.Helper()
	if f.instance(instance) == nil {
		f.t.Fatalf("GatewayInstance %s does not exist", instance)
	}
	return f.store.Source(proxyconfig.IdentityOf(f.instance(instance)))
}

// describeSource returns "none", "undecided", "unknown: " and the problem, or the Gateway's name followed by its HTTP rules' routes.
func describeSource(source proxyconfig.Source) string {
	switch {
	case !source.Decided():
		return "undecided"
	case source.Kind == proxyconfig.SourceNone:
		return "none"
	case source.Kind == proxyconfig.SourceUnknown:
		return "unknown: " + source.Problem
	}
	var routes []string
	for _, port := range source.Gateway.Ports {
		for _, server := range port.Servers {
			for _, host := range server.Hosts {
				for _, route := range host.Routes {
					routes = append(routes, strings.Split(route.Rule.Name, "/")[2])
				}
			}
		}
	}
	slices.Sort(routes)
	return strings.Join(append([]string{source.Gateway.Gateway}, slices.Compact(routes)...), " ")
}

func (f *fixture) wantSource(instance, want string) {
	f.t.Helper()
	if got := describeSource(f.source(instance)); got != want {
		f.t.Errorf("the source of %s is %q, want %q", instance, got, want)
	}
}

func (f *fixture) wantUnknownSource(instance, problem string) {
	f.t.Helper()
	if source := f.source(instance); source.Kind != proxyconfig.SourceUnknown || !strings.Contains(source.Problem, problem) {
		f.t.Errorf("the source of %s is %q, want an unknown one with %q", instance, describeSource(source), problem)
	}
}

// wantNeverEmptied checks that the instance exists, and that it has not been told to serve anything but the wanted source since the last start.
func (f *fixture) wantNeverEmptied(instance, want string) {
	f.t.Helper()
	f.source(instance)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, source := range f.sources[instance] {
		if got := describeSource(source); source.Kind != proxyconfig.SourceUnknown && got != want {
			f.t.Errorf("%s was given the source %q, want only %q", instance, got, want)
		}
	}
}

func (f *fixture) wantWrites(want ...string) {
	f.t.Helper()
	if got := f.api.TakeWrites(); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		f.t.Errorf("the writes are %q, want %q", got, want)
	}
}

func (f *fixture) takeEvents() (events []string) {
	for len(f.events.Events) > 0 {
		events = append(events, <-f.events.Events)
	}
	return events
}

// conditions finds the conditions of an object in "ns", given as "Kind/name". A listener is "Kind/name/listener".
// For a route or a policy, it returns those of the first entry.
func (f *fixture) conditions(path string) []metav1.Condition {
	kind, rest, _ := strings.Cut(path, "/")
	name, listener, isListener := strings.Cut(rest, "/")
	key := "ns/" + name
	var parents parentStatuses
	switch kind {
	case "GatewayClass":
		return fakeapi.Get[*gatewayv1.GatewayClass](f.api, name).Status.Conditions
	case "Gateway":
		if isListener {
			return conditionsOfListener(f.gateway(name).Status.Listeners, gatewayv1.SectionName(listener))
		}
		return f.gateway(name).Status.Conditions
	case "ListenerSet":
		status := fakeapi.Get[*gatewayv1.ListenerSet](f.api, key).Status
		if isListener {
			return conditionsOfListener(asListeners(status.Listeners), gatewayv1.SectionName(listener))
		}
		return status.Conditions
	case "HTTPRoute":
		parents = f.route(name).Status.Parents
	case "GRPCRoute":
		parents = fakeapi.Get[*gatewayv1.GRPCRoute](f.api, key).Status.Parents
	case "TLSRoute":
		parents = fakeapi.Get[*gatewayv1.TLSRoute](f.api, key).Status.Parents
	case "TCPRoute":
		parents = fakeapi.Get[*gatewayv1.TCPRoute](f.api, key).Status.Parents
	case "UDPRoute":
		parents = fakeapi.Get[*gatewayv1.UDPRoute](f.api, key).Status.Parents
	case "TrafficPolicy":
		for _, ancestor := range fakeapi.Get[*v1alpha1.TrafficPolicy](f.api, key).Status.Ancestors {
			parents = append(parents, gatewayv1.RouteParentStatus{Conditions: ancestor.Conditions})
		}
	case "BackendTLSPolicy":
		for _, ancestor := range fakeapi.Get[*gatewayv1.BackendTLSPolicy](f.api, key).Status.Ancestors {
			parents = append(parents, gatewayv1.RouteParentStatus{Conditions: ancestor.Conditions})
		}
	default:
		f.t.Fatalf("unknown kind in %s", path)
	}
	if len(parents) == 0 {
		return nil
	}
	return parents[0].Conditions
}

// want checks conditions, each given as "Kind/name Type Status Reason: a part of the message".
// The reason and the message may be left out. The status "absent" means that there is no such condition.
func (f *fixture) want(conditions ...string) {
	f.t.Helper()
	for _, want := range conditions {
		head, message, _ := strings.Cut(want, ": ")
		words := strings.Fields(head)
		got := meta.FindStatusCondition(f.conditions(words[0]), words[1])
		if got == nil {
			got = &metav1.Condition{Status: "absent"}
		}
		if string(got.Status) != words[2] || len(words) > 3 && got.Reason != words[3] || !strings.Contains(got.Message, message) {
			f.t.Errorf("got %s %s %s %s: %s\nwant %s", words[0], words[1], got.Status, got.Reason, got.Message, want)
		}
	}
}

// wantStable checks that neither another sync of each Gateway nor a new leader writes anything or records an event.
func (f *fixture) wantStable() {
	f.t.Helper()
	f.api.TakeWrites()
	f.takeEvents()
	f.controller.addEventHandlers() // the caches replay every object
	f.settle()
	f.wantWrites()
	f.start()
	f.wantWrites()
	if events := f.takeEvents(); len(events) > 0 {
		f.t.Errorf("events were recorded again: %q", events)
	}
}
