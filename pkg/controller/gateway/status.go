package gateway

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/translate"
)

const fieldManager = "gatehouse"

var updateOptions = metav1.UpdateOptions{FieldManager: fieldManager}

// syncStatus writes the status of one object, if it differs.
func (c *Controller) syncStatus(ctx context.Context, ref translate.Ref) (err error) {
	api := c.config.GatewayAPI.GatewayV1()
	name := ref.NamespacedName
	switch ref.Kind {
	case translate.KindGatewayClass:
		err = c.syncClass(ctx, ref.Name)
	case translate.KindGateway:
		err = c.syncGatewayStatus(ctx, ref)
	case translate.KindListenerSet:
		err = c.syncListenerSetStatus(ctx, ref)
	case translate.KindHTTPRoute:
		err = syncRouteStatus(ctx, c, ref, c.listers.HTTPRoutes.Get(name), api.HTTPRoutes(ref.Namespace).UpdateStatus,
			func(route *gatewayv1.HTTPRoute) *gatewayv1.RouteStatus { return &route.Status.RouteStatus })
	case translate.KindGRPCRoute:
		err = syncRouteStatus(ctx, c, ref, c.listers.GRPCRoutes.Get(name), api.GRPCRoutes(ref.Namespace).UpdateStatus,
			func(route *gatewayv1.GRPCRoute) *gatewayv1.RouteStatus { return &route.Status.RouteStatus })
	case translate.KindTLSRoute:
		err = syncRouteStatus(ctx, c, ref, c.listers.TLSRoutes.Get(name), api.TLSRoutes(ref.Namespace).UpdateStatus,
			func(route *gatewayv1.TLSRoute) *gatewayv1.RouteStatus { return &route.Status.RouteStatus })
	case translate.KindTCPRoute:
		err = syncRouteStatus(ctx, c, ref, c.listers.TCPRoutes.Get(name), api.TCPRoutes(ref.Namespace).UpdateStatus,
			func(route *gatewayv1.TCPRoute) *gatewayv1.RouteStatus { return &route.Status.RouteStatus })
	case translate.KindUDPRoute:
		err = syncRouteStatus(ctx, c, ref, c.listers.UDPRoutes.Get(name), api.UDPRoutes(ref.Namespace).UpdateStatus,
			func(route *gatewayv1.UDPRoute) *gatewayv1.RouteStatus { return &route.Status.RouteStatus })
	case translate.KindBackendTLSPolicy:
		err = c.syncBackendTLSPolicyStatus(ctx, ref)
	case translate.KindTrafficPolicy:
		err = c.syncTrafficPolicyStatus(ctx, ref)
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
