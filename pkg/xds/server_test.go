package xds

import (
	"crypto/tls"
	"net"
	"testing"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"gatehouse.dev/gatehouse/pkg/pki"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestIdentityComesFromTheCertificate(t *testing.T) {
	authority := must(pki.NewAuthority(time.Hour, time.Now().Add(-2*time.Hour)))
	foreign := must(pki.NewAuthority(time.Hour, time.Now()))
	mine := pki.Identity{Namespace: "a", Name: "gw", UID: "1"}
	theirs := pki.Identity{Namespace: "b", Name: "gw", UID: "2"}
	var server Server
	server.Add(mine, NewProxyGroup(snapshotOf(t, "cluster/mine"), History{}, nopObserver{}))
	server.Add(theirs, NewProxyGroup(snapshotOf(t, "cluster/theirs"), History{}, nopObserver{}))
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(t.Context(), listener, func() *pki.Authority { return authority }) }()

	holding := func(issuer *pki.Authority, id pki.Identity, issued time.Time) *tls.Config {
		held, _, err := issuer.Refresh(pki.Credentials{}, id, issued)
		held.Bundle = authority.Bundle()
		return must(must(held, err).ClientConfig())
	}
	dial := func(transport credentials.TransportCredentials) discoveryv3.AggregatedDiscoveryServiceClient {
		conn := must(grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(transport), grpc.WithNoProxy()))
		t.Cleanup(func() { _ = conn.Close() })
		return discoveryv3.NewAggregatedDiscoveryServiceClient(conn)
	}
	// Every client names the other instance in its node ID.
	first := &discoveryv3.DeltaDiscoveryRequest{TypeUrl: typeURLs[clusters], Node: &corev3.Node{Id: "b/gw", Cluster: "b/gw"}}

	client := dial(credentials.NewTLS(holding(authority, mine, time.Now())))
	stream := must(client.DeltaAggregatedResources(t.Context()))
	_ = stream.Send(first)
	if got := must(stream.Recv()).GetResources(); len(got) != 1 || got[0].GetName() != "mine" {
		t.Errorf("got %v", got)
	}
	if _, err := must(client.StreamAggregatedResources(t.Context())).Recv(); status.Code(err) != codes.Unimplemented {
		t.Errorf("the state-of-the-world method: %v", err)
	}
	server.Remove(mine)
	if _, err := stream.Recv(); status.Code(err) != codes.NotFound {
		t.Errorf("the stream of a removed instance: %v", err)
	}

	anonymous := holding(authority, theirs, time.Now())
	anonymous.Certificates = nil
	for name, transport := range map[string]credentials.TransportCredentials{
		"no TLS":                insecure.NewCredentials(),
		"no certificate":        credentials.NewTLS(anonymous),
		"another CA's":          credentials.NewTLS(holding(foreign, theirs, time.Now())),
		"an expired one":        credentials.NewTLS(holding(authority, theirs, time.Now().Add(-2*time.Hour))),
		"an earlier instance's": credentials.NewTLS(holding(authority, pki.Identity{Namespace: "b", Name: "gw", UID: "0"}, time.Now())),
		"a removed instance's":  credentials.NewTLS(holding(authority, mine, time.Now())),
	} {
		stream, err := dial(transport).DeltaAggregatedResources(t.Context())
		if err == nil {
			_ = stream.Send(first)
			_, err = stream.Recv()
		}
		if status.Code(err) != codes.Unavailable {
			t.Errorf("%s: want a failed handshake, have %v", name, err)
		}
	}
}
