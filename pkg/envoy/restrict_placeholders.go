package envoy

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// placeholderKey marks a placeholder in a route's metadata. A placeholder is a failing route that Restrict adds
// for a new protected route, whose requests an old route would otherwise serve without the new access policy.
// The key is a stored format, because a restricted configuration can be saved.
const placeholderKey = "gatehouse.dev/placeholder"

func (r *parsedRoute) isPlaceholder() bool {
	return r.GetMetadata().GetFilterMetadata()[placeholderKey] != nil
}

// addPlaceholders adds to an old host the placeholders for the routes of a desired host.
// If newDomain is not empty, the old host also serves other domains, and the placeholders match only this one.
func (r *restrictor) addPlaceholders(host, desiredHost *parsedHost, newDomain string) {
	if r.keepMissing {
		return // The old route that a placeholder would displace may be an unchanged one that desired cannot see.
	}
	search := sync.OnceValue(func() bypassSearch { return newBypassSearch(host, desiredHost) })
	for index, desired := range desiredHost.routes {
		if !r.isProtected(desired, host) {
			continue
		}
		// A root without a backend protects nothing. On a new domain, it still stands in for paths that can have no placeholder.
		if newDomain == "" && !desired.serves() && desired.lacksBackend() {
			continue
		}
		bypass := search().first(desired, index, newDomain != "")
		if bypass == nil {
			continue
		}
		match := rebuildMatch(withoutVariantCondition(desired.GetMatch()), newDomain)
		if match == nil {
			continue
		}
		r.reportClosed(desired)
		key := r.marshal(match)
		position := slices.Index(host.routes, bypass)
		if slices.ContainsFunc(host.routes[:position], func(route *parsedRoute) bool { return route.matchKey == key && !route.serves() }) {
			continue
		}
		placeholder := &routev3.Route{
			Name:     desired.GetName(),
			Match:    match,
			Metadata: withMetadata(failingRouteMetadata(desired.Route), placeholderKey, &structpb.Struct{}),
			Action:   fail(desired.isGRPC()),
		}
		host.routes = slices.Insert(host.routes, position, &parsedRoute{Route: placeholder, host: host, matchKey: key})
	}
}

// isProtected includes a failing route, because a route whose access policy is invalid fails and has no filters.
func (r *restrictor) isProtected(desired *parsedRoute, old *parsedHost) bool {
	if r.closedByPolicy[desired.GetName()] {
		// The Secret that cannot be read may be the one that an old route is already protected with.
		return !slices.ContainsFunc(old.routes, func(route *parsedRoute) bool { return route.matchKey == desired.matchKey && route.ownAccess != "" })
	}
	if desired.fails() && r.incomplete {
		// An unchanged route keeps its filters but fails if, for example, its backend's CA cannot be read.
		unchanged := func(route *parsedRoute) bool {
			return route.matchKey == desired.matchKey && route.access == desired.access
		}
		return desired.ownAccess != "" && !slices.ContainsFunc(old.routes, unchanged)
	}
	if desired.fails() || desired.blocks {
		return true
	}
	return desired.object != "" && desired.access != ""
}

// A bypassSearch finds the old routes that need a placeholder before them. A host can have thousands of protected routes,
// so it rules out most pairs of routes by their order, before it compares any paths.
type bypassSearch struct {
	// routes are those of the old host, without its placeholders.
	routes []*parsedRoute
	// positions has the positions in routes by match.
	positions map[string][]int
	// desiredIndexes has, for each of routes, the index of the first desired route with its match, or matchIsGone.
	desiredIndexes []int
}

const matchIsGone = math.MaxInt

func newBypassSearch(host, desiredHost *parsedHost) bypassSearch {
	s := bypassSearch{
		routes:    slices.DeleteFunc(slices.Clone(host.routes), (*parsedRoute).isPlaceholder),
		positions: make(map[string][]int, len(host.routes)),
	}
	for position, old := range s.routes {
		s.positions[old.matchKey] = append(s.positions[old.matchKey], position)
		index, stillExists := desiredHost.firstByMatch[old.matchKey]
		if !stillExists {
			index = matchIsGone
		}
		s.desiredIndexes = append(s.desiredIndexes, index)
	}
	return s
}

// first returns the first old route that would serve requests of the desired route without its access policy, or nil.
// index is the position of the desired route in its own host.
func (s bypassSearch) first(desired *parsedRoute, index int, newDomain bool) *parsedRoute {
	bypasses := func(old *parsedRoute) bool {
		return old.object != "" && old.serves() && (desired.fails() || desired.isBypassedBy(old))
	}
	takesAllRequests := func(old *parsedRoute) bool {
		return pathContains(old.GetMatch(), desired.GetMatch()) && !hasConditions(old.GetMatch())
	}
	sameMatch := s.positions[desired.matchKey]
	isNew := !slices.ContainsFunc(sameMatch, func(position int) bool { return !bypasses(s.routes[position]) })
	reached := s.desiredIndexes
	if len(sameMatch) > 0 {
		reached = reached[:sameMatch[0]+1] // No later route receives these requests.
	}
	for position, desiredIndex := range reached {
		// An old match that desired also has keeps its precedence. Any other keeps serving if it is the more specific one.
		if desiredIndex < index {
			continue
		}
		old := s.routes[position]
		if !bypasses(old) || !pathsMayOverlap(old.GetMatch(), desired.GetMatch()) {
			continue
		}
		displaced := desiredIndex != matchIsGone || isNew && (newDomain || pathContains(old.GetMatch(), desired.GetMatch()))
		if !displaced {
			continue
		}
		if slices.ContainsFunc(s.routes[:position], takesAllRequests) {
			return nil
		}
		return old
	}
	return nil
}

func hasConditions(match *routev3.RouteMatch) bool {
	return match.GetGrpc() != nil || len(match.GetHeaders())+len(match.GetQueryParameters()) > 0
}

// pathContains reports whether outer is known to match every path that inner matches.
func pathContains(outer, inner *routev3.RouteMatch) bool {
	switch {
	case outer.GetPrefix() != "":
		path := cmp.Or(inner.GetPath(), inner.GetPathSeparatedPrefix(), inner.GetPrefix(), "/")
		return strings.HasPrefix(path, outer.GetPrefix()) || ignoresCase(outer) && strings.HasPrefix(strings.ToLower(path), strings.ToLower(outer.GetPrefix()))
	case outer.GetPath() != "":
		return outer.GetPath() == inner.GetPath()
	case outer.GetPathSeparatedPrefix() != "":
		path := cmp.Or(inner.GetPath(), inner.GetPathSeparatedPrefix(), inner.GetPrefix())
		rest, found := strings.CutPrefix(path, outer.GetPathSeparatedPrefix())
		return found && (rest == "" || rest[0] == '/')
	}
	return false
}

func ignoresCase(match *routev3.RouteMatch) bool {
	return match.GetCaseSensitive() != nil && !match.GetCaseSensitive().GetValue()
}

func pathsMayOverlap(old, desired *routev3.RouteMatch) bool {
	return old.GetSafeRegex() != nil || pathContains(old, desired) || pathContains(desired, old)
}

// rebuildMatch returns an equal match made only of literal strings, which Envoy has no reason to reject.
// It returns nil if that is not possible. If domain is not empty, the result matches only requests for it.
func rebuildMatch(match *routev3.RouteMatch, domain string) *routev3.RouteMatch {
	literal := &model.Match{Path: model.Text{Kind: model.Prefix, Value: match.GetPathSeparatedPrefix()}}
	if match.GetSafeRegex() != nil {
		return nil
	}
	switch {
	case match.GetPath() != "":
		literal.Path = model.Text{Kind: model.Exact, Value: match.GetPath()}
	case ignoresCase(match):
		literal.Path = model.Text{Kind: model.FoldedPrefix, Value: match.GetPrefix()}
	case match.GetPrefix() != "":
		literal.Path = model.Text{Kind: model.StringPrefix, Value: match.GetPrefix()}
	}
	for _, header := range match.GetHeaders() {
		if header.GetStringMatch().GetSafeRegex() != nil {
			return nil
		}
		literal.Headers = append(literal.Headers, model.Field{Name: header.GetName(), Text: model.Text{Value: header.GetStringMatch().GetExact()}})
	}
	for _, query := range match.GetQueryParameters() {
		if query.GetStringMatch().GetSafeRegex() != nil {
			return nil
		}
		literal.Queries = append(literal.Queries, model.Field{Name: query.GetName(), Text: model.Text{Value: query.GetStringMatch().GetExact()}})
	}
	if domain != "" {
		// Like a virtual host, this ignores case and the port.
		pattern := "(?i)" + strings.Replace(regexp.QuoteMeta(domain), `\*`, ".+", 1) + "(:.*)?"
		literal.Headers = append(literal.Headers, model.Field{Name: ":authority", Text: model.Text{Kind: model.Regex, Value: pattern}})
	}
	rebuilt := routeMatch(model.Route{Match: literal, Rule: &model.Rule{GRPC: match.GetGrpc() != nil}})
	if rebuilt.ValidateAll() != nil {
		return nil
	}
	return rebuilt
}
