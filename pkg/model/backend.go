package model

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// ServicePort is one port of a Kubernetes Service. Without a namespace, Name is the DNS name or the IPv4 address of another host.
type ServicePort struct {
	Namespace, Name string
	Port            uint32
	// UDP is false for a TCP port.
	UDP bool
}

// BackendName is the name of a backend and of its Envoy cluster. Its string form is a stored format:
// a new leader parses it to find the endpoints for a saved configuration.
type BackendName struct {
	ServicePort
	// Variant distinguishes backends for the same Service port that have different settings. It is empty for the default one.
	Variant string
}

// ClusterIPVariant starts the variant of a backend whose only endpoint is the Service's cluster IP.
const ClusterIPVariant = "clusterip"

func (n BackendName) String() string {
	name := n.Namespace + "/" + n.Name + ":" + strconv.Itoa(int(n.Port))
	if n.UDP {
		name += "/udp"
	}
	if n.Variant != "" {
		return name + "/" + n.Variant
	}
	return name
}

// ParseBackendName is the inverse of BackendName.String.
func ParseBackendName(text string) (name BackendName, ok bool) {
	name.Namespace, text, ok = strings.Cut(text, "/")
	name.Name, text, _ = strings.Cut(text, ":")
	text, name.Variant, _ = strings.Cut(text, "/")
	if protocol, variant, _ := strings.Cut(name.Variant, "/"); protocol == "udp" {
		name.UDP = true
		name.Variant = variant
	}
	port, err := strconv.ParseUint(text, 10, 16)
	name.Port = uint32(port)
	return name, ok && err == nil
}

// Backend is a Service port that receives traffic. Its endpoints are not in the model, because they change independently of it.
type Backend struct {
	Name BackendName
	// Address is the Service's cluster IP and port. Proxies use it while no operator sends them endpoints.
	Address netip.AddrPort
	// HeadlessPort replaces Address for a headless Service. The Service's DNS name resolves to the pods, which listen on this port.
	HeadlessPort uint32
	// ExternalName replaces Address for an ExternalName Service. It has no trailing dot.
	ExternalName string
	Version      HTTPVersion
	// TLS is nil for a cleartext backend.
	TLS    *Origination
	Tuning Tuning
	// PrefersNearby means that each proxy uses the endpoints near it first, as the Service's trafficDistribution asks.
	PrefersNearby bool
	// Grant is the reference from a policy of another namespace that this backend exists for. It may be nil.
	Grant *Grant
	// Authorizer is nil unless the backend is an authorization service whose responses Envoy cannot read as they are.
	Authorizer *AuthorizerResponses
}

// HTTPVersion is the version of HTTP that proxies use towards a backend.
type HTTPVersion int

// The HTTP versions. AsClient uses the version of the incoming request.
const (
	HTTP1 HTTPVersion = iota
	HTTP2
	AsClient
	// HTTP1ForUpgrades is for the upgrade requests to an HTTP2 backend. See Rule.ForUpgrades.
	HTTP1ForUpgrades
)

// Location is where a proxy runs. A part that is not known is empty.
type Location struct {
	Node, Zone string
}

// PrefersNearby reports whether one of the rule's backends prefers nearby endpoints.
func (r *Rule) PrefersNearby() bool {
	return slices.ContainsFunc(r.Destinations, func(d Destination) bool { return d.Backend != nil && d.Backend.PrefersNearby })
}
