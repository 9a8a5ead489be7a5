package agent

import (
	"cmp"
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

	"gatehouse.dev/gatehouse/pkg/xds"
)

// A relay accepts Envoy's ADS connections. It forwards each to the operator, or serves it itself if no operator answers.
type relay struct {
	envoy  adminClient
	dialer operatorDialer
	logger *slog.Logger
	// savedMarker is the path of a file that exists while Envoy has received only the saved configuration.
	// It is a file so that it survives a restart of the agent.
	savedMarker string
	loggedState string
	failedLoad  failedLoad

	outageServer xds.OutageServer
	outageDelay  time.Duration
	// lostAt is when the operator was last reachable, or when the agent started. Envoy reconnects several times during an outage.
	lostAt time.Time
}

func newRelay(config Config, envoy adminClient) *relay {
	outageDelay := cmp.Or(config.OutageDelay, defaultOutageDelay)
	return &relay{
		envoy:       envoy,
		dialer:      operatorDialer{secretDir: config.SecretDir},
		logger:      config.Logger,
		savedMarker: filepath.Join(config.SocketDir, "on-saved"),
		outageServer: xds.OutageServer{
			Resolver:        cmp.Or[xds.Resolver](config.Resolver, podResolver{resolver: net.DefaultResolver}),
			RefreshInterval: min(resolveInterval, outageDelay),
			Logger:          config.Logger,
		},
		outageDelay: outageDelay,
		lostAt:      time.Now(),
	}
}

// run handles one connection at a time. Envoy opens only one, so a new connection means that the previous one is dead.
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
		stopLast = func() {
			cancel()
			<-done
		}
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
		delay := backoff(round)
		untilOutage := r.outageDelay - time.Since(r.lostAt)
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, errNoOperatorAddress) || r.canServeSaved(ctx):
			savedErr := r.serveSaved(ctx, envoy, err)
			if savedErr == nil {
				return
			}
			err = errors.Join(err, savedErr)
		case untilOutage <= 0:
			r.serveOutage(ctx, envoy, err)
			return
		default:
			delay = min(delay, untilOutage)
		}
		if ctx.Err() == nil {
			r.logState("No operator answers, and Envoy keeps what it has", err)
		}
		if !sleep(ctx, delay) {
			return
		}
	}
}

// canServeSaved reports whether Envoy has never received a configuration from the operator. The mounted Secret can lag by a
// minute, so serving it to any other Envoy could replace a newer configuration with an older one.
func (r *relay) canServeSaved(ctx context.Context) bool {
	_, err := os.Stat(r.savedMarker)
	return err == nil || r.envoy.isInitializing(ctx)
}

func (r *relay) serveLive(ctx context.Context, envoy, operator net.Conn) {
	defer operator.Close()
	if err := os.Remove(r.savedMarker); err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.logState("Cannot record that Envoy is configured by the operator", err)
		return
	}
	r.logState("Relaying to the operator", nil)
	fromOperator := newActivityReader(operator)
	defer func() { r.lostAt = fromOperator.lostAt(time.Now()) }()
	ended := make(chan error, 2)
	forward := func(to io.Writer, from io.Reader) {
		_, err := io.Copy(to, from)
		ended <- err
	}
	go forward(operator, envoy)
	go forward(envoy, fromOperator)
	select {
	case err := <-ended:
		r.logState("The relayed connection ended", err)
	case <-ctx.Done():
	}
}

// logState logs the state if it has changed, so that retries do not flood the log.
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

// backoff returns the delay before the next dial. It starts short so that a failover is quick, and has jitter so that agents do
// not all dial at once.
func backoff(round int) time.Duration {
	ceiling := 125 * time.Millisecond << min(round, 4)
	return ceiling/2 + rand.N(ceiling/2)
}
