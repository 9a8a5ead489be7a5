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

// NearMiss is a rule that would have handled the request, but for one reason.
type NearMiss struct {
	Rule string `json:"rule"`
	Why  string `json:"why"`
}

// candidate is a match with its route and listener. listener is nil if the route is not attached.
type candidate struct {
	translate.OutlinedMatch
	route    *translate.OutlinedRoute
	listener *translate.OutlinedListener
}

// candidates yields every match, starting with those on the request's listener and ending with those of unattached routes.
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
					if !yield(candidate{OutlinedMatch: match, route: &routes[i], listener: l}) {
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

// LeadWith puts near misses in front of the others.
func (a *Answer) LeadWith(misses []NearMiss) {
	a.NearMisses = slices.Concat(misses, a.NearMisses)
	a.NearMisses = a.NearMisses[:min(len(a.NearMisses), maxNearMisses)]
}

// findNearMisses lists each rule once. Those for the request's host come first, starting with those whose conditions it meets.
// winner may be nil.
func (e *explanation) findNearMisses(winner *candidate) {
	var full, partial, otherPaths, otherHosts []NearMiss
	onOwnListener := map[translate.Ref]bool{}
	for c := range e.candidates() {
		own := c.listener != nil && c.listener == e.listener
		if own {
			onOwnListener[c.route.Ref] = true
		} else if onOwnListener[c.route.Ref] {
			continue
		}
		unmet := e.unmetConditions(c.Route)
		hasHost := specificity(e.host, c.route.Hosts...) > 0
		namesHost := hasHost && !slices.Contains(c.route.Hosts, model.AnyHost)
		unreachable := e.outline.Unreachable[c.Rule.Name]
		switch {
		case unreachable != "" && own && hasHost && len(unmet) > 0 && (winner == nil || namesHost || isSimilarPath(c.Match.Path, e.path)):
			full = append(full, NearMiss{Rule: c.Rule.Name, Why: "The rule gets no request at all, because " + unreachable})
		case len(unmet) == 1 && own && hasHost && isSimilarPath(c.Match.Path, e.path):
			partial = append(partial, NearMiss{Rule: c.Rule.Name, Why: "The rule requires " + unmet[0]})
		case len(unmet) > 0 && own && namesHost && winner == nil:
			otherPaths = append(otherPaths, NearMiss{Rule: c.Rule.Name, Why: "The rule requires " + strings.Join(unmet, " and ")})
		case len(unmet) > 0:
			// The rule is not close enough.
		case !hasHost && own:
			otherHosts = append(otherHosts, NearMiss{Rule: c.Rule.Name, Why: "The rule requires the host " + strings.Join(c.route.Hosts, " or ")})
		case !hasHost:
			// The rule differs in both its listener and its host.
		case c.listener == nil:
			full = append(full, NearMiss{Rule: c.Rule.Name, Why: "The rule's route is not attached. " + c.route.Problem})
		case !own:
			why := fmt.Sprintf("The rule is on listener %s, for host %s on port %d", c.listener.Name, c.listener.Host, c.listener.Port)
			full = append(full, NearMiss{Rule: c.Rule.Name, Why: why})
		case winner != nil:
			why := "The rule also matches, but the selected rule has " + e.advantage(*winner, c)
			if unreachable != "" {
				why += ". It gets no request at all"
			}
			full = append(full, NearMiss{Rule: c.Rule.Name, Why: why})
		}
	}
	named := map[string]bool{e.Rule: true}
	for _, miss := range slices.Concat(full, partial, otherPaths, otherHosts) {
		if !named[miss.Rule] && len(e.NearMisses) < maxNearMisses {
			named[miss.Rule] = true
			e.NearMisses = append(e.NearMisses, miss)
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

// isSimilarPath reports whether the path matches, or has a similar first segment. Without this check every rule would be a near miss.
func isSimilarPath(wanted model.Text, path string) bool {
	first := func(path string) string {
		segment, _, _ := strings.Cut(strings.TrimLeft(strings.ToLower(path), "^/"), "/")
		return segment
	}
	a := first(wanted.Value)
	b := first(path)
	return textMatches(wanted, path) || a != "" && b != "" && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}
