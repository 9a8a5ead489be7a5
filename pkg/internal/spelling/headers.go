package spelling

import (
	"regexp"
	"strings"
)

// CGI and PHP give a backend X-User, X_User and X.User under one name. The patterns in this file match names in lower case.

var (
	// clientHeaders describe the original request. Only a proxy may set them. A * stands for any text.
	clientHeaders = []string{
		"x-forwarded*", "forwarded*", "*client-ip", "x-real-ip", "cf-connecting-ip", "x-original-forwarded-for",
		"x-original-host", "x-original-uri", "x-url-scheme", "x-scheme", "front-end-https", "x-envoy-external-address",
	}
	// pathOverrides replace the request's path in some frameworks, after the proxy has applied the policies of another path.
	pathOverrides = []string{"x-original-url", "x-rewrite-url"}
)

// These match the request headers that proxies remove.
var (
	// RemovedFromClient has every spelling of both kinds.
	RemovedFromClient = anySpelling(clientHeaders) + "|" + anySpelling(pathOverrides)
	// RemovedFromTrustedHop keeps the proper spelling of clientHeaders. A load balancer passes on the others from its client.
	RemovedFromTrustedHop = anySpelling(pathOverrides) + "|" + withWildcards(Lookalikes(clientHeaders)) + `|(x-)?forwarded.*[_.].*|.*[_.].*client-ip`
)

func anySpelling(names []string) string {
	return withWildcards(strings.ReplaceAll(strings.Join(names, "|"), "-", "[-_.]"))
}

func withWildcards(pattern string) string {
	return strings.NewReplacer(`\*`, ".*", "*", ".*").Replace(pattern)
}

// Lookalikes returns a regular expression for the names that have an underscore or a dot in place of one or more hyphens.
// It returns the empty string if there are no such names.
func Lookalikes(names []string) string {
	var alternatives []string
	for _, name := range names {
		parts := strings.Split(regexp.QuoteMeta(name), "-")
		for first := 1; first < len(parts); first++ {
			alternatives = append(alternatives, strings.Join(parts[:first], "-")+"[_.]"+strings.Join(parts[first:], "[-_.]"))
		}
	}
	return strings.Join(alternatives, "|")
}

// These request headers instruct Envoy's router.
const (
	// MaxRetriesHeader replaces the number of retries.
	MaxRetriesHeader = "x-envoy-max-retries"
	// StatNameHeader names a further set of statistics, which lasts as long as the Envoy cluster.
	StatNameHeader = "x-envoy-upstream-alt-stat-name"
)

// RouterHeaders are those with which a tenant could make the router keep new statistics, or exceed the limit on retries.
var RouterHeaders = []string{StatNameHeader, MaxRetriesHeader}
