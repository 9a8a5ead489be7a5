package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// serveSaved serves Envoy the saved configuration from the mounted Secret, and follows changes to it. It returns nil once the
// operator is reachable or the context is cancelled. The caller then closes the connection. Envoy keeps its configuration and
// reconnects, and the new connection is relayed to the operator.
func (r *relay) serveSaved(ctx context.Context, envoy net.Conn, cause error) error {
	saved, err := r.dialer.read(proxypod.ConfigKey)
	if err != nil {
		return fmt.Errorf("no saved configuration: %w", err)
	}
	snapshot, err := r.load(saved)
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
	group := xds.NewProxyGroup(snapshot.Standalone(), xds.History{}, noopObserver{})
	serving.Go(func() {
		defer cancel()
		if err := r.outageServer.ServeSaved(ctx, group, listenOnce(envoy)); err != nil {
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
			round = 0 // Only a local file is polled, so there is no need to back off.
		}
		saved = r.reloadSaved(group, saved)
		latest := group.State().Rejection
		if latest != rejection && latest != "" {
			r.logger.Error("Envoy rejected the saved configuration", "reason", latest)
		}
		rejection = latest
	}
	return nil
}

// reloadSaved publishes the mounted configuration if it differs from last. It returns the content to pass as last next time.
func (r *relay) reloadSaved(group *xds.ProxyGroup, last []byte) []byte {
	saved, err := r.dialer.read(proxypod.ConfigKey)
	if err != nil || bytes.Equal(saved, last) {
		return last
	}
	snapshot, err := r.load(saved)
	switch {
	case err != nil && xds.PartNames(saved) != nil:
		// A missing or damaged part is repaired without a change to saved.
		r.logState("Waiting for a part of the saved configuration", err)
		return last
	case err != nil:
		r.logger.Error("Ignoring an invalid update of the saved configuration", "err", err)
	default:
		group.Publish(snapshot.Standalone())
	}
	return saved
}

// A failedLoad is a saved configuration that could not be decoded. Every poll would otherwise decompress it again.
type failedLoad struct {
	saved []byte
	parts []fs.FileInfo
	err   error
}

// load decodes a saved configuration, with the parts that it names.
func (r *relay) load(saved []byte) (*xds.Snapshot, error) {
	dir := filepath.Clean(r.dialer.secretDir) + proxypod.PartsDirSuffix
	var files []fs.FileInfo
	for _, name := range xds.PartNames(saved) {
		file, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			return nil, fmt.Errorf("the saved configuration lacks a part: %w", err)
		}
		files = append(files, file)
	}
	if failed := r.failedLoad; failed.err != nil && bytes.Equal(saved, failed.saved) && slices.EqualFunc(files, failed.parts, isUnchanged) {
		return nil, failed.err
	}

	var parts []xds.Part
	for _, name := range xds.PartNames(saved) {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, fmt.Errorf("the saved configuration lacks a part: %w", err)
		}
		parts = append(parts, xds.Part{Name: name, Data: data})
	}
	snapshot, err := xds.LoadWithParts(saved, parts)
	r.failedLoad = failedLoad{}
	if err != nil {
		r.failedLoad = failedLoad{saved: saved, parts: files, err: err}
	}
	return snapshot, err
}

// isUnchanged also compares the time and the size, because a new file can get the inode of a deleted one.
func isUnchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}

// noopObserver discards xDS events, because the agent exports no metrics.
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
