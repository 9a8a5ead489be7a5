package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file finds the rules that get no request. It reports only what is certain.

// unreachableRules says why each rule gets no request, by the rule's name. The message continues a sentence about the rule.
type unreachableRules map[string]*problem

// A lostMatch is a match of a route on one listener, which gets no request for some of the route's host names.
type lostMatch struct {
	hosts int
	cause *problem
}

// matchOnListener identifies a match by its index in an attachedRoute. A TLSRoute, a TCPRoute or a UDPRoute has only the index 0.
type matchOnListener struct {
	attached *attachedRoute
	index    int
}

type lostMatches map[matchOnListener]lostMatch

func (lost lostMatches) add(match matchOnListener, cause *problem) {
	before := lost[match]
	lost[match] = lostMatch{hosts: before.hosts + 1, cause: cmp.Or(before.cause, cause)}
}

// warnOfUnreachableRules adds ConditionRuleUnreachable to the routes' statuses.
func warnOfUnreachableRules(statuses map[Ref]ObjectStatus, listeners []*listener, ports []model.Port) unreachableRules {
	served := slices.DeleteFunc(slices.Clone(listeners), func(l *listener) bool { return !l.ownsHost })
	lost := lostMatches{}
	for _, l := range served {
		lost.addForListener(l, ports)
	}
	if len(lost) == 0 {
		return nil
	}

	rules := lost.wholeRules(served)
	warned := map[*route]bool{}
	for match := range lost {
		if r := match.attached.route; !warned[r] {
			warned[r] = true
			addWarning(statuses[r.ref], v1alpha1.ConditionRuleUnreachable, rules.problemOf(r))
		}
	}
	return rules
}

func (lost lostMatches) addForListener(l *listener, ports []model.Port) {
	byHost := make(map[string][]matchOnListener, len(l.routes))
	for i := range l.routes {
		attached := &l.routes[i]
		for index := range attached.matchCount() {
			match := matchOnListener{attached: attached, index: index}
			if never := match.neverMatches(l, ports); never != nil {
				lost[match] = lostMatch{hosts: len(attached.hosts), cause: never}
				continue
			}
			for _, host := range attached.hosts {
				byHost[host] = append(byHost[host], match)
			}
		}
	}
	maps.DeleteFunc(byHost, func(host string, matches []matchOnListener) bool {
		return len(matches) == 1 && l.onPort.owner(host) == l
	})
	// A match keeps its first cause, so another order would rewrite the route's status.
	for _, host := range slices.Sorted(maps.Keys(byHost)) {
		matches := byHost[host]
		switch {
		case l.onPort.owner(host) != l:
			cause := problemf(v1alpha1.ReasonShadowed, "a more specific listener takes its host names, and the route is not attached to that one")
			for _, match := range matches {
				lost.add(match, cause)
			}
		case l.isHTTP():
			lost.addShadowed(l, host, matches)
		default:
			cause := problemf(v1alpha1.ReasonShadowed, "an older route takes all of its traffic")
			for _, match := range matches[1:] {
				lost.add(match, cause)
			}
		}
	}
}

// addShadowed takes the matches of one host name, oldest first.
func (lost lostMatches) addShadowed(l *listener, host string, matches []matchOnListener) {
	slices.SortStableFunc(matches, func(a, b matchOnListener) int { return slices.Compare(b.match().rank[:], a.match().rank[:]) })
	var unrestricted shadowingMatches
	// Under exclusiveHostnames, a tenant's wildcard leaves the names of other namespaces to their own routes.
	byNamespace := map[string]*shadowingMatches{}
	for _, current := range matches {
		earlier := &unrestricted
		by := earlier.covering(current.match())
		if namespace := l.restrictedTo(current.attached.route); namespace != "" && isWildcard(host) {
			if byNamespace[namespace] == nil {
				byNamespace[namespace] = &shadowingMatches{}
			}
			earlier = byNamespace[namespace]
			by = cmp.Or(by, earlier.covering(current.match()))
		}
		if by != nil {
			lost.add(current, problemf(v1alpha1.ReasonShadowed, "%s takes precedence and matches all of its requests", by.Rule.Name))
		} else {
			earlier.add(current.match())
		}
	}
}

// wholeRules returns the rules that have lost every match, for every host name, on every listener.
func (lost lostMatches) wholeRules(listeners []*listener) unreachableRules {
	affected := map[*route]bool{}
	for match := range lost {
		affected[match.attached.route] = true
	}
	rules := unreachableRules{}
	var reachable []string
	for _, l := range listeners {
		for i := range l.routes {
			if attached := &l.routes[i]; affected[attached.route] {
				for index := range attached.matchCount() {
					match := matchOnListener{attached: attached, index: index}
					if name := match.ruleName(); lost[match].hosts < len(attached.hosts) {
						reachable = append(reachable, name)
					} else {
						rules[name] = cmp.Or(rules[name], lost[match].cause)
					}
				}
			}
		}
	}
	for _, name := range reachable {
		delete(rules, name)
	}
	return rules
}

func (rules unreachableRules) problemOf(r *route) *problem {
	prefix := rulePrefix(r.ref)
	if r.stream != nil && rules[prefix] != nil {
		return problemf(rules[prefix].reason, "The route gets no traffic, because %s", rules[prefix].message)
	}
	var reason string
	var sentences []string
	for _, match := range r.matches {
		if cause := rules[match.Rule.Name]; cause != nil {
			reason = cmp.Or(reason, cause.reason)
			sentences = append(sentences, fmt.Sprintf("Rule %s gets no request, because %s", strings.TrimPrefix(match.Rule.Name, prefix), cause.message))
		}
	}
	if reason == "" {
		return nil
	}
	return problemf(reason, "%s", strings.Join(slices.Compact(sentences), ". "))
}

// matchCount is 0 for the placeholder of a route that does not fit in memory.
func (a *attachedRoute) matchCount() int {
	switch {
	case a.route.refused != nil:
		return 0
	case a.stream != nil:
		return 1
	}
	return len(a.matches)
}

func (m matchOnListener) match() *routeMatch { return &m.attached.matches[m.index] }

func (m matchOnListener) ruleName() string {
	if m.attached.stream != nil {
		return rulePrefix(m.attached.route.ref)
	}
	return m.attached.route.matches[m.index].Rule.Name
}

func (m matchOnListener) neverMatches(l *listener, ports []model.Port) *problem {
	if m.attached.stream != nil {
		return nil
	}
	match := &m.attached.route.matches[m.index]
	for _, header := range match.Match.Headers {
		if strings.Contains(header.Name, "_") && httpSettingsOf(l, ports).Underscores != model.AllowUnderscores {
			return problemf(v1alpha1.ReasonNeverMatches, "the listener lets no header with an underscore through, such as %s. See http.underscoreHeaders", header.Name)
		}
	}
	return match.impossible
}

func httpSettingsOf(l *listener, ports []model.Port) (settings model.HTTPSettings) {
	for _, port := range ports {
		if port.Number != uint32(l.Port) || port.Protocol != l.protocol {
			continue
		}
		for _, server := range port.Servers {
			if l.protocol == model.HTTP || server.Name == l.host {
				return server.HTTP
			}
		}
	}
	return settings
}
