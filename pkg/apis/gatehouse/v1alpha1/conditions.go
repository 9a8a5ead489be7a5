package v1alpha1

// Condition types of a GatewayInstance.
const (
	// ConditionReconciled means that the children of this generation are applied. It says nothing about traffic.
	ConditionReconciled = "Reconciled"
	// ConditionAvailable means that the desired number of up-to-date pods is available, and that this number is above 0.
	ConditionAvailable = "Available"
	// ConditionProgrammed means that every ready proxy has acknowledged the current configuration.
	ConditionProgrammed = "Programmed"
	// ConditionSaved means that a proxy can start on the last good configuration without the operator.
	ConditionSaved = "Saved"
	// ConditionRegistered means that the instance's name is in DNS. It is absent if DNS registration is off.
	ConditionRegistered = "Registered"
	// ConditionPaused means that spec.paused is holding changes.
	ConditionPaused = "Paused"
	// ConditionReady means that Reconciled, Available, Programmed and Registered are True.
	ConditionReady = "Ready"
	// ConditionStalled means that the instance cannot become ready until something is changed. It is absent otherwise.
	ConditionStalled = "Stalled"
	// ConditionRateLimitStoreAvailable means that every ready proxy counts in spec.rateLimitStore. It is absent if no store is in use.
	ConditionRateLimitStoreAvailable = "RateLimitStoreAvailable"
	// ConditionRolloutNeeded means that ready pods are too old for a feature that a policy uses. It is absent otherwise.
	ConditionRolloutNeeded = "RolloutNeeded"
)

// Reasons of conditions that report a healthy state.
const (
	ReasonApplied           = "Applied"
	ReasonReplicasAvailable = "ReplicasAvailable"
	ReasonAcknowledged      = "Acknowledged"
	ReasonSaved             = "Saved"
	ReasonRegistered        = "Registered"
	ReasonNotPaused         = "NotPaused"
	ReasonReady             = "Ready"
	ReasonAvailable         = "Available"
)

// Reasons of conditions that report a wait or a failure. docs/operations.md gives the remedy for each.
const (
	ReasonPaused       = "Paused"
	ReasonDeleting     = "Deleting"
	ReasonScaledToZero = "ScaledToZero"
	ReasonPending      = "Pending"

	ReasonNameConflict     = "NameConflict"
	ReasonChildTerminating = "ChildTerminating"
	ReasonInvalid          = "Invalid"
	ReasonImageNotAllowed  = "ImageNotAllowed"
	ReasonWriteFailed      = "WriteFailed"

	ReasonProgressing     = "Progressing"
	ReasonImagePullFailed = "ImagePullFailed"
	ReasonQuotaExceeded   = "QuotaExceeded"
	ReasonPodsRefused     = "PodsRefused"
	ReasonUnschedulable   = "Unschedulable"
	ReasonCrashLoop       = "CrashLoop"

	ReasonNoReadyProxy           = "NoReadyProxy"
	ReasonRejected               = "Rejected"
	ReasonGatewayUnknown         = "GatewayUnknown"
	ReasonNoConfiguration        = "NoConfiguration"
	ReasonOperatorOutsideCluster = "OperatorOutsideCluster"
	ReasonTooLarge               = "TooLarge"

	ReasonRegistryFailed = "RegistryFailed"
	ReasonRecordsDiffer  = "RecordsDiffer"
	ReasonNoRegistry     = "NoRegistry"
)

// ConditionCertificateExpiring is set on a Gateway or a listener while one of its certificates needs to be renewed.
const ConditionCertificateExpiring = "gatehouse.dev/CertificateExpiring"

// ConditionClassPolicyInvalid is set on a Gateway while the policy in its class's parameters has a problem.
const ConditionClassPolicyInvalid = "gatehouse.dev/ClassPolicyInvalid"

// Reasons of ConditionCertificateExpiring.
const (
	ReasonCertificateExpiresSoon = "ExpiresSoon"
	ReasonCertificateOutOfDate   = "OutOfDate"
)

// Condition types related to TrafficPolicies. Each is present only while it is True.
const (
	// ConditionOverridden is set on a policy if another policy takes precedence for one of its sections.
	ConditionOverridden = "gatehouse.dev/Overridden"
	// ConditionInsecureBackendTLS is set on a policy that turns off the verification of backends' certificates.
	ConditionInsecureBackendTLS = "gatehouse.dev/InsecureBackendTLS"
	// ConditionClosed is set on a route that fails its requests because its access policy cannot be enforced.
	ConditionClosed = "gatehouse.dev/Closed"
)

// Condition types of a TrafficPolicy that report what the proxies have found. Each is present only if the policy uses the feature.
const (
	// ConditionProviderAvailable means that every ready proxy can use the policy's OpenID Connect provider.
	ConditionProviderAvailable = "gatehouse.dev/ProviderAvailable"
	// ConditionPolicyRateLimitStoreAvailable repeats the instance's ConditionRateLimitStoreAvailable.
	ConditionPolicyRateLimitStoreAvailable = "gatehouse.dev/RateLimitStoreAvailable"
	// ConditionPolicyRolloutNeeded means that ready pods are too old for the policy. It is absent otherwise.
	ConditionPolicyRolloutNeeded = "gatehouse.dev/RolloutNeeded"
)

// Reasons of the conditions about OpenID Connect providers, rate limit stores and rollouts.
const (
	ReasonUnavailable = "Unavailable"
	ReasonAgentTooOld = "AgentTooOld"
)

// ReasonConfigurationHeld is a reason of ConditionClosed. The proxies keep the last good configuration,
// and the route's access policy or credentials have changed since that configuration was built.
const ReasonConfigurationHeld = "ConfigurationHeld"

// ReasonMemoryLimitExceeded means that a route or a listener is not accepted, because it does not fit in the memory of the proxies
// or of the operator. As a reason of ConditionClosed, it means that the route would get the requests of such a route.
const ReasonMemoryLimitExceeded = "MemoryLimitExceeded"

// Reasons related to TrafficPolicies, in addition to those that Gateway API defines.
const (
	ReasonOverridden      = "Overridden"
	ReasonPolicyInvalid   = "PolicyInvalid"
	ReasonSecretNotFound  = "SecretNotFound"
	ReasonNoReadyEndpoint = "NoReadyEndpoint"
	// ReasonVerificationSkipped is the reason of ConditionInsecureBackendTLS.
	ReasonVerificationSkipped = "VerificationSkipped"
)

// Condition types of a route whose host name another namespace uses too. Each is present only while it is True.
const (
	// ConditionHostnameShared warns that another namespace can take requests for one of the route's host names.
	ConditionHostnameShared = "gatehouse.dev/HostnameShared"
	// ConditionHostnameRefused means that exclusiveHostnames, or an Ingress, keeps the route from serving some of its host names.
	ConditionHostnameRefused = "gatehouse.dev/HostnameRefused"
)

// Reasons of ConditionHostnameShared and ConditionHostnameRefused.
const (
	// ReasonClaimedByIngress means that an Ingress on the same instance had the host name first.
	ReasonClaimedByIngress = "ClaimedByIngress"
	// ReasonClaimedByOtherNamespace means that the other namespace claimed the host name first.
	ReasonClaimedByOtherNamespace = "ClaimedByOtherNamespace"
	// ReasonSharedWithOtherNamespace means that the route's own namespace claimed the host name first, or that no namespace has.
	ReasonSharedWithOtherNamespace = "SharedWithOtherNamespace"
)

const (
	// FinalizerDNS delays the deletion of an instance until its DNS records are removed.
	FinalizerDNS = "gatehouse.dev/dns"
	// AnnotationAbandonDNS set to "true" on an instance lets its deletion finish without removing its DNS records.
	AnnotationAbandonDNS = "gatehouse.dev/abandon-dns"
	// AnnotationDropUnwatched set to "true" on an instance confirms that it may stop serving namespaces that --namespaces no longer lists.
	AnnotationDropUnwatched = "gatehouse.dev/drop-unwatched-namespaces"
	// LabelInstance is set on an instance's children and pods. Its value is the instance's name.
	LabelInstance = "gatehouse.dev/instance"
)
