package xds

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/types/known/anypb"
)

var kindNames = []string{"cluster", "endpoints", "secret", "listener", "route"}

// snapshotOf takes resources as "kind/name=content".
func snapshotOf(t testing.TB, specs ...string) *Snapshot {
	t.Helper()
	resources := map[string]map[string]*anypb.Any{}
	for _, spec := range specs {
		kindName, rest, _ := strings.Cut(spec, "/")
		name, content, _ := strings.Cut(rest, "=")
		typeURL := typeURLs[slices.Index(kindNames, kindName)]
		if resources[typeURL] == nil {
			resources[typeURL] = map[string]*anypb.Any{}
		}
		resources[typeURL][name] = &anypb.Any{TypeUrl: typeURL, Value: []byte(content)}
	}
	snapshot, err := NewSnapshot(resources)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func routedTo(t testing.TB, backend string) *Snapshot {
	return snapshotOf(t, "cluster/"+backend, "endpoints/"+backend, "listener/l", "route/r="+backend)
}

type nopObserver struct{}

func (nopObserver) Changed()                   {}
func (nopObserver) Connected(int)              {}
func (nopObserver) Acknowledged(time.Duration) {}
func (nopObserver) Rejected()                  {}

// A fakeProxy acts as Envoy in one session, one request at a time.
type fakeProxy struct {
	t       *testing.T
	group   *ProxyGroup
	session *session
	proxy   proxy
	now     time.Time
}

func connect(t *testing.T, g *ProxyGroup, node string) *fakeProxy {
	s := &fakeProxy{t: t, group: g, now: time.Now(), session: &session{node: node, opened: time.Now()}}
	if err := g.addSession(s.session); err != nil {
		t.Fatal(err)
	}
	return s
}

// step sends a request, or wakes the session if it is nil, and checks the responses. want looks like "cluster +a -b; route +r".
func (s *fakeProxy) step(request *discoveryv3.DeltaDiscoveryRequest, want string) {
	s.t.Helper()
	if err := s.group.step(s.session, &s.proxy, request, s.now); err != nil {
		s.t.Fatal(err)
	}
	var sent []string
	for _, response := range s.proxy.outbox {
		text := kindNames[slices.Index(typeURLs[:], response.GetTypeUrl())]
		for _, resource := range response.GetResources() {
			text += " +" + resource.GetName()
		}
		for _, name := range response.GetRemovedResources() {
			text += " -" + name
		}
		sent = append(sent, text)
	}
	s.proxy.outbox = nil
	if got := strings.Join(sent, "; "); got != want {
		s.t.Fatalf("sent %q, want %q", got, want)
	}
}

func (s *fakeProxy) subscribe(k kind, name, want string) {
	s.t.Helper()
	s.step(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: typeURLs[k], ResourceNamesSubscribe: strings.Fields(name)}, want)
}

func (s *fakeProxy) ack(k kind, want string) {
	s.t.Helper()
	s.step(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: typeURLs[k], ResponseNonce: s.proxy.watches[k].pending.GetNonce()}, want)
}

func (s *fakeProxy) nack(k kind, want string) {
	s.t.Helper()
	s.step(&discoveryv3.DeltaDiscoveryRequest{
		TypeUrl: typeURLs[k], ResponseNonce: s.proxy.watches[k].pending.GetNonce(), ErrorDetail: &status.Status{Message: "no good"},
	}, want)
}

// start brings a new proxy to a snapshot with the one cluster "a".
func start(t *testing.T, g *ProxyGroup, node string) *fakeProxy {
	t.Helper()
	s := connect(t, g, node)
	s.subscribe(clusters, "", "cluster +a")
	s.subscribe(endpoints, "a", "endpoints +a")
	s.ack(endpoints, "")
	s.ack(clusters, "")
	s.subscribe(listeners, "", "listener +l")
	s.ack(listeners, "")
	s.subscribe(routes, "r", "route +r")
	s.ack(routes, "cluster +gatehouse-configured")
	s.ack(clusters, "")
	return s
}

func wantState(t *testing.T, g *ProxyGroup, want string) {
	t.Helper()
	state := g.State()
	if got := fmt.Sprintf("%v %q rolledBack=%v", state.Proxies, state.Rejection, state.RolledBack); got != want {
		t.Errorf("state is %s, want %s", got, want)
	}
}

func TestClustersAreAddedFirstAndRemovedLast(t *testing.T) {
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := start(t, g, "quick")
	slow := start(t, g, "slow")
	wantState(t, g, `map[quick:true slow:true] "" rolledBack=false`)

	g.Publish(routedTo(t, "b"))
	wantState(t, g, `map[quick:false slow:false] "" rolledBack=false`)
	slow.step(nil, "cluster +b")
	s.step(nil, "cluster +b")
	s.ack(clusters, "") // The route waits for the endpoints, which Envoy has not subscribed to yet.
	s.subscribe(endpoints, "b", "endpoints +b")
	s.ack(endpoints, "route +r")
	s.ack(routes, "cluster -a")
	s.ack(clusters, "")
	wantState(t, g, `map[quick:true slow:false] "" rolledBack=false`)
}

func TestAChangedClusterGetsItsEndpointsAgain(t *testing.T) {
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := start(t, g, "p")
	g.Publish(snapshotOf(t, "cluster/a=changed", "endpoints/a", "listener/l", "route/r=a"))
	s.step(nil, "cluster +a; endpoints +a")
	s.ack(endpoints, "")
	s.ack(clusters, "")

	g.Publish(snapshotOf(t, "cluster/a=changed", "endpoints/a=moved", "listener/l", "route/r=a"))
	s.step(nil, "endpoints +a")
}

func TestAStartedUpdateIsFinishedBeforeTheNext(t *testing.T) {
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := start(t, g, "p")
	started := routedTo(t, "b")
	g.Publish(started)
	s.step(nil, "cluster +b")
	g.Publish(routedTo(t, "skipped"))
	s.subscribe(endpoints, "b", "endpoints +b")
	s.ack(endpoints, "")
	g.Publish(routedTo(t, "c"))
	s.ack(clusters, "route +r")
	s.ack(routes, "cluster -a")
	s.ack(clusters, "cluster +c")
	if g.State().Good != started {
		t.Error("the finished update is not the last good one")
	}
	wantState(t, g, `map[p:false] "" rolledBack=false`)
}

func TestAnUpdateThatCannotFinishDoesNotHoldUpTheNext(t *testing.T) {
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := start(t, g, "p")
	g.Publish(snapshotOf(t, "cluster/a", "endpoints/a", "listener/l", "route/r=a", "secret/never-requested"))
	s.step(nil, "")
	g.Publish(withRoute(t, "next"))
	s.step(nil, "route +r")
}

func TestARolledBackClusterIsNotLeftWarming(t *testing.T) {
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := start(t, g, "p")
	other := start(t, g, "q")
	g.Publish(routedTo(t, "b"))
	s.step(nil, "cluster +b")
	other.step(nil, "cluster +b")
	other.nack(clusters, "cluster -b")
	s.subscribe(endpoints, "b", "endpoints -b")
	s.ack(endpoints, "")
	s.ack(clusters, "cluster -b")
}

func TestInitialResourceVersionsCountAsAcknowledged(t *testing.T) {
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	before := start(t, g, "p")
	restarted := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := connect(t, restarted, "p")
	for k, names := range map[kind][]string{clusters: nil, endpoints: {"a"}, listeners: nil, routes: {"r"}} {
		s.step(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: typeURLs[k], ResourceNamesSubscribe: names, InitialResourceVersions: before.proxy.watches[k].acked}, "")
	}
	wantState(t, restarted, `map[p:true] "" rolledBack=false`)

	// Only the newest stream of a pod counts.
	connect(t, restarted, "p").session.opened = time.Now().Add(time.Second)
	wantState(t, restarted, `map[p:false] "" rolledBack=false`)
}

func TestRejectionRollsEveryProxyBack(t *testing.T) {
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := start(t, g, "p")
	other := start(t, g, "q")
	g.Publish(snapshotOf(t, "cluster/a", "endpoints/a", "listener/l=bad", "listener/extra", "route/r=new"))
	s.step(nil, "listener +extra +l; route +r")
	s.ack(routes, "")
	// Envoy may have opened the other listener, and it has applied the route.
	s.nack(listeners, "listener +l -extra; route +r")
	s.ack(listeners, "")
	s.ack(routes, "")
	other.step(nil, "")
	start(t, g, "new")
	wantState(t, g, `map[new:false p:false q:false] "no good" rolledBack=true`)
}

func TestAProxyThatAloneRejectsRollsNoOtherBack(t *testing.T) {
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := start(t, g, "p")
	odd := start(t, g, "odd")
	g.Publish(snapshotOf(t, "cluster/a", "endpoints/a", "listener/l", "route/r=new"))
	s.step(nil, "route +r")
	s.ack(routes, "")
	odd.step(nil, "route +r")
	odd.nack(routes, "route +r")
	odd.nack(routes, "") // It has rejected its fallback too, so it is sent nothing more.
	s.step(nil, "")
	wantState(t, g, `map[odd:false p:true] "no good" rolledBack=false`)
	g.removeSession(odd.session)
	wantState(t, g, `map[p:true] "" rolledBack=false`)
}

func TestARetrySendsARejectedSnapshotAgain(t *testing.T) {
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := start(t, g, "n")
	g.Publish(snapshotOf(t, "cluster/a", "endpoints/a", "listener/l", "route/r=bad"))
	s.step(nil, "route +r")
	s.nack(routes, "route +r")
	s.ack(routes, "")
	g.Retry()
	s.step(nil, "route +r")
	s.ack(routes, "")
	wantState(t, g, `map[n:true] "" rolledBack=false`)
}

func TestSubscribedNamesAreLimited(t *testing.T) {
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	subscribe := func(names ...string) error {
		s := connect(t, g, "n")
		return g.step(s.session, &s.proxy, &discoveryv3.DeltaDiscoveryRequest{TypeUrl: typeURLs[routes], ResourceNamesSubscribe: names}, s.now)
	}
	var many []string
	for i := range 60_000 {
		many = append(many, fmt.Sprint(i))
	}
	long := subscribe(strings.Repeat("x", 513))
	first := subscribe(many...)
	second := subscribe(many...)
	modest := subscribe("r")
	if long == nil || first != nil || second == nil || modest != nil {
		t.Errorf("a long name: %v; many names: %v; as many again: %v; the real one: %v", long, first, second, modest)
	}
}

// Envoy removes listeners before it adds the one that it rejects.
func TestARollbackRestoresWhatARejectedUpdateRemoved(t *testing.T) {
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := start(t, g, "p")
	g.Publish(snapshotOf(t, "cluster/a", "endpoints/a", "listener/bad=bad", "route/r=a"))
	s.step(nil, "listener +bad -l")
	s.nack(listeners, "listener +l -bad")
	s.ack(listeners, "")

	g.Publish(routedTo(t, "a"))
	s.step(nil, "")
	wantState(t, g, `map[p:true] "" rolledBack=false`)
}
