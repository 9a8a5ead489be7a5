package envoy

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	descriptorv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"
	authzv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_authz/v3"
	limitv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/local_ratelimit/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/model"
)

// Envoy refills its token buckets whenever their route configuration changes, so the agent keeps the counts. A filter in front of
// each local rate limit filter asks the agent, and the local filter acts on the result. It uses its own buckets only if there is no
// result. No request is counted twice, and the response and the statistics are the same whoever has counted.
//
// The filter that asks is ext_authz, because Envoy's ratelimit filter skips redirects and direct responses.

var agentLimitFilters = [...]string{beforeAccessFilters: "gatehouse.count_by_address", afterAccessFilters: "gatehouse.count"}

const (
	limitsCluster = "gatehouse-limits"
	// agentTimeout is generous, because the agent requests little CPU, and a request without a result draws on a second bucket.
	agentTimeout = 500 * time.Millisecond
	// notCounted stands in a descriptor for a result that is missing.
	notCounted = "false"
)

var clientAddressMetadata = &corev3.HeaderValue{Key: proxypod.ClientAddressMetadata, Value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"}

// addLimitsCluster adds the Envoy cluster of the agent's socket, if necessary. The agent of release v0.1.0 has no such socket.
// It fails the health check, so that no request has to try to connect.
func (b *builder) addLimitsCluster() {
	if !b.markAdded(limitsCluster) {
		return
	}
	second := durationpb.New(time.Second)
	minute := durationpb.New(time.Minute)
	cluster := staticCluster(limitsCluster, pipe(path.Join(proxypod.SocketDir, proxypod.LimitsSocket)))
	cluster.TypedExtensionProtocolOptions = b.protocolOptions(explicitHTTP2(&corev3.Http2ProtocolOptions{}))
	cluster.CommonLbConfig = &clusterv3.Cluster_CommonLbConfig{HealthyPanicThreshold: &typev3.Percent{Value: 0}}
	cluster.HealthChecks = []*corev3.HealthCheck{{
		HealthChecker:            &corev3.HealthCheck_TcpHealthCheck_{TcpHealthCheck: &corev3.HealthCheck_TcpHealthCheck{}},
		Timeout:                  second,
		Interval:                 minute,
		NoTrafficHealthyInterval: minute,
		UnhealthyInterval:        second,
		UnhealthyEdgeInterval:    second,
		NoTrafficInterval:        second,
		HealthyThreshold:         wrapperspb.UInt32(1),
		UnhealthyThreshold:       wrapperspb.UInt32(1),
	}}
	b.add(limitsCluster, cluster)
}

// agentLimitFilter returns the listener's filter that asks the agent about one stage of the named route configuration.
func (b *builder) agentLimitFilter(stage int, routes string) *hcmv3.HttpFilter {
	return b.httpFilter(agentLimitFilters[stage], &authzv3.ExtAuthz{
		StatPrefix:          limitStatPrefix,
		TransportApiVersion: corev3.ApiVersion_V3,
		FailureModeAllow:    true,
		EmitClientSpan:      wrapperspb.Bool(false),
		// Envoy would otherwise replace the bytes that are not UTF-8, and different values would share a count.
		EncodeRawHeaders: true,
		// The response's headers describe the stricter of the two stages.
		MetadataContextNamespaces: []string{proxypod.ResultMetadata},
		AllowedHeaders: &matcherv3.ListStringMatcher{Patterns: []*matcherv3.StringMatcher{
			{MatchPattern: &matcherv3.StringMatcher_Prefix{Prefix: countedHeaderPrefix}},
		}},
		Services: &authzv3.ExtAuthz_GrpcService{GrpcService: &corev3.GrpcService{
			TargetSpecifier: &corev3.GrpcService_EnvoyGrpc_{EnvoyGrpc: &corev3.GrpcService_EnvoyGrpc{ClusterName: limitsCluster}},
			Timeout:         durationpb.New(agentTimeout),
			InitialMetadata: []*corev3.HeaderValue{
				{Key: proxypod.RoutesMetadata, Value: strings.ReplaceAll(routes, "%", "%%")},
				clientAddressMetadata,
			},
		}},
	})
}

// addLimitQueries enables, in a route's filter configuration, the filters that ask the agent about its limits.
func (b *builder) addLimitQueries(configs perFilter, limits []*model.RateLimit) {
	for stage, name := range agentLimitFilters {
		var ofStage []proxypod.Limit
		for _, limit := range limits {
			if stageOf(limit) == stage {
				ofStage = append(ofStage, agentLimit(limit))
			}
		}
		if len(ofStage) == 0 {
			continue
		}
		query, err := json.Marshal(proxypod.LimitQuery{ResultKey: name, Limits: ofStage})
		b.err = errors.Join(b.err, err)
		configs[name] = b.pack(&authzv3.ExtAuthzPerRoute{Override: &authzv3.ExtAuthzPerRoute_CheckSettings{
			CheckSettings: &authzv3.CheckSettings{ContextExtensions: map[string]string{proxypod.LimitQueryExtension: string(query)}},
		}})
	}
}

func agentLimit(limit *model.RateLimit) proxypod.Limit {
	converted := proxypod.Limit{
		Namespace: limit.Namespace,
		Name:      limit.Name,
		Requests:  limit.Requests,
		Seconds:   uint32(limit.Period / time.Second),
		ByAddress: limit.ByAddress,
		Shared:    limit.Shared,
	}
	if limit.Except != nil {
		converted.Except = limit.Except.Allow
	}
	if limit.Header != "" {
		converted.Header = countedHeader(limit)
	}
	return converted
}

// unlessCounted returns a descriptor entry and its action, which match only a request that the agent has not counted.
func unlessCounted(stage int) (*descriptorv3.RateLimitDescriptor_Entry, *routev3.RateLimit_Action) {
	return &descriptorv3.RateLimitDescriptor_Entry{Key: proxypod.CountedField, Value: notCounted},
		resultAction(stage, proxypod.CountedField, notCounted)
}

// enforceAgentResult makes a local rate limit filter refuse what the agent has refused, through a bucket that is always empty.
func enforceAgentResult(filter *limitv3.LocalRateLimit, stage int) {
	filter.RateLimits = append(filter.RateLimits,
		&routev3.RateLimit{Actions: []*routev3.RateLimit_Action{resultAction(stage, proxypod.RefusedField, "")}})
	filter.Descriptors = append(filter.Descriptors, &descriptorv3.LocalRateLimitDescriptor{
		Entries:     []*descriptorv3.RateLimitDescriptor_Entry{{Key: proxypod.RefusedField, Value: proxypod.ResultTrue}},
		TokenBucket: &typev3.TokenBucket{MaxTokens: 0, FillInterval: durationpb.New(time.Second)},
	})
	// Without a result the value is empty, and the filter then takes the header from its own bucket.
	filter.ResponseHeadersToAdd = []*corev3.HeaderValueOption{{Header: &corev3.HeaderValue{
		Key:   "retry-after",
		Value: fmt.Sprintf("%%DYNAMIC_METADATA(%s:%s:%s)%%", proxypod.ResultMetadata, agentLimitFilters[stage], proxypod.RetryAfterField),
	}}}
}

// resultAction reads a field of the agent's result. If the field and the fallback are both missing, there is no descriptor.
func resultAction(stage int, field, fallback string) *routev3.RateLimit_Action {
	return &routev3.RateLimit_Action{ActionSpecifier: &routev3.RateLimit_Action_Metadata{Metadata: &routev3.RateLimit_Action_MetaData{
		DescriptorKey: field,
		Source:        routev3.RateLimit_Action_MetaData_DYNAMIC,
		MetadataKey:   metadataKey(proxypod.ResultMetadata, agentLimitFilters[stage], field),
		DefaultValue:  fallback,
	}}}
}
