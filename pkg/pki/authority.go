// Package pki issues and renews the certificates for mutual TLS between the operator and its proxies.
package pki

import (
	"bytes"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"
)

// A root is valid this many times as long as the certificates that it signs.
const rootLifetimes = 4

// An Authority is an immutable list of root certificates, oldest first. All of them are trusted, so a new root can reach every
// proxy before the operator presents a certificate that it signed.
type Authority struct {
	roots    []keyPair
	lifetime time.Duration
	bundle   []byte
	pool     *x509.CertPool
}

func newAuthority(roots []keyPair, lifetime time.Duration) *Authority {
	a := &Authority{roots: roots, lifetime: lifetime, pool: x509.NewCertPool()}
	for _, root := range roots {
		a.bundle = append(a.bundle, root.certificatePEM()...)
		a.pool.AddCert(root.certificate)
	}
	return a
}

// NewAuthority creates an authority that issues certificates with the given lifetime.
func NewAuthority(lifetime time.Duration, now time.Time) (*Authority, error) {
	return newAuthority(nil, lifetime).Renew(now)
}

// ParseAuthority parses the output of Bundle and Keys.
func ParseAuthority(bundle, keys []byte, lifetime time.Duration) (*Authority, error) {
	var roots []keyPair
	for {
		var certificate, key *pem.Block
		certificate, bundle = pem.Decode(bundle)
		key, keys = pem.Decode(keys)
		if certificate == nil && key == nil && len(roots) > 0 {
			return newAuthority(roots, lifetime), nil
		}
		if certificate == nil || key == nil {
			return nil, errors.New("the CA needs at least one PEM certificate, and one PEM key for each certificate")
		}
		root, err := parseKeyPair(pem.EncodeToMemory(certificate), pem.EncodeToMemory(key))
		if err != nil {
			return nil, fmt.Errorf("root %d: %w", len(roots)+1, err)
		}
		if !root.certificate.IsCA {
			return nil, fmt.Errorf("root %d is not a CA certificate", len(roots)+1)
		}
		roots = append(roots, root)
	}
}

// Bundle returns the roots' certificates as PEM.
func (a *Authority) Bundle() []byte { return a.bundle }

// Keys returns the roots' private keys as PEM, in the order of Bundle.
func (a *Authority) Keys() []byte {
	var keys []byte
	for _, root := range a.roots {
		keys = append(keys, root.keyPEM...)
	}
	return keys
}

// Equal reports whether both authorities have the same roots.
func (a *Authority) Equal(other *Authority) bool {
	return other != nil && bytes.Equal(a.bundle, other.bundle)
}

// RenewAt returns when the authority needs its next root.
func (a *Authority) RenewAt() time.Time {
	return renewAt(a.newest().certificate, rootLifetimes*a.lifetime)
}

// Renew returns an authority with a new root and without the expired ones. Before RenewAt it returns the receiver.
func (a *Authority) Renew(now time.Time) (*Authority, error) {
	if len(a.roots) > 0 && now.Before(a.RenewAt()) {
		return a, nil
	}
	root, err := issue(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "Gatehouse CA " + now.UTC().Format(time.RFC3339)},
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
		MaxPathLenZero:        true,
	}, nil, rootLifetimes*a.lifetime, now)
	if err != nil {
		return nil, err
	}
	roots := slices.DeleteFunc(slices.Clone(a.roots), func(r keyPair) bool { return now.After(r.certificate.NotAfter) })
	return newAuthority(append(roots, root), a.lifetime), nil
}

func (a *Authority) newest() keyPair { return a.roots[len(a.roots)-1] }

// serverSigner returns the root that signs the operator's certificate. It prefers the second newest root, because proxies have
// had a whole renewal period to receive it.
func (a *Authority) serverSigner(now time.Time) keyPair {
	for _, root := range slices.Backward(a.roots[:len(a.roots)-1]) {
		if now.Before(root.certificate.NotAfter) {
			return root
		}
	}
	return a.newest()
}
