package agent

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	statuspb "google.golang.org/genproto/googleapis/rpc/status"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/pki"
)

func TestOperatorIsPreferredToSavedConfiguration(t *testing.T) {
	t.Parallel()
	p := newTestPod(t)
	p.mountSaved("saved")
	p.startOperator()
	p.startRelay()
	p.connect().accept("live")
}

func TestNewConnectionReplacesPreviousOne(t *testing.T) {
	t.Parallel()
	p := newTestPod(t)
	p.startOperator()
	p.startRelay()
	p.dialSilently()
	p.log.await(t, "Relaying to the operator")
	p.connect().accept("live")
}

func TestHandOverToOperatorAndNeverBack(t *testing.T) {
	t.Parallel()
	p := newTestPod(t)
	p.mountSaved("saved", "saved"+proxypod.StandaloneSuffix)
	p.startRelay()
	stream := p.connect()
	stream.accept("saved" + proxypod.StandaloneSuffix)

	p.startOperator()
	stream.awaitClosed()
	p.connect().accept("live")

	// The mounted Secret may now be older than what Envoy has.
	p.operator.Remove(identity)
	p.dialSilently()
	p.log.await(t, "No operator answers, and Envoy keeps what it has")
	if n := strings.Count(p.log.String(), "Serving the saved configuration"); n != 1 {
		t.Errorf("the saved configuration was served %d times, want once:\n%s", n, &p.log)
	}
}

func TestRestartedAgentKeepsServingSavedConfiguration(t *testing.T) {
	t.Parallel()
	p := newTestPod(t)
	p.mountSaved("first")
	stop := p.startRelay()
	p.connect().accept("first")
	stop()

	p.mountSaved("second")
	p.startRelay()
	p.connect().accept("second")
}

func TestSavedConfigurationIsOnlySourceWithoutOperatorAddress(t *testing.T) {
	t.Parallel()
	p := newTestPod(t)
	p.admin.initialized = true
	p.mount(proxypod.OperatorKey, nil)
	p.mountSaved("first")
	p.startRelay()
	stream := p.connect()
	stream.accept("first")

	p.mount(proxypod.ConfigKey, []byte("truncated"))
	p.log.await(t, "Ignoring an invalid update")
	p.mountSaved("second")
	stream.accept("second")
}

// newPodWithParts returns a pod that has no operator, and a function that mounts one part.
func newPodWithParts(t *testing.T) (p *testPod, mountPart func(name string, data []byte)) {
	p = newTestPod(t)
	p.admin.initialized = true
	p.mount(proxypod.OperatorKey, nil)
	partsDir := p.config.SecretDir + proxypod.PartsDirSuffix
	check(t, os.Mkdir(partsDir, 0o700))
	return p, func(name string, data []byte) { p.mount(filepath.Join("..", filepath.Base(partsDir), name), data) }
}

func TestSavedConfigurationWaitsForItsParts(t *testing.T) {
	t.Parallel()
	p, mountPart := newPodWithParts(t)
	mountHead := func(cluster string) (mountParts func()) {
		saved, parts, err := newSnapshot(t, cluster).SaveInParts(1<<20, nil)
		check(t, err)
		p.mount(proxypod.ConfigKey, saved)
		return func() {
			for _, part := range parts {
				mountPart(part.Name, part.Data)
			}
		}
	}
	mountHead("first")()
	p.startRelay()
	stream := p.connect()
	stream.accept("first")

	mountParts := mountHead("second")
	p.log.await(t, "Waiting for a part of the saved configuration")
	mountParts()
	stream.accept("second")
}

func TestADamagedPartIsLoadedOnceItIsRepaired(t *testing.T) {
	t.Parallel()
	p, mountPart := newPodWithParts(t)
	saved, err := newSnapshot(t, "first").Save(1 << 20)
	check(t, err)
	p.mount(proxypod.ConfigKey, saved)
	p.startRelay()
	stream := p.connect()
	stream.accept("first")

	saved, parts, err := newSnapshot(t, "second").SaveInParts(1<<20, nil)
	check(t, err)
	for _, part := range parts {
		mountPart(part.Name, part.Data)
	}
	mountPart(parts[5].Name, []byte("edited"))
	p.mount(proxypod.ConfigKey, saved)
	p.log.await(t, "part 5")
	mountPart(parts[5].Name, parts[5].Data)
	stream.accept("second")
}

func TestUnchangedDamageIsNotDecodedAgain(t *testing.T) {
	t.Parallel()
	p, mountPart := newPodWithParts(t)
	saved, parts, err := newSnapshot(t, "saved").SaveInParts(1<<20, nil)
	check(t, err)
	for _, part := range parts {
		mountPart(part.Name, part.Data)
	}
	last := parts[len(parts)-1]
	// The damage keeps the size, so only the file's identity shows the repair.
	mountPart(last.Name, make([]byte, len(last.Data)))

	r := newRelay(p.config, newAdminClient(p.config.SocketDir))
	_, first := r.load(saved)
	_, second := r.load(saved)
	// Each decoding makes a new error.
	if first == nil || !errors.Is(second, first) {
		t.Errorf("the parts were decoded again: %v, and then %v", first, second)
	}
	mountPart(last.Name, last.Data)
	_, err = r.load(saved)
	check(t, err)
}

func TestRejectionOfSavedConfigurationIsLogged(t *testing.T) {
	t.Parallel()
	p := newTestPod(t)
	p.mountSaved("saved")
	p.startRelay()
	stream := p.connect()
	nack := stream.receive("saved")
	nack.ErrorDetail = &statuspb.Status{Message: "unknown filter"}
	check(t, stream.Send(nack))
	p.log.await(t, "Envoy rejected the saved configuration")
	p.log.await(t, "unknown filter")
}

func TestRenewedCertificateIsUsedWithoutRestart(t *testing.T) {
	t.Parallel()
	p := newTestPod(t)
	p.mountCredentials(pki.Identity{Namespace: "team", Name: "shop", UID: "earlier"})
	p.startOperator()
	p.startRelay()
	p.dialSilently()
	p.log.await(t, "No operator answers")
	p.mountCredentials(identity)
	p.log.await(t, "Relaying to the operator")
}

func TestLogSaysWhyEnvoyIsNotServed(t *testing.T) {
	t.Parallel()
	for want, breakPod := range map[string]func(*testPod){
		"no saved configuration":  func(*testPod) {},
		"missing port in address": func(p *testPod) { p.mount(proxypod.OperatorKey, []byte("operator")) },
		"the CA bundle":           func(p *testPod) { p.mount(proxypod.CABundleKey, nil) },
		"tls.key: no such file":   func(p *testPod) { check(p.t, os.Remove(filepath.Join(p.config.SecretDir, proxypod.PrivateKeyKey))) },
	} {
		t.Run(want, func(t *testing.T) {
			p := newTestPod(t)
			breakPod(p)
			p.startRelay()
			p.dialSilently()
			p.log.await(t, want)
		})
	}
}

func TestBackoff(t *testing.T) {
	for round, limit := range map[int]time.Duration{0: 125 * time.Millisecond, 2: 500 * time.Millisecond, 4: 2 * time.Second, 99: 2 * time.Second} {
		if got := backoff(round); got < limit/2 || got >= limit {
			t.Errorf("round %d: got %s, want between %s and %s", round, got, limit/2, limit)
		}
	}
}
