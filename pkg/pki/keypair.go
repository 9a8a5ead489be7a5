package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"time"
)

// Certificates are backdated by clockSkew, so that nodes with slow clocks accept them.
const clockSkew = 5 * time.Minute

type keyPair struct {
	certificate *x509.Certificate
	key         crypto.PrivateKey
	keyPEM      []byte
}

func (p keyPair) certificatePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.certificate.Raw})
}

func parseKeyPair(certificatePEM, keyPEM []byte) (keyPair, error) {
	pair, err := tls.X509KeyPair(certificatePEM, keyPEM)
	if err != nil {
		return keyPair{}, err
	}
	return keyPair{certificate: pair.Leaf, key: pair.PrivateKey, keyPEM: keyPEM}, nil
}

// issue generates a key and signs a certificate from the template. If signer is nil, the certificate is self-signed.
func issue(template *x509.Certificate, signer *keyPair, lifetime time.Duration, now time.Time) (keyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return keyPair{}, fmt.Errorf("generating a key: %w", err)
	}
	if signer == nil {
		signer = &keyPair{certificate: template, key: key}
	}
	template.NotBefore = now.Add(-clockSkew)
	template.NotAfter = now.Add(lifetime)
	if template.NotAfter.After(signer.certificate.NotAfter) {
		template.NotAfter = signer.certificate.NotAfter
	}

	der, err := x509.CreateCertificate(rand.Reader, template, signer.certificate, key.Public(), signer.key)
	if err != nil {
		return keyPair{}, fmt.Errorf("signing a certificate: %w", err)
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return keyPair{}, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return keyPair{}, err
	}
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})
	return keyPair{certificate: certificate, key: key, keyPEM: keyPEM}, nil
}

// renewAt returns the time when a third of the certificate's lifetime has passed. If the configured lifetime has been shortened
// since the certificate was issued, the shorter one counts.
func renewAt(certificate *x509.Certificate, lifetime time.Duration) time.Time {
	issued := certificate.NotBefore.Add(clockSkew)
	return issued.Add(min(certificate.NotAfter.Sub(issued), lifetime) / 3)
}
