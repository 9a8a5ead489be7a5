package envoy

import (
	"fmt"
	"net/netip"
	"strings"

	mutationrulesv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/mutation_rules/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	rbacv3 "github.com/envoyproxy/go-control-plane/envoy/config/rbac/v3"
	rbacfilterv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/rbac/v3"

	"gatehouse.dev/gatehouse/pkg/model"
)

// Envoy takes the client address from the entry of X-Forwarded-For that the outermost trusted hop wrote. It understands only a
// bare IP address there, and for anything else it silently uses the address of the load balancer.
const forwardedFor = "x-forwarded-for"

// forwardedForms are the other forms that load balancers write, in the order in which they are unwrapped. Each captures the address.
// They are separate expressions, because Envoy's CEL limits the size of one.
var forwardedForms = []string{
	`\[([0-z.]+)\](?::\d+)?`, // [2001:db8::1] and [2001:db8::1]:443
	`::ffff:([\d.]+)`,        // ::ffff:192.0.2.1
	`([\d.]+):\d+`,           // 192.0.2.1:443
}

// maxForwardedEntries is the number of entries beyond which Envoy does not look for one outside the trusted ranges.
const maxForwardedEntries = 20

// ipv4Mapped addresses are IPv6 to Envoy, so no IPv4 range would match one that is written in hexadecimal.
var ipv4Mapped = netip.MustParsePrefix("::ffff:0:0/96")

// unwrapForwardedFor returns the early header mutations that reduce the client's entry to a bare address.
func unwrapForwardedFor(trustedHops uint32) (mutations []*mutationrulesv3.HeaderMutation) {
	for _, form := range forwardedForms {
		// \C is any byte, because the entries on the left are the client's own. Without a match, the header stays as it is.
		pattern := fmt.Sprintf(`^(\C*,)? *%s *((?:,[ \--~]*){%d})$`, form, trustedHops-1)
		value := fmt.Sprintf(`%%CEL(re.extract(request.headers['%s'], r'%s', r'\1\2\3'))%%`, forwardedFor, pattern)
		mutations = append(mutations, &mutationrulesv3.HeaderMutation{Action: &mutationrulesv3.HeaderMutation_Append{
			Append: &corev3.HeaderValueOption{
				Header:       &corev3.HeaderValue{Key: forwardedFor, Value: value},
				AppendAction: corev3.HeaderValueOption_OVERWRITE_IF_EXISTS,
			},
		}})
	}
	return mutations
}

// requireClientAddress returns a filter that denies a request whose X-Forwarded-For has no address where the client's should be.
// Envoy has appended the source of the connection by then, so a request that came without the header has exactly one entry.
func requireClientAddress(port model.Port) *rbacfilterv3.RBAC {
	matches := func(format string, args ...any) *rbacv3.Principal {
		header := headerMatcher(model.Field{Name: forwardedFor, Text: model.Text{Kind: model.Regex, Value: fmt.Sprintf(format, args...)}})
		return &rbacv3.Principal{Identifier: &rbacv3.Principal_Header{Header: header}}
	}
	understood := matches(`[^,]*|(?:\C*,)? *(?:%s) *(?:,[^,]*){%d}`, ipAddressPattern(), port.TrustedHops)
	if skipsTrustedEntries(port) {
		// If Envoy gives up on the header, the client address is that of the load balancer.
		understood = oneOf([]*rbacv3.Principal{
			addressPrincipal(&model.AddressRules{Deny: port.TrustedRanges}),
			allOf([]*rbacv3.Principal{matches(`(?: *(?:%s) *(?:,|$))*`, ipAddressPattern()), matches(`[^,]*(?:,[^,]*){0,%d}`, maxForwardedEntries)}),
		})
	}
	return &rbacfilterv3.RBAC{Rules: allowOnly(allOf([]*rbacv3.Principal{
		understood,
		addressPrincipal(&model.AddressRules{Deny: []netip.Prefix{ipv4Mapped}}),
	}))}
}

// ipAddressPattern returns a regular expression that matches only valid IPv4 and IPv6 addresses.
func ipAddressPattern() string {
	const octet = `(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	const group = `[0-9a-fA-F]{1,4}`
	forms := []string{octet + `(?:\.` + octet + `){3}`, group + `(?::` + group + `){7}`}
	upTo := func(groups int) string {
		if groups == 0 {
			return ""
		}
		return fmt.Sprintf(`(?:%[1]s(?::%[1]s){0,%[2]d})?`, group, groups-1)
	}
	// "::" stands for at least one of the eight groups.
	for before := range 8 {
		forms = append(forms, upTo(before)+"::"+upTo(7-before))
	}
	return strings.Join(forms, "|")
}
