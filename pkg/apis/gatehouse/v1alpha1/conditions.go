package v1alpha1

// Condition types of a GatewayInstance.
const (
	// ConditionReconciled means that this generation's children are applied. It says nothing about traffic.
	ConditionReconciled = "Reconciled"
	// ConditionAvailable means that the desired number of current pods is available, and above 0.
	ConditionAvailable = "Available"
	// ConditionProgrammed means that every ready proxy has acknowledged the current configuration.
	ConditionProgrammed = "Programmed"
	// ConditionSaved means that a proxy can start on the last good configuration without the operator.
	ConditionSaved = "Saved"
	// ConditionRegistered means that DNS holds the name. It is absent where no registry is configured.
	ConditionRegistered = "Registered"
	// ConditionPaused means that spec.paused holds changes back.
	ConditionPaused = "Paused"
	// ConditionReady means that Reconciled, Available, Programmed and Registered hold.
	ConditionReady = "Ready"
	// ConditionStalled means that only a change can make the instance ready. It is absent where it does not hold.
	ConditionStalled = "Stalled"
)

// Reasons of conditions that report health.
const (
	ReasonApplied           = "Applied"
	ReasonReplicasAvailable = "ReplicasAvailable"
	ReasonAcknowledged      = "Acknowledged"
	ReasonSaved             = "Saved"
	ReasonRegistered        = "Registered"
	ReasonNotPaused         = "NotPaused"
	ReasonReady             = "Ready"
)

// Reasons of conditions that report a wait or a fault. docs/operations.md gives the remedy for each.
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

// ConditionCertificateExpiring is on a Gateway or a listener while a certificate that it serves needs renewing.
const ConditionCertificateExpiring = "gatehouse.dev/CertificateExpiring"

// Reasons of ConditionCertificateExpiring.
const (
	ReasonCertificateExpiresSoon = "ExpiresSoon"
	ReasonCertificateOutOfDate   = "OutOfDate"
)

// Conditions that come of a TrafficPolicy. They are absent where they do not hold.
const (
	// ConditionOverridden is on a policy of which another wins a section somewhere.
	ConditionOverridden = "gatehouse.dev/Overridden"
	// ConditionClosed is on a route that fails its requests, since a security policy that covers it cannot be applied.
	ConditionClosed = "gatehouse.dev/Closed"
)

// ReasonConfigurationHeld is a reason of ConditionClosed. The proxies keep the last good configuration,
// and the route's access policy or credentials have changed since.
const ReasonConfigurationHeld = "ConfigurationHeld"

// ConditionManaged is on a ListenerSet whose status Gatehouse writes. The status has no other field that names its controller.
const ConditionManaged = "gatehouse.dev/Managed"

// ReasonManaged is the reason of ConditionManaged.
const ReasonManaged = "Managed"

// Reasons that come of a TrafficPolicy, beside Gateway API's.
const (
	ReasonOverridden      = "Overridden"
	ReasonPolicyInvalid   = "PolicyInvalid"
	ReasonSecretNotFound  = "SecretNotFound"
	ReasonNoReadyEndpoint = "NoReadyEndpoint"
)

const (
	// FinalizerDNS holds an instance until its DNS records are gone.
	FinalizerDNS = "gatehouse.dev/dns"
	// AnnotationAbandonDNS lets a deleted instance go and leaves its DNS records behind, where it is "true".
	AnnotationAbandonDNS = "gatehouse.dev/abandon-dns"
	// AnnotationDropUnwatched, if "true" on an instance, confirms that it may stop serving namespaces that --namespaces no longer lists.
	AnnotationDropUnwatched = "gatehouse.dev/drop-unwatched-namespaces"
	// LabelInstance holds the instance's name on its children and pods.
	LabelInstance = "gatehouse.dev/instance"
)
