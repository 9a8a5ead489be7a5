package gatewayplan

import (
	"errors"
	"fmt"
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// ErrForeignParameters means that a class's parametersRef names an object of another API group.
var ErrForeignParameters = errors.New("parametersRef must name a GatewayClassParameters of group " + v1alpha1.SchemeGroupVersion.Group)

// ParametersOf returns the parameters that a class names, or nil if it names none. The class may be nil, and so may the result of get.
func ParametersOf(class *gatewayv1.GatewayClass, get func(name string) *v1alpha1.GatewayClassParameters) (*v1alpha1.GatewayClassParameters, error) {
	if class == nil || class.Spec.ParametersRef == nil {
		return nil, nil
	}
	ref := class.Spec.ParametersRef
	switch {
	case string(ref.Group) != v1alpha1.SchemeGroupVersion.Group:
		return nil, ErrForeignParameters
	case translate.Kind(ref.Kind) != translate.KindGatewayClassParameters || ref.Namespace != nil:
		return nil, errors.New("parametersRef must have the kind GatewayClassParameters, and no namespace")
	}
	parameters := get(ref.Name)
	if parameters == nil {
		return nil, fmt.Errorf("GatewayClassParameters %s does not exist, or the operator may not read it", ref.Name)
	}
	return parameters, translate.CheckClassParameters(parameters)
}

// ParametersFor returns the parameters of the Gateway's class, or nil. After an error, the Gateway's access rules are not known.
func (s Selector) ParametersFor(gateway *gatewayv1.Gateway, instance *v1alpha1.GatewayInstance) (*v1alpha1.GatewayClassParameters, error) {
	name := string(gateway.Spec.GatewayClassName)
	class := s.Listers.GatewayClass(name)
	parameters, err := ParametersOf(class, s.Listers.GatewayClassParameters)
	// A Gateway outlives a missing or foreign class, but must not get rid of the parameters that way.
	hasParameters := func(i *v1alpha1.GatewayInstance) bool { return i != nil && i.Status.GatewayClassParameters != "" }
	hadParameters := hasParameters(instance) || slices.ContainsFunc(s.Listers.InstancesServing(nameOf(gateway)), hasParameters)
	switch {
	case class == nil && hadParameters:
		return nil, fmt.Errorf("GatewayClass %s does not exist, and the Gateway's last class had parameters", name)
	case errors.Is(err, ErrForeignParameters) && !hadParameters:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("GatewayClass %s: %w", name, err)
	}
	return parameters, nil
}
