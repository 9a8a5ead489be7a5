package envoy

import (
	"strconv"

	xdscorev3 "github.com/cncf/xds/go/xds/core/v3"
	xdsmatcherv3 "github.com/cncf/xds/go/xds/type/matcher/v3"
	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	statsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/stats/v3"
	transformv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/matching/actions/transform_stat/v3"
	statinputv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/matching/common_inputs/stats/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// maxResponseCounters has room for 10,000 rules with five classes each. It bounds the memory that renamed routes leave behind.
const maxResponseCounters = 50_000

// responseCounter counts every response by its rule and its class of status.
// A route's own statistics come from the router, so they lack the responses that the proxy makes itself.
func (b *builder) responseCounter() *accesslogv3.AccessLog {
	classes := map[string]*xdsmatcherv3.Matcher_OnMatch{}
	for digit := 1; digit <= 5; digit++ {
		classes[strconv.Itoa(digit)] = b.replaceTag(strconv.Itoa(digit) + "xx")
	}
	toClass := &xdsmatcherv3.Matcher{
		MatcherType: &xdsmatcherv3.Matcher_MatcherTree_{MatcherTree: &xdsmatcherv3.Matcher_MatcherTree{
			Input:    &xdscorev3.TypedExtensionConfig{Name: "status", TypedConfig: b.pack(&statinputv3.StatTagValueInput{})},
			TreeType: &xdsmatcherv3.Matcher_MatcherTree_PrefixMatchMap{PrefixMatchMap: &xdsmatcherv3.Matcher_MatcherTree_MatchMap{Map: classes}},
		}},
		OnNoMatch: b.replaceTag("none"),
	}
	return &accesslogv3.AccessLog{
		Name: "envoy.access_loggers.stats",
		ConfigType: &accesslogv3.AccessLog_TypedConfig{TypedConfig: b.pack(&statsv3.Config{
			// All listeners share the counters, which therefore outlive the update of one.
			StatsScope: &typev3.Scope{Prefix: "gatehouse", SharingName: "responses", MaxCounters: wrapperspb.UInt32(maxResponseCounters), EnableEviction: true},
			Counters: []*statsv3.Config_Counter{{
				Stat: &statsv3.Config_Stat{Name: "responses_total", Tags: []*statsv3.Config_Tag{
					{Name: "route", ValueFormat: "%ROUTE_NAME%"},
					{Name: "status_class", ValueFormat: "%RESPONSE_CODE%", Rules: toClass},
				}},
				ValueFixed: wrapperspb.UInt64(1),
			}},
		})},
	}
}

func (b *builder) replaceTag(value string) *xdsmatcherv3.Matcher_OnMatch {
	action := &transformv3.TransformStat{UpdateTag: &transformv3.TransformStat_UpdateTag{NewTagValue: value}}
	return &xdsmatcherv3.Matcher_OnMatch{OnMatch: &xdsmatcherv3.Matcher_OnMatch_Action{
		Action: &xdscorev3.TypedExtensionConfig{Name: "class", TypedConfig: b.pack(action)},
	}}
}
