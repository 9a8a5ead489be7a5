package translate

import (
	"crypto/x509"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/keypairs"
	"gatehouse.dev/gatehouse/pkg/model"
)

// A certificate is reported as expiring when less than expiryNotice, and less than a sixth of its lifetime, is left.
// cert-manager renews with a third left, so a healthy renewal is never reported.
const expiryNotice = 14 * 24 * time.Hour

// certificateResolver resolves references to key pairs and CA bundles.
type certificateResolver struct {
	secrets       map[types.NamespacedName]*corev1.Secret
	configMaps    map[types.NamespacedName]*corev1.ConfigMap
	grants        *grantIndex
	servedKeyPair func(types.NamespacedName) *model.KeyPair
	clock         clock
	// previous is only read. current gets the entries that this translation uses, so unused ones are dropped.
	previous, current certificateCache
	// joined has the certificates of each list of references to CA bundles.
	joined map[string]string
	// joinedBytes is the size of the copies in joined, by the namespace that asked for them.
	joinedBytes map[string]int
}

// certificateCache is what one translation passes to the next about certificates.
type certificateCache struct {
	// keyPairs and bundles avoid parsing an unchanged object again. Their keys are the objects' addresses.
	keyPairs map[*corev1.Secret]keypairs.Parsed
	bundles  map[metav1.Object]keypairs.Bundle
	// lastGood has the key pair that was chosen for each Secret. The proxies may never have had it, as for a listener with no route.
	lastGood map[types.NamespacedName]keypairs.Parsed
	names    map[listenerName]namesOfKeyPairs
}

func newCertificateResolver(input *Input, previous certificateCache, now time.Time) *certificateResolver {
	return &certificateResolver{
		secrets:       input.Secrets,
		configMaps:    input.ConfigMaps,
		grants:        newGrantIndex(input.grants),
		servedKeyPair: input.ServedKeyPair,
		clock:         clock{now: now},
		previous:      previous,
		joined:        map[string]string{},
		joinedBytes:   map[string]int{},
		current: certificateCache{
			keyPairs: map[*corev1.Secret]keypairs.Parsed{},
			bundles:  map[metav1.Object]keypairs.Bundle{},
			lastGood: map[types.NamespacedName]keypairs.Parsed{},
			names:    map[listenerName]namesOfKeyPairs{},
		},
	}
}

// cached returns the value for a key from current, or else from previous, or else from compute. It stores the value in current.
func cached[K comparable, V any](current, previous map[K]V, key K, compute func() V) V {
	value, found := current[key]
	if !found {
		value, found = previous[key]
	}
	if !found {
		value = compute()
	}
	current[key] = value
	return value
}

// certificate is a resolved reference to a TLS Secret. If the last good key pair is in use, both pair and unresolved are set.
type certificate struct {
	pair                 *model.KeyPair
	names                []string
	placeholder          bool
	grants               []model.Grant
	unresolved, expiring *problem
}

// clientCertificate resolves the certificate that the proxies present to backends. It returns the zero value if there is none.
func (r *certificateResolver) clientCertificate(gateway *gatewayv1.Gateway) certificate {
	ref := clientCertificateRef(gateway)
	if ref == nil {
		return certificate{}
	}
	return r.certificate(NewRef(KindGateway, gateway), *ref, string(gatewayv1.GatewayReasonInvalidClientCertificateRef))
}

func (r *certificateResolver) certificate(from Ref, ref gatewayv1.SecretObjectReference, invalidReason string) certificate {
	target := secretTarget(from.Namespace, ref)
	if target.Kind != KindSecret {
		return certificate{unresolved: problemf(invalidReason, "%s is not a Secret", target)}
	}
	grants, denied := r.grants.check(from, target)
	if denied != nil {
		return certificate{unresolved: denied}
	}
	secret := r.secrets[target.NamespacedName]
	if err := CheckRead(target, secret); err != nil {
		return certificate{unresolved: problemf(invalidReason, "%v", err)}
	}
	if secret.Type != corev1.SecretTypeTLS {
		return certificate{unresolved: problemf(invalidReason,
			"%s has type %s, but must have type %s", target, secret.Type, corev1.SecretTypeTLS)}
	}

	chosen, unresolved := r.chooseKeyPair(target, secret, invalidReason)
	if chosen.Pair == nil {
		return certificate{unresolved: unresolved}
	}
	r.current.lastGood[target.NamespacedName] = chosen
	return certificate{
		pair:        chosen.Pair,
		names:       chosen.Leaf.DNSNames,
		placeholder: secret.Annotations[AnnotationPlaceholder] != "",
		grants:      grants,
		unresolved:  unresolved,
		expiring:    r.expiryWarning(target, chosen.Leaf),
	}
}

// chooseKeyPair returns the Secret's key pair, or the last good one if that is better.
// A pair outside its validity period is still better than none, and no worse than another such pair.
func (r *certificateResolver) chooseKeyPair(ref Ref, secret *corev1.Secret, invalidReason string) (keypairs.Parsed, *problem) {
	stored := cached(r.current.keyPairs, r.previous.keyPairs, secret, func() keypairs.Parsed { return keyPairOf(secret) })
	err := stored.Err
	if err == nil {
		err = r.checkValidity(stored.Leaf)
	}
	if err == nil {
		return stored, nil
	}
	last := r.lastGoodKeyPair(ref.NamespacedName)
	switch {
	case last.Pair != nil && (stored.Pair == nil || r.checkValidity(last.Leaf) == nil):
		return last, problemf(invalidReason,
			"%s: %v. The last good key pair is still served, and is valid until %s", ref, err, formatTime(last.Leaf.NotAfter))
	case stored.Pair == nil:
		return stored, problemf(invalidReason, "%s: %v", ref, err)
	}
	return stored, nil
}

// lastGoodKeyPair falls back on what the proxies have, because a new leader has no previous Result.
func (r *certificateResolver) lastGoodKeyPair(secret types.NamespacedName) keypairs.Parsed {
	if last, found := r.previous.lastGood[secret]; found {
		return last
	}
	if r.servedKeyPair == nil {
		return keypairs.Parsed{}
	}
	served := r.servedKeyPair(secret)
	if served == nil {
		return keypairs.Parsed{}
	}
	return keypairs.Parse(served.Name, []byte(served.Chain), []byte(served.Key))
}

func (r *certificateResolver) checkValidity(leaf *x509.Certificate) error {
	switch {
	case !r.clock.reached(leaf.NotBefore):
		return fmt.Errorf("the certificate is not valid before %s", formatTime(leaf.NotBefore))
	case r.clock.reached(leaf.NotAfter):
		return fmt.Errorf("the certificate expired at %s", formatTime(leaf.NotAfter))
	}
	return nil
}

func (r *certificateResolver) expiryWarning(secret Ref, leaf *x509.Certificate) *problem {
	if err := r.checkValidity(leaf); err != nil {
		return problemf(v1alpha1.ReasonCertificateOutOfDate, "%s is still served, although %v", secret, err)
	}
	notice := min(expiryNotice, leaf.NotAfter.Sub(leaf.NotBefore)/6)
	if r.clock.reached(leaf.NotAfter.Add(-notice)) {
		return problemf(v1alpha1.ReasonCertificateExpiresSoon, "The certificate of %s expires at %s", secret, formatTime(leaf.NotAfter))
	}
	return nil
}

// Leaf returns the first certificate of a TLS Secret. It fails if the Secret does not hold a key pair that Envoy can use.
func Leaf(secret *corev1.Secret) (*x509.Certificate, error) {
	parsed := keyPairOf(secret)
	return parsed.Leaf, parsed.Err
}

func keyPairOf(secret *corev1.Secret) keypairs.Parsed {
	return keypairs.Parse(secret.Namespace+"/"+secret.Name, secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
}

// clock compares times with now, and records the earliest future time that it was asked about.
type clock struct {
	now, recheckAt time.Time
}

func (c *clock) reached(t time.Time) bool {
	if !t.After(c.now) {
		return true
	}
	if c.recheckAt.IsZero() || t.Before(c.recheckAt) {
		c.recheckAt = t
	}
	return false
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }
