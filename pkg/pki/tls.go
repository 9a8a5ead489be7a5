package pki

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"sync"
	"time"
)

// serverName is the name in the operator's certificate. It is constant so that the operator's address can change.
const serverName = "xds.gatehouse.invalid"

// AgentProtocol is HTTP/2 from an agent that can authenticate requests and share rate limits. The agent of release v0.1.0 offers only h2.
const AgentProtocol = "gatehouse-agent/2"

var protocols = []string{AgentProtocol, "h2"}

// PeerIdentity returns the identity in the connection's verified client certificate.
func PeerIdentity(state tls.ConnectionState) (Identity, error) {
	if len(state.VerifiedChains) == 0 {
		return Identity{}, errors.New("the connection has no verified client certificate")
	}
	return identityOf(state.VerifiedChains[0][0])
}

// ClientConfig returns the TLS settings that a proxy uses to connect to the operator.
func (c Credentials) ClientConfig() (*tls.Config, error) {
	pair, err := tls.X509KeyPair(c.Certificate, c.Key)
	if err != nil {
		return nil, fmt.Errorf("parsing the proxy's certificate: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(c.Bundle) {
		return nil, errors.New("the CA bundle contains no certificate")
	}
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		NextProtos:   protocols,
		ServerName:   serverName,
		RootCAs:      roots,
		Certificates: []tls.Certificate{pair},
	}, nil
}

// ServerConfig returns the operator's TLS settings. Each handshake uses the current authority, and succeeds only if admit
// accepts the client's identity.
func ServerConfig(authority func() *Authority, admit func(Identity) error) *tls.Config {
	s := &serverConfigCache{admit: admit}
	return &tls.Config{
		MinVersion: tls.VersionTLS13,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
			return s.configFor(authority(), time.Now())
		},
	}
}

// ServingCertificate issues a certificate for a DNS name, and returns the time to renew it.
func (a *Authority) ServingCertificate(name string, now time.Time) (*tls.Certificate, time.Time, error) {
	signer := a.serverSigner(now)
	pair, err := issue(&x509.Certificate{
		DNSNames:    []string{name},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, &signer, a.lifetime, now)
	if err != nil {
		return nil, now, err
	}
	return &tls.Certificate{Certificate: [][]byte{pair.certificate.Raw}, PrivateKey: pair.key}, renewAt(pair.certificate, a.lifetime), nil
}

// serverConfigCache reuses the operator's certificate until it is due for renewal or the authority changes.
type serverConfigCache struct {
	admit func(Identity) error

	mu        sync.Mutex
	authority *Authority
	config    *tls.Config
	renewAt   time.Time
}

func (s *serverConfigCache) configFor(authority *Authority, now time.Time) (*tls.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if authority == s.authority && now.Before(s.renewAt) {
		return s.config, nil
	}
	certificate, renewAt, err := authority.ServingCertificate(serverName, now)
	if err != nil {
		return nil, err
	}
	s.authority = authority
	s.renewAt = renewAt
	s.config = &tls.Config{
		MinVersion:             tls.VersionTLS13,
		NextProtos:             protocols,
		Certificates:           []tls.Certificate{*certificate},
		ClientAuth:             tls.RequireAndVerifyClientCert,
		ClientCAs:              authority.pool,
		SessionTicketsDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			id, err := PeerIdentity(state)
			if err != nil {
				return err
			}
			return s.admit(id)
		},
	}
	return s.config, nil
}
