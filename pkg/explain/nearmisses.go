package explain

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

const maxNearMisses = 10

// A NearMiss is a rule that one thing keeps from taking the request.
type NearMiss struct {
	Rule string `json:"rule"`
	Why  string `json:"why"`
}

// A candidate is a match where it stands. With a nil listener its route is not attached.
type candidate struct {
	translate.OutlinedMatch
	route    *translate.OutlinedRoute
	listener *translate.OutlinedListener
}

// candidates yields those of the request's own listener first.
func (e *explanation) candidates() iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		var listeners []*translate.OutlinedListener
		for i, l := range e.outline.Listeners {
			if e.listener != nil && l.Parent == e.listener.Parent && l.Name == e.listener.Name {
				listeners = slices.Insert(listeners, 0, e.listener)
			} else {
				listeners = append(listeners, &e.outline.Listeners[i])
			}
		}
		for _, l := range append(listeners, nil) {
			routes := e.outline.Unattached
			if l != nil {
				routes = l.Routes
			}
			for i := range routes {
				for _, match := range routes[i].Matches {
					if !yield(candidate{match, &routes[i], l}) {
						return
					}
				}
			}
		}
	}
}

func (e *explanation) find(route model.Route) *candidate {
	for c := range e.candidates() {
		if c.Route == route {
			return &c
		}
	}
	return nil
}

// findNearMisses names each rule once, and those first that match in full. The winner may be nil.
func (e *explanation) findNearMisses(winner *candidate) {
	var full, partial []NearMiss
	onOwnListener := map[translate.Ref]bool{}
	for c := range e.candidates() {
		unmet, own := e.unmetConditions(c.Route), c.listener != nil && c.listener == e.listener
		if own {
			onOwnListener[c.route.Ref] = true
		} else if onOwnListener[c.route.Ref] {
			continue
		}
		switch hasHost := specificity(e.host, c.route.Hosts...) > 0; {
		case len(unmet) == 1 && own && hasHost && isSimilarPath(c.Match.Path, e.path):
			partial = append(partial, NearMiss{c.Rule.Name, "The rule requires " + unmet[0]})
		case len(unmet) > 0:
		case !hasHost && own:
			partial = append(partial, NearMiss{c.Rule.Name, "The rule requires the host " + strings.Join(c.route.Hosts, " or ")})
		case !hasHost:
		case c.listener == nil:
			full = append(full, NearMiss{c.Rule.Name, "The rule's route is not attached. " + c.route.Problem})
		case !own:
			full = append(full, NearMiss{c.Rule.Name, fmt.Sprintf("The rule is on listener %s, for host %s on port %d", c.listener.Name, c.listener.Host, c.listener.Port)})
		case winner != nil:
			full = append(full, NearMiss{c.Rule.Name, "The rule also matches, but the selected rule has " + e.advantage(*winner, c)})
		}
	}
	named := map[string]bool{e.Rule: true}
	for _, miss := range slices.Concat(full, partial) {
		if !named[miss.Rule] && len(e.NearMisses) < maxNearMisses {
			named[miss.Rule], e.NearMisses = true, append(e.NearMisses, miss)
		}
	}
}

func (e *explanation) advantage(winner, loser candidate) string {
	if specificity(e.host, winner.route.Hosts...) > specificity(e.host, loser.route.Hosts...) {
		return "a more specific host name"
	}
	tie := "an older route, or a route of the same age that sorts first by name"
	if winner.route.Ref == loser.route.Ref {
		tie = "an earlier position in the route"
	}
	return cmp.Or(winner.Advantage(loser.OutlinedMatch), tie)
}

// resembles reports whether the path matches, or is near enough that it may have been meant to. Otherwise every rule would be a near miss.
func isSimilarPath(wanted model.Text, path string) bool {
	first := func(path string) string {
		segment, _, _ := strings.Cut(strings.TrimLeft(strings.ToLower(path), "^/"), "/")
		return segment
	}
	a, b := first(wanted.Value), first(path)
	return textMatches(wanted, path) || a != "" && b != "" && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}
