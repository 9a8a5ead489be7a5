package nginx

import (
	"errors"
	"regexp"
	"strings"

	"gatehouse.dev/gatehouse/pkg/model"
)

// headersOf returns the names and the values that a directive has, or why it must be ignored.
func headersOf(d directive) ([]model.Header, error) {
	switch {
	case strings.HasPrefix(d.name, "more_"):
		var headers []model.Header
		for _, arg := range d.args {
			name, value, _ := strings.Cut(arg, ":")
			if strings.HasPrefix(name, "-") || strings.HasSuffix(name, "*") {
				return nil, errors.New("options and wildcards are not supported")
			}
			if strings.HasPrefix(d.name, "more_clear") {
				value = ""
			}
			headers = append(headers, model.Header{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)})
		}
		return headers, nil
	case d.name == "proxy_hide_header" && len(d.args) == 1:
		return []model.Header{{Name: d.args[0]}}, nil
	case d.name != "proxy_hide_header" && len(d.args) == 2, d.name == "add_header" && len(d.args) == 3 && d.args[2] == "always":
		return []model.Header{{Name: d.args[0], Value: d.args[1]}}, nil
	}
	return nil, errors.New("it has the wrong number of arguments")
}

// lineBreak matches where a long value, such as a content security policy, goes on in the next line.
var lineBreak = regexp.MustCompile(`[ \t]*\r?\n\s*`)

// requestHeaders removes a header whose value cannot be computed, because a backend might trust the client's own.
func (r *snippetReader) requestHeaders(d directive) (headers []model.TemplateHeader) {
	given, err := headersOf(d)
	if err != nil {
		r.ignore(d, err.Error())
	}
	for _, header := range given {
		if isFraming(header.Name) {
			continue // Envoy sets these as they are needed, also for WebSockets.
		}
		name, err := parseHeaderName(header.Name)
		if err != nil {
			r.ignore(d, err.Error())
			continue
		}
		value, err := parseHeaderTemplateWith(lineBreak.ReplaceAllString(header.Value, " "), r.defined)
		if err != nil {
			r.config.report(r.key, Unsupported, "The header %s is left out: %v", name, err)
		}
		headers = append(headers, model.TemplateHeader{Name: name, Value: value})
	}
	return headers
}

func (r *snippetReader) responseEdits(d directive) (edits []model.ResponseEdit) {
	kind := model.EditSet
	if d.name == "add_header" {
		kind = map[int]model.EditKind{2: model.EditAdd, 3: model.EditAddAlways}[len(d.args)]
	}
	for _, header := range r.requestHeaders(d) {
		edits = append(edits, model.ResponseEdit{Kind: kind, TemplateHeader: header})
	}
	return edits
}
