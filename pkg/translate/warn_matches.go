package translate

import (
	"net/http"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file reasons about the requests that a match can select.

// whyImpossible returns a problem if no request can meet the match on any listener.
func whyImpossible(match *model.Match) *problem {
	if match.Method == http.MethodConnect {
		return problemf(v1alpha1.ReasonNeverMatches, "routes never match CONNECT requests")
	}
	for _, header := range match.Headers {
		if header.Kind == model.Exact && strings.Trim(header.Value, " \t") != header.Value {
			return problemf(v1alpha1.ReasonNeverMatches, "its value for the header %s starts or ends with white space, which HTTP removes", header.Name)
		}
	}
	if match.Path.Kind != model.Regex {
		return nil
	}
	expression, err := syntax.Parse(match.Path.Value, syntax.Perl)
	switch {
	case err != nil:
		return nil // the rule is reported as invalid
	case !canStartWithSlash(expression):
		return problemf(v1alpha1.ReasonNeverMatches, "the expression %q must match the whole path, which starts with a slash", match.Path.Value)
	case requiresQuestionMark(expression):
		return problemf(v1alpha1.ReasonNeverMatches, "the expression %q needs a question mark, and a path has no query. Use queryParams", match.Path.Value)
	}
	return nil
}

func canStartWithSlash(expression *syntax.Regexp) bool {
	slash, _ := startOf(expression)
	return slash
}

// startOf reads the syntax tree, because compiling a large repetition takes a megabyte.
func startOf(expression *syntax.Regexp) (slash, mayBeEmpty bool) {
	switch expression.Op {
	case syntax.OpNoMatch:
		return false, false
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return true, false
	case syntax.OpLiteral:
		return expression.Rune[0] == '/', false
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(expression.Rune, 2) {
			slash = slash || bounds[0] <= '/' && '/' <= bounds[1]
		}
		return slash, false
	case syntax.OpCapture, syntax.OpPlus, syntax.OpStar, syntax.OpQuest, syntax.OpRepeat:
		slash, mayBeEmpty = startOf(expression.Sub[0])
		isRequired := expression.Op == syntax.OpCapture || expression.Op == syntax.OpPlus || expression.Min > 0
		return slash, mayBeEmpty || !isRequired
	case syntax.OpAlternate:
		for _, branch := range expression.Sub {
			branchSlash, branchEmpty := startOf(branch)
			slash = slash || branchSlash
			mayBeEmpty = mayBeEmpty || branchEmpty
		}
		return slash, mayBeEmpty
	}
	// What remains is a concatenation, or an assertion, which has no parts.
	for _, part := range expression.Sub {
		partSlash, partEmpty := startOf(part)
		slash = slash || partSlash
		if !partEmpty {
			return slash, false
		}
	}
	return slash, true
}

func requiresQuestionMark(expression *syntax.Regexp) bool {
	if expression.Op == syntax.OpLiteral {
		return slices.Contains(expression.Rune, '?')
	}
	return (expression.Op == syntax.OpConcat || expression.Op == syntax.OpCapture) && slices.ContainsFunc(expression.Sub, requiresQuestionMark)
}

// maxCompared limits the earlier matches that each match is compared with, so that the cost does not grow with the square.
const maxCompared = 16

// shadowingMatches holds the matches of one host name that come before the current one.
type shadowingMatches struct {
	byPath map[model.Text][]*routeMatch
	// open has the regular expressions that match every path with some beginning.
	open []openExpression
}

type openExpression struct {
	*routeMatch
	start string
	// wholeSegments is true if only a slash may follow start.
	wholeSegments bool
}

func (s *shadowingMatches) add(match *routeMatch) {
	path := match.Match.Path
	if s.byPath == nil {
		s.byPath = map[model.Text][]*routeMatch{}
	}
	if len(s.byPath[path]) < maxCompared {
		s.byPath[path] = append(s.byPath[path], match)
	}
	if path.Kind != model.Regex || len(s.open) == maxCompared {
		return
	}
	for _, ending := range []string{".*", "(.*)", "(/.*)?", "(/|$)(.*)"} {
		if start, found := strings.CutSuffix(unanchored(path.Value), ending); found && regexp.QuoteMeta(start) == start {
			s.open = append(s.open, openExpression{routeMatch: match, start: start, wholeSegments: strings.Contains(ending, "/")})
		}
	}
}

// covering returns an earlier match that selects every request that this one does, or nil.
func (s *shadowingMatches) covering(match *routeMatch) *routeMatch {
	path := match.Match.Path
	for _, earlier := range s.byPath[path] {
		if earlier.demandsNoMoreThan(match) {
			return earlier
		}
	}
	for _, earlier := range s.open {
		if path.Kind == model.Prefix && earlier.coversPrefix(path.Value) && earlier.demandsNoMoreThan(match) {
			return earlier.routeMatch
		}
	}
	return nil
}

func (e openExpression) coversPrefix(prefix string) bool {
	if e.wholeSegments {
		return strings.HasPrefix(prefix+"/", e.start+"/")
	}
	return strings.HasPrefix(prefix, e.start) || e.start == "/"
}

// demandsNoMoreThan compares everything but the path.
func (m *routeMatch) demandsNoMoreThan(other *routeMatch) bool {
	subset := func(fields, of []model.Field) bool {
		return !slices.ContainsFunc(fields, func(field model.Field) bool { return !slices.Contains(of, field) })
	}
	return (!m.Rule.GRPC || other.Rule.GRPC) && m.Match.Except == "" && (m.Match.Method == "" || m.Match.Method == other.Match.Method) &&
		subset(m.Match.Headers, other.Match.Headers) && subset(m.Match.Queries, other.Match.Queries)
}
