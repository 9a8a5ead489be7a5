// Package objects builds the input of a translation from YAML, for tests that have no Kubernetes cluster.
package objects

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// Cluster holds the objects of a Kubernetes cluster.
type Cluster struct {
	Objects []metav1.Object
	// Served has the key pairs that the proxies are serving, by the namespace/name of their Secret.
	Served map[string]*model.KeyPair
	// ExternalNames is the operator's flag --allowed-external-names.
	ExternalNames translate.ExternalNames
}

var (
	groupVersions = []schema.GroupVersion{
		corev1.SchemeGroupVersion, discoveryv1.SchemeGroupVersion, networkingv1.SchemeGroupVersion,
		schema.GroupVersion(gatewayv1.GroupVersion), v1alpha1.SchemeGroupVersion,
	}
	scheme = newScheme()
)

func newScheme() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(s))
	utilruntime.Must(discoveryv1.AddToScheme(s))
	utilruntime.Must(networkingv1.AddToScheme(s))
	utilruntime.Must(gatewayv1.Install(s))
	utilruntime.Must(v1alpha1.AddToScheme(s))
	return s
}

// Parse decodes YAML documents strictly, adds them in order, and panics on an error.
// The documents need no apiVersion. The defaults of the CRDs are not applied.
func Parse(text string) *Cluster {
	c := &Cluster{}
	for document := range strings.SplitSeq(text, "\n---\n") {
		var typeMeta metav1.TypeMeta
		utilruntime.Must(yaml.Unmarshal([]byte(document), &typeMeta))
		object := newObject(typeMeta.Kind)
		utilruntime.Must(yaml.UnmarshalStrict([]byte(document), object))
		c.Add(object)
	}
	return c
}

func newObject(kind string) metav1.Object {
	for _, groupVersion := range groupVersions {
		if object, err := scheme.New(groupVersion.WithKind(kind)); err == nil {
			return object.(metav1.Object)
		}
	}
	panic(fmt.Sprintf("unknown kind %q", kind))
}

// Add adds an object as the newest one. A namespaced object without a namespace is put in "ns".
func (c *Cluster) Add(object metav1.Object) {
	switch object.(type) {
	case *corev1.Namespace, *networkingv1.IngressClass, *v1alpha1.GatewayClassParameters:
	default:
		object.SetNamespace(cmp.Or(object.GetNamespace(), "ns"))
	}
	object.SetCreationTimestamp(metav1.Unix(int64(len(c.Objects)), 0))
	c.Objects = append(c.Objects, object)
}

// Gateway returns the first Gateway.
func (c *Cluster) Gateway() *gatewayv1.Gateway {
	return translate.OfType[*gatewayv1.Gateway](c.Objects)[0]
}

// Load returns the input for translating the first Gateway, with the first GatewayClassParameters if there are any.
func (c *Cluster) Load() *translate.Input {
	var parameters *v1alpha1.GatewayClassParameters
	if all := translate.OfType[*v1alpha1.GatewayClassParameters](c.Objects); len(all) > 0 {
		parameters = all[0]
	}
	input := translate.Load(c.Gateway(), parameters, translate.NewInventory(c.Objects))
	input.ServedKeyPair = func(secret types.NamespacedName) *model.KeyPair { return c.Served[secret.String()] }
	input.ExternalNames = c.ExternalNames
	return input
}

// Translate translates the first Gateway, without a previous result.
func (c *Cluster) Translate(now time.Time) *translate.Result {
	return translate.Translate(c.Load(), nil, now)
}
