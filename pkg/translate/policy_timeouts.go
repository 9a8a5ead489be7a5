package translate

import (
	"time"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

func compileTimeouts(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.Timeouts
	connect := policyDuration(spec.Connect)
	request := idleTimeout(spec.IdleRequest)
	backendConnection := idleTimeout(spec.IdleBackendConnection)
	tcpConnection := idleTimeout(spec.IdleTCPConnection)
	compiled := compiledSection{
		applyToRule:   func(rule *model.Rule) { rule.IdleTimeout = request },
		applyToStream: func(stream *attachedStream) { stream.idleTimeout = tcpConnection },
	}
	// Only these two need an Envoy cluster of their own.
	if connect > 0 || backendConnection != nil {
		compiled.applyToBackend = func(t *model.Tuning) {
			t.ConnectTimeout = connect
			t.IdleTimeout = backendConnection
		}
	}
	return compiled, nil
}

// idleTimeout returns nil for a field that is not set.
func idleTimeout(text v1alpha1.IdleTimeout) *time.Duration {
	if text == "" {
		return nil
	}
	return new(policyDuration(v1alpha1.Duration(text)))
}
