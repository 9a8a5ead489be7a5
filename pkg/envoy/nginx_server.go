package envoy

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	mutationrulesv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/mutation_rules/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	tometadatav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_to_metadata/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	earlyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/http/early_header_mutation/header_mutation/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// This file builds the servers of Ingresses. Their requests pass these stages, of which the Lua sources have the details:
//
//  1. If the path is not plain, the spelling filter routes the request by its normalized path.
//  2. A native filter matches the rule's regular expressions, because Lua has none.
//  3. The request script runs the rule's steps, and later edits the response.
//  4. The rate limits and the access filters run as for any rule.
//  5. The forward script asks the rule's authorization service, prepares the request for the backend, and fetches error pages.
//
// The scripts are part of the route configuration, so that Envoy holds them once and not in every filter chain.

const (
	// requestScript has Lua's canonical name, so that the other script can read the same metadata.
	requestScript = "envoy.filters.http.lua"
	forwardScript = "gatehouse.forward"
	// hostScript runs only on the hosts that have a pattern for $host.
	hostScript = "gatehouse.host"
	// These two are also the namespaces of their results. The second is for a request that a step has routed again.
	patternsFilter       = "gatehouse.patterns"
	secondPatternsFilter = "gatehouse.patterns_again"
	// nginxState is the namespace of the scripts' dynamic metadata.
	nginxState = "gatehouse.nginx"
)

// These headers exist only between the early mutations and the forward script.
const (
	targetHeader   = "x-gatehouse-target"
	uriHeader      = "x-gatehouse-uri"
	argsHeader     = "x-gatehouse-args"
	hostHeader     = "x-gatehouse-host"
	clientCAHeader = "x-gatehouse-client-ca"
	subjectHeader  = "x-gatehouse-subject"
	hashHeader     = "x-gatehouse-hash"
)

// droppedByNginx matches the request headers that a client must not set, and those with a dot in their name.
const droppedByNginx = `x-gatehouse-.*|ssl-client-.*|proxy|.*\..*`

// An nginxFiltersKey has what the network filters of one instance's servers of Ingresses can differ in.
type nginxFiltersKey struct {
	listener, routes, clientCA string
	trustsHops                 bool
}

func isNginx(configuration *routev3.RouteConfiguration) bool {
	return configuration.GetTypedPerFilterConfig()[requestScript] != nil
}

func (b *builder) nginxNetworkFilters(listener string, on httpServer) []*listenerv3.Filter {
	key := nginxFiltersKey{listener: listener, routes: on.Nginx.Routes, trustsHops: on.port.TrustsHops()}
	if on.TLS != nil && on.TLS.ClientCA != nil {
		key.clientCA = on.TLS.ClientCA.Name
	}
	if b.nginxFilters[key] == nil {
		manager := b.edgeConnectionManager(listener, key.routes, on)
		manager.NormalizePath = wrapperspb.Bool(false)
		manager.PreserveExternalRequestId = true
		manager.EarlyHeaderMutationExtensions = append(manager.EarlyHeaderMutationExtensions, b.nginxEarlyMutations(key.clientCA))
		manager.HttpFilters = b.withNginxFilters(manager.GetHttpFilters())
		manager.LocalReplyConfig = badGateway
		if !on.AccessLog.Disabled {
			manager.HttpFilters = slices.Insert(manager.HttpFilters, 0, b.httpFilter(sentPathFilter, keepSentPath()))
			manager.AccessLog[0].Filter = unlessLogIsOmitted
		}
		b.nginxFilters[key] = b.httpFilterChain(manager).GetFilters()
	}
	return b.nginxFilters[key]
}

// badGateway gives a failed connection to a backend nginx's status.
var badGateway = &hcmv3.LocalReplyConfig{Mappers: []*hcmv3.ResponseMapper{{
	StatusCode: wrapperspb.UInt32(http.StatusBadGateway),
	Filter: &logCondition{FilterSpecifier: &accesslogv3.AccessLogFilter_ResponseFlagFilter{
		ResponseFlagFilter: &accesslogv3.ResponseFlagFilter{Flags: []string{"UF", "UC", "UR"}},
	}},
}}}

var unlessLogIsOmitted = &logCondition{FilterSpecifier: &accesslogv3.AccessLogFilter_MetadataFilter{MetadataFilter: &accesslogv3.MetadataFilter{
	MatchIfKeyNotFound: wrapperspb.Bool(true),
	Matcher: &matcherv3.MetadataMatcher{
		Filter: nginxState,
		Path:   []*matcherv3.MetadataMatcher_PathSegment{{Segment: &matcherv3.MetadataMatcher_PathSegment_Key{Key: "logged"}}},
		Value:  &matcherv3.ValueMatcher{MatchPattern: &matcherv3.ValueMatcher_BoolMatch{BoolMatch: true}},
	},
}}}

// nginxEarlyMutations copy into headers the variables that regular expressions can test.
func (b *builder) nginxEarlyMutations(clientCA string) *corev3.TypedExtensionConfig {
	mutations := []*mutationrulesv3.HeaderMutation{removeMatching(droppedByNginx)}
	add := func(name, format string) {
		option := &corev3.HeaderValueOption{Header: &corev3.HeaderValue{Key: name, Value: format}}
		mutations = append(mutations, &mutationrulesv3.HeaderMutation{Action: &mutationrulesv3.HeaderMutation_Append{Append: option}})
	}
	add(targetHeader, "%REQ(:path)%")
	add(uriHeader, "%PATH(NQ:PATH)%")
	add(argsHeader, "%QUERY_PARAMS(ORIG)%")
	if clientCA != "" {
		add(clientCAHeader, escapeFormat(clientCA))
		add(subjectHeader, "%DOWNSTREAM_PEER_SUBJECT%")
	}
	return b.extension("nginx_variables", &earlyv3.HeaderMutation{Mutations: mutations})
}

// withNginxFilters adds filters after the first of a listener's filters, and before the last.
func (b *builder) withNginxFilters(filters []*hcmv3.HttpFilter) []*hcmv3.HttpFilter {
	script := &luav3.Lua{ClearRouteCache: wrapperspb.Bool(false)}
	filters = slices.Insert(filters, len(filters)-1, b.httpFilter(secondPatternsFilter, &tometadatav3.Config{}), b.httpFilter(forwardScript, script))
	host := b.httpFilter(hostScript, script)
	host.Disabled = true
	return slices.Insert(filters, 1, host, b.httpFilter(patternsFilter, &tometadatav3.Config{}), b.httpFilter(requestScript, script))
}

func (b *builder) addNginxScripts(configuration *routev3.RouteConfiguration, settings *model.NginxSettings) {
	context := &structpb.Struct{Fields: luaContext{"Settings": luaValue(b, settings)}}
	for name, source := range map[string]string{
		requestScript: nginxRequestSource + nginxResponseSource,
		forwardScript: nginxSubrequestSource + nginxForwardSource + nginxErrorsSource,
	} {
		configuration.TypedPerFilterConfig[name] = b.luaPerRoute(nginxVariablesSource+nginxStepsSource+source, context)
	}
}

func (b *builder) luaPerRoute(source string, context *structpb.Struct) *anypb.Any {
	return b.pack(&luav3.LuaPerRoute{
		Override:      &luav3.LuaPerRoute_SourceCode{SourceCode: luaSource(source)},
		SharedVmId:    sharedVM,
		FilterContext: context,
	})
}

// luaValue returns a value that a script reads as a table with the names of the struct's fields.
func luaValue[T any](b *builder, value *T) *structpb.Value {
	text, err := json.Marshal(value)
	converted := &structpb.Value{}
	b.err = errors.Join(b.err, err, converted.UnmarshalJSON(text))
	return converted
}
