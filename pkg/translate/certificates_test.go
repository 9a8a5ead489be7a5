package translate_test

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve translates one HTTPS listener and returns the key pair that it serves. earlier is the pair that the proxies have, if any.
func serve(now time.Time, stored certs.Pair, earlier ...certs.Pair) (*model.KeyPair, *translate.Result) {
	cluster := objects.Parse(httpsGateway)
	cluster.Add(stored.Secret("ns", "cert"))
	for _, pair := range earlier {
		cluster.Served = map[string]*model.KeyPair{"ns/cert": {Name: "ns/cert", Chain: string(pair.Certificate), Key: model.Secret(pair.Key)}}
	}
	result := cluster.Translate(now)
	if tls := result.Ports[0].Servers[0].TLS; tls != nil {
		return tls.KeyPairs[0], result
	}
	return nil, result
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func TestPEMVariantsAreNormalized(t *testing.T) {
	ecKey, rsaKey := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must(rsa.GenerateKey(rand.Reader, 2048))
	ec, big := certs.New("ec", certs.Options{Key: ecKey}), certs.New("rsa", certs.Options{Key: rsaKey})
	both := func(edit func([]byte) []byte) certs.Pair {
		return certs.Pair{Certificate: edit(ec.Certificate), Key: edit(ec.Key)}
	}
	for name, c := range map[string]struct{ stored, want certs.Pair }{
		"CRLF":              {both(func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte("\r\n")) }), ec},
		"a byte-order mark": {both(func(b []byte) []byte { return append([]byte("\uFEFF"), b...) }), ec},
		"no final newline":  {both(bytes.TrimSpace), ec},
		"bag attributes": {both(func(b []byte) []byte {
			return append([]byte("Bag Attributes\n    localKeyID: 01\nsubject=CN = ec\n"), b...)
		}), ec},
		"all in one file": {both(func([]byte) []byte { return slices.Concat(ec.Key, ec.Certificate) }), ec},
		"PKCS #1":         {certs.Pair{Certificate: big.Certificate, Key: encode("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey))}, big},
		"SEC 1": {certs.Pair{Certificate: ec.Certificate, Key: slices.Concat(
			encode("EC PARAMETERS", []byte{6, 8, 42, 134, 72, 206, 61, 3, 1, 7}), encode("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(ecKey))))}, ec},
	} {
		pair, result := serve(time.Now(), c.stored)
		if pair == nil || pair.Chain != string(c.want.Certificate) || string(pair.Key) != string(c.want.Key) {
			t.Errorf("%s:\n%s", name, describe(result))
		}
	}
}

func TestInvalidKeyPairFallsBackToLastGood(t *testing.T) {
	good, other := certs.New("good", certs.Options{}), certs.New("other", certs.Options{})
	with := func(key crypto.Signer) certs.Pair { return certs.New("weak", certs.Options{Key: key}) }
	staple := pkix.Extension{Id: asn1.ObjectIdentifier{1, 3, 6, 1, 5, 5, 7, 1, 24}, Value: []byte{0x30, 3, 2, 1, 5}}
	emptyName := []pkix.AttributeTypeAndValue{{Type: asn1.ObjectIdentifier{2, 5, 4, 3}, Value: ""}}
	for cause, bad := range map[string]certs.Pair{
		"does not match":              {Certificate: good.Certificate, Key: other.Key},
		"contains no PEM certificate": {Certificate: good.Key, Key: good.Certificate},
		"(found: 2, complete: 1)":     {Certificate: slices.Concat(good.Certificate, other.Certificate[:200]), Key: good.Key},
		"error in certificate 2":      {Certificate: slices.Concat(good.Certificate, encode("CERTIFICATE", []byte("junk"))), Key: good.Key},
		"is encrypted":                {Certificate: good.Certificate, Key: encode("ENCRYPTED PRIVATE KEY", []byte("junk"))},
		"RSA with 2,048":              with(must(rsa.GenerateKey(rand.Reader, 1024))),
		"or ECDSA on P-256":           with(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))),
		"neither a common name":       certs.New("", certs.Options{}),
		"two-prime RSA":               with(must(rsa.GenerateMultiPrimeKey(rand.Reader, 3, 2048))), //nolint:staticcheck // openssl still makes them
		"an empty common name":        certs.New("", certs.Options{Subject: emptyName}, "a.test"),
		"OCSP stapling":               certs.New("stapled", certs.Options{Extensions: []pkix.Extension{staple}}),
	} {
		if pair, result := serve(time.Now(), bad); pair != nil || !strings.Contains(describe(result), cause) {
			t.Errorf("%s, with no earlier pair:\n%s", cause, describe(result))
		}
		pair, result := serve(time.Now(), bad, good)
		text := describe(result)
		if pair == nil || pair.Chain != string(good.Certificate) ||
			!strings.Contains(text, cause) || strings.Contains(text, "Programmed=False") {
			t.Errorf("%s, after a good pair:\n%s", cause, text)
		}
	}
}

func TestCertificateValidityPeriod(t *testing.T) {
	const day = 24 * time.Hour
	issued := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	pair := certs.New("pair", certs.Options{NotBefore: issued})
	for age, want := range map[time.Duration]struct {
		reason string
		next   time.Duration
	}{-day: {"OutOfDate", 0}, day: {"", 76 * day}, 76 * day: {"ExpiresSoon", 90 * day}, 90 * day: {"OutOfDate", -1}} {
		served, result := serve(issued.Add(age), pair, pair)
		_, reason, _ := strings.Cut(describe(result), "CertificateExpiring=True ")
		reason, _, _ = strings.Cut(reason, ":")
		var wantRecheck time.Time
		if want.next >= 0 {
			wantRecheck = issued.Add(want.next)
		}
		if served == nil || reason != want.reason || !result.RecheckAt.Equal(wantRecheck) {
			t.Errorf("at %s, to be rechecked at %s:\n%s", age, result.RecheckAt, describe(result))
		}
	}

	early := certs.New("early", certs.Options{NotBefore: issued.Add(2 * day)})
	for age, want := range map[time.Duration]certs.Pair{day: pair, 2 * day: early} {
		if served, result := serve(issued.Add(age), early, pair); served.Chain != string(want.Certificate) {
			t.Errorf("a renewal that is valid from day 2, at %s:\n%s", age, describe(result))
		}
	}
}

func TestPrivateKeyIsRedacted(t *testing.T) {
	pair, _ := serve(time.Now(), certs.New("any", certs.Options{}))
	if text := fmt.Sprintf("%v %+v %#v %s %s", pair, pair, pair, pair.Key, must(json.Marshal(pair))); strings.Contains(text, "PRIVATE") {
		t.Error(text)
	}
}
