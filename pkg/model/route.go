package model

import (
	"slices"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/spelling"
)

// Route applies a rule to the requests that match.
type Route struct {
	Match *Match
	Rule  *Rule
}

// MatchesAll reports whether the route matches every request.
func (r Route) MatchesAll() bool {
	m := r.Match
	return m.Path == Text{Kind: Prefix} && m.Except == "" && m.Method == "" && len(m.Headers)+len(m.Queries) == 0 && !r.Rule.GRPC
}

// Match selects the requests that meet all of its conditions.
type Match struct {
	Path Text
	// Except is an RE2 expression for the paths, with their queries, that do not match. It may be empty.
	Except string
	// Method is empty to match any method.
	Method           string
	Headers, Queries []Field
}

// Field is a condition on a header or a query parameter.
type Field struct {
	Name string
	Text
}

// Text is a condition on a string.
type Text struct {
	Kind  TextKind
	Value string
}

// TextKind says how a Text's value is compared. For paths, the kinds are in order of precedence.
type TextKind int

const (
	// Exact matches only the value itself.
	Exact TextKind = iota
	// Regex is an RE2 expression that must match the whole string.
	Regex
	// Prefix matches whole path segments. The value has no trailing slash, so the root is the empty string.
	Prefix
	// StringPrefix matches the paths that start with the value.
	StringPrefix
	// FoldedPrefix is like StringPrefix, in any letter case.
	FoldedPrefix
)

// Rule says what happens to a request. It has at most one of Response, Redirect and Destinations to forward to.
// A rule with none of them fails the request.
type Rule struct {
	// Name appears in the access log.
	Name string
	// GRPC limits the rule to gRPC requests.
	GRPC   bool
	Grants []Grant

	Guards *AccessPolicy
	// Protection identifies the access policies and rate limits that the rule has beyond those of its host. See ProtectionID.
	Protection string
	// Closed is true if the rule fails because its access policy cannot be applied.
	Closed bool
	// SignIn marks the callback and logout paths of Guards.OIDC, which the agent answers.
	SignIn bool
	// Limits share their counters with other rules that have the same limits.
	Limits []*RateLimit
	// MaxRequestBytes limits the request body. 0 means no limit.
	MaxRequestBytes uint64
	// MaxMessageBytes limits each gRPC message. Only ForGRPCStreams sets it.
	MaxMessageBytes uint64
	// Encodings lists the compression algorithms for responses: any of gzip, br and zstd.
	Encodings []string

	Headers HeaderChanges
	CORS    *CORS

	// ErrorPages replaces those of the host. It may be nil.
	ErrorPages *ErrorPages

	Response *Response
	Redirect *Redirect

	Destinations []Destination
	Rewrite      Rewrite
	Mirrors      []Mirror
	// Timeout limits the whole request, and TryTimeout limits each attempt. 0 means no limit.
	Timeout, TryTimeout time.Duration
	// Patient turns off the default idle timeout, so that only Timeout and TryTimeout limit the request.
	Patient bool
	// IdleTimeout replaces the default idle timeout, even if Patient is set. It may be nil, and 0 means no limit.
	IdleTimeout *time.Duration
	Retry       *Retry
	Hash        *Hash

	// Nginx is nil unless the rule comes from an Ingress.
	Nginx *NginxRule
}

// Forwards reports whether the rule sends at least some requests to a backend.
func (r *Rule) Forwards() bool {
	return r.Redirect == nil && slices.ContainsFunc(r.Destinations, func(d Destination) bool { return d.Backend != nil })
}

// ForGRPCStreams returns the rule for gRPC calls of unknown length, or nil if r itself suits them.
// The result limits the size of each message, and not that of the whole stream.
func (r *Rule) ForGRPCStreams() *Rule {
	usesHTTP2 := func(d Destination) bool { return d.Backend != nil && d.Backend.Version == HTTP2 }
	if r.MaxRequestBytes == 0 || !r.Forwards() || !r.GRPC && !slices.ContainsFunc(r.Destinations, usesHTTP2) {
		return nil
	}
	rule := *r
	rule.MaxMessageBytes = r.MaxRequestBytes
	rule.MaxRequestBytes = 0
	return &rule
}

// Destination receives a weighted share of the traffic. If Backend is nil, that share fails.
type Destination struct {
	Backend *Backend
	Weight  uint32
	Headers HeaderChanges
}

// HeaderChanges modifies the headers of requests and of responses.
type HeaderChanges struct {
	Request, Response HeaderEdit
}

// HeaderEdit modifies the headers of one request or response.
type HeaderEdit struct {
	Set, Add []Header
	Remove   []string
}

// ControlledNames returns the headers whose earlier values never pass the edit.
func (e HeaderEdit) ControlledNames() []string {
	names := slices.Clone(e.Remove)
	for _, header := range e.Set {
		names = append(names, header.Name)
	}
	return names
}

func (e HeaderEdit) writes(name string) bool {
	named := func(header Header) bool { return header.Name == name }
	return slices.ContainsFunc(e.Set, named) || slices.ContainsFunc(e.Add, named)
}

// WithheldFromMirrors returns the request headers that the rule's filters set and that its mirrors must not get.
// A mirrored request passes through a second router, which would keep statistics under each name that the rule has ever given.
func (r *Rule) WithheldFromMirrors() []string {
	setsName := func(destination Destination) bool { return destination.Headers.Request.writes(spelling.StatNameHeader) }
	if r.Headers.Request.writes(spelling.StatNameHeader) || slices.ContainsFunc(r.Destinations, setsName) {
		return []string{spelling.StatNameHeader}
	}
	return nil
}

// Header is an HTTP header. Its value is sent literally.
type Header struct {
	Name, Value string
}

// Rewrite replaces parts of a URL. An empty field leaves its part unchanged.
type Rewrite struct {
	Host string
	// Path replaces the whole path.
	Path string
	// Prefix replaces the path prefix that matched. It has no trailing slash.
	Prefix *string
	// Regex applies only if Path and Prefix are not set.
	Regex *RegexRewrite
}

// RegexRewrite replaces each match of an RE2 expression in a path. In Substitution, \1 stands for the first capture.
type RegexRewrite struct {
	Pattern, Substitution string
}

// Redirect responds with an HTTP redirect.
type Redirect struct {
	Rewrite
	Status int
	// Scheme defaults to the request's scheme. Port defaults to the well-known port of Scheme if that is set,
	// and otherwise to the port that the client has used.
	Scheme string
	Port   uint32
}

// Mirror sends a copy of some requests to another backend, and discards the responses.
type Mirror struct {
	Backend    *Backend
	PerMillion uint32
	// Host replaces the Host header of the copies. It may be empty.
	Host string
}

// Retry repeats a request after a connection failure, a per-attempt timeout, or a response with one of Statuses.
type Retry struct {
	Attempts uint32
	Statuses []uint32
	// Backoff and MaxBackoff are 0 to use Envoy's defaults.
	Backoff, MaxBackoff time.Duration
}

// CORS handles cross-origin requests for a backend. A "*" entry matches everything, and a "*" in an origin matches any labels.
type CORS struct {
	Origins, Methods, Headers, Exposed []string
	Credentials                        bool
	MaxAgeSeconds                      int32
}
