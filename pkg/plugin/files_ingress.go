package plugin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/manifest"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// operatorNamespace is that of the manifests. The instances of IngressClasses are generated in it.
const operatorNamespace = "gatehouse-system"

// assumedSecrets answers with a placeholder for a Secret that is not in the files.
type assumedSecrets struct {
	*translate.Inventory
	placeholders manifest.StandIns
}

func (a assumedSecrets) Secret(name types.NamespacedName) *corev1.Secret {
	if secret := a.Inventory.Secret(name); secret != nil {
		return secret
	}
	return a.placeholders.For(name)
}

// objectsInFiles returns what the Ingresses in the files can refer to.
func objectsInFiles(set *manifest.Set, assumeSecrets bool) (ingress.Objects, error) {
	inventory := translate.NewInventory(set.Objects)
	if !assumeSecrets {
		return inventory, nil
	}
	placeholders, err := manifest.NewStandIns(set.Objects)
	return assumedSecrets{Inventory: inventory, placeholders: placeholders}, err
}

// placeIngresses decides where each class runs, and adds the instances that the operator would generate.
func (p *plan) placeIngresses() {
	options := p.flags.ingress
	classes := translate.OfType[*networkingv1.IngressClass](p.Objects)
	if !slices.ContainsFunc(classes, func(class *networkingv1.IngressClass) bool { return class.Name == ingress.DefaultClass }) {
		installed := networkingv1.IngressClassSpec{Controller: ingress.DefaultControllerName}
		classes = append(classes, &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: ingress.DefaultClass}, Spec: installed})
	}
	p.placements = ingress.Place(classes, options, operatorNamespace)
	for _, object := range translate.OfType[*networkingv1.Ingress](p.Objects) {
		if placement := p.placements[ingress.ClassOf(object)]; placement.Generated && !p.hasInstance(placement.Instance) {
			generated := ingress.GeneratedInstance(placement.Instance, p.flags.gateway.ServiceType)
			p.instances = append(p.instances, plannedInstance{GatewayInstance: generated, generated: true})
		}
	}
}

func (p *plan) hasInstance(name types.NamespacedName) bool {
	return slices.ContainsFunc(p.instances, func(i plannedInstance) bool { return translate.RefTo(i.GatewayInstance).NamespacedName == name })
}

// addIngresses translates the Ingresses of an instance, and returns its whole source. The gateway may be nil.
func (p *plan) addIngresses(i *plannedInstance, objects ingress.Objects, gateway *proxyconfig.GatewaySource) *proxyconfig.GatewaySource {
	classes := p.placements.ClassesOn(translate.RefTo(i.GatewayInstance).NamespacedName)
	ingresses := slices.DeleteFunc(translate.OfType[*networkingv1.Ingress](p.Objects), func(object *networkingv1.Ingress) bool {
		return !slices.Contains(classes, ingress.ClassOf(object))
	})
	if len(ingresses) == 0 && i.Spec.Ingress.ConfigMap == "" {
		return gateway
	}
	options := p.flags.ingress
	options.ExternalNames = p.flags.gateway.ExternalNames
	if i.ingresses, i.ingressProblem = translateIngresses(i.GatewayInstance, ingresses, options, objects); i.ingressProblem != nil {
		return gateway
	}
	source, err := withIngresses(gateway, i.ingresses, i.GatewayInstance, func() sets.Set[string] { return nil })
	if err != nil {
		i.ingressProblem = err
		return gateway
	}
	return source
}
