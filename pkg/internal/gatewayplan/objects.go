package gatewayplan

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// ForObjects returns the plan of each of the controller's Gateways, for a Kubernetes cluster that holds only the objects.
// The default class is taken to exist, because the operator would create it.
func ForObjects(objects []metav1.Object, controllerName gatewayv1.GatewayController, defaultClass string, options Options, now time.Time) []Plan {
	listers := objectListers{
		inventory: translate.NewInventory(objects),
		gateways:  translate.OfType[*gatewayv1.Gateway](objects),
		defaultClass: &gatewayv1.GatewayClass{
			ObjectMeta: metav1.ObjectMeta{Name: defaultClass},
			Spec:       gatewayv1.GatewayClassSpec{ControllerName: controllerName},
		},
	}
	selector := Selector{ControllerName: controllerName, Listers: listers}
	gateways := slices.DeleteFunc(slices.Clone(listers.gateways), func(gateway *gatewayv1.Gateway) bool { return !selector.Serves(gateway) })
	pool := budget.NewPool(options.MemoryLimit)
	translateWithShare := func(gateway *gatewayv1.Gateway) *translate.Result {
		parameters, _ := selector.ParametersFor(gateway, nil) // the plan reports the error
		instance := WithDefaults(cmp.Or(selector.Select(gateway).Instance, &v1alpha1.GatewayInstance{}), parameters, options.ServiceType)
		input := translate.Load(gateway, parameters, listers.inventory)
		input.ExternalNames = options.ExternalNames
		input.SharedWithIngresses = SharesWithIngresses(instance)
		input.Limits = budget.Limits{Proxy: ProxyMemoryLimit(instance), OperatorShare: pool.Share(ConsumerOf(gateway))}
		translation := translate.Translate(input, nil, now)
		pool.Record(ConsumerOf(gateway), translation.Memory.OperatorDemand, input.Limits.OperatorShare)
		return translation
	}
	// A Gateway's share of the operator's memory is known only once every Gateway's demand is.
	for _, gateway := range gateways {
		translateWithShare(gateway)
	}
	var plans []Plan
	for _, gateway := range gateways {
		parameters, err := selector.ParametersFor(gateway, nil)
		plan := New(gateway, parameters, selector.Select(gateway), translateWithShare(gateway), options)
		plan.Problem = err
		if plan.Instance != nil && !plan.Create {
			plan.Instance.Spec = WithDefaults(plan.Instance, parameters, options.ServiceType).Spec
		}
		if plan.Create {
			// The API server would assign a UID, and the children's selectors need one.
			plan.Instance.UID = gateway.UID
		}
		plans = append(plans, plan)
	}
	return plans
}

// objectListers implements Listers for a Kubernetes cluster in which no Gateway has run yet.
type objectListers struct {
	inventory    *translate.Inventory
	gateways     []*gatewayv1.Gateway
	defaultClass *gatewayv1.GatewayClass
}

func (l objectListers) GatewayClass(name string) *gatewayv1.GatewayClass {
	ref := translate.Ref{Kind: translate.KindGatewayClass, NamespacedName: types.NamespacedName{Name: name}}
	class, found := l.inventory.Get(ref).(*gatewayv1.GatewayClass)
	if !found && name == l.defaultClass.Name {
		return l.defaultClass
	}
	return class
}

func (l objectListers) GatewayClassParameters(name string) *v1alpha1.GatewayClassParameters {
	return l.inventory.GatewayClassParameters(name)
}

func (l objectListers) Instance(name types.NamespacedName) *v1alpha1.GatewayInstance {
	instance, _ := l.inventory.Get(translate.Ref{Kind: translate.KindGatewayInstance, NamespacedName: name}).(*v1alpha1.GatewayInstance)
	return instance
}

func (objectListers) InstancesServing(types.NamespacedName) []*v1alpha1.GatewayInstance { return nil }

func (l objectListers) GatewaysForInstance(instance types.NamespacedName) []*gatewayv1.Gateway {
	return slices.DeleteFunc(slices.Clone(l.gateways), func(gateway *gatewayv1.Gateway) bool {
		return !slices.Contains(Candidates(gateway), instance)
	})
}
