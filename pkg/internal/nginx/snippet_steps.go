package nginx

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/model"
)

// step reads a directive of nginx's rewrite module.
func (r *snippetReader) step(d directive, contentType string) (step model.Step, err error) {
	block := []directive{d}
	if d.name == "if" {
		condition, err := r.condition(d.args)
		if err != nil {
			return step, err
		}
		step.If = []model.Condition{condition}
		block = d.block
	}
	for _, inner := range block {
		switch {
		case inner.hasBlock:
			return step, fmt.Errorf("it cannot contain %.80s", inner.name)
		case inner.name == "add_header" || inner.name == "more_set_headers" || inner.name == "more_clear_headers":
			step.Edits = append(step.Edits, r.responseEdits(inner)...)
		case harmless.MatchString(inner.name) || inner.name == "access_log":
			r.ignore(inner, "Gatehouse does not have it")
		default:
			action, err := r.action(inner, contentType)
			if err != nil && d.name == "if" {
				err = fmt.Errorf("it contains %.80s: %w", inner.name, err)
			}
			if err != nil {
				return step, err
			}
			step.Actions = append(step.Actions, action)
		}
	}
	return step, nil
}

func (r *snippetReader) condition(args []string) (condition model.Condition, err error) {
	if len(args) == 0 || !strings.HasPrefix(args[0], "(") || !strings.HasSuffix(args[len(args)-1], ")") {
		return condition, errors.New("its condition is not in parentheses")
	}
	words := slices.Clone(args)
	words[0] = words[0][1:]
	if words[0] == "" {
		words = words[1:]
	}
	last := len(words) - 1
	words[last] = strings.TrimSuffix(words[last], ")")
	if words[last] == "" {
		words = words[:last]
	}
	if len(words) != 1 && len(words) != 3 || !strings.HasPrefix(words[0], "$") {
		return condition, errors.New("its condition must test a variable")
	}
	variable, err := parseVariable(words[0][1:], r.defined)
	if err != nil || len(words) == 1 {
		return model.Condition{Variable: variable}, err
	}

	operator, negated := strings.CutPrefix(words[1], "!")
	condition.Negated = negated
	switch operator {
	case "=":
		condition.Variable = variable
		condition.Equals, err = parseTemplate(words[2], r.defined)
		if condition.Equals == nil {
			condition.Equals = model.Literal("")
		}
	case "~":
		condition.Pattern, err = NewPattern(variable, words[2])
	case "~*":
		condition.Pattern, err = NewPattern(variable, "(?i)"+words[2])
	default:
		err = notA(words[1], "an operator")
	}
	return condition, err
}

func (r *snippetReader) action(d directive, contentType string) (action model.Action, err error) {
	switch {
	case d.name == "return" && (len(d.args) == 1 || len(d.args) == 2):
		action.Return, err = r.parseReturn(d.args, contentType)
	case d.name == "internal" && len(d.args) == 0:
		action.Return = &model.Return{Status: http.StatusNotFound}
	case d.name == "rewrite" && (len(d.args) == 2 || len(d.args) == 3):
		action.Rewrite, err = parseRewrite(d.args[0], d.args[1], strings.Join(d.args[2:], ""), r.defined)
	case d.name == "set" && len(d.args) == 2:
		name, nameErr := r.define(d.args[0])
		value, valueErr := parseHeaderTemplateWith(d.args[1], r.defined)
		action.Set = &model.TemplateHeader{Name: name, Value: value}
		err = cmp.Or(nameErr, valueErr)
	case d.name == "break" && len(d.args) == 0:
		action.Break = true
	default:
		err = errors.New("it is not supported, or has the wrong number of arguments")
	}
	return action, err
}

var (
	newVariable = regexp.MustCompile(`^\$[a-zA-Z_]\w*$`)
	// controlVariable matches those through which ingress-nginx chooses the backend.
	controlVariable = regexp.MustCompile(`^(proxy|upstream|limit|balancer)_`)
)

func (r *snippetReader) define(text string) (string, error) {
	name := strings.ToLower(strings.TrimPrefix(text, "$"))
	if !newVariable.MatchString(text) || isPredefined(name) || synonyms[name] != "" || controlVariable.MatchString(name) {
		return "", fmt.Errorf("%.80s cannot be set", text)
	}
	r.defined = append(r.defined, name)
	return name, nil
}

func isURL(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "$scheme")
}

func (r *snippetReader) parseReturn(args []string, contentType string) (*model.Return, error) {
	if len(args) == 1 && isURL(args[0]) {
		args = []string{"302", args[0]}
	}
	status, err := parseNumber(args[0], 200, 599)
	result := &model.Return{Status: status}
	switch {
	case err != nil || len(args) == 1:
	case status/100 == 3:
		result.Text, err = parseHeaderTemplateWith(args[1], r.defined)
	case status != http.StatusNoContent:
		result.ContentType = contentType
		result.Text, err = parseTemplate(args[1], r.defined)
	}
	return result, err
}

// RewriteStep returns the step of a rewrite-target for a path, which is a regular expression.
func RewriteStep(path, target string) (model.Step, error) {
	expression, _ := WithoutLookAhead(path)
	rewrite, err := parseRewrite("(?i)"+expression, target, "break", nil)
	return model.Step{Actions: []model.Action{{Rewrite: rewrite}}}, err
}

func parseRewrite(expression, target, flag string, defined []string) (*model.PathRewrite, error) {
	rewrite := &model.PathRewrite{}
	switch flag {
	case "permanent":
		rewrite.RedirectStatus = http.StatusMovedPermanently
	case "redirect":
		rewrite.RedirectStatus = http.StatusFound
	case "", "last", "break":
		rewrite.Flag = model.RewriteFlag(flag)
		if isURL(target) {
			rewrite.RedirectStatus = http.StatusFound
		}
	default:
		return nil, notA(flag, "last, break, redirect or permanent")
	}
	target, rewrite.DropsQuery = strings.CutSuffix(target, "?")
	path, query, _ := strings.Cut(target, "?")
	var errs [3]error
	rewrite.Pattern, errs[0] = NewPattern("uri", expression)
	rewrite.Path, errs[1] = parseHeaderTemplateWith(path, defined)
	rewrite.Query, errs[2] = parseHeaderTemplateWith(query, defined)
	if rewrite.Path == nil {
		rewrite.Path = model.Literal("")
	}
	return rewrite, cmp.Or(errs[:]...)
}
