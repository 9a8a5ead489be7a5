package model

import "time"

// HTTPSettings say how strictly a server treats requests. The zero value selects the defaults.
type HTTPSettings struct {
	EscapedSlashes      EscapedSlashes
	KeepRepeatedSlashes bool
	Underscores         Underscores
	// Upgrades are the protocols besides WebSocket that a client may upgrade to, in lower case.
	Upgrades []string
}

// EscapedSlashes says what happens to a path with an escaped slash or backslash.
type EscapedSlashes int

// RedirectEscapedSlashes redirects to the unescaped path.
const (
	RedirectEscapedSlashes EscapedSlashes = iota
	KeepEscapedSlashes
	RejectEscapedSlashes
)

// Underscores says what happens to a request header with an underscore in its name.
type Underscores int

// RejectUnderscores refuses the whole request.
const (
	RejectUnderscores Underscores = iota
	DropUnderscores
	AllowUnderscores
)

// TLSSettings are the parameters of a Termination. The zero value selects the defaults.
type TLSSettings struct {
	// MinVersion and MaxVersion have the form "1.2".
	MinVersion, MaxVersion string
	// Ciphers has OpenSSL's names.
	Ciphers, ALPN []string
	// ForwardIdentity describes a verified client certificate to backends, and ForwardCertificate adds the certificate itself.
	ForwardIdentity, ForwardCertificate bool
}

// AccessLog configures a server's access log. The zero value selects the defaults.
type AccessLog struct {
	Disabled bool
	// Fields replaces the default fields.
	Fields                          []string
	RequestHeaders, ResponseHeaders []string
	// If MinStatus or MinDuration is set, an entry is written only if it meets one of them.
	MinStatus    uint32
	MinDuration  time.Duration
	ExcludePaths []string
}
