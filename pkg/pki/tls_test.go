package pki

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"
)

// handshake connects a client to a server on loopback, and returns the identity that the server saw or the server's error.
func handshake(t *testing.T, serverConfig, clientConfig *tls.Config) (Identity, error) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		conn, err := (&tls.Dialer{Config: clientConfig}).DialContext(t.Context(), "tcp", listener.Addr().String())
		if err == nil {
			_, _ = io.Copy(io.Discard, conn)
			conn.Close()
		}
	}()
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	server := tls.Server(conn, serverConfig)
	if err := server.HandshakeContext(t.Context()); err != nil {
		return Identity{}, err
	}
	return PeerIdentity(server.ConnectionState())
}

func TestMutualTLS(t *testing.T) {
	now := time.Now()
	ours, ourErr := NewAuthority(day, now)
	theirs, theirErr := NewAuthority(day, now)
	if err := errors.Join(ourErr, theirErr); err != nil {
		t.Fatal(err)
	}
	serverConfig := ServerConfig(func() *Authority { return ours }, func(id Identity) error {
		if id != shop {
			return errors.New("not admitted")
		}
		return nil
	})
	valid := refresh(t, ours, Credentials{}, shop, now)
	foreign := refresh(t, theirs, Credentials{}, shop, now)

	for name, c := range map[string]struct {
		credentials Credentials
		wantErr     string
	}{
		"an admitted instance": {credentials: valid},
		"another instance": {
			credentials: refresh(t, ours, Credentials{}, Identity{Namespace: "team", Name: "shop", UID: "2"}, now),
			wantErr:     "not admitted",
		},
		"an expired certificate": {credentials: refresh(t, ours, Credentials{}, shop, now.Add(-2*day)), wantErr: "expired"},
		"a certificate from another CA": {
			credentials: Credentials{Certificate: foreign.Certificate, Key: foreign.Key, Bundle: valid.Bundle},
			wantErr:     "unknown authority",
		},
		"a proxy that trusts another CA": {
			credentials: Credentials{Certificate: valid.Certificate, Key: valid.Key, Bundle: foreign.Bundle},
			wantErr:     "remote error",
		},
	} {
		t.Run(name, func(t *testing.T) {
			clientConfig, err := c.credentials.ClientConfig()
			if err != nil {
				t.Fatal(err)
			}
			id, err := handshake(t, serverConfig, clientConfig)
			if c.wantErr == "" && (err != nil || id != shop) {
				t.Errorf("got %v, %v, want %v", id, err, shop)
			}
			if c.wantErr != "" && (err == nil || !strings.Contains(err.Error(), c.wantErr)) {
				t.Errorf("got error %v, want %q", err, c.wantErr)
			}
		})
	}
}

func TestClientConfigRejectsInvalidCredentials(t *testing.T) {
	valid := refresh(t, newTestAuthority(t), Credentials{}, shop, epoch)
	for want, credentials := range map[string]Credentials{
		"the proxy's certificate": {Certificate: valid.Certificate, Bundle: valid.Bundle},
		"the CA bundle":           {Certificate: valid.Certificate, Key: valid.Key},
	} {
		if _, err := credentials.ClientConfig(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestPeerIdentityNeedsVerifiedInstanceURI(t *testing.T) {
	for name, state := range map[string]tls.ConnectionState{
		"not verified": {PeerCertificates: []*x509.Certificate{{URIs: []*url.URL{shop.uri()}}}},
		"no URI":       {VerifiedChains: [][]*x509.Certificate{{{}}}},
		"no UID":       {VerifiedChains: [][]*x509.Certificate{{{URIs: []*url.URL{{Path: "/team/shop"}}}}}},
	} {
		if id, err := PeerIdentity(state); err == nil {
			t.Errorf("%s: got %v, want an error", name, id)
		}
	}
}
