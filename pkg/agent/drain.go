package agent

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"syscall"
	"time"
)

const (
	// New connections keep arriving until every node has heard that the pod is going.
	propagationDelay = 2 * time.Second
	// Connections on which nothing has happened for this long are not waited for.
	idleTimeout = 3 * time.Second
	// The kubelet signals the agent and runs Envoy's preStop hook at about the same time.
	signalDelay = 3 * time.Second
)

// drain returns once Envoy can exit without losing a request, or after the timeout.
func drain(ctx context.Context, envoy adminClient, timeout time.Duration, logger *slog.Logger) {
	ctx, cancel := context.WithTimeout(ctx, propagationDelay+timeout)
	defer cancel()
	begin := time.Now()
	lastBusy, healthCheckFailed := begin, false
	var previous trafficStats
	logger.Info("Draining Envoy", "timeout", timeout)

	for first := true; first || sleep(ctx, 100*time.Millisecond); first = false {
		healthCheckFailed = healthCheckFailed || envoy.failHealthCheck(ctx) == nil
		current, err := envoy.trafficStats(ctx)
		if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOENT) {
			logger.Info("Envoy is not running")
			return
		}
		if err != nil {
			continue // a busy Envoy may be slow to answer
		}
		if current.inFlight > 0 || current.requests != previous.requests {
			lastBusy = time.Now()
		}
		previous = current
		// A pod that still gets new requests is still in some node's rules, even with no connection open just now.
		quiet := time.Since(lastBusy)
		if time.Since(begin) >= propagationDelay && (quiet >= idleTimeout || current.connections == 0 && quiet >= time.Second) {
			logger.Info("Drained Envoy", "took", time.Since(begin).Round(time.Millisecond))
			return
		}
	}
	logger.Warn("The drain time is over", "connections", previous.connections)
}

// preStopHook holds back Envoy's SIGTERM until the drain is over. It only waits:
// anyone on the network can call it, so it must start nothing.
func preStopHook(stopping, drained <-chan struct{}) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /drained", func(_ http.ResponseWriter, request *http.Request) {
		select {
		case <-stopping:
		case <-time.After(signalDelay):
			return // Envoy alone is being restarted
		case <-request.Context().Done():
		}
		select {
		case <-drained:
		case <-request.Context().Done():
		}
	})
	return mux
}
