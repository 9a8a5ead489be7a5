package model

import (
	"slices"
	"time"
)

// The types in this file describe what ingress-nginx does and Envoy's routes cannot express. A constant Lua filter reads them
// as data, under the names of their fields. It is not given the fields that have the tag json:"-".

// NginxServer marks a server whose requests are treated as ingress-nginx treats them.
type NginxServer struct {
	// Routes names the route configuration. Servers with the same name must have the same Hosts.
	Routes   string
	Settings *NginxSettings
}

// NginxSettings apply to all the hosts of Ingresses on an instance.
type NginxSettings struct {
	// ForwardedHeaders believes what a trusted hop says about the scheme, the host and the port.
	ForwardedHeaders bool `json:",omitzero"`
	// FullForwardedFor passes on all of X-Forwarded-For, and not only the client's address.
	FullForwardedFor bool `json:",omitzero"`
	// HSTS is the value of Strict-Transport-Security. It may be empty.
	HSTS string `json:",omitzero"`
	// RedirectStatus is that of redirects to HTTPS, and LimitStatus that of a request over a rate limit.
	RedirectStatus, LimitStatus uint32
	KeepServerHeader            bool             `json:",omitzero"`
	RequestHeaders              []TemplateHeader `json:",omitzero"`
	ResponseEdits               []ResponseEdit   `json:",omitzero"`
	// Upstream applies to the rules that have none.
	Upstream Upstream
}

// NginxHost marks a host of Ingresses.
type NginxHost struct {
	// HasCertificate turns on the redirect to HTTPS for the rules that do not decide it themselves.
	HasCertificate bool `json:",omitzero"`
	// Clients is nil unless client certificates are checked.
	Clients *ClientCheck `json:",omitzero"`
}

// A ClientCheck says what a request over TLS needs of the client's certificate.
type ClientCheck struct {
	// CA is the name of the ClientCA that the connection must have been checked against.
	CA string
	// AllowsNone admits a client without a certificate, and AllowsUnverified one whose certificate is not valid.
	AllowsNone, AllowsUnverified bool `json:",omitzero"`
	// ErrorPage is where a refused client is sent. It may be empty.
	ErrorPage          string `json:",omitzero"`
	ForwardCertificate bool   `json:",omitzero"`
}

// MaxBufferedBody is the largest request body that is buffered in order to give it a Content-Length.
const MaxBufferedBody = 1 << 20

// Upstream says how requests are sent to a backend.
type Upstream struct {
	// MaxBodyBytes is 0 for no limit.
	MaxBodyBytes uint64
	// BuffersBody requires a MaxBodyBytes of at most MaxBufferedBody.
	BuffersBody bool `json:",omitzero"`
	// RetryOn has Envoy's conditions under which a request that a backend may have seen is sent again.
	RetryOn              string   `json:",omitzero"`
	RetriesNonIdempotent bool     `json:",omitzero"`
	Retries              uint32   `json:"-"`
	RetryStatuses        []uint32 `json:"-"`
	// ReadTimeout limits each wait for a part of the response, and IdleTimeout the time without any bytes in either direction.
	ReadTimeout, IdleTimeout time.Duration `json:"-"`
}

// HTTPSPolicy says when a rule redirects to HTTPS.
type HTTPSPolicy string

// The zero value redirects if the host has a certificate.
const (
	HTTPSNever  HTTPSPolicy = "never"
	HTTPSAlways HTTPSPolicy = "always"
)

// NginxRule is a rule's part of an nginx location. A request passes the fields in this order.
type NginxRule struct {
	// ServerSteps come before the check of the body's length, and Steps after it.
	ServerSteps, Steps []Step `json:",omitzero"`
	// RelativeRedirects leaves a Location that starts with a slash as it is.
	RelativeRedirects bool `json:",omitzero"`

	HTTPS                             HTTPSPolicy `json:",omitzero"`
	KeepTrailingSlash, PortInRedirect bool        `json:",omitzero"`

	// Subrequest comes after the rule's Limits and Guards. It may be nil.
	Subrequest *Subrequest `json:",omitzero"`

	// Upstream may be nil.
	Upstream       *Upstream        `json:",omitzero"`
	RequestHeaders []TemplateHeader `json:",omitzero"`
	// HashBy and Affinity need backends with ConsistentHash.
	HashBy   Template  `json:",omitzero"`
	Affinity *Affinity `json:",omitzero"`

	Errors *CustomErrors `json:",omitzero"`
	// These replace a prefix of a backend's Location header, and attributes of its cookies.
	Location, CookiePath, CookieDomain *Replacement   `json:",omitzero"`
	ResponseEdits                      []ResponseEdit `json:",omitzero"`
	OmitsHSTS, OmitsLog                bool           `json:",omitzero"`

	// Reentered is true if a Step of the host can send a request to this rule.
	Reentered bool `json:"-"`
}

// A Subrequest asks an authorization service about a request, as nginx's auth_request does.
type Subrequest struct {
	Backend    *Backend `json:"-"`
	Method     string
	Host, Path Template
	// Headers replace those of the request, and those that describe it.
	Headers []TemplateHeader `json:",omitzero"`
	// BackendHeaders are copied from the response to the request, and Variables to the variables.
	BackendHeaders []string           `json:",omitzero"`
	Variables      []ResponseVariable `json:",omitzero"`
	// SignIn is where a client is sent after a 401.
	SignIn           Template `json:",omitzero"`
	AlwaysSetsCookie bool     `json:",omitzero"`
}

// A ResponseVariable takes its value from a header of the response to a Subrequest.
type ResponseVariable struct {
	Name, Header string
}

// Affinity keeps a client on one endpoint with a cookie.
type Affinity struct {
	Cookie string
	// Attributes has the constant ones, each preceded by a semicolon.
	Attributes     string
	ExpiresSeconds int64 `json:",omitzero"`
	// Secure sets that attribute without TLS too.
	Secure bool `json:",omitzero"`
	// CoversCanary keeps the client on one side of a weighted canary.
	CoversCanary bool `json:"-"`
}

// CustomErrors replaces the responses that have one of Statuses by that of Backend, or by 404 if that is nil.
type CustomErrors struct {
	Statuses []uint32
	Backend  *Backend         `json:"-"`
	Headers  []TemplateHeader `json:",omitzero"`
}

// A Replacement replaces From by To.
type Replacement struct {
	From, To Template
}

// Backends returns those that the rule uses besides its destinations. The receiver may be nil.
func (n *NginxRule) Backends() (backends []*Backend) {
	if n != nil && n.Subrequest != nil {
		backends = append(backends, n.Subrequest.Backend)
	}
	if n != nil && n.Errors != nil && n.Errors.Backend != nil {
		backends = append(backends, n.Errors.Backend)
	}
	return backends
}

// Patterns returns the regular expressions of the rule's steps. It may return one twice.
func (n *NginxRule) Patterns() (patterns []*Pattern) {
	for _, step := range slices.Concat(n.ServerSteps, n.Steps) {
		for _, condition := range step.If {
			patterns = append(patterns, condition.Pattern)
		}
		for _, action := range step.Actions {
			if action.Rewrite != nil {
				patterns = append(patterns, action.Rewrite.Pattern)
			}
		}
	}
	return slices.DeleteFunc(patterns, func(pattern *Pattern) bool { return pattern == nil })
}
