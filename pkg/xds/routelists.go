package xds

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// minRoutesForTree is the size below which a host keeps its single list, because trying few routes in order is cheap.
	minRoutesForTree = 128
	// shortestList is the number of routes at which a list is no longer split.
	shortestList = 16
	// maxDepth bounds the time and memory of splitting, whatever the paths are.
	maxDepth = 16
	// routesPerCopy limits the copies, by number and by size, because the memory estimate knows nothing of them.
	routesPerCopy = 8
)

// A listedRoute is one route of a virtual host.
type listedRoute struct {
	position int
	encoded  []byte
	// prefix starts every path that the route matches.
	prefix string
	// followers has the bytes that can come next in such a path. It is empty if any can.
	followers string
	// costly is true if the route must not be copied.
	costly bool
}

// mayMatchUnder reports whether the route can match a path that starts with longer, which extends the route's own prefix.
func (r *listedRoute) mayMatchUnder(longer string) bool {
	return r.followers == "" || strings.IndexByte(r.followers, longer[len(r.prefix)]) >= 0
}

// A routeList has, in their original order, all the routes that can match a path of which prefix is the longest listed prefix.
// Envoy tries no second list, so a route such as / is copied to each.
type routeList struct {
	prefix string
	routes []*listedRoute
}

// splitRoutes returns the shortest lists that need few enough copies, or nil if there are none. It sorts its argument.
func splitRoutes(all []*listedRoute) []routeList {
	slices.SortFunc(all, func(a, b *listedRoute) int { return strings.Compare(a.prefix, b.prefix) })
	for length := shortestList; length < len(all); length *= 2 {
		s := splitter{length: length, spareRoutes: len(all) / routesPerCopy, listed: make([]bool, len(all))}
		for _, route := range all {
			s.spareBytes += len(route.encoded) / routesPerCopy
		}
		if s.split("", nil, all, 0) && len(s.lists) > 1 {
			return s.lists
		}
	}
	return nil
}

type splitter struct {
	length                  int
	spareRoutes, spareBytes int
	// listed says, by position, whether a list already has the route.
	listed []bool
	lists  []routeList
}

// split adds the lists for the paths under a prefix. wider has the routes with a shorter prefix that may match them, and under has
// the others, sorted by prefix. It returns false if that takes too many copies.
func (s *splitter) split(prefix string, wider, under []*listedRoute, depth int) bool {
	if len(under) <= s.length || depth == maxDepth {
		return s.add(prefix, slices.Concat(wider, under))
	}
	exact := lengthOfRun(under, func(r *listedRoute) bool { return r.prefix == prefix })
	wider = slices.Concat(wider, under[:exact])
	// Without a route of its own, the prefix needs no list. That of a shorter prefix has all the wider routes.
	if exact > 0 && !s.add(prefix, slices.Clone(wider)) {
		return false
	}
	for rest := under[exact:]; len(rest) > 0; {
		next := rest[0].prefix[len(prefix)]
		group := rest[:lengthOfRun(rest, func(r *listedRoute) bool { return r.prefix[len(prefix)] == next })]
		longer := commonPrefix(group[0].prefix, group[len(group)-1].prefix)
		inherited := slices.DeleteFunc(slices.Clone(wider), func(r *listedRoute) bool { return !r.mayMatchUnder(longer) })
		if !s.split(longer, inherited, group, depth+1) {
			return false
		}
		rest = rest[len(group):]
	}
	return true
}

func (s *splitter) add(prefix string, list []*listedRoute) bool {
	for _, route := range list {
		if !s.listed[route.position] {
			s.listed[route.position] = true
			continue
		}
		s.spareRoutes--
		s.spareBytes -= len(route.encoded)
		if route.costly || s.spareRoutes < 0 || s.spareBytes < 0 {
			return false
		}
	}
	slices.SortFunc(list, func(a, b *listedRoute) int { return cmp.Compare(a.position, b.position) })
	s.lists = append(s.lists, routeList{prefix: prefix, routes: list})
	return true
}

// lengthOfRun counts the routes at the start that meet the condition.
func lengthOfRun(list []*listedRoute, condition func(*listedRoute) bool) (count int) {
	for count < len(list) && condition(list[count]) {
		count++
	}
	return count
}

func commonPrefix(a, b string) string {
	length := 0
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return a[:length]
}
