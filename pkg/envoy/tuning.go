package envoy

import (
	"cmp"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

var balancers = [...]clusterv3.Cluster_LbPolicy{
	model.LeastRequest:   clusterv3.Cluster_LEAST_REQUEST,
	model.RoundRobin:     clusterv3.Cluster_ROUND_ROBIN,
	model.ConsistentHash: clusterv3.Cluster_RING_HASH,
}

func applyTuning(cluster *clusterv3.Cluster, backend *model.Backend) {
	tuning := backend.Tuning
	cluster.LbPolicy = balancers[tuning.Balancing]
	if tuning.SlowStart > 0 {
		applySlowStart(cluster, tuning)
	}
	if tuning.ConnectTimeout > 0 {
		cluster.ConnectTimeout = durationpb.New(tuning.ConnectTimeout)
	}

	// Envoy's defaults of 1,024 requests and 3 retries would reject traffic that the backend could handle.
	limits := &clusterv3.CircuitBreakers_Thresholds{
		MaxConnections:     wrapperspb.UInt32(cmp.Or(tuning.MaxConnections, maxConnections)),
		MaxPendingRequests: wrapperspb.UInt32(cmp.Or(tuning.MaxPendingRequests, maxConnections)),
		MaxRequests:        wrapperspb.UInt32(cmp.Or(tuning.MaxRequests, maxConnections)),
		MaxRetries:         wrapperspb.UInt32(1024),
	}
	if budget := tuning.RetryBudget; budget != nil {
		limits.RetryBudget = &clusterv3.CircuitBreakers_Thresholds_RetryBudget{
			BudgetPercent:       &typev3.Percent{Value: float64(budget.Percent)},
			MinRetryConcurrency: wrapperspb.UInt32(budget.Minimum),
		}
	}
	cluster.CircuitBreakers = &clusterv3.CircuitBreakers{Thresholds: []*clusterv3.CircuitBreakers_Thresholds{limits}}

	if outliers := tuning.Outliers; outliers != nil {
		cluster.OutlierDetection = &clusterv3.OutlierDetection{
			Consecutive_5Xx:      wrapperspb.UInt32(outliers.ConsecutiveErrors),
			BaseEjectionTime:     durationpb.New(outliers.EjectionTime),
			MaxEjectionPercent:   wrapperspb.UInt32(outliers.MaxPercent),
			Interval:             durationpb.New(time.Second),
			EnforcingSuccessRate: wrapperspb.UInt32(0),
			// A pod that passes its health check can still fail every request.
			SuccessfulActiveHealthCheckUnejectHost: wrapperspb.Bool(false),
		}
	}
	if tuning.HealthCheck != nil {
		cluster.HealthChecks = []*corev3.HealthCheck{healthCheck(backend)}
		cluster.IgnoreHealthOnHostRemoval = true // Otherwise a terminating pod is used until its health check fails.
	}
	if tuning.Outliers != nil || tuning.HealthCheck != nil {
		// This disables panic mode, in which Envoy uses unhealthy endpoints once half of all endpoints are unhealthy.
		cluster.CommonLbConfig = &clusterv3.Cluster_CommonLbConfig{HealthyPanicThreshold: &typev3.Percent{}}
	}
}

func applySlowStart(cluster *clusterv3.Cluster, tuning model.Tuning) {
	slowStart := &clusterv3.Cluster_SlowStartConfig{SlowStartWindow: durationpb.New(tuning.SlowStart)}
	switch tuning.Balancing {
	case model.LeastRequest:
		cluster.LbConfig = &clusterv3.Cluster_LeastRequestLbConfig_{LeastRequestLbConfig: &clusterv3.Cluster_LeastRequestLbConfig{SlowStartConfig: slowStart}}
	case model.RoundRobin:
		cluster.LbConfig = &clusterv3.Cluster_RoundRobinLbConfig_{RoundRobinLbConfig: &clusterv3.Cluster_RoundRobinLbConfig{SlowStartConfig: slowStart}}
	case model.ConsistentHash:
	}
}

func optionalDuration(duration *time.Duration) *durationpb.Duration {
	if duration == nil {
		return nil
	}
	return durationpb.New(*duration)
}

func healthCheck(backend *model.Backend) *corev3.HealthCheck {
	check := backend.Tuning.HealthCheck
	built := &corev3.HealthCheck{
		Timeout:            durationpb.New(check.Timeout),
		Interval:           durationpb.New(check.Interval),
		NoTrafficInterval:  durationpb.New(check.Interval),
		UnhealthyThreshold: wrapperspb.UInt32(check.Unhealthy),
		HealthyThreshold:   wrapperspb.UInt32(check.Healthy),
		HealthChecker:      &corev3.HealthCheck_TcpHealthCheck_{TcpHealthCheck: &corev3.HealthCheck_TcpHealthCheck{}},
	}
	if backend.TLS != nil && backend.Version != model.HTTP1 {
		built.TlsOptions = &corev3.HealthCheck_TlsOptions{AlpnProtocols: probeProtocols(backend)}
	}
	if check.Path != "" {
		probe := &corev3.HealthCheck_HttpHealthCheck{Host: serviceHost(backend), Path: check.Path, ExpectedStatuses: []*typev3.Int64Range{{Start: 200, End: 300}}}
		if backend.Version == model.HTTP2 || backend.Version == model.HTTP1ForUpgrades {
			probe.CodecClientType = typev3.CodecClientType_HTTP2
		}
		built.HealthChecker = &corev3.HealthCheck_HttpHealthCheck_{HttpHealthCheck: probe}
	}
	return built
}

// probeProtocols returns the protocols that a probe offers in its TLS handshake. Unlike a request, it offers none by default,
// and gRPC servers refuse that.
func probeProtocols(backend *model.Backend) []string {
	switch {
	case backend.Version != model.AsClient:
		return []string{"h2"}
	case backend.Tuning.HealthCheck.Path != "":
		return []string{"http/1.1"}
	}
	return []string{"h2", "http/1.1"}
}

func hashPolicy(hash *model.Hash) []*routev3.RouteAction_HashPolicy {
	policy := &routev3.RouteAction_HashPolicy{}
	switch {
	case hash == nil:
		return nil
	case hash.Issue != nil:
		return stickyHashPolicy(hash.Cookie)
	case hash.Header != "":
		policy.PolicySpecifier = &routev3.RouteAction_HashPolicy_Header_{Header: &routev3.RouteAction_HashPolicy_Header{HeaderName: hash.Header}}
	case hash.Cookie != "":
		policy.PolicySpecifier = &routev3.RouteAction_HashPolicy_Cookie_{Cookie: &routev3.RouteAction_HashPolicy_Cookie{Name: hash.Cookie}}
	default:
		policy.PolicySpecifier = &routev3.RouteAction_HashPolicy_ConnectionProperties_{
			ConnectionProperties: &routev3.RouteAction_HashPolicy_ConnectionProperties{SourceIp: true},
		}
	}
	return []*routev3.RouteAction_HashPolicy{policy}
}
