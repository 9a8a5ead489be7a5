package informers

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/util/watchlist"
	gatewayclient "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"
	gatewaytyped "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned/typed/apis/v1"

	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned"
	gatehousetyped "gatehouse.dev/gatehouse/pkg/generated/clientset/versioned/typed/gatehouse/v1alpha1"
)

// The types in this file wrap two clientsets, so that a policyWatch sees the watches that the generated informers open.

type monitoredGatehouse struct {
	versioned.Interface
	watch *policyWatch
}

func (c monitoredGatehouse) GatehouseV1alpha1() gatehousetyped.GatehouseV1alpha1Interface {
	return monitoredGatehouseGroup{GatehouseV1alpha1Interface: c.Interface.GatehouseV1alpha1(), watch: c.watch}
}

// IsWatchListSemanticsUnSupported is how an informer learns that a clientset cannot stream lists.
func (c monitoredGatehouse) IsWatchListSemanticsUnSupported() bool {
	return watchlist.DoesClientNotSupportWatchListSemantics(c.Interface)
}

type monitoredGatehouseGroup struct {
	gatehousetyped.GatehouseV1alpha1Interface
	watch *policyWatch
}

func (c monitoredGatehouseGroup) TrafficPolicies(namespace string) gatehousetyped.TrafficPolicyInterface {
	return monitoredTrafficPolicies{TrafficPolicyInterface: c.GatehouseV1alpha1Interface.TrafficPolicies(namespace), watch: c.watch}
}

type monitoredTrafficPolicies struct {
	gatehousetyped.TrafficPolicyInterface
	watch *policyWatch
}

func (c monitoredTrafficPolicies) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return c.watch.track(c.TrafficPolicyInterface.Watch(ctx, options))
}

type monitoredGatewayAPI struct {
	gatewayclient.Interface
	watch *policyWatch
}

func (c monitoredGatewayAPI) GatewayV1() gatewaytyped.GatewayV1Interface {
	return monitoredGatewayGroup{GatewayV1Interface: c.Interface.GatewayV1(), watch: c.watch}
}

func (c monitoredGatewayAPI) IsWatchListSemanticsUnSupported() bool {
	return watchlist.DoesClientNotSupportWatchListSemantics(c.Interface)
}

type monitoredGatewayGroup struct {
	gatewaytyped.GatewayV1Interface
	watch *policyWatch
}

func (c monitoredGatewayGroup) BackendTLSPolicies(namespace string) gatewaytyped.BackendTLSPolicyInterface {
	return monitoredBackendTLSPolicies{BackendTLSPolicyInterface: c.GatewayV1Interface.BackendTLSPolicies(namespace), watch: c.watch}
}

type monitoredBackendTLSPolicies struct {
	gatewaytyped.BackendTLSPolicyInterface
	watch *policyWatch
}

func (c monitoredBackendTLSPolicies) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return c.watch.track(c.BackendTLSPolicyInterface.Watch(ctx, options))
}
