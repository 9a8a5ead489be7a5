package v1alpha1

// Retry configures the retry of failed requests.
//
// +kubebuilder:validation:XValidation:rule="!has(self.maxBackoff) || duration(self.maxBackoff) >= duration(self.backoff)",message="maxBackoff may not be less than backoff"
type Retry struct {
	// Attempts is the maximum number of retries after the first try.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10
	// +kubebuilder:default=2
	// +optional
	Attempts *int32 `json:"attempts,omitempty"`

	// Statuses lists the backend response statuses that cause a retry, for any request method.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:Minimum=400
	// +kubebuilder:validation:items:Maximum=599
	// +kubebuilder:default={502,503,504}
	// +listType=atomic
	// +optional
	Statuses []int32 `json:"statuses,omitempty"`

	// Backoff is the base of the random delay before a retry. It doubles with each retry.
	// +kubebuilder:default="25ms"
	// +optional
	Backoff Duration `json:"backoff,omitempty"`

	// MaxBackoff is the longest delay before a retry. It defaults to ten times backoff.
	// +optional
	MaxBackoff Duration `json:"maxBackoff,omitempty"`

	// TryTimeout is the timeout of each try. It applies if the rule does not set timeouts.backendRequest.
	// +optional
	TryTimeout Duration `json:"tryTimeout,omitempty"`

	// Budget limits the concurrent retries from one proxy to one backend, so that retries do not overload a failing backend.
	// +kubebuilder:default={}
	// +optional
	Budget *RetryBudget `json:"budget,omitempty"`
}

// RetryBudget limits the concurrent retries from one proxy to one backend.
type RetryBudget struct {
	// Percent is the limit on concurrent retries, as a percentage of the requests in flight.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +kubebuilder:default=20
	// +optional
	Percent *int32 `json:"percent,omitempty"`

	// Minimum is the number of concurrent retries that is always allowed, regardless of percent.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:default=10
	// +optional
	Minimum *int32 `json:"minimum,omitempty"`
}

// CircuitBreaker limits the load that one proxy puts on one backend.
type CircuitBreaker struct {
	// MaxConnections is the maximum number of connections to the backend. It defaults to 50,000.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxConnections int32 `json:"maxConnections,omitempty"`

	// MaxPendingRequests is the maximum number of requests that wait for a connection. It defaults to 50,000.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxPendingRequests int32 `json:"maxPendingRequests,omitempty"`

	// MaxRequests is the maximum number of requests in flight. It defaults to 50,000.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxRequests int32 `json:"maxRequests,omitempty"`
}

// OutlierDetection temporarily ejects endpoints that keep failing.
type OutlierDetection struct {
	// ConsecutiveErrors is the number of consecutive 5xx responses or connection failures that ejects an endpoint.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=5
	// +optional
	ConsecutiveErrors int32 `json:"consecutiveErrors,omitempty"`

	// EjectionTime is the duration of an endpoint's first ejection. Each further ejection lasts longer.
	// +kubebuilder:default="30s"
	// +optional
	EjectionTime Duration `json:"ejectionTime,omitempty"`

	// MaxEjectionPercent is the largest percentage of the backend's endpoints that can be ejected at once.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +kubebuilder:default=50
	// +optional
	MaxEjectionPercent int32 `json:"maxEjectionPercent,omitempty"`
}

// HealthCheck configures active health checks of a backend's endpoints.
type HealthCheck struct {
	// Path is the path of an HTTP GET probe, which must return 2xx. If it is not set, the probe only opens a connection.
	// +optional
	Path Path `json:"path,omitempty"`

	// Interval is the time between two probes of one endpoint. It must be at least 100ms.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('100ms')",message="must be at least 100ms"
	// +kubebuilder:default="5s"
	// +optional
	Interval Duration `json:"interval,omitempty"`

	// Timeout is how long a probe waits for a response.
	// It can be at most 3s, because a proxy that starts without the operator may wait for the first probes before it becomes ready.
	// +kubebuilder:validation:XValidation:rule="duration(self) <= duration('3s')",message="must be at most 3s"
	// +kubebuilder:default="1s"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// UnhealthyThreshold is the number of consecutive unanswered probes that makes an endpoint unhealthy.
	// A response with a wrong status makes it unhealthy immediately.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=2
	// +optional
	UnhealthyThreshold int32 `json:"unhealthyThreshold,omitempty"`

	// HealthyThreshold is the number of probes that must pass before an unhealthy endpoint receives traffic again.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=1
	// +optional
	HealthyThreshold int32 `json:"healthyThreshold,omitempty"`
}

// LoadBalancer configures how an endpoint is selected for a request.
//
// +kubebuilder:validation:XValidation:rule="self.type == 'ConsistentHash' || !(has(self.header) || has(self.cookie))",message="header and cookie need type ConsistentHash"
// +kubebuilder:validation:XValidation:rule="!(has(self.header) && has(self.cookie))",message="give header or cookie, not both"
// +kubebuilder:validation:XValidation:rule="!has(self.stickyCookie) || !has(self.type) || self.type == 'ConsistentHash'",message="stickyCookie needs type ConsistentHash, or no type"
// +kubebuilder:validation:XValidation:rule="!has(self.stickyCookie) || !(has(self.header) || has(self.cookie))",message="stickyCookie may not be set together with header or cookie"
// +kubebuilder:validation:XValidation:rule="!has(self.slowStart) || !(has(self.stickyCookie) || has(self.type) && self.type == 'ConsistentHash')",message="slowStart may not be set together with stickyCookie or type ConsistentHash"
type LoadBalancer struct {
	// Type is the load balancing algorithm. ConsistentHash hashes the header or the cookie, or the client's address if neither is set.
	// It defaults to ConsistentHash with stickyCookie, and to LeastRequest otherwise.
	// +kubebuilder:validation:Enum=LeastRequest;RoundRobin;ConsistentHash
	// +optional
	Type string `json:"type,omitempty"`

	// Header is the request header that ConsistentHash hashes.
	// +optional
	Header HeaderName `json:"header,omitempty"`

	// Cookie is the name of the cookie that ConsistentHash hashes.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9_.]+$`
	// +optional
	Cookie string `json:"cookie,omitempty"`

	// StickyCookie makes the proxies give each client a cookie, which keeps it on one endpoint.
	// The connections of a TLSRoute or a TCPRoute have no cookies, so the client's address is hashed instead.
	// +optional
	StickyCookie *StickyCookie `json:"stickyCookie,omitempty"`

	// SlowStart gives a new endpoint a small share of the traffic at first.
	// +optional
	SlowStart *SlowStart `json:"slowStart,omitempty"`
}

// StickyCookie configures the cookie that keeps a client on one endpoint. Its value is random.
//
// +kubebuilder:validation:XValidation:rule="self.sameSite != 'None' || has(self.secure) && self.secure",message="sameSite None needs secure: true, or browsers ignore the cookie"
type StickyCookie struct {
	// Name is the name of the cookie.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9_.]+$`
	// +kubebuilder:default=gatehouse-sticky
	// +optional
	Name string `json:"name,omitempty"`

	// Lifetime is how long a client keeps the cookie, from when it was issued. Without it, the cookie lasts until the browser closes.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be at least 1s"
	// +optional
	Lifetime Duration `json:"lifetime,omitempty"`

	// Path is the cookie's Path attribute.
	// +kubebuilder:default="/"
	// +optional
	Path Path `json:"path,omitempty"`

	// Domain is the cookie's Domain attribute. Without it, the cookie belongs to the request's host name.
	// +optional
	Domain DNSName `json:"domain,omitempty"`

	// SameSite is the cookie's SameSite attribute.
	// +kubebuilder:validation:Enum=Lax;Strict;None
	// +kubebuilder:default=Lax
	// +optional
	SameSite string `json:"sameSite,omitempty"`

	// Secure sets the cookie's Secure attribute. It defaults to true on HTTPS listeners, and to false on HTTP listeners.
	// +optional
	Secure *bool `json:"secure,omitempty"`

	// HTTPOnly sets the cookie's HttpOnly attribute, which hides it from scripts.
	// +kubebuilder:default=true
	// +optional
	HTTPOnly *bool `json:"httpOnly,omitempty"`
}

// DNSName is a host name in lower case.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
type DNSName string

// SlowStart configures the traffic to new endpoints.
type SlowStart struct {
	// Window is the time over which a new endpoint's weight grows from a tenth to that of the others.
	Window Duration `json:"window"`
}

// Timeouts limit how long the proxies wait for a connection to a backend, and how long traffic may be idle.
type Timeouts struct {
	// Connect limits each attempt to connect to an endpoint, including the TLS handshake. It defaults to 5s.
	// +optional
	Connect Duration `json:"connect,omitempty"`

	// IdleRequest ends an HTTP request, a gRPC stream or a WebSocket on which no bytes pass for this long. 0s means never.
	// It defaults to 5m, or to 0s for a rule that has its own timeouts.
	// +optional
	IdleRequest IdleTimeout `json:"idleRequest,omitempty"`

	// IdleBackendConnection closes an HTTP connection to a backend that has had no request for this long. 0s means never.
	// It defaults to 1h.
	// +optional
	IdleBackendConnection IdleTimeout `json:"idleBackendConnection,omitempty"`

	// IdleTCPConnection closes a connection of a TCPRoute or a TLSRoute on which no bytes pass for this long. 0s means never.
	// It defaults to 1h.
	// +optional
	IdleTCPConnection IdleTimeout `json:"idleTCPConnection,omitempty"`
}

// IdleTimeout is a length of time, such as 1m30s, or 0s for no limit.
// +kubebuilder:validation:MaxLength=14
// +kubebuilder:validation:Pattern=`^(0s|([1-9][0-9]{0,4}(h|m|s|ms)){1,2})$`
type IdleTimeout string

// BackendTLS configures TLS towards backends whose certificates no CA has signed.
//
// +kubebuilder:validation:XValidation:rule="has(self.pinnedCertificates) != (has(self.insecureSkipVerify) && self.insecureSkipVerify)",message="give either pinnedCertificates or insecureSkipVerify: true"
type BackendTLS struct {
	// PinnedCertificates are the SHA-256 fingerprints of the certificates that a backend may present, in hexadecimal.
	// The names and dates of such a certificate are not checked.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=95
	// +kubebuilder:validation:items:Pattern=`^([0-9A-Fa-f]{2}:?){31}[0-9A-Fa-f]{2}$`
	// +listType=atomic
	// +optional
	PinnedCertificates []string `json:"pinnedCertificates,omitempty"`

	// InsecureSkipVerify accepts any certificate, so anyone who can intercept the connection can read and change the traffic.
	// The policy then has the condition gatehouse.dev/InsecureBackendTLS.
	// +optional
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`

	// Hostname is the server name (SNI) that the proxies send. It defaults to the Service's DNS name.
	// +optional
	Hostname DNSName `json:"hostname,omitempty"`
}

// Compression compresses responses with an encoding that the client's Accept-Encoding header allows.
type Compression struct {
	// Encodings lists the encodings that the proxies offer. An empty list turns off compression that a less specific policy turned on.
	// +kubebuilder:validation:MaxItems=3
	// +kubebuilder:validation:items:Enum=gzip;br;zstd
	// +kubebuilder:default={gzip,br,zstd}
	// +listType=set
	// +optional
	Encodings []string `json:"encodings"`
}

// Tracing sends spans with OTLP over gRPC, and passes the W3C trace context to backends.
type Tracing struct {
	// BackendRef identifies the collector, which must accept OTLP over gRPC.
	BackendRef ServiceReference `json:"backendRef"`

	// SamplePercent is the percentage of requests that are traced. A client cannot increase it.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +kubebuilder:default=100
	// +optional
	SamplePercent *int32 `json:"samplePercent,omitempty"`
}
