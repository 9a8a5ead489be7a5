package ingress

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/internal/re2"
	"gatehouse.dev/gatehouse/pkg/model"
)

// A precedence is the stage in which nginx tries a location.
type precedence int

const (
	exactPaths precedence = iota
	priorityPrefixes
	snippetExpressions
	pathExpressions
	prefixes
)

// A candidate is a location with the match that selects it.
type candidate struct {
	precedence precedence
	// path decides the order within a stage.
	path  string
	match *model.Match
	owner *member
	rule  *model.Rule
	// location is nil unless the rule is that of an Ingress's path.
	location *location
}

// An ownedRoute is a route with the Ingress that pays for it, which is nil for a route that cannot be refused.
type ownedRoute struct {
	model.Route
	owner *member
}

var matchAll = &model.Match{Path: model.Text{Kind: model.Prefix}}

func pathMatch(kind model.TextKind, path string) *model.Match {
	if kind == model.StringPrefix && path == "/" {
		return matchAll
	}
	return &model.Match{Path: model.Text{Kind: kind, Value: nginx.EscapePath(path)}}
}

// usesExpressions reports whether one location makes every path of the host a regular expression.
func (s *server) usesExpressions() bool {
	return slices.ContainsFunc(s.locations, func(l *location) bool { return !l.owner.placeholder && l.isExpression() })
}

func (l *location) isExpression() bool {
	target := l.owner.RewriteTarget
	return l.owner.UseRegex || target != "" && (target != l.path || l.coversSubpaths())
}

// coversSubpaths reports whether ingress-nginx makes two locations of the path: an exact one, and one that ends in a slash.
func (l *location) coversSubpaths() bool { return !l.exact && !strings.HasSuffix(l.path, "/") }

// routesOf returns the routes of a server in the order in which nginx would try its locations.
func (t *translator) routesOf(s *server) (routes []ownedRoute) {
	candidates := t.snippetCandidates(s)
	if s.usesExpressions() {
		for _, l := range s.locations {
			candidates = append(candidates, t.expressionCandidates(s, l)...)
		}
	} else {
		splits := len(candidates) > 0
		for _, l := range s.locations {
			if !l.isExpression() {
				candidates = append(candidates, t.literalCandidates(s, l, splits)...)
				continue
			}
			// This is a placeholder. It ranks by its length among the prefixes, as it would on a host of expressions.
			for _, c := range t.expressionCandidates(s, l) {
				c.precedence = prefixes
				candidates = append(candidates, c)
			}
		}
	}
	if s.name == model.AnyHost {
		candidates = append(candidates, candidate{match: pathMatch(model.Exact, "/healthz"), rule: respond("healthz", http.StatusOK)})
	}
	limitPriorityPrefixes(candidates)
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		if a.precedence != b.precedence || a.precedence == snippetExpressions || a.precedence == exactPaths {
			return int(a.precedence - b.precedence)
		}
		return cmp.Or(len(b.path)-len(a.path), strings.Compare(b.path, a.path))
	})

	reroutes := model.Reroutes(s.steps) || slices.ContainsFunc(candidates, func(c candidate) bool { return model.Reroutes(c.rule.Nginx.Steps) })
	for _, c := range candidates {
		c.rule.Nginx.Reentered = reroutes
		for _, route := range t.withCanary(c) {
			routes = append(routes, ownedRoute{Route: route, owner: c.owner})
		}
	}
	if !slices.ContainsFunc(routes, ownedRoute.MatchesAll) {
		routes = append(routes, ownedRoute{Route: model.Route{Match: matchAll, Rule: respond("message", http.StatusNotFound)}})
	}
	return routes
}

// respond returns a rule that only gives a status.
func respond(name string, status uint32) *model.Rule {
	return &model.Rule{Name: name, Response: &model.Response{Status: status}, Nginx: &model.NginxRule{HTTPS: model.HTTPSNever}}
}

func closedRule(name string, status uint32) *model.Rule {
	rule := respond(name, status)
	rule.Closed = true
	rule.Protection = name
	return rule
}

// literalCandidates returns the candidates of a path on a host without expressions. If splits is set, the path itself and what lies
// beneath it are separate, because only the second ranks below a snippet's expressions.
func (t *translator) literalCandidates(s *server, l *location, splits bool) []candidate {
	base := candidate{path: l.path, owner: l.owner, location: l, rule: t.ruleFor(s, l, l.path)}
	with := func(stage precedence, kind model.TextKind, path string) candidate {
		c := base
		c.precedence = stage
		c.match = pathMatch(kind, path)
		c.path = path
		return c
	}
	switch {
	case l.coversSubpaths() && splits && s.find(l.path, true) == nil:
		return []candidate{with(exactPaths, model.Exact, l.path), with(prefixes, model.StringPrefix, l.path+"/")}
	case l.coversSubpaths():
		c := with(prefixes, model.Prefix, l.path)
		c.path += "."
		return []candidate{c}
	}
	candidates := []candidate{with(prefixes, model.StringPrefix, l.path)}
	if l.exact {
		candidates[0] = with(exactPaths, model.Exact, l.path)
	}
	bare, hasSlash := strings.CutSuffix(l.path, "/")
	if hasSlash && bare != "" && s.find(bare, true) == nil && s.find(bare, false) == nil && !base.rule.Closed {
		redirect := respond(l.ruleName()+"-slash", http.StatusNotFound)
		location := slices.Concat(model.Literal(nginx.EscapePath(l.path)), nginx.MustTemplate("$is_args$args"))
		redirect.Nginx.ServerSteps = s.steps
		redirect.Nginx.Steps = []model.Step{nginx.ReturnStep(http.StatusMovedPermanently, location)}
		redirect.Nginx.RelativeRedirects = l.owner.RelativeRedirects
		candidates = append(candidates, candidate{match: pathMatch(model.Exact, bare), owner: l.owner, rule: redirect})
	}
	return candidates
}

// literalStart matches the part of an expression that every match starts with.
var literalStart = regexp.MustCompile(`^(/[-\w/]*)(?:[^-\w/?*{]|$)`)

func (t *translator) expressionCandidates(s *server, l *location) (candidates []candidate) {
	paths := []string{l.path}
	if l.owner.RewriteTarget == l.path && l.coversSubpaths() && !l.owner.UseRegex {
		paths = append(paths, l.path+"/")
	}
	for _, path := range paths {
		c := candidate{precedence: pathExpressions, path: path, match: matchAll, owner: l.owner, location: l}
		var err error
		if path != "/" {
			c.match, err = remember(&l.owner.expressions.matches, path, func() (*model.Match, error) { return nginx.RegexMatch("^"+path, true) })
		}
		switch {
		case err == nil:
			c.rule = t.ruleFor(s, l, path)
		case l.owner.RestrictsAccess():
			start := "/"
			if match := literalStart.FindStringSubmatch(path); match != nil && !strings.Contains(path, "|") {
				start = match[1]
			}
			// It keeps the rank of the expression, or a shorter, open path would serve its requests.
			c.match = pathMatch(model.FoldedPrefix, start)
			c.rule = closedRule(l.ruleName(), http.StatusServiceUnavailable)
			l.owner.note("spec.rules", nginx.Closed, "The paths that start with %s respond with 503, because %v", start, err)
		default:
			l.owner.note("spec.rules", nginx.Refused, "A path is not served, because %v", err)
			continue
		}
		candidates = append(candidates, c)
	}
	return candidates
}

func (t *translator) snippetCandidates(s *server) (candidates []candidate) {
	if s.snippet == nil {
		return nil
	}
	for i, l := range s.snippet.Locations {
		c := candidate{precedence: snippetExpressions, path: l.Path, match: l.Match, owner: s.snippetOwner, rule: t.snippetRule(s, i)}
		switch l.Kind {
		case nginx.ExactLocation:
			c.precedence = exactPaths
			c.match = pathMatch(model.Exact, l.Path)
		case nginx.PriorityPrefixLocation:
			c.precedence = priorityPrefixes
			c.match = pathMatch(model.StringPrefix, l.Path)
		case nginx.PrefixLocation:
			c.precedence = prefixes
			c.match = pathMatch(model.StringPrefix, l.Path)
			if s.usesExpressions() {
				s.snippetOwner.note("server-snippet", nginx.Ignored,
					"The location %.100s has no effect, because the paths of %s are regular expressions. Give it the modifier ^~", l.Path, s.name)
				continue
			}
		case nginx.RegexLocation, nginx.FoldedRegexLocation:
		}
		candidates = append(candidates, c)
	}
	return candidates
}

// limitPriorityPrefixes keeps each priority prefix from the longer prefixes beneath it, because only the longest prefix counts.
func limitPriorityPrefixes(candidates []candidate) {
	for i, priority := range candidates {
		if priority.precedence != priorityPrefixes {
			continue
		}
		var longer []string
		for _, other := range candidates {
			if other.precedence == prefixes && len(other.path) > len(priority.path) && strings.HasPrefix(other.path, priority.path) {
				longer = append(longer, regexp.QuoteMeta(other.match.Path.Value))
			}
		}
		// If the expression is too large for Envoy, the priority prefix takes all of its paths.
		if except := "(?:" + strings.Join(longer, "|") + ").*"; len(longer) > 0 && re2.Check(except) == nil {
			candidates[i].match = &model.Match{Path: priority.match.Path, Except: except}
		}
	}
}
