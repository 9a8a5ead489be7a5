package envoy

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	tlsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/tls/v3"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/wire"
)

// Each change is compared with the saved configuration, and usually affects few virtual hosts. The common ones are left out of
// that comparison, because decoding them would take most of the operator's time on a large Gateway.

var (
	virtualHostsField = fieldNumber(&routev3.RouteConfiguration{}, "virtual_hosts")
	domainsField      = fieldNumber(&routev3.VirtualHost{}, "domains")
	routesField       = fieldNumber(&routev3.VirtualHost{}, "routes")
	routeNameField    = fieldNumber(&routev3.Route{}, "name")
)

func fieldNumber(message proto.Message, name protoreflect.Name) protowire.Number {
	return message.ProtoReflect().Descriptor().Fields().ByName(name).Number()
}

// A comparison has an old configuration that is to be edited, and the desired one.
type comparison struct {
	old, desired Resources
	// whole has the old route configurations from which common hosts were removed.
	whole map[string]encodedTable
}

// withoutCommonHosts removes from both configurations the virtual hosts that cannot influence the edit.
func (c comparison) withoutCommonHosts() comparison {
	// Another listener or CA can change whom the same virtual host admits.
	if len(c.old[routesType]) == 0 || !maps.EqualFunc(c.old[listenerType], c.desired[listenerType], sameBytes) || !onlyKeyPairsDiffer(c.old, c.desired) {
		return c
	}
	smaller := comparison{old: maps.Clone(c.old), desired: maps.Clone(c.desired), whole: map[string]encodedTable{}}
	smaller.old[routesType] = maps.Clone(c.old[routesType])
	smaller.desired[routesType] = maps.Clone(c.desired[routesType])
	for name, old := range c.old[routesType] {
		oldTable := splitTable(old)
		desiredTable := splitTable(c.desired[routesType][name])
		if !bytes.Equal(oldTable.settings, desiredTable.settings) {
			continue
		}
		if domains := removableHosts(oldTable, desiredTable); len(domains) > 0 {
			smaller.old[routesType][name] = oldTable.without(domains).pack()
			smaller.desired[routesType][name] = desiredTable.without(domains).pack()
			smaller.whole[name] = oldTable
		}
	}
	return smaller
}

// restoreCommonHosts puts the removed hosts back into an edited copy of the old configuration. They keep their places, so that
// the result has the same version as if they had never been removed.
func (c comparison) restoreCommonHosts(edited Resources) {
	for name, whole := range c.whole {
		table := splitTable(edited[routesType][name])
		editedHosts := table.hostsByDomain()
		table.hosts = slices.Clone(whole.hosts)
		for i, host := range table.hosts {
			if encoded, found := editedHosts[host.domain]; found {
				table.hosts[i].encoded = encoded
			}
		}
		edited[routesType][name] = table.pack()
	}
}

// onlyKeyPairsDiffer reports whether the secrets are the same, apart from added and renewed key pairs.
func onlyKeyPairsDiffer(old, desired Resources) bool {
	for name := range old[secretType] {
		if desired[secretType][name] == nil {
			return false
		}
	}
	for name, packed := range desired[secretType] {
		secret := &tlsv3.Secret{}
		if !sameBytes(packed, old[secretType][name]) && (packed.UnmarshalTo(secret) != nil || secret.GetTlsCertificate() == nil) {
			return false
		}
	}
	return true
}

func sameBytes(a, b *anypb.Any) bool { return bytes.Equal(a.GetValue(), b.GetValue()) }

// An encodedTable is a route configuration that is not decoded.
type encodedTable struct {
	// settings are all fields but the hosts.
	settings []byte
	hosts    []encodedHost
}

type encodedHost struct {
	// domain is the first one, which identifies the host.
	domain  string
	encoded []byte
}

func splitTable(packed *anypb.Any) encodedTable {
	table := encodedTable{settings: wire.Without(packed.GetValue(), virtualHostsField)}
	for _, host := range wire.Repeated(packed.GetValue(), virtualHostsField) {
		table.hosts = append(table.hosts, encodedHost{domain: string(wire.Bytes(host, domainsField)), encoded: host})
	}
	return table
}

func (t encodedTable) hostsByDomain() map[string][]byte {
	hosts := make(map[string][]byte, len(t.hosts))
	for _, host := range t.hosts {
		hosts[host.domain] = host.encoded
	}
	return hosts
}

func (t encodedTable) without(domains map[string]bool) encodedTable {
	t.hosts = slices.DeleteFunc(slices.Clone(t.hosts), func(host encodedHost) bool { return domains[host.domain] })
	return t
}

func (t encodedTable) pack() *anypb.Any {
	var hosts []byte
	for _, host := range t.hosts {
		hosts = wire.AppendBytes(hosts, virtualHostsField, host.encoded)
	}
	return &anypb.Any{TypeUrl: routesType, Value: wire.Insert(t.settings, virtualHostsField, hosts)}
}

// removableHosts returns the domains of the hosts that both tables have in common, apart from those that Restrict still reads:
//   - One of them. Otherwise restrictRoutes could find the shared access filters unneeded, and remove them.
//   - Those with a wildcard, because they get the requests of added and removed domains.
//   - One for each distinct route of an object that is also in a changed host, because those tell an edit from a deletion.
func removableHosts(old, desired encodedTable) map[string]bool {
	desiredHosts := desired.hostsByDomain()
	common := make([]encodedHost, 0, len(old.hosts))
	changedObjects := map[string]bool{}
	for _, host := range old.hosts {
		if bytes.Equal(host.encoded, desiredHosts[host.domain]) {
			common = append(common, host)
			continue
		}
		for _, route := range wire.Repeated(host.encoded, routesField) {
			changedObjects[objectOfEncoded(route)] = true
		}
	}
	delete(changedObjects, "")

	removable := make(map[string]bool, len(common))
	keptRoutes := map[string]bool{}
	for i, host := range common {
		keep := i == 0 || slices.ContainsFunc(wire.Repeated(host.encoded, domainsField), isWildcard)
		for _, route := range wire.Repeated(host.encoded, routesField) {
			if changedObjects[objectOfEncoded(route)] && !keptRoutes[string(route)] {
				keptRoutes[string(route)] = true
				keep = true
			}
		}
		if !keep {
			removable[host.domain] = true
		}
	}
	return removable
}

func isWildcard(domain []byte) bool { return bytes.ContainsRune(domain, '*') }

func objectOfEncoded(route []byte) string { return objectOf(string(wire.Bytes(route, routeNameField))) }

// objectOf returns the Kind/namespace/name in a route's name. It is empty for the routes that Gatehouse adds itself.
func objectOf(routeName string) string {
	return routeName[:max(0, strings.LastIndexByte(routeName, '/'))]
}
