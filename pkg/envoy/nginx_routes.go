package envoy

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	tometadatav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_to_metadata/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// These are fields of the metadata of routes and virtual hosts on the servers of Ingresses. They are a stored format.
const (
	// gatewayField marks the virtual host of a Gateway, which the scripts leave alone.
	gatewayField = "gateway"
	// ruleField holds a route's model.NginxRule.
	ruleField = "Rule"
	// accessField is a hash of the access rules that the scripts enforce.
	accessField = "access"
	// filtersField is equal for routes with the same access filters and limits, and sizeField for those with the same size filter.
	// Envoy takes these filters from the first route that it finds, so a request must not move to a route with others.
	filtersField = "filters"
	sizeField    = "size"
)

// captureSeparator precedes each capture in the result of a pattern. The scripts refuse a value that contains it.
const captureSeparator = "\x01"

var bufferedBodyLimit = wrapperspb.UInt64(model.MaxBufferedBody)

// applyNginxHost completes a virtual host on a server of Ingresses. That may also be one of a Gateway.
func (b *builder) applyNginxHost(virtual *routev3.VirtualHost, source *model.Host, settings *model.NginxSettings) {
	host := source.Nginx
	if host == nil {
		virtual.RequestHeadersToAdd = append(virtual.RequestHeadersToAdd, retryIdempotent...)
		markHost(virtual, spellingFilter, gatewayField)
		markHost(virtual, requestScript, gatewayField)
		return
	}
	virtual.RequestBodyBufferLimit = bufferedBodyLimit
	virtual.RetryPolicy = b.nginxRetryPolicy(&settings.Upstream)
	if slices.ContainsFunc(source.Routes, testsHost) {
		virtual.TypedPerFilterConfig[hostScript] = b.luaPerRoute(nginxHostSource, nil)
	}
	if *host == (model.NginxHost{}) {
		return
	}
	fields := luaValue(b, host).GetStructValue()
	if host.Clients != nil {
		fields.Fields[accessField] = accessHash(b, host.Clients)
	}
	virtual.Metadata = withMetadata(virtual.GetMetadata(), requestScript, fields)
}

func testsHost(route model.Route) bool {
	return route.Rule.Nginx != nil && slices.ContainsFunc(route.Rule.Nginx.Patterns(), func(pattern *model.Pattern) bool { return pattern.Variable == "host" })
}

// nginxRetryPolicy has the conditions that suit every method. The forward script adds the others.
func (b *builder) nginxRetryPolicy(upstream *model.Upstream) *routev3.RetryPolicy {
	policy := b.defaultRetryPolicy()
	policy.NumRetries = wrapperspb.UInt32(upstream.Retries)
	policy.RetriableStatusCodes = upstream.RetryStatuses
	policy.PerTryIdleTimeout = durationpb.New(upstream.ReadTimeout)
	return policy
}

func (b *builder) applyNginxRule(route *routev3.Route, rule *model.Rule) {
	nginx := rule.Nginx
	if action := route.GetRoute(); action != nil {
		b.applyNginxForwarding(action, nginx)
	}
	if patterns := nginx.Patterns(); len(patterns) > 0 {
		route.TypedPerFilterConfig[patternsFilter] = b.patternRules(patternsFilter, patterns)
		if nginx.Reentered {
			route.TypedPerFilterConfig[secondPatternsFilter] = b.patternRules(secondPatternsFilter, patterns)
		}
	}

	data := luaValue(b, nginx).GetStructValue().GetFields()
	if nginx.Subrequest != nil {
		data["SubrequestCluster"] = structpb.NewStringValue(b.cluster(nginx.Subrequest.Backend))
	}
	if nginx.Errors != nil && nginx.Errors.Backend != nil {
		data["ErrorsCluster"] = structpb.NewStringValue(b.cluster(nginx.Errors.Backend))
	}
	if len(rule.Limits) > 0 {
		data["Limited"] = structpb.NewBoolValue(true)
	}
	describeRouteFilters(data, rule)
	if len(data) == 0 {
		return
	}
	fields := luaContext{ruleField: structpb.NewStructValue(&structpb.Struct{Fields: data})}
	if nginx.Subrequest != nil || model.Refuses(nginx.ServerSteps) || model.Refuses(nginx.Steps) {
		fields[accessField] = accessHash(b, &luaContext{
			"server": data["ServerSteps"], "steps": data["Steps"], "subrequest": data["Subrequest"], "cluster": data["SubrequestCluster"],
		})
	}
	route.Metadata = withMetadata(route.GetMetadata(), requestScript, &structpb.Struct{Fields: fields})
}

func (b *builder) applyNginxForwarding(action *routev3.RouteAction, nginx *model.NginxRule) {
	action.RetryPolicy = nil
	if nginx.Upstream != nil {
		action.RetryPolicy = b.nginxRetryPolicy(nginx.Upstream)
	}
	if nginx.Affinity != nil || nginx.HashBy != nil {
		action.HashPolicy = hashPolicy(&model.Hash{Header: hashHeader})
	}
	if weighted := action.GetWeightedClusters(); weighted != nil && nginx.Affinity != nil && nginx.Affinity.CoversCanary {
		weighted.RandomValueSpecifier = &routev3.WeightedCluster_UseHashPolicy{UseHashPolicy: wrapperspb.Bool(true)}
	}
}

func describeRouteFilters(fields luaContext, rule *model.Rule) {
	if rule.Guards != nil || len(rule.Limits) > 0 {
		fields[filtersField] = protectionMetadata(rule.Protection).GetFields()[protectionField]
	}
	if limit := max(rule.MaxRequestBytes, rule.MaxMessageBytes); limit > 0 {
		fields[sizeField] = structpb.NewNumberValue(float64(limit))
	}
}

func accessHash[T any](b *builder, rules *T) *structpb.Value {
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(luaValue(b, rules))
	b.err = errors.Join(b.err, err)
	return structpb.NewStringValue(fmt.Sprintf("%.12x", sha256.Sum256(encoded)))
}

// nginxAccessOf returns the digest of the access rules that the scripts enforce for a route or a virtual host.
func nginxAccessOf(metadata *corev3.Metadata) accessDigest {
	return accessDigest(metadata.GetFilterMetadata()[requestScript].GetFields()[accessField].GetStringValue())
}

// hasNginxSteps reports whether the scripts run steps of a route's own location.
func hasNginxSteps(metadata *corev3.Metadata) bool {
	return metadata.GetFilterMetadata()[requestScript].GetFields()[ruleField].GetStructValue().GetFields()["Steps"] != nil
}

// patternHeaders hold the variables, other than those of request headers, that a pattern can test.
var patternHeaders = map[string]string{
	"uri": uriHeader, "request_uri": targetHeader, "args": argsHeader, "ssl_client_s_dn": subjectHeader,
	"host": hostHeader, "http_host": ":authority", "request_method": ":method",
}

// patternRules make Envoy store the captures of each pattern that matches, and the unchanged value of any other.
func (b *builder) patternRules(namespace string, patterns []*model.Pattern) *anypb.Any {
	config := &tometadatav3.Config{}
	seen := map[string]bool{}
	for _, pattern := range patterns {
		if seen[pattern.Key] {
			continue
		}
		seen[pattern.Key] = true
		header := cmp.Or(patternHeaders[pattern.Variable], strings.ReplaceAll(strings.TrimPrefix(pattern.Variable, "http_"), "_", "-"))
		result := captureSeparator
		for capture := 1; capture <= pattern.Captures; capture++ {
			result += fmt.Sprintf(`\%d%s`, capture, captureSeparator)
		}
		config.RequestRules = append(config.RequestRules, &tometadatav3.Config_Rule{Header: header, OnHeaderPresent: &tometadatav3.Config_KeyValuePair{
			MetadataNamespace: namespace,
			Key:               pattern.Key,
			RegexValueRewrite: substitute(`^\C*?(?:`+pattern.Regex+`)\C*`, result),
		}})
	}
	return b.pack(config)
}
