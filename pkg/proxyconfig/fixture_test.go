package proxyconfig

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/fakeproxy"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	testID    = pki.Identity{Namespace: "ns", Name: "gw", UID: "uid-1"}
	testGrant = model.Grant{FromKind: "HTTPRoute", FromNamespace: "ns", ToKind: "Service", ToNamespace: "other", ToName: "web"}
	unknown   = Source{Problem: "a Secret cannot be read"}
)

// route returns the route of an HTTPRoute with the name, which forwards /name to the Service ns/web.
func route(name string, edits ...func(*model.Rule)) model.Route {
	rule := &model.Rule{Name: "HTTPRoute/ns/" + name + "/0", Destinations: destinationIn("ns")}
	for _, edit := range edits {
		edit(rule)
	}
	return model.Route{Match: &model.Match{Path: model.Text{Kind: model.Exact, Value: "/" + name}}, Rule: rule}
}

func destinationIn(namespace string) []model.Destination {
	name := model.BackendName{ServicePort: model.ServicePort{Namespace: namespace, Name: "web", Port: 80}}
	return []model.Destination{{Backend: &model.Backend{Name: name, Address: netip.MustParseAddrPort("10.0.0.1:80")}, Weight: 1}}
}

func unsupported(rule *model.Rule) {
	rule.Headers.Request.Set = []model.Header{{Name: "x-test", Value: fakeproxy.Unsupported}}
}

func needsGrant(rule *model.Rule) {
	rule.Destinations = destinationIn(testGrant.ToNamespace)
	rule.Grants = []model.Grant{testGrant}
}

func basicAuth(rule *model.Rule) {
	rule.Guards = &model.AccessPolicy{BasicAuth: &model.BasicAuth{Users: "user:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="}}
}

func apiKey(key model.Secret) func(*model.Rule) {
	return func(rule *model.Rule) {
		rule.Guards = &model.AccessPolicy{APIKey: &model.APIKey{Header: "x-api-key", Clients: []model.Client{{Name: "client", Key: key}}}}
	}
}

func sourceWith(routes ...model.Route) Source {
	port := model.PlainPort(80)
	port.Servers[0].Hosts[0].Routes = routes
	return Source{Kind: SourceGateway, Gateway: &GatewaySource{Gateway: "edge", Ports: []model.Port{port}}}
}

type fakeResolver struct {
	withdrawn atomic.Bool

	mu sync.Mutex
	// addresses is nil while the endpoints are not known.
	addresses []netip.AddrPort
}

func (r *fakeResolver) Permits(model.Grant) bool { return !r.withdrawn.Load() }

func (r *fakeResolver) Addresses(model.ServicePort) ([]netip.AddrPort, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.addresses, r.addresses != nil
}

// A fixture plays the instance controller's part for one instance. It must be used in a synctest bubble.
type fixture struct {
	t         *testing.T
	authority *pki.Authority
	resolver  *fakeResolver
	options   Options

	// These belong to the current leader.
	store      *Store
	registry   *prometheus.Registry
	network    *fakeproxy.Network
	stop       context.CancelFunc
	syncNeeded atomic.Bool

	// in outlasts a failover, as the instance's status and Secret do.
	in     Input
	result Result
}

// runFixture runs a test in a bubble, with a leader that has not synced yet.
func runFixture(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{
			t:         t,
			authority: must(pki.NewAuthority(time.Hour, time.Now())),
			resolver:  &fakeResolver{},
			options:   Options{MaxSavedBytes: 1 << 20},
			stop:      func() {},
			in:        Input{ID: testID, Families: model.Families{IPv4: true}},
		}
		f.newLeader()
		test(t, f)
	})
}

// newLeader ends every stream, and replaces the store by an empty one.
func (f *fixture) newLeader() {
	f.stop()
	synctest.Wait()
	f.registry = prometheus.NewRegistry()
	options := f.options
	options.Server = &xds.Server{}
	options.Metrics = f.registry
	f.store = NewStore(options)
	f.store.SetResolver(f.resolver)
	f.store.OnSyncNeeded(func(types.NamespacedName, bool) { f.syncNeeded.Store(true) })
	ctx, stop := context.WithCancel(f.t.Context())
	f.stop = stop
	f.network = fakeproxy.Serve(ctx, f.t, options.Server, f.authority)
}

// sync calls Sync, and then settles.
func (f *fixture) sync() {
	f.t.Helper()
	f.syncNeeded.Store(true)
	f.settle()
}

// settle syncs for as long as the store asks for it.
func (f *fixture) settle() {
	f.t.Helper()
	for range 60 {
		synctest.Wait()
		if !f.syncNeeded.Swap(false) {
			return
		}
		f.result = f.store.Sync(f.in)
		stored := &f.in.Stored
		stored.Version = f.result.Delivery.Version
		stored.Rejection = f.result.Delivery.Rejection
		stored.Crash = f.result.Delivery.Crash
		stored.SavedIsOutdated = !f.result.Saved.Current
		stored.Acknowledged = f.result.State.Phase == Applied
		if saved := f.result.Saved; saved.Data != nil || saved.Remove {
			stored.SavedConfig = saved.Data
			stored.SavedHash = saved.Hash
		}
	}
	f.t.Fatal("the store keeps asking for syncs")
}

// advance lets time pass, and then settles.
func (f *fixture) advance(d time.Duration) {
	f.t.Helper()
	time.Sleep(d)
	f.settle()
}

// survive lets the connected proxies survive what they have acknowledged.
func (f *fixture) survive() {
	f.t.Helper()
	f.advance(xds.SurvivalPeriod)
}

func (f *fixture) setRoutes(routes ...model.Route) {
	f.t.Helper()
	f.setSource(sourceWith(routes...))
}

func (f *fixture) setSource(source Source) {
	f.t.Helper()
	f.in.Source = source
	f.sync()
}

func (f *fixture) setHold(reason Reason) {
	f.t.Helper()
	f.in.Hold = reason
	f.sync()
}

func (f *fixture) withdrawGrant() {
	f.t.Helper()
	f.resolver.withdrawn.Store(true)
	f.store.GrantsChanged(testGrant.ToNamespace)
	f.settle()
}

// connect opens a pod's stream, and adds the pod as a ready one if it is new.
func (f *fixture) connect(pod string) *fakeproxy.Proxy {
	f.t.Helper()
	if !slices.ContainsFunc(f.in.Pods, func(p Pod) bool { return p.Name == pod }) {
		f.in.Pods = append(f.in.Pods, Pod{Name: pod, TemplateHash: "template-1", Ready: true})
	}
	proxy, err := f.network.Connect(f.in.ID, pod)
	if err != nil {
		f.t.Fatalf("pod %s cannot connect: %v", pod, err)
	}
	f.sync()
	return proxy
}

// serving returns the proxy of pod "a", which has acknowledged and survived the routes.
func (f *fixture) serving(routes ...model.Route) *fakeproxy.Proxy {
	f.t.Helper()
	f.setRoutes(routes...)
	proxy := f.connect("a")
	f.survive()
	f.wantState(Applied, "")
	return proxy
}

func (f *fixture) wantState(phase Phase, reason Reason) {
	f.t.Helper()
	if state := f.result.State; state.Phase != phase || state.Reason != reason {
		f.t.Fatalf("the state is %s %s, want %s %s; the delivery is %+v", state.Phase, state.Reason, phase, reason, f.result.Delivery)
	}
}

func (f *fixture) wantServed(proxy *fakeproxy.Proxy, want string) {
	f.t.Helper()
	if got := fakeproxy.Paths(f.t, proxy.Resources()); got != want {
		f.t.Errorf("the proxy has %q, want %q", got, want)
	}
}

func (f *fixture) wantSaved(want string) {
	f.t.Helper()
	saved, err := xds.Load(f.in.Stored.SavedConfig)
	if err != nil {
		f.t.Fatalf("nothing usable is saved: %v", err)
	}
	if got := fakeproxy.Paths(f.t, saved.Resources()); got != want {
		f.t.Errorf("the saved configuration has %q, want %q", got, want)
	}
}

func (f *fixture) wantClosedRules(want string) {
	f.t.Helper()
	if got := strings.Join(f.result.State.ClosedRules, " "); got != want {
		f.t.Errorf("the closed rules are %q, want %q", got, want)
	}
}

func (f *fixture) wantNothingServed() {
	f.t.Helper()
	if _, err := f.network.Connect(f.in.ID, "new"); err == nil || f.result.Delivery.Served {
		f.t.Errorf("a configuration is served: %+v", f.result.Delivery)
	}
}
