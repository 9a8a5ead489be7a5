//go:build envoy

package envoy_test

import (
	"path/filepath"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/test/objects"
)

// socketDirAnnotation, on any of a test's objects, names the socket directory of the rig that serves them.
const socketDirAnnotation = "test/socket-dir"

// withSocketDir points the Envoy cluster for rate limits at the rig's agent. As built, it has the path of the socket in a pod.
func withSocketDir(c *objects.Cluster, resources envoy.Resources) envoy.Resources {
	const name = "gatehouse-limits"
	clusters := resources["type.googleapis.com/envoy.config.cluster.v3.Cluster"]
	if clusters[name] == nil {
		return resources
	}
	for _, object := range c.Objects {
		dir := object.GetAnnotations()[socketDirAnnotation]
		if dir == "" {
			continue
		}
		cluster := must(clusters[name].UnmarshalNew()).(*clusterv3.Cluster)
		socket := cluster.GetLoadAssignment().GetEndpoints()[0].GetLbEndpoints()[0].GetEndpoint().GetAddress().GetPipe()
		socket.Path = filepath.Join(dir, filepath.Base(socket.GetPath()))
		clusters[name] = &anypb.Any{TypeUrl: clusters[name].GetTypeUrl(), Value: must(proto.MarshalOptions{Deterministic: true}.Marshal(cluster))}
		return resources
	}
	panic("objects with a rate limit need the annotation " + socketDirAnnotation)
}
