package ingress

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// The kinds that this package adds to those of translate.
const (
	KindIngress      translate.Kind = "Ingress"
	KindIngressClass translate.Kind = "IngressClass"
)

const legacyClassAnnotation = "kubernetes.io/ingress.class"

// ClassOf returns the class that an Ingress names, or the empty string. As in ingress-nginx, the field outranks the annotation.
func ClassOf(ingress *networkingv1.Ingress) string {
	return cmp.Or(ptr.Deref(ingress.Spec.IngressClassName, ""), ingress.Annotations[legacyClassAnnotation])
}

// A Placement says which instance a class runs on.
type Placement struct {
	// Instance is empty if there is a Problem.
	Instance types.NamespacedName
	// Generated is true if the operator creates the instance for the class's first Ingress.
	Generated bool
	Problem   string
}

// Placements has the classes that the operator serves, by name. The empty name stands for the Ingresses that name no class.
type Placements map[string]Placement

// Place decides where each class runs. Generated instances go into the operator's namespace.
func Place(classes []*networkingv1.IngressClass, options Options, operatorNamespace string) Placements {
	placements := Placements{}
	if options.ControllerName == "" {
		return placements
	}
	for _, class := range classes {
		if class.Spec.Controller == options.ControllerName {
			placements[class.Name] = place(class, operatorNamespace)
		}
	}
	// An adopted class is served by its name alone, because it is deleted together with the controller that it belongs to.
	adopter, found := placements[DefaultClass]
	if !found {
		adopter = generated(DefaultClass, operatorNamespace)
	}
	for _, name := range options.AdoptedClasses {
		if _, own := placements[name]; !own {
			placements[name] = adopter
		}
	}
	// Like the API server, this takes the newest of several default classes.
	for _, class := range slices.Backward(slices.SortedFunc(slices.Values(classes), translate.OldestFirst)) {
		if class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] != "true" {
			continue
		}
		if placement, served := placements[class.Name]; served {
			placements[""] = placement
		}
		break
	}
	return placements
}

func place(class *networkingv1.IngressClass, operatorNamespace string) Placement {
	parameters := class.Spec.Parameters
	if parameters == nil {
		return generated(class.Name, operatorNamespace)
	}
	namespace := ptr.Deref(parameters.Namespace, "")
	if ptr.Deref(parameters.APIGroup, "") != v1alpha1.SchemeGroupVersion.Group || parameters.Kind != string(translate.KindGatewayInstance) || namespace == "" {
		return Placement{Problem: fmt.Sprintf("the parameters of IngressClass %s must name a GatewayInstance of the group %s, with the scope Namespace",
			class.Name, v1alpha1.SchemeGroupVersion.Group)}
	}
	return Placement{Instance: types.NamespacedName{Namespace: namespace, Name: parameters.Name}}
}

// generated returns a name that is a stored format, because a class finds its instance by it.
func generated(class, namespace string) Placement {
	name := class + "-ingress"
	if len(validation.IsDNS1035Label(name)) > 0 {
		name = fmt.Sprintf("class-%.6x-ingress", sha256.Sum256([]byte(class)))
	}
	return Placement{Instance: types.NamespacedName{Namespace: namespace, Name: name}, Generated: true}
}

// ClassesOn returns the sorted classes that run on an instance. They include the empty name if it serves the default class.
func (p Placements) ClassesOn(instance types.NamespacedName) (classes []string) {
	for class, placement := range p {
		if placement.Instance == instance {
			classes = append(classes, class)
		}
	}
	slices.Sort(classes)
	return classes
}

// GeneratedInstance returns an instance to create. It has no owner, so that the deletion of a class does not release its address.
func GeneratedInstance(name types.NamespacedName, serviceType corev1.ServiceType) *v1alpha1.GatewayInstance {
	return &v1alpha1.GatewayInstance{
		ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name},
		Spec:       v1alpha1.GatewayInstanceSpec{Service: v1alpha1.ServiceSpec{Type: serviceType}},
	}
}
