package manifest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// StandIns are valid Secrets, for those that cannot be had.
type StandIns struct {
	credentials map[types.NamespacedName]map[string][]byte
	certificate map[string][]byte
}

// NewStandIns learns from the policies among the objects which Secrets hold credentials. Any other holds a certificate.
func NewStandIns(objects []metav1.Object) (s StandIns, err error) {
	s.credentials = map[types.NamespacedName]map[string][]byte{}
	for _, policy := range translate.OfType[*v1alpha1.TrafficPolicy](objects) {
		assume := func(ref v1alpha1.SecretReference) {
			// This passes for an API key and for a password file.
			s.credentials[types.NamespacedName{Namespace: policy.Namespace, Name: string(ref.Name)}] = map[string][]byte{"auth": []byte("assumed:{SHA}AAAAAAAAAAAAAAAAAAAAAAAAAAA=")}
		}
		if policy.Spec.APIKey != nil {
			assume(policy.Spec.APIKey.SecretRef)
		}
		if policy.Spec.BasicAuth != nil {
			assume(policy.Spec.BasicAuth.SecretRef)
		}
	}
	s.certificate, err = placeholderCertificate()
	return s, err
}

// For returns the one of that name.
func (s StandIns) For(name types.NamespacedName) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}, Data: s.credentials[name]}
	if secret.Data == nil {
		secret.Type, secret.Data = corev1.SecretTypeTLS, s.certificate
	}
	return secret
}

// AssumeSecrets adds a stand-in for each Secret that translation would ask for and that the files lack.
func (s *Set) AssumeSecrets() error {
	placeholders, err := NewStandIns(s.Objects)
	if err != nil {
		return err
	}
	inventory := placeholderInventory{translate.NewInventory(s.Objects), placeholders, s}
	for _, gateway := range translate.OfType[*gatewayv1.Gateway](s.Objects) {
		new(translate.Translator).Gateway(gateway, inventory, time.Now())
	}
	return nil
}

type placeholderInventory struct {
	*translate.Inventory
	placeholders StandIns
	set          *Set
}

func (a placeholderInventory) Secret(name types.NamespacedName) *corev1.Secret {
	secret := a.Inventory.Secret(name)
	if secret == nil {
		secret = a.placeholders.For(name)
		a.set.Objects = append(a.set.Objects, secret)
	}
	return secret
}

func placeholderCertificate() (map[string][]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "assumed"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0), IsCA: true, BasicConstraintsValid: true,
	}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	chain := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	return map[string][]byte{
		corev1.TLSCertKey: chain, "ca.crt": chain, corev1.TLSPrivateKeyKey: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	}, errors.Join(certificateErr, keyErr)
}
