// Package gatewayplan decides which instance a Gateway runs on and what the Gateway asks of it.
// It is pure, and both the Gateway controller and the plugin use it.
package gatewayplan

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// Listers give access to the objects that decide which instance a Gateway runs on. A missing object is nil.
type Listers interface {
	GatewayClass(name string) *gatewayv1.GatewayClass
	GatewayClassParameters(name string) *v1alpha1.GatewayClassParameters
	Instance(name types.NamespacedName) *v1alpha1.GatewayInstance
	// InstancesServing returns the instances whose status names the Gateway.
	InstancesServing(gateway types.NamespacedName) []*v1alpha1.GatewayInstance
	// GatewaysForInstance returns the Gateways that have the instance among their Candidates.
	GatewaysForInstance(instance types.NamespacedName) []*gatewayv1.Gateway
}

// A Selection records which instance a Gateway runs on.
type Selection struct {
	// Name is empty if the Gateway can have no instance.
	Name string
	// Instance is nil if Name is empty, or if the instance is still to be generated.
	Instance *v1alpha1.GatewayInstance
	// Generated is the instance that was generated for the Gateway, if it exists. It need not be the selected one.
	Generated *v1alpha1.GatewayInstance
	// Problem says why the Gateway cannot have the instance that it asks for.
	Problem string
}

// usesGenerated compares UIDs, because two reads of a cache can return different copies of one object.
func (s Selection) usesGenerated() bool {
	return s.Instance == nil || s.Generated != nil && s.Generated.UID == s.Instance.UID
}

// A Selector applies the rules of selection for one controller name.
type Selector struct {
	ControllerName gatewayv1.GatewayController
	Listers        Listers
}

// AcceptsClass reports whether the class belongs to the controller, and names no parameters of another API group.
func AcceptsClass(class *gatewayv1.GatewayClass, controllerName gatewayv1.GatewayController) bool {
	ref := class.Spec.ParametersRef
	return class.Spec.ControllerName == controllerName && (ref == nil || string(ref.Group) == v1alpha1.SchemeGroupVersion.Group)
}

// Serves reports whether the Gateway is this controller's. If its class is missing or invalid, a Gateway that has proxies keeps them.
func (s Selector) Serves(gateway *gatewayv1.Gateway) bool {
	class := s.Listers.GatewayClass(string(gateway.Spec.GatewayClassName))
	switch {
	case s.isForeign(class):
		return false
	case class != nil && AcceptsClass(class, s.ControllerName):
		return true
	}
	return len(s.Listers.InstancesServing(nameOf(gateway))) > 0
}

func (s Selector) isForeign(class *gatewayv1.GatewayClass) bool {
	return class != nil && class.Spec.ControllerName != s.ControllerName
}

// MovedToOtherController reports whether a user has changed the Gateway's class to another controller's since the
// instance last served it. Only a previous class with this controller's name proves that --controller-name is right.
func (s Selector) MovedToOtherController(gateway *gatewayv1.Gateway, instance *v1alpha1.GatewayInstance) bool {
	previous := s.Listers.GatewayClass(instance.Status.GatewayClass)
	current := s.Listers.GatewayClass(string(gateway.Spec.GatewayClassName))
	return previous != nil && !s.isForeign(previous) && s.isForeign(current)
}

// Candidates returns the instances that the Gateway's spec can select: the generated one, and then any that it names.
func Candidates(gateway *gatewayv1.Gateway) []types.NamespacedName {
	names := []types.NamespacedName{{Namespace: gateway.Namespace, Name: generatedName(gateway.Name)}}
	if name := namedInstance(gateway); name != "" {
		names = append(names, types.NamespacedName{Namespace: gateway.Namespace, Name: name})
	}
	return names
}

// Select returns the instance that the Gateway runs on.
func (s Selector) Select(gateway *gatewayv1.Gateway) Selection {
	var selection Selection
	candidates := Candidates(gateway)
	withGeneratedName := s.Listers.Instance(candidates[0])
	if withGeneratedName != nil && metav1.IsControlledBy(withGeneratedName, gateway) {
		selection.Generated = withGeneratedName
	}

	switch {
	case len(candidates) > 1:
		named := s.Listers.Instance(candidates[1])
		selection.Problem = s.whyUnavailable(gateway, candidates[1], named)
		if selection.Problem == "" {
			return selection.with(named)
		}
	case parametersRef(gateway) != nil:
		selection.Problem = "infrastructure.parametersRef must name a GatewayInstance of group " + v1alpha1.SchemeGroupVersion.Group
	case withGeneratedName != nil && selection.Generated == nil:
		selection.Problem = fmt.Sprintf(
			"GatewayInstance %s exists and was not made for this Gateway: name it in infrastructure.parametersRef, or delete it. "+
				"After a restore, run: kubectl gatehouse adopt %s", candidates[0], candidates[0].Name)
	}
	if selection.Problem == "" || selection.Generated != nil {
		selection.Name = candidates[0].Name
		selection.Instance = selection.Generated
		return selection
	}

	// A mistake in the reference must not take traffic down, so the Gateway stays where it is unless another Gateway names that instance.
	for _, current := range slices.SortedFunc(slices.Values(s.Listers.InstancesServing(nameOf(gateway))), activeFirst) {
		namesIt := func(other *gatewayv1.Gateway) bool { return namedInstance(other) == current.Name && s.Serves(other) }
		if OwningGateway(current) == nil && !slices.ContainsFunc(s.Listers.GatewaysForInstance(nameOf(current)), namesIt) {
			return selection.with(current)
		}
	}
	return selection
}

// activeFirst orders paused instances last, because their status can name a Gateway that has since moved.
func activeFirst(a, b *v1alpha1.GatewayInstance) int {
	switch {
	case a.Spec.Paused == b.Spec.Paused:
		return translate.OldestFirst(a, b)
	case a.Spec.Paused:
		return 1
	}
	return -1
}

func (s Selection) with(instance *v1alpha1.GatewayInstance) Selection {
	s.Name = instance.Name
	s.Instance = instance
	return s
}

// whyUnavailable gives an instance to the Gateway that it was generated for, else to the one that it serves, else to the oldest that names it.
func (s Selector) whyUnavailable(gateway *gatewayv1.Gateway, name types.NamespacedName, instance *v1alpha1.GatewayInstance) string {
	const taken = "GatewayInstance %s serves Gateway %s, and an instance serves only one Gateway"
	if instance == nil {
		return fmt.Sprintf("GatewayInstance %s does not exist", name)
	}
	if owner := OwningGateway(instance); owner != nil {
		if owner.UID == gateway.UID {
			return ""
		}
		return fmt.Sprintf(taken, name, owner.Name)
	}

	if instance.Status.Ingress != nil && !instance.Spec.Ingress.ShareWithGateway && instance.Status.Gateway != gateway.Name {
		return fmt.Sprintf("GatewayInstance %s serves Ingresses, and does not have spec.ingress.shareWithGateway", name)
	}

	winner := gateway
	for _, other := range s.Listers.GatewaysForInstance(name) {
		if namedInstance(other) != name.Name || !s.Serves(other) {
			continue
		}
		if other.Name == instance.Status.Gateway {
			winner = other
			break
		}
		if translate.OldestFirst(other, winner) < 0 {
			winner = other
		}
	}
	if winner.Name != gateway.Name {
		return fmt.Sprintf(taken, name, winner.Name)
	}
	return ""
}

// OwningGateway returns the reference to the Gateway that the instance was generated for, or nil.
func OwningGateway(instance *v1alpha1.GatewayInstance) *metav1.OwnerReference {
	if owner := metav1.GetControllerOfNoCopy(instance); owner != nil && owner.Kind == string(translate.KindGateway) {
		return owner
	}
	return nil
}

func parametersRef(gateway *gatewayv1.Gateway) *gatewayv1.LocalParametersReference {
	if gateway.Spec.Infrastructure == nil {
		return nil
	}
	return gateway.Spec.Infrastructure.ParametersRef
}

// namedInstance returns the instance in the Gateway's parametersRef, or nothing.
func namedInstance(gateway *gatewayv1.Gateway) string {
	ref := parametersRef(gateway)
	if ref == nil || string(ref.Group) != v1alpha1.SchemeGroupVersion.Group || translate.Kind(ref.Kind) != translate.KindGatewayInstance {
		return ""
	}
	return ref.Name
}

func nameOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}
