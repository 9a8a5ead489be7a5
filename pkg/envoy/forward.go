package envoy

import (
	"cmp"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

func (b *builder) forward(route model.Route) *routev3.RouteAction {
	rule := route.Rule
	action := &routev3.RouteAction{Timeout: durationpb.New(rule.Timeout), HashPolicy: hashPolicy(rule.Hash)}
	if rule.Patient {
		action.IdleTimeout = durationpb.New(0)
	}
	if rule.IdleTimeout != nil {
		action.IdleTimeout = durationpb.New(*rule.IdleTimeout)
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
			HostRewriteLiteral:            mirror.Host,
			RequestHeadersMutations:       removals(rule.WithheldFromMirrors()),
			RuntimeFraction: &corev3.RuntimeFractionalPercent{
				DefaultValue: &typev3.FractionalPercent{Numerator: mirror.PerMillion, Denominator: typev3.FractionalPercent_MILLION},
			},
		})
	}

	if rule.Retry == nil {
		action.Timeout = durationpb.New(cmp.Or(rule.TryTimeout, rule.Timeout)) // TryTimeout never exceeds Timeout.
	}
	action.RetryPolicy = b.ruleRetryPolicy(rule)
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
	if rule.IssuesCookie() {
		weighted.RandomValueSpecifier = &routev3.WeightedCluster_UseHashPolicy{UseHashPolicy: wrapperspb.Bool(true)}
	}
	action.ClusterSpecifier = &routev3.RouteAction_WeightedClusters{WeightedClusters: weighted}
	if !rule.GRPC {
		action.ClusterNotFoundResponseCode = routev3.RouteAction_INTERNAL_SERVER_ERROR
	}
}
