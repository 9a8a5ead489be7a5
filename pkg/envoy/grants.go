package envoy

import (
	"fmt"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// Routes, filter chains, UDP listeners and Envoy clusters list the ReferenceGrants that they depend on in their metadata, because
// a paused instance may have nothing but its saved configuration. These two constants are therefore a stored format.
const (
	grantsKey   = "gatehouse.dev/grants"
	grantFormat = "%s %s %s %s %s"
)

func grantsMetadata(grants []model.Grant) *corev3.Metadata {
	if len(grants) == 0 {
		return nil
	}
	set := &structpb.Struct{Fields: map[string]*structpb.Value{}}
	for _, g := range grants {
		set.Fields[fmt.Sprintf(grantFormat, g.FromKind, g.FromNamespace, g.ToKind, g.ToNamespace, g.ToName)] = structpb.NewBoolValue(true)
	}
	return &corev3.Metadata{FilterMetadata: map[string]*structpb.Struct{grantsKey: set}}
}

// Withdraw removes everything that depends on a ReferenceGrant that no longer permits it. Such routes fail,
// such filter chains close their connections, and their private keys are dropped. It returns nil if all grants are permitted.
func Withdraw(resources Resources, permitted func(model.Grant) bool) (Resources, error) {
	e := newEditor(resources)
	editContaining(e, grantsKey, func(name string, cluster *clusterv3.Cluster) bool {
		if hasWithdrawnGrant(cluster.GetMetadata(), permitted) {
			e.remove(clusterType, name)
			e.remove(endpointsType, name)
		}
		return false
	})
	editContaining(e, grantsKey, func(_ string, listener *listenerv3.Listener) (changed bool) {
		if isUDP(listener) && hasWithdrawnGrant(listener.GetMetadata(), permitted) {
			closeUDP(listener)
			return true
		}
		for i, chain := range listener.GetFilterChains() {
			if hasWithdrawnGrant(chain.GetMetadata(), permitted) {
				listener.FilterChains[i] = closedChain(chain.GetFilterChainMatch())
				changed = true
			}
		}
		return changed
	})
	editContaining(e, grantsKey, func(_ string, configuration *routev3.RouteConfiguration) (changed bool) {
		for _, host := range configuration.GetVirtualHosts() {
			for _, route := range host.GetRoutes() {
				if hasWithdrawnGrant(route.GetMetadata(), permitted) {
					route.Action = fail(route.GetMatch().GetGrpc() != nil)
					route.Metadata = failingRouteMetadata(route)
					e.checkPaths(configuration, host)
					changed = true
				}
			}
		}
		return changed
	})
	if !e.changed {
		return nil, e.err
	}
	e.removeUnusedRouteConfigurations()
	e.removeUnusedSecrets()
	return e.resources, e.err
}

// hasWithdrawnGrant treats a grant that it cannot parse as withdrawn.
func hasWithdrawnGrant(metadata *corev3.Metadata, permitted func(model.Grant) bool) bool {
	for text := range metadata.GetFilterMetadata()[grantsKey].GetFields() {
		var g model.Grant
		_, err := fmt.Sscanf(text, grantFormat, &g.FromKind, &g.FromNamespace, &g.ToKind, &g.ToNamespace, &g.ToName)
		if err != nil || !permitted(g) {
			return true
		}
	}
	return false
}
