//go:build envoy

package envoy_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/objects"
)

// cluster parses the objects. $PORT becomes the rig's port, and $BACKEND a backendRef to a Service that the handler serves.
func (r *rig) cluster(handler http.HandlerFunc, text string) *objects.Cluster {
	server := httptest.NewServer(handler)
	r.t.Cleanup(server.Close)
	return r.clusterAt(server.Listener, text)
}

func (r *rig) clusterAt(backend net.Listener, text string) *objects.Cluster {
	service := serviceAt("backend", backend)
	c := objects.Parse(strings.NewReplacer("$PORT", fmt.Sprint(r.port), "$BACKEND", fmt.Sprintf("{name: backend, port: %d}", service.Spec.Ports[0].Port)).Replace(text))
	service.Annotations = map[string]string{socketDirAnnotation: r.socketDir}
	c.Add(service)
	return c
}

func serviceAt(name string, listener net.Listener) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.ServiceSpec{ClusterIP: "127.0.0.1", Ports: []corev1.ServicePort{{Port: int32(listener.Addr().(*net.TCPAddr).Port)}}},
	}
}

func resourcesOf(c *objects.Cluster) envoy.Resources {
	return withSocketDir(c, must(envoy.Build(model.Instance{Families: model.Families{IPv4: true}, Ports: c.Translate(time.Now()).Ports})))
}

func snapshotOf(c *objects.Cluster) *xds.Snapshot { return must(xds.NewSnapshot(resourcesOf(c))) }

// startServing returns a rig whose proxy has acknowledged the configuration of the objects that arrange returns.
func startServing(t *testing.T, arrange func(*rig) *objects.Cluster) (*rig, *objects.Cluster) {
	t.Parallel()
	r := newRig(t)
	c := arrange(r)
	r.serve(c)
	return r, c
}

// serve starts the operator and the proxy, and waits until the proxy has the configuration of the objects.
func (r *rig) serve(c *objects.Cluster) {
	r.t.Helper()
	r.startOperator(snapshotOf(c))
	r.startProxy()
	r.awaitAcknowledged()
	r.awaitResponse(r.probePort, envoy.ReadyPath, "200 ")
}

func (r *rig) publish(snapshot *xds.Snapshot) {
	r.t.Helper()
	r.gateway.Publish(snapshot)
	r.awaitAcknowledged()
}

const plainGateway = `{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: http, port: $PORT, protocol: HTTP}]}}
---
`

const tcpGateway = `{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: tcp, port: $PORT, protocol: TCP}]}}
---
{kind: TCPRoute, metadata: {name: r}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [$BACKEND]}]}}`
