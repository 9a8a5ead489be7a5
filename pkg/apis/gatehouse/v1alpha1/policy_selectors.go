package v1alpha1

// TargetSelector selects the objects of one kind that meet all of its conditions. Without conditions it selects them all.
type TargetSelector struct {
	// Group is the API group of the targets.
	// +kubebuilder:validation:Enum=gateway.networking.k8s.io
	// +kubebuilder:default=gateway.networking.k8s.io
	// +optional
	Group string `json:"group,omitempty"`

	// Kind is the kind of the targets.
	// +kubebuilder:validation:Enum=Gateway;HTTPRoute;GRPCRoute;TLSRoute;TCPRoute;UDPRoute
	Kind string `json:"kind"`

	// MatchLabels are labels that a target must have.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	MatchLabels map[string]LabelValue `json:"matchLabels,omitempty"`

	// MatchExpressions are further conditions on a target's labels.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	MatchExpressions []LabelRequirement `json:"matchExpressions,omitempty"`
}

// LabelRequirement is a condition on one label, as in Kubernetes' label selectors.
//
// +kubebuilder:validation:XValidation:rule="has(self.values) == (self.operator in ['In', 'NotIn'])",message="values are needed if operator is In or NotIn, and are not allowed otherwise"
type LabelRequirement struct {
	// Key is the label's key.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`
	Key string `json:"key"`

	// Operator relates the label to the values. NotIn also holds for an object without the label.
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist
	Operator string `json:"operator"`

	// Values are the values for In and NotIn.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Values []LabelValue `json:"values,omitempty"`
}
