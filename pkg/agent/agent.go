// Package agent is the sidecar of a proxy pod. It relays Envoy's ADS connection to the operator,
// serves the saved configuration where no operator answers, and drains Envoy at shutdown.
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
)

// Config tells the agent about its pod.
type Config struct {
	// SocketDir is shared with Envoy and outlives both containers.
	SocketDir string
	// SecretDir is where the gateway's Secret is mounted.
	SecretDir string
	// Listen is the address on which Envoy's preStop hook waits.
	Listen string
	// DrainTimeout bounds the wait for requests in flight.
	DrainTimeout time.Duration
	Logger       *slog.Logger
}

// Run works until the context ends, then drains Envoy and returns.
func Run(ctx context.Context, config Config) error {
	socket := filepath.Join(config.SocketDir, "xds.sock")
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	envoyListener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return err
	}
	hookListener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Listen)
	if err != nil {
		return errors.Join(err, envoyListener.Close())
	}

	envoy := newAdminClient(config.SocketDir)
	drained := make(chan struct{})
	hook := &http.Server{Handler: preStopHook(ctx.Done(), drained), ReadHeaderTimeout: 2 * time.Second, MaxHeaderBytes: 4 << 10}
	hook.SetKeepAlivesEnabled(false)

	// Configuration keeps flowing while Envoy drains.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	failed := make(chan error, 2)
	running.Go(func() { failed <- newRelay(config, envoy).run(background, envoyListener) })
	running.Go(func() { failed <- hook.Serve(hookListener) })
	starting, started := context.WithCancel(ctx)
	defer started()
	running.Go(func() { envoy.passHealthCheck(starting) })

	select {
	case err = <-failed:
		err = fmt.Errorf("serving: %w", err)
	case <-ctx.Done():
		drain(background, envoy, config.DrainTimeout, config.Logger)
	}
	close(drained)
	answered, cancel := context.WithTimeout(background, time.Second)
	defer cancel()
	if hook.Shutdown(answered) != nil {
		return errors.Join(err, hook.Close())
	}
	return err
}

// sleep reports whether the whole time passed.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
