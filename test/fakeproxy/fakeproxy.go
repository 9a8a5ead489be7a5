// Package fakeproxy simulates Envoy's side of a delta xDS stream, for unit tests that have no Envoy.
// Its connections are in memory, so it works inside a testing/synctest bubble.
package fakeproxy

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	tlsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/tls/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// The type URLs of the resources that a proxy subscribes to.
const (
	Clusters  = "type.googleapis.com/envoy.config.cluster.v3.Cluster"
	Endpoints = "type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment"
	Secrets   = "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret"
	Listeners = "type.googleapis.com/envoy.config.listener.v3.Listener"
	Routes    = "type.googleapis.com/envoy.config.route.v3.RouteConfiguration"
)

// A proxy rejects every response that contains Unsupported, and gives RejectionMessage as the reason.
const (
	Unsupported      = "unsupported-by-this-envoy"
	RejectionMessage = "a field is not supported"
)

// Resources are by type URL and name.
type Resources = map[string]map[string]*anypb.Any

// A Network connects proxies to one xDS server.
type Network struct {
	t         testing.TB
	authority *pki.Authority
	listener  *bufconn.Listener
}

// Serve runs the server until the context ends.
func Serve(ctx context.Context, t testing.TB, server *xds.Server, authority *pki.Authority) *Network {
	listener := bufconn.Listen(1 << 16)
	go func() {
		if err := server.Serve(ctx, listener, func() *pki.Authority { return authority }); err != nil {
			t.Errorf("serving xDS: %v", err)
		}
	}()
	return &Network{t: t, authority: authority, listener: listener}
}

// A Proxy is one simulated Envoy. It starts with no configuration, and does not reconnect.
type Proxy struct {
	t      testing.TB
	stream discoveryv3.AggregatedDiscoveryService_DeltaAggregatedResourcesClient
	conn   *grpc.ClientConn

	mu         sync.Mutex
	resources  Resources
	subscribed map[string]sets.Set[string]
	acceptsAll bool
	stalled    bool
	backlog    []*discoveryv3.DeltaDiscoveryResponse
	rejections int
	ended      bool
}

// Connect opens the stream of one of the instance's pods. It fails if the server does not serve the instance.
func (n *Network) Connect(id pki.Identity, pod string) (*Proxy, error) {
	issued, _, err := n.authority.Refresh(pki.Credentials{}, id, time.Now())
	if err != nil {
		return nil, err
	}
	config, err := issued.ClientConfig()
	if err != nil {
		return nil, err
	}
	dial := func(ctx context.Context, _ string) (net.Conn, error) { return n.listener.DialContext(ctx) }
	conn, err := grpc.NewClient("passthrough:///operator", grpc.WithContextDialer(dial), grpc.WithTransportCredentials(credentials.NewTLS(config)))
	if err != nil {
		return nil, err
	}
	p := &Proxy{t: n.t, conn: conn, resources: Resources{}, subscribed: map[string]sets.Set[string]{}}
	n.t.Cleanup(p.Disconnect)
	p.stream, err = discoveryv3.NewAggregatedDiscoveryServiceClient(conn).DeltaAggregatedResources(n.t.Context())
	if err != nil {
		p.Disconnect()
		return nil, err
	}
	p.send(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: Clusters, Node: &corev3.Node{Id: pod}})
	p.send(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: Listeners})
	go p.receive()
	return p, nil
}

// Disconnect ends the stream.
func (p *Proxy) Disconnect() { _ = p.conn.Close() }

// AcceptAll makes the proxy accept Unsupported too, as another version of Envoy might.
func (p *Proxy) AcceptAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.acceptsAll = true
}

// Stall makes the proxy leave responses unanswered until Resume.
func (p *Proxy) Stall() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stalled = true
}

// Resume undoes Stall.
func (p *Proxy) Resume() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stalled = false
	p.answerBacklog()
}

// Resources returns what the proxy has accepted.
func (p *Proxy) Resources() Resources {
	p.mu.Lock()
	defer p.mu.Unlock()
	resources := Resources{}
	for typeURL, byName := range p.resources {
		resources[typeURL] = maps.Clone(byName)
	}
	return resources
}

// Rejections counts the responses that the proxy has rejected.
func (p *Proxy) Rejections() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.rejections
}

// Ended reports whether the stream has ended.
func (p *Proxy) Ended() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ended
}

// send ignores errors, because receive sees the end of the stream too.
func (p *Proxy) send(request *discoveryv3.DeltaDiscoveryRequest) { _ = p.stream.Send(request) }

func (p *Proxy) receive() {
	for !p.Ended() {
		response, err := p.stream.Recv()
		p.mu.Lock()
		p.ended = err != nil
		if !p.ended {
			p.backlog = append(p.backlog, response)
			p.answerBacklog()
		}
		p.mu.Unlock()
	}
}

func (p *Proxy) answerBacklog() {
	if p.stalled {
		return
	}
	for _, response := range p.backlog {
		p.answer(response)
	}
	p.backlog = nil
}

func (p *Proxy) answer(response *discoveryv3.DeltaDiscoveryResponse) {
	typeURL := response.GetTypeUrl()
	answer := &discoveryv3.DeltaDiscoveryRequest{TypeUrl: typeURL, ResponseNonce: response.GetNonce()}
	unsupported := func(resource *discoveryv3.Resource) bool {
		return bytes.Contains(resource.GetResource().GetValue(), []byte(Unsupported))
	}
	if !p.acceptsAll && slices.ContainsFunc(response.GetResources(), unsupported) {
		p.rejections++
		answer.ErrorDetail = status.New(codes.InvalidArgument, RejectionMessage).Proto()
		p.send(answer)
		return
	}

	if p.resources[typeURL] == nil {
		p.resources[typeURL] = map[string]*anypb.Any{}
	}
	for _, resource := range response.GetResources() {
		p.resources[typeURL][resource.GetName()] = resource.GetResource()
	}
	for _, name := range response.GetRemovedResources() {
		delete(p.resources[typeURL], name)
	}
	p.updateSubscriptions()
	p.send(answer)
}

// updateSubscriptions subscribes to what the clusters and listeners refer to, and drops the rest.
func (p *Proxy) updateSubscriptions() {
	for typeURL, wanted := range p.references() {
		added := sets.List(wanted.Difference(p.subscribed[typeURL]))
		removed := sets.List(p.subscribed[typeURL].Difference(wanted))
		p.subscribed[typeURL] = wanted
		for _, name := range removed {
			delete(p.resources[typeURL], name)
		}
		if len(added)+len(removed) > 0 {
			p.send(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: typeURL, ResourceNamesSubscribe: added, ResourceNamesUnsubscribe: removed})
		}
	}
}

func (p *Proxy) references() map[string]sets.Set[string] {
	names := map[string]sets.Set[string]{Endpoints: {}, Routes: {}, Secrets: {}}
	visit := func(path protopath.Values) error {
		message, ok := path.Index(-1).Value.Interface().(protoreflect.Message)
		if !ok {
			return nil
		}
		switch m := message.Interface().(type) {
		case *clusterv3.Cluster:
			if m.GetType() == clusterv3.Cluster_EDS {
				names[Endpoints].Insert(m.GetName())
			}
		case *hcmv3.Rds:
			names[Routes].Insert(m.GetRouteConfigName())
		case *tlsv3.SdsSecretConfig:
			names[Secrets].Insert(m.GetName())
		}
		return nil
	}
	for _, typeURL := range []string{Clusters, Listeners} {
		for name, resource := range p.resources[typeURL] {
			if err := protorange.Range(resource.ProtoReflect(), visit); err != nil {
				p.t.Errorf("decoding %s: %v", name, err)
			}
		}
	}
	return names
}

// Paths describes the routes that match an exact path, as in "/forwarded /closed=500".
func Paths(t testing.TB, resources Resources) string {
	t.Helper()
	paths := sets.New[string]()
	for name, resource := range resources[Routes] {
		configuration := &routev3.RouteConfiguration{}
		if err := resource.UnmarshalTo(configuration); err != nil {
			t.Fatalf("decoding %s: %v", name, err)
		}
		for _, host := range configuration.GetVirtualHosts() {
			for _, route := range host.GetRoutes() {
				path := route.GetMatch().GetPath()
				switch {
				case path == "":
				case route.GetDirectResponse() != nil:
					paths.Insert(fmt.Sprintf("%s=%d", path, route.GetDirectResponse().GetStatus()))
				default:
					paths.Insert(path)
				}
			}
		}
	}
	return strings.Join(sets.List(paths), " ")
}
