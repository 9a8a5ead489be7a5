package keypairs

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"strings"
	"testing"

	"golang.org/x/crypto/x509roots/fallback/bundle"

	"gatehouse.dev/gatehouse/test/certs"
)

func FuzzKeyPair(f *testing.F) {
	pair := certs.New("seed", certs.Options{})
	f.Add(pair.Certificate, pair.Key)
	f.Add(append(pair.Key, pair.Certificate...), []byte("\uFEFF"+strings.ReplaceAll(string(pair.Key), "\n", "\r\n")))
	f.Fuzz(func(t *testing.T, chain, key []byte) {
		first := Parse("name", chain, key)
		if first.Err != nil {
			return
		}
		again := Parse("name", []byte(first.Pair.Chain), []byte(first.Pair.Key))
		if again.Err != nil || *again.Pair != *first.Pair || strings.Contains(first.Pair.Chain, "PRIVATE KEY-") {
			t.Errorf("%q passes once, and then gives %v", chain, again.Err)
		}
	})
}

// withExtraElement appends a NULL to the fields of a certificate.
func withExtraElement(certificate []byte) []byte {
	block, _ := pem.Decode(certificate)
	var outer asn1.RawValue
	_, _ = asn1.Unmarshal(block.Bytes, &outer)
	block.Bytes, _ = asn1.Marshal(asn1.RawValue{Tag: asn1.TagSequence, IsCompound: true, Bytes: append(outer.Bytes, asn1.NullBytes...)})
	return pem.EncodeToMemory(block)
}

func TestUnusableKeyPairsNameTheirProblem(t *testing.T) {
	good := certs.New("good", certs.Options{}, "a.test")
	weakKey, _ := rsa.GenerateKey(rand.Reader, 1024)
	for want, pair := range map[string]certs.Pair{
		"contains no PEM certificate":   {Key: good.Key},
		"is incomplete":                 {Certificate: good.Certificate[:100], Key: good.Key},
		"is encrypted":                  {Certificate: good.Certificate, Key: []byte("Proc-Type: 4,ENCRYPTED")},
		"is not the key":                {Certificate: good.Certificate, Key: certs.New("other", certs.Options{}).Key},
		"must include digitalSignature": certs.New("ca", certs.Options{Extensions: []pkix.Extension{{Id: keyUsage, Value: []byte{3, 2, 2, 4}}}}),
		"more or other ASN.1 elements":  {Certificate: withExtraElement(good.Certificate), Key: good.Key},
		"2,048 to 8,192 bits":           certs.New("weak", certs.Options{Key: weakKey}),
	} {
		if err := Parse("name", pair.Certificate, pair.Key).Err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestThePublicRootsAreStrictDER(t *testing.T) {
	count := 0
	for root := range bundle.Roots() {
		count++
		if err := ParseBundle(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})).Err; err != nil {
			t.Errorf("root %d %v", count, err)
		}
	}
	if count < 100 {
		t.Errorf("there are only %d roots", count)
	}
}
