package translate

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// A certificate is reported once this and a sixth of its life are not left. cert-manager renews with a third left.
const expiryNotice = 14 * 24 * time.Hour

// A certificate is what a reference to a Secret comes to. It can have both a pair and a problem.
type certificate struct {
	pair              *model.KeyPair
	grants            []model.Grant
	problem, expiring *problem
}

func (t *translation) terminate(l *listener) {
	config := ptr.Deref(l.TLS, gatewayv1.ListenerTLSConfig{})
	if l.Protocol == gatewayv1.TLSProtocolType && ptr.Deref(config.Mode, "") == gatewayv1.TLSModePassthrough {
		return
	}
	l.tls = &model.Termination{}
	var bad *problem
	for _, ref := range config.CertificateRefs {
		c := t.certificate(l.parent.ref, ref, string(gatewayv1.ListenerReasonInvalidCertificateRef))
		bad, l.expiring = cmp.Or(bad, c.problem), cmp.Or(l.expiring, c.expiring)
		if c.pair != nil && !slices.ContainsFunc(l.tls.KeyPairs, func(other *model.KeyPair) bool { return other.Name == c.pair.Name }) {
			l.tls.KeyPairs, l.grants = append(l.tls.KeyPairs, c.pair), append(l.grants, c.grants...)
		}
	}
	if len(l.tls.KeyPairs) == 0 {
		bad = cmp.Or(bad, problemf(gatewayv1.ListenerReasonInvalidCertificateRef, "The listener needs tls.certificateRefs"))
		l.unusable = bad
	}
	l.unresolved = cmp.Or(bad, l.unresolved)
	t.validateClients(l)
}

func (t *translation) clientCertificate() {
	if t.spec.TLS != nil && t.spec.TLS.Backend != nil && t.spec.TLS.Backend.ClientCertificateRef != nil {
		c := t.certificate(t.gateway.ref, *t.spec.TLS.Backend.ClientCertificateRef, string(gatewayv1.GatewayReasonInvalidClientCertificateRef))
		t.client, t.clientGrants, t.unresolved, t.expiring = c.pair, c.grants, c.problem, c.expiring
	}
}

func (t *translation) certificate(from Ref, ref gatewayv1.SecretObjectReference, invalid string) certificate {
	to := resolve(from.Namespace, ptr.Deref(ref.Group, ""), "", ptr.Deref(ref.Kind, "Secret"), ref.Namespace, ref.Name)
	if to.Kind != KindSecret {
		return certificate{problem: problemf(invalid, "%s is not a Secret", to)}
	}
	grants, denied := t.permit(from, to)
	if denied != nil {
		return certificate{problem: denied}
	}
	secret := t.input.Secrets[to.NamespacedName]
	if secret == nil {
		return certificate{problem: problemf(invalid, "%s does not exist", to)}
	}
	if secret.Type != corev1.SecretTypeTLS {
		return certificate{problem: problemf(invalid, "%s has type %s, and must have %s", to, secret.Type, corev1.SecretTypeTLS)}
	}

	c := certificate{grants: grants}
	chosen := t.keyPairs.get(secret, func() parsedKeyPair { return keyPairOf(secret) })
	invalidErr := chosen.err
	if invalidErr == nil {
		invalidErr = t.outOfDate(chosen.leaf)
	}
	if invalidErr != nil {
		// A pair that is out of date is still better than none, or than another such.
		if last := t.lastServed(to); last.pair != nil && (chosen.pair == nil || t.outOfDate(last.leaf) == nil) {
			chosen = last
			c.problem = problemf(invalid, "%s: %v. The last good pair is served; it is valid until %s", to, invalidErr, formatTime(last.leaf.NotAfter))
		} else if chosen.pair == nil {
			return certificate{problem: problemf(invalid, "%s: %v", to, invalidErr)}
		}
	}
	t.served.current[to] = chosen
	c.pair, c.expiring = chosen.pair, t.notice(to, chosen.leaf)
	return c
}

// Leaf returns the Secret's certificate, where it has its key.
func Leaf(secret *corev1.Secret) (*x509.Certificate, error) {
	parsed := keyPairOf(secret)
	return parsed.leaf, parsed.err
}

func keyPairOf(secret *corev1.Secret) parsedKeyPair {
	return parseKeyPair(secret.Namespace+"/"+secret.Name, secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
}

func (t *translation) lastServed(secret Ref) parsedKeyPair {
	if last, found := t.served.previous[secret]; found {
		return last
	}
	if t.input.ServedKeyPair == nil {
		return parsedKeyPair{}
	}
	served := t.input.ServedKeyPair(secret.NamespacedName)
	if served == nil {
		return parsedKeyPair{}
	}
	return parseKeyPair(served.Name, []byte(served.Chain), []byte(served.Key))
}

func (t *translation) outOfDate(leaf *x509.Certificate) error {
	switch {
	case !t.reached(leaf.NotBefore):
		return fmt.Errorf("the certificate is not valid before %s", formatTime(leaf.NotBefore))
	case t.reached(leaf.NotAfter):
		return fmt.Errorf("the certificate expired at %s", formatTime(leaf.NotAfter))
	}
	return nil
}

func (t *translation) notice(secret Ref, leaf *x509.Certificate) *problem {
	if err := t.outOfDate(leaf); err != nil {
		return problemf(v1alpha1.ReasonCertificateOutOfDate, "%s is served, though %v", secret, err)
	}
	if t.reached(leaf.NotAfter.Add(-min(expiryNotice, leaf.NotAfter.Sub(leaf.NotBefore)/6))) {
		return problemf(v1alpha1.ReasonCertificateExpiresSoon, "The certificate of %s expires at %s", secret, formatTime(leaf.NotAfter))
	}
	return nil
}

// reached reports whether the time has come, and otherwise has the Gateway looked at again then.
func (t *translation) reached(moment time.Time) bool {
	if moment.After(t.now) && (t.RecheckAt.IsZero() || moment.Before(t.RecheckAt)) {
		t.RecheckAt = moment
	}
	return !moment.After(t.now)
}

func formatTime(moment time.Time) string { return moment.UTC().Format(time.RFC3339) }
