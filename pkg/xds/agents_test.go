package xds

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/test/wait"
)

func TestAgentStreams(t *testing.T) {
	authority := must(pki.NewAuthority(time.Hour, time.Now()))
	id := pki.Identity{Namespace: "a", Name: "gw", UID: "1"}
	group := NewProxyGroup(snapshotOf(t, "cluster/a"), History{}, nopObserver{})
	var server Server
	server.Add(id, group)
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(t.Context(), listener, func() *pki.Authority { return authority }) }()
	dial := func(protocols ...string) *grpc.ClientConn {
		held, _, err := authority.Refresh(pki.Credentials{}, id, time.Now())
		config := must(must(held, err).ClientConfig())
		config.NextProtos = protocols
		conn := must(grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(credentials.NewTLS(config)), grpc.WithNoProxy()))
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	current := dial(pki.AgentProtocol, "h2")

	for node, conn := range map[string]*grpc.ClientConn{"old": dial("h2"), "new": current} {
		stream := must(discoveryv3.NewAggregatedDiscoveryServiceClient(conn).DeltaAggregatedResources(t.Context()))
		_ = stream.Send(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: typeURLs[clusters], Node: &corev3.Node{Id: node}})
		must(stream.Recv())
	}
	if old := group.State().OldAgents; !slices.Equal(old, []string{"old"}) {
		t.Errorf("the old agents are %v", old)
	}

	follower := must(Follow(t.Context(), current))
	replicas := make(chan int)
	go func() { _ = follower.Receive(func(settings AgentSettings) { replicas <- settings.Replicas }) }()
	for want := range 3 {
		group.SetAgentSettings(AgentSettings{Replicas: want})
		for got := <-replicas; got != want; got = <-replicas {
		}
	}

	t.Log("a report is cut to size, and ends with its stream")
	finding := proxypod.Finding{ID: "id", Problem: strings.Repeat("x", 1000)}
	if err := follower.Send(proxypod.Report{Pod: "new", Findings: slices.Repeat([]proxypod.Finding{finding}, 2000)}); err != nil {
		t.Fatal(err)
	}
	wait.For(t, func() error {
		findings := group.Reports()["new"].Findings
		return wait.That(len(findings) == maxFindings && len(findings[0].Problem) == maxProblemBytes, "there are %d findings", len(findings))
	})
	_ = current.Close()
	wait.For(t, func() error { return wait.That(len(group.Reports()) == 0, "%.100s", fmt.Sprint(group.Reports())) })
}

func TestARestartedAgentIsKnownByItsNewestStream(t *testing.T) {
	group := &ProxyGroup{agents: map[*agentStream]struct{}{}}
	for i := range 20 {
		report := proxypod.Report{Pod: "a", Findings: []proxypod.Finding{{ID: fmt.Sprint(i)}}}
		group.addAgent(&agentStream{opened: time.Unix(int64(i), 0), report: report})
		if got := group.Reports()["a"].Findings[0].ID; got != fmt.Sprint(i) {
			t.Fatalf("the report is that of stream %s, want %d", got, i)
		}
	}
}
