package agent

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

// adminClient calls Envoy's admin API over its Unix socket.
type adminClient struct {
	client *http.Client
}

func newAdminClient(socketDir string) adminClient {
	socket := filepath.Join(socketDir, proxypod.AdminSocket)
	return adminClient{client: &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}}
}

func (a adminClient) call(ctx context.Context, method, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://envoy"+path, nil)
	if err != nil {
		return "", err
	}
	response, err := a.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// PrintConfig writes Envoy's configuration dump, with the secrets redacted.
// It streams the dump, because the agent's memory limit is low.
func PrintConfig(ctx context.Context, socketDir string, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://envoy/config_dump?include_eds", nil)
	if err != nil {
		return err
	}
	client := newAdminClient(socketDir).client
	client.Timeout = time.Minute
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("requesting Envoy's configuration: %s", response.Status)
	}
	for lines := bufio.NewReader(response.Body); ; {
		line, readErr := lines.ReadBytes('\n')
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr // A part of a line could not be redacted.
		}
		if _, err := to.Write(proxypod.Redact(line)); err != nil || readErr != nil {
			return err
		}
	}
}

// isInitializing reports whether Envoy is still waiting for its first configuration.
func (a adminClient) isInitializing(ctx context.Context) bool {
	state, err := a.call(ctx, http.MethodGet, "/ready")
	return err == nil && strings.Contains(state, "INITIALIZING")
}

// passHealthCheck undoes failHealthCheck, in case an earlier agent started a drain and was then restarted without Envoy.
// It retries until Envoy responds.
func (a adminClient) passHealthCheck(ctx context.Context) {
	for {
		_, err := a.call(ctx, http.MethodPost, "/healthcheck/ok")
		if err == nil || !sleep(ctx, 250*time.Millisecond) {
			return
		}
	}
}

// failHealthCheck fails Envoy's readiness probe, and makes Envoy close each connection after its next response.
func (a adminClient) failHealthCheck(ctx context.Context) error {
	_, err := a.call(ctx, http.MethodPost, "/healthcheck/fail")
	return err
}

// trafficStats summarises Envoy's statistics about users' traffic. It excludes probes.
type trafficStats struct {
	connections uint64
	// inFlight is above 0 while a request is active, a response is still buffered, or a TCP or TLS connection is open.
	inFlight uint64
	// requests counts all requests since Envoy started.
	requests uint64
}

func (a adminClient) trafficStats(ctx context.Context) (trafficStats, error) {
	const filter = `^(listener\.` + proxypod.TrafficStatPrefix + `[^.]*\.downstream_cx_active|http2\.streams_active|` +
		`http\.` + proxypod.TrafficStatPrefix + `[^.]*\.downstream_(cx_active|rq_active|rq_total|cx_tx_bytes_buffered))$`
	body, err := a.call(ctx, http.MethodGet, "/stats?filter="+url.QueryEscape(filter))
	if err != nil {
		return trafficStats{}, err
	}
	var stats trafficStats
	var httpConnections uint64
	for line := range strings.Lines(body) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), ": ")
		value, err := strconv.ParseUint(text, 10, 64)
		switch {
		case err != nil:
			return trafficStats{}, fmt.Errorf("reading Envoy's statistic %q: %w", line, err)
		case strings.HasPrefix(name, "listener."):
			stats.connections += value
		case strings.HasSuffix(name, "_cx_active"):
			httpConnections += value
		case strings.HasSuffix(name, "_rq_total"):
			stats.requests += value
		default:
			stats.inFlight += value
		}
	}
	// Envoy cannot tell whether a TCP or TLS passthrough connection is idle, so each one counts as in flight.
	stats.inFlight += stats.connections - min(httpConnections, stats.connections)
	return stats, nil
}
