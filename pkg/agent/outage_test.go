package agent

import (
	"io"
	"strings"
	"testing"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

const (
	endpointsType = "type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment"
	outageMessage = "reaches backends through their Services"
)

// awaitClusterIP reports live endpoints, and checks that the next response replaces them by the cluster IP.
func (s adsStream) awaitClusterIP() {
	t := s.pod.t
	t.Helper()
	check(t, s.Send(&discoveryv3.DeltaDiscoveryRequest{
		TypeUrl:                 endpointsType,
		ResourceNamesSubscribe:  []string{"live"},
		InitialResourceVersions: map[string]string{"live": "1@10.0.0.1:80"},
	}))
	response, err := s.Recv()
	check(t, err)
	if resources := response.GetResources(); len(resources) != 1 || resources[0].GetVersion() != "service@10.0.0.1:80" {
		t.Fatalf("got %v, want the cluster IP", response)
	}
}

func TestOutageDelayCountsFromLossOfOperator(t *testing.T) {
	t.Parallel()
	p := newTestPod(t)
	p.config.OutageDelay = 300 * time.Millisecond
	p.admin.initialized = true
	p.mountSaved("saved")
	p.startRelay()
	stream := p.connect()
	stream.awaitClusterIP()

	p.startOperator()
	stream.awaitClosed()
	p.connect().accept("live")

	// The agent has now run for longer than the delay.
	lost := time.Now()
	p.operator.Remove(identity)
	p.connect().awaitClusterIP()
	if waited := time.Since(lost); waited < p.config.OutageDelay {
		t.Errorf("the endpoints were replaced after %s, want at least %s", waited, p.config.OutageDelay)
	}
}

func TestFrozenOperatorCausesOutage(t *testing.T) {
	t.Parallel()
	p := newTestPod(t)
	p.config.OutageDelay = time.Millisecond
	p.admin.initialized = true
	// The kernel accepts connections to this listener, and nothing reads them.
	p.mount(proxypod.OperatorKey, []byte(listen(t, "tcp", "127.0.0.1:0").Addr().String()))
	p.startRelay()
	p.connect().awaitClusterIP()
}

func TestSavedConfigurationEndsOutageWhereItMayBeServed(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*testPod){
		"the operator moves outside the cluster": func(p *testPod) { p.mount(proxypod.OperatorKey, nil) },
		"Envoy turns out to be initializing": func(p *testPod) {
			p.admin.mu.Lock()
			defer p.admin.mu.Unlock()
			p.admin.initialized = false
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newTestPod(t)
			p.config.OutageDelay = time.Millisecond
			p.admin.initialized = true
			p.mountSaved("saved")
			p.startRelay()
			stream := p.connect()
			p.log.await(t, outageMessage)
			change(p)
			stream.awaitClosed()
			p.connect().accept("saved")
		})
	}
}

func TestDefaultOutageDelayOutlastsFailover(t *testing.T) {
	const failover = 14 * time.Second
	delay := newRelay(Config{}, adminClient{}).outageDelay
	if delay <= failover || delay+roundTimeout > 20*time.Second {
		t.Errorf("the delay is %s", delay)
	}
}

func TestSilentOperatorIsLostWhenPingWasDue(t *testing.T) {
	reader := newActivityReader(strings.NewReader("ping"))
	reader.lastRead.Store(new(time.Now().Add(-time.Hour)))
	before := time.Now()
	_, err := io.ReadAll(reader)
	check(t, err)
	lastRead := *reader.lastRead.Load()
	if lastRead.Before(before) {
		t.Error("the read was not recorded")
	}
	for silence, want := range map[time.Duration]time.Duration{time.Second: time.Second, 10 * time.Second: pingInterval} {
		if got := reader.lostAt(lastRead.Add(silence)).Sub(lastRead); got != want {
			t.Errorf("after a silence of %s, the operator is lost %s after its last bytes, want %s", silence, got, want)
		}
	}
}
