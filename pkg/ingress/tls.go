package ingress

import (
	"cmp"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/internal/keypairs"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
)

// SelfSignedName stands in for a Secret's name. No namespace can have this name.
var SelfSignedName = types.NamespacedName{Namespace: "ingress:", Name: "self-signed"}

// NewSelfSigned returns a certificate that no client trusts. It lets every host answer on port 443.
func NewSelfSigned(now time.Time) (*model.KeyPair, error) {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Gatehouse default certificate"},
		DNSNames:    []string{"ingress.local"},
		NotBefore:   now.Add(-time.Hour),
		NotAfter:    now.AddDate(30, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	chain, key, err := keypairs.SelfSign(template)
	return &model.KeyPair{Name: SelfSignedName.String(), Chain: string(chain), Key: model.Secret(key)}, err
}

// A certificate is that of a host whose Ingress has a tls section. If Pair is nil, the host gets the default one.
type certificate struct {
	keypairs.Parsed
	owner *member
}

func (c *certificate) covers(host string) bool {
	if c == nil || c.Leaf == nil {
		return false
	}
	wildcard := "*." + parentOf(host)
	names := c.Leaf.DNSNames
	if len(names) == 0 {
		names = []string{c.Leaf.Subject.CommonName}
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, host) || strings.EqualFold(name, wildcard) })
}

func parentOf(host string) string {
	_, parent, _ := strings.Cut(host, ".")
	return parent
}

// certificateFor takes the entry of spec.tls that lists the host, or else the first whose certificate covers it.
func (t *translator) certificateFor(m *member, host string) *certificate {
	entries := m.Spec.TLS
	listed := slices.IndexFunc(entries, func(tls networkingv1.IngressTLS) bool { return slices.Contains(tls.Hosts, host) })
	if listed >= 0 {
		entries = entries[listed : listed+1]
	}
	problem := errors.New("no certificate covers it")
	for _, entry := range entries {
		if entry.SecretName == "" {
			problem = nil
			continue
		}
		parsed, err := t.keyPair(m, entry.SecretName)
		found := &certificate{Parsed: parsed, owner: m}
		if !found.covers(host) {
			problem = cmp.Or(err, problem)
			continue
		}
		if err != nil {
			m.note("spec.tls", nginx.Ignored, "The last good certificate is still served. %v", err)
		} else if t.Now.After(parsed.Leaf.NotAfter) {
			m.note("spec.tls", nginx.Ignored, "The certificate in Secret %s has expired, and is still served", entry.SecretName)
		}
		return found
	}
	if problem != nil {
		m.note("spec.tls", nginx.Ignored, "%s gets the default certificate, because %v", host, problem)
	}
	return &certificate{owner: m}
}

func (t *translator) defaultKeyPair() *model.KeyPair {
	name := string(t.input.Instance.Spec.Ingress.DefaultCertificate)
	if name == "" {
		return t.SelfSigned
	}
	parsed, err := t.keyPair(t.instance, name)
	if err != nil {
		t.instance.note("spec.ingress.defaultCertificate", nginx.Ignored, "It cannot be used. %v", err)
	}
	return cmp.Or(parsed.Pair, t.SelfSigned)
}

// A clientCheck is how a host checks client certificates.
type clientCheck struct {
	model.ClientCheck
	ca     *model.ClientCA
	secret types.NamespacedName
	owner  *member
}

// enforces reports whether the check is as strict as another Ingress's annotations ask, apart from the depth of a chain.
func (t *translator) enforces(c *clientCheck, m *member) bool {
	wanted := m.Clients
	applied := c.owner.Clients
	secret, bundle, err := t.caBundle(m, wanted.Secret)
	sameCA := wanted.Secret == c.secret.String() || err == nil && bundle == c.ca.PEM && len(secret.Data["ca.crl"]) == 0
	strictness := func(verify string) int { return slices.Index([]string{"optional_no_ca", "optional", "on"}, verify) }
	return (sameCA || wanted.Verify == "optional_no_ca") && strictness(wanted.Verify) <= strictness(applied.Verify) &&
		(wanted.Subject == nil || reflect.DeepEqual(wanted.Subject, applied.Subject))
}

// applyClientAuth closes the host if its CA cannot be read, as ingress-nginx does.
func (t *translator) applyClientAuth(s *server, m *member) {
	given := m.Clients
	if given.Secret == "" || given.Verify == "off" {
		return
	}
	if s.clients != nil {
		if !t.enforces(s.clients, m) {
			t.close(m, "auth-tls-secret", fmt.Errorf("%s checks clients as the older Ingress %s asks, which admits others", s.name, s.clients.owner.key()))
		}
		return
	}
	secret, bundle, err := t.caBundle(m, given.Secret)
	if err == nil && len(secret.Data["ca.crl"]) > 0 {
		err = errors.New("its Secret has a revocation list, which Gatehouse cannot apply")
	}
	if err != nil {
		if t.close(m, "auth-tls-secret", err) {
			s.closed = http.StatusForbidden
		}
		return
	}
	name := types.NamespacedName{Namespace: secret.Namespace, Name: secret.Name}
	// Every handshake succeeds, so that a refused client gets an HTTP response, as it does from nginx.
	ca := &model.ClientCA{Name: fmt.Sprintf("%s:clients:%d", name, given.Depth), PEM: bundle, MaxDepth: given.Depth, Optional: true}
	s.clients = &clientCheck{ca: ca, secret: name, owner: m, ClientCheck: model.ClientCheck{
		CA:                 ca.Name,
		AllowsNone:         given.Verify != "on",
		AllowsUnverified:   given.Verify == "optional_no_ca",
		ErrorPage:          given.ErrorPage,
		ForwardCertificate: given.ForwardCertificate,
	}}
	if given.Subject != nil {
		s.steps = slices.Insert(s.steps, 0, nginx.ReturnStep(http.StatusForbidden, nil, model.Condition{Pattern: given.Subject, Negated: true}))
	}
}

func (t *translator) backendTLS(m *member) (*model.Origination, error) {
	given := m.BackendTLS
	secret, bundle, err := t.caBundle(m, given.Secret)
	if err != nil {
		return nil, err
	}
	origination := &model.Origination{SkipVerify: !given.Verify, OmitsServerName: !given.SendsName}
	if given.SendsName {
		origination.ServerName = given.Name
	}
	if given.Verify {
		if given.Name == "" {
			return nil, errors.New("proxy-ssl-verify needs proxy-ssl-name")
		}
		origination.CA = bundle
		origination.DNSNames = []string{given.Name}
	}
	if len(secret.Data[corev1.TLSCertKey]) > 0 {
		parsed, err := t.keyPair(m, given.Secret)
		if parsed.Pair == nil {
			return nil, err
		}
		origination.Client = parsed.Pair
	}
	return origination, nil
}
