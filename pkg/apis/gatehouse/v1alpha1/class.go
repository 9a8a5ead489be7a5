package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AnnotationClassDefaults on an instance holds, as JSON, the InstanceDefaults that were last applied to it.
const AnnotationClassDefaults = "gatehouse.dev/class-defaults"

// GatewayClassParameters holds defaults for every Gateway of the GatewayClasses that name it in their parametersRef.
//
// +gatehouse:platformclient
// +genclient:nonNamespaced
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +resourceName=gatewayclassparameters
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=gatewayclassparameters,singular=gatewayclassparameters,scope=Cluster,categories=gateway-api
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
type GatewayClassParameters struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec holds the defaults.
	// +optional
	Spec GatewayClassParametersSpec `json:"spec,omitempty,omitzero"`
}

// GatewayClassParametersSpec holds the defaults of a class.
type GatewayClassParametersSpec struct {
	// Instance holds defaults for the spec of each Gateway's instance. A value that a user has set on an instance stays.
	// +optional
	Instance InstanceDefaults `json:"instance,omitempty,omitzero"`

	// Policy has the sections of a TrafficPolicy, without targets. A Gateway's own policies replace a section,
	// except that the access rules always apply. With an access rule, exemptPaths and clientAddress cannot be replaced either.
	// +kubebuilder:validation:XValidation:rule="size(self.targetRefs) == 0 && !has(self.targetSelectors)",message="the policy of a class takes no targetRefs or targetSelectors"
	// +optional
	Policy *TrafficPolicySpec `json:"policy,omitempty"`

	// PolicyNamespace holds the Secrets, ConfigMaps and Services that the policy names. A policy that names any needs it.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	PolicyNamespace string `json:"policyNamespace,omitempty"`
}

// InstanceDefaults are the fields of an instance's spec for which a class can give defaults.
type InstanceDefaults struct {
	// Replicas is the number of proxies of a generated instance. The namespace's limit on replicas applies.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Service has the fields of an instance's spec.service, except nodePorts.
	// +kubebuilder:validation:XValidation:rule="!has(self.nodePorts)",message="a class cannot give nodePorts, because no two Services can share one"
	// +optional
	Service ServiceSpec `json:"service,omitempty,omitzero"`

	// Pod has the fields of an instance's spec.pod.
	// +optional
	Pod PodSpec `json:"pod,omitempty,omitzero"`
}

// GatewayClassParametersList is a list of GatewayClassParameters.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type GatewayClassParametersList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []GatewayClassParameters `json:"items"`
}
