package manifest

import (
	"cmp"
	"crypto/x509"
	"crypto/x509/pkix"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/keypairs"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/translate"
)

const placeholderHash = "{SHA}AAAAAAAAAAAAAAAAAAAAAAAAAAA="

// StandIns provides valid placeholders for Secrets that are missing or cannot be read.
type StandIns struct {
	credentials map[types.NamespacedName]map[string][]byte
	certificate map[string][]byte
	// ofIngresses has the key pairs of the Secrets that Ingresses name for their hosts.
	ofIngresses map[types.NamespacedName]map[string][]byte
}

// NewStandIns returns placeholders. A Secret that one of the objects uses for authentication gets credentials.
// Any other Secret gets a certificate.
func NewStandIns(objects []metav1.Object) (s StandIns, err error) {
	s.credentials = map[types.NamespacedName]map[string][]byte{}
	policies := translate.OfType[*v1alpha1.TrafficPolicy](objects)
	for _, parameters := range translate.OfType[*v1alpha1.GatewayClassParameters](objects) {
		if spec := parameters.Spec; spec.Policy != nil {
			policies = append(policies, &v1alpha1.TrafficPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: spec.PolicyNamespace}, Spec: *spec.Policy})
		}
	}
	for _, policy := range policies {
		assume := func(ref v1alpha1.SecretReference) {
			// These entries are valid as API keys, as an htpasswd file and as a client secret.
			name := types.NamespacedName{Namespace: policy.Namespace, Name: string(ref.Name)}
			s.credentials[name] = map[string][]byte{
				"auth":                    []byte("assumed:" + placeholderHash),
				translate.ClientSecretKey: []byte("assumed"),
			}
		}
		if policy.Spec.APIKey != nil {
			assume(policy.Spec.APIKey.SecretRef)
		}
		if policy.Spec.OIDC != nil {
			assume(policy.Spec.OIDC.SecretRef)
		}
		if policy.Spec.BasicAuth != nil {
			assume(policy.Spec.BasicAuth.SecretRef)
		}
	}
	if err := s.addIngresses(translate.OfType[*networkingv1.Ingress](objects)); err != nil {
		return s, err
	}
	s.certificate, err = placeholderCertificate(nil)
	return s, err
}

func (s *StandIns) addIngresses(ingresses []*networkingv1.Ingress) (err error) {
	hosts := map[types.NamespacedName][]string{}
	for _, ingress := range ingresses {
		if reference := ingress.Annotations[nginx.AnnotationPrefix+"auth-secret"]; reference != "" {
			name := types.NamespacedName{Namespace: ingress.Namespace, Name: reference}
			if namespace, bare, qualified := strings.Cut(reference, "/"); qualified {
				name = types.NamespacedName{Namespace: namespace, Name: bare}
			}
			s.credentials[name] = map[string][]byte{"auth": []byte("assumed:" + placeholderHash)}
			if ingress.Annotations[nginx.AnnotationPrefix+"auth-secret-type"] == "auth-map" {
				s.credentials[name] = map[string][]byte{"assumed": []byte(placeholderHash)}
			}
		}
		for _, tls := range ingress.Spec.TLS {
			name := types.NamespacedName{Namespace: ingress.Namespace, Name: tls.SecretName}
			for _, rule := range ingress.Spec.Rules {
				hosts[name] = append(hosts[name], cmp.Or(rule.Host, "assumed"))
			}
		}
	}
	s.ofIngresses = map[types.NamespacedName]map[string][]byte{}
	for name, names := range hosts {
		if s.ofIngresses[name], err = placeholderCertificate(names); err != nil {
			return err
		}
	}
	return nil
}

// For returns the placeholder for the named Secret.
func (s StandIns) For(name types.NamespacedName) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}, Data: s.credentials[name]}
	secret.Annotations = map[string]string{translate.AnnotationPlaceholder: "true"}
	if secret.Data == nil {
		secret.Type = corev1.SecretTypeTLS
		secret.Data = s.certificate
		if forHosts, found := s.ofIngresses[name]; found {
			secret.Data = forHosts
		}
	}
	return secret
}

// AssumeSecrets adds a placeholder for each Secret that a Gateway or a class needs and that is not in the files.
func (s *Set) AssumeSecrets() error {
	placeholders, err := NewStandIns(s.Objects)
	if err != nil {
		return err
	}
	inventory := placeholderInventory{Inventory: translate.NewInventory(s.Objects), placeholders: placeholders, set: s}
	for _, gateway := range translate.OfType[*gatewayv1.Gateway](s.Objects) {
		// Load asks the inventory for every Secret that the Gateway needs.
		translate.Load(gateway, nil, inventory)
	}
	for _, parameters := range translate.OfType[*v1alpha1.GatewayClassParameters](s.Objects) {
		// The policy of a class needs the same Secrets for any Gateway.
		translate.Load(&gatewayv1.Gateway{}, parameters, inventory)
	}
	return nil
}

// A placeholderInventory adds a placeholder to the set whenever it is asked for a missing Secret.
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

func placeholderCertificate(hosts []string) (map[string][]byte, error) {
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "assumed"},
		DNSNames:              hosts,
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	chain, key, err := keypairs.SelfSign(template)
	return map[string][]byte{corev1.TLSCertKey: chain, translate.CABundleKey: chain, corev1.TLSPrivateKeyKey: key}, err
}
