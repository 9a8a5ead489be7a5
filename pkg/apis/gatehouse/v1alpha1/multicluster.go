package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// These describe a member, which is a Secret in the namespace of the hub's operator.
const (
	// LabelMember set to "true" makes a Secret a member.
	LabelMember = "gatehouse.dev/member"
	// MemberKubeconfigKey is the Secret's entry that holds the kubeconfig.
	MemberKubeconfigKey = "kubeconfig"
	// AnnotationMemberNamespaces lists the namespaces that may use the member, separated by commas. "*" stands for all.
	AnnotationMemberNamespaces = "gatehouse.dev/namespaces"
)

// These are on a shadow, which is a Gateway or a GatewayInstance that a hub keeps in a member.
const (
	// LabelHub has the UID of the namespace of the hub's operator.
	LabelHub = "gatehouse.dev/hub"
	// AnnotationSourceUID and AnnotationSourceGeneration identify the MultiClusterGateway that the shadow was made from.
	AnnotationSourceUID        = "gatehouse.dev/source-uid"
	AnnotationSourceGeneration = "gatehouse.dev/source-generation"
	// AnnotationSourceRevision is a hash of its spec.gateway and spec.instance.
	AnnotationSourceRevision = "gatehouse.dev/source-revision"
)

const (
	// FinalizerShadows delays the deletion of a MultiClusterGateway until its DNS name and its shadows are removed.
	FinalizerShadows = "gatehouse.dev/shadows"
	// AnnotationAbandonMembers lists, separated by commas, the unreachable members that a MultiClusterGateway need not wait for.
	AnnotationAbandonMembers = "gatehouse.dev/abandon-members"
)

// Condition types of a member, besides ConditionProgrammed.
const (
	// ConditionReachable means that the member's API server answers the hub.
	ConditionReachable = "Reachable"
	// ConditionSynced means that the member has the shadows that the current spec asks for.
	ConditionSynced = "Synced"
	// ConditionHealthy means that an address of the member passes the hub's probe. It is absent without spec.dns.
	ConditionHealthy = "Healthy"
)

// Reasons of the conditions of a MultiClusterGateway and its members.
const (
	ReasonReachable      = "Reachable"
	ReasonUnreachable    = "Unreachable"
	ReasonNoMembers      = "NoMembers"
	ReasonRolloutStopped = "RolloutStopped"
	ReasonDraining       = "Draining"
	ReasonDrained        = "Drained"
	ReasonLastMember     = "LastMember"
	ReasonProbePasses    = "ProbePasses"
	ReasonProbeFails     = "ProbeFails"
)

// MultiClusterGateway keeps a Gateway and its GatewayInstance in several Kubernetes clusters, behind one DNS name.
//
// +gatehouse:platformclient
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=mcg
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=DNS-Name,type=string,JSONPath=`.status.dns.name`
// +kubebuilder:printcolumn:name=Addresses,type=string,JSONPath=`.status.dns.addresses`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')",message="metadata.name is also the name of a Service in each member: at most 63 lower-case letters, digits or '-', starting with a letter and not ending with '-'"
// +kubebuilder:validation:XValidation:rule="!has(self.spec.dns) || self.spec.dns.name != self.metadata.name",message="spec.dns.name must differ from metadata.name, under which the members may register their own instances"
type MultiClusterGateway struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec MultiClusterGatewaySpec `json:"spec"`

	// Status is the state that the hub last observed.
	// +kubebuilder:default={observedGeneration:0}
	// +optional
	Status MultiClusterGatewayStatus `json:"status,omitempty,omitzero"`
}

// MultiClusterGatewaySpec is the desired state of a MultiClusterGateway.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.dns) || has(self.dns) && self.dns.name == oldSelf.dns.name",message="dns.name cannot be changed or removed, because clients depend on it"
type MultiClusterGatewaySpec struct {
	// Gateway is the spec of the Gateway in each member.
	// +kubebuilder:validation:XValidation:rule="!has(self.infrastructure) || !has(self.infrastructure.parametersRef)",message="the hub sets infrastructure.parametersRef; use spec.instance"
	Gateway gatewayv1.GatewaySpec `json:"gateway"`

	// Instance is the spec of the GatewayInstance that the Gateway runs on.
	// +kubebuilder:default={}
	// +optional
	Instance GatewayInstanceSpec `json:"instance,omitempty"`

	// MemberSelector selects members by the labels of their Secrets. Without it, all that the namespace may use are selected.
	// +optional
	MemberSelector metav1.LabelSelector `json:"memberSelector,omitempty,omitzero"`

	// Members has settings for single members.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Members []MemberSettings `json:"members,omitempty"`

	// DNS asks for a name that has the addresses of the healthy members.
	// +optional
	DNS *MultiClusterDNS `json:"dns,omitempty"`

	// Paused holds every change to the shadows. It holds neither deletion nor the probes' changes to DNS.
	// +optional
	Paused bool `json:"paused,omitempty"`
}

// MemberSettings apply to one member.
type MemberSettings struct {
	// Name is that of the member's Secret.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Replicas replaces spec.instance.replicas.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Drain takes the member out of DNS, waits for the TTL, and then deletes its shadows.
	// +optional
	Drain bool `json:"drain,omitempty"`
}

// MultiClusterDNS describes the DNS name of a MultiClusterGateway.
type MultiClusterDNS struct {
	// Name is the first label of NAME.NAMESPACE.ZONE, in the zone of the hub's --dns-zone.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// Probe is the request that the hub sends to each address. A status from 200 to 399 passes.
	// +kubebuilder:default={}
	// +optional
	Probe HealthProbe `json:"probe,omitempty"`
}

// HealthProbe describes a GET request.
type HealthProbe struct {
	// Scheme says whether the request uses TLS. The certificate is not verified.
	// +kubebuilder:validation:Enum=HTTP;HTTPS
	// +kubebuilder:default=HTTP
	// +optional
	Scheme string `json:"scheme,omitempty"`

	// Port is that of a listener. The default is 80, or 443 for HTTPS.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port int32 `json:"port,omitempty"`

	// Host is the Host header and the TLS server name. The default is the DNS name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	// +optional
	Host string `json:"host,omitempty"`

	// Path is the request's path.
	// +kubebuilder:default="/"
	// +optional
	Path Path `json:"path,omitempty"`
}

// MultiClusterGatewayStatus is the observed state of a MultiClusterGateway.
type MultiClusterGatewayStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`

	// Conditions are Ready, and with spec.dns also Registered.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Members lists those that are selected, or that still have shadows.
	// +listType=map
	// +listMapKey=name
	// +optional
	Members []MemberStatus `json:"members,omitempty"`

	// DNS is what the hub last wrote to the zone.
	// +optional
	DNS *PublishedName `json:"dns,omitempty"`

	// Rollout is what a new leader needs to continue a change.
	// +optional
	Rollout RolloutStatus `json:"rollout,omitempty,omitzero"`
}

// MemberStatus is the state of one member.
type MemberStatus struct {
	// Name is that of the member's Secret.
	Name string `json:"name"`

	// Conditions are Reachable, Synced and Programmed, and with spec.dns also Healthy.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Addresses are the IP addresses that the member's Gateway last reported.
	// +listType=atomic
	// +optional
	Addresses []string `json:"addresses,omitempty"`

	// AppliedGeneration is the generation that the member's shadows were last seen to have.
	// +optional
	AppliedGeneration int64 `json:"appliedGeneration,omitempty"`

	// LastReachedTime is when the member's API server last answered. While it answers, this changes only with other fields.
	// +optional
	LastReachedTime *metav1.Time `json:"lastReachedTime,omitempty"`

	// HasShadows is set before the hub creates any, so that a deletion waits for the member.
	// +optional
	HasShadows bool `json:"hasShadows,omitempty"`

	// Leaving is true for a member that is drained or no longer selected.
	// +optional
	Leaving bool `json:"leaving,omitempty"`

	// WithdrawnTime is when a leaving member was taken out of DNS.
	// +optional
	WithdrawnTime *metav1.Time `json:"withdrawnTime,omitempty"`
}

// PublishedName is a DNS name with its addresses.
type PublishedName struct {
	// Name is the whole name.
	Name string `json:"name"`

	// Addresses are its A and AAAA records.
	// +listType=atomic
	Addresses []string `json:"addresses"`
}

// RolloutStatus records the progress of changes to spec.gateway and spec.instance.
type RolloutStatus struct {
	// Revision is a hash of those two fields.
	// +optional
	Revision string `json:"revision,omitempty"`

	// StoppedAt names the member on which that revision has failed.
	// +optional
	StoppedAt string `json:"stoppedAt,omitempty"`

	// SettledSpec has, as JSON, those two fields from the last rollout that finished. Members that wait for their turn are kept on it.
	// +optional
	SettledSpec string `json:"settledSpec,omitempty"`

	// SettledGeneration is the last generation that had them.
	// +optional
	SettledGeneration int64 `json:"settledGeneration,omitempty"`
}

// MultiClusterGatewayList is a list of MultiClusterGateways.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type MultiClusterGatewayList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MultiClusterGateway `json:"items"`
}
