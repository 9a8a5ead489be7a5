package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GatewayInstance is a set of Envoy proxies behind a Service of the same name.
//
// +genclient
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=gwi
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name=Desired,type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name=Ready-Replicas,type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Address,type=string,JSONPath=`.status.url`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Reason,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Update-Waiting,type=boolean,priority=1,JSONPath=`.status.proxy.updateWaiting`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')",message="metadata.name is also the Service's name: at most 63 lower-case letters, digits or '-', starting with a letter and not ending with '-'"
type GatewayInstance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state of the instance.
	// +kubebuilder:default={}
	// +optional
	Spec GatewayInstanceSpec `json:"spec,omitempty"`

	// Status is the state that the operator last observed.
	// ---
	// The default makes kstatus report a new instance as InProgress. Without a status it would report Current.
	// +kubebuilder:default={observedGeneration:0}
	// +optional
	Status GatewayInstanceStatus `json:"status,omitempty,omitzero"`
}

// GatewayInstanceSpec is the desired state of an instance.
type GatewayInstanceSpec struct {
	// Replicas is the number of proxies. A value of 0 stops them but keeps the Service and its address.
	// An admission policy limits it to 3, unless the namespace has the annotation gatehouse.dev/max-replicas.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Message is the exact body of the 200 response to every request that matches no route. It can be up to 64 KiB.
	// An empty string gives an empty 200 response. If it is not set, the proxies respond with 404.
	// It does not apply to the ports of Ingresses, which have a default backend.
	// +kubebuilder:validation:MaxLength=65536
	// +kubebuilder:validation:XValidation:rule="size(bytes(self)) <= 65536",message="may not be more than 65536 bytes (64 KiB) in UTF-8"
	// +optional
	Message *string `json:"message,omitempty"`

	// Paused holds changes to the instance's children and to the proxies' configuration.
	// It does not hold deletion, endpoint changes, the withdrawal of a ReferenceGrant or the renewal of the proxies' certificate.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// Service configures the Service in front of the proxies.
	// +optional
	Service ServiceSpec `json:"service,omitempty,omitzero"`

	// Pod configures the proxy pods. A change replaces them, a quarter at a time and at least one at a time.
	// +optional
	Pod PodSpec `json:"pod,omitempty,omitzero"`

	// RateLimitStore makes the rate limits whose scope is Gateway exact. A change replaces no pod.
	// +optional
	RateLimitStore *RateLimitStore `json:"rateLimitStore,omitempty"`

	// Ingress configures how the instance serves the Ingresses of the IngressClasses that run on it.
	// +optional
	Ingress IngressSpec `json:"ingress,omitempty,omitzero"`
}

// GatewayInstanceList is a list of GatewayInstances.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type GatewayInstanceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []GatewayInstance `json:"items"`
}
