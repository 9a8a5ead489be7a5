//go:build envoy

package envoy_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/test/objects"
)

var behindABalancer = policy("balancer", onGateway, `clientAddress: {trustedHops: 1}`)

func from(address string) string { return "X-Forwarded-For: " + address }

func TestARateLimitForARoute(t *testing.T) {
	r, _ := withPolicies(t, policy("p", onShop, `rateLimits: [{requests: 3, per: Hour}]`))
	for _, path := range []string{"/a", "/also-a", "/b"} {
		r.want(200, path)
	}
	// At three requests an hour, the next token is available after 20 minutes.
	if after, err := strconv.Atoi(r.want(429, "/a").header.Get("Retry-After")); err != nil || after < 1100 || after > 1200 {
		t.Errorf("Retry-After is %d: %v", after, err)
	}
	r.want(200, "/other")
}

func TestARateLimitForEachClientAddress(t *testing.T) {
	r, _ := withPolicies(t, behindABalancer+policy("p", onShop, `rateLimits: [{requests: 1, per: Hour, by: ClientAddress}]`))
	r.want(200, "/a", from("192.0.2.1"))
	r.want(429, "/a", from("192.0.2.1"))
	r.want(429, "/a", from("198.51.100.1, 192.0.2.1"))
	r.want(200, "/a", from("192.0.2.2"))

	// Envoy evicts the least recently used bucket, which limits its memory.
	for i := range 10_000 {
		r.want(200, "/a", from(fmt.Sprintf("10.0.%d.%d", i>>8, i&255)))
	}
	r.want(429, "/a", from("10.0.1.1"))
	r.want(200, "/a", from("192.0.2.1"))
}

func TestARateLimitForEachHeaderValue(t *testing.T) {
	r, _ := withPolicies(t, policy("p", onShop, `rateLimits: [{requests: 1, per: Hour, by: Header, header: X-Tenant}]`)+
		policy("keyed", onRuleA, `apiKey: {secretRef: {name: keys}, header: X-Key, clientHeader: X-Tenant}`), secret("keys", "app", "k"))
	for _, header := range []string{"X-Tenant: one", "X-Tenant: two", "X-None: at all", "X-Tenant: " + strings.Repeat("x", 1024)} {
		r.wantBackendHeader(r.want(200, "/b", header), "X-Gatehouse-Counted-0", "")
		r.want(429, "/b", header, "X-Gatehouse-Counted-0: chosen")
	}
	r.want(429, "/b", "X-Tenant: "+strings.Repeat("x", 30_000))

	// Authentication runs first, so a client can neither choose its bucket nor use up another client's.
	r.want(401, "/a", "X-Tenant: app")
	r.want(200, "/a", "X-Key: k", "X-Tenant: three")
	r.want(429, "/a", "X-Key: k", "X-Tenant: four")
}

func TestAddressRules(t *testing.T) {
	rules := policy("p", onShop, `addressRules: {allow: [192.0.2.77/24, "2001:db8::/32"], deny: [192.0.2.13]}`)
	t.Run("behind a trusted hop", func(t *testing.T) {
		r, _ := withPolicies(t, behindABalancer+rules)
		for address, status := range map[string]int{"192.0.2.1": 200, "2001:db8::1": 200, "192.0.2.13": 403, "198.51.100.1": 403, "192.0.2.1, 198.51.100.1": 403} {
			r.want(status, "/a", from(address))
		}
		r.want(200, "/other", from("198.51.100.1"))
	})
	t.Run("with none, the header is not believed", func(t *testing.T) {
		r, _ := withPolicies(t, rules)
		r.want(403, "/a", from("192.0.2.1"))
	})

	const request = "GET /a HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"
	proxied := func(r *rig, address string) string {
		return r.raw("PROXY TCP4 " + address + " 127.0.0.1 1 2\r\n" + request)
	}
	byProxyProtocol := policy("balancer", onGateway, `clientAddress: {proxyProtocol: true}`)
	t.Run("by the PROXY protocol", func(t *testing.T) {
		r, _ := withPolicies(t, byProxyProtocol+rules)
		if admitted, denied, bare := proxied(r, "192.0.2.1"), proxied(r, "192.0.2.13"), r.raw(request); !strings.HasPrefix(admitted, "HTTP/1.1 200") || !strings.HasPrefix(denied, "HTTP/1.1 403") || bare != "" {
			t.Errorf("admitted %q, denied %q, with no header %q", admitted, denied, bare)
		}
	})
	t.Run("on a TCP route", func(t *testing.T) {
		r, _ := startServing(t, func(r *rig) *objects.Cluster {
			return r.cluster(echoHeaders, tcpGateway+byProxyProtocol+
				policy("owner", onGateway, `addressRules: {deny: [192.0.2.13]}`)+policy("tenant", `{kind: TCPRoute, name: r}`, `addressRules: {allow: [192.0.2.0/24]}`))
		})
		for address, admitted := range map[string]bool{"192.0.2.1": true, "192.0.2.13": false, "198.51.100.1": false} {
			if got := proxied(r, address); (got != "") != admitted {
				t.Errorf("%s gets %q", address, got)
			}
		}
	})
}

func TestARequestSizeLimit(t *testing.T) {
	r, _ := withPolicies(t, policy("p", onShop, `maxRequestBytes: 100000`))
	body := func(size int) *strings.Reader { return strings.NewReader(strings.Repeat("x", size)) }
	r.wantBackendHeader(r.send("/a", body(100_000)), "Size", "100000")
	r.wantBackendHeader(r.send("/other", body(100_001)), "Size", "100001")
	declared := r.raw("POST /a HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: 100001\r\n\r\n" + strings.Repeat("x", 100_001))
	chunked := r.raw(fmt.Sprintf("POST /a HTTP/1.1\r\nHost: a\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", 100_001, strings.Repeat("x", 100_001)))
	if !strings.HasPrefix(declared, "HTTP/1.1 413") || !strings.HasPrefix(chunked, "HTTP/1.1 413") {
		t.Errorf("declared %.80q, chunked %.80q", declared, chunked)
	}
}

func TestCompression(t *testing.T) {
	r, _ := withPolicies(t, policy("on", onGateway, `compression: {encodings: [gzip, br, zstd]}`)+policy("off", onRuleA, `compression: {encodings: []}`))
	for _, c := range [][3]string{{"/b", "gzip", "gzip"}, {"/b", "br", "br"}, {"/b", "gzip;q=0.5, zstd", "zstd"}, {"/b", "identity", ""}, {"/a", "gzip", ""}} {
		if got := r.want(200, c[0], "Accept-Encoding: "+c[1]).header.Get("Content-Encoding"); got != c[2] {
			t.Errorf("%v gives %q", c, got)
		}
	}
	plain := must(io.ReadAll(must(gzip.NewReader(strings.NewReader(r.want(200, "/b", "Accept-Encoding: gzip").body)))))
	r.wantBackendHeader(reply{body: string(plain)}, "Size", "0")
}
