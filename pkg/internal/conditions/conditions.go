// Package conditions tells which conditions of a status report a problem. It is pure.
package conditions

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

var (
	// errorsIfTrue and warnings report a problem when they are True. Other types do when they are not True.
	errorsIfTrue = []string{
		string(gatewayv1.ListenerConditionConflicted), string(gatewayv1.RouteConditionPartiallyInvalid),
		string(gatewayv1.GatewayConditionInsecureFrontendValidationMode),
		v1alpha1.ConditionCertificateExpiring, v1alpha1.ConditionClosed, v1alpha1.ConditionHostnameRefused,
		v1alpha1.ConditionRolloutNeeded, v1alpha1.ConditionPolicyRolloutNeeded, v1alpha1.ConditionClassPolicyInvalid,
	}
	warnings = []string{
		v1alpha1.ConditionBackendUnavailable, v1alpha1.ConditionBackendExpectsTLS, v1alpha1.ConditionCertificateMismatch,
		v1alpha1.ConditionRuleUnreachable, v1alpha1.ConditionFieldIgnored,
	}
	// informational types report something which may well be intended.
	informational = []string{
		v1alpha1.ConditionOverridden, v1alpha1.ConditionHostnameShared, v1alpha1.ConditionInsecureBackendTLS,
		string(gatewayv1.ListenerConditionOverlappingTLSConfig),
	}
)

// IsProblem reports whether the condition says that something does not work.
func IsProblem(c metav1.Condition) bool {
	negative := slices.Contains(errorsIfTrue, c.Type) || slices.Contains(warnings, c.Type)
	return !IsInformational(c) && (c.Status == metav1.ConditionTrue) == negative
}

// IsInformational reports whether the condition is about something which may well be intended.
func IsInformational(c metav1.Condition) bool { return slices.Contains(informational, c.Type) }

// IsWarning reports whether the condition is worth a user's notice, but no reason to refuse a manifest.
func IsWarning(c metav1.Condition) bool {
	return slices.Contains(warnings, c.Type) || IsInformational(c) && c.Type != v1alpha1.ConditionOverridden
}

// IsError reports whether the condition is a reason to refuse a manifest. It leaves out those that only repeat another condition.
func IsError(c metav1.Condition) bool {
	repeats := c.Type == string(gatewayv1.GatewayConditionProgrammed) ||
		c.Reason == string(gatewayv1.GatewayReasonListenersNotValid) || c.Reason == string(gatewayv1.GatewayReasonListenersNotResolved)
	return IsProblem(c) && !IsWarning(c) && !repeats
}
