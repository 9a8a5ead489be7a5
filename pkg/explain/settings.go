package explain

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/internal/spelling"
	"gatehouse.dev/gatehouse/pkg/model"
)

var (
	repeatedSlashes       = regexp.MustCompile(`//+`)
	removedFromClient     = regexp.MustCompile("(?i)^(?:" + spelling.RemovedFromClient + ")$")
	removedFromTrustedHop = regexp.MustCompile("(?i)^(?:" + spelling.RemovedFromTrustedHop + ")$")
	parentSegment         = regexp.MustCompile("^(?:" + spelling.ParentSegment + ")$")
)

// applyHTTPSettings does what Envoy does before it selects a route. It returns false if Envoy responds at that point.
func (e *explanation) applyHTTPSettings(settings model.HTTPSettings) bool {
	for _, name := range slices.Sorted(maps.Keys(e.header)) {
		switch {
		case !strings.Contains(name, "_"):
		case settings.Underscores == model.RejectUnderscores:
			e.setOutcome(http.StatusBadRequest, "400: the header %s has an underscore. See http.underscoreHeaders", strings.ToLower(name))
			return false
		case settings.Underscores == model.DropUnderscores:
			delete(e.header, name)
		}
	}
	if strings.Contains(e.path, "%00") {
		e.setOutcome(http.StatusBadRequest, "400: the path has an escaped NUL byte")
		return false
	}
	switch {
	case !e.escapedSlash || settings.EscapedSlashes == model.KeepEscapedSlashes:
	case e.isGRPC() || settings.EscapedSlashes == model.RejectEscapedSlashes:
		e.setOutcome(http.StatusBadRequest, "400: the path has an escaped slash. See http.escapedSlashes")
		return false
	default:
		e.setOutcome(http.StatusTemporaryRedirect, "307 to the same path with its slashes unescaped. See http.escapedSlashes")
		return false
	}
	if !settings.KeepRepeatedSlashes {
		e.path = repeatedSlashes.ReplaceAllString(e.path, "/")
	}
	return true
}

// removeUntrustedHeaders does to the headers what Envoy does before it selects a route.
// If the port trusts any load balancer, the request is taken to come from one.
func (r *request) removeUntrustedHeaders(port model.Port) {
	removed := removedFromClient
	if port.TrustsHops() {
		removed = removedFromTrustedHop
	}
	maps.DeleteFunc(r.header, func(name string, _ []string) bool { return removed.MatchString(name) })
	scheme := "http"
	if r.tls {
		scheme = "https"
	}
	r.header.Set("X-Forwarded-Proto", cmp.Or(r.header.Get("X-Forwarded-Proto"), scheme))
}

// rewrittenPath returns the path that the backend gets, or the empty string if it is the request's own.
func (r *request) rewrittenPath(route model.Route) string {
	rewrite := route.Rule.Rewrite
	path := r.path
	switch {
	case rewrite.Path != "":
		path = rewrite.Path
	case rewrite.Prefix != nil:
		matched, _ := r.matchedPath(route)
		path = cmp.Or(*rewrite.Prefix+strings.TrimPrefix(path, matched.Value), "/")
	case rewrite.Regex != nil:
		template := captureReference.ReplaceAllString(strings.ReplaceAll(rewrite.Regex.Substitution, "$", "$$"), "$${$1}")
		path = regexp.MustCompile(rewrite.Regex.Pattern).ReplaceAllString(path, template)
	}
	if path == r.path {
		return ""
	}
	return path
}

var captureReference = regexp.MustCompile(`\\(\d)`)
