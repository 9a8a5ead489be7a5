//go:build envoy

package envoy_test

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// BenchmarkDistantUpload measures one HTTP/2 upload over a link with a round trip of 100 ms. The baselines are a proxy with
// HTTP/2's initial window of 64 KiB, and the backend without a proxy, whose window is 1 MiB.
func BenchmarkDistantUpload(b *testing.B) {
	pod := serveBothVersions(b, echoHeaders)
	proxy := func(change func(envoy.Resources)) string {
		r := newRig(b)
		resources := resourcesOf(r.clusterAt(pod, plainGateway+policyRoutes))
		change(resources)
		r.startOperator(must(xds.NewSnapshot(resources)))
		r.startProxy()
		r.awaitResponse(r.probePort, envoy.ReadyPath, "200 ")
		return r.address(r.port)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(uploadRate(b, proxy(func(envoy.Resources) {})), "proxy-MB/s")
	b.ReportMetric(uploadRate(b, proxy(useInitialWindow)), "64KiB-window-MB/s")
	b.ReportMetric(uploadRate(b, pod.Addr().String()), "no-proxy-MB/s")
}

func useInitialWindow(resources envoy.Resources) {
	listeners := resources["type.googleapis.com/envoy.config.listener.v3.Listener"]
	for name, packed := range listeners {
		listener := must(packed.UnmarshalNew()).(*listenerv3.Listener)
		filter := listener.GetFilterChains()[0].GetFilters()[0]
		manager := must(filter.GetTypedConfig().UnmarshalNew()).(*hcmv3.HttpConnectionManager)
		manager.Http2ProtocolOptions.InitialStreamWindowSize = wrapperspb.UInt32(64 << 10)
		filter.ConfigType = &listenerv3.Filter_TypedConfig{TypedConfig: must(anypb.New(manager))}
		listeners[name] = must(anypb.New(listener))
	}
}

func uploadRate(b *testing.B, address string) float64 {
	const size = 8 << 20
	url := "http://" + delayingRelay(b, address, 50*time.Millisecond) + "/b"
	began := time.Now()
	response, err := h2cClient(b, nil).Do(must(http.NewRequestWithContext(b.Context(), http.MethodPost, url, bytes.NewReader(make([]byte, size)))))
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		b.Fatal(response.Status)
	}
	return size / 1e6 / time.Since(began).Seconds()
}

// delayingRelay returns an address that forwards one connection, and delays the bytes of each direction.
func delayingRelay(t testing.TB, target string, delay time.Duration) string {
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	server := must(new(net.Dialer).DialContext(t.Context(), "tcp", target))
	go func() {
		if client, err := listener.Accept(); err == nil {
			go copyDelayed(server, client, delay)
			copyDelayed(client, server, delay)
		}
	}()
	return listener.Addr().String()
}

func copyDelayed(to io.WriteCloser, from io.Reader, delay time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, 1<<14)
	go func() {
		defer close(inFlight)
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			inFlight <- packet{data: bytes.Clone(buffer[:n]), due: time.Now().Add(delay)}
		}
	}()
	defer to.Close()
	for p := range inFlight {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data)
	}
}
