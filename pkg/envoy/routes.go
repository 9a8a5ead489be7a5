package envoy

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/internal/wire"
	"gatehouse.dev/gatehouse/pkg/model"
)

const maxMessageCopiesBytes = 16 << 20

var (
	maxMessageBytes = wrapperspb.UInt32(64 << 10)
	matchAll        = &routev3.RouteMatch{PathSpecifier: &routev3.RouteMatch_Prefix{Prefix: "/"}}
)

func (b *builder) routeConfiguration(name string, on httpServer, checkHost bool) *anypb.Any {
	hosts := on.Hosts
	shared := sharedSettings(hosts)
	configuration := b.hostLevel(shared, on).routeConfiguration()
	configuration.Name = name
	configuration.MaxDirectResponseBodySizeBytes = maxMessageBytes
	configuration.IgnorePortInHostMatching = true
	// Headers are changed by the host, then by the rule, and then by its backend.
	configuration.MostSpecificHeaderMutationsWins = true
	if on.Nginx != nil {
		b.addNginxScripts(configuration, on.Nginx.Settings)
	} else if slices.ContainsFunc(hosts, func(host model.Host) bool { return len(host.Routes) > 0 }) {
		configuration.RequestHeadersToAdd = append(configuration.RequestHeadersToAdd, retryIdempotent...)
	}
	passesServerHeader := on.Nginx != nil || slices.ContainsFunc(hosts, changesServerHeader)

	// A route can appear in many virtual hosts, and is encoded only once.
	built := make(map[model.Route][]byte, len(hosts)+len(hosts[0].Routes))
	exempt := b.newExemptCopies(on)
	// Most hosts have the same retry policy and the same last route.
	retries := sync.OnceValue(b.defaultRetryPolicy)
	notFound := sync.OnceValue(func() []byte { return b.encode(b.defaultRoute(model.Host{}, on)) })
	var limits []*model.RateLimit
	var protected []*routev3.VirtualHost
	builtHosts := make([]builtHost, 0, len(hosts))
	for _, host := range hosts {
		virtual := b.hostLevel(shared.missingFor(&host), on).virtualHost(host.Names)
		if passesServerHeader && host.Nginx == nil && !changesServerHeader(host) {
			virtual.ResponseHeadersToAdd = append(virtual.ResponseHeadersToAdd, headersToAdd(envoyServerHeader)...)
		}
		routes := make([][]byte, 0, 2*(len(host.Routes)+1))
		for _, route := range host.Routes {
			if built[route] == nil {
				built[route] = b.encodedRoute(route, on)
				limits = append(limits, route.Rule.Limits...)
			}
			routes = append(routes, exempt.of(route, &host), built[route])
		}
		if len(host.Routes) > 0 && host.Nginx == nil {
			virtual.RequestBodyBufferLimit = retryBufferLimit
			virtual.RetryPolicy = retries()
		}
		if on.Nginx != nil {
			b.applyNginxHost(virtual, &host, on.Nginx.Settings)
		}
		if !slices.ContainsFunc(host.Routes, model.Route.MatchesAll) {
			routes = append(routes, exempt.ofDefaultRoute(&host))
			if b.respondsNotFound(&host) {
				routes = append(routes, notFound())
			} else {
				routes = append(routes, b.encode(b.defaultRoute(host, on)))
			}
			limits = append(limits, host.Limits...)
		}
		builtHosts = append(builtHosts, builtHost{VirtualHost: virtual, routes: routes})
		if host.HasProtectedRoute() {
			protected = append(protected, virtual)
		}
	}
	if len(protected) > 0 || on.Nginx != nil {
		b.checkPaths(configuration, protected...)
	} else if checkHost {
		b.checkHost(configuration)
	}
	b.addLimits(configuration.TypedPerFilterConfig, limits)
	return b.packWithHosts(configuration, builtHosts)
}

// A builtHost is a virtual host whose routes are already encoded.
type builtHost struct {
	*routev3.VirtualHost
	routes [][]byte
}

func (b *builder) packWithHosts(configuration *routev3.RouteConfiguration, hosts []builtHost) *anypb.Any {
	table := encodedTable{settings: b.pack(configuration).GetValue(), hosts: make([]encodedHost, len(hosts))}
	for i, host := range hosts {
		table.hosts[i] = wire.Insert(b.pack(host.VirtualHost).GetValue(), routesField, host.routes...)
	}
	return table.pack()
}

// statName replaces dots, which Envoy treats as separators in the name of a statistic.
func statName(name string) string { return strings.ReplaceAll(name, ".", "_") }

func (b *builder) route(route model.Route, on httpServer) *routev3.Route {
	rule := route.Rule
	headers := route.Rule.Headers
	filters, internalHeaders := b.filtersOfRule(rule, on)
	built := &routev3.Route{
		Name:                    rule.Name,
		StatPrefix:              statName(rule.Name),
		Match:                   routeMatch(route),
		Metadata:                withMetadata(withLimits(grantsMetadata(rule.Grants), rule.Limits), spellingFilter, spellingMetadata(route)),
		RequestHeadersToAdd:     headersToAdd(headers.Request),
		RequestHeadersToRemove:  append(internalHeaders, headers.Request.Remove...),
		ResponseHeadersToAdd:    headersToAdd(headers.Response),
		ResponseHeadersToRemove: headers.Response.Remove,
		TypedPerFilterConfig:    filters,
	}
	if on.exemption != nil {
		built.Match.Headers = append(built.Match.Headers, on.exemption.condition())
	}
	switch {
	case rule.Response != nil:
		setResponse(built, rule.Response)
	case rule.Redirect != nil:
		built.Action = &routev3.Route_Redirect{Redirect: redirect(rule.Redirect, route.Match, on.port)}
	case rule.Forwards():
		built.Action = &routev3.Route_Route{Route: b.forward(route)}
	default:
		built.Action = fail(rule.GRPC)
	}
	if rule.Nginx != nil {
		b.applyNginxRule(built, rule)
	}
	return built
}

// respondsNotFound reports whether nothing of the host or the instance changes the host's default route.
func (b *builder) respondsNotFound(host *model.Host) bool {
	return b.message == nil && !host.Misdirected && host.DefaultResponse == nil && len(host.Limits) == 0
}

// defaultRoute responds to the requests that match no other route.
func (b *builder) defaultRoute(host model.Host, on httpServer) *routev3.Route {
	route := b.route(model.Route{
		Match: &model.Match{Path: model.Text{Kind: model.Prefix}},
		Rule:  &model.Rule{Name: "message", Limits: host.Limits},
	}, on)
	route.Action = respond(http.StatusNotFound)
	route.Metadata = withLimits(nil, host.Limits) // It forwards nothing, but does not count as protected.
	if host.Misdirected {
		route.Name = "misdirected"
		route.StatPrefix = ""
		route.Action = respond(http.StatusMisdirectedRequest)
		return route
	}
	if host.DefaultResponse != nil {
		setResponse(route, host.DefaultResponse)
		return route
	}
	// Beyond the limit a host responds with 404. An error would let one team's host names block everyone's updates.
	if b.message != nil && b.messageBytes+len(*b.message) <= maxMessageCopiesBytes {
		b.messageBytes += len(*b.message)
		route.Action = &routev3.Route_DirectResponse{DirectResponse: &routev3.DirectResponseAction{
			Status: http.StatusOK,
			Body:   inline(*b.message), // Envoy sends inline bytes unchanged.
		}}
	}
	return route
}

// setResponse makes the route give the response. Its own header changes can still replace the content type.
func setResponse(route *routev3.Route, response *model.Response) {
	action := respond(response.Status)
	route.Action = action
	if response.Body != "" {
		action.DirectResponse.Body = inline(response.Body)
		contentType := headersToAdd(model.HeaderEdit{Set: []model.Header{{Name: "content-type", Value: response.ContentType}}})
		route.ResponseHeadersToAdd = append(contentType, route.ResponseHeadersToAdd...)
	}
}

// fail responds with 500, or with 503 for gRPC, which clients see as UNAVAILABLE.
func fail(grpc bool) *routev3.Route_DirectResponse {
	if grpc {
		return respond(http.StatusServiceUnavailable)
	}
	return respond(http.StatusInternalServerError)
}

func respond(status uint32) *routev3.Route_DirectResponse {
	return &routev3.Route_DirectResponse{DirectResponse: &routev3.DirectResponseAction{Status: status}}
}

func inline(content string) *corev3.DataSource {
	return &corev3.DataSource{Specifier: &corev3.DataSource_InlineBytes{InlineBytes: []byte(content)}}
}
