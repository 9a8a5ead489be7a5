package multicluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// An address changes its state after two results in a row, so a dead one is known within 6 seconds.
const (
	probeInterval  = 2 * time.Second
	probeThreshold = 2
)

// A target is one request to one address.
type target struct {
	v1alpha1.HealthProbe
	address string
}

// A verdict is what the probes of one target have shown. Its zero value means that there are too few results.
type verdict struct {
	passes  bool
	failure string
}

type probe struct {
	stop    context.CancelFunc
	verdict verdict
}

// A prober keeps probing the targets of each source.
type prober struct {
	changed func(types.NamespacedName)
	// send is sendProbe, except in tests.
	send    func(context.Context, target) error
	running sync.WaitGroup

	mu     sync.Mutex
	probes map[types.NamespacedName]map[target]*probe
}

func newProber(changed func(types.NamespacedName)) *prober {
	return &prober{changed: changed, send: sendProbe, probes: map[types.NamespacedName]map[target]*probe{}}
}

// watch replaces the targets of a source, and returns their verdicts.
func (p *prober) watch(key types.NamespacedName, targets []target) map[target]verdict {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.probes[key]
	for t, old := range before {
		if !slices.Contains(targets, t) {
			old.stop()
		}
	}
	probes := map[target]*probe{}
	verdicts := map[target]verdict{}
	for _, t := range targets {
		probes[t] = cmp.Or(probes[t], before[t])
		if probes[t] == nil {
			probes[t] = p.start(key, t)
		}
		verdicts[t] = probes[t].verdict
	}
	p.probes[key] = probes
	if len(probes) == 0 {
		delete(p.probes, key)
	}
	return verdicts
}

func (p *prober) start(key types.NamespacedName, t target) *probe {
	ctx, stop := context.WithCancel(context.Background())
	started := &probe{stop: stop}
	var streak int
	var passed bool
	p.running.Go(func() {
		wait.NonSlidingUntilWithContext(ctx, func(ctx context.Context) {
			err := p.send(ctx, t)
			if passed != (err == nil) {
				passed = err == nil
				streak = 0
			}
			streak++
			if streak != probeThreshold || ctx.Err() != nil {
				return
			}
			p.mu.Lock()
			defer p.mu.Unlock()
			started.verdict = verdict{passes: passed}
			if err != nil {
				started.verdict.failure = err.Error()
			}
			p.changed(key)
		}, probeInterval)
	})
	return started
}

func (p *prober) stop() {
	p.mu.Lock()
	for _, probes := range p.probes {
		for _, running := range probes {
			running.stop()
		}
	}
	p.mu.Unlock()
	p.running.Wait()
}

// sendProbe opens a new connection, as a new client would. Like the kubelet, it does not verify the certificate.
func sendProbe(ctx context.Context, t target) error {
	ctx, cancel := context.WithTimeout(ctx, probeInterval)
	defer cancel()
	scheme := cmp.Or(strings.ToLower(t.Scheme), "http")
	port := cmp.Or(t.Port, map[string]int32{"http": 80, "https": 443}[scheme])
	address := url.URL{Scheme: scheme, Host: net.JoinHostPort(t.address, strconv.Itoa(int(port)))}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String()+string(t.Path), nil)
	if err != nil {
		return err
	}
	request.Host = t.Host
	request.Header.Set("User-Agent", "gatehouse-probe")
	transport := &http.Transport{
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: 64 << 10,
		TLSClientConfig:        &tls.Config{ServerName: t.Host, InsecureSkipVerify: true}, //nolint:gosec // only the status is read
	}
	response, err := transport.RoundTrip(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s", probeInterval)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Err
	}
	if err != nil {
		// The error quotes the answer, which a tenant must not read from the hub's network.
		return errors.New("the answer is not valid " + strings.ToUpper(scheme))
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("the status is %d", response.StatusCode)
	}
	return nil
}
