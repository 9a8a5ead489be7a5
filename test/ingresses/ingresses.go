// Package ingresses translates the Ingresses among test objects.
package ingresses

import (
	"strings"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/objects"
)

// SelfSigned is the default certificate of the translations of Ingresses.
var SelfSigned = func() *model.KeyPair {
	pair, err := ingress.NewSelfSigned(time.Now())
	utilruntime.Must(err)
	return pair
}()

// Input returns all Ingresses, for the first GatewayInstance or else a default one.
func Input(c *objects.Cluster, options ingress.Options) ingress.Input {
	input := ingress.Input{Instance: &v1alpha1.GatewayInstance{}, Ingresses: translate.OfType[*networkingv1.Ingress](c.Objects), Options: options}
	for _, object := range input.Ingresses {
		object.UID = types.UID(object.Namespace + "/" + object.Name)
	}
	if instances := translate.OfType[*v1alpha1.GatewayInstance](c.Objects); len(instances) > 0 {
		input.Instance = instances[0]
		name := types.NamespacedName{Namespace: input.Instance.Namespace, Name: string(input.Instance.Spec.Ingress.ConfigMap)}
		input.ConfigMap = translate.NewInventory(c.Objects).ConfigMap(name)
	}
	return input
}

// Environment returns one in which a Service has endpoints unless its name ends in "empty".
func Environment(c *objects.Cluster) ingress.Environment {
	return ingress.Environment{Objects: endpointsByName{translate.NewInventory(c.Objects)}, SelfSigned: SelfSigned, Now: time.Now()}
}

// Translate translates all Ingresses, without a previous result or a memory limit.
func Translate(c *objects.Cluster, options ingress.Options) *ingress.Result {
	return ingress.Translate(ingress.Parse(Input(c, options), nil), Environment(c), nil)
}

type endpointsByName struct {
	*translate.Inventory
}

func (endpointsByName) HasEndpoints(service types.NamespacedName, _ int32) bool {
	return !strings.HasSuffix(service.Name, "empty")
}
