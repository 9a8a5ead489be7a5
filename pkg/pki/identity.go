package pki

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// An Identity identifies one GatewayInstance. The UID distinguishes it from an earlier instance with the same name.
type Identity struct {
	Namespace, Name, UID string
}

func (id Identity) uri() *url.URL {
	return &url.URL{Scheme: "spiffe", Host: "gatehouse.dev", Path: "/" + id.Namespace + "/" + id.Name + "/" + id.UID}
}

func identityOf(certificate *x509.Certificate) (Identity, error) {
	if len(certificate.URIs) != 1 {
		return Identity{}, errors.New("the certificate must have exactly one URI, which identifies a GatewayInstance")
	}
	parts := strings.Split(certificate.URIs[0].Path, "/")
	if len(parts) != 4 {
		return Identity{}, fmt.Errorf("the URI %s does not identify a GatewayInstance", certificate.URIs[0])
	}
	return Identity{Namespace: parts[1], Name: parts[2], UID: parts[3]}, nil
}

// Credentials are the PEM-encoded client certificate, private key and CA bundle of an instance's proxies.
type Credentials struct {
	Certificate, Key, Bundle []byte
}

// Refresh returns valid credentials for the instance, and the time to renew them. It keeps the current certificate unless that
// is due for renewal, is invalid, belongs to another instance or was signed by another authority.
func (a *Authority) Refresh(current Credentials, id Identity, now time.Time) (Credentials, time.Time, error) {
	if pair, err := parseKeyPair(current.Certificate, current.Key); err == nil && a.issuedTo(pair.certificate, id) {
		if due := renewAt(pair.certificate, a.lifetime); now.Before(due) {
			return Credentials{Certificate: current.Certificate, Key: current.Key, Bundle: a.bundle}, due, nil
		}
	}
	signer := a.newest()
	pair, err := issue(&x509.Certificate{
		Subject:  pkix.Name{CommonName: id.Name},
		URIs:     []*url.URL{id.uri()},
		KeyUsage: x509.KeyUsageDigitalSignature,
		// A tenant can read this key, so the certificate must not be usable to impersonate the operator's server.
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, &signer, a.lifetime, now)
	if err != nil {
		return Credentials{}, time.Time{}, err
	}
	issued := Credentials{Certificate: pair.certificatePEM(), Key: pair.keyPEM, Bundle: a.bundle}
	return issued, renewAt(pair.certificate, a.lifetime), nil
}

func (a *Authority) issuedTo(certificate *x509.Certificate, id Identity) bool {
	subject, err := identityOf(certificate)
	return err == nil && subject == id && slices.ContainsFunc(a.roots, func(root keyPair) bool {
		return slices.Equal(certificate.RawIssuer, root.certificate.RawSubject) && certificate.CheckSignatureFrom(root.certificate) == nil
	})
}
