package envoy

import (
	"fmt"
	"slices"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	mutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
	metadatav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/set_metadata/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// Envoy cannot make the filters of a host depend on the path. A route that an exempt request could match is therefore preceded by
// a copy for those requests, which replaces the host's filters by empty ones of the same names.

// An exemption describes the copies of one host's routes.
type exemption struct {
	paths *model.ExemptPaths
	// filters are the names of the host's filters that the copies replace.
	filters []string
	// cookiePrefix starts the names of the cookies of the host's sessions. It is empty if there are none.
	cookiePrefix string
}

// An exemptionKey has everything of a host that its exemption depends on.
type exemptionKey struct {
	guards   *model.AccessPolicy
	redirect *model.HTTPSRedirect
}

// exemptCopies builds the copies for one route configuration. Hosts with the same policies share them.
type exemptCopies struct {
	builder    *builder
	on         httpServer
	exemptions map[exemptionKey]*exemption
	encoded    map[exemptRoute][]byte
}

type exemptRoute struct {
	route     model.Route
	exemption *exemption
}

func (b *builder) newExemptCopies(on httpServer) exemptCopies {
	return exemptCopies{builder: b, on: on, exemptions: map[exemptionKey]*exemption{}, encoded: map[exemptRoute][]byte{}}
}

// serverFor returns the server on which the host's copies are built.
func (c exemptCopies) serverFor(host *model.Host) httpServer {
	key := exemptionKey{guards: host.Guards, redirect: host.HTTPSRedirect}
	if c.exemptions[key] == nil {
		made := &exemption{paths: host.ExemptPaths()}
		for _, filter := range slices.Concat(c.builder.httpsRedirectFilters(host.HTTPSRedirect), c.builder.accessFilters(gatewayScope, host.Guards, c.on)) {
			// The filters that remove forged identities must still run.
			if !isLookalikesFilter(filter.GetName()) {
				made.filters = append(made.filters, filter.GetName())
			}
		}
		if host.Guards != nil && host.Guards.OIDC != nil {
			made.cookiePrefix = host.Guards.OIDC.Settings.CookiePrefix()
		}
		c.exemptions[key] = made
	}
	on := c.on
	on.exemption = c.exemptions[key]
	return on
}

// of returns the encoded copies of a route, or nil if it needs none.
func (c exemptCopies) of(route model.Route, host *model.Host) []byte {
	if !host.ExemptPaths().MayMatch(route.Match) {
		return nil
	}
	on := c.serverFor(host)
	key := exemptRoute{route: route, exemption: on.exemption}
	if c.encoded[key] == nil {
		c.encoded[key] = c.builder.encodeWithVariants(route, on)
	}
	return c.encoded[key]
}

// ofDefaultRoute returns the encoded copy of the host's default route, or nil if it needs none.
func (c exemptCopies) ofDefaultRoute(host *model.Host) []byte {
	if host.ExemptPaths() == nil {
		return nil
	}
	return c.builder.encode(c.builder.defaultRoute(*host, c.serverFor(host)))
}

// condition matches the exempt requests. No user's match has a condition on this header.
func (e *exemption) condition() *routev3.HeaderMatcher {
	return headerMatcher(model.Field{Name: ":path", Text: model.Text{Kind: model.Regex, Value: e.paths.Pattern()}})
}

// withoutHostFilters adds the empty filters to those of a route. The exemption may be nil.
func (b *builder) withoutHostFilters(filters []*corev3.TypedExtensionConfig, e *exemption) []*corev3.TypedExtensionConfig {
	if e == nil {
		return filters
	}
	for _, name := range e.filters {
		if !slices.ContainsFunc(filters, func(own *corev3.TypedExtensionConfig) bool { return own.GetName() == name }) {
			filters = append(filters, b.extension(name, &mutationv3.HeaderMutation{}))
		}
	}
	if e.cookiePrefix != "" {
		// The agent does not see these requests. The backend, or the route's authorization service, could replay a session.
		// The route's own OIDC filter comes earlier, and needs the session if one policy targets both the Gateway and the route.
		position := slices.IndexFunc(filters, func(own *corev3.TypedExtensionConfig) bool { return own.GetName() == routeScope+"."+externalFilter })
		if position < 0 {
			position = len(filters)
		}
		filters = slices.Insert(filters, position, b.luaFilter("remove_session", removeCookiesSource, luaContext{"prefix": structpb.NewStringValue(e.cookiePrefix)}))
	}
	return filters
}

// exemptionRecord is a filter without an effect. It makes Restrict see a change of the paths as a change of the access policy.
func exemptionRecord(paths *model.ExemptPaths) *metadatav3.Config {
	return &metadatav3.Config{Metadata: []*metadatav3.Metadata{{
		MetadataNamespace: "gatehouse.exempt",
		Value:             &structpb.Struct{Fields: map[string]*structpb.Value{"pattern": structpb.NewStringValue(paths.Pattern())}},
	}}}
}

// httpsRedirectFilters returns a filter, because a route could not come before the access filters of its host. redirect may be nil.
func (b *builder) httpsRedirectFilters(redirect *model.HTTPSRedirect) []*corev3.TypedExtensionConfig {
	if redirect == nil {
		return nil
	}
	port := ""
	if redirect.Port != 443 {
		port = fmt.Sprint(":", redirect.Port)
	}
	context := luaContext{"port": structpb.NewStringValue(port), "status": structpb.NewStringValue(fmt.Sprint(redirect.Status))}
	return []*corev3.TypedExtensionConfig{b.luaFilter("https_redirect", httpsRedirectSource, context)}
}
