package translate

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// policyDependencies is what the sections of a TrafficPolicy can refer to.
type policyDependencies struct {
	gateway      Ref
	secrets      map[types.NamespacedName]*corev1.Secret
	hasEndpoints map[servicePort]bool
	certificates *certificateResolver
	backends     *backendResolver
	// previous is only read. current gets the entries that this translation uses.
	previous, current sectionCache
}

// sectionCache avoids parsing the same part of a policy again. Many policies can name one large Secret, whose key is its address.
type sectionCache struct {
	apiKeys  map[*corev1.Secret]outcome[apiKeys]
	users    map[*corev1.Secret]outcome[passwordFile]
	keySets  map[string]outcome[string]
	rewrites map[v1alpha1.Rewrite]outcome[compiledSection]
}

func newSectionCache() sectionCache {
	return sectionCache{
		apiKeys:  map[*corev1.Secret]outcome[apiKeys]{},
		users:    map[*corev1.Secret]outcome[passwordFile]{},
		keySets:  map[string]outcome[string]{},
		rewrites: map[v1alpha1.Rewrite]outcome[compiledSection]{},
	}
}

type outcome[T any] struct {
	value T
	err   error
}

// parsedOnce is like cached, for a function of the key that can fail.
func parsedOnce[K comparable, T any](current, previous map[K]outcome[T], key K, parse func(K) (T, error)) (T, error) {
	known := cached(current, previous, key, func() outcome[T] {
		value, err := parse(key)
		return outcome[T]{value: value, err: err}
	})
	return known.value, known.err
}

// policyCompiler resolves the references of one policy, and keeps the first problem for its ResolvedRefs condition.
type policyCompiler struct {
	deps       policyDependencies
	policy     Ref
	unresolved *problem
}

// unresolvedError records a reference that cannot be resolved, and returns it as an error.
func (c *policyCompiler) unresolvedError(p *problem) error {
	c.unresolved = cmp.Or(c.unresolved, p)
	return unresolvedRefError(p.message)
}

type unresolvedRefError string

func (e unresolvedRefError) Error() string { return string(e) }

// backend does not fail for a Service without ready endpoints, and only reports it.
// Requests that need the Service fail anyway, and recover without a change of configuration.
func (c *policyCompiler) backend(spec v1alpha1.ServiceReference) (*model.Backend, error) {
	ref := serviceTarget(c.policy.Namespace, spec)
	grants, denied := c.deps.backends.grants.check(c.policy, ref)
	if denied != nil {
		return nil, c.unresolvedError(denied)
	}
	backend, unresolved := c.deps.backends.resolveService(ref, spec.Port, originateTLS)
	if unresolved != nil {
		return nil, c.unresolvedError(unresolved)
	}
	if !c.deps.hasEndpoints[servicePort{service: ref.NamespacedName, port: spec.Port}] {
		c.unresolved = cmp.Or(c.unresolved, problemf(v1alpha1.ReasonNoReadyEndpoint,
			"%s has no ready endpoint, so requests that depend on it fail", ref))
	}
	if len(grants) > 0 {
		// With an Envoy cluster of its own, the reference can be withdrawn from a held configuration.
		// No namespace has an underscore, so a further suffix cannot look like the end of another namespace's name.
		backend = c.deps.backends.built.variant(backend, "for-"+c.policy.Namespace+"_policy", func(b *model.Backend) { b.Grant = &grants[0] })
	}
	return backend, nil
}

func (c *policyCompiler) grpcBackend(spec v1alpha1.ServiceReference) (*model.Backend, error) {
	backend, err := c.backend(spec)
	if err != nil {
		return nil, err
	}
	return c.deps.backends.built.variant(backend, "grpc", func(b *model.Backend) { b.Version = model.HTTP2 }), nil
}

func (c *policyCompiler) secret(spec v1alpha1.SecretReference) (Ref, *corev1.Secret, error) {
	ref := localRef(KindSecret, c.policy.Namespace, spec.Name)
	secret := c.deps.secrets[ref.NamespacedName]
	if err := CheckRead(ref, secret); err != nil {
		return ref, nil, c.unresolvedError(problemf(v1alpha1.ReasonSecretNotFound, "%v", err))
	}
	return ref, secret, nil
}

func (c *policyCompiler) caCertificates(configMap v1alpha1.ObjectName) (string, error) {
	pem, unresolved := c.deps.certificates.caCertificates(localRef(KindConfigMap, c.policy.Namespace, configMap))
	if unresolved != nil {
		return "", c.unresolvedError(unresolved)
	}
	return pem, nil
}

// policyDuration returns 0 for an empty value. The CRD's schema rejects every other value that Go cannot parse.
func policyDuration(text v1alpha1.Duration) time.Duration {
	parsed, _ := time.ParseDuration(string(text))
	return parsed
}

func lower(name v1alpha1.HeaderName) string { return strings.ToLower(string(name)) }
