//go:build envoy

package envoy_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestFormsOfForwardedFor(t *testing.T) {
	const ranges = `[198.51.100.0/24, "2001:db8::/32"]`
	inRanges := []string{
		"198.51.100.7", "198.51.100.7:50123", "::ffff:198.51.100.7", "[::ffff:198.51.100.7]:443",
		"2001:db8::1", "2001:DB8:0:0:0:0:0:1", "[2001:db8::1]", "[2001:db8::1]:443",
		"192.0.2.1, 198.51.100.7:50123", "\xff:1,[198.51.100.7]",
	}
	outside := []string{"192.0.2.1", "192.0.2.1:50123", "[2001:db9::]:443", "::1", "198.51.100.7:1, 192.0.2.1:1", "\xff, 192.0.2.1"}
	unusable := []string{
		"unknown", "_hidden", "198.51.100.7:", "198.51.100", "198.51.100.256", "198.051.100.7", "198.51.100.7 x", "192.0.2.1,",
		"2001:db8::1%eth0", "2001:db8::1::2", "2001:db8:1:2:3:4:5:6:7", "2001:db8:1:2:3:4::5:6", "::ffff:c633:6407", `"198.51.100.7"`,
	}
	for _, hops := range []int{1, 2, 16} {
		t.Run(fmt.Sprint(hops, " hops"), func(t *testing.T) {
			r, _ := withPolicies(t, policy("balancer", onGateway, fmt.Sprintf(`clientAddress: {trustedHops: %d}`, hops))+
				policy("allow", onRuleA, `addressRules: {allow: `+ranges+`}`)+policy("deny", onShop, `addressRules: {deny: `+ranges+`}`))
			check := func(entries []string, withAllowList, withDenyList int) {
				for _, entry := range entries {
					header := from(entry + strings.Repeat(", [fd00::1]:80", hops-1))
					r.want(withAllowList, "/a", header)
					r.want(withDenyList, "/b", header)
					r.want(200, "/other", header)
				}
			}
			check(inRanges, 200, 403)
			check(outside, 403, 200)
			check(unusable, 403, 403)
			r.want(200, "/b")
			if hops > 1 {
				r.want(403, "/b", from("192.0.2.1"))
			}
		})
	}
}

func TestAGatewaysAddressRulesNeedAUsableForwardedFor(t *testing.T) {
	r, _ := withPolicies(t, policy("p", onGateway, `clientAddress: {trustedHops: 1}, addressRules: {deny: [198.51.100.0/24]}`)+
		policy("tenant", onShop, `addressRules: {deny: [203.0.113.0/24]}`))
	for _, path := range []string{"/a", "/other"} {
		r.want(403, path, from("198.51.100.7:50123"))
		r.want(403, path, from("unknown"))
		r.want(200, path, from("192.0.2.1:50123"))
	}
}

func TestARateLimitByAddressIgnoresThePort(t *testing.T) {
	r, _ := withPolicies(t, behindABalancer+policy("p", onShop, `rateLimits: [{requests: 1, per: Hour, by: ClientAddress}]`))
	r.want(200, "/a", from("192.0.2.1:1"))
	r.want(429, "/a", from("192.0.2.1:2"))
	r.want(200, "/a", from("192.0.2.2:1"))
}
