// Package objects stands in for a cluster in tests of translation.
package objects

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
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

// A Cluster is some objects, and the key pairs that proxies hold.
type Cluster struct {
	Objects []metav1.Object
	Served  map[string]*model.KeyPair
}

var scheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(s))
	utilruntime.Must(gatewayv1.Install(s))
	utilruntime.Must(v1alpha1.AddToScheme(s))
	return s
}()

// Parse reads YAML documents strictly, and panics at a fault. They need no apiVersion, are in
// the namespace "ns" unless they say otherwise, and were created in their order. No default is filled in.
func Parse(text string) *Cluster {
	c := &Cluster{}
	for document := range strings.SplitSeq(text, "\n---\n") {
		var head metav1.TypeMeta
		utilruntime.Must(yaml.Unmarshal([]byte(document), &head))
		var empty runtime.Object
		for _, version := range []schema.GroupVersion{corev1.SchemeGroupVersion, schema.GroupVersion(gatewayv1.GroupVersion), v1alpha1.SchemeGroupVersion} {
			if object, err := scheme.New(version.WithKind(head.Kind)); err == nil {
				empty = object
			}
		}
		utilruntime.Must(yaml.UnmarshalStrict([]byte(document), empty))
		c.Add(empty.(metav1.Object))
	}
	return c
}

// Add makes the object the newest.
func (c *Cluster) Add(object metav1.Object) {
	object.SetNamespace(cmp.Or(object.GetNamespace(), "ns"))
	object.SetCreationTimestamp(metav1.Unix(int64(len(c.Objects)), 0))
	c.Objects = append(c.Objects, object)
}

// Translate translates the first Gateway.
func (c *Cluster) Translate(now time.Time) *translate.Result {
	gateway := translate.OfType[*gatewayv1.Gateway](c.Objects)[0]
	return translate.Translate(translate.Load(gateway, view{translate.NewInventory(c.Objects), c}), nil, now)
}

type view struct {
	*translate.Inventory
	cluster *Cluster
}

func (v view) ServedKeyPair(secret types.NamespacedName) *model.KeyPair {
	return v.cluster.Served[secret.String()]
}
