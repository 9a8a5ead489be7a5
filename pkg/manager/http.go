package manager

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/pprof"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/klog/v2"
)

// Probes serves /healthz, /readyz and /metrics.
type Probes struct {
	ready atomic.Bool
}

// Server returns the component that serves the probes and metrics on the address.
func (p *Probes) Server(address string, metrics prometheus.Gatherer) Component {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !p.ready.Load() {
			http.Error(w, "The operator is starting or stopping.", http.StatusServiceUnavailable)
		}
	})
	return httpServer("probes and metrics", address, mux)
}

// Ready returns a component that makes /readyz pass while it runs. List it after the components that readiness requires.
func (p *Probes) Ready() Component {
	return Component{Name: "readiness", Run: func(ctx context.Context, started func()) error {
		p.ready.Store(true)
		defer p.ready.Store(false)
		started()
		<-ctx.Done()
		return nil
	}}
}

// Profiler returns a component that serves Go's profiles under /debug/pprof/.
func Profiler(address string) Component {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return httpServer("pprof", address, mux)
}

func httpServer(name, address string, handler http.Handler) Component {
	return Component{Name: name, Run: func(ctx context.Context, started func()) error {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			return err
		}
		server := &http.Server{Handler: handler, ReadHeaderTimeout: 5 * time.Second, IdleTimeout: 2 * time.Minute}
		defer context.AfterFunc(ctx, func() { server.Close() })()
		klog.FromContext(ctx).Info("Listening", "address", listener.Addr().String())
		started()
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	}}
}
