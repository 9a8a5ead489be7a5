package nginx

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"gatehouse.dev/gatehouse/pkg/internal/re2"
	"gatehouse.dev/gatehouse/pkg/internal/spelling"
	"gatehouse.dev/gatehouse/pkg/model"
)

// checkExpression accepts an expression that can also be a part of another.
func checkExpression(text string) error {
	if err := cmp.Or(re2.Check(text), re2.Check("(?:"+text+")")); err != nil {
		return fmt.Errorf("%.80q is not an RE2 expression that Envoy can use: %.200w", text, err)
	}
	return nil
}

// testedVariables are those, besides request headers, that Envoy can match an expression against.
var testedVariables = []string{"uri", "request_uri", "args", "host", "request_method", "ssl_client_s_dn"}

// NewPattern returns a pattern that searches a variable for an expression.
func NewPattern(variable, expression string) (*model.Pattern, error) {
	header, isHeader := strings.CutPrefix(variable, "http_")
	if !slices.Contains(testedVariables, variable) && (!isHeader || header == "") {
		return nil, fmt.Errorf("a regular expression cannot test $%.80s", variable)
	}
	if err := checkExpression(expression); err != nil {
		return nil, err
	}
	compiled := regexp.MustCompile(expression)
	return &model.Pattern{
		Key:          fmt.Sprintf("%.8x", sha256.Sum256([]byte(variable+" "+expression))),
		Variable:     variable,
		Regex:        expression,
		Captures:     min(compiled.NumSubexp(), 9),
		MatchesEmpty: compiled.MatchString(""),
	}, nil
}

// lookAhead matches an expression up to a negative look-ahead that follows a literal, and perhaps the start of a capture.
var lookAhead = regexp.MustCompile(`^(\^?[-\w/]*)(\(?)\(\?!`)

// WithoutLookAhead returns an expression without its negative look-ahead, and one for what that excludes. RE2 has no look-ahead.
func WithoutLookAhead(expression string) (rest, excluded string) {
	match := lookAhead.FindStringSubmatch(expression)
	if match == nil {
		return expression, ""
	}
	tail := expression[len(match[0]):]
	for end := range min(len(tail), 1024) {
		if tail[end] != ')' {
			continue
		}
		// The first parenthesis that follows a whole expression ends the look-ahead.
		if _, err := syntax.Parse(tail[:end], syntax.Perl); err != nil {
			continue
		}
		marked, err := syntax.Parse(match[1]+match[2]+"(?P<"+lookAheadMarker+">)"+tail[end+1:], syntax.Perl)
		if err != nil || !alwaysPassesMarkerOnce(marked) {
			break
		}
		return match[1] + match[2] + tail[end+1:], match[1] + "(?:" + tail[:end] + ")"
	}
	return expression, ""
}

const lookAheadMarker = "gatehouse_look_ahead"

// alwaysPassesMarkerOnce is false if the marker is repeated, optional or in one of several alternatives.
func alwaysPassesMarkerOnce(re *syntax.Regexp) bool {
	return re.Name == lookAheadMarker || (re.Op == syntax.OpConcat || re.Op == syntax.OpCapture) && slices.ContainsFunc(re.Sub, alwaysPassesMarkerOnce)
}

// confineToPath changes an expression so that it gives the same result whatever query follows the path.
func confineToPath(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		*re = syntax.Regexp{Op: syntax.OpCharClass, Rune: withoutQuestionMark([]rune{0, unicode.MaxRune})}
	case syntax.OpCharClass:
		re.Rune = withoutQuestionMark(re.Rune)
	case syntax.OpEndText, syntax.OpEndLine:
		end := &syntax.Regexp{Op: syntax.OpEndText}
		*re = syntax.Regexp{Op: syntax.OpAlternate, Sub: []*syntax.Regexp{{Op: syntax.OpLiteral, Rune: []rune{'?'}}, end}}
	default:
		for _, sub := range re.Sub {
			confineToPath(sub)
		}
	}
}

// withoutQuestionMark takes and returns the pairs of bounds of a character class.
func withoutQuestionMark(bounds []rune) (kept []rune) {
	for pair := range slices.Chunk(bounds, 2) {
		if pair[0] < '?' {
			kept = append(kept, pair[0], min(pair[1], '?'-1))
		}
		if pair[1] > '?' {
			kept = append(kept, max(pair[0], '?'+1), pair[1])
		}
	}
	return kept
}

// RegexMatch returns the match of a location with a regular expression, which is searched for in the path.
func RegexMatch(expression string, ignoresCase bool) (*model.Match, error) {
	if literal, isAnchored := strings.CutPrefix(expression, "^"); isAnchored && literal == regexp.QuoteMeta(literal) && strings.HasPrefix(literal, "/") {
		kind := map[bool]model.TextKind{false: model.StringPrefix, true: model.FoldedPrefix}[ignoresCase]
		return &model.Match{Path: model.Text{Kind: kind, Value: EscapePath(literal)}}, nil
	}
	rest, excluded := WithoutLookAhead(expression)
	if err := checkExpression(rest); err != nil {
		return nil, err
	}
	parsed, _ := syntax.Parse(rest, syntax.Perl) // checkExpression has parsed it
	if needsEscapes(parsed) {
		return nil, fmt.Errorf("%.80q has a character that a URL escapes", expression)
	}
	flags := map[bool]string{true: "(?i)"}[ignoresCase]
	start := ".*"
	if strings.HasPrefix(rest, "^") && parsed.Op != syntax.OpAlternate {
		start = ""
	}
	match := &model.Match{Path: model.Text{Kind: model.Regex, Value: flags + start + "(?:" + rest + ").*"}}
	if excluded == "" {
		return match, nil
	}
	if start != "" {
		return nil, fmt.Errorf("%.80q has a look-ahead that is not at a fixed place", expression)
	}
	exception, err := syntax.Parse(excluded, syntax.Perl)
	if err != nil || needsEscapes(exception) {
		return nil, fmt.Errorf("%.80q has a look-ahead with a character that a URL escapes", expression)
	}
	// Envoy matches the exception against the path and the query.
	confineToPath(exception)
	match.Except = flags + "(?:" + exception.String() + ").*"
	return match, checkExpression(match.Except)
}

// needsEscapes reports whether the expression has a literal that is written with an escape in the path that Envoy matches.
func needsEscapes(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && EscapePath(string(re.Rune)) != string(re.Rune) || slices.ContainsFunc(re.Sub, needsEscapes)
}

// EscapePath returns a decoded path in the form in which proxies match it.
func EscapePath(path string) string { return spelling.Canonical(strings.ReplaceAll(path, "%", "%25")) }
