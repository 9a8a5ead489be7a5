package envoy

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	mutationrulesv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/mutation_rules/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	descriptorv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"
	mutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
	limitv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/local_ratelimit/v3"
	metadatav3 "github.com/envoyproxy/go-control-plane/envoy/type/metadata/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// Limits by client address run before the access filters, so that they slow down password guessing. Other limits run afterwards,
// so that unauthenticated requests use no quota and a limit can use a header that authentication has set.
const (
	beforeAccessFilters = iota
	afterAccessFilters
)

func stageOf(limit *model.RateLimit) int {
	if limit.ByAddress {
		return beforeAccessFilters
	}
	return afterAccessFilters
}

var limitFilters = [...]string{beforeAccessFilters: "gatehouse.limit_by_address", afterAccessFilters: "gatehouse.limit"}

const (
	limitStatPrefix = "limits"
	limitsKey       = "gatehouse.dev/limits"
	// maxBuckets limits the client addresses or header values that one limit tracks. Envoy evicts the least recently used.
	maxBuckets = 10_000
	// maxCountedBytes truncates a header value, which takes memory for as long as its bucket exists.
	maxCountedBytes     = "1024"
	countedHeaderPrefix = "x-gatehouse-counted-"
)

// limitMetadataKey returns the key under which a route's metadata names the limit. Limits of the same index and type share a key,
// so that Envoy looks up few keys for each request.
func limitMetadataKey(limit *model.RateLimit) string {
	return fmt.Sprint(limit.Index, " ", limit.Header != "", " ", limit.ByAddress)
}

// withLimits returns a route's metadata, which may be nil, with the names of its limits added.
func withLimits(metadata *corev3.Metadata, limits []*model.RateLimit) *corev3.Metadata {
	if len(limits) == 0 {
		return metadata
	}
	keys := &structpb.Struct{Fields: map[string]*structpb.Value{}}
	for _, limit := range limits {
		keys.Fields[limitMetadataKey(limit)] = structpb.NewStringValue(limit.Name)
	}
	return withMetadata(metadata, limitsKey, keys)
}

// addLimits puts the token buckets on the route configuration. On routes, each match and host name would get its own bucket.
// They count only the requests that the agent has not counted.
func (b *builder) addLimits(configs perFilter, limits []*model.RateLimit) {
	slices.SortFunc(limits, func(a, b *model.RateLimit) int { return strings.Compare(a.Name, b.Name) })
	limits = slices.CompactFunc(limits, func(a, b *model.RateLimit) bool { return a.Name == b.Name })
	always := &corev3.RuntimeFractionalPercent{DefaultValue: &typev3.FractionalPercent{Numerator: 100}}
	for stage, name := range limitFilters {
		keys := map[string]bool{}
		filter := &limitv3.LocalRateLimit{
			StatPrefix:                      limitStatPrefix,
			FilterEnabled:                   always,
			FilterEnforced:                  always,
			TokenBucket:                     bucket(math.MaxUint32, time.Second), // Routes without a limit use this bucket.
			AlwaysConsumeDefaultTokenBucket: wrapperspb.Bool(false),
			MaxDynamicDescriptors:           wrapperspb.UInt32(maxBuckets),
			EnableRetryAfterHeader:          true,
			RateLimitedAsResourceExhausted:  true,
		}
		for _, limit := range limits {
			if stageOf(limit) != stage {
				continue
			}
			entries, actions := limitDescriptor(limit)
			filter.Descriptors = append(filter.Descriptors, &descriptorv3.LocalRateLimitDescriptor{
				Entries:     entries,
				TokenBucket: bucket(limit.Requests, limit.Period),
			})
			if key := limitMetadataKey(limit); !keys[key] {
				keys[key] = true
				filter.RateLimits = append(filter.RateLimits, &routev3.RateLimit{Actions: actions})
			}
		}
		if len(keys) > 0 {
			b.addLimitsCluster()
			enforceAgentResult(filter, stage)
			configs[name] = b.pack(filter)
		}
	}
}

// limitDescriptor returns the descriptor entries that identify a limit's bucket, and the actions that produce them from a request.
// An entry without a value gets one bucket for each value.
func limitDescriptor(limit *model.RateLimit) (entries []*descriptorv3.RateLimitDescriptor_Entry, actions []*routev3.RateLimit_Action) {
	entries = append(entries, &descriptorv3.RateLimitDescriptor_Entry{Key: "limit", Value: limit.Name})
	actions = append(actions, &routev3.RateLimit_Action{ActionSpecifier: &routev3.RateLimit_Action_Metadata{Metadata: &routev3.RateLimit_Action_MetaData{
		DescriptorKey: "limit",
		Source:        routev3.RateLimit_Action_MetaData_ROUTE_ENTRY,
		MetadataKey:   metadataKey(limitsKey, limitMetadataKey(limit)),
	}}})
	entry, action := unlessCounted(stageOf(limit))
	entries = append(entries, entry)
	actions = append(actions, action)
	by := &routev3.RateLimit_Action{}
	switch {
	case limit.ByAddress:
		by.ActionSpecifier = &routev3.RateLimit_Action_RemoteAddress_{RemoteAddress: &routev3.RateLimit_Action_RemoteAddress{}}
		entries = append(entries, &descriptorv3.RateLimitDescriptor_Entry{Key: "remote_address"})
	case limit.Header != "":
		by.ActionSpecifier = &routev3.RateLimit_Action_RequestHeaders_{
			RequestHeaders: &routev3.RateLimit_Action_RequestHeaders{HeaderName: countedHeader(limit), DescriptorKey: "value"},
		}
		entries = append(entries, &descriptorv3.RateLimitDescriptor_Entry{Key: "value"})
	default:
		return entries, actions
	}
	return entries, append(actions, by)
}

func metadataKey(namespace string, path ...string) *metadatav3.MetadataKey {
	key := &metadatav3.MetadataKey{Key: namespace}
	for _, segment := range path {
		key.Path = append(key.Path, &metadatav3.MetadataKey_PathSegment{Segment: &metadatav3.MetadataKey_PathSegment_Key{Key: segment}})
	}
	return key
}

func countedHeader(limit *model.RateLimit) string {
	return fmt.Sprint(countedHeaderPrefix, limit.Index)
}

// countedHeaders returns the names of the header copies that limits use in place of a client's headers, and a filter that makes
// the copies, or nil. A copy is truncated, and it is never empty, because Envoy does not limit a request without a value.
func countedHeaders(limits []*model.RateLimit) (names []string, filter *mutationv3.HeaderMutation) {
	mutations := &mutationv3.Mutations{}
	for _, limit := range limits {
		if limit.Header == "" {
			continue
		}
		names = append(names, countedHeader(limit))
		filter = &mutationv3.HeaderMutation{Mutations: mutations}
		mutations.RequestMutations = append(mutations.RequestMutations, &mutationrulesv3.HeaderMutation{Action: &mutationrulesv3.HeaderMutation_Append{
			Append: &corev3.HeaderValueOption{
				Header:       &corev3.HeaderValue{Key: countedHeader(limit), Value: "=%REQ(" + limit.Header + "):" + maxCountedBytes + "%"},
				AppendAction: corev3.HeaderValueOption_OVERWRITE_IF_EXISTS_OR_ADD,
			},
		}})
	}
	return names, filter
}

func bucket(requests uint32, period time.Duration) *typev3.TokenBucket {
	return &typev3.TokenBucket{MaxTokens: requests, TokensPerFill: wrapperspb.UInt32(requests), FillInterval: durationpb.New(period)}
}
