package v1alpha1

// IngressSpec configures how an instance serves Ingresses.
type IngressSpec struct {
	// ConfigMap names a ConfigMap in the instance's namespace that has settings in the format of ingress-nginx.
	// While it is missing, the proxies keep the configuration that they have.
	// +optional
	ConfigMap ObjectName `json:"configMap,omitempty"`

	// DefaultCertificate names a TLS Secret in the instance's namespace, for the hosts that have no certificate of their own.
	// If it is not set, they get a self-signed one.
	// +optional
	DefaultCertificate ObjectName `json:"defaultCertificate,omitempty"`

	// ShareWithGateway lets the instance serve a Gateway and Ingresses at once. They share ports 80 and 443, which then have the
	// HTTP settings of the Ingresses. A host name belongs to the side that had it first.
	// +optional
	ShareWithGateway bool `json:"shareWithGateway,omitempty"`
}

// IngressStatus records which Ingresses an instance last served, and under which of the operator's flags.
type IngressStatus struct {
	// Classes are the IngressClasses that run on the instance.
	// The operator holds the instance if it no longer serves one of them that still has Ingresses.
	// +listType=atomic
	Classes []string `json:"classes"`

	// Default is true if the instance also serves the Ingresses that name no class.
	// +optional
	Default bool `json:"default,omitempty"`

	// AllowSnippets is the value of --ingress-allow-snippets.
	// +optional
	AllowSnippets bool `json:"allowSnippets,omitempty"`

	// AllowCrossNamespaceSecrets is the value of --ingress-allow-cross-namespace-secrets.
	// +optional
	AllowCrossNamespaceSecrets bool `json:"allowCrossNamespaceSecrets,omitempty"`

	// AllowedHosts is the value of --ingress-allowed-hosts.
	// +listType=atomic
	// +optional
	AllowedHosts []string `json:"allowedHosts,omitempty"`

	// AllowedExternalNames is the value of --allowed-external-names.
	// +listType=atomic
	// +optional
	AllowedExternalNames []string `json:"allowedExternalNames,omitempty"`

	// WaivedAnnotations is the value of --ingress-waived-annotations.
	// +listType=atomic
	// +optional
	WaivedAnnotations []string `json:"waivedAnnotations,omitempty"`
}
