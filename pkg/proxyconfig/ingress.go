package proxyconfig

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
)

// An IngressSource is what Ingresses ask of an instance. It is immutable. Its zero value means that there are none.
type IngressSource struct {
	// Revision is higher for a later source.
	Revision int
	// Ports are 80 and 443. If there is a Problem, they are only used to find changed access rules, and may be nil.
	Ports         []model.Port
	Agents        model.AgentNeeds
	ServesAnyHost bool
	// SharesWithGateway is the instance's spec.ingress.shareWithGateway.
	SharesWithGateway bool
	// Status is what the instance's status records once the source is published.
	Status *v1alpha1.IngressStatus
	// Problem explains why the Ingresses are not known.
	Problem string
}

// SetIngressSource replaces the Ingresses' part of an instance's source, and requests a sync if it has changed.
func (s *Store) SetIngressSource(id pki.Identity, source *IngressSource) {
	changed := false
	s.update(nameOf(id), func(r *record) {
		changed = r.ingress != source || r.ingressUID != id.UID
		r.ingress = source
		r.ingressUID = id.UID
	})
	if changed {
		s.requestSync(nameOf(id), true)
	}
}

// DeleteIngressSource drops the Ingresses of an instance that no longer exists.
func (s *Store) DeleteIngressSource(instance types.NamespacedName) {
	s.update(instance, func(r *record) {
		r.ingress = nil
		r.ingressUID = ""
	})
}

// merged is the source that the two sides make together.
type merged struct {
	uid     string
	gateway Source
	ingress *IngressSource
	source  Source

	// ofGateway has the host names that belong to the Gateway. It is nil until the instance has served both sides.
	ofGateway                      sets.Set[string]
	displacedRules, displacedHosts []string
}

func (s *Store) merge(id pki.Identity, current record) *merged {
	gateway := current.source
	ingress := current.ingress
	m := &merged{uid: id.UID, gateway: gateway, ingress: ingress, source: gateway}
	if previous := current.merged; previous != nil && previous.uid == id.UID && (gateway.Problem != "" || ingress.Problem != "") {
		m.ofGateway = previous.ofGateway
	}
	problem := cmp.Or(gateway.Problem, ingress.Problem)
	switch {
	case ingress.Ports == nil && ingress.Problem == "":
	case ingress.Ports == nil || gateway.Kind == SourceUnknown && gateway.Gateway == nil:
		m.source = Source{Problem: problem}
	case gateway.Kind == SourceNone:
		m.source = Source{Kind: SourceGateway, Gateway: &GatewaySource{Ports: ingress.Ports, Agents: ingress.Agents}}
	case !ingress.SharesWithGateway:
		m.source = Source{Problem: fmt.Sprintf("both Gateway %s and Ingresses run on the instance, which needs spec.ingress.shareWithGateway", gateway.Gateway.Gateway)}
	default:
		both, err := Share(gateway.Gateway, ingress, sync.OnceValue(func() sets.Set[string] { return s.hostsOfGateway(id, current.merged) }))
		if err != nil {
			m.source = Source{Problem: err.Error()}
			break
		}
		m.source.Gateway = both.Source
		m.displacedRules = both.displacedRules
		m.displacedHosts = both.displacedHosts
		if problem == "" {
			m.ofGateway = both.ofGateway
		}
	}
	if problem != "" {
		m.source.Kind = SourceUnknown
		m.source.Problem = problem
	}
	m.source.Ingress = ingress
	m.source.merged = m
	return m
}

// hostsOfGateway returns the host names that the Gateway has had so far. A new leader finds them in the saved configuration.
func (s *Store) hostsOfGateway(id pki.Identity, previous *merged) sets.Set[string] {
	if previous != nil && previous.uid == id.UID && previous.ofGateway != nil {
		return previous.ofGateway
	}
	return GatewayHostsIn(s.lastServed(id).Resources())
}

// GatewayHostsIn returns the host names on which a configuration serves the routes of a Gateway.
func GatewayHostsIn(resources envoy.Resources) sets.Set[string] {
	isOfGateway := func(route string) bool {
		return strings.HasPrefix(route, "HTTPRoute/") || strings.HasPrefix(route, "GRPCRoute/")
	}
	hosts := sets.New[string]()
	routesByHost := envoy.RouteNamesByHost(resources)
	for host, routes := range routesByHost {
		if slices.ContainsFunc(routes, isOfGateway) {
			hosts.Insert(host)
		}
	}
	// A host with ssl-passthrough also has the routes of its Ingress, on port 80. That of a TLSRoute has none.
	for _, name := range envoy.ForwardedServerNames(resources) {
		if !slices.ContainsFunc(routesByHost[name], func(route string) bool { return strings.HasPrefix(route, "Ingress/") }) {
			hosts.Insert(name)
		}
	}
	return hosts
}
