package envoy

import (
	"math"
	"slices"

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

// encodeWithVariants returns all the Envoy routes that stand for one route of the model. They have the same name and access
// policy. If upgrade requests need other settings, a copy for them precedes each. So does one for the requests that already have
// a sticky cookie.
func (b *builder) encodeWithVariants(route model.Route, on httpServer) (encoded []byte) {
	forUpgrades := route.Rule.ForUpgrades()
	for _, variant := range route.Variants() {
		if forUpgrades != nil {
			built := b.route(model.Route{Match: variant.Match, Rule: forUpgrades}, on)
			built.Match.Headers = append(built.Match.Headers, upgradeConditions...)
			encoded = append(encoded, b.encode(built)...)
		}
		built := b.route(variant, on)
		if route.Rule.IssuesCookie() {
			withCookie := proto.CloneOf(built)
			withCookie.Match.Cookies = []*routev3.CookieMatcher{hasCookie(route.Rule.Hash.Cookie)}
			encoded = append(encoded, b.encode(withCookie)...)
			built.ResponseHeadersToAdd = append(built.ResponseHeadersToAdd, setStickyCookie(route.Rule.Hash, on.port.Protocol))
		}
		encoded = append(encoded, b.encode(built)...)
	}
	return encoded
}

// withoutVariantCondition returns a match without the conditions for upgrade requests and sticky cookies.
func withoutVariantCondition(match *routev3.RouteMatch) *routev3.RouteMatch {
	isForUpgrades := func(header *routev3.HeaderMatcher) bool { return header.GetStringMatch() == nil }
	if len(match.GetCookies()) == 0 && !slices.ContainsFunc(match.GetHeaders(), isForUpgrades) {
		return match
	}
	plain := proto.CloneOf(match)
	plain.Headers = slices.DeleteFunc(plain.Headers, isForUpgrades)
	plain.Cookies = nil
	return plain
}
