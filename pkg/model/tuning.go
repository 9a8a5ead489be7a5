package model

import "time"

// Tuning holds the load balancing and resilience settings of a backend. The zero value selects the defaults.
type Tuning struct {
	Balancing Balancing
	// SlowStart is the time over which a new endpoint reaches its full share. It has no effect with ConsistentHash.
	SlowStart time.Duration
	// ConnectTimeout limits each attempt to connect.
	ConnectTimeout time.Duration
	// IdleTimeout closes an HTTP connection that has no request. It is nil for the default, and 0 means never.
	IdleTimeout *time.Duration
	// These are the thresholds of the circuit breaker. 0 means practically unlimited.
	MaxConnections, MaxPendingRequests, MaxRequests uint32
	RetryBudget                                     *RetryBudget
	Outliers                                        *Outliers
	HealthCheck                                     *HealthCheck
}

// Balancing is a load balancing algorithm.
type Balancing int

// The load balancing algorithms. With ConsistentHash, Rule.Hash says what to hash.
const (
	LeastRequest Balancing = iota
	RoundRobin
	ConsistentHash
)

// Hash selects the input of consistent hashing: Header if it is set, otherwise Cookie, and otherwise the client's address.
type Hash struct {
	Header, Cookie string
	// Issue is nil unless the proxies give the cookie to the clients that lack it. The hash then chooses the destination too.
	Issue *CookieAttributes
}

// CookieAttributes are the attributes of a Set-Cookie header. An empty one is left out.
type CookieAttributes struct {
	Path, Domain, SameSite string
	MaxAge                 time.Duration
	HTTPOnly               bool
	// Secure is nil to follow the listener's protocol.
	Secure *bool
}

// IssuesCookie reports whether the rule keeps clients on one endpoint with a cookie from the proxies.
func (r *Rule) IssuesCookie() bool { return r.Hash != nil && r.Hash.Issue != nil && r.Forwards() }

// RetryBudget limits concurrent retries to a percentage of the active requests, but always allows Minimum.
type RetryBudget struct {
	Percent, Minimum uint32
}

// Outliers configures outlier detection, which ejects failing endpoints for a time.
type Outliers struct {
	ConsecutiveErrors, MaxPercent uint32
	EjectionTime                  time.Duration
}

// HealthCheck actively checks each endpoint with a request for Path. If Path is empty, it only opens a connection.
type HealthCheck struct {
	Path               string
	Interval, Timeout  time.Duration
	Unhealthy, Healthy uint32
}

// Tracing sends spans for a percentage of requests to an OpenTelemetry collector.
type Tracing struct {
	Collector *Backend
	Service   string
	Percent   uint32
}
