package v1alpha1

// RateLimit limits the request rate. A request beyond the limit gets 429 with a Retry-After header.
//
// +kubebuilder:validation:XValidation:rule="has(self.header) == (self.by == 'Header')",message="header is needed if by is Header, and is not allowed otherwise"
type RateLimit struct {
	// Requests is the number of requests allowed in one period. They may all arrive at once.
	// +kubebuilder:validation:Minimum=1
	Requests int32 `json:"requests"`

	// Per is the length of the period.
	// +kubebuilder:validation:Enum=Second;Minute;Hour
	Per string `json:"per"`

	// By selects whether there is one count for the target, one for each client address, or one for each value of a header.
	// A proxy keeps the counts of the 10,000 most recent addresses or values.
	// +kubebuilder:validation:Enum=Target;ClientAddress;Header
	// +kubebuilder:default=Target
	// +optional
	By string `json:"by,omitempty"`

	// Header is the header to count by, if by is Header. Only the first 1,024 bytes of its value are used.
	// Requests without the header share one count.
	// +optional
	Header HeaderName `json:"header,omitempty"`

	// Scope is Replica if each proxy counts on its own, for each HTTP port and each HTTPS listener. That is the default.
	// With Gateway, the limit holds across all proxies, ports and listeners. The counts are exact if the instance has a rateLimitStore.
	// Otherwise each proxy admits an equal share.
	// +kubebuilder:validation:Enum=Replica;Gateway
	// +optional
	Scope string `json:"scope,omitempty"`
}

// RateLimitStore is a Redis or Valkey server that keeps the counts of the rate limits whose scope is Gateway.
type RateLimitStore struct {
	// Address is the server's host and port, such as valkey.cache.svc:6379.
	// +kubebuilder:validation:MaxLength=259
	// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9.])?|\[[0-9A-Fa-f:.]+\]):[1-9][0-9]{0,4}$`
	Address string `json:"address"`

	// SecretRef names a Secret with any of the entries username, password, ca.crt, tls.crt and tls.key.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`

	// TLS makes the proxies connect with TLS, as they also do if the Secret has ca.crt or tls.crt.
	// The server's certificate is verified with ca.crt, or else with the public root CAs.
	// +optional
	TLS bool `json:"tls,omitempty"`

	// Timeout is how long a request waits for the server, before its proxy counts it alone. It defaults to 5ms.
	// +kubebuilder:validation:XValidation:rule="duration(self) <= duration('250ms')",message="may not be more than 250ms"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
}
