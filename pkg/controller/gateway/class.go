package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	applyv1 "sigs.k8s.io/gateway-api/applyconfiguration/apis/v1"
	"sigs.k8s.io/gateway-api/pkg/features"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayapi"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/translate"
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

// missingClassRetry is how often the default class is applied while the cache lacks it.
// If its CRD is removed and installed again between two rounds of discovery, no event follows.
const missingClassRetry = 5 * time.Second

// syncClass creates the operator's default GatewayClass, and writes the status of each class that has its controller name.
func (c *Controller) syncClass(ctx context.Context, name string) error {
	client := c.config.GatewayAPI.GatewayV1().GatewayClasses()
	class := c.listers.GatewayClasses.Get(types.NamespacedName{Name: name})
	if class == nil && name == c.config.Class && c.listers.GatewayClasses.HasSynced() {
		// RBAC can limit an apply to one name, but not a create. The apply cannot take over
		// another controller's class of that name, because controllerName is immutable.
		wanted := applyv1.GatewayClass(name).WithSpec(applyv1.GatewayClassSpec().WithControllerName(c.config.ControllerName))
		if _, err := client.Apply(ctx, wanted, metav1.ApplyOptions{FieldManager: fieldManager}); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("creating GatewayClass %s: %w", name, err)
		}
		c.statusQueue.AddAfter(clusterRef(translate.KindGatewayClass, name), missingClassRetry)
	}
	if class == nil || class.Spec.ControllerName != c.config.ControllerName {
		c.classWrites.forget(name)
		return nil
	}

	changed := *class
	changed.Status = classStatus(class, c.acceptedCondition(class), c.supportedVersionCondition())
	sameConditions := equality.Semantic.DeepEqual(changed.Status.Conditions, class.Status.Conditions)
	if sameConditions && (slices.Equal(changed.Status.SupportedFeatures, class.Status.SupportedFeatures) || c.classWrites.isLast(class)) {
		return nil
	}
	written, err := client.UpdateStatus(ctx, &changed, updateOptions)
	if err == nil {
		c.classWrites.record(written)
	}
	return err
}

// classWrites has the result of the last write of each class. Older CRDs drop supportedFeatures, which would otherwise always differ.
type classWrites struct {
	mu               sync.Mutex
	resourceVersions map[string]string
}

func (w *classWrites) record(class *gatewayv1.GatewayClass) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.resourceVersions == nil {
		w.resourceVersions = map[string]string{}
	}
	w.resourceVersions[class.Name] = class.ResourceVersion
}

func (w *classWrites) forget(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.resourceVersions, name)
}

func (w *classWrites) isLast(class *gatewayv1.GatewayClass) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	last, found := w.resourceVersions[class.Name]
	return found && last == class.ResourceVersion
}

func (c *Controller) acceptedCondition(class *gatewayv1.GatewayClass) metav1.Condition {
	accepted := metav1.Condition{
		Type:    string(gatewayv1.GatewayClassConditionStatusAccepted),
		Status:  metav1.ConditionTrue,
		Reason:  string(gatewayv1.GatewayClassReasonAccepted),
		Message: "Gatehouse serves this class",
	}
	if _, err := gatewayplan.ParametersOf(class, c.untrackedReader().GatewayClassParameters); err != nil {
		accepted.Status = metav1.ConditionFalse
		accepted.Reason = string(gatewayv1.GatewayClassReasonInvalidParameters)
		accepted.Message = fmt.Sprintf("New Gateways of this class are not served: %v", err)
	}
	return accepted
}

func (c *Controller) supportedVersionCondition() metav1.Condition {
	condition := metav1.Condition{
		Type:    string(gatewayv1.GatewayClassConditionStatusSupportedVersion),
		Status:  metav1.ConditionUnknown,
		Reason:  string(gatewayv1.GatewayClassReasonPending),
		Message: "The operator may not list CustomResourceDefinitions, so it does not know the release of Gateway API",
	}
	crds := slices.DeleteFunc(c.listers.CRDs.List(), func(crd *metav1.PartialObjectMetadata) bool { return !informers.IsGatewayAPI(crd) })
	if len(crds) == 0 {
		return condition
	}
	var supported bool
	supported, condition.Message = gatewayapi.CheckReleases(crds)
	condition.Status = metav1.ConditionFalse
	condition.Reason = string(gatewayv1.GatewayClassReasonUnsupportedVersion)
	if supported {
		condition.Status = metav1.ConditionTrue
		condition.Reason = string(gatewayv1.GatewayClassReasonSupportedVersion)
	}
	return condition
}

func classStatus(class *gatewayv1.GatewayClass, conditions ...metav1.Condition) gatewayv1.GatewayClassStatus {
	for i := range conditions {
		conditions[i].ObservedGeneration = class.Generation
	}
	status := gatewayv1.GatewayClassStatus{Conditions: mergeConditions(class.Status.Conditions, conditions)}
	for _, feature := range slices.Sorted(slices.Values(supportedFeatures)) {
		status.SupportedFeatures = append(status.SupportedFeatures, gatewayv1.SupportedFeature{Name: gatewayv1.FeatureName(feature)})
	}
	return status
}

func (c *Controller) handleClassParameters(old, parameters *v1alpha1.GatewayClassParameters) {
	ref := translate.NewRef(translate.KindGatewayClassParameters, cmp.Or(parameters, old))
	c.enqueueDependents(ref)
	for _, class := range c.listers.GatewayClasses.ByReference(ref) {
		c.statusQueue.Add(translate.NewRef(translate.KindGatewayClass, class))
	}
}

func (c *Controller) handleCRD(old, crd *metav1.PartialObjectMetadata) {
	if !informers.IsGatewayAPI(cmp.Or(crd, old)) {
		return
	}
	for _, class := range c.listers.GatewayClasses.List() {
		c.statusQueue.Add(translate.NewRef(translate.KindGatewayClass, class))
	}
}
