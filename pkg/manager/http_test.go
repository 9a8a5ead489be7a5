package manager

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener := listen(t)
	defer listener.Close()
	return listener.Addr().String()
}

// start runs a component until the test ends or stop is called. It returns once the component has started.
func start(t *testing.T, component Component) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	started := make(chan struct{})
	result := make(chan error, 1)
	go func() { result <- component.Run(ctx, func() { close(started) }) }()
	select {
	case <-started:
	case err := <-result:
		t.Fatalf("%s did not start: %v", component.Name, err)
	}
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-result; err != nil {
			t.Errorf("stopping %s: %v", component.Name, err)
		}
	})
	t.Cleanup(stop)
	return stop
}

func wantResponse(t *testing.T, address, path string, status int, text string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+path, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status || !strings.Contains(string(body), text) {
		t.Errorf("%s: got %s (%v) %s, want %d with %q", path, response.Status, err, body, status, text)
	}
}

func TestProbes(t *testing.T) {
	registry := prometheus.NewRegistry()
	promauto.With(registry).NewGauge(prometheus.GaugeOpts{Name: "example"}).Set(7)
	address := freeAddress(t)
	var probes Probes
	start(t, probes.Server(address, registry))
	wantResponse(t, address, "/healthz", http.StatusOK, "")
	wantResponse(t, address, "/metrics", http.StatusOK, "example 7")
	wantResponse(t, address, "/debug/pprof/", http.StatusNotFound, "")
	wantResponse(t, address, "/readyz", http.StatusServiceUnavailable, "starting or stopping")

	stop := start(t, probes.Ready())
	wantResponse(t, address, "/readyz", http.StatusOK, "")
	stop()
	wantResponse(t, address, "/readyz", http.StatusServiceUnavailable, "starting or stopping")
}

func TestProfiler(t *testing.T) {
	address := freeAddress(t)
	start(t, Profiler(address))
	wantResponse(t, address, "/debug/pprof/goroutine?debug=1", http.StatusOK, "goroutine profile")
}

func TestAddressInUseIsFatal(t *testing.T) {
	listener := listen(t)
	defer listener.Close()
	err := Run(t.Context(), Profiler(listener.Addr().String()))
	if err == nil || !strings.HasPrefix(err.Error(), "pprof: listen") {
		t.Errorf("got error %v", err)
	}
}
