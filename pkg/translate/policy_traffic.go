package translate

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/model"
)

// This file compiles the sections of a TrafficPolicy that are not access rules.

var rateLimitPeriods = map[string]time.Duration{"Second": time.Second, "Minute": time.Minute, "Hour": time.Hour}

func compileRetry(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.Retry
	retry := &model.Retry{
		Attempts:   uint32(ptr.Deref(spec.Attempts, 0)),
		Backoff:    policyDuration(spec.Backoff),
		MaxBackoff: policyDuration(spec.MaxBackoff),
	}
	for _, status := range spec.Statuses {
		retry.Statuses = append(retry.Statuses, uint32(status))
	}
	var budget *model.RetryBudget
	if spec.Budget != nil {
		budget = &model.RetryBudget{Percent: uint32(ptr.Deref(spec.Budget.Percent, 0)), Minimum: uint32(ptr.Deref(spec.Budget.Minimum, 0))}
	}
	tryTimeout := policyDuration(spec.TryTimeout)
	return compiledSection{
		applyToRule: func(rule *model.Rule) {
			rule.Retry = retry
			rule.TryTimeout = cmp.Or(rule.TryTimeout, tryTimeout)
		},
		applyToBackend: func(t *model.Tuning) { t.RetryBudget = budget },
	}, nil
}

func compileCircuitBreaker(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.CircuitBreaker
	return compiledSection{applyToBackend: func(t *model.Tuning) {
		t.MaxConnections = uint32(spec.MaxConnections)
		t.MaxPendingRequests = uint32(spec.MaxPendingRequests)
		t.MaxRequests = uint32(spec.MaxRequests)
	}}, nil
}

func compileOutlierDetection(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.OutlierDetection
	outliers := &model.Outliers{
		ConsecutiveErrors: uint32(spec.ConsecutiveErrors),
		MaxPercent:        uint32(spec.MaxEjectionPercent),
		EjectionTime:      policyDuration(spec.EjectionTime),
	}
	return compiledSection{applyToBackend: func(t *model.Tuning) { t.Outliers = outliers }}, nil
}

func compileHealthCheck(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.HealthCheck
	check := &model.HealthCheck{
		Path:      string(spec.Path),
		Interval:  policyDuration(spec.Interval),
		Timeout:   policyDuration(spec.Timeout),
		Unhealthy: uint32(spec.UnhealthyThreshold),
		Healthy:   uint32(spec.HealthyThreshold),
	}
	return compiledSection{applyToBackend: func(t *model.Tuning) { t.HealthCheck = check }}, nil
}

func compileRateLimits(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	var compiled compiledSection
	seen := sets.New[model.RateLimit]()
	for i, spec := range policy.RateLimits {
		limit := model.RateLimit{
			Requests:  uint32(spec.Requests),
			Period:    rateLimitPeriods[spec.Per],
			ByAddress: spec.By == "ClientAddress",
			Header:    lower(spec.Header),
			Shared:    spec.Scope == "Gateway",
		}
		// Equal limits have one name and one count, which a request must use only once.
		if seen.Has(limit) {
			continue
		}
		seen.Insert(limit)
		limit.Index = i
		compiled.rateLimits = append(compiled.rateLimits, limit)
	}
	return compiled, nil
}

// rateLimitName identifies a limit by its target and its content, so that its count survives every other edit of its policy.
func rateLimitName(target string, limit *model.RateLimit) string {
	name := fmt.Sprintf("%s %d/%.0fs", target, limit.Requests, limit.Period.Seconds())
	if limit.Shared {
		name += " shared"
	}
	switch {
	case limit.ByAddress:
		return name + " by address"
	case limit.Header != "":
		return name + " by header " + limit.Header
	}
	return name
}

func compileMaxRequestBytes(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	return compiledSection{applyToRule: func(rule *model.Rule) { rule.MaxRequestBytes = uint64(*policy.MaxRequestBytes) }}, nil
}

func compileCompression(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	return compiledSection{applyToRule: func(rule *model.Rule) { rule.Encodings = policy.Compression.Encodings }}, nil
}

func compileTracing(c *policyCompiler, policy *policySpec) (compiledSection, error) {
	collector, err := c.grpcBackend(policy.Tracing.BackendRef)
	if err != nil {
		return compiledSection{}, err
	}
	tracing := &model.Tracing{
		Collector: collector,
		Service:   c.deps.gateway.Name + "." + c.deps.gateway.Namespace,
		Percent:   uint32(ptr.Deref(policy.Tracing.SamplePercent, 0)),
	}
	return compiledSection{applyToPort: func(port *model.Port) { port.Tracing = tracing }}, nil
}
