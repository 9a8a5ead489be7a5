package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// GatewayInstanceStatus is what the operator has seen to be so.
type GatewayInstanceStatus struct {
	// ObservedGeneration is the last generation that the operator acted on. It stands still during a pause.
	// +kubebuilder:default=0
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Replicas counts the proxy pods that are not terminating.
	// +optional
	Replicas int32 `json:"replicas"`

	// UpdatedReplicas counts the pods that run the current pod template.
	// +optional
	UpdatedReplicas int32 `json:"updatedReplicas"`

	// ReadyReplicas counts the pods that hold a configuration and take traffic.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// AvailableReplicas counts the pods that the Deployment holds to be available.
	// +optional
	AvailableReplicas int32 `json:"availableReplicas"`

	// Selector is the label selector of the proxy pods.
	// +optional
	Selector string `json:"selector,omitempty"`

	// URL is where the proxies answer: the registered name where there is one, else the Service's.
	// +optional
	URL string `json:"url,omitempty"`

	// DNSName is the name that the operator has registered for this instance.
	// +optional
	DNSName string `json:"dnsName,omitempty"`

	// Gateway is the name of the Gateway whose listeners and routes were last applied, if there is one.
	// +optional
	Gateway string `json:"gateway,omitempty"`

	// GatewayClass is the class that the Gateway had when it was last applied.
	// +optional
	GatewayClass string `json:"gatewayClass,omitempty"`

	// Ports are those that the Service was last given.
	// +listType=atomic
	// +optional
	Ports []int32 `json:"ports,omitempty"`

	// ConfigVersion is a hash of the Envoy configuration that the conditions speak of.
	// +optional
	ConfigVersion string `json:"configVersion,omitempty"`

	// Rejection is set while Envoy rejects the configuration that configVersion names.
	// +optional
	Rejection *RejectionStatus `json:"rejection,omitempty"`

	// Pods are the ready proxies that are connected to the operator and have acknowledged a configuration: the first 256 by name.
	// +listType=atomic
	// +optional
	Pods []PodStatus `json:"pods,omitempty"`

	// SavedHash is a hash of the saved configuration as the operator wrote it. Any other copy in the Secret is not read.
	// +optional
	SavedHash string `json:"savedHash,omitempty"`

	// Proxy is what the operator last wrote to the Deployment.
	// +optional
	Proxy ProxyStatus `json:"proxy,omitempty,omitzero"`

	// Conditions are Reconciled, Available, Programmed, Saved, Registered, Paused, Ready and Stalled.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(c, c.lastTransitionTime >= timestamp('0001-01-01T00:00:00Z'))",message="lastTransitionTime must be an RFC 3339 time"
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// RejectionStatus describes a configuration that Envoy has rejected.
type RejectionStatus struct {
	// Message is the reason that Envoy gave.
	Message string `json:"message"`

	// RolledBack is true if every proxy is sent the last good configuration instead. A new leader then does not send the rejected one again.
	// +optional
	RolledBack bool `json:"rolledBack,omitempty"`
}

// PodStatus is what one proxy holds.
type PodStatus struct {
	// Name is that of the pod.
	Name string `json:"name"`

	// ConfigVersion is that of the last configuration which it acknowledged in full.
	ConfigVersion string `json:"configVersion"`
}

// ProxyStatus remembers the last write of the Deployment. While it holds, the pod template is left alone,
// so that neither admission's changes nor an upgrade of the operator restarts a proxy.
type ProxyStatus struct {
	// EnvoyImage is the Envoy image that the operator asked for.
	// +optional
	EnvoyImage string `json:"envoyImage,omitempty"`

	// AgentImage is the agent image that the operator asked for.
	// +optional
	AgentImage string `json:"agentImage,omitempty"`

	// UpdateWaiting is true while the operator has other default images. The next rollout takes them.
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

	// DeploymentGeneration is the Deployment's generation when its template was last known to be right.
	// +optional
	DeploymentGeneration int64 `json:"deploymentGeneration,omitempty"`

	// RestartedAt is the time of the last `kubectl rollout restart` that the operator has seen.
	// +optional
	RestartedAt string `json:"restartedAt,omitempty"`
}
