package ingress

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// maxPaths limits one Ingress, so that its translation is refused before it takes the operator's memory.
const maxPaths = 2000

// Input is what an instance is asked to serve.
type Input struct {
	Instance  *v1alpha1.GatewayInstance
	Ingresses []*networkingv1.Ingress
	// ConfigMap is the one that the instance names. It is nil if there is none.
	ConfigMap *corev1.ConfigMap
	// Options must be the same each time.
	Options Options
}

// Parsed holds an Input whose annotations have been read.
type Parsed struct {
	input    Input
	settings *nginx.Settings
	// ingresses is sorted oldest first.
	ingresses []*parsedIngress
}

// A parsedIngress is immutable, and is reused for as long as its Ingress and the ConfigMap stay the same.
type parsedIngress struct {
	*networkingv1.Ingress
	*nginx.Config
	// expressions caches what is derived from the Ingress's regular expressions.
	expressions *expressionCache
}

func (p *parsedIngress) key() types.NamespacedName {
	return types.NamespacedName{Namespace: p.Namespace, Name: p.Name}
}

// Parse reads the annotations and the settings. It reuses those that have not changed since previous, which may be nil.
func Parse(input Input, previous *Parsed) *Parsed {
	p := &Parsed{input: input}
	known := map[types.UID]*parsedIngress{}
	if previous != nil && previous.input.ConfigMap == input.ConfigMap {
		p.settings = previous.settings
		for _, ingress := range previous.ingresses {
			known[ingress.UID] = ingress
		}
	} else {
		p.settings = nginx.ParseSettings(ptr.Deref(input.ConfigMap, corev1.ConfigMap{}).Data, input.Options.waivedIn(input.Instance.Namespace))
	}
	for _, ingress := range slices.SortedFunc(slices.Values(input.Ingresses), translate.OldestFirst) {
		old := known[ingress.UID]
		switch {
		case old != nil && old.Ingress == ingress:
			p.ingresses = append(p.ingresses, old)
		case old != nil && old.Generation == ingress.Generation && maps.Equal(old.Annotations, ingress.Annotations):
			p.ingresses = append(p.ingresses, &parsedIngress{Ingress: ingress, Config: old.Config, expressions: old.expressions})
		default:
			permissions := nginx.Permissions{Snippets: input.Options.AllowSnippets || p.settings.AllowsSnippets, Waived: input.Options.waivedIn(ingress.Namespace)}
			config := nginx.ParseAnnotations(ingress.Annotations, p.settings, permissions)
			p.ingresses = append(p.ingresses, &parsedIngress{Ingress: ingress, Config: config, expressions: &expressionCache{}})
		}
	}
	return p
}

// DataRefs returns the Secrets and ConfigMaps whose content Translate needs. It leaves out those that may not be used.
func (p *Parsed) DataRefs() []translate.Ref {
	refs := sets.New[translate.Ref]()
	add := func(kind translate.Kind, namespace string, references ...string) {
		for _, reference := range references {
			if name, err := p.resolve(namespace, reference); reference != "" && err == nil {
				refs.Insert(translate.Ref{Kind: kind, NamespacedName: name})
			}
		}
	}
	instance := p.input.Instance
	add(translate.KindSecret, instance.Namespace, string(instance.Spec.Ingress.DefaultCertificate))
	add(translate.KindConfigMap, instance.Namespace, p.settings.RequestHeaders, p.settings.ResponseHeaders, p.settings.GlobalAuth.HeadersConfigMap)
	for _, ingress := range p.ingresses {
		for _, tls := range ingress.Spec.TLS {
			add(translate.KindSecret, ingress.Namespace, tls.SecretName)
		}
		add(translate.KindSecret, ingress.Namespace, ingress.Basic.Secret, ingress.Clients.Secret, ingress.BackendTLS.Secret)
		add(translate.KindConfigMap, ingress.Namespace, ingress.CustomHeaders, ingress.Auth.HeadersConfigMap)
	}
	return refs.UnsortedList()
}

// resolve reads a reference of the form NAME or NAMESPACE/NAME.
func (p *Parsed) resolve(ownNamespace, reference string) (types.NamespacedName, error) {
	namespace, name, qualified := strings.Cut(reference, "/")
	if !qualified {
		return types.NamespacedName{Namespace: ownNamespace, Name: reference}, nil
	}
	if namespace != ownNamespace && !p.input.Options.AllowCrossNamespaceSecrets {
		return types.NamespacedName{}, fmt.Errorf("%s is in another namespace, which needs the operator's flag --ingress-allow-cross-namespace-secrets", reference)
	}
	return types.NamespacedName{Namespace: namespace, Name: name}, nil
}

// An expressionCache holds what is slow to compute for one Ingress. Translations of one instance never run at the same time.
type expressionCache struct {
	matches  map[string]outcome[*model.Match]
	rewrites map[string]outcome[model.Step]
	patterns map[string]outcome[*model.Pattern]
	cors     map[bool]outcome[[]model.Step]
	mentions map[*regexp.Regexp]outcome[bool]
}

type outcome[T any] struct {
	value T
	err   error
}

// remember returns the outcome for a key, which it computes if the cache lacks it.
func remember[K comparable, T any](cache *map[K]outcome[T], key K, compute func() (T, error)) (T, error) {
	known, found := (*cache)[key]
	if !found {
		known.value, known.err = compute()
		if *cache == nil {
			*cache = map[K]outcome[T]{}
		}
		(*cache)[key] = known
	}
	return known.value, known.err
}
