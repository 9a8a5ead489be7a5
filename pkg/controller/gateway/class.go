package gateway

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	applyv1 "sigs.k8s.io/gateway-api/applyconfiguration/apis/v1"
	"sigs.k8s.io/gateway-api/pkg/features"
)

// supportedFeatures decides which tests the conformance suite runs.
var supportedFeatures = []features.FeatureName{
	features.SupportBackendTLSPolicy,
	features.SupportBackendTLSPolicySANValidation,
	features.SupportGRPCRoute,
	features.SupportGRPCRouteNamedRouteRule,
	features.SupportGateway,
	features.SupportGatewayAddressEmpty,
	features.SupportGatewayBackendClientCertificate,
	features.SupportGatewayFrontendClientCertificateValidation,
	features.SupportGatewayFrontendClientCertificateValidationInsecureFallback,
	features.SupportGatewayHTTPListenerIsolation,
	features.SupportGatewayHTTPSListenerDetectMisdirectedRequests,
	features.SupportGatewayInfrastructure,
	features.SupportGatewayPort8080,
	features.SupportGatewayStaticAddresses,
	features.SupportHTTPRoute,
	features.SupportHTTPRoute303RedirectStatusCode,
	features.SupportHTTPRoute307RedirectStatusCode,
	features.SupportHTTPRoute308RedirectStatusCode,
	features.SupportHTTPRouteBackendProtocolH2C,
	features.SupportHTTPRouteBackendProtocolWebSocket,
	features.SupportHTTPRouteBackendRequestHeaderModification,
	features.SupportHTTPRouteBackendTimeout,
	features.SupportHTTPRouteCORS,
	features.SupportHTTPRouteDestinationPortMatching,
	features.SupportHTTPRouteHostRewrite,
	features.SupportHTTPRouteMethodMatching,
	features.SupportHTTPRouteNamedRouteRule,
	features.SupportHTTPRouteParentRefPort,
	features.SupportHTTPRoutePathRedirect,
	features.SupportHTTPRoutePathRewrite,
	features.SupportHTTPRoutePortRedirect,
	features.SupportHTTPRouteQueryParamMatching,
	features.SupportHTTPRouteRequestMirror,
	features.SupportHTTPRouteRequestMultipleMirrors,
	features.SupportHTTPRouteRequestPercentageMirror,
	features.SupportHTTPRouteRequestTimeout,
	features.SupportHTTPRouteResponseHeaderModification,
	features.SupportHTTPRouteRetry,
	features.SupportHTTPRouteRetryBackendTimeout,
	features.SupportHTTPRouteRetryConnectionError,
	features.SupportHTTPRouteSchemeRedirect,
	features.SupportListenerSet,
	features.SupportReferenceGrant,
	features.SupportTCPRoute,
	features.SupportTLSRoute,
	features.SupportTLSRouteModeMixed,
	features.SupportTLSRouteModeTerminate,
	features.SupportUDPRoute,
}

// syncClass creates the operator's default GatewayClass, and writes the status of each class that has its controller name.
func (c *Controller) syncClass(ctx context.Context, name string) error {
	client := c.config.GatewayAPI.GatewayV1().GatewayClasses()
	class := c.listers.GatewayClasses.Get(types.NamespacedName{Name: name})
	if class == nil && name == c.config.Class && c.listers.GatewayClasses.HasSynced() {
		// RBAC can limit an apply to one name, but not a create. The apply cannot take over
		// another controller's class of that name, because controllerName is immutable.
		wanted := applyv1.GatewayClass(name).WithSpec(applyv1.GatewayClassSpec().WithControllerName(c.config.ControllerName))
		if _, err := client.Apply(ctx, wanted, metav1.ApplyOptions{FieldManager: fieldManager}); err != nil {
			return fmt.Errorf("creating GatewayClass %s: %w", name, err)
		}
	}
	if class == nil || class.Spec.ControllerName != c.config.ControllerName {
		return nil
	}

	changed := *class
	changed.Status = classStatus(class)
	if equality.Semantic.DeepEqual(changed.Status, class.Status) {
		return nil
	}
	_, err := client.UpdateStatus(ctx, &changed, updateOptions)
	return err
}

func classStatus(class *gatewayv1.GatewayClass) gatewayv1.GatewayClassStatus {
	accepted := metav1.Condition{
		Type:               string(gatewayv1.GatewayClassConditionStatusAccepted),
		Status:             metav1.ConditionTrue,
		ObservedGeneration: class.Generation,
		Reason:             string(gatewayv1.GatewayClassReasonAccepted),
		Message:            "Gatehouse serves this class",
	}
	if class.Spec.ParametersRef != nil {
		accepted.Status = metav1.ConditionFalse
		accepted.Reason = string(gatewayv1.GatewayClassReasonInvalidParameters)
		accepted.Message = "parametersRef is not supported, so new Gateways of this class are not served. Put the settings in each Gateway's GatewayInstance"
	}
	status := gatewayv1.GatewayClassStatus{Conditions: mergeConditions(class.Status.Conditions, []metav1.Condition{accepted})}
	for _, feature := range slices.Sorted(slices.Values(supportedFeatures)) {
		status.SupportedFeatures = append(status.SupportedFeatures, gatewayv1.SupportedFeature{Name: gatewayv1.FeatureName(feature)})
	}
	return status
}
