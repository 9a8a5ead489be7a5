package v1alpha1

// JWT configures authentication with JSON Web Tokens.
type JWT struct {
	// Issuer is the value that the token's iss claim must have.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Issuer string `json:"issuer"`

	// Audiences lists the accepted values of the token's aud claim. One must match. If the list is empty, any audience is accepted.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	Audiences []string `json:"audiences,omitempty"`

	// JWKS provides the public keys that verify a token's signature.
	JWKS JWKS `json:"jwks"`

	// RequiredClaims lists claims that the token must have. All of them must match.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	RequiredClaims []RequiredClaim `json:"requiredClaims,omitempty"`

	// ClaimHeaders copy claims into request headers for the backend. Headers of these names that the client sent are removed.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=header
	// +optional
	ClaimHeaders []ClaimHeader `json:"claimHeaders,omitempty"`
}

// JWKS is a JSON Web Key Set, or the location of one.
//
// +kubebuilder:validation:XValidation:rule="has(self.inline) != has(self.url)",message="give either inline or url"
// +kubebuilder:validation:XValidation:rule="!has(self.url) || has(self.backendRef) || self.url.startsWith('https://')",message="url must be https, unless backendRef is given"
// +kubebuilder:validation:XValidation:rule="[has(self.inline), has(self.backendRef), has(self.caConfigMap)].filter(x, x).size() <= 1",message="backendRef and caConfigMap need url, and may not be set together"
type JWKS struct {
	// Inline is the key set as JSON. It must contain only public keys.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32768
	// +optional
	Inline string `json:"inline,omitempty"`

	// URL is the location of the key set. Each proxy fetches it and caches it for 5 minutes.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^https?://[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[1-9][0-9]{0,4})?(/[!-"$-~]*)?$`
	// +optional
	URL string `json:"url,omitempty"`

	// BackendRef is a Service to fetch the URL from, instead of the URL's host.
	// +optional
	BackendRef *ServiceReference `json:"backendRef,omitempty"`

	// CAConfigMap names a ConfigMap whose ca.crt verifies the certificate of the URL's host, instead of the public root CAs.
	// +optional
	CAConfigMap ObjectName `json:"caConfigMap,omitempty"`
}

// ClaimName is the name of a claim. Dots separate the names of nested claims, unless the name contains a slash, as a URL does.
// +kubebuilder:validation:MaxLength=256
// +kubebuilder:validation:Pattern=`^[^.]+(\.[^.]+)*$`
type ClaimName string

// RequiredClaim is a claim that a token must have.
type RequiredClaim struct {
	// Claim is the name of the claim. Dots separate the names of nested claims, unless the name contains a slash.
	Claim ClaimName `json:"claim"`

	// Values lists the accepted values, which are strings, true or false.
	// The claim must equal one of them, or be a list that contains one. The scope claim is treated as a space-separated list.
	// If there are no values, the claim only has to be present.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	Values []string `json:"values,omitempty"`
}

// ClaimHeader copies one claim into a request header.
type ClaimHeader struct {
	// Claim is the name of the claim to copy.
	Claim ClaimName `json:"claim"`
	// Header is the request header that receives the claim's value.
	Header HeaderName `json:"header"`
}

// APIKey configures authentication with API keys.
type APIKey struct {
	// SecretRef names a Secret with one entry for each client. The entry's name is the client's name, and its value is the API key.
	SecretRef SecretReference `json:"secretRef"`

	// Header is the request header that carries the API key. It is not forwarded to the backend.
	// +kubebuilder:default=X-API-Key
	// +optional
	Header HeaderName `json:"header,omitempty"`

	// ClientHeader is a request header in which the backend receives the client's name.
	// +optional
	ClientHeader HeaderName `json:"clientHeader,omitempty"`
}

// BasicAuth configures HTTP basic authentication.
type BasicAuth struct {
	// SecretRef names a Secret whose entry .htpasswd, or else auth, has the format that htpasswd writes.
	// The hashes may be bcrypt, apr1, MD5-crypt, SHA-crypt or SHA-1.
	SecretRef SecretReference `json:"secretRef"`

	// Realm names the protected area, within which a browser asks for the password only once. It defaults to Restricted.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[ !#-\[\]-~]*$`
	// +optional
	Realm string `json:"realm,omitempty"`

	// UserHeader is a request header in which the backend receives the user name.
	// +optional
	UserHeader HeaderName `json:"userHeader,omitempty"`
}

// ExternalAuth configures an external authorization service.
//
// +kubebuilder:validation:XValidation:rule="self.protocol == 'HTTP' || !(has(self.pathPrefix) || has(self.requestHeaders))",message="pathPrefix and requestHeaders need protocol HTTP"
// +kubebuilder:validation:XValidation:rule="!has(self.path) || self.protocol == 'HTTP'",message="path needs protocol HTTP"
// +kubebuilder:validation:XValidation:rule="!has(self.allowStatuses) || self.protocol == 'HTTP'",message="allowStatuses needs protocol HTTP"
// +kubebuilder:validation:XValidation:rule="!has(self.clientHeaders) || self.protocol == 'HTTP'",message="clientHeaders needs protocol HTTP"
// +kubebuilder:validation:XValidation:rule="!has(self.signInURL) || self.protocol == 'HTTP'",message="signInURL needs protocol HTTP"
// +kubebuilder:validation:XValidation:rule="!has(self.path) || !has(self.pathPrefix)",message="give either path or pathPrefix"
type ExternalAuth struct {
	// Protocol is the protocol of the authorization service.
	// With HTTP, the proxy sends the request's method and path, and the response's status decides.
	// With GRPC, it calls envoy.service.auth.v3.Authorization.
	// +kubebuilder:validation:Enum=HTTP;GRPC
	// +kubebuilder:default=HTTP
	// +optional
	Protocol string `json:"protocol,omitempty"`

	// BackendRef identifies the authorization service.
	BackendRef ServiceReference `json:"backendRef"`

	// PathPrefix is prepended to the path that is sent to the authorization service.
	// +optional
	PathPrefix Path `json:"pathPrefix,omitempty"`

	// Path replaces the path and the query that are sent to the authorization service, such as /oauth2/auth.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^/([-A-Za-z0-9/._~!$&'()*+,;=:@?]|%[0-9A-Fa-f]{2})*$`
	// +optional
	Path string `json:"path,omitempty"`

	// AllowStatuses are the statuses with which the authorization service allows a request. The default is 200 alone.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:Minimum=200
	// +kubebuilder:validation:items:Maximum=299
	// +listType=atomic
	// +optional
	AllowStatuses []int32 `json:"allowStatuses,omitempty"`

	// SignInURL is the URL or path to which a client is redirected if the authorization service responds with 401.
	// The requested URL is added in the query parameter rd, or at the end if SignInURL ends with an equals sign.
	// A request that has an Authorization header is not redirected.
	// +optional
	SignInURL Location `json:"signInURL,omitempty"`

	// RequestHeaders are sent to the authorization service. It always gets Host, Authorization, X-Forwarded-For, X-Forwarded-Host,
	// X-Forwarded-Method, X-Forwarded-Proto and X-Forwarded-Uri, and it gets Cookie if signInURL is set.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	RequestHeaders []HeaderName `json:"requestHeaders,omitempty"`

	// BackendHeaders are copied from the authorization service's response into an allowed request.
	// Headers of these names that the client sent are removed.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	BackendHeaders []HeaderName `json:"backendHeaders,omitempty"`

	// ClientHeaders are copied from the authorization service's response into the response to an allowed request, such as Set-Cookie.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	ClientHeaders []HeaderName `json:"clientHeaders,omitempty"`

	// Timeout is how long the proxy waits for the authorization service.
	// +kubebuilder:default="2s"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
}

// Location is an HTTP or HTTPS URL, or an absolute path. It may have a query.
// +kubebuilder:validation:MaxLength=2048
// +kubebuilder:validation:Pattern=`^(https?://[-A-Za-z0-9.:\[\]]+|/)([-A-Za-z0-9/._~!$&'()*+,;=:@?]|%[0-9A-Fa-f]{2})*$`
type Location string

// HTTPSRedirect redirects requests to the same host, path and query over HTTPS.
// A request is not redirected if a trusted load balancer has received it over HTTPS.
type HTTPSRedirect struct {
	// Port is the port at which clients reach the HTTPS listener. It defaults to 443.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port int32 `json:"port,omitempty"`

	// StatusCode defaults to 308, with which a client repeats the request's method and body.
	// +kubebuilder:validation:Enum=301;302;307;308
	// +optional
	StatusCode int32 `json:"statusCode,omitempty"`
}

// AddressRules allow or deny clients by IP address.
//
// +kubebuilder:validation:XValidation:rule="has(self.allow) || has(self.deny)",message="give allow, deny or both"
type AddressRules struct {
	// Allow lists IP addresses and CIDR ranges. If it is set, all other clients are denied.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1024
	// +listType=atomic
	// +optional
	Allow []AddressRange `json:"allow,omitempty"`

	// Deny lists IP addresses and CIDR ranges that are denied, even if allow includes them.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1024
	// +listType=atomic
	// +optional
	Deny []AddressRange `json:"deny,omitempty"`
}

// AddressRange is an IP address or a CIDR range.
// +kubebuilder:validation:MaxLength=49
// +kubebuilder:validation:XValidation:rule="isCIDR(self) || isIP(self)",message="must be an IP address or a CIDR range, such as 192.0.2.0/24"
type AddressRange string

// ClientAddress configures how the proxies find the client's address behind a load balancer.
type ClientAddress struct {
	// TrustedHops is the number of load balancers in front of the Gateway that append to X-Forwarded-For.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=16
	// +optional
	TrustedHops int32 `json:"trustedHops,omitempty"`

	// TrustedRanges are the addresses of the load balancers. Only connections from them may describe the client in headers.
	// Without trustedHops, the client is the last entry of X-Forwarded-For that is outside these ranges.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	TrustedRanges *[]AddressRange `json:"trustedRanges,omitempty"`

	// ProxyProtocol requires a PROXY protocol header, version 1 or 2, on every connection.
	// +optional
	ProxyProtocol bool `json:"proxyProtocol,omitempty"`
}
