package proxypod

import "net/netip"

// Envoy asks the agent to count a request through the ext_authz protocol. The agent always permits the request, and reports the
// result as dynamic metadata, on which Envoy's local rate limit filter acts.

// gRPC metadata of a call.
const (
	// RoutesMetadata names the route configuration. Each has its own counts.
	RoutesMetadata = "gatehouse-routes"
	// ClientAddressMetadata is the client's IP address, after the trusted hops are taken into account.
	ClientAddressMetadata = "gatehouse-client-address"
)

// LimitQueryExtension is the context extension that holds a LimitQuery as JSON.
const LimitQueryExtension = "limits"

// A LimitQuery lists the limits that a request must pass. It says all about them, so the agent needs no configuration.
// An agent ignores the fields that it does not know.
type LimitQuery struct {
	// ResultKey is the key in the dynamic metadata under which the agent puts the result.
	ResultKey string  `json:"resultKey"`
	Limits    []Limit `json:"limits"`
}

// A Limit allows Requests in each period of Seconds.
type Limit struct {
	// Namespace owns the limit. The agent's memory is shared out by namespace.
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Requests  uint32 `json:"requests"`
	Seconds   uint32 `json:"seconds"`
	// ByAddress gives each client address its own count, and Header each value of that request header.
	ByAddress bool   `json:"byAddress,omitempty"`
	Header    string `json:"header,omitempty"`
	// Shared gives the limit one count for all proxies and route configurations.
	Shared bool `json:"shared,omitempty"`
	// Except has the clients that a limit by address does not count.
	Except []netip.Prefix `json:"except,omitempty"`
}

// ResultMetadata is the namespace in which every ext_authz filter puts its dynamic metadata.
const ResultMetadata = "envoy.filters.http.ext_authz"

// Fields of a result. Their values are strings, because Envoy's rate limit descriptors take nothing else.
const (
	// CountedField is ResultTrue in every result.
	CountedField = "counted"
	// RefusedField is ResultTrue if the request exceeds a limit, and is absent otherwise.
	RefusedField = "refused"
	// RetryAfterField is the number of seconds until a refused request would pass.
	RetryAfterField = "retryAfter"
	// RemainingField is the number of requests that the strictest limit still admits.
	RemainingField = "remaining"

	ResultTrue = "true"
)
