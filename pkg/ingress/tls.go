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
	"k8s.io/apimachinery/pkg/util/sets"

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
	// names are in lower case.
	names      sets.Set[string]
	secretName string
	// renewalErr is set if the key pair is the Secret's last good one.
	renewalErr error
}

func (c *certificate) covers(host string) bool {
	if c == nil {
		return false
	}
	host = strings.ToLower(host)
	return c.names.Has(host) || c.names.Has("*."+parentOf(host))
}

func (t *translator) namesOf(leaf *x509.Certificate) sets.Set[string] {
	return carryOver(t.secrets.names, t.secrets.previous.names, leaf, func() sets.Set[string] {
		names := sets.New[string]()
		for _, name := range leaf.DNSNames {
			names.Insert(strings.ToLower(name))
		}
		if len(names) == 0 {
			names.Insert(strings.ToLower(leaf.Subject.CommonName))
		}
		return names
	})
}

func parentOf(host string) string {
	_, parent, _ := strings.Cut(host, ".")
	return parent
}

var errNotCovered = errors.New("no certificate covers it")

// A certificateSearch reads entries of spec.tls once, however many hosts look for a certificate among them.
type certificateSearch struct {
	unread []networkingv1.IngressTLS
	// found has each certificate of the entries that have been read, once.
	found []*certificate
	// problem is why a host that none of them covers gets the default certificate. It is nil if an entry asks for that.
	problem error
}

// searchesOf returns a search for each host that spec.tls lists, and one in all entries under the key model.AnyHost.
func searchesOf(entries []networkingv1.IngressTLS) map[string]*certificateSearch {
	searches := map[string]*certificateSearch{model.AnyHost: {unread: entries, problem: errNotCovered}}
	for i, entry := range entries {
		search := &certificateSearch{unread: entries[i : i+1], problem: errNotCovered}
		for _, host := range entry.Hosts {
			searches[host] = cmp.Or(searches[host], search)
		}
	}
	return searches
}

// findCertificate returns the first certificate that covers the host, or nil.
func (t *translator) findCertificate(m *member, search *certificateSearch, host string) *certificate {
	for _, found := range search.found {
		if found.covers(host) {
			return found
		}
	}
	for len(search.unread) > 0 {
		name := search.unread[0].SecretName
		search.unread = search.unread[1:]
		if name == "" {
			search.problem = nil
			continue
		}
		parsed, err := t.keyPair(m, name)
		search.problem = cmp.Or(err, search.problem)
		if parsed.Leaf == nil || slices.ContainsFunc(search.found, func(c *certificate) bool { return c.Leaf == parsed.Leaf }) {
			continue
		}
		found := &certificate{Parsed: parsed, owner: m, names: t.namesOf(parsed.Leaf), secretName: name, renewalErr: err}
		search.found = append(search.found, found)
		if found.covers(host) {
			return found
		}
	}
	return nil
}

// certificateFor takes the entry of spec.tls that lists the host, or else the first whose certificate covers it.
func (t *translator) certificateFor(m *member, host string) *certificate {
	if m.searches == nil {
		m.searches = searchesOf(m.Spec.TLS)
	}
	search := cmp.Or(m.searches[host], m.searches[model.AnyHost])
	found := t.findCertificate(m, search, host)
	if found == nil {
		if search.problem != nil {
			m.note("spec.tls", nginx.Ignored, "%s gets the default certificate, because %v", host, search.problem)
		}
		return &certificate{owner: m}
	}
	if found.renewalErr != nil {
		m.note("spec.tls", nginx.Ignored, "The last good certificate is still served. %v", found.renewalErr)
	} else if t.Now.After(found.Leaf.NotAfter) {
		m.note("spec.tls", nginx.Ignored, "The certificate in Secret %s has expired, and is still served", found.secretName)
	}
	// addTLS tells a host's own certificate from a wildcard's by its address.
	return new(*found)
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

func (t *translator) clientCA(m *member) (secret *corev1.Secret, bundle string, err error) {
	secret, bundle, err = t.caBundle(m, m.Clients.Secret)
	if err == nil && len(secret.Data["ca.crl"]) > 0 {
		err = errors.New("its Secret has a revocation list, which Gatehouse cannot apply")
	}
	return secret, bundle, err
}

// wouldCheckClients reports whether applyClientAuth would give the host a check, or close it.
func (t *translator) wouldCheckClients(s *server, m *member) bool {
	if m.Clients.Secret == "" || m.Clients.Verify == "off" || s.clients != nil {
		return false
	}
	_, _, err := t.clientCA(m)
	return err == nil || !t.isWaived(m, "auth-tls-secret")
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
	secret, bundle, err := t.clientCA(m)
	if err != nil {
		if t.close(m, "auth-tls-secret", err) {
			s.closed = &closure{cause: m, status: http.StatusForbidden}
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
