package envoy

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"

	"gatehouse.dev/gatehouse/pkg/model"
)

var tableSeeds = flag.Int("seeds", 200, "the number of random route tables")

// A randomTable makes hosts from few names, objects and paths, so that they overlap often.
type randomTable struct {
	*rand.Rand
	domains []string
	objects int
	hosts   []model.Host
	// nginx is nil unless the hosts belong to Ingresses.
	nginx *model.NginxServer
}

var (
	someDomains = []string{"*", "*.test", "*.a.test", "a.test", "b.test", "c.test", "d.test", "e.test", "x.a.test", "y.a.test", "other"}
	somePaths   = []string{"", "/a", "/a/b", "/A/b", "/ab", "/c", "/c/d", "/e", "/f", "/g"}
	someKinds   = []model.TextKind{model.Prefix, model.Prefix, model.Prefix, model.Prefix, model.Exact, model.StringPrefix, model.FoldedPrefix, model.Regex}
	someGuards  = []*model.AccessPolicy{nil, nil, nil, keyPolicy("one"), keyPolicy("two")}
	someErrors  = []*model.Response{{Status: 403}, {Status: 404}, {Status: 404, Body: "gone"}, {Status: 503, Body: "later"}}
	exemptGuard = &model.AccessPolicy{APIKey: keyPolicy("one").APIKey, Exempt: &model.ExemptPaths{Prefixes: []string{"/a"}}}
)

func keyPolicy(key model.Secret) *model.AccessPolicy {
	return &model.AccessPolicy{APIKey: &model.APIKey{Header: "x-key", Clients: []model.Client{{Name: "client", Key: key}}}}
}

func pick[T any](r *randomTable, values []T) T { return values[r.IntN(len(values))] }

func (r *randomTable) route() model.Route {
	object := fmt.Sprint("r", r.IntN(r.objects))
	rule := &model.Rule{Name: fmt.Sprintf("HTTPRoute/ns/%s/%d", object, r.IntN(2)), Guards: pick(r, someGuards)}
	if rule.Guards != nil {
		rule.Protection = object
	}
	if r.IntN(10) > 0 {
		backend := &model.Backend{Name: model.BackendName{ServicePort: model.ServicePort{Namespace: "ns", Name: object, Port: 80}}}
		rule.Destinations = []model.Destination{{Backend: backend, Weight: 1}}
	}
	switch r.IntN(10) {
	case 0:
		rule.MaxRequestBytes = 1 // It gets a variant for upgrades.
	case 1:
		rule.Hash = &model.Hash{Cookie: "sticky", Issue: &model.CookieAttributes{}}
	case 2, 3, 4:
		rule.Grants = []model.Grant{{FromKind: "HTTPRoute", FromNamespace: "ns", ToKind: "Service", ToNamespace: "other", ToName: object}}
	}
	if r.IntN(6) == 0 {
		rule.Destinations = nil
		rule.Response = pick(r, someErrors)
		rule.Protection = pick(r, []string{rule.Protection, rule.Name})
	}
	if r.nginx != nil {
		rule.Nginx = &model.NginxRule{}
	}
	match := &model.Match{Path: model.Text{Kind: model.Prefix, Value: pick(r, somePaths)}}
	if match.Path.Value != "" {
		match.Path.Kind = pick(r, someKinds)
	}
	if r.IntN(8) == 0 {
		match.Headers = []model.Field{{Name: "x-version", Text: model.Text{Value: "2"}}}
	}
	return model.Route{Match: match, Rule: rule}
}

// change adds, removes or edits one host.
func (r *randomTable) change(guards *model.AccessPolicy) {
	domain := pick(r, r.domains)
	i := slices.IndexFunc(r.hosts, func(host model.Host) bool { return host.Names[0] == domain })
	if i < 0 {
		names := []string{domain}
		if r.IntN(4) == 0 {
			names = append(names, pick(r, []string{"*.", "www."})+strings.ReplaceAll(domain, "*", "any")+".alias")
		}
		host := model.Host{Names: names, Guards: guards, Routes: []model.Route{r.route()}}
		if r.nginx != nil {
			host.Nginx = &model.NginxHost{}
			host.Routes = append(host.Routes, model.Route{
				Match: &model.Match{Path: model.Text{Kind: model.Exact, Value: "/healthz"}},
				Rule:  &model.Rule{Name: "healthz", Response: &model.Response{Status: http.StatusOK}, Nginx: &model.NginxRule{}},
			})
		}
		r.hosts = append(r.hosts, host)
		return
	}
	host := &r.hosts[i]
	route := r.route()
	// Translation never gives a host two different rules with one name and match, or a closed host a second route.
	host.Routes = slices.DeleteFunc(host.Routes, func(other model.Route) bool {
		return other.Rule.Name == route.Rule.Name && other.Match.Path == route.Match.Path || other.Rule.Name == closedHostRoute
	})
	switch choice := r.IntN(11); {
	case choice == 0 && len(r.hosts) > 1:
		r.hosts = slices.Delete(r.hosts, i, i+1)
	case choice == 1 && r.IntN(2) == 0:
		r.Shuffle(len(host.Routes), reflect.Swapper(host.Routes))
	case choice == 1:
		host.Guards = pick(r, append(someGuards, exemptGuard))
	case choice == 6 && r.IntN(2) == 0:
		r.moveAlias(host)
	case choice == 7 && r.IntN(4) == 0 && r.nginx == nil:
		host.Routes = []model.Route{{Match: &model.Match{Path: model.Text{Kind: model.Prefix}}, Rule: &model.Rule{Name: closedHostRoute}}}
	case choice == 7:
		// A rule without host names is on several hosts.
		shared := pick(r, r.hosts).Routes
		if len(shared) > 0 && shared[0].Rule.Name != closedHostRoute {
			host.Routes = slices.Clone(shared)
		}
	case choice < 4 && len(host.Routes) > 0:
		host.Routes[r.IntN(len(host.Routes))] = route
	case choice == 5 && len(host.Routes) > 0:
		edited := &host.Routes[r.IntN(len(host.Routes))]
		rule := *edited.Rule
		if r.IntN(3) == 0 {
			rule.Destinations = nil
			rule.Response = pick(r, someErrors)
			rule.Protection = rule.Name
		} else {
			rule.Guards = pick(r, someGuards)
		}
		edited.Rule = &rule
	case choice == 4 && len(host.Routes) > 0:
		host.Routes = host.Routes[1:]
	default:
		host.Routes = slices.Insert(host.Routes, r.IntN(len(host.Routes)+1), route)
	}
}

// moveAlias gives the host a further domain, which another host may lose.
func (r *randomTable) moveAlias(to *model.Host) {
	alias := pick(r, []string{"z.test", "*.z.test"})
	for i := range r.hosts {
		r.hosts[i].Names = slices.DeleteFunc(r.hosts[i].Names, func(name string) bool { return name == alias })
	}
	to.Names = append(to.Names, alias)
}

// withdrawSomeGrants takes away the ReferenceGrants of about half of the objects.
func withdrawSomeGrants(t *testing.T, resources Resources) Resources {
	withdrawn, err := Withdraw(resources, func(grant model.Grant) bool { return grant.ToName[len(grant.ToName)-1]%2 == 0 })
	if err != nil {
		t.Fatal(err)
	}
	if withdrawn == nil {
		return resources
	}
	return withdrawn
}

func (r *randomTable) build(t *testing.T) Resources {
	port := model.PlainPort(80)
	port.Servers[0].Hosts = r.hosts
	// The second port has some of the hosts, and so changes less often.
	second := model.PlainPort(81)
	second.Servers[0].Hosts = r.hosts[:min(len(r.hosts), 4)]
	if r.nginx != nil {
		// The ports of Ingresses share one route configuration.
		port.Servers[0].Nginx = r.nginx
		second.Servers[0] = port.Servers[0]
	}
	return mustBuild(t, model.Instance{Families: model.Families{IPv4: true}, Ports: []model.Port{port, second}})
}

func TestLeavingOutCommonPartsChangesNoByte(t *testing.T) {
	var restricted, updated, withRuns int
	for seed := range uint64(*tableSeeds) {
		table := &randomTable{Rand: rand.New(rand.NewPCG(seed, 0)), domains: someDomains, objects: 4}
		if seed%4 > 1 {
			// Few hosts get many routes.
			table.domains = []string{"*", "a.test"}
			table.objects = 20
		}
		if seed%5 == 0 {
			table.nginx = &model.NginxServer{Routes: "port-80", Settings: &model.NginxSettings{}}
		}
		guards := pick(table, append(someGuards, exemptGuard))
		for range 25 {
			table.change(guards)
		}
		old := table.build(t)
		// From the second round on, the old configuration may itself be a restricted one.
		for round := range 3 {
			for range 1 + table.IntN(2) {
				table.change(guards)
			}
			whole := comparison{old: old, desired: table.build(t)}
			if round == 2 && seed%2 == 0 {
				// During a hold, the desired configuration is a restricted one.
				table.change(guards)
				if held := mustRestrict(t, whole.desired, table.build(t), RestrictOptions{}).Resources; held != nil {
					whole.desired = held
				}
			}
			if round > 0 && seed%3 == 0 {
				whole.old = withdrawSomeGrants(t, whole.old)
				whole.desired = withdrawSomeGrants(t, whole.desired)
			}
			if round == 2 && seed%7 < 2 {
				// Both can be restrictions of one configuration, and then have placeholders in common.
				if held := mustRestrict(t, whole.old, whole.desired, RestrictOptions{}).Resources; held != nil {
					whole.desired = held
				}
			}
			smaller := whole.withoutCommonParts()

			wantUpdated, wantErr := whole.withDesiredCredentials()
			gotUpdated, err := smaller.withDesiredCredentials()
			if wantErr != nil || err != nil || !equalResources(gotUpdated, wantUpdated) {
				t.Fatalf("seed %d, round %d: other credentials are copied (%v, %v)", seed, round, err, wantErr)
			}

			want, wantErr := whole.restrict(RestrictOptions{})
			got, err := smaller.restrict(RestrictOptions{})
			if wantErr != nil || err != nil || !slices.Equal(got.ClosedRules, want.ClosedRules) {
				t.Fatalf("seed %d, round %d: closes %q (%v), want %q (%v)", seed, round, got.ClosedRules, err, want.ClosedRules, wantErr)
			}
			if !equalResources(got.Resources, want.Resources) {
				t.Fatalf("seed %d, round %d:\ngot  %s\nwant %s", seed, round, summarize(t, got.Resources), summarize(t, want.Resources))
			}
			if len(smaller.omitted) > 0 && gotUpdated != nil {
				updated++
			}
			if len(smaller.omitted) > 0 && got.Resources != nil {
				restricted++
				withRuns += min(1, bytes.Count(smaller.old[routesType]["port-80"].GetValue(), omittedRoutes()))
				old = got.Resources
			}
		}
	}
	if restricted < 100 || withRuns < 50 || updated == 0 {
		t.Errorf("only %d configurations were restricted, %d of them with routes left out, and %d got other credentials", restricted, withRuns, updated)
	}
}

func TestOnlyTheChangedHostsAreCompared(t *testing.T) {
	old := mustBuild(t, onOwnHosts(routesWithBackends(100)))
	smaller := comparison{old: old, desired: mustBuild(t, onOwnHosts(routesWithBackends(99)))}.withoutCommonParts()
	var domains []string
	for _, host := range decode(t, smaller.old[routesType]["port-80"], &routev3.RouteConfiguration{}).GetVirtualHosts() {
		domains = append(domains, host.GetDomains()...)
	}
	if want := []string{"*", "r99.test"}; !slices.Equal(domains, want) {
		t.Errorf("%q are compared, want %q", domains, want)
	}
}

func TestOnlyTheRoutesAroundAChangeAreCompared(t *testing.T) {
	old := mustBuild(t, onOneHost(routesWithBackends(100)))
	smaller := comparison{old: old, desired: mustBuild(t, onOneHost(routesWithBackends(99)))}.withoutCommonParts()
	var paths []string
	for _, route := range splitTable(smaller.old[routesType]["port-80"]).hosts[0].routes() {
		paths = append(paths, literalPathOf(route))
	}
	if want := []string{"omitted", "/r9", "omitted", "/r99", "/"}; !slices.Equal(paths, want) {
		t.Errorf("%q are compared, want %q", paths, want)
	}
}

func TestTheRoutesAroundTheOldPathOfAnEditedRouteAreCompared(t *testing.T) {
	destinations := routesWithBackends(1)[0].Rule.Destinations
	route := func(object, path string, guards *model.AccessPolicy) model.Route {
		return model.Route{
			Match: &model.Match{Path: model.Text{Kind: model.Prefix, Value: path}},
			Rule:  &model.Rule{Name: "HTTPRoute/ns/" + object + "/0", Guards: guards, Destinations: destinations},
		}
	}
	admin := route("admin", "/a/admin", keyPolicy("key"))
	last := route("last", "/a", nil)
	old := mustBuild(t, onOneHost([]model.Route{route("edited", "/a", nil), admin, last}))
	desired := mustBuild(t, onOneHost([]model.Route{route("edited", "/b", nil), admin, last}))

	restricted := mustRestrict(t, old, desired, RestrictOptions{}).Resources
	if got, want := summarize(t, restricted), "80 *: /a/admin=500 /a /a/admin /a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARuleOnEveryHostKeepsOnlyOneOfThemInTheComparison(t *testing.T) {
	routes := routesWithBackends(2)
	build := func(count int) Resources {
		gateway := onOwnHosts(slices.Repeat(routes[:1], count))
		first := &gateway.Ports[0].Servers[0].Hosts[1]
		first.Routes = append(first.Routes, routes[1])
		return mustBuild(t, gateway)
	}
	smaller := comparison{old: build(100), desired: build(99)}.withoutCommonParts()
	table := splitTable(smaller.old[routesType]["port-80"])
	if got, want := slices.Sorted(maps.Keys(table.hostsByDomain())), []string{"*", "r0.test", "r99.test"}; !slices.Equal(got, want) {
		t.Errorf("%q are compared, want %q", got, want)
	}
	if bytes.Contains(table.pack().GetValue(), []byte(routes[1].Rule.Name)) {
		t.Error("an unrelated route of the remaining host is compared")
	}
}

func TestAnotherClientCAClosesTheRulesOfEveryHost(t *testing.T) {
	build := func(ca string) Resources {
		gateway := withSpec(gatewayYAML(httpsListener("*.test", "{name: one}")),
			`tls: {frontend: {default: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}}}`)
		return buildYAML(t, gateway, services, certOne, `{kind: ConfigMap, metadata: {name: ca}, data: {ca.crt: `+ca+`}}`,
			withSpec(routeYAML("a", "/"), "hostnames: [a.test]"), withSpec(routeYAML("b", "/"), "hostnames: [b.test]"))
	}
	closed := mustRestrict(t, build("$CERT_ONE"), build("$CERT_TWO"), RestrictOptions{}).ClosedRules
	if want := []string{"HTTPRoute/ns/a/0", "HTTPRoute/ns/b/0"}; !slices.Equal(closed, want) {
		t.Errorf("the closed rules are %q, want %q", closed, want)
	}
}

// guardedHosts returns hosts without a wildcard, whose one access policy is on the route configuration.
func guardedHosts(t *testing.T, count int, key model.Secret) Resources {
	routes := routesWithBackends(count)
	for _, route := range routes {
		// The hosts get no default route, which they would have in common with a deleted host.
		route.Match.Path.Value = ""
	}
	gateway := onOwnHosts(routes)
	server := &gateway.Ports[0].Servers[0]
	server.Hosts = server.Hosts[1:]
	guards := keyPolicy(key)
	for i := range server.Hosts {
		server.Hosts[i].Guards = guards
	}
	return mustBuild(t, gateway)
}

func TestCommonHostsKeepTheGatewaysAccessPolicy(t *testing.T) {
	restricted := mustRestrict(t, guardedHosts(t, 3, "key"), guardedHosts(t, 2, "key"), RestrictOptions{}).Resources
	if got, want := summarize(t, restricted), "80 r0.test: /; 80 r1.test: /"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if decode(t, restricted[routesType]["port-80"], &routev3.RouteConfiguration{}).GetTypedPerFilterConfig()[chainFilter] == nil {
		t.Error("the remaining hosts need no key")
	}
}

func TestAnotherAccessPolicyOfTheGatewayClosesEveryHost(t *testing.T) {
	restricted := mustRestrict(t, guardedHosts(t, 3, "one"), guardedHosts(t, 3, "two"), RestrictOptions{}).Resources
	if got, want := summarize(t, restricted), "80 r0.test: /=500; 80 r1.test: /=500; 80 r2.test: /=500"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The route that a placeholder precedes can fail later, which makes the placeholder unneeded.
func TestThePlaceholdersOfACommonHostAreCheckedAgain(t *testing.T) {
	routes := routesWithBackends(3)
	wide := routes[2]
	wide.Rule.Grants = []model.Grant{{FromKind: "HTTPRoute", FromNamespace: "ns", ToKind: "Service", ToNamespace: "other", ToName: "r1"}}
	gateway := onOwnHosts(routes)
	old := mustBuild(t, gateway)

	protected := model.Route{
		Match: &model.Match{Path: model.Text{Kind: model.Prefix, Value: "/r2/admin"}},
		Rule:  &model.Rule{Name: "HTTPRoute/ns/admin/0", Guards: keyPolicy("key"), Destinations: wide.Rule.Destinations},
	}
	gateway.Ports[0].Servers[0].Hosts[3].Routes = []model.Route{protected, wide}
	held := withdrawSomeGrants(t, mustRestrict(t, old, mustBuild(t, gateway), RestrictOptions{}).Resources)

	restricted := mustRestrict(t, held, held, RestrictOptions{}).Resources
	if got, want := summarize(t, restricted), "80 r0.test: /r0; 80 r1.test: /r1; 80 r2.test: /r2=500"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
