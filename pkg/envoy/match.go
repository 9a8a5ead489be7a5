package envoy

import (
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

func routeMatch(route model.Route) *routev3.RouteMatch {
	match := route.Match
	built := &routev3.RouteMatch{}
	switch path := match.Path; {
	case path.Kind == model.Exact:
		built.PathSpecifier = &routev3.RouteMatch_Path{Path: path.Value}
	case path.Kind == model.Regex:
		built.PathSpecifier = &routev3.RouteMatch_SafeRegex{SafeRegex: &matcherv3.RegexMatcher{Regex: path.Value}}
	case path.Kind == model.StringPrefix:
		built.PathSpecifier = &routev3.RouteMatch_Prefix{Prefix: path.Value}
	case path.Kind == model.FoldedPrefix:
		built.PathSpecifier = &routev3.RouteMatch_Prefix{Prefix: path.Value}
		built.CaseSensitive = wrapperspb.Bool(false)
	case path.Value == "":
		built.PathSpecifier = matchAll.GetPathSpecifier()
	default:
		built.PathSpecifier = &routev3.RouteMatch_PathSeparatedPrefix{PathSeparatedPrefix: path.Value}
	}
	if match.Except != "" {
		except := headerMatcher(model.Field{Name: ":path", Text: model.Text{Kind: model.Regex, Value: match.Except}})
		except.InvertMatch = true
		built.Headers = append(built.Headers, except)
	}
	if route.Rule.GRPC {
		built.Grpc = &routev3.RouteMatch_GrpcRouteMatchOptions{}
	}
	if match.Method != "" {
		built.Headers = append(built.Headers, headerEquals(":method", match.Method))
	}
	for _, header := range match.Headers {
		if header.Name == "host" {
			header.Name = ":authority"
		}
		built.Headers = append(built.Headers, headerMatcher(header))
	}
	for _, query := range match.Queries {
		built.QueryParameters = append(built.QueryParameters, &routev3.QueryParameterMatcher{
			Name:                         query.Name,
			QueryParameterMatchSpecifier: &routev3.QueryParameterMatcher_StringMatch{StringMatch: stringMatcher(query.Text)},
		})
	}
	return built
}

func headerEquals(name, value string) *routev3.HeaderMatcher {
	return headerMatcher(model.Field{Name: name, Text: model.Text{Value: value}})
}

func headerMatcher(header model.Field) *routev3.HeaderMatcher {
	return &routev3.HeaderMatcher{Name: header.Name, HeaderMatchSpecifier: &routev3.HeaderMatcher_StringMatch{StringMatch: stringMatcher(header.Text)}}
}

func stringMatcher(text model.Text) *matcherv3.StringMatcher {
	if text.Kind == model.Regex {
		return &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_SafeRegex{SafeRegex: &matcherv3.RegexMatcher{Regex: text.Value}}}
	}
	return &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_Exact{Exact: text.Value}}
}
