package model

import (
	"regexp"
	"slices"
	"strings"
)

// ExemptPaths are path prefixes without a trailing slash.
type ExemptPaths struct {
	Prefixes []string
}

// Pattern returns an expression for the whole path and query of an exempt request. The path must be spelled plainly, without
// escapes, parameters or a segment that ends in a dot, so that no backend can take it for a path outside the prefix.
func (e *ExemptPaths) Pattern() string {
	var quoted []string
	for _, prefix := range e.Prefixes {
		quoted = append(quoted, regexp.QuoteMeta(prefix))
	}
	return `(?:` + strings.Join(quoted, "|") + `)(?:/[-\w.~]*[-\w~])*/?(?:\?.*)?`
}

// Includes reports whether a normalized path is exempt. The receiver may be nil.
func (e *ExemptPaths) Includes(path string) bool {
	return e != nil && regexp.MustCompile("^"+e.Pattern()+"$").MatchString(path)
}

// MayMatch reports whether an exempt request could meet the match. The receiver may be nil.
func (e *ExemptPaths) MayMatch(match *Match) bool {
	path := match.Path
	return e != nil && (path.Kind == Regex || slices.ContainsFunc(e.Prefixes, func(prefix string) bool {
		return strings.HasPrefix(path.Value, prefix) || path.Kind == Prefix && strings.HasPrefix(prefix, path.Value)
	}))
}

// ExemptPaths returns the paths to which the host's Guards and HTTPSRedirect do not apply, or nil. Both have the same.
func (h *Host) ExemptPaths() *ExemptPaths {
	switch {
	case h.Guards != nil:
		return h.Guards.Exempt
	case h.HTTPSRedirect != nil:
		return h.HTTPSRedirect.Exempt
	}
	return nil
}

// HTTPSRedirect redirects the requests that a client has sent without TLS.
type HTTPSRedirect struct {
	Port, Status uint32
	// Exempt may be nil.
	Exempt *ExemptPaths
}
