package v1alpha1

// HTTPSettings relax or tighten what the proxies accept. No setting lets a request avoid an access policy.
type HTTPSettings struct {
	// EscapedSlashes says what happens to a path with %2F or %5C.
	// Redirect sends the client to the unescaped path, Keep forwards the path as it is, and Reject responds with 400.
	// +kubebuilder:validation:Enum=Redirect;Keep;Reject
	// +kubebuilder:default=Redirect
	// +optional
	EscapedSlashes string `json:"escapedSlashes,omitempty"`

	// MergeSlashes replaces repeated slashes in a path with one.
	// +kubebuilder:default=true
	// +optional
	MergeSlashes *bool `json:"mergeSlashes,omitempty"`

	// UnderscoreHeaders says what happens to a request header with an underscore in its name.
	// Reject responds with 400, Drop removes the header, and Allow forwards it.
	// +kubebuilder:validation:Enum=Reject;Drop;Allow
	// +kubebuilder:default=Reject
	// +optional
	UnderscoreHeaders string `json:"underscoreHeaders,omitempty"`

	// Upgrades lists the protocols besides WebSocket that a client may upgrade to, such as SPDY/3.1. Other offers are ignored.
	// +kubebuilder:validation:MaxItems=8
	// +listType=set
	// +optional
	Upgrades []UpgradeProtocol `json:"upgrades,omitempty"`
}

// UpgradeProtocol is a value of the header Upgrade. Its case is ignored.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`^[A-Za-z][-A-Za-z0-9._+/]*$`
// +kubebuilder:validation:XValidation:rule="!self.matches('(?i)^(h2c?|connect.*|(http|tls)(/.*)?)$')",message="may not be a protocol that carries further HTTP requests, which would meet no policy"
type UpgradeProtocol string

// ListenerTLS configures the TLS connections that a listener terminates.
//
// +kubebuilder:validation:XValidation:rule="!has(self.minVersion) || !has(self.maxVersion) || self.minVersion <= self.maxVersion",message="minVersion may not be above maxVersion"
// +kubebuilder:validation:XValidation:rule="!has(self.ciphers) || !has(self.minVersion) || self.minVersion != '1.3'",message="ciphers have no effect with minVersion 1.3, whose cipher suites are fixed"
type ListenerTLS struct {
	// MinVersion is the oldest version of TLS that a client may use.
	// +kubebuilder:default="1.2"
	// +optional
	MinVersion TLSVersion `json:"minVersion,omitempty"`

	// MaxVersion is the newest version of TLS that a client may use.
	// +kubebuilder:default="1.3"
	// +optional
	MaxVersion TLSVersion `json:"maxVersion,omitempty"`

	// Ciphers lists the cipher suites for TLS 1.2 and older, the preferred one first.
	// By default they are the ECDHE suites with AES-GCM or ChaCha20, and with AES-CBC if minVersion is below 1.2.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=14
	// +listType=set
	// +optional
	Ciphers []CipherSuite `json:"ciphers,omitempty"`

	// ALPN lists the protocols that the listener offers, the preferred one first.
	// By default an HTTPS listener offers h2 and http/1.1, and a TLS listener offers none. An HTTPS listener ignores other names.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +listType=set
	// +optional
	ALPN []ALPNProtocol `json:"alpn,omitempty"`

	// ForwardClientCertificate describes a verified client certificate to backends, in the header X-Forwarded-Client-Cert.
	// Identity sends its hash, subject and alternative names. Certificate also sends it as PEM.
	// +kubebuilder:validation:Enum=Identity;Certificate
	// +optional
	ForwardClientCertificate string `json:"forwardClientCertificate,omitempty"`
}

// TLSVersion is a version of TLS.
// +kubebuilder:validation:Enum="1.0";"1.1";"1.2";"1.3"
type TLSVersion string

// CipherSuite is OpenSSL's name for a cipher suite.
// +kubebuilder:validation:Enum=ECDHE-ECDSA-AES128-GCM-SHA256;ECDHE-RSA-AES128-GCM-SHA256;ECDHE-ECDSA-AES256-GCM-SHA384;ECDHE-RSA-AES256-GCM-SHA384;ECDHE-ECDSA-CHACHA20-POLY1305;ECDHE-RSA-CHACHA20-POLY1305;ECDHE-ECDSA-AES128-SHA;ECDHE-RSA-AES128-SHA;ECDHE-ECDSA-AES256-SHA;ECDHE-RSA-AES256-SHA;AES128-GCM-SHA256;AES256-GCM-SHA384;AES128-SHA;AES256-SHA
type CipherSuite string

// ALPNProtocol is the name of an application protocol in a TLS handshake.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9._/]*$`
type ALPNProtocol string

// Headers changes the headers of every request and response. A route's own header filters are applied afterwards.
type Headers struct {
	// Request changes requests before they are forwarded.
	// +optional
	Request *HeaderChanges `json:"request,omitempty"`

	// Response changes responses, including those that the proxies generate.
	// +optional
	Response *HeaderChanges `json:"response,omitempty"`
}

// HeaderChanges lists changes to the headers of one message.
type HeaderChanges struct {
	// Set adds headers, and replaces those of the same name.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	Set []Header `json:"set,omitempty"`

	// Add adds headers, and keeps those of the same name.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	Add []Header `json:"add,omitempty"`

	// Remove removes the named headers.
	// +kubebuilder:validation:MaxItems=16
	// +listType=set
	// +optional
	Remove []HeaderName `json:"remove,omitempty"`
}

// Header is an HTTP header.
type Header struct {
	// Name is the header's name.
	Name HeaderName `json:"name"`

	// Value is sent literally.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:Pattern=`^[^\x00-\x08\x0a-\x1f\x7f]*$`
	Value string `json:"value"`
}

// AccessLog configures what the proxies write to standard output for each request or connection.
//
// +kubebuilder:validation:XValidation:rule="!has(self.disabled) || !self.disabled || !(has(self.fields) || has(self.requestHeaders) || has(self.responseHeaders) || has(self.filter))",message="disabled excludes the other fields"
type AccessLog struct {
	// Disabled turns the access log off.
	// +optional
	Disabled bool `json:"disabled,omitempty"`

	// Fields replaces the default fields. Every entry has the field time.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=set
	// +optional
	Fields []AccessLogField `json:"fields,omitempty"`

	// RequestHeaders adds a field for each of these headers. X-Tenant gives the field request_x_tenant.
	// +kubebuilder:validation:MaxItems=16
	// +listType=set
	// +optional
	RequestHeaders []HeaderName `json:"requestHeaders,omitempty"`

	// ResponseHeaders adds a field for each of these headers. Content-Type gives the field response_content_type.
	// +kubebuilder:validation:MaxItems=16
	// +listType=set
	// +optional
	ResponseHeaders []HeaderName `json:"responseHeaders,omitempty"`

	// Filter limits the log to some requests.
	// +optional
	Filter *AccessLogFilter `json:"filter,omitempty"`
}

// AccessLogField is the name of a field in the access log.
// +kubebuilder:validation:Enum=time;client;server_name;backend;endpoint;flags;bytes_received;bytes_sent;duration_ms;protocol;method;host;path;user_agent;request_id;route;status;details;query;attempts;backend_ms;forwarded_for;grpc_status;trace_id;tls_version;tls_cipher;client_subject
type AccessLogField string

// AccessLogFilter selects the entries to write. If both minStatus and minDuration are set, meeting either is enough.
type AccessLogFilter struct {
	// MinStatus selects requests with at least this status or with no response, and TCP or TLS connections that failed.
	// +kubebuilder:validation:Minimum=200
	// +kubebuilder:validation:Maximum=599
	// +optional
	MinStatus int32 `json:"minStatus,omitempty"`

	// MinDuration selects requests and connections that took at least this long.
	// +optional
	MinDuration Duration `json:"minDuration,omitempty"`

	// ExcludePaths leaves out the requests for exactly these paths, such as those of health checks.
	// +kubebuilder:validation:MaxItems=16
	// +listType=set
	// +optional
	ExcludePaths []Path `json:"excludePaths,omitempty"`
}
