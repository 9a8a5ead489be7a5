package translate

import (
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

// hostsOf returns a route's host names, or model.AnyHost if it lists none.
func hostsOf(hostnames []gatewayv1.Hostname) []string {
	if len(hostnames) == 0 {
		return []string{model.AnyHost}
	}
	return asStrings(hostnames)
}

// ListsHost reports whether one of a route's own host names overlaps with the host, which may be a wildcard.
func ListsHost(route metav1.Object, host string) bool {
	_, hostnames := ParentRefsAndHostnames(route)
	return slices.ContainsFunc(hostnames, func(name gatewayv1.Hostname) bool {
		return hostMatches(string(name), host) || hostMatches(host, string(name))
	})
}

// ShareHosts reports whether two routes list overlapping host names, or both list none.
func ShareHosts(a, b metav1.Object) bool {
	_, ofA := ParentRefsAndHostnames(a)
	_, ofB := ParentRefsAndHostnames(b)
	return len(ofA)+len(ofB) == 0 || slices.ContainsFunc(ofB, func(name gatewayv1.Hostname) bool { return ListsHost(a, string(name)) })
}

// hostMatches reports whether the pattern matches every host that the name does. Either may be a wildcard.
func hostMatches(pattern, name string) bool {
	suffix, wild := strings.CutPrefix(pattern, "*")
	return pattern == name || wild && strings.HasSuffix(name, suffix)
}

// matchingPatterns yields every pattern that matches the name, most specific first: a.b.test, *.b.test, *.test and *.
func matchingPatterns(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		pattern := name
		for yield(pattern) && pattern != model.AnyHost {
			_, parentDomain, found := strings.Cut(strings.TrimPrefix(pattern, "*."), ".")
			if found {
				pattern = "*." + parentDomain
			} else {
				pattern = model.AnyHost
			}
		}
	}
}

// indexByPattern lists each name under every pattern that matches it.
func indexByPattern(names iter.Seq[string]) map[string][]string {
	index := map[string][]string{}
	for name := range names {
		for pattern := range matchingPatterns(name) {
			index[pattern] = append(index[pattern], name)
		}
	}
	return index
}

// intersectHostnames returns the host names that match both a listener's pattern and one of a route's names.
func intersectHostnames(pattern string, names []string) (common []string) {
	for _, name := range names {
		if hostMatches(name, pattern) {
			name = pattern
		}
		if hostMatches(pattern, name) && !slices.Contains(common, name) {
			common = append(common, name)
		}
	}
	return common
}
