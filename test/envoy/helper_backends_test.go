//go:build envoy

package envoy_test

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/protobuf/types/known/anypb"
	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/objects"
)

// endpointsFrom gives every backend the endpoints that the function returns for its Service.
func endpointsFrom(pods func(service string) []netip.AddrPort) *xds.Endpoints {
	return xds.NewEndpoints(func(cluster string) *anypb.Any {
		name, _ := model.ParseBackendName(cluster)
		return must(envoy.Endpoints(name, pods(name.Name)))
	}, func(cluster string) string {
		name, _ := model.ParseBackendName(cluster)
		return name.Namespace + "/" + name.Name
	})
}

// serveBothVersions serves HTTP/1.1 and h2c on loopback.
func serveBothVersions(t testing.TB, handler http.HandlerFunc) net.Listener {
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	server := &http.Server{Handler: handler, Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return listener
}

// namedPod responds with the name.
func namedPod(t testing.TB, name string) netip.AddrPort {
	return podAddress(serveBothVersions(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, name) }))
}

func podAddress(listener net.Listener) netip.AddrPort {
	return netip.MustParseAddrPort(listener.Addr().String())
}

// boundSocket reserves a loopback port. It refuses connections until the socket listens.
func boundSocket(t testing.TB) (socket int, address netip.AddrPort) {
	syscall.ForkLock.RLock()
	socket = must(syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0))
	syscall.CloseOnExec(socket)
	syscall.ForkLock.RUnlock()
	t.Cleanup(func() { _ = syscall.Close(socket) })
	loopback := [4]byte{127, 0, 0, 1}
	if err := syscall.Bind(socket, &syscall.SockaddrInet4{Addr: loopback}); err != nil {
		t.Fatal(err)
	}
	port := must(syscall.Getsockname(socket)).(*syscall.SockaddrInet4).Port
	return socket, netip.AddrPortFrom(netip.AddrFrom4(loopback), uint16(port))
}

func refusingPod(t testing.TB) netip.AddrPort {
	_, address := boundSocket(t)
	return address
}

// withH2C gives the ports of all Services the appProtocol of HTTP/2.
func withH2C(c *objects.Cluster) *objects.Cluster {
	for _, service := range translate.OfType[*corev1.Service](c.Objects) {
		service.Spec.Ports[0].AppProtocol = new("kubernetes.io/h2c")
	}
	return c
}

func h2cClient(t testing.TB, config *http.HTTP2Config) *http.Client {
	transport := &http.Transport{Protocols: new(http.Protocols), HTTP2: config}
	transport.Protocols.SetUnencryptedHTTP2(true)
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

// sumOf adds up the values of the metric's series.
func (r *rig) sumOf(metric string) (sum int) {
	for _, series := range r.stats(metric + "{") {
		var value int
		must(fmt.Sscan(series[strings.LastIndexByte(series, ' '):], &value))
		sum += value
	}
	return sum
}
