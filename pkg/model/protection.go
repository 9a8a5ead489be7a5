package model

import (
	"net/http"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/internal/spelling"
)

// ProtectionID is empty for an open rule. Otherwise a request that a backend could take for one of this rule's may only be
// served by a rule with the same ID. A rule that responds with an error is protected, because it may be meant to block requests.
// The translation of Ingresses decides that itself.
func (r *Rule) ProtectionID() string {
	succeeds := r.Response != nil && r.Response.Status < http.StatusBadRequest
	if r.Nginx == nil && !succeeds && r.Redirect == nil && !r.Forwards() {
		return r.Name
	}
	return r.Protection
}

// CanonicalTwin returns the route with the canonical spelling of its path, if it is protected and has another spelling.
// Proxies try the twin right after the route, so that the most common spelling is protected too.
func (r Route) CanonicalTwin() (twin Route, found bool) {
	path := r.Match.Path
	if path.Kind == Regex || !strings.Contains(path.Value, "%") || r.Rule.ProtectionID() == "" {
		return Route{}, false
	}
	match := *r.Match
	match.Path.Value = spelling.Canonical(path.Value)
	return Route{Match: &match, Rule: r.Rule}, match.Path != path
}

// HasParameters reports whether a path condition has a literal ";". The route's author has then chosen that spelling, so only
// the rest of a request's path is checked for other readings.
func (t Text) HasParameters() bool { return t.Kind != Regex && strings.Contains(t.Value, ";") }

// HasProtectedRoute reports whether the spelling of a path could decide which policies a request for the host meets.
func (h *Host) HasProtectedRoute() bool {
	return slices.ContainsFunc(h.Routes, func(route Route) bool { return route.Rule.ProtectionID() != "" })
}

// HasProtectedHost reports whether the spelling of a host name could decide which policies a request to the port meets.
func (p *Port) HasProtectedHost() bool {
	for _, server := range p.Servers {
		for i := range server.Hosts {
			if host := &server.Hosts[i]; host.Guards != nil || len(host.Limits) > 0 || host.HasProtectedRoute() {
				return true
			}
		}
	}
	return false
}
