package proxyconfig

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/model"
)

// This file divides a model by host name, and builds a model that keeps some names as they were in an earlier one.
// What the policies of a Gateway or a listener put on a host or on an HTTP port belongs to no name.

// A place is where a model has something for a host name.
type place struct {
	port     uint32
	protocol model.Protocol
	// routes names the route configuration of a virtual host. It is empty for a server.
	routes    string
	ofIngress bool
}

// A part is a virtual host with only its names and routes, or a server without its virtual hosts.
type part struct {
	host   *model.Host
	server *model.Server
}

// partsByName has the parts of a model by host name. A TCP or UDP port counts as one name.
type partsByName map[string]map[place]part

func partsOf(ports []model.Port) partsByName {
	parts := partsByName{}
	add := func(name string, at place, p part) {
		if parts[name] == nil {
			parts[name] = map[place]part{}
		}
		parts[name][at] = p
	}
	for _, port := range ports {
		seen := sets.New[string]()
		for _, server := range port.Servers {
			if port.Protocol != model.HTTP {
				alone := server
				alone.Hosts = nil
				add(nameOfServer(port, server), placeOfServer(port, server), part{server: &alone})
			}
			if seen.Has(routesOf(server)) {
				continue
			}
			for _, host := range server.Hosts {
				seen.Insert(routesOf(server))
				if !host.Misdirected {
					alone := model.Host{Names: host.Names, Routes: host.Routes, Nginx: host.Nginx}
					add(host.Names[0], placeOfHost(port, server, host), part{host: &alone})
				}
			}
		}
	}
	return parts
}

func nameOfServer(port model.Port, server model.Server) string {
	if port.Protocol == model.TLS {
		return cmp.Or(server.Name, model.AnyHost)
	}
	return fmt.Sprintf("%s port %d", port.Protocol, port.Number)
}

// routesOf is equal for the servers of a port that share their virtual hosts.
func routesOf(server model.Server) string {
	if server.Nginx != nil {
		return server.Nginx.Routes
	}
	return "server " + server.Name
}

func placeOfServer(port model.Port, server model.Server) place {
	return place{port: port.Number, protocol: port.Protocol, ofIngress: server.Nginx != nil}
}

func placeOfHost(port model.Port, server model.Server, host model.Host) place {
	if server.Nginx != nil {
		// Ports can share this route configuration too.
		return place{routes: routesOf(server), ofIngress: host.Nginx != nil}
	}
	return place{port: port.Number, protocol: port.Protocol, routes: routesOf(server)}
}

type placedName struct {
	name string
	at   place
}

// hostsByEveryName also has each virtual host under its aliases.
func (p partsByName) hostsByEveryName() map[placedName]*model.Host {
	hosts := map[placedName]*model.Host{}
	for _, parts := range p {
		for at, part := range parts {
			if part.host == nil {
				continue
			}
			for _, name := range part.host.Names {
				hosts[placedName{name: name, at: at}] = part.host
			}
		}
	}
	return hosts
}

// A holdBack gives the named parts of a model their earlier form, and leaves out those that have none.
type holdBack struct {
	names   sets.Set[string]
	earlier partsByName
}

// changedNames returns the names that are not held back and have a new or a changed part. The hosts of a server that is left
// out do not count, because no proxy can judge them. For the same reason, the names of new servers come first.
func (h holdBack) changedNames(ports []model.Port) []string {
	applied := partsOf(h.apply(ports))
	ofNewServers := sets.New[string]()
	others := sets.New[string]()
	for name, parts := range partsOf(ports) {
		for at, current := range parts {
			earlier := h.earlier[name][at]
			switch {
			case h.names.Has(name) || applied[name][at] == part{} || reflect.DeepEqual(current, earlier):
			case current.server != nil && !canReplace(earlier.server, current.server):
				ofNewServers.Insert(name)
			default:
				others.Insert(name)
			}
		}
	}
	return append(sets.List(ofNewServers), sets.List(others.Difference(ofNewServers))...)
}

// canReplace reports whether an earlier server, which may be nil, can take the hosts of the current one.
func canReplace(earlier, current *model.Server) bool {
	return earlier != nil && (earlier.TLS == nil) == (current.TLS == nil)
}

func (h holdBack) apply(ports []model.Port) (result []model.Port) {
	earlierHosts := h.earlier.hostsByEveryName()
	for _, port := range ports {
		servers := port.Servers
		byName := serversByName(servers)
		port.Servers = nil
		hostsByRoutes := map[string][]model.Host{}
		for _, server := range servers {
			hosts, found := hostsByRoutes[routesOf(server)]
			if !found && len(server.Hosts) > 0 {
				hosts = h.hosts(port, server, earlierHosts)
				hosts = h.withNamesOfNewServers(port, server, hosts, byName)
				hostsByRoutes[routesOf(server)] = hosts
			}
			if name := nameOfServer(port, server); port.Protocol != model.HTTP && h.names.Has(name) {
				earlier := h.earlier[name][placeOfServer(port, server)].server
				if !canReplace(earlier, &server) {
					continue
				}
				nginx := server.Nginx
				server = *earlier
				server.Nginx = nginx
			}
			server.Hosts = hosts
			if len(hosts) > 0 || server.Nginx == nil {
				port.Servers = append(port.Servers, server)
			}
		}
		if len(port.Servers) > 0 {
			result = append(result, port)
		}
	}
	return result
}

func (h holdBack) hosts(port model.Port, server model.Server, earlierHosts map[placedName]*model.Host) (hosts []model.Host) {
	for _, host := range server.Hosts {
		if host.Misdirected || !h.names.Has(host.Names[0]) {
			hosts = append(hosts, host)
			continue
		}
		// The names may have belonged to several hosts.
		indexOf := map[*model.Host]int{}
		for _, name := range host.Names {
			earlier := earlierHosts[placedName{name: name, at: placeOfHost(port, server, host)}]
			if earlier == nil {
				continue
			}
			if _, found := indexOf[earlier]; !found {
				indexOf[earlier] = len(hosts)
				held := host
				held.Names = nil
				held.Routes = earlier.Routes
				held.Nginx = earlier.Nginx
				hosts = append(hosts, held)
			}
			held := &hosts[indexOf[earlier]]
			held.Names = append(held.Names, name)
		}
	}
	return hosts
}

// withNamesOfNewServers gives a server back the names that new servers have taken from it, if those are held back.
// It still gets their connections, and would otherwise turn the requests away as misdirected.
func (h holdBack) withNamesOfNewServers(port model.Port, server model.Server, hosts []model.Host, servers map[string]*model.Server) []model.Host {
	isLeftOut := func(name string) bool {
		return name != model.AnyHost && name != server.Name && h.names.Has(name) && h.earlier[name][placeOfServer(port, server)].server == nil
	}
	index := slices.IndexFunc(hosts, func(host model.Host) bool { return host.Misdirected && slices.ContainsFunc(host.Names, isLeftOut) })
	if index < 0 || server.Nginx != nil {
		return hosts
	}
	// The misdirected host has the policies of the server's listener.
	misdirected := hosts[index]
	hosts[index].Names = slices.DeleteFunc(slices.Clone(misdirected.Names), isLeftOut)
	if len(hosts[index].Names) == 0 {
		hosts = slices.Delete(hosts, index, index+1)
	}
	at := placeOfHost(port, server, misdirected)
	for _, name := range slices.Sorted(maps.Keys(h.earlier)) {
		earlier := h.earlier[name][at].host
		if earlier == nil {
			continue
		}
		if owner := serverFor(name, servers); owner != nil && isLeftOut(owner.Name) {
			host := misdirected
			host.Misdirected = false
			host.Names = earlier.Names
			host.Routes = earlier.Routes
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// rulesIn returns the sorted names of the rules that depend on a part that is held back.
func (h holdBack) rulesIn(ports []model.Port) []string {
	rules := map[string]bool{}
	for _, port := range ports {
		seen := sets.New[string]()
		for _, server := range port.Servers {
			wholeServer := port.Protocol != model.HTTP && server.Nginx == nil && h.names.Has(nameOfServer(port, server))
			if seen.Has(routesOf(server)) {
				continue
			}
			for _, host := range server.Hosts {
				seen.Insert(routesOf(server))
				if wholeServer || h.names.HasAny(host.Names...) {
					for _, route := range host.Routes {
						rules[route.Rule.Name] = true
					}
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(rules))
}
