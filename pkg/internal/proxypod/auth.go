package proxypod

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// Envoy asks the agent to authenticate a request through the ext_authz protocol. An earlier filter puts the policy into the
// request's dynamic metadata, so a policy reaches the agent together with its route, and is paused and rolled back with it.

// A namespace of dynamic metadata is one of these prefixes, followed by the scope of the policy.
const (
	PasswordMetadata = "gatehouse.password."
	OIDCMetadata     = "gatehouse.oidc."
)

// Fields of that metadata.
const (
	// SettingsField holds a Password or an OIDC as JSON. An agent refuses settings with a field that it does not know.
	SettingsField = "settings"
	// SensitiveField holds a password hash or a client secret. Gatehouse redacts every field of this name in its output.
	SensitiveField = "gatehouse.dev/sensitive"
	// UserField is the base64-encoded name of the user that the hash belongs to.
	UserField = "user"
)

// Password holds the settings of basic authentication.
type Password struct {
	// Namespace owns the policy. The agent's time for hashing is shared out by namespace.
	Namespace  string `json:"namespace"`
	Realm      string `json:"realm"`
	UserHeader string `json:"userHeader,omitempty"`
}

// OIDC holds the settings of one policy's OpenID Connect client.
type OIDC struct {
	// Namespace and Name are those of the policy.
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Provider  Provider `json:"provider"`
	ClientID  string   `json:"clientID"`
	// Scopes is empty for the default scopes.
	Scopes        []string        `json:"scopes,omitempty"`
	Audiences     []string        `json:"audiences,omitempty"`
	Required      []RequiredClaim `json:"required,omitempty"`
	Headers       []ClaimHeader   `json:"headers,omitempty"`
	CallbackPath  string          `json:"callbackPath"`
	LogoutPath    string          `json:"logoutPath"`
	PostLogoutURL string          `json:"postLogoutURL,omitempty"`
}

// Tag tells the policy's cookies and callbacks apart from those of other policies on the same host.
func (o *OIDC) Tag() string { return digest(o.Namespace, o.Name)[:12] }

// CookiePrefix starts the names of the policy's cookies. Over HTTPS, "__Host-" precedes it.
func (o *OIDC) CookiePrefix() string { return "gatehouse-" + o.Tag() + "-" }

// StatePrefix starts the state parameter of the policy's callbacks.
func (o *OIDC) StatePrefix() string { return o.Tag() + "-" }

// ReportID identifies the client with this secret in a Report.
func (o *OIDC) ReportID(secret string) string {
	return digest(o.Namespace, o.Name, o.Provider.ReportID(), o.ClientID, secret)
}

// A RequiredClaim must equal one of Values, or be a list that contains one. If Values is empty, it only has to be present.
type RequiredClaim struct {
	Path   []string `json:"path"`
	Values []string `json:"values,omitempty"`
}

// A ClaimHeader copies a claim into a request header.
type ClaimHeader struct {
	Path   []string `json:"path"`
	Header string   `json:"header"`
}

// A Provider is an OpenID Connect provider, and the way to reach it.
type Provider struct {
	Issuer string `json:"issuer"`
	// CA is empty for the public root CAs.
	CA string `json:"ca,omitempty"`
	// Via is the host and port of a Service that is dialled in place of the issuer's host. It may be empty.
	Via string `json:"via,omitempty"`
	// PrivateHosts are the names and wildcards that may have private addresses.
	PrivateHosts []string `json:"privateHosts,omitempty"`
}

// ReportID identifies the provider in a Report.
func (p *Provider) ReportID() string {
	return digest(append([]string{p.Issuer, p.CA, p.Via}, p.PrivateHosts...)...)
}

func digest(parts ...string) string {
	encoded, _ := json.Marshal(parts) // strings can always be encoded
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded))
}
