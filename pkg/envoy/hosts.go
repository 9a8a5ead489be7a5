package envoy

import (
	"slices"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"

	"gatehouse.dev/gatehouse/pkg/model"
)

// hostSettings are what a Gateway's or a listener's policies put on a virtual host. Each field may be nil.
// A setting that all hosts share goes on the route configuration instead, so that Envoy holds it, and fetches JWT keys, only once.
type hostSettings struct {
	redirect *model.HTTPSRedirect
	guards   *model.AccessPolicy
	pages    *model.ErrorPages
	headers  *model.HeaderChanges
}

// envoyServerHeader stands in for the header that Envoy no longer sets once any host of a server changes it.
var envoyServerHeader = model.HeaderEdit{Set: []model.Header{{Name: "server", Value: "envoy"}}}

func sharedSettings(hosts []model.Host) hostSettings {
	shared := hostSettings{redirect: hosts[0].HTTPSRedirect, guards: hosts[0].Guards, pages: hosts[0].ErrorPages, headers: hosts[0].Headers}
	for i := range hosts {
		own := shared.missingFor(&hosts[i])
		shared.redirect = keepIf(shared.redirect, own.redirect == nil && hosts[i].HTTPSRedirect != nil)
		// The filters of a route configuration run before those of a virtual host, and a redirect must precede authentication.
		sameRedirect := hosts[i].HTTPSRedirect == hosts[0].HTTPSRedirect
		shared.guards = keepIf(shared.guards, own.guards == nil && hosts[i].Guards != nil && sameRedirect)
		shared.pages = keepIf(shared.pages, own.pages == nil && hosts[i].ErrorPages != nil)
		shared.headers = keepIf(shared.headers, own.headers == nil && hosts[i].Headers != nil)
	}
	return shared
}

// missingFor returns the host's settings that are not among s.
func (s hostSettings) missingFor(host *model.Host) hostSettings {
	return hostSettings{
		redirect: keepIf(host.HTTPSRedirect, host.HTTPSRedirect != s.redirect),
		guards:   keepIf(host.Guards, host.Guards != s.guards),
		pages:    keepIf(host.ErrorPages, host.ErrorPages != s.pages),
		headers:  keepIf(host.Headers, host.Headers != s.headers),
	}
}

func keepIf[T any](value *T, keep bool) *T {
	if keep {
		return value
	}
	return nil
}

// hostLevel has the fields that a route configuration and a virtual host have in common.
type hostLevel struct {
	filters                       perFilter
	addRequest, addResponse       []*corev3.HeaderValueOption
	removeRequest, removeResponse []string
}

func (b *builder) hostLevel(settings hostSettings, on httpServer) hostLevel {
	filters := slices.Concat(
		b.errorPageFilters(settings.pages),
		b.httpsRedirectFilters(settings.redirect),
		b.accessFilters(gatewayScope, settings.guards, on),
	)
	level := hostLevel{removeRequest: credentialHeaders(settings.guards)}
	if headers := settings.headers; headers != nil {
		level.addRequest = headersToAdd(headers.Request)
		level.addResponse = headersToAdd(headers.Response)
		level.removeRequest = append(level.removeRequest, headers.Request.Remove...)
		level.removeResponse = headers.Response.Remove
		filters = append(filters, b.removeLookalikes("lookalikes_of_headers", headers.Request.ControlledNames())...)
	}
	level.filters = b.chain(filters)
	return level
}

func (l hostLevel) routeConfiguration() *routev3.RouteConfiguration {
	return &routev3.RouteConfiguration{
		TypedPerFilterConfig:    l.filters,
		RequestHeadersToAdd:     l.addRequest,
		RequestHeadersToRemove:  l.removeRequest,
		ResponseHeadersToAdd:    l.addResponse,
		ResponseHeadersToRemove: l.removeResponse,
	}
}

func (l hostLevel) virtualHost(names []string) *routev3.VirtualHost {
	return &routev3.VirtualHost{
		Name:                    statName(names[0]),
		Domains:                 names,
		TypedPerFilterConfig:    l.filters,
		RequestHeadersToAdd:     l.addRequest,
		RequestHeadersToRemove:  l.removeRequest,
		ResponseHeadersToAdd:    l.addResponse,
		ResponseHeadersToRemove: l.removeResponse,
	}
}

func changesServerHeader(host model.Host) bool {
	if host.Headers == nil {
		return false
	}
	edit := host.Headers.Response
	isServer := func(header model.Header) bool { return header.Name == "server" }
	return slices.Contains(edit.Remove, "server") || slices.ContainsFunc(edit.Set, isServer) || slices.ContainsFunc(edit.Add, isServer)
}
