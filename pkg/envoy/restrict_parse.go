package envoy

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	basicv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/basic_auth/v3"
	authzv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_authz/v3"
	chainv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/filter_chain/v3"
	proxyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/listener/proxy_protocol/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	rbacv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/rbac/v3"
	tlsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/tls/v3"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// This file decodes built resources into the views that Restrict compares.

// closedHostRoute is the name that translation gives to the only route of a host whose access policy is invalid.
const closedHostRoute = "closed"

// An accessDigest identifies a sequence of access filters, including their credentials. It is empty if there are none.
// The digests of two sequences can be concatenated.
type accessDigest string

func digestOf(config []byte, clientAddress string) accessDigest {
	sum := sha256.Sum256(config)
	return accessDigest(string(sum[:]) + clientAddress)
}

type parsedChain struct {
	// serverName is model.AnyHost for the default chain.
	serverName string
	closed     bool
	// tls is nil unless the chain terminates TLS.
	tls      *tlsv3.DownstreamTlsContext
	clientCA string

	// routes is nil unless the chain serves HTTP.
	routes *parsedRoutes
	// addressRules and tcpProxy are empty unless the chain forwards TCP.
	addressRules accessDigest
	tcpProxy     string
}

type parsedRoutes struct {
	*routev3.RouteConfiguration
	hosts []*parsedHost
}

type parsedHost struct {
	*routev3.VirtualHost
	// access covers the filters of the Gateway or listener, whether they are on the host or on its route configuration.
	access accessDigest
	routes []*parsedRoute
	// firstByMatch has the index of the first route with each match.
	firstByMatch map[string]int
}

type parsedRoute struct {
	*routev3.Route
	host *parsedHost
	// object is Kind/namespace/name. It is empty for the routes that Gatehouse adds itself.
	object string
	// matchKey is the encoded match.
	matchKey string
	// ownAccess covers the route's own filters, and access also covers those of its host.
	ownAccess, access accessDigest
	// blocks is true if the route responds with an error that may be meant to keep requests away, as "deny all" does.
	blocks bool
}

func serverNameOf(chain *listenerv3.FilterChain) string {
	if names := chain.GetFilterChainMatch().GetServerNames(); len(names) > 0 {
		return names[0]
	}
	return model.AnyHost
}

// parseChains returns a listener's filter chains by server name.
func (e *editor) parseChains(listener *listenerv3.Listener, resources Resources) map[string]*parsedChain {
	proxyProtocol := slices.ContainsFunc(listener.GetListenerFilters(), func(filter *listenerv3.ListenerFilter) bool {
		return filter.GetTypedConfig().MessageIs(&proxyv3.ProxyProtocol{})
	})
	chains := map[string]*parsedChain{}
	trust := e.describeTrustedSources(listener)
	// The chains of Ingresses share one route configuration.
	routesByName := map[string]*parsedRoutes{}
	for _, built := range listener.GetFilterChains() {
		if isForTrustedSources(built) {
			continue
		}
		chain := &parsedChain{serverName: serverNameOf(built), closed: len(built.GetFilters()) == 0}
		chains[chain.serverName] = chain

		context := &tlsv3.DownstreamTlsContext{}
		if e.unpack(built.GetTransportSocket().GetTypedConfig(), context) {
			chain.tls = context
			secret := &tlsv3.Secret{}
			e.unpack(resources[secretType][context.GetCommonTlsContext().GetValidationContextSdsSecretConfig().GetName()], secret)
			chain.clientCA = string(secret.GetValidationContext().GetTrustedCa().GetInlineBytes())
		}

		for _, filter := range built.GetFilters() {
			config := filter.GetTypedConfig()
			manager := &hcmv3.HttpConnectionManager{}
			switch {
			case config.MessageIs(manager):
				e.unpack(config, manager)
				name := manager.GetRds().GetRouteConfigName()
				if routesByName[name] == nil {
					configuration := &routev3.RouteConfiguration{}
					e.unpack(resources[routesType][name], configuration)
					routesByName[name] = e.parseRoutes(configuration, fmt.Sprint(proxyProtocol, manager.GetXffNumTrustedHops(), trust))
				}
				chain.routes = routesByName[name]
			case config.MessageIs(&rbacv3.RBAC{}):
				chain.addressRules = digestOf(config.GetValue(), fmt.Sprint(proxyProtocol))
			default:
				chain.tcpProxy = string(config.GetValue())
			}
		}
	}
	return chains
}

// describeTrustedSources returns the trusted ranges and hops of a listener's chains for trusted sources, which all have the same.
func (e *editor) describeTrustedSources(listener *listenerv3.Listener) (description string) {
	for _, chain := range listener.GetFilterChains() {
		if !isForTrustedSources(chain) || len(chain.GetFilters()) == 0 {
			continue
		}
		manager := &hcmv3.HttpConnectionManager{}
		e.unpack(chain.GetFilters()[0].GetTypedConfig(), manager)
		for _, source := range chain.GetFilterChainMatch().GetSourcePrefixRanges() {
			description += fmt.Sprintln(source.GetAddressPrefix(), source.GetPrefixLen().GetValue())
		}
		return fmt.Sprint(description, manager.GetXffNumTrustedHops())
	}
	return ""
}

// parseRoutes takes the port's client address settings, because they decide whom address rules admit.
func (e *editor) parseRoutes(configuration *routev3.RouteConfiguration, clientAddress string) *parsedRoutes {
	parsed := &parsedRoutes{RouteConfiguration: configuration}
	shared := e.accessOf(configuration.GetTypedPerFilterConfig(), clientAddress)
	for _, virtual := range configuration.GetVirtualHosts() {
		host := &parsedHost{
			VirtualHost:  virtual,
			access:       shared + e.accessOf(virtual.GetTypedPerFilterConfig(), clientAddress) + nginxAccessOf(virtual.GetMetadata()),
			firstByMatch: map[string]int{},
		}
		for i, built := range virtual.GetRoutes() {
			route := &parsedRoute{Route: built, host: host, matchKey: e.marshal(withoutVariantCondition(built.GetMatch()))}
			route.ownAccess = e.accessOf(built.GetTypedPerFilterConfig(), clientAddress) + nginxAccessOf(built.GetMetadata())
			route.access = host.access + route.ownAccess
			route.object = objectOf(built.GetName())
			route.blocks = route.object != "" && route.hasErrorStatus() && route.protectsItself()
			if _, found := host.firstByMatch[route.matchKey]; !found {
				host.firstByMatch[route.matchKey] = i
			}
			host.routes = append(host.routes, route)
		}
		parsed.hosts = append(parsed.hosts, host)
	}
	return parsed
}

// accessOf recognizes access filters by the scope in their names. It leaves the scope out of the digest.
func (e *editor) accessOf(configs perFilter, clientAddress string) accessDigest {
	if configs[chainFilter] == nil {
		return ""
	}
	chain := &chainv3.FilterChainConfigPerRoute{}
	e.unpack(configs[chainFilter], chain)
	var digest accessDigest
	for _, filter := range chain.GetFilterChain().GetFilters() {
		scope, kind, _ := strings.Cut(filter.GetName(), ".")
		switch {
		case scope != gatewayScope && scope != routeScope:
		case len(filter.GetTypedConfig().GetValue()) == 0:
			// It replaces the host's filter on an exempt path, and the host's digest covers those paths.
		case kind == addressFilter:
			digest += digestOf(filter.GetTypedConfig().GetValue(), clientAddress)
		default:
			digest += digestOf(e.decidingConfig(filter.GetTypedConfig()), "")
		}
	}
	return digest
}

// decidingConfig leaves out the settings that release v0.1.0 lacks. They are no part of a policy, and an upgrade must not close routes.
func (e *editor) decidingConfig(config *anypb.Any) []byte {
	basic := &basicv3.BasicAuth{}
	external := &authzv3.ExtAuthz{}
	switch {
	case config.MessageIs(basic) && e.unpack(config, basic):
		basic.Realm = ""
		return e.pack(basic).GetValue()
	case config.MessageIs(external) && e.unpack(config, external):
		if service := external.GetHttpService(); service != nil {
			service.AuthorizationRequest = nil
		}
		if service := external.GetGrpcService().GetEnvoyGrpc(); service != nil {
			service.MaxReceiveMessageLength = nil
			external.EnableDynamicMetadataIngestion = nil
		}
		return e.pack(external).GetValue()
	}
	return config.GetValue()
}

func (c *parsedChain) requiresClientCertificate() bool {
	return c.tls.GetRequireClientCertificate().GetValue()
}

// sharesRouteWith goes by the backends of a TCP chain, which does not carry the name of its route.
func (c *parsedChain) sharesRouteWith(other *parsedChain) bool {
	if c.routes == nil || other.routes == nil {
		return c.tcpProxy != "" && c.tcpProxy == other.tcpProxy
	}
	if isNginx(c.routes.RouteConfiguration) {
		return false // All such chains have the same routes.
	}
	others := indexByObject(other.routes.hostsByDomain())
	for object := range indexByObject(c.routes.hostsByDomain()) {
		if others[object] != nil {
			return true
		}
	}
	return false
}

// hostsByDomain returns a new map. The receiver may be nil.
func (p *parsedRoutes) hostsByDomain() map[string]*parsedHost {
	hosts := map[string]*parsedHost{}
	if p == nil {
		return hosts
	}
	for _, host := range p.hosts {
		for _, domain := range host.GetDomains() {
			hosts[domain] = host
		}
	}
	return hosts
}

// closed reports whether translation closed the whole host.
func (h *parsedHost) closed() bool {
	return slices.ContainsFunc(h.routes, func(route *parsedRoute) bool {
		return route.GetName() == closedHostRoute && !route.isPlaceholder()
	})
}

// serves reports whether the route forwards, redirects or gives a response that a user has written.
func (r *parsedRoute) serves() bool {
	return !r.respondsWithError() || r.GetDirectResponse().GetBody() != nil
}

func (r *parsedRoute) fails() bool {
	return !r.serves() && r.GetDirectResponse().GetStatus() >= http.StatusInternalServerError
}

func (r *parsedRoute) hasErrorStatus() bool {
	return r.GetDirectResponse().GetStatus() >= http.StatusBadRequest
}

// respondsWithError is false for a route without a backend whose steps may respond in place of its 404.
func (r *parsedRoute) respondsWithError() bool {
	stepsMayRespond := r.lacksBackend() && hasNginxSteps(r.GetMetadata())
	return r.hasErrorStatus() && !stepsMayRespond
}

// lacksBackend is true for a location of an Ingress's snippet, and for the root that a host gets if it has no path /.
func (r *parsedRoute) lacksBackend() bool {
	response := r.GetDirectResponse()
	return r.object != "" && !r.blocks && response.GetStatus() == http.StatusNotFound && response.GetBody() == nil
}

// protectsItself is false for a route that only shares the protection of a policy or an Ingress, such as a root without a backend.
func (r *parsedRoute) protectsItself() bool {
	return protectionOf(r.GetMetadata()) == protectionOf(failingRouteMetadata(r.Route))
}

func (r *parsedRoute) hasProtection() bool { return protectionOf(r.GetMetadata()) != "" }

func protectionOf(metadata *corev3.Metadata) string {
	return metadata.GetFilterMetadata()[spellingFilter].GetFields()[protectionField].GetStringValue()
}

// isBypassedBy reports whether an old route would pass on requests that this desired one keeps away.
func (r *parsedRoute) isBypassedBy(old *parsedRoute) bool {
	return old.access != r.access || r.blocks && !old.respondsWithError()
}

// A routeObject holds the routes that one HTTPRoute or GRPCRoute contributes to a route configuration.
type routeObject struct {
	byMatch, byRule map[string][]*parsedRoute
	domains         map[string]bool
}

func indexByObject(hosts map[string]*parsedHost) map[string]*routeObject {
	objects := map[string]*routeObject{}
	for domain, host := range hosts {
		for _, route := range host.routes {
			if route.object == "" || route.isPlaceholder() {
				continue
			}
			object := objects[route.object]
			if object == nil {
				object = &routeObject{byMatch: map[string][]*parsedRoute{}, byRule: map[string][]*parsedRoute{}, domains: map[string]bool{}}
				objects[route.object] = object
			}
			object.byMatch[route.matchKey] = append(object.byMatch[route.matchKey], route)
			object.byRule[route.GetName()] = append(object.byRule[route.GetName()], route)
			object.domains[domain] = true
		}
	}
	return objects
}
