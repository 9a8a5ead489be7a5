package agent

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"time"
)

// A relay decides, for each ADS connection of Envoy's, who answers it.
type relay struct {
	envoy  adminClient
	dialer operatorDialer
	logger *slog.Logger
	// savedMarker is a file that exists while Envoy has had only the saved configuration. It outlives the agent.
	savedMarker string
	loggedState string
}

func newRelay(config Config, envoy adminClient) *relay {
	return &relay{
		envoy:       envoy,
		dialer:      operatorDialer{secretDir: config.SecretDir},
		logger:      config.Logger,
		savedMarker: filepath.Join(config.SocketDir, "on-saved"),
	}
}

// run handles one connection at a time: Envoy has only one, so a new one means that the last is dead.
func (r *relay) run(ctx context.Context, listener net.Listener) error {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	stopLast := func() {}
	for {
		conn, err := listener.Accept()
		stopLast()
		if err != nil {
			return err
		}
		connCtx, cancel := context.WithCancel(ctx)
		done := make(chan struct{})
		stopLast = func() { cancel(); <-done }
		go func() {
			defer close(done)
			defer conn.Close()
			r.handle(connCtx, conn)
		}()
	}
}

func (r *relay) handle(ctx context.Context, envoy net.Conn) {
	for round := 0; ; round++ {
		operator, err := r.dialer.dial(ctx)
		if err == nil {
			r.serveLive(ctx, envoy, operator)
			return
		}
		if errors.Is(err, errNoOperatorAddress) || r.canServeSaved(ctx) {
			savedErr := r.serveSaved(ctx, envoy, err)
			if savedErr == nil {
				return
			}
			err = errors.Join(err, savedErr)
		}
		if ctx.Err() == nil {
			r.logState("No operator answers, and Envoy keeps what it has", err)
		}
		if !sleep(ctx, backoff(round)) {
			return
		}
	}
}

// canServeSaved reports whether Envoy holds nothing that may be newer than the mounted Secret, which can lag by a minute.
func (r *relay) canServeSaved(ctx context.Context) bool {
	_, err := os.Stat(r.savedMarker)
	return err == nil || r.envoy.isInitializing(ctx)
}

func (r *relay) serveLive(ctx context.Context, envoy, operator net.Conn) {
	defer operator.Close()
	if err := os.Remove(r.savedMarker); err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.logState("Cannot record that Envoy has live configuration", err)
		return
	}
	r.logState("Relaying to the operator", nil)
	ended := make(chan error, 2)
	forward := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		ended <- err
	}
	go forward(operator, envoy)
	go forward(envoy, operator)
	select {
	case err := <-ended:
		r.logState("The relayed connection ended", err)
	case <-ctx.Done():
	}
}

// logState logs a change of state, and not each of the retries within it.
func (r *relay) logState(state string, cause error) {
	if state == r.loggedState {
		return
	}
	r.loggedState = state
	if cause == nil {
		r.logger.Info(state)
		return
	}
	r.logger.Info(state, "cause", cause)
}

// backoff is short at first, for a failover, and spread out, for a fleet.
func backoff(round int) time.Duration {
	ceiling := 125 * time.Millisecond << min(round, 4)
	return ceiling/2 + rand.N(ceiling/2)
}
