package xds

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

// assignmentAt returns endpoints on port 80 of the hosts.
func assignmentAt(hosts ...string) *endpointv3.ClusterLoadAssignment {
	locality := &endpointv3.LocalityLbEndpoints{}
	for _, host := range hosts {
		socket := &corev3.SocketAddress{Address: host, PortSpecifier: &corev3.SocketAddress_PortValue{PortValue: 80}}
		endpoint := &endpointv3.Endpoint{Address: &corev3.Address{Address: &corev3.Address_SocketAddress{SocketAddress: socket}}}
		locality.LbEndpoints = append(locality.LbEndpoints, &endpointv3.LbEndpoint{
			HostIdentifier: &endpointv3.LbEndpoint_Endpoint{Endpoint: endpoint},
		})
	}
	return &endpointv3.ClusterLoadAssignment{ClusterName: "a", Endpoints: []*endpointv3.LocalityLbEndpoints{locality}}
}

// serviceSnapshot returns a snapshot with the Envoy cluster "a". The host is a cluster IP, a DNS name, or empty.
func serviceSnapshot(host string) *Snapshot {
	byName := map[string]*anypb.Any{"a": must(anypb.New(&clusterv3.Cluster{Name: "a"}))}
	own := assignmentAt()
	if strings.HasSuffix(host, ".svc") {
		byName["a"+proxypod.StandaloneSuffix] = must(anypb.New(&clusterv3.Cluster{Name: "a", LoadAssignment: assignmentAt(host)}))
	} else if host != "" {
		own = assignmentAt(host)
	}
	return must(NewSnapshot(map[string]map[string]*anypb.Any{typeURLs[clusters]: byName, typeURLs[endpoints]: {"a": must(anypb.New(own))}}))
}

// wantEndpoints decodes a response with Envoy's own types. want looks like "a: 10.1.0.1:80 10.0.0.1:80(unchecked); b:".
func wantEndpoints(t *testing.T, response *discoveryv3.DeltaDiscoveryResponse, want string) {
	t.Helper()
	var described []string
	for _, resource := range response.GetResources() {
		var decoded endpointv3.ClusterLoadAssignment
		if err := errors.Join(resource.GetResource().UnmarshalTo(&decoded), decoded.ValidateAll()); err != nil {
			t.Fatal(err)
		}
		text := decoded.GetClusterName() + ":"
		for _, locality := range decoded.GetEndpoints() {
			for _, endpoint := range locality.GetLbEndpoints() {
				socket := endpoint.GetEndpoint().GetAddress().GetSocketAddress()
				text += " " + net.JoinHostPort(socket.GetAddress(), fmt.Sprint(socket.GetPortValue()))
				if endpoint.GetEndpoint().GetHealthCheckConfig().GetDisableActiveHealthCheck() {
					text += "(unchecked)"
				}
			}
		}
		described = append(described, text)
	}
	slices.Sort(described)
	if got := strings.Join(described, "; "); got != want {
		t.Fatalf("got the endpoints %q, want %q", got, want)
	}
}

// reconnectWith connects a proxy that has the Envoy cluster "a", with endpoints of the given version. The Service has one pod.
func reconnectWith(t *testing.T, snapshot *Snapshot, version, want string) *fakeProxy {
	t.Helper()
	s := connect(t, NewProxyGroup(snapshot, History{}, nopObserver{}), "n")
	live := NewEndpoints(func(string) *anypb.Any { return must(anypb.New(assignmentAt("10.1.0.1"))) }, strings.Clone)
	s.proxy.live = live.newWatcher(func() {})
	s.step(&discoveryv3.DeltaDiscoveryRequest{
		TypeUrl:                 typeURLs[endpoints],
		ResourceNamesSubscribe:  []string{"a"},
		InitialResourceVersions: map[string]string{"a": version},
	}, want)
	return s
}

func (s *fakeProxy) wantAddressInVersion(want string) (version string) {
	s.t.Helper()
	version = s.proxy.watches[endpoints].pending.GetResources()[0].GetVersion()
	if _, got, _ := strings.Cut(version, "@"); got != want {
		s.t.Errorf("the version is %q, want the address %q", version, want)
	}
	return version
}

func TestTheVersionOfLiveEndpointsCarriesTheServiceAddress(t *testing.T) {
	for host, want := range map[string]string{"10.0.0.1": "10.0.0.1:80", "fd00::1": "[fd00::1]:80", "a.ns.svc": "a.ns.svc:80", "": ""} {
		s := reconnectWith(t, serviceSnapshot(host), "older", "endpoints +a")
		wantEndpoints(t, s.proxy.watches[endpoints].pending, "a: 10.1.0.1:80")
		version := s.wantAddressInVersion(want)
		reconnectWith(t, serviceSnapshot(host), version, "") // A new leader sends nothing.

		// The Service is re-created in front of the same pod.
		s.ack(endpoints, "")
		s.group.Publish(serviceSnapshot("10.0.0.2"))
		s.step(nil, "endpoints +a")
		s.wantAddressInVersion("10.0.0.2:80")
	}
}

func TestTheClusterIPStaysBesideThePodsUntilTheHandoverEnds(t *testing.T) {
	s := reconnectWith(t, serviceSnapshot("10.0.0.1"), "service@10.0.0.1:80", "endpoints +a")
	wantEndpoints(t, s.proxy.watches[endpoints].pending, "a: 10.1.0.1:80 10.0.0.1:80(unchecked)")
	s.wantAddressInVersion("10.0.0.1:80")
	s.ack(endpoints, "")

	s.proxy.endHandover()
	s.step(nil, "endpoints +a")
	wantEndpoints(t, s.proxy.watches[endpoints].pending, "a: 10.1.0.1:80")
}

func TestTheHandoverDropsAClusterIPThatTheServiceHasLost(t *testing.T) {
	for host, want := range map[string]string{"10.0.0.2": "a: 10.1.0.1:80 10.0.0.2:80(unchecked)", "a.ns.svc": "a: 10.1.0.1:80"} {
		s := reconnectWith(t, serviceSnapshot(host), "service@10.0.0.1:80", "endpoints +a")
		wantEndpoints(t, s.proxy.watches[endpoints].pending, want)
	}
}

// A scriptedResolver answers each lookup with its next list of addresses. An empty list is a failure.
type scriptedResolver chan string

func (r scriptedResolver) LookupNetIP(ctx context.Context, _, host string) (ips []netip.Addr, err error) {
	select {
	case answer := <-r:
		for text := range strings.FieldsSeq(answer) {
			ips = append(ips, netip.MustParseAddr(text))
		}
	case <-ctx.Done():
	}
	if host != "h.ns.svc" || len(ips) == 0 {
		return nil, errors.New("no such host")
	}
	return ips, nil
}

func TestOutageServer(t *testing.T) {
	answers := make(scriptedResolver, 10)
	server := OutageServer{Resolver: answers, RefreshInterval: time.Millisecond, Logger: slog.New(slog.DiscardHandler)}
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(t.Context(), listener) }()
	conn := must(grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy()))
	t.Cleanup(func() { _ = conn.Close() })
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	stream := must(discoveryv3.NewAggregatedDiscoveryServiceClient(conn).DeltaAggregatedResources(ctx))
	send := func(k kind, versions map[string]string) {
		if err := stream.Send(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: typeURLs[k], InitialResourceVersions: versions}); err != nil {
			t.Fatal(err)
		}
	}

	for _, k := range []kind{clusters, listeners, routes, secrets} {
		send(k, map[string]string{"other": "1@10.0.0.9:80"})
	}
	send(endpoints, map[string]string{
		"v4":           "1@10.0.0.1:80",
		"v6":           "1@[fd00::1]:443",
		"headless":     "1@h.ns.svc:8080",
		"switched":     "service@10.0.0.2:80",
		"no address":   "1",
		"invalid port": "1@10.0.0.3:70000",
	})
	wantEndpoints(t, must(stream.Recv()), "v4: 10.0.0.1:80(unchecked); v6: [fd00::1]:443(unchecked)")

	answers <- "10.1.0.2 fd01::2 ::ffff:10.1.0.1"
	wantEndpoints(t, must(stream.Recv()), "headless: 10.1.0.1:8080 10.1.0.2:8080")
	// Neither a failure nor another order changes the endpoints.
	answers <- ""
	answers <- "10.1.0.1 10.1.0.2"
	answers <- "fd01::3"
	wantEndpoints(t, must(stream.Recv()), "headless: [fd01::3]:8080")
}

// A partlySilentDNS answers only for the name "h.ns.svc".
type partlySilentDNS struct{}

func (partlySilentDNS) LookupNetIP(ctx context.Context, _, host string) ([]netip.Addr, error) {
	if host == "h.ns.svc" {
		return []netip.Addr{netip.MustParseAddr("10.1.0.1")}, nil
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

// A recordingStream keeps the responses that it is sent.
type recordingStream struct {
	stream
	ctx       context.Context
	responses []*discoveryv3.DeltaDiscoveryResponse
}

func (r *recordingStream) Context() context.Context { return r.ctx }

func (r *recordingStream) Send(response *discoveryv3.DeltaDiscoveryResponse) error {
	r.responses = append(r.responses, response)
	return nil
}

func TestTheTimeoutsOfHeadlessServicesDoNotAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent := &recordingStream{ctx: t.Context()}
		s := &outageSession{
			OutageServer: OutageServer{Resolver: partlySilentDNS{}, Logger: slog.New(slog.DiscardHandler)},
			stream:       sent,
			versions:     map[string]string{"headless": "1@h.ns.svc:80"},
			unresolved:   map[string]bool{},
		}
		for i := range 100 {
			s.versions[fmt.Sprint(i)] = fmt.Sprintf("1@silent-%d.other.svc:80", i)
		}
		begin := time.Now()
		if err := s.updateHeadless(); err != nil || time.Since(begin) > lookupTimeout {
			t.Fatalf("the update took %s, and its error is %v", time.Since(begin), err)
		}
		wantEndpoints(t, sent.responses[0], "headless: 10.1.0.1:80")
	})
}
