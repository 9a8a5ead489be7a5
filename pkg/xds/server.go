package xds

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"gatehouse.dev/gatehouse/pkg/pki"
)

// A Server serves many instances over mutual TLS. A client receives only the configuration of the instance that its certificate
// names. The zero value is ready to use.
type Server struct {
	// Endpoints provides the live endpoints. If it is nil, those in the snapshots are served.
	Endpoints *Endpoints

	mu     sync.RWMutex
	groups map[pki.Identity]*ProxyGroup
}

// Add starts serving a ProxyGroup to the proxies with the given identity.
func (s *Server) Add(id pki.Identity, group *ProxyGroup) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.groups == nil {
		s.groups = map[pki.Identity]*ProxyGroup{}
	}
	group.instance = id
	s.groups[id] = group
}

// Remove stops serving an identity and ends its streams. Its proxies keep their configuration.
func (s *Server) Remove(id pki.Identity) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if group := s.groups[id]; group != nil {
		close(group.closed)
		delete(s.groups, id)
	}
}

// Serve accepts connections until the context ends. The TLS handshake fails for an instance that has not been added, so its agents
// behave as if there were no operator and never receive a partial configuration.
func (s *Server) Serve(ctx context.Context, listener net.Listener, authority func() *pki.Authority) error {
	config := pki.ServerConfig(authority, func(id pki.Identity) error {
		_, err := s.lookup(id)
		return err
	})
	server := newServer(&service{find: s.groupOfPeer, endpoints: s.Endpoints}, grpc.Creds(closableCredentials{credentials.NewTLS(config)}))
	registerAgentService(server, s.groupOfPeer)
	return run(ctx, server, listener)
}

func (s *Server) lookup(id pki.Identity) (*ProxyGroup, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if group := s.groups[id]; group != nil {
		return group, nil
	}
	return nil, fmt.Errorf("instance %s/%s with UID %s is not served here", id.Namespace, id.Name, id.UID)
}

func (s *Server) groupOfPeer(ctx context.Context) (*ProxyGroup, error) {
	client, ok := peer.FromContext(ctx)
	if !ok {
		return nil, errors.New("the request has no peer information")
	}
	info, _ := client.AuthInfo.(credentials.TLSInfo)
	id, err := pki.PeerIdentity(info.State)
	if err != nil {
		return nil, err
	}
	group, err := s.lookup(id)
	// A connection keeps its identity. Its pod may have a new one, if another instance has adopted it.
	if address, closable := client.Addr.(closableAddress); err != nil && closable {
		_ = address.conn.Close()
	}
	return group, err
}

// hasOldAgent reports whether a stream comes through the agent of release v0.1.0.
func hasOldAgent(ctx context.Context) bool {
	client, ok := peer.FromContext(ctx)
	if !ok {
		return false
	}
	info, hasTLS := client.AuthInfo.(credentials.TLSInfo)
	return hasTLS && info.State.NegotiatedProtocol != pki.AgentProtocol
}

func serve(ctx context.Context, listener net.Listener, service adsServer) error {
	return run(ctx, newServer(service), listener)
}

func newServer(service adsServer, options ...grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(append(options,
		// Envoy pings every 5 seconds. By default, gRPC closes a connection that pings so often.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 10 * time.Second, Timeout: 5 * time.Second, MaxConnectionIdle: time.Minute}),
		grpc.ConnectionTimeout(10*time.Second),
		grpc.MaxConcurrentStreams(4),
		grpc.ReadBufferSize(4<<10),
	)...)
	discoveryv3.RegisterAggregatedDiscoveryServiceServer(server, service)
	return server
}

func run(ctx context.Context, server *grpc.Server, listener net.Listener) error {
	// Streams never end by themselves, so a graceful stop would wait forever.
	defer context.AfterFunc(ctx, server.Stop)()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

type adsServer = discoveryv3.AggregatedDiscoveryServiceServer

type service struct {
	discoveryv3.UnimplementedAggregatedDiscoveryServiceServer
	find      func(context.Context) (*ProxyGroup, error)
	endpoints *Endpoints
}

func (s *service) DeltaAggregatedResources(stream stream) error {
	group, err := s.find(stream.Context())
	if err != nil {
		return status.Error(codes.PermissionDenied, err.Error())
	}
	return group.serve(stream, s.endpoints)
}
