package envoy

import (
	"cmp"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	previousv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/retry/host/previous_hosts/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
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

func (b *builder) forward(route model.Route) *routev3.RouteAction {
	rule := route.Rule
	action := &routev3.RouteAction{Timeout: durationpb.New(rule.Timeout), HashPolicy: hashPolicy(rule.Hash)}
	if rule.Patient {
		action.IdleTimeout = durationpb.New(0)
	}
	b.setClusters(action, rule)

	if rule.Rewrite.Host != "" {
		action.HostRewriteSpecifier = &routev3.RouteAction_HostRewriteLiteral{HostRewriteLiteral: rule.Rewrite.Host}
	}
	action.PrefixRewrite, action.RegexRewrite = rewritePath(rule.Rewrite, route.Match)

	for _, mirror := range rule.Mirrors {
		action.RequestMirrorPolicies = append(action.RequestMirrorPolicies, &routev3.RouteAction_RequestMirrorPolicy{
			Cluster:                       b.cluster(mirror.Backend),
			DisableShadowHostSuffixAppend: true,
			RuntimeFraction: &corev3.RuntimeFractionalPercent{
				DefaultValue: &typev3.FractionalPercent{Numerator: mirror.PerMillion, Denominator: typev3.FractionalPercent_MILLION},
			},
		})
	}

	retry := rule.Retry
	if retry == nil {
		action.Timeout = durationpb.New(cmp.Or(rule.TryTimeout, rule.Timeout)) // TryTimeout never exceeds Timeout.
		return action
	}
	action.RetryPolicy = b.retryPolicy(retryOnUnsent+",reset,retriable-status-codes", retry.Attempts)
	action.RetryPolicy.RetriableStatusCodes = retry.Statuses
	action.RetryPolicy.PerTryTimeout = durationpb.New(rule.TryTimeout)
	if retry.Backoff > 0 {
		action.RetryPolicy.RetryBackOff = &routev3.RetryPolicy_RetryBackOff{BaseInterval: durationpb.New(retry.Backoff)}
		if retry.MaxBackoff > 0 {
			action.RetryPolicy.RetryBackOff.MaxInterval = durationpb.New(retry.MaxBackoff)
		}
	}
	return action
}

// setClusters sets the Envoy cluster, or the weighted clusters, that the action forwards to.
func (b *builder) setClusters(action *routev3.RouteAction, rule *model.Rule) {
	if only := rule.Destinations[0]; len(rule.Destinations) == 1 && isEmpty(only.Headers.Request) && isEmpty(only.Headers.Response) {
		action.ClusterSpecifier = &routev3.RouteAction_Cluster{Cluster: b.cluster(only.Backend)}
		return
	}
	weighted := &routev3.WeightedCluster{}
	for _, destination := range rule.Destinations {
		weighted.Clusters = append(weighted.Clusters, &routev3.WeightedCluster_ClusterWeight{
			Name:                    b.cluster(destination.Backend),
			Weight:                  wrapperspb.UInt32(destination.Weight),
			RequestHeadersToAdd:     headersToAdd(destination.Headers.Request),
			RequestHeadersToRemove:  destination.Headers.Request.Remove,
			ResponseHeadersToAdd:    headersToAdd(destination.Headers.Response),
			ResponseHeadersToRemove: destination.Headers.Response.Remove,
		})
	}
	action.ClusterSpecifier = &routev3.RouteAction_WeightedClusters{WeightedClusters: weighted}
	if !rule.GRPC {
		action.ClusterNotFoundResponseCode = routev3.RouteAction_INTERNAL_SERVER_ERROR
	}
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
