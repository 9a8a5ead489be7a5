package translate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/objects"
)

const sharedGateway = `kind: Gateway
metadata: {name: gw}
spec:
  allowedListeners: {namespaces: {from: All}}
  listeners:
    - {name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
    - {name: dev, port: 81, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}`

var exclusive = gatewayPolicy("exclusive", "exclusiveHostnames: true")

// tenantRoute returns the route "r" of a namespace, on one listener of sharedGateway.
func tenantRoute(namespace, listener, hosts string, generation int) string {
	const format = `{kind: HTTPRoute, metadata: {name: r, namespace: %s, generation: %d}, ` +
		`spec: {parentRefs: [{name: gw, namespace: ns, sectionName: %s}], hostnames: [%s], rules: [{}]}}`
	return fmt.Sprintf(format, namespace, generation, listener, hosts)
}

func tenantListener(namespace, host string) string {
	const format = `{kind: ListenerSet, metadata: {name: set, namespace: %s}, ` +
		`spec: {parentRef: {name: gw, namespace: ns}, listeners: [{name: l, port: 80, protocol: HTTP, hostname: %q}]}}`
	return fmt.Sprintf(format, namespace, host)
}

// servingNamespaces returns the namespaces of the routes in one virtual host of port 80.
func servingNamespaces(result *translate.Result, name string) string {
	var namespaces []string
	for _, host := range result.Ports[0].Servers[0].Hosts {
		for _, route := range host.Routes {
			if slices.Contains(host.Names, name) {
				namespaces = append(namespaces, strings.Split(route.Rule.Name, "/")[1])
			}
		}
	}
	return strings.Join(namespaces, " ")
}

// storeStatuses gives the routes the statuses that the operator would have written for the result.
func storeStatuses(cluster *objects.Cluster, result *translate.Result) {
	for _, route := range translate.OfType[*gatewayv1.HTTPRoute](cluster.Objects) {
		for _, parent := range result.Verdicts[translate.RefTo(route)].Parents {
			route.Status.Parents = append(route.Status.Parents, gatewayv1.RouteParentStatus{ParentRef: parent.Ref, Conditions: parent.Conditions})
		}
	}
}

func TestAnOlderRouteCannotBeEditedToTakeAHostName(t *testing.T) {
	victim := tenantRoute("victim", "http", "shop.test", 1)
	edited := tenantRoute("older", "http", "older.test, shop.test", 2)
	steps := [][]string{
		{sharedGateway, tenantRoute("older", "http", "older.test", 1), victim},
		{sharedGateway, edited, victim},
		{sharedGateway, edited, victim, exclusive},
		{sharedGateway, edited, victim, exclusive},
		{sharedGateway, edited, exclusive},
	}
	want := []string{"victim", "older victim", "victim", "victim", "older"}
	for _, restarts := range []bool{false, true} {
		previous := &translate.Result{}
		for i, documents := range steps {
			cluster := newCluster(documents...)
			if restarts {
				storeStatuses(cluster, previous)
				previous = nil
			}
			previous = translate.Translate(cluster.Load(), previous, time.Now())
			if got := servingNamespaces(previous, "shop.test"); got != want[i] {
				t.Errorf("with restarts %t, step %d: %q serve the host name, want %q", restarts, i, got, want[i])
			}
		}
	}
}

func TestANameBeneathALaterWildcardSurvivesARestart(t *testing.T) {
	exact := tenantRoute("exact", "http", "a.shop.test", 1)
	before := newCluster(sharedGateway, exclusive, tenantRoute("wide", "http", "wide.test", 1), exact).Translate(time.Now())
	cluster := newCluster(sharedGateway, exclusive, tenantRoute("wide", "http", `"*.shop.test"`, 2), exact)
	storeStatuses(cluster, translate.Translate(cluster.Load(), before, time.Now()))
	result := cluster.Translate(time.Now())
	if got := servingNamespaces(result, "a.shop.test") + " " + servingNamespaces(result, "*.shop.test"); got != "exact wide" {
		t.Errorf("got\n%s", describe(result))
	}
}

func TestWhatClaimsAHostName(t *testing.T) {
	onlyHTTP := policy("exclusive", "{kind: Gateway, name: gw, sectionName: http}", "exclusiveHostnames: true")
	for name, tc := range map[string]struct {
		earlier []string
		want    string
	}{
		"a route on another listener":       {[]string{exclusive, tenantRoute("a", "dev", "shop.test", 1)}, ""},
		"a wildcard":                        {[]string{exclusive, tenantRoute("a", "http", `"*.test"`, 1)}, ""},
		"a tenant's listener":               {[]string{exclusive, tenantListener("a", "*.test")}, ""},
		"not a route without host names":    {[]string{exclusive, tenantRoute("a", "http", "", 1)}, "late"},
		"not the Gateway owner's wildcard":  {[]string{exclusive, tenantRoute("ns", "http", `"*.test"`, 1)}, "late ns"},
		"not a route on a shared listener":  {[]string{onlyHTTP, tenantRoute("a", "dev", "shop.test", 1)}, "late"},
		"not a route that does not attach":  {[]string{exclusive, tenantRoute("a", "missing", "shop.test", 1)}, "late"},
		"nothing while the setting is off":  {[]string{gatewayPolicy("p", "exclusiveHostnames: false"), tenantRoute("a", "http", "shop.test", 1)}, "a late"},
		"another name of another namespace": {[]string{exclusive, tenantRoute("a", "http", "a.shop.test", 1)}, "late"},
	} {
		documents := slices.Concat([]string{sharedGateway}, tc.earlier, []string{tenantRoute("late", "http", "shop.test", 1)})
		result := newCluster(documents...).Translate(time.Now())
		if got := servingNamespaces(result, "shop.test"); got != tc.want {
			t.Errorf("%s: %q serve the host name, want %q:\n%s", name, got, tc.want, describe(result))
		}
	}
}

func TestALaterListenerCannotTakeOverAHostName(t *testing.T) {
	for _, host := range []string{"shop.test", "*.test"} {
		result := newCluster(sharedGateway, exclusive, tenantRoute("a", "http", "shop.test", 1), tenantListener("b", host)).Translate(time.Now())
		if got := servingNamespaces(result, "shop.test"); got != "a" || !strings.Contains(describe(result), "listener l Accepted=False HostnameConflict") {
			t.Errorf("with a listener for %s:\n%s", host, describe(result))
		}
	}
}

func TestAcceptanceOnAnotherListenerIsNoClaim(t *testing.T) {
	gateway := strings.Replace(sharedGateway, "port: 81,", `port: 81, hostname: "*.dev.example",`, 1)
	const other = `{kind: HTTPRoute, metadata: {name: r, namespace: other, generation: 1}, spec: {hostnames: [a.shop.test, x.dev.example], rules: [{}],
	  parentRefs: [{name: gw, namespace: ns, sectionName: http}, {name: gw, namespace: ns, sectionName: dev}]}}`
	for _, host := range []string{`"*.shop.test"`, "a.shop.test"} {
		owner := tenantRoute("owner", "http", host, 1)
		result := newCluster(gateway, exclusive, owner).Translate(time.Now())
		for step := range 3 {
			// Each translation is that of a new operator, and the other route is the older one.
			cluster := newCluster(gateway, exclusive, other, owner)
			storeStatuses(cluster, result)
			result = cluster.Translate(time.Now())
			if got := servingNamespaces(result, "a.shop.test"); strings.Contains(got, "other") {
				t.Errorf("%s, step %d: %q serve the host name", host, step, got)
			}
		}
	}
}

func TestAnEditedListenerCannotGiveARouteANameBeneathAWildcard(t *testing.T) {
	const route = `{kind: HTTPRoute, metadata: {name: r, namespace: other, generation: 1},
	  spec: {parentRefs: [{kind: ListenerSet, name: set}], hostnames: [other.test, a.shop.test], rules: [{}]}}`
	owner := tenantRoute("owner", "http", `"*.shop.test"`, 1)
	result := newCluster(sharedGateway, exclusive, owner, tenantListener("other", "other.test"), route).Translate(time.Now())

	// The route's generation and status stay the same, although it now has the second name too.
	withoutHost := strings.Replace(tenantListener("other", ""), `port: 80, protocol: HTTP, hostname: ""`, "port: 82, protocol: HTTP", 1)
	second := strings.Replace(tenantRoute("other", "http", "a.shop.test", 1), "name: r,", "name: second,", 1)
	cluster := newCluster(sharedGateway, exclusive, owner, withoutHost, route, second)
	storeStatuses(cluster, result)
	result = translate.Translate(cluster.Load(), result, time.Now())
	if got := servingNamespaces(result, "a.shop.test"); strings.Contains(got, "other") {
		t.Errorf("%q serve the host name", got)
	}
}

func TestAWildcardTLSRouteGetsNoConnectionsForAClaimedName(t *testing.T) {
	gateway := sharedGateway + `
    - {name: tls, port: 443, protocol: TLS, hostname: "*.test", tls: {mode: Passthrough}, allowedRoutes: {namespaces: {from: All}}}`
	const wide = `{kind: TLSRoute, metadata: {name: r, namespace: other},
	  spec: {parentRefs: [{name: gw, namespace: ns}], hostnames: ["*.test"], rules: [{backendRefs: [{name: c, port: 80}]}]}}`
	const own = `{kind: TLSRoute, metadata: {name: own},
	  spec: {parentRefs: [{name: gw}], hostnames: ["*.test"], rules: [{backendRefs: [{name: a, port: 80}]}]}}`
	for name, c := range map[string]struct {
		documents []string
		want      string
	}{
		"another namespace's name":       {[]string{tenantRoute("owner", "http", "shop.test", 1), wide}, ""},
		"its own name":                   {[]string{tenantRoute("other", "http", "shop.test", 1), wide}, "other"},
		"a route of the Gateway's owner": {[]string{tenantRoute("owner", "http", "shop.test", 1), own, wide}, "ns"},
	} {
		result := newCluster(append([]string{gateway, exclusive}, c.documents...)...).Translate(time.Now())
		got := ""
		// The servers are sorted, so that of the exact name comes last.
		for _, server := range result.Ports[2].Servers {
			got = ""
			for _, destination := range server.Forward {
				got = destination.Backend.Name.Namespace
			}
		}
		if got != c.want {
			t.Errorf("%s: the connections go to %q, want %q", name, got, c.want)
		}
	}
}

func TestTheBudgetCountsTheNamesThatATLSListenerReserves(t *testing.T) {
	gateway := sharedGateway + `
    - {name: tls, port: 443, protocol: TLS, tls: {mode: Passthrough}, allowedRoutes: {namespaces: {from: All}}}`
	const wide = `{kind: TLSRoute, metadata: {name: wide, namespace: other},
	  spec: {parentRefs: [{name: gw, namespace: ns}], rules: [{backendRefs: [{name: c, port: 80}]}]}}`
	hosts := objects.Routes{Namespace: "owner", Name: "hosts", Count: 10, Hosts: 16}.YAML()
	needed := newCluster(gateway, exclusive, hosts).Translate(time.Now()).Memory.Operator
	with := newCluster(gateway, exclusive, hosts, wide).Translate(time.Now())
	servers := len(with.Ports[2].Servers)
	if added := with.Memory.Operator - needed; servers != 161 || added < budget.ClosingServer().Times(160).Operator {
		t.Errorf("%d servers add %d bytes to the estimate", servers, added)
	}
}

func TestARestartGivesTheGatewaysNamespaceNoTenantsName(t *testing.T) {
	for _, c := range []struct{ host, listener, want string }{
		{`"*.shop.test"`, "http", "ns tenant"},
		{"a.shop.test", "dev", "tenant"},
	} {
		tenant := tenantRoute("tenant", "http", c.host, 1)
		result := newCluster(sharedGateway, exclusive, tenant).Translate(time.Now())
		cluster := newCluster(sharedGateway, exclusive, tenantRoute("ns", c.listener, "a.shop.test", 2), tenant)
		storeStatuses(cluster, translate.Translate(cluster.Load(), result, time.Now()))
		if got := servingNamespaces(cluster.Translate(time.Now()), "a.shop.test"); got != c.want {
			t.Errorf("%s: %q serve the host name, want %q", c.host, got, c.want)
		}
	}
}

func TestWhatTheProxiesServedTakesNoNameFromItsOwner(t *testing.T) {
	for name, c := range map[string]struct {
		owner, rival string
		served       map[uint32][]string
		// edited is true if the owner's status is for an earlier generation.
		edited bool
	}{
		"the owner's TLSRoute forwards to the rival": {owner: "owner", rival: "rival", served: map[uint32][]string{80: {"rival"}}},
		"the Gateway's namespace is on another port": {owner: "owner", rival: "ns", served: map[uint32][]string{80: {"owner"}, 81: {"ns"}}, edited: true},
	} {
		owner := tenantRoute(c.owner, "http", "shop.test", 1)
		rival := tenantRoute(c.rival, map[bool]string{true: "dev", false: "http"}[c.edited], "shop.test", 2)
		first := newCluster(sharedGateway, exclusive, owner).Translate(time.Now())
		second := translate.Translate(newCluster(sharedGateway, exclusive, rival, owner).Load(), first, time.Now())
		if c.edited {
			owner = tenantRoute(c.owner, "http", "shop.test", 2)
		}
		cluster := newCluster(sharedGateway, exclusive, rival, owner)
		storeStatuses(cluster, second)
		input := cluster.Load()
		input.ServedHostUsers = func(port uint32, _ string) []string { return c.served[port] }
		if got := servingNamespaces(translate.Translate(input, nil, time.Now()), "shop.test"); got != c.owner {
			t.Errorf("%s: %q serve the host name", name, got)
		}
	}
}

func TestARouteOnATenantsListenerDoesNotTakeItsName(t *testing.T) {
	before := newCluster(sharedGateway, exclusive, tenantListener("owner", "*.shop.test")).Translate(time.Now())
	cluster := newCluster(sharedGateway, exclusive, tenantListener("owner", "*.shop.test"), tenantRoute("guest", "http", "a.shop.test", 1))
	storeStatuses(cluster, translate.Translate(cluster.Load(), before, time.Now()))
	input := cluster.Load()
	input.ServedHostUsers = func(uint32, string) []string { return []string{"guest"} }
	if got := describe(translate.Translate(input, nil, time.Now())); strings.Contains(got, "listener l Accepted=False") {
		t.Errorf("got\n%s", got)
	}
}
