package envoy

import (
	"cmp"
	"net/http"
	"regexp"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"

	"gatehouse.dev/gatehouse/pkg/model"
)

var (
	redirectCodes = map[int]routev3.RedirectAction_RedirectResponseCode{
		http.StatusMovedPermanently:  routev3.RedirectAction_MOVED_PERMANENTLY,
		http.StatusFound:             routev3.RedirectAction_FOUND,
		http.StatusSeeOther:          routev3.RedirectAction_SEE_OTHER,
		http.StatusTemporaryRedirect: routev3.RedirectAction_TEMPORARY_REDIRECT,
		http.StatusPermanentRedirect: routev3.RedirectAction_PERMANENT_REDIRECT,
	}
	schemes      = map[model.Protocol]string{model.HTTP: "http", model.TLS: "https"}
	defaultPorts = map[string]uint32{"http": 80, "https": 443}
)

// rewritePath returns a prefix rewrite, a regular expression rewrite, or neither.
func rewritePath(rewrite model.Rewrite, match *model.Match) (prefix string, regex *matcherv3.RegexMatchAndSubstitute) {
	substitute := func(pattern, by string) *matcherv3.RegexMatchAndSubstitute {
		return &matcherv3.RegexMatchAndSubstitute{Pattern: &matcherv3.RegexMatcher{Regex: pattern}, Substitution: by}
	}
	switch {
	case rewrite.Path != "":
		return "", substitute(`(?s)^.*`, rewrite.Path)
	case rewrite.Prefix == nil:
		return "", nil
	case match.Path.Value == "": // The root prefix includes its slash.
		return *rewrite.Prefix + "/", nil
	case *rewrite.Prefix == "": // The rest of the path may be empty, or start with a slash.
		return "", substitute("^"+regexp.QuoteMeta(match.Path.Value)+"/?", "/")
	}
	return *rewrite.Prefix, nil
}

func redirect(r *model.Redirect, match *model.Match, listenerPort model.Port) *routev3.RedirectAction {
	action := &routev3.RedirectAction{HostRedirect: r.Host, ResponseCode: redirectCodes[r.Status]}
	// The scheme is always set, or Envoy would take it from a header that the client controls.
	scheme := cmp.Or(r.Scheme, schemes[listenerPort.Protocol])
	action.SchemeRewriteSpecifier = &routev3.RedirectAction_SchemeRedirect{SchemeRedirect: scheme}

	// Without PortRedirect, Envoy omits the port, unless it keeps the request's host and that host has a non-default port.
	port := cmp.Or(r.Port, defaultPorts[r.Scheme], listenerPort.Number)
	if port != defaultPorts[scheme] || r.Host == "" && listenerPort.Number != defaultPorts[schemes[listenerPort.Protocol]] {
		action.PortRedirect = port
	}

	switch prefix, regex := rewritePath(r.Rewrite, match); {
	case r.Path != "":
		action.PathRewriteSpecifier = &routev3.RedirectAction_PathRedirect{PathRedirect: r.Path}
	case regex != nil:
		action.PathRewriteSpecifier = &routev3.RedirectAction_RegexRewrite{RegexRewrite: regex}
	case prefix != "":
		action.PathRewriteSpecifier = &routev3.RedirectAction_PrefixRewrite{PrefixRewrite: prefix}
	}
	return action
}
