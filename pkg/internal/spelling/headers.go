package spelling

import (
	"regexp"
	"slices"
	"strings"
)

// ForwardedPrefix starts the names of headers in which a proxy describes the original request, such as X-Forwarded-Host.
const ForwardedPrefix = "x-forwarded-"

// ClientAddressHeaders are the other headers from which common frameworks take the client's address.
var ClientAddressHeaders = []string{
	"forwarded", "x-forwarded", "forwarded-for", "x-original-forwarded-for", "x-real-ip", "x-client-ip", "client-ip",
	"x-cluster-client-ip", "true-client-ip", "cf-connecting-ip", "fastly-client-ip",
}

// PathOverrideHeaders replace the request's path in some frameworks, after the proxy has applied the policies of another path.
var PathOverrideHeaders = []string{"x-original-url", "x-rewrite-url"}

// IsRemoved reports whether proxies remove a request header, depending on whether the request comes from a trusted hop.
func IsRemoved(header string, trusted bool) bool {
	name := strings.ToLower(header)
	fromProxy := strings.HasPrefix(name, ForwardedPrefix) || slices.Contains(ClientAddressHeaders, name)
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
var ProxyHeaderLookalikes = Lookalikes(slices.Concat(ClientAddressHeaders, PathOverrideHeaders, []string{"x-envoy-external-address"})) +
	`|x_forwarded[-_].*|x-forwarded(-.*)?_.*`
