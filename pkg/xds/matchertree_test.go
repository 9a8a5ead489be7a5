package xds

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	matchingv3 "github.com/cncf/xds/go/xds/type/matcher/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

func prefixRoute(prefix string) *routev3.Route {
	return &routev3.Route{
		Match:  &routev3.RouteMatch{PathSpecifier: &routev3.RouteMatch_Prefix{Prefix: prefix}},
		Action: &routev3.Route_DirectResponse{DirectResponse: &routev3.DirectResponseAction{Status: 200}},
	}
}

func separatedRoute(prefix string) *routev3.Route {
	route := prefixRoute("")
	route.Match.PathSpecifier = &routev3.RouteMatch_PathSeparatedPrefix{PathSeparatedPrefix: prefix}
	return route
}

func numberedRoutes(count int, more ...*routev3.Route) (list []*routev3.Route) {
	for i := range count {
		list = append(list, separatedRoute(fmt.Sprint("/r", i)))
	}
	return append(list, more...)
}

// sentHost names the routes by their positions, and returns their host as Envoy gets it.
func sentHost(t *testing.T, list []*routev3.Route) *routev3.VirtualHost {
	t.Helper()
	for i, route := range list {
		route.Name = fmt.Sprint(i)
	}
	small := &routev3.VirtualHost{Name: "small", Domains: []string{"small"}, Routes: numberedRoutes(3)}
	table := &routev3.RouteConfiguration{Name: "table", VirtualHosts: []*routev3.VirtualHost{{Name: "large", Domains: []string{"*"}, Routes: list}, small}}
	body, err := anypb.New(table)
	if err != nil {
		t.Fatal(err)
	}
	original := &discoveryv3.DeltaDiscoveryResponse{TypeUrl: typeURLs[routes], Resources: []*discoveryv3.Resource{newResource("table", body)}}
	var cache treeCache
	sent := cache.withMatcherTrees(original).GetResources()[0]
	if again := cache.withMatcherTrees(original).GetResources()[0]; &again.GetResource().GetValue()[0] != &sent.GetResource().GetValue()[0] {
		t.Error("a second stream has got its own copy")
	}
	if err := sent.GetResource().UnmarshalTo(table); err != nil {
		t.Fatal(err)
	}
	if err := table.ValidateAll(); err != nil {
		t.Fatal(err)
	}
	if kept := original.GetResources()[0]; kept.GetResource() != body || kept.GetVersion() != sent.GetVersion() {
		t.Error("the snapshot's resource has changed, or was sent with another version")
	}
	if table.GetName() != "table" || !proto.Equal(table.GetVirtualHosts()[1], small) {
		t.Errorf("the rest of the table has changed: %v", table.GetVirtualHosts()[1])
	}
	return table.GetVirtualHosts()[0]
}

// listsOf returns the lists by prefix. That for all other paths has the empty prefix.
func listsOf(t *testing.T, host *routev3.VirtualHost) map[string][]*routev3.Route {
	t.Helper()
	tree := host.GetMatcher().GetMatcherTree()
	input := &matcherv3.HttpRequestHeaderMatchInput{}
	if err := tree.GetInput().GetTypedConfig().UnmarshalTo(input); err != nil || input.GetHeaderName() != ":path" || host.GetRoutes() != nil {
		t.Fatalf("the host has %d routes, and a tree with the input %v (%v)", len(host.GetRoutes()), input, err)
	}
	lists := map[string][]*routev3.Route{}
	add := func(prefix string, onMatch *matchingv3.Matcher_OnMatch) {
		list := &routev3.RouteList{}
		if err := onMatch.GetAction().GetTypedConfig().UnmarshalTo(list); err != nil {
			t.Fatal(err)
		}
		lists[prefix] = list.GetRoutes()
	}
	for prefix, onMatch := range tree.GetPrefixMatchMap().GetMap() {
		add(prefix, onMatch)
	}
	if otherwise := host.GetMatcher().GetOnNoMatch(); otherwise != nil {
		add("", otherwise)
	}
	return lists
}

// matchingNames has every route whose path matches, because any of them may have further conditions.
func matchingNames(list []*routev3.Route, target string) (names []string) {
	path, _, _ := strings.Cut(target, "?")
	for _, route := range list {
		var matches bool
		switch specifier := route.GetMatch().GetPathSpecifier().(type) {
		case *routev3.RouteMatch_Path:
			matches = path == specifier.Path
		case *routev3.RouteMatch_PathSeparatedPrefix:
			matches = strings.HasPrefix(path+"/", specifier.PathSeparatedPrefix+"/")
		case *routev3.RouteMatch_Prefix:
			matches = strings.HasPrefix(path, specifier.Prefix) ||
				route.GetMatch().GetCaseSensitive() != nil && strings.HasPrefix(strings.ToLower(path), strings.ToLower(specifier.Prefix))
		}
		if matches {
			names = append(names, route.GetName())
		}
	}
	return names
}

func TestATreeKeepsEveryMatchInOrder(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		path := func(length int) string {
			text := "/"
			for range length {
				text += []string{"a", "a", "b", "A", "/b", "/c", "é", "è"}[random.IntN(8)]
			}
			return text
		}
		folded := prefixRoute("/AA")
		folded.Match.CaseSensitive = wrapperspb.Bool(false)
		list := []*routev3.Route{folded, prefixRoute(path(2)), separatedRoute(path(1))}
		if seed%2 == 0 {
			list = append(list, prefixRoute("/"))
		}
		for range 600 {
			route := separatedRoute(strings.NewReplacer("é", "d", "è", "e").Replace(path(3)) + path(random.IntN(3) + 1)[1:])
			if random.IntN(2) == 0 {
				route.Match.PathSpecifier = &routev3.RouteMatch_Path{Path: route.GetMatch().GetPathSeparatedPrefix()}
			}
			list = append(list, route)
		}
		random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		lists := listsOf(t, sentHost(t, list))

		for _, route := range list {
			for _, suffix := range []string{"", "?a", "/", "a", path(2)} {
				match := route.GetMatch()
				target := match.GetPath() + match.GetPathSeparatedPrefix() + match.GetPrefix() + suffix
				longest := target
				for longest != "" && lists[longest] == nil {
					longest = longest[:len(longest)-1]
				}
				if got, want := matchingNames(lists[longest], target), matchingNames(list, target); !slices.Equal(got, want) {
					t.Fatalf("seed %d: %s matches the routes %v of the list %q, want %v", seed, target, got, longest, want)
				}
			}
		}
	}
}

func TestListsAreShortAndCopiesAreFew(t *testing.T) {
	large := prefixRoute("/")
	large.StatPrefix = strings.Repeat("a", 400)
	for name, c := range map[string]struct {
		wide    []*routev3.Route
		longest int
	}{
		"one route for all paths":    {wide: []*routev3.Route{prefixRoute("/")}, longest: 12},
		"three routes for all paths": {wide: []*routev3.Route{prefixRoute("/"), prefixRoute("/"), prefixRoute("/")}, longest: 114},
		"a large one":                {wide: []*routev3.Route{large}, longest: 1112},
	} {
		t.Run(name, func(t *testing.T) {
			total := 0
			longest := 0
			for _, list := range listsOf(t, sentHost(t, numberedRoutes(3000, c.wide...))) {
				total += len(list)
				longest = max(longest, len(list))
			}
			if total > 3000*9/8 || longest != c.longest {
				t.Errorf("the lists have %d routes, and the longest has %d, want %d", total, longest, c.longest)
			}
		})
	}
}

func TestNestedPathsDoNotMultiplyTheMemoryOfSplitting(t *testing.T) {
	var all []*listedRoute
	for i := range 31_000 {
		route := &listedRoute{position: i, prefix: "/"}
		if i < 1000 {
			route.prefix += strings.Repeat("a", i+1) + "b"
		}
		all = append(all, route)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	lists := splitRoutes(all)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; lists != nil || allocated > 128<<20 {
		t.Errorf("%d lists took %d MiB in all", len(lists), allocated>>20)
	}
}

func TestCostlyRoutesAreNotCopied(t *testing.T) {
	pattern := &matcherv3.RegexMatcher{Regex: "a+"}
	text := &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_SafeRegex{SafeRegex: pattern}}
	for name, change := range map[string]func(*routev3.Route){
		"path": func(r *routev3.Route) { r.Match.PathSpecifier = &routev3.RouteMatch_SafeRegex{SafeRegex: pattern} },
		"header": func(r *routev3.Route) {
			r.Match.Headers = []*routev3.HeaderMatcher{{Name: "a", HeaderMatchSpecifier: &routev3.HeaderMatcher_StringMatch{StringMatch: text}}}
		},
		"query": func(r *routev3.Route) {
			r.Match.QueryParameters = []*routev3.QueryParameterMatcher{{Name: "a", QueryParameterMatchSpecifier: &routev3.QueryParameterMatcher_StringMatch{StringMatch: text}}}
		},
		"cookie": func(r *routev3.Route) { r.Match.Cookies = []*routev3.CookieMatcher{{Name: "a", StringMatch: text}} },
		"filter": func(r *routev3.Route) { r.TypedPerFilterConfig = map[string]*anypb.Any{"a": {}} },
		"redirect": func(r *routev3.Route) {
			rewrite := &routev3.RedirectAction_RegexRewrite{RegexRewrite: &matcherv3.RegexMatchAndSubstitute{Pattern: pattern}}
			r.Action = &routev3.Route_Redirect{Redirect: &routev3.RedirectAction{PathRewriteSpecifier: rewrite}}
		},
		"hash policy": func(r *routev3.Route) {
			header := &routev3.RouteAction_HashPolicy_Header{HeaderName: "a", RegexRewrite: &matcherv3.RegexMatchAndSubstitute{Pattern: pattern}}
			r.Action = &routev3.Route_Route{Route: &routev3.RouteAction{
				ClusterSpecifier: &routev3.RouteAction_Cluster{Cluster: "a"},
				HashPolicy:       []*routev3.RouteAction_HashPolicy{{PolicySpecifier: &routev3.RouteAction_HashPolicy_Header_{Header: header}}},
			}}
		},
		"rewrite": func(r *routev3.Route) {
			r.Action = &routev3.Route_Route{Route: &routev3.RouteAction{
				ClusterSpecifier: &routev3.RouteAction_Cluster{Cluster: "a"},
				RegexRewrite:     &matcherv3.RegexMatchAndSubstitute{Pattern: pattern},
			}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			wide := prefixRoute("/")
			change(wide)
			if host := sentHost(t, numberedRoutes(300, wide)); len(host.GetRoutes()) != 301 {
				t.Errorf("the host has a list of %d routes", len(host.GetRoutes()))
			}
		})
	}

	narrow := separatedRoute("/r7")
	narrow.TypedPerFilterConfig = map[string]*anypb.Any{"a": {}}
	if host := sentHost(t, numberedRoutes(300, narrow, prefixRoute("/"))); host.GetMatcher() == nil {
		t.Error("a costly route that needs no copy has prevented the tree")
	}
}
