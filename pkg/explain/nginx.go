package explain

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/internal/spelling"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file follows the scripts pkg/envoy/lua/nginx_*.lua. A test compares the two.

// normalizeAsNginx returns the decoded path without dot segments and repeated slashes. ok is false for a path that nginx refuses.
func normalizeAsNginx(path string) (normalized string, hadDots, ok bool) {
	plain, err := url.PathUnescape(path)
	if err != nil || strings.Contains(plain, "\x00") {
		return "", false, false
	}
	var kept []string
	segments := strings.Split(plain, "/")
	for _, segment := range segments {
		hadDots = hadDots || segment == "." || segment == ".."
		switch {
		case segment == ".." && len(kept) == 0:
			return "", false, false
		case segment == "..":
			kept = kept[:len(kept)-1]
		case segment != "." && segment != "":
			kept = append(kept, segment)
		}
	}
	if slices.Contains([]string{"", ".", ".."}, segments[len(segments)-1]) {
		kept = append(kept, "")
	}
	return "/" + strings.Join(kept, "/"), hadDots, true
}

// explainNginxServer handles a request to a port that has hosts of Ingresses. It returns false if the host belongs to a Gateway, and
// its routes decide.
func (e *explanation) explainNginxServer(port model.Port, server model.Server, host model.Host) (answered bool) {
	normalized, hadDots, ok := normalizeAsNginx(e.sentPath)
	located := nginx.EscapePath(normalized)
	switch {
	case !ok:
		e.setOutcome(http.StatusBadRequest, "400: the path is not valid")
		return true
	case host.Nginx == nil && hadDots:
		e.setOutcome(http.StatusTemporaryRedirect, "307 to %s, the path without its dot segments", located)
		return true
	case host.Nginx == nil:
		e.path = e.sentPath
		return false
	}
	e.Listener = ""
	e.Policies = nil
	e.applyHTTPSettings(server.HTTP)
	e.removeUntrustedHeaders(port)
	if name := e.header.Get("Host"); !validHost.MatchString(name) && port.HasProtectedHost() {
		e.setOutcome(http.StatusBadRequest, "400: the Host header %q is not valid", name)
		return true
	}

	first := e.routeOf(host, e.sentPath)
	route := e.routeOf(host, located)
	e.path = located
	e.Path = located
	sent := e.sentPath
	if hadDots && host.HasProtectedRoute() {
		sent = located
	}
	if accessFiltersOf(first.Rule) != accessFiltersOf(route.Rule) {
		e.setOutcome(http.StatusTemporaryRedirect, "307 to %s, because the path as it is written belongs to a rule with other access rules", located)
	} else if why := e.checkNginxSpelling(host, sent, route.Rule); why != "" {
		e.setOutcome(http.StatusBadRequest, "400: %s", why)
	} else {
		state := newNginxState(e.request, server.Nginx.Settings, sent, normalized)
		e.explainNginxRoute(state, host, route)
	}
	return true
}

// routeOf returns the route for another path. The last route of a host of Ingresses matches every request.
func (r *request) routeOf(host model.Host, path string) model.Route {
	other := *r
	other.path = path
	return host.Routes[other.firstMatch(host)]
}

func accessFiltersOf(rule *model.Rule) string {
	if rule.Guards == nil && len(rule.Limits) == 0 {
		return ""
	}
	return rule.Protection
}

func (r *request) checkNginxSpelling(host model.Host, sent string, rule *model.Rule) string {
	if !host.HasProtectedRoute() {
		return ""
	}
	readings, ok := spelling.Readings(sent)
	readings = slices.DeleteFunc(append(readings, sent), func(reading string) bool { return reading == r.path })
	if !ok || len(readings) > spelling.MaxReadings {
		return "the path is ambiguous. It hides a dot segment, or backends could read it in too many ways"
	}
	for _, reading := range readings {
		if other := r.routeOf(host, reading).Rule; other.Protection != "" && other.Protection != rule.Protection {
			return fmt.Sprintf("the path is ambiguous. A backend could read it as %s, which would avoid the rule %s", reading, other.Name)
		}
	}
	return ""
}

func (e *explanation) explainNginxRoute(state *nginxState, host model.Host, route model.Route) {
	e.selectNginxRoute(state, route)
	if e.method == http.MethodTrace {
		e.setOutcome(http.StatusMethodNotAllowed, "405: the method TRACE is not allowed")
		return
	}
	state.run(route.Rule.Nginx.ServerSteps)
	state.reroute = state.rewritten
	if !state.rewritten {
		state.checkLength()
		state.run(route.Rule.Nginx.Steps)
	}
	state.redirectToHTTPS(host.Nginx)
	checked := route.Rule
	if state.response == nil && state.reroute {
		state.reroute = false
		e.query = state.args
		route = e.routeOf(host, repeatedSlashes.ReplaceAllString(escapeNginxPath(state.uri), "/"))
		e.selectNginxRoute(state, route)
		if filters := accessFiltersOf(route.Rule); filters != "" && filters != accessFiltersOf(checked) {
			state.respond(http.StatusForbidden, ": the path is rewritten to one with other access rules")
		}
		state.checkLength()
		state.run(route.Rule.Nginx.Steps)
		if state.reroute {
			state.respond(http.StatusInternalServerError, ": the path is rewritten more than once")
		}
		state.redirectToHTTPS(host.Nginx)
	}
	if e.tls && host.Nginx.Clients != nil {
		e.Policies = []Policy{{Name: e.host, Section: "auth-tls-secret"}}
	}
	if response := state.response; response != nil {
		e.setOutcome(response.status, "%d%s", response.status, response.detail)
		return
	}
	e.Policies = append(e.Policies, accessAnnotationsOf(checked, route.Rule)...)
	e.explainNginxBackend(state, route.Rule)
}

func (e *explanation) selectNginxRoute(state *nginxState, route model.Route) {
	state.rule = route.Rule.Nginx
	if strings.HasPrefix(route.Rule.Name, "Ingress/") {
		e.Rule = route.Rule.Name
		e.Match = describeMatch(route.Match)
	}
}

// accessAnnotationsOf names what may refuse the request. Envoy runs the filters of the first rule, and the subrequest of the last.
func accessAnnotationsOf(first, last *model.Rule) (policies []Policy) {
	add := func(applies bool, rule *model.Rule, annotation string) {
		if applies {
			ingress := strings.TrimPrefix(rule.Name[:strings.LastIndexByte(rule.Name, '/')], "Ingress/")
			policies = append(policies, Policy{Name: ingress, Section: annotation})
		}
	}
	guards := cmp.Or(first.Guards, &model.AccessPolicy{})
	add(guards.Addresses != nil || guards.Unauthenticated != nil, first, "source ranges")
	add(len(first.Limits) > 0, first, "rate limit")
	add(guards.BasicAuth != nil, first, "auth-secret")
	add(last.Nginx.Subrequest != nil, last, "auth-url")
	return policies
}

func (e *explanation) explainNginxBackend(state *nginxState, rule *model.Rule) {
	if rule.Response == nil {
		e.Backends = backendsOf(rule.Destinations)
		e.setOutcome(0, "Forwarded to %s", namesOf(e.Backends))
		if state.rewritten {
			e.Outcome += ", with the path " + state.targetForBackend()
		}
		return
	}
	status := int(rule.Response.Status)
	why := map[int]string{
		http.StatusOK:                 "the proxy answers health checks at this path",
		http.StatusForbidden:          "a snippet denies every client",
		http.StatusServiceUnavailable: "the backend does not exist. The events of the Ingress say why",
	}[status]
	if rule.Closed {
		why = "the path is closed, because something that restricts access cannot be applied. The events of the Ingress say what"
	}
	e.setOutcome(status, "%d: %s", status, cmp.Or(why, "no path with a backend matches the request"))
}
