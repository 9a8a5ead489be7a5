package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Metadata holds labels and annotations for a child. Removing an entry here removes it from the child.
type Metadata struct {
	// Labels are added to the object. Keys under gatehouse.dev/ and the key app.kubernetes.io/managed-by are reserved.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(k, !format.qualifiedName().validate(k).hasValue())",message="keys must be qualified names, such as example.com/team"
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.startsWith('gatehouse.dev/') && k != 'app.kubernetes.io/managed-by')",message="keys under gatehouse.dev/ and app.kubernetes.io/managed-by are reserved"
	// +optional
	Labels map[string]LabelValue `json:"labels,omitempty"`

	// Annotations are added to the object.
	// Keys under gatehouse.dev/ are reserved, and keys that select an AppArmor or seccomp profile are refused.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(k, !format.qualifiedName().validate(k).hasValue())",message="keys must be qualified names, such as example.com/team"
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.startsWith('gatehouse.dev/'))",message="keys under gatehouse.dev/ are reserved"
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.matches('[.]security[.](alpha|beta)[.]kubernetes[.]io/'))",message="annotations may not choose an AppArmor or seccomp profile"
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// LabelValue is the value of a Kubernetes label.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`
type LabelValue string

// ServiceSpec configures the Service. The operator does not manage a field that is not set.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.loadBalancerClass) || has(self.loadBalancerSourceRanges)) || (has(self.type) && self.type == 'LoadBalancer')",message="loadBalancerClass and loadBalancerSourceRanges need type LoadBalancer"
// +kubebuilder:validation:XValidation:rule="!has(self.externalTrafficPolicy) || (has(self.type) && self.type != 'ClusterIP')",message="externalTrafficPolicy needs type NodePort or LoadBalancer"
// +kubebuilder:validation:XValidation:rule="!has(self.nodePorts) || (has(self.type) && self.type != 'ClusterIP')",message="nodePorts needs type NodePort or LoadBalancer"
type ServiceSpec struct {
	Metadata `json:",inline"`

	// Type is the type of the Service. It defaults to ClusterIP.
	// +kubebuilder:validation:Enum=ClusterIP;NodePort;LoadBalancer
	// +optional
	Type corev1.ServiceType `json:"type,omitempty"`

	// LoadBalancerClass selects the load balancer implementation. Kubernetes does not allow changing it while the type is LoadBalancer.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	LoadBalancerClass string `json:"loadBalancerClass,omitempty"`

	// LoadBalancerSourceRanges limits the load balancer to clients in these CIDR ranges.
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=49
	// +kubebuilder:validation:items:XValidation:rule="isCIDR(self)",message="must be a CIDR range, such as 192.0.2.0/24"
	// +listType=atomic
	// +optional
	LoadBalancerSourceRanges []string `json:"loadBalancerSourceRanges,omitempty"`

	// ExternalTrafficPolicy is set on the Service. Local preserves the client's address and uses only nodes that run a proxy.
	// +kubebuilder:validation:Enum=Cluster;Local
	// +optional
	ExternalTrafficPolicy corev1.ServiceExternalTrafficPolicy `json:"externalTrafficPolicy,omitempty"`

	// IPFamilyPolicy selects whether the Service has one IP family or both.
	// +kubebuilder:validation:Enum=SingleStack;PreferDualStack;RequireDualStack
	// +optional
	IPFamilyPolicy corev1.IPFamilyPolicy `json:"ipFamilyPolicy,omitempty"`

	// IPFamilies lists the IP families of the Service, with the primary family first.
	// Kubernetes does not allow changing the primary family. The proxies listen on the Service's families.
	// +kubebuilder:validation:MaxItems=2
	// +kubebuilder:validation:items:Enum=IPv4;IPv6
	// +listType=atomic
	// +optional
	IPFamilies []corev1.IPFamily `json:"ipFamilies,omitempty"`

	// NodePorts choose the node ports of some of the Service's ports. Kubernetes allocates the others.
	// An entry for a port that the Service does not have waits for its listener.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=port
	// +listMapKey=protocol
	// +optional
	NodePorts []NodePort `json:"nodePorts,omitempty"`
}

// NodePort is the node port of one port of the Service.
type NodePort struct {
	// Port is the port of the Service, which is also that of the listener.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`

	// Protocol is the protocol of that port.
	// +kubebuilder:validation:Enum=TCP;UDP
	// +kubebuilder:default=TCP
	// +optional
	Protocol corev1.Protocol `json:"protocol,omitempty"`

	// NodePort is the port on every node. It must be free, and within the Kubernetes cluster's range.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	NodePort int32 `json:"nodePort"`
}

// PodSpec configures the proxy pods.
type PodSpec struct {
	Metadata `json:",inline"`

	// EnvoyImage overrides the operator's default Envoy image.
	// Its repository must be listed in the operator's --allowed-envoy-repositories flag.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	EnvoyImage string `json:"envoyImage,omitempty"`

	// Resources are the requests and limits of the Envoy container.
	// +optional
	Resources Resources `json:"resources,omitempty,omitzero"`

	// DrainSeconds is how long a stopping pod waits for requests in flight. It defaults to 30.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=3600
	// +optional
	DrainSeconds int32 `json:"drainSeconds,omitempty"`

	// ShutdownDelaySeconds is how long a stopping pod stays ready and serves before it drains, so that a load balancer can stop
	// sending to it. It defaults to 120 if the Service has the type LoadBalancer when the pods are rolled out, and otherwise to 0.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=3600
	// +optional
	ShutdownDelaySeconds *int32 `json:"shutdownDelaySeconds,omitempty"`

	// NodeSelector limits the pods to nodes with these labels.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	NodeSelector map[string]LabelValue `json:"nodeSelector,omitempty"`

	// Tolerations let the pods run on tainted nodes.
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// Affinity holds the pods' node affinity, pod affinity and pod anti-affinity rules.
	// +optional
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// TopologySpreadConstraints replace the default, which prefers to spread the pods over nodes and zones.
	// A constraint without a labelSelector selects this instance's pods.
	// +listType=atomic
	// +optional
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`

	// PriorityClassName is the priority class of the pods. Names that start with "system-" are refused.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('system-')",message="the system- priority classes are reserved for the Kubernetes cluster's own components"
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`

	// ImagePullSecrets name Secrets in this namespace that hold registry credentials.
	// +listType=atomic
	// +optional
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
}

// Resources are a container's requests and limits.
type Resources struct {
	// Requests are the resources reserved for the container.
	// They default to 50m of CPU and 64Mi of memory, or to the limits if those are lower.
	// +optional
	Requests Amounts `json:"requests,omitempty,omitzero"`

	// Limits are the most that the container may use.
	// By default there is no CPU limit, and the memory limit is 512Mi or the request, whichever is higher.
	// The CPU limit sets the number of Envoy's worker threads, and the memory limit configures its overload manager.
	// +optional
	Limits Amounts `json:"limits,omitempty,omitzero"`
}

// The rules below are stricter than the usual schema of a quantity, which accepts values such as "1e1.5"
// that Go cannot decode. One such stored value would stall every informer of instances.

// Amounts are quantities of CPU and memory.
type Amounts struct {
	// CPU is a number of cores, such as 2 or 500m.
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 && self <= 9999 : self.matches('^([0-9]{1,4}([.][0-9]{1,3})?|[0-9]{1,7}m)$')",message="must be a number of cores, such as 2, \"0.5\" or 500m"
	// +optional
	CPU *resource.Quantity `json:"cpu,omitempty"`

	// Memory is a number of bytes, such as 256Mi or 1G.
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^[0-9]{1,13}([.][0-9]{1,3})?([kMGT]|[KMGT]i)?$')",message="must be a number of bytes, such as 256Mi or 1G"
	// +optional
	Memory *resource.Quantity `json:"memory,omitempty"`
}
