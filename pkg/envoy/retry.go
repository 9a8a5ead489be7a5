package envoy

import (
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	previousv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/retry/host/previous_hosts/v3"
	prioritiesv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/retry/priority/previous_priorities/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

const (
	// retryOnUnsent lists the failures in which no backend has seen the request, so that any method is safe to retry. This covers
	// a pod that stops just before the proxy learns of it.
	retryOnUnsent  = "connect-failure,refused-stream,reset-before-request"
	connectRetries = 2
)

// retryBufferLimit is how much of a request's body Envoy keeps in order to send it again.
var retryBufferLimit = wrapperspb.UInt64(256 << 10)

// retryIdempotent makes the router also retry a request that a backend may have seen, if RFC 9110 calls its method idempotent.
// A retry policy cannot have different conditions for different methods, but the router adds those in this header and removes it.
var retryIdempotent = []*corev3.HeaderValueOption{{Header: &corev3.HeaderValue{
	Key: "x-envoy-retry-on",
	// GET is compared first, which saves most requests the cost of the list.
	Value: "%CEL(request.method == 'GET' || request.method in ['HEAD', 'OPTIONS', 'TRACE', 'PUT', 'DELETE'] ? 'reset' : '')%",
}}}

// defaultRetryPolicy retries at once, because Envoy keeps reading the body during a backoff and gives up when its buffer is full.
func (b *builder) defaultRetryPolicy() *routev3.RetryPolicy {
	policy := b.retryPolicy(retryOnUnsent, connectRetries)
	policy.RetryBackOff = &routev3.RetryPolicy_RetryBackOff{BaseInterval: durationpb.New(time.Millisecond)}
	return policy
}

// ruleRetryPolicy returns nil if the host's policy applies.
func (b *builder) ruleRetryPolicy(rule *model.Rule) *routev3.RetryPolicy {
	var policy *routev3.RetryPolicy
	if rule.Retry != nil {
		policy = b.explicitRetryPolicy(rule)
	}
	if rule.PrefersNearby() {
		if policy == nil {
			policy = b.defaultRetryPolicy()
		}
		// The only nearby endpoint may be the one that has failed.
		policy.RetryPriority = &routev3.RetryPolicy_RetryPriority{
			Name:       "envoy.retry_priorities.previous_priorities",
			ConfigType: &routev3.RetryPolicy_RetryPriority_TypedConfig{TypedConfig: b.pack(&prioritiesv3.PreviousPrioritiesConfig{UpdateFrequency: 1})},
		}
	}
	return policy
}

func (b *builder) explicitRetryPolicy(rule *model.Rule) *routev3.RetryPolicy {
	retry := rule.Retry
	policy := b.retryPolicy(retryOnUnsent+",reset,retriable-status-codes", retry.Attempts)
	policy.RetriableStatusCodes = retry.Statuses
	policy.PerTryTimeout = durationpb.New(rule.TryTimeout)
	if retry.Backoff > 0 {
		policy.RetryBackOff = &routev3.RetryPolicy_RetryBackOff{BaseInterval: durationpb.New(retry.Backoff)}
		if retry.MaxBackoff > 0 {
			policy.RetryBackOff.MaxInterval = durationpb.New(retry.MaxBackoff)
		}
	}
	return policy
}

// retryPolicy returns a policy that avoids the endpoints that have already failed the request.
func (b *builder) retryPolicy(on string, retries uint32) *routev3.RetryPolicy {
	return &routev3.RetryPolicy{
		RetryOn:                       on,
		NumRetries:                    wrapperspb.UInt32(retries),
		HostSelectionRetryMaxAttempts: 5,
		RetryHostPredicate: []*routev3.RetryPolicy_RetryHostPredicate{{
			Name:       "envoy.retry_host_predicates.previous_hosts",
			ConfigType: &routev3.RetryPolicy_RetryHostPredicate_TypedConfig{TypedConfig: b.pack(&previousv3.PreviousHostsPredicate{})},
		}},
	}
}
