package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// TrafficPolicy adds limits, authentication and resilience to a Gateway, a listener, a route or a rule.
//
// +genclient
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=gateway-api
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:metadata:labels="gateway.networking.k8s.io/policy=Inherited"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Target,type=string,JSONPath=`.spec.targetRefs[0].name`
// +kubebuilder:printcolumn:name=Accepted,type=string,JSONPath=`.status.ancestors[0].conditions[?(@.type=="Accepted")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.ancestors[0].conditions[?(@.type=="Accepted")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type TrafficPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec lists the targets and the sections that apply to them.
	// +kubebuilder:validation:XValidation:rule="!(has(self.clientAddress) || has(self.tracing)) || self.targetRefs.all(t, t.kind == 'Gateway')",message="clientAddress and tracing need targetRefs of kind Gateway"
	// +kubebuilder:validation:XValidation:rule="!has(self.exclusiveHostnames) || self.targetRefs.all(t, t.kind == 'Gateway')",message="exclusiveHostnames needs targetRefs of kind Gateway"
	// +kubebuilder:validation:XValidation:rule="self.targetRefs.all(t, !(t.kind in ['TLSRoute', 'TCPRoute'])) || !(has(self.jwt) || has(self.apiKey) || has(self.basicAuth) || has(self.externalAuth) || has(self.rateLimits) || has(self.retry) || has(self.maxRequestBytes) || has(self.compression))",message="targetRefs of kind TLSRoute or TCPRoute take only addressRules, loadBalancer, circuitBreaker, outlierDetection and healthCheck"
	// +kubebuilder:validation:XValidation:rule="!has(self.http) || self.targetRefs.all(t, t.kind == 'Gateway')",message="http needs targetRefs of kind Gateway"
	// +kubebuilder:validation:XValidation:rule="!has(self.tls) || self.targetRefs.all(t, t.kind == 'Gateway')",message="tls needs targetRefs of kind Gateway"
	// +kubebuilder:validation:XValidation:rule="!has(self.headers) || self.targetRefs.all(t, t.kind == 'Gateway')",message="headers needs targetRefs of kind Gateway"
	// +kubebuilder:validation:XValidation:rule="!has(self.accessLog) || self.targetRefs.all(t, t.kind == 'Gateway')",message="accessLog needs targetRefs of kind Gateway"
	// +kubebuilder:validation:XValidation:rule="!has(self.rewrite) || self.targetRefs.all(t, t.kind in ['Gateway', 'HTTPRoute', 'GRPCRoute'])",message="rewrite needs targetRefs of kind Gateway, HTTPRoute or GRPCRoute"
	// +kubebuilder:validation:XValidation:rule="!has(self.directResponse) || self.targetRefs.all(t, t.kind in ['Gateway', 'HTTPRoute', 'GRPCRoute'])",message="directResponse needs targetRefs of kind Gateway, HTTPRoute or GRPCRoute"
	// +kubebuilder:validation:XValidation:rule="!has(self.errorPages) || self.targetRefs.all(t, t.kind in ['Gateway', 'HTTPRoute', 'GRPCRoute'])",message="errorPages needs targetRefs of kind Gateway, HTTPRoute or GRPCRoute"
	// +kubebuilder:validation:XValidation:rule="!has(self.oidc) || self.targetRefs.all(t, t.kind in ['Gateway', 'HTTPRoute', 'GRPCRoute'])",message="oidc needs targetRefs of kind Gateway, HTTPRoute or GRPCRoute"
	// +kubebuilder:validation:XValidation:rule="!has(self.exemptPaths) || self.targetRefs.all(t, t.kind == 'Gateway')",message="exemptPaths needs targetRefs of kind Gateway"
	// +kubebuilder:validation:XValidation:rule="!has(self.httpsRedirect) || self.targetRefs.all(t, t.kind == 'Gateway')",message="httpsRedirect needs targetRefs of kind Gateway"
	// +kubebuilder:validation:XValidation:rule="size(self.targetRefs) > 0 || has(self.targetSelectors)",message="give targetRefs, targetSelectors or both"
	// +kubebuilder:validation:XValidation:rule="!has(self.targetSelectors) || self.targetSelectors.all(t, t.kind == 'Gateway') || !(has(self.clientAddress) || has(self.tracing) || has(self.exclusiveHostnames) || has(self.http) || has(self.tls) || has(self.headers) || has(self.accessLog) || has(self.exemptPaths) || has(self.httpsRedirect))",message="clientAddress, tracing, exclusiveHostnames, exemptPaths, httpsRedirect, http, tls, headers and accessLog need targetSelectors of kind Gateway"
	// +kubebuilder:validation:XValidation:rule="!has(self.targetSelectors) || self.targetSelectors.all(t, t.kind in ['Gateway', 'HTTPRoute', 'GRPCRoute']) || !(has(self.jwt) || has(self.apiKey) || has(self.basicAuth) || has(self.externalAuth) || has(self.rateLimits) || has(self.retry) || has(self.maxRequestBytes) || has(self.compression) || has(self.rewrite) || has(self.directResponse) || has(self.errorPages) || has(self.oidc))",message="jwt, oidc, apiKey, basicAuth, externalAuth, rateLimits, retry, maxRequestBytes, compression, rewrite, directResponse and errorPages need targetSelectors of kind Gateway, HTTPRoute or GRPCRoute"
	Spec TrafficPolicySpec `json:"spec"`

	// Status reports whether the policy is in effect.
	// +optional
	Status TrafficPolicyStatus `json:"status,omitempty,omitzero"`
}

// TrafficPolicySpec lists targets and sections.
// For each section, the policy with the most specific target wins, and the oldest wins a tie.
// The authentication and address rules of a route apply in addition to the Gateway's, and never replace them.
type TrafficPolicySpec struct {
	// TargetRefs are the objects that the policy applies to. They must be in the policy's namespace.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:default={}
	// +listType=atomic
	// +optional
	TargetRefs []TargetReference `json:"targetRefs,omitempty"`

	// TargetSelectors select further targets in the policy's namespace by their labels.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	TargetSelectors []TargetSelector `json:"targetSelectors,omitempty"`

	// RateLimits limit the request rate. A request must pass all of them, or it gets 429.
	// The routes that one target covers share a count.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=4
	// +listType=atomic
	// +optional
	RateLimits []RateLimit `json:"rateLimits,omitempty"`

	// JWT requires a JSON Web Token in the header Authorization: Bearer.
	// A request gets 401 without a valid token, and 403 if the token lacks a required claim.
	// +optional
	JWT *JWT `json:"jwt,omitempty"`

	// OIDC makes a browser sign in with an OpenID Connect provider. Other clients must send one of the provider's tokens.
	// +optional
	OIDC *OIDC `json:"oidc,omitempty"`

	// APIKey requires an API key that is stored in a Secret. A request without a known key gets 401.
	// +optional
	APIKey *APIKey `json:"apiKey,omitempty"`

	// BasicAuth requires a user name and password that are stored in a Secret. A request without them gets 401.
	// +optional
	BasicAuth *BasicAuth `json:"basicAuth,omitempty"`

	// ExternalAuth asks an authorization service whether to allow each request.
	// If the service denies it, the client gets the service's response. If the service does not respond, the client gets 503.
	// +optional
	ExternalAuth *ExternalAuth `json:"externalAuth,omitempty"`

	// AddressRules allow or deny clients by IP address. A denied HTTP request gets 403, and a denied TLS or TCP connection is closed.
	// +optional
	AddressRules *AddressRules `json:"addressRules,omitempty"`

	// ExemptPaths are path prefixes to which the authentication, the address rules and the httpsRedirect of a Gateway or a listener
	// do not apply. The policies of routes still do.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	ExemptPaths []Path `json:"exemptPaths,omitempty"`

	// HTTPSRedirect makes HTTP listeners redirect requests to HTTPS, before any authentication.
	// +optional
	HTTPSRedirect *HTTPSRedirect `json:"httpsRedirect,omitempty"`

	// ClientAddress configures how the proxies find the client's address behind a load balancer. It applies to the listener's whole port.
	// It is safe only if clients cannot bypass the load balancer.
	// +optional
	ClientAddress *ClientAddress `json:"clientAddress,omitempty"`

	// Retry retries a request on another endpoint after a connection failure, a per-try timeout or one of the listed statuses.
	// A route rule's own retry field takes precedence.
	// +optional
	Retry *Retry `json:"retry,omitempty"`

	// CircuitBreaker limits the load that each proxy puts on each backend. A request beyond a limit gets 503.
	// +optional
	CircuitBreaker *CircuitBreaker `json:"circuitBreaker,omitempty"`

	// OutlierDetection temporarily ejects endpoints that keep failing.
	// +optional
	OutlierDetection *OutlierDetection `json:"outlierDetection,omitempty"`

	// HealthCheck makes each proxy probe each endpoint, and avoid the endpoints that fail.
	// +optional
	HealthCheck *HealthCheck `json:"healthCheck,omitempty"`

	// LoadBalancer configures how an endpoint is selected for a request.
	// +optional
	LoadBalancer *LoadBalancer `json:"loadBalancer,omitempty"`

	// Timeouts limit how long the proxies wait for a connection to a backend, and how long traffic may be idle.
	// +optional
	Timeouts *Timeouts `json:"timeouts,omitempty"`

	// BackendTLS makes the proxies use TLS towards backends that have self-signed certificates.
	// It does not apply to a Service port that has a BackendTLSPolicy, or to TLS that is passed through.
	// +optional
	BackendTLS *BackendTLS `json:"backendTLS,omitempty"`

	// MaxRequestBytes is the largest request body allowed. A request with a larger body gets 413.
	// For gRPC it limits each message, and it does not limit a WebSocket.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1099511627776
	// +optional
	MaxRequestBytes *int64 `json:"maxRequestBytes,omitempty"`

	// Compression compresses responses that have a text content type.
	// +optional
	Compression *Compression `json:"compression,omitempty"`

	// Tracing sends spans to an OpenTelemetry collector. It applies to the listener's whole port.
	// +optional
	Tracing *Tracing `json:"tracing,omitempty"`

	// ExclusiveHostnames reserves each host name for the namespace that claimed it first.
	// Routes and ListenerSets of other tenants cannot serve that name. By default, namespaces can share a host name.
	// +optional
	ExclusiveHostnames *bool `json:"exclusiveHostnames,omitempty"`

	// HTTP says how strictly requests are treated. It applies to an HTTPS listener, or to all the listeners of an HTTP port.
	// +optional
	HTTP *HTTPSettings `json:"http,omitempty"`

	// TLS sets the versions, cipher suites and ALPN protocols of listeners that terminate TLS.
	// +optional
	TLS *ListenerTLS `json:"tls,omitempty"`

	// Headers changes the headers of all requests and responses of a Gateway or a listener.
	// +optional
	Headers *Headers `json:"headers,omitempty"`

	// AccessLog selects the fields and entries of the access log, or turns it off.
	// It applies to one listener, or to all the listeners of an HTTP port.
	// +optional
	AccessLog *AccessLog `json:"accessLog,omitempty"`

	// Rewrite replaces paths by a regular expression. A rule whose own filter replaces the path, or redirects, is not affected.
	// +optional
	Rewrite *Rewrite `json:"rewrite,omitempty"`

	// DirectResponse answers every request in place of the backends and redirects. Access policies and rate limits still apply.
	// +optional
	DirectResponse *DirectResponse `json:"directResponse,omitempty"`

	// ErrorPages replace the bodies of error responses, both of backends and of the proxies.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	ErrorPages []ErrorPage `json:"errorPages,omitempty"`
}

// TargetReference identifies an object that a policy applies to.
type TargetReference struct {
	// Group is the API group of the target.
	// +kubebuilder:validation:Enum=gateway.networking.k8s.io
	// +kubebuilder:default=gateway.networking.k8s.io
	// +optional
	Group string `json:"group,omitempty"`

	// Kind is the kind of the target.
	// +kubebuilder:validation:Enum=Gateway;HTTPRoute;GRPCRoute;TLSRoute;TCPRoute;UDPRoute
	Kind string `json:"kind"`

	// Name is the name of the target.
	Name ObjectName `json:"name"`

	// SectionName narrows the target to one listener or named rule.
	// +optional
	SectionName ObjectName `json:"sectionName,omitempty"`
}

// ObjectName is the name of an object, a listener or a rule.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
type ObjectName string

// ServiceReference identifies a port of a Service. A BackendTLSPolicy that targets the Service applies.
type ServiceReference struct {
	// Name is the name of the Service.
	Name ObjectName `json:"name"`

	// Namespace defaults to that of the policy. Another namespace must allow the reference with a ReferenceGrant.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Port is the Service's port, not its targetPort.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`
}

// SecretReference identifies a Secret in the namespace of the object that refers to it.
type SecretReference struct {
	// Name is the name of the Secret.
	Name ObjectName `json:"name"`
}

// HeaderName is the name of an HTTP header.
// +kubebuilder:validation:MaxLength=128
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9]*$`
// +kubebuilder:validation:XValidation:rule="!(self.lowerAscii() in ['host', 'content-length', 'transfer-encoding'])",message="may not be Host, Content-Length or Transfer-Encoding"
type HeaderName string

// Duration is a positive length of time, such as 250ms or 1m30s.
// +kubebuilder:validation:MaxLength=14
// +kubebuilder:validation:Pattern=`^([1-9][0-9]{0,4}(h|m|s|ms)){1,2}$`
type Duration string

// Path is an absolute URL path without a query.
// +kubebuilder:validation:MaxLength=1024
// +kubebuilder:validation:Pattern=`^/[-A-Za-z0-9/._~]*$`
type Path string

// TrafficPolicyStatus follows Gateway API's format for the status of a policy.
type TrafficPolicyStatus struct {
	// Ancestors has an entry for each Gateway that the policy affects, and for each target that does not exist.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Ancestors []AncestorStatus `json:"ancestors,omitempty"`
}

// AncestorStatus is the policy's status on one Gateway.
type AncestorStatus struct {
	// AncestorRef identifies the Gateway, or the target that does not exist.
	AncestorRef AncestorReference `json:"ancestorRef"`

	// ControllerName is the controller name of the operator that wrote this entry.
	ControllerName string `json:"controllerName"`

	// Conditions are Accepted and ResolvedRefs, and with the prefix gatehouse.dev/ Overridden, InsecureBackendTLS, ProviderAvailable,
	// RateLimitStoreAvailable and RolloutNeeded.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:XValidation:rule="self.all(c, c.lastTransitionTime >= timestamp('0001-01-01T00:00:00Z'))",message="lastTransitionTime must be an RFC 3339 time"
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions"`
}

// AncestorReference identifies a Gateway API object.
type AncestorReference struct {
	// Group is the API group of the object.
	Group string `json:"group"`
	// Kind is the kind of the object.
	Kind string `json:"kind"`
	// Namespace is the namespace of the object.
	Namespace string `json:"namespace"`
	// Name is the name of the object.
	Name string `json:"name"`
}

// TrafficPolicyList is a list of TrafficPolicies.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type TrafficPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []TrafficPolicy `json:"items"`
}
