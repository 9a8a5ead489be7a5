package keypairs_test

import (
	"crypto/tls"
	"crypto/x509"
	"testing"

	"gatehouse.dev/gatehouse/pkg/internal/keypairs"
)

func TestSelfSign(t *testing.T) {
	certificate, key, err := keypairs.SelfSign(&x509.Certificate{DNSNames: []string{"a.test"}})
	if err != nil {
		t.Fatal(err)
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil || pair.Leaf.VerifyHostname("a.test") != nil {
		t.Errorf("the pair is not valid for its name: %v", err)
	}
}
