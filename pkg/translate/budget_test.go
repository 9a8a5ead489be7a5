package translate_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/objects"
)

const (
	openGateway = `{kind: Gateway, metadata: {name: gw}, spec: {allowedListeners: {namespaces: {from: All}},
		listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]}}`
	largeRegex = `{path: {type: RegularExpression, value: '/$ID/[a-z]{1,1000}[0-9]{1,1000}'}}`
	onlyTenNet = "addressRules: {allow: [10.0.0.0/8]}"
	miB        = 1 << 20
)

var defaultLimits = budget.Limits{Proxy: 512 * miB, OperatorShare: 512 * miB}

// tenants returns a shared Gateway with groups of routes, oldest first. Each namespace has the Service backend.
func tenants(groups ...objects.Routes) *objects.Cluster {
	documents := []string{openGateway}
	for _, group := range groups {
		service := fmt.Sprintf(`{kind: Service, metadata: {namespace: %s, name: backend}, spec: {ports: [{port: 80}]}}`, group.Namespace)
		documents = append(documents, service, group.YAML())
	}
	return objects.Parse(strings.Join(documents, "\n---\n"))
}

func translateWithin(cluster *objects.Cluster, limits budget.Limits, previous *translate.Result) *translate.Result {
	input := cluster.Load()
	input.Limits = limits
	return translate.Translate(input, previous, time.Now())
}

// refusedRoutes returns the sorted names of the routes that do not fit.
func refusedRoutes(result *translate.Result) (names []string) {
	for ref, status := range result.Verdicts {
		if len(status.Parents) > 0 && status.Parents[0].Conditions[0].Reason == v1alpha1.ReasonMemoryLimitExceeded {
			names = append(names, ref.Name)
		}
	}
	slices.Sort(names)
	return names
}

// costOfModel adds up the virtual hosts and routes that were built, independently of the estimate.
func costOfModel(ports []model.Port) (cost budget.Cost) {
	known := map[model.Route]budget.Cost{}
	for _, port := range ports {
		for _, server := range port.Servers {
			for _, host := range server.Hosts {
				cost = cost.Plus(budget.Host(nil))
				for _, route := range host.Routes {
					if _, found := known[route]; !found {
						known[route] = budget.Match(route.Match).Plus(budget.Rule(route, budget.PortTraits{}.With(&port)))
					}
					cost = cost.Plus(known[route])
				}
			}
		}
	}
	return cost
}

func TestBudgetRefusesTheNewestRoutesOfTheLargestNamespace(t *testing.T) {
	type routes = objects.Routes
	hosts := routes{Namespace: "a", Name: "hosts", Count: 63, Hosts: 16}
	hostless := routes{Namespace: "b", Name: "any", Count: 12, Rules: 16}
	small := routes{Namespace: "c", Name: "small", Count: 1, Hosts: 1}
	for name, c := range map[string]struct {
		groups []routes
		// first and last are the ends of the range of refused routes.
		first, last string
	}{
		"routes without host names beside many host names": {[]routes{hosts, hostless, small}, "any0002", "any0011"},
		"the same in one namespace": {
			[]routes{hosts, {Namespace: "a", Name: "any", Count: 12, Rules: 16}, small}, "any0002", "any0011",
		},
		"a hundred routes that each exceed the limit": {
			[]routes{hosts, {Namespace: "b", Name: "any", Count: 100, Rules: 16, Matches: 8}, small}, "any0000", "any0099",
		},
		"large regular expressions": {
			[]routes{{Namespace: "b", Name: "regex", Count: 4, Hosts: 16, Rules: 16, Matches: 8, Match: largeRegex}, small}, "regex0000", "regex0003",
		},
		"a tenant's older routes without host names, which it may have edited": {[]routes{hostless, hosts, small}, "any0002", "any0011"},
		"a tenant's older routes without host names beside one small route": {
			[]routes{{Namespace: "b", Name: "any", Count: 50, Rules: 16, Matches: 8}, {Namespace: "a", Name: "small", Count: 1, Hosts: 16}},
			"any0022", "any0049",
		},
		"many host names beside the Gateway owner's older routes without one": {
			[]routes{{Namespace: "ns", Name: "any", Count: 12, Rules: 16}, hosts, small}, "hosts0015", "hosts0062",
		},
		"a small namespace after one that has filled the budget": {
			[]routes{{Namespace: "b", Name: "full", Count: 30, Hosts: 16, Rules: 16, Matches: 8}, {Namespace: "c", Name: "small", Count: 10, Hosts: 16, Rules: 16}},
			"full0022", "full0029",
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := tenants(c.groups...)
			result := translateWithin(cluster, defaultLimits, nil)
			refused := refusedRoutes(result)
			if len(refused) == 0 || refused[0] != c.first || refused[len(refused)-1] != c.last {
				t.Fatalf("refused %v, want %s to %s", refused, c.first, c.last)
			}
			rules := rulesOf(result)
			for ref := range result.Verdicts {
				if served := rules["HTTPRoute/"+ref.Namespace+"/"+ref.Name+"/0"] != nil; served == slices.Contains(refused, ref.Name) {
					t.Errorf("%s is served: %t, and its status says otherwise", ref, served)
				}
			}
			if again := refusedRoutes(translateWithin(cluster, defaultLimits, result)); !slices.Equal(again, refused) {
				t.Errorf("the next translation refused %v", again)
			}
		})
	}
}

func TestRefusedRouteIsServedUnderAHigherLimit(t *testing.T) {
	cluster := tenants(objects.Routes{Namespace: "a", Name: "r", Count: 1, Hosts: 16, Rules: 16, Matches: 8, Match: largeRegex})
	ref := translate.RefTo(cluster.Objects[2])
	refused := translateWithin(cluster, defaultLimits, nil)
	message := refused.Verdicts[ref].Parents[0].Conditions[0].Message
	for _, part := range []string{"It needs about 1400 MiB", "419 MiB that their limit of 512 MiB allows", "raise spec.pod.resources.limits.memory"} {
		if !strings.Contains(message, part) {
			t.Errorf("the message lacks %q: %s", part, message)
		}
	}
	for _, limits := range []budget.Limits{{Proxy: 2048 * miB}, {}} {
		if result := translateWithin(cluster, limits, refused); len(refusedRoutes(result)) > 0 || len(rulesOf(result)) != 16 {
			t.Errorf("the route is not served within %+v", limits)
		}
	}
	message = translateWithin(cluster, budget.Limits{OperatorShare: miB}, nil).Verdicts[ref].Parents[0].Conditions[0].Message
	if !strings.Contains(message, "raise the operator's memory limit") {
		t.Errorf("the message does not name the operator: %s", message)
	}
}

func TestFiveThousandRoutesFitTheDefaultLimits(t *testing.T) {
	gateway, all, routes := manyRoutes(5000)
	input := translate.Read(gateway, nil, indexedRoutes{Inventory: translate.NewInventory(all), routes: routes})
	input.Limits = defaultLimits
	if refused := refusedRoutes(translate.Translate(input, nil, time.Now())); len(refused) > 0 {
		t.Errorf("%d routes are refused", len(refused))
	}
}

func TestRefusedRouteWithAnAccessPolicyDoesNotFallThrough(t *testing.T) {
	open := func(namespace, path string) objects.Routes {
		return objects.Routes{Namespace: namespace, Name: "open" + strings.Trim(path, "/"), Count: 1, Match: "{path: {value: " + path + "}}"}
	}
	for name, c := range map[string]struct {
		protected objects.Routes
		closed    []string
	}{
		"a placeholder fails its requests": {
			objects.Routes{Match: "{path: {value: /admin/$ID}}", Rule: "filters: [{type: RequestHeaderModifier, requestHeaderModifier: " +
				"{set: [{name: h, value: " + strings.Repeat("a", 4000) + "}]}}]", Hosts: 16, Rules: 16},
			[]string{"a/secret0000"},
		},
		"without room for a placeholder, the wider rules of its own namespace are closed": {
			objects.Routes{Match: strings.Replace(largeRegex, "/$ID", "/admin/$ID", 1), Hosts: 16, Rules: 16},
			[]string{"a/open0000", "a/openadmin0000"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.protected.Namespace = "a"
			c.protected.Name = "secret"
			c.protected.Count = 1
			c.protected.Policy = onlyTenNet
			cluster := tenants(open("a", "/"), open("a", "/admin"), open("a", "/shop"), open("b", "/"), c.protected)
			result := translateWithin(cluster, budget.Limits{Proxy: 28 * miB}, nil)
			if refused := refusedRoutes(result); !slices.Equal(refused, []string{"secret0000"}) {
				t.Fatalf("refused %v", refused)
			}
			var closed []string
			for name, rule := range rulesOf(result) {
				if route, isFirst := strings.CutSuffix(strings.TrimPrefix(name, "HTTPRoute/"), "/0"); isFirst && rule.Closed {
					closed = append(closed, route)
				}
			}
			slices.Sort(closed)
			if !slices.Equal(closed, c.closed) {
				t.Errorf("closed %v, want %v", closed, c.closed)
			}
			for ref, status := range result.Verdicts {
				want := strings.HasPrefix(ref.Name, "open") && slices.Contains(closed, ref.Namespace+"/"+ref.Name)
				if meta.IsStatusConditionTrue(status.Parents[0].Conditions, v1alpha1.ConditionClosed) != want {
					t.Errorf("%s has the conditions %+v", ref, status.Parents[0].Conditions)
				}
			}
			checkSameResult(t, translateWithin(cluster, defaultLimits, result), translateWithin(cluster, defaultLimits, nil))
		})
	}
}

func TestRefusedTLSRouteWithAddressRulesClosesConnections(t *testing.T) {
	route := func(name, host string) string {
		return fmt.Sprintf(`{kind: TLSRoute, metadata: {name: %s}, spec: {parentRefs: [{name: gw}], hostnames: [%q],
			rules: [{backendRefs: [{name: %[1]s, port: 80}]}]}}
---
{kind: Service, metadata: {name: %[1]s}, spec: {ports: [{port: 80}]}}`, name, host)
	}
	documents := []string{
		`{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: tls, port: 443, protocol: TLS, tls: {mode: Passthrough}}]}}`,
		route("open", "*.test"),
	}
	needed := objects.Parse(strings.Join(documents, "\n---\n")).Translate(time.Now()).Memory.Operator
	documents = append(documents, route("admin", "admin.test"), policy("p", "{kind: TLSRoute, name: admin}", onlyTenNet))
	cluster := objects.Parse(strings.Join(documents, "\n---\n"))
	for spare, want := range map[int64][]string{
		18_000: {"*", "*.test forwards", "admin.test", "admin.test."},
		0:      {"*", "*.test", "*.test."},
	} {
		var got []string
		for _, server := range translateWithin(cluster, budget.Limits{OperatorShare: needed + spare}, nil).Ports[0].Servers {
			got = append(got, server.Name+strings.Repeat(" forwards", len(server.Forward)))
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %d bytes to spare, the servers are %q, want %q", spare, got, want)
		}
	}
}

func TestListenerSetsThatDoNotFitAreRefused(t *testing.T) {
	documents := []string{openGateway}
	for i := range 100 {
		documents = append(documents, fmt.Sprintf(`{kind: ListenerSet, metadata: {namespace: other, name: s%d}, spec: {parentRef: {name: gw, namespace: ns},
			listeners: [{name: a, port: 443, protocol: HTTPS, hostname: s%[1]d.test, tls: {certificateRefs: [{name: cert}]}}]}}`, i))
	}
	onLast := objects.Routes{Namespace: "other", Name: "late", Count: 1, Parent: "{kind: ListenerSet, name: s99}"}
	small := objects.Routes{Name: "small", Count: 1, OwnService: true}
	result := translateWithin(newCluster(append(documents, onLast.YAML(), small.YAML())...), budget.Limits{Proxy: 24 * miB}, nil)

	served := len(result.Ports[1].Servers)
	if served < 20 || served > 80 || !slices.Equal(refusedRoutes(result), []string{"late0000"}) {
		t.Fatalf("%d listeners are served, and the routes %v are refused", served, refusedRoutes(result))
	}
	for i, set := range result.ListenerSets() {
		accepted := result.ListenerSetStatus(set, metav1.Condition{}).Listeners[0].Conditions[0]
		if (accepted.Reason == v1alpha1.ReasonMemoryLimitExceeded) != (i >= served) {
			t.Errorf("%s has %+v", set, accepted)
		}
	}
}

// Random tenants share listeners, wildcards and host names, with and without exclusiveHostnames.
func TestEstimateCoversTheModel(t *testing.T) {
	withRefusals := 0
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(values ...string) string { return values[random.IntN(len(values))] }
		const all = "protocol: HTTP, allowedRoutes: {namespaces: {from: All}}"
		documents := []string{
			`{kind: Gateway, metadata: {name: gw}, spec: {listeners: [
				{name: a, port: 80, ` + all + `}, {name: b, port: 80, hostname: "*.b.test", ` + all + `}, {name: c, port: 81, ` + all + `}]}}`,
			gatewayPolicy("gw", "exclusiveHostnames: "+pick("true", "false")),
		}
		for _, namespace := range []string{"ns", "one", "two"} {
			documents = append(documents, `{kind: Service, metadata: {name: backend, namespace: `+namespace+`}, spec: {ports: [{port: 80}]}}`)
		}
		for i := range 20 {
			var hosts []string
			for range random.IntN(4) {
				hosts = append(hosts, fmt.Sprintf(`"%s.%s"`, pick("*", "w", "x", "y", "z", fmt.Sprint("h", i)), pick("a.test", "b.test", "test")))
			}
			group := objects.Routes{
				Namespace: pick("ns", "one", "two"), Name: fmt.Sprint("r", i), Count: 1, Rules: 1 + random.IntN(6), Policy: pick("", "", onlyTenNet),
				Parent: "{namespace: ns, name: gw" + pick("", ", sectionName: a", ", sectionName: c") + "}",
			}
			documents = append(documents, strings.Replace(group.YAML(), "hostnames: []", "hostnames: ["+strings.Join(hosts, ",")+"]", 1))
		}
		limits := budget.Limits{Proxy: (22 + random.Int64N(12)) * miB}
		result := translateWithin(objects.Parse(strings.Join(documents, "\n---\n")), limits, nil)
		built := costOfModel(result.Ports).Proxy
		allowed := (limits.Proxy*85/100 - 16*miB) * 105 / 100
		// The ports and backends take less than 1 MiB.
		if estimate := result.Memory.Proxy; built > estimate || estimate > allowed || estimate > 2*built+miB {
			t.Errorf("seed %d: the model costs %d, the estimate is %d, and the limit allows %d", seed, built, estimate, allowed)
		}
		withRefusals += min(len(refusedRoutes(result)), 1)
	}
	if withRefusals < 30 || withRefusals > 140 {
		t.Errorf("%d of the inputs exceed their limit", withRefusals)
	}
}

func allocatedBy(run func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestTranslationGrowsLinearly(t *testing.T) {
	for name, groups := range map[string]func(size int) []objects.Routes{
		"below the limits": func(size int) []objects.Routes {
			return []objects.Routes{{Namespace: "a", Name: "r", Count: size, Hosts: 2, Rules: 2, OwnService: true}}
		},
		// The model would grow with the square of the size.
		"above the limits": func(size int) []objects.Routes {
			return []objects.Routes{{Namespace: "a", Name: "r", Count: size, Hosts: 16}, {Namespace: "b", Name: "any", Count: size, Rules: 16}}
		},
	} {
		allocated := func(size int) float64 {
			input := tenants(groups(size)...).Load()
			input.Limits = defaultLimits
			return allocatedBy(func() { translate.Translate(input, nil, time.Now()) })
		}
		if ratio := allocated(500) / allocated(50); ratio > 13 {
			t.Errorf("%s: ten times the routes allocate %.1f times the memory", name, ratio)
		}
	}
}

func TestAListenerThatDoesNotFitShadowsNoRoute(t *testing.T) {
	const set = `{kind: ListenerSet, metadata: {name: set}, spec: {parentRef: {name: gw, namespace: ns},
		listeners: [{name: l, port: 80, protocol: HTTP, hostname: shop.test}]}}`
	cluster := newCluster(openGateway, routeMatching("shop", "shop.test", "{}"), set)
	needed := translateWithin(newCluster(openGateway, routeMatching("shop", "shop.test", "{}")), defaultLimits, nil).Memory.Operator
	result := translateWithin(cluster, budget.Limits{OperatorShare: needed}, nil)
	if rulesOf(result)["HTTPRoute/ns/shop/0"] == nil {
		t.Fatalf("the route is not served:\n%s", describe(result))
	}
	checkWarning(t, "the route", result, "")
}
