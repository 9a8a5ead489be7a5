package envoy

import (
	"fmt"
	"maps"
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

// A limit by address comes before the guards, and so slows the guessing of passwords. The others
// come after: then strangers use up nobody's share, and a header that a guard has set can be counted by.
const (
	beforeAccessFilters = iota
	afterAccessFilters
)

var limitFilters = [...]string{beforeAccessFilters: "gatehouse.limit_by_address", afterAccessFilters: "gatehouse.limit"}

const (
	limitStatPrefix = "limits"
	limitsKey       = "gatehouse.dev/limits"
	// Of addresses or header values for one limit. The one that was seen longest ago makes room.
	maxBuckets = 10_000
	// A value takes memory for as long as it is counted.
	maxCountedBytes = "1024"
)

// slotOf is where a route's metadata names the limit. Limits that count alike share a slot, so a request has few to look in.
func limitMetadataKey(limit *model.RateLimit) string {
	return fmt.Sprint(limit.Index, " ", limit.Header != "", " ", limit.ByAddress)
}

// withLimits adds to a route's metadata, which may be nil.
func withLimits(metadata *corev3.Metadata, limits []*model.RateLimit) *corev3.Metadata {
	if len(limits) == 0 {
		return metadata
	}
	keys := &structpb.Struct{Fields: map[string]*structpb.Value{}}
	for _, limit := range limits {
		keys.Fields[limitMetadataKey(limit)] = structpb.NewStringValue(limit.Name)
	}
	all := map[string]*structpb.Struct{limitsKey: keys}
	maps.Copy(all, metadata.GetFilterMetadata())
	return &corev3.Metadata{FilterMetadata: all}
}

// addLimits keeps the counts with the whole route configuration. On a route, each match and host name would have its own.
func (b *builder) addLimits(configs perFilter, limits []*model.RateLimit) {
	slices.SortFunc(limits, func(a, b *model.RateLimit) int { return strings.Compare(a.Name, b.Name) })
	limits = slices.CompactFunc(limits, func(a, b *model.RateLimit) bool { return a.Name == b.Name })
	always := &corev3.RuntimeFractionalPercent{DefaultValue: &typev3.FractionalPercent{Numerator: 100}}
	for stage, name := range limitFilters {
		filter, keys := &limitv3.LocalRateLimit{
			StatPrefix: limitStatPrefix, FilterEnabled: always, FilterEnforced: always,
			TokenBucket:                     bucket(math.MaxUint32, time.Second), // for routes with no limit
			AlwaysConsumeDefaultTokenBucket: wrapperspb.Bool(false),
			MaxDynamicDescriptors:           wrapperspb.UInt32(maxBuckets),
			EnableRetryAfterHeader:          true,
			RateLimitedAsResourceExhausted:  true,
		}, map[string]bool{}
		for _, limit := range limits {
			if limit.ByAddress != (stage == beforeAccessFilters) {
				continue
			}
			entries, actions := limitDescriptor(limit)
			filter.Descriptors = append(filter.Descriptors, &descriptorv3.LocalRateLimitDescriptor{Entries: entries, TokenBucket: bucket(limit.Requests, limit.Period)})
			if key := limitMetadataKey(limit); !keys[key] {
				keys[key], filter.RateLimits = true, append(filter.RateLimits, &routev3.RateLimit{Actions: actions})
			}
		}
		if len(keys) > 0 {
			configs[name] = b.pack(filter)
		}
	}
}

// counting returns what a count is known by, and how that is read from a request. An entry with no value has a count for each.
func limitDescriptor(limit *model.RateLimit) (entries []*descriptorv3.RateLimitDescriptor_Entry, actions []*routev3.RateLimit_Action) {
	entries = append(entries, &descriptorv3.RateLimitDescriptor_Entry{Key: "limit", Value: limit.Name})
	actions = append(actions, &routev3.RateLimit_Action{ActionSpecifier: &routev3.RateLimit_Action_Metadata{Metadata: &routev3.RateLimit_Action_MetaData{
		DescriptorKey: "limit",
		Source:        routev3.RateLimit_Action_MetaData_ROUTE_ENTRY,
		MetadataKey: &metadatav3.MetadataKey{
			Key: limitsKey, Path: []*metadatav3.MetadataKey_PathSegment{{Segment: &metadatav3.MetadataKey_PathSegment_Key{Key: limitMetadataKey(limit)}}},
		},
	}}})
	by := &routev3.RateLimit_Action{}
	switch {
	case limit.ByAddress:
		by.ActionSpecifier = &routev3.RateLimit_Action_RemoteAddress_{RemoteAddress: &routev3.RateLimit_Action_RemoteAddress{}}
		entries = append(entries, &descriptorv3.RateLimitDescriptor_Entry{Key: "remote_address"})
	case limit.Header != "":
		by.ActionSpecifier = &routev3.RateLimit_Action_RequestHeaders_{RequestHeaders: &routev3.RateLimit_Action_RequestHeaders{HeaderName: countedHeader(limit), DescriptorKey: "value"}}
		entries = append(entries, &descriptorv3.RateLimitDescriptor_Entry{Key: "value"})
	default:
		return entries, actions
	}
	return entries, append(actions, by)
}

func countedHeader(limit *model.RateLimit) string {
	return fmt.Sprint("x-gatehouse-counted-", limit.Index)
}

// countedHeaders returns the copies that are counted in place of a client's headers, and a filter that makes
// them, or nil. A copy is short, and never empty: a request with no value to count would pass.
func countedHeaders(limits []*model.RateLimit) (names []string, filter *mutationv3.HeaderMutation) {
	mutations := &mutationv3.Mutations{}
	for _, limit := range limits {
		if limit.Header == "" {
			continue
		}
		names, filter = append(names, countedHeader(limit)), &mutationv3.HeaderMutation{Mutations: mutations}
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
