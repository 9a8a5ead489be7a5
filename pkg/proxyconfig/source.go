package proxyconfig

import (
	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// A SourceKind says where an instance's listeners and routes come from.
type SourceKind int

const (
	// SourceUnknown means that the listeners and routes are not known. The proxies keep what they have.
	SourceUnknown SourceKind = iota
	// SourceNone means that the instance is known to serve no Gateway.
	SourceNone
	// SourceGateway means that the instance serves a Gateway, Ingresses or both.
	SourceGateway
)

// A Source is what an instance is asked to serve. Its zero value means that no controller has decided yet.
type Source struct {
	Kind SourceKind
	// Gateway is set for SourceGateway. For SourceUnknown it may hold a translation that lacks some Secrets or ConfigMaps.
	// Such a translation is never served, and is only used to find changed access policies and deleted routes.
	Gateway *GatewaySource
	// LacksNamespaces is true if that translation also lacks the objects of some namespaces or its UDPRoutes, so it cannot show a deletion.
	LacksNamespaces bool
	// Problem explains why the source is unknown.
	Problem string

	// Ingress is set by Store.Source, once the Ingress controller has decided. The fields above then cover both sides.
	Ingress *IngressSource
	// merged is nil if Ingress is.
	merged *merged
}

// Decided reports whether a controller has set the source, or has explained why it cannot.
func (s Source) Decided() bool { return s != Source{} }

// A GatewaySource is what a Gateway asks of its instance. It is immutable, so equal pointers mean equal content.
type GatewaySource struct {
	// Gateway is the Gateway's name, and Class is the name of its GatewayClass. Both are empty if there are only Ingresses.
	Gateway string
	Class   string
	// Named is true if the Gateway names an instance that it does not own.
	Named bool
	// Parameters is the name of the class's GatewayClassParameters, if it has any.
	Parameters string
	// Namespaces are the other namespaces whose objects the Gateway uses, in order.
	Namespaces []string
	Ports      []model.Port
	Agents     model.AgentNeeds
	// Metadata goes on every child of the instance.
	Metadata v1alpha1.Metadata
	// Identity holds the labels that name the Gateway and its class. They go on the Service.
	Identity map[string]v1alpha1.LabelValue
	// ExternalIPs are set on the Service. LoadBalancerIP is requested from its load balancer.
	ExternalIPs    []string
	LoadBalancerIP string
}

// DefaultPort is where an instance without a Gateway takes traffic.
const DefaultPort = 80

// defaultPorts are shared by all instances without a Gateway. A model is never modified.
var defaultPorts = []model.Port{model.PlainPort(DefaultPort)}

// Model returns the model of an instance. The gateway is nil for an instance that serves none.
func Model(gateway *GatewaySource, families model.Families, message *string) model.Instance {
	if gateway == nil {
		return model.Instance{Families: families, Message: message, Ports: defaultPorts}
	}
	return model.Instance{Families: families, Message: message, Ports: gateway.Ports}
}
