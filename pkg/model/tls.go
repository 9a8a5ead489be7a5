package model

import "fmt"

// Termination configures TLS between clients and the proxy.
type Termination struct {
	// KeyPairs are the candidates. Envoy selects one by the client's server name and supported algorithms.
	KeyPairs []*KeyPair
	// ClientCA is nil if clients are not asked for a certificate.
	ClientCA *ClientCA
	Settings TLSSettings
}

// ClientCA holds the CA certificates that client certificates are verified against.
type ClientCA struct {
	// Name tells the CAs of one port apart. It is empty if the port has only one.
	Name string
	PEM  string
	// MaxDepth limits the intermediate certificates of a chain. 0 selects the default.
	MaxDepth uint32
	// Optional also allows clients that have no valid certificate.
	Optional bool
}

// Origination configures TLS between the proxy and a backend.
type Origination struct {
	// ServerName is empty for the DNS name of the backend.
	ServerName string
	// OmitsServerName sends no SNI.
	OmitsServerName bool
	// Pins are SHA-256 fingerprints in hexadecimal. If there are any, the certificate must have one, and nothing else is checked.
	Pins []string
	// SkipVerify accepts any certificate.
	SkipVerify bool
	// CA holds PEM certificates. If it is empty, the system's CA certificates in the Envoy image are used.
	CA string
	// The backend's certificate must have one of these subject alternative names.
	DNSNames, URIs []string
	// Client is nil if the proxy presents no certificate. Grants are the cross-namespace references that Client depends on.
	Client *KeyPair
	Grants []Grant
}

// KeyPair is a certificate chain and its private key, in PEM.
type KeyPair struct {
	// Name is the namespace/name of the pair's Secret.
	Name  string
	Chain string
	Key   Secret
}

// Secret is a string that is redacted when it is printed, logged or marshaled.
type Secret string

const redacted = "[redacted]"

// Format redacts the value for every verb of package fmt.
func (Secret) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte(redacted)) }

// MarshalText redacts the value in JSON, YAML and slog.
func (Secret) MarshalText() ([]byte, error) { return []byte(redacted), nil }
