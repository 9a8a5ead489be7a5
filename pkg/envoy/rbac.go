package envoy

import (
	"net/netip"
	"strconv"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	rbacv3 "github.com/envoyproxy/go-control-plane/envoy/config/rbac/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// allowOnly returns RBAC rules that deny everyone except the principal.
func allowOnly(principal *rbacv3.Principal) *rbacv3.RBAC {
	return &rbacv3.RBAC{Action: rbacv3.RBAC_ALLOW, Policies: map[string]*rbacv3.Policy{"admit": {
		Permissions: []*rbacv3.Permission{{Rule: &rbacv3.Permission_Any{Any: true}}},
		Principals:  []*rbacv3.Principal{principal},
	}}}
}

func allOf(principals []*rbacv3.Principal) *rbacv3.Principal {
	return &rbacv3.Principal{Identifier: &rbacv3.Principal_AndIds{AndIds: &rbacv3.Principal_Set{Ids: principals}}}
}

func oneOf(principals []*rbacv3.Principal) *rbacv3.Principal {
	return &rbacv3.Principal{Identifier: &rbacv3.Principal_OrIds{OrIds: &rbacv3.Principal_Set{Ids: principals}}}
}

func addressPrincipal(all ...*model.AddressRules) *rbacv3.Principal {
	var conditions []*rbacv3.Principal
	for _, rules := range all {
		if len(rules.Allow) > 0 {
			conditions = append(conditions, remoteIPIn(rules.Allow))
		}
		if len(rules.Deny) > 0 {
			conditions = append(conditions, &rbacv3.Principal{Identifier: &rbacv3.Principal_NotId{NotId: remoteIPIn(rules.Deny)}})
		}
	}
	return allOf(conditions)
}

// remoteIPIn matches the client address that Envoy derives from the PROXY protocol and the trusted hops.
func remoteIPIn(ranges []netip.Prefix) *rbacv3.Principal {
	var principals []*rbacv3.Principal
	for _, r := range ranges {
		principals = append(principals, &rbacv3.Principal{Identifier: &rbacv3.Principal_RemoteIp{
			RemoteIp: &corev3.CidrRange{AddressPrefix: r.Addr().String(), PrefixLen: wrapperspb.UInt32(uint32(r.Bits()))},
		}})
	}
	return oneOf(principals)
}

func claimsPrincipal(scope string, claims []model.RequiredClaim) *rbacv3.Principal {
	var conditions []*rbacv3.Principal
	for _, claim := range claims {
		var alternatives []*rbacv3.Principal
		for _, value := range valueMatchers(claim.Values) {
			alternatives = append(alternatives, metadataPrincipal(jwtFilter, append([]string{scope}, claim.Path...), value))
		}
		conditions = append(conditions, oneOf(alternatives))
	}
	return allOf(conditions)
}

func metadataPrincipal(namespace string, keys []string, value *matcherv3.ValueMatcher) *rbacv3.Principal {
	matcher := &matcherv3.MetadataMatcher{Filter: namespace, Value: value}
	for _, key := range keys {
		matcher.Path = append(matcher.Path, &matcherv3.MetadataMatcher_PathSegment{Segment: &matcherv3.MetadataMatcher_PathSegment_Key{Key: key}})
	}
	return &rbacv3.Principal{Identifier: &rbacv3.Principal_SourcedMetadata{SourcedMetadata: &rbacv3.SourcedMetadata{MetadataMatcher: matcher}}}
}

func valueMatchers(values []string) (matchers []*matcherv3.ValueMatcher) {
	if len(values) == 0 {
		matchers = append(matchers, &matcherv3.ValueMatcher{MatchPattern: &matcherv3.ValueMatcher_PresentMatch{PresentMatch: true}})
	}
	for _, value := range values {
		matchers = append(matchers, &matcherv3.ValueMatcher{MatchPattern: &matcherv3.ValueMatcher_StringMatch{StringMatch: stringMatcher(model.Text{Value: value})}})
		if truth := value == "true"; value == strconv.FormatBool(truth) {
			matchers = append(matchers, &matcherv3.ValueMatcher{MatchPattern: &matcherv3.ValueMatcher_BoolMatch{BoolMatch: truth}})
		}
	}
	for _, scalar := range matchers {
		matchers = append(matchers, &matcherv3.ValueMatcher{MatchPattern: &matcherv3.ValueMatcher_ListMatch{
			ListMatch: &matcherv3.ListMatcher{MatchPattern: &matcherv3.ListMatcher_OneOf{OneOf: scalar}},
		}})
	}
	return matchers
}
