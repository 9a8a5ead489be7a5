package envoy

import (
	"fmt"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"

	"gatehouse.dev/gatehouse/pkg/model"
)

// The value of a sticky cookie is the start of the ID of the client's first request, which is a random UUID. That request is hashed
// by the same text, so it reaches the same backend and endpoint as the later ones.
//
// Envoy can generate such a cookie itself, but only after it has chosen among weighted backends. It also derives the value from the
// connection, which many clients share behind a load balancer.

// stickyValueLength ends before the character of a request's ID that tracing changes.
const stickyValueLength = 13

func stickyHashPolicy(cookie string) []*routev3.RouteAction_HashPolicy {
	return []*routev3.RouteAction_HashPolicy{
		{
			PolicySpecifier: &routev3.RouteAction_HashPolicy_Cookie_{Cookie: &routev3.RouteAction_HashPolicy_Cookie{Name: cookie}},
			Terminal:        true,
		},
		{PolicySpecifier: &routev3.RouteAction_HashPolicy_Header_{Header: &routev3.RouteAction_HashPolicy_Header{
			HeaderName: "x-request-id",
			RegexRewrite: &matcherv3.RegexMatchAndSubstitute{
				Pattern:      &matcherv3.RegexMatcher{Regex: fmt.Sprintf(`^(.{%d}).*`, stickyValueLength)},
				Substitution: `\1`,
			},
		}}},
	}
}

// hasCookie matches the requests in which the cookie has a value.
func hasCookie(name string) *routev3.CookieMatcher {
	return &routev3.CookieMatcher{Name: name, StringMatch: stringMatcher(model.Text{Kind: model.Regex, Value: `\C+`})}
}

// setStickyCookie returns the response header that issues the cookie.
func setStickyCookie(hash *model.Hash, protocol model.Protocol) *corev3.HeaderValueOption {
	issue := hash.Issue
	var attributes string
	add := func(present bool, attribute string) {
		if present {
			attributes += "; " + attribute
		}
	}
	add(issue.Path != "", "Path="+issue.Path)
	add(issue.Domain != "", "Domain="+issue.Domain)
	add(issue.MaxAge > 0, fmt.Sprint("Max-Age=", int64(issue.MaxAge/time.Second)))
	add(issue.SameSite != "", "SameSite="+issue.SameSite)
	add(issue.Secure == nil && protocol == model.TLS || issue.Secure != nil && *issue.Secure, "Secure")
	add(issue.HTTPOnly, "HttpOnly")
	value := fmt.Sprintf("%s=%%REQ(x-request-id):%d%%%s", escapeFormat(hash.Cookie), stickyValueLength, escapeFormat(attributes))
	return &corev3.HeaderValueOption{Header: &corev3.HeaderValue{Key: "set-cookie", Value: value}}
}
