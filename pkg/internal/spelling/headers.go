package spelling

import (
	"regexp"
	"slices"
	"strings"
)

// These name the headers in which a proxy describes the original request, such as X-Forwarded-Host and True-Client-IP.
// Prefixes and suffixes keep the list short, because Envoy scans the headers of every request once for each entry.
var (
	ClientHeaderPrefixes = []string{"x-forwarded", "forwarded"}
	ClientHeaderSuffix   = "client-ip"
	ClientHeaders        = []string{"x-real-ip", "cf-connecting-ip", "x-original-forwarded-for"}
)

// PathOverrideHeaders replace the request's path in some frameworks, after the proxy has applied the policies of another path.
var PathOverrideHeaders = []string{"x-original-url", "x-rewrite-url"}

// IsRemoved reports whether proxies remove a request header, depending on whether the request comes from a trusted hop.
func IsRemoved(header string, trusted bool) bool {
	name := strings.ToLower(header)
	fromProxy := slices.Contains(ClientHeaders, name) || strings.HasSuffix(name, ClientHeaderSuffix) ||
		slices.ContainsFunc(ClientHeaderPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return fromProxy && !trusted || slices.Contains(PathOverrideHeaders, name)
}

// Lookalikes returns a regular expression for the header names that have an underscore in place of one or more of the names' hyphens.
// CGI and its descendants give a backend both spellings under one name. It returns the empty string if there are no such names.
func Lookalikes(names []string) string {
	var alternatives []string
	for _, name := range names {
		parts := strings.Split(regexp.QuoteMeta(name), "-")
		for first := 1; first < len(parts); first++ {
			alternatives = append(alternatives, strings.Join(parts[:first], "-")+"_"+strings.Join(parts[first:], "[-_]"))
		}
	}
	return strings.Join(alternatives, "|")
}

// ProxyHeaderLookalikes matches the lookalikes of the headers that only a proxy may set.
var ProxyHeaderLookalikes = Lookalikes(slices.Concat(ClientHeaders, PathOverrideHeaders, []string{"x-envoy-external-address"})) +
	`|x_forwarded.*|(x-)?forwarded.*_.*|.*client_ip|.*_.*client-ip`
