package translate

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
	mustStaple = asn1.ObjectIdentifier{1, 3, 6, 1, 5, 5, 7, 1, 24}
)

type parsedKeyPair struct {
	pair *model.KeyPair
	leaf *x509.Certificate
	err  error
}

// parseKeyPair accepts the variants of PEM that common tools write, and normalizes them for Envoy. Its errors never quote the key.
func parseKeyPair(name string, chain, key []byte) parsedKeyPair {
	bundle := parseBundle(chain)
	if bundle.err != nil {
		return parsedKeyPair{err: fmt.Errorf("tls.crt %w", bundle.err)}
	}
	if strings.Contains(string(key), "ENCRYPTED") {
		return parsedKeyPair{err: errors.New("tls.key is encrypted")}
	}
	pair, err := tls.X509KeyPair([]byte(bundle.pem), stripBOM(key))
	if err != nil {
		return parsedKeyPair{err: fmt.Errorf("tls.key is not the key of the first certificate in tls.crt: %w", err)}
	}
	der, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err := errors.Join(err, checkEnvoySupport(pair)); err != nil {
		return parsedKeyPair{err: err}
	}
	return parsedKeyPair{leaf: pair.Leaf, pair: &model.KeyPair{
		Name:  name,
		Chain: bundle.pem,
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
	}
	return nil
}

func isEmptyCommonName(name pkix.AttributeTypeAndValue) bool {
	return name.Type.Equal(commonName) && name.Value == ""
}

type parsedBundle struct {
	pem string
	err error
}

// parseBundle keeps only the certificates, so that a private key in the same file is never passed on with them.
func parseBundle(text []byte) parsedBundle {
	var bundle []byte
	count := 0
	for block, rest := pem.Decode(stripBOM(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		count++
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return parsedBundle{err: fmt.Errorf("has an error in certificate %d: %w", count, err)}
		}
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes})...)
	}
	switch begun := strings.Count(string(text), "-----BEGIN CERTIFICATE-----"); {
	case begun > count: // pem.Decode skips blocks that it cannot read.
		return parsedBundle{err: fmt.Errorf("has a PEM certificate that is incomplete (found: %d, complete: %d)", begun, count)}
	case count == 0:
		return parsedBundle{err: errors.New("contains no PEM certificate")}
	}
	return parsedBundle{pem: string(bundle)}
}

// stripBOM removes the byte-order marks that Windows editors write, including those in the middle of concatenated files.
func stripBOM(text []byte) []byte { return []byte(strings.ReplaceAll(string(text), "\uFEFF", "")) }
