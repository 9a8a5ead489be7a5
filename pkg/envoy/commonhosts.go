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

// Each change is compared with the saved configuration, and usually affects few virtual hosts. The others are set aside before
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

// A comparison has an old and a desired configuration, without virtual hosts that cannot influence how the old one is edited.
type comparison struct {
	old, desired Resources
	// setAside has the encoded virtual hosts that were removed from both, by route configuration.
	setAside map[string][][]byte
}

func (c comparison) withoutCommonHosts() comparison {
	// Another filter chain can change whom the same virtual host admits.
	if len(c.old[routesType]) == 0 || !sameFilterChains(c.old, c.desired) {
		return c
	}
	smaller := comparison{old: maps.Clone(c.old), desired: maps.Clone(c.desired), setAside: map[string][][]byte{}}
	smaller.old[routesType] = maps.Clone(c.old[routesType])
	smaller.desired[routesType] = maps.Clone(c.desired[routesType])
	for name, old := range c.old[routesType] {
		oldTable := splitTable(old)
		desiredTable := splitTable(c.desired[routesType][name])
		if !bytes.Equal(oldTable.settings, desiredTable.settings) {
			continue
		}
		if hosts := irrelevantHosts(oldTable, desiredTable); len(hosts) > 0 {
			smaller.old[routesType][name] = oldTable.without(hosts)
			smaller.desired[routesType][name] = desiredTable.without(hosts)
			for _, host := range oldTable.hosts {
				if hosts[host.domain] {
					smaller.setAside[name] = append(smaller.setAside[name], host.encoded)
				}
			}
		}
	}
	return smaller
}

// restore adds the hosts that were set aside to an edited copy of the old configuration.
func (c comparison) restore(edited Resources) {
	for name, hosts := range c.setAside {
		encoded := slices.Clone(edited[routesType][name].GetValue())
		for _, host := range hosts {
			encoded = wire.AppendBytes(encoded, virtualHostsField, host)
		}
		edited[routesType][name] = &anypb.Any{TypeUrl: routesType, Value: encoded}
	}
}

// sameFilterChains reports whether the listeners and their CAs are the same, and no certificate has been removed.
func sameFilterChains(old, desired Resources) bool {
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
	return maps.EqualFunc(old[listenerType], desired[listenerType], sameBytes)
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

func (t encodedTable) without(domains map[string]bool) *anypb.Any {
	encoded := slices.Clone(t.settings)
	for _, host := range t.hosts {
		if !domains[host.domain] {
			encoded = wire.AppendBytes(encoded, virtualHostsField, host.encoded)
		}
	}
	return &anypb.Any{TypeUrl: routesType, Value: encoded}
}

// irrelevantHosts returns the domains of the hosts that are the same in both tables, apart from those that Restrict still reads:
//   - One of them, because its routes need the filters of the route configuration.
//   - Those with a wildcard, because they get the requests of added and removed domains.
//   - One for each distinct route of an object that is also in a changed host, because those tell an edit from a deletion.
func irrelevantHosts(old, desired encodedTable) map[string]bool {
	desiredHosts := make(map[string][]byte, len(desired.hosts))
	for _, host := range desired.hosts {
		desiredHosts[host.domain] = host.encoded
	}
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

	irrelevant := make(map[string]bool, len(common))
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
			irrelevant[host.domain] = true
		}
	}
	return irrelevant
}

func isWildcard(domain []byte) bool { return bytes.ContainsRune(domain, '*') }

func objectOfEncoded(route []byte) string { return objectOf(string(wire.Bytes(route, routeNameField))) }

// objectOf returns the Kind/namespace/name in a route's name. It is empty for the routes that Gatehouse adds itself.
func objectOf(routeName string) string {
	return routeName[:max(0, strings.LastIndexByte(routeName, '/'))]
}
