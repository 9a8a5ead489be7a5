package envoy

import (
	"slices"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/proto"

	"gatehouse.dev/gatehouse/pkg/model"
)

// A variant is a copy of a route that precedes it, and forwards some of its requests differently. It has the same name and
// policies. Its match has one more condition, of a type that no user's match has.

var isUpgrade = &routev3.HeaderMatcher{Name: "upgrade", HeaderMatchSpecifier: &routev3.HeaderMatcher_PresentMatch{PresentMatch: true}}

// encodeWithVariants returns the encoded variants of a route, followed by the route.
func (b *builder) encodeWithVariants(route model.Route, port model.Port) (encoded []byte) {
	if rule := route.Rule.ForUpgrades(); rule != nil {
		variant := b.route(model.Route{Match: route.Match, Rule: rule}, port)
		variant.Match = proto.CloneOf(variant.GetMatch())
		variant.Match.Headers = append(variant.Match.Headers, isUpgrade)
		encoded = b.encode(variant)
	}
	return append(encoded, b.encode(b.route(route, port))...)
}

// withoutVariantCondition returns the match of the route that a variant belongs to, and any other match as it is.
func withoutVariantCondition(match *routev3.RouteMatch) *routev3.RouteMatch {
	if !slices.ContainsFunc(match.GetHeaders(), (*routev3.HeaderMatcher).GetPresentMatch) {
		return match
	}
	plain := proto.CloneOf(match)
	plain.Headers = slices.DeleteFunc(plain.Headers, (*routev3.HeaderMatcher).GetPresentMatch)
	return plain
}
