package v1alpha1

// Condition types for problems that Gateway API has no condition for. Each is present only while it is True, and changes no traffic.
const (
	// ConditionBackendUnavailable is set on a route while one of its backends has no endpoint that the proxies can use.
	ConditionBackendUnavailable = "gatehouse.dev/BackendUnavailable"
	// ConditionBackendExpectsTLS is set on a route that sends cleartext to a port which is marked as using TLS.
	ConditionBackendExpectsTLS = "gatehouse.dev/BackendExpectsTLS"
	// ConditionCertificateMismatch is set on a listener or a route with a host name that the listener's certificates do not cover.
	ConditionCertificateMismatch = "gatehouse.dev/CertificateMismatch"
	// ConditionRuleUnreachable is set on a route with a rule that gets no request.
	ConditionRuleUnreachable = "gatehouse.dev/RuleUnreachable"
	// ConditionFieldIgnored is set on a Gateway, a listener, a route or a BackendTLSPolicy with a field that has no effect.
	ConditionFieldIgnored = "gatehouse.dev/FieldIgnored"
)

// Reasons of ConditionBackendUnavailable, besides ReasonNoReadyEndpoint.
const (
	// ReasonNoBackend means that a rule neither forwards nor responds.
	ReasonNoBackend              = "NoBackend"
	ReasonTargetPortNotFound     = "TargetPortNotFound"
	ReasonUnsupportedAddressType = "UnsupportedAddressType"
)

// Reasons of ConditionRuleUnreachable.
const (
	// ReasonShadowed means that another rule or another listener takes every request that the rule matches.
	ReasonShadowed = "Shadowed"
	// ReasonNeverMatches means that no request can meet the rule's conditions.
	ReasonNeverMatches = "NeverMatches"
)

const (
	// ReasonCleartext is the reason of ConditionBackendExpectsTLS.
	ReasonCleartext = "Cleartext"
	// ReasonHostnameNotCovered is the reason of ConditionCertificateMismatch.
	ReasonHostnameNotCovered = "HostnameNotCovered"
	// ReasonFieldIgnored is the reason of ConditionFieldIgnored.
	ReasonFieldIgnored = "FieldIgnored"
)
