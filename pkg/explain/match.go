package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/model"
)

// firstMatch returns the index of the route that gets the request, or -1.
func (r *request) firstMatch(host model.Host) int {
	return slices.IndexFunc(host.Routes, func(route model.Route) bool { return len(r.unmetConditions(route)) == 0 })
}

// matchedPath returns the path condition, of the route or of its canonical twin, that the request meets.
func (r *request) matchedPath(route model.Route) (model.Text, bool) {
	if textMatches(route.Match.Path, r.path) {
		return route.Match.Path, true
	}
	if twin, found := route.CanonicalTwin(); found {
		return twin.Match.Path, textMatches(twin.Match.Path, r.path)
	}
	return model.Text{}, false
}

// unmetConditions describes each of the route's conditions that the request does not meet, starting with the path.
// It returns none for a preflight request that announces a request for the route.
func (r *request) unmetConditions(route model.Route) []string {
	if r.isPreflight() && slices.ContainsFunc(route.Variants(), func(v model.Route) bool { return len(r.unmetOwnConditions(v)) == 0 }) {
		return nil
	}
	return r.unmetOwnConditions(route)
}

func (r *request) unmetOwnConditions(route model.Route) (unmet []string) {
	match := route.Match
	if _, matches := r.matchedPath(route); !matches {
		unmet = append(unmet, "a path "+describeText(match.Path))
	}
	if match.Except != "" && textMatches(model.Text{Kind: model.Regex, Value: match.Except}, withQuery(r.path, r.query)) {
		unmet = append(unmet, "a path that does not match "+match.Except)
	}
	if route.Rule.GRPC && !r.isGRPC() {
		unmet = append(unmet, "the content type application/grpc")
	}
	if match.Method != "" && match.Method != r.method {
		unmet = append(unmet, "the method "+match.Method)
	}
	for _, field := range match.Headers {
		if !slices.ContainsFunc(r.header.Values(field.Name), func(value string) bool { return textMatches(field.Text, value) }) {
			unmet = append(unmet, "the header "+field.Name+" "+describeText(field.Text))
		}
	}
	for _, field := range match.Queries {
		if value, found := r.parameter(field.Name); !found || !textMatches(field.Text, value) {
			unmet = append(unmet, "the query parameter "+field.Name+" "+describeText(field.Text))
		}
	}
	return unmet
}

func textMatches(text model.Text, value string) bool {
	switch text.Kind {
	case model.Regex:
		// Envoy matches bytes, so each byte becomes one character. Translation has already validated the expression.
		characters := make([]rune, len(value))
		for i, b := range []byte(value) {
			characters[i] = rune(b)
		}
		expression := regexp.MustCompile(text.Value)
		expression.Longest()
		found := expression.FindStringIndex(string(characters))
		return found != nil && found[1]-found[0] == len(string(characters))
	case model.Prefix:
		return strings.HasPrefix(value+"/", text.Value+"/")
	case model.StringPrefix:
		return strings.HasPrefix(value, text.Value)
	case model.FoldedPrefix:
		return strings.HasPrefix(strings.ToLower(value), strings.ToLower(text.Value))
	}
	return value == text.Value
}

func describeText(text model.Text) string {
	switch text.Kind {
	case model.Regex:
		return "matching " + text.Value
	case model.Prefix:
		return "under " + cmp.Or(text.Value, "/")
	case model.StringPrefix:
		return "starting with " + text.Value
	case model.FoldedPrefix:
		return "starting, in any letter case, with " + text.Value
	}
	return "equal to " + text.Value
}

// specificity scores the most specific pattern that matches the host name. It returns 0 if none matches.
func specificity(name string, patterns ...string) (best int) {
	for _, pattern := range patterns {
		suffix, wild := strings.CutPrefix(pattern, "*")
		switch {
		case pattern == model.AnyHost:
			best = max(best, 1)
		case pattern == name:
			return len(name) + 2
		case wild && len(name) > len(suffix) && strings.HasSuffix(name, suffix):
			best = max(best, len(pattern))
		}
	}
	return best
}

// mostSpecific returns the candidate whose patterns match the host name most specifically, or nil if none matches.
func mostSpecific[T any](name string, candidates []T, patterns func(T) []string) (found *T) {
	best := 0
	for i, candidate := range candidates {
		if score := specificity(name, patterns(candidate)...); score > best {
			best = score
			found = &candidates[i]
		}
	}
	return found
}
