package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// GatewayInstanceStatus is the state that the operator last observed.
type GatewayInstanceStatus struct {
	// ObservedGeneration is the last generation that the operator acted on. It does not change during a pause.
	// +kubebuilder:default=0
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Replicas is the number of proxies that are not terminating.
	// +optional
	Replicas int32 `json:"replicas"`

	// UpdatedReplicas is the number of proxies that run the current pod template.
	// +optional
	UpdatedReplicas int32 `json:"updatedReplicas"`

	// ReadyReplicas is the number of proxies that have a configuration and receive traffic.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// AvailableReplicas is the number of proxies that the Deployment reports as available.
	// +optional
	AvailableReplicas int32 `json:"availableReplicas"`

	// Selector is the label selector of the proxy pods.
	// +optional
	Selector string `json:"selector,omitempty"`

	// AdoptedUID is the UID of the earlier instance whose Deployment this one has adopted. The selector keeps that UID,
	// because the selector of a Deployment cannot change.
	// +optional
	AdoptedUID types.UID `json:"adoptedUID,omitempty"`

	// URL is the address of the proxies. It uses the registered DNS name if there is one, and otherwise the Service's name.
	// +optional
	URL string `json:"url,omitempty"`

	// DNSName is the name that the operator has registered for this instance.
	// +optional
	DNSName string `json:"dnsName,omitempty"`

	// Gateway is the name of the Gateway whose listeners and routes were last applied, if there is one.
	// +optional
	Gateway string `json:"gateway,omitempty"`

	// GatewayClass is the gatewayClassName that the Gateway had when it was last applied.
	// +optional
	GatewayClass string `json:"gatewayClass,omitempty"`

	// GatewayClassParameters is the name of the parameters that this class had, if any.
	// +optional
	GatewayClassParameters string `json:"gatewayClassParameters,omitempty"`

	// Generated is true if the Gateway has owned the instance. If that link is cut, the instance keeps its last configuration.
	// +optional
	Generated bool `json:"generated,omitempty"`

	// GatewayNamespaces are the other namespaces whose objects the Gateway used when it was last applied.
	// The operator holds the Gateway if it no longer watches one of them.
	// +listType=atomic
	// +optional
	GatewayNamespaces []string `json:"gatewayNamespaces,omitempty"`

	// Ingress is set while the instance serves Ingresses.
	// +optional
	Ingress *IngressStatus `json:"ingress,omitempty"`

	// Ports are the TCP ports that the operator last set on the Service.
	// +listType=atomic
	// +optional
	Ports []int32 `json:"ports,omitempty"`

	// UDPPorts are the UDP ports that the operator last set on the Service.
	// +listType=atomic
	// +optional
	UDPPorts []int32 `json:"udpPorts,omitempty"`

	// NodePorts are the node ports that the Service last had. A Service that the operator restores gets them again, if they are free.
	// +listType=atomic
	// +optional
	NodePorts []NodePort `json:"nodePorts,omitempty"`

	// HealthCheckNodePort is the Service's field of that name, and is restored like NodePorts.
	// +optional
	HealthCheckNodePort int32 `json:"healthCheckNodePort,omitempty"`

	// ConfigVersion is a hash of the Envoy configuration that the conditions describe.
	// +optional
	ConfigVersion string `json:"configVersion,omitempty"`

	// Rejection is set while Envoy rejects the configuration that configVersion identifies.
	// +optional
	Rejection *RejectionStatus `json:"rejection,omitempty"`

	// Crash is set from the death of an Envoy on a configuration that no proxy has survived, until a proxy survives that
	// configuration or a later one. Meanwhile one pod tries each configuration before the others get it.
	// +optional
	Crash *CrashStatus `json:"crash,omitempty"`

	// Pods lists the ready proxies that are connected to the operator and have acknowledged a configuration.
	// Only the first 256 by name are listed.
	// +listType=atomic
	// +optional
	Pods []PodStatus `json:"pods,omitempty"`

	// SavedHash is a hash of the saved configuration that the operator wrote.
	// The operator ignores a copy in the Secret that has another hash.
	// +optional
	SavedHash string `json:"savedHash,omitempty"`

	// Proxy records what the operator last wrote to the Deployment.
	// +optional
	Proxy ProxyStatus `json:"proxy,omitempty,omitzero"`

	// Conditions are Reconciled, Available, Programmed, Saved, Registered, Paused, Ready, Stalled, RateLimitStoreAvailable and RolloutNeeded.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(c, c.lastTransitionTime >= timestamp('0001-01-01T00:00:00Z'))",message="lastTransitionTime must be an RFC 3339 time"
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// RejectionStatus describes a configuration that Envoy has rejected.
type RejectionStatus struct {
	// Message is the reason that Envoy gave, or says how Envoy died.
	Message string `json:"message"`

	// RolledBack is true if every proxy is sent the last good configuration instead. If the rejection is confined to some host names,
	// that configuration also has the later changes of the other names.
	// A new leader then does not send the rejected configuration again.
	// +optional
	RolledBack bool `json:"rolledBack,omitempty"`
}

// CrashStatus describes the death of an Envoy that its configuration may have caused.
type CrashStatus struct {
	// ConfigVersion is the version of the configuration that Envoy was loading or running.
	ConfigVersion string `json:"configVersion"`

	// Pod is the name of the pod.
	Pod string `json:"pod"`

	// PodTemplateHash is the pod's label pod-template-hash. A rejected configuration is tried again once no such pod is left.
	// +optional
	PodTemplateHash string `json:"podTemplateHash,omitempty"`

	// Reason is the reason in the container's status: OOMKilled or Error.
	Reason string `json:"reason"`

	// ExitCode is the container's exit code.
	ExitCode int32 `json:"exitCode"`
}

// PodStatus is the configuration state of one proxy.
type PodStatus struct {
	// Name is the name of the pod.
	Name string `json:"name"`

	// ConfigVersion is the version of the last configuration that the proxy acknowledged completely.
	ConfigVersion string `json:"configVersion"`
}

// ProxyStatus records the operator's last write of the Deployment.
// While it still matches, the operator leaves the pod template alone, so that neither a change made at admission nor an upgrade of the
// operator restarts a proxy.
type ProxyStatus struct {
	// EnvoyImage is the Envoy image that the operator set in the pod template.
	// +optional
	EnvoyImage string `json:"envoyImage,omitempty"`

	// AgentImage is the agent image that the operator set in the pod template.
	// +optional
	AgentImage string `json:"agentImage,omitempty"`

	// UpdateWaiting is true if the operator's default images differ from those in use. The next rollout uses the new images.
	// +optional
	UpdateWaiting bool `json:"updateWaiting,omitempty"`

	// InputHash is a hash of spec.pod as it was applied.
	// +optional
	InputHash string `json:"inputHash,omitempty"`

	// TemplateHash is a hash of the pod template as the API server stored it.
	// +optional
	TemplateHash string `json:"templateHash,omitempty"`

	// DeploymentUID identifies the Deployment that deploymentGeneration refers to.
	// +optional
	DeploymentUID types.UID `json:"deploymentUID,omitempty"`

	// DeploymentGeneration is the generation of the Deployment when its pod template was last known to be correct.
	// +optional
	DeploymentGeneration int64 `json:"deploymentGeneration,omitempty"`

	// RestartedAt is the time of the last `kubectl rollout restart` that the operator has seen.
	// +optional
	RestartedAt string `json:"restartedAt,omitempty"`
}
