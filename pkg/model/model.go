// Package model describes the behavior of one set of proxies, in plain Go values that depend on neither Kubernetes nor Envoy.
// A model is never modified after it is built, so models may share their parts.
package model

import (
	"net/netip"
	"time"
)

// An Instance is the whole configuration of the proxies of one instance.
type Instance struct {
	// Families are the address families on which every port is bound.
	Families Families
	// Ports have distinct numbers, except that a UDP port may have the number of another. UDP ports come last.
	Ports []Port
	// Message is the body of a 200 response to requests that match no route. If it is nil, they get 404.
	Message *string
}

// Families is a set of address families. Binding only those in use keeps
// proxies working on nodes whose kernel has no IPv6.
type Families struct {
	IPv4, IPv6 bool
}

// Protocol is the outermost protocol that clients use on a port.
type Protocol string

// The protocols of a port. Only a TLS port can have more than one server.
const (
	HTTP Protocol = "http"
	TLS  Protocol = "tls"
	TCP  Protocol = "tcp"
	UDP  Protocol = "udp"
)

// Port accepts connections and passes each to one of its servers. It becomes an Envoy listener.
type Port struct {
	Number   uint32
	Protocol Protocol
	Servers  []Server

	// Sources are the only peers whose connections are accepted. None means all.
	Sources []netip.Prefix
	// ProxyProtocol and TrustedHops say how a load balancer passes on the client's address.
	ProxyProtocol bool
	TrustedHops   uint32
	// TrustedRanges, if set, are the only sources whose headers are trusted.
	// If TrustedHops is 0, the client is the last entry of X-Forwarded-For that is outside them.
	TrustedRanges []netip.Prefix
	// Tracing is nil if requests are not traced.
	Tracing *Tracing
}

// TrustsHops reports whether requests can come from a load balancer whose headers are trusted.
func (p *Port) TrustsHops() bool { return p.TrustedHops > 0 || len(p.TrustedRanges) > 0 }

// PlainPort returns an HTTP port with no routes.
func PlainPort(number uint32) Port {
	return Port{Number: number, Protocol: HTTP, Servers: []Server{{Hosts: []Host{{Names: []string{AnyHost}}}}}}
}

// Server handles a connection, and becomes an Envoy filter chain. It serves HTTP if it has Hosts.
// Otherwise it forwards the bytes to Forward, or closes the connection if that is empty too.
type Server struct {
	// Name is the TLS server name (SNI) that selects the server. The most specific name wins.
	Name string
	// TLS is nil unless the proxy terminates TLS.
	TLS     *Termination
	Hosts   []Host
	Forward []Destination
	// Unrouted is true if the server closes connections because no route has it, and not because something is invalid.
	Unrouted bool
	// Route is the namespace/name of the route that Forward comes from. It is set only on a UDP port.
	Route string
	// IdleTimeout closes a forwarded connection on which no bytes pass. It is nil for the default, and 0 means never.
	IdleTimeout *time.Duration
	// Addresses must all allow a client before its connection is forwarded.
	Addresses []*AddressRules
	// Grants are the cross-namespace references that TLS and Forward depend on.
	Grants []Grant

	HTTP      HTTPSettings
	AccessLog AccessLog
	// Nginx is nil unless the server has hosts of Ingresses.
	Nginx *NginxServer
}

// AnyHost matches every host name. A wildcard such as "*.example.com" matches one or more labels before its suffix.
const AnyHost = "*"

// Host is a virtual host. It gets a request if one of its names is the most specific match for the request's host.
type Host struct {
	Names []string
	// Routes are tried in order.
	Routes []Route
	// Guards is checked before the access policy of any rule. It may be nil.
	// Hosts with the same policy should share the pointer, so that Envoy's configuration has the policy only once.
	Guards *AccessPolicy
	// HTTPSRedirect comes before Guards. It may be nil, and hosts should share the pointer.
	HTTPSRedirect *HTTPSRedirect
	// Limits apply to requests that match no route.
	Limits []*RateLimit
	// Headers are changed before those of a rule. ErrorPages apply unless a rule has its own. Hosts should share both pointers.
	Headers    *HeaderChanges
	ErrorPages *ErrorPages
	// DefaultResponse, if set, answers the requests that match no route.
	DefaultResponse *Response
	// Misdirected makes every request get 421, because the names belong to another server.
	Misdirected bool
	// Nginx is nil unless the host belongs to Ingresses.
	Nginx *NginxHost
}

// Grant is a reference to another namespace. It is valid only while a ReferenceGrant in that namespace allows it.
type Grant struct {
	FromKind, FromNamespace     string
	ToKind, ToNamespace, ToName string
}
