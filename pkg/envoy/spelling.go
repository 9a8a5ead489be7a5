package envoy

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	compositev3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/composite/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"gatehouse.dev/gatehouse/pkg/internal/spelling"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file keeps a request from avoiding a policy through another spelling of its path or host. See pkg/internal/spelling.
// A request that is spelled plainly costs two regular expression matches, and runs no Lua.

// spellingFilter is also the namespace of the metadata that its Lua filters read. The fields are a stored format.
const (
	spellingFilter = "gatehouse.spelling"
	// protectedField marks a virtual host that has a route with protectionField.
	protectedField = "protected"
	// protectionField is a hash of the rule's ProtectionID.
	protectionField = "protection"
	// literalField is the length of a route's path if that has parameters.
	literalField = "literal"
)

// spellingMetadata returns nil for an open route with an ordinary path.
func spellingMetadata(route model.Route) *structpb.Struct {
	fields := map[string]*structpb.Value{}
	if id := route.Rule.ProtectionID(); id != "" {
		fields = protectionMetadata(id).GetFields()
	}
	if route.Rule.Nginx != nil {
		describeRouteFilters(fields, route.Rule)
	} else if path := route.Match.Path; path.HasParameters() {
		fields[literalField] = structpb.NewNumberValue(float64(len(path.Value)))
	}
	if len(fields) == 0 {
		return nil
	}
	return &structpb.Struct{Fields: fields}
}

func protectionMetadata(id string) *structpb.Struct {
	hash := fmt.Sprintf("%.12x", sha256.Sum256([]byte(id)))
	return &structpb.Struct{Fields: map[string]*structpb.Value{protectionField: structpb.NewStringValue(hash)}}
}

// failingRouteMetadata returns the metadata of a route that an editor makes fail. Like any failing route, it is protected.
func failingRouteMetadata(route *routev3.Route) *corev3.Metadata {
	return withMetadata(nil, spellingFilter, protectionMetadata(route.GetName()))
}

// withMetadata returns the metadata, which may be nil, with one namespace set. It does nothing if fields is nil.
func withMetadata(metadata *corev3.Metadata, namespace string, fields *structpb.Struct) *corev3.Metadata {
	if fields == nil {
		return metadata
	}
	if metadata.GetFilterMetadata() == nil {
		metadata = &corev3.Metadata{FilterMetadata: map[string]*structpb.Struct{}}
	}
	metadata.FilterMetadata[namespace] = fields
	return metadata
}

// checkPaths makes the proxy check the paths of the virtual hosts, and the Host header of their whole route configuration.
func (b *builder) checkPaths(configuration *routev3.RouteConfiguration, hosts ...*routev3.VirtualHost) {
	for _, host := range hosts {
		markHost(host, spellingFilter, protectedField)
	}
	source := listReadingsSource
	plain := spelling.PlainTarget
	if isNginx(configuration) {
		source = nginxLocateSource
		plain = spelling.PlainNginxTarget
	}
	filters := []*corev3.TypedExtensionConfig{
		b.luaFilter("list", readingsSource+source, luaContext{"maxReadings": structpb.NewNumberValue(spelling.MaxReadings)}),
	}
	// The extra filter restores the request's own path.
	for index := 1; index <= spelling.MaxReadings+1; index++ {
		context := luaContext{"index": structpb.NewNumberValue(float64(index))}
		filters = append(filters, b.luaFilter(fmt.Sprint("check", index), checkReadingSource, context))
	}
	b.checkHost(configuration, b.unlessHeaderMatches(":path", plain, filters...))
}

// markHost sets a field of the host's metadata to true.
func markHost(host *routev3.VirtualHost, namespace, field string) {
	fields := map[string]*structpb.Value{field: structpb.NewBoolValue(true)}
	maps.Copy(fields, host.GetMetadata().GetFilterMetadata()[namespace].GetFields())
	host.Metadata = withMetadata(host.GetMetadata(), namespace, &structpb.Struct{Fields: fields})
}

// checkHost makes the proxy refuse a malformed Host header, which would miss its virtual host. It then tries the other matchers.
func (b *builder) checkHost(configuration *routev3.RouteConfiguration, others ...*fieldMatcher) {
	refuse := b.unlessHeaderMatches(":authority", spelling.ValidHost, b.luaFilter("refuse", refuseHostSource, nil))
	if configuration.TypedPerFilterConfig == nil {
		configuration.TypedPerFilterConfig = perFilter{}
	}
	configuration.TypedPerFilterConfig[spellingFilter] = b.pack(&compositev3.CompositePerRoute{Matcher: firstMatch(slices.Insert(others, 0, refuse)...)})
}

// unlessHeaderMatches returns a matcher that runs the filters for a request whose header does not match the pattern.
func (b *builder) unlessHeaderMatches(header, pattern string, filters ...*corev3.TypedExtensionConfig) *fieldMatcher {
	action := &compositev3.ExecuteFilterAction{FilterChain: &compositev3.FilterChainConfiguration{TypedConfig: filters}}
	return b.when(not(b.requestHeaderMatches(header, pattern)), action)
}
