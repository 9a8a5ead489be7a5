package envoy

import (
	"math"
	"slices"

	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/proto"

	"gatehouse.dev/gatehouse/pkg/model"
)

// upgradeConditions match an upgrade request without a body. Envoy forwards what follows such a request only after the backend
// has switched protocols. No user's match has conditions of these types.
var upgradeConditions = []*routev3.HeaderMatcher{
	{Name: "upgrade", HeaderMatchSpecifier: &routev3.HeaderMatcher_PresentMatch{PresentMatch: true}},
	{Name: "transfer-encoding", HeaderMatchSpecifier: &routev3.HeaderMatcher_PresentMatch{PresentMatch: false}},
	{
		Name:                      "content-length",
		HeaderMatchSpecifier:      &routev3.HeaderMatcher_RangeMatch{RangeMatch: &typev3.Int64Range{Start: 1, End: math.MaxInt64}},
		TreatMissingHeaderAsEmpty: true,
		InvertMatch:               true,
	},
}

// grpcStreamConditions match a gRPC call over HTTP/2 that does not state its length. gRPC-Web has no streams from clients.
var grpcStreamConditions = []*routev3.HeaderMatcher{
	{Name: "content-type", HeaderMatchSpecifier: hasPrefix("application/grpc")},
	{Name: "content-type", HeaderMatchSpecifier: hasPrefix("application/grpc-"), InvertMatch: true},
	{Name: "content-length", HeaderMatchSpecifier: &routev3.HeaderMatcher_PresentMatch{PresentMatch: false}},
	{Name: "transfer-encoding", HeaderMatchSpecifier: &routev3.HeaderMatcher_PresentMatch{PresentMatch: false}},
}

func hasPrefix(prefix string) *routev3.HeaderMatcher_StringMatch {
	return &routev3.HeaderMatcher_StringMatch{StringMatch: &matcherv3.StringMatcher{MatchPattern: &matcherv3.StringMatcher_Prefix{Prefix: prefix}}}
}

// encodeWithVariants returns all the Envoy routes that stand for one route of the model. They have the same name and access
// policy. If upgrade requests or gRPC streams need other settings, a copy for them precedes each.
func (b *builder) encodeWithVariants(route model.Route, on httpServer) (encoded []byte) {
	forUpgrades := route.Rule.ForUpgrades()
	forStreams := route.Rule.ForGRPCStreams()
	for _, variant := range route.Variants() {
		build := func(rule *model.Rule, conditions []*routev3.HeaderMatcher) *routev3.Route {
			built := b.route(model.Route{Match: variant.Match, Rule: rule}, on)
			built.Match.Headers = append(built.Match.Headers, conditions...)
			return built
		}
		if forUpgrades != nil {
			encoded = append(encoded, b.encode(build(forUpgrades, upgradeConditions))...)
		}
		if forStreams != nil {
			encoded = append(encoded, b.encodeWithCookie(build(forStreams, grpcStreamConditions), route.Rule, on)...)
		}
		encoded = append(encoded, b.encodeWithCookie(build(route.Rule, nil), route.Rule, on)...)
	}
	return encoded
}

// encodeWithCookie makes the route issue its rule's sticky cookie, if it has one. A copy for the requests that have it comes first.
func (b *builder) encodeWithCookie(built *routev3.Route, rule *model.Rule, on httpServer) (encoded []byte) {
	if rule.IssuesCookie() {
		withCookie := proto.CloneOf(built)
		withCookie.Match.Cookies = []*routev3.CookieMatcher{hasCookie(rule.Hash.Cookie)}
		encoded = b.encode(withCookie)
		built.ResponseHeadersToAdd = append(built.ResponseHeadersToAdd, setStickyCookie(rule.Hash, on.port.Protocol))
	}
	return append(encoded, b.encode(built)...)
}

// withoutVariantCondition returns a match without the conditions for upgrade requests, gRPC streams, sticky cookies and exempt paths.
func withoutVariantCondition(match *routev3.RouteMatch) *routev3.RouteMatch {
	isVariantCondition := func(header *routev3.HeaderMatcher) bool {
		return header.GetStringMatch() == nil || header.GetStringMatch().GetPrefix() != "" || header.GetName() == ":path"
	}
	if len(match.GetCookies()) == 0 && !slices.ContainsFunc(match.GetHeaders(), isVariantCondition) {
		return match
	}
	plain := proto.CloneOf(match)
	plain.Headers = slices.DeleteFunc(plain.Headers, isVariantCondition)
	plain.Cookies = nil
	return plain
}
