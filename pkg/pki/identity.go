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

// An Identity names one gateway. The UID tells it from an earlier one of the same name.
type Identity struct {
	Namespace, Name, UID string
}

func (id Identity) uri() *url.URL {
	return &url.URL{Scheme: "spiffe", Host: "gatehouse.dev", Path: "/" + id.Namespace + "/" + id.Name + "/" + id.UID}
}

func identityOf(certificate *x509.Certificate) (Identity, error) {
	if len(certificate.URIs) != 1 {
		return Identity{}, errors.New("the certificate names no gateway")
	}
	parts := strings.Split(certificate.URIs[0].Path, "/")
	if len(parts) != 4 {
		return Identity{}, fmt.Errorf("%s names no gateway", certificate.URIs[0])
	}
	return Identity{Namespace: parts[1], Name: parts[2], UID: parts[3]}, nil
}

// Credentials are what a gateway's proxies hold, as PEM.
type Credentials struct {
	Certificate, Key, Bundle []byte
}

// Refresh returns good credentials for the gateway and the time to renew them. It keeps the
// current certificate unless that is due, damaged, another gateway's or another authority's.
func (a *Authority) Refresh(current Credentials, id Identity, now time.Time) (Credentials, time.Time, error) {
	if pair, err := parseKeyPair(current.Certificate, current.Key); err == nil && a.issuedTo(pair.certificate, id) {
		if due := renewAt(pair.certificate, a.lifetime); now.Before(due) {
			return Credentials{current.Certificate, current.Key, a.bundle}, due, nil
		}
	}
	signer := a.newest()
	pair, err := issue(&x509.Certificate{
		Subject:  pkix.Name{CommonName: id.Name},
		URIs:     []*url.URL{id.uri()},
		KeyUsage: x509.KeyUsageDigitalSignature,
		// Never for servers: a tenant can read this key, and must not pass for the operator.
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, &signer, a.lifetime, now)
	if err != nil {
		return Credentials{}, time.Time{}, err
	}
	return Credentials{pair.certificatePEM(), pair.keyPEM, a.bundle}, renewAt(pair.certificate, a.lifetime), nil
}

func (a *Authority) issuedTo(certificate *x509.Certificate, id Identity) bool {
	subject, err := identityOf(certificate)
	return err == nil && subject == id && slices.ContainsFunc(a.roots, func(root keyPair) bool {
		return slices.Equal(certificate.RawIssuer, root.certificate.RawSubject) && certificate.CheckSignatureFrom(root.certificate) == nil
	})
}
