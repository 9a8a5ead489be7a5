package model

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/internal/spelling"
)

// An AccessPolicy holds address rules and authentication. A request must pass every field that is not nil.
type AccessPolicy struct {
	Addresses *AddressRules
	// Unauthenticated has the clients that need no password that the agent checks, and no Subrequest. It excludes Addresses.
	Unauthenticated *AddressRules
	JWT             *JWT
	APIKey          *APIKey
	BasicAuth       *BasicAuth
	OIDC            *OIDC
	External        *ExternalAuth
	// Exempt lists the requests to which a host's policy does not apply. It may be nil.
	Exempt *ExemptPaths
}

// IdentityHeaders returns the request headers in which the policy tells backends about the client. The policy may be nil.
func (p *AccessPolicy) IdentityHeaders() (headers []string) {
	if p == nil {
		return nil
	}
	if p.JWT != nil {
		for _, claim := range p.JWT.Headers {
			headers = append(headers, claim.Header)
		}
	}
	if p.OIDC != nil {
		for _, claim := range p.OIDC.Settings.Headers {
			headers = append(headers, claim.Header)
		}
	}
	if p.APIKey != nil && p.APIKey.ClientHeader != "" {
		headers = append(headers, p.APIKey.ClientHeader)
	}
	if p.BasicAuth != nil && p.BasicAuth.UserHeader != "" {
		headers = append(headers, p.BasicAuth.UserHeader)
	}
	if p.External != nil {
		headers = append(headers, p.External.BackendHeaders...)
	}
	return headers
}

// RouterHeaders returns the headers with which the policy's authorization service or tokens could make Envoy's router keep new
// statistics for each request, or exceed the limit on retries. The policy may be nil.
func (p *AccessPolicy) RouterHeaders() (headers []string) {
	setsAnyHeader := p != nil && p.External != nil && p.External.GRPC
	for _, header := range spelling.RouterHeaders {
		if setsAnyHeader || slices.ContainsFunc(p.IdentityHeaders(), func(name string) bool { return strings.EqualFold(name, header) }) {
			headers = append(headers, header)
		}
	}
	return headers
}

// AddressRules allows a client whose address is in Allow and not in Deny. An empty Allow includes every address.
type AddressRules struct {
	Allow, Deny []netip.Prefix
}

// JWT requires a valid bearer token.
type JWT struct {
	Issuer    string
	Audiences []string
	Keys      KeySet
	Required  []RequiredClaim
	Headers   []ClaimHeader
}

// KeySet is a JSON Web Key Set. If Inline is empty, proxies fetch it from URL: through Backend if that is set,
// and otherwise from the URL's host, using Port and TLS.
type KeySet struct {
	Inline  string
	URL     string
	Backend *Backend
	TLS     *Origination
	Port    uint32
}

// RequiredClaim is a JWT claim that must equal one of Values, or be a list that contains one.
// If Values is empty, the claim only has to be present.
type RequiredClaim struct {
	Path   []string
	Values []string
}

// ClaimHeader copies a JWT claim into a request header.
type ClaimHeader struct {
	Path   []string
	Header string
}

// APIKey requires the key of one of Clients in Header. The keys are distinct. ClientHeader, if set, receives the client's name.
type APIKey struct {
	Clients              []Client
	Header, ClientHeader string
}

// Client is the name and the API key of one client.
type Client struct {
	Name string
	Key  Secret
}

// BasicAuth requires HTTP basic authentication. UserHeader, if set, receives the user's name.
type BasicAuth struct {
	// Users has one line of the form user:hash for each user.
	Users      Secret
	UserHeader string
	Realm      string
	// ByAgent is true if the agent verifies the passwords, because not every hash is SHA-1.
	ByAgent bool
	// Namespace is that of the policy.
	Namespace string
}

// OIDC requires a session or a bearer token of an OpenID Connect provider. The agent checks it.
type OIDC struct {
	Settings     proxypod.OIDC
	ClientSecret Secret
	// Grants are the cross-namespace references that the way to the provider depends on.
	Grants []Grant
}

// ExternalAuth asks an external authorization service about each request.
type ExternalAuth struct {
	Backend                        *Backend
	GRPC                           bool
	PathPrefix                     string
	RequestHeaders, BackendHeaders []string
	// Path replaces the request's path and query. ClientHeaders are copied into the response to an allowed request.
	Path          string
	ClientHeaders []string
	// Withheld is a request header that the service must not receive, or empty.
	Withheld string
	Timeout  time.Duration
}

// AuthorizerResponses says how the responses of an HTTP authorization service are read.
type AuthorizerResponses struct {
	// AllowStatuses are those that allow a request.
	AllowStatuses []uint32
	// SignInURL, if set, is where a client is sent after a 401. The escaped URL of its request is appended.
	SignInURL string
}

// RateLimit allows Requests in each Period. All rules that have it share its counters.
// There is one counter for each client address if ByAddress is set, one for each value of Header if that is set, and otherwise one.
type RateLimit struct {
	// Name is unique in an Instance, and the counters last for as long as it stays the same.
	Name string
	// Namespace is that of the limit's policy.
	Namespace string
	// Index is the limit's position in the list of its rule or host.
	Index     int
	Requests  uint32
	Period    time.Duration
	ByAddress bool
	Header    string
	// Shared gives all proxies, ports and servers one count.
	Shared bool
	// Except allows the clients that a limit by address does not count. It may be nil, and has no Deny.
	Except *AddressRules
}
