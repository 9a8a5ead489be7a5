package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/wait"
)

const (
	clusterType = "type.googleapis.com/envoy.config.cluster.v3.Cluster"
	testTimeout = 30 * time.Second
)

var identity = pki.Identity{Namespace: "team", Name: "shop", UID: "1"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T, network, address string) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), network, address)
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// shortTempDir replaces t.TempDir, whose paths can exceed the length limit of a Unix socket's path.
func shortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "agent")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return dir
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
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

func (l *logBuffer) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *logBuffer) await(t *testing.T, text string) {
	t.Helper()
	wait.Within(t, testTimeout, func() error { return wait.That(strings.Contains(l.String(), text), "no %q in the log:\n%s", text, l) })
}

// A fakeAdmin imitates Envoy's admin API.
type fakeAdmin struct {
	mu          sync.Mutex
	initialized bool
	// healthCheck is "ok" or "fail", after the last such request.
	healthCheck string
	stats       func() map[string]int
}

func (a *fakeAdmin) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch request.Method + " " + request.URL.Path {
	case "GET /ready":
		if a.initialized {
			_, _ = fmt.Fprintln(w, "LIVE")
		} else {
			http.Error(w, "PRE_INITIALIZING", http.StatusServiceUnavailable)
		}
	case "POST /healthcheck/ok", "POST /healthcheck/fail":
		a.healthCheck = filepath.Base(request.URL.Path)
	case "GET /stats":
		filter := regexp.MustCompile(request.FormValue("filter"))
		for name, value := range a.stats() {
			if filter.MatchString(name) {
				_, _ = fmt.Fprintf(w, "%s: %d\n", name, value)
			}
		}
	default:
		http.NotFound(w, request)
	}
}

func (a *fakeAdmin) awaitHealthCheck(t *testing.T, want string) {
	t.Helper()
	wait.Within(t, testTimeout, func() error {
		a.mu.Lock()
		defer a.mu.Unlock()
		return wait.That(a.healthCheck == want, "the health check is %q, want %q", a.healthCheck, want)
	})
}

func serveAdmin(t *testing.T, socketDir string, handler http.Handler) {
	t.Helper()
	listener := listen(t, "unix", filepath.Join(socketDir, proxypod.AdminSocket))
	go func() { _ = http.Serve(listener, handler) }()
}

// newSnapshot returns a configuration that consists of empty Envoy clusters.
func newSnapshot(t *testing.T, clusters ...string) *xds.Snapshot {
	t.Helper()
	resources := map[string]*anypb.Any{}
	for _, name := range clusters {
		// The statistics name shows which variant of an Envoy cluster was served.
		body, err := anypb.New(&clusterv3.Cluster{Name: strings.TrimSuffix(name, proxypod.StandaloneSuffix), AltStatName: name})
		check(t, err)
		resources[name] = body
	}
	snapshot, err := xds.NewSnapshot(map[string]map[string]*anypb.Any{clusterType: resources})
	check(t, err)
	return snapshot
}

// A testPod is the agent's surroundings: the mounted Secret, Envoy's admin socket, and an operator on loopback.
type testPod struct {
	t      *testing.T
	config Config
	log    logBuffer
	admin  fakeAdmin
	ca     *pki.Authority
	// operator fails every handshake until startOperator adds the instance to it.
	operator xds.Server
}

func newTestPod(t *testing.T) *testPod {
	t.Helper()
	p := &testPod{t: t}
	p.config = Config{SocketDir: shortTempDir(t), SecretDir: t.TempDir(), DrainTimeout: testTimeout, Logger: p.log.logger()}
	p.admin.stats = func() map[string]int { return nil }
	serveAdmin(t, p.config.SocketDir, &p.admin)

	var err error
	p.ca, err = pki.NewAuthority(time.Hour, time.Now())
	check(t, err)
	p.mountCredentials(identity)
	listener := listen(t, "tcp", "127.0.0.1:0")
	p.mount(proxypod.OperatorKey, []byte(listener.Addr().String()))
	go func() { _ = p.operator.Serve(t.Context(), listener, func() *pki.Authority { return p.ca }) }()
	return p
}

// mount replaces a file of the Secret atomically, as the kubelet does.
func (p *testPod) mount(key string, content []byte) {
	p.t.Helper()
	path := filepath.Join(p.config.SecretDir, key)
	check(p.t, os.WriteFile(path+".new", content, 0o600))
	check(p.t, os.Rename(path+".new", path))
}

func (p *testPod) mountCredentials(id pki.Identity) {
	p.t.Helper()
	issued, _, err := p.ca.Refresh(pki.Credentials{}, id, time.Now())
	check(p.t, err)
	p.mount(proxypod.CertificateKey, issued.Certificate)
	p.mount(proxypod.PrivateKeyKey, issued.Key)
	p.mount(proxypod.CABundleKey, issued.Bundle)
}

func (p *testPod) mountSaved(clusters ...string) {
	p.t.Helper()
	saved, err := newSnapshot(p.t, clusters...).Save(1 << 20)
	check(p.t, err)
	p.mount(proxypod.ConfigKey, saved)
}

// startOperator makes the operator serve the Envoy cluster "live".
func (p *testPod) startOperator() {
	p.operator.Add(identity, xds.NewProxyGroup(newSnapshot(p.t, "live"), xds.History{}, noopObserver{}))
}

// startRelay runs the relay until the test ends or stop is called.
func (p *testPod) startRelay() (stop func()) {
	listener := listen(p.t, "unix", filepath.Join(p.config.SocketDir, proxypod.XDSSocket))
	ctx, cancel := context.WithCancel(p.t.Context())
	result := make(chan error, 1)
	go func() { result <- newRelay(p.config, newAdminClient(p.config.SocketDir)).run(ctx, listener) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-result; !errors.Is(err, net.ErrClosed) {
			p.t.Errorf("the relay failed: %v", err)
		}
	})
	p.t.Cleanup(stop)
	return stop
}

// dialSilently opens a connection to the agent on which nothing is sent.
func (p *testPod) dialSilently() {
	p.t.Helper()
	conn, err := new(net.Dialer).DialContext(p.t.Context(), "unix", filepath.Join(p.config.SocketDir, proxypod.XDSSocket))
	check(p.t, err)
	p.t.Cleanup(func() { conn.Close() })
}

// An adsStream is Envoy's side of a connection to the agent. It subscribes to Envoy clusters only.
type adsStream struct {
	discoveryv3.AggregatedDiscoveryService_DeltaAggregatedResourcesClient
	pod *testPod
}

func (p *testPod) connect() adsStream {
	p.t.Helper()
	socket := filepath.Join(p.config.SocketDir, proxypod.XDSSocket)
	conn, err := grpc.NewClient("unix://"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(p.t, err)
	ctx, cancel := context.WithTimeout(p.t.Context(), testTimeout)
	p.t.Cleanup(cancel)
	stream, err := discoveryv3.NewAggregatedDiscoveryServiceClient(conn).DeltaAggregatedResources(ctx)
	check(p.t, err)
	// Close the client with its stream, so that it does not reconnect and displace the test's next connection.
	context.AfterFunc(stream.Context(), func() { _ = conn.Close() })
	check(p.t, stream.Send(&discoveryv3.DeltaDiscoveryRequest{Node: &corev3.Node{Id: "pod"}, TypeUrl: clusterType}))
	return adsStream{AggregatedDiscoveryService_DeltaAggregatedResourcesClient: stream, pod: p}
}

// receive checks that the next response that adds anything adds exactly this Envoy cluster. It returns the unsent acknowledgement.
func (s adsStream) receive(want string) *discoveryv3.DeltaDiscoveryRequest {
	t := s.pod.t
	t.Helper()
	for {
		response, err := s.Recv()
		if err != nil {
			t.Fatalf("waiting for %q: %v\n%s", want, err, &s.pod.log)
		}
		ack := &discoveryv3.DeltaDiscoveryRequest{TypeUrl: response.GetTypeUrl(), ResponseNonce: response.GetNonce()}
		if len(response.GetResources()) == 0 {
			check(t, s.Send(ack))
			continue
		}
		var cluster clusterv3.Cluster
		check(t, response.GetResources()[0].GetResource().UnmarshalTo(&cluster))
		if len(response.GetResources()) != 1 || cluster.GetAltStatName() != want {
			t.Fatalf("got %v, want the Envoy cluster %q", response.GetResources(), want)
		}
		return ack
	}
}

// accept receives and acknowledges the Envoy cluster. Envoy is initialized from then on.
func (s adsStream) accept(want string) {
	s.pod.t.Helper()
	check(s.pod.t, s.Send(s.receive(want)))
	s.pod.admin.mu.Lock()
	defer s.pod.admin.mu.Unlock()
	s.pod.admin.initialized = true
}

func (s adsStream) awaitClosed() {
	s.pod.t.Helper()
	for {
		if _, err := s.Recv(); err != nil {
			break
		}
	}
	if deadline, _ := s.Context().Deadline(); !time.Now().Before(deadline) {
		s.pod.t.Fatalf("the agent did not close the connection:\n%s", &s.pod.log)
	}
}
