package translate

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file keeps the requests of a refused route from getting around its access policy. A placeholder fails them.
// If not even that fits, the open rules that would pass them to the same namespace are closed, which takes no memory.

// refusedInTurns returns the indexes of the refused routes. Only those that need a placeholder use a turn of their namespace.
func refusedInTurns(routes []*route, items []*budget.Item) []int {
	var open, protected []int
	for i, r := range routes {
		switch {
		case items[i].Refusal == nil:
		case needsPlaceholder(r):
			protected = append(protected, i)
		default:
			open = append(open, i)
		}
	}
	return append(open, budget.InTurns(protected, func(i int) string { return routes[i].ref.Namespace })...)
}

func needsPlaceholder(r *route) bool {
	if r.stream != nil {
		return hasAccessRules(&r.stream.policies) || r.stream.closed != nil
	}
	return slices.ContainsFunc(r.matches, func(match routeMatch) bool { return hasAccessRules(match.policies) })
}

// refuse returns the route to attach in place of one that does not fit.
func (e *estimator) refuse(r *route, item *budget.Item, unguarded unguardedRequests) *route {
	message := item.Refusal.Message("route")
	refused := *r
	refused.omitted = true
	if placeholder := e.placeholderOf(r); placeholder != nil {
		placements := e.placementsOf(r)
		hasListener := func(p placement) bool { return e.listeners[p.listener].item.Refusal == nil }
		remaining := slices.DeleteFunc(slices.Clone(placements), func(p placement) bool { return !hasListener(p) })
		if len(remaining) > 0 && e.AdmitPlaceholder(item.Refusal, func(i *budget.Item) { e.addRoute(i, placeholder, remaining) }) {
			refused = *placeholder
			placements = slices.DeleteFunc(placements, hasListener)
			message += ". The requests that its access policy covers fail"
		}
		unguarded.add(placeholder, placements)
	}
	refused.refused = problemf(v1alpha1.ReasonMemoryLimitExceeded, "%s", message)
	return &refused
}

// placeholderOf returns a route that fails the requests to which r has an access policy attached, or nil if there are none.
func (e *estimator) placeholderOf(r *route) *route {
	if !needsPlaceholder(r) {
		return nil
	}
	placeholder := *r
	placeholder.hasPolicies = false
	placeholder.matches = nil
	if r.stream != nil {
		placeholder.stream = &streamRule{}
		return &placeholder
	}
	for _, match := range r.matches {
		if hasAccessRules(match.policies) {
			match.Rule = &model.Rule{Name: match.Rule.Name, GRPC: match.Rule.GRPC, Closed: true}
			match.ruleCost = e.costs.Rule(match.Route, budget.PortTraits{})
			match.policies = &effectivePolicies{}
			placeholder.matches = append(placeholder.matches, match)
		}
	}
	return &placeholder
}

func hasAccessRules(policies *effectivePolicies) bool {
	return slices.ContainsFunc(policies[:], func(a *policyAttachment) bool { return a != nil && a.section().accessRule })
}

// unguardedRequests describes, for each namespace, the requests whose protected route has neither room nor a placeholder.
type unguardedRequests map[string]*requestSet

// requestSet includes every combination of its ports, host names and paths. That keeps it as small as the routes' specs.
type requestSet struct {
	// route is the oldest of the refused routes.
	route Ref
	ports sets.Set[portKey]
	// hosts has the host names, and every wildcard that matches one.
	hosts sets.Set[string]
	// paths has the path prefixes. parents has those, and every shorter prefix of one.
	paths, parents sets.Set[string]
}

func (u unguardedRequests) add(placeholder *route, placements []placement) {
	if len(placements) == 0 {
		return
	}
	requests := u[placeholder.ref.Namespace]
	if requests == nil {
		requests = &requestSet{
			route: placeholder.ref, ports: sets.New[portKey](),
			hosts: sets.New[string](), paths: sets.New[string](), parents: sets.New[string](),
		}
		u[placeholder.ref.Namespace] = requests
	}
	for _, p := range placements {
		requests.ports.Insert(p.listener.portKey())
		for _, host := range p.hosts {
			requests.hosts.Insert(slices.Collect(matchingPatterns(host))...)
		}
	}
	for _, match := range placeholder.matches {
		prefixes := pathPrefixes(match.Match.Path)
		requests.paths.Insert(prefixes[len(prefixes)-1])
		requests.parents.Insert(prefixes...)
	}
}

// maxComparedSegments bounds the size of a requestSet. Paths that differ only after that many segments count as overlapping.
const maxComparedSegments = 4

// pathPrefixes returns the prefixes that all matching paths have, shortest first: "", "/a" and "/a/b".
func pathPrefixes(path model.Text) []string {
	literal := path.Value + "/"
	if path.Kind == model.Regex {
		literal = literalPrefix(path.Value)
	}
	prefixes := []string{""}
	for i := 1; i < len(literal) && len(prefixes) <= maxComparedSegments; i++ {
		if literal[i] == '/' {
			prefixes = append(prefixes, literal[:i])
		}
	}
	return prefixes
}

// literalPrefix returns text with which every match of the expression begins.
func literalPrefix(pattern string) string {
	pattern = strings.TrimPrefix(pattern, "^")
	end := strings.IndexAny(pattern, `\.+*?()[{^$`)
	switch {
	case strings.Contains(pattern, "|"):
		return ""
	case end < 0:
		return pattern
	case strings.ContainsRune(`*?{(\`, rune(pattern[end])):
		// These can make the character before them optional, the last two by being empty and followed by one of the others.
		return pattern[:max(end-1, 0)]
	}
	return pattern[:end]
}

// closeOpenRules closes the rules of an attached route that would serve unguarded requests without an access policy.
// Only rules of the refused route's namespace, or with a backend there, are closed. So no tenant can close another's routes.
func (u unguardedRequests) closeOpenRules(attached *attachedRoute, l *listener) {
	if len(u) == 0 || !l.ownsHost {
		return
	}
	find := func(destinations []model.Destination) (found []*requestSet) {
		for _, destination := range destinations {
			if destination.Backend == nil {
				continue
			}
			for _, requests := range []*requestSet{u[attached.route.ref.Namespace], u[destination.Backend.Name.Namespace]} {
				if requests != nil && requests.ports.Has(l.portKey()) && requests.hosts.HasAny(attached.hosts...) {
					found = append(found, requests)
				}
			}
		}
		return found
	}
	if stream := attached.stream; stream != nil {
		if found := find(stream.destinations); len(found) > 0 && !hasAccessRules(&attached.route.stream.policies) {
			stream.destinations = nil
			attached.closed = cmp.Or(attached.closed, found[0].problem())
		}
		return
	}
	// The matches may be those of the cached route, which must not change.
	attached.matches = slices.Clone(attached.matches)
	for i, match := range attached.matches {
		rule := match.Rule
		if rule.Guards != nil {
			continue
		}
		for _, requests := range find(rule.Destinations) {
			prefixes := pathPrefixes(match.Match.Path)
			if requests.parents.Has(prefixes[len(prefixes)-1]) || requests.paths.HasAny(prefixes...) {
				attached.matches[i].Rule = &model.Rule{Name: rule.Name, GRPC: rule.GRPC, Limits: rule.Limits, Closed: true}
				attached.closed = cmp.Or(attached.closed, requests.problem())
			}
		}
	}
}

func (s *requestSet) problem() *problem {
	return problemf(v1alpha1.ReasonMemoryLimitExceeded,
		"Routes with access policies do not fit in memory, the oldest of which is %s. "+
			"The rules of this route that could serve their requests without a policy fail until they fit or are deleted", s.route)
}
