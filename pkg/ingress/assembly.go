package ingress

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
)

// sharedRoutes names the route configuration of both ports. It is a stored format, because a change would drain every connection.
const sharedRoutes = "ingress"

// upgrades are the protocols besides WebSocket that common applications upgrade to. Envoy needs a list.
var upgrades = []string{"spdy/3.1", "tcp", "derp", "tailscale-control-protocol"}

// An assembly collects the hosts and the TLS servers, each with the Ingress that pays for it.
type assembly struct {
	// port and server are what all ports and all HTTP servers have in common.
	port        model.Port
	server      model.Server
	tls         model.TLSSettings
	defaultPair *model.KeyPair

	hosts   []ownedHost
	servers []ownedServer
}

// An ownedHost exists for as long as one of its members does.
type ownedHost struct {
	model.Host
	members []*member
	routes  []ownedRoute
}

type ownedServer struct {
	model.Server
	owner *member
}

func (t *translator) newAssembly() *assembly {
	s := t.settings
	a := &assembly{
		port: model.Port{ProxyProtocol: s.ProxyProtocol, Sources: s.ProxyProtocolSources()},
		server: model.Server{
			HTTP:      model.HTTPSettings{EscapedSlashes: model.KeepEscapedSlashes, KeepRepeatedSlashes: true, Underscores: model.DropUnderscores, Upgrades: upgrades},
			AccessLog: model.AccessLog{Disabled: s.DisableLog},
			Nginx:     &model.NginxServer{Routes: sharedRoutes, Settings: t.nginx},
		},
		tls:         s.TLS,
		defaultPair: t.defaultKeyPair(),
	}
	// With the PROXY protocol, ingress-nginx takes the client's address from that alone.
	if (s.ForwardedHeaders || s.RealIP) && !s.ProxyProtocol {
		a.port.TrustedRanges = s.TrustedRanges
	}
	if s.Underscores {
		a.server.HTTP.Underscores = model.AllowUnderscores
	}
	a.tls.Ciphers = s.Defaults.Ciphers
	if !s.HTTP2 {
		a.tls.ALPN = []string{"http/1.1"}
	}
	return a
}

// addServer adds the hosts and the TLS servers for all the names of a server.
func (t *translator) addServer(a *assembly, s *server) {
	routes := t.routesOf(s)
	// Names share a virtual host if they redirect to HTTPS alike.
	var hosts []ownedHost
	for _, name := range append([]string{s.name}, s.aliases...) {
		host := model.NginxHost{HasCertificate: t.addTLS(a, s, name)}
		if s.clients != nil {
			host.Clients = &s.clients.ClientCheck
		}
		if name == s.name && strings.HasPrefix(name, "*.") {
			a.hosts = append(a.hosts, newHost(s, name, host, slices.Insert(slices.Clone(routes), 0, refuseDeeperNames(s))))
		} else if i := slices.IndexFunc(hosts, func(other ownedHost) bool { return *other.Nginx == host }); i >= 0 {
			hosts[i].Names = append(hosts[i].Names, name)
		} else {
			hosts = append(hosts, newHost(s, name, host, routes))
		}
	}
	a.hosts = append(a.hosts, hosts...)

	if s.redirectFrom != "" {
		redirect := respond("www", http.StatusNotFound)
		location := nginx.MustTemplate("$pass_access_scheme://" + s.name + ":$pass_port$request_uri_without_slash")
		redirect.Nginx.Steps = []model.Step{nginx.ReturnStep(t.settings.RedirectStatus, location)}
		t.addTLS(a, s, s.redirectFrom)
		a.hosts = append(a.hosts, newHost(s, s.redirectFrom, model.NginxHost{}, []ownedRoute{{Route: model.Route{Match: matchAll, Rule: redirect}}}))
	}
}

func newHost(s *server, name string, settings model.NginxHost, routes []ownedRoute) ownedHost {
	host := ownedHost{Host: model.Host{Names: []string{name}, Nginx: &settings}, members: s.members, routes: routes}
	for _, route := range routes {
		host.Routes = append(host.Routes, route.Route)
	}
	return host
}

// refuseDeeperNames limits a wildcard to one label, as Ingress defines it. Envoy's wildcards match any number.
func refuseDeeperNames(s *server) ownedRoute {
	labels := strings.Count(s.name, ".") + 1
	deeper := model.Field{Name: "host", Text: model.Text{Kind: model.Regex, Value: fmt.Sprintf(`(?:[^.]*\.){%d}.+`, labels)}}
	match := &model.Match{Path: matchAll.Path, Headers: []model.Field{deeper}}
	return ownedRoute{Route: model.Route{Match: match, Rule: respond("message", http.StatusNotFound)}}
}

// addTLS adds a TLS server for one name of a server, unless the default one suits it. It reports whether the name has a certificate.
func (t *translator) addTLS(a *assembly, s *server, name string) (hasCertificate bool) {
	chosen := s.certificate
	if name != s.name && !chosen.covers(name) {
		chosen = nil
	}
	if wildcard := t.servers["*."+parentOf(name)]; chosen == nil && wildcard != nil && wildcard.name == "*."+parentOf(name) {
		chosen = wildcard.certificate
	}
	if stream, found := t.passthroughOf(s); found && name == s.name {
		a.servers = append(a.servers, stream)
		return chosen != nil
	}

	server := ownedServer{Server: a.server}
	server.Name = name
	server.TLS = &model.Termination{KeyPairs: []*model.KeyPair{a.defaultPair}, Settings: a.tls}
	if chosen != nil && chosen.Pair != nil {
		server.TLS.KeyPairs[0] = chosen.Pair
		server.owner = chosen.owner
		if chosen != s.certificate {
			server.owner = s.mainMember() // Any namespace can add hosts beneath another's wildcard, and pays for them itself.
		}
	}
	if s.ciphers != nil {
		server.TLS.Settings.Ciphers = s.ciphers
		server.owner = s.mainMember()
	}
	if s.clients != nil {
		server.TLS.ClientCA = s.clients.ca
		server.TLS.Settings.ForwardIdentity = true
		server.owner = s.clients.owner
	}
	// A name beneath a wildcard needs its own server in any case, or it would get the wildcard's.
	if server.owner == nil && name != model.AnyHost && t.isBeneathWildcard(name) {
		server.owner = s.mainMember()
	}
	// The default server would ask this host's clients for a certificate, and drain them when its CA changes.
	if clients := t.servers[model.AnyHost].clients; server.owner == nil && clients != nil {
		server.owner = clients.owner
	}
	if server.owner != nil || name == model.AnyHost {
		a.servers = append(a.servers, server)
	}
	return chosen != nil
}

func (t *translator) isBeneathWildcard(name string) bool {
	for parent := parentOf(strings.TrimPrefix(name, "*.")); parent != ""; parent = parentOf(parent) {
		if wildcard := t.servers["*."+parent]; wildcard != nil && (wildcard.clients != nil || wildcard.ciphers != nil || wildcard.certificate != nil || wildcard.mainMember().Passthrough) {
			return true
		}
	}
	return false
}

// passthroughOf returns the server that passes a host's TLS connections to the backend of its root path.
func (t *translator) passthroughOf(s *server) (server ownedServer, found bool) {
	i := slices.IndexFunc(s.members, func(m *member) bool { return m.Passthrough && s.ownedBy(m) && !m.placeholder })
	if i < 0 || s.name == model.AnyHost {
		return server, false
	}
	m := s.members[i]
	root := s.find("/", false)
	// ingress-nginx applies the checks unless it has the flag --enable-ssl-passthrough, which is not known here.
	checksRequests := slices.ContainsFunc(s.members, func(other *member) bool { return s.ownedBy(other) && (other.closed || other.Authenticates()) })
	if checksRequests || t.restrictsSomePaths(s, root) || !s.ownedBy(root.owner) || root.backend == nil || root.backend.Service == nil {
		m.note("ssl-passthrough", nginx.Unsupported, "It is ignored, because %s has access rules that need to see the requests, is closed, or has no backend for the path /", s.name)
		return server, false
	}
	server = ownedServer{Server: model.Server{Name: s.name, AccessLog: model.AccessLog{Disabled: t.settings.DisableLog}}, owner: m}
	service := types.NamespacedName{Namespace: m.Namespace, Name: root.backend.Service.Name}
	backend, err := t.serviceBackend(service, root.backend.Service.Port, defaultBackendSettings, nil)
	addresses, deniesAll := addressRulesOf(s, root.owner)
	if err != nil || deniesAll {
		return server, true
	}
	server.Forward = []model.Destination{{Backend: backend, Weight: 1}}
	if addresses != nil {
		server.Addresses = append(server.Addresses, addresses)
	}
	if blocked := t.settings.BlockedRanges; len(blocked) > 0 {
		server.Addresses = append(server.Addresses, &model.AddressRules{Deny: blocked})
	}
	return server, true
}

// restrictsSomePaths reports whether the host's owner has rules other than the address lists of the root, which apply to a connection.
func (t *translator) restrictsSomePaths(s *server, root *location) bool {
	return s.closed != nil || s.closedNamespaces[s.ownerNamespace()] != nil ||
		s.snippet != nil && (len(s.snippet.Locations) > 0 || model.Refuses(s.steps)) ||
		slices.ContainsFunc(s.locations, func(l *location) bool {
			m := l.owner
			if !s.ownedBy(m) || hasPrefixIn(l.path, t.settings.NoAuthPaths) {
				return false
			}
			return m.GlobalAuth && t.settings.GlobalAuth.URL != "" || m != root.owner && m.RestrictsAccess() ||
				m.LocationSnippet != nil && model.Refuses(m.LocationSnippet.Steps)
		})
}

func (a *assembly) ports() []model.Port {
	var hosts []model.Host
	for _, host := range a.hosts {
		hosts = append(hosts, host.Host)
	}
	plain := a.port
	plain.Number = 80
	plain.Protocol = model.HTTP
	plain.Servers = []model.Server{a.server}
	plain.Servers[0].Hosts = hosts

	secure := a.port
	secure.Number = 443
	secure.Protocol = model.TLS
	for _, server := range a.servers {
		if server.Nginx != nil {
			server.Hosts = hosts
		}
		secure.Servers = append(secure.Servers, server.Server)
	}
	return []model.Port{plain, secure}
}
