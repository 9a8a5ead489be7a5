// Package keypairs parses certificates and keys for Envoy. It is pure.
package keypairs

import (
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/model"
)

var (
	commonName = asn1.ObjectIdentifier{2, 5, 4, 3}
	keyUsage   = asn1.ObjectIdentifier{2, 5, 29, 15}
	mustStaple = asn1.ObjectIdentifier{1, 3, 6, 1, 5, 5, 7, 1, 24}
)

// Parsed is a key pair with its first certificate, or the reason why it cannot be used.
type Parsed struct {
	Pair *model.KeyPair
	Leaf *x509.Certificate
	Err  error
}

// Parse accepts the variants of PEM that common tools write, and normalizes them for Envoy. Its errors never quote the key.
func Parse(name string, chain, key []byte) Parsed {
	bundle := ParseBundle(chain)
	if bundle.Err != nil {
		return Parsed{Err: fmt.Errorf("tls.crt %w", bundle.Err)}
	}
	if strings.Contains(string(key), "ENCRYPTED") {
		return Parsed{Err: errors.New("tls.key is encrypted")}
	}
	pair, err := tls.X509KeyPair([]byte(bundle.PEM), StripBOM(key))
	if err != nil {
		return Parsed{Err: fmt.Errorf("tls.key is not the key of the first certificate in tls.crt: %w", err)}
	}
	der, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err := errors.Join(err, checkEnvoySupport(pair)); err != nil {
		return Parsed{Err: err}
	}
	return Parsed{Leaf: pair.Leaf, Pair: &model.KeyPair{
		Name:  name,
		Chain: bundle.PEM,
		Key:   model.Secret(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
	}}
}

func checkEnvoySupport(pair tls.Certificate) error {
	var strong bool
	switch key := pair.PrivateKey.(type) {
	case *rsa.PrivateKey:
		strong = key.N.BitLen() >= 2048 && key.N.BitLen() <= 8192 && len(key.Primes) == 2
	case *ecdsa.PrivateKey:
		strong = key.Params().BitSize >= 256
	}
	switch leaf := pair.Leaf; {
	case !strong:
		return errors.New("the key must be two-prime RSA with 2,048 to 8,192 bits, or ECDSA on P-256, P-384 or P-521")
	case leaf.Subject.CommonName == "" && len(leaf.DNSNames)+len(leaf.IPAddresses)+len(leaf.URIs) == 0:
		return errors.New("the certificate has neither a common name nor a subject alternative name")
	case slices.ContainsFunc(leaf.Subject.Names, isEmptyCommonName):
		return errors.New("the certificate has an empty common name")
	case slices.ContainsFunc(leaf.Extensions, func(e pkix.Extension) bool { return e.Id.Equal(mustStaple) }):
		return errors.New("the certificate requires OCSP stapling, which is not supported")
	case leaf.PublicKeyAlgorithm == x509.ECDSA && !maySign(leaf):
		return errors.New("the key usage of an ECDSA certificate must include digitalSignature")
	}
	return nil
}

// maySign reads the key usage as strictly as BoringSSL does. A certificate without that extension may be used for anything.
func maySign(certificate *x509.Certificate) bool {
	for _, extension := range certificate.Extensions {
		if extension.Id.Equal(keyUsage) {
			return certificate.KeyUsage&x509.KeyUsageDigitalSignature != 0 && keyUsageShape(element{content: extension.Value})
		}
	}
	return true
}

func isEmptyCommonName(name pkix.AttributeTypeAndValue) bool {
	return name.Type.Equal(commonName) && name.Value == ""
}

// A Bundle is PEM certificates, or the reason why they cannot be used.
type Bundle struct {
	PEM string
	Err error
}

// ParseBundle keeps only the certificates, so that a private key in the same file is never passed on with them.
func ParseBundle(text []byte) Bundle {
	var bundle []byte
	count := 0
	for block, rest := pem.Decode(StripBOM(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		count++
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err == nil {
			err = checkStructure(certificate)
		}
		if err != nil {
			return Bundle{Err: fmt.Errorf("has an error in certificate %d: %w", count, err)}
		}
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes})...)
	}
	switch begun := strings.Count(string(text), "-----BEGIN CERTIFICATE-----"); {
	case begun > count: // pem.Decode skips blocks that it cannot read.
		return Bundle{Err: fmt.Errorf("has a PEM certificate that is incomplete (found: %d, complete: %d)", begun, count)}
	case count == 0:
		return Bundle{Err: errors.New("contains no PEM certificate")}
	}
	return Bundle{PEM: string(bundle)}
}

// StripBOM removes the byte-order marks that Windows editors write, including those in the middle of concatenated files.
func StripBOM(text []byte) []byte { return []byte(strings.ReplaceAll(string(text), "\uFEFF", "")) }
