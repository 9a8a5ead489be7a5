//go:build envoy

// Package envoy_test tests the xDS server, the agent and a real Envoy together, on loopback and without a Kubernetes cluster.
package envoy_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/agent"
	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/wait"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	authority = must(pki.NewAuthority(time.Hour, time.Now()))
	identity  = pki.Identity{Namespace: "ns", Name: "gw", UID: "1"}
	// sessionKeys are in the form that the operator stores. All rigs have the same, as the pods of an instance do.
	sessionKeys = []byte(`[{"secret": "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=", "from": "2020-01-01T00:00:00Z"}]`)
	client      = &http.Client{
		Timeout:       5 * time.Second,
		Transport:     &http.Transport{DisableCompression: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	// Ports are allocated below the kernel's ephemeral range, so that no outgoing connection can take one before Envoy binds it.
	portCounter atomic.Uint32
)

func freePort(t testing.TB) uint32 {
	for {
		port := 21000 + portCounter.Add(1)
		if listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			listener.Close()
			return port
		}
	}
}

// A rig is the test fixture: one proxy, and the operator's xDS server once it is started.
type rig struct {
	t                       testing.TB
	secretDir, socketDir    string
	host                    string
	port, probePort         uint32
	xdsAddress              string
	gateway                 *xds.ProxyGroup
	connections, rejections atomic.Int64
	drainTimeout            time.Duration
	outageDelay             time.Duration
	memoryLimit             int64
	resolver                xds.Resolver
	endpoints               *xds.Endpoints
	log                     *logBuffer
	// launcher is a command line that runs Envoy, such as a profiler's.
	launcher  []string
	envoyPID  int
	stopAgent func()
}

func (r *rig) Changed()                   {}
func (r *rig) Connected(delta int)        { r.connections.Add(int64(max(delta, 0))) }
func (r *rig) Acknowledged(time.Duration) {}
func (r *rig) Rejected()                  { r.rejections.Add(1) }

func newRig(t testing.TB) *rig {
	// t.TempDir can exceed the length limit of a Unix socket's path.
	sockets := must(os.MkdirTemp("", "envoy"))
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	r := &rig{t: t, drainTimeout: time.Second, memoryLimit: 512 << 20, secretDir: t.TempDir(), socketDir: sockets, host: "127.0.0.1", port: freePort(t), probePort: freePort(t)}
	r.xdsAddress = fmt.Sprintf("127.0.0.1:%d", freePort(t))
	credentials, _, err := authority.Refresh(pki.Credentials{}, identity, time.Now())
	r.mount("tls.crt", must(credentials, err).Certificate)
	r.mount("tls.key", credentials.Key)
	r.mount("ca.crt", credentials.Bundle)
	r.mount("operator", []byte(r.xdsAddress))
	r.mount("session-keys", sessionKeys)
	return r
}

// mount replaces a file of the mounted Secret atomically, as the kubelet does.
func (r *rig) mount(name string, content []byte) {
	path := filepath.Join(r.secretDir, name)
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		r.t.Fatal(err)
	}
	if err := os.Rename(path+".new", path); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) save(snapshot *xds.Snapshot) { r.mount("config", must(snapshot.Save(1<<20))) }

func (r *rig) build(message string, ports ...uint32) envoy.Resources {
	gateway := model.Instance{Families: model.Families{IPv4: r.host != "::1", IPv6: r.host == "::1"}, Message: &message}
	for _, port := range append(ports, r.port) {
		gateway.Ports = append(gateway.Ports, model.PlainPort(port))
	}
	return must(envoy.Build(gateway))
}

func (r *rig) messageSnapshot(message string, ports ...uint32) *xds.Snapshot {
	return must(xds.NewSnapshot(r.build(message, ports...)))
}

// background calls run in a goroutine, and cancels it when the returned function is called or the test ends.
func (r *rig) background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.t.Error(err)
		}
	})
	r.t.Cleanup(stop)
	return stop
}

// startOperator starts an xDS server for the snapshot. If the snapshot is nil, the server does not know the instance yet.
func (r *rig) startOperator(snapshot *xds.Snapshot) (server *xds.Server, stop func()) {
	server = &xds.Server{Endpoints: r.endpoints}
	if snapshot != nil {
		r.gateway = xds.NewProxyGroup(snapshot, xds.History{}, r)
		server.Add(identity, r.gateway)
	}
	listener := must(new(net.ListenConfig).Listen(r.t.Context(), "tcp", r.xdsAddress))
	return server, r.background(func(ctx context.Context) error {
		return server.Serve(ctx, listener, func() *pki.Authority { return authority })
	})
}

func (r *rig) startAgent(log *logBuffer) {
	r.stopAgent = r.background(func(ctx context.Context) error {
		return agent.Run(ctx, agent.Config{
			SocketDir: r.socketDir, SecretDir: r.secretDir, Listen: "127.0.0.1:0", DrainTimeout: r.drainTimeout, Logger: slog.New(slog.NewTextHandler(log, nil)),
			OutageDelay: r.outageDelay, Resolver: r.resolver, Pod: "n", AllowLoopback: true,
		})
	})
}

// startProxy starts the agent and Envoy, and returns their combined log.
func (r *rig) startProxy() *logBuffer {
	log := &logBuffer{}
	r.startAgent(log)
	podIP := map[string]string{"127.0.0.1": "127.0.0.2", "::1": "::1"}[r.host]
	// The node name "n" checks quoting, because YAML reads a bare n as false.
	r.startEnvoy(log, must(envoy.Args(envoy.Process{
		Name: "n", IP: podIP, ProbePort: r.probePort, SocketDir: r.socketDir, MemoryBytes: fmt.Sprint(r.memoryLimit), Workers: 2,
	})))
	return log
}

func (r *rig) startEnvoy(log *logBuffer, args []string) {
	line := slices.Concat(r.launcher, []string{"envoy"}, args)
	command := exec.CommandContext(r.t.Context(), line[0], line[1:]...)
	command.Stdout = log
	command.Stderr = log
	r.log = log
	if err := command.Start(); err != nil {
		r.t.Fatal(err)
	}
	r.envoyPID = command.Process.Pid
	r.t.Cleanup(func() {
		_ = command.Wait()
		if r.t.Failed() {
			r.t.Log(regexp.MustCompile(`(?m)^\{.*\n`).ReplaceAllString(log.String(), "")) // This omits the access log.
		}
	})
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *logBuffer) await(t *testing.T, text string) {
	t.Helper()
	wait.For(t, func() error { return wait.That(strings.Contains(l.String(), text), "%q is not logged", text) })
}

func (r *rig) address(port uint32) string { return net.JoinHostPort(r.host, fmt.Sprint(port)) }

// get returns the response as "200 body", or the error.
func (r *rig) get(port uint32, path string) string {
	response, err := client.Do(must(http.NewRequestWithContext(r.t.Context(), http.MethodGet, "http://"+r.address(port)+path, nil)))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func (r *rig) awaitResponse(port uint32, path, want string) {
	r.t.Helper()
	wait.For(r.t, func() error {
		got := r.get(port, path)
		return wait.That(got == want, "got %q, want %q", got, want)
	})
}

func (r *rig) awaitAcknowledged() {
	r.t.Helper()
	wait.For(r.t, func() error {
		state := r.gateway.State()
		if state.Rejection != "" {
			r.t.Fatalf("Envoy rejected it: %s", state.Rejection)
		}
		return wait.That(state.Proxies["n"], "not acknowledged: %+v", state)
	})
}

// stats returns the lines of Envoy's metrics that contain part.
func (r *rig) stats(part string) (series []string) {
	for line := range strings.Lines(r.get(r.probePort, envoy.MetricsPath)) {
		if strings.HasPrefix(line, "envoy_") && strings.Contains(line, part) {
			series = append(series, strings.TrimSpace(line))
		}
	}
	if len(series) == 0 {
		r.t.Fatalf("Envoy has no series with %q", part)
	}
	return series
}
