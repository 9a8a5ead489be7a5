//go:build envoy

package envoy_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

// socketDirAnnotation, on any of a test's objects, names the socket directory of the rig that serves them.
const socketDirAnnotation = "test/socket-dir"

// withSocketDir points the Envoy clusters of the agent's sockets at the rig's agent. As built, they have the paths in a pod.
func withSocketDir(c *objects.Cluster, resources envoy.Resources) envoy.Resources {
	clusters := resources["type.googleapis.com/envoy.config.cluster.v3.Cluster"]
	for name, packed := range clusters {
		if !strings.HasPrefix(name, "gatehouse-") {
			continue
		}
		i := slices.IndexFunc(c.Objects, func(object metav1.Object) bool { return object.GetAnnotations()[socketDirAnnotation] != "" })
		if i < 0 {
			panic("objects that use the agent need the annotation " + socketDirAnnotation)
		}
		cluster := must(packed.UnmarshalNew()).(*clusterv3.Cluster)
		socket := cluster.GetLoadAssignment().GetEndpoints()[0].GetLbEndpoints()[0].GetEndpoint().GetAddress().GetPipe()
		socket.Path = filepath.Join(c.Objects[i].GetAnnotations()[socketDirAnnotation], filepath.Base(socket.GetPath()))
		clusters[name] = &anypb.Any{TypeUrl: packed.GetTypeUrl(), Value: must(proto.MarshalOptions{Deterministic: true}.Marshal(cluster))}
	}
	return resources
}

// follow gives the agent the settings, as the operator does: the file tells it to connect, and the stream has the content.
func (r *rig) follow(settings xds.AgentSettings) {
	r.mount("agent", []byte("{}"))
	r.gateway.SetAgentSettings(settings)
}

// awaitFinding waits until the agent reports a problem that contains the text, or a success if that is empty.
func (r *rig) awaitFinding(id, text string) {
	r.t.Helper()
	wait.For(r.t, func() error {
		findings := r.gateway.Reports()["n"].Findings
		for _, f := range findings {
			if f.ID == id && strings.Contains(f.Problem, text) && (f.Problem == "") == (text == "") {
				return nil
			}
		}
		return fmt.Errorf("no finding for %s with %q in %+v", id, text, findings)
	})
}
