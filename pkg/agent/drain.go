package agent

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"syscall"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

const (
	// propagationDelay is how long new connections may still arrive, until every node has removed the pod's endpoint.
	propagationDelay = 2 * time.Second
	// idleTimeout is how long all connections must be idle before the agent stops waiting for them to close.
	idleTimeout = 3 * time.Second
	// signalDelay is how long the preStop hook waits for the agent's SIGTERM. The kubelet sends both at about the same time.
	signalDelay = 3 * time.Second
)

// delayShutdown leaves Envoy alone while a load balancer may still send to the pod. It returns early if Envoy is not running.
func delayShutdown(ctx context.Context, envoy adminClient, delay time.Duration, logger *slog.Logger) {
	if delay <= 0 {
		return
	}
	logger.Info("Serving until load balancers have removed the pod", "delay", delay)
	ctx, cancel := context.WithTimeout(ctx, delay)
	defer cancel()
	for {
		if _, err := envoy.trafficStats(ctx); isNotRunning(err) || !sleep(ctx, time.Second) {
			return
		}
	}
}

func isNotRunning(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOENT)
}

// drain returns once Envoy can exit without losing a request, or after the timeout.
func drain(ctx context.Context, envoy adminClient, timeout time.Duration, logger *slog.Logger) {
	ctx, cancel := context.WithTimeout(ctx, propagationDelay+timeout)
	defer cancel()
	begin := time.Now()
	lastBusy := begin
	healthCheckFailed := false
	var previous trafficStats
	logger.Info("Draining Envoy", "timeout", timeout)

	for first := true; first || sleep(ctx, 100*time.Millisecond); first = false {
		if !healthCheckFailed {
			healthCheckFailed = envoy.failHealthCheck(ctx) == nil
		}
		current, err := envoy.trafficStats(ctx)
		if isNotRunning(err) {
			logger.Info("Envoy is not running")
			return
		}
		if err != nil {
			continue // A busy Envoy may be slow to respond.
		}
		if current.inFlight > 0 || current.requests != previous.requests {
			lastBusy = time.Now()
		}
		previous = current
		// Wait for a quiet second even if no connection is open. Recent requests mean that some node still routes to this pod.
		quiet := time.Since(lastBusy)
		if time.Since(begin) >= propagationDelay && (quiet >= idleTimeout || current.connections == 0 && quiet >= time.Second) {
			logger.Info("Drained Envoy", "took", time.Since(begin).Round(time.Millisecond))
			return
		}
	}
	logger.Warn("The drain timed out", "connections", previous.connections)
}

// preStopHook serves Envoy's preStop hook, which delays Envoy's SIGTERM until the drain has finished.
// The handler only waits. It must not start a drain, because anyone on the pod network can call it.
func preStopHook(stopping, drained <-chan struct{}) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+proxypod.DrainedPath, func(_ http.ResponseWriter, request *http.Request) {
		select {
		case <-stopping:
		case <-time.After(signalDelay):
			return // Only the Envoy container is being restarted.
		case <-request.Context().Done():
		}
		select {
		case <-drained:
		case <-request.Context().Done():
		}
	})
	return withoutBodies(mux)
}

// withoutBodies closes the connection of a request that announces a body. Go would wait for ever to discard that.
func withoutBodies(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.ContentLength == 0 {
			next.ServeHTTP(w, request)
			return
		}
		_ = http.NewResponseController(w).SetReadDeadline(time.Now())
		w.WriteHeader(http.StatusBadRequest)
	})
}
