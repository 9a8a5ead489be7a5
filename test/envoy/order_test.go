//go:build envoy

package envoy_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/wait"
)

// backend starts a server that responds with the request's path.
func backend(t *testing.T) int {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) }))
	t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port
}

// routingTo returns a snapshot with the rig's listener and one route to an Envoy cluster of the given name.
func (r *rig) routingTo(cluster string, port int, connectTimeout string) *xds.Snapshot {
	resources := r.build("")
	put := func(name string, message proto.Message, format string, args ...any) {
		if err := protojson.Unmarshal(fmt.Appendf(nil, format, args...), message); err != nil {
			r.t.Fatal(err)
		}
		packed := must(anypb.New(message))
		resources[packed.GetTypeUrl()] = map[string]*anypb.Any{name: packed}
	}
	routes := fmt.Sprint("port-", r.port)
	put(routes, &routev3.RouteConfiguration{},
		`{"name":%q,"virtualHosts":[{"name":"all","domains":["*"],"routes":[{"match":{"prefix":"/"},"route":{"cluster":%q}}]}]}`, routes, cluster)
	put(cluster, &clusterv3.Cluster{},
		`{"name":%q,"type":"EDS","connectTimeout":%q,"edsClusterConfig":{"edsConfig":{"ads":{},"initialFetchTimeout":"0s"}}}`, cluster, connectTimeout)
	put(cluster, &endpointv3.ClusterLoadAssignment{},
		`{"clusterName":%q,"endpoints":[{"lbEndpoints":[{"endpoint":{"address":{"socketAddress":{"address":"127.0.0.1","portValue":%d}}}}]}]}`, cluster, port)
	return must(xds.NewSnapshot(resources))
}

func TestMovingARouteUnderLoadGivesNo503(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	ports := []int{backend(t), backend(t)}
	r.startOperator(r.messageSnapshot("/"))
	r.startProxy()
	r.awaitResponse(r.port, "/", "200 /")

	var clients sync.WaitGroup
	var done atomic.Bool
	var sent atomic.Int64
	defer clients.Wait()
	defer done.Store(true)
	for range 4 {
		clients.Go(func() {
			for deadline := time.Now().Add(2 * time.Minute); !done.Load() && time.Now().Before(deadline); sent.Add(1) {
				if got := r.get(r.port, "/"); got != "200 /" {
					t.Errorf("got %q", got)
					return
				}
			}
		})
	}
	for move := range 300 {
		// Every third update is superseded before it is acknowledged. Every fifth changes an existing Envoy cluster.
		r.gateway.Publish(r.routingTo(fmt.Sprint("backend-", move), ports[move%2], "1s"))
		if move%3 == 0 {
			continue
		}
		r.awaitAcknowledged()
		if move%5 == 0 {
			r.gateway.Publish(r.routingTo(fmt.Sprint("backend-", move), ports[move%2], "2s"))
			r.awaitAcknowledged()
		}
	}
	wait.For(t, func() error {
		clusters := r.stats(`membership_total{envoy_cluster_name="backend-`)
		return wait.That(len(clusters) == 1 && strings.Contains(clusters[0], "backend-299"), "Envoy holds %v", clusters)
	})
	t.Logf("%d requests", sent.Load())
}
