package proxyconfig

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/model"
)

// This file puts a Gateway and Ingresses on the same two ports. All the servers of a port get the same routes, so that a connection
// which was opened for one side still reaches a host name after that has passed to the other.

// Shared is the outcome of Share.
type Shared struct {
	Source *GatewaySource

	ofGateway, ofIngresses         sets.Set[string]
	displacedRules, displacedHosts []string
}

// Share returns the source of an instance that serves both sides. A host name that both claim stays with the Gateway if it is among
// those that earlier returns, and otherwise goes to the Ingresses.
func Share(gateway *GatewaySource, ingress *IngressSource, earlier func() sets.Set[string]) (*Shared, error) {
	source := *gateway
	source.Agents.Authenticates = source.Agents.Authenticates || ingress.Agents.Authenticates
	source.Ports = nil
	var overlapping [2]model.Port
	for _, port := range gateway.Ports {
		i := slices.IndexFunc(ingress.Ports, func(own model.Port) bool { return own.Number == port.Number && port.Protocol != model.UDP })
		switch {
		case i < 0:
			source.Ports = append(source.Ports, port)
		case port.Protocol != ingress.Ports[i].Protocol:
			return nil, fmt.Errorf("the Gateway %s has a listener on port %d whose protocol cannot share that port with Ingresses", gateway.Gateway, port.Number)
		case !findsClientsAlike(port, ingress.Ports[i]):
			return nil, fmt.Errorf("on port %d, the clientAddress policy of Gateway %s and the ConfigMap of the Ingresses must have "+
				"the same PROXY protocol and trusted ranges, and no trustedHops", port.Number, gateway.Gateway)
		default:
			overlapping[i] = port
		}
	}

	s := &Shared{Source: &source}
	s.divideHostNames(overlapping[:], ingress, earlier)
	source.Ports = slices.Insert(source.Ports, 0, s.sharePort(overlapping[0], ingress.Ports[0]), s.sharePort(overlapping[1], ingress.Ports[1]))
	slices.Sort(s.displacedRules)
	s.displacedRules = slices.Compact(s.displacedRules)
	return s, nil
}

// findsClientsAlike keeps one side's settings from letting clients forge the address that the other side's rules check.
func findsClientsAlike(a, b model.Port) bool {
	return a.ProxyProtocol == b.ProxyProtocol && a.TrustedHops == b.TrustedHops && sets.New(a.TrustedRanges...).Equal(sets.New(b.TrustedRanges...))
}

// divideHostNames counts a name as the Gateway's claim only if it has a route there.
func (s *Shared) divideHostNames(ports []model.Port, ingress *IngressSource, earlier func() sets.Set[string]) {
	s.ofGateway = sets.New[string]()
	s.ofIngresses = sets.New[string]()
	for _, port := range ports {
		for _, server := range port.Servers {
			if len(server.Forward) > 0 {
				s.ofGateway.Insert(server.Name)
			}
			for _, host := range server.Hosts {
				if len(host.Routes) > 0 {
					s.ofGateway.Insert(host.Names...)
				}
			}
		}
	}
	for _, host := range ingress.Ports[0].Servers[0].Hosts {
		for _, name := range host.Names {
			switch {
			case name == model.AnyHost && !ingress.ServesAnyHost:
			case s.ofGateway.Has(name) && earlier().Has(name):
				s.displacedHosts = append(s.displacedHosts, name)
			default:
				s.ofGateway.Delete(name)
				s.ofIngresses.Insert(name)
			}
		}
	}
	slices.Sort(s.displacedHosts)
}

// canShareRoutes is false for a server whose checks or backends must not be reached through another one.
func canShareRoutes(server model.Server) bool {
	return len(server.Hosts) > 0 && (server.TLS == nil || server.TLS.ClientCA == nil || server.Nginx != nil)
}

func (s *Shared) sharePort(gateway, ingress model.Port) model.Port {
	hosts := s.shareHosts(gateway, ingress)
	template := ingress.Servers[slices.IndexFunc(ingress.Servers, canShareRoutes)]
	nginx := &model.NginxServer{Routes: fmt.Sprint(template.Nginx.Routes, "-", ingress.Number), Settings: template.Nginx.Settings}
	port := ingress
	port.Servers = slices.Clone(ingress.Servers)
	if port.Protocol == model.TLS {
		port.Servers = s.chooseServers(gateway.Servers, ingress.Servers)
	}
	for i := range port.Servers {
		if server := &port.Servers[i]; canShareRoutes(*server) {
			server.Hosts = hosts
			server.HTTP = template.HTTP
			server.AccessLog = template.AccessLog
			server.Nginx = nginx
		}
	}
	return port
}

func (s *Shared) shareHosts(gateway, ingress model.Port) (hosts []model.Host) {
	taken := sets.New[string]()
	for _, server := range gateway.Servers {
		for _, host := range server.Hosts {
			name := host.Names[0]
			switch {
			case host.Misdirected || name == model.AnyHost && server.Name != "" && server.Name != model.AnyHost:
				continue // These only turn away requests for the Gateway's other servers.
			case s.ofIngresses.Has(name):
				for _, route := range host.Routes {
					s.displacedRules = append(s.displacedRules, route.Rule.Name)
				}
				continue
			case !canShareRoutes(server):
				host = model.Host{Names: host.Names, Misdirected: true}
			}
			taken.Insert(name)
			hosts = append(hosts, host)
		}
	}
	for _, host := range ingress.Servers[slices.IndexFunc(ingress.Servers, canShareRoutes)].Hosts {
		lost := func(name string) bool { return taken.Has(name) || name != model.AnyHost && s.ofGateway.Has(name) }
		if slices.ContainsFunc(host.Names, lost) {
			host.Names = slices.DeleteFunc(slices.Clone(host.Names), lost)
		}
		if len(host.Names) > 0 {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// chooseServers gives each host name the TLS server that it would have if its side were alone.
func (s *Shared) chooseServers(gateway, ingress []model.Server) (servers []model.Server) {
	ofGateway := serversByName(gateway)
	ofIngresses := serversByName(ingress)
	chosen := map[string]*model.Server{}
	for name, server := range ofIngresses {
		if name == model.AnyHost || !s.ofGateway.Has(name) {
			chosen[name] = server
		}
	}
	for name, server := range ofGateway {
		if !s.ofIngresses.Has(name) {
			chosen[name] = server
		}
	}
	// A wider name comes first, because it decides what a narrower one gets without a server of its own.
	names := slices.SortedFunc(maps.Keys(s.ofGateway.Union(s.ofIngresses)), func(a, b string) int {
		return cmp.Or(strings.Count(a, ".")-strings.Count(b, "."), strings.Compare(a, b))
	})
	for _, name := range names {
		own := serverFor(name, ofIngresses)
		if s.ofGateway.Has(name) {
			own = serverFor(name, ofGateway)
		}
		if own != nil && serverFor(name, chosen) != own {
			chosen[name] = own
		}
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		server := *chosen[name]
		server.Name = name
		servers = append(servers, server)
	}
	return servers
}

func serversByName(servers []model.Server) map[string]*model.Server {
	byName := make(map[string]*model.Server, len(servers))
	for i := range servers {
		byName[servers[i].Name] = &servers[i]
	}
	return byName
}

// serverFor returns the server that Envoy would choose for a name, or nil.
func serverFor(name string, servers map[string]*model.Server) *model.Server {
	for servers[name] == nil && name != model.AnyHost {
		_, parent, found := strings.Cut(strings.TrimPrefix(name, "*."), ".")
		name = model.AnyHost
		if found {
			name = "*." + parent
		}
	}
	return servers[name]
}
