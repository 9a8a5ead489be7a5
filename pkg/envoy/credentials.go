package envoy

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	apikeyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/api_key_auth/v3"
	chainv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/filter_chain/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
)

// WithCredentialsOf returns earlier with the API keys, users, OIDC clients and address ranges that its routes and hosts have in desired,
// or nil if nothing changes. Restrict then need not close those routes. The filters that hold these refer to no other resource.
func WithCredentialsOf(earlier, desired Resources) (Resources, error) {
	hasFilters := func(table *anypb.Any) bool { return bytes.Contains(table.GetValue(), []byte(chainFilter)) }
	if !slices.ContainsFunc(slices.Collect(maps.Values(earlier[routesType])), hasFilters) {
		return nil, nil
	}
	return comparison{old: earlier, desired: desired}.withoutCommonParts().withDesiredCredentials()
}

func (c comparison) withDesiredCredentials() (Resources, error) {
	e := newEditor(c.old)
	editContaining(e, chainFilter, func(name string, old *routev3.RouteConfiguration) bool {
		newer := &routev3.RouteConfiguration{}
		if sameBytes(c.old[routesType][name], c.desired[routesType][name]) || !e.unpack(c.desired[routesType][name], newer) {
			return false
		}
		changed := e.copyCredentials(old.GetTypedPerFilterConfig(), newer.GetTypedPerFilterConfig())
		hosts := map[string]*routev3.VirtualHost{}
		for _, host := range newer.GetVirtualHosts() {
			hosts[host.GetName()] = host
		}
		for _, host := range old.GetVirtualHosts() {
			changed = e.copyCredentialsOfHost(host, hosts[host.GetName()]) || changed
		}
		return changed
	})
	if e.err != nil || !e.changed {
		return nil, e.err
	}
	c.restoreCommonParts(e.resources)
	return e.resources, nil
}

func (e *editor) copyCredentialsOfHost(old, desired *routev3.VirtualHost) bool {
	// A route that has got another policy object has another protection, and is left for Restrict to close.
	type routeKey struct{ name, match, protection string }
	keyOf := func(route *routev3.Route) routeKey {
		protection := route.GetMetadata().GetFilterMetadata()[spellingFilter].GetFields()[protectionField]
		return routeKey{name: route.GetName(), match: e.marshal(route.GetMatch()), protection: protection.GetStringValue()}
	}
	filters := map[routeKey]perFilter{}
	for _, route := range desired.GetRoutes() {
		if route.GetTypedPerFilterConfig()[chainFilter] != nil {
			filters[keyOf(route)] = route.GetTypedPerFilterConfig()
		}
	}
	changed := e.copyCredentials(old.GetTypedPerFilterConfig(), desired.GetTypedPerFilterConfig())
	for _, route := range old.GetRoutes() {
		if own := route.GetTypedPerFilterConfig(); own[chainFilter] != nil {
			changed = e.copyCredentials(own, filters[keyOf(route)]) || changed
		}
	}
	return changed
}

// copyCredentials changes nothing unless both have the same kinds of filter, in the same order.
func (e *editor) copyCredentials(old, desired perFilter) (changed bool) {
	oldChain := &chainv3.FilterChainConfigPerRoute{}
	desiredChain := &chainv3.FilterChainConfigPerRoute{}
	if proto.Equal(old[chainFilter], desired[chainFilter]) || !e.unpack(old[chainFilter], oldChain) || !e.unpack(desired[chainFilter], desiredChain) {
		return false
	}
	filters := oldChain.GetFilterChain().GetFilters()
	desiredFilters := desiredChain.GetFilterChain().GetFilters()
	if !slices.EqualFunc(filters, desiredFilters, e.sameKindOfFilter) {
		return false
	}
	for i, filter := range desiredFilters {
		if holdsCredentials(filter.GetName()) && !proto.Equal(filters[i], filter) {
			filters[i] = filter
			changed = true
		}
	}
	if changed {
		old[chainFilter] = e.pack(oldChain)
	}
	return changed
}

// sameKindOfFilter also compares the header of an API key, because the route removes the old one from requests.
func (e *editor) sameKindOfFilter(old, desired *corev3.TypedExtensionConfig) bool {
	if old.GetName() != desired.GetName() {
		return false
	}
	oldKey := &apikeyv3.ApiKeyAuth{}
	desiredKey := &apikeyv3.ApiKeyAuth{}
	if !old.GetTypedConfig().MessageIs(oldKey) {
		return true
	}
	sameSource := func(a, b *apikeyv3.KeySource) bool { return proto.Equal(a, b) }
	return e.unpack(old.GetTypedConfig(), oldKey) && e.unpack(desired.GetTypedConfig(), desiredKey) &&
		slices.EqualFunc(oldKey.GetKeySources(), desiredKey.GetKeySources(), sameSource)
}

// holdsCredentials includes the filters that remove the lookalikes of the header that names the client.
func holdsCredentials(filterName string) bool {
	_, kind, _ := strings.Cut(filterName, ".")
	kinds := []string{apiKeyFilter, basicAuthFilter, passwordHashFilter, oidcSettingsFilter, addressFilter}
	return slices.Contains(kinds, kind) || isLookalikesFilter(filterName)
}
