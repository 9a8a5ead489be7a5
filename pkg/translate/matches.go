package translate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/internal/re2"
	"gatehouse.dev/gatehouse/pkg/model"
)

var pathPattern = regexp.MustCompile(`^/([-A-Za-z0-9/._~!$&'()*+,;=:@]|%[0-9a-fA-F]{2})*$`)

// matchRank orders matches by Gateway API's precedence. Ranks are compared element by element, and the greater is tried first.
type matchRank [6]int

// These describe what each element of a rank measures.
var (
	httpRankCriteria = [len(matchRank{})]string{
		"", "a more specific type of path match", "a longer path", "a method match", "more header matches", "more query parameter matches",
	}
	grpcRankCriteria = [len(matchRank{})]string{
		"the precedence of a GRPCRoute over an HTTPRoute", "a longer service name", "a longer method name", "more header matches",
	}
)

// httpMatches returns the valid matches, and the error of the first invalid one.
func httpMatches(specs []gatewayv1.HTTPRouteMatch) (matches []routeMatch, firstErr error) {
	if len(specs) == 0 {
		specs = make([]gatewayv1.HTTPRouteMatch, 1)
	}
	for _, spec := range specs {
		m := &model.Match{Method: string(ptr.Deref(spec.Method, ""))}
		var err error
		m.Path, err = pathMatch(ptr.Deref(spec.Path, gatewayv1.HTTPPathMatch{}))
		for _, header := range spec.Headers {
			err = cmp.Or(err, addField(&m.Headers, strings.ToLower(string(header.Name)), header.Type, header.Value))
		}
		for _, query := range spec.QueryParams {
			err = cmp.Or(err, addField(&m.Queries, string(query.Name), query.Type, query.Value))
		}
		firstErr = cmp.Or(firstErr, err)
		if err == nil {
			rank := matchRank{0, -int(m.Path.Kind), len(m.Path.Value), min(len(m.Method), 1), len(m.Headers), len(m.Queries)}
			matches = append(matches, routeMatch{Route: model.Route{Match: m}, rank: rank})
		}
	}
	return matches, firstErr
}

func pathMatch(spec gatewayv1.HTTPPathMatch) (model.Text, error) {
	kind := ptr.Deref(spec.Type, gatewayv1.PathMatchPathPrefix)
	value := ptr.Deref(spec.Value, "/")
	if kind != gatewayv1.PathMatchRegularExpression && !pathPattern.MatchString(value) {
		return model.Text{}, fmt.Errorf("%q is not an absolute path", value)
	}
	if kind == gatewayv1.PathMatchPathPrefix {
		return model.Text{Kind: model.Prefix, Value: strings.TrimRight(value, "/")}, nil
	}
	return textMatch(&kind, value)
}

// addField ignores a duplicate name, as Gateway API requires.
func addField[T ~string](fields *[]model.Field, name string, kind *T, value string) error {
	if slices.ContainsFunc(*fields, func(f model.Field) bool { return f.Name == name }) {
		return nil
	}
	condition, err := textMatch(kind, value)
	*fields = append(*fields, model.Field{Name: name, Text: condition})
	return cmp.Or(checkHeaderName(name), err)
}

// textMatch translates any of Gateway API's match types, which all have the values Exact and RegularExpression.
func textMatch[T ~string](kind *T, value string) (model.Text, error) {
	switch ptr.Deref(kind, "Exact") {
	case "Exact":
		return model.Text{Kind: model.Exact, Value: value}, nil
	case "RegularExpression":
		return model.Text{Kind: model.Regex, Value: value}, re2.Check(value)
	}
	return model.Text{}, fmt.Errorf("match type %s is not supported", *kind)
}

func grpcMatches(specs []gatewayv1.GRPCRouteMatch) (matches []routeMatch, firstErr error) {
	if len(specs) == 0 {
		specs = make([]gatewayv1.GRPCRouteMatch, 1)
	}
	for _, spec := range specs {
		method := ptr.Deref(spec.Method, gatewayv1.GRPCMethodMatch{})
		service := ptr.Deref(method.Service, "")
		name := ptr.Deref(method.Method, "")
		m := &model.Match{}
		var err error
		m.Path, err = methodMatch(method.Type, service, name)
		for _, header := range spec.Headers {
			err = cmp.Or(err, addField(&m.Headers, strings.ToLower(string(header.Name)), header.Type, header.Value))
		}
		firstErr = cmp.Or(firstErr, err)
		if err == nil {
			// gRPC matches rank above HTTP matches, which would otherwise take gRPC requests too.
			rank := matchRank{1, len(service), len(name), len(m.Headers)}
			matches = append(matches, routeMatch{Route: model.Route{Match: m}, rank: rank})
		}
	}
	return matches, firstErr
}

func methodMatch(kind *gatewayv1.GRPCMethodMatchType, service, method string) (model.Text, error) {
	const anyName = `[^/]+`
	if ptr.Deref(kind, gatewayv1.GRPCMethodMatchExact) != gatewayv1.GRPCMethodMatchExact {
		service = cmp.Or(service, anyName)
		method = cmp.Or(method, anyName)
		// Each part is also checked alone, because an unbalanced parenthesis in one could close the group of the other.
		path, err := textMatch(kind, fmt.Sprintf("/(?:%s)/(?:%s)", unanchored(service), unanchored(method)))
		return path, cmp.Or(re2.Check(service), re2.Check(method), err)
	}
	switch {
	case method == "":
		return pathMatch(gatewayv1.HTTPPathMatch{Value: new("/" + service)})
	case service == "":
		return model.Text{Kind: model.Regex, Value: "/" + anyName + "/" + regexp.QuoteMeta(method)}, nil
	}
	return pathMatch(gatewayv1.HTTPPathMatch{Type: new(gatewayv1.PathMatchExact), Value: new("/" + service + "/" + method)})
}

// unanchored removes the outer anchors, which could never match in the middle of a path.
func unanchored(regex string) string {
	if !strings.HasSuffix(regex, `\$`) {
		regex = strings.TrimSuffix(regex, "$")
	}
	return strings.TrimPrefix(regex, "^")
}
