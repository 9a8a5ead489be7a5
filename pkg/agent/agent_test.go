package agent

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/xds"
)

func TestRunRelaysUntilEnvoyIsDrained(t *testing.T) {
	t.Parallel()
	p := newTestPod(t)
	var activeRequests atomic.Int32
	activeRequests.Store(1)
	p.admin.stats = func() map[string]int {
		return map[string]int{"http.traffic_80.downstream_rq_active": int(activeRequests.Load())}
	}
	gateway := xds.NewProxyGroup(newSnapshot(t, "first"), xds.History{}, noopObserver{})
	p.operator.Add(identity, gateway)
	p.config.Listen = "127.0.0.1:0"
	// An agent that crashed leaves its socket behind.
	check(t, os.WriteFile(filepath.Join(p.config.SocketDir, proxypod.XDSSocket), nil, 0o600))

	ctx, terminate := context.WithCancel(t.Context())
	defer terminate()
	result := make(chan error, 1)
	go func() { result <- Run(ctx, p.config) }()
	p.admin.awaitHealthCheck(t, "ok")
	stream := p.connect()
	stream.accept("first")

	terminate()
	p.admin.awaitHealthCheck(t, "fail")
	gateway.Publish(newSnapshot(t, "second"))
	stream.accept("second")

	activeRequests.Store(0)
	check(t, <-result)
	p.log.await(t, "Drained Envoy")
}

func TestRunFailsIfItCannotListen(t *testing.T) {
	for name, config := range map[string]Config{
		"the hook's port is in use":       {SocketDir: shortTempDir(t), Listen: listen(t, "tcp", "127.0.0.1:0").Addr().String()},
		"the socket directory is missing": {SocketDir: filepath.Join(shortTempDir(t), "missing"), Listen: "127.0.0.1:0"},
	} {
		if err := Run(t.Context(), config); err == nil || !strings.HasPrefix(err.Error(), "listen ") {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}

func TestPrintConfig(t *testing.T) {
	for name, c := range map[string]struct {
		// status is 0 if Envoy is not running.
		status        int
		want, wantErr string
	}{
		"success":     {status: http.StatusOK, want: "dump of /config_dump?include_eds"},
		"Envoy fails": {status: http.StatusInternalServerError, wantErr: "500 Internal Server Error"},
		"no Envoy":    {wantErr: "no such file"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := shortTempDir(t)
			if c.status != 0 {
				serveAdmin(t, dir, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
					w.WriteHeader(c.status)
					_, _ = fmt.Fprint(w, "dump of ", request.URL)
				}))
			}
			var out strings.Builder
			err := PrintConfig(t.Context(), dir, &out)
			if out.String() != c.want {
				t.Errorf("got output %q, want %q", &out, c.want)
			}
			if (err != nil) != (c.wantErr != "") || !strings.Contains(fmt.Sprint(err), c.wantErr) {
				t.Errorf("got error %v, want %q", err, c.wantErr)
			}
		})
	}
}
