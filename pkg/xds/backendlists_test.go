package xds

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/backendlist"
)

// listSnapshot returns a snapshot whose Envoy cluster "a" has the list of backends.
func listSnapshot(list string) *Snapshot {
	assignment := assignmentAt()
	assignment.NamedEndpoints = map[string]*endpointv3.Endpoint{backendlist.Key: {Hostname: list}}
	return must(NewSnapshot(map[string]map[string]*anypb.Any{
		typeURLs[clusters]:  {"a": must(anypb.New(&clusterv3.Cluster{Name: "a"}))},
		typeURLs[endpoints]: {"a": must(anypb.New(assignment))},
	}))
}

func subscriptionWith(version string) *discoveryv3.DeltaDiscoveryRequest {
	request := &discoveryv3.DeltaDiscoveryRequest{TypeUrl: typeURLs[endpoints], ResourceNamesSubscribe: []string{"a"}}
	if version != "" {
		request.InitialResourceVersions = map[string]string{"a": version}
	}
	return request
}

// connectWithPods connects a proxy to an operator that knows the endpoints of the backends in pods.
func connectWithPods(t *testing.T, list string, pods map[string][]string) (*fakeProxy, *Endpoints) {
	s := connect(t, NewProxyGroup(listSnapshot(list), History{}, nopObserver{}), "n")
	live := NewEndpoints(func(backend string) *anypb.Any {
		if hosts, known := pods[backend]; known {
			return must(anypb.New(assignmentAt(hosts...)))
		}
		return nil
	}, strings.Clone)
	s.proxy.live = live.newWatcher(func() {})
	return s, live
}

func TestAListFollowsEachOfItsBackends(t *testing.T) {
	pods := map[string][]string{"x": {"10.1.0.1"}}
	s, live := connectWithPods(t, "1,x,10.0.0.1:80;2,y,10.0.0.2:80;", pods)
	s.step(subscriptionWith(""), "endpoints +a")
	wantEndpoints(t, s.proxy.watches[endpoints].pending, "a: 10.0.0.2:80 10.1.0.1:80")
	s.wantAddressInVersion("1,,10.0.0.1:80;2,,10.0.0.2:80;")
	s.ack(endpoints, "")

	pods["y"] = nil
	live.Changed("y")
	s.step(nil, "endpoints +a")
	wantEndpoints(t, s.proxy.watches[endpoints].pending, "a: 10.1.0.1:80 127.0.0.1:0")
}

func TestTheVersionOfTheLongestListIsAccepted(t *testing.T) {
	list := strings.Repeat(fmt.Sprintf("1000000,x,%s.:65535;", strings.Repeat("a", 253)), 16)
	s, _ := connectWithPods(t, list, nil)
	s.step(subscriptionWith(""), "endpoints +a")
	version := s.proxy.watches[endpoints].pending.GetResources()[0].GetVersion()
	s, _ = connectWithPods(t, list, nil)
	s.step(subscriptionWith(version), "")
}

func TestAnUnresolvedNameKeepsItsAddressesAndDelaysNothing(t *testing.T) {
	const list = "1,a,a.example.com.:80;"
	for version, want := range map[string]string{"": "endpoints +a", "old@1,,b.example.com.:80;": "endpoints +a"} {
		s, _ := connectWithPods(t, list, nil)
		s.step(subscriptionWith(version), want)
		wantEndpoints(t, s.proxy.watches[endpoints].pending, "a:")
	}

	pods := map[string][]string{}
	s, live := connectWithPods(t, list, pods)
	s.step(subscriptionWith("old@1,,a.example.com.:80;"), "")
	pods["a"] = []string{"192.0.2.1"}
	live.Changed("a")
	s.step(nil, "endpoints +a")
	wantEndpoints(t, s.proxy.watches[endpoints].pending, "a: 192.0.2.1:80")
}

// mixedDNS resolves every name to one address that may be dialled and two that may not.
type mixedDNS struct{}

func (mixedDNS) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("169.254.77.1")}, nil
}

func TestTheAgentResolvesNamesAndDropsLocalAddresses(t *testing.T) {
	server := OutageServer{Resolver: mixedDNS{}, RefreshInterval: time.Hour, Logger: slog.New(slog.DiscardHandler)}
	serveSaved := func(snapshot *Snapshot) func(context.Context, net.Listener) error {
		return func(ctx context.Context, listener net.Listener) error {
			return server.ServeSaved(ctx, NewProxyGroup(snapshot.Standalone(), History{}, nopObserver{}), listener)
		}
	}
	for name, c := range map[string]struct {
		serve         func(context.Context, net.Listener) error
		version, want string
	}{
		"an outage":                {server.Serve, "old@1,,a.example.com.:80;1,,10.0.0.1:80;", "a: 10.0.0.1:80 192.0.2.1:80"},
		"a saved external name":    {serveSaved(listSnapshot("1,a,a.example.com.:80;")), "old@1,,a.example.com.:80;", "a: 192.0.2.1:80"},
		"a saved headless Service": {serveSaved(serviceSnapshot("a.ns.svc")), "old@1,,a.ns.svc:80;", "a: 192.0.2.1:80"},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			listener := must(new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"))
			go func() { _ = c.serve(ctx, listener) }()
			conn := must(grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials())))
			defer func() { _ = conn.Close() }()
			stream := must(discoveryv3.NewAggregatedDiscoveryServiceClient(conn).DeltaAggregatedResources(ctx))
			if err := stream.Send(subscriptionWith(c.version)); err != nil {
				t.Fatal(err)
			}
			wantEndpoints(t, must(stream.Recv()), c.want)
		})
	}
}
