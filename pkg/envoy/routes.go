package envoy

import (
	"net/http"
	"slices"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

const maxMessageCopiesBytes = 16 << 20

var (
	maxMessageBytes = wrapperspb.UInt32(64 << 10)
	matchAll        = &routev3.RouteMatch{PathSpecifier: &routev3.RouteMatch_Prefix{Prefix: "/"}}
)

func (b *builder) routeConfiguration(name string, port model.Port, hosts []model.Host, checkHost bool) *routev3.RouteConfiguration {
	configuration := &routev3.RouteConfiguration{
		Name:                           name,
		MaxDirectResponseBodySizeBytes: maxMessageBytes,
		IgnorePortInHostMatching:       true,
		// A backend's header changes are applied after those of its rule.
		MostSpecificHeaderMutationsWins: true,
	}
	// An access policy that all hosts share is configured once, so that its JWT keys are fetched once.
	shared := hosts[0].Guards
	if slices.ContainsFunc(hosts, func(host model.Host) bool { return host.Guards != shared }) {
		shared = nil
	}
	configuration.TypedPerFilterConfig = b.chain(b.accessFilters(gatewayScope, shared, port.TrustedHops))
	configuration.RequestHeadersToRemove = credentialHeaders(shared)

	// A route can appear in many virtual hosts, and is encoded only once.
	built := make(map[model.Route][]byte, len(hosts[0].Routes))
	var limits []*model.RateLimit
	var protected []*routev3.VirtualHost
	for _, host := range hosts {
		virtual := &routev3.VirtualHost{Name: statName(host.Names[0]), Domains: host.Names}
		if host.Guards != shared {
			virtual.TypedPerFilterConfig = b.chain(b.accessFilters(gatewayScope, host.Guards, port.TrustedHops))
			virtual.RequestHeadersToRemove = credentialHeaders(host.Guards)
		}
		routes := make([][]byte, 0, len(host.Routes)+1)
		for _, route := range host.Routes {
			if built[route] == nil {
				built[route] = b.encodedRoute(route, port)
				limits = append(limits, route.Rule.Limits...)
			}
			routes = append(routes, built[route])
		}
		if len(host.Routes) > 0 {
			b.setDefaultRetries(virtual)
			configuration.RequestHeadersToAdd = retryIdempotent
		}
		if !slices.ContainsFunc(host.Routes, model.Route.MatchesAll) {
			routes = append(routes, b.encode(b.defaultRoute(host, port)))
			limits = append(limits, host.Limits...)
		}
		// The routes are already encoded. As unknown fields, they are copied to the output unchanged.
		virtual.ProtoReflect().SetUnknown(slices.Concat(routes...))
		configuration.VirtualHosts = append(configuration.VirtualHosts, virtual)
		if host.HasProtectedRoute() {
			protected = append(protected, virtual)
		}
	}
	if len(protected) > 0 {
		b.checkPaths(configuration, protected...)
	} else if checkHost {
		b.checkHost(configuration)
	}
	b.addLimits(configuration.TypedPerFilterConfig, limits)
	return configuration
}

// statName replaces dots, which Envoy treats as separators in the name of a statistic.
func statName(name string) string { return strings.ReplaceAll(name, ".", "_") }

func (b *builder) route(route model.Route, port model.Port) *routev3.Route {
	rule := route.Rule
	headers := route.Rule.Headers
	filters, internalHeaders := b.filtersOfRule(rule, port.TrustedHops)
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
	switch {
	case rule.Redirect != nil:
		built.Action = &routev3.Route_Redirect{Redirect: redirect(rule.Redirect, route.Match, port)}
	case rule.Forwards():
		built.Action = &routev3.Route_Route{Route: b.forward(route)}
	default:
		built.Action = fail(rule.GRPC)
	}
	return built
}

// defaultRoute responds to the requests that match no other route.
func (b *builder) defaultRoute(host model.Host, port model.Port) *routev3.Route {
	route := b.route(model.Route{
		Match: &model.Match{Path: model.Text{Kind: model.Prefix}},
		Rule:  &model.Rule{Name: "message", Limits: host.Limits},
	}, port)
	route.Action = respond(http.StatusNotFound)
	route.Metadata = withLimits(nil, host.Limits) // It forwards nothing, but does not count as protected.
	if host.Misdirected {
		route.Name = "misdirected"
		route.StatPrefix = ""
		route.Action = respond(http.StatusMisdirectedRequest)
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
