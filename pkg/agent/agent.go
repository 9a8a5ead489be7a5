// Package agent is the sidecar of a proxy pod. It relays Envoy's ADS connection to the operator, keeps the counts of rate limits,
// and drains Envoy at shutdown. While the operator is unreachable, it serves a new Envoy the saved configuration, and a running one
// its Services' addresses.
package agent

import (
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

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/internal/ratelimit"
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
	// DrainTimeout limits how long the agent waits for requests in flight at shutdown.
	DrainTimeout time.Duration
	// OutageDelay is how long the operator must be unreachable before a running Envoy is sent the addresses of Services in place
	// of its endpoints. Zero means 18 seconds.
	OutageDelay time.Duration
	// Resolver finds the pods of headless Services during an outage. Nil means net.DefaultResolver, less any local addresses.
	Resolver xds.Resolver
	Logger   *slog.Logger
}

// DefaultConfig returns the settings of an agent in a proxy pod, without a logger.
func DefaultConfig() Config {
	return Config{
		SocketDir:    proxypod.SocketDir,
		SecretDir:    proxypod.SecretDir,
		Listen:       fmt.Sprintf(":%d", proxypod.AgentPort),
		DrainTimeout: proxypod.DefaultDrainSeconds * time.Second,
	}
}

// Run runs the agent until the context is cancelled. It then drains Envoy and returns.
func Run(ctx context.Context, config Config) error {
	limitsListener, err := listenUnix(ctx, filepath.Join(config.SocketDir, proxypod.LimitsSocket))
	if err != nil {
		return err
	}
	envoyListener, err := listenUnix(ctx, filepath.Join(config.SocketDir, proxypod.XDSSocket))
	if err != nil {
		return errors.Join(err, limitsListener.Close())
	}
	hookListener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Listen)
	if err != nil {
		return errors.Join(err, envoyListener.Close(), limitsListener.Close())
	}

	envoy := newAdminClient(config.SocketDir)
	drained := make(chan struct{})
	hook := &http.Server{Handler: preStopHook(ctx.Done(), drained), ReadHeaderTimeout: 2 * time.Second, MaxHeaderBytes: 4 << 10}
	hook.SetKeepAlivesEnabled(false)

	// The relay and the counts outlive ctx, because Envoy still needs them while it drains.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	failed := make(chan error, 3)
	running.Go(func() { failed <- newRelay(config, envoy).run(background, envoyListener) })
	running.Go(func() { failed <- ratelimit.Serve(background, limitsListener) })
	running.Go(func() { failed <- hook.Serve(hookListener) })
	startup, cancelStartup := context.WithCancel(ctx)
	defer cancelStartup()
	running.Go(func() { envoy.passHealthCheck(startup) })

	select {
	case err = <-failed:
		err = fmt.Errorf("serving: %w", err)
	case <-ctx.Done():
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
