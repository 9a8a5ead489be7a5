package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"gatehouse.dev/gatehouse/pkg/xds"
)

// serveSaved answers Envoy from the mounted Secret and follows its changes. It returns nil once an operator
// answers or the context ends: closing the connection then hands over, since Envoy keeps what it has and dials again.
func (r *relay) serveSaved(ctx context.Context, envoy net.Conn, cause error) error {
	saved, err := r.dialer.read(configFile)
	if err != nil {
		return fmt.Errorf("no saved configuration: %w", err)
	}
	snapshot, err := xds.Load(saved)
	if err != nil {
		return err
	}
	if err := os.WriteFile(r.savedMarker, nil, 0o600); err != nil {
		return err
	}
	r.logState("Serving the saved configuration", cause)

	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	defer serving.Wait()
	defer cancel()
	gateway := xds.NewGateway(snapshot.Standalone(), xds.History{}, noopObserver{})
	serving.Go(func() {
		defer cancel()
		if err := gateway.ServeLocal(ctx, listenOnce(envoy)); err != nil {
			r.logger.Error("Serving the saved configuration failed", "err", err)
		}
	})

	var rejection string
	for round := 0; sleep(ctx, backoff(round)); round++ {
		operator, err := r.dialer.dial(ctx)
		if err == nil {
			operator.Close()
			break
		}
		if errors.Is(err, errNoOperatorAddress) {
			round = 0 // nothing but a file is polled
		}
		saved = r.reloadSaved(gateway, saved)
		if now := gateway.State().Rejection; now != rejection {
			if rejection = now; now != "" {
				r.logger.Error("Envoy rejected the saved configuration", "reason", now)
			}
		}
	}
	return nil
}

// reloadSaved publishes the mounted configuration where it is not the last one seen, and returns the one now seen.
func (r *relay) reloadSaved(gateway *xds.Gateway, last []byte) []byte {
	saved, err := r.dialer.read(configFile)
	if err != nil || bytes.Equal(saved, last) {
		return last
	}
	if snapshot, err := xds.Load(saved); err != nil {
		r.logger.Error("Ignoring a change of the saved configuration", "err", err)
	} else {
		gateway.Publish(snapshot.Standalone())
	}
	return saved
}

type noopObserver struct{}

func (noopObserver) Changed()                   {}
func (noopObserver) Connected(int)              {}
func (noopObserver) Acknowledged(time.Duration) {}
func (noopObserver) Rejected()                  {}

// A onceListener hands one accepted connection to a gRPC server.
type onceListener struct {
	address net.Addr
	conn    chan net.Conn
	close   func()
}

func listenOnce(conn net.Conn) net.Listener {
	l := &onceListener{address: conn.LocalAddr(), conn: make(chan net.Conn, 1)}
	l.conn <- conn
	l.close = sync.OnceFunc(func() { close(l.conn) })
	return l
}

func (l *onceListener) Accept() (net.Conn, error) {
	if conn, ok := <-l.conn; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *onceListener) Close() error {
	l.close()
	return nil
}

func (l *onceListener) Addr() net.Addr { return l.address }
