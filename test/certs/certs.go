// Package certs makes certificates for tests.
package certs

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Pair is a self-signed certificate and its key, in PEM.
type Pair struct {
	Certificate, Key []byte
}

// Options override the defaults, which are a P-256 key and a validity of 90 days that began an hour ago.
type Options struct {
	Key                 crypto.Signer
	NotBefore, NotAfter time.Time
	Addresses           []net.IP
	Extensions          []pkix.Extension
	Subject             []pkix.AttributeTypeAndValue
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// New returns a pair for the names. Its common name is the label, by which a test can tell which one is served.
func New(label string, o Options, names ...string) Pair {
	if o.Key == nil {
		o.Key = must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	}
	if o.NotBefore.IsZero() {
		o.NotBefore = time.Now().Add(-time.Hour)
	}
	if o.NotAfter.IsZero() {
		o.NotAfter = o.NotBefore.Add(90 * 24 * time.Hour)
	}
	template := &x509.Certificate{
		Subject:         pkix.Name{CommonName: label, ExtraNames: o.Subject},
		DNSNames:        names,
		IPAddresses:     o.Addresses,
		NotBefore:       o.NotBefore,
		NotAfter:        o.NotAfter,
		ExtraExtensions: o.Extensions,
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, o.Key.Public(), o.Key))
	return Pair{
		Certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		Key:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(o.Key))}),
	}
}

// Secret returns the pair as cert-manager stores it.
func (p Pair) Secret(namespace, name string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Type:       corev1.SecretTypeTLS,
		Data:       map[string][]byte{corev1.TLSCertKey: p.Certificate, corev1.TLSPrivateKeyKey: p.Key, "ca.crt": p.Certificate},
	}
}

// TLS returns the pair for a Go server or client.
func (p Pair) TLS() tls.Certificate { return must(tls.X509KeyPair(p.Certificate, p.Key)) }
