package explain

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Request is an HTTP request as a client would send it. As with curl, a Host header replaces the URL's host.
// A URL with the scheme udp stands for a datagram to its port.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
}

// request is a Request as Envoy's router sees it.
type request struct {
	method, path, query string
	// sentPath is the path before any normalization.
	sentPath string
	tls, udp bool
	port     uint32
	// serverName is the TLS server name (SNI), and host is the Host header without its port. Both are in lower case.
	serverName, host string
	header           http.Header
	escapedSlash     bool
}

var (
	escapedSlashes = regexp.MustCompile(`(?i)%2f|%5c`)
	escapedDots    = strings.NewReplacer("%2e", ".", "%2E", ".")
	portSuffix     = regexp.MustCompile(`:[^:\]]*$`)
	trailingDot    = regexp.MustCompile(`\.(:[^.]*)?$`)
	dotParameters  = regexp.MustCompile(`/(\.\.?);[^/]*`)
	grpcType       = regexp.MustCompile(`^application/grpc($|\+)`)
)

// HostOf returns the host name that routes are matched against, or the empty string for a request that is not valid.
func HostOf(given Request) string {
	r, err := parse(given)
	if err != nil {
		return ""
	}
	return r.host
}

func parse(given Request) (*request, error) {
	u := given.URL
	defaultPort := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	port, err := strconv.ParseUint(cmp.Or(u.Port(), defaultPort), 10, 16)
	if err != nil || defaultPort == "" && u.Scheme != "udp" || u.Hostname() == "" {
		return nil, fmt.Errorf("%q is not a URL such as https://shop.example.com:8443/basket or udp://example.com:53", u)
	}
	if given.Method == http.MethodConnect {
		return nil, fmt.Errorf("routes never match %s requests", given.Method)
	}
	path := pathOf(u)
	r := &request{
		method:       cmp.Or(given.Method, http.MethodGet),
		path:         resolveDotSegments(path),
		sentPath:     cmp.Or(u.RawPath, u.EscapedPath(), "/"),
		query:        u.RawQuery,
		tls:          u.Scheme == "https",
		udp:          u.Scheme == "udp",
		port:         uint32(port),
		header:       http.Header{},
		escapedSlash: escapedSlashes.MatchString(path),
	}
	if _, err := netip.ParseAddr(u.Hostname()); err != nil {
		r.serverName = strings.ToLower(strings.TrimSuffix(u.Hostname(), "."))
	}
	for name, values := range given.Header {
		r.header[http.CanonicalHeaderKey(name)] = values
	}
	r.header.Set("Host", trailingDot.ReplaceAllString(cmp.Or(r.header.Get("Host"), u.Host), "$1"))
	r.host = strings.ToLower(portSuffix.ReplaceAllString(r.header.Get("Host"), ""))
	return r, nil
}

// pathOf returns the escaped path. Envoy reads a backslash that is not escaped as a slash, where net/url would escape it.
func pathOf(u *url.URL) string {
	if !strings.Contains(u.RawPath, `\`) {
		return u.EscapedPath()
	}
	raw := strings.ReplaceAll(u.RawPath, `\`, "/")
	decoded, _ := url.PathUnescape(raw) // net/url has already decoded RawPath
	return (&url.URL{Path: decoded, RawPath: raw}).EscapedPath()
}

// resolveDotSegments normalizes a path as Envoy does before it merges slashes.
func resolveDotSegments(path string) string {
	var kept []string
	path = dotParameters.ReplaceAllString(path, "/$1")
	segments := strings.Split(strings.TrimPrefix(path, "/"), "/")
	for i, segment := range segments {
		switch escapedDots.Replace(segment) {
		case "..":
			kept = kept[:max(0, len(kept)-1)]
		case ".":
		default:
			kept = append(kept, unescapeUnreserved(segment))
			continue
		}
		if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return "/" + strings.Join(kept, "/")
}

var (
	escape     = regexp.MustCompile(`%[0-9a-fA-F]{2}`)
	unreserved = regexp.MustCompile(`^[-\w.~]$`)
)

func unescapeUnreserved(segment string) string {
	return escape.ReplaceAllStringFunc(segment, func(escaped string) string {
		if plain, _ := url.PathUnescape(escaped); unreserved.MatchString(plain) {
			return plain
		}
		return escaped
	})
}

func (r *request) isGRPC() bool { return grpcType.MatchString(r.header.Get("Content-Type")) }

func (r *request) isPreflight() bool {
	return r.method == http.MethodOptions && r.header.Get("Origin") != "" && r.header.Get("Access-Control-Request-Method") != ""
}

// exceeds reports whether the request declares a body that is larger than the limit. A limit of 0 means none.
func (r *request) exceeds(limit uint64) bool {
	length, err := strconv.ParseUint(r.header.Get("Content-Length"), 10, 64)
	return err == nil && limit > 0 && length > limit
}

// parameter returns the first value of a query parameter, without decoding it.
func (r *request) parameter(name string) (string, bool) {
	for pair := range strings.SplitSeq(r.query, "&") {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return value, true
		}
	}
	return "", false
}
