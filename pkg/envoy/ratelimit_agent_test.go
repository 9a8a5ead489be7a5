package envoy

import (
	"maps"
	"slices"
	"testing"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
)

const limitsOfBothStages = `rateLimits: [{requests: 1, per: Hour, by: ClientAddress}, {requests: 1, per: Hour, by: Header, header: X-A}]`

func TestALimitChangesNoListener(t *testing.T) {
	open := buildYAML(t, gatewayYAML(httpListener), services, routeYAML("shop", "/shop"))
	limited := buildYAML(t, gatewayYAML(httpListener), services, routeYAML("shop", "/shop"), policyYAML(onShop, limitsOfBothStages))
	if !equalResources(Resources{listenerType: open[listenerType]}, Resources{listenerType: limited[listenerType]}) {
		t.Error("the listeners differ")
	}
	if open[clusterType][limitsCluster] != nil || limited[clusterType][limitsCluster] == nil {
		t.Error("the agent's Envoy cluster must exist exactly if there is a limit")
	}
}

// The header that the other limit counts by is no longer copied, so a client could choose whose count it uses up.
func TestAClosedRouteAsksTheAgentOnlyAboutItsLimitByAddress(t *testing.T) {
	build := func(sections string) Resources {
		return buildYAML(t, gatewayYAML(httpListener), services, routeYAML("shop", "/shop"), policyYAML(onShop, sections))
	}
	restriction, err := Restrict(build(limitsOfBothStages), build(allowTen), RestrictOptions{})
	if err != nil {
		t.Fatal(err)
	}
	route := decode(t, restriction.Resources[routesType]["port-80"], &routev3.RouteConfiguration{}).GetVirtualHosts()[0].GetRoutes()[0]
	filters := slices.Collect(maps.Keys(route.GetTypedPerFilterConfig()))
	if route.GetDirectResponse() == nil || !slices.Equal(filters, []string{agentLimitFilters[beforeAccessFilters]}) {
		t.Errorf("got the route %v", route)
	}
	if restriction.Resources[clusterType][limitsCluster] == nil {
		t.Error("the agent's Envoy cluster was removed")
	}
}
