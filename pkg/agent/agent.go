// Package agent is the sidecar of a proxy pod. It relays Envoy's ADS connection to the operator, keeps the counts of rate limits,
// checks passwords and sessions, and drains Envoy at shutdown. While the operator is unreachable, it serves a new Envoy the saved
// configuration, and a running one its Services' addresses.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/authz"
	"gatehouse.dev/gatehouse/pkg/internal/outbound"
	"gatehouse.dev/gatehouse/pkg/internal/password"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/internal/ratelimit"
	"gatehouse.dev/gatehouse/pkg/internal/signin"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// Config holds the agent's settings.
type Config struct {
	// SocketDir is the directory that the agent shares with Envoy. It survives container restarts.
	SocketDir string
	// SecretDir is where the proxy Secret is mounted.
	SecretDir string
	// Listen is the address on which the agent serves Envoy's preStop hook.
	Listen string
	// ShutdownDelay is how long Envoy stays ready and serves at shutdown, before it is drained.
	ShutdownDelay time.Duration
	// DrainTimeout limits how long the agent waits for requests in flight at shutdown.
	DrainTimeout time.Duration
	// OutageDelay is how long the operator must be unreachable before a running Envoy is sent the addresses of Services in place
	// of its endpoints. Zero means 18 seconds.
	OutageDelay time.Duration
	// Resolver finds the pods of headless Services during an outage. Nil means net.DefaultResolver, less any local addresses.
	Resolver xds.Resolver
	// Pod is the name of the pod, which is also Envoy's node ID.
	Pod string
	// AllowLoopback lets the agent reach providers and stores on loopback, for a proxy that runs outside a pod.
	AllowLoopback bool
	Logger        *slog.Logger
}

// DefaultConfig returns the settings of an agent in a proxy pod, without a logger.
func DefaultConfig() Config {
	pod, _ := os.Hostname()                                                   // without a name, status only says that the pod has not reported
	delay, _ := time.ParseDuration(os.Getenv(proxypod.ShutdownDelayVariable)) // the operator sets a valid one or none
	return Config{
		ShutdownDelay: delay,
		Pod:           pod,
		SocketDir:     proxypod.SocketDir,
		SecretDir:     proxypod.SecretDir,
		Listen:        fmt.Sprintf(":%d", proxypod.AgentPort),
		DrainTimeout:  proxypod.DefaultDrainSeconds * time.Second,
	}
}

// Run runs the agent until the context is cancelled. It then drains Envoy and returns.
func Run(ctx context.Context, config Config) error {
	listeners, err := listenAll(ctx, config)
	if err != nil {
		return err
	}

	envoy := newAdminClient(config.SocketDir)
	drained := make(chan struct{})
	hook := &http.Server{Handler: preStopHook(ctx.Done(), drained), ReadHeaderTimeout: 2 * time.Second, MaxHeaderBytes: 4 << 10}
	hook.SetKeepAlivesEnabled(false)

	// The relay and the checks outlive ctx, because Envoy still needs them while it drains.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()

	dialer := outbound.Dialer{LoopbackIsPrivate: config.AllowLoopback}
	keys := &mountedKeys{path: filepath.Join(config.SecretDir, proxypod.SessionKeysKey)}
	limiter := ratelimit.NewLimiter(dialer)
	passwords := password.NewChecker()
	signIn := signin.NewChecker(keys.get, dialer)
	settings := &follower{pod: config.Pod, dialer: operatorDialer{secretDir: config.SecretDir}, limiter: limiter, signIn: signIn, logger: config.Logger}
	settings.loadMounted(background)

	failed := make(chan error, 4)
	running.Go(func() { settings.run(background) })
	running.Go(func() { passwords.Run(background) })
	running.Go(func() { failed <- newRelay(config, envoy).run(background, listeners.xds) })
	running.Go(func() { failed <- limiter.Serve(background, listeners.limits) })
	running.Go(func() {
		failed <- authz.Serve(background, listeners.auth, &authz.Service{Passwords: passwords, OIDC: signIn})
	})
	running.Go(func() { failed <- hook.Serve(listeners.hook) })
	startup, cancelStartup := context.WithCancel(ctx)
	defer cancelStartup()
	running.Go(func() { envoy.passHealthCheck(startup) })

	select {
	case err = <-failed:
		err = fmt.Errorf("serving: %w", err)
	case <-ctx.Done():
		delayShutdown(background, envoy, config.ShutdownDelay, config.Logger)
		drain(background, envoy, config.DrainTimeout, config.Logger)
	}
	close(drained)
	shutdown, cancel := context.WithTimeout(background, time.Second)
	defer cancel()
	if hook.Shutdown(shutdown) != nil {
		return errors.Join(err, hook.Close())
	}
	return err
}

type agentListeners struct {
	limits, auth, xds, hook net.Listener
}

// listenAll opens the xDS socket after those that a configuration refers to.
func listenAll(ctx context.Context, config Config) (agentListeners, error) {
	var l agentListeners
	var errs [4]error
	l.limits, errs[0] = listenUnix(ctx, filepath.Join(config.SocketDir, proxypod.LimitsSocket))
	l.auth, errs[1] = listenUnix(ctx, filepath.Join(config.SocketDir, proxypod.AuthSocket))
	l.xds, errs[2] = listenUnix(ctx, filepath.Join(config.SocketDir, proxypod.XDSSocket))
	l.hook, errs[3] = new(net.ListenConfig).Listen(ctx, "tcp", config.Listen)
	err := cmp.Or(errs[:]...)
	for _, listener := range []net.Listener{l.limits, l.auth, l.xds, l.hook} {
		if err != nil && listener != nil {
			listener.Close()
		}
	}
	return l, err
}

// listenUnix replaces the socket that an earlier agent may have left.
func listenUnix(ctx context.Context, socket string) (net.Listener, error) {
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return new(net.ListenConfig).Listen(ctx, "unix", socket)
}

// sleep waits for the duration. It returns false if the context is cancelled first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
