package model

import (
	"net/http"
	"slices"
	"strings"
)

// A Template is text with nginx's variables in it.
type Template []TemplatePart

// A TemplatePart is either text or the name of a variable.
type TemplatePart struct {
	Text, Variable string `json:",omitzero"`
}

// Literal returns a template without variables.
func Literal(text string) Template { return Template{{Text: text}} }

// Expand returns the text with the value of each variable.
func (t Template) Expand(valueOf func(variable string) string) string {
	var text strings.Builder
	for _, part := range t {
		text.WriteString(part.Text)
		if part.Variable != "" {
			text.WriteString(valueOf(part.Variable))
		}
	}
	return text.String()
}

// A TemplateHeader sets a request header, or removes it if the value is empty. Its name is in lower case.
type TemplateHeader struct {
	Name  string
	Value Template `json:",omitzero"`
}

// EditKind says what a ResponseEdit does.
type EditKind string

// EditAdd acts only on a success or a redirect. A step that has either kind of addition cancels those of its rule.
const (
	EditSet       EditKind = "set"
	EditAdd       EditKind = "add"
	EditAddAlways EditKind = "addAlways"
)

// A ResponseEdit changes a response header. EditSet with an empty value removes it.
type ResponseEdit struct {
	Kind EditKind
	TemplateHeader
}

// A Step applies to a request that meets all of its conditions.
type Step struct {
	If      []Condition    `json:",omitzero"`
	Edits   []ResponseEdit `json:",omitzero"`
	Actions []Action       `json:",omitzero"`
}

// A Condition tests a variable: with Pattern if that is set, or else against Equals if that is not nil.
// Otherwise it holds unless the value is empty or 0.
type Condition struct {
	Variable string   `json:",omitzero"`
	Equals   Template `json:",omitzero"`
	Pattern  *Pattern `json:",omitzero"`
	Negated  bool     `json:",omitzero"`
}

// A Pattern is an RE2 expression that is searched for in a variable. A match sets the variables 1 to 9.
type Pattern struct {
	// Key is equal for equal patterns.
	Key      string
	Variable string
	Regex    string `json:"-"`
	Captures int    `json:"-"`
	// MatchesEmpty is the result for a variable without a value, which Envoy does not test.
	MatchesEmpty bool `json:",omitzero"`
}

// An Action has exactly one of its fields.
type Action struct {
	Return  *Return         `json:",omitzero"`
	Rewrite *PathRewrite    `json:",omitzero"`
	Set     *TemplateHeader `json:",omitzero"`
	// Break ends the steps.
	Break bool `json:",omitzero"`
}

// A Return responds to the request. Text is the Location of a redirect, and otherwise the body.
type Return struct {
	Status      uint32
	Text        Template `json:",omitzero"`
	ContentType string   `json:",omitzero"`
}

// RewriteFlag says what follows a PathRewrite.
type RewriteFlag string

// After the zero value the steps go on, and then the request is routed again. RewriteLast routes it again at once, and
// RewriteBreak keeps its rule.
const (
	RewriteLast  RewriteFlag = "last"
	RewriteBreak RewriteFlag = "break"
)

// A PathRewrite replaces a path in which Pattern is found.
type PathRewrite struct {
	Pattern *Pattern
	Path    Template
	// Query comes before the request's own, which DropsQuery leaves out.
	Query      Template    `json:",omitzero"`
	DropsQuery bool        `json:",omitzero"`
	Flag       RewriteFlag `json:",omitzero"`
	// RedirectStatus, if set, makes the result a Location.
	RedirectStatus uint32 `json:",omitzero"`
}

// Reroutes reports whether one of the steps can send a request to another rule.
func Reroutes(steps []Step) bool {
	return slices.ContainsFunc(steps, func(step Step) bool {
		return slices.ContainsFunc(step.Actions, func(action Action) bool {
			return action.Rewrite != nil && action.Rewrite.RedirectStatus == 0 && action.Rewrite.Flag != RewriteBreak
		})
	})
}

// Refuses reports whether one of the steps can respond with an error.
func Refuses(steps []Step) bool {
	return slices.ContainsFunc(steps, func(step Step) bool {
		return slices.ContainsFunc(step.Actions, func(action Action) bool { return action.Return != nil && action.Return.Status >= http.StatusBadRequest })
	})
}
