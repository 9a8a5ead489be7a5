package envoy

import (
	"bytes"
	"slices"
	"strings"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/wire"
)

var (
	virtualHostsField = fieldNumber(&routev3.RouteConfiguration{}, "virtual_hosts")
	domainsField      = fieldNumber(&routev3.VirtualHost{}, "domains")
	routesField       = fieldNumber(&routev3.VirtualHost{}, "routes")
	routeNameField    = fieldNumber(&routev3.Route{}, "name")
	routeMatchField   = fieldNumber(&routev3.Route{}, "match")
	literalPathFields = []protowire.Number{
		fieldNumber(&routev3.RouteMatch{}, "path_separated_prefix"),
		fieldNumber(&routev3.RouteMatch{}, "prefix"),
		fieldNumber(&routev3.RouteMatch{}, "path"),
	}
)

func fieldNumber(message proto.Message, name protoreflect.Name) protowire.Number {
	return message.ProtoReflect().Descriptor().Fields().ByName(name).Number()
}

// An encodedTable is a route configuration that is not decoded.
type encodedTable struct {
	// settings are all fields but the hosts.
	settings []byte
	hosts    []encodedHost
}

// An encodedHost is a virtual host that is not decoded.
type encodedHost []byte

func splitTable(packed *anypb.Any) encodedTable {
	hosts := wire.Repeated(packed.GetValue(), virtualHostsField)
	table := encodedTable{settings: wire.Without(packed.GetValue(), virtualHostsField), hosts: make([]encodedHost, len(hosts))}
	for i, host := range hosts {
		table.hosts[i] = host
	}
	return table
}

func (t encodedTable) hostsByDomain() map[string]encodedHost {
	hosts := make(map[string]encodedHost, len(t.hosts))
	for _, host := range t.hosts {
		hosts[host.domain()] = host
	}
	return hosts
}

func (t encodedTable) pack() *anypb.Any {
	return &anypb.Any{TypeUrl: routesType, Value: wire.InsertRepeated(t.settings, virtualHostsField, t.hosts)}
}

// domain returns the first domain, which identifies the host.
func (h encodedHost) domain() string { return string(wire.Bytes(h, domainsField)) }

func (h encodedHost) hasWildcard() bool {
	return slices.ContainsFunc(wire.Repeated(h, domainsField), func(domain []byte) bool { return bytes.ContainsRune(domain, '*') })
}

// settings returns all fields but the routes.
func (h encodedHost) settings() []byte { return wire.Without(h, routesField) }

func (h encodedHost) routes() [][]byte { return wire.Repeated(h, routesField) }

func (h encodedHost) withRoutes(routes [][]byte) encodedHost {
	return wire.InsertRepeated(h.settings(), routesField, routes)
}

// literalPathOf returns the path or the prefix of an encoded route in lower case. It is empty for a regular expression.
func literalPathOf(route []byte) string {
	match := wire.Bytes(route, routeMatchField)
	for _, field := range literalPathFields {
		if path := wire.Bytes(match, field); path != nil {
			return strings.ToLower(string(path))
		}
	}
	return ""
}

func objectOfEncoded(route []byte) string { return objectOf(string(wire.Bytes(route, routeNameField))) }

// objectOf returns the Kind/namespace/name in a route's name. It is empty for the routes that Gatehouse adds itself.
func objectOf(routeName string) string {
	return routeName[:max(0, strings.LastIndexByte(routeName, '/'))]
}
